"""Worker processes, which run a function of this package on each of a list of arguments.

Parsers run there because native ones can crash, and a crash must cost one file, not the scan. The
analysis runs there when the caller is another program, because it needs a higher recursion limit.

Workers are plain subprocesses and not a multiprocessing pool. That works alike on every platform
and inside another program's workers, and never imports the caller's main module again.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from envvars_core.errors import EnvvarsError
from envvars_core.scan import limits
from envvars_core.scan.ir.interpreter import dedicate_process
from envvars_core.util.store import PACKAGE

Argument = TypeVar("Argument")
Answer = TypeVar("Answer")

_START = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import serve; serve()"
#: Workers outlive a scan, since a docs build or a test run scans again. A fork gets its own.
_idle: dict[int, list[subprocess.Popen[bytes]]] = {}


def most_workers() -> int:
    #: The most parser processes that a scan starts.
    wanted = os.environ.get("ENVVARS_JOBS")
    if not wanted:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, limits.WORKERS)
    if not wanted.isdecimal() or int(wanted) < 1:
        raise EnvvarsError(
            "ENVVARS_JOBS is not a whole number above 0\n  help: set it to 1 or more, or unset it"
        )
    return int(wanted)


def run_in_worker(function: Callable[[Argument], Answer], arguments: Sequence[Argument]) -> list[Answer]:
    """The answers in order. If the worker dies, the list stops short of the argument that killed it."""
    worker = _take_worker()
    assert worker.stdin
    assert worker.stdout
    answers: list[Answer] = []
    try:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            pickle.dump((function, arguments, True), worker.stdin)
            worker.stdin.flush()
            for _ in arguments:
                answers.append(pickle.load(worker.stdout))
    finally:
        if len(answers) == len(arguments):
            _idle_workers().append(worker)
        else:
            stop_worker(worker)
    return answers


def start_workers(count: int, function: Callable[[Argument], object], argument: Argument) -> None:
    """Make sure of some idle workers. Each new one makes a first call, which nobody waits for."""
    for _ in range(count - len(_idle_workers())):
        worker = _new_worker()
        assert worker.stdin
        with suppress(OSError):
            pickle.dump((function, [argument], False), worker.stdin)
            worker.stdin.flush()
        _idle_workers().append(worker)


def spare_workers() -> list[subprocess.Popen[bytes]]:
    """Give up half of the idle workers, for a fork to adopt."""
    idle = _idle_workers()
    return [idle.pop() for _ in range(len(idle) // 2)]


def adopt_workers(workers: Sequence[subprocess.Popen[bytes]]) -> None:
    _idle_workers().extend(workers)


def serve() -> None:
    """A worker's main loop. It ends when the parent closes the pipe."""
    # The parent handles Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    dedicate_process()
    with suppress(EOFError):
        while True:
            function, arguments, is_awaited = pickle.load(sys.stdin.buffer)
            for answer in map(function, arguments):
                if is_awaited:
                    pickle.dump(answer, sys.stdout.buffer)
                    sys.stdout.buffer.flush()


def _idle_workers() -> list[subprocess.Popen[bytes]]:
    return _idle.setdefault(os.getpid(), [])


def _take_worker() -> subprocess.Popen[bytes]:
    with suppress(IndexError):
        return _idle_workers().pop()
    return _new_worker()


def _new_worker() -> subprocess.Popen[bytes]:
    # -P keeps the current folder, which may hold the scanned code, out of the import path.
    command = [sys.executable, "-P", "-c", _START, str(PACKAGE.parent)]
    try:
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
    except OSError as error:
        raise EnvvarsError(f"a parser process cannot be run: {error}") from error


def stop_worker(worker: subprocess.Popen[bytes]) -> None:
    worker.kill()
    with suppress(OSError):
        worker.__exit__(None, None, None)


@atexit.register
def stop_workers() -> None:
    while _idle_workers():
        stop_worker(_idle_workers().pop())
