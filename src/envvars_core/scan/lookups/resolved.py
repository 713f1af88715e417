"""The result of following a lookup: one name, and the call chain that supplies it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from envvars_core.scan import limits
from envvars_core.scan.lookups.lookup import Lookup
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import GAP, Frame, Value, Values

#: In a name, this is a function's answer for "none", which stands beside the numbers that it may give.
_NEGATIVE_NUMBER = re.compile(r"(?<=_)-\d+")


@dataclass(frozen=True, slots=True)
class ResolvedLookup:
    """One name that a lookup asks for. It has gaps where it stayed unknown."""

    lookup: Lookup
    frame: Frame | None
    name: Value
    #: The lookup, then each site on the way out. The last supplies the name.
    sites: tuple[Node, ...]
    #: All the names that the lookup asks for on this chain.
    siblings: Values = ()
    #: Why the name is not known, as a clause, where the code at `place` does not show it.
    reason: str | None = None

    @property
    def place(self) -> Node:
        return self.sites[-1]

    @property
    def is_name(self) -> bool:
        """Whether a variable could have this name. No system allows `=`, and `*` stands for a family."""
        name = str(self.name.data)
        if not name or "=" in name or "*" in name:
            return False
        return name != GAP or not self.lookup.signature.expands

    @property
    def display_name(self) -> str | None:
        """The name as it is reported. None if too little of it is known to make a family."""
        name = str(self.name.data)
        name = _NEGATIVE_NUMBER.sub(GAP, name) if "-" in name else name
        if GAP in name and sum(map(str.isalnum, name)) < limits.FAMILY_LETTERS:
            return None
        return name.replace(GAP, "*")


@dataclass(frozen=True, eq=False)
class BareRead:
    """One name at one place, with the lookups that ask for it there."""

    name: str
    hits: Sequence[ResolvedLookup]

    @property
    def place(self) -> Node:
        return self.hits[0].place
