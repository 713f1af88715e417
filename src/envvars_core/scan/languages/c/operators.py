"""The operators of C and C++."""

import re

from tree_sitter import Node

from envvars_core.scan.ir.syntax import STORED, Op, Tree, block
from envvars_core.scan.languages.c import buffers, comparisons, library
from envvars_core.scan.languages.c.written import kind_of
from envvars_core.scan.languages.native import trees
from envvars_core.scan.languages.native.translator import Rule, Translator, last_child

_LIST_OF_TEXTS = re.compile(r"char[\w\s]*\*[\w\s]*[*\[]")
_LOGICAL = {"&&": trees.all_of, "and": trees.all_of, "||": trees.any_of, "or": trees.any_of}


def _subscript(t: Translator, node: Node) -> Tree:
    at, holder, index = t.at(node), t.tree(node.named_children[0]), last_child(t, node.named_children[-1])
    if _walks(t, holder):
        return at.like(Op.BLOCK, index, at.like(Op.INDEX, holder, at.like(Op.UNKNOWN)))
    if index.op is Op.CONST and index.value == 0 and comparisons.is_text(t, holder):
        return comparisons.first_character(at, holder, is_tested=_is_tested(t, node))
    return at.like(Op.INDEX, holder, index)


def _pointer(t: Translator, node: Node) -> Tree:
    """`&x` and `*x` are `x`, except that `*text` is a character."""
    at, operand = t.at(node), last_child(t, node)
    if t.code.startswith("*", at.start) and _walks(t, operand):
        return at.like(Op.INDEX, operand, at.like(Op.UNKNOWN))
    if t.code.startswith("&", at.start) and _is_inside_text(t, operand):
        return at.like(Op.UNKNOWN, operand.container)
    is_string = (local := t.local(t.code_of(operand))) and "string" in local.written_type
    if t.code.startswith("*", at.start) and comparisons.is_text(t, operand) and not is_string:
        return comparisons.first_character(at, operand, is_tested=_is_tested(t, node))
    return operand


def _walks(t: Translator, pointer: Tree) -> bool:
    """Whether it is a `char**` that the function steps through a list of texts, and so is at any of them."""
    name = t.code_of(pointer).strip("+")
    local = t.local(name)
    if not local or not _LIST_OF_TEXTS.search(local.written_type):
        return False
    return f"{name}++" in t.code or f"++{name}" in t.code


def _is_inside_text(t: Translator, part: Tree) -> bool:
    """`&text[1]` is the rest of a text, and not one character."""
    return part.op is Op.INDEX and part.key.value != 0 and comparisons.is_text(t, part.container)


def _is_tested(t: Translator, node: Node) -> bool:
    user = node.parent
    while user and user.type == "parenthesized_expression":
        user = user.parent
    return (
        t.testing
        and user is not None
        and t.written_part(user, "operator") in ("", "!", *_LOGICAL)
        and "list" not in user.type
    )


def _binary(t: Translator, node: Node) -> Tree:
    at, sign = t.at(node), t.written_part(node, "operator")
    if sign in _LOGICAL:
        return _LOGICAL[sign](at, [t.condition(node.child_by_field_name(side)) for side in ("left", "right")])
    left, right = t.part(node, "left"), t.part(node, "right")
    if sign in ("==", "!=", "<", ">", "<=", ">="):
        return comparisons.comparison(t, at, sign, left, right)
    if sign in ("<<", ">>") and (streamed := library.stream(t, at, sign, left, right)):
        return streamed
    is_integral = sign == "/" and type(left.value) is int and type(right.value) is int
    return at.like(Op.BINARY, left, right, value="//" if is_integral else sign)


def _unary(t: Translator, node: Node) -> Tree:
    at, sign = t.at(node), t.written_part(node, "operator")
    if sign in ("!", "not"):
        return trees.negated(t.condition(node.named_children[-1]), at)
    operand = last_child(t, node)
    if sign == "-":
        return at.like(Op.BINARY, trees.const(at, 0), operand, value="-")
    return at.like(Op.UNKNOWN, operand)


def _conditional(t: Translator, node: Node) -> Tree:
    at, then = t.at(node), node.child_by_field_name("consequence")
    if then is None:
        return at.like(Op.OR, t.part(node, "condition"), t.part(node, "alternative"))
    condition = t.condition(node.child_by_field_name("condition"))
    return at.like(Op.SELECT, condition, t.tree(then), t.part(node, "alternative"))


def _assignment(t: Translator, node: Node) -> Tree:
    at, target, sign = t.at(node), node.named_children[0], t.written_part(node, "operator")
    with t.setting(testing=False):
        value = t.part(node, "right")
        if sign != "=":
            value = at.like(Op.BINARY, t.tree(target), value, value=sign[:-1])
    plain = re.fullmatch(r"(this->)?(\w+)", t.written(target))
    if plain and not plain[1] and (local := t.local(plain[2])):
        if "&" not in local.written_type:
            return t.store(at, plain[2], value)
        if kind_of(local.written_type) not in ("int", "float"):
            return buffers.store(t, at, plain[2], value)
        # The caller's own number is replaced, and where that goes is not followed.
        held, name = t.hold(value)
        return at.like(Op.BLOCK, held, at.like(Op.UNKNOWN, name), t.store(at, plain[2], name))
    # A field or a global may be used anywhere, so the value also goes into an UNKNOWN.
    held, name = t.hold(value)
    escape = at.like(Op.UNKNOWN, name, keys=() if plain else STORED)
    if plain:
        return at.like(Op.BLOCK, held, escape, trees.assign(trees.variable(at, plain[2]), name))
    effect = buffers.assigned_part(t, t.at(target), value if value.op is Op.CONST else name)
    return block([held, escape, effect or t.tree(target), name])


def _update(t: Translator, node: Node) -> Tree:
    at, name = t.at(node), t.written(node.named_children[0])
    if not name.isidentifier():
        return at
    if _walks(t, at):
        return t.name(at, name)
    return t.store(at, name, at.like(Op.UNKNOWN, t.name(at, name)) if t.local(name) else at)


RULES: dict[str, Rule] = {
    "pointer_expression": _pointer,
    "subscript_expression": _subscript,
    "binary_expression": _binary,
    "unary_expression": _unary,
    "conditional_expression": _conditional,
    "assignment_expression": _assignment,
    "update_expression": _update,
}
