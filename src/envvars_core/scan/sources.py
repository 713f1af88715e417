"""The bytes of the project's files, and searches over them.

Every file that is opened and every search is recorded. The cache uses the record to tell whether
an edit can have changed the result.
"""

import codecs
import hashlib
import re
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path

from msgspec import Struct

from envvars_core.scan import limits
from envvars_core.scan.model import Problem

_CODING = re.compile(rb"(?:[ \t\f]*(?:#.*)?\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")
_IMPORT = re.compile(rb"import(?:[ \t]*\([^()]*\)|[ \t*\\](?:.*\\\r?\n)*.*)")
_IMPORT_LEAD = re.compile(rb"(?:^|[;:])\s*(?:from[ \t.][\w. \t\x80-\xff]*?)?c?\Z")
_WORD_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_WORDS_ONLY = bytes(byte if byte in _WORD_BYTES or byte > 127 else 32 for byte in range(256))
#: Bytes kept in memory. Past that, files are read again when a search needs them.
_KEPT = 128 * 1024 * 1024


class Search(Struct, frozen=True, array_like=True):
    """A search for whole words in the files of one language family."""

    family: str
    words: tuple[str, ...]
    #: If given, only files whose import statements hold one of these texts are searched.
    importing: tuple[str, ...] | None = None

    def applies(self, imports: bytes) -> bool:
        return self.importing is None or any(_encode(text) in imports for text in self.importing)


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def has_word(data: bytes, word: bytes) -> bool:
    at = data.find(word)
    while at >= 0:
        end = at + len(word)
        if (not at or data[at - 1] not in _WORD_BYTES) and (end == len(data) or data[end] not in _WORD_BYTES):
            return True
        at = data.find(word, end)
    return False


def words_in(data: bytes, words: Collection[str]) -> list[str]:
    # Splitting the file costs about as much as a dozen searches.
    if len(words) > 12:
        present = set(data.translate(_WORDS_ONLY).split())
        return [word for word in words if _encode(word) in present]
    return [word for word in words if has_word(data, _encode(word))]


def import_statements(data: bytes) -> bytes:
    """The text of whatever looks like an import statement, each after a line break."""
    parts = [b""]
    for found in _IMPORT.finditer(data):
        start = found.start()
        lead = data[data.rfind(b"\n", max(start - 500, 0), start) + 1 or max(start - 500, 0) : start]
        if not lead or _IMPORT_LEAD.search(lead) or lead.lstrip(codecs.BOM_UTF8).startswith(b"from "):
            parts.append(lead.lstrip() + found[0])
    return b"\n".join(parts)


def digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()


def read_source(path: Path) -> bytes:
    """A file's bytes, in an encoding in which ASCII words can be searched. Raises OSError."""
    with open(path, "rb", buffering=0) as file:
        if file.seek(0, 2) > limits.FILE_SIZE:
            raise OSError(0, f"it is larger than {limits.FILE_SIZE // 2**20} MiB")
        file.seek(0)
        data = file.readall()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return codecs.BOM_UTF8 + data.decode("utf-16", "replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)


def decode(data: bytes) -> str:
    """Decode as declared, else as UTF-8, else as old Windows editors save. Line ends become `\\n`."""
    declared = _CODING.match(data[:1000])
    for encoding in (declared[1].decode() if declared else "utf-8-sig", "utf-8-sig"):
        try:
            text = data.decode(encoding)
            break
        except (LookupError, ValueError):
            continue
    else:
        text = data.decode("cp1252", "replace")
    if not text.isascii():
        text = _encode(text).decode()
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


class Sources:
    def __init__(self, root: Path, paths: Collection[str]) -> None:
        self.root = root
        #: The source files and manifests.
        self.paths = paths
        self.problems: dict[str, Problem] = {}
        #: Files whose text was used, with their digests.
        self.opened: dict[str, bytes] = {}
        #: Files that are searched, by family. Those of other phases are not.
        self.searched: dict[str, list[str]] = {}
        self.searches: dict[Search, dict[str, list[str]]] = {}
        self._imports: dict[str, bytes] = {}
        self._importers: dict[tuple[str, str], list[str]] = {}
        self._data: dict[str, bytes] = {}
        self._kept = 0

    def _bytes(self, path: str) -> bytes:
        data = self._data.get(path)
        if data is None:
            try:
                data = read_source(self.root / path)
            except OSError as error:
                self.problems[path] = Problem(path=path, line=1, message=f"cannot be read: {error.strerror}")
                data = b""
            if self._kept + len(data) <= _KEPT:
                self._data[path] = data
                self._kept += len(data)
        return data

    def text(self, path: str) -> str:
        data = self._bytes(path)
        self.opened[path] = digest(data)
        return decode(data)

    def holds(self, path: str, word: str) -> bool:
        data = self._bytes(path)
        if path not in self.opened:
            self.opened[path] = digest(data)
        return has_word(data, _encode(word))

    def shallowest_use(self, path: str, words: Iterable[str]) -> int:
        """The least indentation of a line that calls one of some words, or reads it as an attribute."""
        data, least = self._bytes(path), 1000
        for word in map(_encode, words):
            at = data.find(word)
            while at >= 0 and least:
                end = at + len(word)
                line = data[data.rfind(b"\n", max(at - 500, 0), at) + 1 : at]
                used = data[end : end + 1] in b"(.[" or line.endswith(b".")
                if used and not line.lstrip().startswith((b"from ", b"import ", b"def ", b"class ", b"#")):
                    least = min(least, len(line) - len(line.lstrip()))
                at = data.find(word, end)
        return least

    def imports(self, path: str) -> bytes:
        if path not in self._imports:
            self._imports[path] = import_statements(self._bytes(path))
        return self._imports[path]

    def fingerprints(self) -> dict[str, bytes]:
        """The digests of the files that were opened, or that a search found."""
        found = {path for paths in self.searches.values() for path in paths} - self.opened.keys()
        return self.opened | {path: digest(self._bytes(path)) for path in sorted(found)}

    def import_checksums(self) -> dict[str, int]:
        return {path: zlib.crc32(statements) for path, statements in self._imports.items()}

    def importers(self, family: str, text: str) -> list[str]:
        """The files whose import statements hold a text."""
        if (family, text) not in self._importers:
            needle, paths = _encode(text), self.searched.get(family, [])
            self._importers[family, text] = [path for path in paths if needle in self.imports(path)]
        return self._importers[family, text]

    def search(
        self, family: str, words: Iterable[str], importing: Iterable[str] | None = None
    ) -> dict[str, list[str]]:
        """The files that hold any of the words, sorted, each with the words it holds."""
        search = Search(family, tuple(sorted(words)), None if importing is None else tuple(sorted(importing)))
        if search not in self.searches:
            paths = self.searched.get(family, [])
            if search.importing is not None:
                paths = sorted({path for text in search.importing for path in self.importers(family, text)})
            found = ((path, words_in(self._bytes(path), search.words)) for path in paths)
            self.searches[search] = {path: words for path, words in found if words}
        return self.searches[search]
