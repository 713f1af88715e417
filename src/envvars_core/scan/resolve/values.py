"""What the resolver knows about a value, and the frames in which it works values out.

An expression has a set of possible values. Each remembers the branches and loop items that led to
it, so that parts which cannot occur together are never joined into a name that does not exist.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import final

from msgspec import Struct, structs

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.graph import Node, Scope, Span

#: Stands for an unknown stretch in a string.
GAP = "\0"
#: The types that wrappers are told to convert to.
BUILTIN_TYPES = frozenset({"str", "int", "float", "bool", "list", "tuple", "dict"})


class Unknown(Enum):
    """The type of UNKNOWN: data that cannot be worked out."""

    UNKNOWN = 0


UNKNOWN = Unknown.UNKNOWN


@final
class Thunk(Struct, frozen=True):
    """An expression that has not been worked out yet, with the frame that it belongs in."""

    node: Node
    frame: Frame | None
    #: Where it is written as an argument, if it is one.
    span: Span | None = None


class Construction(Struct, frozen=True):
    """The arguments with which a class is instantiated, as something that a value depends on."""

    scope: Scope


#: What is missing to know a value: the call of a function, the subclass of a class, or a
#: construction. A Node here is only a record of the class attribute that supplied the value.
MissingContext = Scope | Construction | Node


class RowChoice(Struct, frozen=True):
    """A dict, and an unknown key that may find any of its rows."""

    table: object
    key: Thunk


#: The choices that lead to a value: which branch of a condition, item of a loop, or row of a dict.
PathCondition = frozenset[tuple[tuple[Node, "Frame | None"] | RowChoice, int]]


class Value(Struct, frozen=True):
    """One possible value: a constant, UNKNOWN, or an instance of one of the classes below."""

    data: object
    branches: PathCondition = frozenset()
    missing: frozenset[MissingContext] = frozenset()
    #: The expression that made it, before it was passed around.
    origin: Thunk | None = None

    def holding(self, data: object) -> Value:
        """Another value that depends on the same things."""
        return Value(data, self.branches, self.missing)

    def with_data(self, data: object) -> Value:
        """The same, and it also keeps its origin."""
        return Value(data, self.branches, self.missing, self.origin)


Values = Sequence[Value]
Lazy = Thunk | Value
ANYTHING: Values = (Value(UNKNOWN),)


class Arguments(Struct, frozen=True):
    """The arguments of one call, not yet evaluated."""

    positional: Sequence[Lazy] = ()
    keywords: dict[str, Lazy] = {}
    #: Placeholders for whatever an unknown `*args` and `**kwargs` supply.
    more_positional: Value | None = None
    more_keywords: Value | None = None

    def get(self, *places: int | str | None) -> Lazy | None:
        """The argument at the first of these positions or keywords that has one."""
        for place in places:
            if isinstance(place, int) and place < len(self.positional):
                return self.positional[place]
            if isinstance(place, str) and place in self.keywords:
                return self.keywords[place]
        return None

    def unknown(self, *places: int | str | None) -> Value | None:
        """What an unknown spread may supply at these positions or keywords."""
        by_position = self.more_positional if any(isinstance(place, int) for place in places) else None
        return by_position or (self.more_keywords if any(isinstance(p, str) for p in places) else None)


@dataclass(eq=False, slots=True)
class Frame:
    """One call of a function. It is open if the call is not known, and so has no arguments."""

    scope: Scope
    #: The frame of the function around it.
    parent: Frame | None
    arguments: dict[str, Lazy]
    site: Thunk | None = None
    #: What the parameters that have no argument depend on, in an open frame.
    missing: MissingContext | None = None

    def callers(self) -> Iterator[Frame]:
        """Itself, then the frames of the calls that led to it."""
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.site.frame if frame.site else None


def frame_of(function: Scope | None, inner: Frame | None) -> Frame | None:
    """The frame of a function, seen from code inside it."""
    while inner and inner.scope is not function:
        inner = inner.parent
    return inner


class Spread(Struct, frozen=True):
    """The `*items` in a list, or the `**table` in a dict."""

    collection: Lazy


@dataclass(eq=False, slots=True)
class Items:
    """A list, tuple or set. It is `exact` if each part is there once, in this order."""

    parts: Sequence[Lazy | Spread]
    exact: bool = True
    #: The COLLECT that makes it, if that is a comprehension with one item for each round of a loop.
    comprehension: Thunk | None = None


@dataclass(eq=False, slots=True)
class Table:
    """A dict."""

    parts: Sequence[tuple[Lazy, Lazy] | Spread]
    #: Its values by key, worked out on first use; empty unless every key is one constant.
    by_key: dict[object, Lazy] | None = None


@dataclass(eq=False, slots=True)
class Record:
    """An object such as a dataclass's field, with the attributes that are known."""

    attributes: dict[str, Lazy]


class Function(Struct, frozen=True):
    """A function of the project, with the frame that it closes over and its bound `self`, if any."""

    scope: Scope
    frame: Frame | None
    receiver: Class | Instance | None = None


class Class(Struct, frozen=True):
    """A class of the project, with the frame that it is defined in."""

    scope: Scope
    frame: Frame | None
    #: False for the `cls` of a method whose caller is unknown: it may be a subclass.
    exact: bool = True


class Instance(Struct, frozen=True):
    """An instance of one of the project's classes."""

    cls: Class
    #: The call that makes it, or the value of an enum's member.
    site: Thunk | None = None
    #: Its name, if it is a member of an enum.
    member: str | None = None


class Super(Struct, frozen=True):
    """The result of `super()` in a method of the class `after`."""

    receiver: Class | Instance
    after: Scope


class External(Struct, frozen=True):
    """Something from outside the project, by its dotted name."""

    path: str


class Built(Struct, frozen=True):
    """The result of calling something from outside the project."""

    path: str
    site: Thunk


class Method(Struct, frozen=True):
    """A method of a string, list or dict, waiting to be called."""

    receiver: object
    name: str


class Entered(Struct, frozen=True):
    """The result of a call into the project's code, before it is worked out."""

    frame: Frame


def is_missing_context(context: MissingContext) -> bool:
    return not isinstance(context, Node)


def compatible(first: PathCondition, second: PathCondition) -> bool:
    """Whether two values can occur together."""
    if first <= second or second <= first:
        return True
    # Most of two conditions is the same, and taking that away needs no hashing.
    return dict(first - second).keys().isdisjoint(dict(second - first))


def given(context: Value, values: Iterable[Value]) -> list[Value]:
    """The values that can occur with `context`, now depending on all that it depends on."""
    if not context.branches and not context.missing:
        return list(values)
    return [
        Value(value.data, value.branches | context.branches, value.missing | context.missing, value.origin)
        for value in values
        if compatible(context.branches, value.branches)
    ]


def combinations(operands: Iterable[Values]) -> list[tuple[list[object], Value]]:
    """The product of the operands' values: the data of each combination, and what it depends on."""
    product: list[tuple[list[object], Value]] = [([], Value(UNKNOWN))]
    for values in operands:
        extended: list[tuple[list[object], Value]] = []
        for data, context in product:
            extended += [([*data, value.data], value) for value in given(context, values)]
            check_count(len(extended))
        product = extended
    return product


def flat_map(values: Iterable[Value], function: Callable[[Value], Values]) -> list[Value]:
    """Apply a function to each value. Its results depend on all that the value depends on."""
    return [result for value in values for result in given(value, function(value))]


def map_combinations(operands: Iterable[Values], function: Callable[[list[object]], Values]) -> list[Value]:
    """Apply a function to the data of each combination of the operands' values."""
    return [result for data, context in combinations(operands) for result in given(context, function(data))]


def distinct(values: list[Value]) -> Values:
    """Drop repeats. A value that is reached on many paths keeps only the branches that they share."""
    if len(values) < 2:
        return values
    groups: dict[object, dict[PathCondition, Value]] = {}
    for value in values:
        origin = value.origin.node if value.origin and is_unknown(value.data) else None
        paths = groups.setdefault((type(value.data), value.data, value.missing, origin), {})
        paths.setdefault(value.branches, value)
    kept: list[Value] = []
    for paths in groups.values():
        first = next(iter(paths.values()))
        if len(paths) > 1 and (_is_any_unknown(first) or _too_many(paths)):
            kept.append(structs.replace(first, branches=frozenset.intersection(*paths)))
        else:
            kept += paths.values()
    check_count(len(kept))
    return kept


def _is_any_unknown(value: Value) -> bool:
    """A loop's unknown item must stay with its own collection, or `table[key]` would find every entry."""
    return is_unknown(value.data) and not (value.origin and value.origin.node.op is Op.LOOP_ITEM)


def _too_many(paths: Collection[PathCondition]) -> bool:
    if len(paths) <= limits.PATHS_PER_VALUE:
        return False
    return len(paths) > limits.LOOP_PATHS_PER_VALUE or len(set(map(_items_and_rows, paths))) == 1


def _items_and_rows(branches: PathCondition) -> PathCondition:
    return frozenset(
        (choice, number)
        for choice, number in branches
        if isinstance(choice, RowChoice) or choice[0].op is Op.LOOP_ITEM
    )


def loop_rounds(branches: PathCondition) -> dict[tuple[Node, Frame | None], int]:
    """The item that each loop is at."""
    return {choice: number for choice, number in _items_and_rows(branches) if isinstance(choice, tuple)}


def check_count(count: int) -> None:
    if count > limits.VALUES:
        raise limits.LimitError


def is_unknown(data: object) -> bool:
    return data is UNKNOWN or isinstance(data, Built)


def is_constant(data: object) -> bool:
    return data is None or isinstance(data, int | float) or (isinstance(data, str) and GAP not in data)


def is_builtin_type(data: object) -> bool:
    return isinstance(data, External) and data.path in BUILTIN_TYPES


def truth(data: object) -> bool | None:
    """Whether a value counts as true; None if that is not known."""
    if is_constant(data):
        return bool(data)
    if isinstance(data, str):
        return True if data.strip(GAP) else None
    if isinstance(data, Items | Table):
        return None if data.parts else False
    return True if isinstance(data, Function | Class) else None
