"""What a Python file loads, told from its text with the strings and comments left out."""

import re

from envvars_core.scan.source.masking import mask
from envvars_core.scan.source.prescan import import_statements
from envvars_core.scan.source.text import decode
from envvars_core.scan.source.words import encode

_DYNAMIC_IMPORT = re.compile(
    r"""(?:__import__|import_module)\(\s*["']([\w.]+)["']|["']-m["'],\s*["']([\w.]+)["']"""
)
#: The blocks that do not run when a module is imported.
_DEFERRED = re.compile(
    r"^(?:async def|def|class|if (?:\w+\.)?TYPE_CHECKING|if __name__)\b.*\n(?:(?:[ \t)].*)?\n)*", re.MULTILINE
)
_PATH_EDIT = re.compile(r"sys\.path\b.*(?:\n[ \t]+.*){0,3}")


def real_imports(data: bytes, *, at_import: bool) -> bytes:
    """Its import statements. With `at_import`, only those that run when it is imported."""
    code = mask(decode(data))[0] + "\n"
    return import_statements(encode(_DEFERRED.sub("", code) if at_import else code))


def dynamic_imports(data: bytes) -> bytes:
    """The modules that it imports or runs by a written name, in order."""
    return encode(" ".join(map("".join, _DYNAMIC_IMPORT.findall(decode(data)))))


def path_words(data: bytes) -> bytes:
    """The words with which it edits `sys.path`."""
    return encode(" ".join(re.findall(r"\w+", " ".join(_PATH_EDIT.findall(decode(data))))))
