"""The front end for C, C++ and CUDA. One grammar, CUDA's, reads all three."""

from envvars_core.scan.languages import Outline
from envvars_core.scan.native.c.cutting import COutline
from envvars_core.scan.native.c.linking import CLinker
from envvars_core.scan.syntax import Tree

LINKER = CLinker
#: Calls of these become lookups when they are translated. This is for their aliases and pointers.
GETTERS = frozenset(
    {"getenv", "std.getenv", ".getenv", "secure_getenv", "_wgetenv", "Py_GETENV"}
    | {f"GetEnvironmentVariable{width}" for width in ("", "A", "W")}
)


def outline(text: str) -> Outline:
    return COutline(text)


def translate(source: str) -> Tree:
    from envvars_core.scan.native.c.pieces import translate_piece

    return translate_piece(source)
