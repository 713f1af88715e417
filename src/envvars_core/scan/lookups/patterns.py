"""The names that a regular expression or a shell pattern matches, with a gap for each part that varies."""

import re
from collections.abc import Iterator

from envvars_core.scan import limits
from envvars_core.scan.resolve.values import GAP

_TOKEN = re.compile(
    r"#[^\n]*|"
    r"\\.|\[\^?\]?(?:\\.|[^]\\])*\]|\(\?[a-zA-Z]+\)|\(\?(?:P?<\w+>|<?[=!]|[a-z-]*:)|[*+?][?+]?|\{[\d,]+\}\??|.",
    re.DOTALL,
)
#: These stand for the anchors while a name is put together.
_START, _END = "\x02", "\x03"
_ANCHORS = {"^": _START, r"\A": _START, "$": _END, r"\Z": _END, r"\z": _END}
_ZERO_WIDTH = re.compile(r"\\b|\(\?[a-zA-Z]+\)")
_WILDCARD = re.compile(r"[*?]|\[[^]]*\]")
_GAPS = re.compile(f"{GAP}+")


def closed_up(name: str) -> str:
    """A name in which gaps that touch are one."""
    return _GAPS.sub(GAP, name)


def glob_name(pattern: str) -> str:
    return closed_up(_WILDCARD.sub(GAP, pattern))


def regex_names(pattern: str, function: str) -> list[str]:
    """The names that `match`, `search` or `fullmatch` picks."""
    if len(pattern) > limits.PATTERN_LENGTH:
        return [GAP]
    # No name has a space or a `#` in it, so a pattern with one is verbose, wherever its flag is given.
    tokens = [token for token in _TOKEN.findall(pattern) if token[0] != "#" and not token.isspace()]
    return list(dict.fromkeys(_with_ends(name, function) for name in _alternatives(iter(tokens))))


def _with_ends(name: str, function: str) -> str:
    """Each alternative has its own anchors, as in `(^|_)KEY(_|$)`."""
    if function == "search" and _START not in name:
        name = GAP + name
    if function != "fullmatch" and _END not in name:
        name = _open_ended(closed_up(name.replace(_START, "")))
    return closed_up(name.replace(_START, "").replace(_END, ""))


def _open_ended(name: str) -> str:
    """The author of `APP_(.+)_URL` means names that end there, and that of `APP_` does not."""
    return name if GAP in name[1:] else name + GAP


def _alternatives(tokens: Iterator[str]) -> list[str]:
    """Take the tokens up to the end of a group."""
    branches: list[list[list[str]]] = [[]]
    for token in tokens:
        parts = branches[-1]
        if token == ")":
            break
        if token == "|":
            branches.append([])
        elif token[0] in "*+?{" and parts:
            parts[-1] = [*parts[-1], ""] if token[0] == "?" and GAP not in "".join(parts[-1]) else [GAP]
        else:
            parts.append(_atom(token, tokens))
    return [name for parts in branches for name in _joined(parts)]


def _atom(token: str, tokens: Iterator[str]) -> list[str]:
    if token in _ANCHORS or _ZERO_WIDTH.fullmatch(token):
        return [_ANCHORS.get(token, "")]
    if token[0] == "(":
        inside = _alternatives(tokens)
        return [""] if token[-1] in "=!" else inside
    is_class = token == "." or token[0] == "[" or (token[0] == "\\" and token[-1].isalnum())
    return [GAP if is_class else token[-1]]


def _joined(parts: list[list[str]]) -> list[str]:
    names = [""]
    for options in parts:
        endings = options if len(names) * len(options) <= limits.PATTERN_NAMES else [GAP]
        names = [name + ending for name in names for ending in endings]
    return names
