"""Which files a Python file imports, without parsing it."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from envvars_core.scan.project.layout import Layout

_STATEMENT = re.compile(r"(?:from\s*([\w.]+)\s+)?c?import\b(\s*\([^()]*\)|(?:.*\\\r?\n)*[^;\n]*)")


def dotted_names(statements: bytes) -> Iterator[str]:
    """What the prescan's import statements import. `from a import b` gives `a.b`."""
    return (dotted for dotted, _, _ in _imported(statements))


def bound_names(statements: bytes) -> Iterator[tuple[str, str]]:
    """The names that import statements bind, each with what it stands for. `import a.b` binds `a` to `a`."""
    for dotted, name, alias in _imported(statements):
        first = name.partition(".")[0]
        yield (alias, dotted) if alias else (first, first if name == dotted else dotted)


def _imported(statements: bytes) -> Iterator[tuple[str, str, str]]:
    """Each item as a dotted name, as it is written, and its alias if it has one."""
    for package, items in _STATEMENT.findall(re.sub(r"#.*", "", statements.decode("utf-8", "replace"))):
        for item in items.strip("() \r\n").replace("\\", " ").split(","):
            if words := item.split():
                dotted = f"{package}.{words[0]}" if package.strip(".") else package + words[0]
                yield dotted, words[0], "".join(words[2:3])


class Imports:
    """The edges from each file to those that it imports."""

    def __init__(self, layout: Layout) -> None:
        self._sources = layout.sources
        self._modules = layout.modules
        self.of = cache(self._of)
        self._spaced = cache(lambda words: " ".join(sorted(words)))

    def likely(self, path: str, words: frozenset[str]) -> list[str]:
        """The files that a file seems to import by a name with one of some words. It is not opened."""
        statements = self._sources.imports_naming(path, self._spaced(words))
        names = dotted_names(statements) if statements else ()
        return self.files((name for name in names if not words.isdisjoint(name.split("."))), path)

    def _of(self, path: str, *, at_import: bool = False) -> list[str]:
        """The files that a file imports, leaving out what only stands in its strings and comments."""
        statements = self._sources.real_imports(path, at_import=at_import)
        dynamic = [] if at_import else self._sources.dynamic_imports(path)
        return self.files([*dotted_names(statements), *dynamic], path)

    def note_path_edits(self, path: str) -> None:
        """Let a script import from the folders that it puts on `sys.path`."""
        self._modules.added_folders[path] = set(self._sources.path_words(path))
        self.of.cache_clear()

    def files(self, names: Iterable[str], importer: str) -> list[str]:
        """The files that run when some dotted names are imported. Each module precedes its packages."""
        return [file for name in names if name for file in self._modules.imported_files(name, importer)]
