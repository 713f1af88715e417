"""The shape of a scope's control flow: its loops, its `try` statements and what each guard decides."""

import re
from collections.abc import Iterator
from itertools import pairwise

from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.values import Thunk

_WARNINGS = frozenset({"warn", "warning", "warning_once", "error", "critical", "exception", "eprintln"})
_REPORTS = _WARNINGS | {"print", "debug", "info", "info_once", "debug_once", "log", "trace", "println"}
_REPORTS |= {"printf", "fprintf", "puts", "fputs", "message", "echo"}
_STREAM = re.compile(r"(?:\w*LOG\w*\(\w*\)|(?:std::)?c(?:err|out|log))\s*<<")
#: It comes before `strtol`, and is a part of parsing the text.
_CLEARS_ERRNO = re.compile(r"errno\s*=\s*0\b")


class Control:
    """An index of one scope."""

    def __init__(self, scope: Scope) -> None:
        #: For the condition that a loop's body runs, the loop's item.
        self.loops = {
            runs: item
            for item, runs in pairwise(scope.nodes)
            if item.op is Op.LOOP_ITEM and runs.op is Op.UNKNOWN and not runs.args
        }
        #: For each guard, the statements directly under it that do something besides giving a value.
        self.effects: dict[Node, list[Node]] = {}
        #: The outcomes of conditions that lead straight to a `raise`.
        self.fatal: set[tuple[Node, bool]] = set()
        #: The same conditions, as they are written.
        self.raising: set[Node] = set()
        for node in scope.nodes:
            if node.guard and _is_effect(node):
                self.effects.setdefault(node.guard, []).append(node)
                if node.op is Op.RAISE:
                    self.raising.add(node.guard.condition)
                    self.fatal.add(polarity(node.guard.condition))

    def loops_around(self, node: Node) -> list[Node]:
        """The items of the loops that a node is in, from the outermost."""
        return [self.loops[g.condition] for g in node.guards() if g.condition in self.loops][::-1]


def _is_effect(node: Node) -> bool:
    if node.op is Op.RAISE:
        return True
    if node.op is Op.UNKNOWN and _CLEARS_ERRNO.match(node.file.text, node.start):
        return False
    return not node.users and bool(node.args) and node.op in (Op.CALL, Op.UNKNOWN, Op.BINARY, Op.DICT)


def polarity(condition: Node, holds: bool = True) -> tuple[Node, bool]:
    """A condition without the negations around it, and the outcome that it then needs."""
    while condition.op is Op.NOT:
        condition, holds = condition.operand, not holds
    return condition, holds


def conjuncts(condition: Node, holds: bool = True) -> Iterator[tuple[Node, bool]]:
    """The simple conditions that must each come out one way for a condition to."""
    condition, holds = polarity(condition, holds)
    if condition.op is (Op.AND if holds else Op.OR):
        for operand in condition.args:
            yield from conjuncts(operand, holds)
    else:
        yield condition, holds


def is_only_tested(node: Node) -> bool:
    """Whether all that matters of a value is its truth: `if getenv("KEY") or args.socket:`."""
    if not node.users or node.scope.result is node or (node.bound and node.scope.kind != "function"):
        return False
    return all(_tests(user, node) for user in node.users)


def _tests(user: Node, node: Node) -> bool:
    if user.op is Op.CALL:
        return user.callee.word == "bool"
    if user.op is Op.SELECT:
        return node not in user.args[1:]
    return user.op in (Op.GUARD, Op.NOT) or (user.op in (Op.OR, Op.AND) and is_only_tested(user))


def with_callers(at: Thunk) -> list[Thunk]:
    """An expression, then the calls that led to it."""
    sites, frame = [at], at.frame
    while frame and frame.site:
        sites.append(Thunk(frame.site.node, frame.site.frame))
        frame = frame.site.frame
    return sites


def attempts(node: Node) -> list[Node]:
    """The `try` statements whose body a node is in, from the innermost."""
    return [guard.condition for guard in node.guards() if guard.condition.op is Op.TRY_SUCCEEDS]


def forgives(call: Node) -> bool:
    """Whether a call's `Err` is taken for a missing value: `load().unwrap_or(8)`, `if let Ok(x) = load()`."""
    return not call.file.language.none_raises and any(
        (user.op is Op.OR and user.left is call and user.right.op is not Op.RAISE)
        or (user.op is Op.COMPARE and user.right.op is Op.CONST and user.right.value is None)
        for user in call.users
    )


def is_report(node: Node) -> bool:
    """Whether a call only prints or logs."""
    return node.callee.word.lower() in _REPORTS if node.op is Op.CALL else bool(_stream(node))


def is_warning(node: Node) -> bool:
    if node.op is Op.CALL:
        return node.callee.word.lower() in _WARNINGS
    return "WARN" in _stream(node) or "ERROR" in _stream(node)


def _stream(node: Node) -> str:
    """The head of `LOG(INFO) << text` or `std::cerr << text`."""
    is_output = node.op in (Op.BINARY, Op.UNKNOWN) and bool(node.args) and not node.file.language.none_raises
    head = _STREAM.match(node.file.text, node.start, node.end) if is_output else None
    return head[0] if head else ""


def is_message(node: Node) -> bool:
    """Whether a node only goes into a log or an error: `raise ValueError(f"bad {value}")`."""
    if node.op is Op.UNKNOWN and node.keys == ("tested",):
        return True  # a test by rules that are not modelled, which hands nothing on
    while node.op is not Op.RAISE and not is_report(node):
        users = [user for user in node.users if not user.implied or user.users]
        if len(users) != 1 or node.op not in (Op.TEXT, Op.BINARY, Op.CALL, Op.LIST, Op.UNKNOWN, Op.CONVERT):
            return False
        node = users[0]
    return True
