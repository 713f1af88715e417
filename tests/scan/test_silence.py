"""Idioms that could lose a name without a word, or make one up. A `?` is an unresolved read."""

import pytest

from scanning import module, names, scan, table

DECORATORS = {
    "another library's may add ways to call it": (
        'import lib\n@lib.task\ndef knob(n): return os.getenv(n)\nknob("A_X")\nknob.delay("A_Y")',
        "A_X ?",
    ),
    "a cache does not": (
        "import functools\n@functools.lru_cache(maxsize=None)\ndef knob(n): return os.getenv(n)\n"
        'knob("A_X")\nknob.cache_clear()',
        "A_X",
    ),
    "one that keeps it in a table": (
        "R = {}\ndef reg(f):\n    R[f.__name__] = f\n    return f\n@reg\n"
        'def knob(n): return os.getenv(n)\nknob("A_X")\ndef go(): R["knob"]("A_Y")',
        "A_X ?",
    ),
    "one that changes the name": (
        'def prefixed(f):\n    def inner(n): return f("APP_" + n)\n    return inner\n@prefixed\n'
        'def knob(n): return os.getenv(n)\nknob("X")',
        "? ?",
    ),
    "one that passes the arguments on": (
        "import functools\ndef logged(f):\n    @functools.wraps(f)\n    def inner(*a, **k):\n"
        "        print(a)\n        return f(*a, **k)\n    return inner\n@logged\n"
        'def knob(n): return os.getenv(n)\nknob("A_X")',
        "A_X",
    ),
    "one that reads by the function's name": (
        'def setting(f):\n    def inner(): return os.getenv("APP_" + f.__name__.upper()) or f()\n'
        "    return inner\n@setting\ndef jobs(): return 1",
        "APP_JOBS",
    ),
    "one that reads a class's fields": (
        "def load(cls):\n    for n in cls.__annotations__: setattr(cls, n, os.getenv(n))\n"
        "    return cls\n@load\nclass A:\n    A_X: str\nclass B:\n    A_Y: str\nload(B)",
        "A_X A_Y",
    ),
}

SETTING = (
    "class Setting[T]:\n    def __init__(self, n): self.n = n\n    def get(self): return os.getenv(self.n)\n"
)
OPTION = (
    "class Option:\n    def __init__(self, env_name): self.env_name = [env_name]\n"
    "def read(option):\n    for n in option.env_name: os.getenv(n)\n"
    "def install(module):\n    for value in vars(module).values(): read(value)\n"
)

VALUES = {
    "a generic class with its type": (SETTING + 'Setting("A_X"); Setting[int]("A_Y")', "A_X A_Y"),
    "a number that stands for none": (
        'def rank(): return int(input()) if ready else -1\nos.getenv(f"APP_GROUP_{rank()}")',
        "APP_GROUP_*",
    ),
    "an object that is never made": (
        SETTING
        + 'def make(name, on=False):\n    if on: return Setting(name)\nmake("A_X", True); make("A_Y")',
        "A_X",
    ),
    "an alias of that": (SETTING + 'Number = Setting[int]\nSetting("A_X"); Number("A_Y")', "A_X A_Y"),
    "a keyword that is named like the attribute of an unknown object": (
        OPTION + 'fan = Option(env_name="A_X")',
        "A_X ?",
    ),
    "the same keyword for another library": (OPTION + 'import lib\nlib.Secret(env_name="A_X")', "?"),
    "an object with __getitem__ goes to another library": (
        'import lib\nclass S:\n    def __getitem__(self, n): return os.getenv(n)\ns = S(); s["A_X"]\n'
        'lib.render("{A_Y}", s)',
        "A_X ?",
    ),
    "a subclass of dict takes the environment in": (
        'class S(dict):\n    def __init__(self): self.update(os.environ)\nS()["A_X"]',
        "?",
    ),
    "an object takes it in as attributes": (
        "class S:\n    def __init__(self): self.__dict__.update(os.environ)\nS().A_X",
        "?",
    ),
    "an attribute whose name is computed": (
        'def f(o, k):\n    setattr(o, k, os.environ)\n    return o.x["A_X"]',
        "?",
    ),
    "a variable of the function around": (
        "def f():\n    e = None\n    def g():\n        nonlocal e\n        e = os.environ\n    g()\n"
        '    return e["A_X"]',
        "?",
    ),
    "a name that an inner function replaces": (
        'def f():\n    e = "A_X"\n    def g():\n        nonlocal e\n        e = "A_Y"\n    g()\n'
        "    return os.getenv(e)",
        "A_X ?",
    ),
    "a counter in a closure": (
        "def mk():\n    n = 0\n    def nxt():\n        nonlocal n\n        n += 1\n"
        '        return os.getenv(f"AB_{n}")\n    return nxt',
        "AB_*",
    ),
    "the length of a growing list": (
        'def f():\n    out = []\n    while (v := os.getenv(f"AB_{len(out)}")): out.append(v)',
        "AB_*",
    ),
    "the module as a default": (
        "class C:\n    def __init__(self, system=os): self.system = system\n"
        '    def go(self): return self.system.getenv("A_X")',
        "A_X",
    ),
    "the module through another": ('os.path.os.environ["A_X"]', "A_X"),
    "the module through an unknown one": ("def f(client): return client.os.environ['A']", "A"),
    "variables that are set for a while": (
        "def patched(**new):\n    old = {k: os.getenv(k) for k in new}\n    os.environ.update(new)\n"
        "    yield\n    for k, v in old.items():\n        if v is None: del os.environ[k]",
        "",
    ),
    "a table whose values are replaced": ("T = {'A': 1}\ndef f():\n    for k in T: T[k] = os.getenv(k)", "A"),
    "a list that grows on an object": (
        "class C:\n    def __init__(self): self.names = ['A']\n"
        "    def load(self): return [os.getenv(n) for n in self.names]\nc = C()\nc.names.append('B')",
        "A B",
    ),
    "getenv through ctypes": ('import ctypes\nctypes.CDLL(None).getenv(b"A_X")', "A_X"),
    "a test for a pair": ('("A_X", "1") in os.environ.items()', "?"),
    "an action of argparse": (
        "import argparse\nclass FromEnv(argparse.Action):\n"
        "    def __init__(self, envvar, default=None, **kw):\n"
        "        super().__init__(default=os.environ.get(envvar, default), **kw)\n"
        'argparse.ArgumentParser().add_argument("--x", action=FromEnv, envvar="A_X")',
        "A_X",
    ),
    "a method of the set of names": ('ok = set(os.environ).isdisjoint(("A_X",))', "A_X"),
    "a list that another library may fill": (
        'import lib\nN = ["A_X"]\nlib.fill(N)\ndef load(): return [os.getenv(n) for n in N]',
        "A_X ?",
    ),
    "a list that grows through an alias": (
        'def load():\n    N = ["A_X"]\n    M = N\n    M.append("A_Y")\n    return [os.getenv(n) for n in N]',
        "A_X A_Y",
    ),
    "a list inside a dict": (
        'T = {"x": ["A_X"]}\nT["x"].append("A_Y")\ndef load(): return [os.getenv(n) for n in T["x"]]',
        "A_X A_Y",
    ),
    "a list's append as a value": (
        'N = ["A_X"]\nadd = N.append\nadd("A_Y")\ndef load(): return [os.getenv(n) for n in N]',
        "A_X ?",
    ),
    "the result of a Callable": (
        "from typing import Callable\nclass S:\n    def get(self, n): return os.getenv(n)\n"
        'S().get("A_X")\ndef f(x: Callable[[], S]): x().get("B_Y")',
        "A_X B_Y",
    ),
    "a parameter that is tested for the class": (
        'class S:\n    def get(self, n): return os.getenv(n)\nS().get("A_X")\n'
        'def f(x): isinstance(x, S) and x.get("B_Y")',
        "A_X ?",
    ),
    "an object that makes another of its class": (
        "class S:\n    def __init__(self, n): self.v = os.getenv(n)\n"
        '    def other(self): return type(self)("B_Y")\nS("A_X")',
        "A_X B_Y",
    ),
}

LOOPS = {
    "filter with a lambda": (
        'def f(): return dict(filter(lambda kv: kv[0].startswith("APP_"), os.environ.items()))',
        "APP_*",
    ),
    "the first word": (
        'c = {}\nfor k, v in os.environ.items():\n    if k.split("_")[0] == "APP": c[k.lower()] = v',
        "APP_*",
    ),
    "find at the start": (
        'def f(): return [v for k, v in os.environ.items() if k.find("APP_") == 0]',
        "APP_*",
    ),
    "a part of the name": ('def f(): return [v for k, v in os.environ.items() if "PROXY" in k]', "*PROXY*"),
    "the name as a string": (
        'def f(): return [v for k, v in os.environ.items() if str(k).startswith("APP_")]',
        "APP_*",
    ),
    "a value that is returned": (
        'def f():\n    for k, v in os.environ.items():\n        if k.lower() == "http_proxy": return v',
        "HTTP_PROXY",
    ),
    "a test from another library": (
        "import lib\ndef f(): return any(lib.is_slurm(k) for k in os.environ)",
        "?",
    ),
    "listing with %": (
        'def f(out):\n    for k in sorted(os.environ): out.write("%s=%s\\n" % (k, os.environ[k]))',
        "",
    ),
    "listing with +": ('def f():\n    for k, v in os.environ.items(): print(k + "=" + v)', ""),
    "encoding for a child": (
        'import subprocess\nsubprocess.run("x", env={k.encode(): v.encode() for k, v in os.environ.items()})',
        "",
    ),
    "a table with keys that are no names": (
        'def f(prefix, take):\n    known = {"A_X": 1, "a.x": 1, prefix + "Y": 2}\n'
        "    for k in os.environ:\n        if k in known: take(k)",
        "A_X ?",
    ),
    "putting back": ("for k, v in os.environ.items(): os.putenv(k, v)", ""),
}


@pytest.mark.parametrize(**table(DECORATORS | VALUES | LOOPS))
def test_a_name_is_found_or_reported(project, source, expected):
    assert names(scan(project(module(source)))) == expected


WRAPPER = 'import os\ndef knob(n): return os.getenv(n)\nknob("A_X")\n'
LAZY_PACKAGES = {
    "a stub": "import lazy_loader\n"
    "__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)",
    "a table": 'import importlib\nHOMES = {"knob": ".inner.knobs"}\n'
    "def __getattr__(name): return getattr(importlib.import_module(HOMES[name], __name__), name)",
    "another object": 'import sys, lib\nsys.modules[__name__] = lib.Lazy(__name__, {"knobs": ["knob"]})',
}


@pytest.mark.parametrize("package", LAZY_PACKAGES.values(), ids=LAZY_PACKAGES)
@pytest.mark.parametrize("use", ['from app import knob\nknob("A_Y")', 'import app\napp.knob("A_Y")'])
def test_a_wrapper_is_followed_through_a_lazy_package(project, package, use):
    files = {"app/__init__.py": package, "app/inner/__init__.py": "", "app/inner/knobs.py": WRAPPER}
    assert names(scan(project(files | {"app/use.py": use}))) == "A_X A_Y"


def test_a_plain_package_gives_only_what_it_imports(project):
    files = {"app/__init__.py": "", "app/knobs.py": WRAPPER, "app/use.py": 'import app\napp.knob("A_Y")'}
    assert names(scan(project(files))) == "A_X ?"


def test_a_module_may_call_its_wrapper_by_its_full_name(project):
    knobs = WRAPPER + 'import app.other\ndef f(): return app.knobs.knob("A_Y")'
    assert (
        names(scan(project({"app/__init__.py": "", "app/other.py": "", "app/knobs.py": knobs}))) == "A_X A_Y"
    )


def test_a_package_that_adds_to_another_projects_is_imported_by_that_name(project):
    files = {"plugin/__init__.py": "", "plugin/host/gpu/knobs.py": WRAPPER}
    files["plugin/host/gpu/use.py"] = 'from host.gpu.knobs import knob\nknob("A_Y")'
    assert names(scan(project(files))) == "A_X A_Y"
