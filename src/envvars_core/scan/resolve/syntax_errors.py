"""Syntax errors in the languages whose parsers are strict.

An error in a chunk that is never parsed would go unseen, so whole files get a quick check. And an
error in a chunk may only mean that the file was split wrongly. A parse of the whole file decides both.
"""

from collections.abc import Iterable

from envvars_core.model.results import Problem
from envvars_core.scan import limits
from envvars_core.scan.ir.jobs import Job
from envvars_core.scan.resolve.program import File, Program


class SyntaxCheck:
    """Checks some files in the background, while the analysis runs."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._checks: dict[str, Job] = {}

    def start(self, paths: Iterable[str]) -> None:
        self._checks = {
            file.path: Job(file.language, file.text, check_only=True)
            for file in self._strict_files(paths)
            if len(file.text) <= limits.VALIDATED_SIZE
        }
        self._program.parsers.submit(list(self._checks.values()))

    def _strict_files(self, paths: Iterable[str]) -> list[File]:
        return [self._program.file(path) for path in paths if self._program.languages[path].is_strict]

    def finish(self) -> set[str]:
        """Put the real errors among the program's problems, and return the files that were split wrongly."""
        program, badly_split = self._program, set()
        answers = zip(self._checks, program.parsers.run(list(self._checks.values())), strict=True)
        error_lines = {path: answer.error_offset for path, answer in answers if answer.error}
        files = self._strict_files(sorted({*program.problems, *error_lines}))
        parses = program.parsers.run([Job(file.language, file.text) for file in files])
        for file, parse in zip(files, parses, strict=True):
            if not parse.error and file.path in program.problems:
                badly_split.add(file.path)
            elif parse.error and parse.error.startswith("invalid syntax") and file.path in error_lines:
                # The parser often points past the error, and the check may stop at newer syntax.
                line = min(error_lines[file.path], file.position(parse.error_offset)[0])
                self._report(file.path, line, parse.error)
        return badly_split.difference(program.whole)

    def _report(self, path: str, line: int, message: str) -> None:
        known = self._program.problems.get(path)
        if known and abs(known.line - line) >= limits.SAME_ERROR_LINES:
            line = known.line
        self._program.problems[path] = Problem(path=path, line=line, message=message)
