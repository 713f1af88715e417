"""From resolved lookups to a scan's result: a read for each name and place, a variable for each name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from envvars_core.model.merge import facts_of, merge_facts
from envvars_core.model.results import Read, ScanResult, Variable
from envvars_core.scan import limits
from envvars_core.scan.infer.audience import Audience
from envvars_core.scan.infer.describe import Describer, UnphasedRead
from envvars_core.scan.infer.descriptions import with_descriptions
from envvars_core.scan.infer.doubtful_flags import without_doubtful_flags
from envvars_core.scan.infer.guards import Guards
from envvars_core.scan.infer.overwrites import overwritten_at
from envvars_core.scan.infer.phases import Phases, phases_in_sibling
from envvars_core.scan.infer.presets import with_preset
from envvars_core.scan.infer.required import Requirements
from envvars_core.scan.infer.standing import Standings, has_placeholder, with_checks
from envvars_core.scan.infer.timing import Timing, find_timings
from envvars_core.scan.infer.usage import Usage
from envvars_core.scan.infer.writes import Writes
from envvars_core.scan.lookups.key_tests import KeyTest
from envvars_core.scan.lookups.lookup import Lookup
from envvars_core.scan.lookups.names import ResolvedLookup
from envvars_core.scan.lookups.resolved import BareRead
from envvars_core.scan.resolve.background import in_background
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.source.files import matcher


def describe_lookups(
    evaluator: Evaluator,
    lookups: dict[Node, Lookup],
    resolved: Iterable[ResolvedLookup],
    listed: Iterable[tuple[str, Read]] = (),
    mappings: Iterable[Node] = (),
    comments: Sequence[str] = (),
) -> ScanResult:
    """`listed` are finished reads from data files, and `mappings` the nodes that hold the environment."""
    siblings, usage = evaluator.program.layout.siblings, Usage(evaluator, lookups)
    results = [hit for hit in resolved if hit.place.file.path not in siblings or phases_in_sibling(hit.place)]
    describer = Describer(usage, results)
    places: dict[str, dict[tuple[str, int], list[ResolvedLookup]]] = {}
    for result in results:
        if name := result.display_name:
            place = result.place.file.path, result.place.start
            places.setdefault(name, {}).setdefault(place, []).append(result)
    bare = [BareRead(name, hits) for name in sorted(places) for hits in places[name].values()]
    program, is_long = evaluator.program, len(bare) >= limits.READS_WORTH_A_FORK
    with in_background(program, partial(find_timings, program, lookups, bare), is_long=is_long) as wait:
        unphased = with_descriptions(
            [read for name in sorted(places) for read in describer.found(name, places[name].values())],
            matcher(comments),
        )
        guards, writes = Guards(evaluator, unphased), Writes(evaluator, mappings, unphased)
        requirements = Requirements(evaluator, guards, writes)
        ranked = _ranked(unphased, usage, guards, writes, requirements)
        timings = {(read.name, read.place): timing for read, timing in zip(bare, wait(), strict=True)}
    by_name: dict[str, list[Read]] = {}
    for name, read in (*_phased(ranked, timings, Phases(evaluator), writes, requirements), *listed):
        by_name.setdefault(name, []).append(read)
    looked_up = {hit.display_name for hit in results if not isinstance(hit.lookup, KeyTest)}
    by_name = without_doubtful_flags(by_name, by_name.keys() & looked_up)
    audience = Audience(evaluator, guards, writes, by_name, picked=places.keys() - looked_up)
    return ScanResult(variables=tuple(_variable(name, by_name[name], audience) for name in sorted(by_name)))


def _ranked(
    unphased: Sequence[UnphasedRead], usage: Usage, guards: Guards, writes: Writes, requirements: Requirements
) -> list[UnphasedRead]:
    """Add what the code around each read shows: its standing, and what settles the unset case."""
    standings, ranked = Standings(usage, writes), []
    for item in unphased:
        is_dependent = requirements.is_dependent(item)
        read = replace(
            item.read, standing=standings.of(item), in_bulk=item.in_bulk, is_dependent=is_dependent
        )
        read = with_preset(item, read, guards, writes)
        if has_placeholder(read):
            read = replace(read, default=None, default_source=None)
        ranked.append(replace(item, read=read))
    return with_checks(ranked)


def _phased(
    ranked: Sequence[UnphasedRead],
    timings: Mapping[tuple[str, Node], Timing],
    phases: Phases,
    writes: Writes,
    requirements: Requirements,
) -> Iterator[tuple[str, Read]]:
    """A read for each phase, with whether it is required there."""
    for item in ranked:
        for read in phases.reads(item, timings[item.name, item.place]):
            if write := overwritten_at(item, read, writes):
                read = replace(read, overwritten_at=write)
            yield item.name, requirements.judged(item, read)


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
