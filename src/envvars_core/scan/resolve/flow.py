"""Follow a value through the code, and return it only to the calls that passed it in.

Otherwise `convert(os.environ)` would make the environment of whatever any other call of `convert` gives.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.graph import Node, Scope

if TYPE_CHECKING:
    from envvars_core.scan.resolve.evaluate import Evaluator

#: What is known of the value at a node.
Label = TypeVar("Label")


class Step(NamedTuple, Generic[Label]):
    """A value goes from one node to the next."""

    source: tuple[Node, Label] | None
    target: tuple[Node, Label]
    #: The parameter through which it came into the target's function. None if it is there in every call.
    entry: tuple[Node, Label] | None


class Returns(Generic[Label]):
    """Summarises each function once: which parameters reach its result, and which calls fill them."""

    def __init__(self, evaluator: Evaluator, callers: Callable[[Scope], Iterable[Node]]) -> None:
        self._evaluator = evaluator
        self._callers = callers
        #: For each parameter, the steps by which the value is passed to it, with the call.
        self._calls: dict[tuple[Node, Label], list[tuple[Node, Step[Label]]]] = defaultdict(list)
        self._results: dict[tuple[Node, Label], list[tuple[Node, Label]]] = defaultdict(list)

    def onward(self, last: Step[Label], successors: Iterable[tuple[Node, Label]]) -> Iterator[Step[Label]]:
        """The steps to a node's successors, and those back to calls that they make possible."""
        node = last.target[0]
        for target in successors:
            calls = self._passing(node, target[0].scope) if target[0].op is Op.PARAM else []
            entry = last.entry if target[0].scope is node.scope else None
            yield Step(last.target, target, target if calls else entry)
            for call in calls:
                self._calls[target].append((call, last))
                yield from (Step(result, (call, result[1]), last.entry) for result in self._results[target])

    def back(self, last: Step[Label]) -> list[Step[Label]]:
        """The steps from a function's result to its calls."""
        result, (node, label) = last.target, last.target
        if node.scope.result is not node:
            return []
        if last.entry is None:
            return [Step(result, (call, label), None) for call in self._callers(node.scope)]
        self._results[last.entry].append(result)
        return [Step(result, (call, label), passed.entry) for call, passed in self._calls[last.entry]]

    def _passing(self, argument: Node, function: Scope) -> list[Node]:
        """The calls that pass a node to a function. A parameter's default has none."""
        calls = [user for user in argument.users if user.op is Op.CALL and argument in user.arguments]
        return [call for call in calls if call.callee.word == function.name or self._enters(call, function)]

    def _enters(self, call: Node, function: Scope) -> bool:
        frames = self._evaluator.entered(call, self._evaluator.open_thunk(call).frame)
        return any(frame.scope is function for frame in frames)


class Flow:
    """The nodes that the values of some nodes may reach unchanged."""

    def __init__(
        self,
        evaluator: Evaluator,
        successors: Callable[[Node], Iterable[Node]],
        callers: Callable[[Scope], Iterable[Node]],
    ) -> None:
        self._successors = successors
        self._returns = Returns[None](evaluator, callers)
        self.is_cut_short = False

    def reached(self, sources: Iterable[Node], stops_at: Callable[[Step[None]], bool]) -> list[Node]:
        """The sources and all that they reach, the nearest first. `stops_at` may end the search early."""
        steps = [Step(None, (node, None), None) for node in dict.fromkeys(sources)]
        known = {(step.target, step.entry) for step in steps}
        for last in steps:
            if stops_at(last):
                self.is_cut_short = True
                break
            successors = [(node, None) for node in self._successors(last.target[0])]
            for step in (*self._returns.onward(last, successors), *self._returns.back(last)):
                if (step.target, step.entry) not in known:
                    known.add((step.target, step.entry))
                    steps.append(step)
        return list(dict.fromkeys(step.target[0] for step in steps))
