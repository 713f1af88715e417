"""Work out the possible values of an expression, on demand and without running anything.

Only what a question depends on is looked at, and so only that is ever parsed.
"""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec import structs

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.project.modules import Module
from envvars_core.scan.resolve import changes, containers, reflection, sequences, text
from envvars_core.scan.resolve.calls import Calls
from envvars_core.scan.resolve.conditions import Conditions
from envvars_core.scan.resolve.declared import DeclaredTypes
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.language import Language
from envvars_core.scan.resolve.linker import Linker
from envvars_core.scan.resolve.names import Names
from envvars_core.scan.resolve.objects import Objects
from envvars_core.scan.resolve.program import File, Program
from envvars_core.scan.resolve.references import References
from envvars_core.scan.resolve.values import (
    ANYTHING,
    UNKNOWN,
    Class,
    Entered,
    External,
    Frame,
    Function,
    Instance,
    Items,
    Lazy,
    Spread,
    Table,
    Thunk,
    Value,
    Values,
    check_count,
    distinct,
    flat_map,
    frame_of,
    given,
    is_missing_context,
    is_unknown,
    map_combinations,
    truth,
)

#: What ends the work on one question, and never the scan.
EXHAUSTED = (limits.LimitError, RecursionError, MemoryError)
_PENDING: Values = []
_MAY_ENTER = frozenset({Op.CALL, Op.ATTR, Op.INDEX, Op.CONTAINS, Op.IMPORT})


class Evaluator:
    """An interpreter of the IR whose expressions have sets of values. Its parts call back into it."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.names = Names(self)
        self.types = DeclaredTypes(self)
        self.references = References(self)
        self.calls = Calls(self)
        self.objects = Objects(self)
        self.conditions = Conditions(self)
        self._values: dict[tuple[Node, Frame | None], Values] = {}
        self._steps: dict[tuple[Node, Frame | None], Values] = {}
        #: The steps taken so far.
        self.work = 0
        self._depth = self._allowed = self._circles = 0
        self._linkers: dict[str, Linker] = {}

    def linker(self, file: File) -> Linker:
        return self.linker_of(file.language)

    def linker_of(self, language: Language) -> Linker:
        if language.linkage not in self._linkers:
            self._linkers[language.linkage] = language.linker(self)
        return self._linkers[language.linkage]

    def open_thunk(self, node: Node) -> Thunk:
        """A node, whoever calls the function that it is in."""
        return Thunk(node, self.calls.open_frame(node.scope.function))

    def force(self, lazy: Lazy) -> Values:
        return self.evaluate(lazy.node, lazy.frame) if isinstance(lazy, Thunk) else (lazy,)

    def evaluate(self, node: Node, frame: Frame | None) -> Values:
        """The values of a node. Raises LimitError where a bound cuts the work off."""
        key = (node, frame)
        values = self._values.get(key)
        if values is None:
            # A value that depends on itself adds nothing to itself.
            self._values[key] = _PENDING
            try:
                self._descend()
                values = self._finish(self.step(node, frame), Thunk(node, frame))
            finally:
                self._depth -= 1
                self._values.pop(key, None)
            self._values[key] = values
        elif values is _PENDING:
            self._circles += 1
            return ()
        return values

    def attempt(self, lazy: Lazy, steps: int = limits.STEPS) -> Values:
        """Like `force`, for questions that can live with "unknown" and are worth only so many steps."""
        allowed, self._allowed = self._allowed, self.work + steps
        self._depth += 1
        try:
            return self.force(lazy)
        except (limits.LimitError, RecursionError):
            return ANYTHING
        finally:
            self._allowed = allowed
            self._depth -= 1

    @contextmanager
    def at_most(self, steps: int) -> Iterator[None]:
        """Give the questions inside one budget, past which they raise LimitError."""
        allowed, self._allowed = self._allowed, self.work + steps
        self._depth += 1
        try:
            yield
        finally:
            self._allowed = allowed
            self._depth -= 1

    def make_room(self, *, is_out_of_memory: bool = False) -> None:
        """Between two questions, forget what was worked out if that has come to take much memory."""
        if is_out_of_memory or len(self._values) > limits.KEPT_VALUES:
            self._values.clear()
            self._steps.clear()
            self.conditions = Conditions(self)
            gc.collect()

    def anywhere(self, node: Node) -> Values:
        """The values of a node, whoever calls the function that it is in."""
        return self.attempt(self.open_thunk(node))

    def entered(self, node: Node, frame: Frame | None, *, strict: bool = False) -> list[Frame]:
        """The frames of the project's functions that a call, attribute or subscript runs.

        Where a bound cuts the work off there are none, or with `strict` it raises LimitError.
        """
        frames = []
        try:
            self._descend()
            for value in self.step(node, frame):
                if isinstance(value.data, Entered):
                    frames.append(value.data.frame)
                elif isinstance(value.data, Instance) and value.data.site == Thunk(node, frame):
                    frames += self.objects.constructors(value.data)
        except limits.LimitError:
            if strict:
                raise
            return []
        finally:
            self._depth -= 1
        return frames

    def step(self, node: Node, frame: Frame | None) -> Values:
        """Work out a node as far as the calls that it makes."""
        rule = _RULES.get(node.op)
        if rule is None:
            return ANYTHING
        if node.op not in _MAY_ENTER:
            return rule(self, node, frame)
        if (node, frame) not in self._steps:
            self._steps[node, frame] = rule(self, node, frame)
        return self._steps[node, frame]

    def results(self, values: Values) -> Values:
        """Replace each call that was entered with what it returns."""
        if not any(isinstance(value.data, Entered) for value in values):
            return values
        results: list[Value] = []
        for value in values:
            if not isinstance(value.data, Entered):
                results.append(value)
            elif returned := self.result(value.data.frame):
                results += given(value, returned)
            elif value.missing:
                # A method that only raises is there to be overridden.
                results += given(value, ANYTHING)
        return results

    def result(self, frame: Frame) -> Values:
        recursion = sum(caller.scope is frame.scope for caller in frame.callers())
        if not frame.scope.result or recursion > limits.RECURSIVE_CALLS:
            return ANYTHING
        return self.evaluate(frame.scope.result, frame)

    def binding(self, node: Node, frame: Frame | None = None) -> Values:
        """The values of a node that a name leads to, from code in `frame`."""
        function = node.scope.function
        own = frame_of(function, frame)
        if function is None or own:
            return self.evaluate(node, own)
        values = self.evaluate(node, self.calls.open_frame(function))
        if not function.parameters or self.linker(node.file).shares_locals:
            return values
        # `def register(name): NAMES.append(name)` fills a module's list once for each of its calls.
        is_filled = any(name in function.changed for name in node.bound)
        if is_filled or any(function in value.missing for value in values):
            if self._is_brief:
                raise limits.LimitError  # the search for callers has budgets of its own, which are far larger
            return self.in_known_calls(node, function) or values
        return values

    def in_known_calls(self, node: Node, function: Scope) -> Values:
        """The values of a node in each of the project's calls of its function."""
        sites = map(self.open_thunk, self.references.callers(function))
        frames = [frame for site in sites for frame in self.entered(site.node, site.frame)]
        return [value for frame in frames if frame.scope is function for value in self.evaluate(node, frame)]

    @property
    def _is_brief(self) -> bool:
        """Whether the question at hand has few steps left."""
        return self._allowed - self.work < limits.OWNER_STEPS

    def count_step(self) -> None:
        """For work that evaluates nothing new, and must still end."""
        try:
            self._descend()
        finally:
            self._depth -= 1

    def _descend(self) -> None:
        """Count a step. The caller lowers `_depth` again."""
        if not self._depth:
            self._allowed = self.work + limits.STEPS
        self.work += 1
        self._depth += 1
        if self.work > self._allowed or self._depth > limits.DEPTH:
            raise limits.LimitError

    def _finish(self, values: Values, origin: Thunk) -> Values:
        values = distinct(
            [v if v.origin else Value(v.data, v.branches, v.missing, origin) for v in self.results(values)]
        )
        if len(values) > 1:
            choices = sum(len(value.branches) for value in values)
            self.work += len(values) // limits.VALUES_PER_STEP + choices // limits.CHOICES_PER_STEP
        return values

    def _reference(self, node: Node, frame: Frame | None) -> Values:
        return self.linker(node.file).values(node, frame)

    def _attribute(self, node: Node, frame: Frame | None) -> Values:
        if node.implied:
            return ()
        if self._is_brief:
            owners = self.evaluate(node.owner, frame)  # a brief question stays brief
        else:
            # An object that is too hard to work out is unknown, and its attribute may still be told by name.
            owners = self.attempt(Thunk(node.owner, frame), limits.OWNER_STEPS)
        if all(owner.data is None for owner in owners) and self.types.of(node.owner):
            owners = ANYTHING  # `options: Options | None = None`, and code that was not followed sets it
        return self.attributes(owners, str(node.value), Thunk(node, frame))

    def attributes(self, owners: Values, name: str, site: Thunk) -> Values:
        return flat_map(owners, lambda owner: self.objects.attribute(owner, name, site))

    def module_member(self, module: Module, name: str, site: Thunk) -> Values:
        if values := [value for node in self.names.member(module, name) for value in self.binding(node)]:
            return values
        if child := self.program.layout.modules.child(module, name):
            return (Value(child),)
        if module.namespace:
            return (Value(External(f"{module.namespace}.{name}")),)
        hooks = [hook for node in self.names.member(module, "__getattr__")[:1] for hook in self.binding(node)]
        return self.calls.apply_all(hooks, [Value(name)], site) or ANYTHING

    def _parameter(self, node: Node, frame: Frame | None) -> Values:
        if frame is None:
            return ANYTHING
        argument = frame.arguments.get(str(node.value))
        unknown = Value(UNKNOWN, missing=frozenset([frame.missing] if frame.missing else []))
        values = (unknown,) if argument is None else self.force(argument)
        if not any(map(_is_beyond_callers, values)):
            return values
        allowed = reflection.possible_values(self, node.scope.parameter(node.value).annotation)
        return [
            structs.replace(value, branches=frozenset({((node, frame), number)}))
            for number, value in enumerate(allowed)
        ] or values

    def _select(self, node: Node, frame: Frame | None) -> Values:
        if node.change:
            return changes.values(self, node, frame)
        condition, then, otherwise = node.args
        values: list[Value] = []
        for verdict in self.conditions.verdicts(condition, frame):
            for side, taken in ((then, True), (otherwise, False)):
                context = Value(None, verdict.branches)
                if verdict.data is UNKNOWN and Op.NOTHING not in (then.op, otherwise.op):
                    context = Value(None, verdict.branches | {((condition, frame), int(taken))})
                if verdict.data in (taken, UNKNOWN):
                    values += self._given(context, self.evaluate(side, frame))
        return values

    def _given(self, context: Value, values: Values) -> list[Value]:
        """Each outcome of a condition is paired with each value, and most pairs are dropped."""
        if context.branches and len(values) > limits.VALUES_PER_STEP:
            self.work += len(values) * len(context.branches) // limits.CHOICES_PER_STEP
            self.count_step()
        return given(context, values)

    def _short_circuit(self, node: Node, frame: Frame | None) -> Values:
        values: list[Value] = []
        stops = node.op is Op.OR
        for left in self.evaluate(node.left, frame):
            holds = truth(left.data)
            if holds is stops or (holds is None and stops):
                values.append(left)
            if holds is not stops:
                values += self._given(Value(None, left.branches), self.evaluate(node.right, frame))
        return values

    def _test(self, node: Node, frame: Frame | None) -> Values:
        return self.conditions.verdicts(node, frame)

    def _contains(self, node: Node, frame: Frame | None) -> Values:
        return containers.contains(self, Thunk(node, frame))

    def _index(self, node: Node, frame: Frame | None) -> Values:
        return containers.index(self, Thunk(node, frame))

    def _loop_item(self, node: Node, frame: Frame | None) -> Values:
        values: list[Value] = []
        for option, collection in enumerate(self.evaluate(node.operand, frame)):
            for position, item in enumerate(containers.elements(self, collection)[0]):
                branches = collection.branches | {((node, frame), sequences.round_number(option, position))}
                values += given(Value(None, branches, collection.missing), self.force(item))
                check_count(len(values))
        return values

    def _operate(self, node: Node, frame: Frame | None) -> Values:
        circles = self._circles
        operands = (self.evaluate(arg, frame) for arg in node.args)
        values = map_combinations(operands, lambda data: text.operate(self, node, data))
        if self._circles == circles:
            return values
        # `self.count += 1` has no last value.
        return [value.holding(UNKNOWN) if type(value.data) is int else value for value in values]

    def _list(self, node: Node, frame: Frame | None) -> Values:
        parts = [Spread(Thunk(a.operand, frame)) if a.op is Op.SPREAD else Thunk(a, frame) for a in node.args]
        is_comprehension = node.op is Op.COLLECT and node.value is not None and len(parts) == 1
        comprehension = Thunk(node, frame) if is_comprehension and node.operand.op is Op.SELECT else None
        return (Value(Items(parts, node.op is Op.LIST, comprehension)),)

    def _dict(self, node: Node, frame: Frame | None) -> Values:
        parts = [
            Spread(Thunk(value, frame)) if key.op is Op.NOTHING else (Thunk(key, frame), Thunk(value, frame))
            for key, value in node.pairs
        ]
        return (Value(Table(parts)),)


def _is_beyond_callers(value: Value) -> bool:
    """Whether a value is unknown and no caller can tell. Its annotation still may."""
    return is_unknown(value.data) and not any(map(is_missing_context, value.missing))


_RULES: dict[Op, Callable[[Evaluator, Node, Frame | None], Values]] = {
    Op.NOTHING: lambda self, node, frame: (),
    Op.RAISE: lambda self, node, frame: (),
    Op.CONST: lambda self, node, frame: (Value(node.value),),
    Op.FUNCTION: lambda self, node, frame: (Value(Function(node.defined, frame)),),
    Op.CLASS: lambda self, node, frame: (Value(Class(node.defined, frame)),),
    Op.CALL: lambda self, node, frame: self.calls.call(Thunk(node, frame)),
    Op.CONVERT: lambda self, node, frame: self.evaluate(node.operand, frame),
    Op.NAME: Evaluator._reference,
    Op.IMPORT: Evaluator._reference,
    Op.ATTR: Evaluator._attribute,
    Op.PARAM: Evaluator._parameter,
    Op.SELECT: Evaluator._select,
    Op.AND: Evaluator._short_circuit,
    Op.OR: Evaluator._short_circuit,
    Op.NOT: Evaluator._test,
    Op.COMPARE: Evaluator._operate,
    Op.CONTAINS: Evaluator._contains,
    Op.INDEX: Evaluator._index,
    Op.LOOP_ITEM: Evaluator._loop_item,
    Op.BINARY: Evaluator._operate,
    Op.TEXT: Evaluator._operate,
    Op.LIST: Evaluator._list,
    Op.COLLECT: Evaluator._list,
    Op.DICT: Evaluator._dict,
}
