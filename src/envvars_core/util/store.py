"""The one cache format: plain data with a checksum, in the user's cache folder.

It is never in the project, so a checkout cannot supply one and a read-only checkout is no obstacle.
An entry begins with a fingerprint of this package, so what other code wrote does not load.
Whatever is wrong with an entry only makes the caller start afresh.
"""

import hashlib
import os
import sys
import time
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from envvars_core.errors import EnvvarsError
from envvars_core.util.atomic import write_atomically
from envvars_core.util.cache_folder import folder

T = TypeVar("T")

#: The folder of this package.
PACKAGE = Path(__file__).parents[1]
#: Entries that have not been written for this many seconds are removed.
_LIFETIME = 30 * 24 * 3600
_DIGEST_SIZE = 16
_CHECKSUM_SIZE = 4
_ENDING = ".cache"
#: How the installed parsers' folders begin. Their names hold their versions.
_PARSERS = ("libcst", "tree_sitter")


def digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=_DIGEST_SIZE).digest()


def _header(content: bytes | memoryview) -> bytes:
    return fingerprint() + zlib.crc32(content).to_bytes(_CHECKSUM_SIZE)


@cache
def fingerprint() -> bytes:
    """Changes whenever a file of this package, a parser or Python does, also between releases."""
    parts = [sys.version]
    for directory, subdirectories, names in os.walk(PACKAGE):
        subdirectories[:] = [name for name in subdirectories if name != "__pycache__"]
        for name in names:
            stat = os.stat(os.path.join(directory, name))
            parts.append(f"{directory}/{name} {stat.st_size} {stat.st_mtime_ns}")
    for place in filter(os.path.isdir, sys.path):
        with suppress(OSError):
            parts += [name for name in os.listdir(place) if name.startswith(_PARSERS) and "-" in name]
    return digest(ascii(sorted(set(parts))).encode())


class Store(Generic[T]):
    """The stored answer to one question about one project. The caller must tell whether it is stale."""

    def __init__(self, root: Path, question: object, kind: type[T]) -> None:
        """`question` is all that the answer depends on besides the project's files."""
        self._kind = kind
        self._path = folder().absolute() / (
            digest(ascii((root.resolve(), question)).encode()).hex() + _ENDING
        )

    def load(self) -> T | None:
        with suppress(OSError, msgspec.MsgspecError, ValueError):
            data = self._path.read_bytes() if self._path.is_file() else b""
            content = memoryview(data)[_DIGEST_SIZE + _CHECKSUM_SIZE :]
            if data.startswith(_header(content)):
                return msgspec.msgpack.decode(content, type=self._kind)
        return None

    def save(self, answer: T) -> None:
        # A file name that is not valid Unicode cannot be encoded. Such a project goes without a cache.
        with suppress(OSError, EnvvarsError, UnicodeError):
            content = msgspec.msgpack.encode(answer)
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path, _header(content) + content)

    def remove_old_neighbours(self) -> None:
        with suppress(OSError):
            for path in self._path.parent.glob("?" * 2 * _DIGEST_SIZE + _ENDING):
                if time.time() - path.stat().st_mtime > _LIFETIME:
                    path.unlink()
