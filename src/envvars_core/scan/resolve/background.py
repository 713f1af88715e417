"""Work on a program that another processor can do meanwhile.

The work needs an evaluator of its own, so that it comes out the same wherever it is done: in a fork, or
else in the caller, at the moment that the answer is needed.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from envvars_core.model.results import Problem
from envvars_core.scan.ir.answers import Usage
from envvars_core.scan.ir.forks import Fork, can_fork
from envvars_core.scan.resolve.program import Program
from envvars_core.scan.source.log import Log

Subject = TypeVar("Subject")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class _Report:
    """An answer, with all that the cache and the user need to know of how a fork came to it."""

    answer: Any
    log: Log
    module_names: set[str]
    usage: Usage
    problems: dict[str, Problem]
    unreadable: dict[str, Problem]
    has_crashed: bool


class Background(Generic[Subject]):
    """An object that is made and used in the background. It has to be closed."""

    def __init__(
        self, program: Program, make: Callable[[], Subject], *, is_long: bool, shares_parsers: bool
    ) -> None:
        """Only long work repays a fork. With `shares_parsers` it gets some of those that are warm."""
        self._program = program
        self._subject = cache(make)
        #: What the subject has asked of the files.
        self.log = Log()
        #: The questions that the subject in this process has not had.
        self._questions: list[Callable[[Subject], Any]] = []
        self._fork: Fork[Callable[[Subject], Any], _Report] | None = None
        self._share = program.parsers.workers // 2
        if is_long and self._share:
            program.parsers.finish()
            with suppress(OSError):
                self._fork = Fork(self._report, lends_workers=shares_parsers) if can_fork() else None
        self._lent = self._share if self._fork and shares_parsers else 0
        program.parsers.workers -= self._lent

    def ask(self, question: Callable[[Subject], Answer]) -> Callable[[], Answer]:
        """Start on a question, and give the function that waits for its answer. Call that before asking more.

        Both the question and the answer must be fit for `pickle`.
        """
        self._questions.append(question)
        if self._fork:
            self._fork.send(question)
        return self._wait

    def close(self) -> None:
        if self._fork:
            self._fork.close()
        self._program.parsers.workers += self._lent
        self._fork, self._lent = None, 0

    def _wait(self) -> Any:
        report = self._fork.receive() if self._fork else None
        if report and not report.has_crashed:
            self._take_in(report)
            return report.answer
        # Whatever went wrong in the fork happens again here, where it is reported.
        self.close()
        questions, self._questions = self._questions, []
        with self._program.sources.logging_to(self.log):
            return [question(self._subject()) for question in questions][-1]

    def _report(self, question: Callable[[Subject], Any]) -> _Report:
        """This runs in the fork."""
        program, sources, parsers = self._program, self._program.sources, self._program.parsers
        sources.next_stage()
        parsers.start_anew(self._share)
        answer = question(self._subject())
        parsers.finish()
        return _Report(
            answer=answer,
            log=sources.logs[-1],
            module_names=program.layout.modules.asked,
            usage=parsers.answers.usage,
            problems=program.problems,
            unreadable=sources.problems,
            has_crashed=parsers.crashed,
        )

    def _take_in(self, report: _Report) -> None:
        program = self._program
        self.log.extend(report.log)
        program.layout.modules.asked |= report.module_names
        program.parsers.answers.take_in(report.usage)
        program.problems = report.problems | program.problems
        program.sources.problems |= report.unreadable
