"""Turn resolved lookups into reads: one for each name at each place, with all that its lookups show."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field

from envvars_core.model.results import Evidence, Read, Spelling, Step
from envvars_core.scan import limits
from envvars_core.scan.infer import choices, defaults, fallbacks, spelling, value_types
from envvars_core.scan.infer.choices import Choices
from envvars_core.scan.infer.defaults import Default, as_typed
from envvars_core.scan.infer.flags import flags_defaulting_to
from envvars_core.scan.infer.probe.budget import WrapperBudget
from envvars_core.scan.infer.probe.context import Context
from envvars_core.scan.infer.probe.control import with_callers
from envvars_core.scan.infer.probe.terms import is_known
from envvars_core.scan.infer.probe.trials import STRANGER, Trials
from envvars_core.scan.infer.replacements import replacement
from envvars_core.scan.infer.usage import Usage
from envvars_core.scan.infer.value_types import Typing
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.lookup import Details
from envvars_core.scan.lookups.names import ResolvedLookup
from envvars_core.scan.lookups.resolved import BareRead
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import Thunk
from envvars_core.util.records import replace

__all__ = ["Describer", "UnphasedRead", "as_typed"]

_TOO_INVOLVED = "the code that uses the value is too involved to follow"


@dataclass(frozen=True)
class UnphasedRead(BareRead):
    """A read whose phase is still to be settled, with the hits that it sums up."""

    read: Read
    #: Where leaving the variable unset raises, if the read is required.
    raises_at: tuple[Thunk, ...] = ()
    #: If it only declares the variable, the calls that read it.
    read_by: tuple[Node, ...] = ()

    @property
    def in_bulk(self) -> bool:
        """Whether it is one of many in a loop, which mostly only logs them or passes them on."""
        return len(self.hits[0].siblings) > limits.BULK_NAMES


@dataclass
class _Finding:
    """What one lookup shows."""

    hit: ResolvedLookup
    details: Details = field(default_factory=Details)
    typing: Typing = field(default_factory=Typing)
    default: Default = field(default_factory=Default)
    choices: Choices = field(default_factory=Choices)
    fallbacks: dict[str, Node] = field(default_factory=dict)
    raises_at: tuple[Thunk, ...] = ()
    #: Its runs, if they show what any text does. A library's parsing they do not.
    trials: Trials | None = None
    unknown: dict[str, str] = field(default_factory=dict)

    @property
    def rank(self) -> tuple[bool, ...]:
        """A class may offer the raw text and a test besides the setting, which then says the most."""
        has_default = self.default != Default()
        is_typed = self.typing.type not in ("str", "flag")
        is_compared = self.typing.type == "str" and bool(self.typing.evidence)
        # Of a wrapper's branches for each system, that for Windows is mostly too involved to give the text.
        has_text = self.default.text is not None
        is_test, is_flag = self.hit.lookup.signature.tests, self.typing.type == "flag"
        return not is_test, is_typed, has_default, is_compared, has_text, not is_flag


class Describer:
    """Infers each read's type, default and the like."""

    def __init__(self, usage: Usage, hits: Sequence[ResolvedLookup]) -> None:
        functions = {site.scope.function for hit in hits if len(hit.sites) > 1 for site in hit.sites[:-1]}
        self._context = Context(
            usage, {function.name for function in functions if function and function.name}
        )
        self._budget = WrapperBudget(hits)
        #: For each name that has been tried, the defaults that its reads give.
        self.defaults: dict[str, set[str | None]] = {}
        self._tried: dict[BareRead, list[_Finding]] = {}

    def try_out(self, name: str, reads: Sequence[BareRead]) -> None:
        """Run the trials of one name's reads, unless that has been done."""
        if name not in self.defaults:
            self._tried |= {read: self._findings(read.hits) for read in reads}
            self.defaults[name] = {finding.default.text for read in reads for finding in self._tried[read]}

    def found(self, name: str, reads: Sequence[BareRead], others: Set[str | None]) -> list[UnphasedRead]:
        """The reads of one name. `others` are the defaults that its reads in other languages give."""
        self.try_out(name, reads)
        offered = self.defaults[name] | others
        texts = sorted(filter(None, offered)) if len(offered) <= limits.OFFERED_DEFAULTS else []
        return [_summed_up(name, read.hits, self._tried.pop(read), texts) for read in reads]

    def _findings(self, hits: Sequence[ResolvedLookup]) -> list[_Finding]:
        """A name that comes by many call chains is described by the shortest to each lookup."""
        nearest = {hit.lookup: hit for hit in sorted(hits, key=lambda hit: len(hit.sites))[::-1]}
        return [self._infer(hit) for hit in hits if nearest[hit.lookup] is hit]

    def _infer(self, hit: ResolvedLookup) -> _Finding:
        finding, evaluator = _Finding(hit), self._context.evaluator
        try:
            finding.details = hit.lookup.details(evaluator, hit.frame, str(hit.name.data), hit.name.branches)
            if finding.details.has_default and not hit.lookup.signature.expands and self._runs(hit):
                self._try(finding)
        except (limits.LimitError, RecursionError):
            open_facts = ["choices"] if finding.typing.evidence else ["type", "choices", "fallbacks"]
            finding.unknown = dict.fromkeys(open_facts, _TOO_INVOLVED)
            finding.default = defaults.literal(hit) or Default(unknown=_TOO_INVOLVED)
        _overrule(finding)
        if finding.trials:
            # A finding may have to wait for the defaults of the other languages.
            finding.trials.forget_all_but_unset()
        return finding

    def _try(self, finding: _Finding) -> None:
        if not self._budget.allows(finding.hit):
            raise limits.LimitError
        trials = Trials(self._context, finding.hit)
        try:
            _probe(finding, trials)
        finally:
            self._budget.spend(finding.hit, trials.steps)

    def _runs(self, hit: ResolvedLookup) -> bool:
        """A wrapper's arguments may rule one of its lookups out."""
        sites = with_callers(Thunk(hit.lookup.node, hit.frame))
        return all(self._context.evaluator.conditions.may_run(site, hit.name.branches) for site in sites)


def _summed_up(
    name: str, hits: Sequence[ResolvedLookup], findings: Sequence[_Finding], offered: Sequence[str]
) -> UnphasedRead:
    """`offered` are the defaults that the reads of the name give."""
    best = max(findings, key=lambda finding: finding.rank)
    others = {other: node for finding in findings for other, node in finding.fallbacks.items()}
    others.pop(name, None)
    raises_at = () if others else _where_required(findings)
    declared = next((finding.details for finding in findings if finding.details.description), best.details)
    read = replace(
        _read(replace(best, fallbacks=others, raises_at=raises_at)),
        description=declared.description or None,
        description_markup="text" if declared.description and declared.description_is_text else None,
        stands_for=declared.stands_for or flags_defaulting_to(hits[0].place),
        as_unset=defaults.as_unset(best.trials, set(offered) - {best.default.text}) if best.trials else (),
    )
    return UnphasedRead(name, hits, read, raises_at, best.details.read_by)


def _probe(finding: _Finding, trials: Trials) -> None:
    hit, details = finding.hit, finding.details
    finding.fallbacks = fallbacks.infer(trials)
    trials.others_unset |= dict.fromkeys(finding.fallbacks)
    replaced = replacement(trials)
    is_declared = bool(details.type or details.spelling)
    if is_declared:
        finding.typing = Typing(details.type or "str", spelling=details.spelling or Spelling())
    else:
        typing = value_types.infer(trials, replaced and replaced.value)
        if typing.type == "flag" and _may_take_value_too(trials):
            raise limits.LimitError
        finding.typing = typing
    finding.default = defaults.infer(trials, finding.typing, replaced, is_declared=is_declared)
    finding.raises_at = trials.on(None).raises
    if not _is_mere_test(finding.typing, trials):
        finding.fallbacks = dict.fromkeys(fallbacks.later_names(hit), hit.lookup.node) | finding.fallbacks
    if not is_declared and not hit.lookup.signature.tests:
        _spell(finding, trials)
        finding.trials = trials


def _may_take_value_too(trials: Trials) -> bool:
    """Of a wrapper's ways to one lookup, only one is tried. If that is a test, the answer must come back."""
    calls = with_callers(trials.slice.start)
    if len(calls) < 3 or calls[-1].node is not trials.hit.place or trials.hit.place.op is Op.CONTAINS:
        return False
    return calls[-1] not in trials.slice.forms or not is_known(trials.on(STRANGER).run.value(calls[-1]))


def _is_mere_test(typing: Typing, trials: Trials) -> bool:
    """A loop that goes on past a switch that is off asks whether any is on. None stands in for another."""
    is_compared_there = typing.evidence and typing.evidence[0].scope is trials.hit.lookup.node.scope
    if typing.type == "bool" and trials.hit.name.branches and is_compared_there:
        return trials.on(STRANGER).behaves_like(trials.on(None))
    return typing.type == "flag"


def _spell(finding: _Finding, trials: Trials) -> None:
    typing = finding.typing
    if typing.type in ("str", "list"):
        finding.choices = choices.infer(trials)
    elif typing.type == "int":
        finding.choices = choices.numbers(trials)
    refined = spelling.refine(trials, typing.spelling, finding.choices.texts)
    refuses = refined.refuses_others or finding.choices.refused
    finding.typing = replace(typing, spelling=replace(refined, refuses_others=refuses))


def _overrule(finding: _Finding) -> None:
    """What a library says of its own arguments comes before what the code around them shows."""
    details, node = finding.details, finding.hit.lookup.node
    declared = node, "declares it"
    if details.type:
        finding.typing = Typing(details.type, declared, finding.typing.spelling)
        finding.unknown.pop("type", None)
    if details.spelling:
        finding.typing = replace(finding.typing, spelling=details.spelling)
    if details.choices:
        finding.choices = Choices(details.choices, True, declared)
    if details.required is not None:
        finding.raises_at = (Thunk(node, finding.hit.frame),) if details.required else ()
    finding.unknown.update(details.unknown)
    _overrule_default(finding)
    finding.fallbacks = dict.fromkeys(details.fallbacks, node) | finding.fallbacks


def _overrule_default(finding: _Finding) -> None:
    details, source = finding.details, finding.default.source
    if details.typed_default is not None:
        finding.default = Default(
            details.typed_default, source, evidence=(finding.hit.lookup.node, "declares it")
        )
    elif details.spelling and finding.fallbacks and finding.default.text is not None:
        # `env.int("NEW", env.int("OLD", 3))`: the library takes the inner call for a computed default.
        finding.unknown.pop("default", None)
    elif details.spelling or "default" in finding.unknown:
        finding.default = Default(source=source)


def _where_required(findings: Sequence[_Finding]) -> tuple[Thunk, ...]:
    """A class may read its variable in several methods. It is required if all of them require it."""
    by_function: dict[object, tuple[Thunk, ...]] = {}
    for finding in findings:
        if finding.raises_at or not finding.hit.lookup.signature.tests:
            function = finding.hit.lookup.node.scope.function
            by_function[function] = by_function.get(function, ()) + finding.raises_at
    if not all(by_function.values()):
        return ()
    return tuple(dict.fromkeys(at for places in by_function.values() for at in places))


def _read(finding: _Finding) -> Read:
    place, default = finding.hit.place, finding.default
    line, column = place.file.position(place.start)
    return Read(
        path=place.file.path,
        line=line,
        column=column,
        phase="run",
        type=finding.typing.type,
        default=default.text,
        default_source=default.source.text if default.source else None,
        default_is_local=bool(default.source and default.source.is_local),
        required=bool(finding.raises_at),
        required_when=finding.details.required_when,
        fallbacks=tuple(finding.fallbacks),
        choices=finding.choices.texts,
        spelling=finding.typing.spelling,
        secret=finding.details.secret,
        unknown=({"default": default.unknown} if default.unknown else {}) | finding.unknown,
        evidence=_evidence(finding),
        chain=tuple(
            Step(path=site.file.path, line=_line(site), code=site.text) for site in finding.hit.sites
        ),
    )


def _evidence(finding: _Finding) -> tuple[Evidence, ...]:
    clues = [
        ("type", finding.typing.evidence),
        ("default", finding.default.evidence),
        ("choices", finding.choices.evidence),
        *[("fallbacks", (node, f"consults {name} instead")) for name, node in finding.fallbacks.items()],
        *[("required", (at.node, "raises when it is unset")) for at in finding.raises_at[:1]],
    ]
    return tuple(
        Evidence(fact=fact, path=clue[0].file.path, line=_line(clue[0]), reason=clue[1])
        for fact, clue in clues
        if clue
    )


def _line(node: Node) -> int:
    return node.file.position(node.start)[0]
