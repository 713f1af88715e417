"""Get the outline of a file: from the cache, or else from its language."""

from collections.abc import Sequence

import msgspec

from envvars_core.scan.ir.answers import Answers, key_for
from envvars_core.scan.ir.front_end import ChunkSpan, FrontEnd, Outline

_DECODER = msgspec.msgpack.Decoder(tuple[str, list[ChunkSpan]])


def outline_of(front_end: FrontEnd, text: str, answers: Answers) -> tuple[Outline, Sequence[ChunkSpan]]:
    """An outline, with its top-level chunks."""
    if not (front_end.caches_outlines and answers.are_stored):
        outline = front_end.outline(text)
        return outline, outline.spans()
    key = key_for(front_end.name, "outline", text)
    if saved := answers.get(key):
        code, spans = _DECODER.decode(saved)
        return front_end.reopen(text, code), spans
    outline = front_end.outline(text)
    top_level = outline.spans()
    answers.put(key, msgspec.msgpack.encode((outline.code, top_level)))
    return outline, top_level
