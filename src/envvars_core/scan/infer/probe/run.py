"""One run: the value of any expression, on demand, with some variables set and others unset."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from envvars_core.model.results import ValueType
from envvars_core.scan import limits
from envvars_core.scan.infer.probe import terms
from envvars_core.scan.infer.probe.context import Context
from envvars_core.scan.infer.probe.control import attempts, is_only_tested, polarity, with_callers
from envvars_core.scan.infer.probe.exceptions import raised_by
from envvars_core.scan.infer.probe.expressions import Expressions
from envvars_core.scan.infer.probe.slicing import Slice
from envvars_core.scan.infer.probe.terms import Failure, Symbol, Text, as_condition, conjunction, symbol
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.lookup import Signature
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import PathCondition, Thunk, loop_rounds

#: What a branch gives that adds nothing to a list.
_NO_VALUE = Symbol(0)
#: A value that is being worked out. If it turns out to depend on itself, it is not known.
_PENDING = Symbol(1)
_ABSENT = object()


@dataclass
class Subject:
    """What the runs of one lookup share."""

    context: Context
    slice: Slice
    name: str
    branches: PathCondition
    #: The outcomes that conditions must have for the lookup to run.
    given: dict[Thunk, bool] = field(default_factory=dict)
    #: The values that are the same in every run.
    constants: dict[Thunk, object] = field(default_factory=dict)
    steps: int = 0


class Run(Expressions):
    """Control flow and lookups. A variable that `environment` does not name has an unknown value."""

    def __init__(self, subject: Subject, environment: Mapping[str, str | None]) -> None:
        super().__init__(subject.context, subject.branches)
        self._subject = subject
        self._environment = environment
        self.values: dict[Thunk, object] = {}
        #: The values of the `try` statements and calls that have caught a failure.
        self.rescued: dict[Thunk, object] = {}
        #: The variables that were asked for, in order.
        self.consulted: dict[str, Thunk] = {}
        self._items: dict[Thunk, object] = {}
        self._depth = 0
        #: How often a value was used that may differ between runs.
        self._varying = 0

    def value(self, at: Thunk) -> object:
        subject = self._subject
        value = subject.constants.get(at, _ABSENT)
        if value is not _ABSENT:
            return value
        value = self.values.get(at, _ABSENT)
        if value is not _ABSENT:
            self._varying += 1
            return symbol(at) if value is _PENDING else value
        subject.steps += 1
        if subject.steps > limits.PROBE_STEPS or self._depth > limits.PROBE_DEPTH:
            raise limits.LimitError
        before = self._varying
        self.values[at] = _PENDING
        self._depth += 1
        value = self.values[at] = self._compute(at)
        self._depth -= 1
        if self._varying == before and at not in subject.slice.forms:
            subject.constants[at] = value
        return value

    def _compute(self, at: Thunk) -> object:
        node = at.node
        if at in self.rescued:
            self._varying += 1
            return self.rescued[at]
        if node in self.context.lookups:
            return self._look_up(at)
        if source := self._subject.slice.sources.get(at):
            return self.value(source)
        if len(self.consulted) > limits.FALLBACK_CANDIDATES + 1 and node.op is Op.NAME and node.implied:
            # Each of many branches may have set the name before. Their values are not worked out.
            self._varying += 1
            return symbol(at)
        rule = _RULES.get(node.op)
        if rule:
            return rule(self, at)
        return self._unrelated(at) if self._is_unrelated(at) else self.expression(at)

    def _is_unrelated(self, at: Thunk) -> bool:
        """Whether an expression is about the program's state, which may change and is costly to work out."""
        node = at.node
        if node.op is Op.CONST or self.is_in_slice(at) or self.context.may_read(node):
            return False
        if (at.frame and at.frame.site) or node.scope.function in self._subject.slice.wrappers:
            return False
        return is_only_tested(node) or _is_of_parameter(node)

    def _unrelated(self, at: Thunk) -> object:
        conditions = self.context.evaluator.conditions
        decided = conditions.decided(at.node, at.frame, self.branches) if is_only_tested(at.node) else None
        return symbol(at) if decided is None else decided

    def is_in_slice(self, at: Thunk) -> bool:
        return at in self._subject.slice.forms

    def fail(self, at: Thunk, exception: str) -> Failure:
        self._varying += 1
        self.failures.setdefault(at, (exception, self.reach(at)))
        return Failure(exception)

    # Conditions

    def condition(self, at: Thunk) -> object:
        """True, False, a symbol or a failure."""
        given = self._subject.given.get(at)
        return as_condition(self.value(at)) if given is None else given

    def reach(self, at: Thunk) -> object:
        """The condition under which an expression runs."""
        if not at.frame or not at.frame.site:
            return conjunction(True, self.value(Thunk(at.node.guard, at.frame))) if at.node.guard else True
        reached: object = True
        for site in reversed(with_callers(at)):
            if site.node.guard and reached is not False:
                reached = conjunction(reached, self.value(Thunk(site.node.guard, site.frame)))
        return reached

    def _guard(self, at: Thunk) -> object:
        node = at.node
        outer = self.value(Thunk(node.right, at.frame)) if len(node.args) > 1 else True
        if outer is False:
            return False
        holds = self.condition(Thunk(node.condition, at.frame))
        # After `if not other: raise`, all code is guarded by `other`. Take that check to have passed.
        if isinstance(holds, Symbol):
            fatal = self.context.control(node.scope).fatal
            if polarity(node.condition, False) in fatal and polarity(node.condition) not in fatal:
                return outer
        return conjunction(outer, holds)

    def _attempt(self, at: Thunk) -> object:
        self._varying += 1
        is_watched = at.node in self._subject.slice.attempts
        return is_watched or at.node in self.context.reading_attempts(at.node.scope) or symbol(at)

    def _select(self, at: Thunk) -> object:
        condition, then, otherwise = (Thunk(arg, at.frame) for arg in at.node.args)
        holds = self.condition(condition)
        if isinstance(holds, bool):
            return self.value(then if holds else otherwise)
        if isinstance(holds, Failure):
            return holds
        sides = [self.value(then), self.value(otherwise)]
        # Where branches meet, one that has no value is never used.
        if at.node.implied and _NO_VALUE in sides:
            return sides[sides[0] == _NO_VALUE]
        return terms.fork(holds, *sides)

    def _short_circuit(self, at: Thunk) -> object:
        left, right = Thunk(at.node.left, at.frame), Thunk(at.node.right, at.frame)
        stops = at.node.op is Op.OR
        if (given := self._subject.given.get(left)) is not None:
            return self.value(left if given is stops else right)

        def choose(value: object) -> object:
            holds = is_present(at.node, value)
            if isinstance(holds, bool):
                return value if holds is stops else self.value(right)
            return terms.fork(holds, *((value, self.value(right)) if stops else (self.value(right), False)))

        return terms.lift(choose, [self.value(left)])

    def _raise(self, at: Thunk) -> object:
        is_in_try = any(attempts(site.node) for site in with_callers(at))
        return self.fail(at, raised_by(self.context.evaluator, at, with_bases=is_in_try))

    # Lookups

    def _look_up(self, at: Thunk) -> object:
        self._varying += 1
        subject, signature = self._subject, self.context.lookups[at.node].signature
        name = subject.name if at == subject.slice.start else self.context.name_at(at, self.branches)
        if name is None:
            return symbol(at)
        self.consulted.setdefault(name, at)
        if name not in self._environment:
            return symbol(at)
        text = self._environment[name]
        if signature.tests:
            return text is not None
        if text is not None:
            return self.apply(
                at, partial(self.operations.convert, at.node, _type_of(at.node, signature)), Text(text)
            )
        if default := self.context.default(at, name):
            return self.force(default)
        return self.fail(at, "KeyError") if signature.raises else None

    # Loops

    def _is_pinned(self, item: Thunk) -> bool:
        """Whether a loop supplies the name. Only the round that does so is looked at."""
        return any(loop is item.node for loop, _ in loop_rounds(self.branches))

    def _loop_item(self, at: Thunk) -> object:
        if self._is_pinned(at):
            return self.resolved(at)
        self._varying += 1
        if at in self._items:
            return self._items[at]
        collection = self.value(Thunk(at.node.operand, at.frame))
        return (
            collection[0]
            if isinstance(collection, tuple) and len(collection) == 1
            else symbol(at, collection)
        )

    def _loop_runs(self, at: Thunk) -> object:
        loop = self.context.control(at.node.scope).loops.get(at.node)
        if loop is None:
            return self.expression(at)
        item = Thunk(loop, at.frame)
        if self._is_pinned(item) and loop.operand.op is not Op.COLLECT:
            return True
        collection = self.value(Thunk(loop.operand, at.frame))
        return bool(collection) if isinstance(collection, tuple) else self._is_pinned(item) or symbol(at)

    def _open_loops(self, at: Thunk, outside: Node | None) -> list[Thunk]:
        control = self.context.control(at.node.scope)
        skipped = control.loops_around(outside) if outside else []
        loops = [Thunk(loop, at.frame) for loop in control.loops_around(at.node) if loop not in skipped]
        return [loop for loop in loops if not self._is_pinned(loop)]

    def rounds(self, at: Thunk, outside: Node | None = None) -> Iterator[bool]:
        """Go through the rounds of the one loop around an expression. Yields whether they are exact."""
        loops = self._open_loops(at, outside)
        collection = self.value(Thunk(loops[0].node.operand, at.frame)) if len(loops) == 1 else None
        if not isinstance(collection, tuple) or len(collection) > limits.PROBE_LOOP_ITEMS:
            yield not loops
            return
        values, loop = self.values, loops[0]
        # What was worked out inside the loop, or in calls from it, holds for one round only.
        lasting = {key: value for key, value in values.items() if not self._is_inside(key, loop)}
        for item in collection:
            self.values, self._items[loop] = dict(lasting), item
            yield True
        self._items.pop(loop, None)
        self.values = values

    def _is_inside(self, at: Thunk, loop: Thunk) -> bool:
        control = self.context.control(loop.node.scope)
        sites = [site.node for site in with_callers(at) if site.frame is loop.frame]
        return (
            at == loop
            or at.node.op is Op.GUARD
            or any(loop.node in control.loops_around(site) for site in sites)
        )

    def _collect(self, at: Thunk) -> object:
        items: list[object] = []
        is_exact = True
        for node in at.node.args:
            part = Thunk(node, at.frame)
            for exact in self.rounds(part, at.node):
                added = self.items(part)
                is_exact &= exact and added is not None
                items += [self.value(part)] if added is None else added
        return _collected(at, [item for item in items if item != _NO_VALUE], is_exact=is_exact)


def _collected(at: Thunk, items: list[object], *, is_exact: bool) -> object:
    if failures := [item for item in items if isinstance(item, Failure)]:
        return failures[0]
    is_exact = is_exact and not any(isinstance(item, terms.Fork) for item in items)
    return tuple(items) if is_exact else symbol(at, *items)


def _is_of_parameter(node: Node) -> bool:
    """`options.jobs` in a function whose caller is not known. `self.URL` is a constant."""
    root = node
    while root.op is Op.ATTR:
        root = root.owner
    return root is not node and root.op is Op.PARAM and not node.word.isupper()


def _type_of(lookup: Node, signature: Signature) -> ValueType | None:
    """A native getter that takes a default, `GetEnv("JOBS", 4)`, converts to the default's type."""
    is_generic = bool(signature.default) and not lookup.file.language.none_raises
    return signature.type or (None if is_generic else "str")


def is_present(operator: Node, value: object) -> object:
    """How the left side of an AND or OR comes out. Outside Python, `0` and `""` are present too."""
    if operator.file.language.none_raises or not terms.is_known(value):
        return as_condition(value)
    return value is not None and (operator.op is Op.OR or value not in (False, 0))


_RULES: dict[Op, Callable[[Run, Thunk], object]] = {
    Op.NOTHING: lambda run, at: _NO_VALUE,
    Op.WITHIN: lambda run, at: True,
    Op.NOT: lambda run, at: terms.negation(run.condition(Thunk(at.node.operand, at.frame))),
    Op.GUARD: Run._guard,
    Op.TRY_SUCCEEDS: Run._attempt,
    Op.SELECT: Run._select,
    Op.AND: Run._short_circuit,
    Op.OR: Run._short_circuit,
    Op.RAISE: Run._raise,
    Op.LOOP_ITEM: Run._loop_item,
    Op.UNKNOWN: Run._loop_runs,
    Op.COLLECT: Run._collect,
}
