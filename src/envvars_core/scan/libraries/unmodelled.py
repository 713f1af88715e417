"""Libraries that read variables for their users, by rules that the scanner has no model of."""

from collections.abc import Iterator, Sequence

from envvars_core.model.results import Reader
from envvars_core.scan.libraries.finder import Finder
from envvars_core.scan.lookups.leftovers import Leftover
from envvars_core.scan.resolve.evaluate import Evaluator

#: By package: what a project uses of it to have variables read.
_READERS = {
    "configurations": ("values",),
    "confz": ("EnvSource",),
    "dataclass_wizard": ("EnvWizard",),
    "envier": ("En", "Env"),
    "environ": ("config",),
    "envparse": ("Env", "env"),
    "envyaml": ("EnvYAML",),
    "everett": ("manager.ConfigManager",),
    "typed_settings": ("EnvLoader", "default_loaders", "load"),
    "typenv": ("Env",),
}


def unmodelled_uses(evaluator: Evaluator, linkage: str, declared: Sequence[Reader]) -> Iterator[Leftover]:
    """In each file, the first use of each library that no `readers` entry describes."""
    finder, sources = Finder(evaluator), evaluator.program.sources
    described = {reader.function.partition(".")[0] for reader in declared}
    for package in sorted(_READERS.keys() - described):
        wanted = [f"{package}.{name}" for name in _READERS[package]]
        # The index knows an import by the last part of its module.
        keys = {f"<={package}", f"<{package}", *[f"<{name.split('.')[-2]}" for name in wanted]}
        importers = {path for key in keys for path in sources.importing(linkage, key)}
        for path in sorted(path for path in importers if sources.holds(path, package)):
            uses = [node for node in finder.imported([path], package, wanted) if node.file.path == path]
            if first := min(uses, key=lambda node: node.start, default=None):
                reason = f"{package} reads variables for its users, by rules that the scanner does not know"
                remedy = "list its functions under `readers`, or give each variable an entry with `read_by`"
                yield Leftover(first, first, reason, remedy)
