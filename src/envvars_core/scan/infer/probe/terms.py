"""The values of a run. Constants stand for themselves, and a list is a tuple."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from envvars_core.scan import limits


class Text(str):
    """The variable's text, at most tidied."""

    __slots__ = ()


class Piece(Text):
    """An item that was split off the variable's text."""

    __slots__ = ()


class Symbol(Struct, frozen=True, gc=False):
    """A value that is not known. Two symbols are equal if they were computed alike from equal values."""

    digest: int
    has_text: bool = False


class Fork(Struct, frozen=True):
    """One of two values, by a condition that is not known."""

    condition: object
    then: object
    otherwise: object
    size: int
    #: What `symbol` makes of it. Forks share their parts, so going through those each time would be slow.
    digest: int
    has_text: bool

    def __eq__(self, other: object) -> bool:
        """A text is the same value whether it comes from the variable or from its default."""
        return isinstance(other, Fork) and self.digest == other.digest

    def __hash__(self) -> int:
        return self.digest


class Failure(Struct, frozen=True):
    """The result of an operation that raises."""

    exception: str


class Object(Struct, frozen=True):
    """Something that equals only itself: a function, a class, an enum's member or `object()`."""

    data: object


class Pairs(Struct, frozen=True):
    """A dict whose keys are known."""

    keys: tuple[object, ...]
    values: tuple[object, ...]


_PLAIN = (str, int, float, type(None))
_NOT_KNOWN = (Symbol, Fork, Failure)
_MAY_HOLD_TEXT = (Symbol, Fork)


def symbol(label: object, *parts: object) -> Symbol:
    fingerprints, with_text = [label], False
    for part in parts:
        if type(part) is Symbol:  # by far the most usual
            fingerprints.append(part)
            with_text |= part.has_text
        else:
            fingerprints.append(_fingerprint(part))
            with_text |= has_text(part)
    return Symbol(hash(tuple(fingerprints)), with_text)


def _fingerprint(value: object) -> object:
    """Python gives `0` and `""` one hash, and also `-1` and `-2`."""
    if isinstance(value, tuple):
        return tuple(map(_fingerprint, value))
    if isinstance(value, Fork):
        return (value.digest,)
    return repr(value) if isinstance(value, _PLAIN) else value


def is_plain(value: object) -> bool:
    return isinstance(value, _PLAIN)


def is_known(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(is_known, value))
    return not isinstance(value, _NOT_KNOWN)


def has_text(value: object) -> bool:
    """Whether the variable's text is in a value, unconverted."""
    if isinstance(value, tuple):
        return any(map(has_text, value))
    return value.has_text if isinstance(value, _MAY_HOLD_TEXT) else isinstance(value, Text)


def truth(value: object) -> bool | None:
    """Whether a value counts as true; None if that is not known."""
    if isinstance(value, Fork):
        then = truth(value.then)
        return then if then == truth(value.otherwise) else None
    if isinstance(value, Pairs):
        return bool(value.keys)
    return None if isinstance(value, _NOT_KNOWN) else bool(value)


def as_condition(value: object) -> object:
    """True, False, a failure, or a symbol that no longer holds the text."""
    if value is True or value is False or isinstance(value, Failure):
        return value
    if isinstance(value, Symbol):
        return Symbol(value.digest)
    holds = truth(value)
    if holds is None and isinstance(value, Fork):
        return Symbol(symbol("if", value.condition, *map(as_condition, (value.then, value.otherwise))).digest)
    return holds


def negation(condition: object) -> object:
    if isinstance(condition, bool):
        return not condition
    return condition if isinstance(condition, Failure) else symbol("not", condition)


def conjunction(first: object, second: object) -> object:
    """Code that comes after a failure does not run."""
    if first is False or second is False or isinstance(first, Failure) or isinstance(second, Failure):
        return False
    if first is True or second is True:
        return second if first is True else first
    return symbol("and", first, second)


def fork(condition: object, then: object, otherwise: object) -> object:
    if type(then) is type(otherwise) and then == otherwise:
        return then
    size = sum(side.size if isinstance(side, Fork) else 1 for side in (then, otherwise))
    if size > limits.FORK_ALTERNATIVES:
        return symbol("fork", condition, then, otherwise)
    digest = hash(_fingerprint((condition, then, otherwise)))
    return Fork(condition, then, otherwise, size, digest, has_text(then) or has_text(otherwise))


def lift(function: Callable[..., object], operands: Sequence[object]) -> object:
    """Apply a function to each alternative of its operands. A failure among them is the result."""
    for position, operand in enumerate(operands):
        if isinstance(operand, Failure):
            return operand
        if isinstance(operand, Fork):
            before = operands[:position]
            after = [symbol("fork", v) if isinstance(v, Fork) else v for v in operands[position + 1 :]]
            sides = [lift(function, [*before, side, *after]) for side in (operand.then, operand.otherwise)]
            return fork(operand.condition, *sides)
    return function(*operands)
