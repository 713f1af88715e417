"""The wiring of one scan. It hands the languages and libraries to the layers below.

No call is followed between Python and the native languages. So they are two parts that can be analysed
side by side, and that tell each other only of their defaults and writes.
"""

from collections.abc import Collection, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial

from envvars_core.errors import EnvvarsError
from envvars_core.model.results import Phase, Reader, ScanResult, ScanSettings, Unresolved
from envvars_core.scan import libraries, limits
from envvars_core.scan.infer.inference import Inference
from envvars_core.scan.infer.sharing import Shared
from envvars_core.scan.infer.variables import PartReads, variables_of
from envvars_core.scan.libraries.unmodelled import unmodelled_uses
from envvars_core.scan.lookups.finder import LookupFinder, marked_files
from envvars_core.scan.lookups.leftovers import Leftovers
from envvars_core.scan.lookups.tables import read_tables
from envvars_core.scan.lookups.unresolved import describe_unresolved
from envvars_core.scan.resolve.background import Background
from envvars_core.scan.resolve.evaluate import EXHAUSTED, Evaluator
from envvars_core.scan.resolve.program import Program
from envvars_core.scan.resolve.syntax_errors import SyntaxCheck


def analyse(program: Program, settings: ScanSettings, phases: Collection[Phase]) -> ScanResult:
    """Find the variables that the files of some phases read."""
    while True:
        syntax = SyntaxCheck(program)
        result = _within_resources(program, settings, phases, syntax)
        badly_split = syntax.finish()
        if not badly_split:
            problems = sorted((program.sources.problems | program.problems).items())
            return replace(result, problems=tuple(problem for _, problem in problems))
        program = program.afresh(badly_split)


def _within_resources(
    program: Program, settings: ScanSettings, phases: Collection[Phase], syntax: SyntaxCheck
) -> ScanResult:
    """Each lookup has its own limits. This is for what runs out between them."""
    # CPython raises SystemError where it has no memory left for a frame.
    with suppress(*EXHAUSTED, SystemError):
        return _combined(program, settings, phases, _analyse_parts(program, settings, phases, syntax))
    raise EnvvarsError(
        f"{program.sources.root}: the scan ran out of memory, or into one of its limits\n"
        "  help: list generated or very large sources under `exclude`, or scan one folder at a time"
    )


@dataclass(frozen=True)
class _Findings:
    """What one part comes to."""

    reads: PartReads
    unresolved: Sequence[Unresolved]
    matched_readers: Collection[Reader]


class _Part:
    """The analysis of some linkages. Making it finds their lookups and the names that those ask for."""

    def __init__(
        self,
        program: Program,
        settings: ScanSettings,
        phases: Collection[Phase],
        linkages: Sequence[str],
        syntax: SyntaxCheck | None = None,
    ) -> None:
        self._settings = settings
        self._phases = phases
        self._has_libraries = libraries.LINKAGE in linkages
        self._evaluator = evaluator = Evaluator(program)
        marked = marked_files(program, linkages, settings.readers, {libraries.LINKAGE: libraries.MARKERS})
        if syntax:
            syntax.start(marked)
        self._finder = finder = LookupFinder(evaluator, settings.readers, marked)
        # What the user declares comes first, since the first lookup at a node is the one that counts.
        self._declared = libraries.follow_declared_readers(
            finder, settings.readers if self._has_libraries else ()
        )
        finder.follow_markers()
        libraries.follow_libraries(finder)
        finder.follow_loops()
        self._hits = list(finder.resolve(phases))
        self._escapes = finder.escapes(self._hits, phases)
        self._unresolved: Sequence[Unresolved] = ()
        self._inference = Inference(evaluator, finder.environment, self._hits)

    def close(self) -> None:
        self._inference.close()

    def shared(self) -> Shared:
        return self._inference.shared

    def describe(self, others: Shared) -> None:
        evaluator, program = self._evaluator, self._evaluator.program
        doubts = list(Leftovers(evaluator, self._hits, others.defaults).find())
        if self._has_libraries:
            doubts += unmodelled_uses(evaluator, libraries.LINKAGE, self._settings.readers)
        leftovers = [doubt for doubt in doubts if program.role_at(doubt.place).phase in self._phases]
        self._unresolved = describe_unresolved(evaluator, self._hits, self._escapes, leftovers)
        self._inference.describe(others, self._settings.comments)

    def findings(self) -> _Findings:
        inference = self._inference
        reads = PartReads(list(inference.reads()), inference.looked_up, inference.shared.writes)
        return _Findings(reads, self._unresolved, [*self._declared, *self._finder.matched_readers()])


def _analyse_parts(
    program: Program, settings: ScanSettings, phases: Collection[Phase], syntax: SyntaxCheck
) -> list[_Findings]:
    searched, make_part = program.sources.searched, partial(_Part, program, settings, phases)
    python = [linkage for linkage in searched if linkage == libraries.LINKAGE]
    native = [linkage for linkage in searched if linkage != libraries.LINKAGE]
    sizes = [sum(len(searched[linkage]) for linkage in part) for part in (python, native)]
    is_long = min(sizes) >= limits.FILES_WORTH_A_FORK
    other = Background(program, partial(make_part, native), is_long=is_long, shares_parsers=False)
    with closing(other):
        wait_for_shared = other.ask(_Part.shared)
        with closing(make_part(python, syntax)) as own:
            own.describe(wait_for_shared())
            wait_for_findings = other.ask(partial(_finish, own.shared()))
            return [own.findings(), wait_for_findings()]


def _finish(others: Shared, part: _Part) -> _Findings:
    with closing(part):
        part.describe(others)
        return part.findings()


def _combined(
    program: Program, settings: ScanSettings, phases: Collection[Phase], parts: Sequence[_Findings]
) -> ScanResult:
    tables = read_tables(program.sources, settings)
    listed = [(name, read) for name, read in tables.reads if read.phase in phases]
    # A sibling reports its own.
    unresolved = [
        read for part in parts for read in part.unresolved if read.path not in program.layout.siblings
    ]
    matched = {reader for part in parts for reader in part.matched_readers}
    return ScanResult(
        variables=variables_of(program, [part.reads for part in parts], listed),
        unresolved=tuple(sorted(unresolved, key=lambda read: read.path)),
        unmatched_readers=tuple(reader for reader in settings.readers if reader not in matched),
        unmatched_tables=tuple(tables.unmatched),
    )
