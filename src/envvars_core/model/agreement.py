"""Whether several reads agree on a value's type, choices, spelling and default. Only `merge.py` uses it."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from envvars_core.model.results import Read, Spelling, ValueType
from envvars_core.model.values import is_number, same_value
from envvars_core.util.records import replace

#: Files that a conflict names before it only counts the rest.
_FILES_SHOWN = 4


class Conflict(Exception):
    """Reads disagree. The message may be committed or published, so it has no line and no value."""

    def __init__(self, reads: Iterable[Read], *, is_certain: bool = True) -> None:
        paths = sorted({read.path for read in reads})
        if len(paths) > _FILES_SHOWN:
            paths[_FILES_SHOWN - 1 :] = [f"{len(paths) - _FILES_SHOWN + 1} more files"]
        listed = " and ".join(filter(None, [", ".join(paths[:-1]), paths[-1]]))
        super().__init__(f"the reads in {listed} {'disagree' if is_certain else 'may disagree'}")


def _users(reads: Sequence[Read]) -> list[Read]:
    """The reads that make something of the value. The others hand it on, or ask whether there is one."""
    return [read for read in reads if read.type != "flag" and _uses_value(read)]


def _uses_value(read: Read) -> bool:
    has_evidence = any(item.fact == "type" for item in read.evidence)
    return read.type != "str" or has_evidence or bool(read.choices)


def common_type(reads: Sequence[Read]) -> ValueType:
    users = _users(reads)
    if not users:
        return "flag" if all(read.type == "flag" for read in reads) else "str"
    types = {read.type for read in users}
    if len(types) == 1:
        return users[0].type
    if "int" in types and all(map(_takes_whole_numbers, users)):
        return "int"
    raise Conflict(users)


def _takes_whole_numbers(read: Read) -> bool:
    """`float(text)` and `text == "1"` do."""
    if read.type != "bool":
        return read.type in ("int", "float")
    words = (*(read.true_values or ()), *(read.false_values or ()))
    return read.spelling.is_number or (all(map(str.isdigit, words)) and not read.spelling.refuses_others)


def common_choices(reads: Sequence[Read]) -> tuple[str, ...]:
    """A read that refuses other values speaks for those that list none."""
    listing = [read for read in reads if read.choices]
    is_enforced = any(read.spelling.refuses_others for read in listing)
    voters = listing if is_enforced else _users(reads)
    if listing and len({frozenset(read.choices) for read in voters}) > 1:
        raise Conflict(voters)
    return min((read.choices for read in listing), default=())


def common_spelling(reads: Sequence[Read], kind: ValueType, tests: Sequence[Read]) -> Spelling:
    """`tests` are lesser reads, which may or may not take an empty value for none."""
    typed = [read for read in _users(reads) if read.type == kind] or reads
    spellings = [_as_type(read, kind) for read in typed]
    if len(set(map(_words, spellings))) > 1:
        raise Conflict(typed)
    return replace(
        reduce(_both, sorted(spellings, key=repr)),
        empty_is_unset=_empty_is_unset([*reads, *tests]),
        name_ignores_case=all(read.spelling.name_ignores_case for read in reads),
    )


def _as_type(read: Read, kind: ValueType) -> Spelling:
    """A switch's words and a list's separator say nothing of a variable that has another type."""
    if read.type == kind:
        return read.spelling
    return replace(read.spelling, true_values=None, false_values=None, is_number=False, separator=None)


def _both(first: Spelling, second: Spelling) -> Spelling:
    """What a value has to observe for two reads that know the same words."""
    return replace(
        first,
        is_number=first.is_number or second.is_number,
        ignores_case=first.ignores_case and second.ignores_case,
        strips=first.strips and second.strips,
        refuses_others=first.refuses_others or second.refuses_others,
    )


def _words(spelling: Spelling) -> tuple[object, ...]:
    sides = (spelling.true_values, spelling.false_values)
    return spelling.separator, *[words if words is None else frozenset(words) for words in sides]


def _empty_is_unset(reads: Sequence[Read]) -> bool | None:
    """In `if getenv("A"): int(getenv("A"))`, the test decides."""
    checks = [read for read in reads if read.is_dependent and read.standing == "tests presence"]
    deciding = [*checks, *[read for read in reads if not read.is_dependent]] or reads
    answers = {read.spelling.empty_is_unset for read in deciding}
    if False in answers:
        return False
    return None if None in answers else True


def common_default(reads: Sequence[Read], tests: Sequence[Read]) -> dict[str, Any]:
    """The fields that tell the default. It has to hold for `tests` too, which offer none."""
    speaking = sorted(_speaking(reads), key=_preference)
    voters = [*speaking, *tests]
    for offer in speaking:
        if offer.default is not None and all(_holds(offer.default, read) for read in voters):
            return _default_of(offer)
    # `getenv("A", "")` and `getenv("A")` both mean that it is not set.
    if not any(map(_has_default, speaking)):
        return {}
    if _is_computed_alike(speaking):
        return _default_of(speaking[0])
    raise Conflict(voters, is_certain=all("default" not in read.unknown for read in speaking))


def _speaking(reads: Sequence[Read]) -> Sequence[Read]:
    """A read that never finds the variable unset has no say, unless it knows what happens then."""
    return [read for read in reads if not read.is_dependent or _has_default(read)] or reads


def _is_computed_alike(reads: Sequence[Read]) -> bool:
    return all(read.default is None for read in reads) and len({read.default_source for read in reads}) == 1


def _has_default(read: Read) -> bool:
    if read.default is None:
        return read.default_source is not None or "default" in read.unknown
    return read.default != ""


def _preference(read: Read) -> tuple[bool, bool, str, str]:
    return read.default == "", read.default_is_local, read.default or "", read.default_source or "~"


def _default_of(read: Read) -> dict[str, Any]:
    return {name: getattr(read, name) for name in ("default", "default_source", "default_is_local")}


def _holds(text: str, read: Read) -> bool:
    """Whether a read does the same with a text as when the variable is unset."""
    if text in (read.default, *read.as_unset) or (text == "" and read.spelling.empty_is_unset):
        return True
    if read.default is None or (read.type == "int" and not is_number(text, "int")):
        return False
    return read.type != "flag" and same_value(text, read.default, read.type, read.spelling)
