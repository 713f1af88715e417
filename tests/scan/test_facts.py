"""Facts that are true on every path, or are not given."""

import textwrap

import pytest

from scanning import module, scan, table, variable

WRAPPER = "def get(name, convert, default):\n    text = os.getenv(name)\n"
WRAPPER += "    return default if text is None else convert(text)\n"
LEVEL = "import enum\nclass Level(enum.Enum):\n    LOW = 'l'\n    HIGH = 'h'\n"

TYPES = {
    "a wrapper gives the text, and a helper makes a switch of it": (
        "def get(name): return os.getenv(name)\ndef is_on(t): return t == 'true'\nx = is_on(get('A'))",
        "bool",
    ),
    "a wrapper tries a boolean, and its caller tests presence": (
        "def secret(name):\n    t = os.getenv(name)\n"
        "    return True if t == 'true' else False if t == 'false' else t\nif secret('A'): go()",
        "str",
    ),
    "a third state as the default": (
        "t = os.getenv('A', 'auto')\nx = True if t == '1' else False if t == '0' else detect()",
        "str",
    ),
    "a file or the text itself": ("t = os.getenv('A', '')\nx = load(t) if os.path.isfile(t) else t", "str"),
    "a key that is checked and kept": ("KEY = os.getenv('A')\nif not KEY: raise E", "str"),
    "one that earns a warning": ("KEY = os.getenv('A')\nif KEY is None: log.warning('none')", "str"),
    "a class's attribute that is tested": ("class C:\n    key = os.getenv('A')\n    on = bool(key)", "str"),
    "a version without its dot": ("n = int(os.getenv('A', '8.0').replace('.', ''))", "str"),
    "a path or a URL": ("t = os.getenv('A', '.')\nx = t if '://' in t else os.path.abspath(t)", "str"),
    "a word besides the numbers": ("t = os.getenv('A', '1')\nn = 0 if t == 'auto' else int(t)", "str"),
    "split or not, as the caller says": (
        "def f(kind):\n    t = os.environ['A']\n"
        "    if kind is list: return t.split(';')\n    else: return convert(t)",
        "str",
    ),
    "a path or a number, as the caller says": (
        "from pathlib import Path\ndef f(kind):\n    t = os.environ['A']\n"
        "    return Path(t) if kind else int(t) if other else convert(t)",
        "str",
    ),
    "a suffix": ("def f():\n    t = os.environ['A']\n    return t if t.endswith('%') else int(t)", "str"),
    "a number, or else the text": (
        "def f():\n    t = os.environ['A']\n    try: return int(t)\n    except ValueError: return t",
        "str",
    ),
    "a number, or else the default": (
        "def f():\n    try: return int(os.environ['A'])\n    except (KeyError, ValueError): return 2",
        "int",
    ),
    "digits are checked first": ("t = os.getenv('A', '')\nn = int(t) if t.isdigit() else 2", "int"),
    "a boolean, or else the text": (
        "def f():\n    t = os.getenv('A')\n    return True if t == 'on' else False if t == 'off' else t",
        "str",
    ),
    "none among the words for off": ("x = os.getenv('A', '0') not in ('0', 'off', 'none')", "bool"),
    "preset in a loop": (
        "for n in 'A', 'B':\n    if n not in os.environ: os.environ[n] = given(n)",
        "str",
    ),
    "the row's type chooses the lookup": (
        "def get(name, kind):\n    if not isinstance(kind, type): kind = kind[0]\n"
        "    if kind is bool: return bool(int(os.getenv(name, 0)))\n    return kind(os.getenv(name, 0))\n"
        "x = [get(name, kind) for name, kind in [('A', float), ('B', bool)]]",
        "float",
    ),
    "none as a mode": ("x = os.getenv('A', '0') == 'none'", "str"),
    "a switch that only logs": ("if os.getenv('A') == '1': print('on')", "bool"),
    "three levels": ("def f():\n    n = int(os.getenv('A', 0))\n    if n: g()\n    if n > 1: h()", "int"),
    "a host and a port": ("host, port = os.environ['A'].split(':')", "str"),
    "a list of numbers": ("x = [int(n) for n in os.getenv('A', '1').split(',')]", "list"),
    "a float cut to a whole number": ("x = int(float(os.getenv('A', '1')))", "float"),
    "a file, or else the text": (
        "def f():\n    t = os.environ['A']\n    if os.path.isfile(t): return load(t)\n    return parse(t)",
        "str",
    ),
    "a word besides the paths": (
        "def f():\n    t = os.environ['A']\n    return None if t == 'auto' else open(t)",
        "str",
    ),
    "a folder that is made if it is missing": (
        "def f():\n    t = os.environ['A']\n    if not os.path.isdir(t): os.mkdir(t)\n    return t",
        "path",
    ),
    "only such words are allowed": (
        "def f():\n    t = os.environ['A']\n    if t == '1': on()\n    elif t == 'yes': on()\n"
        "    elif t != '0': raise E",
        "bool",
    ),
    "another base": ("x = int(os.getenv('A', 'ff'), 16)", "str"),
}

#: The default, and whether it is unknown.
DEFAULTS = {
    "one choice or another": (
        "def f(big):\n    t = os.getenv('A')\n    if t == 'a': return 1\n    if t == 'b': return 2\n"
        "    if t is None: return 1 if big else 2\n    raise E",
        (None, True),
    ),
    "one of the choices": (
        "def f():\n    t = os.getenv('A')\n    if t == 'a': return 1\n"
        "    if t is None or t == 'b': return 2\n    raise E",
        ("b", False),
    ),
    "a folder that depends on the platform": (
        "from pathlib import Path\nif t := os.getenv('A'): p = Path(t) / 'app'\n"
        "elif LINUX: p = Path.home() / '.config'\nelse: p = Path.home() / 'Library'",
        (None, True),
    ),
    "False for no path": ("t = os.getenv('A', False)\nif t: use(os.path.abspath(t))", (None, False)),
    "in the same call": (
        "t = os.getenv('A')\nx = lib.device(t) if t else lib.device('cuda')",
        ("cuda", False),
    ),
    "in the same call, as a number": (
        "t = os.getenv('A')\nx = timedelta(days=int(t)) if t else timedelta(days=30)",
        ("30", False),
    ),
    "in the same call with another keyword": (
        "t = os.getenv('A')\nx = timedelta(days=int(t)) if t else timedelta(hours=30)",
        (None, False),
    ),
    "an object beside a parser": ("t = os.getenv('A')\nx = json.loads(t) if t else {'a': 1}", (None, True)),
    "nothing beside a parser": ("t = os.getenv('A')\nx = json.loads(t) if t else {}", (None, False)),
    "an entry that it replaces": ("C = {'n': 4}\nif t := os.getenv('A'): C['n'] = int(t)", (None, True)),
    "a whole number written as a float": ("n = int(os.getenv('A', 1e6))", ("1000000", False)),
    "kept within bounds": ("t = os.getenv('A')\nn = max(1, min(int(t), 64)) if t else 8", ("8", False)),
    "outside the bounds": ("t = os.getenv('A')\nn = max(1, int(t)) if t else 0", (None, True)),
    "a part of a longer text": ("t = os.getenv('A')\nname = f'app-{t}' if t else 'app'", (None, False)),
    "beside a parser that is not followed": (
        "import lib\nt = os.getenv('A')\nsize = lib.parse(t) if t else 4096",
        (None, True),
    ),
    "in a unit that a constant names": (
        "MB = 1024 * 1024\ndef f():\n    t = os.getenv('A')\n"
        "    if not t: return 4 * MB\n    return int(t) * MB",
        ("4", False),
    ),
    "on unless switched off": ("x = os.getenv('A', '').lower() not in ('no', 'off')", ("1", False)),
    "off unless switched on": ("x = os.getenv('A') == 'yes'", (None, False)),
    "a word that the code understands": (WRAPPER + "x = get('A', lambda t: t == 'Y', True)", ("Y", False)),
    "a boolean that is parsed as a number": (WRAPPER + "x = get('A', int, False)", ("0", False)),
    "a list": (WRAPPER + "x = get('A', lambda t: t.split(';'), ['a', 'b'])", ("a;b", False)),
    "a command": (WRAPPER + "import shlex\nx = get('A', shlex.split, ['a', 'b c'])", ("a 'b c'", False)),
    "an enum by value": (WRAPPER + LEVEL + "x = get('A', Level, Level.LOW)", ("l", False)),
    "an enum by name": (WRAPPER + LEVEL + "x = get('A', lambda t: Level[t], Level.LOW)", ("LOW", False)),
    "one that the code would refuse": (WRAPPER + "x = get('A', int, 'auto')", (None, True)),
    "one that is converted otherwise": (WRAPPER + "import zlib\nx = get('A', zlib.crc32, 4)", (None, True)),
    "by platform": (
        "import sys\ndef f():\n    x = os.getenv('A')\n    if x is None:\n"
        "        x = 'a' if sys.platform == 'win32' else 'b'\n    return x",
        (None, True),
    ),
    "on one platform only": (
        "import sys\ndef f():\n    x = os.getenv('A')\n    if x is None and sys.platform == 'win32':\n"
        "        x = 'a'\n    return x",
        (None, True),
    ),
    "in another method than the lookup": (
        "class Var:\n    def __init__(self, name, default): self.name, self.default = name, default\n"
        "    def raw(self): return os.getenv(self.name)\n"
        "    def get(self): return self.default if (t := self.raw()) is None else int(t)\nX = Var('A', 3)",
        ("3", False),
    ),
    "another read's, which holds here too": (
        "x = os.getenv('A') == '1'\ny = bool(int(os.getenv('A', '0')))",
        ("0", False),
    ),
    "a wrapper goes on to another source": (
        "def get(name):\n    if (text := os.getenv(name)) is not None:\n"
        "        return check(name, text == '1')\n"
        "    return load(name)\nx = get('A')",
        (None, True),
    ),
    "the answer to another question": (
        "def f():\n    if 'A' not in os.environ: return False\n    return os.environ['A'] == 'cygwin'",
        (None, False),
    ),
    "in one use only": ("def f():\n    x = os.getenv('A')\n    g(x or 'a')\n    h(x)", (None, False)),
    "a constant of the class": (
        "class C:\n    URL = 'a'\n    def f(self): return os.getenv('A', self.URL)",
        ("a", False),
    ),
    "after an assignment in a module's condition": (
        "if (t := os.getenv('A')) is not None:\n    X = float(t)\nelse:\n    X = 1e-3",
        ("0.001", False),
    ),
    "in another unit": (
        "def f():\n    t = os.getenv('A')\n    return int(t) << 10 if t else 4096",
        ("4", False),
    ),
    "in a unit that no text gives": (
        "def f():\n    t = os.getenv('A')\n    return int(t) * 1000 if t else 1500",
        (None, True),
    ),
    "a global's first value": (
        "N = 3\ndef f():\n    global N\n    if t := os.getenv('A'): N = int(t)",
        ("3", False),
    ),
    "an attribute's earlier value": (
        "def f(self):\n    if t := os.getenv('A'): self.n = int(t)",
        (None, True),
    ),
    "kept by an object for later": (
        "class Var:\n    def __init__(self, name, default):\n"
        "        self.text, self.default = os.getenv(name), default\nX = Var('A', 3)",
        (None, True),
    ),
    "one that may be a function": (
        "def get(name, parse, default):\n    t = os.getenv(name)\n"
        "    if t is None: return default() if callable(default) else default\n    return parse(t)\n"
        "def pair(t): return (1, 1) if t == 'a' else (2, 2)\nx = get('A', pair, (5, 0))",
        (None, True),
    ),
    "kept by an object for other code": (
        "class S:\n    def __init__(self, name, default): self.name, self.given = name, [default]\n"
        "    def raw(self): return os.getenv(self.name)\nx = S('A', default='a')",
        (None, True),
    ),
    "beside the name in a class": (
        "class S:\n    @classmethod\n    def raw(cls): return os.getenv(cls.name)\n"
        "class Jobs(S):\n    name = 'A'\n    default = 4",
        (None, True),
    ),
    "from another method of the object": (
        "class S:\n    def __init__(self, name, given): self.name, self.given = name, given\n"
        "    def _given(self): return self.given() if callable(self.given) else self.given\n"
        "    def get(self): return os.environ[self.name] if self.name in os.environ else self._given()\n"
        "x = S('A', 'a')",
        ("a", False),
    ),
    "a boolean that fails as a text, and is kept": (
        "def get(name, default):\n    t = os.getenv(name, default)\n"
        "    try: t = t.lower() in ('on', 'true')\n    except AttributeError: pass\n    return t\n"
        "x = get('A', False)",
        ("false", False),
    ),
    "in a block that setting it would start": (
        "if 'A' in os.environ or ready:\n    fetch(os.getenv('A', 'a'))",
        (None, True),
    ),
    "declared, beside the wrapper's own empty text": (
        "class S:\n    def __init__(self, name, **more): self.name, self.more = name, more\n"
        "    def raw(self): return os.getenv(self.name, '')\nx = S('A', default='git')",
        (None, True),
    ),
    "preset on some machines only": ("if is_new_gpu(): os.environ.setdefault('A', '1')", (None, True)),
    "beneath the environment": ("x = {'A': 'a', **os.environ}['A']", ("a", False)),
}

SPELLINGS = {
    "exact": ("x = os.getenv('A') == 'On'", {"true_values": ("On",), "ignores_case": False, "strips": False}),
    "tidied": ("x = os.getenv('A', '').strip().upper() == 'ON'", {"ignores_case": True, "strips": True}),
    "some cases only": ("x = os.getenv('A') in ('on', 'ON')", {"ignores_case": False}),
    "both sides": (
        "x = {'y': True, 'n': False}[os.getenv('A', 'n')]",
        {"true_values": ("y",), "false_values": ("n",), "refuses_others": True},
    ),
    "a number": ("x = bool(int(os.getenv('A', '0')))", {"false_values": ("0",), "is_number": True}),
    "empty counts as unset": ("x = int(os.getenv('A') or 1)", {"empty_is_unset": True}),
    "empty is an error": ("x = int(os.getenv('A', 1))", {"empty_is_unset": False}),
    "empty is handed on": ("g(os.getenv('A'))", {"empty_is_unset": None}),
    "paths": ("x = os.getenv('A', '').split(os.pathsep)", {"separator": ":"}),
}

NATIVE_STORES = {
    "a global": 'const char *folder = "/tmp"; void f() { if (auto t = getenv("A")) folder = t; }',
    "a field": 'void f(C *c) { c->folder = "/tmp"; if (auto t = getenv("A")) c->folder = strdup(t); }',
    "a reference": "void get(const char *name, int &n) { if (auto t = getenv(name)) n = atoi(t); }\n"
    'int f() { int n = 7; get("A", n); return n; }',
}

CHOICES = {
    "a stranger earns a warning": (
        "import warnings\ndef f():\n    x = os.getenv('A', 'a')\n    if x not in ('a', 'b'):\n"
        "        warnings.warn(x)\n        x = 'a'\n    return x",
        ("a", "b"),
    ),
    "each row has its own": (
        "for name, allowed in [('B', ['c', 'd']), ('A', ['a', 'b'])]:\n"
        "    if os.environ[name] not in allowed: raise E",
        ("a", "b"),
    ),
    "the keys of a table": ("x = {'a': f, 'b': g}[os.environ['A']]", ("a", "b")),
    "an enum": (LEVEL + "x = Level(os.environ['A'])", ("l", "h")),
    "numbers": ("def f():\n    if int(os.environ['A']) not in (4, 1, 2): raise E", ("1", "2", "4")),
    "a switch that turns an error on": (
        "def f():\n    if os.getenv('A', '') not in ('', '0', 'off', 'none'): raise E",
        (),
    ),
    "a range of numbers": ("def f():\n    n = int(os.environ['A'])\n    if n < 1 or n > 9: raise E", ()),
    "a prefix is accepted too": (
        "def f():\n    x = os.environ['A']\n    if x not in ('a', 'b') and not x.startswith('c:'): raise E",
        (),
    ),
    "checked in one mode": (
        "def f():\n    x = os.environ['A']\n    if g() and x not in ('a', 'b'): raise E",
        (),
    ),
}

FALLBACKS = {
    "a loop that asks whether any is on": (
        "def f():\n    for n in 'A', 'B':\n        if os.getenv(n) == 'true': return True\n    return False",
        (),
    ),
    "a switch from the first that is set": (
        "def first(*names):\n    for n in names:\n        if (v := os.getenv(n)) is not None: return v\n"
        "x = first('A', 'B') == '1'",
        ("B",),
    ),
    "either switches it on": ("x = os.getenv('A') == '1' or os.getenv('B') == '1'", ()),
    "the same switch by two names": ("x = (os.getenv('A') or os.getenv('B')) == '1'", ("B",)),
    "combined in one use": ("def f():\n    a = os.getenv('A')\n    g(a)\n    h(a or os.getenv('B'))", ()),
    "the first of those gathered in a dict": (
        "def f():\n    found = {}\n    for n in 'A', 'B':\n        if v := os.getenv(n): found[n] = v\n"
        "    return next(iter(found.values()))",
        ("B",),
    ),
    "gathered, and each taken by its name": (
        "def f():\n    found = {}\n    for n in 'A', 'B':\n"
        "        found[n] = os.getenv(n)\n        g(found[n])",
        (),
    ),
    "the first of those gathered": (
        "def f():\n    names = [os.getenv(n) for n in ('A', 'B') if os.getenv(n)]\n    return names[0]",
        ("B",),
    ),
}

NATIVE = {
    "a branch of an #if that compares characters": (
        "int f() { int n = 4;\n#if SIZE == 'L'\n n = 8;\n#endif\n"
        ' if (auto t = getenv("A")) n = atoi(t); return n; }',
        ("int", None),
    ),
    "branches of an #if beside code that does not parse": (
        "int f() { UNROLL for (;;) break; int @;\n#if BIG\n int n = 8;\n#else\n int n = 2;\n#endif\n"
        ' if (auto t = getenv("A")) n = atoi(t); return n; }',
        ("int", None),
    ),
    "all in one branch of such an #if": (
        "int f() {\n#if SIZE == 'L'\n int n = 8;\n"
        ' if (auto t = getenv("A")) n = atoi(t); return n;\n#endif\n}',
        ("int", "8"),
    ),
    "within bounds": (
        'int f() { auto t = getenv("A"); return t ? std::clamp(atoi(t), 1, 8) : 4; }',
        ("int", "4"),
    ),
    "a call may replace the constant": (
        'int f() { int n = 1; count(&n); if (auto t = getenv("A")) n = atoi(t); return n; }',
        ("int", None),
    ),
    "a number in another base": (
        'void f(int n) { if (auto t = getenv("A")) sscanf(t, "%x", &n); }',
        ("str", None),
    ),
    "a getter that converts": ('void f() { if (dep::GetEnv("A", true)) go(); }', ("bool", "true")),
    "errno is cleared before parsing": (
        'long f() { auto t = getenv("A"); long n = 4; if (t) { errno = 0; n = strtol(t, 0, 0); } return n; }',
        ("int", "4"),
    ),
    "a first character": ("bool f() { auto v = getenv(\"A\"); return !v || v[0] != '0'; }", ("bool", "1")),
}


@pytest.fixture
def found(project, source):
    return variable(scan(project(module(source))))


@pytest.mark.parametrize(**table(TYPES))
def test_type_holds_on_every_path(found, expected):
    assert found.type == expected


@pytest.mark.parametrize(**table(DEFAULTS))
def test_default_behaves_as_unset_does(found, expected):
    assert (found.default, "default" in found.unknown) == expected


@pytest.mark.parametrize(**table(SPELLINGS))
def test_spelling(found, expected):
    assert {name: getattr(found.spelling, name) for name in expected} == expected


@pytest.mark.parametrize(**table(CHOICES))
def test_choices_are_all_that_is_accepted(found, expected):
    assert found.choices == expected


@pytest.mark.parametrize(**table(FALLBACKS))
def test_fallback_takes_the_place_of_the_value(found, expected):
    assert found.fallbacks == expected


@pytest.mark.parametrize(**table(NATIVE))
def test_native_code_is_tried_in_the_same_way(project, source, expected):
    found = variable(scan(project({"a.cc": source})))
    assert (found.type, found.default) == expected


@pytest.mark.parametrize("source", NATIVE_STORES.values(), ids=NATIVE_STORES)
def test_native_value_that_replaces_an_earlier_one_has_an_unknown_default(project, source):
    found = variable(scan(project({"a.cc": source})))
    assert (found.default, "default" in found.unknown) == (None, True)


def test_native_field_that_had_no_text_has_no_default(project):
    source = 'void f(C *c) { if (auto t = getenv("A")) c->token = t; }'
    assert "default" not in variable(scan(project({"a.cc": source}))).unknown


def test_default_with_a_local_name_is_marked(project):
    source = "def f(size):\n    return os.getenv('A', size * 2), os.getenv('B', os.cpu_count())"
    result = scan(project(module(source)))
    assert [(v.default_source, v.default_is_local) for v in result.variables] == [
        ("size * 2", True),
        ("os.cpu_count()", False),
    ]


def test_a_helpers_own_answer_is_not_the_declared_default(project):
    source = "def is_on(text):\n    if text is None: return False\n    return text == '1'\n"
    found = variable(scan(project(module(source + "x = is_on(os.getenv('A'))"))))
    assert (found.type, found.default_source) == ("bool", None)


def test_each_fact_has_its_evidence(project):
    source = "def f():\n    text = os.getenv('A')\n    text = text or '4'\n    return int(text)"
    evidence = variable(scan(project(module(source)))).evidence
    assert {(item.fact, item.line) for item in evidence} >= {("default", 4), ("type", 5)}


def test_literal_default_outlasts_a_limit(project):
    source = "x = os.getenv('A', 'a')" + " or g()" * 50
    found = variable(scan(project(module(source))))
    assert (found.default, "type" in found.unknown) == ("a", True)


def test_default_in_braces_is_shown_without_its_declaration(project):
    source = 'int f() { int rank{-1}; if (auto text = getenv("A")) rank = std::stoi(text); return rank; }'
    assert variable(scan(project({"a.cc": source}))).default_source == "-1"


def test_an_earlier_value_that_is_none_is_no_default(project):
    source = (
        "def f(port):\n    if port is None:\n        if t := os.getenv('A'): port = int(t)\n    serve(port)"
    )
    assert variable(scan(project(module(source)))).default_source is None


def test_a_key_of_another_store_is_no_default(project):
    source = "def get(name, key): return os.getenv(name) or store.get(key)\nx = get('A', 'tool.mode')"
    found = variable(scan(project(module(source))))
    assert (found.default, found.default_source, "default" in found.unknown) == (None, None, True)


def test_the_body_of_a_wrappers_helper_is_no_default(project):
    source = DEFAULTS["from another method of the object"][0].replace("'a'", "home('a')")
    assert variable(scan(project(module(source)))).default_source == "home('a')"


FIELD = """
class Field:
    def __init__(self, name, default):
        self.name, self.default = name, default
        self.is_none = False
    def read(self):
        text = os.getenv(self.name)
        if self.is_none:
            assert text == "None"
            return None
        return self.default if text is None else self.parse(text)
    def get(self):
        if frozen is None: return self.read()
        return frozen.setdefault(self.name, self.read())
    def set(self, value): self.is_none = value is None
class Number(Field):
    def parse(self, text): return int(text)
class Word(Field):
    def parse(self, text): return text
"""


@pytest.mark.parametrize(
    ("declaration", "expected"), [("Number('A', 3)", ("int", "3")), ("Word('A', 'a')", ("str", "a"))]
)
def test_a_setting_is_tried_as_it_is_before_the_program_overrides_it(project, declaration, expected):
    found = variable(scan(project(module(f"{FIELD}x = {declaration}"))))
    assert (found.type, found.default) == expected


def test_a_short_wrapper_is_seen_whole_beside_a_long_inner_function(project):
    long = "    def other():\n" + "        call(with_some, arguments)\n" * 1000
    source = "def load():\n" + textwrap.indent(WRAPPER, "    ") + long + "    return get('A', int, 2)"
    found = variable(scan(project(module(source))))
    assert (found.type, found.default) == ("int", "2")


@pytest.mark.parametrize(("use", "expected"), [("setting('A', True)", "str"), ("has('A')", "flag")])
def test_a_wrapper_that_tests_before_it_takes_the_value_makes_no_flag(project, use, expected):
    source = (
        "def raw(name): return os.getenv(name)\ndef has(name): return raw(name) is not None\n"
        "def text(name): return raw(name)\n"
        "def setting(name, default): return lib.parse(text(name)) if has(name) else default\n"
    )
    assert variable(scan(project(module(f"{source}x = {use}")))).type == expected


def test_a_macro_that_copies_the_value_makes_no_flag(project):
    source = "macro(take name)\n if(DEFINED ENV{${name}})\n  set(${name} $ENV{${name}})\n endif()\n"
    assert variable(scan(project({"CMakeLists.txt": source + "endmacro()\ntake(A)"}))).type == "str"
