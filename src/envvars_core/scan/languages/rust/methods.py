"""The methods of `Option`, `Result`, strings and iterators, as branches and loops.

A closure that is passed to one of them is inlined, so that no call has to be followed.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from tree_sitter import Node

from envvars_core.scan.ir.syntax import Constant, Op, Tree, block
from envvars_core.scan.languages.native import trees
from envvars_core.scan.languages.native.translator import Translator
from envvars_core.scan.languages.rust import calls, clap
from envvars_core.scan.languages.rust.calls import chain, implied
from envvars_core.scan.languages.rust.types import kind_of

#: These say why a value is missing.
EXPLAINING = frozenset({"context", "with_context", "map_err", "ok_or", "ok_or_else", "wrap_err"})
_UNCHANGED = EXPLAINING.union(
    {"ok", "as_ref", "as_deref", "as_mut", "borrow", "clone", "cloned", "copied", "into_owned", "transpose"}
    | {"as_str", "as_os_str", "as_bytes", "into_string", "to_str", "to_string_lossy"}
    | {"as_ptr", "as_c_str", "as_slice", "to_vec", "iter", "into_iter", "flatten"}
    | {"inspect", "inspect_err"}
)
_TIDYING = frozenset({"sort", "sort_unstable", "sort_by", "sort_by_key", "dedup", "retain", "reverse"})
_TO_TEXT = frozenset({"to_string", "to_owned", "into", "to_os_string"})
_TEXT_METHODS = {
    **dict.fromkeys(("to_uppercase", "to_ascii_uppercase"), "upper"),
    **dict.fromkeys(("to_lowercase", "to_ascii_lowercase"), "lower"),
    **dict.fromkeys(("split", "split_whitespace", "split_ascii_whitespace"), "split"),
    "replace": "replace",
    "trim_start_matches": "removeprefix",
    "trim": "strip",
    "trim_start": "lstrip",
    "trim_end": "rstrip",
    "starts_with": "startswith",
    "ends_with": "endswith",
}
#: These go on after an error.
_FORGIVING = frozenset({"ok", "is_ok_and"})
_MAP = re.compile(r"[&\s]*(?:mut\s+)?(?:\w+::)*\w*Map\b")
_PAIRS = re.compile(r"(?:\w+::)*vars(?:_os)?\s*\(")
_ITERATING = re.compile(r"iter|into_iter|keys|values|chars|lines|split\w*|zip|chain|enumerate|filter_map")
#: `version.split('.')` and `flags.split("-arch")` do not make the variable a list.
_NO_SEPARATOR = re.compile(r"[-.\w]")
_ADAPTING = frozenset({"map", "filter", "copied", "cloned", "rev", "flatten"})
_EMPTY: dict[Constant, Constant] = {"bool": False, "int": 0, "float": 0.0, "str": ""}
_LITERAL_TYPES = {"integer_literal": "i64", "float_literal": "f64", "boolean_literal": "bool"}


@dataclass(frozen=True, slots=True)
class _Call:
    """`receiver.name::<written_type>(arguments)`, whose arguments are translated on demand."""

    t: Translator
    at: Tree
    name: str
    written_type: str
    receiver_node: Node
    receiver: Tree
    arguments: list[Node]
    #: The type that the code around it expects, as it is written.
    expected: str
    #: The positions of the arguments that have been translated.
    used: set[int] = field(default_factory=set)

    def argument(self, number: int = 0) -> Tree:
        self.used.add(number)
        return self.t.tree(self.arguments[number]) if number < len(self.arguments) else self.at

    def apply(self, number: int, *values: Tree) -> Tree:
        """The result of the closure or function that is an argument."""
        self.used.add(number)
        return (
            calls.apply(self.t, self.arguments[number], *values) if number < len(self.arguments) else self.at
        )


def method_call(t: Translator, node: Node, callee: Node, written_type: str, arguments: list[Node]) -> Tree:
    at, receiver_node, named = t.at(node), callee.named_children[0], callee.named_children[-1]
    name = t.written(named)
    t.covered.add(t.span(named)[0])
    if declared := clap.builder(t, node):
        return declared
    expected = t.expected
    with t.setting(expected=_expected_type(t, name, arguments)):
        receiver = t.tree(receiver_node)
        receiver = calls.forgiven(t, receiver) if name in _FORGIVING else receiver
        call = _Call(t, at, name, written_type, receiver_node, receiver, arguments, expected)
        rule = _special_rules(call).get(name) or _RULES.get(name)
        known = rule(call) if rule else None
    with t.setting(expected="", testing=False):
        values = [t.tree(argument) for number, argument in enumerate(arguments) if number not in call.used]
    if known:
        # An argument that does not change the value, such as a message, may still hold a read.
        return at.like(Op.BLOCK, *values, known) if values else known
    method = t.at(named).like(Op.IMPORT, value=name, keys=trees.METHOD)
    result = calls.typed(at, written_type, trees.call(at, method, *values, **{trees.RECEIVER: call.receiver}))
    may_change = t.is_statement(at) and name not in ("reserve", "shrink_to_fit")
    return t.forget(at, t.written(receiver_node), result) if may_change else result


def _expected_type(t: Translator, method: str, arguments: list[Node]) -> str:
    """Where no type is declared, `.parse().unwrap_or(8)` parses the type of its default."""
    if kind_of(t.expected):
        return t.expected
    has_default = arguments and method in ("unwrap_or", "map_or")
    return _LITERAL_TYPES.get(arguments[0].type, "") if has_default else ""


def _special_rules(call: _Call) -> dict[str, "_Rule"]:
    """The methods that mean something else on an iterator or a map."""
    local = call.t.local(call.t.written(call.receiver_node))
    is_made = call.receiver.op is Op.CALL and call.receiver.callee.value == "dict"
    if is_made or (local and _MAP.match(local.written_type)):
        return _OF_MAP
    return _ITERATOR if _is_iterator(call.t, call.receiver_node) else {}


def _is_iterator(t: Translator, node: Node) -> bool:
    source = next((name for name in chain(t, node) if name not in _ADAPTING), "")
    is_environment = not source and _PAIRS.match(t.code, *t.span(node))
    return node.type == "array_expression" or bool(is_environment or _ITERATING.fullmatch(source))


def _clamped(call: _Call) -> Tree | None:
    """An iterator's `max()` takes no argument."""
    if len(call.arguments) != 1 + (call.name == "clamp"):
        return None
    return trees.clamped(call.at, call.name, call.receiver, *map(call.argument, range(len(call.arguments))))


def _unwrap(call: _Call) -> Tree:
    if calls.fails_on_malformed(call.t, call.receiver_node):
        return calls.checked(call.receiver)
    return calls.demanded(call.t, call.at, call.receiver)


def _unwrap_or_default(call: _Call) -> Tree:
    last = call.receiver
    while last.op in (Op.BLOCK, Op.AND) and last.args:
        last = last.args[-1]
    empty = _EMPTY.get(last.value) if last.op is Op.CONVERT else None
    if last.op in (Op.COMPARE, Op.NOT):
        empty = False
    elif last.op is Op.CALL and last is call.receiver:
        empty = ""  # `var("A").unwrap_or_default()`, but not after `.map(f)`
    at = trees.place(call.t.code.rfind(call.name, 0, call.at.end), call.at.end)
    return call.receiver if empty is None else call.at.like(Op.OR, call.receiver, trees.const(at, empty))


def _mapped(call: _Call, number: int = 0) -> Tree:
    held, value = call.t.hold(call.receiver)
    return call.at.like(Op.AND, held, call.apply(number, value))


def _filtered(call: _Call) -> Tree:
    held, value = call.t.hold(call.receiver)
    kept = call.at.like(Op.SELECT, call.apply(0, value), value, implied(call.at, None))
    return call.at.like(Op.AND, held, kept)


def _parsed(call: _Call) -> Tree:
    written_type = call.written_type or call.t.expected
    if kind_of(written_type) == "bool":
        return calls.switch(call.t, call.receiver, ["true"], ["false"], implied(call.at, None))
    return calls.parsed(call.at, "" if kind_of(written_type) == "list" else written_type, call.receiver)


def _collected(call: _Call) -> Tree:
    is_map = _MAP.match(call.written_type or call.expected)
    return trees.builtin(call.at, "dict", call.receiver) if is_map else call.receiver


def _without_prefix(call: _Call) -> Tree:
    held, text = call.t.hold(call.receiver)
    held_prefix, prefix = call.t.hold(call.argument())
    test, rest = (trees.text_method(call.at, text, name, prefix) for name in ("startswith", "removeprefix"))
    result = call.at.like(Op.SELECT, test, rest, implied(call.at, None))
    return call.at.like(Op.BLOCK, held, held_prefix, result)


def _equal_in_any_case(call: _Call) -> Tree:
    sides = (trees.text_method(side, side, "lower") for side in (call.receiver, call.argument()))
    return trees.equal(call.at, *sides)


def _text(call: _Call) -> Tree:
    arguments = [call.argument(number) for number in range(len(call.arguments))]
    if call.name == "split" and any(_NO_SEPARATOR.match(str(a.value)) for a in arguments if a.op is Op.CONST):
        return call.at.like(Op.UNKNOWN, call.receiver)
    return trees.text_method(call.at, call.receiver, _TEXT_METHODS[call.name], *arguments)


def _contains(call: _Call) -> Tree | None:
    """On a list, or on a text: `level.contains("debug")`. `env.contains("APP_MODE")` may be a wrapper."""
    literals = [call.t.written(node) for node in call.arguments if node.type == "string_literal"]
    is_text = literals and not literals[0].isupper()
    is_known = call.receiver.op is Op.LIST or is_text
    return call.at.like(Op.CONTAINS, call.receiver, call.argument()) if is_known else None


def _push(call: _Call) -> Tree | None:
    t, name, item = call.t, call.t.written(call.receiver_node), call.arguments[-1:]
    if not t.local(name) or not item:
        return None
    is_text = call.name == "push_str" or t.written(item[0]).startswith("'")
    parts = call.receiver, call.argument()
    return t.store(
        call.at, name, call.at.like(Op.TEXT, *parts) if is_text else trees.appended(call.at, *parts)
    )


def _loop(call: _Call) -> Tree:
    at, item = call.at, call.t.hold(call.at)[1]
    result = call.apply(0, item)
    body = trees.when(result, at.like(Op.YIELD, item)) if call.name == "filter" else at.like(Op.YIELD, result)
    if call.name == "filter_map":
        held, value = call.t.hold(result)
        body = trees.when(trees.negated(trees.is_unset(held)), at.like(Op.YIELD, value))
    return at.like(Op.COLLECT, at.like(Op.FOR, item, call.receiver, body))


def _search(call: _Call) -> Tree:
    """A search, as a loop that stops at the first success."""
    at, item = call.at, call.t.hold(call.at)[1]
    start, answer = call.t.hold(implied(at, None))
    held, result = call.t.hold(call.apply(0, item))
    keep = trees.assign(answer, item if call.name == "find" else result)
    success = block([keep, at.like(Op.JUMP, value="break")])
    return at.like(Op.BLOCK, start, at.like(Op.FOR, item, call.receiver, trees.when(held, success)), answer)


_Rule = Callable[[_Call], Tree | None]
_ITERATOR: dict[str, _Rule] = {
    **dict.fromkeys(("map", "filter"), _loop),
    **dict.fromkeys(("any", "all"), lambda c: trees.builtin(c.at, c.name, _loop(c))),
    "find": _search,
    "chain": lambda c: c.at.like(
        Op.LIST, c.at.like(Op.SPREAD, c.receiver), c.at.like(Op.SPREAD, c.argument())
    ),
}
_OF_MAP: dict[str, _Rule] = {
    **dict.fromkeys(("get", "remove"), lambda c: trees.text_method(c.at, c.receiver, "get", c.argument())),
    **dict.fromkeys(("iter", "into_iter"), lambda c: trees.text_method(c.at, c.receiver, "items")),
    "keys": lambda c: trees.text_method(c.at, c.receiver, "keys"),
    "contains_key": lambda c: c.at.like(Op.CONTAINS, c.receiver, c.argument()),
}
_RULES: dict[str, _Rule] = {
    **dict.fromkeys(_UNCHANGED, lambda c: c.receiver),
    **dict.fromkeys(_TO_TEXT, lambda c: trees.converted(c.at, "str", c.receiver)),
    **dict.fromkeys(_TEXT_METHODS, _text),
    **dict.fromkeys(("unwrap", "expect"), _unwrap),
    **dict.fromkeys(("unwrap_or", "or"), lambda c: c.at.like(Op.OR, c.receiver, c.argument())),
    **dict.fromkeys(("unwrap_or_else", "or_else"), lambda c: c.at.like(Op.OR, c.receiver, c.apply(0))),
    **dict.fromkeys(("map", "and_then", "is_ok_and", "is_some_and"), _mapped),
    **dict.fromkeys(("is_ok", "is_some"), lambda c: trees.negated(trees.is_unset(c.receiver), c.at)),
    **dict.fromkeys(("is_err", "is_none"), lambda c: trees.is_unset(c.receiver)),
    **dict.fromkeys(("filter_map", "flat_map", "for_each"), _loop),
    **dict.fromkeys(("push", "push_str"), _push),
    # These only reorder a list or drop items, and give nothing.
    **dict.fromkeys(_TIDYING, lambda c: c.at.like(Op.BLOCK, c.receiver, c.at)),
    **dict.fromkeys(("min", "max", "clamp"), _clamped),
    "unwrap_or_default": _unwrap_or_default,
    "map_or": lambda c: c.at.like(Op.OR, _mapped(c, 1), c.argument()),
    "map_or_else": lambda c: c.at.like(Op.OR, _mapped(c, 1), c.apply(0)),
    "is_none_or": lambda c: c.at.like(Op.OR, _mapped(c), implied(c.at, True)),
    "eq": lambda c: trees.equal(c.at, c.receiver, c.argument()),
    "eq_ignore_ascii_case": _equal_in_any_case,
    "is_empty": lambda c: trees.equal(c.at, trees.builtin(c.at, "len", c.receiver), implied(c.at, 0)),
    "strip_prefix": _without_prefix,
    "collect": _collected,
    "then": lambda c: c.at.like(Op.SELECT, c.receiver, c.apply(0), trees.const(c.at, None)),
    "then_some": lambda c: c.at.like(Op.SELECT, c.receiver, c.argument(), trees.const(c.at, None)),
    "filter": _filtered,
    "find_map": _search,
    "parse": lambda c: None if c.arguments else _parsed(c),
    "contains": _contains,
    "get_or_init": lambda c: c.apply(0),
    "concat": lambda c: trees.text_method(c.at, trees.const(c.at, ""), "join", c.receiver),
    "join": lambda c: (
        trees.text_method(c.at, c.argument(), "join", c.receiver) if c.receiver.op is Op.LIST else None
    ),
}
