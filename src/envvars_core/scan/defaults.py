"""What happens when a variable is unset: another is consulted, a default is used, or the code raises."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from envvars_core.scan import containers
from envvars_core.scan.graph import Node
from envvars_core.scan.lookups import Lookup
from envvars_core.scan.references import passes_on
from envvars_core.scan.syntax import Op
from envvars_core.scan.trails import Hit
from envvars_core.scan.unset import Unset
from envvars_core.scan.usage import TIDYING, Usage
from envvars_core.scan.values import GAP, UNKNOWN, Instance, Items, Lazy, Thunk, Value, agree, is_constant

_CATCH_MISSING = frozenset({"KeyError", "LookupError", "Exception", "BaseException"})
_CATCH_NONE = frozenset({"TypeError", "AttributeError", "Exception", "BaseException"})
_DERIVING = frozenset({Op.COMPARE, Op.CONTAINS, Op.NOT, Op.CONVERT, Op.EACH, Op.COLLECT, Op.AND})
_MOST_STEPS = 200


@dataclass(frozen=True, slots=True)
class Outcome:
    #: The default: a constant, a tuple of them, UNKNOWN if it is computed, or None.
    value: object = None
    source: str | None = None
    fallbacks: tuple[str, ...] = ()
    raises: bool = False

    def then(self, other: "Outcome") -> "Outcome":
        return replace(other, fallbacks=self.fallbacks + other.fallbacks)


class Defaults:
    """Answers for one hit."""

    def __init__(self, usage: Usage, lookups: Mapping[Node, Lookup], unset: Unset, hit: Hit) -> None:
        self._usage = usage
        self._evaluator = usage.evaluator
        self._lookups = lookups
        self._unset = unset
        self._hit = hit
        self._seen: dict[Thunk, None] = {}
        self._depth = 0
        self._raises = False

    def outcome(self) -> Outcome:
        hit, unset = self._hit, self._unset
        start = Thunk(hit.lookup.node, hit.frame)
        sites = [start, *[frame.site for frame in (hit.frame.callers() if hit.frame else ()) if frame.site]]
        runs = all(self._runs(site) for site in sites)
        unset.given |= {guard: True for site in sites for guard in site.node.guards()}
        default = hit.lookup.default(self._evaluator, hit.frame)
        own = self.unwind(default) if default and runs else Outcome()
        if runs and hit.lookup.signature.raises and not default:
            self._fail(sites, _CATCH_MISSING)
        if own.value in (None, "") or isinstance(unset.value(default), Node):
            found = self._alternative(start, 0) or self._wrapper_result()
            own = own.then(found) if found and (found != Outcome() or own.value != "") else own
        raises = self._raises or self._is_checked()
        return replace(own, raises=(own.raises or raises) and not own.fallbacks)

    def _runs(self, at: Thunk) -> bool:
        return at.node.guard is None or self._unset.holds(at.node.guard, at.frame) is not False

    def _fail(self, sites: list[Thunk], caught_by: frozenset[str]) -> None:
        """Note that something raises at the first site, unless a `try` on the way out catches it."""
        attempts = [g.args[0] for site in sites for g in site.node.guards() if g.args[0].op is Op.ATTEMPT]
        if catcher := next((each for each in attempts if caught_by.intersection(each.keys)), None):
            self._unset.given[catcher] = False
        else:
            self._raises = True

    def _alternative(self, at: Thunk, depth: int) -> Outcome | None:
        """Find the value that takes the place of this one, following it through conversions."""
        if at in self._seen or len(self._seen) > _MOST_STEPS:
            return None
        self._seen[at] = None
        # Conversions come first: one that fails decides which way a `try` goes.
        users = sorted(at.node.users, key=lambda user: user.op in (Op.CHOICE, Op.OR))
        for user in (Thunk(user, at.frame) for user in users):
            if found := self._replacement(at, user):
                return found
            for successor, descent in self._derived(at, user, depth):
                if found := self._alternative(successor, depth + descent):
                    return found
        return next(filter(None, (self._alternative(each, depth) for each in self._usage.onward(at))), None)

    def _replacement(self, at: Thunk, user: Thunk) -> Outcome | None:
        node, args = at.node, user.node.args
        if user.node.op is Op.OR and args[0] is node and self._unset.holds(node, at.frame) is not True:
            if self._unset.holds(node, at.frame) is False or (
                self._unset.value(at) is UNKNOWN and len(self._seen) == 1
            ):
                return self._and_onward(self.unwind(Thunk(args[1], at.frame)), user)
        if user.node.op is Op.CHOICE and node in args[1:]:
            before = self._unset.consulted
            holds = self._unset.holds(args[0], at.frame)
            other = args[1 if holds else 2]
            if (
                holds is not None
                and other is not node
                and self._unset.consulted > before
                and other.op is not Op.NOTHING
            ):
                return self._and_onward(self.unwind(Thunk(other, at.frame)), user)
        return None

    def _and_onward(self, found: Outcome, at: Thunk) -> Outcome:
        """A replacement that is missing too may be replaced in its turn."""
        later = self._alternative(at, 0) if found.value in (None, "") and not found.raises else None
        return found.then(later) if later else found

    def _derived(self, at: Thunk, user: Thunk, depth: int) -> Iterator[tuple[Thunk, int]]:
        node, op, args = at.node, user.node.op, user.node.args
        if passes_on(user.node, node) or (op in _DERIVING and (op is not Op.AND or args[0] is node)):
            yield user, 0
        elif op is Op.ATTR:
            self._fail_on_none(at, user)
            yield from ((Thunk(call, at.frame), 0) for call in user.node.users if call.op is Op.CALL)
        elif op is Op.CALL and args[0] is not node:
            converter = self._usage.converter(user, self._unset.picks)
            if converter in ("int", "float", "path") and args[1] is node:
                self._fail_on_none(at, user)
            inside = [] if converter else self._usage.inside(user, node, depth)
            yield from ((parameter, 1) for parameter in inside)
            if len(args) == 2 or converter == "int":
                yield user, 0

    def _fail_on_none(self, at: Thunk, user: Thunk) -> None:
        if self._unset.value(at) is None and self._runs(user) and self._runs(at):
            guards = set(user.node.guards()) - self._unset.given.keys()
            # Under a condition that is not understood, the code may well have checked.
            if all(guard.args[0].op is Op.ATTEMPT for guard in guards):
                callers = at.frame.callers() if at.frame else ()
                self._fail([user, *[frame.site for frame in callers if frame.site]], _CATCH_NONE)

    def _wrapper_result(self) -> Outcome | None:
        """What a wrapper returns, where the value only steers it: `return True if raw == "1" else ...`."""
        frame, unset = self._hit.frame, self._unset
        node = frame.scope.result if frame and len(self._hit.sites) > 1 else None
        before = unset.consulted
        while node and node.op is Op.CHOICE and (holds := unset.holds(node.args[0], frame)) is not None:
            node = node.args[1 if holds else 2]
        supplied = node and (node.op is Op.PARAM or (node.op is Op.ATTR and node.args[0].op is Op.PARAM))
        return self.unwind(Thunk(node, frame)) if node and supplied and unset.consulted > before else None

    def _is_checked(self) -> bool:
        """Whether the code raises on purpose when it finds the variable missing."""
        unset = self._unset
        for scope, frame in dict.fromkeys((at.node.scope, at.frame) for at in self._seen):
            failures = [node for node in scope.nodes if node.op is Op.RAISE and node.guard]
            checks = {node.guard.args[0] for node in failures if node.guard}
            for node in failures:
                innermost, *outer = node.guards()
                before = unset.consulted
                if unset.holds(innermost.args[0], frame) and unset.consulted > before:
                    # Getting past an earlier check is no condition worth the name.
                    rest = [g for g in outer if not (g.args[0].op is Op.NOT and g.args[0].args[0] in checks)]
                    if all(guard in unset.given or unset.holds(guard.args[0], frame) for guard in rest):
                        return True
        return False

    def unwind(self, at: Lazy) -> Outcome:
        """Describe the expression that stands in for the variable."""
        if isinstance(at, Value):
            return self.unwind(at.origin) if at.origin else self._constant([at], None)
        self._depth += 1
        return self._unwind(at) if self._depth < _MOST_STEPS else Outcome(UNKNOWN, at.node.text)

    def _unwind(self, at: Thunk) -> Outcome:
        node, frame, unset = at.node, at.frame, self._unset
        if node in self._lookups:
            return self._consult(at)
        if node.op in (Op.RAISE, Op.NOTHING):
            return Outcome(raises=node.op is Op.RAISE)
        if node.op is Op.OR:
            first = self.unwind(Thunk(node.args[0], frame))
            return first.then(self.unwind(Thunk(node.args[1], frame))) if first.value in (None, "") else first
        if node.op is Op.CHOICE:
            return self._choose(at)
        if (operand := self._converted(at)) and (inner := self.unwind(operand)).value is not UNKNOWN:
            return inner if inner.fallbacks or inner.value is None else replace(inner, source=node.text)
        source = unset.source(at)
        inner = self.unwind(source) if source else Outcome(UNKNOWN)
        if source and (
            inner.fallbacks or inner.raises or node.op is Op.PARAM or node.args or node.scope.outer
        ):
            return (
                inner if inner.value is not UNKNOWN or inner.source else replace(inner, source=_written(at))
            )
        if node.op is Op.CALL or any(arg.op is Op.CALL for arg in node.args):
            return Outcome(UNKNOWN, _written(at))
        values = [value for value in self._evaluator.attempt(at) if agree(value.picks, unset.picks)]
        origins = {value.origin for value in values}
        passed = node.op in (Op.EACH, Op.INDEX) or (node.op is Op.ATTR and node.args[0].op is Op.PARAM)
        if passed and len(origins) == 1 and (origin := origins.pop()) and origin.node is not node:
            return self.unwind(origin)
        return self._constant(values, _written(at))

    def _converted(self, at: Thunk) -> Thunk | None:
        node = at.node
        if node.op is Op.CONVERT:
            return Thunk(node.args[0], at.frame)
        if (
            node.op is Op.CALL
            and node.args[0].op is Op.ATTR
            and node.args[0].word in TIDYING
            and len(node.args) == 1
        ):
            return Thunk(node.args[0].args[0], at.frame)
        converts = node.op is Op.CALL and len(node.args) == 2 and self._usage.converter(at, self._unset.picks)
        return Thunk(node.args[1], at.frame) if converts and node.args[0].word != "open" else None

    def _consult(self, at: Thunk) -> Outcome:
        lookup, names = self._lookups[at.node], self._unset.names_of(at)
        if len(names) != 1 or GAP in str(names[0]) or lookup.signature.tests or lookup.signature.expands:
            return Outcome(UNKNOWN, at.node.text)
        consulted = Outcome(fallbacks=() if names[0] in self._unset.names else (str(names[0]),))
        self._unset.names.add(names[0])
        default = lookup.default(self._evaluator, at.frame)
        return consulted.then(self.unwind(default)) if default else consulted

    def _choose(self, at: Thunk) -> Outcome:
        condition, *sides = at.node.args
        if (holds := self._unset.holds(condition, at.frame)) is not None:
            return self.unwind(Thunk(sides[not holds], at.frame))
        # The condition may ask for the next variable in line.
        names = set(self._unset.names)
        for number, side in enumerate(sides):
            first = self.unwind(Thunk(side, at.frame))
            if first.fallbacks and self._unset.holds(condition, at.frame) is bool(number):
                return first.then(self.unwind(Thunk(sides[1 - number], at.frame)))
            self._unset.names = set(names)
        return Outcome(UNKNOWN, _written(at))

    def _constant(self, values: list[Value], source: str | None) -> Outcome:
        data = values[0].data if len({(type(v.data), v.data) for v in values}) == 1 else UNKNOWN
        if isinstance(data, Instance) and data.member:
            inner = self._evaluator.objects.member_value(data)
            data = inner[0].data if len(inner) == 1 and isinstance(inner[0].data, str) else data.member
        if isinstance(data, Items):
            items = containers.constants(self._evaluator, values[0])
            return Outcome(UNKNOWN if items is None else tuple(items), source)
        return Outcome() if data is None else Outcome(data if is_constant(data) else UNKNOWN, source)


def _written(at: Thunk) -> str | None:
    """An expression's text. One that stands where branches meet has only the name it goes by."""
    if not at.node.implied:
        return at.node.text
    return at.node.file.excerpt(*at.span) if at.span else None
