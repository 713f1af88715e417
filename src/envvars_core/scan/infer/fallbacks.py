"""Fallbacks: the other variables whose value is used in place of an unset one."""

from collections.abc import Mapping
from itertools import combinations

from envvars_core.scan import limits
from envvars_core.scan.infer.probe.slicing import Exit
from envvars_core.scan.infer.probe.trials import NUMBER, STRANGER, Trials
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.names import ResolvedLookup
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import GAP, loop_rounds


def infer(trials: Trials) -> dict[str, Node]:
    """Each fallback with its lookup, in the order in which they are consulted."""
    if trials.slice.is_presence_test or trials.hit.lookup.signature.tests:
        return {}
    others: dict[str, None] = {}
    # A fallback's own default is only worked out once that fallback is taken to be unset.
    while fresh := _candidates(trials, others):
        others |= dict.fromkeys(fresh)
        if len(others) > limits.FALLBACK_CANDIDATES:
            raise limits.LimitError
    consulted = trials.on(None, others).run.consulted
    names = [name for name in consulted if name in others and GAP not in name]
    return {name: consulted[name].node for name in names if _stands_in(trials, name, others)}


def _candidates(trials: Trials, unset: dict[str, None]) -> list[str]:
    """The further variables that are asked for where the value is replaced."""
    own = trials.context.default(trials.slice.start, trials.name)
    expressions = [*([own] if own else []), *trials.slice.alternatives()]
    asked = [*trials.asked_for(expressions, unset)]
    if trials.on(None, unset).run.rescued:
        asked += trials.on(None, unset).run.consulted  # a handler may ask for another
    return [name for name in asked if name not in (trials.name, *unset, *trials.earlier)]


def _stands_in(trials: Trials, other: str, unset: dict[str, None]) -> bool:
    """Whether the other variable's value arrives as this one's would, unless this one is set."""
    texts = dict.fromkeys([STRANGER, NUMBER, "1", "0", *list(trials.words())[: limits.FALLBACK_WORDS]])
    usable = [text for text in texts if not trials.on(text, unset).raises]
    return any(_arrives(trials, other, unset, pair) for pair in combinations(usable, 2))


def _arrives(trials: Trials, other: str, unset: dict[str, None], texts: tuple[str, str]) -> bool:
    def seen(own: str | None, others: str | None) -> Mapping[Exit, object]:
        return trials.on(own, {**unset, other: others}).seen

    def agree(first: Mapping[Exit, object], second: Mapping[Exit, object]) -> bool:
        return all(first.get(exit) == second.get(exit) for exit in exits)

    one, two = texts
    first, second = seen(one, None), seen(two, None)
    exits = {exit for exit in (*first, *second) if first.get(exit) != second.get(exit)}
    if exits:
        # What only runs when the variable itself is set does not count.
        exits &= {*seen(None, one), *seen(None, two)}
    if not (exits and agree(seen(None, one), first) and agree(seen(None, two), second)):
        return False
    return not agree(seen(two, one), seen(None, one)) and not agree(seen(one, two), seen(None, two))


def later_names(hit: ResolvedLookup) -> list[str]:
    """The names that a loop goes on to, if only the first that is set counts."""
    rounds = loop_rounds(hit.name.branches)
    for (loop, frame), number in sorted(rounds.items(), key=lambda entry: entry[0][0].start):
        if loop.value is True or _takes_first(hit.lookup.node):
            rest = hit.name.branches - {((loop, frame), number)}
            later = [name for name in hit.siblings if dict(name.branches).get((loop, frame), -1) > number]
            return [str(name.data) for name in later if rest <= name.branches and GAP not in str(name.data)]
    return []


def _takes_first(lookup: Node) -> bool:
    """`found = {name: environ[name] for name in NAMES if ...}`, and then `next(iter(found.values()))`."""
    pending = [(lookup, False)]
    seen = set(pending)
    while pending and len(seen) < limits.GATHERING_NODES:
        node, is_gathered = pending.pop()
        for user in node.users:
            if is_gathered and _is_first_item(user):
                return True
            gathers = user.op in (Op.DICT, Op.COLLECT)
            step = user, is_gathered or gathers
            if (gathers or _keeps_items(user)) and step not in seen:
                seen.add(step)
                pending.append(step)
    return False


def _is_first_item(node: Node) -> bool:
    return node.callee.word == "next" if node.op is Op.CALL else node.op is Op.INDEX and node.key.is_zero


def _keeps_items(node: Node) -> bool:
    word = node.callee.word if node.op is Op.CALL else node.word
    return node.op in (Op.SELECT, Op.LIST, Op.SPREAD) or word in ("values", "items", "iter", "list", "tuple")
