"""From reads to a variable for each name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from envvars_core.model.merge import facts_of, merge_facts
from envvars_core.model.results import Read, Variable
from envvars_core.scan.infer.audience import Audience
from envvars_core.scan.infer.doubtful_flags import without_doubtful_flags
from envvars_core.scan.infer.sharing import Shared
from envvars_core.scan.resolve.program import Program
from envvars_core.util.records import replace


@dataclass(frozen=True)
class PartReads:
    """The finished reads of some languages, each with its name."""

    reads: list[tuple[str, Read]]
    #: The names that some lookup asks for, unlike those that a loop only picks.
    looked_up: set[str]
    shared: Shared


def variables_of(
    program: Program, parts: Sequence[PartReads], listed: Iterable[tuple[str, Read]]
) -> tuple[Variable, ...]:
    """`listed` are finished reads from data files."""
    in_code = [read for part in parts for read in part.reads]
    by_name: dict[str, list[Read]] = {}
    for name, read in (*in_code, *listed):
        by_name.setdefault(name, []).append(read)
    writes = {
        name: [write for part in parts for write in part.shared.writes.get(name, ())] for name in by_name
    }
    looked_up = {name for part in parts for name in part.looked_up}
    by_name = without_doubtful_flags(by_name, by_name.keys() & looked_up)
    audience = Audience(program, writes, by_name, picked={name for name, _ in in_code} - looked_up)
    return tuple(_variable(name, by_name[name], audience) for name in sorted(by_name))


def _variable(name: str, reads: list[Read], audience: Audience) -> Variable:
    if reason := audience.why_internal(name):
        reads = [replace(read, internal=reason) for read in reads]
    if audience.is_self_set(name):
        reads = [replace(read, required=False, required_when=None) for read in reads]
    reads = sorted(dict.fromkeys(reads), key=lambda read: (read.path, read.line, read.column, read.phase))
    return Variable(
        **facts_of(merge_facts(reads)),
        name=name,
        phases=tuple(sorted({read.phase for read in reads})),
        standard=audience.is_standard(name),
        reads=tuple(reads),
    )
