"""Which names are found, and which are not invented."""

import pytest

from scanning import module, names, scan, table, variable

SPELLINGS = {
    "aliased function": ("ask = os.getenv\nask('A')", "A"),
    "aliased method": ("ask = os.environ.get\nask('A')", "A"),
    "star import": ("from os import *\ngetenv('A'); environ['B']", "A B"),
    "import inside a function": ("def f():\n    from os import environ as e\n    return e['A']", "A"),
    "dynamic import": ("__import__('os').environ['A']; getattr(os, 'environ')['B']", "A B"),
    "keys": ("'A' in os.environ.keys()", "A"),
    "special methods": ("os.environ.__getitem__('A'); os.environ.__contains__('B')", "A B"),
    "bytes": ("os.getenvb(b'A')", "A"),
    "augmented assignment": ("os.environ['A'] += ':x'", "A"),
    "walrus": ("if (x := os.getenv('A')): pass", "A"),
    "decorator and default": ("@deco(os.getenv('A'))\ndef f(x=os.getenv('B')): pass", "A B"),
    "match": (
        "match os.getenv('A'):\n    case 'x' | 'y' if os.getenv('B'): pass\n    case [a, *b]: pass",
        "A B",
    ),
    "format spec": ('f\'{1:{os.getenv("A")}} # {os.getenv("B")!r}\'', "A B"),
    "async": (
        "async def f():\n    async with g(os.getenv('A')) as h:\n        await h(os.getenv('B'))",
        "A B",
    ),
    "map": ("list(map(os.getenv, ['A', 'B'])); any(filter(os.environ.get, ('C',)))", "A B C"),
    "partial": ("from functools import partial\nget = partial(os.getenv, default='1')\nget('A')", "A"),
    "expandvars": ("os.path.expandvars('%AB%/$C'); os.path.expandvars(input())", "AB C"),
    "filling a template": (
        "import string\n'{A}{{B}}'.format(**os.environ); '%(C)s' % os.environ\nstring.Template('$D').substitute(os.environ)",
        "A C D",
    ),
    "semicolons": ("x = 1; os.getenv('A'); y = 2", "A"),
}

LOOK_ALIKES = {
    "writes": (
        "os.putenv('A', '1'); os.unsetenv('B'); os.environ.update(C='1'); os.environ |= {'D': '1'}",
        "",
    ),
    "unpacking into it": ("os.environ['A'], x = '1', 2\nfor os.environ['B'] in 'ab': pass", ""),
    "asking only in order to delete": (
        "if 'A' in os.environ:\n    del os.environ['A']\nif 'B' in os.environ: os.environ.pop('B')\n"
        "if 'C' in os.environ: del os.environ['D']",
        "C",
    ),
    "deleting several": ("del os.environ['A'], os.environ['B']", ""),
    "child's environment": ("env = {**os.environ, 'A': '1'}\nrun(env=env)", ""),
    "value just written": ("def f():\n    e = os.environ.copy()\n    e['A'] = '1'\n    return e['A']", ""),
    "iterating": ("for k in os.environ:\n    print(os.environ[k], os.getenv(k))", ""),
    "iterating sorted items": ("for k, v in sorted(os.environ.items()):\n    os.environ.get(k)", ""),
    "own getenv": ("def getenv(x): return x\ngetenv('A')", ""),
    "rebound name": ("from os import environ\ndef f():\n    environ = {}\n    return environ['A']", ""),
    "other object": ("request.environ['A']; self.getenv('B'); config.get('C')", ""),
    "comprehension variable": ("[os.getenv('A') for os in things]", ""),
    "only for type checkers": ("if TYPE_CHECKING:\n    os.getenv('A')", ""),
    "helper given another dict": (
        "def pick(d, k): return d.get(k)\npick(os.environ, 'A')\npick({}, 'B')",
        "A",
    ),
    "keys that were changed": ("d = {k.lower(): v for k, v in os.environ.items()}\nd.get('a')", "?"),
}

BUILT = {
    "percent": ("P = 'X'\nos.getenv('%s_%s' % (P, 'A')); os.getenv('%(p)s_B' % {'p': P})", "X_A X_B"),
    "format": ("os.getenv('{}_{n}'.format('X', n='A')); os.getenv('{0}_{0}'.format('B'))", "B_B X_A"),
    "join": ("os.getenv('_'.join(['X', 'a'.upper()]))", "X_A"),
    "join over a comprehension": (
        "def f(*parts): return os.getenv('_'.join(p.upper() for p in parts))\nf('x', 'a')",
        "X_A",
    ),
    "slices and splitting": ("os.getenv('--all'[2:].upper()); os.getenv('a.B'.split('.')[-1])", "ALL B"),
    "branches": ("os.getenv('A' if input() else 'B')", "A B"),
    "one condition twice": (
        "c = input()\ndef f(c): return os.getenv(('A' if c else 'B') + ('1' if c else '2'))",
        "A1 B2",
    ),
    "pairs stay together": ("for a, b in [('A', '1'), ('B', '2')]:\n    os.getenv(a + b)", "A1 B2"),
    "zip": ("for a, b in zip(['A', 'B'], ['1', '2']):\n    os.getenv(a + b)", "A1 B2"),
    "nested loops": ("[os.getenv(a + b) for a in ('A', 'B') for b in ('1', '2')]", "A1 A2 B1 B2"),
    "filtered loop": ("for n in ('XA', 'YB'):\n    if n.startswith('X'):\n        os.getenv(n)", "XA"),
    "dict keys, values and items": (
        "T = {'A': 'B'}\n[os.getenv(k) for k in T]\n[os.getenv(v + '1') for k, v in T.items()]",
        "A B1",
    ),
    "dict lookup": ("T = {'a': 'A', 'b': 'B'}\nos.getenv(T['a'])", "A"),
    "dict lookup by unknown key": ("T = {'a': 'A', 'b': 'B'}\nos.getenv(T[input()])", "A B"),
    "growing list": (
        "L = ['A']\nif input():\n    L.append('B')\nL += ['C']\nfor n in L: os.getenv(n)",
        "A B C",
    ),
    "reassigned": ("n = 'A'\nos.getenv(n)\nn = 'B'\nos.getenv(n)", "A B"),
    "set by a function": ("N = 'A'\ndef g():\n    global N\n    N = 'B'\ndef f(): os.getenv(N)", "A B"),
    "registered by a function": (
        "KNOWN = {}\ndef register(n):\n    KNOWN[n] = 1\nregister('A'); register('B')\n"
        "def load(): return [os.getenv(n) for n in KNOWN]",
        "A B",
    ),
    "filled in where it is not seen": ("NAMES = []\nfill(NAMES)\nfor n in NAMES: os.getenv(n)", "?"),
    "returned by a function": ("def name(x): return 'X_' + x\nos.getenv(name('A'))", "X_A"),
    "generator": ("def g():\n    yield 'A'\n    yield from ['B']\nfor n in g(): os.getenv(n)", "A B"),
    "simple substitution": ("import re\nos.getenv(re.sub(r'[.-]', '_', 'A.B'))", "A_B"),
    "other regular expressions": ("import re\nos.getenv(re.sub(r'(a+)+$', '_', 'AB'))", "?"),
    "records": (
        "import collections, types\nV = collections.namedtuple('V', 'name default')\n"
        "os.getenv(V('A', 1).name); os.getenv(types.SimpleNamespace(b='B').b)",
        "A B",
    ),
    "short range": ("[os.getenv(f'A{i}') for i in range(2)]", "A0 A1"),
    "long range": ("[os.getenv(f'AB{i}') for i in range(99)]", "AB*"),
    "family with a suffix": ("os.getenv(input() + '_proxy')", "*_proxy"),
    "too little for a family": ("os.getenv(input() + '_' + input())", "?"),
    "constant from outside": ("from other import NAME\nos.getenv(NAME)", "?"),
    "string enum": (
        "from enum import *\nimport enum\nclass E(enum.StrEnum):\n    X = 'A'\nos.getenv(E.X)",
        "A",
    ),
    "loop over an enum": (
        "import enum\nclass E(enum.Enum):\n    A = 1\n    B = 2\n[os.getenv(e.name) for e in E]",
        "A B",
    ),
    "dataclass fields": (
        "import dataclasses\n@dataclasses.dataclass\nclass C:\n    a: int = 1\n    b: str = ''\n"
        "    @classmethod\n    def load(cls):\n"
        "        return {f.name: os.getenv('X_' + f.name.upper()) for f in dataclasses.fields(cls)}",
        "X_A X_B",
    ),
    "parts of one row under an unknown key": (
        "T = {1: ('A', 'X'), 2: ('B', 'Y')}\nfirst, second = T[input()]\nos.getenv(first + second)",
        "AX BY",
    ),
    "one row, looked up twice": (
        "T = {1: {'a': 'A', 'b': 'X'}, 2: {'a': 'B', 'b': 'Y'}}\nk = input()\nos.getenv(T[k]['a'] + T[k]['b'])",
        "AX BY",
    ),
    "rows under two unknown keys": (
        "T = {1: ('A', 'X'), 2: ('B', 'Y')}\nos.getenv(T[input()][0] + T[input()][1])",
        "AX AY BX BY",
    ),
    "many rows with a part in common": (
        f"T = {dict(enumerate(zip('AAAAAAB', 'UVWXYZQ', strict=True)))}\na, b = T[input()]\nos.getenv(a + b)",
        "AU AV AW AX AY AZ BQ",
    ),
    "row from a method": (
        "T = {1: ('A', 'X'), 2: ('B', 'Y')}\na, b = T.get(input(), ('C', 'Z'))\nos.getenv(a + b)",
        "AX BY CZ",
    ),
    "tuple as a key": (
        "T = {('a', 1): 'A', ('a', 2): 'B', ('b', 1): 'C'}\ndef f(n): os.getenv(T['a', n])\nf(2)",
        "B",
    ),
    "annotations": ("class C:\n    A: int\n[os.getenv(n) for n in C.__annotations__]", "A"),
    "literal annotation": (
        "from typing import Literal\nKind = Literal['a', 'b']\n"
        "def f(kind: Kind): return os.getenv('X_' + kind.upper())\nf(input())",
        "X_A X_B",
    ),
}

WRAPPERS = {
    "never called": ("def f(n): return os.getenv(n)", "?"),
    "never called, with a default name": ("def f(n='A'): return os.getenv(n)", "A"),
    "called with an unknown": ("def f(n): return os.getenv(n)\nf('A'); f(input())", "A ?"),
    "lambda": ("f = lambda n: os.getenv(n)\nf('A')", "A"),
    "star arguments": ("def f(*a, **k): return os.getenv(*a, **k)\nf('A'); f(key='B')", "A B"),
    "loop over arguments": ("def f(*ns):\n    for n in ns: os.getenv(n)\nf('A', 'B'); f(*['C'])", "A B C"),
    "five deep": (
        "def a(n): return os.getenv(n)\n"
        + "".join(f"def {y}(n): return {x}(n + '{y}')\n" for x, y in zip("abcd", "bcde", strict=True))
        + "e('X')",
        "Xedcb",
    ),
    "recursive": (
        "def f(n, again):\n    return f(n, False) if again else os.getenv(n)\nf('A', input())",
        "A",
    ),
    "decorated": ("import functools\n@functools.cache\ndef f(n): return os.getenv(n)\nf('A')", "A"),
    "closures keep their own prefix": (
        "def make(p): return lambda n: os.getenv(p + n)\nx, y = make('X'), make('Y')\nx('A'); y('B')",
        "XA YB",
    ),
    "decorator factory": (
        "def needs(n):\n    def deco(f):\n        def inner(): return os.environ[n]\n        return inner\n"
        "    return deco\n@needs('A')\ndef g(): pass",
        "A",
    ),
    "partial of a wrapper": (
        "import functools\ndef f(p, n): return os.getenv(p + n)\ng = functools.partial(f, 'X')\ng('A')",
        "XA",
    ),
    "passed as an argument": ("def load(get): return get('A')\nload(os.getenv)", "A"),
    "kept in a table": (
        "def f(n): return os.getenv(n)\nT = {'f': f, 'g': print}\nT['f']('A'); T['g']('B')",
        "A",
    ),
    "base class with a prefix of its own": (
        "class B:\n    p = 'X'\n    def get(self): return os.getenv(self.p + 'A')\nclass C(B):\n    p = 'Y'",
        "XA YA",
    ),
    "optional name": ("def f(n=None):\n    if n: return os.getenv(n)\nf(); f('A')", "A"),
    "switched off by an argument": (
        "def f(n, env=True):\n    if env: return os.getenv(n)\nf('A'); f('B', env=False)",
        "A",
    ),
    "static and class methods": (
        "class C:\n    P = 'X'\n    @staticmethod\n    def s(n): return os.getenv(n)\n"
        "    @classmethod\n    def c(cls, n): return os.getenv(cls.P + n)\nC.s('A'); C.c('B')",
        "A XB",
    ),
    "instances keep their own prefix": (
        "class E:\n    def __init__(self, p): self.p = p\n    def get(self, n): return os.getenv(self.p + n)\n"
        "x = E('X'); y = E('Y')\nx.get('A'); y.get('B'); {}.get('C')",
        "XA YB",
    ),
    "instance passed on": (
        "class E:\n    def get(self, n): return os.getenv(n)\ndef use(e): return e.get('A')\nuse(E())",
        "A",
    ),
    "instance known by annotation": (
        "class E:\n    def get(self, n): return os.getenv(n)\ndef use(e: E): return e.get('A')",
        "A",
    ),
    "operators": (
        "class E:\n    def __getitem__(self, n): return os.environ[n]\n    def __call__(self, n): return os.getenv(n)\n"
        "    def __getattr__(self, n): return os.getenv(n.upper())\ne = E()\ne['A']; e('B'); e.c",
        "A B C",
    ),
    "own Mapping": (
        "from collections.abc import Mapping\nclass E(Mapping):\n"
        "    def __getitem__(self, n): return os.environ['X' + n]\ne = E()\ne.get('A'); 'B' in e",
        "XA XB",
    ),
    "attribute that subclasses override": (
        "class B:\n    name = None\n    def get(self): return os.getenv(self.name)\n"
        "class C(B):\n    name = 'A'\nclass D(C):\n    name = 'B'",
        "A B",
    ),
    "base class's empty prefix": (
        "class B:\n    p = ''\n    def get(self): return os.getenv(self.p + 'A')\nclass C(B):\n    p = 'X'",
        "XA",
    ),
    "property that subclasses override": (
        "class B:\n    def get(self): return os.getenv(self.name)\n"
        "class C(B):\n    @property\n    def name(self): return 'A'",
        "A",
    ),
    "method that subclasses override": (
        "class B:\n    def name(self): raise NotImplementedError\n    def get(self): return os.getenv(self.name())\n"
        "class C(B):\n    def name(self): return 'A'",
        "A",
    ),
    "attribute of an unknown object": (
        "class C:\n    device_variable = 'A'\ndef f(): return os.getenv(current().device_variable)",
        "A",
    ),
    "dataclass": (
        "from dataclasses import dataclass\n@dataclass\nclass V:\n    name: str\n"
        "    def get(self): return os.getenv(self.name)\nV('A'); V(name='B')",
        "A B",
    ),
    "named tuples in a list": (
        "from typing import NamedTuple\nclass V(NamedTuple):\n    name: str\n"
        "for v in [V('A'), V('B')]: os.getenv(v.name)",
        "A B",
    ),
    "descriptor": (
        "class V:\n    def __set_name__(self, owner, n): self.n = n\n"
        "    def __get__(self, i, o): return os.getenv(self.n)\nclass Env:\n    A = V()\n    B = V()",
        "A B",
    ),
    "enum with a method": (
        "import enum\nclass E(enum.Enum):\n    X = 'A'\n    Y = 'B'\n    def get(self): return os.getenv(self.value)",
        "A B",
    ),
    "read in a constructor": (
        "class V:\n    def __init__(self, n): self.v = os.getenv(n)\nclass W(V):\n"
        "    def __init__(self): super().__init__('A')\nclass Other(Exception):\n"
        "    def __init__(self): super().__init__('B')",
        "A",
    ),
    "class's own name": (
        "class B:\n    def get(self): return os.getenv(type(self).__name__.upper())\nclass Abc(B): pass",
        "ABC",
    ),
}

ENVIRONMENT = {
    "copies": (
        "import copy, collections\ndict(os.environ)['A']; copy.copy(os.environ)['B']; {**os.environ}['C']\n"
        "(os.environ | {})['D']; collections.ChainMap({}, os.environ)['E']",
        "A B C D E",
    ),
    "updated dict": ("d = {}\nd.update(os.environ)\nd['A']", "A"),
    "filtered by a comprehension": ("d = {k: v for k, v in os.environ.items() if v}\nd['A']", "A"),
    "filtered by pairs": ("d = dict((k, v) for k, v in os.environ.items() if v)\nd['A']", "A"),
    "in place of None": ("def f(env=None):\n    env = env or os.environ\n    return env['A']", "A"),
    "returned": ("def env(): return os.environ.copy()\nenv()['A']", "A"),
    "kept in an attribute": (
        "class C:\n    def __init__(self): self.env = os.environ\n    def f(self): return self.env['A']\n"
        "class D:\n    def f(self): return self.env['B']\nC().env['C']",
        "A C",
    ),
    "kept in a field": (
        "from dataclasses import dataclass, field\n@dataclass\nclass C:\n"
        "    env: dict = field(default_factory=os.environ.copy)\n    def f(self): return self.env['A']",
        "A",
    ),
    "given to a dataclass": (
        "from dataclasses import dataclass\n@dataclass\nclass C:\n    env: dict\n"
        "    def f(self): return self.env['A']\nC(os.environ)",
        "A",
    ),
}


@pytest.mark.parametrize(**table(SPELLINGS | LOOK_ALIKES | BUILT | WRAPPERS | ENVIRONMENT))
def test_names(project, source, expected):
    assert names(scan(project(module(source)))) == expected


WRAPPER = "import os\ndef get(name): return os.getenv(name)\nNAME = 'N'\nenviron = os.environ\n"
IMPORTS = {
    "re-exported": ({"pkg/__init__.py": "from .env import get", "use.py": "import pkg\npkg.get('A')"}, "A"),
    "re-exported by a star": (
        {"pkg/__init__.py": "from .env import *", "use.py": "from pkg import get\nget('A')"},
        "A",
    ),
    "renamed twice": (
        {"pkg/a.py": "from .env import get as g", "use.py": "from pkg.a import g as h\nh('A')"},
        "A",
    ),
    "full dotted name": ({"use.py": "import pkg.env\npkg.env.get(pkg.env.NAME)"}, "N"),
    "only the package imported": ({"use.py": "import pkg\npkg.env.get('A')"}, "A"),
    "module under an alias": ({"use.py": "import pkg.env as e\ne.get('A')"}, "A"),
    "two levels up": ({"pkg/sub/__init__.py": "", "pkg/sub/m.py": "from .. import env\nenv.get('A')"}, "A"),
    "in brackets": ({"use.py": "from pkg.env import (\n    NAME,  # (a name)\n    get,\n)\nget(NAME)"}, "N"),
    "in a try": (
        {"use.py": "try:\n    from pkg.env import get\nexcept ImportError:\n    get = None\nget('A')"},
        "A",
    ),
    "inside a function": ({"use.py": "def f():\n    from pkg.env import get\n    get('A')"}, "A"),
    "the environment itself": ({"use.py": "from pkg.env import environ as e, get\ne['A']; get('B')"}, "A B"),
    "package's own name": ({"pkg/a.py": "from .env import get\nget(__package__.upper() + '_A')"}, "PKG_A"),
    "module's __getattr__": (
        {
            "pkg/lazy.py": "from .env import get\ndef __getattr__(name): return get(name)",
            "use.py": "from pkg import lazy\nfrom pkg.lazy import A\nlazy.B",
        },
        "A B",
    ),
    "from Cython": ({"pkg/c.pyx": "from pkg.env import get\ncdef int f():\n    get('A')"}, "A"),
    "a namesake is not the wrapper": (
        {"use.py": "from pkg import env\nfrom other import get\nget('B'); env.get('A')"},
        "A",
    ),
}


@pytest.mark.parametrize("layout", ["", "src/"])
@pytest.mark.parametrize(**table(IMPORTS))
def test_across_modules(project, source, expected, layout):
    files = {"pkg/__init__.py": "", "pkg/env.py": WRAPPER} | source
    assert names(scan(project({layout + path: text for path, text in files.items()}))) == expected


def test_each_project_uses_its_own_module(project):
    files = {f"{side}/pyproject.toml": "" for side in "ab"}
    files |= {f"{side}/names.py": f"NAME = '{side.upper()}'" for side in "ab"}
    files |= {f"{side}/use.py": "import os, names\nos.getenv(names.NAME)" for side in "ab"}
    assert [(each.name, each.reads[0].path) for each in scan(project(files)).variables] == [
        ("A", "a/use.py"),
        ("B", "b/use.py"),
    ]


def test_wrapper_belongs_to_its_own_project_among_namesakes(project):
    files = {}
    for side in "ab":
        files[f"{side}/pyproject.toml"] = files[f"{side}/pkg/__init__.py"] = ""
        files[f"{side}/pkg/env.py"] = f"import os\ndef get(n): return os.getenv('{side}' + n)"
        files[f"{side}/pkg/use.py"] = f"from pkg.env import get\nget('{side}')"
    assert names(scan(project(files))) == "aa bb"


def test_read_is_at_the_call_that_supplies_the_name(project):
    source = "def inner(n): return os.getenv(n)\ndef outer(n): return inner(n)\nx = outer('A')"
    (read,) = variable(scan(project(module(source)))).reads
    assert (read.line, read.column) == (4, 5)
    assert [(step.line, step.code) for step in read.chain] == [
        (2, "os.getenv(n)"),
        (3, "inner(n)"),
        (4, "outer('A')"),
    ]


def test_family_that_no_caller_adds_to_is_read_where_it_is_written(project):
    result = scan(project(module("def f(n): return os.getenv('AB_' + n)\nf(input())\nf(input())")))
    assert [read.line for read in variable(result, "AB_*").reads] == [2]


def test_unresolved_read_has_the_expression_as_written(project):
    result = scan(project(module("def f(n): return os.getenv(n)\nkey = input()\nf(key)\nos.environ[a.b]")))
    assert [(each.line, each.expression) for each in result.unresolved] == [(4, "key"), (5, "a.b")]
