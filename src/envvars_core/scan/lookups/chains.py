"""Call chains: the ways in which a lookup is reached, and the frames that each way gives it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.values import (
    GAP,
    Class,
    Construction,
    Frame,
    Function,
    Instance,
    Lazy,
    MissingContext,
    Thunk,
    Value,
    frame_of,
    is_unknown,
)


@dataclass(frozen=True, slots=True)
class Receiver:
    """What `self` is taken to be: an instance of a class, made at a site or being an enum's member."""

    cls: Scope
    site: Node | None = None
    member: str | None = None


@dataclass(frozen=True, slots=True)
class CallChain:
    """One way to reach a lookup: the calls chosen for each function, and the `self` for each class."""

    #: The lookup, then each site on the way out.
    sites: tuple[Node, ...]
    #: A function has several calls if it is recursive, the innermost first.
    calls: dict[Scope, tuple[Node, ...]] = field(default_factory=dict)
    selves: dict[Scope, Receiver] = field(default_factory=dict)
    #: The sites that count as reached, whatever the conditions around them.
    unguarded: frozenset[Node] = frozenset()

    def with_call(self, function: Scope, site: Node) -> "CallChain":
        calls = self.calls | {function: (*self.calls.get(function, ()), site)}
        return replace(self, sites=self._sites_with(site), calls=calls)

    def with_self(self, cls: Scope, chosen: Receiver) -> "CallChain":
        return replace(self, sites=self._sites_with(chosen.site), selves=self.selves | {cls: chosen})

    @property
    def reentries(self) -> list[Node]:
        """The sites at which it comes back to a function that it has left."""
        firsts = {site.scope.function: number for number, site in reversed(list(enumerate(self.sites)))}
        return [
            site
            for number, site in enumerate(self.sites)
            if site.scope.function in self.calls and firsts[site.scope.function] < number
        ]

    def missing(self, name: Value, frame: Frame | None) -> list[MissingContext]:
        """What a name depends on that the chain has not supplied yet."""
        outermost = [*frame.callers()][-1].missing if frame and name.missing else None
        return [context for context in name.missing if context is outermost or self._lacks(context)]

    def guarded_sites(self, frame: Frame | None) -> list[Thunk]:
        """What has to run for the lookup to: the calls that lead to it, and those that make their `self`."""
        callers = frame.callers() if frame else ()
        sites = [Thunk(self.sites[0], frame), *[caller.site for caller in callers if caller.site]]
        sites += [made for site in sites if (made := construction_of(site.frame)) and made.node.guard]
        return [site for site in sites if site.node not in self.unguarded]

    def _lacks(self, context: MissingContext) -> bool:
        if isinstance(context, Construction):
            return Receiver(context.scope) in self.selves.values()
        return isinstance(context, Scope) and context not in self.calls and context not in self.selves

    def _sites_with(self, site: Node | None) -> tuple[Node, ...]:
        """A definition stands for a call from outside the project, which has no site."""
        return self.sites if site is None or site.op in (Op.FUNCTION, Op.CLASS) else (*self.sites, site)


class Chains:
    """Makes a chain longer, and builds its frames."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._references = evaluator.references
        self._open_frame = cache(self._make_open_frame)

    def extend(self, chain: CallChain, missing: MissingContext) -> tuple[list[CallChain], bool]:
        """The chains that supply a missing context, and whether the project itself supplies it."""
        if isinstance(missing, Construction):
            return self._constructed(chain, missing.scope)
        assert isinstance(missing, Scope)
        if missing.kind == "class":
            chains = [chain.with_self(missing, chosen) for chosen in self._selves(missing)]
            return chains, bool(chains)
        sites, is_called = self._references.callers(missing), self._is_called(missing, chain)
        if not is_called:
            sites = [*sites, missing.node]
        return [chain.with_call(missing, site) for site in sites], is_called

    def _is_called(self, function: Scope, chain: CallChain) -> bool:
        """Whether a function, or the circle of functions that it closes, is called from elsewhere."""
        callers, inside = self._references.callers, [*chain.calls, function]
        callers_inside = [site.scope.function for site in callers(function) if site.scope.function in inside]
        circle = inside[min(map(inside.index, filter(None, callers_inside)), default=-1) :]
        return any(site.scope.function not in inside for member in circle for site in callers(member))

    def _constructed(self, chain: CallChain, cls: Scope) -> tuple[list[CallChain], bool]:
        sites = self._references.constructions(cls)
        base = next(base for base, chosen in chain.selves.items() if chosen == Receiver(cls))
        return [chain.with_self(base, Receiver(cls, site)) for site in sites or [cls.node]], bool(sites)

    def _selves(self, cls: Scope) -> Iterator[Receiver]:
        for subclass in self._references.hierarchy(cls):
            members = self._evaluator.objects.enum_members(self._references.class_value(subclass))
            for member in members:
                yield Receiver(subclass, member.site and member.site.node, member.member)
            if not members:
                yield Receiver(subclass)

    def is_abstract(self, chain: CallChain, name: Value) -> bool:
        """Whether a name is only that of a base class, which is never made and did not set it itself."""
        for chosen in chain.selves.values():
            cls = chosen.cls
            supplied = any(
                isinstance(context, Node) and context.scope.owner is cls for context in name.missing
            )
            if chosen.site or len(self._references.hierarchy(cls)) == 1:
                continue
            is_own = GAP not in str(name.data) and (supplied or self._is_complete(cls, chain))
            if not is_own and not self._references.constructions(cls):
                return True
        return False

    @staticmethod
    def _is_complete(cls: Scope, chain: CallChain) -> bool:
        """Whether the class that has the lookup sets its own texts, and leaves none empty for subclasses."""
        values = [node for statement in cls.members.data() for node in statement.bindings.values()]
        texts = [node.value for node in values if node.op is Op.CONST and isinstance(node.value, str)]
        return cls in chain.selves and bool(texts) and all(texts)

    def frames(
        self, chain: CallChain, function: Scope | None, inside: tuple[Scope, ...] = ()
    ) -> list[Frame | None]:
        """The frames that a function has on a chain. `inside` are the functions that it leads to."""
        if function is None:
            return [None]
        within = (*inside, function)
        site = next(iter(chain.calls.get(function, ())[inside.count(function) :]), None)
        frames: list[Frame | None] = []
        if site and site is not function.node:
            for caller in self.frames(chain, site.scope.function, within):
                for frame in self._called_frames(function, Thunk(site, caller)):
                    frames += self._with_chosen_self(chain, frame, within)
        else:
            frames += self._open_frames(chain, within, is_external=site is not None)
        if len(frames) > limits.FRAMES:
            raise limits.LimitError
        return frames

    def _open_frames(self, chain: CallChain, inside: tuple[Scope, ...], is_external: bool) -> Iterator[Frame]:
        function = inside[-1]
        for parent in self.frames(chain, function.outer or self._setter(chain, inside), inside):
            chosen = chain.selves.get(function.owner) if function.owner and function.receiver else None
            receivers = self._receivers(chain, chosen, parent, inside) if chosen else None
            for receiver in [None] if receivers is None else receivers:
                yield self._open_frame(function, parent, receiver, is_external)

    def _make_open_frame(
        self, function: Scope, parent: Frame | None, receiver: Instance | None, is_external: bool
    ) -> Frame:
        """Chains that end in the same function share its frame, and so all that is worked out in it."""
        calls = self._evaluator.calls
        if not receiver and not is_external and parent is calls.open_frame(function.outer):
            return calls.open_frame(function) or calls.unbound(function, parent)
        frame = calls.unbound(function, parent, receiver)
        if is_external:
            _use_defaults(frame)
        return frame

    def _called_frames(self, function: Scope, site: Thunk) -> list[Frame]:
        entered = self._evaluator.entered(site.node, site.frame, strict=True)
        frames = [frame for frame in entered if frame.scope is function]
        if not frames and site.node.op is Op.CALL and self._may_run(function, site):
            frames = [self._references.bind_method(function, site)]
        return [self._with_open_self(frame, site) for frame in frames]

    def _with_open_self(self, frame: Frame, site: Thunk) -> Frame:
        """A method's object that is not known may be any instance, unless the callers tell which."""
        node = site.node.callee if site.node.op is Op.CALL else site.node
        instance = _instance_of(frame)
        if not instance or instance.site or node.op not in (Op.ATTR, Op.INDEX, Op.CONTAINS):
            return frame
        unknown = [v for v in self._evaluator.attempt(Thunk(node.owner, site.frame)) if is_unknown(v.data)]
        if not unknown:
            return frame
        missing = frozenset().union(*[value.missing for value in unknown])
        cls = Class(instance.cls.scope, instance.cls.frame, exact=False)
        return _with_self(frame, Value(Instance(cls), missing=missing))

    def _with_chosen_self(self, chain: CallChain, frame: Frame, inside: tuple[Scope, ...]) -> list[Frame]:
        """An object that is known only by its annotation is of the subclass that the chain has chosen."""
        instance = _instance_of(frame)
        chosen = chain.selves.get(instance.cls.scope) if instance and not instance.cls.exact else None
        receivers = self._receivers(chain, chosen, frame.parent, inside) if chosen else None
        return (
            [frame] if receivers is None else [_with_self(frame, Value(receiver)) for receiver in receivers]
        )

    def _setter(self, chain: CallChain, inside: tuple[Scope, ...]) -> Scope | None:
        """A function on the chain that stored what these use, as a C++ constructor stores a field.

        Its frame is put around theirs, as if they were its closures.
        """
        if not self._evaluator.linker(inside[0].file).shares_locals:
            return None
        return next((function for function in chain.calls if function not in inside), None)

    def _may_run(self, function: Scope, call: Thunk) -> bool:
        """Whether a callee is unknown, or is a method that the function may take the place of."""
        callee = call.node.callee
        owners = self._evaluator.attempt(Thunk(callee.owner, call.frame)) if callee.op is Op.ATTR else ()
        is_declared = any(is_unknown(owner.data) for owner in owners)
        values = [value.data for value in self._evaluator.attempt(Thunk(callee, call.frame))]
        return any(is_unknown(data) or self._may_replace(function, data, is_declared) for data in values)

    def _may_replace(self, function: Scope, callee: object, is_declared: bool) -> bool:
        receiver = callee.receiver if isinstance(callee, Function) else None
        cls = receiver.cls if isinstance(receiver, Instance) else receiver
        return cls is not None and (not cls.exact or (is_declared and not self._inherits(cls, function)))

    def _inherits(self, cls: Class, method: Scope) -> bool:
        return any(base.scope is method.owner for base in self._evaluator.objects.lineage(cls))

    def _receivers(
        self, chain: CallChain, chosen: Receiver, parent: Frame | None, inside: tuple[Scope, ...]
    ) -> list[Instance] | None:
        """The instances that a choice stands for. None if the method itself leads to their making."""
        if inside[:-1].count(inside[-1]) > len(chain.calls.get(inside[-1], ())):
            return None
        around = frame_of(chosen.cls.function, parent) or self._references.class_value(chosen.cls).frame
        cls = Class(chosen.cls, around)
        if chosen.site is None:
            return [Instance(cls)]
        callers = self.frames(chain, chosen.site.scope.function, inside)
        return [Instance(cls, Thunk(chosen.site, caller), chosen.member) for caller in callers]


def _instance_of(frame: Frame) -> Instance | None:
    """The `self` of a method's frame."""
    bound = frame.arguments.get(frame.scope.receiver.name) if frame.scope.receiver else None
    return bound.data if isinstance(bound, Value) and isinstance(bound.data, Instance) else None


def construction_of(frame: Frame | None) -> Thunk | None:
    """The call that made the `self` of a frame."""
    instance = _instance_of(frame) if frame else None
    return instance.site if instance else None


def _with_self(frame: Frame, receiver: Value) -> Frame:
    return replace(frame, arguments=frame.arguments | {frame.scope.parameters[0].name: receiver})


def _use_defaults(frame: Frame) -> None:
    """Make an open frame into that of a call from outside the project."""
    parameters = frame.scope.parameters
    defaults: dict[str, Lazy] = {p.name: Thunk(p.default, frame.parent) for p in parameters if p.default}
    frame.arguments, frame.missing = defaults | frame.arguments, None
