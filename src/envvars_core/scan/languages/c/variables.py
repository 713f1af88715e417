"""Declarations of variables, structs and enums in C and C++."""

import re

from tree_sitter import Node

from envvars_core.scan.ir.syntax import NOTHING, Op, Tree, block
from envvars_core.scan.languages.c import library
from envvars_core.scan.languages.c.declared import may_be_class
from envvars_core.scan.languages.c.expressions import (
    arguments_at,
    arguments_of,
    expression_at,
    named_call,
    reference,
)
from envvars_core.scan.languages.c.outline import ENUM, EXPANDED, POSITION
from envvars_core.scan.languages.c.written import kind_of
from envvars_core.scan.languages.native import trees
from envvars_core.scan.languages.native.brackets import Span, split, trimmed
from envvars_core.scan.languages.native.translator import (
    Rule,
    Translator,
)

_PARAMETER = re.compile(
    r"(?:const|void|char|int|long|unsigned|bool|float|double|struct|\w+_t)\b(?!\s*\().*|\.\.\."
    r"|[\w:]+(?:<.*>)?(?:[\s*&]+const)?(?:[\s*&]+\w+(?:\[\w*\])?(?:\s*=.*)?|\s*[*&]+)",
    re.DOTALL,
)
_TYPE_NAME = re.compile(r"(?:\w+::)*(?:[A-Z]\w*[a-z]\w*|[A-Z]|string\w*)(?:<.*>)?")
_ASSIGNMENT = re.compile(r'[^=(){}"]*?(\w++)\s*(?:\[[^]]*\]\s*)*=(?!=)')
_ENUMERATOR = re.compile(r"(\w+)\s*(?:=\s*(\S.*))?", re.DOTALL)
_ELEMENT_TYPE = re.compile(r"((?:std::)?(?:vector|array|list)\s*<\s*)?([\w:]+)")
_CONTAINER = re.compile(r"\b(?:vector|array|list|set|map)\s*<")
_FIELD_NAME = re.compile(r"^\W*(?:const\b)?\W*(\w*).*", re.DOTALL)
WRAPPING = ("pointer_declarator", "reference_declarator", "array_declarator", "parenthesized_declarator")


def are_parameters(t: Translator, start: int, end: int) -> bool:
    """Whether brackets hold parameters, as in `f(int a)`, rather than arguments, as in `f("A")`."""
    parts = [t.code[slice(*span)] for span in split(t.code, start, end)]
    if any(part[0] == '"' for part in parts):
        return False
    return not parts or any(
        _PARAMETER.fullmatch(part) or (t.is_top and _TYPE_NAME.fullmatch(part)) for part in parts
    )


def assignment_at(t: Translator, span: Span) -> Tree | None:
    """`... name = value;`, for a declaration that macros have made unparsable."""
    match = _ASSIGNMENT.match(t.code, *span)
    if not match or not t.code.startswith(";", span[1] - 1):
        return None
    value = expression_at(t, trimmed(t.code, match.end(), span[1] - 1))
    return trees.place(*span).like(Op.STATEMENT, trees.assign(t.declare(value, match[1]), value))


def _declaration(t: Translator, node: Node) -> Tree:
    if node.has_error and (recovered := assignment_at(t, t.span(node))):
        return recovered
    kind = node.child_by_field_name("type")
    with t.setting(testing=False):
        fields = [t.tree(kind)] if kind and kind.type in ("struct_specifier", "enum_specifier") else []
        # In a condition the value is the declaration's child, and not the declarator's.
        given = node.child_by_field_name("value")
        declared = [_declarator(t, child, kind, given) for child in node.children_by_field_name("declarator")]
    return t.at(node).like(Op.STATEMENT, *fields, *declared)


def _declarator(t: Translator, node: Node, kind: Node | None, given: Node | None) -> Tree:
    at = t.at(node)
    if node.type == "init_declarator":
        node, given = node.named_children[0], node.child_by_field_name("value")
    node, written, parameters = _unwrapped(node, t.written(kind))
    if kind:
        t.covered.add(t.span(node)[0])
        if parameters or (given and given.type in ("argument_list", "initializer_list")):
            at = trees.place(t.span(kind)[0], at.end)
    value = (
        _initial_value(t, at, kind, written, given)
        if given
        else _default_value(t, at, kind, written, parameters)
    )
    if value is None:
        return NOTHING
    if node.type == "structured_binding_declarator":
        return trees.assign(bound_names(t, node), value)
    name = t.written(node).rpartition("::")[2].strip()
    if not t.is_top and type(value.value) is int and _counts_calls(t, at, name):
        value = value.like(Op.UNKNOWN)
    target = _declare(t, at, name, written, value, given)
    declared = at.like(Op.ASSIGN, target, value, trees.const(at, written))
    return block([declared, *_made_from_list(t, kind, written, target, value)])


def _counts_calls(t: Translator, at: Tree, name: str) -> bool:
    """`static int calls = 0; ... ++calls;` has its first value only once."""
    statement = t.code[t.code.rfind("\n", 0, at.start) + 1 : at.start].rpartition(";")[2]
    word = re.escape(name)
    return "static" in statement and bool(re.search(rf"\+\+{word}\b|\b{word}\s*\+[+=]", t.code))


def _declare(t: Translator, at: Tree, name: str, written: str, value: Tree, given: Node | None) -> Tree:
    target = t.declare(at, name, written)
    if local := t.local(name):
        if value.op is Op.LOOKUP and "auto" in written:
            local.written_type = "const char*"
        local.note(value)
        local.is_built |= written.endswith("[]")
        local.points_into = _pointed_at(t, written, given)
    return target


def _pointed_at(t: Translator, written: str, given: Node | None) -> str:
    """The buffer in `char* p = key + 4;`."""
    word = re.match(r"&?(\w*)", t.written(given))
    local = t.local(word[1]) if word and written.endswith("*") else None
    return word[1] if word and local and local.is_built else ""


def _made_from_list(
    t: Translator, kind: Node | None, written: str, variable: Tree, value: Tree
) -> list[Tree]:
    """`Flag a = "A";`, `Flag a = {"A", 1};` and `Flag all[] = {{"A", 1}};` may run a constructor."""
    listed = value.operand if value.keys == EXPANDED else value
    is_converted = value.op is Op.CONST and isinstance(value.value, str)
    if kind is None or not (is_converted or listed.op is Op.LIST) or "*" in written:
        return []
    named = _ELEMENT_TYPE.match(t.code, *t.span(kind))
    if not named or not may_be_class(named[2]):
        return []
    callee = reference(t, trees.place(*named.span(2)))
    if is_converted:
        return [trees.call(value, callee, variable)]
    rows = _rows(variable, listed) if named[1] or "[" in written else [variable]
    return [row.like(Op.CALL, callee, row, keys=("*",)) for row in rows]


def _rows(variable: Tree, listed: Tree) -> list[Tree]:
    numbered = [(row, trees.const(row, n)) for n, row in enumerate(listed.args) if row.op is Op.LIST]
    return [row.like(Op.INDEX, variable, number) for row, number in numbered]


def _unwrapped(node: Node, written: str) -> tuple[Node, str, Node | None]:
    """The name inside a declarator, its type with any `*` and `[]`, and its parameters if it has some."""
    parameters = None
    while node.type in (*WRAPPING, "function_declarator") and node.named_children:
        written += {"pointer_declarator": "*", "array_declarator": "[]"}.get(node.type, "")
        parameters = parameters or node.child_by_field_name("parameters")
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    return node, written, parameters


def _default_value(
    t: Translator, at: Tree, kind: Node | None, written: str, listed: Node | None
) -> Tree | None:
    """What a variable without an initialiser holds. None for a function or a global."""
    if listed:
        # The grammar cannot tell `Type name(value)` from the declaration of a function.
        if kind is None or are_parameters(t, *t.between_brackets(listed)):
            return None
        return _constructed(t, at, kind, written, arguments_at(t, *t.between_brackets(listed)))
    if t.is_top:
        return None
    if _CONTAINER.search(written):
        return at.like(Op.LIST)
    is_text = kind_of(written) == "str" or "stringstream" in written
    return trees.const(at, "") if is_text else at.like(Op.UNKNOWN, value=written)


def _initial_value(t: Translator, at: Tree, kind: Node | None, written: str, given: Node) -> Tree:
    if kind and _calls_constructor(t, kind, written, given):
        return _constructed(t, at, kind, written, arguments_of(t, given))
    value = t.tree(given)
    is_typed = kind_of(written) == "path" or (written == "bool" and value.op is Op.LOOKUP)
    return library.convert(t, value, kind_of(written), value) if is_typed else value


def _calls_constructor(t: Translator, kind: Node, written: str, given: Node) -> bool:
    """`Flag a("A")` and `Flag a{"A"}` do. The braces of an array, container or plain struct do not."""
    if given.type != "initializer_list":
        return given.type == "argument_list"
    is_assigned = given.prev_sibling and given.prev_sibling.type == "=" and t.written(given).count(",")
    is_aggregate = is_assigned or kind.type == "struct_specifier" or _CONTAINER.search(written)
    return not is_aggregate and not re.search(r"\[|=", written + t.written(given))


def _constructed(t: Translator, at: Tree, kind: Node, written: str, arguments: list[Tree]) -> Tree:
    if len(arguments) == 1 and (
        written.endswith("*") or written == "auto" or _is_literal_of(arguments[0], written)
    ):
        return arguments[0]
    return named_call(t, at, t.at(kind), arguments)


def _is_literal_of(value: Tree, written: str) -> bool:
    """`int rank{-1}` converts nothing."""
    return value.op is Op.CONST and type(value.value).__name__ == kind_of(written)


def bound_names(t: Translator, node: Node) -> Tree:
    return t.at(node).like(Op.LIST, *[t.declare(t.at(name), t.written(name)) for name in node.named_children])


def _struct(t: Translator, node: Node) -> Tree:
    """Give each field its position, by which a table of `{"NAME", value}` rows is read."""
    body, at = node.child_by_field_name("body"), t.at(node)
    children = body.named_children if body else []
    members = [child for child in children if child.type == "field_declaration"]
    fields = [field for member in members for field in member.children_by_field_name("declarator")]
    names = [_FIELD_NAME.sub(r"\1", t.written(field)) + POSITION for field in fields]
    methods = [child for child in children if child.type == "function_definition"]
    positions = [trees.assign(trees.variable(at, name), trees.const(at, n)) for n, name in enumerate(names)]
    return block([*positions, *map(t.tree, methods)])


def enum_at(t: Translator, span: Span) -> Tree | None:
    """The constants of an enum. After an `#if` or a macro, those that are only counted are unknown."""
    head = ENUM.match(t.code, *span)
    if not head:
        return None
    constants = []
    following: int | None = 0
    done = head.end()
    for start, end in split(t.code, head.end(), max(t.code.rfind("}", *span), head.end())):
        at, parts = trees.place(start, end), _ENUMERATOR.fullmatch(t.code, start, end)
        if not parts or re.search(r"(?m)^\s*#", t.text[done:start]):
            following = None
        if parts:
            value = at if following is None else trees.const(at, following)
            value = expression_at(t, parts.span(2)) if parts[2] else value
            following = value.value + 1 if value.op is Op.CONST and type(value.value) is int else None
            constants.append(trees.assign(t.declare(at, parts[1]), value))
        done = end
    return block(constants)


RULES: dict[str, Rule] = {
    **dict.fromkeys(("declaration", "field_declaration"), _declaration),
    "type_definition": lambda t, node: t.part(node, "type"),
    "struct_specifier": _struct,
    "enum_specifier": lambda t, node: enum_at(t, t.span(node)) or t.at(node),
}
