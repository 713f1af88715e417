"""Where a scan starts: the files that hold a marker word, and in them the nodes that read the environment."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache, partial
from itertools import pairwise

from envvars_core.model.results import Phase, Reader
from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.decorators import changes_arguments
from envvars_core.scan.lookups.environment import GET, Environment
from envvars_core.scan.lookups.escapes import Escape, Escapes
from envvars_core.scan.lookups.labels import Kind, Label, Labelled, Wrapper
from envvars_core.scan.lookups.lookup import Lookup, Signature
from envvars_core.scan.lookups.loops import Loops
from envvars_core.scan.lookups.names import NameResolver, ResolvedLookup
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node, Scope, calls_of
from envvars_core.scan.resolve.language import Access
from envvars_core.scan.resolve.objects import CONSTRUCTORS
from envvars_core.scan.resolve.program import Program
from envvars_core.scan.resolve.values import GAP, Built, Class, External, Function, Thunk, Value, is_unknown

_GETTER = Signature(name=(0,))
_LABELS: dict[Access, Label] = {
    Access.MAPPING: Kind.ENVIRONMENT,
    Access.ENTRIES: Kind.KEYS,
    Access.GETTER: _GETTER,
    Access.GETTER_WITH_DEFAULT: GET,
    Access.EXPANDER: Signature(name=(0, "path"), expands=True),
}


def marked_files(
    program: Program,
    linkages: Iterable[str],
    readers: Sequence[Reader],
    library_markers: Mapping[str, Collection[str]],
) -> dict[str, list[str]]:
    """The files that may read the environment directly, each with the words that say so."""
    marked: dict[str, list[str]] = {}
    for linkage in linkages:
        for path, words in _marked(program, linkage, {*_bare(readers), *library_markers.get(linkage, ())}):
            marked[path] = words
            program.expect(chunk for word in words for chunk in program.file(path).chunks_with(word))
    return marked


def _marked(program: Program, linkage: str, shared: set[str]) -> Iterator[tuple[str, list[str]]]:
    """`shared` are the words that count in every language of the linkage."""
    languages = [language for language in set(program.languages.values()) if language.linkage == linkage]
    markers = shared.union(*[language.markers for language in languages])
    for path, words in program.sources.stream(linkage, markers, with_imports=languages[0].has_modules):
        own = program.languages[path].markers
        if marks := [word for word in words if word in shared or _is_marker(word, own)]:
            yield path, marks


@cache
def _is_marker(word: str, markers: tuple[str, ...]) -> bool:
    return any(fnmatchcase(word, marker) for marker in markers)


def _bare(readers: Sequence[Reader]) -> dict[str, Reader]:
    """A name without dots means whatever is so called, which is all that C, C++ and Rust can say."""
    return {reader.function: reader for reader in readers if "." not in reader.function}


def signature_of(reader: Reader, function: Scope | None = None) -> Signature:
    """With the function's definition, an argument is found by position and by keyword alike."""
    names = [parameter.name for parameter in function.parameters if not parameter.kind] if function else []
    if function and function.receiver:
        del names[0]

    def places(place: int | str | None) -> tuple[int | str, ...]:
        for both in enumerate(names):
            if place in both:
                return both
        return () if place is None else (place,)

    return Signature(
        name=places(reader.name), default=places(reader.default), prefix=reader.prefix, type=reader.type
    )


def _guessed_signature(getter: Node, *, is_method: bool) -> list[Label]:
    """The name is the argument that looks like one. Failing that, it is the first of a plain function."""
    arguments = [argument for call in calls_of([getter]) for argument in call.arguments]
    position = next((number for number, argument in enumerate(arguments) if argument.is_like_a_name), None)
    if position is None:
        return [] if is_method else [GET]
    return [Signature(name=(position,)) if position or is_method else GET]


class LookupFinder:
    """Finds the lookups that the marked files lead to, and then their names."""

    def __init__(self, evaluator: Evaluator, readers: Sequence[Reader], marked: dict[str, list[str]]) -> None:
        self.evaluator = evaluator
        self.environment = Environment(evaluator)
        self.marked = marked
        #: The project's functions and classes that the `readers` setting declares.
        self.declared: set[Scope] = set()
        self._program = evaluator.program
        self._readers = readers
        self._bare = _bare(readers)
        self._matched: set[str] = set()
        self._changes_arguments = cache(partial(changes_arguments, evaluator))
        self._escapes = Escapes(evaluator, self.environment)
        self._loops = Loops(evaluator, self.environment, self._escapes)

    def follow_markers(self) -> None:
        program = self._program
        if len(self.marked) > limits.MANY_MARKED_FILES:
            self.evaluator.linker(program.file(next(iter(self.marked)))).prepare()
        for path, marks in self.marked.items():
            words = [
                word
                for word in marks
                if _is_marker(word, program.languages[path].markers) or word in self._bare
            ]
            self._note_builtin_lookups(path, words)
            for node in (node for word in words for node in program.references([path], word)):
                with program.within_limits(node.file, node.start):
                    for label in self._labels(node):
                        self.environment.follow(node, label)

    def follow_loops(self) -> None:
        """Add the lookups that loops and set operations make. All labels must be in place."""
        for labelled in list(self.environment.onward):
            with self._program.within_limits(labelled[0].file, labelled[0].start):
                self._loops.follow(labelled)

    def matched_readers(self) -> list[Reader]:
        """The readers with a bare name that some code refers to."""
        return [reader for reader in self._readers if reader.function in self._matched]

    def _note_builtin_lookups(self, path: str, words: list[str]) -> None:
        chunks = {chunk: None for word in words for chunk in self._program.file(path).chunks_with(word)}
        self._program.load(chunks)
        for node in (node for chunk in chunks for node in chunk.nodes if node.op is Op.LOOKUP):
            self.environment.lookups[node] = Lookup(node, _GETTER)

    def _labels(self, node: Node) -> list[Label]:
        values = [value.data for value in self.evaluator.anywhere(node)]
        if node.op is Op.ATTR and any(map(is_unknown, values)):
            values += self._through_unknown_owner(node)
        scopes = [data.scope for data in values if isinstance(data, Function | Class)]
        function = next((scope for scope in scopes if scope.kind == "function"), None)
        if reader := self._bare.get(node.word):
            self.declared.update(scopes)
            self._matched.add(node.word)
            return [signature_of(reader, function)]
        outside = [data.path for data in values if isinstance(data, External)]
        accesses = node.file.language.accesses(node.word, outside, bool(function))
        if Access.LIKE_GETTER in accesses:
            return _guessed_signature(node, is_method=any(path.startswith("?") for path in outside))
        return [_LABELS[access] for access in accesses]

    def _through_unknown_owner(self, attribute: Node) -> list[External]:
        """`module.os.environ`, `system.environ` in `def load(system=os):`, and `ctypes.CDLL(None).getenv`."""
        if attribute.owner.word == "os":
            return [External(f"os.{attribute.word}")]
        owners = list(self.evaluator.anywhere(attribute.owner))
        for origin in [owner.origin.node for owner in owners if owner.origin]:
            if origin.op is Op.PARAM and (default := origin.scope.parameter(origin.value).default):
                owners += self.evaluator.anywhere(default)
        paths = [owner.data.path for owner in owners if isinstance(owner.data, Built | External)]
        return [External(f"{path}.{attribute.word}") for path in paths]

    def resolve(self, phases: Collection[Phase]) -> Iterator[ResolvedLookup]:
        """Each name that a lookup asks for, where that is a read in one of some phases."""
        names = NameResolver(self.evaluator, self.environment)
        for lookup in list(self.environment.lookups.values()):
            for result in names.resolve(lookup):
                if (
                    result.is_name
                    and self._program.role_at(result.place).phase in phases
                    and self._is_read(result)
                ):
                    yield self._past_decorators(result)

    def _past_decorators(self, result: ResolvedLookup) -> ResolvedLookup:
        functions = filter(None, (site.scope.function for site in result.sites[:-1]))
        if not any(map(self._changes_arguments, functions)):
            return result
        reason = "a decorator changes the arguments on their way to the lookup"
        return replace(result, name=Value(GAP), siblings=(), reason=reason)

    def escapes(self, hits: Iterable[ResolvedLookup], phases: Collection[Phase]) -> list[Escape]:
        """The places where the environment, a getter or one of the hits' wrappers is lost from sight."""
        escapes = list(self._loops.escapes)
        for function in self._wrappers(hits):
            with self._program.within_limits(function.file, function.start):
                self._follow_wrapper(function)
                escapes += self._doubtful_calls(function)
        for labelled in list(self.environment.onward):
            with self._program.within_limits(labelled[0].file, labelled[0].start):
                escapes += [end for end in self._escapes.ends(labelled) if isinstance(end, Escape)]
        return [
            escape
            for escape in escapes
            if self._program.role_at(escape.place).phase in phases
            and not self._is_declared(escape.place.scope.function)
            and self.environment.comes_past(escape.labelled, self._is_accounted_for)
        ]

    def _follow_wrapper(self, function: Scope) -> None:
        holders = [function.node]
        if function.owner and function.name == "__init__":
            holders = [function.owner.node]
        elif function.owner and function.name in ("__call__", "__getitem__"):
            holders = self.evaluator.references.constructions(function.owner)
        for holder in holders:
            self.environment.follow(holder, Wrapper(function))

    def _doubtful_calls(self, function: Scope) -> list[Escape]:
        calls = self.evaluator.linker(function.file).doubtful_calls(function)
        how = "may be called here, on an object whose class is not known"
        return [Escape(call, (function.node, Wrapper(function)), how) for call in calls]

    def _wrappers(self, hits: Iterable[ResolvedLookup]) -> list[Scope]:
        """The functions whose calls supplied a name."""
        calls = {(inner.scope.function, outer): None for hit in hits for inner, outer in pairwise(hit.sites)}
        wrappers = {
            function: None
            for function, call in calls
            if function and call.op in (Op.CALL, Op.INDEX) and not self._only_makes_its_object(call, function)
            if call in self.evaluator.references.callers(function)
        }
        return list(wrappers)

    def _only_makes_its_object(self, call: Node, method: Scope) -> bool:
        """`Setting("A")` supplies the name that `Setting.get` reads. The calls of `get` need no search."""
        is_construction = any(isinstance(value.data, Class) for value in self.evaluator.anywhere(call.callee))
        return is_construction and method.receiver is not None and method.name not in CONSTRUCTORS

    def _is_accounted_for(self, labelled: Labelled) -> bool:
        return labelled[0] in self._loops.picked or self._escapes.is_edited_copy(labelled)

    def _is_declared(self, function: Scope | None) -> bool:
        return function is not None and (function in self.declared or function.owner in self.declared)

    def _is_read(self, result: ResolvedLookup) -> bool:
        if self._is_overwritten(result) or self._is_inside_declared(result):
            return False
        linker = self.evaluator.linker(result.place.file)
        return not linker.is_no_read(result.lookup.node, result.place, str(result.name.data))

    def _is_inside_declared(self, result: ResolvedLookup) -> bool:
        """Whether it comes out of a declared reader, whose calls are lookups in their own right."""
        is_inside = any(self._is_declared(site.scope.function) for site in result.sites)
        return is_inside and (len(result.sites) > 1 or GAP in str(result.name.data))

    def _is_overwritten(self, result: ResolvedLookup) -> bool:
        """Whether the function has just put its own value there: `env["A"] = "1"; env["A"]`."""
        mapping = result.lookup.receiver
        if mapping and mapping.op is Op.ATTR and result.lookup.node.op is Op.CALL:
            mapping = mapping.owner
        return mapping is not None and self._is_set_in(mapping, result)

    def _is_set_in(self, mapping: Node, result: ResolvedLookup) -> bool:
        """Go back through what was put in a mapping, as far as the environment itself."""
        pending: list[tuple[Node, Node] | Node] = [mapping]
        while pending:
            entry = pending.pop()
            if isinstance(entry, tuple):
                names = self.evaluator.attempt(Thunk(entry[0], result.frame))
                if [name.data for name in names] == [result.name.data]:
                    return True
            elif (table := self._assigned(entry)).op is Op.DICT:
                pending += [value if key.op is Op.NOTHING else (key, value) for key, value in table.pairs]
            elif self.environment.labels(table):
                # `dict(os.environ, A="1")`
                return result.name.data in table.keys
        return False

    def _assigned(self, node: Node) -> Node:
        """A statement or an inner function finds what the code above it left by its name."""
        bindings = self.evaluator.names.bindings(node) if node.op is Op.NAME else []
        is_above = len(bindings) == 1 and bindings[0].file is node.file and bindings[0].start < node.start
        return bindings[0] if is_above else node
