"""Word each read that has no name, and each escape: where it is, why, and what would resolve it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial

from envvars_core.model.results import Unresolved
from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.escapes import Escape
from envvars_core.scan.lookups.labels import Kind, Wrapper, innermost
from envvars_core.scan.lookups.leftovers import Leftover
from envvars_core.scan.lookups.names import ResolvedLookup
from envvars_core.scan.project.modules import place_of
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node, Scope, Span
from envvars_core.scan.resolve.values import External, Thunk
from envvars_core.util.text import quoted

_TABLES = (
    "if the names are kept in a JSON, YAML or TOML file, name it in the settings, as in "
    '`tables = [{ file = "options.yml", names = "$.*.env" }]`'
)
_READ_BY = "give each variable that is read from there an entry with `read_by`"
#: Gives the expressions that an argument's values come from.
_Origins = Callable[[Node], set[Node]]


def describe_unresolved(
    evaluator: Evaluator,
    hits: Iterable[ResolvedLookup],
    escapes: Iterable[Escape],
    leftovers: Iterable[Leftover],
) -> tuple[Unresolved, ...]:
    """One for each place and expression, sorted."""
    origins = cache(partial(_origins, evaluator))
    reads = [_nameless(evaluator, hit, origins) for hit in hits if not hit.display_name]
    reads += [_escaped(evaluator, escape) for escape in escapes]
    reported = {(read.path, read.line) for read in reads}
    doubts = [_left_over(evaluator, leftover) for leftover in leftovers]
    reads += [read for read in doubts if (read.path, read.line) not in reported]
    # Of several reasons for one place, the same is kept in whichever order they were met.
    reads.sort(key=lambda read: (read.reason or "", read.help or ""))
    by_place = {(read.path, read.line, read.column, read.expression): read for read in reads}
    return tuple(by_place[place] for place in sorted(by_place))


def _at(place: Node, span: Span, reason: str | None, remedy: str) -> Unresolved:
    line, column = place.file.position(place.start)
    expression = place.file.excerpt(*span)
    return Unresolved(
        path=place.file.path, line=line, column=column, expression=expression, reason=reason, help=remedy
    )


def _nameless(evaluator: Evaluator, hit: ResolvedLookup, origins: _Origins) -> Unresolved:
    reason, remedy = hit.reason, _TABLES
    origin = hit.name.origin.node if hit.name.origin else None
    if origin and origin.op is Op.PARAM and origin.scope.name:
        function = origin.scope
        reason = reason or f"no call of {function.name}() that gives the name is found"
        remedy = _declare(_dotted_name(evaluator, function), _place_of(origin))
    return _at(hit.place, _name_span(evaluator, hit, origins), reason, remedy)


def _name_span(evaluator: Evaluator, hit: ResolvedLookup, origins: _Origins) -> Span:
    """The argument that the name comes from, or else the whole place."""
    place = hit.place
    if place is hit.lookup.node:
        with suppress(limits.LimitError):
            argument = hit.lookup.name_argument(evaluator, hit.frame)
            if isinstance(argument, Thunk) and argument.span:
                return argument.span
    elif hit.name.origin:
        for number, operand in enumerate(place.arguments, 1):
            if hit.name.origin.node in origins(operand):
                return place.span_of(number)
    return place.start, place.end


def _origins(evaluator: Evaluator, argument: Node) -> set[Node]:
    values = evaluator.attempt(evaluator.open_thunk(argument), limits.QUOTED_ARGUMENT_STEPS)
    return {value.origin.node for value in values if value.origin}


def _place_of(parameter: Node) -> int | str:
    function = parameter.scope
    positional = [p.node for p in function.parameters if not p.kind and p is not function.receiver]
    return positional.index(parameter) if parameter in positional else str(parameter.value)


def _dotted_name(evaluator: Evaluator, function: Scope) -> str:
    """A function's name as the `readers` setting wants it."""
    path = function.file.path
    if not function.file.language.has_modules or function.outer:
        return function.name
    module = evaluator.program.layout.modules.dotted_name(path, package=False)
    owner = [function.owner.name] if function.owner else []
    return ".".join([module or place_of(path).rpartition("/")[2], *owner, function.name])


def _declare(function: str, argument: int | str) -> str:
    position = quoted(argument) if isinstance(argument, str) else argument
    entry = quoted(function) if argument == 0 else f"{{ function = {quoted(function)}, name = {position} }}"
    return f"add `readers = [{entry}]` to the settings"


def _escaped(evaluator: Evaluator, escape: Escape) -> Unresolved:
    label, place = innermost(escape.labelled[1]), escape.place
    if isinstance(label, Kind):
        subject, remedy = "the environment", _reader_for(evaluator, place) or _READ_BY
    else:
        name = _called_as(label.function) if isinstance(label, Wrapper) else ""
        subject = (
            f"{name}(), which reads the environment," if name else "a function that reads the environment"
        )
        remedy = f"call it directly, or {_READ_BY}"
    return _at(place, (place.start, place.end), f"{subject} {escape.how}", remedy)


def _left_over(evaluator: Evaluator, leftover: Leftover) -> Unresolved:
    remedy = leftover.remedy or _reader_for(evaluator, leftover.place) or _READ_BY
    return _at(leftover.place, (leftover.shown.start, leftover.shown.end), leftover.reason, remedy)


def _called_as(function: Scope) -> str:
    return function.owner.name if function.owner and function.name == "__init__" else function.name


def _reader_for(evaluator: Evaluator, call: Node) -> str | None:
    """`toolbox.flag(os.environ, "APP_FAST")` is resolved by declaring its function."""
    if call.op is not Op.CALL:
        return None
    paths = [value.data.path for value in evaluator.anywhere(call.callee) if isinstance(value.data, External)]
    for position, argument in enumerate(call.arguments):
        if paths and argument.is_like_a_name:
            return _declare(paths[0], call.keys[position] or position)
    return None
