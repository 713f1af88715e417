"""Which lookups run when some statements do, following only the calls that may lead to one."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from envvars_core.scan import limits
from envvars_core.scan.infer.call_graph import ReverseCallGraph
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.chains import construction_of
from envvars_core.scan.lookups.lookup import Lookup
from envvars_core.scan.lookups.resolved import BareRead
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.objects import CONSTRUCTORS
from envvars_core.scan.resolve.values import Frame, Thunk

_SITES = frozenset({Op.CALL, Op.ATTR, Op.INDEX, Op.CONTAINS, Op.IMPORT})


class Reachability:
    """One forward walk over the calls, which may be started from several places."""

    def __init__(self, evaluator: Evaluator, lookups: Mapping[Node, Lookup], graph: ReverseCallGraph) -> None:
        self._evaluator = evaluator
        self._lookups = lookups
        # These are worth following wherever the walk starts.
        self._wrappers, self._sites = graph.names, graph.sites
        self._names: set[str] = set()
        self._seen: set[object] = set()
        #: For each lookup and name: the sites on the way to it, each with where the walk started.
        self._reached: dict[tuple[Node, object], dict[Node, Node]] = {}
        #: The functions that were entered.
        self.functions: set[Scope] = set()

    def start(self, scopes: Iterable[Scope], names: set[str]) -> None:
        """Walk from some scopes, through the calls that are spelt with one of `names`."""
        self._names, self._seen = names, set()
        for scope in scopes:
            with suppress(RecursionError):
                self._visit(scope, self._evaluator.calls.open_frame(scope.function), None, 0)

    def cause(self, read: BareRead) -> Node | None:
        """The site from which the walk came to a read, if it did."""
        for hit in read.hits:
            roots = self._reached.get((hit.lookup.node, hit.name.data), {})
            # A name that a class's attribute supplies is not at a site of its own.
            if root := roots.get(hit.place if hit.place.op in _SITES else hit.lookup.node):
                return root
        return None

    def _visit(self, scope: Scope, frame: Frame | None, root: Node | None, depth: int) -> None:
        for node in scope.nodes:
            if lookup := self._lookups.get(node):
                if self._runs(node, frame):
                    self._note(lookup, frame, root or node)
            elif depth < limits.WRAPPER_DEPTH and self._is_on_the_way(node) and self._runs(node, frame):
                self._enter(Thunk(node, frame), root or node, depth + 1)

    def _is_on_the_way(self, node: Node) -> bool:
        return node.op in _SITES and (node in self._sites or self._leads_on(node))

    def _enter(self, site: Thunk, root: Node, depth: int) -> None:
        caller = site.frame and site.frame.site and site.frame.site.node
        for inner in self._evaluator.entered(site.node, site.frame):
            key = (inner.scope, site.node, caller, _instance_site(inner))
            if key not in self._seen:
                self._seen.add(key)
                self.functions.add(inner.scope)
                self._visit(inner.scope, inner, root, depth)

    def _runs(self, node: Node, frame: Frame | None) -> bool:
        if node.is_in_main:
            return False
        return not (frame and frame.site) or self._evaluator.conditions.may_run(Thunk(node, frame))

    def _is_wanted(self, word: str) -> bool:
        return word in self._names or word in self._wrappers or word in CONSTRUCTORS

    def _leads_on(self, node: Node) -> bool:
        """Whether a site is spelt with a name that may lead to a read, or calls a local function."""
        if node.op is Op.IMPORT:
            return node.word in self._names
        target = node.operand if node.op is not Op.ATTR else node
        while target.op in (Op.ATTR, Op.INDEX, Op.CALL):
            if self._is_wanted(target.word):
                return True
            target = target.operand
        if target.op in (Op.NAME, Op.IMPORT):
            is_local = (
                target.op is Op.NAME and target is node.operand and self._evaluator.names.enclosing(target)
            )
            return self._is_wanted(target.word) or bool(is_local)
        return node.op is Op.CALL and target is node.operand

    def _note(self, lookup: Lookup, frame: Frame | None, root: Node) -> None:
        if lookup.signature.deferred:
            return
        sites, pending, seen = {lookup.node}, [frame], set()
        while pending:
            if (outer := pending.pop()) and outer not in seen:
                seen.add(outer)
                sites.update(filter(None, (_instance_site(outer), outer.site and outer.site.node)))
                pending += [outer.parent, outer.site and outer.site.frame]
        try:
            names = lookup.names(self._evaluator, frame)
        except limits.LimitError:
            return
        for name in names:
            key = (lookup.node, name.data)
            self._reached[key] = dict.fromkeys(sites, root) | self._reached.get(key, {})


def _instance_site(frame: Frame | None) -> Node | None:
    made = construction_of(frame)
    return made.node if made else None
