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
from envvars_core.scan.parsing.facts import Facts
from envvars_core.scan.parsing.worker import VALIDATE, receive, send

Job = tuple[str, str]
Batch = list[tuple[bytes, Job]]

_START = "import sys; sys.path.append(sys.argv[1]); from envvars_core.scan.parsing.worker import main; main()"
#: Characters that go to a worker at once. A thread that sent each job alone would mostly wait for its turn.
_BATCH = 40_000
#: Batches that one worker gets through in the time it takes to start another.
_WORTH_A_WORKER = 5
_CRASHED = msgspec.msgpack.encode(Facts(error="the parser crashed on it"))
_DECODER = msgspec.msgpack.Decoder(Facts)


class _Worker:
    def __init__(self) -> None:
        # -P keeps the current folder, which may hold the scanned code, out of the import path.
        command = [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[3])]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, 2**20, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        self._unread = 0

    def tell(self, jobs: Sequence[Job]) -> None:
        assert self.process.stdin
        self._unread += len(jobs)
        with suppress(OSError, ValueError):
            send(self.process.stdin, msgspec.msgpack.encode(jobs))

    def ask(self, jobs: Sequence[Job]) -> list[bytes]:
        """Return the encoded facts of each job; nothing from the one on that killed the process."""
        assert self.process.stdout
        self.tell(jobs)
        answers = [receive(self.process.stdout) for _ in range(self._unread)]
        self._unread = 0
        return answers[-len(jobs) :]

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


def _batches(jobs: dict[bytes, Job]) -> list[Batch]:
    """Group jobs, with the largest last, since they are taken from the end."""
    batches: list[Batch] = []
    room = 0
    for key, job in sorted(jobs.items(), key=lambda item: len(item[1][1])):
        if room < len(job[1]) or not batches:
            batches.append([])
            room = _BATCH
        batches[-1].append((key, job))
        room -= len(job[1])
    return batches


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
                worker.tell([("python", "pass")])

    def run(self, jobs: Sequence[Job]) -> list[Facts]:
        return self.start(jobs, background=False)()

    def start(self, jobs: Sequence[Job], *, background: bool = True) -> Callable[[], list[Facts]]:
        """Begin the jobs, and return a function that waits for their facts."""
        keys = [hashlib.blake2b(f"{kind} {text}".encode(), digest_size=16).digest() for kind, text in jobs]
        missing = {key: job for key, job in zip(keys, jobs, strict=True) if key not in self._known}
        queue = _batches(missing)
        self._total += len(missing)
        count = min(self._most, len(queue) // _WORTH_A_WORKER + 1)
        # Validation needs no LibCST, so it leaves the worker that has it loaded to others.
        validates = bool(jobs) and jobs[0][0] == VALIDATE
        spares = [True] * (count - 1)
        if background and queue and (not validates or (self._most > 1 and len(queue) > _WORTH_A_WORKER)):
            spares = [validates, *([] if validates else spares[1:])]
        threads = [
            threading.Thread(target=self._drain, args=(queue, each, False), daemon=True) for each in spares
        ]
        for thread in threads:
            thread.start()

        def wait() -> list[Facts]:
            try:
                if not threads or (
                    len(threads) < self._most and (_idle_workers() or len(queue) > _WORTH_A_WORKER)
                ):
                    self._drain(queue, False, True)
                for thread in threads:
                    while thread.is_alive():
                        thread.join(0.1)
                        self._report()
            finally:
                queue.clear()
            return [self._facts(key) for key in keys]

        return wait

    def _drain(self, queue: list[Batch], spare: bool, reports: bool) -> None:
        while queue:
            with _borrowed(spare=spare) as worker, suppress(IndexError):
                while worker.process.poll() is None:
                    batch = queue.pop()
                    answers = worker.ask([job for _, job in batch])
                    done = answers.index(b"") + 1 if b"" in answers else len(batch)
                    self._known.update(
                        (key, answer) for (key, _), answer in zip(batch[:done], answers, strict=False)
                    )
                    self._done += done
                    if not answers[done - 1]:
                        worker.stop()
                        queue += [batch[done:]] if batch[done:] else []
                    if reports:
                        self._report()

    def _report(self) -> None:
        if self._progress:
            self._progress(self._done, self._total)

    def _facts(self, key: bytes) -> Facts:
        answer = self._known.get(key)
        if not answer:
            self.crashed = True
            return _DECODER.decode(_CRASHED)
        self.used[key] = answer
        return _DECODER.decode(answer)
