"""A variable's type. It holds only if it holds on every path, and is `str` otherwise."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from envvars_core.model.results import Spelling, ValueType
from envvars_core.scan.infer import switches
from envvars_core.scan.infer.probe.control import conjuncts, with_callers
from envvars_core.scan.infer.probe.slicing import Form
from envvars_core.scan.infer.probe.terms import Text, has_text
from envvars_core.scan.infer.probe.trials import NUMBER, STRANGER, Trials
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.graph import Node

_ANY_SPELLING = Spelling()
_ONLY_TESTS = "only tests whether it is set"
_WHOLE_NUMBER = re.compile(r"[-+]?[\d_]+")
_ANY_NUMBER = re.compile(r"(?i)[-+]?(?:[\d_.]+(?:e[-+]?\d+)?|inf(?:inity)?|nan)")
_LITERAL_TYPES: dict[type, ValueType] = {bool: "bool", int: "int", float: "float"}
_DECLARED: dict[str, ValueType] = {"int": "int", "float": "float", "Path": "path"}


@dataclass(frozen=True)
class Typing:
    """A type, with how its values are spelt."""

    type: ValueType = "str"
    evidence: tuple[Node, str] | None = None
    spelling: Spelling = _ANY_SPELLING


def infer(trials: Trials, default: object) -> Typing:
    """`default` is the value that takes the place of the unset variable."""
    lookup = trials.hit.lookup
    if lookup.signature.tests:
        return Typing("flag", (lookup.node, _ONLY_TESTS))
    # The getter itself may convert: `if (GetEnv("CHECK", true))`.
    if trials.on(STRANGER).clues.conversions.get(None) is lookup.node and type(default) in _LITERAL_TYPES:
        return _unconverted(trials, {}, default)
    if trials.slice.is_presence_test:
        return Typing("flag", (lookup.node, _ONLY_TESTS))
    words = {word: node for word, node in trials.words().items() if word}
    return _converted(trials, words, default) or _unconverted(trials, words, default)


def _converted(trials: Trials, words: dict[str, Node], default: object) -> Typing | None:
    return (
        _list(trials)
        or _switch(trials, words, default)
        or _number(trials, words, default)
        or _path(trials, words)
    )


def _unconverted(trials: Trials, words: dict[str, Node], default: object) -> Typing:
    return _like_default(trials, default) or _flag(trials, words) or _text(trials, words)


def _text(trials: Trials, words: dict[str, Node]) -> Typing:
    """Without evidence, the read only hands the text on, and contradicts no conversion elsewhere."""
    number = trials.on(NUMBER).clues
    if node := next((node for word, node in words.items() if not word.isdigit()), None):
        return Typing("str", (node, "compares it with a word"))
    if node := number.conversions.get("int") or number.conversions.get("float"):
        return Typing("str", (node, "takes it for a number on some paths only"))
    return Typing()


def _list(trials: Trials) -> Typing | None:
    clues = trials.on(STRANGER).clues
    if "list" in clues.conversions:
        return Typing("list", (clues.conversions["list"], "splits it"))
    splits = {separator: node for separator, node in clues.separators.items() if _makes_list(separator, node)}
    # `if "," in text: ...` before a split at ":" shows a syntax of its own.
    if not splits or any(sought not in splits for sought in clues.searches):
        return None
    separator, node = next(iter(splits.items()))
    if _is_used_whole_instead(trials, node):
        return None
    return Typing("list", (node, "splits it"), Spelling(separator=separator if len(splits) == 1 else None))


def _is_used_whole_instead(trials: Trials, split: Node) -> bool:
    """`if kind is list: text.split(";")`, and `else: convert(text)`."""
    others = {(test, not holds) for guard in split.guards() for test, holds in conjuncts(guard.condition)}
    uses = [exit.user.node for exit, (_, value) in trials.on(STRANGER).seen.items() if type(value) is Text]
    return any(not others.isdisjoint(conjuncts(guard.condition)) for use in uses for guard in use.guards())


def _makes_list(separator: str | None, split: Node) -> bool:
    """`version.split(".")` and `host, port = text.split(":")` take one value apart."""
    if separator and (separator in (".", "/", "-", "_") or any(map(str.isalnum, separator))):
        return False
    return not split.users or any(user.op is not Op.INDEX for user in split.users)


def _switch(trials: Trials, words: dict[str, Node], default: object) -> Typing | None:
    stranger = trials.on(STRANGER)
    if node := stranger.clues.conversions.get("bool"):
        return Typing("bool", (node, "converts it to a boolean"))
    if stranger.clues.inspections or not trials.on(NUMBER).behaves_like(stranger):
        return None
    if _wrapper_returns_text(trials, words):
        return None
    spelling = switches.by_words(trials, list(words))
    if spelling is None or _is_third_state(trials, spelling, default):
        return None
    return Typing("bool", (next(iter(words.values())), "compares it with such words"), spelling)


def _wrapper_returns_text(trials: Trials, words: dict[str, Node]) -> bool:
    """A wrapper that tries `true` and `false` on every variable makes no switch of `if secret("KEY"):`."""
    place, values = trials.hit.place, trials.on(STRANGER).run.values
    if not any(at.node is place and has_text(values.get(at)) for at in trials.slice.sources):
        return False
    inside = {at.node for at in values if any(site.node is place for site in with_callers(at))}
    return inside.issuperset(words.values())


def _is_third_state(trials: Trials, spelling: Spelling, default: object) -> bool:
    """`getenv("A", "auto")`, where `1` is on, `0` is off, and the default is neither."""
    on, off = spelling.true_values, spelling.false_values
    if not (on and off and isinstance(default, str) and default.isalpha()):
        return False
    trial = trials.on(default)
    return not trial.raises and not any(trial.behaves_like(trials.on(word)) for word in (on[0], off[0]))


def _number(trials: Trials, words: dict[str, Node], default: object) -> Typing | None:
    stranger, number = trials.on(STRANGER), trials.on(NUMBER)
    conversions = number.clues.conversions
    if not conversions.keys() & {"int", "float"} or not _takes_only_numbers(trials, words):
        return None
    if _takes_other_text(trials, default):
        return None
    if "int" not in conversions or (
        "float" in trials.on("0.5").clues.conversions and not trials.on("0.5").raises
    ):
        return Typing("float", (conversions.get("float") or conversions["int"], "converts it to a number"))
    if spelling := switches.by_number(trials):
        return Typing(
            "bool", (conversions["int"], "only tests the whole number that it converts it to"), spelling
        )
    if isinstance(default, bool) and not stranger.raises:
        return Typing("bool", (conversions["int"], "converts it to a whole number"), Spelling(is_number=True))
    return Typing("int", (conversions["int"], "converts it to a whole number"))


def _takes_only_numbers(trials: Trials, words: Iterable[str]) -> bool:
    """Not if some path looks for a suffix, knows a word such as "auto", or hands the text on."""
    stranger = trials.on(STRANGER)
    looks_into = set(stranger.clues.inspections) & set(trials.on(NUMBER).clues.inspections)
    # C compares the end of what `strtol` has parsed with its start.
    if any(node.op is not Op.COMPARE for node in looks_into) or (stranger.escapes and not stranger.raises):
        return False
    others = [word for word in words if not word.lstrip("-").isdigit()]
    return all(trials.on(word).behaves_like(stranger) for word in others)


def _takes_other_text(trials: Trials, default: object) -> bool:
    """`int(getenv("ARCH", "8.0").replace(".", ""))` takes its own default, which is no whole number."""
    if not isinstance(default, str) or not default.strip():
        return False
    trial = trials.on(default)
    is_converted = trial.clues.conversions.keys() & {"int", "float"} and not trial.run.failures
    number = _WHOLE_NUMBER if "float" not in trial.clues.conversions else _ANY_NUMBER
    return (
        bool(is_converted)
        and trials.hit.lookup.node.file.language.none_raises
        and not number.fullmatch(default.strip())
    )


def _path(trials: Trials, words: Iterable[str]) -> Typing | None:
    """Not if the code also knows a word or another type, or takes the text if there is no such file."""
    stranger = trials.on(STRANGER)
    node = stranger.clues.conversions.get("path")
    if not node or any(not trials.on(word).clues.conversions for word in words if word.isalnum()):
        return None
    is_split = any(_makes_list(*split) for split in stranger.clues.separators.items())
    if (
        is_split
        or "://" in stranger.clues.searches
        or stranger.clues.conversions.keys() & {"int", "float", "bool"}
    ):
        return None
    if any(_falls_back_on_text(user, node) for user in node.users):
        return None
    uses = [exit.user.node for exit, (_, value) in stranger.seen.items() if has_text(value)]
    if any((node, False) in conjuncts(guard.condition) for use in uses for guard in use.guards()):
        return None
    return Typing("path", (node, "uses it as a path"))


def _falls_back_on_text(choice: Node, test: Node) -> bool:
    """`read(text) if os.path.isfile(text) else text`"""
    if choice.op is not Op.SELECT or choice.condition is not test or choice.implied or test.op is not Op.CALL:
        return False
    return choice.otherwise is test.right or choice.otherwise.word == test.right.word != ""


def _like_default(trials: Trials, default: object) -> Typing | None:
    """A C++ template converts the text to the type of its default: `GetEnv("JOBS", 4)`."""
    node = trials.on(STRANGER).clues.conversions.get(None)
    if not node:
        return None
    # `Get<double>("RATE")` says so itself.
    written = [user.value for user in trials.hit.place.users if user.op is Op.CONVERT]
    if kind := next((kind for kind in _LITERAL_TYPES.values() if kind in written), None):
        return Typing(kind, (node, "converts it to the type that it is asked for"))
    if kind := _LITERAL_TYPES.get(type(default)):
        return Typing(kind, (node, "converts it to the type of its default"))
    declared = node.scope.result_type and _DECLARED.get(node.scope.result_type.word)
    return Typing(declared, (node, "converts it to the type that it returns")) if declared else Typing()


def _flag(trials: Trials, words: dict[str, Node]) -> Typing | None:
    stranger = trials.on(STRANGER)
    if (
        words
        or stranger.escapes
        or stranger.prints
        or stranger.clues.inspections
        or stranger.clues.conversions
    ):
        return None
    if not trials.slice.is_tested or not trials.on("0").behaves_like(stranger) or _is_only_checked(trials):
        return None
    return Typing("flag", (trials.hit.lookup.node, _ONLY_TESTS))


def _is_only_checked(trials: Trials) -> bool:
    """After `KEY = getenv("A")`, an error or a warning that it is missing shows that some code needs KEY."""
    holders = [at.node for at, forms in trials.slice.forms.items() if Form.TEXT in forms]
    is_global = any(node.bound and not node.scope.function for node in holders)
    unset = trials.on(None)
    return is_global and bool(unset.raises or unset.warnings - trials.on(STRANGER).warnings)
