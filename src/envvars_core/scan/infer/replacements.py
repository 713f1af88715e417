"""The expression that takes the place of an unset variable."""

from collections.abc import Iterator
from dataclasses import dataclass

from envvars_core.scan.infer.default_source import is_supplied
from envvars_core.scan.infer.probe.control import conjuncts, is_only_tested
from envvars_core.scan.infer.probe.run import is_present
from envvars_core.scan.infer.probe.slicing import Form
from envvars_core.scan.infer.probe.terms import (
    Failure,
    Object,
)
from envvars_core.scan.infer.probe.trials import NUMBER, STRANGER, Trials
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import Instance, Lazy, Thunk


@dataclass(frozen=True, slots=True)
class Replacement:
    """An expression that takes the place of the unset variable."""

    expression: Lazy
    value: object
    #: The lookup, `or` or branch that puts it there.
    at: Thunk
    #: False if it may stand for something else, or a condition that is not known has a say.
    is_certain: bool = True

    @property
    def by(self) -> Node:
        return self.at.node


def replacement(trials: Trials) -> Replacement | None:
    """The first that is not empty. Code may replace an empty one, or a marker, in its turn."""
    empty = None
    for candidate in _replacements(trials):
        value = candidate.value
        if value == "":
            empty = empty or candidate
        elif value is not None and not isinstance(value, Failure) and not _is_marker(trials, value):
            return candidate
    return empty


def _is_marker(trials: Trials, value: object) -> bool:
    """`MISSING = object()`, or `class Missing(Enum): TOKEN = 0`."""
    data = value.data if isinstance(value, Object) else None
    if isinstance(data, Instance):
        return len(trials.context.evaluator.objects.enum_members(data.cls)) == 1
    return isinstance(data, Node)


def _replacements(trials: Trials) -> Iterator[Replacement]:
    run = trials.on(None).run
    for at in trials.slice.forms:
        if at in run.values and run.reach(at) is not False and (choice := _choice(trials, at)):
            expression, is_certain = choice
            if not isinstance(expression, Thunk) or not _gives_nothing(trials, expression):
                yield Replacement(expression, run.force(expression), at, is_certain)


def _gives_nothing(trials: Trials, at: Thunk) -> bool:
    """A branch may raise, or leave a name alone that has no value of its own."""
    node = at.node
    if _is_known_to_be_none(node, trials.hit.lookup.node):
        return True
    if node.implied and node.op in (Op.NAME, Op.ATTR):
        return not trials.context.definition(Thunk(node, at.frame))
    return node.op in (Op.NOTHING, Op.RAISE)


def _is_known_to_be_none(node: Node, lookup: Node) -> bool:
    """In `if port is None: port = getenv("PORT") or port`, the earlier value is no default."""
    tests = (test for guard in lookup.guards() for test, holds in conjuncts(guard.condition) if holds)
    return any(
        (test.op, test.value) == (Op.COMPARE, "==")
        and test.left is node
        and (test.right.op, test.right.value) == (Op.CONST, None)
        for test in tests
    )


def _choice(trials: Trials, at: Thunk) -> tuple[Lazy, bool] | None:
    """What an expression gives in place of the unset variable, and whether it surely does."""
    node, run = at.node, trials.on(None).run
    if at == trials.slice.start:
        default = None if trials.hit.lookup.signature.tests else trials.context.default(at, trials.name)
        return (default, True) if default else None
    if at in run.rescued:
        return trials.rescue_value(at), True
    if node.op is Op.OR:
        return _alternative(trials, at)
    return _other_branch(trials, at) if node.op is Op.SELECT else None


def _alternative(trials: Trials, either: Thunk) -> tuple[Lazy, bool] | None:
    node, left = either.node, Thunk(either.node.left, either.frame)
    forms = trials.slice.forms.get(left)
    if not forms or is_only_tested(node) or is_present(node, trials.on(None).run.value(left)) is True:
        return None
    right = Thunk(node.right, either.frame)
    if node.file.language.none_raises:
        # In Python, `text == "1" or other` is a condition and no default.
        return (right, True) if forms & {Form.TEXT, Form.CONVERTED} else None
    # After `.map(|version| format!(...))`, what `unwrap_or` gives need not stand for any text.
    return right, trials.slice.carries(left)


def _other_branch(trials: Trials, select: Thunk) -> tuple[Lazy, bool] | None:
    condition, *sides = (Thunk(arg, select.frame) for arg in select.node.args)
    holds = trials.on(None).run.condition(condition)
    taken = [sides[not holds]] if isinstance(holds, bool) else sides
    others = [side for side in taken if not trials.slice.carries(side)]
    if len(others) != 1:
        return None
    # In a wrapper the text may only steer: `if text is None: return default`, then `return True`.
    in_wrapper = select.node.scope.function in trials.slice.wrappers
    is_default = any(map(trials.slice.carries, sides)) or (in_wrapper and is_supplied(others[0].node))
    return (others[0], isinstance(holds, bool)) if is_default and _is_about_unset(trials, condition) else None


def branches_about_unset(trials: Trials) -> Iterator[tuple[Thunk, Thunk, Thunk]]:
    """Each choice that the variable decides, with the side that is taken if it is unset, and the other."""
    for at in trials.slice.forms:
        if at.node.op is Op.SELECT and not at.node.change:
            condition, *sides = (Thunk(arg, at.frame) for arg in at.node.args)
            holds = trials.on(None).run.condition(condition)
            if isinstance(holds, bool) and _is_about_unset(trials, condition):
                yield at, sides[not holds], sides[holds]


def _is_about_unset(trials: Trials, condition: Thunk) -> bool:
    """Whether a condition comes out otherwise for some text than it does for none."""
    unset = trials.on(None).run.condition(condition)
    texts = (STRANGER, NUMBER, *trials.words())
    return any(trials.on(text).run.condition(condition) != unset for text in texts)
