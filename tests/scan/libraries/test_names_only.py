"""Libraries of which only the names are known. Each program is also run, with the name that is published."""

import pytest

#: The library, a program whose `value` shows the variable, and the name or family that it reads.
PROGRAMS = [
    ("pooch", 'value = pooch.create(path="x", base_url="u", env="APP_DATA").path', "APP_DATA"),
    ("donfig", 'value = donfig.Config("app", paths=[], env=os.environ).get("v", None)', "APP_*"),
    ("donfig", 'value = donfig.Config("a", env=os.environ, env_prefix="OWN_").get("v", 0)', "OWN_*"),
    ("donfig", 'class Own(donfig.Config): ...\nvalue = Own("app", env=os.environ).get("v", None)', "APP_*"),
    ("dynaconf", 'value = dynaconf.Dynaconf(envvar_prefix="app").get("V")', "APP_*"),
    ("dynaconf", 'value = dynaconf.Dynaconf().get("V")', "DYNACONF_*"),
    ("flask", 'value = flask.Config(".")\nvalue.from_prefixed_env()', "FLASK_*"),
    ("flask", 'value = flask.Config(".")\nvalue.from_prefixed_env("APP")', "APP_*"),
    ("flask", 'value = flask.Config(".")\nvalue.from_envvar("APP_FILE", silent=True)', "APP_FILE"),
    (
        "configargparse",
        'parser = configargparse.ArgParser(auto_env_var_prefix="app_")\nparser.add_argument("--v")\n'
        "value = parser.parse_args([]).v",
        "APP_*",
    ),
    (
        "cyclopts",
        "from typing import Annotated\nprogram = cyclopts.App()\n@program.default\n"
        'def main(v: Annotated[str, cyclopts.Parameter(env_var=["APP_V"])] = ""): ...\n'
        "value = program.parse_args([])[1].arguments",
        "APP_V",
    ),
]


@pytest.mark.parametrize(("library", "source", "name"), PROGRAMS)
def test_the_library_reads_the_name(app, monkeypatch, library, source, name):
    project = app(f"import os, {library}\n{source}\n", kiln="V = 'kiln.py'")
    assert list(project.variables) == [name]
    assert project.variables[name].unknown.keys() == {"type", "default"}

    assert "kiln.py" not in str(project.run(library, {})["value"])
    # Some of them have taken `os.environ` when they were imported.
    monkeypatch.setenv(name.replace("*", "V"), "kiln.py")
    assert "kiln.py" in str(project.run(library, {name.replace("*", "V"): "kiln.py"})["value"])


def test_a_library_that_reads_any_name_is_unresolved(app):
    project = app("from dynaconf import Dynaconf\nsettings = Dynaconf(envvar_prefix=False)")
    assert (project.found, project.unresolved) == ({}, ["False"])


def test_a_method_of_the_project_is_not_the_librarys(app):
    project = app('class Own:\n    def from_envvar(self, name): ...\nOwn().from_envvar("APP_FILE")')
    assert not project.found
