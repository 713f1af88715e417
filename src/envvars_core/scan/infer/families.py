"""What the read of a family means for those of its members that are also read by name."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from envvars_core.model.results import Read, Spelling
from envvars_core.util.names import covers, is_family


def without_doubtful_flags(
    reads: Mapping[str, list[Read]], looked_up: Collection[str]
) -> dict[str, list[Read]]:
    """`if "APP_KEY" in environ` makes no flag of a variable whose value `environ[f"APP_{name}"]` may use."""
    families = [
        name for name in sorted(looked_up) if _is_narrow_family(name) and any(map(_uses_value, reads[name]))
    ]
    settled = dict(reads)
    for name, own in reads.items():
        if all(read.type == "flag" for read in own):
            phases = {read.phase for read in own}
            covering = (family for family in families if covers(family, name))
            for family in covering:
                if any(_uses_value(read) and read.phase in phases for read in reads[family]):
                    settled[name] = [_in_doubt(read, family) for read in own]
                    break
    return settled


def _is_narrow_family(name: str) -> bool:
    """A project's bare prefix covers every variable that it has, and so says nothing of one."""
    return is_family(name) and len(re.findall(r"[^\W_]+", name)) > 1


def _uses_value(read: Read) -> bool:
    return read.standing == "configures" and read.type != "flag"


def _in_doubt(read: Read, family: str) -> Read:
    return replace(
        read,
        type="str",
        spelling=Spelling(empty_is_unset=read.spelling.empty_is_unset),
        unknown={**read.unknown, "type": f"the read of {family} may use its value"},
        evidence=tuple(item for item in read.evidence if item.fact != "type"),
    )
