"""What the standard library's functions do to the values that names are made from."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.project.modules import Module, place_of
from envvars_core.scan.resolve import containers, iteration, reflection, text
from envvars_core.scan.resolve.values import (
    ANYTHING,
    GAP,
    UNKNOWN,
    Arguments,
    Built,
    Class,
    External,
    Function,
    Instance,
    Items,
    Lazy,
    Method,
    Record,
    Spread,
    Table,
    Thunk,
    Value,
    Values,
    flat_map,
    is_builtin_type,
    is_constant,
    map_combinations,
    truth,
)

if TYPE_CHECKING:
    from envvars_core.scan.resolve.evaluate import Evaluator


_UNCHANGED = frozenset(
    {"bytes", "os.fsencode", "os.fsdecode", "os.fspath", "sys.intern", "copy.copy", "copy.deepcopy"}
    | {"types.MappingProxyType", "typing.get_args", "importlib.util.module_from_spec"}
)
_KEEP_ORDER = frozenset({"list", "tuple", "iter", "itertools.chain"})
_COLLECTIONS = _KEEP_ORDER | {"set", "frozenset", "sorted", "reversed"}
_CHARACTER_CLASS = re.compile(r"(?:\[[^][]{1,40}\]|\\.|[^][\\(){}|*+?])\+?")
_TABLES = frozenset({"dict", "collections.OrderedDict"})
_DICT_VIEWS: dict[str, Callable[[Lazy, Lazy], Lazy]] = {
    "keys": lambda key, value: key,
    "values": lambda key, value: value,
    "items": lambda key, value: Value(Items((key, value))),
}
#: Functions that load a module from a file, with the position of the path.
_LOADERS = {"importlib.util.spec_from_file_location": 1, "imp.load_source": 1, "runpy.run_path": 0}
_SCALAR_TYPES: dict[str, type] = {"str": str, "int": int, "float": float, "bool": bool}
_TYPES = _SCALAR_TYPES | {"list": Items, "tuple": Items, "dict": Table}


def call_external(evaluator: Evaluator, path: str, arguments: Arguments, site: Thunk) -> Values:
    """Call the function with this dotted name. One that is not modelled gives a `Built`."""
    if path in _COLLECTIONS and len(arguments.positional) == 1:
        return _copies(evaluator, arguments.positional[0], exact=path in _KEEP_ORDER)
    if container := _new_container(path, arguments):
        return (Value(container),)
    if path == "super":
        return evaluator.objects.super_of(site)
    if path in _LOADERS and (location := arguments.get(_LOADERS[path], "location")):
        return [value.holding(_load(evaluator, value.data, site)) for value in evaluator.force(location)]
    if operands := _operands(path, arguments):
        return _call_on(evaluator, path, operands, site)
    return (Value(Built(path, site)),)


def _copies(evaluator: Evaluator, collection: Lazy, *, exact: bool) -> Values:
    """Each list that the argument of `list()` may be keeps its own path condition."""
    options = evaluator.force(collection) or ANYTHING
    return [option.holding(Items([Spread(option)], exact)) for option in options]


def _operands(path: str, arguments: Arguments) -> list[Lazy]:
    """The arguments by position. There are none if one that changes the result would be overlooked."""
    if path in _RULES and not arguments.keywords.keys() <= {"strict", "start", "encoding", "errors"}:
        return []
    last = arguments.get("start") or arguments.more_positional
    return [*arguments.positional, *([last] if last else [])]


def _new_container(path: str, arguments: Arguments) -> Items | Table | Record | None:
    if path in _COLLECTIONS:
        spread = [*arguments.positional, *filter(None, [arguments.more_positional])]
        return Items([*map(Spread, spread)], exact=path in _KEEP_ORDER)
    if path in _TABLES:
        named = [(Value(key), value) for key, value in arguments.keywords.items()]
        spread = [*arguments.positional, *filter(None, [arguments.more_positional, arguments.more_keywords])]
        return Table([*map(Spread, spread), *named])
    return Record(arguments.keywords) if path == "types.SimpleNamespace" else None


def _call_on(evaluator: Evaluator, path: str, operands: Sequence[Lazy], site: Thunk) -> Values:
    first, *rest = operands
    if path in _UNCHANGED:
        return evaluator.force(first)
    if name := reflection.FUNCTIONS.get(path):
        return flat_map(evaluator.force(first), lambda owner: evaluator.objects.attribute(owner, name, site))
    if path == "next":
        return [
            *flat_map(evaluator.force(first), lambda items: _next(evaluator, items, site)),
            *containers.force_all(evaluator, rest),
        ]
    if rule := _RULES.get(path):
        return map_combinations(map(evaluator.force, operands), lambda data: rule(evaluator, data, site))
    return (Value(Built(path, site)),)


def _next(evaluator: Evaluator, iterator: Value, site: Thunk) -> Values:
    """`next(iter(names))` is the first name. An iterator in a variable may be at any."""
    items, exact = containers.elements(evaluator, iterator)
    made = site.node.arguments[0] if site.node.op is Op.CALL and site.node.arguments else None
    is_fresh = made is not None and made.op is Op.CALL and made.start > site.node.start
    return containers.force_all(evaluator, items[:1] if exact and is_fresh else items)


def make_named_tuple(evaluator: Evaluator, callee: Built, arguments: Arguments) -> Values:
    """Call a class that `collections.namedtuple` made."""
    argument = evaluator.calls.arguments(callee.site).get(1, "field_names")
    match evaluator.force(argument) if argument else ():
        case [Value(data=str(written))]:
            names = written.replace(",", " ").split()
        case [listed]:
            names = [str(name) for name in containers.constants(evaluator, listed) or ()]
        case _:
            return ANYTHING
    return (Value(Record(dict(zip(names, arguments.positional, strict=False)) | arguments.keywords)),)


def call_method(evaluator: Evaluator, method: Method, arguments: Arguments) -> Values:
    owner, name = Value(method.receiver), method.name
    if isinstance(owner.data, str):
        return text.call_method(evaluator, owner.data, name, arguments)
    if name == "copy":
        return (owner,)
    if name == "union":
        return (Value(Items([*map(Spread, [owner, *arguments.positional])], exact=False)),)
    return _dict_method(evaluator, owner, name, arguments) if isinstance(owner.data, Table) else ANYTHING


def _dict_method(evaluator: Evaluator, table: Value, name: str, arguments: Arguments) -> Values:
    if view := _DICT_VIEWS.get(name):
        exact = isinstance(table.data, Table) and containers.is_plain(evaluator, table.data)
        return (Value(Items([view(*pair) for pair in containers.entries(evaluator, table)], exact)),)
    if name in ("get", "pop") and (key := arguments.get(0)):
        return containers.lookup(evaluator, table, evaluator.force(key), arguments.get(1) or Value(None))
    return ANYTHING


def _load(evaluator: Evaluator, written: object, site: Thunk) -> object:
    tail = written.rpartition(GAP)[2] if isinstance(written, str) else ""
    path = tail and evaluator.program.layout.modules.by_path(tail, site.node.file.path)
    return Module((place_of(path),)) if path else UNKNOWN


def _path(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    return text.string_value("/".join(text.as_text(evaluator, part) for part in data))


def _str(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    spec = data[1] if len(data) > 1 and site.node.callee.word == "format" else ""
    result = text.as_text(evaluator, data[0], spec) if isinstance(spec, str) else GAP
    return ANYTHING if result == GAP else (Value(result),)


def _bool(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    return ANYTHING if (holds := truth(data[0])) is None else (Value(holds),)


def _callable(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    if is_constant(data[0]) or isinstance(data[0], Items | Table | str):
        return (Value(False),)
    return (Value(True),) if isinstance(data[0], Function | Class) else ANYTHING


def _isinstance(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    subject, classes = data[0], Value(data[-1])
    listed = containers.elements(evaluator, classes)[0] if isinstance(classes.data, Items) else [classes]
    values = containers.force_all(evaluator, listed)
    paths = {value.data.path if isinstance(value.data, External) else "" for value in values}
    if is_builtin_type(subject) and paths <= {"type", *_TYPES}:
        return (Value("type" in paths),)
    if not isinstance(subject, str | int | float | Items | Table | None) or not paths <= _TYPES.keys():
        return ANYTHING
    # Lists and tuples are one kind here, so a test for just one of them stays open.
    if isinstance(subject, Items) and len({"list", "tuple"} & paths) == 1:
        return ANYTHING
    return (Value(isinstance(subject, tuple(_TYPES[path] for path in paths))),)


def _len(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    if isinstance(data[0], str):
        return ANYTHING if GAP in data[0] else (Value(len(data[0])),)
    items, exact = containers.elements(evaluator, Value(data[0]))
    return (Value(len(items)),) if exact else ANYTHING


def _range(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    bounds = [bound for bound in data if isinstance(bound, int) and abs(bound) < limits.RANGE_BOUND]
    if len(bounds) != len(data) or len(data) > 2 or len(range(*bounds)) > limits.RANGE_LENGTH:
        return ANYTHING
    return (Value(Items([Value(number) for number in range(*bounds)])),)


def _getattr(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    if len(data) < 2 or not isinstance(data[1], str) or GAP in data[1]:
        return ANYTHING
    return evaluator.objects.attribute(Value(data[0]), data[1], site)


def _type(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    if isinstance(data[0], Instance):
        return (Value(data[0].cls),)
    return (Value(External(type(data[0]).__name__)),) if is_constant(data[0]) else ANYTHING


def _substitute(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    """`re.sub("[^A-Z]", "_", name)`: only for one class of characters, which cannot take long."""
    match data:
        case [str(old), str(new), str(subject)] if _CHARACTER_CLASS.fullmatch(old) and "\\" not in new:
            with suppress(re.error), warnings.catch_warnings(action="ignore"):
                return text.string_value(GAP.join(re.sub(old, new, part) for part in subject.split(GAP)))
    return ANYTHING


#: Functions that are applied to the data of their evaluated arguments.
_RULES: dict[str, Callable[[Evaluator, list[object], Thunk], Values]] = {
    **dict.fromkeys(("os.path.join", "pathlib.Path", "pathlib.PurePath"), _path),
    "re.sub": _substitute,
    "str": _str,
    "format": _str,
    "bool": _bool,
    "callable": _callable,
    "isinstance": _isinstance,
    "len": _len,
    "range": _range,
    **iteration.RULES,
    "getattr": _getattr,
    "type": _type,
}
