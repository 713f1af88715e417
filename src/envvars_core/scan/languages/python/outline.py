"""Split Python into top-level statements, and classes into members, without parsing it.

LibCST is precise and slow, so it gets only the chunks that matter. Where the text leaves any
doubt, the whole file is one chunk.
"""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from envvars_core.scan import limits
from envvars_core.scan.ir.front_end import ChunkSpan
from envvars_core.scan.ir.instructions import Change
from envvars_core.scan.languages.python.lexing import balance, line_end
from envvars_core.scan.source.masking import mask

_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
_CODE = re.compile(r"\S")
_WORD = re.compile(r"\w+")
# A name that is only called, or only has an attribute read, is not changed.
_CHANGERS = "|".join(["append", "add", "insert", "extend", "update", *sorted(Change.METHODS)])
_TARGET = re.compile(rf"(?<![.\w\"'])\w++(?!\(|\.(?!{_CHANGERS}))")
_FIRST_INDENT = re.compile(r"\n([ \t]*)\S")


class PythonOutline:
    """The chunks of one Python file."""

    #: Matches a definition's start, with the groups `name` and, for a class, `class`.
    definition = re.compile(r"(?:async\s+)?(?:def|(?P<class>class))\s+(?P<name>\w+)")
    long_function = limits.LONG_FUNCTION_CHARACTERS

    def __init__(self, text: str, code: str | None = None) -> None:
        self._text = text
        self.code, self._strings_closed = mask(text) if code is None else (code, True)

    def spans(self, within: ChunkSpan | None = None) -> Sequence[ChunkSpan]:
        code = self.code
        if within:
            return [self._with_inner(span) for span in self._body(within.members_from or 0, within.end)]
        # A form feed inside a line resets its indentation.
        if self._strings_closed and ("\f" not in code or "\f" not in code.replace("\f\n", "")):
            spans = self._statements(0, len(code), "")
            # Every statement but the last is known to close its brackets.
            if balance(code, spans[-1].start, len(code)) == 0:
                return [self._with_inner(span) for span in spans]
        return [ChunkSpan(0, len(code))]

    def names(self, span: ChunkSpan) -> Iterable[str]:
        if span.defines:
            return (span.defines,)
        code = self.code[span.start : span.end]
        return (_WORD if "import" in code or "def" in code or "class" in code else _TARGET).findall(code)

    def source(self, span: ChunkSpan) -> str:
        """A chunk's text, with `pass` for the bodies that are chunks of their own."""
        if span.members_from is not None:
            header = self.code[span.start : span.members_from].rstrip()
            return self._text[span.start : span.start + len(header)] + " pass"
        parts, position = [], span.start
        for inner in span.inner:
            body = self._header_end(inner)
            parts += [self._text[position:body], " pass".ljust(inner.end - body - 1), "\n"]
            position = inner.end
        return "".join([*parts, self._text[position : span.end]])

    def _body(self, header_end: int, end: int) -> list[ChunkSpan]:
        first = _FIRST_INDENT.search(self.code, header_end, end)
        return self._statements(first.start() + 1, end, first[1]) if first else []

    def _statements(self, start: int, end: int, indent: str) -> list[ChunkSpan]:
        code, spans = self.code, []
        first, head, counted, depth = start, start + len(indent), start, 0
        for match in re.compile(rf"\n{indent}(?=[^\s)])").finditer(code, start, end):
            line = match.start() + 1
            depth += balance(code, counted, line)
            counted = line
            if depth or code[line - 2 : line - 1] == "\\" or _CLAUSE.match(code, match.end()):
                continue
            if not code.startswith("@", head):
                spans.append(self._span(first, head, line, indent))
                first = line
            head = match.end()
        return [*spans, self._span(first, head, end, indent)]

    def _span(self, start: int, head: int, end: int, indent: str) -> ChunkSpan:
        definition = self.definition.match(self.code, head)
        if not definition:
            return ChunkSpan(start, end)
        if definition["class"] and not indent:
            header_end = line_end(self.code, head)
            if header_end < end and self.code[head:header_end].rstrip().endswith(":"):
                return ChunkSpan(start, end, definition["name"], header_end)
        return ChunkSpan(start, end, definition["name"])

    def _header_end(self, span: ChunkSpan) -> int:
        """Where a function's signature ends, with its colon."""
        return span.start + len(self.code[span.start : line_end(self.code, self._head(span))].rstrip())

    def _head(self, span: ChunkSpan) -> int:
        """Where a definition starts, after its decorators."""
        head = span.start
        while (first := _CODE.search(self.code, head, span.end)) and first[0] == "@":
            head = line_end(self.code, first.start())
        return first.start() if first else head

    def _with_inner(self, span: ChunkSpan) -> ChunkSpan:
        """Note the inner functions of a long function that can be parsed apart from it."""
        if not span.defines or span.end - span.start <= self.long_function:
            return span
        definition = self.definition.match(self.code, self._head(span))
        if not definition or definition["class"]:
            return span
        statements = self._body(self._header_end(span), span.end)
        return replace(span, inner=tuple(filter(self._is_separable, statements)))

    def _is_separable(self, span: ChunkSpan) -> bool:
        """`def f(size=default):` is not, since the function around it evaluates the default."""
        if not span.defines or span.end - span.start <= self.long_function // limits.INNER_FUNCTION_DIVISOR:
            return False
        body = self._header_end(span)
        _, keyword, signature = self.code[span.start : body].rpartition("def ")
        has_room = span.end - body > len(" pass\n")
        return bool(keyword) and signature.endswith(":") and "=" not in signature and has_room
