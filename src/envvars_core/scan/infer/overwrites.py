"""Whether a read can never see a user's value, because the project has always replaced it by then."""

import re
from collections.abc import Iterable
from functools import cache

from envvars_core.model.results import Read, Step
from envvars_core.scan.infer.describe import UnphasedRead
from envvars_core.scan.infer.sharing import PackageWrite, WriteFacts
from envvars_core.scan.infer.writes import Write, Writes
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.program import File


class Overwrites:
    """Finds the writes that are sure to have happened before a read."""

    def __init__(self, writes: Writes) -> None:
        self._writes = writes
        self._first_own_import = cache(_find_first_own_import)

    def before(self, unphased: UnphasedRead, read: Read, anywhere: Iterable[WriteFacts]) -> Step | None:
        """`anywhere` are the writes of the variable in all languages."""
        place = unphased.place
        for write in self._writes.of(unphased.name):
            is_earlier = _precedes(write, place) or _precedes_function(write, place, read)
            if is_earlier and self._replaces(write):
                return _step(write.node)
        packages = (write.on_import for write in anywhere if write.on_import)
        return next((write.place for write in packages if _is_imported_first(write, read)), None)

    def on_import(self, write: Write) -> PackageWrite | None:
        """A write, if it always happens at the top of a package."""
        node = write.node
        if node.file.path.endswith("/__init__.py") and _always_runs(node) and self._replaces(write):
            return PackageWrite(_step(node), self._first_own_import(node.file) <= node.start)
        return None

    def _replaces(self, write: Write) -> bool:
        return not write.in_copy and not write.keeps_existing and _has_one_name(write, self._writes)


def _step(node: Node) -> Step:
    line = node.file.position(node.start)[0]
    return Step(path=node.file.path, line=line, code=node.file.line(line).strip())


def _has_one_name(write: Write, writes: Writes) -> bool:
    """A helper that sets any of several names may never be called with this one."""
    return not write.value or all(len(names) < 2 for names, _ in writes.storing(write.node, write.value))


def _conditions(node: Node) -> set[Node]:
    return {guard for guard in node.guards() if guard.condition.op is not Op.WITHIN}


def _precedes(write: Write, place: Node) -> bool:
    """Whether both are in one function or at the top of one file, with no way around the write."""
    node = write.node
    if node.file is not place.file or node.scope.function is not place.scope.function:
        return False
    end = max(node.end, write.value.end if write.value else 0)
    return end <= place.start and _conditions(node) <= _conditions(place)


def _always_runs(node: Node) -> bool:
    return not node.scope.function and not _conditions(node)


def _precedes_function(write: Write, place: Node, read: Read) -> bool:
    """Whether the write is at the top of a module, and the read in a function that runs after it."""
    node = write.node
    if node.file is not place.file or not place.scope.function or not _always_runs(node):
        return False
    # A function that stands above the write may be called above it, too.
    is_called_later = read.phase == "run" and not read.at_import
    return is_called_later or node.end <= place.scope.start


def _is_imported_first(write: PackageWrite, read: Read) -> bool:
    """Whether the read is in another file of the package, and cannot run before the write."""
    is_inside = read.path.startswith(write.place.path.removesuffix("__init__.py"))
    if not is_inside or read.path == write.place.path or read.phase != "run":
        return False
    return not (read.at_import and write.follows_own_imports)


def _find_first_own_import(package: File) -> int:
    """From which offset on a package's `__init__.py` may have imported one of its own modules."""
    name = re.escape(package.path.split("/")[-2])
    match = re.search(rf"^\s*(?:from\s+\.|(?:from|import)\s[^\n]*?\b{name}\b)", package.text, re.MULTILINE)
    return match.end() if match else len(package.text)
