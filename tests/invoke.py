"""Running the `envvars` command inside the test's process."""

import contextlib
import io
import json
from typing import NamedTuple

from envvars_core.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def envvars(cwd, *arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.chdir(cwd), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, out.getvalue(), err.getvalue())


def findings(root):
    """What the check finds, each as "rule NAME", sorted."""
    report = envvars(root, "check", ".", "--format", "json").json
    return sorted(f"{found['rule']} {found['name'] or ''}".strip() for found in report["findings"])


def reading(*names):
    """Python source that reads each name, from line 2 on."""
    return "import os\n" + "".join(f"os.getenv({name!r})\n" for name in names)


def describing(*names):
    """A registry with a described entry for each name."""
    return "".join(f'[variables."{name}"]\ndescription = "Something."\n' for name in names)
