"""Cut Python into top-level statements, and classes into members, without parsing it.

LibCST is precise and slow, so it gets only the pieces that matter. Where the text leaves any
doubt, the whole file is one piece.
"""

import re
from collections.abc import Iterable, Sequence

from envvars_core.scan.languages import Cut
from envvars_core.scan.python.lexing import balance, line_end, mask

_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
_WORD = re.compile(r"\w+")
# A name that is only called, or only has an attribute read, is not changed.
_TARGET = re.compile(r"(?<![.\w\"'])\w++(?!\(|\.(?!append|add|insert|extend|update))")
_FIRST_INDENT = re.compile(r"\n([ \t]*)\S")


class PythonOutline:
    #: Matches a definition's start, with the groups `name` and, for a class, `class`.
    definition = re.compile(r"(?:async\s+)?(?:def|(?P<class>class))\s+(?P<name>\w+)")

    def __init__(self, text: str) -> None:
        self._text = text
        self.code, self._sound = mask(text)

    def cuts(self, within: Cut | None = None) -> Sequence[Cut]:
        code = self.code
        if within is None:
            sound = self._sound and "\f" not in code.replace("\f\n", "") and balance(code, 0, len(code)) == 0
            return self._statements(0, len(code), "") if sound else [Cut(0, len(code))]
        first = _FIRST_INDENT.search(code, within.members_from or 0, within.end)
        return self._statements(first.start() + 1, within.end, first[1]) if first else []

    def names(self, cut: Cut) -> Iterable[str]:
        if cut.defines:
            return (cut.defines,)
        code = self.code[cut.start : cut.end]
        return (_WORD if "import" in code or "def" in code or "class" in code else _TARGET).findall(code)

    def source(self, cut: Cut) -> str:
        if cut.members_from is None:
            return self._text[cut.start : cut.end]
        return (
            self._text[cut.start : cut.start + len(self.code[cut.start : cut.members_from].rstrip())]
            + " pass"
        )

    def _statements(self, start: int, end: int, indent: str) -> list[Cut]:
        code, cuts = self.code, []
        first, head, counted, depth = start, start + len(indent), start, 0
        for found in re.compile(rf"\n{indent}(?=\S)").finditer(code, start, end):
            line = found.start() + 1
            depth += balance(code, counted, line)
            counted = line
            if depth or code[line - 2 : line - 1] == "\\" or _CLAUSE.match(code, found.end()):
                continue
            if not code.startswith("@", head):
                cuts.append(self._cut(first, head, line, indent))
                first = line
            head = found.end()
        return [*cuts, self._cut(first, head, end, indent)]

    def _cut(self, start: int, head: int, end: int, indent: str) -> Cut:
        definition = self.definition.match(self.code, head)
        if not definition:
            return Cut(start, end)
        if definition["class"] and not indent:
            header_end = line_end(self.code, head)
            if header_end < end and self.code[head:header_end].rstrip().endswith(":"):
                return Cut(start, end, definition["name"], header_end)
        return Cut(start, end, definition["name"])
