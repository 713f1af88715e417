"""Whether a read that raises makes its variable required, and when.

A guard around the read, a write before it or defaults beneath the environment mean that it does not.
Otherwise it does, and `required_when` names the function that has to be called, unless that always happens.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from envvars_core.model.results import Evidence, Read
from envvars_core.scan import limits
from envvars_core.scan.infer.describe import UnphasedRead
from envvars_core.scan.infer.guards import Guard, Guards, is_key_tested
from envvars_core.scan.infer.probe.control import attempts, forgives
from envvars_core.scan.infer.sharing import Shared, WriteFacts
from envvars_core.scan.infer.writes import Write, Writes, mapping_of
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.decorators import is_transparent
from envvars_core.scan.lookups.names import ResolvedLookup
from envvars_core.scan.project.layout import EntryPoint
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.objects import CONSTRUCTORS
from envvars_core.scan.resolve.values import Thunk
from envvars_core.util.records import replace


@dataclass(frozen=True, slots=True)
class _Need:
    """When some code runs. With neither a call nor a guard, it always does."""

    #: The call that has to be made, as a clause.
    call: str = ""
    guards: tuple[Guard, ...] = ()

    def under(self, guards: Iterable[Guard]) -> "_Need":
        return _Need(self.call, tuple(dict.fromkeys([*self.guards, *guards])))

    @property
    def words(self) -> str:
        """All guards have to hold. One that a user can see or set comes first, and stands for the call."""
        guards = sorted(self.guards, key=lambda guard: not guard.is_visible)
        worded = list(dict.fromkeys(guard.words for guard in guards if guard.words))
        clauses = worded[: limits.SHOWN_CONDITIONS]
        is_whole = clauses == worded and all(guard.words for guard in guards)
        if self.call and not any(guard.is_visible and guard.words for guard in guards):
            clauses.insert(0, self.call)
        if not is_whole:
            is_only_call = clauses == [self.call]
            clauses.append(
                "takes the branch that reads it" if is_only_call else "the branch that reads it is taken"
            )
        if len(clauses) > 1:
            clauses = [f"({clause})" if clause.startswith("either ") else clause for clause in clauses]
        return " and ".join(clauses)

    @property
    def rank(self) -> tuple[int, int, str]:
        return len(self.guards), len(self.words), self.words


class Requirements:
    """Judges the code around a read. What the read itself does when unset is known by now."""

    def __init__(self, evaluator: Evaluator, guards: Guards, writes: Writes, others: Shared) -> None:
        self._others = others
        self._evaluator = evaluator
        self._program = evaluator.program
        self._guards = guards
        self._writes = writes
        self._needs: dict[tuple[Scope, int], _Need] = {}

    def is_dependent(self, read: UnphasedRead) -> bool:
        """Whether other code settles what happens when the variable is unset."""
        if read.read.default is None and all(map(_is_option, read.hits)):
            # A command's option without a default hands nothing on to the code that may have one.
            return True
        return self._is_guarded(read) or self._is_half_of_a_test(read)

    def _is_half_of_a_test(self, read: UnphasedRead) -> bool:
        """In `"A" in os.environ and int(os.getenv("A", 0))`, the value decides."""
        if not all(hit.lookup.signature.tests for hit in read.hits):
            return False
        references, place = self._evaluator.references, read.place
        uses = [place, *[use for name in place.bound for use in references.local_uses(place, name)]]
        decided = [
            self._decides(user, read.name) for use in uses for user in use.users if user.op is not Op.GUARD
        ]
        return bool(decided) and all(decided)

    def _decides(self, user: Node, name: str) -> bool:
        if user.op is not Op.AND or user.right.op is Op.CONTAINS:
            return False
        return name in self._guards.variables(self._evaluator.open_thunk(user.right))

    def _is_guarded(self, read: UnphasedRead) -> bool:
        """Whether it is reached only after a test for the variable, or a write of it."""
        if any(_comes_first(write, read.place) for write in self._writes.of(read.name)):
            return True
        if any(_may_come_first(write, read.place) for write in self._others.writes.get(read.name, ())):
            return True
        return all(self._is_checked(hit, read.name) for hit in read.hits)

    def _is_checked(self, hit: ResolvedLookup, name: str) -> bool:
        if any(self._guards.is_checked(site, name) for site in _calls(Thunk(hit.lookup.node, hit.frame))):
            return True
        # `[os.environ[name] for name in names]`, where `names` has only those that are set.
        keys = hit.lookup.node.args[1:2] if hit.lookup.signature.raises else ()
        return any(name in self._guards.variables(Thunk(key, hit.frame)) for key in keys)

    def judged(self, unphased: UnphasedRead, read: Read) -> Read:
        """One of an unphased read's reads, with `required` and `required_when` settled."""
        try:
            return self._judge(unphased, read) if read.required else read
        except (limits.LimitError, RecursionError):
            unknown = {**read.unknown, "required": "the conditions around it are too involved to be followed"}
            return replace(read, required=False, required_when=None, unknown=unknown)

    def _judge(self, unphased: UnphasedRead, read: Read) -> Read:
        is_tested = unphased.raises_at and all(is_key_tested(at.node) for at in unphased.raises_at)
        if is_tested or self._is_guarded(unphased):
            return _not_required(read, "an earlier test or write of the variable guards the read")
        if unphased.raises_at and all(
            self._is_defined_if_set(at, unphased.name) for at in unphased.raises_at
        ):
            return _not_required(read, "the function that raises is made only after a test of the variable")
        if "*" in unphased.name and all(hit.lookup.node.scope.name == "__getitem__" for hit in unphased.hits):
            return _not_required(read, "a mapping raises for any key that it lacks")
        if self._has_defaults(unphased):
            unknown = (
                {} if read.default_source else {"default": "it comes from a table beneath the environment"}
            )
            read = replace(read, unknown={**read.unknown, **unknown})
            return _not_required(read, "the environment is merged with other values")
        need = min((self._need(unphased, hit, read) for hit in unphased.hits), key=lambda need: need.rank)
        if any(unphased.name in guard.variables for guard in need.guards):
            return _not_required(read, "its function is called only after a test of the variable")
        when = " and ".join(dict.fromkeys(filter(None, [need.words, read.required_when]))) or None
        if need.guards:
            return replace(_not_required(read, f"it is needed only when {when}"), required_when=when)
        return replace(read, required_when=when)

    def _is_defined_if_set(self, at: Thunk, name: str) -> bool:
        """`if text: level = (lambda: parse(text))()`. The runs see the inner function without that test."""
        function = at.node.scope.function
        if function is None or function.outer is None:
            return False
        return self._guards.is_checked(self._evaluator.open_thunk(function.node), name)

    def _has_defaults(self, read: UnphasedRead) -> bool:
        mappings = [Thunk(node, hit.frame) for hit in read.hits if (node := mapping_of(hit.lookup))]
        return any(self._writes.has_defaults(mapping, read.name) for mapping in mappings)

    def _need(self, unphased: UnphasedRead, hit: ResolvedLookup, read: Read) -> _Need:
        node = hit.lookup.node
        if node.op is Op.LOOKUP and node.value == "build":
            return _Need()
        if hit.lookup.signature.deferred:
            return self._declared(hit, unphased.read_by)
        sites = _calls(Thunk(node, hit.frame))
        if hit.place in [site.node for site in sites]:
            need = self._when_run(sites[-1].node, limits.REQUIRED_CALL_DISTANCE)
        else:
            # `JOBS = Setting("APP_JOBS")` only declares what one of its methods reads.
            need = _Need() if read.at_import else _Need("the setting is used")
        for site in reversed(sites):
            need = need.under(self._other_guards(site, unphased.name, hit))
        needs = (self._demanded(need, at, sites[-1].node, unphased.name, hit) for at in unphased.raises_at)
        # The value may be taken in any case, and be demanded only under a condition.
        return min(needs, key=lambda need: need.rank, default=need)

    def _demanded(self, read: _Need, at: Thunk, outermost: Node, name: str, hit: ResolvedLookup) -> _Need:
        """When a place raises. `KEY = getenv("A")` always runs, but a function that demands KEY may not."""
        sites = _calls(at)
        function = sites[-1].node.scope.function
        if function and function is not outermost.scope.function:
            need = self._when_run(sites[-1].node, limits.REQUIRED_CALL_DISTANCE)
            read = _Need(need.call or read.call, read.guards).under(need.guards)
        return read.under(guard for site in reversed(sites) for guard in self._other_guards(site, name, hit))

    def _other_guards(self, at: Thunk, name: str, hit: ResolvedLookup) -> list[Guard]:
        """A test of the variable itself is what makes the code raise, and no condition for it."""
        return [guard for guard in self._guards.around(at, hit.name.branches) if name not in guard.variables]

    def _declared(self, hit: ResolvedLookup, calls: Sequence[Node]) -> _Need:
        """A settings class reads when it is instantiated, and a command's option when the command runs."""
        cls = hit.place.scope.owner
        if _is_option(hit):
            return _Need("the command line does not give it")
        if cls is None:
            return _Need("the setting is used")
        needing = [call for call in calls if "**" not in call.keys]
        return self._through(needing, f"{cls.name}() is called", limits.REQUIRED_CALL_DISTANCE)

    def _when_run(self, node: Node, distance: int) -> _Need:
        """When the function that holds a node is run."""
        function = node.scope.function
        if function is None:
            is_main = any(guard.condition.op is Op.MAIN for guard in node.guards())
            if is_main and not self._is_script(node.file.path):
                return _Need("its module is run as a script")
            return _Need()
        if (function, distance) not in self._needs:
            self._needs[function, distance] = self._when_called(function, distance)
        return self._needs[function, distance]

    def _when_called(self, function: Scope, distance: int) -> _Need:
        if self._is_entry_point(function):
            return _Need()
        is_method = function.owner is not None and function.name not in CONSTRUCTORS
        is_build = self._program.role_at(function.node).phase == "build"
        sites: list[Node] = []
        # The callers of a method are costly to find, and a library's user may call it at any time.
        is_sought = function.name and (is_build or not is_method) and _runs_when_called(function)
        references = self._evaluator.references
        if distance and is_sought and not references.is_popular(function, limits.REQUIRED_CALLERS):
            sites = references.callers(function)
        return self._through(sites, _called(function), distance)

    def _through(self, sites: Sequence[Node], clause: str, distance: int) -> _Need:
        """When one of some calls is made. `clause` says so, where nothing better is known."""
        sites = sites if len(sites) <= limits.REQUIRED_CALLERS else ()
        needs = {self._when_made(site, clause, distance) for site in sites}
        best = min(needs, key=lambda need: need.rank, default=_Need(clause))
        # Any one of several guarded calls is enough, so no single condition is the whole truth.
        if best.guards and len(needs) > 1:
            return _Need(guards=(Guard(best.guards[0].variables, clause),))
        return best

    def _when_made(self, site: Node, clause: str, distance: int) -> _Need:
        guards = self._guards.around(self._evaluator.open_thunk(site))
        if any(guard.is_visible for guard in guards):
            return _Need(clause).under(guards)
        if _may_be_forgiven(site):
            return _Need(clause)
        outer = self._when_run(site, distance - 1)
        return outer if outer.guards or not (guards or outer.call) else _Need(clause)

    def _is_script(self, path: str) -> bool:
        """Whether a file is how the project is started or built, and not some helper deep in its tree."""
        layout = self._program.layout
        is_outside_packages = layout.modules.dotted_name(path, package=False) is None
        is_near_the_top = path.removeprefix(layout.project_of(path)).count("/") <= 1
        return (
            (is_outside_packages and is_near_the_top)
            or EntryPoint(path, "") in layout.entry_points
            or layout.roles[path].phase == "build"
        )

    def _is_entry_point(self, function: Scope) -> bool:
        """A program's `main`, or what a manifest names as a command: `app = "app.cli:run"`."""
        if function.owner or function.outer or not function.name:
            return False
        if not function.file.language.has_modules:
            return function.name == "main"
        return EntryPoint(function.file.path, function.name) in self._program.layout.entry_points


def _is_option(hit: ResolvedLookup) -> bool:
    """Whether a lookup is that of a command-line option, and not of a settings class's field."""
    node = hit.lookup.node
    if node.op is Op.LOOKUP:
        return "option" in node.keys
    return hit.lookup.signature.deferred and "envvar" in hit.lookup.signature.name


def _may_be_forgiven(call: Node) -> bool:
    """Whether a caller may go on after the call has failed: in a `try`, or with `load().unwrap_or(8)`."""
    return any(attempt.keys and call.start < attempt.end for attempt in attempts(call)) or forgives(call)


def _runs_when_called(function: Scope) -> bool:
    """A decorator may skip the call, or catch what it raises."""
    return all(is_transparent(user) for user in function.node.users if user.is_decoration)


def _calls(at: Thunk) -> list[Thunk]:
    """An expression, then the calls that led to it."""
    return [at, *[frame.site for frame in (at.frame.callers() if at.frame else ()) if frame.site]]


def _called(function: Scope) -> str:
    while not function.name and function.outer:
        function = function.outer
    if not function.name:
        return "the setting is used"
    if function.owner is None:
        return f"{function.name}() is called"
    method = "" if function.name in CONSTRUCTORS else f".{function.name}"
    return f"{function.owner.name}{method}() is called"


def _comes_first(write: Write, read: Node) -> bool:
    """Whether a write to the process's own environment may well have happened before a read."""
    node = write.node
    if write.in_copy:
        return write.keeps_existing and node.scope is read.scope and _ends_before(write, read)
    if node.file is read.file and read.scope.function in (node.scope.function, None):
        return _ends_before(write, read)
    return _may_come_first(write, read)


def _may_come_first(write: Write | WriteFacts, read: Node) -> bool:
    """The same, where the order in the code tells nothing."""
    return write.is_at_top_level or (write.supplies_default and read.scope.function is not None)


def _ends_before(write: Write, read: Node) -> bool:
    """In `os.environ["A"] = os.environ["A"] + "x"`, the write stands first and happens last."""
    return max(write.node.end, write.value.end if write.value else 0) <= read.start


def _not_required(read: Read, reason: str) -> Read:
    evidence = [item for item in read.evidence if item.fact != "required"]
    evidence.append(Evidence(fact="required", path=read.path, line=read.line, reason=reason))
    return replace(read, required=False, required_when=None, evidence=tuple(evidence))
