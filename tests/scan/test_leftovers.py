"""Names that no call chain leads to are reported all the same. A `?` is an unresolved read."""

import pytest

from envvars_core.model.results import Reader
from scanning import module, names, scan, table

WRAPPER = 'import os\ndef fetch(name): return os.getenv(name)\nfetch("APP_A")\n'
CALLS = {
    "a module loaded by name": (
        'import importlib\nimportlib.import_module("app.env").fetch("APP_B")',
        "APP_A ?",
    ),
    "a module from sys.modules": ("import sys\nsys.modules['app.env'].fetch('APP_B')", "APP_A ?"),
    "a lazy module": ('import lib\nenv = lib.LazyLoader("app.env")\nenv.fetch("APP_B")', "APP_A ?"),
    "a module as an argument": ('def f(env): return env.fetch("APP_B")', "APP_A ?"),
    "a function chosen by name": ('from app import env\ngetattr(env, input())("APP_B")', "APP_A ?"),
    "a name that is known anyway": ('def f(env): return env.fetch("APP_A")', "APP_A"),
    "a text unlike the variables": ('def f(db): return db.fetch("USER_ROWS")', "APP_A"),
    "another function of that name": ('def fetch(key): return key\nfetch("APP_B")', "APP_A"),
    "another package's getter": ('import lib\nfast = lib.flag_from_env("APP_B")', "APP_A ?"),
    "one that takes a list": ('from lib import env_int\njobs = env_int(["APP_B", "APP_C"])', "APP_A ? ?"),
    "another package's setter": ('import lib\nold = lib.set_env("APP_B", "1")', "APP_A"),
    "a value for a child": ('import lib\nlib.run(env={"APP_B": "1"})', "APP_A"),
    "a write": ('import os\nos.environ["APP_B"] = "1"\nos.putenv("APP_C", "1")', "APP_A"),
}

SETTING = (
    "import dataclasses\n@dataclasses.dataclass\nclass Setting:\n    name: str\n"
    '    def get(self): return os.getenv(self.name)\nA = Setting("APP_A")\n'
)
BASE = 'class Base:\n    name = "APP_A"\n    def get(self): return os.getenv(self.name)\n'
STORES = {
    "a changed copy": (SETTING + 'B = dataclasses.replace(A, name="APP_B")', "APP_A ?"),
    "an attribute that is set later": (SETTING + 'A.name = "APP_B"', "APP_A ?"),
    "a class that is made by a call": (BASE + 'B = type("B", (Base,), {"name": "APP_B"})', "APP_A ?"),
    "keywords that become attributes": (
        BASE + '    def __init__(self, **given): self.__dict__.update(given)\nBase(name="APP_B")',
        "APP_A ?",
    ),
    "another attribute": (SETTING + 'A.label = "APP_B"', "APP_A"),
    "another library's object": (SETTING + 'import k8s\nk8s.EnvVar(name="APP_B", value="1")', "APP_A"),
    "a row of data": (SETTING + 'def f(rows): rows.append({"name": "APP_B"})', "APP_A"),
}

LIBRARIES = {
    "a class to derive from": ("from envier import Env\nclass A(Env): pass\nclass B(Env): pass", "?"),
    "a module's attribute": ("import environ\n@environ.config\nclass A: pass", "?"),
    "a submodule": ("from everett.manager import ConfigManager\nConfigManager.basic_config()", "?"),
    "a part that reads nothing": ("from dataclass_wizard import JSONWizard", ""),
}


@pytest.mark.parametrize(**table(CALLS))
def test_call_that_may_read(project, source, expected):
    files = {"app/__init__.py": "", "app/env.py": WRAPPER, "app/use.py": source}
    assert names(scan(project(files))) == expected


@pytest.mark.parametrize(**table(STORES))
def test_name_that_is_stored(project, source, expected):
    assert names(scan(project(module(source)))) == expected


def test_constant_that_another_module_replaces(project):
    files = {"app/__init__.py": "", "app/env.py": 'import os\nNAME = "APP_A"\ndef f(): os.getenv(NAME)'}
    files["app/use.py"] = 'from app import env\nenv.NAME = "APP_B"'
    assert names(scan(project(files))) == "APP_A ?"


def test_help_names_the_entry_that_resolves_a_getter(project):
    root = project(module('import lib\nos.getenv("APP_A")\nfast = lib.flag_from_env("APP_B")'))
    [read] = scan(root).unresolved
    assert (read.line, read.expression) == (4, '"APP_B"')
    assert read.help == 'add `readers = ["lib.flag_from_env"]` to the settings'
    assert names(scan(root, readers=(Reader(function="lib.flag_from_env"),))) == "APP_A APP_B"


@pytest.mark.parametrize(**table(LIBRARIES))
def test_library_without_a_model(project, source, expected):
    assert names(scan(project(module(source)))) == expected


def test_library_that_is_declared_is_not_reported(project):
    root = project(module('from envparse import env\nenv.int("APP_A")'))
    assert names(scan(root)) == "?"
    assert names(scan(root, readers=(Reader(function="envparse.env.int"),))) == "APP_A"


def test_own_module_of_a_librarys_name_is_not_reported(project):
    files = {"configurations.py": "values = 1", "app.py": "from configurations import values"}
    assert names(scan(project(files))) == ""
