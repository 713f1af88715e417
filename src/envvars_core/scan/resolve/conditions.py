"""Decide conditions, where that is cheap and safe. When in doubt, both branches are possible.

Only conditions on a function's own arguments are decided. A module's flag may be changed from
outside, and following every call in every condition would parse the whole project.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import (
    ANYTHING,
    BUILTIN_TYPES,
    UNKNOWN,
    Class,
    Frame,
    Instance,
    PathCondition,
    Thunk,
    Value,
    Values,
    compatible,
    given,
    truth,
)

if TYPE_CHECKING:
    from envvars_core.scan.resolve.evaluate import Evaluator


_CHEAP_METHODS = frozenset({"startswith", "endswith", "lower", "upper", "strip", "isupper", "join", "split"})
_CHEAP_CALLS = _CHEAP_METHODS | {"callable", "isinstance", "len", "bool", "str"}
_ALWAYS_CHEAP = frozenset({Op.LOOP_ITEM, Op.LIST, Op.DICT, Op.FUNCTION})
_NEVER_DECIDED = frozenset({Op.UNKNOWN, Op.LOOKUP, Op.LOST, Op.TRY_SUCCEEDS, Op.MAIN})


class Conditions:
    """Evaluates conditions in three-valued logic, and remembers the results."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._verdicts: dict[tuple[Node, Frame | None], Values] = {}
        self._cheap: dict[tuple[Node, Frame | None, bool], bool] = {}

    def verdicts(self, node: Node, frame: Frame | None) -> Values:
        """True, False or UNKNOWN, for each path that leads to the condition."""
        if (node, frame) not in self._verdicts:
            self._verdicts[node, frame] = _simplified(self._decide(node, frame))
        return self._verdicts[node, frame]

    def decided(self, node: Node, frame: Frame | None, branches: PathCondition = frozenset()) -> bool | None:
        """The condition's outcome, if it is the same on all paths that agree with `branches`."""
        outcomes = {v.data for v in self.verdicts(node, frame) if compatible(v.branches, branches)}
        return outcomes == {True} if outcomes in ({True}, {False}) else None

    def may_run(self, site: Thunk, branches: PathCondition = frozenset()) -> bool:
        guard = site.node.guard
        if guard is None:
            return True
        verdicts = self.verdicts(guard, site.frame)
        # A wrapper with many names has as many verdicts, so this stops at the first that answers.
        if any(compatible(v.branches, branches) for v in verdicts if v.data is not False):
            return True
        return not any(compatible(v.branches, branches) for v in verdicts if v.data is False)

    def is_decidable(self, node: Node, frame: Frame | None) -> bool:
        """Whether a condition is of the kind that arguments can decide."""
        return node.op is not Op.WITHIN and self._is_cheap(node, frame, passed=False)

    def _decide(self, node: Node, frame: Frame | None) -> Iterable[Value]:
        if node.op is Op.NOT:
            verdicts = self.verdicts(node.operand, frame)
            return [value if value.data is UNKNOWN else value.holding(not value.data) for value in verdicts]
        if node.op is Op.WITHIN:
            return (Value(True),)
        if node.op in (Op.AND, Op.OR, Op.GUARD):
            return self._combine(node, frame)
        if not self._is_cheap(node, frame, passed=False):
            return ANYTHING
        values = self._evaluator.attempt(Thunk(node, frame), limits.CONDITION_STEPS)
        return [value.holding(_truth(value)) for value in values]

    def _combine(self, node: Node, frame: Frame | None) -> Iterable[Value]:
        decisive = node.op is Op.OR  # the outcome of one operand that settles the whole
        for left in self.verdicts(node.left, frame):
            if left.data is decisive or len(node.args) == 1:
                yield left
                continue
            for right in given(left, self.verdicts(node.right, frame)):
                is_known = right.data is decisive or left.data is not UNKNOWN
                yield right if is_known else right.holding(UNKNOWN)

    def _is_cheap(self, node: Node, frame: Frame | None, passed: bool) -> bool:
        """Whether a node may be evaluated. A module's constant is trusted only if `passed` as an argument."""
        key = (node, frame, passed)
        if key not in self._cheap:
            self._cheap[key] = False  # for a node that depends on itself
            self._cheap[key] = self._compute_cheap(node, frame, passed)
        return self._cheap[key]

    def _compute_cheap(self, node: Node, frame: Frame | None, passed: bool) -> bool:
        if node.op is Op.PARAM:
            bound = frame.arguments.get(str(node.value)) if frame else None
            return not isinstance(bound, Thunk) or self._is_cheap(bound.node, bound.frame, passed=True)
        if node.op in (Op.NAME, Op.IMPORT):
            return passed or self._is_constant_name(node)
        if node.op is Op.ATTR:
            return _is_stable_attribute(node, frame, passed)
        operands = node.arguments if passed and _is_helper_call(node) else _operands_to_check(node)
        return operands is not None and all(self._is_cheap(operand, frame, passed) for operand in operands)

    def _is_constant_name(self, node: Node) -> bool:
        """A variable of a function around it, a constant that the linker supplies, or a built-in type."""
        is_local = node.op is Op.NAME and self._evaluator.names.enclosing(node) is not None
        return is_local or node.keys == ("builtin",) or node.word in (*BUILTIN_TYPES, "type")


def _is_helper_call(node: Node) -> bool:
    """`get(split_key(name))`: what a plain function makes of an argument is as trusty as the argument."""
    return node.op is Op.CALL and node.callee.op is Op.NAME and bool(node.arguments)


def _operands_to_check(node: Node) -> Sequence[Node] | None:
    """The operands that must be cheap for a node to be cheap. None if it never is."""
    if node.op in _ALWAYS_CHEAP:
        return ()
    if node.op is not Op.CALL:
        return None if node.op in _NEVER_DECIDED else node.args
    if node.callee.word in ("tuple", "frozenset") and not node.arguments:
        return ()
    if node.callee.word == "isinstance":
        return [*node.callee.args, *node.arguments[:1]]
    return [*node.callee.args, *node.arguments] if node.callee.word in _CHEAP_CALLS else None


def _is_stable_attribute(node: Node, frame: Frame | None, passed: bool) -> bool:
    """Any code may set an attribute, but in `if self.prefix:` on a known instance it is mostly set once."""
    if node.owner.op is not Op.PARAM:
        return node.owner.op is Op.LOOP_ITEM or (passed and node.owner.op in (Op.NAME, Op.IMPORT))
    receiver = node.scope.receiver
    if frame and receiver and receiver.node is node.owner:
        match frame.arguments.get(receiver.name):
            case Value(data=Class(exact=True) | Instance(cls=Class(exact=True))):
                return True
    return False


def _simplified(outcomes: Iterable[Value]) -> Values:
    """Drop repeats, and the path conditions too if all paths agree."""
    verdicts = list(dict.fromkeys(Value(value.data, value.branches) for value in outcomes))
    if not verdicts or len(verdicts) > limits.CONDITION_PATHS:
        return ANYTHING
    return (Value(verdicts[0].data),) if len({value.data for value in verdicts}) == 1 else verdicts


def _truth(value: Value) -> object:
    # `("A", "B")` is always true, while `["A", "B"]` may have been emptied since it was written.
    node = value.origin.node if value.origin else None
    is_tuple = node and node.op is Op.LIST and node.file.text.startswith("(", node.start)
    if node and is_tuple and any(item.op is not Op.SPREAD for item in node.args):
        return True
    return UNKNOWN if (holds := truth(value.data)) is None else holds
