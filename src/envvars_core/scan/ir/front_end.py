"""The half of a language that works on text: splitting a file into chunks, and translating one."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from msgspec import Struct

from envvars_core.scan.ir.syntax import Tree


class ChunkSpan(Struct, frozen=True):
    """A stretch of a file that can be translated on its own. Offsets count characters."""

    start: int
    end: int
    #: The one name that it defines, if it is known to define no other.
    defines: str | None = None
    #: For a class that is split further: where its header ends and its members begin.
    members_from: int | None = None
    #: For a long function: the functions inside it, which are translated apart and only if needed.
    inner: tuple["ChunkSpan", ...] = ()
    #: Whether it is compiled only for tests.
    test: bool = False


class Outline(Protocol):
    """A file, looked at just closely enough to split it into chunks."""

    #: The text with comments and prose blanked out, and as long as before. Names are sought in it.
    code: str

    def spans(self, within: ChunkSpan | None = None) -> Sequence[ChunkSpan]:
        """The top-level chunks in order, or the members of a class."""

    def names(self, span: ChunkSpan, /) -> Iterable[str]:
        """The names that a chunk may define or change. Too many only costs time."""

    def source(self, span: ChunkSpan, /) -> str:
        """What to translate for a chunk. An offset in it, plus `span.start`, is an offset in the file."""


class FrontEnd(Protocol):
    """It holds no state, since it is sent to the worker processes. Only they should import a parser."""

    name: str
    #: Whether `reopen` is so much faster than `outline` that the cache should serve it.
    caches_outlines: bool = False

    def outline(self, text: str) -> Outline:
        """Split a file. This runs in the main process, and must be much faster than a parse."""

    def reopen(self, text: str, code: str) -> Outline:
        """The same, where the cache has the outline's `code` and its top-level chunks."""
        return self.outline(text)

    def translate(self, source: str) -> Tree:
        """Return a BLOCK of top-level statements, or raise ParseError."""

    def error_line(self, text: str) -> int:
        """The first line of a whole file that a quick check rejects, or 0."""
        return 0
