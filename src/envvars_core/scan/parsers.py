"""Get facts for pieces of source: from the cache, or else from worker processes.

Workers are plain subprocesses and not a multiprocessing pool. That works alike on every platform
and inside another program's workers, and never imports the caller's main module again.
"""

import atexit
import hashlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from envvars_core.errors import EnvvarsError
from envvars_core.scan.facts import Facts
from envvars_core.scan.worker import receive, send

Job = tuple[str, str]

_START = "import sys; sys.path.append(sys.argv[1]); from envvars_core.scan.worker import main; main()"
#: Another worker costs half a second to start, in which one parses about this many characters.
_WORTH_A_WORKER = 200_000
_CRASHED = msgspec.msgpack.encode(Facts(error="the parser crashed on it"))
_DECODER = msgspec.msgpack.Decoder(Facts)


class _Worker:
    def __init__(self) -> None:
        # -P keeps the current folder, which may hold the scanned code, out of the import path.
        command = [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2])]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        self._unanswered = 0

    def tell(self, job: Job) -> None:
        assert self.process.stdin
        self._unanswered += 1
        with suppress(OSError, ValueError):
            send(self.process.stdin, msgspec.msgpack.encode(job))

    def ask(self, job: Job) -> bytes:
        """Return the encoded facts; nothing if the process died."""
        assert self.process.stdout
        self.tell(job)
        answers = [receive(self.process.stdout) for _ in range(self._unanswered)]
        self._unanswered = 0
        return answers[-1]

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self.process.__exit__(None, None, None)


#: Workers outlive a scan, since a docs build or a test run scans again. A fork gets its own.
_idle: dict[int, list[_Worker]] = {}


def _idle_workers() -> list[_Worker]:
    return _idle.setdefault(os.getpid(), [])


@atexit.register
def _stop_workers() -> None:
    while _idle_workers():
        _idle_workers().pop().stop()


@contextmanager
def _borrowed(*, spare: bool = False) -> Iterator[_Worker]:
    """Lend the worker used last, which has LibCST loaded, or as a `spare` any other."""
    idle = _idle_workers()
    try:
        worker = idle.pop(-2 if spare else -1)
    except IndexError:
        worker = _Worker()
    try:
        yield worker
    except BaseException:
        worker.stop()
        raise
    if worker.process.poll() is None:
        idle.insert(0 if spare else len(idle), worker)


def most_workers() -> int:
    #: The most parser processes that a scan starts.
    wanted = os.environ.get("ENVVARS_JOBS")
    if not wanted:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, 8)
    if not wanted.isdecimal() or int(wanted) < 1:
        raise EnvvarsError(
            "ENVVARS_JOBS is not a whole number above 0\n  help: set it to 1 or more, or unset it"
        )
    return int(wanted)


class Parsers:
    """Answers jobs for one scan, and remembers the answers for the next."""

    def __init__(self, known: dict[bytes, bytes], progress: Callable[[int, int], None] | None = None) -> None:
        self._known = known
        self._progress = progress
        self._most = most_workers()
        self._done = self._total = 0
        #: The answers that this scan used.
        self.used: dict[bytes, bytes] = {}
        #: Whether a worker died. That may not happen again, so the result is not kept.
        self.crashed = False

    def warm_up(self) -> None:
        """Have LibCST loaded while the files are being searched."""
        if not self._known and not _idle_workers():
            with _borrowed() as worker:
                worker.tell(("python", "pass"))

    def run(self, jobs: Sequence[Job]) -> list[Facts]:
        return self.start(jobs, background=False)()

    def start(self, jobs: Sequence[Job], *, background: bool = True) -> Callable[[], list[Facts]]:
        """Begin the jobs, and return a function that waits for their facts."""
        keys = [hashlib.blake2b(f"{kind} {text}".encode(), digest_size=16).digest() for kind, text in jobs]
        missing = {key: job for key, job in zip(keys, jobs, strict=True) if key not in self._known}
        queue = sorted(missing.items(), key=lambda item: len(item[1][1]))
        self._total += len(queue)
        shares = sum(len(text) for _, text in missing.values()) // _WORTH_A_WORKER
        helpers = min(self._most - 1, len(queue) - 1, min(shares, 1) if background else shares - 1)
        threads = [
            threading.Thread(target=self._drain, args=(queue, True), daemon=True) for _ in range(helpers)
        ]
        for thread in threads:
            thread.start()

        def wait() -> list[Facts]:
            try:
                self._drain(queue, False)
            finally:
                queue.clear()
            for thread in threads:
                thread.join()
            return [self._facts(key, job) for key, job in zip(keys, jobs, strict=True)]

        return wait

    def _drain(self, queue: list[tuple[bytes, Job]], spare: bool) -> None:
        while queue:
            with _borrowed(spare=spare) as worker:
                while worker.process.poll() is None:
                    try:
                        key, job = queue.pop()
                    except IndexError:
                        return
                    self._known[key] = worker.ask(job)
                    if not self._known[key]:
                        worker.stop()
                    self._done += 1
                    if self._progress and not spare:
                        self._progress(self._done, self._total)

    def _facts(self, key: bytes, job: Job) -> Facts:
        answer = self._known.get(key)
        if not answer:
            self.crashed = True
            return _DECODER.decode(_CRASHED)
        self.used[key] = answer
        return _DECODER.decode(answer)
