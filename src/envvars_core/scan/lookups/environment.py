"""Follow the environment, and the functions that read it, to every lookup.

The environment is a value like any other: it gets aliased, copied, filtered, passed on and kept in
attributes. What counts is where a value came from, never what it is called.
"""

from collections.abc import Callable, Collection, Iterator
from itertools import chain

from envvars_core.scan.ir.syntax import Effect, Op
from envvars_core.scan.lookups.carrying import carried, shared_uses, stored_on_objects
from envvars_core.scan.lookups.labels import Gives, Holds, Kind, Label, Labelled, is_carried
from envvars_core.scan.lookups.lookup import Lookup, Signature, Template
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.flow import Returns, Step
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.values import External, Frame, Thunk

GET = Signature(default=(1, "default"))
SUBSCRIPT = Signature(raises=True)
TEST = Signature(tests=True)
_FILL = Signature(expands=True)

_METHODS: dict[str, Label] = {
    "get": GET,
    "pop": Signature(default=(1, "default"), raises=True, removes=True),
    "setdefault": Signature(default=(1, "value"), stores=True),
    "__getitem__": SUBSCRIPT,
    "__contains__": TEST,
    "data": Kind.ENVIRONMENT,
    "_data": Kind.ENVIRONMENT,
    "copy": Gives(Kind.ENVIRONMENT),
    "keys": Gives(Kind.KEYS),
    "items": Gives(Kind.ITEMS),
}
_MAPPINGS = frozenset(
    {"dict", "copy.copy", "copy.deepcopy", "types.MappingProxyType"}
    | {"collections.OrderedDict", "collections.ChainMap", "collections.defaultdict"}
)
_SEQUENCES = frozenset({"list", "tuple", "sorted", "set", "frozenset", "iter", "reversed"})
#: What a loop over a value meets, and what a comprehension of such elements makes.
_ELEMENTS = {Kind.ENVIRONMENT: Kind.KEY, Kind.KEYS: Kind.KEY, Kind.ITEMS: Kind.ITEM}
_COLLECTED = {Kind.KEY: Kind.KEYS, Kind.ITEM: Kind.ITEMS}


class Environment:
    """Propagates labels along the data flow, and collects the lookups that they reach."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        #: Each labelled node, with those from which it has the label.
        self._sources: dict[Labelled, dict[Labelled, None]] = {}
        self._labels: dict[Node, list[Label]] = {}
        #: Each labelled node, with those that have a label from it.
        self.onward: dict[Labelled, dict[Labelled, None]] = {}
        #: The users that a labelled node was followed through.
        self.followed: set[tuple[Labelled, Node]] = set()
        self.lookups: dict[Node, Lookup] = {}
        self._steps: dict[Labelled, list[Labelled]] = {}
        self._returns = Returns[Label](evaluator, evaluator.references.callers)
        self._seen: set[tuple[Labelled, Labelled | None]] = set()

    def follow(self, node: Node, label: Label) -> None:
        """Label a node, and all that its value reaches."""
        pending = [Step(None, (node, label), None)]
        while pending:
            source, labelled, entry = step = pending.pop()
            if labelled not in self._sources:
                self._sources[labelled], self.onward[labelled] = {}, {}
                self._labels.setdefault(labelled[0], []).append(labelled[1])
                self._steps[labelled] = list(dict.fromkeys(self._successors(*labelled)))
            if source:
                self._sources[labelled][source] = self.onward[source][labelled] = None
            if (labelled, entry) not in self._seen:
                self._seen.add((labelled, entry))
                pending += self._returns.onward(step, self._steps.get(labelled, []))
                if labelled[1] not in (Kind.KEY, Kind.ITEM):
                    pending += self._returns.back(step)

    def mappings(self) -> list[Node]:
        """The nodes that hold the environment, or a copy of it."""
        return [node for node, label in self._sources if label is Kind.ENVIRONMENT]

    def labels(self, node: Node) -> list[Label]:
        return self._labels.get(node, [])

    def comes_past(self, labelled: Labelled, is_barrier: Callable[[Labelled], bool]) -> bool:
        """Whether a node has its label by a way on which no node is a barrier."""
        return self._reaches_marker(
            [labelled], lambda step: None if is_barrier(step) else self._sources[step]
        )

    def is_key(self, node: Node) -> bool:
        """Whether a node is a name met while looping over the environment."""
        return (node, Kind.KEY) in self._sources

    def holds(self, node: Node, frames: dict[Scope, Frame]) -> bool:
        """Whether a labelled node has its label in these calls, and not only in others."""
        starts = [(node, label) for label in self.labels(node)]
        return self._reaches_marker(starts, lambda step: self._sources_in(step, frames))

    def _reaches_marker(
        self, pending: list[Labelled], sources_of: Callable[[Labelled], Collection[Labelled] | None]
    ) -> bool:
        seen = set(pending)
        while pending:
            labelled = pending.pop()
            sources = sources_of(labelled)
            if sources is not None and not self._sources[labelled]:
                return True
            pending += [source for source in sources or () if source not in seen]
            seen.update(sources or ())
        return False

    def _sources_in(self, labelled: Labelled, frames: dict[Scope, Frame]) -> Collection[Labelled]:
        """A parameter of a known call has its label only from the argument of that call."""
        node, sources = labelled[0], self._sources[labelled]
        frame = frames.get(node.scope) if node.op is Op.PARAM else None
        if not frame or not frame.site or frame.site.node.op in (Op.FUNCTION, Op.CLASS):
            return sources
        argument = frame.arguments.get(str(node.value))
        direct, site = argument.node if isinstance(argument, Thunk) else None, frame.site.node
        return [source for source in sources if source[0] is direct or _is_packed(source, labelled, site)]

    def _successors(self, node: Node, label: Label) -> Iterator[Labelled]:
        yield from ((same, label) for same in self._same_values(node, label))
        for user in node.users:
            steps: list[Labelled] = []
            if derived := self._visit(node, label, user):
                steps = [(user, derived)]
            elif is_carried(label):
                steps = carried(self._evaluator, node, label, user)
            if steps:
                self.followed.add(((node, label), user))
            yield from steps

    def _same_values(self, node: Node, label: Label) -> list[Node]:
        if label in (Kind.KEY, Kind.ITEM):
            return [user for user in node.users if user.op is Op.SELECT and user.condition is not node]
        stored = stored_on_objects(self._evaluator, node).values()
        shared = shared_uses(self._evaluator, node) if isinstance(label, Holds) else []
        return [*self._evaluator.references.direct_successors(node), *shared, *chain(*filter(None, stored))]

    def _visit(self, node: Node, label: Label, user: Node) -> Label | None:
        """Note the user if it is a lookup. Return the label that it gets from its operand `node`."""
        if lookup := _lookup(node, label, user):
            self.lookups.setdefault(user, lookup)
        if isinstance(label, Gives):
            # `os.environ.copy()`, or `field(default_factory=os.environ.copy)`
            is_called = user.op is Op.CALL and (user.callee is node or "default_factory" in user.keys)
            return label.result if is_called else None
        return self._derive(node, label, user) if isinstance(label, Kind) else None

    def _derive(self, node: Node, kind: Kind, user: Node) -> Label | None:
        match user.op:
            case Op.ATTR if kind is Kind.ENVIRONMENT:
                return _METHODS.get(user.word)
            case Op.BINARY:
                is_rest = (kind, user.value, user.left) == (Kind.KEYS, "-", node)
                return kind if is_rest or (kind, user.value) == (Kind.ENVIRONMENT, "|") else None
            case Op.ATTR if kind is Kind.KEY and user.word in ("encode", "decode"):
                return Gives(kind)
            case Op.CALL if kind in _ELEMENTS:
                return self._converted(node, kind, user)
            case Op.DICT:
                return _copied_into_dict(node, kind, user)
        return _iterated(node, kind, user)

    def _converted(self, node: Node, kind: Kind, call: Node) -> Kind | None:
        """`dict(os.environ)` is still the environment, and `sorted(os.environ)` is its keys."""
        if call.callee is node or call.keys[call.arguments.index(node)] not in ("", "**"):
            return None
        callees = self._evaluator.anywhere(call.callee)
        paths = {callee.data.path for callee in callees if isinstance(callee.data, External)}
        if paths & _MAPPINGS and kind is not Kind.KEYS:
            return Kind.ENVIRONMENT
        if paths & _SEQUENCES:
            return Kind.KEYS if kind is Kind.ENVIRONMENT else kind
        return None


def _is_packed(argument: Labelled, parameter: Labelled, call: Node) -> bool:
    """Whether a call gives a parameter its label through `*args` or `**kwargs`."""
    return argument[0] in call.args and (isinstance(argument[1], Holds) or isinstance(parameter[1], Holds))


def _lookup(node: Node, label: Label, user: Node) -> Lookup | None:
    if isinstance(label, Kind):
        return _operator_lookup(node, label, user)
    if isinstance(label, Signature) and user.is_call_of(node):
        return None if label.removes and user.value == Effect.NONE else Lookup(user, label, node)
    return None


def _operator_lookup(node: Node, kind: Kind, user: Node) -> Lookup | None:
    """`environ[name]`, `name in environ`, or `"%(HOME)s" % environ`."""
    if user.op is Op.CONTAINS and user.container is node and kind in (Kind.ENVIRONMENT, Kind.KEYS):
        return Lookup(user, TEST, node)
    if kind is not Kind.ENVIRONMENT:
        return None
    if user.op is Op.INDEX and user.container is node:
        return Lookup(user, SUBSCRIPT, node)
    if user.left is not node and (template := Template.filled_by(user)):
        return Template(user, _FILL, node, template)
    return None


def _copied_into_dict(node: Node, kind: Kind, table: Node) -> Kind | None:
    """`{**os.environ}` and `{key: value for key, value in os.environ.items()}` are copies."""
    for key, value in table.pairs:
        is_spread = key.op is Op.NOTHING and value is node and kind in (Kind.ENVIRONMENT, Kind.ITEMS)
        if is_spread or (key is node and kind is Kind.KEY):
            return Kind.ENVIRONMENT
    return None


def _iterated(node: Node, kind: Kind, user: Node) -> Kind | None:
    """The steps of `[(item[0], ...) for item in os.environ.items()]`: loop, unpack, pack and collect."""
    if user.op in (Op.LOOP_ITEM, Op.SPREAD):
        return _ELEMENTS.get(kind)
    if user.op is Op.INDEX and user.container is node:
        return _indexed(kind, user.key)
    if user.op is Op.COLLECT or (user.op, node.op) == (Op.LIST, Op.SPREAD):
        return _COLLECTED.get(kind)
    is_pair = (user.op, kind) == (Op.LIST, Kind.KEY) and user.left is node and len(user.args) == 2
    return Kind.ITEM if is_pair else None


def _indexed(kind: Kind, key: Node) -> Kind | None:
    """`item[0]` is a name, and so is `environ[i]` in C."""
    if kind is Kind.ITEM:
        return Kind.KEY if key.is_zero else None
    if kind not in (Kind.KEYS, Kind.ITEMS):
        return None
    return kind if key.op is Op.SLICE else _ELEMENTS[kind]
