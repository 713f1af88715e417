"""The `envvars` command.

Each command is a module with `add_arguments(parser)` and `run(args)`. Only the chosen one is
imported, so that none pays for another's libraries.
"""

import argparse
import errno
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from envvars_core.errors import EnvvarsError
from envvars_core.version import __version__

COMMANDS = {
    "scan": "List the environment variables that the code reads.",
    "init": "Write a first envvars.toml.",
    "check": "Fail when the code and its documentation have drifted apart.",
    "explain": "Show one variable: its entry, every read, and why it has its phase.",
    "export": "Write the reference as Markdown, a .env file or JSON.",
    "diff": "Show what changed between two git revisions.",
    "doctor": "Check the current environment against the reference.",
    "devices": "List this machine's devices.",
}

# What a shell reports for a program that a signal ended.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            return _run(sys.argv[1:] if argv is None else argv)
        finally:
            sys.stdout.flush()
    except EnvvarsError as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _abandon_output()
        return _PIPE_CLOSED
    except OSError as error:
        # A full disk or a deleted working folder must not pass for drift, which has status 1.
        print(f"envvars: {error}", file=sys.stderr)
        if error.errno == errno.ENOSPC:
            _abandon_output()
        return 2


def run() -> int:
    """The console script. What a scan builds lives until the end, so collecting it would only cost time."""
    gc.disable()
    try:
        return main()
    finally:
        gc.freeze()


def _abandon_output() -> None:
    """Python flushes once more as it exits, and would complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    """The parser, with the arguments of one command."""
    parser = argparse.ArgumentParser(
        prog="envvars",
        description="Find the environment variables that a project reads, and keep their documentation true.",
        epilog="Exit status: 0 fine, 1 findings, 2 could not do the whole job.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        # An abbreviation that works today would stop working when a flag is added.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == chosen:
            module = importlib.import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _run(argv: Sequence[str]) -> int:
    parser = build_parser(next((word for word in argv if not word.startswith("-")), None))
    args = parser.parse_args(argv)
    if "run" not in args:
        parser.print_help(sys.stderr)
        return 2
    status: int = args.run(args)
    return status
