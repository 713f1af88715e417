"""The analysis of one part of a project: its Python, or its native languages.

No call is followed from one part into the other. They only tell each other of their defaults and writes.
"""

from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass

from envvars_core.model.results import Phase, Problem, Reader, ScanSettings, Unresolved
from envvars_core.scan import libraries
from envvars_core.scan.infer.inference import Inference
from envvars_core.scan.infer.sharing import Shared
from envvars_core.scan.infer.variables import PartReads
from envvars_core.scan.libraries.unmodelled import unmodelled_uses
from envvars_core.scan.lookups.finder import LookupFinder, marked_files
from envvars_core.scan.lookups.leftovers import Leftovers
from envvars_core.scan.lookups.unresolved import describe_unresolved
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.program import Program
from envvars_core.scan.resolve.syntax_errors import SyntaxCheck


@dataclass(frozen=True)
class Outcome:
    """What a part comes to. It holds as long as its files give the same answers, and it is told the same."""

    #: The names on which it needs to know of the other part, and what it was told of them.
    concerns: frozenset[str]
    told: Shared
    reads: PartReads
    unresolved: tuple[Unresolved, ...]
    matched_readers: tuple[Reader, ...]
    #: Those of its files. They are filled in last.
    problems: tuple[Problem, ...] = ()

    def holds_with(self, other: Shared) -> bool:
        return other.about(self.concerns) == self.told


class Part:
    """Making it finds the lookups and their names. Then call `describe`, `outcome` and `close`."""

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
        self._declared = (
            libraries.follow_declared_readers(finder, settings.readers) if self._has_libraries else []
        )
        finder.follow_markers()
        libraries.follow_libraries(finder)
        finder.follow_loops()
        self._hits = list(finder.resolve(phases))
        self._escapes = finder.escapes(self._hits, phases)
        self._inference = Inference(evaluator, finder.environment, self._hits)
        self._told = Shared()
        self._compared: set[str] = set()
        self._unresolved: tuple[Unresolved, ...] = ()

    def close(self) -> None:
        self._inference.close()

    def shared(self) -> Shared:
        """What it has to tell the other part."""
        return self._inference.shared

    def describe(self, told: Shared) -> None:
        evaluator, program = self._evaluator, self._evaluator.program
        search = Leftovers(evaluator, self._hits, told.defaults)
        doubts = list(search.find())
        if self._has_libraries:
            doubts += unmodelled_uses(evaluator, libraries.LINKAGE, self._settings.readers)
        leftovers = [doubt for doubt in doubts if program.role_at(doubt.place).phase in self._phases]
        self._unresolved = describe_unresolved(evaluator, self._hits, self._escapes, leftovers)
        self._told, self._compared = told, search.compared
        self._inference.describe(told, self._settings.comments)

    def outcome(self) -> Outcome:
        inference = self._inference
        reads = PartReads(list(inference.reads()), inference.looked_up, inference.shared)
        concerns = frozenset({*inference.shared.defaults, *self._compared})
        matched = (*self._declared, *self._finder.matched_readers())
        return Outcome(concerns, self._told.about(concerns), reads, self._unresolved, matched)

    def finish(self, told: Shared) -> Outcome:
        """All the steps at once, for the part that is the first to share."""
        with closing(self):
            self.shared()
            self.describe(told)
            return self.outcome()
