"""`#if` in code that is parsed without its directives. The branches are still alternatives."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from envvars_core.scan import limits
from envvars_core.scan.languages.native.brackets import Span, blank


@dataclass(eq=False)
class Conditional:
    """An `#if`. Without an `#else`, its last branch is empty."""

    #: Where each of its directives starts.
    directives: list[int] = field(default_factory=list)
    has_else: bool = False

    @property
    def branches(self) -> list[Span]:
        starts = self.directives if self.has_else else [*self.directives, self.directives[-1]]
        return list(pairwise(starts))


def conditionals(lines: Sequence[re.Match[str]]) -> list[Conditional]:
    """The complete `#if`s among some directives, each before those inside it."""
    complete, opened = [], []
    for line in lines:
        if line[1].startswith("if"):
            opened.append(Conditional([line.start()]))
        elif opened and line[1].startswith(("el", "endif")):
            opened[-1].directives.append(line.start())
            opened[-1].has_else |= line[1] == "else"
            if line[1] == "endif":
                complete.append(opened.pop())
    return sorted(complete, key=lambda conditional: conditional.directives[0])


class Nesting:
    """Where an offset lies among some `#if`s."""

    def __init__(self, candidates: Sequence[Conditional]) -> None:
        self._directives = sorted(at for conditional in candidates for at in conditional.directives)
        self._starts = sorted(conditional.directives[0] for conditional in candidates)
        self._ends = sorted(conditional.directives[-1] for conditional in candidates)

    def depth(self, at: int) -> int:
        return bisect(self._starts, at) - bisect(self._ends, at)

    def section(self, at: int) -> int:
        """The same for offsets that have no directive between them."""
        return bisect(self._directives, at)


def directly_in(code: str, span: Span, candidates: Sequence[Conditional]) -> list[Conditional]:
    """The `#if`s that have a directive in a span, and outside the brackets in it."""
    inside, done, depth = [], span[0], 0
    firsts = ((min((at for at in c.directives if at >= span[0]), default=span[1]), c) for c in candidates)
    for at, conditional in sorted((pair for pair in firsts if pair[0] < span[1]), key=lambda pair: pair[0]):
        between, done = code[done:at], at
        depth += sum(map(between.count, "({")) - sum(map(between.count, ")}"))
        if not depth:
            inside.append(conditional)
    return [conditional for conditional in candidates if conditional in inside]


def readings(code: str, choices: Sequence[Conditional]) -> Iterator[str]:
    """The code with one branch of each `#if` left in, until every branch has had its turn."""
    waiting = {branch for conditional in choices for branch in conditional.branches}
    for _ in range(limits.C_CONDITIONAL_READINGS):
        yield _without(code, _choose(choices, waiting))
        if not waiting:
            return
    yield code


def _choose(choices: Sequence[Conditional], waiting: set[Span]) -> list[Span]:
    """The branches to leave out, so that some that are waiting stay. Those then wait no longer."""
    dropped: list[Span] = []
    for conditional in choices:
        branches = conditional.branches
        if not any(_holds(outer, branches[0]) for outer in dropped):
            needed = (branch for branch in branches if any(_holds(branch, other) for other in waiting))
            kept = next(needed, branches[0])
            waiting.discard(kept)
            dropped += [branch for branch in branches if branch != kept]
    return sorted(dropped)


def _holds(outer: Span, inner: Span) -> bool:
    return outer == inner or outer[0] < inner[0] < outer[1]


def _without(code: str, spans: list[Span]) -> str:
    parts, done = [], 0
    for start, end in spans:
        parts += [code[done:start], blank(code[start:end])]
        done = end
    return "".join([*parts, code[done:]])
