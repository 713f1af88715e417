"""A project's config classes, from the cache where it can answer. Only otherwise is the resolver imported.

Each answer is kept in a file of its own, so that parallel Sphinx workers lose none of each other's.
"""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from envvars_core.model.results import ScanSettings
from envvars_core.options.model import ClassId, ConfigClass, Miss
from envvars_core.scan.pipeline import source_stamps
from envvars_core.scan.source.files import Listing
from envvars_core.scan.source.text import read_source
from envvars_core.util.store import Store, digest

if TYPE_CHECKING:
    from envvars_core.options.reading import ClassReader


class _Record(Struct, array_like=True):
    found: ConfigClass | None
    miss: Miss
    #: A digest of the project's list of files.
    context: bytes
    #: The digests of the files that had been opened.
    opened: dict[str, bytes]


class Catalog:
    """Answers for one state of the project's files."""

    def __init__(
        self, root: Path, settings: ScanSettings, *, use_cache: bool = True, listing: Listing | None = None
    ) -> None:
        self.root = root
        self._settings = settings
        self._use_cache = use_cache
        self._listing = listing or Listing(root, settings)
        self._answers: dict[str | ClassId, ConfigClass | Miss] = {}
        self._chunks = Store(root, "classes", dict[bytes, bytes])
        self._digests: dict[str, bytes] = {}

    @cached_property
    def paths(self) -> list[str]:
        """The project's source files."""
        return list(source_stamps(self._listing))

    def get(self, wanted: str | ClassId) -> ConfigClass | Miss:
        """The class with a dotted name, or at a known place."""
        if wanted not in self._answers:
            store = Store(self.root, ("class", wanted, self._settings), _Record) if self._use_cache else None
            record = store.load() if store else None
            if record and self._is_fresh(record):
                self._answers[wanted] = record.found or record.miss
            else:
                self._answers[wanted] = self._read(wanted, store)
        return self._answers[wanted]

    def _read(self, wanted: str | ClassId, store: Store[_Record] | None) -> ConfigClass | Miss:
        reader = self._reader
        answer = reader.read(wanted)
        if store and reader.is_reliable:
            found, miss = (None, answer) if isinstance(answer, Miss) else (answer, Miss())
            store.save(_Record(found, miss, self._context, reader.sources.opened))
            self._chunks.save(reader.parsers.answers.used)
        return answer

    @cached_property
    def _reader(self) -> "ClassReader":
        from envvars_core.options.reading import ClassReader

        known = (self._chunks.load() or {}) if self._use_cache else None
        return ClassReader(self.root, self.paths, self._settings, known)

    @cached_property
    def _context(self) -> bytes:
        return digest(ascii(self.paths).encode())

    def _is_fresh(self, record: _Record) -> bool:
        return record.context == self._context and all(
            self._digest(path) == known for path, known in record.opened.items()
        )

    def _digest(self, path: str) -> bytes:
        if path not in self._digests:
            try:
                self._digests[path] = digest(read_source(self.root / path))
            except OSError:
                self._digests[path] = b""
        return self._digests[path]
