"""Cython, and Tempita templates of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from envvars_core.scan.ir.front_end import Outline
from envvars_core.scan.ir.syntax import Tree
from envvars_core.scan.languages.python import Python
from envvars_core.scan.resolve.language import Access

if TYPE_CHECKING:
    from envvars_core.scan.project.layout import Layout


class Cython(Python):
    """Rewritten as Python, whose names it shares."""

    name = "cython"
    endings = tuple(kind + template for kind in (".pyx", ".pxd", ".pxi") for template in ("", ".in", ".tp"))
    markers = (*Python.markers, "secure_getenv", "Py_GETENV")
    is_strict = caches_outlines = False

    def outline(self, text: str) -> Outline:
        from envvars_core.scan.languages.cython.rewriting import outline

        return outline(text)

    def translate(self, source: str) -> Tree:
        from envvars_core.scan.languages.cython.rewriting import translate

        return translate(source)

    def accesses(self, word: str, outside_names: Sequence[str], is_defined: bool) -> list[Access]:
        accesses = super().accesses(word, outside_names, is_defined)
        # `cdef extern from "stdlib.h": char* getenv(char*)` leaves no Python value to go by.
        if not accesses and not is_defined and word.lower().endswith("getenv"):
            return [Access.GETTER]
        return accesses

    def assign_roles(self, layout: Layout) -> None:
        """The build compiles Cython and never runs it."""
