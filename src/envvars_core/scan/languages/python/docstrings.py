"""Attribute docstrings: a string on the line below an assignment."""

import ast
import inspect
import re
import warnings

from envvars_core.scan.resolve.graph import Span
from envvars_core.scan.resolve.program import File
from envvars_core.scan.source.masking import STRING

_BEFORE_DOCSTRING = re.compile(
    r"""[ \t]*(?:#.*)?\n(?:[ \t]*\n)*(?P<indent>[ \t]*)(?P<prefix>[rRuU]?)(?=["'])"""
)
_END_OF_LINE = re.compile(r"[^\S\n]*$", re.MULTILINE)


def docstring_below(file: File, span: Span) -> str | None:
    before = _BEFORE_DOCSTRING.match(file.text, span[1])
    if not before or len(before["indent"]) != file.position(span[0])[1] - 1:
        return None
    string = STRING.match(file.text, before.end())
    if not string or not _END_OF_LINE.match(file.outline.code, string.end()):
        return None
    with warnings.catch_warnings(action="ignore"):
        try:
            text: str = ast.literal_eval(before["prefix"] + string[0])
        except (SyntaxError, ValueError):
            return None
    return inspect.cleandoc(text.encode("utf-8", "replace").decode()) or None
