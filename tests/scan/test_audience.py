"""Which variables are the system's, and which the project's internal ones."""

import pytest

from scanning import module, scan, table, variable

SELF_SET = "the project sets it for itself"
WORKER = "def worker(): return os.getenv('APP_A')\n"
START = "def start(n, args):\n    env = os.environ.copy()\n    {}\n    run([], env=env)\n"

INTERNAL = {
    "a plain read": (WORKER, None),
    "set for a child": (WORKER + START.format("env['APP_A'] = str(n)"), SELF_SET),
    "set in a new table": (WORKER + "def f(): run([], env={**os.environ, 'APP_A': '1'})", SELF_SET),
    "set by keyword": (WORKER + "def f(): run([], env=dict(os.environ, APP_A='1'))", SELF_SET),
    "set before a fork": (
        WORKER + "def f():\n    os.environ['APP_A'] = str(os.getpid())\n    fork()",
        SELF_SET,
    ),
    "set from an option": (WORKER + START.format("env['APP_A'] = args.level"), None),
    "set only sometimes": (WORKER + START.format("if n: env['APP_A'] = '1'"), None),
    "set unless the user has": (WORKER + START.format("env.setdefault('APP_A', '1')"), None),
    "set by a setter for users": (WORKER + "def enable(): os.environ['APP_A'] = '1'", None),
    "set by a setter that updates": (WORKER + "def enable(): os.environ.update({'APP_A': '1'})", None),
    "set from what the caller gives": (
        WORKER + "def zoom(scale):\n    log('zoom')\n    os.environ['APP_A'] = str(scale * 2)",
        None,
    ),
    "set, but described": (
        "#: Which one.\nX = os.getenv('APP_A')\n" + START.format("env['APP_A'] = '1'"),
        None,
    ),
    "set, but with a default": ("X = os.getenv('APP_A', 'a')\n" + START.format("env['APP_A'] = 'b'"), None),
    "only restored, from a dict": (
        "def f(names):\n    old = {}\n    for n in names:\n"
        "        if n in os.environ: old[n] = os.environ[n]\n"
        "    run()\n    for n in names:\n        if n in old: os.environ[n] = old[n]\nf(['APP_A'])",
        "it is only saved and restored",
    ),
    "only restored": (
        "def f():\n    old = os.environ.pop('APP_A', None)\n    run()\n    if old: os.environ['APP_A'] = old",
        "it is only saved and restored",
    ),
}


def reading(*names):
    return "import os\n" + "".join(f"x = os.getenv({name!r})\n" for name in names)


def standard(result):
    return [variable.name for variable in result.variables if variable.standard]


@pytest.mark.parametrize(**table(INTERNAL))
def test_internal(project, source, expected):
    assert variable(scan(project(module(source))), "APP_A").internal == expected


def test_another_programs_variable_is_not_internal_because_the_project_sets_it(project):
    source = (WORKER + START.format("env['APP_A'] = str(n)")).replace("APP_A", "OMP_NUM_THREADS")
    assert variable(scan(project(module(source))), "OMP_NUM_THREADS").internal is None


def test_an_underscore_makes_internal_what_is_not_standard(project):
    result = scan(project({"app.py": reading("_APP_A", "_PYTHON_HOST_PLATFORM")}))
    assert [variable.internal for variable in result.variables] == [
        "its name starts with an underscore",
        None,
    ]


@pytest.mark.parametrize("support", ["app/testing/seeds.py", "app/testing_utils.py"])
def test_test_support_is_internal_unless_the_product_reads_it_too(project, support):
    files = {"app/__init__.py": reading("B"), support: reading("A", "B")}
    assert [variable.internal for variable in scan(project(files)).variables] == [
        "only test support reads it",
        None,
    ]


def test_what_tools_set_is_standard_but_their_tokens_are_not(project):
    tools = ["CONDA_EXE", "GITHUB_SHA", "HTTP_PROXY", "SLURM_JOB_ID", "WT_SESSION", "all_proxy"]
    assert standard(scan(project({"app.py": reading(*tools, "GITHUB_TOKEN", "CIRCLE_TOKEN")}))) == tools


def test_a_tools_own_variables_are_not_standard_to_it(project):
    assert standard(scan(project({"tox/__init__.py": reading("TOX_WORK_DIR", "CI")}))) == ["CI"]


@pytest.mark.parametrize(("other", "expected"), [("CONDA_BUILD", True), ("APP_B", False)])
def test_prefix_is_standard_only_in_a_build_under_conda(project, other, expected):
    assert variable(scan(project({"setup.py": reading("PREFIX", other)})), "PREFIX").standard is expected


def test_cargos_plain_words_are_standard_only_in_a_build_script(project):
    files = {
        "Cargo.toml": '[package]\nname = "app"',
        "build.rs": 'fn main() { use_it(std::env::var("TARGET")); }',
        "src/lib.rs": 'fn f() { use_it(std::env::var("PROFILE")); }',
    }
    assert standard(scan(project(files))) == ["TARGET"]


def test_a_family_that_is_only_reported_is_internal(project):
    source = "def get_sysinfo(): return {k: v for k, v in os.environ.items() if k.startswith('APP_')}"
    assert variable(scan(project(module(source))), "APP_*").internal


def test_search_for_a_word_in_all_names_is_internal(project):
    source = "import os\nfor k, v in os.environ.items():\n    if 'TOKEN' in k: hide(v)"
    (found,) = scan(project({"app.py": source})).variables
    assert (found.name, found.internal) == ("*TOKEN*", "the code only searches all names for a word")


def test_name_that_is_built_around_a_word_is_for_users(project):
    (found,) = scan(project(module("os.getenv(f'{input()}_POOL_{input()}')"))).variables
    assert (found.name, found.internal) == ("*_POOL_*", None)


def test_a_function_that_collects_settings_is_no_bug_report(project):
    source = "def collect_env(): return {k: parse(v) for k, v in os.environ.items() if k.startswith('APP_')}"
    assert not variable(scan(project(module(source))), "APP_*").internal
