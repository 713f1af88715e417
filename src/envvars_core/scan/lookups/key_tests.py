"""Tests of a name that was met in a loop over the environment, as lookups of the names that pass."""

from dataclasses import dataclass

from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.lookup import Details, Lookup, Signature
from envvars_core.scan.lookups.patterns import closed_up, glob_name, regex_names
from envvars_core.scan.resolve import containers, text
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node, calls_of
from envvars_core.scan.resolve.values import (
    GAP,
    Built,
    Frame,
    Items,
    Lazy,
    PathCondition,
    Table,
    Thunk,
    Value,
    Values,
    flat_map,
)

#: The methods of a name that test it, and the functions that do, each with how it compares.
_METHODS = {"startswith": "prefix", "endswith": "suffix"}
_FUNCTIONS = {
    **dict.fromkeys(("fnmatch", "fnmatchcase"), "glob"),
    **dict.fromkeys(("strcmp", "strcasecmp", "_stricmp", "wcscmp"), "name"),
    **dict.fromkeys(("strncmp", "strncasecmp", "_strnicmp", "wcsncmp", "memcmp"), "prefix"),
}
#: The names that pass each kind of test.
_SHAPES = {"prefix": f"%s{GAP}", "word": f"%s_{GAP}", "suffix": f"{GAP}%s", "part": f"{GAP}%s{GAP}"}
_REGEX_FUNCTIONS = ("match", "search", "fullmatch")
#: The methods of a set that ask whether the items of one are in another.
_SET_METHODS = frozenset({"issubset", "issuperset", "isdisjoint", "intersection", "difference"})


@dataclass(frozen=True, eq=False, kw_only=True)
class KeyTest(Lookup):
    """`key.startswith("APP_")`, `key == "APP_HOME"`, or `{"APP_HOME"} - set(os.environ)`."""

    #: What the name is compared with.
    operand: Node
    #: "name", "member", "glob", one of `_SHAPES`, or the function that applies a regular expression.
    how: str
    #: The name was put in lower case first, so users may write it as usual.
    is_lowered: bool = False
    #: A test for a prefix that comes before this one for a suffix, or the other way round.
    after: "KeyTest | None" = None

    @property
    def is_zero_on_match(self) -> bool:
        return self.node.op is Op.CALL and self.node.callee.word.endswith("cmp")

    def name_argument(self, evaluator: Evaluator, frame: Frame | None) -> Lazy:
        return Thunk(self.operand, frame, (self.operand.start, self.operand.end))

    def names(self, evaluator: Evaluator, frame: Frame | None) -> Values:
        operands = evaluator.evaluate(self.operand, frame)
        texts = flat_map(operands, lambda operand: self._texts(evaluator, operand))
        names = [
            value.with_data(name.upper() if self.is_lowered else name)
            for value in texts
            if not isinstance(value.data, int | float | None) and value.data != ""
            for name in self._spelt(text.as_text(evaluator, value.data))
        ]
        if not self.after:
            return names
        earlier = self.after.names(evaluator, frame)
        return flat_map(earlier, lambda first: [self._joined(first, name) for name in names])

    def details(
        self, evaluator: Evaluator, frame: Frame | None, name: str, branches: PathCondition
    ) -> Details:
        return Details(has_default=False)

    def _texts(self, evaluator: Evaluator, operand: Value) -> Values:
        if isinstance(operand.data, Built) and operand.data.path == "re.compile":
            pattern = evaluator.calls.arguments(operand.data.site).get(0, "pattern")
            return evaluator.force(pattern) if pattern else (operand,)
        if isinstance(operand.data, Items | Table):
            return containers.force_all(evaluator, containers.elements(evaluator, operand)[0])
        # `key in "some text"` picks no name.
        return () if self.how == "member" and isinstance(operand.data, str) else (operand,)

    def _spelt(self, written: str) -> list[str]:
        if self.how in _REGEX_FUNCTIONS:
            return regex_names(written, self.how)
        if self.how == "glob":
            return [glob_name(written)]
        if "=" in written:
            # In C, each entry is "NAME=value".
            return [written.partition("=")[0]]
        if self.how == "member" and (written.startswith(GAP) or "." in written):
            # A table that names are sought in may have other keys too, such as `server.port`.
            return [GAP] if written.startswith(GAP) else []
        return [closed_up(_SHAPES.get(self.how, "%s") % written)]

    def _joined(self, first: Value, second: Value) -> Value:
        start, end = (first, second) if self.how == "suffix" else (second, first)
        return second.with_data(closed_up(f"{start.data}{end.data}"))


def tests_of(key: Node, user: Node) -> list[KeyTest]:
    """The tests that one user of a name makes."""
    if user.op is Op.ATTR and user.word in _METHODS:
        return [_test(call, argument, _METHODS[user.word]) for call, argument in _first_arguments(user)]
    if user.op is Op.ATTR:
        return [test for call, argument in _first_arguments(user) for test in _by_position(call, argument)]
    if user.op is Op.CALL:
        return _by_function(key, user)
    if user.op is Op.CONTAINS:
        return [_test(user, user.container, "member") if user.item is key else _test(user, user.item, "part")]
    if user.op is Op.INDEX and user.key.op is Op.SLICE:
        return _by_slice(user)
    return _by_comparison(key, user, "name")


def _by_position(call: Node, argument: Node) -> list[KeyTest]:
    """`key.find("APP_") == 0`, and `key.split("_")[0] == "APP"`."""
    if call.callee.word in ("find", "rfind"):
        tests = [user for user in call.users if user.op is Op.COMPARE and user.value == "=="]
        return [_test(test, argument, "prefix") for test in tests if test.right.is_zero]
    if call.callee.word not in ("split", "partition") or argument.value != "_":
        return []
    firsts = [user for user in call.users if user.op is Op.INDEX and user.key.is_zero]
    return [test for first in firsts for user in first.users for test in _by_comparison(first, user, "word")]


def _first_arguments(method: Node) -> list[tuple[Node, Node]]:
    return [(call, call.arguments[0]) for call in calls_of([method]) if call.arguments]


def _test(node: Node, operand: Node, how: str) -> KeyTest:
    return KeyTest(node, Signature(), operand=operand, how=how)


def _by_comparison(key: Node, user: Node, how: str) -> list[KeyTest]:
    is_equality = user.op is Op.COMPARE and user.value == "=="
    return [_test(user, other, how) for other in user.args if is_equality and other is not key]


def _by_slice(part: Node) -> list[KeyTest]:
    """`key[:4] == "APP_"`, and `key[-4:] == "_URL"`."""
    start, stop, _ = part.key.args
    if not start.value and start.op in (Op.NOTHING, Op.CONST):
        how = "prefix"
    elif stop.op is Op.NOTHING and isinstance(start.value, int) and start.value < 0:
        how = "suffix"
    else:
        return []
    return [test for user in part.users for test in _by_comparison(part, user, how)]


def _by_function(key: Node, call: Node) -> list[KeyTest]:
    word, others = call.callee.word, [argument for argument in call.arguments if argument is not key]
    if word in _REGEX_FUNCTIONS and call.arguments[:1] == [key] and call.callee.op is Op.ATTR:
        return [_test(call, call.callee.owner, word)]
    how = word if word in _REGEX_FUNCTIONS else _FUNCTIONS.get(word)
    return [_test(call, others[0], how)] if how and others else []


def set_tests(keys: Node, user: Node) -> list[KeyTest]:
    """`wanted - set(os.environ)`, `wanted <= os.environ.keys()` and `wanted.issubset(os.environ)`."""
    pairs: list[tuple[Node, Node]] = []
    if user.op is Op.ATTR and user.word in _SET_METHODS - {"difference", "issubset"}:
        pairs = _first_arguments(user)
    elif user.op is Op.CALL and user.callee.op is Op.ATTR and user.callee.word in _SET_METHODS:
        pairs = [(user, user.callee.owner)]
    elif _is_set_operator(keys, user):
        pairs = [(user, other) for other in user.args if other is not keys]
    signature = Signature(tests=True)
    return [KeyTest(node, signature, keys, operand=operand, how="member") for node, operand in pairs]


def _is_set_operator(keys: Node, user: Node) -> bool:
    if user.op is Op.COMPARE:
        return user.value != "=="
    # `set(os.environ) - known` asks for no name, and `|` and `+` only join.
    is_difference = user.value == "-" and user.right is keys
    return user.op is Op.BINARY and (is_difference or user.value not in ("-", "|", "+", "%"))
