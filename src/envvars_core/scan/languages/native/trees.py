"""Shorthand for the trees that all native front ends build. A new tree takes its offsets from `at`."""

from collections.abc import Sequence
from functools import reduce

from envvars_core.model.results import ValueType
from envvars_core.scan.ir.instructions import GROWN
from envvars_core.scan.ir.syntax import NOTHING, Constant, Op, Tree, block

#: The `keys` that mark a reference to a method, to a macro, or to something built in.
METHOD = ("method",)
MACRO = ("macro",)
BUILTIN = ("builtin",)
#: Followed by a position: the default that a function's declaration gives the parameter there.
DECLARED_DEFAULT = "default"
#: The keyword by which a method gets the object that it is called on.
RECEIVER = "self"
TOO_DEEP = "the code nests too deeply to be parsed"


def place(start: int, end: int) -> Tree:
    """An unknown value that stands for a span of source."""
    return Tree(Op.UNKNOWN, start=start, end=end)


def const(at: Tree, value: Constant) -> Tree:
    return at.like(Op.CONST, value=value)


def variable(at: Tree, name: str) -> Tree:
    return at.like(Op.NAME, value=name)


def negated(tree: Tree, at: Tree | None = None) -> Tree:
    return (at or tree).like(Op.NOT, tree)


def equal(at: Tree, left: Tree, right: Tree) -> Tree:
    return at.like(Op.COMPARE, left, right, value="==")


def is_unset(tree: Tree) -> Tree:
    return equal(tree, tree, const(tree, None))


def all_of(at: Tree, conditions: Sequence[Tree]) -> Tree:
    return reduce(lambda left, right: at.like(Op.AND, left, right), conditions or [const(at, True)])


def any_of(at: Tree, conditions: Sequence[Tree]) -> Tree:
    """A logical "or". OR would make condition condition the default of the one before."""
    return negated(all_of(at, [negated(condition) for condition in conditions]))


def converted(at: Tree, kind: ValueType, operand: Tree) -> Tree:
    return at.like(Op.CONVERT, operand, value=kind)


def call(at: Tree, callee: Tree, *arguments: Tree, **keywords: Tree) -> Tree:
    keys = [*[""] * len(arguments), *keywords]
    return at.like(Op.CALL, callee, *arguments, *keywords.values(), keys=keys)


def opaque(at: Tree, operand: Tree) -> Tree:
    """A conversion to a type that is not known here. The type is then inferred from the default."""
    return at.like(Op.CONVERT, operand)


def text_method(at: Tree, receiver: Tree, name: str, *arguments: Tree) -> Tree:
    """A call of one of Python's string methods, which the resolver can carry out."""
    return call(at, at.like(Op.ATTR, receiver, value=name), *arguments)


def appended(at: Tree, items: Tree, item: Tree) -> Tree:
    """A list with one more item."""
    return at.like(Op.LIST, items.like(Op.SPREAD, items), item, keys=GROWN)


def builtin(at: Tree, name: str, *arguments: Tree) -> Tree:
    """A call of one of Python's built-in functions, which the resolver can carry out."""
    return call(at, at.like(Op.IMPORT, value=name, keys=BUILTIN), *arguments)


def clamped(at: Tree, name: str, value: Tree, *bounds: Tree) -> Tree | None:
    """`min` and `max` of two values, and `clamp` of three."""
    if name == "clamp" and len(bounds) == 2:
        return builtin(at, "min", builtin(at, "max", value, bounds[0]), bounds[1])
    return builtin(at, name, value, *bounds) if name in ("min", "max") and len(bounds) == 1 else None


def assign(target: Tree, value: Tree) -> Tree:
    return value.like(Op.ASSIGN, target, value)


def when(condition: Tree, then: Tree, otherwise: Tree = NOTHING) -> Tree:
    return condition.like(Op.IF, condition, then, otherwise)


def repeat(at: Tree, *statements: Tree) -> Tree:
    """A loop that runs an unknown number of times."""
    return at.like(Op.FOR, at.like(Op.UNKNOWN), at.like(Op.UNKNOWN), block(statements))


def parameter(name: Tree, kind: str = "", default: Tree = NOTHING, written_type: str = "") -> Tree:
    annotation = const(name, written_type) if written_type else NOTHING
    return name.like(Op.PARAM, default, annotation, value=name.value, keys=(kind,))


def function(at: Tree, name: str, parameters: Sequence[Tree], body: Tree) -> Tree:
    return at.like(Op.FUNCTION, block(parameters), body, block(()), NOTHING, value=name)


def spelling(position: int) -> str:
    """The keyword by which a macro gets the text of an argument, besides its value."""
    return f"#{position}"
