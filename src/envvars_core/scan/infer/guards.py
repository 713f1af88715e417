"""The conditions under which code runs: which of them count, which variables they test, and in what words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from envvars_core.scan import limits
from envvars_core.scan.infer.probe.control import Control, conjuncts
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.resolved import BareRead
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import PathCondition, Thunk

_PLATFORM = re.compile(r"(?:sys\.platform|os\.name|platform\.(?:system|machine)\(\))(?:\.lower\(\))?")
_THE_PLATFORM = "the platform"
_PLATFORM_NAMES = {"win32": "Windows", "win": "Windows", "nt": "Windows", "darwin": "macOS", "linux": "Linux"}
_TIDYING = frozenset({"lower", "upper", "strip", "casefold"})


@dataclass(frozen=True, slots=True)
class Guard:
    """A condition that may keep code from running."""

    #: The variables whose value or presence it depends on.
    variables: frozenset[str]
    #: When it holds, as a clause. None if that cannot be put in words.
    words: str | None

    @property
    def is_visible(self) -> bool:
        """Whether it tests what a user can see: a variable, or the platform."""
        return bool(self.variables) or _THE_PLATFORM in (self.words or "")


class Guards:
    """Finds and words the guards of an expression."""

    def __init__(self, evaluator: Evaluator, reads: Iterable[BareRead]) -> None:
        self._evaluator = evaluator
        # All the code after an early `return` has its condition, so each is asked about many times.
        self.variables = cache(self._find_variables)
        self._control = cache(Control)
        self._names: dict[Node, set[str]] = {}
        for read in reads:
            for site in {site for hit in read.hits for site in hit.sites}:
                self._names.setdefault(site, set()).add(read.name)

    def around(self, at: Thunk, branches: PathCondition = frozenset()) -> list[Guard]:
        """The guards of an expression in its own function, from the outermost."""
        conditions = [guard.condition for guard in at.node.guards() if not self._is_formality(guard, at.node)]
        return [
            Guard(self.variables(Thunk(condition, at.frame)), self._words(condition, holds=True))
            for condition in reversed(conditions)
            if not self._evaluator.conditions.decided(condition, at.frame, branches)
        ]

    def _is_formality(self, guard: Node, guarded: Node) -> bool:
        """Whether a guard only marks a `with`, a `try`, a loop, a script's start, or a check that passed."""
        condition = guard.condition
        if condition.op is Op.TRY_SUCCEEDS:
            # After `except ValueError: return`, the rest runs only if the attempt succeeds.
            return guarded.start < condition.end or not condition.keys
        control = self._control(condition.scope)
        if condition.op in (Op.WITHIN, Op.MAIN) or condition in control.loops:
            return True
        # After `if not token: raise`, all code is guarded by `token`, but there is no way around it.
        if condition.op is Op.NOT and condition.operand in control.raising:
            return True
        negations = (user for user in condition.users if user.op is Op.NOT)
        return not control.raising.isdisjoint(negations) and _is_bare(guard)

    def is_checked(self, at: Thunk, name: str) -> bool:
        """Whether a variable has been looked at on the way to an expression."""
        conditions = (Thunk(guard.condition, at.frame) for guard in at.node.guards())
        return is_key_tested(at.node) or any(name in self.variables(condition) for condition in conditions)

    def finds_unset(self, node: Node, test: Node) -> bool:
        """Whether a node runs only after a read has found its variable unset."""
        for condition, holds in (part for guard in node.guards() for part in conjuncts(guard.condition)):
            if condition is test and test.op is Op.CONTAINS:
                return not holds  # also where a loop supplies the name
            is_around_test = condition.file is test.file and condition.start <= test.start < condition.end
            if is_around_test and (claim := self._claim(condition)):
                _, negated, state = claim
                return state == "set" and negated == holds
        return False

    def _find_variables(self, start: Thunk) -> frozenset[str]:
        """The variables that are read to work out an expression, as far as its own file shows."""
        names: set[str] = set()
        pending, seen = [start], {start}
        while pending and len(seen) < limits.CONDITION_NODES:
            at = pending.pop()
            if at.node in self._names:
                names |= self._names[at.node]
                continue
            fresh = [operand for operand in self._operands(at) if operand not in seen]
            seen.update(fresh)
            pending += fresh
        return frozenset(names)

    def _operands(self, at: Thunk) -> Iterator[Thunk]:
        node = at.node
        if node.op is Op.PARAM:
            argument = at.frame.arguments.get(str(node.value)) if at.frame else None
            if isinstance(argument, Thunk):
                yield argument
        elif (meant := self._meant(node)) is not node:
            yield self._evaluator.open_thunk(meant)
        else:
            # The name of a function that is called holds no variable, and looking it up means parsing it.
            is_plain_call = node.op is Op.CALL and node.callee.op is Op.NAME
            yield from (Thunk(operand, at.frame) for operand in node.args[is_plain_call:])

    def _meant(self, node: Node) -> Node:
        """What a module's constant holds, or what a helper such as `def on_ci(): return ...` returns."""
        name = node.callee if node.op is Op.CALL and not node.arguments else node
        bindings = self._evaluator.names.bindings(name) if name.op is Op.NAME else []
        if len(bindings) != 1 or bindings[0].op is Op.IMPORT:
            return node
        if name is node:
            return bindings[0]
        return (bindings[0].defined.result or node) if bindings[0].op is Op.FUNCTION else node

    def _words(self, node: Node, *, holds: bool, depth: int = 0, within: str = "") -> str | None:
        """`within` is the "and" or "or" of which the condition is one side."""
        if node.op is Op.NOT:
            return self._words(node.operand, holds=not holds, depth=depth, within=within)
        if node.op in (Op.AND, Op.OR) and node not in self._names:
            return self._joined(node, holds=holds, depth=depth, within=within)
        if node.op is Op.TRY_SUCCEEDS:
            return None if holds else "an earlier attempt fails"
        if claim := self._claim(node):
            subject, negated, state = claim
            return f"{subject} is {'not ' if negated == holds else ''}{state}"
        if not depth and (test := self._named_test(node)):
            return self._words(test, holds=holds, depth=1, within=within)
        return _quoted(node, holds=holds)

    def _named_test(self, node: Node) -> Node | None:
        """The test of a variable or the platform that a name such as `IS_WINDOWS` stands for."""
        meant = self._meant(node)
        is_test = self.variables(self._evaluator.open_thunk(meant)) or _PLATFORM.search(meant.text)
        return meant if meant is not node and is_test else None

    def _joined(self, node: Node, *, holds: bool, depth: int, within: str) -> str | None:
        word = "and" if (node.op is Op.AND) == holds else "or"
        parts = [self._words(side, holds=holds, depth=depth, within=word) for side in node.args]
        known = list(dict.fromkeys(filter(None, parts)))
        # A side of an "and" may go unsaid, but one of an "or" is a case of its own.
        if not known or (word == "or" and not all(parts)):
            return None
        text = f" {word} ".join(known)
        if within == word or len(known) == 1:
            return text
        if within:
            return f"({text})"
        return f"either {text}" if word == "or" else text

    def _claim(self, node: Node) -> tuple[str, bool, str] | None:
        """A test of a variable or of the platform: its subject, whether it is negated, and the state."""
        if name := self._variable(node):
            return name, False, "set"
        tested, options = _comparison(node)
        values = [option.value for option in options if option.op is Op.CONST]
        if tested is None or len(values) < max(len(options), 1):
            return None
        if name := self._variable(tested):
            is_unset = values in ([None], [""])
            return name, is_unset, "set" if is_unset else " or ".join(map(str, values))
        if _PLATFORM.fullmatch(tested.text):
            return _THE_PLATFORM, False, " or ".join(map(_platform_name, values))
        return None

    def _variable(self, node: Node) -> str | None:
        """The one variable whose text an expression is."""
        while node not in self._names:
            if node.op is Op.CONVERT and node.value in ("str", "flag"):
                node = node.operand
            elif node.op is Op.CALL and node.callee.op is Op.ATTR and node.callee.word in _TIDYING:
                node = node.callee.owner
            elif node.op is Op.NAME and self._meant(node) in self._names:
                node = self._meant(node)
            else:
                return None
        return min(self._names[node]) if len(self._names[node]) == 1 else None


def is_key_tested(subscript: Node) -> bool:
    """`if key in environ: environ[key]`, which holds even where not all names of the test were found."""
    return any(_tests_key(guard.condition, subscript) for guard in subscript.guards())


def _tests_key(condition: Node, subscript: Node) -> bool:
    if condition.op is not Op.CONTAINS or subscript.op is not Op.INDEX:
        return False
    item, key = condition.item, subscript.key
    is_same = item is key or (item.op is key.op is Op.ATTR and item.text == key.text)
    return is_same and condition.container.text == subscript.container.text


def _comparison(node: Node) -> tuple[Node | None, list[Node]]:
    """The sides of `x == "a"`, `x in ("a", "b")` or `sys.platform.startswith("a")`."""
    if node.op is Op.COMPARE and node.value == "==":
        tested, option = sorted(node.args, key=lambda side: side.op is Op.CONST)
        return tested, [option]
    if node.op is Op.CONTAINS and node.container.op is Op.LIST:
        return node.item, list(node.container.args)
    if node.op is Op.CALL and node.callee.word == "startswith" and _PLATFORM.match(node.text):
        return node.callee.owner, list(node.arguments)
    return None, []


def _platform_name(value: object) -> str:
    return _PLATFORM_NAMES.get(str(value).lower(), str(value))


def _quoted(node: Node, *, holds: bool) -> str | None:
    text = str(node.value) if node.op is Op.PARAM else node.text
    if text.startswith("#"):
        return None  # an `#if`, whose text is all that it encloses
    if node.implied or node.op is Op.CONST or not 0 < len(text) <= limits.QUOTED_CONDITION_LENGTH:
        return None
    if node.op not in (Op.COMPARE, Op.CONTAINS):
        return f"{text} is {'true' if holds else 'false'}"
    # `a != b` is the negation of a comparison that has the same source text.
    is_as_written = holds != bool(re.search(r"!=|\bis not\b|\bnot in\b", text))
    return text if is_as_written else None


def _is_bare(guard: Node) -> bool:
    """Whether it is the guard of an `if` or `assert`, and not the left side of an `and`."""
    return not any(user.op is Op.AND and user.start == guard.start for user in guard.condition.users)
