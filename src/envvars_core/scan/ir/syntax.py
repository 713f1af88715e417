"""The small language that every front end translates into.

A front end turns source into a `Tree`, and knows nothing of wrappers or phases. `lowering.py` then
turns the tree into instructions, in the same way for all languages.
"""

from collections.abc import Sequence
from enum import IntEnum, auto
from typing import Self

Constant = str | int | float | bool | None


class Op(IntEnum):
    """The kind of a tree or an instruction.

    Each comment gives an example in Python, the operands (`args`) in brackets, and what `value` and
    `keys` hold if they are used.
    """

    NOTHING = auto()  # An absent part, or a path that yields no value.
    UNKNOWN = auto()  # Anything that is not modelled. [its operands, which may still hold reads]
    LOST = auto()  # Source that could not be parsed.
    CONST = auto()  # `8`, `"text"`. value: the constant
    NAME = auto()  # `x`. value: the identifier
    IMPORT = auto()  # What an import binds. value: a dotted path, as in `os.environ`, `..config`, `os.*`
    ATTR = auto()  # `owner.name`. [owner] value: the name
    INDEX = auto()  # `container[key]`. [container, key]
    SLICE = auto()  # `start:stop:step`. [start, stop, step]
    CONTAINS = auto()  # `item in container`. [container, item]
    CALL = auto()  # `f(a, *b, c=1)`. [callee, *arguments] keys: ("", "*", "c"). value: an Effect or None
    COMPARE = auto()  # `a == b`. [left, right] value: the operator. `is` counts as "=="
    NOT = auto()  # `not a`. [operand]
    AND = auto()  # `a and b`. [left, right]
    OR = auto()  # `a or b`, and also "a, or b if a is missing". [left, right]
    SELECT = auto()  # `a if c else b`. [condition, then, otherwise]
    BINARY = auto()  # `a + b`. [left, right] value: the operator
    TEXT = auto()  # `f"{a}_{b}"`. [parts, each turned into text and joined]
    LIST = auto()  # A list, tuple or set. [items]
    SPREAD = auto()  # `*items`, inside a LIST or COLLECT. [operand]
    DICT = auto()  # `{k: v, **more}`. [k, v, NOTHING, more]
    COLLECT = auto()  # A comprehension. Tree: [statements that YIELD]. Instruction: [items, in no order]
    #                   value: the index of its LOOP_ITEM, in an instruction that comes from one loop
    LOOKUP = auto()  # `getenv(name)`, None when unset. [name] value: "build" if the compiler reads it
    CONVERT = auto()  # `int(a)`. [operand] value: a ValueType, or None if the type is not known here
    FUNCTION = auto()  # [BLOCK of PARAM, body, BLOCK of decorators, result type] value: name. keys: traits
    CLASS = auto()  # [BLOCK of bases, body, BLOCK of decorators] value: name. keys: traits
    PARAM = auto()  # A parameter. [default, type] value: name. keys: one of "", "*", "**", "keyword"
    MAIN = auto()  # `__name__ == "__main__"`.
    RAISE = auto()  # `raise e`. [operands] It may stand in an expression: OR(lookup, RAISE) is "required"
    #                 value: the exception's name, where the operands do not give it

    # Only in trees.
    BLOCK = auto()  # [statements] As an expression it has the value of the last.
    STATEMENT = auto()  # One simple statement, marked so that comments can be attached to it. [its parts]
    ASSIGN = auto()  # `target: type = value`. [target, value, optional type] Also an expression
    IF = auto()  # An `if` statement. [condition, then, otherwise]
    FOR = auto()  # Any loop. [target, collection, body] value: True if only the first result counts
    TRY = auto()  # [body, one BLOCK for each handler] A handler's `keys` name what it catches.
    WITH = auto()  # `with context: body`. [context, body]
    RETURN = auto()  # `return a`. [operand]
    YIELD = auto()  # `yield item`. [item], or in a dict comprehension [key, value]
    JUMP = auto()  # value: "break" or "continue"
    GLOBAL = auto()  # `global x`. value: the name. keys: ("nonlocal",) for that statement

    # Made by lowering. A front end may use LOOP_ITEM too, for any item of a collection.
    LOOP_ITEM = auto()  # The variable of a loop. [collection] value: True if the loop can stop early
    GUARD = auto()  # The condition under which code runs. [condition, the enclosing GUARD if there is one]
    TRY_SUCCEEDS = auto()  # The condition that a `try` body ends normally. keys: what is caught
    WITHIN = auto()  # A condition that always holds, and marks the body of a `with`. [context]

    # Only in trees.
    DELETE = auto()  # `del container[key]`. [container, key]


class Effect:
    """What a CALL that is a whole statement does, besides having its result dropped."""

    NONE = "discarded"
    APPEND = "append"
    EXTEND = "extend"
    UPDATE = "update"


class Operands:
    """Names for the `args` of a tree or a node. The comments in `Op` give their order."""

    __slots__ = ()
    args: Sequence[Self]

    @property
    def operand(self) -> Self:
        """The first operand: of NOT, CONVERT, SPREAD, RETURN and LOOP_ITEM the only one."""
        return self.args[0]

    #: The function of a CALL, the object of an ATTR, the container of an INDEX or CONTAINS, the
    #: condition of a SELECT, IF or GUARD, and the left side of an operator.
    callee = owner = container = condition = left = operand

    @property
    def right(self) -> Self:
        """The right side of an operator."""
        return self.args[1]

    #: The key of an INDEX, the item of a CONTAINS, and the first branch of a SELECT or IF.
    key = item = then = right

    @property
    def otherwise(self) -> Self:
        """The second branch of a SELECT or IF."""
        return self.args[2]

    @property
    def arguments(self) -> Sequence[Self]:
        """The arguments of a CALL."""
        return self.args[1:]

    @property
    def pairs(self) -> list[tuple[Self, Self]]:
        """The keys and values of a DICT."""
        return list(zip(self.args[::2], self.args[1::2], strict=True))


class Tree(Operands):
    """One expression or statement. `start` and `end` are character offsets in the chunk's text."""

    __slots__ = ("args", "end", "keys", "op", "start", "value")

    def __init__(
        self,
        op: Op,
        args: Sequence["Tree"] = (),
        value: Constant = None,
        keys: Sequence[str] = (),
        start: int = 0,
        end: int = 0,
    ) -> None:
        self.op = op
        self.args: Sequence[Tree] = args
        self.value = value
        self.keys = keys
        self.start = start
        self.end = end

    def like(self, op: Op, *args: "Tree", value: Constant = None, keys: Sequence[str] = ()) -> "Tree":
        """Make another tree with the same position in the source."""
        return Tree(op, args, value, keys, self.start, self.end)


NOTHING = Tree(Op.NOTHING)
#: The `keys` of an UNKNOWN whose operand is put where it cannot be followed, as in a struct's field.
STORED = ("stored",)


def block(statements: Sequence[Tree]) -> Tree:
    return Tree(Op.BLOCK, statements)


class ParseError(Exception):
    """A front end cannot translate a chunk. `offset` is where, in the chunk's text."""

    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.offset = offset
