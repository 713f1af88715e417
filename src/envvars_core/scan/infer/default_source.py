"""The default as it is written: the expression that the variable's own declaration supplies."""

from collections.abc import Iterator
from dataclasses import dataclass

from envvars_core.scan import limits
from envvars_core.scan.infer.probe.run import is_present
from envvars_core.scan.infer.probe.trials import Trials
from envvars_core.scan.infer.usage import TIDYING
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import Lazy, Thunk, Value


@dataclass(frozen=True, slots=True)
class Source:
    """`is_local` says that the text has a local name or a parameter in it."""

    text: str
    is_local: bool = False


def is_supplied(node: Node) -> bool:
    """Whether a wrapper has a value from its caller: `default`, `self.default`, `default()`."""
    if node.op is Op.SELECT and not node.implied:
        return all(map(is_supplied, node.args[1:]))  # `default() if callable(default) else default`
    if node.op is Op.CALL and not node.arguments:
        node = node.callee
    return node.op is Op.PARAM or (node.op is Op.ATTR and node.owner.op is Op.PARAM)


def source_of(trials: Trials, expression: Lazy) -> Source | None:
    at: Lazy | None = expression
    for _ in range(limits.DEFAULT_SOURCE_STEPS):
        if isinstance(at, Value):
            at = at.origin
        if at is None:
            return None
        earlier = _earlier(trials, at)
        if earlier is None:
            return _factory(trials, at) or _written(trials, at)
        at = earlier
    return None


def _is_in_wrapper(trials: Trials, node: Node) -> bool:
    """A helper such as `self._default()` is a part of the wrapper that calls it."""
    function, wrappers = node.scope.function, trials.slice.wrappers
    if function is None or not function.receiver or function is trials.hit.place.scope.function:
        return function in wrappers
    return any(wrapper and wrapper.owner is function.owner for wrapper in wrappers)


def _earlier(trials: Trials, written: Thunk) -> Lazy | None:
    """The expression from which this one has its value, if that is nearer to the declaration."""
    node, context, at = written.node, trials.context, Thunk(written.node, written.frame)
    if node in context.lookups:
        name = context.name_at(at, trials.hit.name.branches) or ""
        return context.default(at, name) if name in (trials.name, *trials.others_unset) else None
    if node.op in (Op.SELECT, Op.OR) and (side := _taken(trials, at)):
        return side
    if (definition := context.definition(at)) and _is_transparent(trials, at, definition):
        return definition
    return _stored(trials, at) or _inner(trials, at)


def _stored(trials: Trials, at: Thunk) -> Thunk | None:
    value = trials.context.resolved(at, trials.hit.name.branches) if _is_stored(at.node) else None
    return value.origin if value and value.origin and value.origin.node is not at.node else None


def _taken(trials: Trials, at: Thunk) -> Thunk | None:
    node, run, first = at.node, trials.on(None).run, Thunk(at.node.left, at.frame)
    if node.op is Op.OR:
        holds, sides = is_present(node, run.value(first)), node.args
    else:
        holds, sides = run.condition(first), node.args[1:]
    return Thunk(sides[not holds], at.frame) if isinstance(holds, bool) else None


def _is_transparent(trials: Trials, at: Thunk, definition: Lazy) -> bool:
    """A module's constant is shown by its name, and a function by its call."""
    node, context = at.node, trials.context
    if (
        node.op is Op.PARAM
        or node.implied
        or (node.op is Op.NAME and context.evaluator.names.enclosing(node))
    ):
        return True
    if not isinstance(definition, Thunk):
        return False
    is_own_method = _is_in_wrapper(trials, node) and definition.node.scope.owner is not None
    if node.op is Op.CALL and (is_own_method or not definition.node.scope.name):
        return True
    return bool(trials.others_unset) and _is_fallback(trials, at, definition)


def _is_fallback(trials: Trials, at: Thunk, definition: Thunk) -> bool:
    """Another variable's read leads on to that one's default."""
    is_known = isinstance(trials.on(None).run.value(at), str | int | float)
    return trials.context.may_read(at.node) or (is_known and trials.context.may_read(definition.node))


def _inner(trials: Trials, at: Thunk) -> Thunk | None:
    """What a wrapper's body makes its default from, or the fallback inside a conversion."""
    node = at.node
    if _is_in_wrapper(trials, node):
        return None if node.op is not Op.SELECT and is_supplied(node) else _only_supplied(trials, at)
    operand = _converted(trials, at)
    if operand is None:
        return None
    is_implicit = (node.start, node.end) == (operand.start, operand.end)
    return Thunk(operand, at.frame) if is_implicit or trials.context.may_read(operand) else None


def _only_supplied(trials: Trials, at: Thunk) -> Thunk | None:
    parts = [Thunk(part, at.frame) for part in _supplied_parts(at.node)]
    by_name = {part.node.value: part for part in parts if not _is_name(trials, part)}
    return by_name.popitem()[1] if len(by_name) == 1 else None


def _is_name(trials: Trials, at: Thunk) -> bool:
    value = trials.on(None).run.value(at)
    return isinstance(value, str) and bool(value) and value.upper() in trials.name.upper()


def _supplied_parts(node: Node) -> Iterator[Node]:
    """The parameters whose value an expression may hand on: `config.get(name, default)`, `cast(default)`."""
    if node.op not in (Op.CALL, Op.SELECT) and is_supplied(node):
        yield node
    elif node.op is Op.CALL and (node.callee.word, len(node.arguments)) in (("get", 2), ("getattr", 3)):
        yield from _supplied_parts(node.arguments[-1])
    elif node.op is Op.CALL and len(node.arguments) <= 1 and not node.callee.word.startswith("get"):
        yield from _supplied_parts(node.args[-1])
    elif node.op in (Op.SELECT, Op.OR, Op.CONVERT):
        for operand in node.args[node.op is Op.SELECT :]:
            yield from _supplied_parts(operand)


def _converted(trials: Trials, at: Thunk) -> Node | None:
    node = at.node
    if node.op is not Op.CALL:
        return node.operand if node.op is Op.CONVERT else None
    if not node.arguments and node.callee.op is Op.ATTR and node.callee.word in TIDYING:
        return node.callee.owner
    converts = len(node.arguments) == 1 and trials.context.usage.converter(at, trials.hit.name.branches)
    return node.arguments[0] if converts else None


def _is_stored(node: Node) -> bool:
    """Whether a value is written elsewhere, and only fetched here: `row[1]`, `spec.get("default")`."""
    if node.op is Op.CALL:
        is_get = node.callee.word == "get" and node.callee.op is Op.ATTR
        return is_get and node.callee.owner.op in (Op.PARAM, Op.LOOP_ITEM, Op.INDEX)
    is_field = node.op is Op.ATTR and node.owner.op in (Op.PARAM, Op.LOOP_ITEM)
    return is_field or node.op in (Op.LOOP_ITEM, Op.INDEX)


def _factory(trials: Trials, at: Thunk) -> Source | None:
    """A wrapper calls the function that it was given: `getenv(name) or make_default()`."""
    if at.node.op is Op.CALL and is_supplied(at.node) and _is_in_wrapper(trials, at.node):
        callee = source_of(trials, Thunk(at.node.callee, at.frame))
        return callee and Source(f"{callee.text}()", callee.is_local)
    return None


def _written(trials: Trials, at: Thunk) -> Source | None:
    """An expression's text. A merge of branches or a `def` is shown as the caller names it."""
    node = at.node
    if _is_in_wrapper(trials, node) and node.op not in (Op.CONST, Op.NAME):
        return None
    if node.op is Op.CONST and at.frame and at.frame.site and _is_result(node):
        return None
    if node.op is Op.PARAM:
        return Source(str(node.value).partition("'")[0], is_local=True)  # native locals are numbered: size'1
    if node.implied or (node.op is Op.FUNCTION and node.defined.name):
        is_local = node.scope.function is not None
        return Source(node.file.excerpt(*at.span), is_local) if at.span else None
    return Source(node.text, _has_local(trials, node, node)) if node.text else None


def _is_result(constant: Node) -> bool:
    """`if text is None: return False` is part of a helper's body."""
    return isinstance(constant.value, bool) and any(user.implied for user in constant.users)


def _has_local(trials: Trials, node: Node, whole: Node) -> bool:
    """An operand that is written elsewhere came through a local variable."""
    if node.op in (Op.PARAM, Op.LOOP_ITEM):
        return node is whole or node.op is Op.PARAM or node.start < whole.start
    if not whole.start <= node.start <= whole.end:
        return node.scope.function is not None and node.op is not Op.IMPORT
    if node.op is Op.NAME:
        binding = trials.context.evaluator.names.enclosing(node)
        return binding is not None and binding.op is not Op.IMPORT
    return any(_has_local(trials, operand, whole) for operand in node.args if operand.op is not Op.GUARD)
