"""Libraries that read the environment on a project's behalf. A new one needs a line in `_LIBRARIES`."""

from collections.abc import Callable, Iterable, Sequence

from envvars_core.model.results import Reader
from envvars_core.scan.libraries import (
    click,
    click_prefix,
    configargparse,
    decouple,
    django_environ,
    environs,
    names_only,
    pydantic,
    starlette,
)
from envvars_core.scan.libraries.declared import Declared
from envvars_core.scan.libraries.finder import Finder
from envvars_core.scan.lookups.finder import LookupFinder
from envvars_core.scan.lookups.lookup import Lookup
from envvars_core.scan.resolve.graph import Node

#: The languages whose files can use these libraries.
LINKAGE = "python"

#: By marker: a whole word that is in some file of any project that reads through the library. Each
#: is sought in the bytes of every file, so they are few and rare. The function gets the files that
#: hold it. Where two give a lookup for one node, the later one counts.
_LIBRARIES: dict[str, Callable[[Finder, list[str]], Iterable[Lookup]]] = {
    "envvar": click.lookups,
    "auto_envvar_prefix": click_prefix.lookups,
    "BaseSettings": pydantic.lookups,
    "environs": environs.lookups,
    "environ": django_environ.lookups,
    "decouple": decouple.lookups,
    "configargparse": configargparse.lookups,
    "starlette.config": starlette.lookups,
    **names_only.LIBRARIES,
}
MARKERS = tuple(_LIBRARIES)


def follow_libraries(scan: LookupFinder) -> None:
    program, finder = scan.evaluator.program, Finder(scan.evaluator)
    marked = {
        path: words for path, words in scan.marked.items() if program.languages[path].linkage == LINKAGE
    }
    lookups: dict[Node, Lookup] = {}
    for marker, find_lookups in _LIBRARIES.items():
        if paths := [path for path, words in marked.items() if marker in words]:
            with program.within_limits(program.file(paths[0])):
                lookups |= {lookup.node: lookup for lookup in find_lookups(finder, paths)}
    for node, lookup in lookups.items():
        scan.environment.lookups.setdefault(node, lookup)


def follow_declared_readers(scan: LookupFinder, readers: Sequence[Reader]) -> list[Reader]:
    """Follow the entries of the `readers` setting that have dotted names. Return those that match."""
    declared, matched = Declared(Finder(scan.evaluator)), []
    for reader in readers:
        if "." in reader.function:
            callees = list(declared.callees(reader))
            matched += [reader] if callees else []
            for node, signature in callees:
                scan.environment.follow(node, signature)
    scan.declared |= declared.scopes
    return matched
