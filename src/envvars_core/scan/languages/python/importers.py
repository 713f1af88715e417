"""Which files can use a Python module's names, going by an index of their import statements.

Without it, every name that turns up would cost a search through the whole project.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property

from envvars_core.scan import limits
from envvars_core.scan.project.modules import Modules, place_of
from envvars_core.scan.source import prescan
from envvars_core.scan.source.sources import Sources

_ANY = prescan.ANY.decode()


class Importers:
    """Searches only the files whose imports can lead to a module."""

    def __init__(self, sources: Sources, modules: Modules, linkage: str) -> None:
        self._linkage = linkage
        self._modules = modules
        self._leads_to = cache(self._find_leads_to)
        self._sources = sources
        self._keys = cache(self._find_keys)
        self._whole_importers = cache(self._find_whole_importers)
        self._by_attribute = cache(self._index_attributes)

    @cached_property
    def _through_packages(self) -> dict[str, list[str]]:
        """For each word, the files that reach it as `pkg.module.word` after `import pkg`."""
        folders = {path.rpartition("/")[0] for path in self._sources.searched.get(self._linkage, [])}
        index = defaultdict(list)
        for package in {part for folder in folders for part in folder.split("/")}:
            for path in self.importing_from([f"={package}"]):
                for word in self._sources.reached_through(path, package):
                    index[word].append(path)
        return index

    def prepare(self) -> None:
        """Build the index now, and not when it is first needed."""
        self.importing([""])

    def importing_from(self, keys: Iterable[str]) -> set[str]:
        """The files that import from one of some modules, given as in `prescan.import_keys`."""
        return {path for key in keys for path in self._sources.importing(self._linkage, f"<{key}")}

    def importing(self, names: Iterable[str]) -> set[str]:
        """The files that import one of some names, or a module that is so called."""
        paths: set[str] = set()
        for name in names:
            paths.update(self._sources.importing(self._linkage, name), self._through_packages.get(name, ()))
        return paths

    def _find_keys(self, path: str) -> tuple[str, ...]:
        """The index keys of a module. Any file that can reach its names has one of them."""
        keys, pending = set(), [path]
        while pending:
            module = pending.pop()
            *packages, stem = place_of(module).split("/")
            if f"*{stem}" not in keys:
                # `import pkg` reaches `pkg.module.name`, and `from . import name` names no package.
                keys |= {stem, f"*{stem}", *[f"={package}" for package in packages]}
                keys |= {".", "*"} if "__init__." in module else set()
                pending += self.importing_from([f"*{stem}"])
        return tuple(sorted(keys))

    def _stems(self, path: str) -> list[str]:
        return [key for key in self._keys(path) if key[:1] not in "*="]

    def _naming(self, path: str, words: Iterable[str]) -> set[str]:
        """The files that import one of some words from a module."""
        named = self.importing(words)
        return self._near(path, named & self.importing_from(self._stems(path))) if named else named

    def _find_whole_importers(self, path: str) -> set[str]:
        """The files that import a module itself."""
        return self._near(path, self.importing(self._stems(path)))

    def _starring(self, path: str) -> set[str]:
        """The files that import all the names of a module."""
        return self._near(path, self.importing_from(key for key in self._keys(path) if key[:1] == "*"))

    def _index_attributes(self, path: str) -> dict[str, set[str]]:
        """For each name that is read from a module as its attribute, the files that do so."""
        index: dict[str, set[str]] = defaultdict(set)
        for other in self._whole_importers(path):
            for name in self._sources.attributes(other, place_of(path).rpartition("/")[2]):
                index[name].add(other)
        return index

    def _near(self, path: str, others: set[str]) -> set[str]:
        """Leave out the files of projects that have their own module of that name."""
        modules = self._modules
        if not modules.has_twin(path):
            return others
        tops = {other: modules.top_package(other.rpartition("/")[0]) for other in others}
        return {other for other, top in tops.items() if not top or self._leads_to(path, top)}

    def _find_leads_to(self, path: str, package: str) -> bool:
        dotted = self._modules.dotted_name(path, package=False) or ""
        files = self._modules.imported_files(dotted, f"{package}/__init__.py")[:1]
        return not files or place_of(files[0]) == place_of(path)

    def holding(self, path: str, words: Iterable[str]) -> dict[str, list[str]]:
        """The files that hold one of some words, and may have it from a module."""
        words = sorted(words)
        # Through a star, the names are also attributes of other modules.
        if sum(key[:1] == "*" for key in self._keys(path) if key != "*") == 1:
            whole = {other for name in (_ANY, *words) for other in self._by_attribute(path).get(name, ())}
        else:
            whole = self._whole_importers(path)
        return self._search(self._naming(path, words) | whole | self._starring(path), words)

    def taking(self, path: str, words: Iterable[str]) -> dict[str, list[str]]:
        """Like `holding`, but by the imports alone where they tell, which is quick for many words."""
        words = sorted(words)
        named, starred = self._naming(path, words), self._search(self._starring(path), words)
        hits = defaultdict(set, {other: set(held) for other, held in starred.items()})
        for word in words:
            for other in (named & self.importing([word])).union(self._by_attribute(path).get(word, ())):
                hits[other].add(word)
        return {other: sorted(hits[other]) for other in sorted(hits)}

    def calling(self, path: str, methods: Iterable[str]) -> dict[str, list[str]]:
        """The importers of a module that hold some methods' names, unless there are too many."""
        keys = [key for key in self._keys(path) if key[:1] != "="]
        paths = self._near(path, self.importing_from(keys) | self.importing(keys))
        return self._search(paths, sorted(methods)) if len(paths) <= limits.METHOD_IMPORTERS else {}

    def _search(self, paths: set[str], words: list[str]) -> dict[str, list[str]]:
        return {path: held for path in sorted(paths) if (held := self._sources.held_words(path, words))}
