"""The Cython front end: rewrite Cython, and Tempita templates of it, as Python of the same length.

Nothing moves, so every line, column and quoted expression is true of the original. A statement
that still does not parse is set aside as lost, and the rest of the chunk is kept.
"""

import re
from collections.abc import Iterator

from envvars_core.scan import limits
from envvars_core.scan.ir.front_end import Outline
from envvars_core.scan.ir.syntax import Op, ParseError, Tree, block
from envvars_core.scan.languages.python import Python
from envvars_core.scan.languages.python.lexing import line_end, refuse_extremes
from envvars_core.scan.languages.python.outline import PythonOutline
from envvars_core.scan.source.masking import mask

_DIRECTIVE = re.compile(r"\{\{(?:(?!\{\{|\}\}).)*+\}\}", re.DOTALL)
_CONTROL = re.compile(
    r"\{\{\s*(?:(?:if|elif|else|endif|for|endfor|default|def|enddef|continue|break)\b|py:|#)"
)
_CODE_ON_LINE = re.compile(r"[^\S\n]*\S")
_SUBSTITUTION = re.compile(r"\{\{ ?[\w.]+ ?\}\}")
#: Stands for what a template fills in: a letter, so that it can be part of a name.
_FILLER = "\N{LATIN LETTER ALVEOLAR CLICK}"
_SKIPPED_BLOCK = re.compile(
    r"(?:cdef|cpdef|ctypedef)\s+(?:(?:public|api|packed)\s+)*(?:extern\s+from|struct|union|enum|fused|cppclass)\b"
    r"|ctypedef\b|include\s*[\"']"
)
_RENAMED_GETTER = re.compile(r"""(\w+)\s*["'](\w*getenv)["']\s*\(""", re.IGNORECASE)
_DECLARATION_BLOCK = re.compile(r"cdef(?:\s+(?:public|readonly|api|nogil))*\s*:\s*\Z")
_CLASS = re.compile(r"cdef\s+(?:(?:public|api|final)\s+)*class\s+(\w+)\s*(\([^()]*\))?[^:]*:")
_FUNCTION = re.compile(r"(?:(?:async\s+)?def|cp?def)\s")
_CALLED_NAME = re.compile(r"(\w+)\s*\(")
_TYPED_NAME = re.compile(r"(\w+)\s*(?:\[[^]]*\]\s*)*(?:(?:not|or)\s+None\s*)?\Z")
_CAST_OR_ADDRESS = re.compile(r"<(?:[\w \t.*&?]|\[[\w \t.*,:\[\]]*\]|\([\w \t.*,]*\)){1,200}+>|&")
_AFTER_OPERAND = re.compile(r"[\w)\]\"']\Z")
_AFTER_KEYWORD = re.compile(r"\b(?:return|in|and|or|not|is|if|elif|else|while|yield|assert)\Z")
# The `c` of a character, the type in `sizeof`, `new`, and a number's suffix.
_C_ONLY = re.compile(
    r"""\b(c)(?=["'])|\bsizeof\s*\(([^()]*)\)|\b(new)\s+(?!(?:in|is|if|and|or|not|else)\b)\w"""
    r"|\b(?:0x[\da-fA-F]+|\d+)([uUlL]+)\b"
)
_FOR_FROM = re.compile(r"for\s+\w+\s+(from\b[^:]*):")
_WORDS = {"cimport": "import ", "NULL": "None", "IF": "if", "ELIF": "elif", "ELSE": "else"}
_WORD = re.compile(r"\b(?:cimport|NULL)\b|^[ \t]*(?:IF|ELIF|ELSE)\b", re.MULTILINE)
_BRACKET_OR_COMMA = re.compile(r"[][(){},]")


def outline(text: str) -> Outline:
    return _CythonOutline(text)


def translate(source: str) -> Tree:
    refuse_extremes(source)
    source, lost = _Rewriter(source).rewrite(), list[Tree]()
    for _ in range(limits.CYTHON_REPAIRS):
        try:
            tree = block([*Python().translate(source).args, *lost])
            if _FILLER in source:
                _mark_substitutions(tree)
            return tree
        except ParseError:
            span = _faulty_statement(source)
            if span is None:
                raise
            start, end = span
            stub = "if 1:" if mask(source)[0][start:end].rstrip().endswith(":") else "0"
            source = source[:start] + stub.ljust(end - start) + source[end:]
            lost.append(Tree(Op.LOST, start=start, end=end))
    raise ParseError("invalid syntax")


class _CythonOutline(PythonOutline):
    definition = re.compile(
        r"(?:(?:async\s+)?def\s+|(?:cdef\s+(?:(?:public|api|final)\s+)*)?(?P<class>class)\s+"
        r"|cp?def\s[^(=:\n]*?(?=\w+\s*\())\b(?P<name>\w+)"
    )

    def __init__(self, text: str) -> None:
        super().__init__(_without_template(text))


def _without_template(text: str) -> str:
    """Keep every branch of a template: drop its control directives and make names of the others."""
    if not _CONTROL.search(text) and not _SUBSTITUTION.search(text):
        return text
    parts, position = [], 0
    for match in _DIRECTIVE.finditer(text):
        start, end = match.span()
        parts.append(text[position:start])
        position = end
        if not _CONTROL.match(match[0]):
            parts.append(_FILLER * len(match[0]))
            continue
        # In `{{if x}}f(){{endif}}`, `f()` keeps the line's indentation: the gap moves to the line's end.
        before = text[text.rfind("\n", 0, start) + 1 : start]
        if _CODE_ON_LINE.match(text, end) and "\n" not in match[0] and not before.strip():
            parts.append("\0" * len(match[0]))
        else:
            parts.append(re.sub(r"[^\n]", " ", match[0]))
    moved = "".join([*parts, text[position:]])
    return re.sub(r"(\0+)(.*)", lambda line: line[2].replace("\0", " ") + " " * len(line[1]), moved)


def _mark_substitutions(tree: Tree) -> None:
    """What a template puts into a string, as in `"{{prefix}}_DEBUG"`, is not known."""
    if tree.op is Op.CONST and isinstance(tree.value, str) and _FILLER in tree.value:
        first, *rest = (tree.like(Op.CONST, value=part) for part in re.split(f"{_FILLER}+", tree.value))
        tree.op, tree.value = Op.TEXT, None
        tree.args = [first, *[arg for part in rest for arg in (tree.like(Op.UNKNOWN), part)]]
    for arg in tree.args:
        _mark_substitutions(arg)


def _logical_lines(code: str) -> Iterator[tuple[int, int, int]]:
    """Yield the indentation, start and end of each statement line."""
    position = 0
    while position < len(code):
        end = line_end(code, position)
        text = code[position:end]
        if text.strip():
            indent = len(text) - len(text.lstrip(" \t"))
            yield indent, position + indent, position + len(text.rstrip())
        position = end + 1


def _faulty_statement(source: str) -> tuple[int, int] | None:
    """The first statement line that does not parse on its own."""
    code = mask(source)[0]
    for _, start, end in _logical_lines(code):
        text = source[start:end]
        if re.match(r"(?:else|elif|except|finally|try|case|match)\b|@", text):
            text = re.sub(r"^(?:elif\b|@)", lambda match: "if" if match[0] == "elif" else "", text)
            if not text.startswith("if"):
                continue
        if Python().error_line(f"async def f():\n for _ in _:\n  {text}{' pass' * text.endswith(':')}"):
            return start, end
    return None


class _Rewriter:
    def __init__(self, source: str) -> None:
        self.code = mask(source)[0]
        self.result = list(source)

    def put(self, start: int, end: int, text: str = "") -> None:
        """Overwrite a span. Line breaks may go, since lines are counted in the original."""
        if len(text) <= end - start:
            self.result[start:end] = text.ljust(end - start)

    def rewrite(self) -> str:
        self._tokens()
        self._lines()
        return "".join(self.result)

    def _tokens(self) -> None:
        code = self.code
        for match in _WORD.finditer(code):
            word = match[0].lstrip()
            self.put(match.end() - len(word), match.end(), _WORDS[word])
        for match in _CAST_OR_ADDRESS.finditer(code):
            before = code[max(match.start() - limits.CYTHON_CAST_LOOKBEHIND, 0) : match.start()].rstrip()
            # `<int>x` and `f(&x)` lose their prefix. In `a < b > c` and `a & b`, these are operators.
            if not _AFTER_OPERAND.match(before[-1:]) or _AFTER_KEYWORD.search(before[-len(" return") :]):
                self.put(*match.span())
        for match in _C_ONLY.finditer(code):
            self.put(*match.span(match.lastindex or 0))

    def _lines(self) -> None:
        skipped = declarations = None  # the indentation of the `cdef extern` or `cdef:` that we are in
        header = 0, 0
        for indent, start, end in _logical_lines(self.code):
            if skipped is not None and indent > skipped:
                self._declaration(header, start, end)
                continue
            skipped = None
            declarations = declarations if declarations is not None and indent > declarations else None
            line = self.code[start:end]
            if _SKIPPED_BLOCK.match(line):
                skipped, header = indent, (start, end)
                self.put(start, end, "pass")
            elif _DECLARATION_BLOCK.match(line):
                declarations = indent
                self.put(start, end, "if 1:")
            elif declarations is not None:
                self._variables(start, start, end)
            else:
                self._statement(line, start, end)

    def _declaration(self, header: tuple[int, int], start: int, end: int) -> None:
        """Of what an `extern` block declares, only `char* own_name "getenv" (char*)` is kept."""
        self.put(start, end)
        if renamed := _RENAMED_GETTER.search(self.code, start, end):
            self.put(*header, "if 1:")
            self.put(start, renamed.start(2), f"{renamed[1]}=")
            self.put(*renamed.span(2), renamed[2])

    def _statement(self, line: str, start: int, end: int) -> None:
        if match := _CLASS.match(line):
            self.put(start, start + match.end(), f"class {match[1]}{match[2] or ''}:")
        elif _FUNCTION.match(line):
            self._function(line, start, end)
        elif match := _CAST_OR_ADDRESS.match(line):
            self.put(start, start + match.end(), "_=")
        elif line.startswith("DEF "):
            self._variables(start, start + len("DEF "), end)
        elif match := _FOR_FROM.match(line):
            self.put(start + match.start(1), start + match.end(1), "in ()")
        elif match := re.match(r"property\s+(\w+)\s*:", line):
            self.put(start, start + match.end(), f"class {match[1]}:")

    def _function(self, line: str, start: int, end: int) -> None:
        # A result type may be a tuple, so the keyword itself can stand before a bracket.
        name = next((m for m in _CALLED_NAME.finditer(line) if m[1] not in ("cdef", "cpdef", "inline")), None)
        if name is None or "=" in line[: name.start()]:
            return self._variables(start, start + line.index("def") + len("def"), end)
        opened = start + name.end()
        parameters = list(self._split(opened, end))
        closed = parameters[-1][1]
        colon = self.code.find(":", closed, end)
        if colon < 0:
            return self.put(start, end, "pass")
        self.put(start, start + name.start(), "def")
        self.put(closed + 1, colon)
        for first, last in parameters:
            self._parameter(first, last)
        return None

    def _split(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Yield the spans between commas, up to the bracket that closes the list."""
        depth = 0
        for match in _BRACKET_OR_COMMA.finditer(self.code, start, end):
            depth += (match[0] in "([{") - (match[0] in ")]}")
            if depth < 0:
                end = match.start()
                break
            if depth == 0 and match[0] == ",":
                yield start, match.start()
                start = match.end()
        yield start, end

    def _parameter(self, start: int, end: int) -> None:
        declared = self.code[start:end].partition("=")[0]
        plain = re.match(r"\s*(?:\*|/|\w+\s*:|\Z)", declared)
        if not plain:
            name = _TYPED_NAME.search(declared) or re.search(r"\*\s*(\w+)\s*\)", declared)
            self.put(start, start + len(declared), name[1] if name else "_")

    def _variables(self, start: int, declared: int, end: int) -> None:
        """Turn `cdef int a = 1, b` into `a = 1; 0`, leaving each value where it is."""
        for number, (first, last) in enumerate(self._split(declared, end)):
            target, assigned, _ = self.code[first:last].partition("=")
            name = _TYPED_NAME.search(target)
            if number:
                self.put(first - 1, first, ";")
            begin = first if number else start
            if assigned:
                self.put(begin, first + len(target), name[1] if name else "_")
            else:
                self.put(begin, last, "0")
