"""What a read is for, going by where its value ends up. It configures, unless every use shows otherwise."""

import re
from collections.abc import Iterator, Sequence

from envvars_core.model.results import Read, Standing
from envvars_core.scan import limits
from envvars_core.scan.infer.describe import UnphasedRead
from envvars_core.scan.infer.probe.control import is_only_tested
from envvars_core.scan.infer.usage import Usage
from envvars_core.scan.infer.writes import Write, Writes, mapping_of
from envvars_core.scan.ir.syntax import Effect, Op
from envvars_core.scan.lookups.names import ResolvedLookup
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.values import Thunk
from envvars_core.util.records import replace

_PRINTER = re.compile(
    r"p?print(?:_\w+|[fl]n?)?|[fvw]printf|f?puts|s?echo|warn(?:ing)?(?:_once)?|(?:debug|info)(?:_once)?"
    r"|error|exception|critical|trace|log|(?:\w+_)?log_(?:debug|info|warn(?:ing)?|error)|\w*(?:Error|Exception)"
)
_STREAM = re.compile(r"(?:sys\.)?std(?:out|err)\.write\b")
#: What a front end leaves of `println!(...)`, `message(...)` and `std::cerr << ...`.
_PRINTING_STATEMENT = re.compile(
    r"e?print(?:ln)?!|(?i:message)\s*\(|(?:std::)?c(?:out|err|log)\b|\w*LOG\w*\("
)
#: A function that gathers facts for a bug report: `def collect_env_info(): return {"mode": getenv("MODE")}`.
_REPORT = re.compile(
    r"(?:^|_)(?:diagnos\w+|bug_?report|(?:debug|system|sys)_?info|env_report|collect_env_info|show_versions"
    r"|report_header)(?:_|$)"
)
#: A default that stands for "no value" in a report. `NOTSET` and `none` are real values.
_PLACEHOLDER = re.compile(
    r"[(<\[](?:none|empty|missing|unknown|unset|undefined|not.?(?:set|defined))[)>\]]"
    r"|not (?:set|defined)|n/a",
    re.IGNORECASE,
)
#: Calls whose result only holds their arguments, perhaps as text.
_HOLDING = frozenset({"str", "repr", "format", "join", "dumps", "pformat", "dict", "list", "sorted"})
#: Methods whose result is still the value, or a part of what holds it.
_KEEPING = frozenset({"items", "values", "strip", "lower", "upper", "split", "splitlines", "format"})
_HOLDERS = frozenset({Op.TEXT, Op.BINARY, Op.LIST, Op.DICT, Op.COLLECT, Op.SPREAD, Op.OR, Op.LOOP_ITEM})

_Step = Thunk | Standing


class Standings:
    """Follows a value forward until one use shows that it configures the program."""

    def __init__(self, usage: Usage, writes: Writes) -> None:
        self._usage = usage
        self._writes = writes

    def of(self, read: UnphasedRead) -> Standing:
        if has_placeholder(read.read) or (_REPORT.search(read.place.scope.name) and not read.read.required):
            return "prints"
        standings = {self._of_lookup(read, hit) for hit in read.hits}
        # A wrapper may test for presence before it takes the value.
        standings = standings - {"tests presence"} or standings
        return min(standings)

    def _of_lookup(self, read: UnphasedRead, hit: ResolvedLookup) -> Standing:
        signature, mapping = hit.lookup.signature, mapping_of(hit.lookup)
        if signature.deferred:
            return "configures"
        if signature.stores or signature.tests:
            if mapping and self._writes.is_for_child(mapping):
                return "prepares a child"
            return "configures" if signature.stores else "tests presence"
        ends = self._ends(Thunk(hit.lookup.node, hit.frame), read)
        if ends and "configures" not in ends:
            return min(ends)
        return "tests presence" if read.read.type == "flag" else "configures"

    def _ends(self, start: Thunk, read: UnphasedRead) -> set[Standing]:
        ends: set[Standing] = set()
        pending, seen = [start], {start}
        while pending:
            for step in self._steps(pending.pop(), read):
                if step == "configures" or len(seen) > limits.STANDING_USES:
                    return {"configures"}
                if not isinstance(step, Thunk):
                    ends.add(step)
                elif step not in seen:
                    seen.add(step)
                    pending.append(step)
        return ends

    def _steps(self, at: Thunk, read: UnphasedRead) -> Iterator[_Step]:
        """What is done with a value next: an end, or a value that holds it."""
        node = at.node
        for user in node.users:
            stores = list(self._writes.storing(user, node))
            yield from (_stored(read, names, write) for names, write in stores)
            if not stores:
                yield from self._used(node, Thunk(user, at.frame))
        if node.scope.result is node and not (at.frame and at.frame.site):
            yield "configures"
            return
        for name in node.bound:
            yield from self._held(node, name, read)
        yield from self._usage.onward(at)

    def _held(self, node: Node, name: str, read: UnphasedRead) -> Iterator[_Step]:
        """Other code may use what a module or an object holds, unless it is kept only to be restored."""
        owner, _, attribute = name.partition(".")
        if not attribute and node.scope.function and name not in node.scope.shared:
            return
        if not any(write.node.file is node.file for write in self._writes.of(read.name)):
            yield "configures"
        elif attribute:
            evaluator = self._usage.evaluator
            uses = evaluator.program.references([node.file.path], attribute, attribute=True)
            yield from (evaluator.open_thunk(use) for use in uses if use.text == f"{owner}.{attribute}")

    def _used(self, node: Node, user: Thunk) -> Iterator[_Step]:
        op = user.node.op
        if _only_tests(node, user.node):
            return
        if op is Op.RAISE or (op in (Op.UNKNOWN, Op.BINARY) and _PRINTING_STATEMENT.match(user.node.text)):
            yield "prints"
        elif op is Op.CALL:
            yield from _called(node, user)
        else:
            yield user if _holds(node, user.node) else "configures"


def has_placeholder(read: Read) -> bool:
    """Whether a read's default is one such as `(none)`, and nothing looks at the text."""
    is_shown = read.type == "str" and not any(item.fact in ("type", "choices") for item in read.evidence)
    return is_shown and bool(_PLACEHOLDER.fullmatch(read.default or ""))


def with_checks(reads: Sequence[UnphasedRead]) -> list[UnphasedRead]:
    """Tie each test for presence to the reads of the same variable that follow it in its function."""
    takers: dict[tuple[str, Scope], list[UnphasedRead]] = {}
    for item in reads:
        if item.read.standing != "tests presence":
            takers.setdefault((item.name, item.place.scope), []).append(item)
    return [_as_check(item, takers.get((item.name, item.place.scope), ())) for item in reads]


def _as_check(test: UnphasedRead, takers: Sequence[UnphasedRead]) -> UnphasedRead:
    # In `environ["A"] if "A" in environ else 4`, the read that follows is written first.
    later = [item.read for item in takers if item.read.is_dependent or item.place.start > test.place.start]
    if test.read.standing != "tests presence" or not later:
        return test
    standing = min(read.standing for read in later)
    if standing != "configures":
        return replace(test, read=replace(test.read, standing=standing))
    # Without a default of their own, they do with any value what they do not do when it is unset.
    has_default = any(map(_gives_default, (test.read, *later)))
    # `self.enabled = "A" in environ` is a setting in its own right.
    is_check = has_default and (is_only_tested(test.place) or any(read.is_dependent for read in later))
    return replace(test, read=replace(test.read, is_dependent=test.read.is_dependent or is_check))


def _gives_default(read: Read) -> bool:
    return read.default is not None or read.default_source is not None or "default" in read.unknown


def _stored(read: UnphasedRead, names: list[str], write: Write) -> Standing:
    if write.in_copy:
        return "prepares a child"
    # `os.environ["A"] = os.getenv("A", "1")` gives a default, and `os.environ["B"] = os.getenv("A")` a value.
    has_default = bool(read.read.default) or (read.read.default is None and bool(read.read.default_source))
    is_changed = write.value is not None and _is_built(write.value)
    return "configures" if has_default or is_changed or (names and read.name not in names) else "restores"


def _is_built(value: Node) -> bool:
    """`os.environ["PATH"] = folder + ":" + old` restores nothing."""
    return value.op in (Op.TEXT, Op.BINARY) or (
        value.op is Op.CALL and value.callee.word in ("join", "format")
    )


def _only_tests(node: Node, user: Node) -> bool:
    """`if old:` and `if old is None:` decide nothing but whether there is something to print or restore."""
    if user.op is Op.COMPARE:
        return any(side.op is Op.CONST and side.value in (None, "") for side in user.args)
    if user.op in (Op.SELECT, Op.AND):
        return user.condition is node and node not in user.args[1:]
    if user.op is Op.CONTAINS:
        return user.container is node and _is_dict(node)
    return user.op in (Op.GUARD, Op.NOT)


def _is_dict(node: Node) -> bool:
    """Whether a node is a dict, on some path. Asking for a key says nothing of its values."""
    pending, seen = [node], {node}
    for option in pending:
        if option.op is Op.DICT:
            return True
        if option.op is Op.SELECT:
            pending += [arg for arg in option.args[1:] if arg not in seen]
            seen.update(option.args[1:])
    return False


def _holds(node: Node, user: Node) -> bool:
    if user.op is Op.ATTR:
        return user.word in _KEEPING or user.word in ("append", "extend")
    if user.op is Op.INDEX:
        return user.container is node
    return user.op in _HOLDERS or user.op in (Op.SELECT, Op.AND, Op.CONVERT)


def _called(node: Node, call: Thunk) -> Iterator[_Step]:
    callee = call.node.callee
    if callee is node or callee.word in _HOLDING:
        yield call
    elif _PRINTER.fullmatch(callee.word) or _STREAM.match(call.node.text):
        yield "prints"
    elif ("env", node) in zip(call.node.keys, call.node.arguments, strict=False):
        yield "prepares a child"
    elif call.node.value not in (Effect.APPEND, Effect.EXTEND, Effect.UPDATE) or len(node.users) < 2:
        # After `lines.append(value)`, the list is another user of the value.
        yield "configures"
