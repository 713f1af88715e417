"""Names that come through annotations, loops, recursion and class hooks, and those that do not exist."""

import pytest

from scanning import module, names, scan, table

KNOBS = "class Knobs:\n    def get(self, name): return os.getenv(name)\nKnobs().get('APP_A')\n"
TYPING = "from typing import *\n"


def wrappers(count, body):
    steps = [f"def f{n + 1}(n): return {body.format(f=f'f{n}')}\n" for n in range(count)]
    return "def f0(n): return os.getenv(n)\n" + "".join(steps) + f"f{count}('A')"


def circle(count):
    calls = " or ".join(f"f{n}(n)" for n in range(count))
    return "".join(f"def f{n}(n): return os.getenv(n) or {calls}\n" for n in range(count)) + "f0('A')"


PATHS = {
    "a function returns from a helper only to the call that passed it in": (
        "def same(value): return value\ndef get(name): return os.getenv(name)\n"
        "same(get)('A')\ndef run(thing): same(thing)('NOT_READ')",
        "A",
    ),
    "also through two helpers": (
        "def same(value): return value\ndef checked(value): return same(value)\n"
        "def get(name): return os.getenv(name)\nchecked(get)('A')\n"
        "def run(thing): checked(thing)('NOT_READ')",
        "A",
    ),
    "a helper that also has the function from elsewhere returns it to every call": (
        "def get(name): return os.getenv(name)\ndef pick(given): return given or get\n"
        "pick(get)('A')\npick(None)('B')",
        "A B",
    ),
    "each wrapper calls the next three times": (wrappers(20, "{f}(n), {f}(n), {f}(n)"), "A"),
    "each under its own test": (wrappers(12, "{f}(n) if n.startswith('{f}') else {f}(n)"), "A"),
    "a circle of two": ("def a(n): return os.getenv(n) or b(n)\ndef b(n): return a(n)\na('A')", "A"),
    "a circle in which all call all": (circle(8), "A"),
    "a circle that nobody enters": ("def a(n): return os.getenv(n) or b(n)\ndef b(n): return a(n)", "?"),
    "a circle that counts its rounds": (
        "def a(n, k=0): return os.getenv(n) if k == 5 else b(n, k + 1)\ndef b(n, k): return a(n, k)\na('A')",
        "A",
    ),
    "recursion over a list": (
        "def get(n):\n    if isinstance(n, str): return os.getenv(n)\n    return [get(x) for x in n]\n"
        "get(['A', 'B'])",
        "A B",
    ),
    "recursion with a name of its own": ("def get(n): return os.getenv(n) or get('B')\nget('A')", "A B"),
    "recursion that never runs out of names": (
        "def get(n): return os.getenv(n) or get('_' + n)\nget('A')",
        "A _A __A ?",
    ),
    "equal calls under different tests": (
        "def get(n): return os.getenv(n)\ndef f(n, kind):\n    if kind == 1: return get(n)\n"
        "    if kind == 2: return get(n)\nf('A', 1); f('B', 2); f('C', 3)",
        "A B",
    ),
    "many suffixes of one prefix": (
        "def get(n): return os.getenv(n)\ndef load(p):\n"
        + "".join(f"    get(p + '{n:02}')\n" for n in range(80))
        + "def main(p): load(p)\nmain('A')",
        " ".join(f"A{n:02}" for n in range(80)),
    ),
    "a list that holds itself": (
        "def f():\n    global L\n    L = [*L]\nL = ['A']\ndef g(): [os.getenv(n) for n in L]",
        "A",
    ),
}

ANNOTATIONS = {
    "optional": (TYPING + KNOBS + "def f(x: Optional[Knobs]): x.get('B')", "APP_A B"),
    "quoted union": (KNOBS + "def f(x: 'int | Knobs | None'): x.get('B')", "APP_A B"),
    "defined further down": ("def f(x: 'Knobs'): x.get('B')\n" + KNOBS, "APP_A B"),
    "alias": (KNOBS + "Maybe = Knobs | None\ndef f(x: Maybe): x.get('B')", "APP_A B"),
    "type variable": (TYPING + KNOBS + "T = TypeVar('T', bound=Knobs)\ndef f(x: T): x.get('B')", "APP_A B"),
    "variable": (KNOBS + "def f():\n    x: Knobs = load()\n    x.get('B')", "APP_A B"),
    "result": (KNOBS + "def make() -> Knobs: return load()\nmake().get('B')", "APP_A B"),
    "attribute": (KNOBS + "class App:\n    k: Knobs\n    def f(self): self.k.get('B')", "APP_A B"),
    "attribute that starts as None": (
        KNOBS + "class App:\n    def __init__(self): self.k: Knobs = None\n    def f(self): self.k.get('B')",
        "APP_A B",
    ),
    "items": (
        KNOBS + "def f(a: list[Knobs], b: dict[str, Knobs]): [k.get('B') for k in a], b[1].get('C')",
        "APP_A B C",
    ),
    "protocol": (
        TYPING
        + KNOBS
        + "class Source(Protocol):\n    def get(self, name): ...\ndef f(x: Source): x.get('B')",
        "APP_A B",
    ),
    "override": (
        "class Base:\n    def get(self, name): raise NotImplementedError\n"
        "class Env(Base):\n    def get(self, name): return os.getenv(name)\ndef f(x: Base): x.get('A')",
        "A",
    ),
    "prefix of a subclass": (
        "class Base:\n    prefix = None\n    def get(self, name): return os.getenv(self.prefix + name)\n"
        "class Env(Base):\n    prefix = 'APP_'\ndef f(x: Base): x.get('A')",
        "APP_A",
    ),
    "the caller tells which instance": (
        "class Env:\n    def __init__(self, p): self.p = p\n"
        "    def get(self, n): return os.getenv(self.p + n)\n"
        "def f(x: Env): x.get('X')\nf(Env('A_')); Env('B_')",
        "A_X",
    ),
    "subscript": (
        "class Env:\n    def __getitem__(self, name): return os.environ[name]\n"
        "Env()['A']\ndef f(x: Env): x['B']",
        "A B",
    ),
    "another class's attribute of the same name": (
        "class Repository:\n    table_name = 'users'\nclass Params:\n    table_name: str\n"
        "def f(params: Params): os.getenv(params.table_name)\nf(load())",
        "?",
    ),
    "another type": (KNOBS + "def f(knobs: dict[str, str]): knobs.get('APP_B')", "APP_A"),
}

UNKNOWN_OBJECTS = {
    "a name with the same prefix": (KNOBS + "def f(x): x.get('APP_B')", "APP_A ?"),
    "an object named like the class": (KNOBS + "def f(knobs): knobs.get('b')", "APP_A ?"),
    "an ordinary dict": (KNOBS + "def f(row): row.get('name'), row.get('CONTENT_TYPE')", "APP_A"),
    "whose callers pass a dict": (KNOBS + "def f(knobs): knobs.get('APP_B')\nf({})", "APP_A"),
    "the only method of a plain name": (
        KNOBS.replace("get(", "download(") + "def f(x): x.download('b')",
        "APP_A ?",
    ),
    "the only method of a telling name": (
        KNOBS.replace("get(", "as_int(") + "def f(x): x.as_int('B')",
        "APP_A B",
    ),
    "passed on without annotations": (
        KNOBS
        + "class App:\n    def __init__(self, x): self.x = x\n    def f(self): self.x.get('B')\nApp(Knobs())",
        "APP_A B",
    ),
}

LOOPS = {
    "a counter in a module": ("n = 1\nwhile os.getenv(f'APP_{n}'):\n    n = n + 1", "APP_*"),
    "a counter that some rounds raise": (
        "def f(rows):\n    n = 0\n"
        "    for row in rows:\n        if row: n += 1\n        os.getenv('APP_%d' % n)",
        "APP_*",
    ),
    "a counter in an attribute": (
        "class C:\n    def __init__(self): self.n = 0\n"
        "    def f(self):\n        self.n += 1\n        return os.getenv(f'APP_{self.n}')",
        "APP_*",
    ),
    "a name that grows": (
        "def f():\n    n = 'APP'\n    for p in 'a', 'b': n += '_' + p\n    os.getenv(n)",
        "APP*",
    ),
    "a name that each round starts afresh": (
        "def f():\n    for p in 'A', 'B':\n        n = 'APP_'\n        n += p\n        os.getenv(n)",
        "APP_A APP_B",
    ),
    "a name that the next round gets": ("def f():\n    n = 'A'\n    while n: n = os.getenv(n)", "?"),
    "a list that grows": (
        "def f():\n    ns = ['A']\n    for p in 'B', 'C': ns += [p]\n    [os.getenv(n) for n in ns]",
        "A B C",
    ),
    "product": (
        "from itertools import product\n[os.getenv(a + b) for a, b in product('A B'.split(), ['1', '2'])]",
        "A1 A2 B1 B2",
    ),
    "product with repeat": (
        "import itertools\n[os.getenv(''.join(p)) for p in itertools.product(['A'], repeat=2)]",
        "?",
    ),
    "chained lists": (
        "import itertools as it\n[os.getenv(n) for n in it.chain.from_iterable([['A'], ['B']])]",
        "A B",
    ),
    "count": ("import itertools\n[os.getenv(f'APP_{n}') for n in itertools.count()]", "APP_*"),
    "zip keeps pairs together": ("[os.getenv(a + b) for a, b in zip({'A': 1, 'B': 2}, ['1', '2'])]", "A1 B2"),
    "join of each key's parts": (
        "[os.getenv('_'.join(p.upper() for p in k.split('.'))) for k in ('a.b', 'c')]",
        "A_B C",
    ),
    "join of filtered parts": (
        "def f(*parts): os.getenv('_'.join(p for p in parts if p))\nf('A', '', 'B')",
        "A_B",
    ),
    "join of unknown parts": ("def f(rest): os.getenv('_'.join(['APP', *rest]))", "APP_*"),
}


def after(change, start="['A', 'B', 'C']"):
    return f"def f():\n    ns = {start}\n    {change}\n    [os.getenv(n) for n in ns]"


CHANGES = {
    "remove": (after("ns.remove('B')"), "A C"),
    "pop": (after("ns.pop()"), "A B"),
    "del": (after("del ns[0]"), "B C"),
    "pop at an unknown place": (after("ns.pop(where())"), "?"),
    "clear": (after("ns.clear(); ns.append('D')"), "D"),
    "a dict's key": (after("del ns['A']; ns.update(C=1)", "{'A': 1, 'B': 2}"), "B C"),
    "in a module": ("NS = {'A', 'B'}\nNS.discard('A')\n[os.getenv(n) for n in NS]", "B"),
    "sort": ("def f():\n    ns = ['B', 'A']\n    ns.sort()\n    os.getenv('_'.join(ns))", "?"),
    "reverse": ("def f():\n    ns = ['B', 'A']\n    ns.reverse()\n    os.getenv('_'.join(ns))", "A_B"),
    "the first item": ("os.getenv(next(iter(['A', 'B'])))", "A"),
    "split by keyword": ("os.getenv('A_B_C'.split('_', maxsplit=1)[1])", "B_C"),
    "an unknown spread may replace a default": ("def f(name='A'): os.getenv(name)\nf(**load())", "?"),
    "a function adds to the list": (
        "NS = ['A']\ndef add(to): to.extend(['B', 'C'])\nadd(NS)\ndef f(): [os.getenv(n) for n in NS]",
        "A B C",
    ),
    "something is added to a list of suffixes": (
        "class C:\n    NS = ['A']\n    def f(self): [os.getenv('X' + n) for n in self.NS]\nC.NS.append('B')",
        "XA ?",
    ),
    "a field that a method may replace": (
        "import dataclasses\n"
        "@dataclasses.dataclass\nclass C:\n    n: str\n    def reset(self): self.n = 'B'\n"
        "os.getenv(C('A').n)",
        "A B",
    ),
}

READ = "    @classmethod\n    def get(cls): return os.getenv(cls.name)\n"
HOOKS = {
    "a subclass hook": (
        "class Base:\n    name = None\n    def __init_subclass__(cls): cls.name = cls.__name__.upper()\n"
        + READ
        + "class Fan(Base): pass",
        "FAN",
    ),
    "a keyword of the class statement": (
        "class Base:\n    def __init_subclass__(cls, env): cls.name = env\n"
        + READ
        + "class F(Base, env='A'): pass",
        "A",
    ),
    "a metaclass's constructor": (
        "class Meta(type):\n    def __init__(cls, n, bases, ns): cls.name = n.upper()\n"
        "class Fan(metaclass=Meta):\n    name = ''\n" + READ,
        "FAN",
    ),
    "a metaclass that edits the namespace": (
        "class Meta(type):\n    def __new__(m, n, bases, ns):\n        ns['name'] = n\n"
        "        return super().__new__(m, n, bases, ns)\nclass Fan(metaclass=Meta):\n    name = ''\n" + READ,
        "?",
    ),
    "a name that is set from outside": (
        "class Var:\n    def __init__(self): self.name = None\n"
        "    def get(self): return os.getenv(self.name)\n"
        "class Meta(type):\n"
        "    def __init__(cls, n, bases, ns):\n        for k, v in ns.items(): v.name = k\n"
        "class Settings(metaclass=Meta):\n    FAN = Var()",
        "?",
    ),
}

SYNTAX = {
    "a mapping pattern": ("match os.environ:\n    case {'A': '1', 'B': b, **rest}: rest.get('C')", "A B C"),
    "numbers that touch keywords": ("x = [0x1for y in z], 1.5if os.getenv('A')else 2", "A"),
    "lazy imports": (
        "lazy import os as o\nif x: lazy from os import environ as e\no.getenv('A'); e['B']",
        "A B",
    ),
    "a module called lazy": ("def f():\n    from lazy import g\n    os.getenv('A')", "A"),
}


@pytest.mark.parametrize(**table(PATHS | ANNOTATIONS | UNKNOWN_OBJECTS | LOOPS | CHANGES | HOOKS | SYNTAX))
def test_names(project, source, expected):
    assert names(scan(project(module(source)))) == expected


@pytest.mark.parametrize(("depth", "found", "unresolved"), [(4, 16, 0), (20, 0, 1)])
def test_wrappers_that_double_the_names_are_followed_or_reported(project, depth, found, unresolved):
    result = scan(project(module(wrappers(depth, "{f}(n + 'a') or {f}(n + 'b')"))))
    assert (len(result.variables), len(result.unresolved)) == (found, unresolved)


def test_common_method_is_found_through_a_typed_property_among_many_files(project):
    files = {f"other{n}.py": "def f(row): return row.get('x')" for n in range(45)}
    files["knobs.py"] = "import os\n" + KNOBS
    files["owner.py"] = (
        "import typing\nif typing.TYPE_CHECKING:\n    from knobs import Knobs\n"
        "class App:\n    @property\n    def tuning(self) -> 'Knobs | None': return self._tuning"
    )
    files["user.py"] = "from owner import App\ndef f(app: App):\n    chosen = app.tuning\n    chosen.get('B')"
    assert names(scan(project(files))) == "APP_A B"


def test_names_that_other_modules_add_to_a_list_are_found(project):
    files = {
        "reg.py": "import os\nNAMES = ['A']\ndef load(): return [os.getenv(n) for n in NAMES]",
        "one.py": "from reg import NAMES\nNAMES.append('B')",
        "two.py": "import reg\ndef f(more):\n    reg.NAMES += ['C', more]",
    }
    assert names(scan(project(files))) == "A B C ?"


def test_getter_that_cython_declares_under_another_name_reads(project):
    source = 'cdef extern from *:\n    int other(int)\n    char* ask "secure_getenv"(const char*)\nask("A")'
    assert names(scan(project({"a.pyx": source}))) == "A"


@pytest.mark.parametrize(
    "members",
    [
        "def __init__(self):\n        self._own = self.app.tuning\n    def f(self): self._own.get('B')",
        "def own(self):\n        return self.app.tuning\n    def f(self): self.own().get('B')",
    ],
)
def test_common_method_is_found_under_a_name_that_another_method_gives(project, members):
    files = {f"other{n}.py": "def f(row): return row.get('x')" for n in range(45)}
    files["knobs.py"] = "import os\n" + KNOBS
    files["owner.py"] = "from knobs import Knobs\nclass App:\n    tuning: Knobs"
    files["user.py"] = f"from owner import App\nclass User:\n    app: App\n    {members}"
    assert names(scan(project(files))) == "APP_A B"


def test_name_that_the_outer_function_put_in_a_copy_is_no_read(project):
    source = """
        def serve():
            base = dict(os.environ)
            base.update({"A": "1"})
            def handle(): return base["A"], base["B"]
            return handle
    """
    assert names(scan(project(module(source)))) == "B"
