"""Which files can use a Python module's names, going by an index of their import statements.

Without it, every name that turns up would cost a search through the whole project.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from envvars_core.scan.project.modules import place_of
from envvars_core.scan.python import glance
from envvars_core.scan.sources import Search, Sources, encode, words_in


class Importers:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.keys = cache(self._keys)
        self.importing_whole = cache(self._importing_whole)
        self._holders = cache(lambda key: self.having([key]))
        self._attributes = cache(self._find_attributes)

    @cached_property
    def _index(self) -> dict[bytes, list[str]]:
        sources, index = self._sources, defaultdict(list)
        paths = sources.searched.get("python", [])
        folders = {path.rpartition("/")[0] for path in paths}
        own = {b"=" + encode(part) for folder in folders for part in folder.split("/")}
        for path in paths:
            keys = glance.import_keys(sources.imports(path))
            for package in keys & own:
                keys |= glance.modules_reached(sources.peek(path), package[1:])
            for key in keys:
                index[key].append(path)
        return index

    def prepare(self) -> None:
        """Build the index now, and not when it is first needed."""
        self.having([""])

    def having(self, keys: Iterable[str]) -> set[str]:
        """The files that have one of some `glance.import_keys`."""
        return {path for key in keys for path in self._index.get(encode(key), ())}

    def _keys(self, path: str) -> tuple[str, ...]:
        """Import keys, one of which any file has that can reach this one's names."""
        keys, pending = set(), [path]
        while pending:
            each = pending.pop()
            *packages, stem = place_of(each).split("/")
            if f"*{stem}" not in keys:
                # `import pkg` reaches `pkg.module.name`, and `from . import name` names no package.
                keys |= {stem, f"*{stem}", *[f"={package}" for package in packages]}
                keys |= {".", "*"} if "__init__." in each else set()
                pending += self.having([f"*{stem}"])
        return tuple(sorted(keys))

    def _candidates(self, keys: Sequence[str], words: Iterable[str]) -> tuple[set[str], set[str], set[str]]:
        """The files that import one of the words, those that import a module itself, and all its names."""
        stems = [key for key in keys if key[:1] not in "*="]
        by_name = self.having(words)
        named = {path for stem in stems for path in by_name & self._holders(stem)}
        whole = {path for stem in stems for path in self.importing_whole(stem)}
        return named, whole, self.having(key for key in keys if key[:1] == "*")

    def _importing_whole(self, stem: str) -> set[str]:
        """The files that have a module itself at hand."""
        found = {
            p for p in self._holders(stem) if glance.imports_itself(self._sources.imports(p), encode(stem))
        }
        return found | self.having([f"@{stem}"])

    def holding(self, path: str, words: Iterable[str]) -> dict[str, list[str]]:
        """The files that hold one of some words, and may have it from a module."""
        search = Search("python", tuple(sorted(words)), self.keys(path))
        named, whole, starred = self._candidates(self.keys(path), search.words)
        return self._sources.run(search, sorted(named | whole | starred))

    def taking(self, path: str, words: Iterable[str]) -> dict[str, list[str]]:
        """Like `holding`, but at a glance, and for any number of words."""
        sources, keys = self._sources, self.keys(path)
        wanted = {encode(word): word for word in words}
        search = Search("python", tuple(sorted(wanted.values())), keys)
        named, whole, starred = self._candidates(keys, search.words)
        stem, found = encode(place_of(path).rpartition("/")[2]), {}
        for other in sorted(named | whole | starred):
            seen = set(glance.words(sources.imports(other))) if other in named else set()
            seen |= self._attributes(other, stem) if other in whole else set()
            taken = {wanted[word] for word in seen.intersection(wanted)}
            found[other] = sorted(
                taken.union(words_in(sources.peek(other), search.words) if other in starred else ())
            )
        return sources.note_glance(search, found)

    def _find_attributes(self, path: str, module: bytes) -> set[bytes]:
        return glance.attributes_of(self._sources.peek(path), self._sources.imports(path), module)

    def calling(self, path: str, methods: Iterable[str], most: int) -> dict[str, list[str]]:
        """The importers of a module that hold some methods' names, unless there are more than `most`."""
        keys = tuple(key for key in self.keys(path) if key[:1] != "=")
        search, paths = Search("python", tuple(sorted(methods)), keys), sorted(self.having(keys))
        found = (
            {p: words_in(self._sources.peek(p), search.words) for p in paths} if len(paths) <= most else {}
        )
        return self._sources.note_glance(search, found)
