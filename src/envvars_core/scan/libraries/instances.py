"""Libraries that read through an object: `env = Env()`, then `env("NAME")` or `env.int("NAME")`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from msgspec import structs

from envvars_core.model.results import Spelling
from envvars_core.scan.classes.value_types import plain_shape
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.libraries.finder import Finder, attributes_of
from envvars_core.scan.libraries.grammar import Grammar
from envvars_core.scan.lookups.lookup import Details, Lookup
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node, Scope, calls_of
from envvars_core.scan.resolve.query import Query, init_calls
from envvars_core.scan.resolve.values import (
    GAP,
    Arguments,
    Built,
    Class,
    Frame,
    Instance,
    Lazy,
    PathCondition,
    Thunk,
    Value,
    Values,
)

CALL = "__call__"
_CATCH_ALL = frozenset({"Exception", "BaseException"})


@dataclass(frozen=True, eq=False)
class Source:
    """An object that reads the environment, such as the result of `Env()`."""

    finder: Finder
    #: Every node that may hold it.
    aliases: list[Node]
    #: The call that makes it. The library's ready-made object has none.
    maker: Node | None = None
    #: Its class, if that is the project's.
    cls: Scope | None = None
    #: Whether it also reads `NAME_FILE`, which names a file that holds the value.
    reads_files: bool = False

    def calls(self, methods: Collection[str]) -> Iterator[tuple[Node, Node, str]]:
        """Each call of some of the library's methods, with the node it is called on and the method."""
        for alias in self.aliases:
            calls = [(call, CALL) for call in calls_of([alias])]
            for method in attributes_of([alias]):
                calls += [(call, method.word) for call in self.finder.calls(method) if method.word in methods]
            for call, name in calls:
                if name in methods and not self._is_overridden(alias, name):
                    yield call, alias, name

    def _is_overridden(self, alias: Node, method: str) -> bool:
        """A method that the project overrides is a wrapper. The read is at its `super()` call."""
        if self.cls is None or (alias.op is Op.CALL and alias.callee.word == "super"):
            return False
        return bool(self.finder.members(self.finder.references.class_value(self.cls), method))


def sources_of(finder: Finder, classes: list[Node], *, reads_files: bool = False) -> Iterator[Source]:
    """The instances of a library's class, given the nodes that hold it, and of the project's subclasses."""
    references = finder.references
    for call in calls_of(classes):
        yield Source(finder, references.aliases(call), call, None, reads_files)
    for cls in finder.subclasses(classes):
        lineage = [base.scope for base in finder.objects.lineage(references.class_value(cls))]
        inside = [
            node
            for base in lineage
            for node in (*finder.supers(base), *references.instances(base))
            if node.scope.owner is base and node.op in (Op.PARAM, Op.CALL)
        ]
        for maker in references.constructions(cls):
            yield Source(finder, references.aliases(maker, *inside), maker, cls, reads_files)


@dataclass(frozen=True, eq=False)
class Use:
    """One object at one call, in one frame."""

    source: Source
    query: Query
    call: Thunk
    #: The call that made the object.
    made: Thunk | None

    @property
    def arguments(self) -> Arguments:
        return self.query.arguments(self.call)

    @property
    def settings(self) -> Arguments:
        """The arguments that reach the library's constructor."""
        site = self.made
        for frame in (
            self.query.evaluator.entered(site.node, site.frame)[:1] if site and self.source.cls else ()
        ):
            calls = init_calls(frame.scope)
            site = Thunk(calls[-1], frame) if calls else None
        return self.query.arguments(site)


@dataclass(frozen=True, eq=False)
class MethodCall(Lookup):
    """A call on such an object. Each library overrides the first five methods as it needs."""

    method: str = CALL
    #: The objects that it may be called on, each with the node that holds it.
    sources: dict[Source, Node] = field(default_factory=dict)

    #: The exceptions by which the library says that a variable is missing.
    errors = frozenset[str]()

    def prefixes(self, use: Use) -> Values:
        return (Value(""),)

    def file_suffix(self, use: Use) -> str:
        return "_FILE"

    def grammar(self, use: Use, name: str) -> Grammar:
        return Grammar()

    def describe(self, use: Use, name: str) -> Details:
        grammar, written = self.grammar(use, name), use.arguments.get(*self.signature.default)
        default = written if use.query.is_given(written) else self.own_default(use, name)
        details = grammar.details(use.query, default)
        if grammar == Grammar() and not isinstance(use.query.value(default), bool):
            # The library only fetches the text, so the code around says what it is.
            return Details()
        if details.spelling and details.spelling.empty_is_unset is None and grammar.type != "str":
            return replace(details, spelling=replace(details.spelling, empty_is_unset=False))
        return details

    def own_default(self, use: Use, name: str) -> Lazy | None:
        """The default that the object has for a name."""
        return None

    def names(self, evaluator: Evaluator, frame: Frame | None) -> Values:
        return [name for _, name, _ in self._variables(evaluator, frame)]

    def default(self, evaluator: Evaluator, frame: Frame | None) -> Lazy | None:
        written = super().default(evaluator, frame)
        if Query(evaluator).is_given(written):
            return written
        variables = self._variables(evaluator, frame)
        defaults = [
            self.own_default(use, str(name.data)) for use, name, replaced in variables if not replaced
        ]
        return defaults[0] if len(defaults) == 1 else None

    def details(
        self, evaluator: Evaluator, frame: Frame | None, name: str, branches: PathCondition
    ) -> Details:
        use, _, replaced = next(item for item in self._variables(evaluator, frame) if item[1].data == name)
        if replaced:
            fallbacks = () if GAP in replaced else (replaced,)
            return Details(type="path", required=False, has_default=False, fallbacks=fallbacks)
        details = self.describe(replace(use, query=Query(evaluator, branches)), name)
        if self._is_caught(use.call) or use.source.reads_files or self.own_default(use, name) is not None:
            return replace(details, required=False)
        return details

    def _is_caught(self, call: Thunk) -> bool:
        """Whether a `try` around it, or around a caller, catches the error for a missing variable."""
        conditions = [guard.condition for site in sites_of(call) for guard in site.node.guards()]
        caught = {
            error for condition in conditions if condition.op is Op.TRY_SUCCEEDS for error in condition.keys
        }
        return bool(caught & (self.errors | _CATCH_ALL))

    def _variables(
        self, evaluator: Evaluator, frame: Frame | None
    ) -> Iterator[tuple[Use, Value, str | None]]:
        """Each name, and if it names a file, the variable that the file stands in for."""
        for use in self._uses(evaluator, frame):
            for prefix in self.prefixes(use):
                for name in Lookup.names(self, evaluator, frame):
                    full = f"{prefix.data}{name.data}".replace(GAP * 2, GAP)
                    value = structs.replace(name, data=full, missing=name.missing | prefix.missing)
                    yield use, value, None
                    if use.source.reads_files and (full != GAP or name.missing):
                        yield use, value.with_data(full + self.file_suffix(use) * (full != GAP)), full

    def _uses(self, evaluator: Evaluator, frame: Frame | None) -> list[Use]:
        """The objects that it is called on in a frame; all that can get here, where that is not known."""
        query, call = Query(evaluator), Thunk(self.node, frame)
        known, possible = [], []
        for source, alias in self.sources.items():
            same_function = alias.scope.function is self.node.scope.function
            for data in query.values(Thunk(alias, frame) if same_function else alias):
                if isinstance(data, Built | Instance) and data.site and data.site.node is source.maker:
                    known.append(Use(source, query, call, data.site))
            possible.append(Use(source, query, call, query.at(source.maker) if source.maker else None))
        return known or possible


def cast_grammar(query: Query, cast: object, switch: Spelling) -> Grammar:
    """The grammar of `cast=`, a function or class that is called with the text."""
    if cast is None:
        return Grammar()
    shape = plain_shape(query, cast)
    if isinstance(cast, Class) and query.objects.is_enum(cast):
        # `Level("1")` finds no member whose value is the number 1.
        if all(map(query.objects.member_text, query.objects.enum_members(cast))):
            return Grammar(choices=shape.choices, members="value")
    elif shape.type and shape.type != "list":
        return Grammar(type=shape.type, spelling=switch if shape.type == "bool" else Spelling())
    return Grammar(custom="the function given as `cast` converts it")


def sites_of(call: Thunk) -> list[Thunk]:
    """A call, then the calls that led to it."""
    return [call, *[frame.site for frame in (call.frame.callers() if call.frame else ()) if frame.site]]


def merged(lookups: Iterator[MethodCall]) -> list[MethodCall]:
    """One lookup for each call, however many objects reach it."""
    calls: dict[Node, MethodCall] = {}
    for lookup in lookups:
        calls.setdefault(lookup.node, lookup).sources.update(lookup.sources)
    return list(calls.values())
