"""Which files belong to the project: not vendored code, environments, build output or ignored files.

Links are never followed. One that stays inside the root leads to a file that is listed anyway, and
one that leaves it leads to something that is not part of the project.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from envvars_core.errors import EnvvarsError
from envvars_core.model.results import Problem, ScanSettings
from envvars_core.scan.source.git import Ignores, is_linked_worktree

Matcher = Callable[[str], bool]

_NEVER = frozenset({".git", ".hg", ".svn", "__pycache__"})
_VENDORED = re.compile(
    r"_*(?:vendor|vendored(?:[-_]\w+)?|third[-_]?party|3rd[-_]?party|extern|externals|waflib)_*"
    r"|(?:ext|external|bundled|third[-_]?party|3rd[-_]?party)[-_]?(?:libs?|libraries|deps)",
    re.IGNORECASE,
)
_OUTPUT = re.compile(
    r"node_modules|(?:site|dist)-packages|__pypackages__|_build|_skbuild|.*\.(?:egg-info|dist-info|egg)"
    r"|\.(?:tox|nox|venv|eggs|pixi|cache|direnv|ipynb_checkpoints|doctrees|\w+_cache)",
    re.IGNORECASE,
)
#: Inside a package these are ordinary names.
_VENDORED_BESIDE_MANIFEST = frozenset({"external", "deps", "subprojects"})
_OUTPUT_BESIDE_MANIFEST = frozenset({"build", "dist", "target"})
_MANIFESTS = frozenset({"pyproject.toml", "setup.py", "Cargo.toml", "CMakeLists.txt", "meson.build"})
_SIGNS_OF_OUTPUT = frozenset({"pyvenv.cfg", "conda-meta", "CMakeCache.txt", "CACHEDIR.TAG", "meson-private"})
#: Sphinx leaves its saved state in or beside its output. Some builders leave more, wherever that is kept.
_SIGNS_OF_SPHINX = frozenset(
    {".doctrees", "environment.pickle", ".buildinfo", "searchindex.js", "globalcontext.json", "sphinx.sty"}
)
#: With `-M`, Sphinx writes to a folder that is named after the builder.
_SPHINX_BUILDERS = re.compile(
    r"\w*(?:html|help|xml)|text|man|texinfo|latex|epub|gettext|json|pickle|markdown|changes|linkcheck|doctest"
)


class _Kind(Enum):
    """What a folder holds."""

    OWN = auto()
    VENDORED = auto()
    #: Output, environments, ignored files and other checkouts.
    FOREIGN = auto()
    #: What is never entered, whatever the `include` setting says.
    EXCLUDED = auto()


def matcher(globs: Sequence[str]) -> Matcher:
    """Match paths as `.gitignore` lines do. A folder's path ends in `/`."""
    if not globs:
        return lambda path: False
    import pathspec

    return pathspec.GitIgnoreSpec.from_lines(globs).match_file


class Listing:
    """A project's files, walked when first asked for. Whatever needs them shares the one walk."""

    def __init__(self, root: Path, settings: ScanSettings) -> None:
        self._root = root
        # The `include` setting may name a file in a folder that is otherwise skipped.
        self._entered_for_own = set(_Kind) - {_Kind.EXCLUDED} if settings.include else {_Kind.OWN}
        self._included, self._excluded = matcher(settings.include), matcher(settings.exclude)
        self._ignores = Ignores(root)
        self._vendored_folders: list[str] = []
        #: The folders that the walk could not list.
        self.problems: list[Problem] = []

    @cached_property
    def files(self) -> Mapping[str, os.DirEntry[str]]:
        """Every file, of any type, by its path and in no set order."""
        if not self._root.is_dir():
            raise EnvvarsError(f"{self._root}: is not a folder\n  help: give the project's root folder")
        return dict(self._walk([""], _Kind.OWN))

    @cached_property
    def vendored(self) -> Mapping[str, os.DirEntry[str]]:
        """The files in vendored folders, which the project's own code may call into."""
        own = self.files
        entries = self._walk(self._vendored_folders, _Kind.VENDORED)
        return {path: entry for path, entry in entries if path not in own}

    def _walk(self, folders: list[str], wanted: _Kind) -> Iterator[tuple[str, os.DirEntry[str]]]:
        entered = self._entered_for_own if wanted is _Kind.OWN else {wanted}
        pending = [(folder, wanted) for folder in folders]
        while pending:
            folder, kind = pending.pop()
            entries, names, kind = self._enter(folder, kind, wanted)
            for entry in entries if kind in entered else ():
                path = folder + entry.name
                if entry.is_dir(follow_symlinks=False):
                    inner = self._kind_of(entry, folder, names, kind)
                    if inner in entered:
                        pending.append((path + "/", inner))
                elif entry.is_file(follow_symlinks=False) and self._is_listed(path, kind is wanted):
                    yield path, entry

    def _enter(
        self, folder: str, kind: _Kind, wanted: _Kind
    ) -> tuple[list[os.DirEntry[str]], set[str], _Kind]:
        """A folder's entries, their names, and what these show the folder to be."""
        entries = self._list(folder, is_needed=wanted is _Kind.OWN)
        names = {entry.name for entry in entries}
        if folder and _is_foreign(os.path.join(self._root, folder), names):
            return entries, names, _Kind.FOREIGN
        if kind is wanted:
            self._ignores.enter(folder, names)
        return entries, names, kind

    def _list(self, folder: str, *, is_needed: bool) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(os.path.join(self._root, folder)) as listing:
                return list(listing)
        except OSError as error:
            if is_needed:
                message = f"the folder cannot be listed: {error.strerror}"
                self.problems.append(Problem(path=folder.rstrip("/") or ".", line=1, message=message))
            return []

    def _kind_of(self, folder: os.DirEntry[str], parent: str, siblings: set[str], outer: _Kind) -> _Kind:
        path = f"{parent}{folder.name}/"
        if folder.name in _NEVER or self._excluded(path):
            return _Kind.EXCLUDED
        if outer is _Kind.FOREIGN or self._ignores(path):
            return _Kind.FOREIGN
        kind = _kind_by_name(folder, parent, siblings)
        if (outer, kind) == (_Kind.OWN, _Kind.VENDORED):
            self._vendored_folders.append(path)
        return outer if kind is _Kind.OWN else kind

    def _is_listed(self, path: str, is_in_wanted_folder: bool) -> bool:
        is_wanted = is_in_wanted_folder and not self._ignores(path)
        return (is_wanted or self._included(path)) and not self._excluded(path)


def _is_foreign(folder: str, names: set[str]) -> bool:
    """Whether what a folder holds shows that it is output, or a second checkout."""
    if names & _SIGNS_OF_OUTPUT or (".git" in names and is_linked_worktree(folder)):
        return True
    return _is_sphinx_output(folder, names)


def _is_sphinx_output(folder: str, names: set[str]) -> bool:
    # `sphinx-build docs docs` writes among the sources.
    if "conf.py" in names or "__init__.py" in names:
        return False
    # `sphinx-build -M text docs out` writes `out/doctrees` beside `out/text`.
    if "doctrees" in names and "environment.pickle" in _names_in(os.path.join(folder, "doctrees")):
        return not any("conf.py" in _names_in(os.path.join(folder, name)) for name in names)
    return bool(names & _SIGNS_OF_SPHINX)


def _kind_by_name(folder: os.DirEntry[str], parent: str, siblings: set[str]) -> _Kind:
    name = folder.name
    if name in _VENDORED_BESIDE_MANIFEST or name in _OUTPUT_BESIDE_MANIFEST:
        # A package's `include` has the headers of its dependencies, and no manifest.
        has_headers = name in _VENDORED_BESIDE_MANIFEST and parent.rstrip("/").endswith("/include")
        if name in _VENDORED_BESIDE_MANIFEST and _holds_other_projects(folder.path):
            return _Kind.VENDORED
        is_beside_manifest = not parent or bool(siblings & _MANIFESTS)
        if not (has_headers or is_beside_manifest) or _is_own(folder, siblings):
            return _Kind.OWN
        return _Kind.VENDORED if name in _VENDORED_BESIDE_MANIFEST else _Kind.FOREIGN
    if _VENDORED.fullmatch(name):
        return _Kind.VENDORED
    return _Kind.FOREIGN if _is_named_as_output(name, siblings) else _Kind.OWN


def _is_named_as_output(name: str, siblings: set[str]) -> bool:
    return bool(_OUTPUT.fullmatch(name) or ("doctrees" in siblings and _SPHINX_BUILDERS.fullmatch(name)))


def _is_own(folder: os.DirEntry[str], siblings: set[str]) -> bool:
    """Whether a folder named like build output is a package or crate of the project's."""
    inside = (
        os.path.exists(os.path.join(folder.path, name))
        for name in ("__init__.py", "Cargo.toml", "mod.rs", "main.rs")
    )
    if folder.name == "build" and _holds_scripts(folder.path):
        return True
    return (
        "__init__.py" in siblings or any(inside) or (folder.name == "target" and "Cargo.toml" not in siblings)
    )


def _holds_other_projects(folder: str) -> bool:
    """Whether a folder is no package, and has folders that each come with a licence of their own."""
    names = _names_in(folder)
    inner = [found for name in names if (found := _names_in(os.path.join(folder, name)))]
    is_licensed = [any(name.upper().startswith(("LICEN", "COPYING")) for name in one) for one in inner]
    return "__init__.py" not in names and bool(inner) and all(is_licensed)


def _holds_scripts(folder: str) -> bool:
    """Whether a `build` folder has Python or CMake files of its own, and nothing that setuptools leaves."""
    names = _names_in(folder)
    if any(re.fullmatch(r"lib(?:64)?|(?:lib|temp|bdist)\.\w+-.*", name) for name in names):
        return False
    inner = (_names_in(os.path.join(folder, name)) for name in names)
    return any(name.lower().endswith(".py") for name in names) or any(map(_is_cmake_source, [names, *inner]))


def _is_cmake_source(names: set[str]) -> bool:
    is_generated = "CMakeCache.txt" in names or "CMakeFiles" in names
    return not is_generated and any(name.lower().endswith((".cmake", "cmakelists.txt")) for name in names)


def _names_in(folder: str) -> set[str]:
    try:
        return set(os.listdir(folder))
    except OSError:
        return set()
