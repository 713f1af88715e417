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
    from difflib import SequenceMatcher

    scored = []
    for candidate in set(candidates):
        ours, theirs = word.lower(), candidate.lower()
        # Most names in a project share their first word, which alone makes no two of them alike.
        shared = ours.find("_") + 1 if theirs.startswith(ours.partition("_")[0] + "_") else 0
        matcher = SequenceMatcher(None, ours[shared:], theirs[shared:])
        if matcher.real_quick_ratio() >= cutoff and matcher.quick_ratio() >= cutoff:
            scored.append((-matcher.ratio(), candidate))
    return [candidate for score, candidate in sorted(scored)[:limit] if -score >= cutoff]


@cache
def _pattern(family: str) -> re.Pattern[str]:
    return re.compile(".+".join(map(re.escape, _PLACEHOLDER.split(family))))
