"""Just enough lexing of Python to find where a line ends, and what its parser cannot take."""

import re

from stringzilla import count

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import ParseError
from envvars_core.scan.source.masking import mask

_AS_PARENTHESES = bytes.maketrans(b"[{]}", b"(())")
_LAZY = re.compile(r"\blazy[ \t]+(import|from)(?=[ \t]+[\w.])")
_STRUCTURE = re.compile(r"[][(){},;\n]|[-+*/%&|^@.<>~]+|\b(?:and|or|not|if|lambda|await)\b")


def balance(code: str, start: int, end: int) -> int:
    """How many more brackets open than close in a stretch of masked code."""
    brackets = code[start:end].encode("ascii", "replace").translate(_AS_PARENTHESES)
    depth: int = count(brackets, b"(") - count(brackets, b")")
    return depth


def line_end(code: str, start: int) -> int:
    """The offset of the line break that ends the logical line at `start`."""
    depth = 0
    while (end := code.find("\n", start)) >= 0:
        depth += balance(code, start, end)
        if depth <= 0 and code[end - 1 : end] != "\\":
            return end
        start = end + 1
    return len(code)


def without_lazy(source: str) -> str:
    """Make `lazy import x` of Python 3.15 a plain import, leaving every name where it is."""
    if "lazy" not in source or not _LAZY.search(source):
        return source
    code, characters = mask(source)[0], list(source)
    for match in _LAZY.finditer(code):
        # In `from lazy import x` and `raise lazy from error`, it is an ordinary name.
        before = code[code.rfind("\n", 0, match.start()) + 1 : match.start()].rstrip()
        if not before or before.endswith((";", ":")):
            characters[match.start() : match.end()] = match[1].ljust(len(match[0]))
    return "".join(characters)


def refuse_extremes(source: str) -> None:
    """Raise for what would overflow the parser's stack, and so take its process down."""
    many_brackets = sum(map(source.count, "([{")) > limits.NESTING
    is_long = len(source) > limits.CHAIN
    if many_brackets or (is_long and len("".join(_STRUCTURE.findall(source))) > limits.CHAIN):
        _check_depth(mask(source)[0].replace("\\\n", "  "))


def _check_depth(code: str) -> None:
    chains = [0]  # the operations so far in the statement, and in each open bracket
    for match in _STRUCTURE.finditer(code):
        token = match[0]
        if token in ")]}":
            del chains[max(len(chains) - 1, 1) :]  # a stray bracket closes nothing
        elif token in ",;" or (token, len(chains)) == ("\n", 1):
            chains[-1] = 0
        elif token != "\n":
            chains[-1] += 1 if token.isalpha() else len(token)
            if chains[-1] > limits.CHAIN:
                raise ParseError(f"an expression chains more than {limits.CHAIN} operations", match.start())
            if token in "([{":
                chains.append(0)
            if len(chains) > limits.NESTING + 1:
                raise ParseError(f"brackets nest more than {limits.NESTING} deep", match.start())
