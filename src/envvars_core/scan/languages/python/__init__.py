"""Python."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from envvars_core.scan.ir.front_end import Outline
from envvars_core.scan.ir.syntax import Tree
from envvars_core.scan.languages.python import validity
from envvars_core.scan.resolve.language import Access, Language

if TYPE_CHECKING:
    from envvars_core.scan.project.layout import Layout
    from envvars_core.scan.resolve.evaluate import Evaluator
    from envvars_core.scan.resolve.graph import Span
    from envvars_core.scan.resolve.linker import Linker
    from envvars_core.scan.resolve.program import File

READERS = {
    **dict.fromkeys(("os.environ", "os.environb", "posix.environ", "nt.environ"), Access.MAPPING),
    **dict.fromkeys(("os.getenv", "os.getenvb"), Access.GETTER_WITH_DEFAULT),
    **dict.fromkeys(("os.path.expandvars", "posixpath.expandvars", "ntpath.expandvars"), Access.EXPANDER),
}


class Python(Language):
    """Parsed with LibCST, which reads newer syntax than the running Python does."""

    name = linkage = "python"
    endings: tuple[str, ...] = (".py", ".pyw")
    markers = tuple(dict.fromkeys(reader.rpartition(".")[2] for reader in READERS))
    manifests = ("pyproject.toml", "setup.cfg", "meson.build")
    readers = READERS
    has_modules = none_raises = is_strict = caches_outlines = True

    def accesses(self, word: str, outside_names: Sequence[str], is_defined: bool) -> list[Access]:
        """`subprocess.os.environ` is `os.environ`, and C's `getenv` can be had through ctypes."""
        if word == "getenv" and any(name.startswith("ctypes.") for name in outside_names):
            return [Access.GETTER]
        names = [f"os.{word}" if name.endswith(f".os.{word}") else name for name in outside_names]
        return [self.readers[name] for name in names if name in self.readers]

    def outline(self, text: str) -> Outline:
        from envvars_core.scan.languages.python.outline import PythonOutline

        return PythonOutline(text)

    def reopen(self, text: str, code: str) -> Outline:
        from envvars_core.scan.languages.python.outline import PythonOutline

        return PythonOutline(text, code)

    def translate(self, source: str) -> Tree:
        from envvars_core.scan.languages.python.statements import translate_source

        return translate_source(source)

    def error_line(self, text: str) -> int:
        return validity.error_line(text)

    def linker(self, evaluator: Evaluator) -> Linker:
        from envvars_core.scan.languages.python.linking import PythonLinker

        return PythonLinker(evaluator, self.linkage)

    def assign_roles(self, layout: Layout) -> None:
        from envvars_core.scan.languages.python.build import assign_build_roles

        assign_build_roles(layout)

    def attached_doc(self, file: File, span: Span) -> str | None:
        from envvars_core.scan.languages.python.docstrings import docstring_below

        return docstring_below(file, span)
