"""Building strings. An unknown part becomes a gap, so the known parts around it survive."""

from __future__ import annotations

import operator
import re
import string
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve import containers, sequences
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import (
    ANYTHING,
    GAP,
    UNKNOWN,
    Arguments,
    Class,
    Function,
    Instance,
    Items,
    Lazy,
    Spread,
    Table,
    Value,
    Values,
    flat_map,
    is_builtin_type,
    is_constant,
    map_combinations,
)

if TYPE_CHECKING:
    from envvars_core.scan.resolve.evaluate import Evaluator


_PLACEHOLDER = re.compile(r"%(?:\((\w+)\))?([-#0 +]*\d{0,2}(?:\.\d{1,2})?[a-zA-Z%])")
_ARITHMETIC: dict[str, Callable[[Any, Any], object]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "**": operator.pow,
    "<<": operator.lshift,
}
#: String methods that work on a string with gaps, and those that do not.
_KEEP_GAPS = frozenset(
    {"upper", "lower", "casefold", "title", "capitalize", "swapcase", "replace", "strip", "lstrip", "rstrip"}
    | {"removeprefix", "removesuffix"}
)
_WITHOUT_GAPS = frozenset(
    {"split", "rsplit", "partition", "rpartition", "splitlines", "startswith", "endswith", "isupper"}
)
_NEVER_NONE = frozenset({str, Items, Table, Function, Class, Instance})
#: A part of a template: its literal text or its argument, if that is known, and the format to apply.
Part = tuple[Lazy | None, str]


def string_value(result: str) -> Values:
    """A string as a value, with neighbouring gaps merged."""
    if len(result) > limits.STRING_LENGTH:
        raise limits.LimitError
    return (Value(re.sub(f"{GAP}+", GAP, result) if GAP in result else result),)


def as_text(evaluator: Evaluator, data: object, spec: str = "") -> str:
    """A value as it appears in an f-string."""
    if isinstance(data, Instance) and data.member is not None and data.site:
        data = evaluator.objects.member_text(data)
    if isinstance(data, str) and not spec:
        return data
    if data is None or not is_constant(data) or not _is_short(spec):
        return GAP
    try:
        return format(data, spec)
    except (ValueError, TypeError):
        return GAP


def _is_short(spec: str) -> bool:
    """Whether a format cannot make a long string, as `{n:999}` does."""
    return len(spec) <= limits.FORMAT_SPEC_LENGTH and not re.search(r"\d{3}", spec)


def operate(evaluator: Evaluator, node: Node, operands: list[object]) -> Values:
    """Apply a TEXT, COMPARE or BINARY node to the data of its operands."""
    if node.op is Op.TEXT:
        return _concatenate(evaluator, operands)
    left, right = operands
    if node.op is Op.COMPARE:
        return (Value(_equal(left, right) if node.value == "==" else UNKNOWN),)
    if node.value == "%" and isinstance(left, str):
        return _percent(evaluator, left, right)
    if isinstance(left, int | float) and isinstance(right, int | float):
        return _calculate(str(node.value), left, right)
    return _combine(evaluator, str(node.value), operands)


def _combine(evaluator: Evaluator, sign: str, operands: list[object]) -> Values:
    """`+`, `|` or `/` on collections, strings and paths."""
    types = set(map(type, operands))
    if sign in "+|" and types & {Items, Table}:
        parts = [Spread(Value(operand)) for operand in operands]
        return (Value(Table(parts) if Table in types else Items(parts)),)
    # In C, `text + 2` is a pointer into the text.
    if sign in "+/" and types & {str, Instance, type(None)} and int not in types:
        return _concatenate(evaluator, operands, "" if sign == "+" else "/")
    return ANYTHING


def _concatenate(evaluator: Evaluator, operands: list[object], separator: str = "") -> Values:
    # In `f"{prefix}_HOME"`, a prefix of None comes from a path that the code rules out elsewhere.
    return (
        ()
        if None in operands
        else string_value(separator.join(as_text(evaluator, part) for part in operands))
    )


def _equal(left: object, right: object) -> object:
    if (is_constant(left) and is_constant(right)) or (is_builtin_type(left) and is_builtin_type(right)):
        return left == right
    if isinstance(left, Instance) and isinstance(right, Instance) and left.member and right.member:
        return left == right
    types = {type(left), type(right)}
    return False if type(None) in types and types & _NEVER_NONE else UNKNOWN


def _calculate(sign: str, left: float, right: float) -> Values:
    too_large = max(abs(left), abs(right)) > limits.LARGEST_OPERAND
    if sign not in _ARITHMETIC or too_large or (sign in ("**", "<<") and right > limits.LARGEST_EXPONENT):
        return ANYTHING
    try:
        result = _ARITHMETIC[sign](left, right)
    except (ArithmeticError, TypeError, ValueError):
        return ANYTHING
    return (Value(result),) if isinstance(result, int | float) else ANYTHING


def _fill(evaluator: Evaluator, parts: Sequence[Part]) -> Values:
    def render(data: list[object]) -> Values:
        texts = (as_text(evaluator, item, spec) for item, (_, spec) in zip(data, parts, strict=True))
        return () if None in data else string_value("".join(texts))

    return map_combinations([evaluator.force(value or Value(UNKNOWN)) for value, _ in parts], render)


def _percent(evaluator: Evaluator, template: str, operand: object) -> Values:
    positional: Iterator[Lazy] = iter([Value(operand)])
    if isinstance(operand, Items):
        items, exact = containers.elements(evaluator, Value(operand))
        positional = iter(items if exact else [])
    # Splitting gives the leading text, then a key, a conversion and more text for each placeholder.
    leading, *rest = _PLACEHOLDER.split(template)
    parts: list[Part] = [(Value(leading), "")]
    for key, conversion, literal in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        spec = "" if conversion in ("s", "d", "i") else conversion
        if conversion == "%":
            parts.append((Value("%"), ""))
        elif key:
            named = containers.lookup(evaluator, Value(operand), [Value(key)])
            parts.append((named[0] if len(named) == 1 else None, spec))
        else:
            parts.append((next(positional, None), spec))
        parts.append((Value(literal), ""))
    return _fill(evaluator, parts)


def _format(evaluator: Evaluator, template: str, arguments: Arguments) -> Values:
    parts: list[Part] = []
    try:
        fields = list(string.Formatter().parse(template))
    except ValueError:
        return ANYTHING
    automatic = iter(range(len(fields)))
    for literal, name, spec, conversion in fields:
        parts.append((Value(literal), ""))
        if name is not None:
            place = (
                int(name[: limits.FORMAT_POSITION_DIGITS]) if name.isdecimal() else name or next(automatic)
            )
            argument = arguments.get(place) or arguments.unknown(place)
            parts.append((argument if conversion in (None, "s") else None, spec or ""))
    return _fill(evaluator, parts)


def _join(evaluator: Evaluator, separator: str, collection: Value) -> Values:
    def join(row: Value) -> Values:
        items = sequences.row_of(row)
        return _fill(evaluator, [(part, "") for item in items for part in (Value(separator), item)][1:])

    return flat_map(sequences.rows(evaluator, collection), join)


def call_method(evaluator: Evaluator, receiver: str, name: str, arguments: Arguments) -> Values:
    if name in ("encode", "decode"):
        return (Value(receiver),)
    if name == "format":
        return _format(evaluator, receiver, arguments)
    if name == "join" and arguments.positional:
        collections = evaluator.force(arguments.positional[0])
        return flat_map(collections, lambda collection: _join(evaluator, receiver, collection))
    if name not in _KEEP_GAPS and (name not in _WITHOUT_GAPS or GAP in receiver):
        return ANYTHING
    positional = _by_position(arguments)
    if positional is None:
        return ANYTHING
    operands = map(evaluator.force, positional)
    return map_combinations(operands, lambda data: _apply(evaluator, receiver, name, data))


def _by_position(arguments: Arguments) -> Sequence[Lazy] | None:
    """The arguments of a string's method. None if some are not known."""
    if arguments.unknown(0, "sep") or not arguments.keywords.keys() <= {"sep", "maxsplit"}:
        return None
    if not arguments.keywords:
        return arguments.positional
    return [arguments.get(0, "sep") or Value(None), arguments.get(1, "maxsplit") or Value(-1)]


def _apply(evaluator: Evaluator, receiver: str, name: str, data: list[object]) -> Values:
    """Run one of Python's own string methods."""
    match name, data:
        case "startswith" | "endswith", [Items() as affixes, *_]:
            options = containers.constants(evaluator, Value(affixes))
            data = [UNKNOWN if options is None else tuple(options)]
        case "replace", [str(old), replacement, *count]:
            new = as_text(evaluator, replacement)
            if (receiver.count(old) + 1) * len(new) > 2 * limits.STRING_LENGTH:
                raise limits.LimitError
            data = [old, new, *count]
    try:
        result = getattr(receiver, name)(*data)
    except (TypeError, ValueError, OverflowError):
        return ANYTHING
    if isinstance(result, list | tuple):
        return (Value(Items([Value(item) for item in result])),)
    return string_value(result) if isinstance(result, str) else (Value(result),)
