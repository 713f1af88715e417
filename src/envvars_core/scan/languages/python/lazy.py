"""Packages that import their names on first use, so that no import statement says where a name is from.

    __getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

However it is written, such a package gives a function or class that one of its modules defines.
"""

import posixpath
import re
from collections.abc import Collection
from functools import cache

from envvars_core.scan import limits
from envvars_core.scan.project.modules import Module
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.program import Program


class LazyPackages:
    """Tells which packages are lazy, and what they give for a name."""

    def __init__(self, program: Program, linkage: str) -> None:
        self._program = program
        self._linkage = linkage
        self._modules = program.layout.modules
        self._is_lazy = cache(self._find_is_lazy)

    def _find_is_lazy(self, path: str) -> bool:
        if not posixpath.basename(path).startswith("__init__."):
            return False
        return bool(self._program.sources.held_words(path, ("__getattr__", "sys.modules[__name__]")))

    def _may_give(self, package: str, names: Collection[str]) -> bool:
        """A lazy package lists its names, unless it has them in a stub."""
        if not self._is_lazy(package):
            return False
        return bool(self._program.sources.held_words(package, ["attach_stub", *sorted(names)]))

    def around(self, path: str, names: Collection[str]) -> list[str]:
        """The `__init__.py` of each lazy package that may give one of a file's names."""
        files, folder = [], posixpath.dirname(path)
        while folder in self._modules.packages and folder:
            files += self._modules.files.get(folder, [])[:1]
            folder = posixpath.dirname(folder)
        return [file for file in files if file != path and self._may_give(file, names)]

    def definitions(self, package: str, name: str) -> list[Node]:
        """The only function or class of a name in a package, which is given by its `__init__.py`."""
        folder = posixpath.dirname(package)
        if self._modules.child(Module((folder,)), name) or not self._may_give(package, [name]):
            return []
        sources = self._program.sources
        paths = sources.search(
            self._linkage, [f"def {name}", f"class {name}"], f"{folder}/" if folder else ""
        )
        if len(paths) > limits.RARE_ATTRIBUTE_FILES:
            return []
        outermost = re.compile(rf"^(?:async +)?(?:def|class) {re.escape(name)}\b".encode(), re.MULTILINE)
        defining = [path for path in paths if outermost.search(sources.peek(path))]
        definition = self._program.file(defining[0]).names.value(name) if len(defining) == 1 else None
        return [definition] if definition else []
