"""The `unknown-mention` rule: docs that name a variable which does not exist.

A word with the project's prefix is often something else: a macro, a CMake option, a file, or a
variable of the tests. So the docs give suspects, and only if there are any is the rest of the project
searched for something that goes by that name.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from envvars_core.check.model import Finding, Rule, finding
from envvars_core.check.namesakes import Namesakes, read_if_it_holds
from envvars_core.entries import Place
from envvars_core.names import covers, is_family, nearest, starred
from envvars_core.reference import Reference

_DOCUMENT = re.compile(
    r"\.(md|markdown|mdx|rst|rest|adoc)(\.txt)?$|(^|/)(readme|install|contributing)(\.txt)?$"
    r"|(^|/)docs?/.*(?<!cmakelists)\.txt$|(^|/)\.?env\.(example|sample|template)$",
    re.IGNORECASE,
)
#: Pages about the past, in which a name that is gone is no mistake.
_HISTORY = re.compile(
    r"(^|[/_.-])(change[-_ ]?logs?|release[-_ ]?notes?|relnotes|what'?s[-_ ]?new|newsfragments)([/_.\d-]|$)"
    r"|(^|[/_.-])(changes|history|news|releases?|announce(ments?)?|deprecations)([/.]|[-_]v?\d|$)"
    r"|(^|/)(migration|migrating|upgrading|upgrade[-_]guide)([/_.-]|$)|(^|/)(blog|_posts|\.changeset)/",
    re.IGNORECASE,
)
_HISTORY_HEADING = re.compile(
    r"(change ?log|release notes|what'?s new)\b|(changes|(release |version )?history|news)( in v?\d.*)? *$",
    re.IGNORECASE | re.MULTILINE,
)
_HEADING = re.compile(r"^(?:(#{1,6}) +(.+)|(\S.*)\n([=~^*+-])\4{2,} *)$", re.MULTILINE)

_PLACEHOLDER = r"\{\w[\w|,-]*\}|(?<=_)<\w[\w -]*>|(?<=_)\*"
_AS_VARIABLE = re.compile(
    r"(\$\{?|\$env:|%|\bexport +|envvar[:}]`|envvar(::|\}) +|(environ|getenv)\W+(get\W+)?)$"
)
#: What comes before part of a longer name, a path, an anchor or an attribute. `A/B` is a list of names.
_PART_OF_ANOTHER = re.compile(r"([\w#]|\w\.|(?<![A-Z\d`*\s])/|\w-)$", re.ASCII)
_FILE_OR_CALL = re.compile(r"\.(md|rst|txt|html|h|py|json|toml|ya?ml|png|svg)\b|\((?!default)")
_STAND_IN = re.compile(r"_(X{3,}|FOO|BAR)$")


class _Mention(NamedTuple):
    name: str
    place: Place
    #: Whether the text around it, such as `$` or `export`, shows that it means a variable.
    certain: bool


def unknown_mention(reference: Reference) -> Iterator[Finding]:
    settings = reference.registry.settings
    if not settings.prefixes or reference.scan.problems:
        return
    from envvars_core.scan.files import list_files

    paths = list_files(reference.root, settings.for_scan())
    documents = [path for path in paths if _DOCUMENT.search(path)]
    mentions = [
        mention
        for path in documents
        if not _HISTORY.search(path)
        for mention in _in_document(reference.root, path, settings.prefixes)
    ]
    mentions += _in_descriptions(reference)
    names = [name for entry in reference.entries for name in entry.names]
    suspects = {
        name for name in {mention.name for mention in mentions} if not _is_known(name, reference, names)
    }
    if not suspects:
        return

    others = sorted(set(paths).difference(documents))
    namesakes = Namesakes(reference.root, others, settings.prefixes, suspects)
    public = [name for entry in reference.entries if entry.reads or entry.read_by for name in entry.names]
    guesses: dict[str, list[str]] = {}
    for name, place, certain in mentions:
        if (
            name not in suspects
            or name in namesakes.variables
            or (name in namesakes.constants and not certain)
        ):
            continue
        if name not in guesses:
            guesses[name] = nearest(name, public, prefixes=settings.prefixes)
        remedy = "correct or remove it, or put `envvars: ignore[unknown-mention]` in a comment above"
        yield finding(
            Rule.UNKNOWN_MENTION,
            name,
            place,
            f"{name} is named here, but nothing reads it and it has no entry",
            f"did you mean {guesses[name][0]}?" if guesses[name] else remedy,
            subject=f"{place.path}: {name}",
        )


def _is_known(name: str, reference: Reference, names: Sequence[str]) -> bool:
    if reference.find(name) or _STAND_IN.search(name):
        return True
    return is_family(name) and any(covers(name, other) for other in names)


def _in_document(root: Path, path: str, prefixes: Sequence[str]) -> list[_Mention]:
    # Markdown may escape the underscore.
    text = read_if_it_holds(root / path, [prefix.partition("_")[0] for prefix in prefixes])
    history = list(_history_sections(text))
    return [
        mention
        for mention in _in_text(text, Place(path), prefixes)
        if not any(mention.place.line in lines for lines in history)
    ]


def _in_descriptions(reference: Reference) -> Iterator[_Mention]:
    """The registry's descriptions are docs too."""
    for entry in reference.entries:
        prose = entry.description
        if prose and prose.path == reference.registry.path and not entry.internal:
            for mention in _in_text(
                prose.text, Place(prose.path, prose.line), reference.registry.settings.prefixes
            ):
                yield mention._replace(place=Place(prose.path, mention.place.line))


def _in_text(text: str, start: Place, prefixes: Sequence[str]) -> Iterator[_Mention]:
    text = text.replace("\\_", "_")
    word = re.compile(rf"(?:{'|'.join(map(re.escape, prefixes))})(?:\w|{_PLACEHOLDER})+", re.ASCII)
    line, counted_to = start.line, 0
    for match in word.finditer(text):
        line += text.count("\n", counted_to, match.start())
        counted_to = match.start()
        before = text[max(0, match.start() - 24) : match.start()].rpartition("\n")[2]
        name = match[0]
        if name.endswith("_") and before.endswith("_"):
            name, before = name.rstrip("_"), before.rstrip("_")  # Emphasis.
        elif name.endswith("_") or (text.startswith("*", match.end()) and "*" not in before):
            name += "*"
        certain = _AS_VARIABLE.search(before) is not None
        if not certain and (_PART_OF_ANOTHER.search(before) or _FILE_OR_CALL.match(text, match.end())):
            continue
        if _may_be_a_variable(starred(name), prefixes):
            column = match.start() - text.rfind("\n", 0, match.start())
            yield _Mention(name, Place(start.path, line, column), certain)


def _may_be_a_variable(name: str, prefixes: Sequence[str]) -> bool:
    """It has to be more than the prefix, and in capitals if the prefix is."""
    prefix = max(filter(name.startswith, prefixes), key=len, default="")
    rest = name.removeprefix(prefix).strip("_*")
    return bool(rest) and (rest == rest.upper() or not prefix.isupper())


def _history_sections(text: str) -> Iterator[range]:
    """The lines of each section, in a README say, that is a changelog."""
    if not _HISTORY_HEADING.search(text):
        return
    underlines: list[str] = []
    start, depth = 0, 0
    for heading in _HEADING.finditer(text):
        hashes, markdown_title, title, underline = heading.groups()
        if underline and underline not in underlines:
            underlines.append(underline)
        level = len(hashes) if hashes else underlines.index(underline) + 1
        line = text.count("\n", 0, heading.start()) + 1
        if start and level <= depth:
            yield range(start, line)
            start = 0
        if not start and _HISTORY_HEADING.match(markdown_title or title):
            start, depth = line, level
    if start:
        yield range(start, text.count("\n") + 2)
