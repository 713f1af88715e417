"""Let a copy of this process work something out, while this one goes on.

The resolver's objects cannot be sent to a worker, but a fork has them already. Only its answer travels.
"""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, NoReturn, TypeVar

from envvars_core.scan.ir import workers

Answer = TypeVar("Answer")


def can_fork() -> bool:
    """The system libraries of macOS do not survive a fork, nor does a lock that another thread holds."""
    return sys.platform == "linux" and threading.active_count() == 1


class Fork(Generic[Answer]):
    """One piece of work in a child process. Starting it raises OSError if the system refuses."""

    def __init__(self, work: Callable[[], Answer]) -> None:
        read_end, write_end = os.pipe()
        self._pipe = os.fdopen(read_end, "rb")
        self._lent = workers.spare_workers()
        try:
            self._pid = os.fork()
            if not self._pid:
                self._serve(work, write_end)
        except OSError:
            self._release()
            raise
        finally:
            os.close(write_end)

    def _serve(self, work: Callable[[], Answer], write_end: int) -> NoReturn:
        try:
            self._pipe.close()
            workers.adopt_workers(self._lent)
            with os.fdopen(write_end, "wb") as pipe:
                pickle.dump(work(), pipe)
        finally:
            # The parent's buffers and exit handlers are not the child's to run. Its workers end with it.
            os._exit(0)

    def answer(self) -> Answer | None:
        """Wait for the answer. There is none if the work raised, or the child died."""
        with suppress(EOFError, pickle.UnpicklingError):
            answer: Answer = pickle.load(self._pipe)
            return answer
        return None

    def close(self) -> None:
        # A program that ignores SIGCHLD has had its child removed already.
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
        self._release()

    def _release(self) -> None:
        """A lent worker may have been left in the middle of a job, so it is not used again."""
        self._pipe.close()
        for worker in self._lent:
            workers.stop_worker(worker)
