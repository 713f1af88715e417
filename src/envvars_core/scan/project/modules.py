"""Find the file behind a Python module's name, without importing anything.

No `sys.path` is known, so any folder outside a package may be on it. The one nearest to the
importing file wins, which also keeps several projects in one repository apart.
"""

import posixpath
import sys
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from envvars_core.scan.project.paths import FilesByName

#: Folders from which packages are installed, in a project's root.
SOURCE_FOLDERS = frozenset({"src", "lib", "python", "source"})
_ENDINGS = (".py", ".pyw", ".pyx", ".pyx.in", ".pyx.tp", ".pxd", ".pxd.in", ".pxd.tp")
_NOT_INSTALLED = frozenset({"test", "tests", "testing", "doc", "docs", "examples"})


@dataclass(frozen=True, slots=True)
class Module:
    """A module, as paths without an ending. A namespace package may have several."""

    places: tuple[str, ...]
    #: What it was imported as, if it has no file and so may be an installed package after all.
    namespace: str | None = None


def place_of(path: str) -> str:
    folder, _, name = path.rpartition("/")
    stem = name.partition(".")[0]
    return folder if stem == "__init__" else f"{folder}/{stem}" if folder else stem


def is_module(path: str) -> bool:
    return path.lower().endswith(_ENDINGS)


def _is_outside(place: str) -> bool:
    return place.partition("/")[0] == ".."


class Modules:
    """The project's modules and packages. A place is a path without its ending."""

    def __init__(self, paths: Collection[str], root_name: str) -> None:
        #: Each module's files: the source, then Cython's declarations.
        self.files: dict[str, list[str]] = {}
        self.packages: set[str] = set()
        self.top_package = cache(self._top_package)
        #: For each build script that edits `sys.path`, the words that it does so with.
        self.added_folders: dict[str, set[str]] = {}
        #: Every name that was looked up. A new file with another name cannot change an answer.
        self.asked: set[str] = set()
        self._folders: set[str] = set()
        self._projects = {path.rpartition("/")[0] for path in paths if path.endswith("/pyproject.toml")}
        #: The outermost folders of installed packages that have no `__init__.py`.
        self.namespaces: set[str] = set()
        sources = list(filter(is_module, paths))
        self._by_name = FilesByName(sources, self.asked)
        self._root_name = root_name
        self._add(sources)

    def add_project(self, folder: str, sources: Collection[str]) -> None:
        """Make the modules of a sibling project importable."""
        self._projects.add(folder)
        self._add(sources)

    def _add(self, sources: Collection[str]) -> None:
        for path in sorted(sources, key=lambda path: (".pxd" in path.lower(), path)):
            self.files.setdefault(place_of(path), []).append(path)
            folder, _, name = path.rpartition("/")
            if name.startswith("__init__."):
                self.packages.add(folder)
            while folder and folder not in self._folders:
                self._folders.add(folder)
                folder = folder.rpartition("/")[0]
        self.top_package.cache_clear()
        self._tops = self._importable()

    def _importable(self) -> dict[str, list[str]]:
        """The places outside any package, by name. Those below the root come first."""
        tops = {self._root_name: [""]} if "" in self.packages else {}
        for place in sorted(self.files.keys() | self._folders, key=lambda place: (_is_outside(place), place)):
            folder, _, name = place.rpartition("/")
            if not folder or self.top_package(folder) is None:
                tops.setdefault(name, []).append(place)
        return tops

    def _top_package(self, folder: str) -> str | None:
        """The outermost package that is, or holds, a folder."""
        top = "" if "" in self.packages and not _is_outside(folder) else None
        while folder:
            top = folder if folder in self.packages and top != "" else top
            folder = folder.rpartition("/")[0]
        return top

    def is_folder(self, place: str) -> bool:
        """Whether a place is a folder with modules somewhere below it."""
        return place in self._folders

    def note_installed(self, place: str, name: str) -> None:
        """Learn that a folder is installed as a name such as `google/cloud`, and so is a package."""
        top = place.rsplit("/", name.count("/"))[0]
        if top not in self.packages and posixpath.basename(top) not in SOURCE_FOLDERS:
            self.namespaces.add(top)

    def has_twin(self, path: str) -> bool:
        """Whether the package that holds a file has the same name as another one."""
        top = self.top_package(path.rpartition("/")[0])
        self.asked.add(posixpath.basename(top or ""))
        places = self._tops.get(posixpath.basename(top), []) if top else []
        return len(self.packages.intersection(places)) > 1

    def dotted_name(self, path: str, *, package: bool) -> str | None:
        """What a module in a package, or that package, is imported as."""
        namespaces = (folder for folder in sorted(self.namespaces) if path.startswith(folder + "/"))
        top = next(namespaces, None) or self.top_package(posixpath.dirname(path))
        place = posixpath.dirname(path) if package else place_of(path)
        return place[top.rfind("/") + 1 :].replace("/", ".") if top else None

    def files_of(self, module: Module) -> list[str]:
        return next((self.files[place] for place in module.places if place in self.files), [])

    def child(self, module: Module, name: str) -> Module | None:
        self.asked.add(name)
        places = [posixpath.join(place, name) for place in module.places]
        if real := [place for place in places if place in self.files]:
            # `pkgutil`-style namespaces repeat their `__init__.py`, so all are kept.
            return Module(tuple(real))
        folders = tuple(place for place in places if place in self._folders)
        return Module(folders, module.namespace and f"{module.namespace}.{name}") if folders else None

    def top(self, name: str, importer: str) -> Module | None:
        if name in sys.stdlib_module_names:
            return None
        self.asked.add(name)
        places = [place for place in self._tops.get(name, ()) if self._is_visible(place, importer)]
        places.sort(
            key=lambda place: -len(posixpath.commonprefix([place.split("/")[:-1], importer.split("/")]))
        )
        if places:
            return self._first_of(places, name)
        return self._on_path_of_script(name, importer) or self._namespace_around(name, importer)

    def _namespace_around(self, name: str, importer: str) -> Module | None:
        """`plugin/host/gpu/a.py` may be installed as `host.gpu.a`, to add to another project's package."""
        before, is_around, _ = importer.rpartition(f"/{name}/")
        folder = f"{before}/{name}"
        return Module((folder,), name) if is_around and folder not in self.packages else None

    def _first_of(self, places: list[str], name: str) -> Module:
        real = [place for place in places if place in self.files]
        if not real:
            return Module(tuple(places), name)
        if real[0] not in self.packages:
            # `src/app/app.py` is `app.app` if `src/app` is a package without `__init__.py`.
            around = [place for place in places if real[0].startswith(place + "/")]
            return Module((real[0], *around), name if around else None)
        return Module((*real, *[place for place in places if place not in real]))

    def _on_path_of_script(self, name: str, importer: str) -> Module | None:
        """A script has its own folder on the path, and those that it adds, even inside a package."""
        is_script = posixpath.basename(importer) in ("setup.py", "__main__.py")
        for path in self._by_name.named(f"{name}.py"):
            folder = posixpath.dirname(path)
            is_added = posixpath.basename(folder) in self.added_folders.get(importer, ())
            if is_added or (is_script and folder == posixpath.dirname(importer)):
                return Module((place_of(path),))
        return None

    def _is_visible(self, place: str, importer: str) -> bool:
        folder = place.rpartition("/")[0]
        if not folder or importer.startswith(folder + "/"):
            return True
        if _NOT_INSTALLED.intersection(folder.split("/")):
            return False
        is_source_folder = folder in self._projects or folder.rpartition("/")[2] in SOURCE_FOLDERS
        return place in self.files or "/" not in folder or is_source_folder

    def resolve(self, dotted: str, importer: str) -> tuple[Module | None, list[str]]:
        """The module that an import leads to, and the names that are left to look up in it.

        The last name is always left, since a package's own names come before its submodules.
        """
        names = [name for name in dotted.split(".") if name]
        if level := len(dotted) - len(dotted.lstrip(".")):
            module: Module | None = Module(("/".join(importer.split("/")[:-level]),))
        else:
            module, names = self.top(names[0], importer), names[1:]
        while module and len(names) > 1 and (child := self.child(module, names[0])):
            module, names = child, names[1:]
        return module, names

    def imported_files(self, dotted: str, importer: str) -> list[str]:
        """The files that run when a dotted name is imported: the module and the packages around it."""
        module, names = self.resolve(dotted, importer)
        if module is None:
            return []
        place, files = ((names and self.child(module, names[0])) or module).places[0], []
        # With `app/` on the path, `import util` does not run `app/__init__.py`.
        first = dotted.partition(".")[0]
        while place:
            files += self.files.get(place, [])[:1]
            if first and place.rpartition("/")[2] == first and first not in dotted.split(".")[1:]:
                break
            place = place.rpartition("/")[0]
            # A relative import does not run the importer's own packages. Whatever loaded it has, or has not.
            if not first and importer.startswith(f"{place}/"):
                break
        return files

    def by_path(self, written: str, near: str) -> str | None:
        """The file that a path in `near` means, where only the path's end is known."""
        return self._by_name.find(written, near)
