"""Get the IR of chunks: from the cache, or else from worker processes."""

import threading
from collections import deque
from collections.abc import Callable, Sequence

import msgspec

from envvars_core.errors import EnvvarsError
from envvars_core.scan import limits
from envvars_core.scan.ir.answers import Answers, Usage, key_for
from envvars_core.scan.ir.front_end import FrontEnd
from envvars_core.scan.ir.instructions import ChunkIR
from envvars_core.scan.ir.jobs import Job, encoded_answer
from envvars_core.scan.ir.workers import run_in_worker, start_workers

#: Gets the number of chunks parsed so far, and the number asked for.
Progress = Callable[[int, int], None]

_Batch = list[tuple[bytes, Job]]
_DECODER = msgspec.msgpack.Decoder(ChunkIR)
#: The answer to a job that killed its worker.
_CRASHED = b""


def _cost(job: Job) -> int:
    """The work in a job, counted in characters for LibCST. A check is about eight times as fast."""
    return len(job.source) // 8 if job.check_only else len(job.source)


def _require_stack(frames: int = limits.PARSER_FRAMES) -> None:
    """Raise `RecursionError` now if it could come later, when a job would be lost and be waited for."""
    if frames:
        _require_stack(frames - 1)


class Parsers:
    """Answers jobs for one scan, and remembers the answers for the next."""

    def __init__(self, answers: Answers, workers: int, progress: Progress | None = None) -> None:
        self.answers = answers
        self.workers = workers
        self._progress = progress
        self._changed = threading.Condition()
        #: Jobs that no worker has yet, the most urgent first, and their cost.
        self._queue: deque[tuple[bytes, Job]] = deque()
        self._backlog = 0
        self._unanswered: set[bytes] = set()
        self._started: list[threading.Thread] = []
        self._threads = self._warm = self._total = self._total_cost = 0
        self._failure: EnvvarsError | MemoryError | None = None
        #: Whether a worker died. That may not happen again, so the result is not kept.
        self.crashed = False

    def warm_up(self, front_end: FrontEnd, files: int) -> None:
        """Have workers load a parser that is slow to import, while the caller does something else."""
        self._warm = min(self.workers, files // limits.FILES_PER_WORKER + 1)
        start_workers(self._warm, encoded_answer, Job(front_end, ""))

    def submit(self, jobs: Sequence[Job]) -> None:
        """Start on jobs whose answers will be asked for later."""
        self._admit(jobs, urgent=False)
        with self._changed:
            self._start_threads()

    def run(self, jobs: Sequence[Job]) -> list[ChunkIR]:
        keys = self._admit(jobs, urgent=True)
        try:
            # The caller feeds a worker too. Most questions need one small chunk, and so no thread.
            while batch := self._batch_while_waiting(keys):
                self._feed(batch)
                self._report()
        except BaseException:
            with self._changed:
                self._queue.clear()
            raise
        if self._failure:
            raise self._failure
        return [self._decode(key) for key in keys]

    def finish(self) -> None:
        """Wait until the jobs that were submitted are done, and no thread is left."""
        while self._started:
            self._started.pop().join()

    def start_anew(self, workers: int) -> None:
        """For a fork: note only its own answers, and leave the progress to its parent."""
        self.workers, self._warm = workers, 0
        self.answers.usage, self._progress = Usage(), None

    def _admit(self, jobs: Sequence[Job], *, urgent: bool) -> list[bytes]:
        _require_stack()
        keys = [
            key_for(job.front_end.name, "check" if job.check_only else "chunk", job.source) for job in jobs
        ]
        with self._changed:
            for key, job in zip(keys, jobs, strict=True):
                if self.answers.get(key) is None and key not in self._unanswered:
                    self._unanswered.add(key)
                    self._total += 1
                    self._total_cost += _cost(job)
                    self._enqueue(key, job, first=urgent)
        return keys

    def _report(self) -> None:
        if self._progress:
            self._progress(self._total - len(self._unanswered), self._total)

    def _enqueue(self, key: bytes, job: Job, *, first: bool) -> None:
        self._queue.insert(0 if first else len(self._queue), (key, job))
        self._backlog += _cost(job)

    @property
    def _useful_workers(self) -> int:
        """As many as are warm, or as the work so far repays starting."""
        return min(self.workers, max(self._warm, self._total_cost // limits.WORTH_A_WORKER + 1))

    def _batch_while_waiting(self, keys: Sequence[bytes]) -> _Batch:
        """Jobs for the caller to hand to a free worker. There are none once its keys are answered."""
        with self._changed:
            while not self._failure and not self._unanswered.isdisjoint(keys):
                if self._queue and self._threads < self._useful_workers:
                    batch = self._take_batch(until=keys[0])
                    self._start_threads(is_caller_feeding=True)
                    return batch
                self._changed.wait(0.1)
                self._report()
        return []

    def _start_threads(self, *, is_caller_feeding: bool = False) -> None:
        # One processor is left for the caller, or for the worker that it feeds.
        most = min(self._useful_workers - is_caller_feeding, max(self.workers - 1, 1))
        while self._queue and self._threads < min(most, self._backlog // limits.BATCH_SIZE + 1):
            self._started.append(threading.Thread(target=self._feed_until_done, daemon=True))
            self._started[-1].start()
            self._threads += 1

    def _feed_until_done(self) -> None:
        while True:
            with self._changed:
                batch = self._take_batch()
                if not batch:
                    self._threads -= 1
                    self._changed.notify_all()
                    return
            self._feed(batch)

    def _take_batch(self, until: bytes | None = None) -> _Batch:
        """The next jobs for one worker. `until` is the last that the caller is waiting for."""
        most = min(limits.BATCH_SIZE, max(self._backlog // self._useful_workers, limits.LEAST_BATCH_SIZE))
        batch, size = [], 0
        while self._queue and size < most and not self._failure:
            key, job = self._queue.popleft()
            batch.append((key, job))
            size += _cost(job)
            if key == until:
                break
        self._backlog -= size
        return batch

    def _feed(self, batch: _Batch) -> None:
        try:
            answers = run_in_worker(encoded_answer, [job for _, job in batch])
        except (EnvvarsError, MemoryError) as error:
            answers, self._failure = [], error
        # The first job without an answer killed the worker. Those after it get another.
        answers.append(_CRASHED)
        with self._changed:
            for (key, _), answer in zip(batch, answers, strict=False):
                self.answers.put(key, answer)
                self._unanswered.discard(key)
            for key, job in batch[len(answers) :]:
                self._enqueue(key, job, first=True)
            self._changed.notify_all()

    def _decode(self, key: bytes) -> ChunkIR:
        answer = self.answers.get(key) or _CRASHED
        if answer == _CRASHED:
            self.crashed = True
            return ChunkIR(error="the parser crashed on it")
        return _DECODER.decode(answer)
