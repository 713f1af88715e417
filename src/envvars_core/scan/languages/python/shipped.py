"""Which Python files are shipped: what the manifests install or name, and what that imports."""

import posixpath
import re
from functools import cache, cached_property
from itertools import filterfalse

from envvars_core.scan.languages.python.declared import Declared
from envvars_core.scan.languages.python.uses import Imports, dotted_names
from envvars_core.scan.project.layout import EntryPoint, Layout
from envvars_core.scan.project.modules import SOURCE_FOLDERS, place_of
from envvars_core.scan.project.roles import SHIPPED, Role
from envvars_core.scan.source.words import encode

_BUILD_NAME = re.compile(r"(?:^|_)(?:build\w*|setup\w*|install|backend|hooks?|versioneer)(?:_|$)")
_NATIVE_MANIFESTS = ("CMakeLists.txt", "Cargo.toml")
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py")
_TEST_FRAMEWORKS = frozenset({"pytest", "unittest", "hypothesis", "nose"})


class Shipped:
    """Knows what is shipped, and corrects the roles that the paths got wrong."""

    def __init__(self, layout: Layout, imports: Imports) -> None:
        self._layout = layout
        self._modules = layout.modules
        self._roles = layout.roles
        self._imports = imports
        self._paths = [path for paths in layout.modules.files.values() for path in paths]
        #: The projects that list their packages, and those of which any package is known.
        self._listing: set[str] = set()
        self._installing: set[str] = set()
        self._is_imported = cache(self._find_is_imported)

    def declare(self, project: str, declared: Declared) -> None:
        """Ship what one project declares. `project` is empty, or ends in a slash."""
        reason = f"the project in {project or './'} installs it"
        self._declare_packages(project, declared, reason)
        for script in declared.scripts:
            path = posixpath.normpath(project + script)
            if path in self._layout.files.named(posixpath.basename(path)):
                self.install_script(path, reason)
        for target in (*declared.programs, *declared.plugins):
            self._declare_entry_point(project, target, is_program=target in declared.programs)

    def _declare_packages(self, project: str, declared: Declared, reason: str) -> None:
        """Build tools take a package that has the distribution's name without being told."""
        folders = list(dict.fromkeys([*declared.sources, "", *sorted(SOURCE_FOLDERS)]))
        names = [*declared.names, *map(str.lower, declared.names)]
        guessed = [name.replace("-", separator) for name in names for separator in "_/"]
        for written in (*declared.packages, *guessed):
            for place in self._places(project, folders, written):
                self._layout.install(place, reason)
                self._installing.add(project)
                if written in declared.packages:
                    self._listing.add(project)

    def install_script(self, path: str, reason: str) -> None:
        self._layout.install(path, reason)
        self._layout.entry_points.add(EntryPoint(path))

    def _places(self, project: str, folders: list[str], written: str) -> list[str]:
        """The folder or files of a package. Its tests are not the product, though they may be listed."""
        name = written.partition("*")[0].removesuffix(".py").strip("./").replace(".", "/")
        if not name or re.search(r"(?:^|/)(?:_?tests?|examples)(?:/|$)", name):
            return []
        for folder in folders:
            place = posixpath.normpath(posixpath.join(project, folder, name))
            if self._is_package(place):
                self._modules.note_installed(place, name)
                return [place]
            if place in self._modules.files:
                return self._modules.files[place]
        return []

    def _is_package(self, place: str) -> bool:
        """It may lack `__init__.py`, but is no project, nor the folder that holds a package of its name."""
        modules, inner = self._modules, f"{place}/{posixpath.basename(place)}"
        is_container = place in self._layout.projects or inner in modules.packages
        return place in modules.packages or (modules.is_folder(place) and not is_container)

    def _declare_entry_point(self, project: str, target: str, *, is_program: bool) -> None:
        module, _, function = target.partition("[")[0].partition(":")
        files = self._imports.files([module.strip()], f"{project}pyproject.toml")
        for path in files:
            self._layout.install(path, f"the entry point {target} leads to it")
        if files and is_program:
            self._layout.entry_points.add(EntryPoint(files[0], function.strip()))

    def follow_imports(self) -> None:
        """Ship what shipped code imports, though its folder is called `tools` or `scripts`."""
        self._ship_lone_packages()
        words = frozenset(self._telling_name(path) for path in self._paths if self._is_left_out(path))
        pending = list(self._roots) if words else []
        for path in pending:
            # What was left out may reach its neighbours by any name.
            was_left_out = self._roles[path] is not SHIPPED
            likely = self._imports.of(path) if was_left_out else self._imports.likely(path, words)
            for file in dict.fromkeys(likely):
                if self._is_left_out(file) and self._ships(path, file):
                    pending += self._ship_imported(file, f"{path} imports it")

    def _ship_imported(self, path: str, reason: str) -> list[str]:
        """A package is shipped whole, since it may load its other modules by name. Returns the new files.

        One that is named for tests mostly holds the tests too, so only what is imported of it is shipped.
        """
        folder, is_test = self._roles[path].place, self._roles[path].phase == "test"
        is_whole = folder in self._modules.packages and folder not in self._layout.installed and not is_test
        place = folder if is_whole else path
        left_out = [file for file in self._layout.under(place) if self._is_left_out(file)]
        self._layout.install(place, reason)
        return [file for file in left_out if not self._is_left_out(file) and file.lower().endswith(".py")]

    def _ship_lone_packages(self) -> None:
        """An unpacked wheel has no manifest, and its package may well be called `docker`."""
        if not self._layout.projects and all(role.phase != "run" for role in self._roles.values()):
            for package in sorted(self._modules.packages):
                if "/" not in package and self._roles[self._modules.files[package][0]].phase == "dev":
                    self._layout.install(package, "there is no other package")

    def _is_left_out(self, path: str) -> bool:
        return self._roles[path].phase not in ("run", "build")

    def _telling_name(self, path: str) -> str:
        """The part of a path for which it was left out. An import from outside has to spell it."""
        return posixpath.basename(self._roles[path].place or place_of(path))

    def _ships(self, importer: str, path: str) -> bool:
        if self._roles[path].phase != "test":
            return path in self._imports.of(importer)
        # Neither `def test(): from .tests import run`, nor a module that supports tests, ships the tests.
        is_support = "test" in importer.lower() and self._roles[importer] is SHIPPED
        is_suite = self._roles[path].place.endswith("tests")
        return not (is_support or is_suite) and path in self._imports.of(importer, at_import=True)

    @cached_property
    def _roots(self) -> list[str]:
        """The files that are taken to be shipped without anything importing them."""
        layout = self._layout
        return [
            path
            for path in self._paths
            if self._roles[path].phase == "run" and path not in layout.build_scripts
            if self._is_evident(path) or not self._is_beside_product(path)
        ]

    def _is_beside_product(self, path: str) -> bool:
        """Whether a file is in a project whose product is known, or that is built by a script."""
        project = self._layout.project_of(path)
        return project in self._installing or f"{project}setup.py" in self._roles

    def _is_evident(self, path: str) -> bool:
        """Whether a file is installed, or lies where installed code does."""
        if self._layout.is_installed(path):
            return True
        package = self._modules.top_package(posixpath.dirname(path))
        if not package:
            return package == ""
        folder, _, name = package.rpartition("/")
        if self._layout.project_of(path) in self._listing:
            return False
        is_at_root = not folder or folder in self._layout.projects
        return _is_in_sources(folder) or (is_at_root and not _BUILD_NAME.search(name))

    def __contains__(self, path: str) -> bool:
        if self._roles[path].phase != "run" or path in self._layout.build_scripts:
            return False
        if self._is_evident(path):
            return True
        package = self._modules.top_package(posixpath.dirname(path))
        folder = posixpath.dirname(path)
        # A loose script in some other folder cannot be imported once the project is installed.
        is_importable = package or folder in ("", *self._layout.projects) or _is_in_sources(folder)
        return bool(is_importable) and self._is_imported(package or place_of(path))

    def _find_is_imported(self, place: str) -> bool:
        """Whether shipped code imports a package or module, other than from within."""
        word = posixpath.basename(place)
        for path in self._roots:
            is_within = f"{place_of(path)}/".startswith(place + "/")
            if not is_within and encode(word) in self._layout.sources.imports(path):
                seems_so = place in map(place_of, self._imports.likely(path, frozenset({word})))
                if seems_so and place in map(place_of, self._imports.of(path, at_import=True)):
                    return True
        return False

    def finish(self) -> None:
        """Set test helpers and stray scripts apart, and note the packages that can be run."""
        doubtful = (path for path in self._paths if self._roles[path] is SHIPPED)
        for path in filterfalse(self._is_evident, doubtful):
            if self._is_test_helper(path):
                self._roles[path] = Role("test", "it uses a test framework, and is not installed")
            elif self._is_stray_script(path):
                self._roles[path] = Role(
                    "dev", "it is a script that the project neither installs nor imports"
                )
        self._set_native_tools_apart()
        for path in self._layout.files.named("__main__.py"):
            folder = posixpath.dirname(path)
            # That of an inner package is a tool beside the product.
            if self._roles[path].phase == "run" and self._modules.top_package(folder) in (None, folder):
                self._layout.entry_points.add(EntryPoint(path))

    def _set_native_tools_apart(self) -> None:
        """A C++ library that is copied into a project brings Python tools along, which nothing installs."""
        layout = self._layout
        shipped = [path for path in self._paths if self._roles[path] is SHIPPED]
        in_library = cache(self._native_library_around)
        tools = [path for path in shipped if in_library(posixpath.dirname(path))]
        if not tools:
            return
        # With no product elsewhere, these are the project's bindings.
        others = (path for path in shipped if not in_library(posixpath.dirname(path)) and "__init__." in path)
        with_product = {layout.project_of(path) for path in others if self._is_evident(path)}
        for path in tools:
            place = self._modules.top_package(posixpath.dirname(path)) or place_of(path)
            if (
                layout.project_of(path) in with_product
                and not layout.is_installed(path)
                and not self._is_imported(place)
            ):
                library = in_library(posixpath.dirname(path))
                self._roles[path] = Role(
                    "dev", f"it comes with {library}/, and is neither installed nor imported"
                )

    def _native_library_around(self, folder: str) -> str | None:
        """The `csrc/library` that a folder is in. Its parent holds native code, and is no package."""
        parts = folder.split("/")
        for depth in range(1, len(parts)):
            parent = "/".join(parts[:depth])
            if parent in self._modules.packages:
                return None
            is_native = parts[depth - 1] == "csrc" or f"{parent}/CMakeLists.txt" in self._roles
            if is_native and parent not in self._layout.projects and depth + 1 < len(parts):
                return "/".join(parts[: depth + 1])
        return None

    def _is_stray_script(self, path: str) -> bool:
        """Such as `winbuild/prepare.py`. One at the root, like `manage.py`, may be how the product starts."""
        layout, folder = self._layout, posixpath.dirname(path)
        project = layout.project_of(path)
        if project not in self._installing and not self._is_native(project):
            return False
        if (
            folder in layout.projects
            or self._modules.top_package(folder) is not None
            or _is_in_sources(folder)
        ):
            return False
        is_script = bool(layout.sources.held_words(path, ("__main__", "argv", "exit")))
        return is_script and not self._is_imported(place_of(path))

    def _is_native(self, project: str) -> bool:
        """Whether CMake or Cargo builds a project, and no Python tool does."""
        held = {name for name in (*_NATIVE_MANIFESTS, *_PYTHON_MANIFESTS) if project + name in self._roles}
        return bool(held) and held.isdisjoint(_PYTHON_MANIFESTS)

    def _is_test_helper(self, path: str) -> bool:
        if self._layout.project_of(path) not in self._installing:
            return False
        imported = {name.partition(".")[0] for name in dotted_names(self._layout.sources.imports(path))}
        return not _TEST_FRAMEWORKS.isdisjoint(imported) and path not in self


def _is_in_sources(folder: str) -> bool:
    return not SOURCE_FOLDERS.isdisjoint(folder.split("/"))
