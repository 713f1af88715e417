"""A stored scan, and the test of whether the edits since can have changed it.

A scan has two stages: the layout gives each file its role, and the analysis finds the reads. The
layout and each part of the analysis have their own logs, so an edit repeats only those that notice it.
"""

import os
import posixpath
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path

import msgspec

from envvars_core.model.results import ScanResult
from envvars_core.scan import limits
from envvars_core.scan.source.log import Log
from envvars_core.scan.source.sources import Earlier
from envvars_core.scan.source.text import read_source
from envvars_core.util.store import Store

#: How a basis spells the role that a folder of tests gives to all its files.
_IN_TEST_FOLDER = "test it is under "


class StoredPart(msgspec.Struct, array_like=True):
    """The encoded outcome of analysing some languages, and what was asked of the files for it."""

    log: Log
    outcome: msgspec.Raw


class Basis(msgspec.Struct, array_like=True):
    """What a result rests on."""

    layout: Log
    parts: dict[str, StoredPart]
    #: The linkage of each file that is searched.
    searched: dict[str, str]
    #: Each file's role, and a digest of the rest of the layout.
    roles: dict[str, str]
    structure: bytes
    #: The rest itself, encoded.
    saved_layout: bytes
    #: The names under which a module or another file was looked for.
    module_names: set[str]


class _Record(msgspec.Struct, array_like=True):
    result: ScanResult
    stamps: dict[str, str]
    #: A Basis, which is decoded only after an edit.
    basis: msgspec.Raw


def stamp(entry: os.DirEntry[str], now: int) -> str:
    """A file's size, times and inode; empty where those cannot be trusted to tell its versions apart."""
    try:
        stat = entry.stat(follow_symlinks=False)
    except OSError:
        return ""
    # Unlike the modification time, the change time cannot be set back. Windows does not have it.
    if os.name == "nt" or now - stat.st_ctime_ns < limits.SETTLING_NANOSECONDS:
        return ""
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"


class ScanCache:
    """What the last scan kept, compared with the files as they are now."""

    def __init__(self, root: Path, question: object, stamps: dict[str, str]) -> None:
        """`question` is all that a result depends on besides the files."""
        self._root = root
        self._stamps = stamps
        self._store = Store(root, ("scan", question), _Record)
        #: The encoded IR of each chunk and the outline of each file, by the digest of its source.
        self.chunks = Store(root, ("chunks", question), dict[bytes, bytes])
        self._record = record = self._store.load()
        #: The stored result. It holds if nothing has `changed`.
        self.result = record.result if record else None
        before = record.stamps if record else {}
        self.added_or_removed = before.keys() ^ stamps.keys()
        edited = {path for path, stamp in stamps.items() if not stamp or stamp != before.get(path)}
        self.changed = edited | self.added_or_removed
        self._has_many_changes = sum(bool(stamps[path]) for path in edited) > limits.RECHECKED_FILES

    @cached_property
    def basis(self) -> Basis | None:
        return msgspec.msgpack.decode(self._record.basis, type=Basis) if self._record else None

    def earlier(self) -> Earlier:
        """The answers that a new scan can take over."""
        basis = self.basis
        if not basis:
            return Earlier()
        return Earlier(
            (basis.layout, *[part.log for part in basis.parts.values()]), self.changed, basis.searched
        )

    def still_holds(self, log: Log, searched: Mapping[str, str]) -> bool:
        """Whether the changed files give the answers that a log has."""
        try:
            return all(log.update(path, searched.get(path), self._reader(path)) for path in self.changed)
        except OSError:
            return False

    def parts_that_hold(self, searched: Mapping[str, str]) -> dict[str, StoredPart]:
        parts = self.basis.parts if self.basis else {}
        return {name: part for name, part in parts.items() if self.still_holds(part.log, searched)}

    def takes_in_tests(self, basis: Basis) -> bool:
        """Whether all that came or went are tests that nothing looks for. If so, the basis takes them in."""
        staying = basis.roles.keys() - self.added_or_removed - basis.searched.keys()
        folders = {
            posixpath.dirname(path): basis.roles[path]
            for path in staying
            if basis.roles[path].startswith(_IN_TEST_FOLDER)
        }
        roles = dict(basis.roles)
        for path in self.added_or_removed:
            folder, name = posixpath.split(path)
            is_test = name.startswith("test_") and name.endswith(".py") and folder in folders
            if not is_test or name.partition(".")[0] in basis.module_names:
                return False
            if roles.pop(path, None) is None:
                roles[path] = folders[folder]
        basis.roles = roles
        return True

    def _reader(self, path: str) -> Callable[[], bytes]:
        return cache(partial(read_source, self._root / path))

    def confirm(self, basis: Basis) -> None:
        """Note that the result holds for the changed files, unless comparing them again is the quicker."""
        if self.result and (self.added_or_removed or self._has_many_changes):
            self.keep(self.result, basis)

    def keep(self, result: ScanResult, basis: Basis) -> None:
        # A file name that is not valid Unicode cannot be encoded.
        with suppress(UnicodeError):
            self._store.save(_Record(result, self._stamps, msgspec.Raw(msgspec.msgpack.encode(basis))))
