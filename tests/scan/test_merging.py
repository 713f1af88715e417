"""What is said of a variable that is read in several places."""

import pytest

from envvars_core.model.merge import facts_by_phase
from scanning import module, scan, table, variable

CONFIGURES = "def mode(): return os.getenv('A', 'fast')\n"

STANDINGS = {
    "returned": ("def f(): return os.getenv('A')", "configures"),
    "kept in a module": ("X = os.getenv('A')\nprint(X)", "configures"),
    "printed": ("def f(): print(f\"A is {os.getenv('A', '?')}\")", "prints"),
    "logged": ("def f(log): log.info('A=%s', os.getenv('A', '?'))", "prints"),
    "printed and used": ("def f():\n    x = os.getenv('A')\n    print(x)\n    use(x)", "configures"),
    "names the file to print to": ("def f(): print(1, file=open(os.getenv('A')))", "configures"),
    "in an error's message": ("def f(): raise ValueError('bad: ' + os.getenv('A', '?'))", "prints"),
    "in lines that are printed": (
        "def f():\n    lines = []\n    lines.append(os.getenv('A', '?'))\n    print('\\n'.join(lines))",
        "prints",
    ),
    "in a bug report": ("def collect_env_info(): return {'a': os.getenv('A', 'n/a')}", "prints"),
    "printed through a wrapper": ("def get(n): return os.getenv(n)\ndef f(): print(get('A'))", "prints"),
    "tested": ("def f(): return 'A' in os.environ", "tests presence"),
    "restored": (
        "def f():\n    old = os.getenv('A')\n    os.environ['A'] = '1'\n    run()\n"
        "    if old is not None: os.environ['A'] = old",
        "restores",
    ),
    "restored by another method": (
        "class C:\n    def __enter__(self):\n"
        "        self.old = os.getenv('A')\n        os.environ['A'] = '1'\n"
        "    def __exit__(self, *_): os.environ['A'] = self.old",
        "restores",
    ),
    "given a default": ("def f(): os.environ['A'] = os.getenv('A', '1')", "configures"),
    "extended": ("def f(): os.environ['A'] = 'x:' + os.getenv('A', '')", "configures"),
    "copied to another name": ("def f(): os.environ['B'] = os.getenv('A')", "configures"),
    "extended for a child": (
        "def f():\n    env = dict(os.environ)\n    env['A'] = 'x:' + env.get('A', '')\n    run([], env=env)",
        "prepares a child",
    ),
    "a default in a copy that is the configuration": (
        "def f():\n    env = dict(os.environ)\n    env.setdefault('A', '1')\n    return Config(env)",
        "configures",
    ),
}

NATIVE = {
    "C prints": ("a.c", 'void f() { printf("%s", getenv("A")); }', "prints"),
    "C++ prints": ("a.cc", 'void f() { std::cerr << "A=" << getenv("A"); }', "prints"),
    "C restores": (
        "a.c",
        'void f() { char *old = getenv("A"); setenv("A", "1", 1); run(); if (old) setenv("A", old, 1); }',
        "restores",
    ),
    "Rust prints": (
        "src/lib.rs",
        'fn f() { println!("{}", std::env::var("A").unwrap_or("?".into())); }',
        "prints",
    ),
    "Rust prepares": (
        "src/lib.rs",
        'fn f(c: Command) { c.env("A", std::env::var("A").unwrap_or("x".into())); }',
        "prepares a child",
    ),
    "CMake prints": ("CMakeLists.txt", 'message(STATUS "A is $ENV{A}")', "prints"),
}

DEFAULTS = {
    "a placeholder in a log": (CONFIGURES + "def f(): log.debug(os.getenv('A', '-'))", "fast"),
    "saved to be restored": (
        CONFIGURES + "def f():\n    old = os.getenv('A')\n    run()\n    os.environ['A'] = old",
        "fast",
    ),
    "a child's default": (
        CONFIGURES
        + "def f():\n    env = {**os.environ}\n    env.setdefault('A', 'slow')\n    run([], env=env)",
        "fast",
    ),
    "two against one": (CONFIGURES * 2 + "def f(): return os.getenv('A', 'slow')", None),
    "one read has none": (CONFIGURES + "def f(): return os.getenv('A')", None),
    "setting it would pass a test elsewhere": (CONFIGURES + "def f(): return 'A' in os.environ", None),
    "a test that is kept in the same function": (
        "def f(self):\n    self.on = 'A' in os.environ\n    self.mode = os.getenv('A', 'fast')",
        None,
    ),
    "a loop over many names has another": (
        CONFIGURES + "def f():\n    for n in 'A', 'B', 'C', 'D': use(os.getenv(n, 'slow'))",
        None,
    ),
    "an option leaves it open": (
        CONFIGURES + "import click\n@click.option('--a', envvar='A')\ndef f(a): ...",
        "fast",
    ),
    "a test that the value decides": (
        "SET = 'A' in os.environ\nN = int(os.getenv('A', 0))\nif SET and N: start()",
        "0",
    ),
    "a read that treats the other's default as it does none": (
        CONFIGURES + "def f(): return os.getenv('A', '') == 'slow'",
        "fast",
    ),
    "a read that tells the other's default from none": (
        CONFIGURES + "def f(): return os.getenv('A') == 'fast'",
        None,
    ),
    "a placeholder in a summary": (CONFIGURES + "def f(): return [os.getenv('A', '(none)')]", "fast"),
    "the same number": ("x = int(os.getenv('A', '04'))\ny = int(os.getenv('A', '4'))", "04"),
    "stored before it is read": ("os.environ.setdefault('A', '1')\ndef f(): return os.environ['A']", "1"),
}

TYPES = {
    "converted and handed on": ("x = int(os.getenv('A', '1'))\ny = os.getenv('A', '1')", "int"),
    "converted and tested": ("x = int(os.getenv('A', '1'))\ny = 'A' in os.environ", "int"),
    "a number and a list": ("x = int(os.getenv('A', '1'))\ny = os.getenv('A', '1').split(',')", "str"),
    "whole numbers suit both": ("x = int(os.getenv('A', '1'))\ny = float(os.getenv('A', '1'))", "int"),
}


@pytest.mark.parametrize(**table(STANDINGS))
def test_standing(project, source, expected):
    assert {read.standing for read in variable(scan(project(module(source)))).reads} == {expected}


@pytest.mark.parametrize(("path", "source", "expected"), NATIVE.values(), ids=NATIVE)
def test_standing_in_native_code(project, path, source, expected):
    assert variable(scan(project({path: source}))).reads[0].standing == expected


@pytest.mark.parametrize(**table(DEFAULTS))
def test_default(project, source, expected):
    merged = variable(scan(project(module(source))))
    assert merged.default == expected
    assert ("default" in merged.unknown) == (expected is None)


@pytest.mark.parametrize(**table(TYPES))
def test_type(project, source, expected):
    assert variable(scan(project(module(source)))).type == expected


def test_a_conflict_names_the_files_and_no_value(project):
    files = {name: f"import os\nx = os.getenv('A', 'secret-{name}')" for name in ("one.py", "two.py")}
    assert variable(scan(project(files))).unknown["default"] == "the reads in one.py and two.py disagree"


def test_a_test_for_presence_leaves_the_declared_source(project):
    merged = variable(scan(project(module(CONFIGURES + "def f(): return 'A' in os.environ"))))
    assert (merged.default, merged.default_source) == (None, "'fast'")


def test_build_time_and_run_time_are_merged_apart(project):
    files = {"setup.py": "import os\nx = os.getenv('A', 'b')", **module("x = os.getenv('A', 'r')")}
    merged = variable(scan(project(files)))
    defaults = {phase: facts.default for phase, facts in facts_by_phase(merged.reads).items()}
    assert (merged.default, defaults) == (None, {"build": "b", "run": "r"})


def test_a_placeholder_is_no_default(project):
    source = "def f(): return f\"{os.getenv('A', '<not set>')} {os.getenv('B', 'NOTSET')}\""
    assert [found.default for found in scan(project(module(source))).variables] == [None, "NOTSET"]


def test_a_default_holds_for_a_native_switch_that_is_off_without_it(project):
    files = {
        "a.cc": 'bool on() { const char *text = getenv("A"); return text && atoi(text) != 0; }',
        **module("x = bool(int(os.getenv('A', '0')))"),
    }
    assert variable(scan(project(files))).default == "0"


def test_no_fallback_is_given_where_another_read_raises_without_the_variable(project):
    merged = variable(scan(project(module("x = os.getenv('A') or os.getenv('B')\ny = os.environ['A']"))))
    assert (merged.required, merged.fallbacks, "fallbacks" in merged.unknown) == (True, (), True)


def test_a_switch_that_is_a_flag_in_the_other_phase_has_no_common_type(project):
    files = module("x = 'A' in os.environ") | {"setup.py": "import os\nx = os.getenv('A') != '0'"}
    found = variable(scan(project(files)))
    assert (found.type, found.false_values, "type" in found.unknown) == ("str", None, True)


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        ("int(os.getenv(f'APP_KEY_{n}'))", "str"),
        ("os.getenv(f'APP_{n}')", "flag"),
        ("f'APP_KEY_{n}' in os.environ", "flag"),
    ],
)
def test_no_flag_is_made_of_a_name_whose_value_a_family_may_use(project, family, expected):
    source = f"has_key = 'APP_KEY_MAIN' in os.environ\nn = input()\nuse({family})"
    found = variable(scan(project(module(source))), "APP_KEY_MAIN")
    assert (found.type, "type" in found.unknown) == (expected, expected == "str")


PRESETS = {
    "a text": ("if 'A' not in os.environ:\n    os.environ['A'] = '4'", ("str", "4", False)),
    "in a function": (
        "def f():\n    if os.getenv('A') is None:\n        os.environ['A'] = '4'",
        ("str", "4", False),
    ),
    "computed": ("if not os.getenv('A'):\n    os.environ['A'] = cores()", ("str", None, True)),
    "under a further test": (
        "if 'A' not in os.environ and gpu():\n    os.environ['A'] = '4'",
        ("str", None, True),
    ),
    "with more to do": (
        "if 'A' not in os.environ:\n    os.environ['A'] = '4'\n    start()",
        ("str", None, True),
    ),
    "with an else": (
        "if 'A' not in os.environ:\n    os.environ['A'] = '4'\nelse:\n    stop()",
        ("str", None, True),
    ),
    "with a return": (
        "def f():\n    if 'A' not in os.environ:\n        os.environ['A'] = '4'\n        return\n    stop()",
        ("str", None, True),
    ),
    "written only if it is set": ("if 'A' in os.environ:\n    os.environ['A'] = '1'", ("flag", None, False)),
}


@pytest.mark.parametrize(**table(PRESETS))
def test_variable_that_the_project_sets_when_it_is_unset_is_no_flag(project, source, expected):
    found = variable(scan(project(module(source))))
    assert (found.type, found.default, "default" in found.unknown) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [("SDK_HOME", "str"), ("OMP_NUM_THREADS", "str"), ("APP_NO_HOME", "flag"), ("APP_QUIET", "flag")],
)
def test_no_flag_is_made_of_a_name_that_stands_for_a_value(project, name, expected):
    assert variable(scan(project(module(f"is_set = '{name}' in os.environ"))), name).type == expected


@pytest.mark.parametrize(
    ("test", "name", "expected"),
    [
        ("int(os.environ[NAME]) == 0", "TASK_RANK", "int"),
        ("os.getenv(NAME, '0') == '0'", "TASK_RANK", "str"),
        ("os.getenv(NAME) == '1'", "APP_PRINT_RANK", "bool"),
        ("os.getenv(NAME) in ('1', 'true')", "APP_COUNT", "bool"),
    ],
)
def test_no_switch_is_made_of_a_name_that_stands_for_a_number(project, test, name, expected):
    assert variable(scan(project(module(f"NAME = '{name}'\nif {test}: go()"))), name).type == expected
