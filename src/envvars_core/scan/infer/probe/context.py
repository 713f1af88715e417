"""What all runs know of the project: its lookups, and the values that the resolver can give them."""

from collections.abc import Collection, Sequence
from functools import cache

from envvars_core.scan import limits
from envvars_core.scan.infer.probe.control import Control, attempts, is_only_tested
from envvars_core.scan.infer.usage import Usage
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve import containers
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.values import (
    GAP,
    UNKNOWN,
    Instance,
    Lazy,
    PathCondition,
    Table,
    Thunk,
    Value,
    compatible,
    frame_of,
)


class Context:
    """Answers that do not depend on what any variable is set to."""

    def __init__(self, usage: Usage, wrappers: Collection[str]) -> None:
        """`wrappers` are the names of the functions that lead to a lookup."""
        self.usage = usage
        self.evaluator = usage.evaluator
        self.lookups = usage.lookups
        self._wrappers = wrappers
        self.control = cache(Control)
        self.reading_attempts = cache(self._find_reading_attempts)
        self.may_read = cache(self._may_read)
        self.reads_much = cache(self._reads_much)
        self.name_at = cache(self._find_name)
        self.definition = cache(self._find_definition)

    def _is_read(self, node: Node) -> bool:
        return node in self.lookups or node.word in self._wrappers

    def _may_read(self, node: Node) -> bool:
        """Whether an expression has a lookup or a wrapper in it."""
        return self._is_read(node) or any(map(self.may_read, node.args))

    def _reads_much(self, start: Thunk) -> bool:
        """Whether an expression leads to too many lookups. All the reads under a condition ask this."""
        pending, seen, count = [start], {start}, 0
        while pending and count <= limits.PROBE_EARLIER_LOOKUPS:
            at = pending.pop()
            count += at.node in self.lookups
            onward = [Thunk(operand, at.frame) for operand in at.node.args if self.may_read(operand)]
            if at.node.op is Op.CALL and isinstance(result := self.definition(at), Thunk):
                onward.append(result)
            pending += [later for later in onward if later not in seen]
            seen.update(onward)
        return count > limits.PROBE_EARLIER_LOOKUPS

    def _find_reading_attempts(self, scope: Scope) -> set[Node]:
        """The `try` statements that have a read in their body."""
        return {attempt for node in scope.nodes if self._is_read(node) for attempt in attempts(node)}

    def _find_name(self, at: Thunk, branches: PathCondition) -> str | None:
        """The name that a lookup asks for, if it is just one."""
        lookup = self.lookups[at.node]
        try:
            names = {
                n.data for n in lookup.names(self.evaluator, at.frame) if compatible(n.branches, branches)
            }
        except limits.LimitError:
            return None
        name = str(names.pop()) if len(names) == 1 else GAP
        return name if name.strip(GAP) and not lookup.signature.expands else None

    def resolved(self, at: Thunk, branches: PathCondition) -> Value | None:
        """The resolver's value for an expression, if it has just one."""
        values = self.usage.values(at, branches, limits.PROBE_CONSTANT_STEPS)
        if len(values) > 1 and _is_own_state(at):
            values = [value for value in values if _starts_off(value)] or values
        return values[0] if len({(type(value.data), value.data) for value in values}) == 1 else None

    def _find_definition(self, at: Thunk) -> Lazy | None:
        """The expression that a parameter, a name in the same file, or a wrapper's call stands for."""
        node, frame, evaluator = at.node, at.frame, self.evaluator
        if node.op is Op.PARAM:
            return frame.arguments.get(str(node.value)) if frame else None
        if node.op is Op.NAME:
            bindings = evaluator.names.bindings(node)
            if node.implied and node.scope.function:
                # `global SIZE`, on the path that does not assign it.
                bindings = [binding for binding in bindings if binding.scope is not node.scope]
            if len(bindings) != 1 or bindings[0].op is Op.IMPORT:
                return None
            function = bindings[0].scope.function
            return Thunk(bindings[0], frame_of(function, frame) or evaluator.calls.open_frame(function))
        return self._returned(at) if node.op in (Op.CALL, Op.ATTR) else None

    def _returned(self, at: Thunk) -> Thunk | None:
        """No other call is followed, since that would parse much of the project."""
        callee = at.node.callee if at.node.op is Op.CALL else at.node
        is_direct = callee.word in self._wrappers or callee.op in (Op.FUNCTION, Op.PARAM)
        if not is_direct and not _asks_own_object(at):
            return None
        frames = self.evaluator.entered(at.node, at.frame)
        if len(frames) != 1 or not frames[0].scope.result or frames[0].scope.name == "__init__":
            return None
        is_recursive = any(frame.scope is frames[0].scope for frame in list(frames[0].callers())[1:])
        return None if is_recursive else Thunk(frames[0].scope.result, frames[0])

    def default(self, at: Thunk, name: str) -> Lazy | None:
        """What a lookup gives if the variable is unset."""
        lookup = self.lookups[at.node]
        mapping = lookup.receiver
        if mapping and mapping.op is Op.ATTR and at.node.op is Op.CALL:
            mapping = mapping.owner
        beneath = self._beneath(Thunk(mapping, at.frame), name) if mapping else None
        return beneath or lookup.default(self.evaluator, at.frame)

    def _beneath(self, mapping: Thunk, name: str) -> Lazy | None:
        """The entry of another layer: `{**DEFAULTS, **os.environ}`, `ChainMap(os.environ, DEFAULTS)`."""
        if mapping.node.op is Op.NAME and isinstance(defined := self.definition(mapping), Thunk):
            mapping = defined
        for layer in _layers(mapping.node):
            for table in self.evaluator.attempt(Thunk(layer, mapping.frame), limits.PROBE_CONSTANT_STEPS):
                if isinstance(table.data, Table) and (entry := self._entry(table, name)):
                    return entry
        return None

    def _entry(self, table: Value, name: str) -> Lazy | None:
        try:
            entries = containers.entries(self.evaluator, table)
        except limits.LimitError:
            return Value(UNKNOWN)
        for key, value in reversed(entries):
            if [option.data for option in self.evaluator.attempt(key)] == [name]:
                return value
        return None


def _asks_own_object(call: Thunk) -> bool:
    """`self._default()`, where `self` was made at a known place, and so no override is overlooked."""
    node, receiver = call.node, call.node.scope.receiver
    if node.op is not Op.CALL or node.arguments or node.callee.op is not Op.ATTR or not call.frame:
        return False
    own = call.frame.arguments.get(receiver.name) if receiver and node.callee.owner is receiver.node else None
    return isinstance(own, Value) and isinstance(own.data, Instance) and own.data.site is not None


def _is_own_state(at: Thunk) -> bool:
    """`if self._is_overridden:`. What holds for a new object holds until the program changes that."""
    node, receiver = at.node, at.node.scope.receiver
    return node.op is Op.ATTR and bool(receiver and node.owner is receiver.node) and is_only_tested(node)


def _starts_off(value: Value) -> bool:
    """Whether a value is the False that a constructor always stores."""
    written = value.origin.node if value.origin and value.data is False else None
    if written is None or written.scope.name != "__init__":
        return False
    return written.guard is None and any("." in name for name in written.bound)


def _layers(mapping: Node) -> Sequence[Node]:
    if mapping.op is Op.CALL:
        return mapping.arguments if mapping.callee.word == "ChainMap" else ()
    if mapping.op is Op.DICT:
        return [mapping]
    return mapping.args if mapping.op is Op.BINARY else ()
