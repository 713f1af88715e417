"""The one merge: from reads to what is true of them all.

The scan uses it for the reads of a name, and the reference for those of an entry with its aliases.
No choice here goes by the order of the reads or by their paths.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import Any

from envvars_core.model.agreement import (
    Conflict,
    common_choices,
    common_default,
    common_spelling,
    common_type,
)
from envvars_core.model.results import PRODUCT_PHASES, Evidence, Facts, Phase, Read, Spelling, Standing
from envvars_core.util.records import replace

_NO_FACTS = Facts()
_FIELDS = fields(Facts)
_RANKS: dict[Standing, int] = {
    "configures": 0,
    "tests presence": 1,
    "prepares a child": 2,
    "prints": 3,
    "restores": 4,
}
#: Conditions of different reads that `required_when` lists.
_CONDITIONS_SHOWN = 3
#: Keys of `unknown` and of `Evidence.fact` for which every read counts, whatever its standing.
_OF_ANY_READ = frozenset({"required", "required_when", "at_import", "secret", "internal"})


def merge_facts(reads: Iterable[Read]) -> Facts:
    """What holds in every phase. Where build time and run time differ, `facts_by_phase` has each."""
    reads = list(reads)
    # What tests and scripts do with a product's variable says nothing about the product.
    reads = [read for read in reads if read.phase in PRODUCT_PHASES] or reads
    if not reads:
        return Facts()
    leading = leading_reads(reads)
    facts = _merge_values(leading, [read for read in reads if _must_agree(read, leading)])
    if facts.default is not None and (conflict := _conflict_with_loops(leading, reads)):
        unknown = {**facts.unknown, "default": conflict}
        facts = replace(facts, default=None, default_source=None, unknown=unknown)
    if facts.type == "bool" and (flags := _of_phase_with_flag(reads)):
        # There `0` switches it on.
        unknown = {**facts.unknown, "type": str(Conflict([*leading, *flags]))}
        facts = replace(facts, type="str", spelling=Spelling(), unknown=unknown)
    facts = _with_what_any_shows(facts, reads)
    return replace(facts, unknown=_unknown(facts, leading, reads), evidence=_evidence(facts, leading, reads))


def facts_by_phase(reads: Iterable[Read]) -> dict[Phase, Facts]:
    """What holds in each phase that has a read, with the phases sorted."""
    by_phase: dict[Phase, list[Read]] = {}
    for read in reads:
        by_phase.setdefault(read.phase, []).append(read)
    return {phase: merge_facts(by_phase[phase]) for phase in sorted(by_phase)}


def facts_of(facts: Facts) -> dict[str, Any]:
    """The fields of `Facts`, as keyword arguments for a subclass."""
    return {field.name: getattr(facts, field.name) for field in _FIELDS}


def leading_reads(reads: Sequence[Read]) -> list[Read]:
    """The reads of the greatest standing, with the presence tests that belong to them."""
    best = min(map(_rank, reads), default=None)
    return [read for read in reads if _rank(read) == best or _is_check(read)]


def _conflict_with_loops(leading: Sequence[Read], reads: Sequence[Read]) -> str | None:
    """A loop over many names gives no default while another read does. One that it has must agree."""
    loops = [read for read in reads if read.in_bulk and read.standing == "configures" and read.default]
    try:
        common_default([*leading, *loops], ())
    except Conflict as conflict:
        return str(conflict)
    return None


def _of_phase_with_flag(reads: Sequence[Read]) -> list[Read]:
    """The reads of a phase in which the code only tests whether the variable is set."""
    with_values = {read.phase for read in reads if read.type != "flag"}
    return [read for read in reads if read.phase not in with_values and read.standing == "tests presence"]


def _rank(read: Read) -> tuple[int, bool]:
    return _RANKS[read.standing], read.in_bulk


def _is_check(read: Read) -> bool:
    """The test in `int(environ["A"]) if "A" in environ else 4` may be the read that knows the default."""
    return read.is_dependent and read.standing == "tests presence" and not read.in_bulk


def _must_agree(read: Read, leading: Sequence[Read]) -> bool:
    """A default would change the outcome of a test for presence. What is printed or passed on may differ."""
    is_test = read.standing == "tests presence" and not read.in_bulk and not read.is_dependent
    return is_test and any(read.phase == other.phase for other in leading)


def _merge_values(leading: Sequence[Read], tests: Sequence[Read]) -> Facts:
    """The facts on which reads have to agree. `unknown` has their conflicts."""
    agreed: dict[str, Any] = {}
    conflicts = {}
    steps: tuple[tuple[str, Callable[[], dict[str, Any]]], ...] = (
        ("type", lambda: {"type": common_type(leading)}),
        ("choices", lambda: {"choices": common_choices(leading)}),
        ("spelling", lambda: {"spelling": common_spelling(leading, agreed.get("type", "str"), tests)}),
        ("default", lambda: common_default(leading, tests)),
        ("fallbacks", lambda: {"fallbacks": _fallbacks([*leading, *tests])}),
    )
    for fact, step in steps:
        try:
            agreed |= step()
        except Conflict as conflict:
            conflicts[fact] = str(conflict)
    if "default" in conflicts and tests:
        # No text passes for unset, but what the declaration supplies is still known.
        with suppress(Conflict):
            agreed |= {**common_default(leading, ()), "default": None}
            conflicts["default"] = (
                "other code asks whether it is set, so no value does what leaving it unset does"
            )
    return replace(_NO_FACTS, **agreed, unknown=conflicts)


def _with_what_any_shows(facts: Facts, reads: Sequence[Read]) -> Facts:
    return replace(
        facts,
        required=any(read.required for read in reads),
        required_when=_required_when(reads),
        at_import=any(read.at_import for read in reads),
        secret=any(read.secret for read in reads),
        internal=min(read.internal or "" for read in reads) or None,
        description=_description(reads),
        stands_for=tuple(sorted({name for read in reads for name in read.stands_for})),
    )


def _fallbacks(reads: Sequence[Read]) -> tuple[str, ...]:
    """The longest chain, if the others only leave out some of its names, and none raises instead."""
    longest = max((read.fallbacks for read in reads), key=lambda chain: (len(chain), chain))
    for read in reads:
        if longest and read.required and not read.fallbacks:
            raise Conflict(other for other in reads if other.fallbacks or other.required)
        if tuple(name for name in longest if name in read.fallbacks) != read.fallbacks:
            raise Conflict(other for other in reads if other.fallbacks)
    return longest


def _required_when(reads: Sequence[Read]) -> str | None:
    """Any one of the reads' conditions is enough, and a read that always needs it leaves none."""
    required = [read for read in reads if read.required]
    if any(read.required_when is None for read in required):
        return None
    conditions = {read.required_when for read in required or reads if read.required_when}
    shown = sorted(conditions, key=lambda condition: (len(condition), condition))[:_CONDITIONS_SHOWN]
    return ", or ".join(sorted(shown)) + (", among other cases" if conditions - set(shown) else "") or None


def _description(reads: Sequence[Read]) -> str | None:
    """The files that the `comments` setting names are the project's list of its variables, so they win."""
    described = [
        (read.description_markup != "comment", _rank(read), -len(read.description), read.description)
        for read in reads
        if read.description
    ]
    return min(described)[-1] if described else None


def _unknown(facts: Facts, leading: Sequence[Read], reads: Sequence[Read]) -> dict[str, str]:
    """The conflicts, and why a read does not know a fact that no other read has established."""
    reasons = [item for read in leading for item in read.unknown.items()]
    reasons += [item for read in reads for item in read.unknown.items() if item[0] in _OF_ANY_READ]
    still_open = {
        fact: reason for fact, reason in sorted(reasons, reverse=True) if not _is_stated(facts, fact)
    }
    return dict(sorted({**still_open, **facts.unknown}.items()))


def _is_stated(facts: Facts, fact: str) -> bool:
    return getattr(facts, fact, None) != getattr(_NO_FACTS, fact, None)


def _evidence(facts: Facts, leading: Sequence[Read], reads: Sequence[Read]) -> tuple[Evidence, ...]:
    """The evidence of the reads that say what the merge says."""
    counted = set(map(id, leading))
    evidence = {
        item
        for read in reads
        for item in read.evidence
        if id(read) in counted or item.fact in _OF_ANY_READ
        if item.fact not in facts.unknown
        and getattr(read, item.fact, None) == getattr(facts, item.fact, None)
    }
    return tuple(sorted(evidence, key=lambda item: (item.fact, item.path, item.line, item.reason)))
