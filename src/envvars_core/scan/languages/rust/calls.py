"""Calls of functions and closures, and the ways in which a `Result` is demanded or forgiven."""

import re

from tree_sitter import Node

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Constant, Op, Tree, block
from envvars_core.scan.languages.native import trees
from envvars_core.scan.languages.native.translator import Translator
from envvars_core.scan.languages.rust import patterns
from envvars_core.scan.languages.rust.types import GIVES_OPTION, kind_of

_LEAVES_CLOSURE = re.compile(r"\breturn\b|\?")
_GETTERS = frozenset({"var", "var_os"})
_PAIRS = frozenset({"vars", "vars_os"})
_LOG_FILTERS = frozenset(
    {("Builder", "from_env"), ("EnvFilter", "from_env"), ("EnvFilter", "try_from_env")}
    | {("env_logger", "init_from_env"), ("env_logger", "try_init_from_env")}
)
#: Types that only hold their one argument.
_HOLDERS = frozenset({"Box", "Arc", "Rc", "Cow", "CString", "CStr"})


def apply(t: Translator, callee: Node, *values: Tree) -> Tree:
    """The result of a closure, which is inlined, or of a function."""
    at = t.at(callee)
    if callee.type != "closure_expression":
        return function_call(t, at, callee, list(values))
    parameters = callee.named_children[0].named_children
    if _LEAVES_CLOSURE.search(t.code, at.start, at.end):
        return trees.call(at, t.tree(callee), *(values or [at] * len(parameters)))
    with t.scope():
        targets = [parameter.child_by_field_name("pattern") or parameter for parameter in parameters]
        bound = [patterns.bind(t, *pair)[0] for pair in zip(targets, values or [at], strict=False)]
        return at.like(Op.BLOCK, *bound, t.part(callee, "body"))


def function_call(t: Translator, at: Tree, callee: Node, arguments: list[Tree]) -> Tree:
    """A call of a path, which may be a well-known constructor or conversion."""
    function = t.tree(callee)
    t.covered.add(function.start)
    path = function.value if function.op in (Op.NAME, Op.IMPORT) else ""
    *_, owner, name = f".{path}".split(".")
    if name == "Err" or (owner, name) in (("process", "exit"), ("process", "abort")):
        return at.like(Op.RAISE, *arguments)
    if _is_log_filter(owner, name, arguments):
        return at.like(Op.UNKNOWN, at.like(Op.LOOKUP, arguments[0]))
    known = (
        _conversion(at, owner, name, *arguments)
        if arguments
        else _without_arguments(at, owner, name, function)
    )
    written_type = t.written_part(callee, "type_arguments")[1:]
    if known:
        return known
    return typed(at, written_type, t.after_lending(trees.call(at, function, *arguments), arguments, "&mut "))


def _is_log_filter(owner: str, name: str, arguments: list[Tree]) -> bool:
    """`EnvFilter::from_env("APP_LOG")` of tracing, and `Builder::from_env("APP_LOG")` of env_logger."""
    is_named = len(arguments) == 1 and arguments[0].op in (Op.CONST, Op.IMPORT, Op.NAME)
    return (owner, name) in _LOG_FILTERS and is_named and "'" not in str(arguments[0].value)


def _without_arguments(at: Tree, owner: str, name: str, function: Tree) -> Tree | None:
    if name in _PAIRS and owner in ("", "env", "dotenv", "dotenvy"):
        return trees.text_method(at, function, "items")
    return {"String": trees.const(at, ""), "Vec": at.like(Op.LIST)}.get(owner) if name == "new" else None


def _conversion(at: Tree, owner: str, name: str, first: Tree, *rest: Tree) -> Tree | None:
    """`Some(x)`, `Box::new(x)`, `PathBuf::from(x)` and the like."""
    if name in ("Some", "Ok") or (owner in _HOLDERS and not rest):
        return first
    if name == "split_paths":
        return trees.text_method(at, first, "split", trees.const(at, ":"))
    if owner.endswith("Map") and name == "from_iter":
        return trees.builtin(at, "dict", first)
    if name == "from_str_radix" and [base.value for base in rest] != [10]:
        return at.like(Op.UNKNOWN, first)
    if owner != "Vec" and kind_of(owner):
        return parsed(at, owner, first)
    return _generic_conversion(at, owner, name, first)


def _generic_conversion(at: Tree, owner: str, name: str, first: Tree) -> Tree | None:
    """`Lazy::new(|| x)`, `T::from_str(x)` and `Into::into(x)`."""
    if name in ("new", "lazy") and owner.startswith("Lazy") and first.op is Op.FUNCTION:
        return trees.call(at, first)
    if name == "from_str" and len(owner) == 1:
        return trees.opaque(at, first)
    return first if owner in ("Into", "ToString", "ToOwned", "Result") else None


def parsed(at: Tree, written_type: str, text: Tree) -> Tree:
    """A text as a value of some type."""
    kind = kind_of(written_type)
    return trees.converted(at, kind, text) if kind else trees.opaque(at, text)


def switch(t: Translator, text: Tree, on: list[str], off: list[str], otherwise: Tree) -> Tree:
    """True or false for some words, as `parse::<bool>()` gives for "true" and "false"."""
    (held, value), result = t.hold(text), otherwise
    for words, meaning in ((off, False), (on, True)):
        if words:
            result = text.like(Op.SELECT, is_among(value, words), implied(text, meaning), result)
    return text.like(Op.BLOCK, held, result)


def is_among(value: Tree, words: list[str]) -> Tree:
    return value.like(Op.CONTAINS, value.like(Op.LIST, *[implied(value, word) for word in words]), value)


def typed(at: Tree, written_type: str, call: Tree) -> Tree:
    """`get::<u32>(name)` gives an integer."""
    return trees.converted(at, kind, call) if (kind := kind_of(written_type)) else call


def implied(after: Tree, value: Constant) -> Tree:
    """A constant that the source does not spell out."""
    return trees.const(trees.place(after.end, after.end), value)


def chain(t: Translator, node: Node) -> list[str]:
    """The methods that end an expression, from the last."""
    names: list[str] = []
    while node.type == "call_expression" and len(names) < limits.RUST_METHOD_CHAIN:
        callee = node.named_children[0]
        callee = callee.named_children[0] if callee.type == "generic_function" else callee
        if callee.type != "field_expression":
            break
        names.append(t.written(callee.named_children[-1]))
        node = callee.named_children[0]
    return names


def fails_on_malformed(t: Translator, node: Node) -> bool:
    """Whether an expression fails when a value is malformed, rather than when it is missing."""
    return bool({"parse", "transpose"}.intersection(chain(t, node)[:2]))


def required(at: Tree, value: Tree) -> Tree:
    return at.like(Op.OR, value, at.like(Op.RAISE))


def checked(value: Tree) -> Tree:
    """`text.parse::<u8>()?` fails if the text is no number."""
    return required(value, value) if value.op is Op.CONVERT and value.value else value


def demanded(t: Translator, at: Tree, value: Tree) -> Tree:
    """`value?` or `value.unwrap()`, where an error ends the work."""
    if not (is_optional := gives_option(value)):
        return required(at, value)
    held, name = t.hold(value)
    return at.like(Op.BLOCK, held, at.like(Op.SELECT, is_optional, name, required(at, name)))


def gives_option(value: Tree) -> Tree | None:
    """For a call, the condition that its None is an `Ok(None)`. The linker reads that off the callee."""
    call = value.operand if value.op is Op.CONVERT else value
    if call.op is not Op.CALL or call.callee.op is Op.ATTR:
        return None
    if str(call.callee.value).rpartition(".")[2] in _GETTERS:
        return None
    return call.like(Op.IMPORT, value=GIVES_OPTION, keys=trees.BUILTIN)


def forgiven(t: Translator, value: Tree) -> Tree:
    """The receiver in `load("A").ok()`: an error that the callee returns is None here."""
    if not gives_option(value):
        return value
    start, result = t.hold(implied(value, None))
    handler = value.like(Op.BLOCK, keys=("BaseException",))
    attempt = value.like(Op.TRY, block([trees.assign(result, value)]), handler)
    return value.like(Op.BLOCK, start, attempt, result)
