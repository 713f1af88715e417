"""environs, django-environ and python-decouple, each beside the real library."""

import pytest


def test_environs_methods_give_type_default_and_choices(app):
    found = app("""
        import enum
        from environs import Env, EnvError, env as ready, validate
        class Color(enum.Enum):
            RED = 1
            BLUE = 2
        env = Env()
        env.read_env()
        env.add_parser("upper", str.upper)
        NEEDED = env("A_NEEDED")
        PORT = env.int("A_PORT", 80)
        HOSTS = env.list("A_HOSTS", ["a", "b"], subcast=str)
        MODE = env.str("A_MODE", default="x", validate=validate.OneOf(["x", "y"]))
        COLOR = env.enum("A_COLOR", Color.RED, enum=Color)
        NEW = env.path("A_NEW", env.path("A_OLD", None))
        OWN = env.upper("A_OWN", "a")
        DEBUG = ready.bool(name="A_DEBUG", default=False)
        try:
            env.float("A_CAUGHT")
        except EnvError:
            pass
    """)
    assert found.found == {
        "A_NEEDED": "str required",
        "A_PORT": "int =80",
        "A_HOSTS": "list =a,b",
        "A_MODE": "str =x of x,y",
        "A_COLOR": "str =RED of RED,BLUE",
        "A_NEW": "path then A_OLD",
        "A_OLD": "path",
        "A_OWN": "str",
        "A_DEBUG": "bool =false",
        "A_CAUGHT": "float",
    }
    assert found.variables["A_PORT"].at_import
    assert found.really_asks("environs", A_NEEDED="1") == set(found.found)


def test_environs_prefixes_nest_and_reach_into_called_functions(app):
    found = app("""
        import environs
        env, other = environs.Env(prefix="A_"), environs.Env()
        def port():
            return env.int("PORT", 1)
        with env.prefixed("DB_"):
            port()
            other.int("APART", 1)
            with env.prefixed("POOL_") as inner:
                inner.int("SIZE", 1)
            class Db:
                retries = env.int("RETRIES", 1)
        for section in ("X_", "Y_"):
            with env.prefixed(section):
                env.int("N", 1)
        env.int("AFTER", 1)
        def make(prefix):
            return environs.Env(prefix=prefix)
        make("B_").int("MADE", 1)
    """)
    names = "A_DB_PORT APART A_DB_POOL_SIZE A_DB_RETRIES A_X_N A_Y_N A_AFTER B_MADE"
    assert set(found.found) == set(names.split())
    assert found.really_asks("environs") == set(found.found)


@pytest.mark.parametrize("library", ["environs", "environ"])
def test_a_file_aware_object_first_looks_for_a_file(app, library):
    found = app(f"import {library}\n{library}.FileAwareEnv().int('A_KEY', default=1)")
    assert found.found == {"A_KEY_FILE": "path then A_KEY", "A_KEY": "int =1"}


def test_django_environ_uses_its_scheme_and_implied_names(app):
    found = app(
        """
        from base import *
        DEBUG = env("A_DEBUG")
        NEEDED = env("A_NEEDED")
        SMART = env("A_SMART", default=3)
        CAST = env("A_CAST", float, 1.5)
        HOSTS = env.list("A_HOSTS", str, ["a"])
        MODE = env.str("A_MODE", "x", choices=["x", "y"])
        DATABASES = {"default": env.db(default="sqlite:///a"), "other": env.db_url("A_DB", "sqlite:///b")}
        if "A_GUARDED" in env:
            env.int("A_GUARDED")
        """,
        base="""
        import environ
        env = environ.Env(A_DEBUG=(bool, False), A_NEEDED=int, A_NEVER_READ=(int, 1))
        ROOT = environ.Path("A_NOT_A_VARIABLE")
        """,
    )
    assert found.found == {
        "A_DEBUG": "bool =false",
        "A_NEEDED": "int required",
        "A_SMART": "int =3",
        "A_CAST": "float =1.5",
        "A_HOSTS": "list =a",
        "A_MODE": "str =x of x,y",
        "DATABASE_URL": "str =sqlite:///a",
        "A_DB": "str =sqlite:///b",
        "A_GUARDED": "int",
    }
    assert found.really_asks("environ", A_NEEDED="1") == set(found.found)


def test_django_environ_prefix_counts_from_where_it_is_set(app):
    found = app(
        """
        from base import env, own
        env.int("LATER", 1)
        own.int("OWN", 1)
        own.port("WRAPPED")
        """,
        base="""
        from environ import Env
        env = Env(A_SCHEMED=(int, 2))
        env.int("BEFORE", 1)
        env.prefix = "A_"
        env("SCHEMED")
        class Own(Env):
            def __init__(self):
                super().__init__()
                self.prefix = "B_"
            def port(self, name):
                return self.int(name + "_PORT", 80)
        own = Own()
        """,
    )
    assert found.found == {
        "BEFORE": "int =1",
        "A_SCHEMED": "int =2",
        "A_LATER": "int =1",
        "B_OWN": "int =1",
        "B_WRAPPED_PORT": "int =80",
    }
    assert found.really_asks("environ") == set(found.found)


def test_decouple_casts_and_wrappers(app):
    found = app("""
        import functools
        import decouple
        from decouple import Choices, Config, Csv, RepositoryEmpty, config
        NEEDED = config("A_NEEDED")
        DEBUG = config("A_DEBUG", default=False, cast=bool)
        HOSTS = decouple.config("A_HOSTS", "a,b", Csv())
        LEVEL = config("A_LEVEL", default=1, cast=Choices([1], cast=int, choices=[(2, "Two")]))
        PORT = int(Config(RepositoryEmpty()).get("A_PORT", "80"))
        number = functools.partial(decouple.AutoConfig(), cast=float)
        RATIO = number("A_RATIO", default=0.5)
        def setting(name, source=config):
            return source("A_" + name, default="x")
        setting("WRAPPED")
    """)
    assert found.found == {
        "A_NEEDED": "str required",
        "A_DEBUG": "bool =false",
        "A_HOSTS": "list =a,b",
        "A_LEVEL": "int =1 of 1,2",
        "A_PORT": "int =80",
        "A_RATIO": "float =0.5",
        "A_WRAPPED": "str =x",
    }
    assert found.really_asks("decouple", A_NEEDED="1") == set(found.found)


def test_a_star_import_brings_the_librarys_names(app):
    assert app("from decouple import *\nconfig('A_STAR', default='x')").found == {"A_STAR": "str =x"}


def test_objects_that_are_only_spelt_alike_read_nothing(app):
    found = app(
        """
        import environ, decouple
        from other import config, env
        environ.Env().int("A_OWN_MODULE")
        config("A_OTHER")
        env.int("A_OTHER")
        """,
        environ="class Env:\n    def int(self, name): ...",
    )
    assert (found.found, found.unresolved) == ({}, [])


def test_starlette_has_a_prefix_secrets_and_required_variables(app):
    project = app(
        "from starlette.config import Config\nfrom starlette.datastructures import Secret\n"
        'config = Config(".env", env_prefix="APP_")\n'
        'config("KEY", cast=Secret, default="x"); config.get("PORT", int, 80); config("URL")'
    )
    assert project.variables["APP_KEY"].secret
    assert (project.found["APP_PORT"], project.found["APP_URL"]) == ("int =80", "str required")


def test_configargparse_options_count_wherever_the_parser_goes(app):
    project = app(
        "import configargparse, more\nmore.add(configargparse.ArgParser())",
        more="def add(group):\n"
        '    group.add_argument("--share", env_var="APP_SHARE", help="In %%.", required=True)\n'
        '    group.secret("key", env_var="APP_CHILD")',
    )
    share = project.variables["APP_SHARE"]
    assert list(project.variables) == ["APP_SHARE"]
    assert (share.description, share.required) == ("In %.", False)
    assert share.required_when == "it is not given on the command line or in a file"
