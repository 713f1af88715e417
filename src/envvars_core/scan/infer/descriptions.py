"""Give reads the descriptions and comments that are written next to them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from envvars_core.scan import limits
from envvars_core.scan.classes import comments
from envvars_core.scan.infer.describe import UnphasedRead
from envvars_core.scan.resolve.graph import Node, Span
from envvars_core.scan.resolve.program import File
from envvars_core.util.records import replace

_KEY = re.compile(r"""^[ \t]*(["'])([\w.-]+)\1[ \t]*:""", re.MULTILINE)
_LOCAL_ASSIGNMENT = re.compile(r"(\w+)\s*(?::[^=]+)?=(?!=)")
_STORE = r"\w+\.\w+\s*(?::[^=]+)?=\s*{}\s*"


def with_descriptions(reads: Sequence[UnphasedRead], publishes: Callable[[str], bool]) -> list[UnphasedRead]:
    """Add what stands next to the reads. `publishes` tells whether a file's plain comments are for users."""
    statements: dict[object, list[UnphasedRead]] = {}
    for item in reads:
        statements.setdefault((item.place.file, _statement(item.place)), []).append(item)
    keys = cache(lambda file: _keys(file) if publishes(file.path) else {})
    return [
        _annotated(item, spans, keys(item.place.file).get(item.name), publishes)
        for group in statements.values()
        for item, spans in _in_one_statement(group)
    ]


def _statement(node: Node) -> Span:
    return node.scope.chunk.statement_around(node.start) or (node.start, node.end)


def _keys(file: File) -> dict[str, int]:
    """Where a dict has each key. A table of variables may name a function that reads, far from the key."""
    return {match[2]: match.start(1) for match in reversed(list(_KEY.finditer(file.text)))}


def _in_one_statement(
    group: Sequence[UnphasedRead],
) -> Iterator[tuple[UnphasedRead, list[tuple[File, Span]]]]:
    """A fallback does not share the description of the variable that it stands in for."""
    fallbacks = {name for item in group for name in item.read.fallbacks}
    heads = {item.name for item in group if item.name not in fallbacks}
    for item in group:
        yield item, list(_described_spans(item, alone=len(heads) == 1)) if item.name in heads else []


def _annotated(
    item: UnphasedRead, spans: list[tuple[File, Span]], key: int | None, publishes: Callable[[str], bool]
) -> UnphasedRead:
    documented = (comments.doc_comment(*span) for span in spans)
    if description := item.read.description or next(filter(None, documented), None):
        return replace(item, read=replace(item.read, description=description))
    starts = [(file, span[0]) for file, span in spans]
    for file, start in starts if key is None else [(item.place.file, key), *starts]:
        if comment := comments.plain_comment(file, start):
            if publishes(file.path):
                return replace(
                    item, read=replace(item.read, description=comment, description_markup="comment")
                )
            return replace(item, read=replace(item.read, comment=comment))
    return item


def _described_spans(item: UnphasedRead, *, alone: bool) -> Iterator[tuple[File, Span]]:
    """A comment on a statement is about a read only if the statement has no other."""
    place = item.place
    entry = place.scope.chunk.entry_around(place.start)
    # The entry for one variable may consult another.
    key = str(entry[0].value) if entry else ""
    is_of_another = key.isupper() and not item.name.endswith(key)
    on_line_of_key = bool(entry and _line(place, entry[0].start) == _line(place, place.start))
    if alone or (_starts_line(place) and not (is_of_another and on_line_of_key)):
        yield place.file, (place.start, place.end)
    if entry and not is_of_another:
        yield place.file, (entry[0].start, entry[1].end)
    # What stands beside a dict is about the dict.
    if alone and not entry and (statement := place.scope.chunk.statement_around(place.start)):
        yield place.file, statement
        yield from _attribute_span(place, statement)
    yield from _constant_span(item)


def _attribute_span(place: Node, statement: Span) -> Iterator[tuple[File, Span]]:
    """A value may be checked in a local variable first, and then kept in an attribute that is described."""
    file, function = place.file, place.scope.function
    local = function and _LOCAL_ASSIGNMENT.match(file.text, *statement)
    if not function or not local:
        return
    end = min(function.node.end, statement[1] + limits.DESCRIBED_ATTRIBUTE_DISTANCE)
    code, name = file.outline.code, rf"(?<![\w.]){local[1]}\b"
    for mention in re.compile(name).finditer(code, statement[1], end):
        if (span := place.scope.chunk.statement_around(mention.start())) is None:
            continue
        text = code[span[0] : span[1]]
        if re.fullmatch(_STORE.format(name), text):
            yield file, span
            return
        assigned = _LOCAL_ASSIGNMENT.match(text)
        if assigned and assigned[1] == local[1] and not re.search(name, text[assigned.end() :]):
            return  # The variable is used for something else from here on.


def _constant_span(item: UnphasedRead) -> Iterator[tuple[File, Span]]:
    """The constant that holds the name may carry the description."""
    origin = item.hits[0].name.origin
    constant = origin.node if origin and origin.node.bound and not origin.node.scope.function else None
    if constant and (statement := constant.scope.chunk.statement_around(constant.start)):
        yield constant.file, statement


def _starts_line(place: Node) -> bool:
    """Whether a read in a statement over several lines has a line of its own."""
    return _line(place, _statement(place)[0]) < _line(place, place.start)


def _line(node: Node, offset: int) -> int:
    return node.file.position(offset)[0]
