"""Finding out whether a name from the docs exists after all, somewhere the scan does not look.

This is a search of text, in any language. A name in a comment or a sentence is no evidence: that is
where removed names live on.
"""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

#: Larger files are data, or generated.
_MAX_BYTES = 2_000_000
_NOT_CODE = re.compile(
    r"(^|/)envvars(-baseline)?\.toml$"
    r"|\.(png|jpe?g|gif|svg|ico|pdf|html?|css|map|po|pot|json|jsonl|sarif|csv|log|lock|ipynb|so|whl|zip|gz)$"
)
_COMMENT = re.compile(r"(^|\s)(#(?!\s*(define|cmakedefine|if|elif))|//|/\*)|^\s*\*")
_EXPANDED = re.compile(r"(\$[{(]?|\$env:|ENV\{|\b(env|secrets|vars)\.|%)$")
_DEFINED = re.compile(
    r"(#\s*(cmakedefine|define|ifn?def|if|elif)|\b(defined|const|static|DEF|option|set|class))[\s(]+$|-D$",
    re.I,
)
_ASSIGNED = re.compile(r"\s*(:[^=\n]+)?=(?!=)|,?\s*$")
_PYTHON = (".py", ".pyi", ".pyx", ".pxd", ".pxi")
_CODE = (*_PYTHON, ".c", ".h", ".cc", ".cpp", ".hpp", ".cu", ".cuh", ".rs")


class Namesakes:
    """Which of some names the project's files use."""

    def __init__(
        self, root: Path, paths: Iterable[str], prefixes: Sequence[str], names: Collection[str]
    ) -> None:
        #: Used as a variable: by a test or a shell script, or set for another process.
        self.variables: set[str] = set()
        #: Defined as a constant, a macro or a build option.
        self.constants: set[str] = set()
        word = re.compile(rf"(?:{'|'.join(map(re.escape, prefixes))})\w+", re.ASCII)
        for path in paths:
            if _NOT_CODE.search(path):
                continue
            text = read_if_it_holds(os.path.join(root, path), prefixes)
            for match in word.finditer(text):
                if match[0] in names:
                    before = text[text.rfind("\n", 0, match.start()) + 1 : match.start()]
                    after = text[match.end() : match.end() + 200].partition("\n")[0]
                    self._weigh(match[0], path, before, after)

    def _weigh(self, name: str, path: str, before: str, after: str) -> None:
        if _COMMENT.search(before):
            return
        quoted = before.endswith(("'", '"')) and after.startswith(before[-1])
        if quoted or (not path.endswith(_CODE) and _EXPANDED.search(before)):
            self.variables.add(name)
        elif _DEFINED.search(before) or (
            path.endswith(_CODE) and not before.strip() and _ASSIGNED.match(after)
        ):
            self.constants.add(name)


def read_if_it_holds(path: Path | str, words: Sequence[str]) -> str:
    """A text file's content with plain line endings if any of the words is in it, else nothing."""
    try:
        with open(path, "rb") as file:
            content = file.read() if os.fstat(file.fileno()).st_size <= _MAX_BYTES else b""
    except OSError:
        return ""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        content = content.decode("utf-16", "replace").encode()
    if not any(word.encode() in content for word in words) or b"\0" in content:
        return ""
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
