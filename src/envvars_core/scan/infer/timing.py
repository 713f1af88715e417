"""Which reads happen on import, and which in a build. It walks from such code to the reads."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby, islice

from msgspec import Struct

from envvars_core.scan import limits
from envvars_core.scan.infer.call_graph import ReverseCallGraph, SymbolRef, symbols_of, table_keys
from envvars_core.scan.infer.reachability import Reachability
from envvars_core.scan.lookups.lookup import Lookup
from envvars_core.scan.lookups.resolved import BareRead
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.program import Chunk, File, Program

_BODY = re.compile(r"\)[^\n]*:\s*\n")


class Cause(Struct, frozen=True):
    """The code from which a read is reached."""

    path: str
    line: int
    is_the_read: bool

    @classmethod
    def at(cls, node: Node, place: Node) -> "Cause":
        return cls(node.file.path, node.file.position(node.start)[0], node is place)


class Timing(Struct, frozen=True):
    """What leads to one read. It is plain data, since another process may work it out."""

    in_build: Cause | None
    on_import: Cause | None
    #: Whether a build leads to it, and no shipped code does.
    is_only_for_build: bool
    #: Whether a limit ended the search for import-time code.
    is_undecided: bool


class Timings:
    """It has an evaluator of its own, so that it comes out the same before or after other work."""

    def __init__(self, program: Program, lookups: Mapping[Node, Lookup], reads: Sequence[BareRead]) -> None:
        self._evaluator = evaluator = Evaluator(program)
        self._program = program
        self._reads = reads
        self._layout = program.layout
        in_modules = [read for read in reads if read.place.file.language.has_modules]
        shipped = [read for read in in_modules if program.role_at(read.place).phase == "run"]
        graph = ReverseCallGraph(evaluator, shipped)
        self._import = Reachability(evaluator, lookups, graph)
        self._build = Reachability(evaluator, lookups, graph)
        self._vain_tries: Counter[str] = Counter()
        self._walk_eager(list(dict.fromkeys(read.place.scope.chunk for read in shipped)), set())
        #: The places of the reads for which a limit ended the search for import-time code.
        self._undecided = {read.place for read in graph.cut_short()}
        # Only so many uses of a name are tried, so they are taken in an order that no file's name affects.
        checksum = cache(lambda path: zlib.crc32(program.sources.peek(path)))
        roots = sorted(graph.roots, key=lambda root: (root[1], checksum(root[0])))
        program.expect(self._likely_chunks(roots))
        for path, name in roots:
            self._walk_from(path, name, *graph.reached_from((path, name)))

    def of_all(self) -> list[Timing]:
        """One for each read, in order."""
        return list(map(self._timing, self._reads))

    def _timing(self, read: BareRead) -> Timing:
        in_build, on_import = self._build.cause(read), self._import.cause(read)
        is_shipped = self._program.role_at(read.place).phase == "run"
        is_doubtful = is_shipped and in_build is not None and on_import is None
        return Timing(
            in_build=Cause.at(in_build, read.place) if in_build else None,
            on_import=Cause.at(on_import, read.place) if on_import else None,
            is_only_for_build=is_doubtful and not self._is_used_when_shipped(read),
            is_undecided=read.place in self._undecided,
        )

    def _likely_chunks(self, roots: list[SymbolRef]) -> Iterator[Chunk]:
        """Most walks end after the first few uses of a name. Those can be parsed while others are walked."""
        for name, uses in groupby(roots, key=lambda root: root[1]):
            for path, _ in islice(uses, limits.VAIN_IMPORT_WALKS):
                yield from _eager_chunks(self._program.file(path), name.lstrip("."))

    def _walk_from(self, path: str, name: str, names: set[str], reads: list[BareRead]) -> None:
        """Walk from the uses of a name in a file, through `names`, which may lead to `reads`."""
        phase, word = self._layout.roles[path].phase, name.lstrip(".")
        if phase == "build":
            chunks = self._program.file(path).chunks_with(word)
            self._program.load(chunks)
            self._build.start([scope for chunk in chunks for scope in chunk.scopes], names)
        elif phase == "run":
            waiting = self._unreached(reads)
            if path in self._layout.loaded_by_build or (
                waiting and self._vain_tries[name] < limits.VAIN_IMPORT_WALKS
            ):
                self._walk_eager(_eager_chunks(self._program.file(path), word), names)
                self._vain_tries[name] += waiting == self._unreached(reads)
            elif waiting:
                self._undecided.update(read.place for read in reads)

    def _unreached(self, reads: list[BareRead]) -> int:
        return sum(not self._import.cause(read) for read in reads)

    def _walk_eager(self, chunks: list[Chunk], names: set[str]) -> None:
        self._program.load(chunks)
        statements = [
            s for chunk in chunks for s in chunk.scopes if s.kind == "statement" and s.function is None
        ]
        self._import.start(statements, names)
        self._build.start(
            [scope for scope in statements if scope.file.path in self._layout.loaded_by_build], names
        )

    def _is_used_when_shipped(self, read: BareRead) -> bool:
        """Whether shipped code, apart from what only the build runs, refers to a read's function."""
        chunk = read.place.scope.chunk
        pending, seen = [(chunk, table_keys(read.place) or symbols_of(chunk))], {chunk}
        while pending:
            chunk, names = pending.pop()
            for user in self._shipped_users(chunk, names):
                function = user.scope.outermost
                if function is None or function not in self._build.functions:
                    return True
                if function.chunk not in seen:
                    seen.add(function.chunk)
                    pending.append((function.chunk, symbols_of(function.chunk)))
        return False

    def _shipped_users(self, chunk: Chunk, names: set[str]) -> Iterator[Node]:
        names = {name.lstrip(".") for name in names}
        importers = self._evaluator.linker(chunk.file).files_importing(chunk.file.path, names)
        for path in dict.fromkeys([chunk.file.path, *importers]):
            if self._layout.roles[path].phase == "run":
                for name in sorted(names):
                    for other in self._program.file(path).chunks_with(name):
                        self._program.load([other])
                        yield from other.references.get(name, ()) if other is not chunk else ()


def _eager_chunks(file: File, word: str) -> list[Chunk]:
    """The chunks that use a word outside a function's body. Decorators and defaults run at import."""
    code, chunks = file.outline.code, dict[Chunk, None]()
    for offset in file.offsets(word):
        if chunk := file.chunk_at(offset):
            before = code[chunk.span.start : offset]
            is_function = (
                chunk.span.defines
                and chunk.span.members_from is None
                and "class " not in before[: limits.CLASS_KEYWORD_LEAD]
            )
            if not is_function or not (before.endswith("def ") or _BODY.search(before)):
                chunks[chunk] = None
    return list(chunks)
