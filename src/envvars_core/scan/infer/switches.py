"""Whether a variable is a switch, and the words that turn it on and off."""

import math
from collections.abc import Sequence

from envvars_core.model.results import Spelling
from envvars_core.model.truth import FALSE_WORDS, NO_VALUE_WORDS, TRUE_WORDS, TRUTH_WORDS
from envvars_core.scan.infer.probe.trials import NUMBER, STRANGER, Trials
from envvars_core.util.records import replace


def by_words(trials: Trials, compared: Sequence[str]) -> Spelling | None:
    """`text.lower() in ("1", "true")`. Beside `"auto"`, `"on"` is only one mode of several."""
    stranger, words = trials.on(STRANGER), _told_apart(trials, compared)
    on = tuple(word for word in words if word.lower() in TRUE_WORDS)
    off = tuple(word for word in words if word.lower() in FALSE_WORDS)
    if len(off) > 1:
        off = tuple(word for word in words if word.lower() in FALSE_WORDS | NO_VALUE_WORDS)
    if not words or len(on + off) < len(words) or not _are_two_states(trials, on, off):
        return None
    # `if getenv("FORCE") != "1": raise ...` does not refuse "0": that error is what "off" means.
    refuses = all((stranger.raises, on, off))
    return Spelling(true_values=on or None, false_values=off or None, refuses_others=refuses)


def _told_apart(trials: Trials, words: Sequence[str]) -> list[str]:
    stranger = trials.on(STRANGER)
    if stranger.clues.by_initial:
        # `text[0] == "y"` also takes "yes".
        words = [*words, *sorted(word for word in TRUTH_WORDS if word[0] in words and word not in words)]
    return [word for word in words if not trials.on(word).looks_like(stranger)]


def _are_two_states(trials: Trials, on: Sequence[str], off: Sequence[str]) -> bool:
    """Not if a wrapper tries a boolean, and otherwise hands the text on."""
    stranger = trials.on(STRANGER)
    if stranger.escapes and not stranger.raises:
        return False
    if stranger.raises and on and off:
        return True
    if any(trials.on(word).escapes for word in (*on, *off)):
        return bool(on and off)
    return all(trials.on(word).behaves_like(trials.on(side[0])) for side in (on, off) for word in side)


def by_number(trials: Trials) -> Spelling | None:
    """`if int(text):` and `int(text) == 1`: all numbers but one do the same."""
    usual, special = trials.on(NUMBER), _special_numbers(trials)
    spelling = Spelling(is_number=True, refuses_others=bool(trials.on(STRANGER).raises))
    if special == {0, 1} and usual.raises:
        return replace(spelling, true_values=("1",), false_values=("0",))
    if special == {1}:
        return replace(spelling, true_values=("1",))
    return replace(spelling, false_values=("0",)) if special == {0} else None


def _special_numbers(trials: Trials) -> set[int]:
    """The numbers, near zero or near any that it is compared with, that do not do what most do.

    The search ends at one besides 0 and 1, which shows that the variable is no switch.
    """
    usual = trials.on(NUMBER)
    compared = [int(number) for number in usual.clues.numbers if math.isfinite(number)]
    near = {number + step for number in (0, 1, *compared) for step in (-1, 0, 1)}
    special = (number for number in sorted(near - {0, 1}) if not trials.on(str(number)).looks_like(usual))
    if (number := next(special, None)) is not None:
        return {number}
    return {number for number in (0, 1) if not trials.on(str(number)).looks_like(usual)}
