"""A copy of this process, which answers questions while this one goes on.

The resolver's objects cannot be sent to a worker, but a fork has them already. Only questions and
answers travel.
"""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import BinaryIO, Generic, TypeVar

from envvars_core.scan import limits
from envvars_core.scan.ir import workers

Question = TypeVar("Question")
Answer = TypeVar("Answer")


def can_fork() -> bool:
    """The system libraries of macOS do not survive a fork, nor does a lock that another thread holds."""
    return sys.platform == "linux" and threading.active_count() == 1


class Fork(Generic[Question, Answer]):
    """A child process. Starting it raises OSError if the system refuses."""

    def __init__(self, answer: Callable[[Question], Answer], *, lends_workers: bool) -> None:
        with ExitStack() as ours, ExitStack() as theirs:
            questions, self._questions = _pipe(reader=theirs, writer=ours)
            self._answers, answers = _pipe(reader=ours, writer=theirs)
            self._lent = workers.spare_workers() if lends_workers else []
            # One may be left in the middle of a job, so they are not used again.
            for worker in self._lent:
                ours.callback(workers.stop_worker, worker)
            self._pid = os.fork()
            if not self._pid:
                try:
                    self._serve(answer, questions, answers)
                finally:
                    # The parent's buffers and exit handlers are not the child's to run.
                    os._exit(0)
            self._cleanup = ours.pop_all()

    def _serve(self, answer: Callable[[Question], Answer], questions: BinaryIO, answers: BinaryIO) -> None:
        """The child's loop. It ends when it is told to, or when the parent dies."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # The parent has the longer way to go, so it comes first where processors are few.
        os.nice(limits.FORK_NICENESS)
        self._questions.close()
        self._answers.close()
        workers.adopt_workers(self._lent)
        try:
            while True:
                pickle.dump(answer(pickle.load(questions)), answers)
                answers.flush()
        finally:
            workers.stop_workers()

    def send(self, question: Question) -> None:
        with suppress(BrokenPipeError):
            pickle.dump(question, self._questions)
            self._questions.flush()

    def receive(self) -> Answer | None:
        """Wait for the next answer. There is none if the child has raised an exception, or died."""
        with suppress(EOFError, pickle.UnpicklingError):
            answer: Answer = pickle.load(self._answers)
            return answer
        return None

    def close(self) -> None:
        """A child that is at work is interrupted. One that misses the signal ends at the closed pipes."""
        # Where SIGCHLD is ignored, a child that has died is gone already.
        with suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGTERM)
        with suppress(BrokenPipeError):
            self._cleanup.close()
        with suppress(ChildProcessError):
            os.waitpid(self._pid, 0)


def _pipe(*, reader: ExitStack, writer: ExitStack) -> tuple[BinaryIO, BinaryIO]:
    """The two ends of a new pipe, each closed by its owner."""
    read_end, write_end = os.pipe()
    return reader.enter_context(os.fdopen(read_end, "rb")), writer.enter_context(os.fdopen(write_end, "wb"))
