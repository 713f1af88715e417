"""What the reads of one part of a project need to know of the others. It is plain data.

Python and the native languages are analysed apart, but they share one environment.
"""

from collections.abc import Collection

from msgspec import Struct

from envvars_core.model.results import Step
from envvars_core.util.names import is_family


class PackageWrite(Struct, frozen=True):
    """A write that always replaces the value when a package is imported."""

    place: Step
    #: Whether the package may have imported its own modules by then.
    follows_own_imports: bool


class WriteFacts(Struct, frozen=True):
    """What a write means for the reads in other files."""

    #: These two are as in `Write`.
    is_at_top_level: bool
    supplies_default: bool
    #: Whether it always happens, with a value that no user chose.
    is_own_value: bool
    on_import: PackageWrite | None


class Shared(Struct, frozen=True):
    """By a variable's name."""

    #: The defaults that its reads give. Each name that is read is here.
    defaults: dict[str, set[str | None]] = {}
    writes: dict[str, list[WriteFacts]] = {}

    def about(self, names: Collection[str]) -> "Shared":
        """What it has on some names, and on the families, which may cover them."""
        return Shared(
            {name: texts for name, texts in self.defaults.items() if name in names or is_family(name)},
            {name: writes for name, writes in self.writes.items() if name in names},
        )
