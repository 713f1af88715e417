"""The default: the text that behaves as leaving the variable unset does."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec import structs

from envvars_core.scan import limits
from envvars_core.scan.infer.default_source import Source, source_of
from envvars_core.scan.infer.probe.slicing import is_scaling
from envvars_core.scan.infer.probe.terms import (
    Fork,
    Object,
    Pairs,
    Symbol,
    has_text,
    is_known,
    is_plain,
    truth,
)
from envvars_core.scan.infer.probe.trials import NUMBER, STRANGER, Trials
from envvars_core.scan.infer.replacements import Replacement, branches_about_unset
from envvars_core.scan.infer.value_types import Typing
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.lookup import Lookup
from envvars_core.scan.lookups.names import ResolvedLookup
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import UNKNOWN, Instance, Lazy, Thunk

_ONLY_AT_RUN_TIME = "what takes its place is only known when the program runs"
_NOT_FOLLOWED = "it is applied by code that is not followed"
_NO_TEXT = "no text is known to have the effect of the code's own default"
_USES_IT = "uses it when the variable is unset"
_STORE = re.compile(r"(?:\w+(?:\.|->))*(\w+)\s*=[^=]")
_SWITCH_WORDS = {True: ("true", "1"), False: ("false", "0")}


@dataclass(frozen=True, slots=True)
class Default:
    """With neither a text nor a reason, the variable is known to have no default."""

    text: str | None = None
    source: Source | None = None
    #: Why the text is not known.
    unknown: str | None = None
    evidence: tuple[Node, str] | None = None


def as_typed(value: object, separator: str = ",") -> str | None:
    """A default as a user would type it."""
    if isinstance(value, tuple):
        return separator.join(as_typed(item) or "" for item in value) or None
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None or value is UNKNOWN else str(value)


def literal(hit: ResolvedLookup) -> Default | None:
    """`getenv("MODE", "fast")` has its default whatever is done with the value."""
    node = hit.lookup.node
    if type(hit.lookup) is not Lookup or node.op is not Op.CALL or node.keys != ("", ""):
        return None
    written = node.arguments[1]
    if 1 in hit.lookup.signature.default and written.op is Op.CONST and isinstance(written.value, str):
        return Default(written.value, Source(written.text), evidence=(node, _USES_IT))
    return None


def infer(trials: Trials, typing: Typing, replaced: Replacement | None, *, is_declared: bool) -> Default:
    """With `is_declared`, a library parses the text, and is trusted to accept its own default."""
    if (not replaced or replaced.value == "") and (on := _on_by_default(trials, typing)):
        return Default(on, evidence=(trials.hit.lookup.node, "is on unless it is switched off"))
    if not replaced:
        return Default() if typing.type == "flag" else _without_replacement(trials, typing)
    # A wrapper's own "" only marks that the variable is unset.
    is_mark = replaced.value == "" and replaced.by.scope.function in trials.slice.wrappers
    if is_mark and (unused := _unused_default(trials)):
        return Default(source=source_of(trials, unused), unknown=_NOT_FOLLOWED)
    if _is_only_an_answer(trials, typing, replaced):
        return Default()
    return _replacing(trials, typing, replaced, is_declared=is_declared)


def _without_replacement(trials: Trials, typing: Typing) -> Default:
    """Nothing was seen to take the variable's place, which need not mean that nothing does."""
    if given := _unused_default(trials):
        return Default(source=source_of(trials, given), unknown=_NOT_FOLLOWED)
    if _wrapper_decides(trials):
        return Default(unknown=_ONLY_AT_RUN_TIME)
    if typing.type == "str" and (choice := _choice_when_unset(trials)):
        return choice
    if default := _beside_parser(trials, typing):
        return default
    is_kept = _keeps_earlier_number if typing.type in ("int", "float") else _keeps_earlier_text
    if is_kept(trials):
        return Default(unknown="the program keeps the value that it had before")
    return Default()


def _unused_default(trials: Trials) -> Thunk | None:
    """The default that a declaration hands to an object, which keeps it for its other methods."""
    for name, given in _declared_values(trials):
        if name.lower().startswith(("default", "fallback")) and isinstance(given, Thunk) and given.span:
            value = trials.on(None).run.force(given)
            is_computed = isinstance(value, Symbol) and given.node.op is Op.CALL
            if is_computed or (is_plain(value) and value not in (None, "")):
                return given
    return None


def _declared_values(trials: Trials) -> Iterator[tuple[str, Lazy]]:
    """The arguments on the way to the lookup, and what stands beside the name in its call or class."""
    hit, evaluator = trials.hit, trials.context.evaluator
    frames = list(hit.frame.callers()) if hit.frame else []
    place = evaluator.open_thunk(hit.place)
    if len(hit.sites) > 1 and place.node.op is Op.CALL:
        frames += evaluator.entered(place.node, place.frame)
        yield from evaluator.calls.arguments(place).keywords.items()
    for frame in frames:
        yield from frame.arguments.items()
    cls = place.node.scope.owner if place.node.scope.is_class_body and place.node.op is Op.CONST else None
    if cls and (default := cls.members.value("default")):
        yield "default", Thunk(default, place.frame, (default.start, default.end))


def _keeps_earlier_number(trials: Trials) -> bool:
    """`if text: self.size = int(text)`"""
    merges = [at.node for at in trials.slice.forms if at.node.op is Op.SELECT and trials.slice.carries(at)]
    if any(side.implied and side.op in (Op.NAME, Op.ATTR) for node in merges for side in node.args[1:]):
        return True
    # A store into a dict, or into a native global or member, is not modelled.
    return any(user.op in (Op.UNKNOWN, Op.DICT) for user in _users_only_when_set(trials, NUMBER))


def _keeps_earlier_text(trials: Trials) -> bool:
    """`if (text) options->folder = text;`, where native code has given the field a text before."""
    if trials.hit.lookup.node.file.language.none_raises:
        return False
    stores = [user for user in _users_only_when_set(trials, STRANGER) if user.op is Op.UNKNOWN]
    return any(map(_was_given_a_text, stores))


def _users_only_when_set(trials: Trials, text: str) -> list[Node]:
    exits = trials.on(text).seen.keys() - trials.on(None).seen.keys()
    return [exit.user.node for exit in exits if exit.value]


def _was_given_a_text(store: Node) -> bool:
    target = _STORE.match(store.text)
    return bool(target and re.search(rf'{target[1]}(?<!\w{target[1]})\s*[={{(]\s*"[^"]', store.file.text))


def _choice_when_unset(trials: Trials) -> Default | None:
    """Where an unset variable does what one of the allowed words does: `if (!text) return RING;`."""
    unset = trials.on(None)
    if unset.raises or not trials.on(STRANGER).raises:
        return None
    words = trials.words()
    if len(words) < 2:
        return None
    chosen = {word: trials.on(word) for word in words if word}
    alike = [word for word, trial in chosen.items() if trial.looks_like(unset)]
    if len(alike) == 1:
        return Default(
            alike[0], evidence=(trials.hit.lookup.node, "does the same when the variable is unset")
        )
    # `RING if has_ring() else TREE`
    for exit, (_, value) in unset.seen.items():
        results = [trial.seen[exit][1] for trial in chosen.values() if exit in trial.seen]
        if isinstance(value, Fork) and value not in results and _may_be_one_of(value, results):
            return Default(unknown=_ONLY_AT_RUN_TIME)
    return None


def _may_be_one_of(value: object, results: list[object]) -> bool:
    if isinstance(value, Fork):
        return _may_be_one_of(value.then, results) or _may_be_one_of(value.otherwise, results)
    return value in results


def _beside_parser(trials: Trials, typing: Typing) -> Default | None:
    """`parse_size(text) if text else 4096`, where the parsing is not followed."""
    run = trials.on(None).run
    parsers = {exit.user.node for exit in trials.slice.exits if exit.value and not exit.reports}
    for select, taken, other in branches_about_unset(trials):
        if parsers.isdisjoint(_parts(other.node)):
            continue
        if _is_same_call(taken.node, other.node):
            argument = Thunk(taken.node.right, taken.frame, taken.node.span_of(1))
            if text := _as_argument(trials, run.value(Thunk(argument.node, taken.frame)), other):
                return Default(text, source_of(trials, argument), evidence=(select.node, _USES_IT))
        value = run.value(taken)
        is_object = isinstance(value, Pairs) and other.node.op is Op.CALL and other.node in parsers
        if (type(value) in (int, float) or is_object) and truth(value):
            return Default(unknown=_NO_TEXT)
        # `Path(text) / "app" if text else Path.home() / ".app"`
        if typing.type == "path" and _is_joined(other.node) and _may_be_joined(taken.node):
            return Default(unknown=_ONLY_AT_RUN_TIME)
    return None


def _is_joined(node: Node) -> bool:
    return (node.op, node.value) == (Op.BINARY, "/") or (node.op is Op.CALL and node.callee.word == "join")


def _may_be_joined(node: Node) -> bool:
    return any(map(_may_be_joined, node.args[1:])) if node.op is Op.SELECT else _is_joined(node)


def _is_same_call(first: Node, second: Node) -> bool:
    """`device(text) if text else device("cuda")`"""
    if any(call.op is not Op.CALL or len(call.arguments) != 1 for call in (first, second)):
        return False
    return first.callee.text == second.callee.text and first.keys == second.keys


def _as_argument(trials: Trials, value: object, call: Thunk) -> str | None:
    """The text that makes a call get a value."""
    if type(value) not in (str, int, float) or value == "":
        return None
    run = trials.on(str(value)).run
    is_alike = run.reach(call) is not False and run.value(Thunk(call.node.right, call.frame)) == value
    return str(value) if is_alike else None


def _parts(node: Node) -> list[Node]:
    """An expression, and the nearest of those that its value is made of."""
    parts = [node]
    for part in parts:
        if len(parts) < limits.CONDITION_NODES:
            parts += part.args[1:] if part.op is Op.SELECT else part.args
    return parts


def _wrapper_decides(trials: Trials) -> bool:
    """Whether a wrapper gives something that is not known, as one does that goes on to a config file."""
    hit, values = trials.hit, trials.on(None).run.values
    results = [at for at in trials.slice.sources if at.node is hit.place and at in values]
    return any(isinstance(values[at], Symbol | Fork) for at in results)


def _is_only_an_answer(trials: Trials, typing: Typing, replaced: Replacement) -> bool:
    """Typing "0" would switch a flag on, and `False` is no path, nor a system beside `system == "cygwin"`."""
    if typing.type == "flag":
        return not truth(replaced.value)
    if typing.type in ("path", "list") and replaced.value is False:
        return True
    is_own = replaced.by is trials.hit.lookup.node or replaced.by.scope.function in trials.slice.wrappers
    return typing.type == "str" and isinstance(replaced.value, bool) and not is_own


def _replacing(trials: Trials, typing: Typing, replaced: Replacement, *, is_declared: bool) -> Default:
    value, source = replaced.value, source_of(trials, replaced.expression)
    is_own = replaced.by is trials.hit.lookup.node
    if not is_own and _is_scaled(trials, replaced):
        return _unscaled(trials, replaced)
    for text in _spellings(trials, value, typing):
        is_as_written = is_own and (is_declared or (text == value and _is_reached_alike(trials, text)))
        if is_as_written or _behaves_as_unset(trials, text, value):
            return Default(text, source, evidence=(replaced.by, _USES_IT))
    if not is_own and _also_goes_on_unset(trials):
        return Default()
    return _without_text(replaced, source)


def _is_reached_alike(trials: Trials, text: str) -> bool:
    """Under `if "A" in environ or "B" in environ:`, setting A to its default makes the block run."""
    start = trials.slice.start
    return trials.on(None).run.reach(start) == trials.on(text).run.reach(start)


def _is_scaled(trials: Trials, replaced: Replacement) -> bool:
    """Whether the text goes through arithmetic before the default takes its place."""
    carriers = {at.node for at in trials.slice.forms if trials.slice.carries(at)}
    earlier = [replaced.by]
    for node in earlier:
        earlier += carriers.intersection(node.args)
        carriers.difference_update(node.args)
    return any(map(is_scaling, earlier))


def _unscaled(trials: Trials, replaced: Replacement) -> Default:
    """`int(text) * 1024 if text else 4096` has the default 4. The expression is in another unit."""
    first, second = (trials.on(text).run.value(replaced.at) for text in ("1", "2"))
    wanted = replaced.value
    if isinstance(first, int | float) and isinstance(second, int | float) and isinstance(wanted, int | float):
        number = 1 + (wanted - first) / (second - first) if second != first else 0.0
        text = f"{number:.15g}"
        if trials.on(text).behaves_like(trials.on(None)):
            return Default(text, evidence=(replaced.by, _USES_IT))
    return Default(unknown="the code has it in another unit than the variable")


def _also_goes_on_unset(trials: Trials) -> bool:
    """What one use of the value puts in its place is no default, if another use hands on None."""
    is_set = trials.on(STRANGER).seen
    missing = [exit for exit, (_, value) in trials.on(None).seen.items() if exit.value and value is None]
    return any(exit in is_set and has_text(is_set[exit][1]) for exit in missing)


def _without_text(replaced: Replacement, source: Source | None) -> Default:
    if not replaced.is_certain:
        return Default(unknown=_ONLY_AT_RUN_TIME)
    if replaced.value == "":
        return Default()
    if replaced.value == ():
        return Default(source=source)
    if is_known(replaced.value):
        return Default(source=source, unknown=_NO_TEXT)
    return Default(source=source, unknown="it is computed when the program runs")


def _behaves_as_unset(trials: Trials, text: str, value: object) -> bool:
    unset, trial = trials.on(None), trials.on(text)
    # A wrapper may warn of a text that it cannot parse, and then use the default.
    complaints = trials.on(STRANGER).warnings - trials.on(NUMBER).warnings - unset.warnings
    if trial.raises or trial.warnings & complaints:
        return False
    if trial.behaves_like(unset):
        return True
    # `jobs = getenv("JOBS", 4)` hands on either. Code that takes 4 there is taken to take "4" as well.
    if not isinstance(value, int | float) or value is False or (value is True and trials.words()):
        return False
    seen = {exit: (reach, value if left == text else left) for exit, (reach, left) in trial.seen.items()}
    return structs.replace(trial, seen=seen).behaves_like(unset)


def as_unset(trials: Trials, texts: Iterable[str]) -> tuple[str, ...]:
    """Another read's default of "0" holds for `getenv("A") == "1"`, though that gives none itself."""
    try:
        alike = [text for text in sorted(texts) if trials.on(text).looks_like(trials.on(None))]
    except (limits.LimitError, RecursionError):
        return ()
    return tuple(text for text in alike if not trials.on(text).prints and not trials.on(text).raises)


def _on_by_default(trials: Trials, typing: Typing) -> str | None:
    """`getenv("CHECK") != "0"`"""
    spelling, unset = typing.spelling, trials.on(None)
    if unset.raises or not (spelling.true_values or spelling.false_values):
        return None
    on, off = (spelling.true_values or ("1",))[0], (spelling.false_values or ("0",))[0]
    return on if trials.on(on).behaves_like(unset) and not trials.on(off).looks_like(unset) else None


def _spellings(trials: Trials, value: object, typing: Typing) -> list[str]:
    """The texts that may stand for a value, the most usual first."""
    if isinstance(value, bool):
        own = typing.spelling.true_values if value else typing.spelling.false_values
        return sorted(own or _SWITCH_WORDS[value], key=lambda word: word not in ("true", "false"))
    if isinstance(value, tuple):
        return _list_spellings(value, typing)
    if isinstance(value, Object) and isinstance(value.data, Instance):
        return _member_spellings(trials, value.data)
    if isinstance(value, float) and value.is_integer() and typing.type == "int":
        return [str(int(value))]
    return [str(value)] if is_plain(value) else []


def _list_spellings(items: tuple[object, ...], typing: Typing) -> list[str]:
    if not items or not all(map(is_plain, items)):
        return []
    if typing.type != "list":
        return [shlex.join(map(str, items))]
    return [as_typed(items, typing.spelling.separator or ",") or ""]


def _member_spellings(trials: Trials, member: Instance) -> list[str]:
    values = [value.data for value in trials.context.evaluator.objects.member_value(member)]
    texts = [value for value in values if isinstance(value, str)]
    numbers = [str(value) for value in values if isinstance(value, int)]
    return [*texts, str(member.member), str(member.member).lower(), *numbers]
