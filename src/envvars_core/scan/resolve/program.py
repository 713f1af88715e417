"""The project as the resolver sees it. A chunk of a file is parsed when a question first needs it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Self

from envvars_core.model.results import Problem
from envvars_core.scan import limits
from envvars_core.scan.ir.front_end import ChunkSpan
from envvars_core.scan.ir.instructions import ChunkIR
from envvars_core.scan.ir.jobs import Job
from envvars_core.scan.ir.outlines import outline_of
from envvars_core.scan.ir.parsers import Parsers
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.project.layout import Layout
from envvars_core.scan.project.roles import Role
from envvars_core.scan.resolve.graph import Node, Scope, Span, link
from envvars_core.scan.resolve.language import Language
from envvars_core.scan.source.sources import Sources

_LINE_BREAK = re.compile(r"\\?\n\s*")
#: The space that joining lines leaves inside brackets, and a comma that only ended a line.
_LINE_BREAK_LEFTOVER = re.compile(r"(?<=[([{]) |,? (?=[)\]}])")


class Chunk:
    """A statement or definition that is parsed on its own. It is empty until `Program.load` gets it."""

    def __init__(self, file: File, span: ChunkSpan, holder: Chunk | None) -> None:
        self.file = file
        self.span = span
        #: The header of the class that it is a member of, or the function that it was split from.
        self.holder = holder
        self.ir: ChunkIR | None = None
        self.scopes: list[Scope] = []
        self.nodes: list[Node] = []

    @cached_property
    def members(self) -> list[Chunk]:
        spans = self.span.inner if self.span.members_from is None else self.file.outline.spans(self.span)
        return [Chunk(self.file, span, self) for span in spans]

    @cached_property
    def names(self) -> set[str]:
        """The names that it may define or change."""
        return set(self.file.outline.names(self.span))

    @cached_property
    def references(self) -> dict[str, list[Node]]:
        """Its names, attributes and imports, by word."""
        by_word: dict[str, list[Node]] = {}
        for node in self.nodes:
            if node.word:
                by_word.setdefault(node.word, []).append(node)
        return by_word

    @cached_property
    def lost(self) -> list[Node]:
        """The stretches that the parser could not make sense of."""
        return [node for node in self.nodes if node.op is Op.LOST]

    def matches(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self.file.outline.code, self.span.start, self.span.end))

    @property
    def statements(self) -> list[Scope]:
        """Its outermost scopes."""
        return [scope for scope in self.scopes if not scope.parent or scope.parent.chunk is not self]

    @property
    def around(self) -> Chunk | None:
        """The function that it was split from."""
        return self.holder if self.holder and self.holder.span.inner else None

    @property
    def is_test(self) -> bool:
        return self.span.test or bool(self.holder and self.holder.span.test)

    def statement_around(self, offset: int) -> Span | None:
        """The innermost simple statement that holds an offset."""
        spans, ends = self._statement_spans
        for index in reversed(range(bisect_right(spans, offset, key=lambda span: span[0]))):
            if offset < spans[index][1]:
                return spans[index]
            if ends[index] <= offset:
                break
        return None

    @cached_property
    def _statement_spans(self) -> tuple[list[Span], list[int]]:
        """Its statements in order, and for each the furthest end so far."""
        shift, written = self.span.start, self.ir.statements if self.ir else []
        spans = sorted((start + shift, end + shift) for start, end in written)
        return spans, list(accumulate((end for _, end in spans), max))

    @cached_property
    def _entries(self) -> list[tuple[Node, Node]]:
        pairs = (pair for node in self.nodes if node.op is Op.DICT for pair in node.pairs)
        return sorted((pair for pair in pairs if pair[0].op is Op.CONST), key=lambda pair: pair[0].start)

    def entry_around(self, offset: int) -> tuple[Node, Node] | None:
        """The constant key and the value of the dict entry that holds an offset."""
        index = bisect_right(self._entries, offset, key=lambda pair: pair[0].start)
        around = (pair for pair in reversed(self._entries[max(index - limits.NEARBY_ENTRIES, 0) : index]))
        return next((pair for pair in around if pair[1].start <= offset < pair[1].end), None)

    def accept(self, ir: ChunkIR) -> None:
        around = self.holder.scopes if self.holder else []
        parent = next((scope for scope in around if scope.kind != "statement" and scope.name), None)
        self.ir = ir
        self.scopes, self.nodes = link(ir, self, parent)
        for scope in self.scopes:
            if scope.kind == "class":
                scope.members = Namespace(self.file, self if self.span.members_from else scope)
        if parent and parent.kind == "function":
            self._replace_stub(parent)

    def _replace_stub(self, around: Scope) -> None:
        """Make the function that stands in for this chunk, in the one around it, lead here."""
        whole = next((scope for scope in self.scopes if scope.kind == "function" and scope.name), None)
        for stub in around.children:
            if whole and stub.start == whole.start:
                whole.node = stub.node
                around.chunk.scopes[around.chunk.scopes.index(stub)] = whole

    def scope(self, index: int) -> Scope:
        """One of its scopes. A function that was left out is parsed now."""
        stub = self.scopes[index]
        if self.span.inner and stub.chunk is self:
            self.file.program.load(
                inner for inner in self.members if inner.span.start <= stub.start < inner.span.end
            )
        return self.scopes[index]


class Namespace:
    """The statements of a file or a class, found by the name that they bind."""

    def __init__(self, file: File, body: Chunk | Scope | None) -> None:
        self._file = file
        self._body = body
        self._binding: dict[str, list[Scope]] = {}
        self._matching: dict[re.Pattern[str], list[Scope]] = {}

    @property
    def _chunks(self) -> list[Chunk]:
        return self._body.members if isinstance(self._body, Chunk) else self._file.chunks

    @cached_property
    def _by_definition(self) -> dict[str | None, list[Chunk]]:
        """The chunks that are one definition, by its names. The others are under None."""
        index: dict[str | None, list[Chunk]] = {None: []}
        for chunk in self._chunks:
            for name in chunk.names if chunk.span.defines else [None]:
                index.setdefault(name, []).append(chunk)
        return index

    def _may_bind(self, name: str) -> list[Chunk]:
        # A front end may make names up, but one that is an identifier must stand in the code.
        code, word = self._file.outline.code, name if name.isidentifier() else ""
        near = [
            chunk
            for chunk in self._by_definition[None]
            if code.find(word, chunk.span.start, chunk.span.end) >= 0
        ]
        chunks = [*self._by_definition.get(name, ()), *[chunk for chunk in near if name in chunk.names]]
        return sorted(chunks, key=lambda chunk: chunk.span.start)

    def _load(self, chunks: Collection[Chunk]) -> list[Scope]:
        self._file.program.load(chunks)
        return [statement for chunk in chunks for statement in chunk.statements]

    def binding(self, name: str) -> list[Scope]:
        """The statements that assign or annotate a name, in order."""
        if name not in self._binding:
            body = self._body
            scopes = body.children if isinstance(body, Scope) else self._load(self._may_bind(name))
            self._binding[name] = [
                scope for scope in scopes if name in scope.bindings or name in scope.annotations
            ]
        return self._binding[name]

    def value(self, name: str, before: int | None = None) -> Node | None:
        """What a name holds at the end, or just before an offset."""
        for statement in reversed(self.binding(name)):
            if name in statement.bindings and (before is None or statement.start < before):
                return statement.bindings[name]
        return None

    def matching(self, pattern: re.Pattern[str]) -> list[Scope]:
        """At least the statements whose code matches."""
        if isinstance(self._body, Scope):
            return self._body.children
        if pattern not in self._matching:
            self._matching[pattern] = self._load([chunk for chunk in self._chunks if chunk.matches(pattern)])
        return self._matching[pattern]

    def data(self) -> list[Scope]:
        """At least the statements that are not definitions of functions or classes."""
        if isinstance(self._body, Scope):
            return self._body.children
        return self._load([chunk for chunk in self._chunks if not chunk.span.defines])


class File:
    """A source file, split into chunks. With `whole`, it is one chunk."""

    def __init__(self, program: Program, path: str, language: Language, *, whole: bool) -> None:
        self.program = program
        self.path = path
        self.language = language
        self.text = program.sources.text(path)
        self.outline, spans = outline_of(language, self.text, program.parsers.answers)
        if whole:
            spans = [ChunkSpan(0, len(self.text))]
        self.chunks = [Chunk(self, span, None) for span in spans]
        self.names = Namespace(self, None)
        self._chunks_with: dict[tuple[str, bool], list[Chunk]] = {}

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n")[:-1])]

    def position(self, offset: int) -> tuple[int, int]:
        """Line and column, from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def line(self, number: int) -> str:
        starts = self._line_starts
        if not 0 < number <= len(starts):
            return ""
        return self.text[starts[number - 1] : starts[number] - 1 if number < len(starts) else None]

    def excerpt(self, start: int, end: int) -> str:
        """Source text on one line."""
        text = _LINE_BREAK.sub(" ", self.text[start : min(end, start + limits.EXCERPT_SOURCE)])
        if end - start > len(text):
            text = _LINE_BREAK_LEFTOVER.sub("", text)
        return text if len(text) <= limits.EXCERPT else text[: limits.EXCERPT] + "..."

    def parse_apart(self, start: int, end: int) -> Chunk:
        """Parse a stretch such as a quoted annotation. If that fails, it is no fault of the file."""
        chunk = Chunk(self, ChunkSpan(start, end), None)
        chunk.accept(self.program.parsers.run([Job(self.language, self.text[start:end])])[0])
        return chunk

    def offsets(self, word: str, start: int = 0, end: int | None = None) -> Iterator[int]:
        """Where a whole word stands in code."""
        code = self.outline.code
        while (at := code.find(word, start, end)) >= 0:
            start = at + len(word)
            around = code[at - 1 : at] + code[start : start + 1]
            if not any(character.isalnum() or character == "_" for character in around):
                yield at

    def chunk_at(self, offset: int) -> Chunk | None:
        """The innermost chunk that holds an offset."""
        chunks, innermost = self.chunks, None
        while index := bisect_right(chunks, offset, key=lambda chunk: chunk.span.start):
            span = chunks[index - 1].span
            if offset >= span.end:
                break
            innermost = chunks[index - 1]
            if not span.inner and (span.members_from is None or offset < span.members_from):
                break
            chunks = innermost.members
        return innermost

    def chunks_with(self, word: str, *, attribute: bool = False) -> Sequence[Chunk]:
        """The chunks that hold a word; with `attribute`, only those that may use it as one."""
        if (word, attribute) not in self._chunks_with:
            self._chunks_with[word, attribute] = self._find_chunks_with(word, attribute)
        return self._chunks_with[word, attribute]

    def _find_chunks_with(self, word: str, attribute: bool) -> list[Chunk]:
        offsets = [offset for offset in self.offsets(word) if not attribute or self._may_be_attribute(offset)]
        chunks = dict.fromkeys(filter(None, map(self.chunk_at, offsets)))
        # An inner function's decorators run in the function around it.
        return list({needed: None for chunk in chunks for needed in (chunk.around, chunk) if needed})

    def _may_be_attribute(self, offset: int) -> bool:
        """Whether a word follows `.`, `->`, `::`, or the quote of a `getattr`."""
        before = self.outline.code[max(offset - limits.ATTRIBUTE_LEAD, 0) : offset]
        return before.rstrip()[-1:] in ".>:\"'"


@dataclass
class Program:
    """The project's files, each with its language and its role."""

    sources: Sources
    languages: Mapping[str, Language]
    layout: Layout
    parsers: Parsers
    #: The files that are parsed in one piece.
    whole: Collection[str] = ()
    #: Files with a chunk that may read the environment and did not parse.
    problems: dict[str, Problem] = field(default_factory=dict)
    #: The characters in the chunks that were loaded, whether or not the cache had them.
    parsed: int = 0
    _files: dict[str, File] = field(default_factory=dict)

    def afresh(self, whole: Collection[str]) -> Self:
        """The same project with nothing parsed, and with some more files in one piece."""
        return replace(self, whole={*self.whole, *whole}, problems={}, _files={})

    def role_at(self, node: Node) -> Role:
        if node.scope.chunk.is_test and node.file.path not in self.layout.fixed:
            return Role("test", "it is compiled only for tests")
        return self.layout.roles[node.file.path]

    def file(self, path: str) -> File:
        if path not in self._files:
            self._files[path] = File(self, path, self.languages[path], whole=path in self.whole)
        return self._files[path]

    def expect(self, chunks: Iterable[Chunk]) -> None:
        """Have chunks parsed in the background, since they will be needed."""
        self.parsers.submit(list(_jobs(chunks).values()))

    def load(self, chunks: Iterable[Chunk]) -> None:
        """Parse chunks. Asking for many at once lets the workers share them."""
        if jobs := _jobs(chunks):
            for chunk, ir in zip(jobs, self.parsers.run(list(jobs.values())), strict=True):
                chunk.accept(ir)
            self.parsed += sum(len(job.source) for job in jobs.values())

    def references(self, paths: Iterable[str], word: str, *, attribute: bool = False) -> list[Node]:
        """Every name, attribute and import in some files that is spelt `word`.

        They are sought because they may read the environment, so one that is lost is a problem.
        """
        chunks = [chunk for path in paths for chunk in self.file(path).chunks_with(word, attribute=attribute)]
        return self.references_in(chunks, word)

    def references_in(self, chunks: Collection[Chunk], word: str) -> list[Node]:
        """The same in some chunks."""
        self.load(chunks)
        for chunk in chunks:
            self.report_losses(chunk, word)
        return [node for chunk in chunks for node in chunk.references.get(word, ())]

    def report_losses(self, chunk: Chunk, word: str) -> None:
        file, ir = chunk.file, chunk.ir
        if ir and ir.error:
            self.report(file, chunk.span.start + ir.error_offset, ir.error)
        for node in chunk.lost:
            for offset in file.offsets(word, node.start, node.end):
                self.report(file, offset, f"the code around `{word}` could not be parsed")

    @contextmanager
    def within_limits(self, file: File, offset: int = 0) -> Iterator[None]:
        """Let work on a file run into a limit of the resolver, which then costs only that file."""
        try:
            yield
        except (limits.LimitError, RecursionError, MemoryError):
            self.report(file, offset, "its use of the environment is too involved to be followed")

    def report(self, file: File, offset: int, message: str) -> None:
        line = file.position(min(offset, len(file.text.rstrip())))[0]
        self.problems.setdefault(file.path, Problem(path=file.path, line=line, message=message))


def _jobs(chunks: Iterable[Chunk]) -> dict[Chunk, Job]:
    """The job for each chunk that is not parsed yet, with a class's header before its members."""
    nests = ((chunk.around and chunk.around.holder, chunk.holder, chunk) for chunk in chunks)
    wanted = {chunk: None for nest in nests for chunk in nest if chunk and not chunk.ir}
    return {chunk: Job(chunk.file.language, chunk.file.outline.source(chunk.span)) for chunk in wanted}
