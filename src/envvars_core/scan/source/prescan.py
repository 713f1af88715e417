"""What can be told about a Python file from its bytes alone, in microseconds.

These answers only choose where to look. What they lead to is then parsed and confirmed.
"""

import re

from envvars_core.scan import limits
from envvars_core.scan.source.words import occurrences, split_words

_IMPORT = re.compile(rb"import(?:[ \t]*\((?:[^()#]++|#.*+)*+\)|[ \t*\\](?:.*\\\r?\n)*.*)")
_IMPORT_LEAD = re.compile(rb"(?:^|[;:])\s*(?:from[ \t.][\w. \t\x80-\xff]*?)?c?\Z")
_PLAIN_IMPORT = re.compile(rb"(?:\nc?import|,)\s+([\w.]+)(?![\w.]|\s+as\b)")
_DOTTED = re.compile(rb"(?:\.\w+)+")
_STAR_IMPORT = re.compile(rb"(\w*)\s+c?import\s*\*")
_FROM_PART = re.compile(rb"\nfrom\s*+(?:[^\s.]*+\.)*+([^\s]*)")
_PLAIN_LINE = re.compile(rb"\nc?import .*")
_FUNCTION = re.compile(rb"[ \t]*(?:async +)?(?:def +|cp?def +(?!class\b)[^(=\n]*?)(\w+) *[(\[]")
_CLASS = re.compile(rb"[ \t]*(?:cdef +)?class +(\w+)")
_TARGET = re.compile(rb"[ \t]*(\w+) *(?::[^=\n]+)?=(?!=)")
_ALIAS = re.compile(rb" +as +(\w+)")
_SIGNATURE_END = re.compile(rb"\)[^\n]*:")
# The greedy `.*` makes these search backward from the end, which is fast only if a plain byte follows it.
_TOP = re.compile(rb"(?s).*\n(?=[A-Za-z_@])")
_MEMBER = re.compile(rb"(?s).*\n(?=(?: {1,4}|\t)[A-Za-z_@])")

#: Among a word's users: code that runs when the file is imported.
AT_IMPORT = "<import>"
_AT_IMPORT = AT_IMPORT.encode()
ANY = b"*"


def import_statements(data: bytes) -> bytes:
    """The text of whatever looks like an import statement, each after a line break."""
    parts = [b""]
    for match in _IMPORT.finditer(data):
        start = match.start()
        lead = data[data.rfind(b"\n", 0, start) + 1 : start][-limits.LINE_LEAD :].lstrip()
        if not lead or lead.startswith(b"from ") or _IMPORT_LEAD.search(lead):
            parts += [lead + match[0] if lead.startswith(b"from") else match[0]]
    return b"\n".join(parts)


def import_keys(statements: bytes) -> set[bytes]:
    """What some import statements mention, as keys of an index.

    `name` is an imported word, and `<module` the last part of a module that is imported from. `<=pkg`
    stands for `import pkg`, `<*module` for a star import, and `<.` for `from .`.
    """
    parts = _FROM_PART.split(statements)
    modules = {name or b"." for name in parts[1::2]}
    for line in _PLAIN_LINE.findall(statements):
        modules.update(b"=" + name.partition(b".")[0] for name in _PLAIN_IMPORT.findall(line))
    if b"*" in statements:
        modules.update(b"*" + name for name in _STAR_IMPORT.findall(statements))
    return {b"<" + module for module in modules}.union(split_words(b" ".join(parts[::2])))


def reached_through(data: bytes, package: bytes) -> set[bytes]:
    """The words that a file reaches through a package's name: `pkg.module.name`."""
    starts = (at for at in occurrences(data, package) if not data.endswith(b"from ", 0, at))
    chains = (_DOTTED.match(data, at + len(package)) for at in starts)
    return {name for chain in chains if chain for name in chain[0].split(b".")}


def attributes_of(data: bytes, module: bytes, statements: bytes) -> set[bytes]:
    """The names that a file reads from a module, under the module's name or an alias.

    ANY is among them if the module itself is handed on. `statements` are the file's imports.
    """
    aliases = [
        match[1]
        for at in occurrences(statements, module)
        if (match := _ALIAS.match(statements, at + len(module)))
    ]
    names = set()
    for owner in {module, *aliases}:
        bare = -sum(
            1 for at in occurrences(statements, owner) if not statements.startswith(b".", at + len(owner))
        )
        for at in occurrences(data, owner):
            if data[(end := at + len(owner)) : end + 1] == b".":
                names.update(split_words(data[end : end + limits.WORD_LENGTH])[:1])
            else:
                bare += 1
        names.update([ANY] if bare > 0 else [])
    return names


def users(data: bytes, word: bytes) -> set[bytes]:
    """What uses a word or `.attribute`: functions, `.methods`, classes, variables, and AT_IMPORT."""
    names: set[bytes] = set()
    is_attribute, word = word.startswith(b"."), word.lstrip(b".")
    top = searched = 0
    for at in occurrences(data, word):
        line, end = data.rfind(b"\n", 0, at) + 1, at + len(word)
        if alias := _ALIAS.match(data, end):
            names.add(alias[1])
        elif at - line < limits.LINE_LEAD and _is_use(data[line:at], data[end : end + 1], is_attribute):
            top, searched = _start_before(_TOP, data, searched, line) or top, line
            names.update(_user_at(data, top, line, at))
    return names - {word}


def _is_use(before: bytes, after: bytes, is_attribute: bool) -> bool:
    if b"#" in before or before.endswith((b"def ", b"class ")):
        return False
    # A bare name is mostly an annotation, or a function that is only handed on.
    is_called = after in b"(.[" or before.endswith((b"@", b" = "))
    return before.endswith(b".") or (is_called and not is_attribute)


def _user_at(data: bytes, top: int, line: int, at: int) -> list[bytes]:
    """`top` is the start of the module's statement that holds the line."""
    if data.startswith((b"from ", b"import ", b"if TYPE_CHECKING", b"if __name__", b"__all__"), top):
        return []
    start, cls = top, _CLASS.match(data, top)
    if cls or data.startswith((b"if ", b"else", b"elif ", b"try", b"except"), top):
        start = _start_before(_MEMBER, data, top, line) or top
    dot = b"." if cls else b""
    if function := _function_around(data, start, at):
        # A special method runs when its class is used.
        return [cls[1]] if cls and function.startswith(b"__") else [dot + function]
    if target := _TARGET.match(data, start):
        return [dot + target[1], _AT_IMPORT]
    return [cls[1], _AT_IMPORT] if cls and start == top else [_AT_IMPORT]


def _function_around(data: bytes, start: int, at: int) -> bytes | None:
    """The name of the function that begins at `start`, if an offset is past its signature."""
    function = _FUNCTION.match(data, start)
    if not function or data.find(b":", function.end(), at) < 0:
        return None
    return (
        function[1] if _SIGNATURE_END.search(data, start, min(at, start + limits.SIGNATURE_LENGTH)) else None
    )


def _start_before(pattern: re.Pattern[bytes], data: bytes, least: int, line: int) -> int | None:
    """The start of the last line, after `least` and up to `line`, whose indentation matches."""
    line_end = data.find(b"\n", line)
    match = pattern.match(data, least, line_end if line_end >= 0 else len(data))
    return match.end() if match else None
