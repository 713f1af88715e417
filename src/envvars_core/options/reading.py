"""Set up the scanner's resolver, and ask it for one class at a time.

A statement that does not parse may be an option, so it fails the whole answer and is never skipped.
"""

from collections.abc import Collection, Iterable
from pathlib import Path

from envvars_core.model.results import Problem, ScanSettings
from envvars_core.options.describe import describe_class
from envvars_core.options.finding import find_class
from envvars_core.options.model import ClassId, ConfigClass, Miss
from envvars_core.scan.ir.answers import Answers
from envvars_core.scan.ir.jobs import Job
from envvars_core.scan.ir.parsers import Parsers
from envvars_core.scan.ir.workers import most_workers
from envvars_core.scan.limits import LimitError
from envvars_core.scan.planning import lay_out
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.program import Chunk, Program
from envvars_core.scan.resolve.query import Query
from envvars_core.scan.source.sources import Sources


class _StrictProgram(Program):
    """For a scan, only a chunk that may read the environment must parse. Here each that is used must."""

    def load(self, chunks: Iterable[Chunk]) -> None:
        wanted = list(chunks)
        super().load(wanted)
        for chunk in wanted:
            if chunk.ir and chunk.ir.error and chunk.file.language.is_strict:
                self.report(chunk.file, chunk.span.start + chunk.ir.error_offset, chunk.ir.error)


class ClassReader:
    """`known` is what earlier readers parsed, or None if the cache is not used."""

    def __init__(
        self, root: Path, paths: Collection[str], settings: ScanSettings, known: dict[bytes, bytes] | None
    ) -> None:
        self.sources = Sources(root, paths)
        self.parsers = Parsers(Answers(known), most_workers())
        languages, layout = lay_out(self.sources, settings, phases=())
        self._program = _StrictProgram(self.sources, languages, layout, self.parsers)
        self._query = Query(Evaluator(self._program))

    @property
    def is_reliable(self) -> bool:
        """A file that could not be read, or a crash, may well be fine next time."""
        return not self.parsers.crashed and not self.sources.problems

    def read(self, wanted: str | ClassId) -> ConfigClass | Miss:
        while True:
            program, answer = self._program, self._attempt(wanted)
            if not program.problems:
                break
            path, problem = min(program.problems.items())
            file = program.file(path)
            is_broken = path in program.whole or self.parsers.run([Job(file.language, file.text)])[0].error
            # The resolver would remember what it made of the broken chunk.
            self._program = program.afresh(() if is_broken else [path])
            self._query = Query(Evaluator(self._program))
            if is_broken:
                return Miss(problem=problem)
        unreadable = [each for path, each in self.sources.problems.items() if path in self.sources.opened]
        return Miss(problem=unreadable[0]) if unreadable and isinstance(answer, Miss) else answer

    def _attempt(self, wanted: str | ClassId) -> ConfigClass | Miss:
        try:
            definition = find_class(self._query, wanted)
        except RecursionError:
            return Miss(instead="leads through too many names to be followed")
        if isinstance(definition, Miss):
            return definition
        try:
            return describe_class(self._query, definition)
        except (LimitError, RecursionError):
            file, message = definition.node.file, "the class is too intricate to be worked out"
            return Miss(
                problem=Problem(path=file.path, line=file.position(definition.node.start)[0], message=message)
            )
