"""Lists, tuples, sets and dicts whose contents are written in the code."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.values import (
    ANYTHING,
    GAP,
    UNKNOWN,
    Class,
    External,
    Instance,
    Items,
    Lazy,
    RowChoice,
    Spread,
    Table,
    Thunk,
    Value,
    Values,
    check_count,
    combinations,
    flat_map,
    given,
    is_constant,
    map_combinations,
)

if TYPE_CHECKING:
    from envvars_core.scan.resolve.evaluate import Evaluator

Entry = tuple[Lazy, Lazy]


def force_all(evaluator: Evaluator, items: Iterable[Lazy]) -> list[Value]:
    return [value for item in items for value in evaluator.force(item)]


def elements(evaluator: Evaluator, collection: Value) -> tuple[list[Lazy], bool]:
    """The items that a loop over a value may meet, and whether it meets exactly those, in that order."""
    data = collection.data
    if isinstance(data, Items):
        return _flatten(evaluator, data)
    if isinstance(data, Table):
        return [key for key, _ in entries(evaluator, collection)], False
    if isinstance(data, Class) and (members := evaluator.objects.enum_members(data)):
        return [Value(member) for member in members], True
    return [] if data is None else [collection.holding(UNKNOWN)], False


def _flatten(evaluator: Evaluator, collection: Items) -> tuple[list[Lazy], bool]:
    items: list[Lazy] = []
    exact, pending, visits = collection.exact, list(reversed(collection.parts)), Counter[object]()
    while pending:
        part = pending.pop()
        if not isinstance(part, Spread):
            items.append(part)
            check_count(len(items))
            continue
        options = evaluator.force(part.collection)
        exact = exact and len(options) == 1
        for option in reversed(options):
            visits[option.data] += 1
            # A list may hold itself, and one that grows in many branches is walked only once.
            exact = exact and visits[option.data] <= limits.REPEATED_SPREADS
            if exact or visits[option.data] == 1 or option.data is UNKNOWN:
                parts, is_exact = _parts(evaluator, option)
                pending += reversed(parts)
                exact = exact and is_exact
    return items, exact


def _parts(evaluator: Evaluator, collection: Value) -> tuple[Sequence[Lazy | Spread], bool]:
    data = collection.data
    return (data.parts, data.exact) if isinstance(data, Items) else elements(evaluator, collection)


def entries(evaluator: Evaluator, table: Value, seen: set[object] | None = None) -> list[Entry]:
    """The pairs that a dict may hold. A pair of unknowns stands for those that are not written."""
    seen = set() if seen is None else seen
    if not isinstance(table.data, Table):
        return [] if table.data is None else [(table.holding(UNKNOWN), table.holding(UNKNOWN))]
    pairs: list[Entry] = []
    for part in table.data.parts:
        if not isinstance(part, Spread):
            pairs.append(part)
            continue
        for option in evaluator.force(part.collection):
            if option.data not in seen:
                seen.add(option.data)
                pairs += entries(evaluator, option, seen)
    return pairs


def lookup(evaluator: Evaluator, table: Value, keys: Values, default: Lazy | None = None) -> list[Value]:
    """The values under some keys, and the default where one may be missing. An unknown key finds all."""
    results: list[Value] = []
    by_key, absent = _by_key(evaluator, table.data), []
    for wanted in [form for key in keys for form in _as_keys(key, _tuple_parts(evaluator, key))]:
        if by_key and _is_known(wanted.data):
            candidates: list[Entry] = [(wanted, by_key[wanted.data])] if wanted.data in by_key else []
        else:
            candidates = entries(evaluator, table)
        values, present = _search(evaluator, table, candidates, wanted)
        if not by_key:
            # A dict that is filled in many places has many rows, and searching them evaluates nothing new.
            evaluator.work += len(values) // limits.CHOICES_PER_STEP
        results += values
        absent += [] if present else [wanted]
        check_count(len(results))
    if default is None or not absent:
        return results
    defaults = list(evaluator.force(default))
    is_one_unknown_key = len(absent) == 1 and not _is_known(absent[0].data)
    return results + (_in_row(defaults, table, absent[0], -1) if is_one_unknown_key else defaults)


def _search(
    evaluator: Evaluator, table: Value, candidates: list[Entry], wanted: Value
) -> tuple[list[Value], bool]:
    """Go back from the last entry, until one is sure to have the key and so hides the earlier ones."""
    values: list[Value] = []
    known = _is_known(wanted.data)
    for row, (key, value) in enumerate(reversed(candidates)):
        options = evaluator.force(key)
        for option in given(wanted, flat_map(options, lambda one: _may_equal(evaluator, one, wanted.data))):
            found = given(option, evaluator.force(value))
            values += found if known else _in_row(found, table, wanted, row)
            is_sure = known and len(options) == 1 and _one_key(evaluator, key) == wanted.data
            if is_sure:
                return values, True
    return values, False


def _in_row(found: list[Value], table: Value, key: Value, row: int) -> list[Value]:
    """In `section, option = TABLE[key]`, both come from the same row, whichever that is."""
    # Telling apart the rows of a dict that is filled bit by bit would cost much more.
    is_written_out = isinstance(table.data, Table) and bool(table.data.by_key)
    if not (is_written_out and key.origin and any(map(_has_parts, found))):
        return found
    return given(Value(None, frozenset({(RowChoice(table.data, key.origin), row)})), found)


def _has_parts(value: Value) -> bool:
    return isinstance(value.data, Items | Table | Instance)


def _tuple_parts(evaluator: Evaluator, key: Value) -> list[Values] | None:
    """The values of each part of a key that is a tuple."""
    items, exact = elements(evaluator, key) if isinstance(key.data, Items) else ((), False)
    return [evaluator.force(item) for item in items] if exact else None


def _as_keys(key: Value, parts: Sequence[Values] | None) -> Values:
    """A tuple of constants is as good a key as one constant."""
    if parts is None:
        return (key,)
    keys = [
        Value(tuple(data) if all(map(_is_known, data)) else UNKNOWN, path.branches, path.missing, key.origin)
        for data, path in combinations(parts)
    ]
    return given(key, keys)


def _may_equal(evaluator: Evaluator, key: Value, wanted: object) -> Values:
    """The forms of a row's key that may be the one wanted."""
    if not _is_known(wanted):
        return (key,)
    parts = _tuple_parts(evaluator, key)
    if parts is None:
        return (key,) if _may_be(key, wanted) else ()
    if not isinstance(wanted, tuple) or len(wanted) != len(parts):
        return ()
    return _as_keys(
        key, [[v for v in part if _may_be(v, one)] for part, one in zip(parts, wanted, strict=True)]
    )


def _may_be(value: Value, constant: object) -> bool:
    return not _is_known(value.data) or value.data == constant


def _by_key(evaluator: Evaluator, table: object) -> dict[object, Lazy]:
    if not isinstance(table, Table):
        return {}
    if table.by_key is None:
        pairs = [
            (_one_key(evaluator, part[0]), part[1]) for part in table.parts if not isinstance(part, Spread)
        ]
        known = [(key, value) for key, value in pairs if _is_known(key)]
        table.by_key = dict(known) if len(known) == len(table.parts) else {}
    return table.by_key


def _one_key(evaluator: Evaluator, key: Lazy) -> object:
    keys = evaluator.force(key)
    parts = _tuple_parts(evaluator, keys[0]) if len(keys) == 1 else None
    if parts is not None and all(len(part) == 1 for part in parts):
        keys = _as_keys(keys[0], parts)
    return keys[0].data if len(keys) == 1 else UNKNOWN


def is_plain(evaluator: Evaluator, table: Table) -> bool:
    """Whether each key of a dict is one constant, so that its entries are there once and in order."""
    return len(_by_key(evaluator, table)) == len(table.parts)


def _is_known(data: object) -> bool:
    is_member = isinstance(data, Instance) and data.member is not None
    return is_constant(data) or is_member or isinstance(data, tuple)


def index(evaluator: Evaluator, site: Thunk) -> Values:
    """The values of `container[key]`."""
    results: list[Value] = []
    key = Thunk(site.node.key, site.frame)
    for owner in evaluator.evaluate(site.node.container, site.frame):
        data = owner.data
        if call := evaluator.objects.special(owner, "__getitem__", site):
            results += given(owner, call)
        elif isinstance(data, Table):
            results += given(owner, lookup(evaluator, owner, evaluator.force(key)))
        elif isinstance(data, Items | str):
            results += given(owner, _subscript(evaluator, owner, key))
        elif data is not None:
            results.append(_subscripted_type(evaluator, owner, key))
    return results


def _subscripted_type(evaluator: Evaluator, owner: Value, key: Thunk) -> Value:
    """`Literal["a", "b"]` is a list of its values, and `Base[T]` is the class itself."""
    if isinstance(owner.data, External) and owner.data.path.endswith(".Literal"):
        nodes = key.node.args if key.node.op is Op.LIST else [key.node]
        return Value(Items([Thunk(node, key.frame) for node in nodes]))
    if isinstance(owner.data, Class) and not evaluator.objects.enum_members(owner.data):
        return owner
    return owner.holding(UNKNOWN)


def _subscript(evaluator: Evaluator, owner: Value, key: Thunk) -> Values:
    """An item or a slice of a string or list."""
    select, nodes = (_slice, key.node.args) if key.node.op is Op.SLICE else (_item, [key.node])
    bounds = [(Value(None),) if n.op is Op.NOTHING else evaluator.evaluate(n, key.frame) for n in nodes]
    return map_combinations(bounds, lambda numbers: select(evaluator, owner, numbers))


def _item(evaluator: Evaluator, owner: Value, numbers: list[object]) -> Values:
    position = numbers[0] if isinstance(numbers[0], int) else None
    with suppress(IndexError):
        if isinstance(owner.data, str):
            return ANYTHING if position is None or GAP in owner.data else (Value(owner.data[position]),)
        items, exact = elements(evaluator, owner)
        if position is not None and (exact or len(items) > 1):
            return evaluator.force(items[position]) if exact else ANYTHING
        return force_all(evaluator, items)
    return ()


def _slice(evaluator: Evaluator, owner: Value, numbers: list[object]) -> Values:
    bounds = [number for number in numbers if isinstance(number, int | None)]
    part = slice(*bounds) if bounds == numbers and bounds[-1] != 0 else None
    if isinstance(owner.data, str):
        return (Value(owner.data[part]),) if part and GAP not in owner.data else ANYTHING
    items, exact = elements(evaluator, owner)
    return (Value(Items(items[part]) if exact and part else Items(items, exact=False)),)


def contains(evaluator: Evaluator, site: Thunk) -> Values:
    """The values of `item in container`."""
    results: list[Value] = []
    for owner in evaluator.evaluate(site.node.container, site.frame):
        if call := evaluator.objects.special(owner, "__contains__", site):
            results += given(owner, call)
        elif isinstance(owner.data, Items | str):
            options = constants(evaluator, owner)
            items = given(owner, evaluator.evaluate(site.node.item, site.frame))
            results += [item.holding(_is_in(item.data, owner.data, options)) for item in items]
        else:
            results.append(owner.holding(UNKNOWN))
    return results


def _is_in(item: object, container: object, options: list[object] | None) -> object:
    if isinstance(container, str) and isinstance(item, str) and GAP not in container + item:
        return item in container
    return item in options if options is not None and is_constant(item) else UNKNOWN


def constants(evaluator: Evaluator, collection: Value) -> list[object] | None:
    """A list's items, or a dict's keys, if all are constants."""
    items, exact = elements(evaluator, collection)
    evaluated = [evaluator.force(item) for item in items]
    known = [values[0].data for values in evaluated if len(values) == 1 and is_constant(values[0].data)]
    return known if len(known) == len(items) and (exact or isinstance(collection.data, Table)) else None
