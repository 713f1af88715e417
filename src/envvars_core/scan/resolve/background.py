"""Work on a program that another processor can do meanwhile.

The answer must be plain data, and must not depend on what the caller works out in the meantime. Where
no fork can do the work, the caller does it when it asks for the answer.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from envvars_core.model.results import Problem
from envvars_core.scan.ir.forks import Fork, can_fork
from envvars_core.scan.resolve.program import Program
from envvars_core.scan.source.log import Log

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class _Report(Generic[Answer]):
    """An answer, with all that the cache and the user need to know of how a fork came to it."""

    answer: Answer
    log: Log
    module_names: set[str]
    chunks: dict[bytes, bytes]
    problems: dict[str, Problem]
    unreadable: dict[str, Problem]
    has_crashed: bool


@contextmanager
def in_background(
    program: Program, work: Callable[[], Answer], *, is_long: bool
) -> Iterator[Callable[[], Answer]]:
    """Start the work, and give a function that returns its answer. Only long work repays a fork."""
    fork = _start(program, work) if is_long and program.parsers.workers > 1 else None
    if fork is None:
        yield work
        return
    with closing(fork):
        yield partial(_take_over, program, fork, work)


def _start(program: Program, work: Callable[[], Answer]) -> Fork[_Report[Answer]] | None:
    program.parsers.finish()
    with suppress(OSError):
        return Fork(partial(_work_and_report, program, work)) if can_fork() else None
    return None


def _work_and_report(program: Program, work: Callable[[], Answer]) -> _Report[Answer]:
    sources, parsers = program.sources, program.parsers
    sources.next_stage()
    parsers.start_anew()
    return _Report(
        answer=work(),
        log=sources.logs[-1],
        module_names=program.layout.modules.asked,
        chunks=parsers.used,
        problems=program.problems,
        unreadable=sources.problems,
        has_crashed=parsers.crashed,
    )


def _take_over(program: Program, fork: Fork[_Report[Answer]], work: Callable[[], Answer]) -> Answer:
    report = fork.answer()
    if report is None or report.has_crashed:
        # Whatever went wrong happens again here, where it is reported.
        return work()
    program.sources.logs[-1].extend(report.log)
    program.layout.modules.asked |= report.module_names
    program.parsers.take_in(report.chunks)
    program.problems = report.problems | program.problems
    program.sources.problems |= report.unreadable
    return report.answer
