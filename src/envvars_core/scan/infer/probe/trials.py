"""Try one lookup on sample texts, and say what can be observed of each run."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from msgspec import Struct

from envvars_core.scan import limits
from envvars_core.scan.infer.probe.context import Context
from envvars_core.scan.infer.probe.control import attempts, conjuncts, forgives, is_warning, with_callers
from envvars_core.scan.infer.probe.exceptions import catches
from envvars_core.scan.infer.probe.operations import Clues
from envvars_core.scan.infer.probe.run import Run, Subject
from envvars_core.scan.infer.probe.slicing import Exit, Slice
from envvars_core.scan.infer.probe.terms import Failure, has_text, negation, symbol
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.names import ResolvedLookup
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import Lazy, Thunk, Value

#: A text that no code expects, and a whole number that none does.
STRANGER, NUMBER = "qZx", "7919"
#: The condition under which an exit is reached, and the value that leaves there.
Observation = tuple[object, object]
_MAY_FAIL = frozenset({Op.CALL, Op.CONVERT, Op.INDEX, Op.LOOKUP, Op.COMPARE, Op.CONTAINS})


class Trial(Struct, frozen=True):
    """What one run showed."""

    run: Run
    #: For each exit that is reached, the condition and the value. Reports are left out.
    seen: Mapping[Exit, Observation]
    #: Where it is sure to raise, and where it may.
    raises: tuple[Thunk, ...]
    may_raise: frozenset[Thunk]
    #: The reports that it may make, and the warnings that it is sure to give.
    reports: frozenset[Exit]
    warnings: frozenset[Node]
    #: Whether the text goes on unconverted, and whether it is printed.
    escapes: bool
    prints: bool

    @property
    def clues(self) -> Clues:
        return self.run.operations.clues

    def behaves_like(self, other: "Trial") -> bool:
        if self.raises or other.raises:
            return bool(self.raises and other.raises)
        return self.seen == other.seen and self.may_raise == other.may_raise

    def looks_like(self, other: "Trial") -> bool:
        """Whether it also prints and logs alike, which is all that some switches are for."""
        return self.behaves_like(other) and (bool(self.raises) or self.reports == other.reports)


class Trials:
    """The runs of one resolved lookup. They share one budget, past which they raise LimitError."""

    def __init__(self, context: Context, hit: ResolvedLookup) -> None:
        self.context = context
        self.hit = hit
        self.name = str(hit.name.data)
        self.slice = Slice(context, hit)
        self._subject = Subject(context, self.slice, self.name, hit.name.branches)
        self._trials: dict[object, Trial] = {}
        self._may_fail = [at for at in self.slice.forms if at.node.op in _MAY_FAIL]
        #: The other variables that are taken to be unset.
        self.others_unset: dict[str, None] = {}
        #: The other variables that decide whether the lookup runs at all.
        self.earlier: set[str] = set()
        self._assume_reached()
        # In `getenv("NEW", getenv("OLD"))`, the old name only matters while the new one is unset.
        for at in self.slice.forms:
            name = context.name_at(at, hit.name.branches) if at.node in context.lookups else None
            if name and name != self.name and at != self.slice.start:
                self.earlier.add(name)
                self.others_unset[name] = None

    @property
    def steps(self) -> int:
        """How many the runs have taken so far."""
        return self._subject.steps

    def _assume_reached(self) -> None:
        """The facts are those of a read that happens, so the conditions around it are given."""
        given, conditions = {}, list(islice(self._conditions(), limits.PROBE_CONDITIONS + 1))
        reading = [at for at, _ in reversed(conditions) if self.context.may_read(at.node)]
        if len(conditions) > limits.PROBE_CONDITIONS or any(map(self.context.reads_much, reading)):
            raise limits.LimitError
        for at, holds in conditions:
            if self._is_independent(at, holds):
                given[at] = holds
            if len(self.earlier) > limits.PROBE_EARLIER_NAMES:
                raise limits.LimitError
        self._subject.given.update(given)
        self._subject.constants.clear()

    def _conditions(self) -> Iterator[tuple[Thunk, bool]]:
        """The simple conditions around the lookup, but for those that the runs work out themselves."""
        for site in with_callers(self.slice.start):
            loops = self.context.control(site.node.scope).loops
            for node, holds in (part for guard in site.node.guards() for part in conjuncts(guard.condition)):
                is_attempt = node.op is Op.TRY_SUCCEEDS and holds
                is_filtered = node in loops and loops[node].operand.op is Op.COLLECT
                if not is_attempt and not is_filtered:
                    yield Thunk(node, site.frame), holds

    def _is_independent(self, condition: Thunk, holds: bool) -> bool:
        if not self.context.may_read(condition.node):
            return True
        run = Run(self._subject, {})
        run.value(condition)
        if self.name in run.consulted:
            return False
        self.earlier.update(run.consulted)
        unset = dict.fromkeys(run.consulted)
        if Run(self._subject, unset).condition(condition) is holds:
            self.others_unset |= unset
        return True

    def on(self, text: str | None, others: Mapping[str, str | None] | None = None) -> Trial:
        """The trial with the variable set to a text, or unset."""
        environment = {**self.others_unset, **(others or {}), self.name: text}
        key = frozenset(environment.items()) if len(environment) > 1 else text
        trial = self._trials.get(key)
        if trial is None:
            trial = self._trials[key] = self._try(Run(self._subject, environment))
        return trial

    def forget_all_but_unset(self) -> None:
        """Free the runs on texts. Any that is asked for later is made again."""
        unset = self.on(None)
        self._trials = {key: trial for key, trial in self._trials.items() if trial is unset}

    def words(self) -> dict[str, Node]:
        """The texts that the value is compared with, in the order of the code."""
        words = dict(self.on(STRANGER).clues.words)
        for word in list(words)[: limits.PROBE_WORDS]:
            for other, node in self.on(word).clues.words.items():
                words.setdefault(other, node)
        return dict(sorted(words.items(), key=lambda entry: (entry[1].file.path, entry[1].start)))

    def asked_for(self, expressions: Iterable[Lazy], unset: Mapping[str, None]) -> dict[str, Thunk]:
        """The variables that some expressions may consult, with this one and some others unset."""
        run = Run(self._subject, {**unset, self.name: None})
        for expression in expressions:
            run.force(expression)
        return run.consulted

    def _try(self, run: Run) -> Trial:
        """Start again each time that a `try` turns out to catch something."""
        while True:
            reached = self._reach_exits(run)
            if not run.failures:
                return _trial(run, reached, {})
            failures = {at: failure for at, failure in run.failures.items() if failure[1] is not False}
            caught = [at for at, failure in failures.items() if self._rescue(run, at, *failure)]
            if not caught:
                uncaught = {
                    at: reach for at, (exception, reach) in failures.items() if not _catcher(at, exception)
                }
                return _trial(run, reached, uncaught)
            run.values.clear()
            run.failures.clear()

    def _reach_exits(self, run: Run) -> dict[Exit, Observation]:
        for at in self._may_fail:
            if run.reach(at) is not False:
                run.value(at)
        reached: dict[Exit, Observation] = {}
        for exit in self.slice.exits:
            if exit.user.node.op is Op.RAISE:
                for _ in run.rounds(exit.user):
                    if run.reach(exit.user) is not False:
                        run.value(exit.user)
            elif (reach := run.reach(exit.user)) is not False:
                reached[exit] = reach, self._value_at(run, exit)
        return reached

    @staticmethod
    def _value_at(run: Run, exit: Exit) -> object:
        value = run.value(exit.value) if exit.value else None
        if value is None and exit.value:
            node = exit.user.node
            is_used = node.op is Op.ATTR or (node.op, node.value) == (Op.BINARY, "+")
            if is_used and exit.value != exit.user and node.file.language.none_raises:
                return run.fail(exit.user, "AttributeError" if node.op is Op.ATTR else "TypeError")
            return False if _is_answer(exit.value.node) else None
        return None if isinstance(value, Failure) else value

    def _rescue(self, run: Run, at: Thunk, exception: str, reach: object) -> bool:
        """Let what catches a failure do so, and say whether that is news."""
        catcher = _catcher(at, exception)
        if catcher is None or catcher in run.rescued:
            return False
        if catcher.node.op is Op.TRY_SUCCEEDS:
            run.rescued[catcher] = negation(reach)
        else:
            run.rescued[catcher] = run.force(self.rescue_value(catcher)) if reach is True else symbol(catcher)
        return True

    def rescue_value(self, call: Thunk) -> Lazy:
        """What a call gives that has caught a failure: the default of a Mapping's `get`, or nothing."""
        is_get = call.node.op is Op.CALL and call.node.file.language.none_raises
        return (is_get and self.context.evaluator.calls.arguments(call).get(1, "default")) or Value(None)


def _is_answer(node: Node) -> bool:
    """`text && atoi(text) != 0` is false without a text. An `Option` that is mapped stays empty."""
    is_test = node.op is Op.AND and node.right.op in (Op.COMPARE, Op.CONTAINS, Op.NOT)
    return is_test and ".map(" not in node.text


def _trial(run: Run, reached: Mapping[Exit, Observation], failures: Mapping[Thunk, object]) -> Trial:
    seen, reports, warnings, escapes, prints = {}, [], [], False, False
    for exit, (reach, value) in reached.items():
        if exit.reports:
            reports.append(exit)
            prints |= has_text(value)
        else:
            seen[exit] = reach, value
            escapes |= has_text(value)
        if reach is True and is_warning(exit.user.node):
            warnings.append(exit.user.node)
    raises = tuple([at for at, reach in failures.items() if reach is True])
    return Trial(
        run,
        seen=seen,
        raises=raises,
        may_raise=frozenset(failures).difference(raises),
        reports=frozenset(reports),
        warnings=frozenset(warnings),
        escapes=escapes,
        prints=prints,
    )


def _catcher(at: Thunk, exception: str) -> Thunk | None:
    """The `try` or the call that stops an exception on its way out."""
    inner = None
    for site in with_callers(at):
        if inner and _absorbs(site.node, inner.node):
            return site
        for attempt in attempts(site.node):
            if catches(attempt, exception):
                return Thunk(attempt, site.frame)
        inner = site
    return None


def _absorbs(call: Node, inner: Node) -> bool:
    """A Mapping's `get` catches what `__getitem__` raises, and `read(name).unwrap_or(8)` an `Err`."""
    if call.file.language.none_raises:
        return inner.scope.name == "__getitem__" and call.op is not Op.INDEX
    return forgives(call)
