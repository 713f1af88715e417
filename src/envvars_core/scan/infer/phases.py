"""Give each read its phases, and say whether it happens at import."""

from collections.abc import Iterator
from functools import cache
from itertools import filterfalse

from envvars_core.model.results import Evidence, Phase, Read
from envvars_core.scan import limits
from envvars_core.scan.infer.describe import UnphasedRead
from envvars_core.scan.infer.timing import Cause, Timing
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.util.records import replace

_TOO_MANY_CALLERS = "the code that reads it has too many callers to follow them all"


class Phases:
    """Goes by the role of a read's file, and by what leads to the read."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._program = evaluator.program
        self._layout = evaluator.program.layout
        self._eager_call = cache(self._find_eager_call)

    def reads(self, unphased: UnphasedRead, timing: Timing) -> Iterator[Read]:
        """A read for each phase in which it happens."""
        role, read = self._program.role_at(unphased.place), unphased.read
        if role.phase != "run":
            yield replace(read, phase=role.phase, reason=role.reason)
        elif unphased.place.file.path in self._layout.siblings:
            for phase, reason in phases_in_sibling(unphased.place).items():
                is_run = phase == "run"
                yield (
                    self._at_run_time(unphased, timing, reason)
                    if is_run
                    else replace(read, phase=phase, reason=reason)
                )
        elif unphased.place.file.path in self._layout.fixed:
            yield self._at_run_time(unphased, timing, role.reason)
        elif any(
            hit.lookup.node.op is Op.LOOKUP and hit.lookup.node.value == "build" for hit in unphased.hits
        ):
            yield replace(read, phase="build", reason="the compiler reads it and builds the value in")
        else:
            yield from self._in_shipped_code(unphased, timing, role.reason)

    def _in_shipped_code(self, unphased: UnphasedRead, timing: Timing, why_shipped: str) -> Iterator[Read]:
        if cause := timing.in_build:
            reason = f"{cause.path}:{cause.line} leads to it"
            loaded = self._layout.loaded_by_build.get(cause.path)
            yield replace(
                unphased.read, phase="build", reason=f"{reason}, and {loaded}" if loaded else reason
            )
        if not timing.is_only_for_build:
            yield self._at_run_time(unphased, timing, why_shipped)

    def _at_run_time(self, unphased: UnphasedRead, timing: Timing, reason: str) -> Read:
        read = replace(unphased.read, phase="run", reason=reason)
        call, is_open = self._eager_call(unphased.read_by)
        if cause := Cause.at(call, unphased.place) if call else timing.on_import:
            how = "reads it" if cause.is_the_read else "leads to the read"
            evidence = Evidence(
                fact="at_import",
                path=cause.path,
                line=cause.line,
                reason=f"runs when its module is imported, and {how}",
            )
            return replace(read, at_import=True, evidence=(*read.evidence, evidence))
        is_deferred = all(hit.lookup.signature.deferred for hit in unphased.hits)
        if is_open or (timing.is_undecided and not is_deferred):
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
            functions = dict.fromkeys(filter(None, (call.scope.outermost for call in shipped)))
            if len(functions) > limits.SYMBOLS_PER_SEARCH:
                break
            sought = list(filterfalse(self._has_costly_callers, functions))
            is_open |= len(sought) < len(functions)
            calls = tuple(call for each in sought for call in self._evaluator.references.callers(each))
        return None, is_open or bool(calls)

    def _has_costly_callers(self, function: Scope) -> bool:
        return bool(function.owner) or self._evaluator.references.is_popular(function, limits.HELPER_CALLERS)


def phases_in_sibling(place: Node) -> dict[Phase, str]:
    """The phases in which the project's own code leads to a place in a sibling, each with the reason."""
    layout, path = place.file.program.layout, place.file.path
    at_import = not place.scope.function and not place.is_in_main
    phases: dict[Phase, str] = {}
    for use in layout.sibling_uses.get(path, ()):
        if at_import if use.span is None else place.start in use.span:
            phases.setdefault(use.phase, f"it is in {layout.siblings[path]}, and {use.cause} leads to it")
    return phases
