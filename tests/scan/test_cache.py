"""The cache never changes a result, and spares what it should."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envvars_core.model.results import ScanSettings
from envvars_core.scan import analysis, limits, parts, planning
from envvars_core.scan.ir import parsers
from envvars_core.scan.pipeline import scan_project
from envvars_core.scan.source.cache import ScanCache
from envvars_core.util import store
from scanning import names, scan, variable

PATHS = [
    "setup.py",
    "pkg/__init__.py",
    "pkg/env.py",
    "pkg/use.py",
    "pkg/more.py",
    "tests/test_a.py",
    "pkg/a.c",
    "testing/test_a.py",
    "testing/test_b.py",
    "tests/test_b.py",
    "pkg/new.py",
    "pkg/sub/env.py",
    "tools/env.py",
    "env.py",
]
TEXTS = [
    "",
    "x = 1",
    "import os\nos.getenv('A')",
    "import os\nos.getenv('B')",
    "import os\nNAME = 'C'\ndef get(n):\n    return os.getenv(n)\ndef late():\n    return get('D')",
    "NAME = 'E'",
    "from pkg.env import *",
    "from pkg.env import get, NAME\nget(NAME)",
    "from pkg import env\n",
    "from pkg import env\nenv.get('F')",
    "from pkg import env\ndef middle():\n    return env.late()",
    "from pkg import env\nx = env.late()",
    "from pkg.use import middle\nmiddle()",
    "from pkg.use import middle\nmiddle",
    "import pkg\n",
    "import json",
    "from pkg import new\nimport os\nos.getenv(new.NAME)",
    "from tools import env",
    "from testing import test_b",
    "from setuptools import setup\nsetup(scripts=['tests/test_b.py'])",
    "from .sub.env import NAME\nimport os\nos.getenv(NAME)",
    "from env import get\nget('I')",
    "import pkg\npkg.env.get('G')",
    "import os\nos.getenv('APP_A')",
    "import lib\nx = lib.from_env('APP_B')",
    "from envier import Env",
    'char *f() { return getenv("H"); }',
    "os.getenv(",
]
writes = st.tuples(st.just("write"), st.sampled_from(PATHS), st.sampled_from(TEXTS))
moves = st.tuples(st.sampled_from(["rename", "delete"]), st.sampled_from(PATHS), st.sampled_from(PATHS))
START = dict.fromkeys(PATHS[:8], "") | {"pkg/env.py": TEXTS[4], "pkg/use.py": TEXTS[10]}
#: For each file, what it may hold. The files affect each other's reads of APP_A, or their phases.
MIXED = {
    "pkg/__init__.py": ["", "import os\nos.environ['APP_A'] = '1'", "from pkg import env"],
    "pkg/env.py": [
        "import os\nx = os.getenv('APP_A', '0') == '1'",
        "import os\nx = os.getenv('APP_A', 'no') == '1'",
        "import os\ndef f():\n    return os.environ['APP_A']",
        "import os, lib\nos.getenv('APP_C')\nx = lib.from_env('APP_B')",
        "import os, helper\nos.getenv('APP_A')",
        "import os\nos.getenv(",
    ],
    "pkg/a.c": [
        'int f() { char *text = getenv("APP_A"); return text && !strcmp(text, "1"); }',
        'int f() { setenv("APP_A", "1", 0); return !getenv("APP_B"); }',
        'char *f() { return getenv("APP_A" ]] @; }',
        "",
    ],
    "pkg/lib.rs": ["", 'fn f() -> String { std::env::var("APP_A").unwrap() }'],
    "setup.py": [
        "from setuptools import setup\nimport pkg.env\nsetup()",
        "from setuptools import setup\nsetup()",
    ],
    "helper.py": ["import os\nos.getenv('APP_D')"],
}
MIXED_START = {path: texts[0] for path, texts in MIXED.items()}
MIXED_WRITES = [("write", path, text) for path, texts in MIXED.items() for text in texts]


def cached(root, **settings):
    return scan_project(root, ScanSettings(**settings))


def put(path, text):
    """Write a file so that neither its size nor its modification time gives the change away."""
    path.parent.mkdir(exist_ok=True)
    path.write_text(text.ljust(200, "\n"))
    os.utime(path, (1, 1))


@given(st.lists(writes | writes | moves, min_size=3, max_size=8))
def test_cached_equals_fresh_after_any_edits(tmp_path_factory, edits):
    compare_after_each(tmp_path_factory.mktemp("edits"), START, edits)


@given(st.lists(st.sampled_from(MIXED_WRITES), min_size=3, max_size=8))
def test_cached_equals_fresh_where_languages_share_a_variable(tmp_path_factory, edits):
    compare_after_each(tmp_path_factory.mktemp("edits"), MIXED_START, edits)


def compare_after_each(root, start, edits):
    for path, text in start.items():
        put(root / path, text)
    cached(root)
    for action, path, other in edits:
        if action == "write":
            put(root / path, other)
        elif (root / path).exists():
            (root / other).parent.mkdir(exist_ok=True)
            (root / path).rename(root / other) if action == "rename" else (root / path).unlink()
        assert cached(root) == scan(root)


@pytest.fixture
def root(project, tmp_path, monkeypatch):
    monkeypatch.setenv("ENVVARS_CACHE_DIR", str(tmp_path / "cache"))
    return project(START | {"pkg/more.py": "def f():\n    return 1"})


def test_settled_file_is_known_by_its_change_time(root, monkeypatch):
    monkeypatch.setattr(limits, "SETTLING_NANOSECONDS", 0)
    put(root / "pkg/more.py", TEXTS[2])
    stamp = (root / "pkg/more.py").stat().st_ctime_ns
    assert names(cached(root)) == "A D"
    while (root / "pkg/more.py").stat().st_ctime_ns == stamp:
        put(root / "pkg/more.py", TEXTS[3])
    assert names(cached(root)) == "B D"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pkg/more.py", "def f():\n    return 2"),
        ("pkg/use.py", f"# A note.\n{TEXTS[10]}"),
        ("tests/test_a.py", TEXTS[2]),
        ("tests/test_new.py", TEXTS[2]),
        ("pkg/new.py", "import json"),
        ("pkg/more.py", "import json\nfrom typing import Any"),
    ],
)
def test_edit_that_cannot_matter_needs_no_analysis(root, monkeypatch, path, text):
    before = cached(root)
    (root / path).write_text(text)
    monkeypatch.delattr(analysis, "Analysis")
    assert cached(root) == before


@pytest.fixture
def parsed(monkeypatch):
    """The jobs that scans have sent to a parser."""
    asked, run = [], parsers.run_in_worker
    monkeypatch.setattr(parsers, "run_in_worker", lambda work, jobs: asked.extend(jobs) or run(work, jobs))
    return asked


@pytest.fixture
def analysed(monkeypatch):
    """The linkages that scans have analysed."""
    linkages, find = [], parts.marked_files

    def note(program, own, *more):
        linkages.extend(own)
        return find(program, own, *more)

    monkeypatch.setattr(parts, "marked_files", note)
    return linkages


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("pkg/env.py", f"{MIXED_START['pkg/env.py']}\nos.getenv('APP_NEW')", ["python"]),
        ("pkg/a.c", MIXED_START["pkg/a.c"] + 'char *g() { return getenv("APP_NEW"); }', ["c", "rust"]),
        ("pkg/env.py", MIXED["pkg/env.py"][1], ["c", "python", "rust"]),
        ("pkg/a.c", MIXED["pkg/a.c"][1], ["c", "python", "rust"]),
    ],
    ids=["new Python read", "new C read", "Python default that C must agree with", "C write"],
)
def test_edit_repeats_only_the_languages_that_it_affects(project, analysed, path, text, expected):
    root = project(MIXED_START)
    cached(root)
    (root / path).write_text(text)
    analysed.clear()
    result = cached(root)
    assert sorted(analysed) == expected
    assert result == scan(root)


@pytest.mark.parametrize(("name", "expected"), [('"APP_B"', "APP_B APP_C"), ('"APP_" + key', "APP_* APP_C")])
def test_new_native_read_settles_a_doubt_about_python(project, name, expected):
    root = project({"pkg/env.py": MIXED["pkg/env.py"][3], "pkg/a.cpp": ""})
    assert names(cached(root)) == "APP_C ?"
    (root / "pkg/a.cpp").write_text(f"char *f(std::string key) {{ return getenv(({name}).c_str()); }}")
    assert names(cached(root)) == expected


def test_language_that_was_not_analysed_keeps_its_parsed_chunks(project, parsed):
    root = project(MIXED_START)
    cached(root)
    (root / "pkg/env.py").write_text(f"{MIXED_START['pkg/env.py']}\nos.getenv('APP_NEW')")
    cached(root)
    (root / "pkg/a.c").write_text(f"// A note.\n{MIXED_START['pkg/a.c']}")
    parsed.clear()
    assert names(cached(root)) == "APP_A APP_D APP_NEW"
    assert parsed == []


def test_new_read_in_a_module_that_the_build_loads_needs_no_layout(project, monkeypatch):
    root = project(MIXED_START)
    cached(root)
    (root / "pkg/env.py").write_text(f"{MIXED_START['pkg/env.py']}\nos.getenv('APP_NEW')")
    expected = scan(root)
    monkeypatch.delattr(planning, "lay_out")
    assert cached(root) == expected
    assert variable(expected, "APP_NEW").phases == ("build", "run")


def test_new_or_removed_test_needs_no_layout(root, monkeypatch):
    before = cached(root)
    monkeypatch.delattr(planning, "lay_out")
    (root / "tests/test_new.py").write_text(TEXTS[2])
    assert cached(root) == before
    (root / "tests/test_a.py").unlink()
    assert cached(root) == before


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pkg/more.py", "from testing import test_b"),
        ("pkg/more.py", "import testing.test_b"),
        ("setup.py", "from setuptools import setup\nsetup(scripts=['testing/test_b.py'])"),
        ("setup.cfg", "[options]\nscripts = testing/test_b.py"),
    ],
)
def test_new_test_that_was_looked_for_is_noticed(root, path, text):
    cached(root)
    (root / path).write_text(text)
    cached(root)
    (root / "testing/test_b.py").write_text(TEXTS[2])
    assert names(cached(root)) == names(scan(root)) == "A D"


def test_moved_lines_need_no_parser(root, parsed):
    cached(root)
    (root / "pkg/env.py").write_text(TEXTS[4].replace("\n", "\nunrelated = 1\n", 1))
    parsed.clear()
    assert cached(root).variables[0].reads[0].line == 7
    assert [job for job in parsed if not job.check_only] == []


def test_settings_are_part_of_the_question(root):
    assert (names(cached(root)), names(cached(root, exclude=("env.py",)))) == ("D", "")


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"D", b"X")]
)
def test_damaged_cache_is_ignored(root, damage):
    expected = cached(root)
    files = list(store.folder().iterdir())
    for path in files:
        path.write_bytes(damage(path.read_bytes()))
    assert files
    assert cached(root) == expected


def test_cache_that_cannot_be_written_is_harmless(root):
    store.folder().write_text("a file where the folder should be")
    assert names(cached(root)) == "D"


def test_nothing_is_written_into_the_project(root):
    before = sorted(root.rglob("*"))
    cached(root)
    assert sorted(root.rglob("*")) == before


def run(root, *options, **environment):
    command = [sys.executable, *options, "-m", "envvars_core.cli", "scan", root, "--format", "json"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True)


def test_two_runs_at_once_and_a_killed_one_are_harmless(root):
    store.folder().mkdir()
    (store.folder() / ".left-by-a-killed-run.tmp").write_text("half")
    with ThreadPoolExecutor() as pool:
        outputs = {done.stdout for done in pool.map(run, [root, root])}
    assert outputs == {run(root).stdout}


def test_warm_scan_starts_no_parser_and_loads_no_resolver(root):
    heavy = [
        "envvars_core.scan.ir.parsers",
        "envvars_core.scan.resolve.evaluate",
        "envvars_core.scan.languages.python.linking",
    ]
    cold, warm = (run(root, "-X", "importtime").stderr for _ in range(2))
    assert [name for name in heavy if name in cold] == heavy
    assert [name for name in (*heavy, "libcst", "tree_sitter", "docutils") if name in warm] == []


def test_change_to_any_scanner_file_invalidates_the_cache(root, tmp_path, monkeypatch):
    package = shutil.copytree(store.PACKAGE, tmp_path / "copy")
    monkeypatch.setattr(store, "PACKAGE", package)
    monkeypatch.setattr(store, "fingerprint", store.fingerprint.__wrapped__)
    question = ScanSettings(), ("build", "run")
    cached(root)
    files = list((package / "scan").rglob("*.py"))
    assert len(files) > 50
    for file in files:
        before = file.stat()
        assert ScanCache(root, question, {}).result
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns + 10**9))
        cache = ScanCache(root, question, {})
        assert (cache.result, cache.chunks.load()) == (None, None), file
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_output_is_the_same_for_any_workers_hash_seed_and_place(project, tmp_path):
    files = {f"pkg/m{number}.py": text for number, text in enumerate(TEXTS[:-2])} | START
    root = project(files)
    first = run(root, ENVVARS_JOBS="1", PYTHONHASHSEED="1").stdout
    assert run(root.rename(tmp_path / "moved"), ENVVARS_JOBS="4", PYTHONHASHSEED="2").stdout == first
