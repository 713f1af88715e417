"""Other scanners, pinned, each in a virtual environment of its own.

They run with no configuration, as ours does, and only by commands that write nothing into the project.
"""

import functools
import json
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass

from corpus import CORPUS
from measuring import NoResult, measure


@dataclass(frozen=True)
class Scanner:
    name: str
    version: str
    command: tuple[str, ...]
    #: Takes the variables' names from the command's output.
    parse: Callable[[str], list[str]]
    statuses: tuple[int, ...] = (0,)

    def __str__(self):
        return f"{self.name} {self.version}"


# Its check leaves out names that the project defines somewhere. This command lists all that it knows.
CONFLINT = Scanner(
    "conflint",
    "0.1.2",
    ("confl", "sync", "--dry-run"),
    lambda output: re.findall(r"^(\w+)=", output, re.MULTILINE),
)
ENVSNIFF = Scanner(
    "envsniff",
    "0.1.0",
    ("envsniff", "scan", ".", "--format", "json"),
    lambda output: [finding["name"] for finding in json.loads(output)["findings"]],
)
ENV_AUDITOR = Scanner(
    "env-auditor",
    "0.2.1",
    ("env-auditor", ".", "--format", "json"),
    lambda output: [finding["key"] for finding in json.loads(output)["undocumented"]],
    statuses=(0, 1),
)


def add_arguments(parser):
    parser.add_argument("--alone", action="store_true", help="leave the other scanners out")
    parser.add_argument(
        "--limit",
        type=float,
        default=120,
        metavar="SECONDS",
        help="how long another scanner may take on a project (default: %(default)s)",
    )


def run_scanner(scanner, root, limit):
    """Return the run and the names that it reports, or raise NoResult."""
    program = _install(scanner)
    if program is None:
        raise NoResult("does not install")
    run = measure([program, *scanner.command[1:]], cwd=root, limit=limit)
    try:
        if run.status in scanner.statuses:
            return run, scanner.parse(run.output)
    except (KeyError, ValueError):
        pass
    print(f"{scanner} failed on {root.name} (status {run.status}):\n{run.errors[-500:]}", file=sys.stderr)
    raise NoResult("fails")


@functools.cache
def _install(scanner):
    venv = CORPUS / ".scanners" / f"{scanner.name}-{scanner.version}"
    program = venv / "bin" / scanner.command[0]
    if program.exists():
        return program
    print(f"Installing {scanner}", file=sys.stderr)
    for step in (
        [sys.executable, "-m", "venv", "--clear", venv],
        [venv / "bin" / "python", "-m", "pip", "install", f"{scanner.name}=={scanner.version}"],
    ):
        done = subprocess.run(step, capture_output=True, text=True)
        if done.returncode:
            print(done.stderr[-500:], file=sys.stderr)
            return None
    return program
