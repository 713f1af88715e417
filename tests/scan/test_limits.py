"""Past each limit the file or read is reported by name, and the rest is still scanned."""

import subprocess
import sys

import pytest

from envvars_core.errors import EnvvarsError
from envvars_core.scan import limits
from envvars_core.scan.ir import workers
from envvars_core.scan.lookups.names import NameResolver
from scanning import module, names, scan, table, variable

GOOD = {"good.py": "import os\nos.getenv('A')"}


def chain(first, step, count):
    return first + "".join(step.format(n=number + 1, before=number) for number in range(count))


REFUSED = {
    "file size": ("os.getenv('B')\n" + "#" * limits.FILE_SIZE, "larger than 16 MiB"),
    "statement size": ("os.getenv('B', '" + "x" * limits.CHUNK_SIZE + "')", "longer than"),
    "nesting": ("os.getenv('B', " + "(" * 5000 + "1" + ")" * 5000 + ")", "nest more than"),
    "operators": ("os.getenv('B')" + " + x" * 30_000, "chains more than"),
    "operators on many lines": ("(os.getenv('B')" + "\n + x" * 30_000 + ")", "chains more than"),
    "calls": ("os.getenv('B')" + ".f()" * 30_000, "chains more than"),
    "signs": ("-" * 30_000 + "os.getenv('B')", "chains more than"),
    "subclasses": (
        chain("class C0:\n    def f(self): os.getenv(self.n)\n", "class C{n}(C{before}): pass\n", 400),
        "build on each other",
    ),
    "arguments beside the environment": (
        "class C:\n    def load_from(self, *a): pass\n"
        "def f(c): c.load_from(os.environ, *[" + "1, " * (limits.VALUES + 1) + "])",
        "too involved",
    ),
    "comparisons with words": ("not " * 30_000 + "os.getenv('B')", "chains more than"),
}


@pytest.mark.parametrize(**table(REFUSED))
def test_source_past_a_limit_is_a_problem(project, source, expected):
    result = scan(project(GOOD | module(source)))
    (problem,) = result.problems
    assert (problem.path, expected in problem.message) == ("app.py", True)
    assert variable(result)


UNRESOLVED = {
    "string length": chain("s0 = 'ab'\n", "s{n} = s{before} + s{before}\n", 60) + "os.getenv(s60)",
    "string length by replacing": "os.getenv('a'" + ".replace('a', 'a' * 1 + 'aaaaaaaaa')" * 20 + ")",
    "values": "def f():\n    s = ''\n"
    + chain("", "    s += 'a' if c{n} else 'b'\n", 40)
    + "    os.getenv(s)",
    "list that doubles": chain("l0 = ['B']\n", "l{n} = l{before} + l{before}\n", 60)
    + "os.getenv(''.join(l60))",
    "depth": chain("s0 = 'B'\n", "s{n} = s{before}\n", 2 * limits.DEPTH) + "os.getenv(s800)",
    "steps": chain("def f0(): return 'B'\n", "def f{n}(): return f{before}() and f{before}()\n", 40)
    + "os.getenv(f40())",
    "wrapper depth": chain("def f0(n): return os.getenv(n)\n", "def f{n}(n): return f{before}(n)\n", 40)
    + "f40('B')",
    "endless recursion": "def f(n): return f(n + 'x')\nos.getenv(f('B'))",
    "circular names": "def f(): return os.getenv(a)\ndef g():\n    global a, b\n    a = b\n    b = a",
}


@pytest.mark.parametrize("source", UNRESOLVED.values(), ids=UNRESOLVED)
def test_read_past_a_limit_is_unresolved(project, source):
    assert names(scan(project(GOOD | module(source)))) == "A ?"


def test_call_too_far_from_import_time_code_is_not_marked(project):
    source = chain("def f0():\n    os.getenv('A')\n", "def f{n}():\n    f{before}()\n", limits.CALL_DISTANCE)
    assert variable(scan(project(module(f"{source}f{limits.CALL_DISTANCE - 1}()")))).at_import
    assert not variable(scan(project(module(f"{source}f{limits.CALL_DISTANCE}()")))).at_import


def test_details_that_take_too_long_are_left_out(project):
    source = chain("x = os.getenv('A')", " or os.getenv('B{n}')", 150) + " or 'last'"
    result = scan(project(module(source)))
    assert len(result.variables) == 151
    assert variable(result).default is None
    assert "default" in variable(result).unknown


def test_code_just_inside_the_limits_is_scanned(project):
    source = "os.getenv('A')" + " + x" * 900 + "\n" + "[" * 90 + "os.getenv('B')" + "]" * 90
    source += (
        chain("\ndef f(x):\n    if x: pass\n", "    elif x == {n}: y = 1\n", 300) + "    else: os.getenv('C')"
    )
    assert names(scan(project(module(source)))) == "A B C"


def run_out_of_memory(*arguments):
    raise MemoryError


def test_lookup_that_runs_out_of_memory_is_unresolved(project, monkeypatch):
    monkeypatch.setattr("envvars_core.scan.resolve.text.operate", run_out_of_memory)
    assert names(scan(project(GOOD | module("os.getenv('B' + 'C')")))) == "A ?"


def test_running_out_of_memory_between_lookups_is_an_error_with_a_remedy(project, monkeypatch):
    monkeypatch.setattr("envvars_core.scan.analysis.variables_of", run_out_of_memory)
    with pytest.raises(EnvvarsError, match="exclude"):
        scan(project(GOOD))


def test_dead_parser_costs_one_file(project, monkeypatch):
    crashing = "import os, envvars_core.scan.ir.jobs as jobs; run = jobs.run_job; "
    crashing += "jobs.run_job = lambda job: "
    crashing += "os.abort() if 'CRASH' in job.source and not job.check_only else run(job); "
    monkeypatch.setattr(workers, "_START", crashing + workers._START)
    monkeypatch.setattr(workers, "_idle", {})
    result = scan(project(GOOD | module("os.getenv('CRASH')") | {"last.py": "import os\nos.getenv('Z')"}))
    workers.stop_workers()
    assert [(problem.path, problem.message) for problem in result.problems] == [
        ("app.py", "the parser crashed on it")
    ]
    assert [each.name for each in result.variables] == ["A", "Z"]


def test_bad_worker_count_is_an_error(project, monkeypatch):
    monkeypatch.setenv("ENVVARS_JOBS", "many")
    with pytest.raises(EnvvarsError, match="ENVVARS_JOBS"):
        scan(project(GOOD))


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")
def test_all_extremes_together_fit_in_two_gibibytes(project):
    sources = [*(source for source, _ in REFUSED.values()), *UNRESOLVED.values()]
    root = project({f"m{number}.py": f"import os\n{source}" for number, source in enumerate(sources)})
    command = f"ulimit -v {2 * 1024 * 1024} && exec '{sys.executable}' -m envvars_core.cli scan --no-cache"
    done = subprocess.run(["sh", "-c", command], cwd=root, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("could not be scanned")) == (2, len(REFUSED))


def test_search_for_import_time_callers_stops_at_its_limit(project, monkeypatch):
    source = "def read():\n    os.getenv('A')\n" + chain("", "def f{n}():\n    read()\n", 9) + "f9()"
    root = project(module(source))
    assert variable(scan(root)).at_import
    monkeypatch.setattr(limits, "CALL_DISTANCE", 1)
    assert "at_import" in variable(scan(root)).unknown


def test_search_that_parses_in_vain_is_unresolved(project, monkeypatch):
    source = chain("def f0(n): os.getenv(n)\n", "def f{n}(n): f{before}(n)\n", 5) + "f0('A')\nf5('B')"
    root = project(module(source))
    assert names(scan(root)) == "A B"
    monkeypatch.setattr(limits, "FRUITLESS_PARSING", 30)
    assert names(scan(root)) == "A ?"


def test_later_lookups_of_a_costly_file_are_brief_and_none_is_silent(project, monkeypatch):
    source = "def f(n):\n    os.getenv(n)\n    os.getenv(n + '_FILE')\nf('A')\nos.getenv('B')"
    root = project(module(source))
    assert names(scan(root)) == "A A_FILE B"
    monkeypatch.setattr(limits, "FILE_LOOKUP_STEPS", 0)
    monkeypatch.setattr(limits, "BRIEF_LOOKUP_STEPS", 0)
    assert names(scan(root)) == "*_FILE A B"


def test_wrapper_that_is_too_costly_for_its_calls_leaves_their_facts_unknown(project, monkeypatch):
    source = "def f(n, d): return int(os.getenv(n, d))\nf('B', '2'), f('A', '1'), int(os.getenv('C', '3'))"
    monkeypatch.setattr(limits, "SAMPLED_CALLS", 1)
    monkeypatch.setattr(limits, "FILE_PROBE_STEPS", 1)
    result = scan(project(module(source)))
    assert [each.default for each in result.variables] == ["1", None, "3"]
    assert {"default", "type"} <= variable(result, "B").unknown.keys()


def test_project_that_does_not_fit_in_memory_gives_the_same(project, monkeypatch):
    files = {
        "knobs.h": "const char* knob(const char* n) { return getenv(n); }",
        "use.c": 'f() { knob("B"); }',
    }
    root = project(files | GOOD | module("def f(n): os.getenv(n)") | {"use.py": "import app\napp.f('C')"})
    whole = scan(root)
    monkeypatch.setattr(limits, "KEPT_BYTES", 1)
    assert (names(whole), scan(root)) == ("A B C", whole)
    monkeypatch.setattr(limits, "READS_WORTH_A_VOCABULARY", 1)
    assert scan(root) == whole


def test_subscript_after_its_test_is_not_required_though_the_test_was_cut_short(project, monkeypatch):
    resolve = NameResolver.resolve
    monkeypatch.setattr(
        NameResolver, "resolve", lambda self, at: [] if at.signature.tests else resolve(self, at)
    )
    found = variable(scan(project(module("def f(n):\n    if n in os.environ: return os.environ[n]\nf('A')"))))
    assert (found.required, found.required_when) == (False, None)


def test_value_that_goes_to_too_many_places_is_a_problem(project, monkeypatch):
    monkeypatch.setattr(limits, "ALIAS_STEPS", 20)
    takers = chain("def get(name): return os.getenv(name)\n", "def f{n}(g): g('B{n}')\nf{n}(get)\n", 40)
    (problem,) = scan(project(module(takers))).problems
    assert (problem.line, problem.message) == (2, "a value goes to too many places to follow")


def test_far_caller_that_is_too_involved_costs_only_its_own_names(project):
    doubling = chain("def f0(): return 'B'\n", "def f{n}(): return f{before}() and f{before}()\n", 40)
    wrappers = chain("def w0(name): os.getenv(name)\n", "def w{n}(name): w{before}(name)\n", 8)
    assert names(scan(project(module(f"{doubling}{wrappers}w5(f40())\nw8('A')")))) == "A ?"
