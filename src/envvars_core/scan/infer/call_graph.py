"""Who may call the code that does a read, traced outward by spelling alone.

Following every call in a project would mean parsing all of it. A prescan of the bytes finds the few
call paths that start in import-time code or in a build script, and only those are then worked out.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from envvars_core.scan import limits
from envvars_core.scan.lookups.resolved import BareRead
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.program import Chunk
from envvars_core.scan.source.prescan import AT_IMPORT

_ASSIGNED = re.compile(r"\s*(\w+)\s*(?::[^=\n]+)?=(?!=)")
_DEFINED = re.compile(r"\b(?:def|class)\s+(\w+)")

#: A file, and a name in it. A method or attribute has a dot in front.
SymbolRef = tuple[str, str]


def symbols_of(chunk: Chunk) -> set[str]:
    """The names by which other code can run a chunk's code."""
    chunk = chunk.around or chunk
    span, code = chunk.span, chunk.file.outline.code
    if span.defines:
        own = [span.defines]
    elif assigned := _ASSIGNED.match(code, span.start, span.end):
        own = [assigned[1]]
    else:
        own = _DEFINED.findall(code, span.start, span.end)
    cls = chunk.holder and chunk.holder.span.defines
    if not cls:
        return set(own)
    methods = {f".{name}" for name in own if not name.startswith("__")}
    # Special methods and attributes are reached through the class.
    return methods if span.defines and methods else {cls, *methods}


def table_keys(place: Node) -> set[str]:
    """The keys under which a table holds the function that does a read."""
    entry = place.scope.chunk.entry_around(place.start)
    return {str(entry[0].value)} if entry and str(entry[0].value).isidentifier() else set()


def _own_symbols(place: Node) -> set[str]:
    return table_keys(place) or symbols_of(place.scope.chunk)


@dataclass(slots=True)
class _Search:
    """The search for the callers of one symbol. It has a budget of its own."""

    #: Each symbol that was reached, with those that it uses on the shortest paths to the start.
    callees: dict[SymbolRef, list[SymbolRef]]
    #: The symbols whose users come next.
    frontier: list[SymbolRef]
    is_stopped: bool = False

    def add(self, users: Iterable[SymbolRef], used: SymbolRef) -> list[SymbolRef]:
        """Take in the users of a symbol, and return those that are new."""
        new = []
        for user in users:
            if user not in self.callees:
                new.append(user)
            self.callees.setdefault(user, []).append(used)
        return new

    def stops(self) -> bool:
        """End the search if it is over its budget."""
        if len(self.callees) > limits.SYMBOLS_PER_SEARCH:
            self.is_stopped, self.frontier = True, []
        return self.is_stopped

    def below(self, root: SymbolRef) -> set[SymbolRef]:
        seen, pending = {root}, [root]
        while pending:
            fresh = set(self.callees[pending.pop()]) - seen
            seen |= fresh
            pending += fresh
        return seen


class ReverseCallGraph:
    """The symbols that may lead to some reads, up to the roots from which they run."""

    def __init__(self, evaluator: Evaluator, reads: Sequence[BareRead]) -> None:
        self._evaluator = evaluator
        self._program = evaluator.program
        #: The symbols that are used at import, or in a build script, each with the symbols that it leads to.
        self.roots: dict[SymbolRef, list[SymbolRef]] = {}
        #: The sites on the reads' call chains, and the names of the wrappers that hold them.
        self.sites = {site for read in reads for hit in read.hits for site in hit.sites}
        self.names = {
            name for chunk in {site.scope.chunk for site in self.sites} for name in _wrapper_names(chunk)
        }
        self._reads = _by_symbol(reads)
        #: Each symbol that has been looked at, with the same name in other files.
        self._imports: dict[SymbolRef, list[SymbolRef]] = {}
        self._searches = {symbol: _Search({symbol: []}, [symbol]) for symbol in self._reads}
        self._trace()

    def _trace(self) -> None:
        """The searches go in step, so that a file's importers are looked through once for many names."""
        for _ in range(limits.CALL_DISTANCE):
            self._find_imports({symbol for search in self._searches.values() for symbol in search.frontier})
            for start, search in self._searches.items():
                self._widen(start, search)

    def _widen(self, start: SymbolRef, search: _Search) -> None:
        """Go one call further. A step that is over the budget is left out whole, so no order matters."""
        level = list(search.frontier)
        for symbol in level:
            level += search.add(self._imports.get(symbol, ()), symbol)
        if search.stops():
            return
        search.frontier, known = [], set(search.callees)
        for symbol in level:
            users = [user for user in self._users_of(symbol) if user not in known]
            search.frontier += search.add(users, symbol)
            if self._is_root(symbol):
                self.roots.setdefault(symbol, []).append(start)
        search.stops()

    def _is_root(self, symbol: SymbolRef) -> bool:
        path, name = symbol
        is_build = self._program.layout.roles[path].phase == "build"
        return is_build or AT_IMPORT in self._program.sources.users(path, name)

    def _users_of(self, symbol: SymbolRef) -> list[SymbolRef]:
        path, name = symbol
        return [(path, user) for user in self._program.sources.users(path, name) if user != AT_IMPORT]

    def _find_imports(self, defined: Iterable[SymbolRef]) -> None:
        """Note the same names in the files that take them from where they are defined."""
        by_file: dict[str, list[str]] = {}
        for path, name in sorted(symbol for symbol in defined if symbol not in self._imports):
            by_file.setdefault(path, []).append(name)
            self._imports[path, name] = []
        reexported: list[SymbolRef] = []
        for path, names in by_file.items():
            linker = self._evaluator.linker_of(self._program.languages[path])
            for other, taken in linker.likely_users(path, names).items():
                for name in taken if other != path else ():
                    self._imports[path, name].append((other, name))
                    reexported += [(other, name)] if "__init__." in other else []
        if reexported:
            self._find_imports(reexported)

    def reached_from(self, root: SymbolRef) -> tuple[set[str], list[BareRead]]:
        """The names on the shortest paths from a root, and the reads that they may lead to."""
        starts = self.roots[root]
        names = {name.lstrip(".") for start in starts for _, name in self._searches[start].below(root)}
        return names, [read for start in starts for read in self._reads[start]]

    def cut_short(self) -> Iterator[BareRead]:
        """The reads that may have callers which were not looked at."""
        for start, search in self._searches.items():
            if search.is_stopped or search.frontier:
                # An entry of a table is reached by its key, whoever else uses the table.
                yield from (read for read in self._reads[start] if start[1] in _own_symbols(read.place))


def _by_symbol(reads: Sequence[BareRead]) -> dict[SymbolRef, list[BareRead]]:
    """The reads that need a call to happen, under each name by which it can be made."""
    by_symbol: dict[SymbolRef, list[BareRead]] = {}
    for read in reads:
        place = read.place
        if place.scope.function or any(hit.frame for hit in read.hits):
            for name in sorted(table_keys(place) | symbols_of(place.scope.chunk)):
                by_symbol.setdefault((place.file.path, name), []).append(read)
    return by_symbol


def _wrapper_names(chunk: Chunk) -> set[str]:
    functions = {scope.name for scope in chunk.scopes[: limits.WRAPPER_SCOPES] if scope.name}
    return functions | {name.lstrip(".") for name in symbols_of(chunk)}
