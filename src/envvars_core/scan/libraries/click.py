"""Click and its relatives: parameters with `envvar=`.

The lookup is the call that reaches the library. Where the keyword is handed to a wrapper, the
wrapper is entered until that call is met, and the names are then resolved at each caller.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from msgspec import structs

from envvars_core.scan import limits
from envvars_core.scan.infer.flags import best_flags
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.libraries import click_types, typer
from envvars_core.scan.libraries.finder import Finder, attributes_of, fallbacks_of
from envvars_core.scan.libraries.grammar import without_default
from envvars_core.scan.lookups.lookup import Details, Lookup, Signature
from envvars_core.scan.resolve import containers, text
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node, calls_of
from envvars_core.scan.resolve.names import method_around
from envvars_core.scan.resolve.query import Query, init_calls, keyed
from envvars_core.scan.resolve.values import (
    GAP,
    Arguments,
    Class,
    External,
    Frame,
    Function,
    Instance,
    Items,
    Lazy,
    PathCondition,
    Thunk,
    Value,
    Values,
    given,
    truth,
)

#: Packages that offer click's own interface.
PACKAGES = frozenset(
    {"click", "rich_click", "asyncclick", "cloup", "click_extra", "click_option_group", "djclick"}
)
_ARGUMENTS = frozenset({"argument", "Argument", "RichArgument", "TyperArgument"})
#: The options that click offers ready-made, each with its flag and the keywords that it implies.
_READY_MADE: dict[str, tuple[str, dict[str, bool]]] = {
    "password_option": ("--password", {"prompt": True, "hide_input": True}),
    "confirmation_option": ("--yes", {"prompt": True, "is_flag": True}),
    "version_option": ("--version", {"is_flag": True}),
    "help_option": ("--help", {"is_flag": True}),
}
_OPTIONS = frozenset({"option", "Option", "RichOption", "TyperOption", "GroupedOption", *_READY_MADE})
SIGNATURE = Signature(name=("envvar",), deferred=True)


@dataclass(frozen=True, eq=False)
class Parameter(Lookup):
    """A call that declares an option or argument."""

    #: The prefixes under which the commands that have this option make up a name for it.
    prefixes: tuple[str, ...] = ()
    #: Set for Typer, whose types and defaults are found in the signature that uses the call.
    typer_finder: Finder | None = None

    def name_argument(self, evaluator: Evaluator, frame: Frame | None) -> Lazy:
        arguments = self._arguments(evaluator, frame)
        if name := arguments.get("envvar"):
            return name
        # `option(**kwargs)` only counts if a caller may supply the keywords.
        if arguments.more_keywords and arguments.more_keywords.missing:
            return arguments.more_keywords
        filled = _filled_in(self.node)
        return Thunk(filled, frame) if filled else Value(None)

    def names(self, evaluator: Evaluator, frame: Frame | None) -> Values:
        return [*self._written(evaluator, frame), *map(Value, self._automatic(evaluator, frame))]

    def default(self, evaluator: Evaluator, frame: Frame | None) -> Lazy | None:
        arguments, query = self._arguments(evaluator, frame), Query(evaluator)
        if self.typer_finder:
            return typer.declaration(self.typer_finder, Thunk(self.node, frame)).default
        if default := arguments.get("default"):
            return default
        if query.value(arguments.get("count")) is True:
            return Value(0)
        is_switch = _is_flag(query, arguments) and isinstance(
            query.value(arguments.get("flag_value")), bool | None
        )
        return Value(False) if is_switch and not _is_true(query, arguments, "required") else None

    def details(
        self, evaluator: Evaluator, frame: Frame | None, name: str, branches: PathCondition
    ) -> Details:
        arguments, query = self._arguments(evaluator, frame), Query(evaluator, branches)
        default, site = self.default(evaluator, frame), Thunk(self.node, frame)
        if self.typer_finder:
            declared = typer.declaration(self.typer_finder, site)
            grammar, required = declared.grammar, declared.required
        else:
            grammar = click_types.grammar_of(query, arguments, default, is_flag=_is_flag(query, arguments))
            required = _is_required(query, site, arguments) and query.value(default) is None
        is_factory = "default_factory" in arguments.keywords or isinstance(query.value(default), Function)
        secret = _is_true(query, arguments, "hide_input")
        details = grammar.details(query, default, is_factory=is_factory, secret=secret)
        if _prompts(query, arguments):
            details, required = without_default(details, "the program asks for it when it is unset"), False
        order = self._order(evaluator, frame, branches)
        return replace(
            details,
            required=False,
            required_when=_condition([other for other in order if other != name]) if required else None,
            fallbacks=fallbacks_of(name, order),
            description=_without_marks(query.prose(arguments.get("help"))),
            description_is_text=True,
            stands_for=self._flags(query, arguments, site),
        )

    def _flags(self, query: Query, arguments: Arguments, site: Thunk) -> tuple[str, ...]:
        spellings = _declarations(query, arguments)
        if self.typer_finder:
            spellings = typer.spellings(self.typer_finder, site)
        # A flag that stores a constant does not do what any value of the variable does.
        if "flag_value" in arguments.keywords or any(GAP in spelling for spelling in spellings):
            return ()
        return best_flags(spellings)

    def _order(self, evaluator: Evaluator, frame: Frame | None, branches: PathCondition) -> list[str]:
        """The names in the order in which click tries them."""
        values = self._written(evaluator, frame)
        written = [str(value.data) for value in values if value.branches in (branches, frozenset())]
        automatic = self._automatic(evaluator, frame)
        # Each command has its own automatic name, and none of them falls back on another.
        return [*written, *automatic] if len(automatic) == 1 else written

    def _written(self, evaluator: Evaluator, frame: Frame | None) -> list[Value]:
        names = []
        for value in evaluator.force(self.name_argument(evaluator, frame)):
            if isinstance(value.data, Items):
                for item in containers.elements(evaluator, value)[0]:
                    names += given(value, evaluator.force(item))
            else:
                names.append(value)
        return [
            name.with_data(text.as_text(evaluator, name.data))
            for name in names
            if truth(name.data) is not False
        ]

    def _automatic(self, evaluator: Evaluator, frame: Frame | None) -> list[str]:
        arguments, query = self._arguments(evaluator, frame), Query(evaluator)
        if not self.prefixes or query.value(arguments.get("allow_from_autoenv")) not in (None, True):
            return []
        name = _parameter_name(_declarations(query, arguments))
        return [f"{prefix}_{name.upper()}" for prefix in self.prefixes if name]

    def _arguments(self, evaluator: Evaluator, frame: Frame | None) -> Arguments:
        """What reaches the library, after the constructors of the project's own parameter class."""
        site = Thunk(self.node, frame)
        arguments, query = evaluator.calls.arguments(site), Query(evaluator)
        cls = query.value(arguments.get("cls") or Thunk(self.node.callee, frame))
        arguments = _with_implied(arguments, query.word(self.node.callee))
        method = evaluator.objects.method(Instance(cls, site), "__init__") if isinstance(cls, Class) else None
        if method is None:
            return arguments
        if "cls" in arguments.keywords:
            keywords = {key: value for key, value in arguments.keywords.items() if key != "cls"}
            arguments = Arguments(
                [Value(Items(arguments.positional))], keywords, None, arguments.more_keywords
            )
        frames = [evaluator.calls.bind(method, arguments, site)]
        for inner in frames:
            calls = init_calls(inner.scope)
            if calls and len(frames) < limits.CLICK_WRAPPER_DEPTH:
                arguments = evaluator.calls.arguments(Thunk(calls[-1], inner))
                frames += evaluator.entered(calls[-1], inner)[:1]
        return arguments


def lookups(finder: Finder, paths: list[str]) -> Iterator[Lookup]:
    nodes = finder.nodes_near(paths, "envvar")
    tables = [node for node in nodes if _is_table_with_keyword(node)]
    for call in dict.fromkeys(node for node in (*nodes, *finder.users(*tables)) if node.op is Op.CALL):
        for site in _declaring_calls(finder, call):
            yield from _reached(finder, finder.at(site), 0)


def _declaring_calls(finder: Finder, call: Node) -> list[Node]:
    """The calls that may declare a variable, going by one that stands near the word `envvar`."""
    method = method_around(call.scope)
    if call.callee.word == "__init__" and method and method.owner and "envvar" in method.node.text:
        # With `super().__init__(envvar=f"APP_{name}")`, each instantiation of the class is a lookup.
        classes = [cls.node for cls in finder.references.hierarchy(method.owner)]
        if _kind_of(finder, finder.references.class_value(method.owner)):
            return [user for user in finder.users(*classes) if user.op is Op.CALL]
    return [call] if _passes_keyword(finder, call) else []


def parameter_kind(query: Query, call: Thunk) -> str | None:
    """What a call of the library declares: "option", "argument", or "typer" for either of Typer's."""
    callee = call.node.callee
    kinds = [_kind_of(query, data) for data in query.values(Thunk(callee, call.frame))]
    if callee.op is Op.ATTR and callee.word == "option":
        # Option groups offer the decorator as a method.
        owners = query.values(Thunk(callee.owner, call.frame))
        kinds += ["option" for owner in owners if getattr(owner, "path", "").partition(".")[0] in PACKAGES]
    return next(filter(None, kinds), None)


def _kind_of(query: Query, callee: object) -> str | None:
    paths = [callee.path] if isinstance(callee, External) else []
    for path in query.objects.outside_bases(callee) if isinstance(callee, Class) else paths:
        package, name = path.partition(".")[0], path.rpartition(".")[2]
        if package == "typer" and name in ("Option", "Argument"):
            return "typer"
        if (package in PACKAGES or package == "typer") and name in _OPTIONS | _ARGUMENTS:
            return "option" if name in _OPTIONS else "argument"
    return None


def _reached(finder: Finder, call: Thunk, depth: int) -> Iterator[Parameter]:
    """The library's calls that a call is, or passes its keywords on to."""
    if kind := parameter_kind(finder, call):
        yield Parameter(call.node, SIGNATURE, typer_finder=finder if kind == "typer" else None)
        return
    for frame in (
        finder.evaluator.entered(call.node, call.frame) if depth < limits.CLICK_WRAPPER_DEPTH else ()
    ):
        is_recursive = frame.scope in [caller.scope for caller in frame.callers()][1:]
        for inner in () if is_recursive else _spreading_calls(finder, frame):
            yield from _reached(finder, inner, depth + 1)


def _spreading_calls(finder: Finder, frame: Frame) -> Iterator[Thunk]:
    """The calls with `**` in a function and in those nested in it."""
    for scope in (frame.scope, *frame.scope.descendants()):
        for node in scope.nodes:
            if node.op is Op.CALL and "**" in node.keys:
                yield Thunk(node, frame) if scope is frame.scope else finder.at(node)


def _is_table_with_keyword(node: Node) -> bool:
    if node.op is Op.DICT:
        return any(key.op is Op.CONST and key.value == "envvar" for key, _ in node.pairs)
    return node.op is Op.CALL and node.callee.word == "dict" and "envvar" in node.keys


def _passes_keyword(finder: Finder, call: Node) -> bool:
    if "envvar" in call.keys or _filled_in(call):
        return True
    tables = [table for spread in keyed(call, "**") for table in finder.values(spread)]
    return any("envvar" in finder.entries(Value(table)) for table in tables)


def _filled_in(call: Node) -> Node | None:
    """The value in `kwargs.setdefault("envvar", ...)`, for a call that is given `**kwargs`."""
    for fill in calls_of(attributes_of(keyed(call, "**"), "setdefault")):
        match fill.arguments:
            case [key, value] if key.value == "envvar":
                return value
    return None


def _declarations(query: Query, arguments: Arguments) -> list[str]:
    listed = query.items(arguments.get(0, "param_decls"))
    return [query.text(spelling) for spelling in listed or arguments.positional]


def _parameter_name(declarations: list[str]) -> str | None:
    """The bare word among an option's declarations, else the first with the most dashes."""
    if not declarations or any(GAP in spelling for spelling in declarations):
        return None
    flags = [spelling.partition("/")[0].strip() for spelling in declarations]
    longest = max(flags, key=lambda flag: len(flag) - len(flag.lstrip("-")))
    name = next(
        (spelling for spelling in declarations if spelling.isidentifier()),
        longest.lstrip("-").replace("-", "_"),
    )
    return name if name.isidentifier() else None


def _is_flag(query: Query, arguments: Arguments) -> bool:
    paired = any(
        "/" in spelling and spelling.startswith(("-", " /")) for spelling in _declarations(query, arguments)
    )
    if "is_flag" in arguments.keywords:
        return _is_true(query, arguments, "is_flag")
    return paired or "flag_value" in arguments.keywords


def _is_true(query: Query, arguments: Arguments, keyword: str) -> bool:
    return bool(truth(query.value(arguments.get(keyword))))


def _prompts(query: Query, arguments: Arguments) -> bool:
    return _is_true(query, arguments, "prompt") and query.value(arguments.get("prompt_required")) is not False


def _is_required(query: Query, call: Thunk, arguments: Arguments) -> bool:
    if "required" in arguments.keywords:
        return _is_true(query, arguments, "required")
    return parameter_kind(query, call) == "argument" and query.value(arguments.get("nargs")) != -1


def _condition(other_names: list[str]) -> str:
    """When the variable of a required parameter is needed."""
    return " and ".join(
        ["it is not given on the command line", *[f"{name} is not set" for name in other_names]]
    )


def _with_implied(arguments: Arguments, maker: str) -> Arguments:
    """The arguments that a ready-made option passes on to `option`."""
    if maker not in _READY_MADE:
        return arguments
    flag, implied = _READY_MADE[maker]
    # The first argument of `version_option` is the version.
    flags = arguments.positional[1:] if maker == "version_option" else arguments.positional
    keywords: dict[str, Lazy] = {key: Value(value) for key, value in implied.items()}
    return structs.replace(
        arguments, positional=flags or [Value(flag)], keywords=keywords | arguments.keywords
    )


def _without_marks(description: str | None) -> str | None:
    r"""Drop `\b`, by which click is told to keep a paragraph's lines."""
    return description and description.replace("\b\n", "").replace("\b", "").strip()
