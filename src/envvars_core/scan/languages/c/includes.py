"""What shipped code includes: headers in folders such as `tools`, and vendored ones that wrap a getter."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from envvars_core.scan import limits
from envvars_core.scan.project.layout import Layout
from envvars_core.scan.project.paths import FilesByName
from envvars_core.scan.project.roles import VENDORED, Role
from envvars_core.scan.resolve.language import Language

_INCLUDE = re.compile(rb'#[ \t]*(?:include|import)[ \t]*["<]([^">\n]+)')
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh", ".inc", ".inl", ".ipp", ".def")


def follow_includes(layout: Layout, language: Language) -> None:
    paths = [path for path in layout.sources.paths if path.lower().endswith(language.endings)]
    shipped = [path for path in paths if layout.roles[path].phase == "run"]
    if headers := set(filter(_is_header, filter(layout.may_be_product, paths))).difference(shipped):
        _ship_headers(layout, language.linkage, shipped, headers)
    if layout.vendored:
        for path in _vendored_wrappers(layout, shipped, language.markers):
            layout.roles[path] = VENDORED


def _includes(layout: Layout, path: str) -> list[str]:
    return [name.decode("utf-8", "replace") for name in _INCLUDE.findall(layout.sources.peek(path))]


def _is_header(path: str) -> bool:
    return path.lower().endswith(_HEADERS)


def _ship_headers(layout: Layout, linkage: str, shipped: list[str], headers: set[str]) -> None:
    # From outside its folder, a header is reached by a path with the folder's name: `"tools/log.h"`.
    folders = {posixpath.basename(posixpath.dirname(header)) for header in headers}
    pending = [path for path in shipped if layout.sources.held_words(path, sorted(folders))]
    for path in pending:
        for written in _includes(layout, path):
            header = layout.files.find(written, path) or ""
            is_meant = "/" in written or posixpath.dirname(header) == posixpath.dirname(path)
            if header in headers and is_meant:
                headers.remove(header)
                layout.roles[header] = Role("run", f"{path} includes it")
                pending.append(header)


def _vendored_wrappers(layout: Layout, shipped: list[str], markers: Sequence[str]) -> list[str]:
    """The vendored files within reach that hold a getter, and those that include one of them."""
    by_stem: dict[str, list[str]] = {}
    for path in layout.vendored:
        if not _is_header(path):
            by_stem.setdefault(_stem(path), []).append(path)
    wrappers: set[str] = set()
    for header, users in _within_reach(layout, shipped).items():
        for path in [header, *_nearest(header, by_stem.get(_stem(header), []))]:
            if any(layout.sources.holds(path, marker) for marker in markers):
                wrappers.update([path, header, *users])
    return sorted(wrappers)


def _within_reach(layout: Layout, shipped: list[str]) -> dict[str, list[str]]:
    """The vendored headers that shipped code reaches, each with the vendored files that include it."""
    files = FilesByName(layout.vendored, set())
    includers: dict[str, list[str]] = {}
    pending = list(shipped)
    for path in pending:
        for header in _included(layout, files, path):
            if header not in includers and len(includers) < limits.VENDORED_HEADERS:
                includers[header] = []
                pending.append(header)
            if header in includers and path not in layout.roles:
                includers[header].append(path)
    return includers


def _included(layout: Layout, vendored: FilesByName, path: str) -> Iterator[str]:
    for written in _includes(layout, path):
        if vendored.named(posixpath.basename(written)):
            is_own = path in layout.roles and layout.files.candidates(written, path)
            yield from [] if is_own else _nearest(path, vendored.candidates(written, path))


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _nearest(path: str, others: list[str]) -> list[str]:
    """The one of some files that shares most of its path with another, if there is any."""
    return sorted(others, key=lambda other: -len(posixpath.commonprefix([path, other])))[:1]
