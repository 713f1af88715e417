"""Ignore comments.

They are found by reading a finding's own line, so they work in every language, in the registry and
in the docs, and cost nothing where there is no finding.
"""

import re
from pathlib import Path

from envvars_core.check.model import Finding
from envvars_core.entries import Place

# After the start of a comment in Python, TOML, C, Rust, HTML, rST, MyST or Fortran.
_COMMENT = re.compile(rb"(?:#|//|/\*|<!--|\.\.\s|%|!).*?\benvvars:\s*ignore\[")
_RULES = re.compile(rb"\benvvars:\s*ignore\[([^\]]*)\]")
# rST has no comments within a line, so one that stands alone applies to the text that follows.
_ALONE = re.compile(rb"\s*(?:(?:#|//|%|\.\.)\s*envvars:.*|/\*.*\*/|<!--.*-->)\s*")
_OTHER_COMMENT = re.compile(rb"\s*(?:# |//)")


class IgnoreComments:
    """The ignore comments of one project."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._files: dict[str, dict[int, set[str]]] = {}

    def silence(self, finding: Finding) -> bool:
        """Whether a comment at the finding, or at the other side of it, names its rule."""
        places = (Place(finding.path, finding.line), finding.related)
        return any(finding.rule in self._lines(place.path).get(place.line, ()) for place in places if place)

    def _lines(self, path: str) -> dict[int, set[str]]:
        if path not in self._files:
            try:
                self._files[path] = _silenced_lines((self._root / path).read_bytes())
            except OSError:
                self._files[path] = {}
        return self._files[path]


def _silenced_lines(content: bytes) -> dict[int, set[str]]:
    if b"envvars:" not in content:
        return {}
    silenced = {}
    pending: set[str] = set()
    for number, line in enumerate(content.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        marked = b"envvars:" in line and _COMMENT.search(line)
        if marked:
            pending |= set(re.findall(r"[\w-]+", b",".join(_RULES.findall(line)).decode(errors="replace")))
        if pending and line.strip():
            silenced[number] = set(pending)
            # A reason may follow on more lines of comment.
            if not (_ALONE.fullmatch(line) if marked else _OTHER_COMMENT.match(line)):
                pending = set()
    return silenced
