"""Loops over the environment give a family where they pick names and use them."""

import pytest

from envvars_core.scan.lookups.patterns import regex_names
from envvars_core.scan.resolve.values import GAP
from scanning import module, names, scan, table

LOOP = "for k, v in os.environ.items():\n    "
COPY = "{k: v for k, v in os.environ.items() if k.startswith('APP_')}"

PICKS = {
    "a prefix": ("x = {k[4:]: v for k, v in os.environ.items() if k.startswith('APP_')}", "APP_*"),
    "several prefixes": (LOOP + "if k.startswith(('AA_', 'BB_')): use(k, v)", "AA_* BB_*"),
    "a suffix": ("x = [os.environ[k] for k in sorted(os.environ) if k.endswith('_PROXY')]", "*_PROXY"),
    "a prefix and a suffix": (LOOP + "if k.startswith('APP_') and k.endswith('_URL'): use(v)", "APP_*_URL"),
    "a prefix or a suffix": (LOOP + "if k.startswith('APP_') or k.endswith('_URL'): use(v)", "*_URL APP_*"),
    "a slice": (LOOP + "if k[:4] == 'APP_': use(v)", "APP_*"),
    "any case": (LOOP + "if k.lower().startswith('app_'): use(v)", "APP_*"),
    "a constant": (LOOP + "if k != 'APP_HOME': continue\n    use(v)", "APP_HOME"),
    "a constant that sets a switch": ("for k in os.environ:\n    if k == 'APP_X': on = True", "APP_X"),
    "a list of constants": (LOOP + "if k in ('A', 'B'): use(v)", "A B"),
    "a test that is the answer": ("on = any(k.startswith('APP_') for k in os.environ)", "APP_*"),
    "a regular expression": (
        "import re\n" + LOOP + "m = re.match(r'APP_(\\d+)_HOST', k)\n    if m is not None: use(m, v)",
        "APP_*_HOST",
    ),
    "a verbose regular expression": (
        "import re\nP = re.compile(r'''(?:\n  APP_A  # the (first)\n | APP_B\n)\\Z''', re.X)\n"
        + LOOP
        + "if P.match(k): use(v)",
        "APP_A APP_B",
    ),
    "anchors in only some alternatives": (
        "import re\n" + LOOP + "if re.search('(^|_)TOKEN(_|$)', k): use(v)",
        "*_TOKEN *_TOKEN_* TOKEN TOKEN_*",
    ),
    "a match that alone is used": (
        "import re\nfor k in os.environ:\n    if m := re.match('APP_(.*)', k): use(m[1])",
        "APP_*",
    ),
    "a shell pattern": ("import fnmatch\n" + LOOP + "if fnmatch.fnmatch(k, 'APP_*_ID'): use(v)", "APP_*_ID"),
    "a prefix from the caller": (
        "def section(p):\n    return [v for k, v in os.environ.items() if k.startswith(p)]\nsection('DB_')",
        "DB_*",
    ),
    "a test in a function": (
        "def ours(name): return name.startswith('APP_')\n" + LOOP + "if ours(k): use(v)",
        "APP_*",
    ),
    "a test that is not understood": (LOOP + "if k.count('_') == 3: use(v)", "?"),
    "names that become attributes": (LOOP + "setattr(config, k, v)", "?"),
    "an unknown prefix": (LOOP + "if k.startswith(input()): use(v)", "?"),
    "a copy that is left for others": (f"SETTINGS = {COPY}", "APP_*"),
    "a copy that goes to a foreign function": (f"import lib\nlib.Settings(**{COPY})", "APP_*"),
    "a copy that is looped over": (f"for a, b in {COPY}.items(): use(a, b)", "APP_*"),
}

NO_PICKS = {
    "a copy that is looked up by name": (f"ours = {COPY}\nours.get('APP_A')", "APP_A"),
    "a copy for a child": (f"import subprocess\nsubprocess.run('x', env={COPY})", ""),
    "what is left out": (LOOP + "if k.startswith('APP_'): continue\n    use(v)", ""),
    "what is left out of a copy": ("x = {k: v for k, v in os.environ.items() if k != 'A'}", ""),
    "what is deleted": ("for k in list(os.environ):\n    if k.startswith('APP_'): del os.environ[k]", ""),
    "what is popped": (
        "for k in list(os.environ):\n    if k.startswith('APP_'): os.environ.pop(k, None)",
        "",
    ),
    "what is listed and then deleted": (
        "def f():\n    old = [k for k in os.environ if k.startswith('APP_')]\n"
        "    for k in old: del os.environ[k]",
        "",
    ),
    "a warning about names": ("for k in os.environ:\n    if k.startswith('OLD_'): print(f'{k} is old')", ""),
    "a report": (LOOP + "if k.startswith('APP_'): print(f'{k}={v}')", ""),
    "a copy that is printed": (f"import json\nprint(json.dumps({COPY}))", ""),
    "names alone": ("choices = [k.title() for k in os.environ]", ""),
    "no test": (LOOP + "print(k, v)", ""),
}


@pytest.mark.parametrize(**table(PICKS))
def test_a_loop_reads_what_it_picks(project, source, expected):
    assert names(scan(project(module(source)))) == expected


@pytest.mark.parametrize(**table(NO_PICKS))
def test_a_loop_gives_no_family_for(project, source, expected):
    assert names(scan(project(module(source)))) == expected


@pytest.mark.parametrize(
    ("pattern", "function", "expected"),
    [
        ("APP_", "match", "APP_*"),
        ("APP_", "search", "*APP_*"),
        ("^APP_HOME$", "search", "APP_HOME"),
        (r"(?i)(?:HTTPS?|NO)_PROXY", "fullmatch", "HTTPS_PROXY HTTP_PROXY NO_PROXY"),
        (r"APP_(?P<zone>[A-Z_]{1,8})\.ID", "match", "APP_*.ID"),
        (r"APP_(?!OLD)\w+", "match", "APP_*"),
    ],
)
def test_a_regular_expression_spells_names(pattern, function, expected):
    assert " ".join(regex_names(pattern, function)).replace(GAP, "*") == expected
