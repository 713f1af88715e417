"""The wiring of one scan. It hands the languages and libraries to the layers below."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from envvars_core.errors import EnvvarsError
from envvars_core.model.results import Phase, ScanResult, ScanSettings
from envvars_core.scan import libraries
from envvars_core.scan.infer.variables import describe_lookups
from envvars_core.scan.libraries.unmodelled import unmodelled_uses
from envvars_core.scan.lookups.finder import LookupFinder, marked_files
from envvars_core.scan.lookups.leftovers import Leftovers
from envvars_core.scan.lookups.tables import read_tables
from envvars_core.scan.lookups.unresolved import describe_unresolved
from envvars_core.scan.resolve.evaluate import EXHAUSTED, Evaluator
from envvars_core.scan.resolve.program import Program
from envvars_core.scan.resolve.syntax_errors import SyntaxCheck


def analyse(program: Program, settings: ScanSettings, phases: Collection[Phase]) -> ScanResult:
    """Find the variables that the files of some phases read."""
    while True:
        marked = marked_files(program, settings.readers, {libraries.LINKAGE: libraries.MARKERS})
        syntax = SyntaxCheck(program, marked)
        result = _within_resources(program, marked, settings, phases)
        badly_split = syntax.finish()
        if not badly_split:
            problems = sorted((program.sources.problems | program.problems).items())
            return replace(result, problems=tuple(problem for _, problem in problems))
        program = program.afresh(badly_split)


def _within_resources(
    program: Program, marked: dict[str, list[str]], settings: ScanSettings, phases: Collection[Phase]
) -> ScanResult:
    """Each lookup has its own limits. This is for what runs out between them."""
    # CPython raises SystemError where it has no memory left for a frame.
    with suppress(*EXHAUSTED, SystemError):
        return _find_variables(Evaluator(program), marked, settings, phases)
    raise EnvvarsError(
        f"{program.sources.root}: the scan ran out of memory, or into one of its limits\n"
        "  help: list generated or very large sources under `exclude`, or scan one folder at a time"
    )


def _find_variables(
    evaluator: Evaluator, marked: dict[str, list[str]], settings: ScanSettings, phases: Collection[Phase]
) -> ScanResult:
    finder = LookupFinder(evaluator, settings.readers, marked)
    # What the user declares comes first, since the first lookup at a node is the one that counts.
    unmatched = libraries.follow_declared_readers(finder, settings.readers)
    finder.follow_markers()
    libraries.follow_libraries(finder)
    finder.follow_loops()
    hits = list(finder.resolve(phases))
    escapes = finder.escapes(hits, phases)
    doubts = [
        *Leftovers(evaluator, hits).find(),
        *unmodelled_uses(evaluator, libraries.LINKAGE, settings.readers),
    ]
    leftovers = [doubt for doubt in doubts if evaluator.program.role_at(doubt.place).phase in phases]
    unresolved = describe_unresolved(evaluator, hits, escapes, leftovers)
    environment = finder.environment
    tables = read_tables(evaluator.program.sources, settings)
    listed = [(name, read) for name, read in tables.reads if read.phase in phases]
    unmatched += finder.unmatched_readers()
    return replace(
        describe_lookups(
            evaluator, environment.lookups, hits, listed, environment.mappings(), settings.comments
        ),
        # A sibling reports its own.
        unresolved=tuple(read for read in unresolved if read.path not in evaluator.program.layout.siblings),
        unmatched_readers=tuple(reader for reader in settings.readers if reader in unmatched),
        unmatched_tables=tuple(tables.unmatched),
    )
