"""From resolved lookups to reads: one for each name, place and phase, with its facts."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial

from envvars_core.model.results import Read
from envvars_core.scan import limits
from envvars_core.scan.infer.audience import is_own_value
from envvars_core.scan.infer.describe import Describer, UnphasedRead
from envvars_core.scan.infer.descriptions import with_descriptions
from envvars_core.scan.infer.guards import Guards
from envvars_core.scan.infer.overwrites import Overwrites
from envvars_core.scan.infer.phases import Phases, phases_in_sibling
from envvars_core.scan.infer.presets import with_preset
from envvars_core.scan.infer.required import Requirements
from envvars_core.scan.infer.sharing import Shared, WriteFacts
from envvars_core.scan.infer.standing import Standings, has_placeholder, with_checks
from envvars_core.scan.infer.timing import Timings
from envvars_core.scan.infer.usage import Usage
from envvars_core.scan.infer.writes import Write, Writes
from envvars_core.scan.lookups.environment import Environment
from envvars_core.scan.lookups.key_tests import KeyTest
from envvars_core.scan.lookups.resolved import BareRead, ResolvedLookup
from envvars_core.scan.resolve.background import Background
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.source.files import matcher
from envvars_core.util.records import replace


class Inference:
    """Call `describe`, then `reads`, then `close`. `shared` may be asked for at any time."""

    def __init__(
        self, evaluator: Evaluator, environment: Environment, hits: Iterable[ResolvedLookup]
    ) -> None:
        program, siblings = evaluator.program, evaluator.program.layout.siblings
        hits = [hit for hit in hits if hit.place.file.path not in siblings or phases_in_sibling(hit.place)]
        #: The names that some lookup asks for, unlike those that a loop only picks.
        self.looked_up = {hit.display_name or "" for hit in hits if not isinstance(hit.lookup, KeyTest)}
        self._evaluator = evaluator
        self._environment = environment
        self._usage = Usage(evaluator, environment.lookups)
        self._describer = Describer(self._usage, hits)
        self._by_name = _bare_reads(hits)
        self._bare = [read for reads in self._by_name.values() for read in reads]
        self._guards = Guards(evaluator, self._bare)
        self._described: list[UnphasedRead] = []
        self._others = Shared()
        is_long = (
            sum(read.place.file.language.has_modules for read in self._bare) >= limits.READS_WORTH_A_FORK
        )
        walks = partial(Timings, program, environment.lookups, self._bare)
        self._background = Background(program, walks, is_long=is_long, shares_parsers=True)
        self._timings = self._background.ask(Timings.of_all)

    def close(self) -> None:
        self._background.close()

    @cached_property
    def _writes(self) -> Writes:
        return Writes(self._evaluator, self._environment.mappings(), self._bare)

    @cached_property
    def _overwrites(self) -> Overwrites:
        return Overwrites(self._writes)

    @cached_property
    def shared(self) -> Shared:
        """What the reads in other languages need to know."""
        for name, reads in self._by_name.items():
            self._describer.try_out(name, reads)
        writes = {name: list(map(self._facts_of, self._writes.of(name))) for name in self._writes.names}
        return Shared(self._describer.defaults, writes)

    def _facts_of(self, write: Write) -> WriteFacts:
        return WriteFacts(
            is_at_top_level=write.is_at_top_level,
            supplies_default=write.supplies_default,
            is_own_value=is_own_value(self._evaluator, self._guards, write),
            on_import=self._overwrites.on_import(write),
        )

    def describe(self, others: Shared, comments: Sequence[str]) -> None:
        """Work out what each read shows by itself. `comments` is the setting of that name."""
        self._others = others
        described: list[UnphasedRead] = []
        for name, reads in self._by_name.items():
            described += self._describer.found(name, reads, others.defaults.get(name, set()))
        self._described = with_descriptions(described, matcher(comments))

    def reads(self) -> Iterator[tuple[str, Read]]:
        """Add what the code around each read shows: its standing, its phases, and whether it is required."""
        requirements = Requirements(self._evaluator, self._guards, self._writes, self._others)
        standings, phases = Standings(self._usage, self._writes), Phases(self._evaluator)
        ranked = with_checks([self._ranked(item, standings, requirements) for item in self._described])
        places = [(read.name, read.place) for read in self._bare]
        timings = dict(zip(places, self._timings(), strict=True))
        self._evaluator.program.sources.logs[-1].extend(self._background.log)
        for item in ranked:
            writes = [
                write for part in (self.shared, self._others) for write in part.writes.get(item.name, ())
            ]
            for read in phases.reads(item, timings[item.name, item.place]):
                if write := self._overwrites.before(item, read, writes):
                    read = replace(read, overwritten_at=write)
                yield item.name, requirements.judged(item, read)

    def _ranked(self, item: UnphasedRead, standings: Standings, requirements: Requirements) -> UnphasedRead:
        is_dependent = requirements.is_dependent(item)
        read = replace(
            item.read, standing=standings.of(item), in_bulk=item.in_bulk, is_dependent=is_dependent
        )
        read = with_preset(item, read, self._guards, self._writes)
        if has_placeholder(read):
            read = replace(read, default=None, default_source=None)
        return replace(item, read=read)


def _bare_reads(hits: Iterable[ResolvedLookup]) -> dict[str, list[BareRead]]:
    """The reads of each name, with the names sorted."""
    places: dict[str, dict[tuple[str, int], list[ResolvedLookup]]] = {}
    for hit in hits:
        if name := hit.display_name:
            places.setdefault(name, {}).setdefault((hit.place.file.path, hit.place.start), []).append(hit)
    return {name: [BareRead(name, own) for own in places[name].values()] for name in sorted(places)}
