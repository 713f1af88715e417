"""How exactly a value has to be written: its case, spaces around it, and the empty text."""

from collections.abc import Sequence

from envvars_core.model.results import Spelling
from envvars_core.scan.infer import choices
from envvars_core.scan.infer.probe.trials import STRANGER, Trials
from envvars_core.util.records import replace


def refine(trials: Trials, spelling: Spelling, accepted: Sequence[str]) -> Spelling:
    """Add to a spelling what variations of the switch's words, or of the `accepted` choices, show."""
    words = accepted or [*(spelling.true_values or ()), *(spelling.false_values or ())]
    variants = [(variant, word) for word in words for variant in _other_cases(word)]
    return replace(
        spelling,
        ignores_case=bool(variants) and all(_is_as_good(trials, *pair) for pair in variants),
        strips=_is_as_good(trials, f" {words[0]} ", words[0]) if words else _strips(trials),
        empty_is_unset=_is_empty_unset(trials),
    )


def _other_cases(word: str) -> set[str]:
    """A list such as `("true", "TRUE")` has some spellings, but not `truE`."""
    return {word.swapcase(), word[:-1] + word[-1].swapcase()} - {word}


def _is_as_good(trials: Trials, variant: str, word: str) -> bool:
    stranger, trial = trials.on(STRANGER), trials.on(variant)
    if trial.escapes and (stranger.raises or stranger.warnings):
        return choices.is_accepted(trials, variant)
    return trial.looks_like(trials.on(word))


def _strips(trials: Trials) -> bool:
    bare = trials.on(STRANGER)
    return bare.escapes and not bare.raises and trials.on(f" {STRANGER} ").behaves_like(bare)


def _is_empty_unset(trials: Trials) -> bool | None:
    """Only in Python does a test tell an empty text from another as the runs do."""
    if not trials.hit.lookup.node.file.language.none_raises:
        return None
    empty, unset = trials.on(""), trials.on(None)
    if empty.looks_like(unset):
        return True
    # Code that is not followed may well treat "" as it does None.
    is_open = empty.may_raise or (empty.escapes and any(value is None for _, value in unset.seen.values()))
    return None if is_open and not empty.raises else False
