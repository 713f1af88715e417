"""Scan a project. Each stage is imported and run only if the cache cannot answer for it."""

import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, get_args

from msgspec import structs

from envvars_core.errors import EnvvarsError
from envvars_core.model.results import PRODUCT_PHASES, Phase, ScanResult, ScanSettings
from envvars_core.scan.ir.interpreter import is_dedicated
from envvars_core.scan.languages import is_source, language_of
from envvars_core.scan.languages.c import C
from envvars_core.scan.project.modules import is_module
from envvars_core.scan.resolve.language import Language
from envvars_core.scan.source.cache import Basis, ScanCache, StoredPart, stamp
from envvars_core.scan.source.files import Listing
from envvars_core.scan.source.sources import Sources

if TYPE_CHECKING:
    from envvars_core.scan.ir.parsers import Parsers
    from envvars_core.scan.project.layout import Layout

Progress = Callable[[int, int], None]
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class _Request:
    """All that a fresh scan needs, in a form that can go to another process."""

    root: Path
    settings: ScanSettings
    phases: tuple[Phase, ...]
    paths: dict[str, str]
    vendored: dict[str, str]
    siblings: dict[str, dict[str, str]]
    cache: ScanCache | None
    #: The stored parts that still hold. None unless the edits leave the stored layout as it is.
    held: dict[str, StoredPart] | None
    workers: int = 1


def scan_project(
    root: Path,
    settings: ScanSettings,
    *,
    all_phases: bool = False,
    use_cache: bool = True,
    progress: Progress | None = None,
    listing: Listing | None = None,
) -> ScanResult:
    """Find every read under a root. `progress` gets the chunks parsed so far, and those asked for."""
    listing, root = listing or Listing(root, settings), root.absolute()
    paths = source_stamps(listing, stamped=use_cache)
    used = {folder: Listing(root / folder, theirs).files for folder, theirs in settings.uses}
    siblings = {folder: _stamps(files, is_module, stamped=use_cache) for folder, files in used.items()}
    vendored = {}
    # Only C calls into vendored code, which can be huge. A sibling's C is followed in the same way.
    if any(map(_is_c, paths)):
        vendored = _stamps({**listing.vendored, **_from_root(used)}, _is_c, stamped=use_cache)
    # A table has no stamp, so its content is compared.
    stamps = paths | vendored | _from_root(siblings) | {table.file: "" for table in settings.tables}
    phases = get_args(Phase) if all_phases else tuple(sorted(PRODUCT_PHASES))
    cache = ScanCache(root, (settings, phases), stamps) if use_cache else None
    if cache and cache.result and not cache.changed:
        result = cache.result
    else:
        held = _held_parts(cache, settings) if cache else None
        request = _Request(root, settings, phases, paths, vendored, siblings, cache, held)
        result = _confirmed_result(cache, held) or _run(request, progress)
    own_problems = [problem for problem in result.problems if problem.path not in vendored]
    problems = sorted((*own_problems, *listing.problems), key=lambda problem: problem.path)
    return replace(result, problems=tuple(problems))


def source_stamps(listing: Listing, *, stamped: bool = True) -> dict[str, str]:
    """The project's source files and manifests, sorted, each with its stamp if it is wanted."""
    return _stamps(listing.files, is_source, stamped=stamped)


def _stamps(
    entries: Mapping[str, os.DirEntry[str]], is_wanted: Callable[[str], bool], *, stamped: bool
) -> dict[str, str]:
    now = time.time_ns()
    return {path: stamp(entries[path], now) if stamped else "" for path in sorted(filter(is_wanted, entries))}


def _from_root(by_folder: Mapping[str, Mapping[str, _Value]]) -> dict[str, _Value]:
    return {f"{folder}/{path}": value for folder, files in by_folder.items() for path, value in files.items()}


def _is_c(path: str) -> bool:
    return path.lower().endswith(C.endings)


def _held_parts(cache: ScanCache, settings: ScanSettings) -> dict[str, StoredPart] | None:
    """The stored parts that would not notice what has changed. None if the layout would."""
    basis = cache.basis
    if not basis:
        return None
    # The `phases` setting may match one file of a folder and not the next.
    if cache.added_or_removed and (settings.phases or not cache.takes_in_tests(basis)):
        return None
    return cache.parts_that_hold(basis.searched) if cache.still_holds(basis.layout, basis.searched) else None


def _confirmed_result(cache: ScanCache | None, held: dict[str, StoredPart] | None) -> ScanResult | None:
    """The stored result, if all its parts hold."""
    if not cache or not cache.basis or held is None or held.keys() != cache.basis.parts.keys():
        return None
    cache.confirm(cache.basis)
    return cache.result


def _run(request: _Request, progress: Progress | None) -> ScanResult:
    """The analysis needs interpreter settings that another program's process must not be given."""
    from envvars_core.scan.ir import workers

    request = replace(request, workers=workers.most_workers())
    if is_dedicated():
        return _scan(request, progress)
    for result in workers.run_in_worker(_scan, [request]):
        return result
    raise EnvvarsError(
        f"{request.root}: the scan's process died\n  help: run `envvars scan` there to see why"
    )


def _scan(request: _Request, progress: Progress | None = None) -> ScanResult:
    cache = request.cache
    stored = cache.basis if cache else None
    # Under a new layout the stored analysis may still hold, and then no parser is needed.
    parsers = None if stored and request.held is None else _start_parsers(request, progress)
    languages, layout, basis = _plan(request)
    sources = layout.sources
    if cache and cache.result and stored and basis and basis.parts.keys() == stored.parts.keys():
        cache.keep(cache.result, basis)
        return cache.result

    parsers = parsers or _start_parsers(request, progress)
    from envvars_core.scan.analysis import Analysis
    from envvars_core.scan.resolve.program import Program

    program = Program(sources, languages, layout, parsers)
    analysis = Analysis(program, request.settings, request.phases, basis.parts if basis else {})
    result = analysis.run()
    if cache and basis:
        if parsers.answers.are_worth_storing:
            cache.chunks.save(parsers.answers.used)
        cache.chunks.remove_old_neighbours()
        # A file that could not be read, or a crash, may well be fine next time.
        if not parsers.crashed and not sources.problems:
            with suppress(UnicodeError):
                cache.keep(result, structs.replace(basis, parts=analysis.parts_to_store()))
    return result


def _plan(request: _Request) -> tuple[dict[str, Language], "Layout", Basis | None]:
    """The layout, and for the cache its basis, with the stored parts that hold under it."""
    from envvars_core.scan import planning

    cache = request.cache
    stored = cache.basis if cache else None
    sources = Sources(request.root, request.paths, cache.earlier() if cache else None)
    if stored and request.held is not None and not request.siblings:
        languages, layout = planning.restore_layout(sources, stored, request.phases, request.vendored)
        layout.modules.asked |= stored.module_names
        return (
            languages,
            layout,
            structs.replace(stored, parts=request.held, module_names=layout.modules.asked),
        )
    languages, layout = planning.lay_out(
        sources, request.settings, request.phases, request.vendored, request.siblings
    )
    if not cache:
        return languages, layout, None
    basis = planning.basis_of(layout)
    if stored and not sources.problems and planning.is_alike(stored, basis):
        basis.parts = cache.parts_that_hold(basis.searched)
        basis.module_names |= stored.module_names
    return languages, layout, basis


def _start_parsers(request: _Request, progress: Progress | None) -> "Parsers":
    from envvars_core.scan.ir.answers import Answers
    from envvars_core.scan.ir.parsers import Parsers

    known = (request.cache.chunks.load() or {}) if request.cache else None
    parsers = Parsers(Answers(known), request.workers, progress)
    # A strict parser is slow to import. Have that done while the analysis is loaded and files are searched.
    unparsed = request.cache.changed if request.cache and known else request.paths
    strict = (language for language in map(language_of, unparsed) if language and language.is_strict)
    if language := next(strict, None):
        parsers.warm_up(language, len(unparsed))
    return parsers
