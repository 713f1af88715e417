"""A scan gives the same result with forks as without, whatever becomes of them."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a scan forks only on Linux")

# A process of its own, since the test runner's threads would keep the scan from forking.
PROGRAM = """
import os, sys
from envvars_core.cli import run
from envvars_core.scan import limits
from envvars_core.scan.infer import timing
from envvars_core.scan.parts import Part

limits.FILES_WORTH_A_FORK = limits.READS_WORTH_A_FORK = 1
parent, forks = os.getpid(), []
os.register_at_fork(after_in_parent=lambda: forks.append(1))

def die_in(cls, name):
    method = getattr(cls, name)
    setattr(cls, name, lambda *arguments: method(*arguments) if os.getpid() == parent else os._exit(1))

def refuse():
    raise BlockingIOError

{fault}
status = run()
print(len(forks), file=sys.stderr)
sys.exit(status)
"""
FILES = {
    "pkg/__init__.py": "import os\nos.environ['APP_FIXED'] = '1'",
    "pkg/env.py": "import os\ndef late():\n    return os.getenv('APP_LATE')",
    "pkg/both.py": "import os\nx = os.getenv('APP_BOTH', '0') == '1'",
    "pkg/use.py": "from pkg.env import late\ndef middle():\n    return late()",
    "pkg/top.py": "from pkg.use import middle\ndef unused():\n    return middle()",
    "pkg/a.c": 'int f() { const char *text = getenv("APP_BOTH"); return text && !strcmp(text, "1"); }',
    "pkg/b.c": "",
    "src/lib.rs": 'fn f() -> String { std::env::var("APP_FIXED").unwrap() }',
}


@pytest.fixture
def root(project, tmp_path, monkeypatch):
    monkeypatch.setenv("ENVVARS_CACHE_DIR", str(tmp_path / "cache"))
    return project(FILES)


def scan(root, *flags, jobs=2, fault=""):
    """The variables by name, the problems, and the number of forks."""
    command = [sys.executable, "-c", PROGRAM.format(fault=fault), "scan", root, "--format", "json", *flags]
    done = subprocess.run(
        command, env=os.environ | {"ENVVARS_JOBS": str(jobs)}, capture_output=True, text=True
    )
    report = json.loads(done.stdout)
    variables = {variable["name"]: variable for variable in report["variables"]}
    return variables, report["problems"], int(done.stderr.split()[-1])


def test_forks_change_no_result(root):
    variables, problems, forks = scan(root, "--no-cache")
    assert (sorted(variables), problems, forks) == (["APP_BOTH", "APP_FIXED", "APP_LATE"], [], 2)
    assert scan(root, "--no-cache", jobs=1) == (variables, [], 0)


@pytest.mark.parametrize(
    "fault",
    [
        "die_in(Part, '__init__')",
        "die_in(Part, 'describe')",
        "die_in(timing.Timings, '_timing')",
        "os.fork = refuse",
    ],
)
def test_work_that_a_fork_fails_to_do_is_done_without_it(root, fault):
    assert scan(root, "--no-cache", fault=fault)[:2] == scan(root, "--no-cache", jobs=1)[:2]


def test_cache_knows_the_files_that_only_a_fork_looked_at(root):
    assert not scan(root)[0]["APP_LATE"]["at_import"]
    (root / "pkg/top.py").write_text("from pkg.use import middle\nmiddle()")
    assert scan(root)[0]["APP_LATE"]["at_import"]
    (root / "pkg/b.c").write_text('char *g() { return getenv("APP_NEW"); }')
    assert "APP_NEW" in scan(root)[0]


def test_problem_that_only_a_fork_meets_is_reported(root):
    (root / "pkg/b.c").write_text('char *g() { return getenv("APP_A" ]] @; }')
    problems = scan(root, "--no-cache")[1]
    assert [problem["path"] for problem in problems] == ["pkg/b.c"]
    assert problems == scan(root, "--no-cache", jobs=1)[1]
