"""Where an attribute of a class is read: on objects that are known, declared, or only may be its own."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import TYPE_CHECKING

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.declared import Type
from envvars_core.scan.resolve.flow import Flow, Step
from envvars_core.scan.resolve.graph import Node, Scope, calls_of
from envvars_core.scan.resolve.values import UNKNOWN, Built, Class, Instance, Super, Value, Values, is_unknown

if TYPE_CHECKING:
    from envvars_core.scan.resolve.evaluate import Evaluator
    from envvars_core.scan.resolve.program import Chunk, File


_SEVERAL_WORDS = re.compile(r"[^\W_]_+[^\W_]|[a-z][A-Z]")
#: The last name before the `=` of an assignment, or the `:` of a declaration.
_TARGET = re.compile(r"\s*(?:\w+\.)*(\w+)\s*[:=]")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


@dataclass(frozen=True, slots=True)
class _Reach:
    """Where the instances of a class go, as far as that is cheap to find out."""

    nodes: frozenset[Node]
    paths: frozenset[str]
    #: The names of the variables, attributes and functions that hold or give one, without a leading `_`.
    words: frozenset[str]


class AttributeUses:
    """Finds candidates by the attribute's name, and judges each by its object."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._program = evaluator.program
        self._types = evaluator.types
        self._reaches: dict[Scope, _Reach] = {}
        self.annotated = cache(self._find_annotated)

    def certain(self, cls: Scope, name: str) -> Iterator[Node]:
        """The reads of an attribute on a class, its relatives or their instances."""
        for node in self._candidates(cls, name):
            if any(self._is_related(node, owner, cls) for owner in self._owners(node.owner)):
                yield node

    def doubtful(self, method: Scope) -> Iterator[tuple[Node, bool]]:
        """The calls of a method's name on objects of unknown class, and whether each is likely to mean it."""
        cls, name = method.owner, method.name
        if cls is None:
            return
        certain = set(self._evaluator.references.attributes(cls, name))
        for node in self._candidates(cls, name):
            calls = [call for call in calls_of([node]) if call.arguments and node not in certain]
            if calls and self._may_be_anything(node.owner):
                is_likely = self._is_only_method(node, cls) or self._is_named_like_instance(node.owner, cls)
                # `isinstance(thing, Knobs)` or `cast(Knobs, thing)`, in the same function
                is_near = node.owner.op is Op.PARAM and cls.name in node.scope.chunk.references
                for call in calls if self._stays_unknown(node.owner) else ():
                    yield call, is_likely or (is_near and call.right.is_like_a_name)

    def may_belong_to(self, attribute: Node, cls: Scope | None) -> bool:
        """Whether the declared type of an attribute's object, if it has one, allows a class."""
        declared = [kind for kind in self._types.of(attribute.owner) if isinstance(kind, Class)]
        return not declared or any(cls and self._admits(kind, cls, attribute.word) for kind in declared)

    def _may_be_anything(self, owner: Node) -> bool:
        return any(self._is_unknown(value, owner) for value in self._owners(owner))

    def _owners(self, owner: Node) -> Values:
        """A candidate's object gets as many steps as when its attribute is worked out."""
        return self._evaluator.attempt(self._evaluator.open_thunk(owner), limits.OWNER_STEPS)

    def _is_unknown(self, value: Value, written: Node | None = None) -> bool:
        return value.data is UNKNOWN and not self._types.of_value(value, written)

    def _stays_unknown(self, owner: Node) -> bool:
        """Whether the callers of the function around an object, if there are any, leave it unknown too."""
        function = owner.scope.function
        if function is None or not any(function in v.missing for v in self._owners(owner)):
            return True
        values = self._evaluator.in_known_calls(owner, function)
        return not values or any(map(self._is_unknown, values))

    # Candidates

    def _candidates(self, cls: Scope, name: str) -> list[Node]:
        nodes = self._program.references_in(self._chunks(cls, name), name)
        return [node for node in nodes if node.op is Op.ATTR and not node.implied]

    def _chunks(self, cls: Scope, name: str) -> list[Chunk]:
        """For a rare name, all chunks that hold it. For a common one, those that an instance may reach."""
        linker, program = self._evaluator.linker(cls.file), self._program
        paths = linker.files_with_attribute(cls, name)
        if 0 < len(paths) <= limits.RARE_ATTRIBUTE_FILES:
            return [chunk for path in paths for chunk in program.file(path).chunks_with(name, attribute=True)]
        reach = self._reach(cls)
        spellings = [spelling for word in reach.words for spelling in (word, f"_{word}")]
        holding = program.sources.search(linker.linkage, spellings) if reach.words else {}
        in_bytes = re.compile(_use_of(reach.words, name).encode())
        unreached = (path for path in paths if path in holding and path not in reach.paths)
        others = {path for path in unreached if in_bytes.search(program.sources.peek(path))}
        chunks: list[Chunk] = []
        for file in map(program.file, sorted(reach.paths | others)):
            found = file.chunks_with(name, attribute=True)
            chunks += found if file.path in reach.paths else _near_uses(found, file, reach.words, name)
        return chunks

    def _reach(self, cls: Scope) -> _Reach:
        if cls not in self._reaches:
            self._reaches[cls] = _Reach(frozenset(), frozenset([cls.file.path]), frozenset())
            references = self._evaluator.references
            classes = references.hierarchy(cls)
            mentions = references.aliases(*[subclass.node for subclass in classes])
            sites = [site for subclass in classes for site in references.constructions(subclass)]
            nodes, (_, words) = self._flow(sites), self.annotated(cls)
            names = {*words, *[name for node in nodes for name in _names_of(node)]}
            names.add(_WORD_START.sub("_", cls.name).lower())
            places: list[Node | Scope] = [*mentions, *nodes, *self._ancestors(cls)]
            self._reaches[cls] = _Reach(
                frozenset(nodes),
                frozenset(place.file.path for place in places),
                frozenset(filter(None, map(_last_word, names))) - {"self", "cls"},
            )
        return self._reaches[cls]

    def _flow(self, sources: list[Node]) -> list[Node]:
        references, expanded = self._evaluator.references, count(-len(sources))
        most_work = self._evaluator.work + limits.INSTANCE_STEPS
        most_parsed = self._program.parsed + limits.INSTANCE_PARSING

        def is_costly(_: Step[None]) -> bool:
            is_far = next(expanded) > limits.INSTANCE_NODES
            return is_far or self._evaluator.work > most_work or self._program.parsed > most_parsed

        flow = Flow(self._evaluator, self._near_successors, references.near_callers)
        return flow.reached(sources, is_costly)

    def _near_successors(self, node: Node) -> Iterable[Node]:
        """A global that is used everywhere is not followed. Its uses are told by its name."""
        references = self._evaluator.references
        is_top_level = not node.scope.function and not node.scope.owner
        names = [name for name in node.bound if is_top_level or name in node.scope.shared]
        if any(references.is_widely_used(name, node.file, limits.HELPER_CALLERS) for name in names):
            return ()
        return references.near_successors(node)

    def _find_annotated(self, cls: Scope) -> tuple[list[Node], list[str]]:
        """The parameters that are annotated with a class, and the names of all that is."""
        parameters, names = [], []
        for scope in self._scopes_that_name(cls):
            annotations = {**scope.annotations, scope.name: scope.result_type}
            annotations |= {parameter.name: parameter.annotation for parameter in scope.parameters}
            typed = [
                name for name, node in annotations.items() if self._may_name(self._types.named(node), cls)
            ]
            parameters += [parameter.node for parameter in scope.parameters if parameter.name in typed]
            names += typed
        return parameters, names

    def _scopes_that_name(self, cls: Scope) -> list[Scope]:
        """The scopes near a mention of a class or of a type alias for it, in quotes or not."""
        references = self._evaluator.references
        mentions = references.aliases(*[subclass.node for subclass in references.hierarchy(cls)])
        aliases = [alias for mention in mentions for alias in _type_aliases(mention)]
        mentions += references.aliases(*aliases)
        chunks = {mention.scope.chunk: None for mention in mentions}
        for file, name in dict.fromkeys((node.file, name) for node in mentions for name in node.bound):
            chunks |= dict.fromkeys(_quoting(file, name))
        self._program.load(chunks)
        return [scope for chunk in chunks for scope in chunk.scopes]

    def _may_name(self, types: tuple[Type, ...], cls: Scope) -> bool:
        return any(
            cls in self._ancestors(kind.scope) if isinstance(kind, Class) else self._may_name(kind.items, cls)
            for kind in types
        )

    # Judging one

    def _ancestors(self, cls: Scope) -> list[Scope]:
        """A class and its bases."""
        lineage = self._evaluator.objects.lineage(self._evaluator.references.class_value(cls))
        return [base.scope for base in lineage]

    def _is_related(self, attribute: Node, value: Value, cls: Scope) -> bool:
        """Whether an attribute's owner may be the class, a subclass, or an instance of either."""
        owner = value.data.receiver if isinstance(value.data, Super) else value.data
        owner = owner.cls if isinstance(owner, Instance) else owner
        if isinstance(owner, Class):
            is_base = not owner.exact and owner.scope in self._ancestors(cls)
            return is_base or cls in self._ancestors(owner.scope)
        return (is_unknown(owner) or owner is None) and self._may_be_instance(attribute, value, cls)

    def _may_be_instance(self, attribute: Node, value: Value, cls: Scope) -> bool:
        """The same, where the object is not known outright."""
        types = self._types.of_value(value, attribute.owner)
        if any(self._admits(kind, cls, attribute.word) for kind in types if isinstance(kind, Class)):
            return True
        if value.data is None:
            return False
        if not types and self._is_only_method(attribute, cls) and self._is_telling(attribute, cls):
            return True
        # Following the instances is costly, and leads to no object that another library has made.
        reached = frozenset() if isinstance(value.data, Built) else self._reach(cls).nodes
        return attribute.owner in reached or (value.origin is not None and value.origin.node in reached)

    def _is_telling(self, attribute: Node, cls: Scope) -> bool:
        # `client.fetch(url)` may well be a method of some library. `knobs.read_flag(name)` is not.
        return bool(_SEVERAL_WORDS.search(attribute.word)) or self._is_named_like_instance(
            attribute.owner, cls
        )

    def _admits(self, declared: Class, cls: Scope, name: str) -> bool:
        """Whether an object that is declared to be of one class may be of another, or inherit from it."""
        if cls in self._ancestors(declared.scope) or declared.scope in self._ancestors(cls):
            return True
        objects = self._evaluator.objects
        is_protocol = any(_last_word(base) == "Protocol" for base in objects.outside_bases(declared))
        return is_protocol and objects.member(declared, name) is not None

    def _is_only_method(self, attribute: Node, cls: Scope) -> bool:
        method = self._evaluator.linker(cls.file).guess_method(attribute.word, cls.file)
        return method is not None and method.owner is cls

    def _is_named_like_instance(self, owner: Node, cls: Scope) -> bool:
        written = owner.callee if owner.op is Op.CALL else owner
        name = str(written.value) if written.op is Op.PARAM else written.word
        return _last_word(name) in self._reach(cls).words


def _use_of(words: Collection[str], name: str) -> str:
    """`app.options.get(...)`, `options().get(...)`, or `chosen = app.options` and then `chosen.get(...)`."""
    return rf"{_any_of(words)}(?:\s*\.{name}\b|[ \t]*\r?\n)"


def _any_of(words: Collection[str]) -> str:
    return rf"(?:{'|'.join(sorted(map(re.escape, words)))})(?:\([^()\n]*\))?"


def _near_uses(chunks: Sequence[Chunk], file: File, words: frozenset[str], name: str) -> list[Chunk]:
    """Those chunks that use one of the words, or a name that the file gives to one."""
    code, others = file.outline.code, set()
    for match in re.finditer(rf"{_any_of(words)}[ \t]*\n", code):
        start = code.rfind("\n", 0, match.start()) + 1
        if target := _TARGET.match(code, start, match.start()):
            others.add(target[1])
        elif code[start : match.start()].lstrip().startswith("return") and (
            chunk := file.chunk_at(match.start())
        ):
            others.update(chunk.names)
    pattern = re.compile(_use_of(words | others, name))
    return [chunk for chunk in chunks if any(near.matches(pattern) for near in (chunk, chunk.around) if near)]


def _quoting(file: File, name: str) -> Iterator[Chunk]:
    """The chunks that seem to have a name in a quoted annotation."""
    quoted = re.finditer(rf"""(?::|->)[^\n=#:]*["'][\w.,|[ ]*\b{re.escape(name)}\b""", file.text)
    return filter(None, (file.chunk_at(match.end() - 1) for match in quoted))


def _last_word(name: str) -> str:
    return name.rpartition(".")[2].lstrip("_")


def _names_of(node: Node) -> Iterator[str]:
    """The names under which other code gets a node's value: not those of local variables."""
    yield from (name for name in node.bound if "." in name or not node.scope.function)
    if node.scope.result is node:
        yield node.scope.name


def _type_aliases(mention: Node) -> Iterator[Node]:
    """`MaybeSettings = Settings | None` and `Optional[Settings]`, where they are given a name."""
    for user in [] if mention.scope.function else mention.users:
        if user.op in (Op.BINARY, Op.INDEX, Op.LIST):
            yield from [user] if user.bound else _type_aliases(user)
