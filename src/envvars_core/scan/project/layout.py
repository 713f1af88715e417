"""Every file's role: first by its path, then by how the project uses it, last by the settings."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile

from msgspec import Struct

from envvars_core.model.results import PRODUCT_PHASES, Phase, ScanSettings
from envvars_core.scan.project.modules import Modules
from envvars_core.scan.project.paths import FilesByName
from envvars_core.scan.project.roles import PathRoles, Role
from envvars_core.scan.source.files import matcher
from envvars_core.scan.source.sources import Sources

_SHOWCASE = re.compile(r"(?i)(?:^|[/_-])(?:examples?|samples?|demos?|tutorials?|bench(?:es|marks?)?)/")


@dataclass(frozen=True, slots=True, order=True)
class EntryPoint:
    """Where a program that the project installs starts."""

    path: str
    #: The function that is called, dotted if it is a member. Empty if the file is run as `__main__`.
    function: str = ""


@dataclass(frozen=True, slots=True)
class SiblingUse:
    """Code in a sibling project that runs in one phase of this one."""

    phase: Phase
    #: The first of the project's own files that leads to it.
    cause: str
    #: Its offsets. None stands for all that runs when its module is imported.
    span: range | None


class SavedLayout(Struct, array_like=True):
    """What the analysis needs of a layout besides the roles, and what the paths do not tell."""

    entry_points: list[EntryPoint]
    loaded_by_build: dict[str, str]
    fixed: list[str]
    added_folders: dict[str, list[str]]
    namespaces: list[str]


class Layout:
    """It starts with the roles that the paths give. The languages and `apply` change them."""

    def __init__(
        self,
        sources: Sources,
        manifests: Collection[str],
        vendored: Collection[str] = (),
        roles: dict[str, Role] | None = None,
    ) -> None:
        """With `roles`, it is a finished layout that is being restored."""
        self.sources = sources
        #: Source files in vendored folders. Only those that the project's code needs get a role.
        self.vendored = vendored
        self.modules = Modules(sources.paths, sources.root.resolve().name)
        self.files = FilesByName(sources.paths, self.modules.asked)
        #: The folders that are the root of a project.
        self.projects = frozenset(
            folder
            for folder, _, name in (path.rpartition("/") for path in sources.paths)
            # Every folder of a Meson project has a `meson.build`.
            if (name in manifests and name != "meson.build")
            or (name == "setup.py" and self.modules.top_package(folder) is None)
        )
        by_path = PathRoles(self.modules, self.projects)
        self.roles = roles or {path: by_path.of(path) for path in sources.paths}
        #: The files and folders that a manifest installs.
        self.installed: set[str] = set()
        #: Console scripts, installed scripts, and the `__main__.py` of shipped packages.
        self.entry_points: set[EntryPoint] = set()
        #: Files that are build code wherever they lie, each with why.
        self.build_scripts: dict[str, str] = {}
        #: Files that are build code unless they are shipped, each with why.
        self.named_by_build: dict[str, str] = {}
        #: Shipped modules that the build loads, each with how.
        self.loaded_by_build: dict[str, str] = {}
        #: Files whose phase the user has set. No analysis overrules that.
        self.fixed: set[str] = set()
        #: The modules of sibling projects, each with its project's folder.
        self.siblings: dict[str, str] = {}
        #: For such a module, the parts of it that the project's own code leads to.
        self.sibling_uses: dict[str, list[SiblingUse]] = {}

    def save(self) -> SavedLayout:
        """All is sorted, so that equal layouts are saved alike."""
        return SavedLayout(
            entry_points=sorted(self.entry_points),
            loaded_by_build=dict(sorted(self.loaded_by_build.items())),
            fixed=sorted(self.fixed),
            added_folders={
                script: sorted(words) for script, words in sorted(self.modules.added_folders.items())
            },
            namespaces=sorted(self.modules.namespaces),
        )

    def restore(self, saved: SavedLayout) -> None:
        self.entry_points = set(saved.entry_points)
        self.loaded_by_build = saved.loaded_by_build
        self.fixed = set(saved.fixed)
        self.modules.added_folders = {script: set(words) for script, words in saved.added_folders.items()}
        self.modules.namespaces = set(saved.namespaces)

    def add_sibling(self, folder: str, modules: Collection[str], settings: ScanSettings) -> None:
        """Take in what a sibling ships. It comes last, so that the project's own roles are as without it."""
        shipped = [f"{folder}/{path}" for path in _importable(modules, settings)]
        self.siblings |= dict.fromkeys(shipped, folder)
        self.roles |= dict.fromkeys(shipped, Role("run", f"it is part of what {folder} ships"))
        self.projects |= {folder}
        self.modules.add_project(folder, shipped)

    def apply(self, settings: ScanSettings) -> None:
        for glob, phase in settings.phases:
            for path in filter(matcher([glob]), self.sources.paths):
                self.roles[path] = Role(phase, f"the `phases` setting matches it with {glob}")
                self.fixed.add(path)

    def project_of(self, path: str) -> str:
        """The folder of the nearest project around a file, with a slash at its end. Empty for the root."""
        while path and path not in self.projects:
            path = path.rpartition("/")[0]
        return path and path + "/"

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return sorted(self.roles)

    def under(self, place: str) -> Iterator[str]:
        """A file itself, or the files below a folder."""
        if place in self.roles:
            return iter([place])
        prefix, paths = place + "/", self._sorted_paths
        following = islice(paths, bisect_left(paths, prefix), None)
        return takewhile(lambda path: path.startswith(prefix), following)

    def install(self, place: str, reason: str) -> None:
        """Ship a file or a folder. The tests and examples inside a folder stay what they are."""
        if place in self.installed:
            return
        self.installed.add(place)
        by_path = PathRoles(self.modules, self.projects, shipped=place)
        for path in self.under(place):
            if self.roles[path].phase not in ("run", "build"):
                role = by_path.of(path)
                self.roles[path] = Role("run", reason) if role.phase == "run" else role

    def install_if_product(self, place: str, reason: str) -> None:
        """For build systems that install tests, manuals and examples in the same way as the product."""
        if any(map(self.may_be_product, self.under(place))):
            self.install(place, reason)

    def may_be_product(self, path: str) -> bool:
        """Whether a file is shipped, or only lies in a folder with as vague a name as `tools`."""
        phase = self.roles[path].phase if path in self.roles else None
        return phase in ("run", "build") or (phase == "dev" and not _SHOWCASE.search(path))

    def is_installed(self, path: str) -> bool:
        while path and path not in self.installed:
            path = path.rpartition("/")[0]
        return bool(path)


def _importable(paths: Collection[str], settings: ScanSettings) -> Iterator[str]:
    """The modules that another project may import: no tests, docs or loose scripts."""
    modules = Modules(paths, "")
    by_path = PathRoles(modules, frozenset({""}))
    stated = {path: phase for glob, phase in settings.phases for path in filter(matcher([glob]), paths)}
    for path in paths:
        role = by_path.of(path)
        is_product = role.phase == "dev" and role.place in modules.packages and not _SHOWCASE.search(path)
        if stated.get(path, "run" if is_product else role.phase) in PRODUCT_PHASES:
            yield path
