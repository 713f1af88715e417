import json

from envvars_core.registry.load import load_registry
from invoke import describing, envvars, findings, reading


def test_fix_adds_entries_once_and_reports_what_is_left(project):
    registry = "# Ours.\n" + describing("A", "GONE")
    root = project(
        {"app.py": reading("A", "B") + '#: Told here.\nc = os.getenv("C")', "envvars.toml": registry}
    )
    outcome = envvars(root, "check", "--fix", "--format", "json")
    assert (outcome.status, outcome.err) == (1, "Added 2 entries to envvars.toml: B, C\n")
    assert json.loads(outcome.out) == envvars(root, "check", "--format", "json").json
    assert findings(root) == ["missing-description B", "unread GONE"]
    fixed = (root / "envvars.toml").read_bytes()
    envvars(root, "check", "--fix")
    assert (root / "envvars.toml").read_bytes() == fixed


def test_fix_starts_a_registry_beside_settings_in_pyproject(project):
    root = project({"app.py": reading("A"), "pyproject.toml": "[tool.envvars]"})
    envvars(root, "check", "--fix")
    assert findings(root) == ["missing-description A"]


def test_fix_leaves_out_what_is_ignored_or_in_the_baseline(project):
    root = project({"old.py": reading("OLD")})
    envvars(root, "check", "--write-baseline")
    project({"app.py": reading("NEW") + 'os.getenv("QUIET")  # envvars: ignore[undocumented]'})
    assert envvars(root, "check", "--fix").out.startswith("Added 1 entry to envvars.toml: NEW\n")


def test_fix_with_nothing_to_add_writes_nothing(project):
    root = project({"app.py": reading("HOME")})
    assert envvars(root, "check", "--fix").status == 0
    assert not (root / "envvars.toml").exists()


def test_fix_does_not_make_hand_written_pages_stop_counting(project):
    root = project({"app.py": reading("APP_A", "APP_B"), "docs/a.rst": ".. envvar:: APP_A\n\n   Text.\n"})
    outcome = envvars(root, "check", "--fix")
    assert outcome.status == 2
    assert "envvars init" in outcome.err
    assert not (root / "envvars.toml").exists()


def test_odd_names_never_make_the_registry_invalid(project):
    source = reading("a-b.c", "A=B", "A_ZONE_{x}") + 'os.getenv(f"A_ZONE_{input()}")'
    root = project({"app.py": source})
    assert envvars(root, "check", "--fix").status == 1
    assert list(load_registry(root).variables) == ["A_ZONE_{x}", "a-b.c"]
