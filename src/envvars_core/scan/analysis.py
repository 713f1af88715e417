"""The wiring of one scan. It has each part analysed, unless the cache has its outcome, and joins them."""

from collections.abc import Callable, Collection, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import msgspec

from envvars_core.errors import EnvvarsError
from envvars_core.model.results import Phase, ScanResult, ScanSettings
from envvars_core.scan import libraries, limits
from envvars_core.scan.infer.sharing import Shared
from envvars_core.scan.infer.variables import variables_of
from envvars_core.scan.lookups.tables import read_tables
from envvars_core.scan.parts import Outcome, Part
from envvars_core.scan.resolve.background import Background
from envvars_core.scan.resolve.evaluate import EXHAUSTED
from envvars_core.scan.resolve.program import Program
from envvars_core.scan.resolve.syntax_errors import SyntaxCheck
from envvars_core.scan.source.cache import StoredPart
from envvars_core.scan.source.log import Log

_PYTHON, _NATIVE = "python", "native"


@dataclass(frozen=True)
class _Finished:
    """A part's outcome, with what was asked of the files for it."""

    outcome: Outcome
    log: Log


class Analysis:
    """Finds the variables that the files of some phases read."""

    def __init__(
        self,
        program: Program,
        settings: ScanSettings,
        phases: Collection[Phase],
        stored: Mapping[str, StoredPart],
    ) -> None:
        """`stored` has the parts of an earlier scan whose files still give the same answers."""
        self._program = program
        self._settings = settings
        self._phases = phases
        self._earlier = {
            name: _Finished(msgspec.msgpack.decode(part.outcome, type=Outcome), part.log)
            for name, part in stored.items()
        }
        self._parts: dict[str, _Finished] = {}

    def run(self) -> ScanResult:
        """Each lookup has its own limits. The error is for what runs out between them."""
        # CPython raises SystemError where it has no memory left for a frame.
        with suppress(*EXHAUSTED, SystemError):
            self._analyse()
            return self._result()
        raise EnvvarsError(
            f"{self._program.sources.root}: the scan ran out of memory, or into one of its limits\n"
            "  help: list generated or very large sources under `exclude`, or scan one folder at a time"
        )

    def parts_to_store(self) -> dict[str, StoredPart]:
        """Raises UnicodeError for a file name that is not valid Unicode."""
        return {
            name: StoredPart(part.log, msgspec.Raw(msgspec.msgpack.encode(part.outcome)))
            for name, part in self._parts.items()
        }

    def _analyse(self) -> None:
        while True:
            syntax = SyntaxCheck(self._program)
            self._parts = self._analyse_parts(syntax)
            if not (badly_split := syntax.finish()):
                break
            self._program = self._program.afresh(badly_split)
        self._program.parsers.finish()
        for name, part in self._parts.items():
            if part is self._earlier.get(name):
                self._keep_chunks_of(name)
            else:
                problems = (
                    problem for path, problem in self._program.problems.items() if self._part_of(path) == name
                )
                self._parts[name] = replace(part, outcome=replace(part.outcome, problems=tuple(problems)))

    def _analyse_parts(self, syntax: SyntaxCheck) -> dict[str, _Finished]:
        """The native part shares first. It is worked out in the background, and only if it is asked."""
        python, native = self._earlier.get(_PYTHON), self._earlier.get(_NATIVE)
        is_long = not self._earlier and min(map(self._size, (_PYTHON, _NATIVE))) >= limits.FILES_WORTH_A_FORK
        background = Background(
            self._program, partial(self._start, _NATIVE), is_long=is_long, shares_parsers=False
        )
        with closing(background):
            native_shared: Callable[[], Shared] = (
                (lambda: native.outcome.reads.shared) if native else cache(background.ask(Part.shared))
            )
            if python and python.outcome.holds_with(native_shared()):
                wait_for_native = self._tell_native(background, python.outcome.reads.shared)
            else:
                with closing(self._start(_PYTHON, syntax)) as part:
                    part.describe(native_shared())
                    wait_for_native = self._tell_native(background, part.shared())
                    python = _Finished(part.outcome(), self._program.sources.logs[-1])
            return {_PYTHON: python, _NATIVE: wait_for_native()}

    def _tell_native(self, background: Background[Part], python: Shared) -> Callable[[], _Finished]:
        """Start the native part's last steps, and give the function that waits for them."""
        earlier = self._earlier.get(_NATIVE)
        if earlier and earlier.outcome.holds_with(python):
            return lambda: earlier
        wait = background.ask(partial(Part.finish, told=python))
        return lambda: _Finished(wait(), background.log)

    def _start(self, name: str, syntax: SyntaxCheck | None = None) -> Part:
        return Part(self._program, self._settings, self._phases, self._linkages(name), syntax)

    def _linkages(self, name: str) -> list[str]:
        return [linkage for linkage in self._program.sources.searched if _part_with(linkage) == name]

    def _size(self, name: str) -> int:
        return sum(len(self._program.sources.searched[linkage]) for linkage in self._linkages(name))

    def _part_of(self, path: str) -> str:
        return _part_with(self._program.languages[path].linkage)

    def _keep_chunks_of(self, name: str) -> None:
        languages = set(self._program.languages.values())
        names = [language.name for language in languages if _part_with(language.linkage) == name]
        self._program.parsers.answers.keep_all_of(names)

    def _result(self) -> ScanResult:
        program, settings = self._program, self._settings
        outcomes = [part.outcome for part in self._parts.values()]
        tables = read_tables(program.sources, settings)
        listed = [(name, read) for name, read in tables.reads if read.phase in self._phases]
        # A sibling reports its own.
        unresolved = [
            read for part in outcomes for read in part.unresolved if read.path not in program.layout.siblings
        ]
        problems = program.sources.problems | {
            problem.path: problem for part in outcomes for problem in part.problems
        }
        matched = {reader for part in outcomes for reader in part.matched_readers}
        return ScanResult(
            variables=variables_of(program, [part.reads for part in outcomes], listed),
            unresolved=tuple(sorted(unresolved, key=lambda read: read.path)),
            problems=tuple(problems[path] for path in sorted(problems)),
            unmatched_readers=tuple(reader for reader in settings.readers if reader not in matched),
            unmatched_tables=tuple(tables.unmatched),
        )


def _part_with(linkage: str) -> str:
    return _PYTHON if linkage == libraries.LINKAGE else _NATIVE
