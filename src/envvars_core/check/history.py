"""Telling the docs about the past from the rest. There, a name that is gone is no mistake."""

import re
from collections.abc import Iterator

_PAGE = re.compile(
    r"(^|[/_.-])(change[-_ ]?logs?|release[-_ ]?notes?|relnotes|what'?s[-_ ]?new|newsfragments)([/_.\d-]|$)"
    r"|(^|[/_.-])(changes|history|news|releases?|announce(ments?)?|deprecations)([/.]|[-_]v?\d|$)"
    r"|(^|/)(migration|migrating|upgrading|upgrade[-_]guide)([/_.-]|$)|(^|/)(blog|_posts|\.changeset)/",
    re.IGNORECASE,
)
_TITLE = re.compile(
    r"(change ?log|release notes|what'?s new)\b|(changes|(release |version )?history|news)( in v?\d.*)? *$",
    re.IGNORECASE,
)
# A fenced block is matched too, so that a comment in it is not taken for a heading.
_HEADING = re.compile(r"^(?:(#{1,6}) +(.+)|(\S.*)\n([=~^*+-])\4{2,} *|```(?s:.*?)\n```)$", re.MULTILINE)


def is_history(path: str) -> bool:
    """Whether a page is a changelog, release notes or the like."""
    return _PAGE.search(path) is not None


def history_sections(text: str) -> Iterator[range]:
    """The lines of each section, in a README say, that is a changelog."""
    underlines: list[str] = []
    start, depth = 0, 0
    for heading in _HEADING.finditer(text):
        hashes, markdown_title, title, underline = heading.groups()
        if not (hashes or underline):
            continue
        if underline and underline not in underlines:
            underlines.append(underline)
        level = len(hashes) if hashes else underlines.index(underline) + 1
        line = text.count("\n", 0, heading.start()) + 1
        if start and level <= depth:
            yield range(start, line)
            start = 0
        if not start and _TITLE.match(markdown_title or title):
            start, depth = line, level
    if start:
        yield range(start, text.count("\n") + 2)
