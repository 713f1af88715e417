"""Find the file that a script or manifest means, where only the end of its path is known."""

import posixpath
from collections.abc import Iterable


class FilesByName:
    """Some of the project's files, by their last part."""

    def __init__(self, paths: Iterable[str], asked: set[str]) -> None:
        """`asked` gathers the names that are looked up, without their endings."""
        self._asked = asked
        self._paths: dict[str, list[str]] = {}
        for path in paths:
            self._paths.setdefault(path.rpartition("/")[2], []).append(path)

    def named(self, name: str) -> list[str]:
        self._asked.add(name.partition(".")[0])
        return self._paths.get(name, [])

    def candidates(self, written: str, near: str) -> list[str]:
        """The files that a path in `near` may mean: the one beside it, else those below it, else any."""
        written = written.replace("\\", "/")
        named = self.named(written.rstrip("/").rpartition("/")[2])
        if not named:
            return []
        folder = posixpath.dirname(near)
        tail = "/".join(part for part in written.split("/") if part not in ("", ".", ".."))
        beside = posixpath.normpath(posixpath.join(folder, written.lstrip("/")))
        if beside in named:
            return [beside]
        matches = [path for path in named if f"/{path}".endswith(f"/{tail}")]
        return [path for path in matches if path.startswith(folder + "/")] or matches

    def find(self, written: str, near: str) -> str | None:
        """The file that a path in `near` means, if only one fits."""
        candidates = self.candidates(written, near)
        return candidates[0] if len(candidates) == 1 else None
