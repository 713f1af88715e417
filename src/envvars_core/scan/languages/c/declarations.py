"""Translate one chunk of C or C++: a function, a macro or a declaration.

A macro becomes a function or a constant. Afterwards the text is searched for calls that the grammar
lost in an error or took for something else, and each is translated by itself.
"""

import re
from collections.abc import Iterator

import tree_sitter_cuda
from tree_sitter import Language, Node, Parser

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import NOTHING, Op, Tree, block
from envvars_core.scan.languages.c import (
    expressions,
    frameworks,
    lexing,
    operators,
    statements,
    templates,
    variables,
)
from envvars_core.scan.languages.c.outline import MEMBER, PROTOTYPE, Head, function_head, items
from envvars_core.scan.languages.native import trees
from envvars_core.scan.languages.native.brackets import Span, closing, split, trimmed
from envvars_core.scan.languages.native.conditionals import Nesting, conditionals
from envvars_core.scan.languages.native.outline import Context
from envvars_core.scan.languages.native.translator import Routine, Rule, Translator, is_built, is_literal

_PARSER = Parser(Language(tree_sitter_cuda.language()))
_CALL = re.compile(
    r"(?<![\w$])(?<!\w::)((?:[A-Za-z_]\w*+::)*+([A-Za-z_]\w*+)(?:<[\w\s:,*&<>]{1,200}>)?)\s*+\("
)
_KEYWORD = re.compile(
    r"if|for|while|switch|catch|return|sizeof|alignof|alignas|decltype|noexcept|constexpr|defined|operator"
    r"|static_assert|throw|requires|void|int|char|bool|else|do|asm|volatile|__attribute__|__declspec"
)
_AFTER_TYPE = re.compile(r"(?:[*&>]|\w(?<!return)(?<!else))\Z")
_ANGLED = re.compile(r"<(?:[^<>()]|<[^<>()]*>)*+>")
_PARAMETER_NAME = re.compile(
    r"\(\s*[*&]\s*(\w+)\s*\)|(?<=[\s*&>.])(\w+)\s*(?:\[[^]]*\]\s*)*(?:[A-Z_]{4,}|__\w+\(.*)?\s*\Z"
)
_INITIALISER = re.compile(r"([\w:]+(?:<.*>)?)\s*[({]", re.DOTALL)
_DESTRUCTOR = re.compile(r"(?:virtual\s+)?~")
_PASTING = re.compile(r"(?<=\w)\s*##\s*(?=\w)|(?<!#)#\s*(?=\w)")


def translate_chunk(source: str) -> Tree:
    t = Translator(_PARSER, _RULES, source, lexing.mask(source))
    if lexing.DEFINE.match(t.code):
        return block([_define(t, (0, len(source)))])
    t.code = lexing.without_templates(t.code)
    directives = lexing.directives(t.code)
    with_directives, t.code = t.code, lexing.without_directives(t.code, directives)
    t.conditionals = conditionals(directives)
    t.nesting = Nesting(t.conditionals)
    span = trimmed(t.code, 0, len(source))
    item = _item(t, span, with_directives)
    return block(
        [block([item, *_recovered(t, span), *frameworks.lookups(t)]), *_macros(t, span, with_directives)]
    )


def _item(t: Translator, span: Span, with_directives: str = "") -> Tree:
    if constants := variables.enum_at(t, span):
        return constants
    if head := function_head(t.code, *span):
        return _definition(t, span, head, with_directives)
    # `DEFINE_FLAG(int, jobs, 4);` is a call, though its arguments are not all expressions.
    end = span[1] - t.code.startswith(";", span[1] - 1)
    call = _CALL.match(t.code, span[0], end)
    if call and call[2].isupper() and closing(t.code, call.end() - 1, end) == end - 1:
        return trees.place(*span).like(Op.STATEMENT, expressions.call_at(t, call, end - 1))
    if t.is_top and (declared := _prototype(t, span)):
        return declared
    with t.parsed("", span, "") as root:
        recovered = root.has_error and variables.assignment_at(t, span)
        return recovered or block(t.children(root))


def _statements(t: Translator, span: Span, with_directives: str = "") -> Tree:
    """A function's body. If it parses with its directives left in, each `#if` becomes a branch."""
    if with_directives and with_directives != t.code:
        with t.setting(code=with_directives, conditionals=()), t.parsed("void _(){", span, "\n;}") as root:
            if not root.has_error:
                return block(t.children(root.named_children[0].named_children[-1]))
    macros = list(_macros(t, span, with_directives))
    with t.parsed("void _(){", span, "\n;}") as root:
        body = root.named_children[0].child_by_field_name("body") if root.named_child_count == 1 else None
        return block([*macros, *statements.sequence(t, body or root)])


def _macros(t: Translator, span: Span, with_directives: str) -> Iterator[Tree]:
    """The macros in a span that were skipped because its directives were blanked."""
    for line in lexing.directives(with_directives):
        define = lexing.DEFINE.match(with_directives, *line.span())
        if define and span[0] <= line.start() < span[1] and define.start(1) not in t.covered:
            with t.setting(code=with_directives):
                macro = _define(t, line.span())
            yield macro


def _recovered(t: Translator, span: Span) -> Iterator[Tree]:
    """The calls in a span that have not been translated yet."""
    for head in _CALL.finditer(t.code, *span):
        if head.start(2) in t.covered or _KEYWORD.fullmatch(head[2]):
            continue
        t.covered.add(head.start(2))
        end = closing(t.code, head.end() - 1, span[1])
        if end < 0:
            yield trees.place(head.start(), span[1]).like(Op.LOST)
            return
        lead = t.code[max(head.start() - limits.C_TYPE_WINDOW, 0) : head.start()].rstrip()
        is_declared = _AFTER_TYPE.search(lead) and variables.are_parameters(t, head.end(), end)
        if not lead.endswith((".", "->", "~")) and not is_declared:
            # The call may be under a condition, and must not end the path.
            call = expressions.call_at(t, head, end)
            yield trees.when(trees.place(*head.span()), call)


def _definition(t: Translator, span: Span, head: Head, with_directives: str = "") -> Tree:
    at, name = trees.place(*span), t.text[slice(*head.name)]
    result_type = "".join(t.code[span[0] : head.name[0]].split()[-1:])
    # `REGISTER(name) { ... }` is the call of a macro, and has no name or parameters of its own.
    is_macro = name.isupper() and not result_type and not variables.are_parameters(t, *head.parameters)
    if not is_macro:
        t.covered.add(head.name[0])
    if is_macro or re.search(r"[$~]", result_type[-1:] + t.code[slice(*head.name)]):
        name = ""
    with t.inside(Routine(name, result_type)):
        parameters = [] if is_macro else _parameters(t, head.parameters)
        hidden = templates.type_parameter(t, at, head.body)
        body = [_initialiser(t, entry) for entry in split(t.code, *head.initialisers)]
        body += _environment_parameter(t, at)
        body.append(_statements(t, head.body, with_directives))
        body += _recovered(t, (head.initialisers[0], span[1]))
        body = _for_each_of_pack(t, at, head, parameters, body)
    function = trees.function(
        at, name, [*parameters, *hidden], block([*body, _implicit_return(at, result_type)])
    )
    return trees.assign(trees.variable(at, name), function) if name and t.is_top else function


def _environment_parameter(t: Translator, at: Tree) -> list[Tree]:
    """`int main(int argc, char** argv, char** envp)`"""
    if t.routine.name not in ("main", "wmain", "_tmain") or t.routine.parameters[2:] != ["envp"]:
        return []
    return [t.store(at, "envp", at.like(Op.IMPORT, value="envp", keys=trees.BUILTIN))]


def _for_each_of_pack(
    t: Translator, at: Tree, head: Head, parameters: list[Tree], body: list[Tree]
) -> list[Tree]:
    """`f(first, rest...)` that calls `f(rest...)` is a loop over its arguments."""
    if len(parameters) < 2 or parameters[-1].keys != ("*",) or not t.routine.name:
        return body
    *fixed, _, pack = map(re.escape, t.routine.parameters)
    leading = r"[^,()]*,\s*" * len(fixed)
    shifted = rf"\b{re.escape(t.routine.name)}(?:<[^()]*>)?\(\s*{leading}(?:[\w:<>]+\()?{pack}\)?\s*\.\.\."
    if not re.compile(shifted).search(t.code, *head.body):
        return body
    first, rest = (trees.variable(parameter, str(parameter.value)) for parameter in parameters[-2:])
    return [at.like(Op.FOR, first, at.like(Op.LIST, first, at.like(Op.SPREAD, rest)), block(body))]


def _prototype(t: Translator, span: Span) -> Tree | None:
    """A function's declaration matters only for its defaults, which the definition does not repeat."""
    if _DESTRUCTOR.match(t.code, *span):
        return NOTHING
    code = t.code[: span[1] - 1] + "{}"
    head = function_head(code, span[0], len(code)) if "=" in code else None
    if not head or not variables.are_parameters(t, *head.parameters):
        return None
    at, name = trees.place(*span), t.text[slice(*head.name)]
    with t.inside(Routine()):
        function = trees.function(at, "", _parameters(t, head.parameters), NOTHING)
    function.keys = (PROTOTYPE,)
    return trees.assign(trees.variable(at, name), function)


def _implicit_return(at: Tree, result_type: str) -> Tree:
    """Falling off the end gives an object in a constructor, and no value elsewhere."""
    is_constructor = result_type in ("", "explicit", "constexpr", "inline") or result_type.endswith("::")
    return at.like(Op.RETURN, at if is_constructor else NOTHING)


def _parameters(t: Translator, span: Span) -> list[Tree]:
    start = span[0]
    # The comma of `map<int, int> sizes` does not separate parameters.
    code = _ANGLED.sub(lambda match: match[0].replace(",", " "), t.code[slice(*span)])
    spans = [(start + first, start + last) for first, last in split(code, 0, len(code))]
    parameters: list[Tree] = []
    for first, last in spans:
        declared, sign, _ = t.code[first:last].partition("=")
        if declared == "void":
            continue
        default = NOTHING
        if sign:
            default = expressions.expression_at(t, trimmed(t.code, first + len(declared) + 1, last))
        elif parameters and t.routine.name:
            keys = (trees.DECLARED_DEFAULT, str(len(parameters)))
            default = trees.place(last, last).like(Op.IMPORT, value=t.routine.name, keys=keys)
        match = _PARAMETER_NAME.search(declared[-limits.C_PARAMETER_WINDOW :])
        name = (match[1] or match[2]) if match else ""
        written = declared[: declared.rfind(name)].strip() + "[]" * declared.rstrip().endswith("]")
        t.routine.parameters.append(name)
        target = t.declare(trees.place(first, last), name, written)
        parameters.append(trees.parameter(target, "*" if "..." in declared else "", default, written))
    return parameters


def _initialiser(t: Translator, span: Span) -> Tree:
    """An entry of a constructor's list: it sets a field, or calls another constructor."""
    entry = _INITIALISER.match(t.code, *span)
    if not entry:
        return NOTHING
    at, arguments = trees.place(*span), expressions.arguments_at(t, entry.end(), span[1] - 1)
    if re.search(r"^[A-Z]|[:<]", entry[1]):
        return expressions.named_call(t, at, trees.place(*entry.span(1)), arguments)
    t.covered.add(span[0])
    constructor = trees.place(*entry.span(1)).like(Op.IMPORT, value=entry[1], keys=MEMBER)
    if len(arguments) != 1:
        return expressions.passing(t, at, constructor, arguments)
    stored = trees.assign(trees.variable(at, entry[1]), arguments[0])
    # Only what may be a name is worth passing: `knob_("APP_JOBS")`.
    may_be_name = arguments[0].op in (Op.NAME, Op.IMPORT) or is_built(arguments[0])
    return trees.call(at, constructor, stored) if may_be_name else stored


def _define(t: Translator, span: Span) -> Tree:
    head = lexing.DEFINE.match(t.code, *span)
    if not head:
        return NOTHING
    at, body = trees.place(*span), trimmed(t.code, head.end(), span[1])
    if body[0] == body[1]:
        return NOTHING
    t.covered.add(head.start(1))
    # `$` may be part of a name, so the grammar takes what the preprocessor would paste as one.
    pasted = _PASTING.sub(lambda match: "$" * len(match[0]), t.code[slice(*body)]).replace("##", "  ")
    with t.setting(code=t.code[: body[0]] + pasted + t.code[body[1] :]):
        value = _macro_function(t, at, head, body) if head[2] else _macro_constant(t, at, body)
    return at.like(Op.STATEMENT, trees.assign(t.declare(at, head[1], doubtful=is_literal(value)), value))


def _macro_constant(t: Translator, at: Tree, body: Span) -> Tree:
    value = expressions.parsed_expression(t, body)
    if value is None:
        with t.inside(Routine()):
            return trees.function(at, "", [], _expansion(t, body))
    recovered = list(_recovered(t, body))
    return block([*recovered, value]) if recovered else value


def _macro_function(t: Translator, at: Tree, head: re.Match[str], body: Span) -> Tree:
    written = [word.strip() for word in head[2][1:-1].split(",") if word.strip()]
    names = [word.removesuffix("...").strip() or "__VA_ARGS__" for word in written]
    spellings = {name: trees.spelling(number) for number, name in enumerate(names)}
    with t.inside(Routine(head[1], parameters=names)), t.setting(aliases=spellings):
        parameters = [
            trees.parameter(t.declare(at, name, "..." * word.endswith("...")), "*" * word.endswith("..."))
            for name, word in zip(names, written, strict=True)
        ]
        spelled = len(names) + limits.C_SPELLED_VARIADIC_ARGUMENTS * ("..." in head[2])
        parameters += [t.keyword(at, trees.spelling(number)) for number in range(spelled)]
        value = expressions.parsed_expression(t, body)
        code = block([*_recovered(t, body), at.like(Op.RETURN, value)]) if value else _expansion(t, body)
    return trees.function(at, head[1], parameters, code)


def _expansion(t: Translator, body: Span) -> Tree:
    """A macro's body that is not an expression: statements, or else definitions."""
    with t.parsed("void _(){", body, ";}") as root:
        are_statements = not root.has_error
    if are_statements:
        parts = [_statements(t, body)]
    else:
        parts = [_item(t, span) for span, _ in items(t.code, *body, Context())]
    return block([*parts, *_recovered(t, body)])


def _nested_definition(t: Translator, node: Node) -> Tree:
    """A function inside a macro or a local class; without a type, a macro that heads a block."""
    head = function_head(t.code, *t.span(node)) if node.child_by_field_name("type") else None
    if head and not t.code[slice(*head.name)].isupper() and t.span(node)[0] > 0:
        return _definition(t, t.span(node), head)
    return trees.repeat(t.at(node), t.part(node, "body"))


def _lambda(t: Translator, node: Node) -> Tree:
    declarator = node.child_by_field_name("declarator")
    listed = declarator and declarator.child_by_field_name("parameters")
    with t.inside(Routine()):
        parameters = _parameters(t, t.between_brackets(listed)) if listed else []
        body = block([t.part(node, "captures"), t.part(node, "body")])
    return trees.function(t.at(node), "", parameters, body)


_RULES: dict[str, Rule] = {
    **expressions.RULES,
    **operators.RULES,
    **statements.RULES,
    **variables.RULES,
    **dict.fromkeys(
        ("preproc_def", "preproc_function_def"), lambda t, node: _define(t, trimmed(t.code, *t.span(node)))
    ),
    "function_definition": _nested_definition,
    "lambda_expression": _lambda,
}
