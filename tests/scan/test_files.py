"""Which files are scanned, and how their bytes are read."""

import os
import subprocess

import pytest

from envvars_core.errors import EnvvarsError
from scanning import names, scan, variable

READ = "import os\nos.getenv('A')\n"


@pytest.mark.parametrize(
    "path",
    [
        "third_party/a.py",
        "pkg/_vendor/a.py",
        "vendored-tool/a.py",
        "boot/waflib/a.py",
        "pkg/include/external/a.py",
        "node_modules/a.py",
        "build/lib/a.py",
        ".tox/a.py",
        "env/lib/a.py",
        "out/a.py",
    ],
)
def test_foreign_code_is_not_scanned_unless_included(project, path):
    root = project({path: READ, "env/pyvenv.cfg": "", "out/CMakeCache.txt": ""})
    assert names(scan(root, all_phases=True)) == ""
    assert names(scan(root, all_phases=True, include=(path,))) == "A"


@pytest.mark.parametrize("path", ["build/a.py", "pkg/build/a.py", "pkg/target/a.py", "pkg/external/a.py"])
def test_package_named_like_build_output_is_scanned(project, path):
    assert names(scan(project({path: READ, "build/__init__.py": "", "pkg/__init__.py": ""}))) == "A"


def test_exclude_beats_include(project):
    assert names(scan(project({"a/b.py": READ}), include=("a/",), exclude=("b.py",))) == ""


IGNORING = {
    ".gitignore": "gen_*.py\n!gen_kept.py\nbad\\\n",
    "sub/.gitignore": "/local.py",
    **{f"{path}.py": READ.replace("A", path.upper()) for path in ("gen_a", "gen_kept", "sub/local", "local")},
}


def test_ignored_files_are_not_scanned_without_git(project):
    assert names(scan(project(IGNORING))) == "GEN_KEPT LOCAL"


def test_file_that_git_tracks_is_scanned_though_a_pattern_matches(project):
    root = project(IGNORING)
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    subprocess.run(["git", "add", "-f", "gen_a.py"], cwd=root, check=True)
    assert names(scan(root)) == "GEN_A GEN_KEPT LOCAL"


def test_project_in_a_folder_that_another_repository_ignores(project):
    root = project({".gitignore": "*", "inner/a.py": READ})
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    assert names(scan(root / "inner")) == "A"


def test_links_and_pipes_are_passed_over(project, tmp_path):
    root = project({"a.py": READ})
    (tmp_path / "outside.py").write_text(READ.replace("A", "B"))
    for name, target in {
        "loop": root,
        "out.py": tmp_path / "outside.py",
        "twin.py": "a.py",
        "self.py": "self.py",
    }.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.py")
    os.mkfifo(root / ".gitignore")
    result = scan(root)
    assert (names(result), len(variable(result).reads)) == ("A", 1)


@pytest.mark.parametrize("path", ["with space/a b.py", "пакет/模块.py"])
def test_any_path_is_reported_as_it_is(project, path):
    assert variable(scan(project({path: READ}))).reads[0].path == path


def test_missing_root_is_an_error(tmp_path):
    with pytest.raises(EnvvarsError, match="is not a folder"):
        scan(tmp_path / "nowhere")


SOURCE = "import os\n\ndef f():\n\té = 1; return os.getenv('A', 'café')\n"


@pytest.mark.parametrize(
    "data",
    [
        SOURCE.encode(),
        SOURCE.encode("utf-8-sig"),
        SOURCE.encode("utf-16"),
        SOURCE.encode("cp1252"),
        SOURCE.replace("\n", "\r\n").encode(),
        SOURCE.replace("\n", "\r").encode(),
        SOURCE.replace("\n\n", "\n\f\n").encode(),
        SOURCE.replace("import os\n\n", "# coding: mac-roman\nimport os\n").encode("mac-roman"),
        SOURCE.replace("import os\n\n", "# coding: nonsense\nimport os\n").encode(),
        SOURCE.rstrip().encode(),
    ],
)
def test_however_a_file_was_saved_it_reads_the_same(project, data):
    found = variable(scan(project({"a.py": data})))
    assert (found.default, found.reads[0].line, found.reads[0].column) == ("café", 4, 16)


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("import os\ndef f(:\n    os.getenv('B')\n", 2),
        ("import os\nos.getenv('B')\nx = 1\nprint 'old'\n", 4),
        ("import os\nos.getenv('B')\nx = 'open\n", 3),
        ("import os\ndef f():\n    x = 1\n      os.getenv('B')\n", 4),
        (b"\0\xff\xfe getenv \0", 1),
    ],
)
def test_file_that_does_not_parse_is_a_problem_and_the_rest_is_scanned(project, source, line):
    result = scan(project({"good.py": READ, "bad.py": source}))
    assert [(problem.path, problem.line) for problem in result.problems] == [("bad.py", line)]
    assert variable(result)


def test_broken_file_that_calls_a_wrapper_is_a_problem(project):
    files = {"env.py": "import os\ndef get(n): return os.getenv(n)", "bad.py": "from env import get\nget('A'"}
    assert [problem.path for problem in scan(project(files)).problems] == ["bad.py"]


def test_broken_file_that_cannot_read_the_environment_is_no_problem(project):
    assert names(scan(project({"good.py": READ, "bad.py": "def f(:", "binary.py": b"\0\xff"}))) == "A"


def test_file_that_cannot_be_read_is_a_problem(project, monkeypatch):
    from envvars_core.scan.source import sources

    def refuse(path):
        raise PermissionError(13, "Permission denied")

    # Permissions don't stop root, so the refusal is put in their place.
    monkeypatch.setattr(sources, "read_source", refuse)
    (problem,) = scan(project({"a.py": READ})).problems
    assert (problem.path, problem.message) == ("a.py", "cannot be read: Permission denied")


def test_scanned_code_is_never_imported(project, monkeypatch):
    trap = "open(__file__ + '.ran', 'w')\n" + READ
    root = project({f"{name}.py": trap for name in ("libcst", "msgspec", "setup", "sitecustomize")})
    monkeypatch.chdir(root)
    done = subprocess.run(["envvars", "scan", "--no-cache"], capture_output=True, text=True)
    assert (done.returncode, list(root.glob("*.ran"))) == (0, [])


@pytest.mark.parametrize("folder", ["build", "dist", "target"])
def test_headers_in_a_folder_named_like_build_output_are_scanned(project, folder):
    root = project({f"pkg/include/{folder}/detail/a.h": 'const char* f() { return getenv("A"); }'})
    assert names(scan(root)) == "A"


@pytest.mark.parametrize(("neighbour", "expected"), [("gtest/LICENSE", ""), ("gtest/b.py", "A")])
def test_external_folder_in_a_package_is_vendored_if_it_holds_licensed_projects(project, neighbour, expected):
    files = {"pkg/__init__.py": "", "pkg/external/gtest/a.py": READ, f"pkg/external/{neighbour}": ""}
    assert names(scan(project(files))) == expected
