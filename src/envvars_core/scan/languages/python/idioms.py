"""Calls that are really syntax, rewritten so that the resolver needs no rule for them."""

from collections.abc import Callable

from envvars_core.scan.ir.syntax import NOTHING, Effect, Op, Tree, block

_EFFECTS = {
    "append": Effect.APPEND,
    "add": Effect.APPEND,
    "insert": Effect.APPEND,
    "extend": Effect.EXTEND,
    "update": Effect.UPDATE,
}
_ARGPARSE_KEYWORDS = frozenset(
    {"nargs", "const", "default", "type", "choices", "required", "help", "metavar", "dest", "deprecated"}
)
_PLAIN = (Op.CONST, Op.NAME, Op.ATTR)
_EXITS = frozenset({"sys.exit", "exit", "quit", "os._exit", "os.abort"})


def spelling(tree: Tree) -> str:
    """The dotted name that a tree spells, looking through a call; empty if it is anything else."""
    if tree.op is Op.ATTR:
        return f"{spelling(tree.owner)}.{tree.value}"
    if tree.op is Op.CALL:
        return spelling(tree.callee)
    return str(tree.value) if tree.op is Op.NAME else ""


def last_name(tree: Tree) -> str:
    return spelling(tree).rpartition(".")[2]


def rewrite_call(call: Tree) -> Tree:
    if spelling(call.callee) in _EXITS and call.callee.op is not Op.CALL:
        return call.like(Op.RAISE, *call.arguments, value="SystemExit")
    starts_positional = call.keys and not call.keys[0]
    if starts_positional and (rule := _CALL_RULES.get(spelling(call.callee))):
        return rule(call, *call.arguments)
    return _with_action(call) if call.callee.value == "add_argument" and "action" in call.keys else call


def _with_action(call: Tree) -> Tree:
    """argparse calls the class in `add_argument("--jobs", action=FromEnv, name="JOBS")` with the keywords."""
    keywords = {key: tree for key, tree in zip(call.keys, call.arguments, strict=True) if key.isidentifier()}
    action = keywords.pop("action")
    if action.op is Op.CONST or keywords.keys() <= _ARGPARSE_KEYWORDS:
        return call
    # A tree that may hold a read must not stand in two places.
    values = [tree if tree.op in _PLAIN else tree.like(Op.UNKNOWN) for tree in keywords.values()]
    made = call.like(Op.CALL, action, *values, keys=list(keywords))
    return call.like(Op.CALL, *[made if tree is action else tree for tree in call.args], keys=call.keys)


def rewrite_statement(tree: Tree) -> Tree:
    """Rewrite an expression that is a whole statement."""
    if tree.op is not Op.CALL:
        return tree
    callee, *args = tree.args
    name = spelling(callee)
    if name in ("setattr", "object.__setattr__") and len(args) == 3 and _is_identifier(args[1]):
        return tree.like(Op.ASSIGN, tree.like(Op.ATTR, args[0], value=args[1].value), args[2])
    tree.value = _EFFECTS.get(str(callee.value), Effect.NONE) if callee.op is Op.ATTR else Effect.NONE
    return tree


def suppresses(context: Tree) -> bool:
    """`with suppress(KeyError):`, or the project's own `with ignoring(KeyError):`."""
    if context.op is not Op.CALL or not context.arguments:
        return False
    kinds = map(last_name, context.arguments)
    return last_name(context) == "suppress" or all(kind.endswith(("Error", "Exception")) for kind in kinds)


def _is_identifier(tree: Tree) -> bool:
    return tree.op is Op.CONST and isinstance(tree.value, str) and tree.value.isidentifier()


def _partial(call: Tree, *args: Tree) -> Tree:
    """`partial(f, a)` is `lambda *args, **kwargs: f(a, *args, **kwargs)`."""
    rest = [call.like(Op.PARAM, NOTHING, NOTHING, value=f"<{stars}>", keys=(stars,)) for stars in ("*", "**")]
    passed = [call.like(Op.NAME, value=parameter.value) for parameter in rest]
    inner = call.like(Op.CALL, *args, *passed, keys=(*call.keys[1:], "*", "**"))
    return call.like(Op.FUNCTION, block(rest), call.like(Op.RETURN, inner), block([]), NOTHING)


def _cast(call: Tree, *args: Tree) -> Tree:
    return call.like(Op.BLOCK, *args) if len(args) == 2 else call


def _decorated(call: Tree, function: Tree, *rest: Tree) -> Tree:
    """`lru_cache(f)` is `f`, but `lru_cache(128)` is not 128."""
    return call if rest or function.op is Op.CONST else function


def _getattr(call: Tree, owner: Tree, name: Tree = NOTHING, *default: Tree) -> Tree:
    if any(call.keys) or not _is_identifier(name):
        return call
    attribute = call.like(Op.ATTR, owner, value=name.value)
    return call.like(Op.OR, attribute, *default) if len(default) == 1 else attribute


def _import(call: Tree, name: Tree, *rest: Tree) -> Tree:
    parts = str(name.value).split(".")
    if rest or name.op is not Op.CONST or not all(part.isidentifier() for part in parts):
        return call
    return call.like(Op.IMPORT, value=parts[0] if spelling(call) == "__import__" else ".".join(parts))


def _next(call: Tree, items: Tree, *default: Tree) -> Tree:
    """In `next(x for x in names if ...)`, only the loop's first result counts."""
    if items.op is Op.COLLECT:
        items.operand.value = True
    return call


def _map_or_filter(call: Tree, function: Tree, items: Tree = NOTHING, *_: Tree) -> Tree:
    if call.keys != ("", ""):
        return call
    item = items.like(Op.NAME, value="<item>")
    applied = item if function.op is Op.CONST else call.like(Op.CALL, function, item, keys=("",))
    if function.op is Op.FUNCTION and [parameter.keys for parameter in function.operand.args] == [("",)]:
        # A lambda's parameter is the loop's variable, as in a comprehension.
        item, applied = items.like(Op.NAME, value=function.operand.operand.value), function.right.operand
    body = call.like(Op.YIELD, applied)
    if spelling(call) == "filter":
        body = call.like(Op.IF, applied, call.like(Op.YIELD, item), NOTHING)
    return call.like(Op.COLLECT, call.like(Op.FOR, item, items, body))


#: A rule gets the call and its arguments, and returns the call itself if it does not apply.
_CALL_RULES: dict[str, Callable[..., Tree]] = {
    **dict.fromkeys(("partial", "functools.partial"), _partial),
    **dict.fromkeys(("cast", "typing.cast", "t.cast"), _cast),
    **dict.fromkeys(("lru_cache", "cache", "functools.lru_cache", "functools.cache"), _decorated),
    **dict.fromkeys(("__import__", "importlib.import_module", "import_module"), _import),
    **dict.fromkeys(("map", "filter"), _map_or_filter),
    "getattr": _getattr,
    "staticmethod": _decorated,
    "next": _next,
}
