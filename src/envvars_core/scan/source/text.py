"""From a source file to its bytes, and to its text."""

import codecs
import re
from pathlib import Path

from envvars_core.scan import limits
from envvars_core.scan.source.words import encode

_CODING = re.compile(rb"(?:[ \t\f]*(?:#.*)?\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")


def read_source(path: Path | str) -> bytes:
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
    data = data.removeprefix(codecs.BOM_UTF8)
    declared = _CODING.match(data[: limits.CODING_LINES])
    for encoding in (declared[1].decode() if declared else "utf-8", "utf-8"):
        try:
            text = data.decode(encoding)
            break
        except (LookupError, ValueError):
            continue
    else:
        text = data.decode("cp1252", "replace")
    if declared and not text.isascii():
        text = encode(text).decode()  # some codecs give lone surrogates
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
