"""Choices: the texts that the code accepts, where any other is an error or earns a warning."""

from dataclasses import dataclass

from envvars_core.model.truth import FALSE_WORDS, NO_VALUE_WORDS, TRUE_WORDS
from envvars_core.scan import limits
from envvars_core.scan.infer.probe.trials import NUMBER, STRANGER, Trials
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.unfollowed import is_added_to_elsewhere
from envvars_core.scan.resolve.graph import Node


@dataclass(frozen=True, slots=True)
class Choices:
    """`refused` is False where another text only earns a warning."""

    texts: tuple[str, ...] = ()
    refused: bool = False
    evidence: tuple[Node, str] | None = None


def is_accepted(trials: Trials, text: str) -> bool:
    """Whether a text gets past what stops a stranger."""
    trial, stranger = trials.on(text), trials.on(STRANGER)
    return not trial.raises and (bool(stranger.raises) or not stranger.warnings <= trial.warnings)


def infer(trials: Trials) -> Choices:
    stranger = trials.on(STRANGER)
    texts = _accepted(trials) if stranger.raises or stranger.warnings else ()
    # `if mode != "unsafe": raise ...` is a way around an error, and no list of choices.
    if not texts or (len(texts) == 1 and not stranger.clues.memberships) or _are_one_state(texts):
        return Choices()
    if stranger.raises:
        return Choices(texts, True, (stranger.raises[0].node, "raises for any other text"))
    warning = min(stranger.warnings - trials.on(texts[0]).warnings, key=lambda node: node.start)
    return Choices(texts, False, (warning, "warns of any other text"))


def _are_one_state(texts: tuple[str, ...]) -> bool:
    """In `if is_on("FAIL_FAST"): raise`, the error is what the switch is for."""
    words = {text.lower() for text in texts}
    return words <= TRUE_WORDS or (words <= FALSE_WORDS | NO_VALUE_WORDS and not words <= NO_VALUE_WORDS)


def numbers(trials: Trials) -> Choices:
    """`if int(text) not in (1, 2, 4): raise`. Where a range is allowed, some neighbour is too."""
    usual = trials.on(NUMBER)
    named = [number for number in usual.clues.numbers if isinstance(number, int)]
    if not usual.raises or len(named) > limits.PROBE_WORDS:
        return Choices()
    others = {number + step for number in (0, *named) for step in (-1, 0, 1)} - set(named)
    texts = tuple(str(number) for number in sorted(named) if not trials.on(str(number)).raises)
    if len(texts) < 2 or not all(trials.on(str(number)).raises for number in others):
        return Choices()
    return Choices(texts, True, (usual.raises[0].node, "raises for any other number"))


def _accepted(trials: Trials) -> tuple[str, ...]:
    """None, if the code may accept texts besides those that it names."""
    clues, words = trials.on(STRANGER).clues, trials.words()
    if (
        clues.inspections
        or clues.by_initial
        or len(words) > limits.PROBE_WORDS
        or is_accepted(trials, NUMBER)
        or any(_grows_elsewhere(trials, test) for test in clues.memberships)
    ):
        return ()
    return tuple(word for word in words if word and is_accepted(trials, word))


def _grows_elsewhere(trials: Trials, membership: Node) -> bool:
    """A table of backends that other modules add theirs to."""
    if membership.op not in (Op.CONTAINS, Op.INDEX):
        return False
    evaluator = trials.context.evaluator
    tables = evaluator.attempt(evaluator.open_thunk(membership.container), limits.PROBE_CONSTANT_STEPS)
    return any(is_added_to_elsewhere(evaluator, table.origin.node) for table in tables if table.origin)
