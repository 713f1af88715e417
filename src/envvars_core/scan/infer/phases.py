"""Give each read its phases, and say whether it happens at import."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import filterfalse, groupby, islice

from envvars_core.model.results import Evidence, Phase, Read
from envvars_core.scan import limits
from envvars_core.scan.infer.call_graph import ReverseCallGraph, SymbolRef, symbols_of, table_keys
from envvars_core.scan.infer.describe import UnphasedRead
from envvars_core.scan.infer.reachability import Reachability
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.lookup import Lookup
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.program import Chunk, File

_BODY = re.compile(r"\)[^\n]*:\s*\n")
_TOO_MANY_CALLERS = "the code that reads it has too many callers to follow them all"


class Phases:
    """Walks from import-time code and from build scripts to the reads that they cause."""

    def __init__(
        self, evaluator: Evaluator, lookups: Mapping[Node, Lookup], reads: Sequence[UnphasedRead]
    ) -> None:
        self._evaluator = evaluator
        self._program = program = evaluator.program
        self._layout = program.layout
        in_modules = [read for read in reads if read.place.file.language.has_modules]
        shipped = [read for read in in_modules if program.role_at(read.place).phase == "run"]
        graph = ReverseCallGraph(evaluator, shipped)
        self._import = Reachability(evaluator, lookups, graph)
        self._build = Reachability(evaluator, lookups, graph)
        self._eager_call = cache(self._find_eager_call)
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

    def _likely_chunks(self, roots: list[SymbolRef]) -> Iterator[Chunk]:
        """Most walks end after the first few uses of a name. Those can be parsed while others are walked."""
        for name, uses in groupby(roots, key=lambda root: root[1]):
            for path, _ in islice(uses, limits.VAIN_IMPORT_WALKS):
                yield from _eager_chunks(self._program.file(path), name.lstrip("."))

    def _walk_from(self, path: str, name: str, names: set[str], reads: list[UnphasedRead]) -> None:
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

    def _unreached(self, reads: list[UnphasedRead]) -> int:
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

    def reads(self, unphased: UnphasedRead) -> Iterator[Read]:
        """A read for each phase in which it happens."""
        role, read = self._program.role_at(unphased.place), unphased.read
        if role.phase != "run":
            yield replace(read, phase=role.phase, reason=role.reason)
        elif unphased.place.file.path in self._layout.siblings:
            for phase, reason in phases_in_sibling(unphased.place).items():
                is_run = phase == "run"
                yield (
                    self._at_run_time(unphased, reason)
                    if is_run
                    else replace(read, phase=phase, reason=reason)
                )
        elif unphased.place.file.path in self._layout.fixed:
            yield self._at_run_time(unphased, role.reason)
        elif any(
            hit.lookup.node.op is Op.LOOKUP and hit.lookup.node.value == "build" for hit in unphased.hits
        ):
            yield replace(read, phase="build", reason="the compiler reads it and builds the value in")
        else:
            yield from self._in_shipped_code(unphased, role.reason)

    def _in_shipped_code(self, unphased: UnphasedRead, why_shipped: str) -> Iterator[Read]:
        cause = self._build.cause(unphased)
        if cause:
            reason = f"{cause.file.path}:{cause.file.position(cause.start)[0]} leads to it"
            loaded = self._layout.loaded_by_build.get(cause.file.path)
            yield replace(
                unphased.read, phase="build", reason=f"{reason}, and {loaded}" if loaded else reason
            )
        if not cause or self._import.cause(unphased) or self._is_used_when_shipped(unphased):
            yield self._at_run_time(unphased, why_shipped)

    def _at_run_time(self, unphased: UnphasedRead, reason: str) -> Read:
        read = replace(unphased.read, phase="run", reason=reason)
        cause, is_open = self._eager_call(unphased.read_by)
        if cause := cause or self._import.cause(unphased):
            how = "reads it" if cause is unphased.place else "leads to the read"
            evidence = Evidence(
                fact="at_import",
                path=cause.file.path,
                line=cause.file.position(cause.start)[0],
                reason=f"runs when its module is imported, and {how}",
            )
            return replace(read, at_import=True, evidence=(*read.evidence, evidence))
        is_deferred = all(hit.lookup.signature.deferred for hit in unphased.hits)
        if is_open or (unphased.place in self._undecided and not is_deferred):
            return replace(read, unknown={**read.unknown, "at_import": _TOO_MANY_CALLERS})
        return read

    def _find_eager_call(self, calls: tuple[Node, ...]) -> tuple[Node | None, bool]:
        """The import-time call that leads to one of some calls, or else whether there may be one."""
        is_open = False
        for _ in range(limits.REQUIRED_CALL_DISTANCE):
            shipped = [call for call in calls if self._program.role_at(call).phase == "run"]
            shipped = [call for call in shipped if not call.is_in_main]
            if eager := [call for call in shipped if call.scope.function is None]:
                return min(eager, key=lambda call: (call.file.path, call.start)), False
            functions = dict.fromkeys(filter(None, map(_outermost_function, shipped)))
            if len(functions) > limits.SYMBOLS_PER_SEARCH:
                break
            sought = list(filterfalse(self._has_costly_callers, functions))
            is_open |= len(sought) < len(functions)
            calls = tuple(call for each in sought for call in self._evaluator.references.callers(each))
        return None, is_open or bool(calls)

    def _has_costly_callers(self, function: Scope) -> bool:
        return bool(function.owner) or self._evaluator.references.is_popular(function, limits.HELPER_CALLERS)

    def _is_used_when_shipped(self, unphased: UnphasedRead) -> bool:
        """Whether shipped code, apart from what only the build runs, refers to a read's function."""
        chunk = unphased.place.scope.chunk
        pending, seen = [(chunk, table_keys(unphased.place) or symbols_of(chunk))], {chunk}
        while pending:
            chunk, names = pending.pop()
            for user in self._shipped_users(chunk, names):
                function = _outermost_function(user)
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


def phases_in_sibling(place: Node) -> dict[Phase, str]:
    """The phases in which the project's own code leads to a place in a sibling, each with the reason."""
    layout, path = place.file.program.layout, place.file.path
    at_import = not place.scope.function and not place.is_in_main
    phases: dict[Phase, str] = {}
    for use in layout.sibling_uses.get(path, ()):
        if at_import if use.span is None else place.start in use.span:
            phases.setdefault(use.phase, f"it is in {layout.siblings[path]}, and {use.cause} leads to it")
    return phases


def _outermost_function(node: Node) -> Scope | None:
    function = node.scope.function
    while function and function.outer:
        function = function.outer
    return function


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
