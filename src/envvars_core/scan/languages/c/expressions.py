"""Expressions of C and C++. A null pointer and an empty `optional` are both None."""

import re
from collections.abc import Callable
from itertools import chain, zip_longest

from tree_sitter import Node

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op, Tree, block
from envvars_core.scan.languages.c import buffers, library, templates
from envvars_core.scan.languages.c.outline import EXPANDED, FIELD, ITEM, MAKES_ITEM, POSITION, REPLACED
from envvars_core.scan.languages.c.written import kind_of
from envvars_core.scan.languages.native import conditionals, trees
from envvars_core.scan.languages.native.brackets import Span, closing, split, trimmed
from envvars_core.scan.languages.native.literals import number_value, string_value
from envvars_core.scan.languages.native.translator import Rule, Translator, ignored, last_child

_TEMPLATE_ARGUMENTS = re.compile(r"<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>")
_PATH = re.compile(r"(?:::)?[\w$]+(?:::[\w$]+)*")
_ATOM = re.compile(r'\s*("\s*"|[\w$]+)')
_CALL = re.compile(r"((?:::)?[\w$]+(?:::[\w$]+)*(?:<[^()]*>)?)\s*\(")
#: `Parse<T>`: a conversion to whatever the template around is used with.
_TO_PARAMETER = re.compile(r"(?i:parse|convert|cast|from_?str)\w*<(?:[A-Z]|\w*Type)>")
_MAKER = re.compile(r"(?:\w+::)*make_(?:unique|shared)<")
#: What may be a macro that stands for several items of a list, or an `#include` of them.
_MAY_EXPAND = re.compile(r"\w\s*\(|\b(?!NULL)[A-Z][A-Z\d_]+\b")
_DESIGNATOR = re.compile(r"(?:\.(\w+)|\[([^]]*)\])\s*=(?!=)")
_DESIGNATED = ("designated",)
#: The `keys` of any one item of a parameter pack.
_PACKED = ("packed",)
_PAIR = {"first": 0, "second": 1}
_NULL = frozenset({"NULL", "nullptr", "nil", "std::nullopt", "nullopt"})
_Translation = Callable[[Translator, Span], Tree]


def expression_at(t: Translator, span: Span) -> Tree:
    """Parse and translate a span by itself. The result is UNKNOWN if it is not an expression."""
    return parsed_expression(t, span) or trees.place(*span)


def parsed_expression(t: Translator, span: Span) -> Tree | None:
    """Try the grammar first. If it fails, match the brackets of `{a, b}`, `f(a, b)` or `"a" B(c)`."""
    with t.parsed("int _=(0,", span, ");") as root:
        if not root.has_error and root.named_child_count == 1:
            pair = root.named_children[0].named_children[-1].named_children[-1].named_children[0]
            return t.part(pair, "right")
    start, last = span[0], span[1] - 1
    if t.code.startswith("{", start) and closing(t.code, *span) == last and ";" not in t.code[start:last]:
        return braced(t, span)
    call = _CALL.match(t.code, *span)
    if call and closing(t.code, call.end() - 1, span[1]) == last:
        return call_at(t, call, last)
    return _joined(t, span)


def arguments_at(t: Translator, start: int, end: int) -> list[Tree]:
    return _across_branches(t, (start, end), expression_at)[0]


def _across_branches(t: Translator, span: Span, translate: _Translation) -> tuple[list[Tree], bool]:
    """Translate a span's parts under each branch of its `#if`s, and tell if they have as many parts each."""
    choices = _choices(t, span)
    if not choices:
        return [translate(t, part) for part in split(t.code, *span)], True
    rows = _rows(t, span, choices, translate)
    if t.listing and len(set(map(len, rows))) > 1:
        return list(dict.fromkeys(chain(*rows))), False
    return [_one_of([tree for tree in dict.fromkeys(column) if tree]) for column in zip_longest(*rows)], True


def _choices(t: Translator, span: Span) -> list[conditionals.Conditional]:
    has_directive = t.conditionals and t.text.find("#", *span) >= 0
    return conditionals.directly_in(t.code, span, t.conditionals) if has_directive else []


def _rows(
    t: Translator, span: Span, choices: list[conditionals.Conditional], translate: _Translation
) -> list[list[Tree]]:
    """A part that several readings share is translated once."""
    rows, others = [], [other for other in t.conditionals if other not in choices]
    translated: dict[tuple[Span, str], Tree] = {}
    for code in conditionals.readings(t.code, choices):
        with t.setting(code=code, conditionals=others):
            keys = [(part, code[slice(*part)]) for part in split(t.code, *span)]
            translated |= {key: translate(t, key[0]) for key in keys if key not in translated}
        rows.append([translated[key] for key in keys])
    return rows


def _one_of(options: list[Tree]) -> Tree:
    first, *rest = options
    return first.like(Op.SELECT, first.like(Op.UNKNOWN), first, _one_of(rest)) if rest else first


def braced(t: Translator, span: Span, parsed: Node | None = None) -> Tree:
    """`{a, b}`, or `{.name = a, [kFirst] = b}`."""
    at, inside, is_outermost = trees.place(*span), (span[0] + 1, span[1] - 1), not t.listing
    with t.setting(listing=True, testing=False):
        if parsed and not parsed.has_error and not _choices(t, inside):
            items, is_exact = t.children(parsed), True
        else:
            items, is_exact = _across_branches(t, inside, _item)
    listed = _listed(t, at, items)
    if not is_exact and listed.op is Op.LIST:
        listed = at.like(Op.LIST, at.like(Op.SPREAD, _one_of([listed, at.like(Op.LIST)])))
    if is_outermost and _may_expand(t, span):
        return at.like(Op.IMPORT, listed, value="", keys=EXPANDED)
    return listed


def _listed(t: Translator, at: Tree, items: list[Tree]) -> Tree:
    if all(item.keys != _DESIGNATED for item in items):
        return at.like(Op.LIST, *[_spread(t, item) or item for item in items])
    return at.like(
        Op.DICT, *chain(*[item.args if item.keys == _DESIGNATED else (at, item) for item in items])
    )


def _item(t: Translator, span: Span) -> Tree:
    designator = _DESIGNATOR.match(t.code, *span)
    if not designator:
        return expression_at(t, span)
    at = trees.place(*span)
    key = (
        trees.variable(at, designator[1] + POSITION)
        if designator[1]
        else expression_at(t, designator.span(2))
    )
    return at.like(
        Op.DICT, key, expression_at(t, trimmed(t.code, designator.end(), span[1])), keys=_DESIGNATED
    )


def _may_expand(t: Translator, span: Span) -> bool:
    """A list is expanded apart from its function, so it must not hold a local variable or a lookup."""
    code = t.code[slice(*span)]
    if t.aliases or "getenv" in code or not (_MAY_EXPAND.search(code) or "include" in t.text[slice(*span)]):
        return False
    return not any(local and local.written_type for local in map(t.local, re.findall(r"\w+", code)))


def _spread(t: Translator, tree: Tree) -> Tree | None:
    """`names...` and `__VA_ARGS__` stand for all the items of a pack."""
    is_expanded = t.code.startswith("...", tree.end) or t.code_of(tree).endswith("...") or t.aliases
    while tree.op is Op.CONVERT:
        tree = tree.operand
    return tree.like(Op.SPREAD, tree.container) if tree.keys == _PACKED and is_expanded else None


def call_at(t: Translator, head: re.Match[str], closer: int) -> Tree:
    """The call from a match of `callee(` to its `)`. A macro's arguments need not be expressions."""
    at = trees.place(head.start(), closer + 1)
    return named_call(t, at, trees.place(*head.span(1)), arguments_at(t, head.end(), closer))


def _joined(t: Translator, span: Span) -> Tree | None:
    """Literals and macros side by side, which the compiler joins: `"APP_" NAME(x)`."""
    if _choices(t, span):
        return _across_branches(t, span, expression_at)[0][0]
    start, end = trimmed(t.code, *span)
    parts: list[Span] = []
    while start < end and (atom := _ATOM.match(t.code, start, end)):
        start = atom.end()
        if t.code.startswith("(", start) and atom[1][0] != '"':
            start = closing(t.code, start, end) + 1 or end + 1
        parts.append((atom.start(1), start))
    if start != end or len(parts) < 2:
        return None
    return trees.place(*span).like(Op.TEXT, *[expression_at(t, part) for part in parts])


def reference(t: Translator, at: Tree) -> Tree:
    """A name, which may be qualified and have template arguments."""
    path = "".join(_TEMPLATE_ARGUMENTS.sub("", t.code_of(at)).split())
    if path in _NULL:
        return trees.const(at, None)
    if not _PATH.fullmatch(path):
        return at
    if "::" in path:
        return at.like(Op.IMPORT, value=path.replace("::", "."))
    # `$` stands for `#` and `##` in a macro. `L##name` only makes a string wide.
    if wide := re.fullmatch(r"(?:L|u8?|U)\$+(\w+)", path):
        return t.name(at, wide[1])
    if path.startswith("$"):
        return spelled(t, at)
    written = t.text[at.start : at.end]
    if "$" in path:
        return t.name(at, written) if t.local(written) else at
    return _variable(t, at, path if written.isascii() else written)


def _variable(t: Translator, at: Tree, name: str) -> Tree:
    if (local := t.local(name)) and "..." in local.written_type:
        return at.like(Op.INDEX, t.name(at, name), at, keys=_PACKED)
    return t.name(at, name)


def spelled(t: Translator, at: Tree) -> Tree:
    """The text of a name, with a macro's arguments pasted in."""
    words = filter(None, t.code_of(at).split("$"))
    parts = [t.name(at, t.aliases[word]) if word in t.aliases else trees.const(at, word) for word in words]
    return at.like(Op.TEXT, *parts)


def named_call(t: Translator, at: Tree, name: Tree, arguments: list[Tree]) -> Tree:
    t.covered.update(range(name.start, name.end))
    if maker := _MAKER.match(t.code, name.start, name.end):
        name = trees.place(maker.end(), name.end - 1)
    callee, written = reference(t, name), t.code_of(name)
    if len(arguments) == 1 and arguments[0].op in (Op.NAME, Op.LOOKUP) and _TO_PARAMETER.search(written):
        return trees.opaque(at, arguments[0])
    if known := library.function(t, at, str(callee.value or "").lstrip("."), written, arguments):
        return known
    call = passing(
        t, at, callee, arguments, **_spellings(t, written, arguments), **templates.type_argument(t, name)
    )
    return _typed(t, written, t.after_lending(buffers.after_call(t, call), arguments, "&"))


def passing(t: Translator, at: Tree, callee: Tree, arguments: list[Tree], **keywords: Tree) -> Tree:
    """A call, with its packs spread out."""
    spreads = [_spread(t, argument) for argument in arguments]
    passed = [spread.operand if spread else plain for spread, plain in zip(spreads, arguments, strict=True)]
    keys = [*["*" if spread else "" for spread in spreads], *keywords]
    return at.like(Op.CALL, callee, *passed, *keywords.values(), keys=keys)


def _spellings(t: Translator, callee: str, arguments: list[Tree]) -> dict[str, Tree]:
    """For a macro's `#name`: in `GET(jobs)` or `Get(JOBS)`, the argument's text is passed as well."""
    spellings = {}
    for number, argument in enumerate(arguments):
        text = t.code_of(argument)
        if argument.keys == _PACKED and text in t.aliases:
            first = len(t.aliases) - 1
            for step in range(limits.C_SPELLED_VARIADIC_ARGUMENTS):
                spellings[trees.spelling(number + step)] = t.name(argument, trees.spelling(first + step))
        elif callee.isupper() or text.isupper() or text in t.aliases:
            spellings |= {trees.spelling(number): word} if (word := _spelling(t, argument)) else {}
    return spellings


def _spelling(t: Translator, argument: Tree) -> Tree | None:
    text = t.code_of(argument)
    if text in t.aliases:
        # A macro's argument is expanded before it is passed on: `#define TEXT(x) QUOTE(x)`.
        return argument.like(Op.IMPORT, spelled(t, argument), value="", keys=REPLACED)
    return spelled(t, argument) if re.fullmatch(r"[\w$]+", text) or kind_of(text) else None


def _typed(t: Translator, callee: str, call: Tree) -> Tree:
    """`Get<int>(...)` is taken to return its template argument."""
    kind = None if callee.startswith("std::") else kind_of(callee.partition("<")[2].removesuffix(">"))
    return library.convert(t, call, kind, call) if kind else call


def arguments_of(t: Translator, node: Node | None) -> list[Tree]:
    if node is None:
        return []
    inside = t.between_brackets(node)
    is_plain = not node.has_error and not _choices(t, inside)
    with t.setting(testing=False, listing=False):
        return t.children(node) if is_plain else arguments_at(t, *inside)


def _call(t: Translator, node: Node) -> Tree:
    at, callee = t.at(node), node.named_children[0]
    if not t.code.startswith(")", at.end - 1):
        return at.like(Op.LOST)
    listed = node.child_by_field_name("arguments")
    if callee.type == "field_expression":
        holder, name = callee.named_children[0], t.at(callee.named_children[-1])
        t.covered.add(name.start)
        word = t.code_of(name).partition("<")[0].removeprefix("template ")
        receiver, arguments = t.tree(holder), arguments_of(t, listed)
        return _method_call(t, at, receiver, name.like(Op.IMPORT, value=word, keys=trees.METHOD), arguments)
    if callee.type in ("identifier", "qualified_identifier", "template_function", "primitive_type"):
        return named_call(t, at, t.at(callee), arguments_of(t, listed))
    return trees.call(at, t.tree(callee), *arguments_of(t, listed))


def _method_call(t: Translator, at: Tree, receiver: Tree, method: Tree, arguments: list[Tree]) -> Tree:
    call = library.method(t, at, receiver, str(method.value), arguments)
    if not call:
        call = _typed(t, t.code_of(method), passing(t, at, method, arguments, **{trees.RECEIVER: receiver}))
        if t.is_statement(at) and method.value not in ("reserve", "shrink_to_fit", "flush"):
            call = t.forget(at, t.code_of(receiver), call)
    made = _item_made(t, at, receiver, method, arguments) if method.value in MAKES_ITEM else None
    return at.like(Op.BLOCK, made, call) if made else call


def _item_made(t: Translator, at: Tree, container: Tree, method: Tree, arguments: list[Tree]) -> Tree | None:
    """`knobs.emplace_back("A", 1)` and `knobs.push_back({"A", 1})` may run a constructor of the project."""
    is_braced = len(arguments) == 1 and arguments[0].op is Op.LIST
    given = arguments[0].args if is_braced else arguments[method.value == "try_emplace" :]
    plain = (Op.CONST, Op.NAME, Op.IMPORT) if is_braced or method.value != "push_back" else (Op.CONST,)
    if container.op is not Op.NAME or not any(argument.op in plain for argument in given):
        return None
    # A tree that may hold a read must not stand in two places.
    copies = [argument if argument.op in plain else argument.like(Op.UNKNOWN) for argument in given]
    local = t.local(t.code_of(container))
    typed = container.like(Op.UNKNOWN, value=local.written_type) if local else container
    return trees.call(at, method.like(Op.IMPORT, typed, value=method.value, keys=ITEM), *copies)


def _construction(t: Translator, node: Node) -> Tree:
    kind, listed = node.child_by_field_name("type"), node.named_children[-1]
    if kind is None or listed == kind:
        return t.at(node).like(Op.UNKNOWN, value=t.written(kind))
    if kind.type == "type_descriptor":
        return t.tree(listed)
    return named_call(t, t.at(node), t.at(kind), arguments_of(t, listed))


def _field(t: Translator, node: Node) -> Tree:
    at, holder, name = t.at(node), node.named_children[0], t.written(node.named_children[-1])
    if holder.type == "this":
        return trees.variable(at, name)
    if not t.is_followed(holder, name):
        return at.like(Op.UNKNOWN, t.tree(holder), keys=(FIELD, name))
    key = trees.const(at, _PAIR[name]) if name in _PAIR else trees.variable(at, name + POSITION)
    return at.like(Op.INDEX, t.tree(holder), key)


def _number(t: Translator, node: Node) -> Tree:
    value = number_value(t.written(node))
    return t.at(node) if value is None else trees.const(t.at(node), value)


def _name(t: Translator, node: Node) -> Tree:
    return templates.test(t, t.at(node)) or reference(t, t.at(node))


RULES: dict[str, Rule] = {
    **dict.fromkeys(("identifier", "qualified_identifier", "template_function", "this", "null"), _name),
    "parenthesized_expression": last_child,
    "cast_expression": lambda t, node: library.cast_to(t, t.written_part(node, "type"), last_child(t, node)),
    **dict.fromkeys(("new_expression", "compound_literal_expression"), _construction),
    **dict.fromkeys(("type_descriptor", "sizeof_expression", "template_argument_list"), ignored),
    "string_literal": lambda t, node: trees.const(t.at(node), string_value(t.written(node))),
    "concatenated_string": lambda t, node: _joined(t, t.span(node)) or t.at(node),
    "user_defined_literal": lambda t, node: t.tree(node.named_children[0]),
    "number_literal": _number,
    "true": lambda t, node: trees.const(t.at(node), True),
    "false": lambda t, node: trees.const(t.at(node), False),
    "comma_expression": lambda t, node: block(t.children(node)),
    "call_expression": _call,
    "field_expression": _field,
    "initializer_list": lambda t, node: braced(t, t.span(node), node),
    "initializer_pair": lambda t, node: _item(t, t.span(node)),
    "parameter_pack_expansion": lambda t, node: t.tree(node.named_children[0]),
}
