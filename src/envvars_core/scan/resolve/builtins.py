"""What the standard library's functions do to the values that names are made from."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

from envvars_core.scan.project.modules import Module, place_of
from envvars_core.scan.resolve import containers, reflection, text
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
    combinations,
    given,
    is_constant,
    truth,
)

if TYPE_CHECKING:
    from envvars_core.scan.resolve.evaluate import Evaluator

_UNCHANGED = frozenset(
    {"bytes", "os.fsencode", "os.fsdecode", "os.fspath", "sys.intern", "copy.copy", "copy.deepcopy"}
    | {"types.MappingProxyType", "typing.get_args", "importlib.util.module_from_spec"}
)
_COLLECTIONS = frozenset(
    {"list", "tuple", "iter", "set", "frozenset", "sorted", "reversed", "itertools.chain"}
)
_CHARACTER_CLASS = re.compile(r"(?:\[[^][]{1,40}\]|\\.|[^][\\(){}|*+?])\+?")
_TABLES = frozenset({"dict", "collections.OrderedDict"})
_PATHS = frozenset({"os.path.join", "pathlib.Path", "pathlib.PurePath"})
#: Functions that load a module from a file, with the position of the path.
_LOADERS = {"importlib.util.spec_from_file_location": 1, "imp.load_source": 1, "runpy.run_path": 0}
_TYPES: dict[str, type] = {
    "str": str,
    "int": int,
    "float": float,
    "bool": bool,
    "list": Items,
    "tuple": Items,
    "dict": Table,
}


def call_external(evaluator: Evaluator, path: str, arguments: Arguments, site: Thunk) -> Values:
    first = arguments.get(0) or arguments.unknown(0)
    if path in _COLLECTIONS:
        parts = [Spread(each) for each in arguments.positional]
        return (Value(Items(parts, exact=path in ("list", "tuple", "iter", "itertools.chain"))),)
    if path in _TABLES:
        named = [(Value(key), value) for key, value in arguments.keywords.items()]
        return (Value(Table([*map(Spread, arguments.positional), *named])),)
    if path == "types.SimpleNamespace":
        return (Value(Record(arguments.keywords)),)
    if path == "super":
        return evaluator.objects.super_of(site)
    if path in _LOADERS and (written := arguments.get(_LOADERS[path], "location")):
        return [value.holding(_load(evaluator, value.data, site)) for value in evaluator.force(written)]
    if path in _UNCHANGED and first:
        return evaluator.force(first)
    if path in reflection.FUNCTIONS and first:
        name, subjects = reflection.FUNCTIONS[path], evaluator.force(first)
        return [
            value for each in subjects for value in given(each, evaluator.objects.attribute(each, name, site))
        ]
    if path == "next" and first:
        collections = evaluator.force(first)
        items = [item for each in collections for item in containers.elements(evaluator, each)[0]]
        return [value for item in [*items, *arguments.positional[1:]] for value in evaluator.force(item)]
    rule = _path if path in _PATHS else _RULES.get(path)
    if rule and first:
        ways = combinations(map(evaluator.force, arguments.positional or [first]))
        return [value for data, way in ways for value in given(way, rule(evaluator, data, site))]
    return (Value(Built(path, site)),)


def make_named_tuple(evaluator: Evaluator, callee: Built, arguments: Arguments) -> Values:
    """Call a class that `collections.namedtuple` made."""
    fields = evaluator.calls.arguments(callee.site).get(1, "field_names")
    values = evaluator.force(fields) if fields else ()
    if len(values) != 1:
        return ANYTHING
    data = values[0].data
    names = (
        data.replace(",", " ").split()
        if isinstance(data, str)
        else containers.constants(evaluator, values[0])
    )
    return (
        Value(
            Record(dict(zip(map(str, names or ()), arguments.positional, strict=False)) | arguments.keywords)
        ),
    )


def call_method(evaluator: Evaluator, method: Method, arguments: Arguments) -> Values:
    receiver, name = Value(method.receiver), method.name
    if isinstance(method.receiver, str):
        return text.call_method(evaluator, method.receiver, name, arguments)
    if name == "copy":
        return (receiver,)
    if name == "union":
        return (Value(Items([*map(Spread, [receiver, *arguments.positional])], exact=False)),)
    if isinstance(method.receiver, Table) and name in ("keys", "values", "items"):
        pairs = containers.entries(evaluator, receiver)
        parts: list[Lazy] = [Value(Items(p)) if name == "items" else p[name == "values"] for p in pairs]
        return (Value(Items(parts, exact=False)),)
    if isinstance(method.receiver, Table) and name in ("get", "pop") and arguments.positional:
        found, sure = containers.lookup(evaluator, receiver, evaluator.force(arguments.positional[0]))
        return found if sure else [*found, *evaluator.force(arguments.get(1) or Value(None))]
    return ANYTHING


def _load(evaluator: Evaluator, written: object, site: Thunk) -> object:
    tail = written.rpartition(GAP)[2] if isinstance(written, str) else ""
    path = tail and evaluator.program.layout.modules.by_path(tail, site.node.file.path)
    return Module((place_of(path),)) if path else UNKNOWN


def _path(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    return text.made("/".join(text.as_text(evaluator, part) for part in data))


def _str(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    spec = data[1] if len(data) > 1 and site.node.args[0].word == "format" else ""
    result = text.as_text(evaluator, data[0], spec) if isinstance(spec, str) else GAP
    return ANYTHING if result == GAP else (Value(result),)


def _bool(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    return ANYTHING if (holds := truth(data[0])) is None else (Value(holds),)


def _callable(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    if is_constant(data[0]) or isinstance(data[0], Items | Table | str):
        return (Value(False),)
    return (Value(True),) if isinstance(data[0], Function | Class) else ANYTHING


def _isinstance(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    subject, kinds = data[0], data[-1]
    listed = containers.elements(evaluator, Value(kinds))[0] if isinstance(kinds, Items) else [Value(kinds)]
    paths = [
        v.data.path if isinstance(v.data, External) else "" for each in listed for v in evaluator.force(each)
    ]
    if (
        not (is_constant(subject) or isinstance(subject, str | Items | Table))
        or not set(paths) <= _TYPES.keys()
    ):
        return ANYTHING
    # Lists and tuples are one kind here, so a test for just one of them stays open.
    if isinstance(subject, Items) and len({"list", "tuple"} & set(paths)) == 1:
        return ANYTHING
    return (Value(isinstance(subject, tuple(_TYPES[path] for path in paths))),)


def _len(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    if isinstance(data[0], str):
        return ANYTHING if GAP in data[0] else (Value(len(data[0])),)
    items, exact = containers.elements(evaluator, Value(data[0]))
    return (Value(len(items)),) if exact else ANYTHING


def _range(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    bounds = [bound for bound in data if isinstance(bound, int) and abs(bound) < 2**31]
    # A long run of numbered variables is one family.
    if len(bounds) != len(data) or len(data) > 2 or len(range(*bounds)) > 16:
        return ANYTHING
    return (Value(Items([Value(number) for number in range(*bounds)])),)


def _zip(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    columns = [containers.elements(evaluator, Value(each)) for each in data]
    length = max(len(items) for items, _ in columns)
    unknown: list[Lazy] = [Value(UNKNOWN)] * length
    known = [items if exact or len(items) == length else unknown for items, exact in columns]
    return (Value(Items([Value(Items(row)) for row in zip(*known, strict=False)])),)


def _enumerate(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    items = containers.elements(evaluator, Value(data[0]))[0]
    return (Value(Items([Value(Items([Value(UNKNOWN), item])) for item in items])),)


def _getattr(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    if len(data) < 2 or not isinstance(data[1], str) or GAP in data[1]:
        return ANYTHING
    return evaluator.objects.attribute(Value(data[0]), data[1], site)


def _type(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    if isinstance(data[0], Instance):
        return (Value(data[0].cls),)
    return (Value(External(type(data[0]).__name__)),) if is_constant(data[0]) else ANYTHING


def _substitute(evaluator: Evaluator, data: list[object], site: Thunk) -> Values:
    """`re.sub`, for a pattern that is one class of characters and so cannot take long."""
    texts = [each for each in data if isinstance(each, str)]
    if len(texts) != 3 or len(data) != 3 or not _CHARACTER_CLASS.fullmatch(texts[0]) or "\\" in texts[1]:
        return ANYTHING
    try:
        with warnings.catch_warnings(action="ignore"):
            return text.made(GAP.join(re.sub(texts[0], texts[1], part) for part in texts[2].split(GAP)))
    except re.error:
        return ANYTHING


_RULES: dict[str, Callable[[Evaluator, list[object], Thunk], Values]] = {
    "re.sub": _substitute,
    "str": _str,
    "format": _str,
    "bool": _bool,
    "callable": _callable,
    "isinstance": _isinstance,
    "len": _len,
    "range": _range,
    "zip": _zip,
    "enumerate": _enumerate,
    "getattr": _getattr,
    "type": _type,
}
