"""What Meson's files install, and which scripts they run."""

import posixpath
import re
from collections.abc import Iterator

from envvars_core.scan.project.layout import Layout
from envvars_core.scan.project.named_files import Action, named_files

MANIFEST = "meson.build"
_FOLDER = re.compile(r"^[^#\n]*?\b(install_)?subdir\s*\(\s*'([^']+)'", re.MULTILINE)


def read_meson_files(layout: Layout) -> None:
    """Start from those in the product's folders, and follow `subdir`."""
    paths = [path for path in layout.files.named(MANIFEST) if layout.roles[path].phase == "run"]
    own = set(paths)
    for path in paths:
        inner = _read_folders(layout, path)
        paths += [file for file in inner if file not in paths and layout.may_be_product(file)]
    named = [
        (path, *use) for path in paths for use in named_files(layout.sources.text(path), path, layout.files)
    ]
    _note_files(layout, named, own)


def _read_folders(layout: Layout, path: str) -> Iterator[str]:
    """Install the folders that a file installs, and yield the Meson files that it enters."""
    for installs, name in _FOLDER.findall(layout.sources.text(path)):
        folder = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
        if installs:
            layout.install_if_product(folder, f"{path} installs {folder}/")
        else:
            yield f"{folder}/{MANIFEST}"


def _note_files(layout: Layout, named: list[tuple[str, str, Action]], own: set[str]) -> None:
    for path, file, action in named:
        if action is Action.INSTALLS:
            layout.install_if_product(file, f"{path} installs it")
    for path, file, action in named:
        if path in own and action in (Action.RUNS, Action.UNKNOWN):
            # Meson installs nothing unasked, so a script is not shipped just because it lies in a package.
            is_script = action is Action.RUNS and not layout.is_installed(file)
            (layout.build_scripts if is_script else layout.named_by_build).setdefault(file, f"{path} runs it")
