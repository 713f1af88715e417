"""Small projects in `cases/`, each with the right result for one or more of these keys.

variables   exactly these names from `scan`, each with at least these fields ("null" stands for
            null, `lines` for the lines of its reads); with `unresolved`, a count
findings    exactly these "rule NAME" from `check`; with `exit`
refusal     `check` exits 2 and says each of these words
objects     these "role NAME" are in the inventory after `sphinx-build -W`; with `shows` and
            `hides` for the text of index.html, and `never` for every output file
"""

import html
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from sphinx.util.inventory import InventoryFile

from invoke import envvars, findings

CASES = [
    case
    for path in sorted(Path(__file__).with_name("cases").glob("*.toml"))
    for case in tomllib.loads(path.read_text("utf-8"))["case"]
]


def with_key(key):
    return pytest.mark.parametrize(
        "case", [case for case in CASES if key in case], ids=lambda case: case["name"]
    )


@pytest.fixture
def root(case, project, monkeypatch):
    for name, value in case.get("env", {}).items():
        monkeypatch.setenv(name, value)
    encodings, newline = case.get("encoding", {}), case.get("newline", "\n")
    files = case["files"].items()
    return project({n: text.replace("\n", newline).encode(encodings.get(n, "utf-8")) for n, text in files})


@with_key("variables")
def test_scan(case, root):
    done = envvars(root, "scan", ".", "--format", "json", *case.get("flags", []))
    found = {}
    for variable in done.json["variables"]:
        fields = variable | {"lines": sorted(read["line"] for read in variable["reads"])}
        wanted = case["variables"].get(variable["name"], {})
        found[variable["name"]] = {key: "null" if fields[key] is None else fields[key] for key in wanted}
    assert found == case["variables"]
    assert (done.status, len(done.json["unresolved"])) == (0, case.get("unresolved", 0))


@with_key("findings")
def test_check(case, root):
    assert findings(root) == sorted(case["findings"])
    assert envvars(root, "check", ".").status == case["exit"]


@with_key("refusal")
def test_refusal(case, root):
    done = envvars(root, "check", ".")
    assert done.status == 2
    assert [word for word in case["refusal"] if word not in done.err] == []


@with_key("objects")
def test_page(case, root):
    out = root / "docs/_build"
    subprocess.run([sys.executable, "-m", "sphinx", "-W", "-q", "docs", out], cwd=root, check=True)
    with (out / "objects.inv").open("rb") as file:
        inventory = InventoryFile.load(file, "", lambda base, path: path)
    objects = {f"{role.removeprefix('std:')} {name}" for role, names in inventory.items() for name in names}
    assert objects >= set(case["objects"])
    text = " ".join(html.unescape(re.sub(r"<[^>]+>", "", (out / "index.html").read_text("utf-8"))).split())
    assert [words for words in case.get("shows", []) if words not in text] == []
    assert [words for words in case.get("hides", []) if words in text] == []
    written = [
        path.read_bytes() for path in out.rglob("*") if path.is_file() and ".doctrees" not in path.parts
    ]
    assert [words for words in case.get("never", []) if any(words.encode() in data for data in written)] == []
