"""Where Rust's modules are. A module's place is the folder in which its children's files would be."""

import posixpath
import re

_OWN_THEIR_FOLDER = frozenset({"mod.rs", "lib.rs", "main.rs", "build.rs"})
_PATH = re.compile(r'\bpath\s*=\s*"([^"]+)"')
#: A declaration of a module that is in another file. Group 1 is its attributes, and 2 its name.
DECLARATION = re.compile(
    r"(?m)^[ \t]*((?:#\[[^]\n]*\]\s*){0,8}+)(?:pub(?:\([^()\n]*\))?\s+)?mod\s+(?:r#)?(\w+)\s*;"
)


def place_of(path: str) -> str:
    folder, _, name = path.rpartition("/")
    # Elsewhere in `src`, these are ordinary modules.
    is_ordinary = name == "build.rs" and "src" in folder.split("/")
    return folder if name in _OWN_THEIR_FOLDER and not is_ordinary else path.removesuffix(".rs")


def child_files(parent: str, inside: tuple[str, ...], attributes: str) -> list[str]:
    """The files that may hold a declared module, in order. `inside` ends with its name."""
    folder = posixpath.dirname(parent)
    if given := _PATH.findall(attributes):
        return [posixpath.normpath(posixpath.join(folder, *inside[:-1], path)) for path in given]
    # The root of a program owns its folder whatever its name is.
    places = dict.fromkeys(posixpath.join(base, *inside) for base in (place_of(parent), folder))
    return [place + tail for place in places for tail in (".rs", "/mod.rs")]
