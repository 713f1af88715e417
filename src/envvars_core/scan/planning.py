"""The first stage of a scan: each file's language and role. It does not load the resolver."""

import functools
import posixpath
from collections.abc import Collection, Mapping, Set
from typing import cast

import msgspec
from msgspec import structs

from envvars_core.model.results import Phase, ScanSettings
from envvars_core.scan.languages import LANGUAGES, MANIFESTS, language_of
from envvars_core.scan.project.layout import Layout, SavedLayout
from envvars_core.scan.project.meson import read_meson_files
from envvars_core.scan.project.modules import place_of
from envvars_core.scan.project.roles import VENDORED, Role
from envvars_core.scan.resolve.language import Language
from envvars_core.scan.source.cache import Basis
from envvars_core.scan.source.sources import Sources
from envvars_core.util.store import digest


def lay_out(
    sources: Sources,
    settings: ScanSettings,
    phases: Collection[Phase],
    vendored: Collection[str] = (),
    siblings: Mapping[str, Collection[str]] | None = None,
) -> tuple[dict[str, Language], Layout]:
    """Give each file its language and role. Only the files of `phases` will be searched.

    `siblings` has the modules of each project that `settings.uses` names, from that project's folder.
    """
    languages = {path: language for path in sources.paths if (language := language_of(path))}
    layout = Layout(sources, MANIFESTS, vendored)
    read_meson_files(layout)
    linkages = {language.linkage for language in languages.values()}
    for language in reversed(LANGUAGES):
        if language.linkage in linkages:
            language.assign_roles(layout)
    layout.apply(settings)
    if siblings and any(language.has_modules for language in languages.values()):
        from envvars_core.scan.languages.python.siblings import note_sibling_uses

        for folder, theirs in settings.uses:
            layout.add_sibling(folder, siblings[folder], theirs)
        note_sibling_uses(layout, phases)
    _choose_searched(languages, layout, phases)
    return languages, layout


def restore_layout(
    sources: Sources, basis: Basis, phases: Collection[Phase], vendored: Collection[str]
) -> tuple[dict[str, Language], Layout]:
    """What `lay_out` gave before, for a project without siblings. Its log must still hold."""
    languages = {path: language for path in sources.paths if (language := language_of(path))}
    role_of = functools.cache(_role_of)
    roles = {path: role_of(role) for path, role in basis.roles.items()}
    layout = Layout(sources, MANIFESTS, vendored, roles)
    layout.restore(msgspec.msgpack.decode(basis.saved_layout, type=SavedLayout))
    sources.logs[0] = basis.layout
    _choose_searched(languages, layout, phases)
    return languages, layout


def _role_of(text: str) -> Role:
    phase, _, reason = text.partition(" ")
    return Role(cast(Phase, phase), reason)


def _choose_searched(languages: dict[str, Language], layout: Layout, phases: Collection[Phase]) -> None:
    """Add the files from outside the project to `languages`, and start the next stage."""
    sources, linkages = layout.sources, {language.linkage for language in languages.values()}
    others = (path for path in (*layout.vendored, *layout.siblings) if path in layout.roles)
    languages |= {path: language for path in others if (language := language_of(path))}
    sources.searched = {language.linkage: [] for language in LANGUAGES if language.linkage in linkages}
    wanted = {*phases, VENDORED.phase}
    for path, language in languages.items():
        if layout.roles[path].phase in wanted:
            sources.searched[language.linkage].append(path)
    sources.next_stage()


def basis_of(layout: Layout) -> Basis:
    """What the cache keeps of a layout. The analysis, if it runs, adds its parts."""
    sources = layout.sources
    searched = {path: linkage for linkage, paths in sources.searched.items() for path in paths}
    saved = layout.save()
    structure = (
        sorted(path for path in layout.roles if not _is_plain_module(path, layout)),
        sorted({path.rpartition("/")[0] for path in searched}),
        sorted(layout.projects),
        sorted(layout.sibling_uses.items()),
        # The `phases` setting may match a new file that is not searched.
        structs.replace(saved, fixed=[path for path in saved.fixed if path in searched]),
    )
    return Basis(
        layout=sources.logs[0],
        parts={},
        searched=searched,
        roles={path: f"{role.phase} {role.reason}" for path, role in layout.roles.items()},
        structure=digest(ascii(structure).encode()),
        saved_layout=msgspec.msgpack.encode(saved),
        module_names=layout.modules.asked,
    )


def _is_plain_module(path: str, layout: Layout) -> bool:
    """Whether the analysis can come to a file only by a search, or by looking for a module of its name."""
    if not path.endswith(".py") or "__init__." in path:
        return False
    phase = layout.roles[path].phase
    if phase == "run":
        # A shipped module outside a package adds to the names of the project itself.
        return layout.modules.top_package(path.rpartition("/")[0]) is not None
    return phase != "build"


def is_alike(old: Basis, new: Basis) -> bool:
    """Whether an analysis cannot tell two layouts apart, other than by asking of the changed files."""
    if old.structure != new.structure:
        return False
    if any(old.roles.get(path, role) != role for path, role in new.roles.items()):
        return False
    return old.module_names.isdisjoint(_changed_names(old.roles.keys(), new.roles.keys()))


def _changed_names(before: Set[str], after: Set[str]) -> set[str]:
    """The names of the modules, and of the folders, that have come or gone."""
    names = {posixpath.basename(place_of(path)) for path in before ^ after}
    folders_before, folders_after = ({path.rpartition("/")[0] for path in paths} for paths in (before, after))
    return names.union(*[folder.split("/") for folder in folders_before ^ folders_after])
