import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

from invoke import describing, reading

CHECKOUT = Path(__file__).parents[2]


def commit_all(folder):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True)


def test_pre_commit_installs_the_hook_and_it_catches_drift(project, tmp_path):
    hook = tmp_path / "hook"
    for name in ("src", "sphinx_envvars"):
        shutil.copytree(CHECKOUT / name, hook / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, hook)
    commit_all(hook)
    root = project({"app.py": reading("A", "NEW"), "envvars.toml": describing("A")})
    commit_all(root)

    # The hook's environment borrows its dependencies from this one, so that no network is needed.
    offline = {
        "PYTHONPATH": os.pathsep.join(site.getsitepackages()),
        "PIP_NO_INDEX": "1",
        "PIP_NO_DEPS": "1",
        "PIP_IGNORE_INSTALLED": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one backwards.
        "VIRTUALENV_NO_PERIODIC_UPDATE": "1",
        "PRE_COMMIT_HOME": str(tmp_path / "pre-commit"),
    }
    done = subprocess.run(
        [sys.executable, "-m", "pre_commit", "try-repo", hook, "envvars-check"],
        cwd=root,
        env=os.environ | offline,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stdout + done.stderr
    assert "app.py:3:1: undocumented NEW" in done.stdout
