"""Comparing variables' names: families, and near misses.

The scanner writes a family's unknown part as `*`. People write `{name}` or `<name>`.
"""

import re
from collections.abc import Iterable, Sequence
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


def nearest(
    word: str, candidates: Iterable[str], *, limit: int = 1, cutoff: float = 0.6, prefixes: Sequence[str] = ()
) -> list[str]:
    """The candidates that `word` may be a slip for, best first.

    Most names in a project begin alike, so a shared first word, or one of `prefixes`, does not count.
    """
    starts = [start.lower() for start in (*prefixes, word.partition("_")[0] + "_")]
    starts = sorted(filter(word.lower().startswith, starts), key=len, reverse=True)
    scored = []
    for candidate in set(candidates):
        shared = len(next(filter(candidate.lower().startswith, starts), ""))
        scored.append((-_likeness(word[shared:].lower(), candidate[shared:].lower(), cutoff), candidate))
    return [candidate for score, candidate in sorted(scored)[:limit] if -score >= cutoff]


def _likeness(first: str, second: str, cutoff: float) -> float:
    """From 0 to 1. A name that only gained or lost words at one end reaches `cutoff` at least."""
    from difflib import SequenceMatcher

    shorter, longer = sorted((first, second), key=len)
    floor = cutoff if longer.startswith(f"{shorter}_") or longer.endswith(f"_{shorter}") else 0.0
    matcher = SequenceMatcher(None, shorter, longer)
    hopeless = matcher.real_quick_ratio() < cutoff or matcher.quick_ratio() < cutoff
    return floor if hopeless else max(floor, matcher.ratio())


@cache
def _pattern(family: str) -> re.Pattern[str]:
    return re.compile(".+".join(map(re.escape, _PLACEHOLDER.split(family))))
