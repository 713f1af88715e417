"""What operators, conversions and the methods of strings do in a run, and what they reveal of the text."""

import operator
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from envvars_core.model.results import ValueType
from envvars_core.model.truth import FALSE_WORDS, TRUE_WORDS
from envvars_core.scan import limits
from envvars_core.scan.infer.probe.terms import (
    Failure,
    Object,
    Pairs,
    Piece,
    Symbol,
    Text,
    has_text,
    is_known,
    is_plain,
    symbol,
    truth,
)
from envvars_core.scan.infer.usage import CONVERTERS, TIDYING
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import Class, External, Function

#: The operation, and the separator that it stands for where it is given none.
SPLITTING = {"split": " ", "splitlines": "\n"}
NUMBER_TESTS = frozenset({"isdigit", "isdecimal", "isnumeric"})
_STRING_METHODS = TIDYING | NUMBER_TESTS | {*SPLITTING, "startswith", "endswith", "isspace", "join"}
COLLECTIONS = frozenset({"list", "tuple", "set", "frozenset", "sorted"})
TESTS = frozenset({"len", "any", "all", "callable", "isinstance"})
#: They keep a number within bounds.
CLAMPS: dict[str, Callable[..., object]] = {"min": min, "max": max}
#: The functions whose arguments are worked out.
FUNCTIONS = COLLECTIONS | TESTS | CLAMPS.keys() | CONVERTERS.keys() | {"shlex.split"}
_HAS_BASE = re.compile(r"(?i)0[xob]\w")
_PATH_CLASSES = frozenset({"pathlib.Path", "pathlib.PurePath", "pathlib.PosixPath"})
_STRTOBOOL = {
    **dict.fromkeys(("y", "yes", "t", "true", "on", "1"), True),
    **dict.fromkeys(("n", "no", "f", "false", "off", "0"), False),
}
_OPERATORS: dict[object, Callable[[Any, Any], object]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<<": operator.lshift,
}
_CLASSES: dict[object, type] = {"str": str, "int": int, "float": float, "bool": bool}
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


@dataclass
class Clues:
    """What the code did with the text in one run."""

    #: The types that the whole text was converted to. None is a type that is not known here.
    conversions: dict[ValueType | None, Node] = field(default_factory=dict)
    #: The texts and the numbers that it was compared with.
    words: dict[str, Node] = field(default_factory=dict)
    numbers: dict[float, Node] = field(default_factory=dict)
    separators: dict[str | None, Node] = field(default_factory=dict)
    #: The texts that were sought inside it.
    searches: list[object] = field(default_factory=list)
    #: Whether its first character was taken for the whole: `text[0] == "1"`.
    by_initial: bool = False
    #: Where it was sought in a collection.
    memberships: list[Node] = field(default_factory=list)
    #: Where it was looked into, or compared with something unknown, so that samples do not cover all texts.
    inspections: list[Node] = field(default_factory=list)


class Operations:
    """Each method takes the node that it stands for, and operands that are neither forks nor failures."""

    def __init__(self) -> None:
        self.clues = Clues()

    def _note(self, node: Node, value: object, other: object) -> None:
        if isinstance(value, Text) and isinstance(other, str) and not isinstance(other, Text):
            self.clues.words.setdefault(other, node)
        elif isinstance(value, Text) and not is_known(other):
            self.clues.inspections.append(node)
        elif _is_number(value) and isinstance(other, int | float) and not isinstance(other, bool):
            self.clues.numbers.setdefault(other, node)

    def _unknown(self, node: Node, *operands: object) -> Symbol:
        if has_text(operands):
            self.clues.inspections.append(node)
        return symbol(node, *operands)

    def binary(self, node: Node, left: object, right: object) -> object:
        """A comparison or arithmetic."""
        self._note(node, left, right)
        self._note(node, right, left)
        if node.value == "==":
            return left == right if is_known(left) and is_known(right) else self._unknown(node, left, right)
        if node.value == "+" and None in (left, right):
            return _misuse(node, "TypeError")
        if node.value in _OPERATORS and _can_combine(node.value, left, right):
            return _OPERATORS[node.value](left, right)
        return symbol(node, left, right)

    def contains(self, node: Node, container: object, item: object) -> object:
        options = container.keys if isinstance(container, Pairs) else container
        if not isinstance(options, tuple):
            return self._search(node, container, item)
        for option in options:
            self._note(node, item, option)
            self._note(node, option, item)
        if isinstance(item, Text):
            self.clues.memberships.append(node)
        if is_known(item) and (item in options or is_known(options)):
            return item in options
        return self._unknown(node, options, item)

    def _search(self, node: Node, text: object, part: object) -> object:
        unknown = self._unknown(node, text, part)
        if type(text) is Text:
            self.clues.searches.append(part)
        return part in text if isinstance(text, str) and isinstance(part, str) else unknown

    def index(self, node: Node, container: object, key: object, missing: object = None) -> object:
        if isinstance(container, Pairs):
            present = self.contains(node, container, key)
            if present is True:
                return container.values[container.keys.index(key)]
            return missing if present is False else present
        if type(container) is Text and container and key == 0:
            self.clues.by_initial = True
            return Piece(container[0])
        unknown = self._unknown(node, container, key)
        if isinstance(container, tuple | str) and isinstance(key, int) and 0 <= key < len(container):
            return container[key]
        return unknown

    def method(self, node: Node, owner: object, *arguments: object) -> object:
        name = node.callee.word
        is_python = node.file.language.none_raises
        if owner is None or (is_python and isinstance(owner, int | float) and name in _STRING_METHODS):
            return _misuse(node, "AttributeError")
        if isinstance(owner, Pairs):
            views = {"keys": owner.keys, "values": owner.values}
            if name == "get" and arguments:
                return self.index(node, owner, *arguments[:2])
            return views.get(name, symbol(node, *arguments))
        if isinstance(owner, str) and name in _STRING_METHODS and not any(node.keys):
            return self._string_method(node, owner, arguments)
        return self._unknown(node, owner, *arguments)

    def _string_method(self, node: Node, text: str, arguments: tuple[object, ...]) -> object:
        name = node.callee.word
        if name in ("encode", "decode"):
            return text
        if name in SPLITTING:
            return self._split(node, text, arguments)
        result = _attempt(getattr(text, name), arguments)
        if result is None or len(str(result)) > limits.STRING_LENGTH:
            return self._unknown(node, text, *arguments)
        if isinstance(text, Text) and name not in TIDYING | NUMBER_TESTS:
            self.clues.inspections.append(node)
        return type(text)(result) if isinstance(result, str) else result

    def _split(self, node: Node, text: str, arguments: tuple[object, ...]) -> object:
        # A separator that is not known, such as `os.pathsep`, is in no sample text.
        pieces = _attempt(getattr(text, node.callee.word), arguments)
        if type(text) is Text and len(arguments) <= 1:
            separator = (arguments[0] if arguments else None) or SPLITTING[node.callee.word]
            self.clues.separators.setdefault(separator if isinstance(separator, str) else None, node)
        elif isinstance(text, Text):
            self.clues.inspections.append(node)
        if pieces is None:
            return symbol(node, Piece(text) if isinstance(text, Text) else text)
        return tuple(map(Piece if isinstance(text, Text) else str, pieces))

    def function(self, node: Node, path: str, *arguments: object) -> object:
        """One of `FUNCTIONS`."""
        if not arguments:
            return () if path in COLLECTIONS else symbol(path)
        first = arguments[0].keys if isinstance(arguments[0], Pairs) else arguments[0]
        if path in COLLECTIONS:
            return first if isinstance(first, tuple) else symbol(path, first)
        if path in TESTS:
            answer = _test(path, first, *arguments[1:2])
            return self._unknown(node, *arguments) if answer is None else answer
        if path in CLAMPS:
            are_numbers = len(arguments) > 1 and all(map(_is_number, arguments))
            return CLAMPS[path](arguments) if are_numbers else symbol(path, *arguments)
        if path == "shlex.split":
            return _words_of_command(first) if first is not None else _misuse(node, "ValueError")
        return self._converter(node, path, arguments)

    def _converter(self, node: Node, path: str, arguments: tuple[object, ...]) -> object:
        kind, first = CONVERTERS[path], arguments[0]
        if first is None and kind not in ("str", "flag"):
            return _misuse(node, "TypeError")
        if kind == "bool" and isinstance(first, str):
            words = Pairs(tuple(_STRTOBOOL), tuple(_STRTOBOOL.values()))
            return self.index(node, words, type(first)(first.lower()), Failure("ValueError"))
        if kind == "int" and arguments[1:] not in ((), (0,), (10,)):
            return self._unknown(node, *arguments)
        if kind == "int" and arguments[1:] == (0,) and isinstance(first, str) and _HAS_BASE.match(first):
            self.convert(node, kind, first)
            return _attempt(int, (first, 0))
        if kind == "path":
            return _as_path(path, self.convert(node, kind, first), *arguments[1:])
        return self.convert(node, kind, str(first) if path == "str" and first is None else first)

    def convert(self, node: Node, kind: ValueType | None, value: object) -> object:
        if type(value) is Text and kind not in ("str", "flag"):
            self.clues.conversions.setdefault(kind, node)
        if kind == "flag":
            return symbol(kind, value) if (holds := truth(value)) is None else holds
        if isinstance(value, str):
            return _parsed(node, kind, value)
        return _cast(kind, value)


def _as_path(function: str, first: object, *rest: object) -> object:
    """`Path("/srv")` and `"/srv"` are taken to do the same."""
    return first if function in _PATH_CLASSES and not rest else symbol(function, first, *rest)


def _words_of_command(command: object) -> object:
    words = _attempt(shlex.split, (command,)) if isinstance(command, str) else None
    if words is None:
        return symbol("shlex.split", command)
    return tuple(map(Piece if isinstance(command, Text) else str, words))


def _cast(kind: ValueType | None, value: object) -> object:
    if not isinstance(value, int | float) or not abs(value) < limits.LARGEST_OPERAND:
        return value
    return _CLASSES[kind](value) if kind in _CLASSES else value


def _parsed(node: Node, kind: ValueType | None, text: str) -> object:
    if kind is None and (number := _NUMBER.fullmatch(text)):
        kind = "float" if number[1] else "int"
    if kind in ("int", "float"):
        parsed = _attempt(_CLASSES[kind], (text,))
        return _misuse(node, "ValueError") if parsed is None else parsed
    if kind in ("bool", None) and text.lower() in TRUE_WORDS | FALSE_WORDS:
        return text.lower() in TRUE_WORDS
    if kind in ("bool", "list"):
        return symbol(kind, str(text))
    return str(text) if kind == "path" else text


def _misuse(node: Node, exception: str) -> Failure | None:
    """Where Python raises, the other languages give nothing: an empty `Option`, or no defined result."""
    return Failure(exception) if node.file.language.none_raises else None


def _attempt(function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
    try:
        return function(*arguments)
    except (TypeError, ValueError, OverflowError):
        return None


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _can_combine(sign: object, left: object, right: object) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        return sign == "+" and not has_text((left, right)) and len(left + right) < limits.STRING_LENGTH
    if sign == "<<" and not (type(left) is type(right) is int and 0 <= right <= limits.LARGEST_EXPONENT):
        return False
    return all(isinstance(side, int | float) and abs(side) < limits.LARGEST_OPERAND for side in (left, right))


def _test(path: str, subject: object, classes: object = None) -> object:
    """The result of one of `TESTS`, or None if it is not known."""
    if path == "len":
        return len(subject) if isinstance(subject, str | tuple) else None
    if path == "callable":
        return _is_callable(subject)
    if path == "isinstance":
        return _is_instance(subject, classes if isinstance(classes, tuple) else (classes,))
    if not isinstance(subject, tuple) or not is_known(subject):
        return None
    return any(subject) if path == "any" else all(subject)


def _is_callable(subject: object) -> bool | None:
    if isinstance(subject, Object):
        return isinstance(subject.data, Function | Class) or None
    return False if is_known(subject) else None


def _is_instance(subject: object, classes: tuple[object, ...]) -> bool | None:
    paths = [cls.data.path for cls in classes if isinstance(cls, Object) and isinstance(cls.data, External)]
    if not is_plain(subject) or len(paths) != len(classes) or any("." in path for path in paths):
        return None
    return isinstance(subject, tuple(_CLASSES[path] for path in paths if path in _CLASSES))
