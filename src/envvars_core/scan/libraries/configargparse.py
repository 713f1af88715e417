"""ConfigArgParse: `parser.add_argument("--jobs", env_var="NAME")`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from envvars_core.model.results import Spelling
from envvars_core.scan.classes.value_types import choices_of
from envvars_core.scan.infer.flags import best_flags
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.libraries.finder import Finder
from envvars_core.scan.libraries.grammar import Grammar, without_default
from envvars_core.scan.libraries.instances import cast_grammar
from envvars_core.scan.lookups.lookup import Details, Lookup, Signature
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.query import Query, last_name
from envvars_core.scan.resolve.values import GAP, Arguments, Frame, Lazy, PathCondition, Thunk, Value

_KEYWORD = "env_var"
_SIGNATURE = Signature(name=(_KEYWORD,), default=("default",), deferred=True)
_METHODS = frozenset({"add_argument", "add_arg", "add"})
#: These actions take no value. The variable says whether the flag is given.
_FLAGS = frozenset({"store_true", "store_false", "store_const", "append_const"})
_SWITCH = Spelling(
    true_values=("true", "1", "yes", "on"),
    false_values=("false", "0", "no", "off"),
    ignores_case=True,
    refuses_others=True,
)
_CUSTOM = "its `action`, `nargs` or `type` converts it"


@dataclass(frozen=True, eq=False)
class _Option(Lookup):
    def default(self, evaluator: Evaluator, frame: Frame | None) -> Lazy | None:
        query = Query(evaluator)
        is_flag = _is_flag(query, query.arguments(Thunk(self.node, frame)))
        return Value(False) if is_flag else super().default(evaluator, frame)

    def details(
        self, evaluator: Evaluator, frame: Frame | None, name: str, branches: PathCondition
    ) -> Details:
        query = Query(evaluator, branches)
        arguments, default = query.arguments(Thunk(self.node, frame)), self.default(evaluator, frame)
        if last_name(query.value(default)) == "SUPPRESS":
            default = None
        details = _grammar(query, arguments).details(query, default)
        if arguments.more_keywords:
            details = without_default(details, "not all the option's arguments are known")
        flags = [query.text(flag) for flag in arguments.positional]
        is_required = query.value(arguments.get("required")) is True
        return replace(
            details,
            required=False,
            required_when="it is not given on the command line or in a file" if is_required else None,
            description=_help(query, arguments),
            description_is_text=True,
            stands_for=() if any(GAP in flag for flag in flags) else best_flags(flags),
        )


def _is_flag(query: Query, arguments: Arguments) -> bool:
    action = query.value(arguments.get("action"))
    return isinstance(action, str) and action in _FLAGS


def _grammar(query: Query, arguments: Arguments) -> Grammar:
    action, converter = query.value(arguments.get("action")), query.value(arguments.get("type"))
    if _is_flag(query, arguments) or last_name(action) == "BooleanOptionalAction":
        return Grammar(type="bool", spelling=_SWITCH, takes_text=False)
    if action not in (None, "store") or query.value(arguments.get("nargs")) not in (None, "?"):
        return Grammar(custom=_CUSTOM, takes_text=False)
    grammar = cast_grammar(query, converter, _SWITCH)
    # `type=bool` takes any text for true.
    if grammar.custom or grammar.type == "bool":
        return Grammar(custom=_CUSTOM)
    # With no `type`, a number as the default stays a number, and the variable's text does not become one.
    grammar = replace(grammar, takes_number=converter is not None)
    return replace(grammar, choices=grammar.choices or choices_of(query, arguments.get("choices")))


def _help(query: Query, arguments: Arguments) -> str | None:
    """A text with fields such as `%(default)s` is only a template."""
    text = query.prose(arguments.get("help"))
    return text.replace("%%", "%") if text and "%(" not in text else None


def lookups(finder: Finder, paths: list[str]) -> Iterator[Lookup]:
    """Parsers are handed far around, so any `add_argument` with the keyword counts once it is imported."""
    imports = (node for node in finder.nodes_near(paths, "configargparse") if node.op is Op.IMPORT)
    if not any(str(node.value).partition(".")[0] == "configargparse" for node in imports):
        return
    for node in finder.nodes_near(finder.evaluator.program.sources.search("python", [_KEYWORD]), _KEYWORD):
        if node.op is Op.CALL and _KEYWORD in node.keys and _declares_option(finder, finder.at(node)):
            yield _Option(node, _SIGNATURE)


def _declares_option(finder: Finder, call: Thunk) -> bool:
    """It is one of the library's methods by its name, or else by a first argument that is a flag."""
    return call.node.callee.word in _METHODS or finder.text(finder.arguments(call).get(0)).startswith("-")
