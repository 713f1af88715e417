"""Which reads happen while a module is imported, and which the build causes in shipped code.

Following every call in a project would mean parsing all of it. So names are first traced outward
from the reads, by their spelling alone, and only the calls on those ways are then worked out.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from envvars_core.scan import limits
from envvars_core.scan.describe import Found
from envvars_core.scan.evaluate import Evaluator
from envvars_core.scan.graph import Node, Scope
from envvars_core.scan.lookups import Lookup
from envvars_core.scan.objects import CONSTRUCTORS
from envvars_core.scan.program import File, Piece
from envvars_core.scan.references import References
from envvars_core.scan.syntax import Op
from envvars_core.scan.values import Frame, Instance, Thunk, Value

_ASSIGNED = re.compile(r"(\w+)\s*(?::[^=\n]+)?=(?!=)")
_SITES = frozenset({Op.CALL, Op.ATTR, Op.INDEX, Op.CONTAINS, Op.IMPORT})
#: How many modules away from a read its callers are sought, and in how many files in all.
_HOPS, _FILES = 6, 150
_CALL_DEPTH = 16


def handles(piece: Piece) -> set[str]:
    """The names by which other code can set a piece's code going."""
    cut, holder, code = piece.cut, piece.holder, piece.file.outline.code
    if holder and holder.cut.defines and (not cut.defines or cut.defines.startswith("__")):
        assigned = _ASSIGNED.match(code[cut.start : cut.end].lstrip())
        return {holder.cut.defines, *([assigned[1]] if assigned else [])}
    if cut.defines:
        return {cut.defines}
    text = code[cut.start : cut.end]
    return set(re.findall(r"\b(?:def|class|as)\s+(\w+)", text)) | {
        m[1] for m in [_ASSIGNED.match(text.lstrip())] if m
    }


def table_keys(found: Found) -> set[str]:
    """The keys under which a table holds the function that does a read."""
    place = found.place
    return {
        str(key.value)
        for node in place.scope.piece.nodes
        if node.op is Op.DICT and node.start < place.start < node.end
        for key, value in zip(node.args[::2], node.args[1::2], strict=True)
        if key.op is Op.CONST and str(key.value).isidentifier() and value.start <= place.start < value.end
    }


class Ways:
    """The pieces, and the names in them, that may lead to some reads."""

    def __init__(self, evaluator: Evaluator, references: References, found: Sequence[Found]) -> None:
        self._program = evaluator.program
        self._references = references
        self.pieces: dict[Piece, None] = {}
        self.names: set[str] = set()
        self._traced: dict[File, set[str]] = {}
        fresh: dict[File, set[str]] = {}
        for each in found:
            sites = [site for hit in each.hits for site in hit.sites]
            self.pieces.update(dict.fromkeys(site.scope.piece for site in sites))
            self.names.update(name for site in sites[:-1] for name in handles(site.scope.piece))
            if not _is_immediate(each):
                names = fresh.setdefault(each.place.file, set())
                names.update(
                    table_keys(each), *[handles(site.scope.piece) for site in sites if _starts(site, each)]
                )
        opened: set[str] = set()
        for _ in range(_HOPS):
            exported = {file: self._trace(file, names) for file, names in fresh.items()}
            fresh = {}
            for path, names in self._users(exported, opened):
                fresh.setdefault(self._program.file(path), set()).update(names)
        for file, names in fresh.items():
            self._trace(file, names)

    def _trace(self, file: File, names: set[str]) -> set[str]:
        """Take in a file's pieces that use the names, and those that use them; return the new names."""
        traced = self._traced.setdefault(file, set())
        pending, new = sorted(names - traced), set()
        while pending:
            name = pending.pop()
            if name not in traced:
                traced.add(name)
                new.add(name)
                for piece in file.pieces_with(name):
                    self.pieces[piece] = None
                    pending += sorted(handles(piece) - traced)
        self.names |= new
        return new

    def _users(self, exported: dict[File, set[str]], opened: set[str]) -> Iterator[tuple[str, list[str]]]:
        sources, layout = self._program.sources, self._program.layout
        candidates: dict[str, set[str]] = {}
        for file, names in exported.items():
            if not names:
                continue
            for script in layout.build_scripts if file.path in layout.loaded_by_build else ():
                yield script, [name for name in sorted(names) if sources.holds(script, name)]
            if len(opened) < _FILES:
                for path, words in sources.search(
                    "python", names, self._references.import_texts(file)
                ).items():
                    candidates.setdefault(path, set()).update(words if path != file.path else ())
        # Where there are too many, those that use a name outside any function come first.
        ranked = sorted((self._depth(path, words), path) for path, words in candidates.items() if words)
        for depth, path in ranked:
            if path in opened or len(opened) < _FILES or depth <= 4:
                opened.add(path)
                yield path, sorted(candidates[path])

    def _depth(self, path: str, words: Iterable[str]) -> int:
        return self._program.sources.shallowest_use(path, words)


def _is_immediate(found: Found) -> bool:
    """Whether a read simply happens where it stands, outside any function."""
    return found.place.scope.function is None and all(hit.frame is None for hit in found.hits)


def _starts(site: Node, found: Found) -> bool:
    """Whether other code calls a site's piece to make the read happen, and not just to pass a name in."""
    return site is found.place or any(_instance_sites(hit.frame) for hit in found.hits)


def _instance_sites(frame: Frame | None) -> list[Node]:
    receiver = frame.arguments.get(frame.scope.receiver.name) if frame and frame.scope.receiver else None
    instance = receiver.data if isinstance(receiver, Value) else None
    return [instance.site.node] if isinstance(instance, Instance) and instance.site else []


class Walk:
    """The lookups that run when some statements or functions do."""

    def __init__(self, evaluator: Evaluator, lookups: dict[Node, Lookup], ways: Ways) -> None:
        self._evaluator = evaluator
        self._lookups = lookups
        self._ways = ways
        self._seen: set[object] = set()
        self._reached: dict[tuple[Node, object], list[tuple[set[Node], Node]]] = {}
        #: The functions that were entered.
        self.functions: set[Scope] = set()

    def start(self, scopes: Iterable[Scope]) -> None:
        for scope in scopes:
            self._visit(scope, self._evaluator.calls.open_frame(scope.function), None, 0)

    def cause(self, found: Found) -> Node | None:
        """The site from which the walk came to a read, if it did."""
        for hit in found.hits:
            for sites, root in self._reached.get((hit.lookup.node, hit.name.data), ()):
                if hit.place in sites or hit.place.op not in _SITES:
                    return root
        return None

    def _visit(self, scope: Scope, frame: Frame | None, root: Node | None, depth: int) -> None:
        evaluator = self._evaluator
        for node in scope.nodes:
            lookup = self._lookups.get(node)
            if not lookup and (node.op not in _SITES or not self._leads_on(node)):
                continue
            if any(guard.args[0].op is Op.MAIN for guard in node.guards()):
                continue
            if frame and frame.site and not evaluator.conditions.may_run(Thunk(node, frame)):
                continue
            if lookup:
                self._note(lookup, frame, root or node)
            for inner in evaluator.entered(node, frame) if not lookup and depth < _CALL_DEPTH else ():
                key = (inner.scope, node, frame and frame.site and frame.site.node, *_instance_sites(inner))
                if key not in self._seen and (
                    inner.scope.piece in self._ways.pieces or "__" in inner.scope.name
                ):
                    self._seen.add(key)
                    self.functions.add(inner.scope)
                    self._visit(inner.scope, inner, root or node, depth + 1)

    def _leads_on(self, node: Node) -> bool:
        """Whether a site is spelt with a name that may lead to a read, or calls a local function."""
        names = self._ways.names
        if node.op is Op.IMPORT:
            return node.word in names
        target = node.args[0] if node.op is not Op.ATTR else node
        while target.op in (Op.ATTR, Op.INDEX, Op.CALL):
            if target.word in names or target.word in CONSTRUCTORS:
                return True
            target = target.args[0]
        if target.op in (Op.NAME, Op.IMPORT):
            is_local = (
                target.op is Op.NAME and target is node.args[0] and self._evaluator.names.enclosing(target)
            )
            return target.word in names or bool(is_local)
        return node.op is Op.CALL and target is node.args[0]

    def _note(self, lookup: Lookup, frame: Frame | None, root: Node) -> None:
        if lookup.signature.deferred:
            return
        sites, pending, seen = {lookup.node}, [frame], set()
        while pending:
            if (each := pending.pop()) and each not in seen:
                seen.add(each)
                sites.update(_instance_sites(each), [each.site.node] if each.site else [])
                pending += [each.parent, each.site and each.site.frame]
        try:
            names = lookup.names(self._evaluator, frame)
        except limits.LimitError:
            return
        for name in names:
            self._reached.setdefault((lookup.node, name.data), []).append((sites, root))
