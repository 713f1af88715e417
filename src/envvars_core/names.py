"""Comparing variables' names: families, and near misses.

The scanner writes a family's unknown part as `*`. People write `{name}` or `<name>`.
"""

import re
from collections.abc import Iterable
from functools import cache

_PLACEHOLDER = re.compile(r"(?:\{[^{}]*\}|<[^<>]*>|\*)+")


def is_family(name: str) -> bool:
    """Whether the name stands for many variables."""
    return _PLACEHOLDER.search(name) is not None


def starred(name: str) -> str:
    """The name as the scanner spells it: `APP_ZONE_{name}` gives `APP_ZONE_*`."""
    return _PLACEHOLDER.sub("*", name)


def covers(family: str, name: str) -> bool:
    """Whether `name` is `family`, one of its members, or a narrower family."""
    return _pattern(family).fullmatch(starred(name)) is not None


def nearest(word: str, candidates: Iterable[str], *, limit: int = 1, cutoff: float = 0.6) -> list[str]:
    """The candidates that `word` may be a slip for, best first."""
    scored = sorted((-_likeness(word.lower(), other.lower(), cutoff), other) for other in set(candidates))
    return [candidate for score, candidate in scored[:limit] if -score >= cutoff]


def _likeness(first: str, second: str, cutoff: float) -> float:
    """From 0 to 1. A pair that cannot reach `cutoff` is not looked at closely."""
    from difflib import SequenceMatcher

    ours, theirs = first.split("_"), second.split("_")
    # Most names in a project begin with the same words, which alone makes no two of them alike.
    while len(ours) > 1 and len(theirs) > 1 and ours[0] == theirs[0]:
        del ours[0], theirs[0]
    shorter, longer = sorted(("_".join(ours), "_".join(theirs)), key=len)
    floor = cutoff if longer.startswith(f"{shorter}_") or longer.endswith(f"_{shorter}") else 0.0
    matcher = SequenceMatcher(None, shorter, longer)
    hopeless = matcher.real_quick_ratio() < cutoff or matcher.quick_ratio() < cutoff
    return floor if hopeless else max(floor, matcher.ratio())


@cache
def _pattern(family: str) -> re.Pattern[str]:
    return re.compile(".+".join(map(re.escape, _PLACEHOLDER.split(family))))
