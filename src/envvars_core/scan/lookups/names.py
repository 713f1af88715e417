"""From a lookup outward to the places that supply its name.

A name is first worked out with no caller known. The context that is then missing says where to look
next: at the function's callers, the class's subclasses, or the calls that make an instance. Each
answer makes a longer call chain, until the name is complete or there is nowhere left to look.

Chains that make the same name of a function's parameters are followed beyond that function only once.
So the work grows with the number of calls in the code, and not with the number of paths through them.
"""

import heapq
import itertools
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups import unfollowed
from envvars_core.scan.lookups.chains import CallChain, Chains
from envvars_core.scan.lookups.environment import Environment
from envvars_core.scan.lookups.lookup import Lookup
from envvars_core.scan.lookups.resolved import ResolvedLookup
from envvars_core.scan.resolve.evaluate import EXHAUSTED, Evaluator
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.program import File
from envvars_core.scan.resolve.terms import Terms
from envvars_core.scan.resolve.values import GAP, Construction, Frame, MissingContext, Thunk, Value, Values

__all__ = ["NameResolver", "ResolvedLookup"]


_ANY_CONDITIONS = "any"
_TOO_INVOLVED = "working out its names takes more than the scanner's limits allow"


@dataclass(eq=False, slots=True)
class _Partial:
    """The names that a chain leaves incomplete, while longer chains are tried."""

    results: list[ResolvedLookup]
    shorter: "_Partial | None"
    #: The names that this chain, or a shorter one, has given.
    done: frozenset[object]
    #: The incomplete names that are families, each where it is written.
    families: dict[object, ResolvedLookup] = field(default_factory=dict)
    #: Whether the project supplies what is missing, or a longer chain has given a name.
    is_settled: bool = False


class NameResolver:
    """Finds the names that lookups ask for."""

    def __init__(self, evaluator: Evaluator, environment: Environment) -> None:
        self._evaluator = evaluator
        self._environment = environment
        #: The steps spent on each file's lookups. A wrapper with many would repeat the same long search.
        self._spent: Counter[File] = Counter()

    def resolve(self, lookup: Lookup) -> list[ResolvedLookup]:
        results: list[ResolvedLookup] = []
        start, is_late = self._evaluator.work, self._spent[lookup.node.file] > limits.FILE_LOOKUP_STEPS
        try:
            search = _Search(self._evaluator, self._environment, lookup, is_brief=is_late)
            results = [guess for result in search.run() for guess in self._by_attribute(result) or [result]]
            if not lookup.signature.expands:
                results += [
                    *unfollowed.calls_on_unknown_objects(self._evaluator, search.methods, results),
                    *unfollowed.additions(self._evaluator, results),
                    *unfollowed.given_by_keyword(self._evaluator, results),
                ]
        except EXHAUSTED as error:
            self._evaluator.make_room(is_out_of_memory=isinstance(error, MemoryError))
            results.append(ResolvedLookup(lookup, None, Value(GAP), (lookup.node,), reason=_TOO_INVOLVED))
        self._spent[lookup.node.file] += self._evaluator.work - start
        return results

    def _by_attribute(self, result: ResolvedLookup) -> list[ResolvedLookup]:
        """Where the name is an attribute of an unknown object: what the project's classes set it to."""
        origin = result.name.origin
        if result.name.data != GAP or not origin or origin.node.op is not Op.ATTR:
            return []
        constants = self._evaluator.references.class_constants(origin.node)
        values = [value for node in constants for value in self._evaluator.anywhere(node)]
        names = [value for value in values if isinstance(value.data, str) and GAP not in value.data]
        return [replace(result, name=name, siblings=names) for name in names]


class _Search:
    """The search for the names of one lookup, cheapest chain first."""

    def __init__(
        self, evaluator: Evaluator, environment: Environment, lookup: Lookup, *, is_brief: bool
    ) -> None:
        self._is_brief = is_brief
        self._evaluator = evaluator
        self._references = evaluator.references
        self._environment = environment
        self._lookup = lookup
        self._chains = Chains(evaluator)
        self._terms = Terms(evaluator)
        #: A heap of the chains to extend: the cost so far, a serial number, the chain, and what it lacks.
        self._pending: list[tuple[int, int, CallChain, MissingContext, _Partial]] = []
        self._serial = itertools.count()
        self._cost = self._work_before = self._paid_until = 0
        #: The evaluator's steps at the start.
        self._start = evaluator.work
        #: Its steps, and the characters parsed, when the last name was found.
        self._last_found, self._parsed_then = evaluator.work, evaluator.program.parsed
        self._partials: list[_Partial] = []
        self._results: dict[int, ResolvedLookup] = {}
        #: For each form of the name that was followed, the conditions under which it was.
        self._followed: dict[Hashable, set[Hashable]] = {}
        self._forms: Counter[MissingContext] = Counter()
        self._sites: set[Node] = set()
        #: For each recursive call, the chains through it that gave no whole name.
        self._failures: Counter[Node] = Counter()
        self._productive: set[Node] = set()
        self._given: set[object] = set()
        #: The methods that a part of the name is passed to, each with an incomplete name.
        self.methods: dict[Scope, ResolvedLookup] = {}
        #: Whether a chain has come to nothing for a reason other than that it never reads.
        self._is_unanswered = False
        self._too_involved = ResolvedLookup(lookup, None, Value(GAP), (lookup.node,), reason=_TOO_INVOLVED)

    def run(self) -> list[ResolvedLookup]:
        self._try(CallChain((self._lookup.node,)), None)
        while self._pending:
            self._cost, _, chain, missing, partial = heapq.heappop(self._pending)
            # Finding callers takes few steps, but may parse much of the project.
            has_parsed_in_vain = self._evaluator.program.parsed - self._parsed_then > limits.FRUITLESS_PARSING
            if has_parsed_in_vain or self._is_out_of_steps():
                self._give_up(partial)
                continue
            # Calls that spell out a text give names at once, and so earn the steps for the others.
            for longer in sorted(self._extend(chain, missing, partial), key=_passes_no_text):
                self._try(longer, partial)
        return self._finish()

    def _try(self, chain: CallChain, shorter: _Partial | None) -> None:
        self._work_before = self._evaluator.work
        self._sites.add(chain.sites[-1])
        self._evaluator.make_room()
        if self._is_out_of_steps() or self._is_in_vain(chain):
            self._give_up(shorter)
            return
        # One far caller that is too involved must not use up the steps of all the others.
        steps = limits.FAR_CHAIN_STEPS if len(chain.sites) > limits.NEAR_CHAIN_SITES else limits.STEPS
        try:
            with self._evaluator.at_most(steps):
                for frame in self._chains.frames(chain, self._lookup.node.scope.function):
                    self._visit(chain, frame, shorter)
        except (limits.LimitError, RecursionError):
            self._add(replace(self._too_involved, sites=chain.sites), shorter)

    def _is_out_of_steps(self) -> bool:
        base = limits.TEMPLATE_STEPS if self._lookup.signature.expands else limits.LOOKUP_STEPS
        allowed, work = base + limits.LOOKUP_STEPS_PER_CALL * len(self._sites), self._evaluator.work
        if self._is_brief:
            allowed = limits.BRIEF_LOOKUP_STEPS + limits.FRUITLESS_STEPS_PER_NAME * len(self._given)
        patience = limits.FRUITLESS_STEPS + limits.FRUITLESS_STEPS_PER_NAME * len(self._given)
        return work - self._start > allowed or work - self._last_found > patience

    def _finish(self) -> list[ResolvedLookup]:
        # A wrapper that nobody calls, and whose defaults give no name, is all that can be reported.
        for partial in reversed(self._partials):
            for result in [] if partial.is_settled else partial.results:
                self._add(result, partial.shorter)
        if self._is_unanswered and not self._results:
            return [ResolvedLookup(self._lookup, None, Value(GAP), (self._lookup.node,))]
        return self._without_repeats(list(self._results.values()))

    def _without_repeats(self, results: list[ResolvedLookup]) -> list[ResolvedLookup]:
        """Where a name comes from a wrapper's own data, its many callers are not to blame."""
        places: dict[Node | None, set[Node]] = {}
        for result in results:
            if not result.display_name:
                places.setdefault(_origin(result), set()).add(result.place)
        repeated = {origin for origin, calls in places.items() if len(calls) > limits.UNRESOLVED_CALLS}
        kept = [result for result in results if result.display_name or _origin(result) not in repeated]
        at_lookup = ResolvedLookup(self._lookup, None, Value(GAP), (self._lookup.node,))
        return [*kept, at_lookup] if repeated else kept

    def _add(self, result: ResolvedLookup, shorter: _Partial | None) -> None:
        # A family that no caller adds to is read where it is written.
        while shorter:
            result = shorter.families.get(result.name.data, result)
            shorter.is_settled, shorter = True, shorter.shorter
        self._results[id(result)] = result

    def _give_up(self, shorter: _Partial | None) -> None:
        """The family that is written at the lookup covers whatever was not followed."""
        if shorter:
            shorter.is_settled = True
        for result in self._partials[0].results if self._partials else [self._too_involved]:
            self._add(result if result.display_name else self._too_involved, shorter)

    def _visit(self, chain: CallChain, frame: Frame | None, shorter: _Partial | None) -> None:
        lookup = self._lookup
        if lookup.receiver and not self._environment.holds(lookup.receiver, _bound_frames(frame)):
            return
        names = [name for name in self._names(chain, frame) if not self._chains.is_abstract(chain, name)]
        done = shorter.done if shorter else frozenset()
        incomplete, complete = [], set()
        for name in names:
            if chain.missing(name, frame):
                incomplete.append(ResolvedLookup(lookup, frame, name, chain.sites, names))
            elif name.data not in done:
                complete.add(name.data)
                self._complete(chain, ResolvedLookup(lookup, frame, name, chain.sites, names), shorter)
        if incomplete:
            self._go_outward(chain, frame, _Partial(incomplete, shorter, done | complete))

    def _complete(self, chain: CallChain, result: ResolvedLookup, shorter: _Partial | None) -> None:
        if not chain.reentries or GAP not in str(result.name.data) or not self._partials[0].families:
            self._productive.update(chain.reentries)
            if _is_deep(chain) and not chain.unguarded and result.name.data not in self._given:
                self._give_up(shorter)  # each round has brought a new name, so the next may too
            self._note_progress(result.name.data)
            self._add(replace(result, sites=_with_supplier(chain, result.name)), shorter)
        else:
            # `get([*keys, key])` inside `get` would make a family of every name.
            self._failures.update(chain.reentries)
            self._give_up(shorter)

    def _note_progress(self, name: object) -> None:
        """A new name starts the count of fruitless work afresh. A known one only pays for its own chain."""
        work, is_new = self._evaluator.work, name not in self._given
        self._given.add(name)
        if GAP not in str(name):
            own_steps, self._paid_until = work - max(self._work_before, self._paid_until), work
            self._last_found = work if is_new else self._last_found + own_steps
            self._parsed_then = self._evaluator.program.parsed

    def _is_in_vain(self, chain: CallChain) -> bool:
        untried = [site for site in chain.reentries if site not in self._productive]
        return any(self._failures[site] >= limits.VAIN_RECURSIONS for site in untried)

    def _go_outward(self, chain: CallChain, frame: Frame | None, partial: _Partial) -> None:
        """Queue the longer chains that may supply what some names are missing."""
        contexts = [context for result in partial.results for context in chain.missing(result.name, frame)]
        missing = min(contexts, key=_order)
        form, conditions = self._form(frame, missing, partial), self._conditions(chain, frame)
        followed = self._followed.get(form)
        if followed is not None:
            self._follow_again(chain, missing, partial, followed, conditions)
        elif self._is_past_limits(chain, missing):
            self._give_up(partial.shorter)
        else:
            self._forms[missing] += 1
            self._followed[form] = {conditions}
            self._queue(chain, missing, partial)

    def _follow_again(
        self,
        chain: CallChain,
        missing: MissingContext,
        partial: _Partial,
        followed: set[Hashable],
        conditions: Hashable,
    ) -> None:
        """Follow a known form under new conditions. The last time is under none, which covers all."""
        if followed.isdisjoint([conditions, _ANY_CONDITIONS]):
            if len(followed) >= limits.CONDITION_SETS or _is_deep(chain):
                chain, conditions = replace(chain, unguarded=frozenset(chain.sites)), _ANY_CONDITIONS
            followed.add(conditions)
            self._queue(chain, missing, partial)
        elif chain.reentries:
            self._is_unanswered = True
        elif partial.shorter:
            partial.shorter.is_settled = True

    def _queue(self, chain: CallChain, missing: MissingContext, partial: _Partial) -> None:
        partial.families = {r.name.data: r for r in partial.results if str(r.name.data).strip(GAP + "_")}
        # Cheap chains come first, so that one costly caller does not use up the steps of all the others.
        cost = self._cost + 1 + (self._evaluator.work - self._work_before) // limits.STEPS_PER_CHAIN_LINK
        self._partials.append(partial)
        heapq.heappush(self._pending, (cost, next(self._serial), chain, missing, partial))

    def _extend(self, chain: CallChain, missing: MissingContext, partial: _Partial) -> list[CallChain]:
        try:
            chains, is_supplied = self._chains.extend(chain, missing)
        except (limits.LimitError, RecursionError):
            self._add(replace(self._too_involved, sites=chain.sites), partial)
            return []
        # What only a recursive call leaves open is reported for the chain without that call.
        partial.is_settled = is_supplied or bool(chain.reentries)
        if isinstance(missing, Scope) and missing.receiver:
            self._note_method(missing, partial)
        if chain.sites[-1] in chain.unguarded:
            return chains
        shallow = [longer for longer in chains if len(longer.reentries) <= limits.CHAIN_REENTRIES]
        self._is_unanswered |= len(shallow) < len(chains)
        return shallow

    def _note_method(self, method: Scope, partial: _Partial) -> None:
        if not method.name.startswith("__"):
            self.methods.setdefault(method, partial.results[0])
        elif method.owner in self._references.cut_short:
            self._give_up(partial)

    def _is_past_limits(self, chain: CallChain, missing: MissingContext) -> bool:
        depth = limits.TEMPLATE_DEPTH if self._lookup.signature.expands else limits.WRAPPER_DEPTH
        return len(chain.sites) > depth or self._forms[missing] > limits.NAME_FORMS + len(self._sites)

    def _form(self, frame: Frame | None, missing: MissingContext, partial: _Partial) -> Hashable:
        """How the name is made of what is missing."""
        lookup = self._lookup
        parts = [lookup.name_argument(self._evaluator, frame)]
        parts += [Thunk(lookup.receiver, frame)] if lookup.receiver else []
        if type(lookup).names is not Lookup.names:  # a library may take the name from any argument
            parts.append(Thunk(lookup.node, frame))
        names = frozenset((result.name.data, result.name.missing) for result in partial.results)
        return missing, names, *map(self._terms.of, parts)

    def _conditions(self, chain: CallChain, frame: Frame | None) -> Hashable:
        """What else tells two chains apart: the lookup's default, and the tests on the way to it."""
        tests = [test for site in chain.guarded_sites(frame) for test in self._terms.conditions(site)]
        return self._terms.of(Thunk(self._lookup.node, frame)), frozenset(tests)

    def _names(self, chain: CallChain, frame: Frame | None) -> Values:
        names = self._lookup.names(self._evaluator, frame)
        if not names and chain.selves and not self._lookup.signature.expands:
            # `self.name = None`: code that was not followed, such as a metaclass, sets it later.
            self._is_unanswered = True
        sites = chain.guarded_sites(frame)
        return [name for name in names if self._is_asked_for(name, sites)]

    def _is_asked_for(self, name: Value, sites: list[Thunk]) -> bool:
        """A loop over the environment asks for no name, and a check on the arguments may rule one out."""
        if name.origin and self._environment.is_key(name.origin.node):
            return False
        if not name.branches and [site.node for site in sites] == [self._lookup.node]:
            return True
        return all(self._evaluator.conditions.may_run(site, name.branches) for site in sites)


def _passes_no_text(chain: CallChain) -> bool:
    call = chain.sites[-1]
    return not any(node.op is Op.CONST and isinstance(node.value, str) for node in call.args)


def _is_deep(chain: CallChain) -> bool:
    return len(chain.reentries) >= limits.CHAIN_REENTRIES


def _origin(result: ResolvedLookup) -> Node | None:
    return result.name.origin.node if result.name.origin else None


def _order(context: MissingContext) -> tuple[int, str, int]:
    """Callers come first, the innermost function's before the others', since they often supply the rest."""
    scope = context.scope if isinstance(context, Construction | Node) else context
    rank = 2 if isinstance(context, Construction) else int(scope.kind == "class")
    return rank, scope.file.path, -scope.start


def _with_supplier(chain: CallChain, name: Value) -> tuple[Node, ...]:
    """A name that a subclass's attribute supplies is read there."""
    last = chain.sites[-1].scope.function
    suppliers = [context for context in name.missing if isinstance(context, Node)]
    chosen = chain.selves.get(last.owner) if last and last.owner else None
    if chosen and not chosen.site and suppliers:
        return (*chain.sites, max(suppliers, key=lambda node: (node.scope.owner is chosen.cls, node.start)))
    return chain.sites


def _bound_frames(frame: Frame | None) -> dict[Scope, Frame]:
    """The frames that a frame was called from or is nested in."""
    frames: dict[Scope, Frame] = {}
    pending = [frame]
    while pending:
        if (frame := pending.pop()) and frame.scope not in frames:
            frames[frame.scope] = frame
            pending += [frame.parent, frame.site and frame.site.frame]
    return frames
