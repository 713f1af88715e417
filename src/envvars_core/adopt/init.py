"""Writing a project's first registry from what its code reads and its docs already say."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from envvars_core.adopt.documents import find_documented, is_document, is_dotenv_example
from envvars_core.adopt.model import Documented, Kind
from envvars_core.adopt.prefixes import propose_prefixes
from envvars_core.adopt.relink import standing_alone
from envvars_core.atomic import write_atomically
from envvars_core.errors import EnvvarsError
from envvars_core.names import is_family, starred
from envvars_core.prose.convert import in_markup
from envvars_core.reference import Reference, build_reference
from envvars_core.registry.edit import NewEntry, propose_entries, render_registry
from envvars_core.registry.load import load_registry
from envvars_core.registry.model import Registry
from envvars_core.root import REGISTRY_FILE
from envvars_core.scan.api import scan_project
from envvars_core.scan.files import list_files

Format = Literal["markdown", "rst"]

_SAME_AS = re.compile(
    r"(\w+ ){0,2}(alias|synonym|same as|alternative|another name|fallback)\b[^\n]{0,60}", re.I
)


@dataclass(frozen=True, kw_only=True)
class Adoption:
    """What `init` found and wrote."""

    #: The project as it is with its new registry.
    reference: Reference
    entries: tuple[NewEntry, ...]
    #: The places in the docs that gave a description.
    taken: tuple[Documented, ...]
    #: Places that describe a name of the project's which nothing reads, and that gave no entry.
    passed_over: tuple[Documented, ...]
    #: The prefixes that would have been set, had the settings not been in `pyproject.toml`.
    prefixes_to_add: tuple[str, ...]


def adopt(
    root: Path, *, use_cache: bool = True, progress: Callable[[int, int], None] | None = None
) -> Adoption:
    """Write `envvars.toml`, which must not exist yet."""
    _refuse_to_overwrite(root)
    registry = load_registry(root)
    scan = scan_project(root, registry.settings.for_scan(), use_cache=use_cache, progress=progress)
    code = build_reference(root, registry, scan)
    prefixes = registry.settings.prefixes or propose_prefixes(code)

    documents = _documents(root, registry)
    found = _best_of_each(find_documented(root, documents), code)
    pages = [page for page in found if _deserves_entry(page, code)]
    markup = registry.settings.description_format if registry.settings_path else _format(pages, documents)
    entries, taken = _entries(build_reference(root, registry, scan, _but_same_as(pages, code)), pages, markup)

    settings: dict[str, str | Sequence[str]] = {"prefixes": prefixes} if prefixes else {}
    settings["description_format"] = markup
    text = render_registry(entries, None if registry.settings_path else settings)
    _refuse_to_overwrite(root)  # The scan may have taken a while.
    write_atomically(root / REGISTRY_FILE, text.encode())
    return Adoption(
        reference=build_reference(root, load_registry(root), scan),
        entries=tuple(entries),
        taken=tuple(taken),
        passed_over=tuple(
            page
            for page in found
            if not code.find(page.name)
            and page not in pages
            and (page.kind == "dotenv" or (page.name.startswith(prefixes) and not is_family(page.name)))
        ),
        prefixes_to_add=prefixes if registry.settings_path and not registry.settings.prefixes else (),
    )


def _refuse_to_overwrite(root: Path) -> None:
    if os.path.lexists(root / REGISTRY_FILE):
        raise EnvvarsError(
            f"{root / REGISTRY_FILE}: already exists, and `init` never overwrites it\n"
            "  help: `envvars check --fix` adds the entries that it lacks"
        )


def _documents(root: Path, registry: Registry) -> list[str]:
    # The usual `.env*` in a .gitignore hides the example file too, though that one is committed.
    examples = filter(is_dotenv_example, os.listdir(root))
    return sorted({*filter(is_document, list_files(root, registry.settings.for_scan())), *examples})


def _best_of_each(found: Sequence[Documented], code: Reference) -> list[Documented]:
    """One place for each name: the surest kind, and then the page that describes the most variables."""
    known = Counter(page.path for page in found if code.find(page.name))
    best: dict[str, Documented] = {}
    for page in sorted(
        found, key=lambda page: (not page.description, get_args(Kind).index(page.kind), -known[page.path])
    ):
        best.setdefault(starred(page.name), page)
    return list(best.values())


def _deserves_entry(page: Documented, code: Reference) -> bool:
    # The directive is about to be deleted, so its text must be kept even if nothing reads the name.
    if page.kind == "directive":
        return True
    entry = code.find(page.name)
    if entry is None or (is_family(page.name) and starred(page.name) != entry.name):
        return False
    if page.kind == "list" and (entry.standard or entry.description):
        return False  # A list may mention a name in passing.
    return page.description is not None or not entry.standard


def _but_same_as(pages: Sequence[Documented], code: Reference) -> list[Documented]:
    """Drop "Alias of X" where the code agrees, so that the name can become an alias of that entry."""

    def only_points_at_another(page: Documented) -> bool:
        text = page.description.text if page.description else ""
        return bool(_SAME_AS.fullmatch(text)) and any(
            page.name in entry.fallbacks and entry.name in text for entry in code.entries
        )

    return [replace(page, description=None) if only_points_at_another(page) else page for page in pages]


def _format(pages: Sequence[Documented], documents: Sequence[str]) -> Format:
    """The markup that needs the fewest conversions, or else the one that the docs are written in."""
    votes = Counter(page.description.markup for page in pages if page.description)
    if votes["rst"] != votes["markdown"]:
        return "rst" if votes["rst"] > votes["markdown"] else "markdown"
    suffixes = Counter(Path(path).suffix for path in documents)
    return "rst" if suffixes[".rst"] > suffixes[".md"] else "markdown"


def _entries(
    reference: Reference, pages: Sequence[Documented], markup: Format
) -> tuple[list[NewEntry], list[Documented]]:
    page_of = {starred(page.name): page for page in pages}
    names = {entry.name for entry in reference.entries if entry.page or not entry.standard}
    entries, taken = [], []
    for entry in propose_entries(reference, names):
        own = [page_of[name] for name in map(starred, (entry.name, *entry.aliases)) if name in page_of]
        entry = replace(entry, group=next((page.group for page in own if page.group), None))
        for page in own:
            if page.description:
                text = in_markup(standing_alone(reference.root, page.description), markup)
                entry = replace(entry, description=text, draft=None)
                taken.append(page)
                break
        entries.append(entry)
    return entries, taken
