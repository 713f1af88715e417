"""Tell Python code from its strings and comments, at regular-expression speed."""

import re

from envvars_core.scan import limits

STRING = re.compile(
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"""'
    r"|'''(?:[^'\\]++|\\.|'(?!''))*+'''"
    r'|"(?!"")(?:[^"\\\n]++|\\.)*+"'
    r"|'(?!'')(?:[^'\\\n]++|\\.)*+'",
    re.DOTALL,
)
#: Code, with the strings that are one identifier, and then the next comment or other string. With
#: `\0` in it, the first set is compiled to a table, and is three times as fast.
_UP_TO_OPENER = re.compile(
    r"""(?:[^#"'\0]++|"[A-Za-z_]\w*+"(?!")|'[A-Za-z_]\w*+'(?!')|\0)*+(#[^\n]*|"|')""", re.ASCII
)
_FORMAT_PREFIX = re.compile(r"(?<!\w)(?:[fFtT][rR]?|[rR][fFtT])\Z")
_FORMAT_TOKEN = re.compile(r"""\\[^{}]|\"\"\"|'''|[][(){}:"'#\n]""", re.DOTALL)
_NOT_WORD = re.compile(r"\W")


def mask(text: str) -> tuple[str, bool]:
    """Blank comments and the inside of strings, and say whether every string was closed.

    Line breaks in strings go too, so every line of the result starts in code. Words stay where they
    may name something: in f-strings, and in strings that are one identifier.
    """
    parts, position, all_closed = [], 0, True
    next_opener, match_string = _UP_TO_OPENER.match, STRING.match
    while opener := next_opener(text, position):
        start, end = opener.span(1)
        if text[start] == "#":
            blank = " " * (end - start)
        else:
            formatted = text[start - 1] in "fFtTrR" and _FORMAT_PREFIX.search(text, max(start - 2, 0), start)
            end = _formatted_end(text, start) if formatted else 0
            if not end and (string := match_string(text, start)):
                end = string.end()
            if not end:
                end, all_closed, blank = start + 1, False, " "
            elif formatted:
                blank = f'"{_NOT_WORD.sub(" ", text[start + 1 : end - 1])}"'
            elif text[start + 1 : end - 1].isidentifier():
                blank = text[start:end]
            else:
                blank = f'"{" " * (end - start - 2)}"'
        parts += [text[position:start], blank]
        position = end
    parts.append(text[position:])
    return "".join(parts), all_closed


def _formatted_end(text: str, start: int, nesting: int = 0) -> int:
    """Find the end of an f-string, whose fields may reuse its quotes. 0 if it has none."""
    quote = text[start] * 3 if text.startswith(text[start] * 3, start) else text[start]
    position = start + len(quote)
    opened: list[str] = []  # brackets; "field" for a field's brace, and ":" once its format has begun
    while position and nesting < limits.NESTING and (token := _FORMAT_TOKEN.search(text, position)):
        if opened and opened[-1] != ":":
            position = _after_code_token(text, token, opened, nesting)
        elif token[0].startswith(quote):
            return token.start() + len(quote)
        else:
            position = _after_text_token(text, token, opened, quote)
    return 0


def _after_text_token(text: str, token: re.Match[str], opened: list[str], quote: str) -> int:
    """Where to go on after a token in the literal text of an f-string. 0 if the string is broken."""
    sign = token[0]
    if sign == "{":
        if not opened and text.startswith("{", token.end()):
            return token.end() + 1
        opened.append("field")
    elif sign == "}" and opened:
        opened.pop()
    elif sign == "\n" and len(quote) == 1 and not opened:
        return 0
    return token.end()


def _after_code_token(text: str, token: re.Match[str], opened: list[str], nesting: int) -> int:
    """The same for a token in the expression of a field."""
    sign, start = token[0], token.start()
    if sign[0] in "\"'":
        if _FORMAT_PREFIX.search(text, max(start - 2, 0), start):
            return _formatted_end(text, start, nesting + 1)
        return string.end() if (string := STRING.match(text, start)) else 0
    if sign == "#":
        return text.find("\n", start) + 1
    if sign == ":" and opened[-1] == "field":
        opened[-1] = ":"
    elif sign in "([{":
        opened.append(sign)
    elif sign in ")]}":
        opened.pop()
    return token.end()
