"""Calls of macros, and `macro_rules!`, whose every rule becomes a function."""

import itertools
import re
import string

from tree_sitter import Node

from envvars_core.scan.ir.syntax import NOTHING, Op, Tree, block
from envvars_core.scan.languages.native import trees
from envvars_core.scan.languages.native.brackets import Span, closing, split
from envvars_core.scan.languages.native.translator import Routine, Translator
from envvars_core.scan.languages.rust.calls import required
from envvars_core.scan.languages.rust.fragments import expression_at, statements_at
from envvars_core.scan.languages.rust.patterns import matches

_SEPARATOR = re.compile(r"::<(?:[^<>;]|<[^<>;]*>)*+>\(|[(\[{,;]|=>")
_NAMED = re.compile(r'(?:([\w.]+)|"\s*")\s*[=:](?![=:])\s*[%?]?')
_FAILING = frozenset({"panic", "bail", "unreachable", "unimplemented", "todo", "compile_error"})
_FORMATTING = frozenset({"format", "format_args", "formatcp", "println", "eprintln", "print", "eprint"})
#: What these hold is code for another program.
_QUOTING = frozenset({"quote", "quote_spanned", "parse_quote", "parse_quote_spanned", "cfg"})
_FIELD = re.compile(r"\{(\w+)[:}]")
_VARIABLE = re.compile(r"(\$\w+)\s*:\s*\w+")
_REPETITION = re.compile(r"\$\s*\(")
_REPEAT_SIGN = re.compile(r"\)\s*[,;]?\s*[*+?]")
_PLAIN_PATTERN = re.compile(r"(?:[\s,;]|=>|\$\w+\s*:\s*\w+)*+")
_OPTIONAL_COMMA = re.compile(r"\$\s*\(\s*[,;]\s*\)\s*[?*]")


def invocation(t: Translator, node: Node) -> Tree:
    at, name = t.at(node), t.written_part(node, "macro").rpartition("::")[2]
    start, end = t.span(node.named_children[-1])
    t.covered.add(at.start)
    spans = split(t.code, start + 1, end - 1, _SEPARATOR)
    if name in _QUOTING:
        t.covered.update(range(start, end))
        return at
    if name == "stringify":
        return _stringified(t, trees.place(*spans[0]) if len(spans) == 1 else at)
    if name == "matches" and len(spans) > 1 and (test := _matches(t, spans[0], (spans[1][0], spans[-1][1]))):
        return test
    with t.setting(expected="", testing=False):
        arguments = [expression_at(t, _without_name(t, span)) for span in spans]
    known = _well_known(at, name, arguments) or _formatting(t, at, name, arguments, spans)
    tree = known or _user_macro(t, at, name, [_with_captures(t, argument) for argument in arguments], spans)
    is_writing = name in ("write", "writeln") and arguments
    return t.forget(at, t.code_of(arguments[0]), tree) if is_writing else tree


def _with_captures(t: Translator, argument: Tree) -> Tree:
    """`write!(out, "{level}")` uses the variable, as most macros that take such a text do."""
    fields = _FIELD.findall(str(argument.value)) if argument.op is Op.CONST else []
    if not any(map(t.local, fields)):
        return argument
    return _formatted(t, argument.like(Op.UNKNOWN), argument, [], {})


def _user_macro(t: Translator, at: Tree, name: str, arguments: list[Tree], spans: list[Span]) -> Tree:
    """A call that also passes the text of each one-word argument, for `stringify!($name)`."""
    spellings = {
        trees.spelling(number): _stringified(t, trees.place(*span))
        for number, span in enumerate(spans)
        if re.fullmatch(r"\$?\w+", t.code[slice(*span)])
    }
    local = f"{name}!"
    macro = t.name(at, local) if t.local(local) else at.like(Op.IMPORT, value=name, keys=trees.MACRO)
    return trees.call(at, macro, *arguments, **spellings)


def _without_name(t: Translator, span: Span) -> Span:
    name = _NAMED.match(t.code, *span)
    return (name.end(), span[1]) if name and name.end() < span[1] else span


def _stringified(t: Translator, at: Tree) -> Tree:
    written = t.text[at.start : at.end]
    if written in t.aliases:
        return t.name(at, t.aliases[written])
    return trees.const(at, written) if written.isidentifier() else at


def _well_known(at: Tree, name: str, arguments: list[Tree]) -> Tree | None:
    if name in _FAILING:
        return at.like(Op.RAISE, *arguments)
    if name == "vec":
        return at.like(Op.LIST, *arguments)
    if not arguments:
        return None
    first, *rest = arguments
    if name in ("env", "option_env"):
        lookup = at.like(Op.LOOKUP, first, value="build")
        return required(at, lookup) if name == "env" else lookup
    if name in ("concat", "concatcp"):
        return at.like(Op.TEXT, *arguments)
    if name in ("assert", "ensure"):
        return trees.when(trees.negated(first), at.like(Op.RAISE, *rest))
    return None


def _formatting(t: Translator, at: Tree, name: str, arguments: list[Tree], spans: list[Span]) -> Tree | None:
    template, *values = arguments or [at]
    if name not in _FORMATTING or template.op is not Op.CONST or not isinstance(template.value, str):
        return None
    names = {match[1]: match.end() for span in spans if (match := _NAMED.match(t.code, *span))}
    text = _formatted(t, at, template, values, names)
    return at.like(Op.UNKNOWN, text) if "print" in name else text


def _formatted(t: Translator, at: Tree, template: Tree, values: list[Tree], named: dict[str, int]) -> Tree:
    """`named` says where the value of each `name = value` starts."""
    try:
        fields = list(string.Formatter().parse(str(template.value)))
    except ValueError:
        return at.like(Op.UNKNOWN, *values)
    assignments, given = [], {}
    for number, (assignment, name) in enumerate(map(t.hold, values)):
        assignments.append(assignment)
        given[str(number)] = name
        given |= {key: name for key, start in named.items() if start == name.start}
    parts, automatic = [], map(str, itertools.count())
    for literal, key, spec, _ in fields:
        parts.append(trees.const(at, literal))
        if key is not None:
            value = given.get(key or next(automatic)) or _captured(t, template, key, at)
            parts.append(at.like(Op.UNKNOWN, value) if spec else value)
    return at.like(Op.BLOCK, *assignments, at.like(Op.TEXT, *parts))


def _captured(t: Translator, template: Tree, key: str, unknown: Tree) -> Tree:
    """In `format!("{prefix}_DEBUG")`, a field that names no argument names a variable."""
    return t.name(template, key) if key.isidentifier() else unknown


def _matches(t: Translator, subject: Span, pattern: Span) -> Tree | None:
    value = expression_at(t, subject)
    with t.parsed("const _:_=match _x{", pattern, "=>0};") as root, t.scope():
        if root.has_error:
            return value.like(Op.UNKNOWN, value)
        arm = root.named_children[0].named_children[-1].named_children[-1].named_children[0]
        return matches(t, arm.named_children[0], value)


def definition(t: Translator, node: Node) -> list[Tree]:
    """One assignment for each rule. Calls choose among them as among overloads."""
    name = t.written_part(node, "name")
    rules = [_rule(t, name, child) for child in node.named_children if child.type == "macro_rule"]
    return [trees.assign(t.declare(rule, name if t.is_top else f"{name}!"), rule) for rule in rules]


def _rule(t: Translator, name: str, rule: Node) -> Tree:
    at, pattern, body = t.at(rule), rule.named_children[0], rule.named_children[-1]
    inside = _OPTIONAL_COMMA.sub("", t.code[slice(*t.between_brackets(pattern))])
    fixed, _, repeated = _REPETITION.sub("\0", inside).partition("\0")
    once, many = _VARIABLE.findall(fixed), _VARIABLE.findall(repeated)
    # Calls are split at commas and the like. Any other pattern leaves it open which argument is which.
    is_plain = _PLAIN_PATTERN.fullmatch(fixed + _REPEAT_SIGN.sub("", repeated, 1))
    spellings = {variable: trees.spelling(number) for number, variable in enumerate(once)} if is_plain else {}
    with (
        t.inside(Routine(name)),
        t.setting(aliases=spellings, code=_without_repetitions(t.code, t.span(body))),
    ):
        names = [t.declare(at, variable) for variable in (*once, *many)]
        rest = t.declare(at, "")
        keywords = [t.keyword(at, spelling) for spelling in spellings.values()]
        result = at.like(Op.RETURN, statements_at(t, t.between_brackets(body)))
    if not is_plain:
        unknown = [trees.assign(variable, at) for variable in names]
        return trees.function(at, name, [trees.parameter(rest, "*")], block([*unknown, result]))
    parameters = [*map(trees.parameter, names[: len(once)]), *keywords]
    if many:
        parameters.append(trees.parameter(rest, "*"))
        result = at.like(Op.FOR, at.like(Op.LIST, *names[len(once) :]), _rows(at, rest, len(many)), result)
    return trees.function(at, name, parameters, result)


def _rows(at: Tree, arguments: Tree, width: int) -> Tree:
    """The arguments of a repetition, in groups of its variables."""
    step = trees.const(at, width)
    slices = [at.like(Op.SLICE, trees.const(at, first), NOTHING, step) for first in range(width)]
    columns = [at.like(Op.INDEX, arguments, column) for column in slices]
    return trees.builtin(at, "zip", *columns)


def _without_repetitions(code: str, body: Span) -> str:
    """Write what `$( ... ),*` repeats just once."""
    characters = list(code)
    for repetition in _REPETITION.finditer(code, *body):
        if sign := _REPEAT_SIGN.match(code, max(closing(code, repetition.end() - 1), 0)):
            for start, end in (repetition.span(), sign.span()):
                characters[start:end] = " " * (end - start)
    return "".join(characters)
