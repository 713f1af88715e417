"""Statements of C and C++."""

import re
from itertools import groupby

from tree_sitter import Node

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import NOTHING, Op, Tree, block
from envvars_core.scan.languages.c import buffers, comparisons
from envvars_core.scan.languages.c.declared import may_be_class
from envvars_core.scan.languages.c.expressions import expression_at
from envvars_core.scan.languages.c.variables import WRAPPING, bound_names
from envvars_core.scan.languages.native import trees
from envvars_core.scan.languages.native.translator import (
    Rule,
    Translator,
    ignored,
    last_child,
)

#: `Row* row = rows;` or `auto row = rows.begin();`, at the start of a `for`.
_WALK = re.compile(
    r"(?:[\w:<>\s*]*\*\s*(?:const\s+)?|auto\s+(?=.*begin\())"
    r"(?P<pointer>\w+)\s*=\s*(?P<items>\w+)(?:\.c?begin\(\))?\s*;?"
)
_TEXT_POINTER = re.compile(r"[\w\s]*char\w*[\w\s]*\*[\w\s]*=")


def _block(t: Translator, node: Node) -> Tree:
    with t.scope():
        return block(sequence(t, node))


def sequence(t: Translator, node: Node) -> list[Tree]:
    """A block's statements. Those under an `#if` that has been blanked out may not be compiled."""
    if not t.conditionals or t.text.find("#", *t.span(node)) < 0:
        return t.children(node)
    outside = t.nesting.depth(t.span(node)[0])

    def branch(statement: Node) -> int | None:
        start, end = t.span(statement)
        is_inside = min(t.nesting.depth(start), t.nesting.depth(end - 1)) > outside
        return t.nesting.section(start) if is_inside else None

    statements: list[Tree] = []
    for section, group in groupby(node.named_children, branch):
        nodes = list(group)
        with t.setting(redeclaring=t.redeclaring or section is not None):
            code = block([t.tree(statement) for statement in nodes])
        first = t.span(nodes[0])[0]
        statements.append(code if section is None else trees.when(trees.place(first, first), code))
    return statements


def _condition(t: Translator, node: Node) -> Tree:
    return block([t.part(node, "initializer"), t.condition(node.child_by_field_name("value"))])


def _if(t: Translator, node: Node) -> Tree:
    with t.scope():
        condition = t.part(node, "condition")
        then, otherwise = t.part(node, "consequence"), t.part(node, "alternative")
    return t.at(node).like(Op.IF, condition, then, otherwise)


def _branches(t: Translator, node: Node) -> Tree:
    """`#if`, `#ifdef` or `#elif`, of which any branch may be the one that is compiled."""
    other = node.child_by_field_name("alternative")
    test = node.child_by_field_name("condition") or node.child_by_field_name("name")
    body = [child for child in node.named_children if child not in (other, test)]
    # A variable that every branch declares is one variable.
    with t.setting(redeclaring=True):
        return t.at(node).like(Op.IF, t.at(node), block([t.tree(child) for child in body]), t.tree(other))


def _for(t: Translator, node: Node) -> Tree:
    at, start, body = t.at(node), t.written_part(node, "initializer"), t.written_part(node, "body")
    walk = _WALK.fullmatch(start)
    if (walk or re.search(r"=\s*0\b", start)) and (
        copy := buffers.character_loop(t, at, body, walk["items"] if walk else "")
    ):
        return copy
    if (
        not walk
        or t.written_part(node, "update").strip("+ ") != walk["pointer"]
        or _TEXT_POINTER.match(start)
    ):
        return _loop(t, node)
    # `*row` is translated as `row`, so a pointer that walks through a table is each of its rows.
    shift = t.span(node.child_by_field_name("initializer") or node)[0]
    items = expression_at(t, (shift + walk.start("items"), shift + walk.end("items")))
    with t.scope():
        item = t.declare(at, walk["pointer"])
        test = t.condition(node.child_by_field_name("condition"))
        return at.like(Op.FOR, item, items, block([test, t.part(node, "body")]))


def _loop(t: Translator, node: Node) -> Tree:
    at, test = t.at(node), node.child_by_field_name("condition")
    with t.scope():
        start = t.part(node, "initializer")
        # The counter has no single value, so the step comes first.
        step, condition, body = t.part(node, "update"), t.condition(test), t.part(node, "body")
    if node.type == "do_statement" and re.fullmatch(r"\(\s*(?:0|false)\s*\)", t.written(test)):
        return trees.repeat(at, body) if "break" in t.code_of(at) else body
    return block([start, trees.repeat(at, step, condition, body)])


def _range_loop(t: Translator, node: Node) -> Tree:
    at, target = t.at(node), node.child_by_field_name("declarator")
    if changed := buffers.character_loop(t, at, t.written_part(node, "body"), t.written_part(node, "right")):
        return changed
    while target and target.type in WRAPPING and target.named_children:
        target = target.named_children[-1]
    collection = t.part(node, "right")
    with t.scope():
        is_pair = target and target.type == "structured_binding_declarator"
        name = bound_names(t, target) if target and is_pair else t.declare(at, t.written(target))
        loop = at.like(Op.FOR, name, collection, t.part(node, "body"))
    return block([loop, buffers.after_loop(t, at, t.written(target), collection)])


def _switch(t: Translator, node: Node) -> Tree:
    """A chain of `if`s, unless a case runs on into the next. Then any case may run."""
    at, body = t.at(node), node.named_children[-1]
    if any(child.type != "case_statement" for child in body.named_children):
        return trees.repeat(at, *t.children(node))
    held, subject = t.hold(t.part(node, "condition"))
    with t.scope():
        cases = [_case_parts(t, child) for child in body.named_children]
    chain = _chain(at, subject, cases) if len(cases) <= limits.C_SWITCH_CASES else None
    return block([held, chain or trees.repeat(at, *[trees.when(at, code) for _, code in cases])])


def _case_parts(t: Translator, node: Node) -> tuple[Tree | None, Tree]:
    label = node.child_by_field_name("value")
    return label and t.tree(label), block([t.tree(child) for child in node.named_children if child != label])


def _chain(at: Tree, subject: Tree, cases: list[tuple[Tree | None, Tree]]) -> Tree | None:
    branches: list[tuple[list[Tree | None], Tree]] = []
    labels: list[Tree | None] = []
    for number, (label, code) in enumerate(cases, 1):
        labels.append(label)
        if code.args:
            body, ends = _without_break(code)
            if _breaks(body) or not (ends or number == len(cases)):
                return None
            branches.append((labels, body))
            labels = []
    return _tests(at, subject, branches)


def _tests(at: Tree, subject: Tree, branches: list[tuple[list[Tree | None], Tree]]) -> Tree:
    """A label of None is `default`."""
    chain = next((body for labels, body in branches if None in labels), NOTHING)
    for labels, body in reversed(branches):
        if None not in labels:
            tests = [trees.equal(label, subject, label) for label in labels if label]
            chain = trees.when(trees.any_of(at, tests), body, chain)
    return chain


def _without_break(code: Tree) -> tuple[Tree, bool]:
    """A case's code without its last `break`, and whether it leaves the switch."""
    if code.op in (Op.BLOCK, Op.STATEMENT) and code.args:
        last, ends = _without_break(code.args[-1])
        return code.like(code.op, *code.args[:-1], last), ends
    if code.op is Op.JUMP and code.value == "break":
        return NOTHING, True
    return code, code.op in (Op.RETURN, Op.RAISE, Op.JUMP)


def _breaks(code: Tree) -> bool:
    if code.op is Op.JUMP:
        return code.value == "break"
    return code.op in (Op.BLOCK, Op.STATEMENT, Op.IF) and any(map(_breaks, code.args))


def _case(t: Translator, node: Node) -> Tree:
    return trees.when(t.at(node), block(t.children(node)))


def _try(t: Translator, node: Node) -> Tree:
    """Any handler is taken to catch whatever the body throws."""
    handlers = [t.part(child, "body") for child in node.named_children if child.type == "catch_clause"]
    with t.scope():
        caught = [handler.like(Op.BLOCK, handler, keys=("Exception",)) for handler in handlers]
        return t.at(node).like(Op.TRY, t.part(node, "body"), *caught)


def _return(t: Translator, node: Node) -> Tree:
    at = t.at(node)
    value = last_child(t, node) if node.named_children else trees.const(at, None)
    if value.op is Op.LIST and not value.args:
        value = trees.const(value, None)
    elif value.op is Op.LIST and t.routine.result_type.isidentifier() and may_be_class(t.routine.result_type):
        # `return {"A", 1};` runs a constructor, if the result's class has one.
        held, items = t.hold(value)
        made = value.like(Op.CALL, trees.variable(value, t.routine.result_type), items, keys=("*",))
        value = value.like(Op.BLOCK, held, made, items)
    elif t.routine.result_type == "bool" and comparisons.is_text(t, value):
        value = comparisons.is_set(value, value)
    return at.like(Op.STATEMENT, at.like(Op.RETURN, value))


RULES: dict[str, Rule] = {
    **dict.fromkeys(("while_statement", "do_statement"), _loop),
    "for_statement": _for,
    **dict.fromkeys(("preproc_if", "preproc_ifdef", "preproc_elif", "preproc_elifdef"), _branches),
    **dict.fromkeys(
        ("else_clause", "init_statement", "labeled_statement", "attributed_statement"), last_child
    ),
    **dict.fromkeys(("using_declaration", "alias_declaration", "preproc_call", "preproc_include"), ignored),
    "preproc_else": lambda t, node: block(t.children(node)),
    "template_declaration": last_child,
    "compound_statement": _block,
    "expression_statement": lambda t, node: t.at(node).like(Op.STATEMENT, *t.children(node)),
    "condition_clause": _condition,
    "if_statement": _if,
    "for_range_loop": _range_loop,
    "switch_statement": _switch,
    "case_statement": _case,
    "try_statement": _try,
    "return_statement": _return,
    "throw_statement": lambda t, node: t.at(node).like(Op.RAISE, *t.children(node)),
    "break_statement": lambda t, node: t.at(node).like(Op.JUMP, value="break"),
    "continue_statement": lambda t, node: t.at(node).like(Op.JUMP, value="continue"),
}
