"""Where the project sets variables: in its own environment, or in a copy such as it hands to a child."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.lookup import Lookup
from envvars_core.scan.lookups.resolved import BareRead
from envvars_core.scan.resolve import containers
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node, calls_of
from envvars_core.scan.resolve.values import Table, Thunk, is_constant

#: Native functions that take a name and a value, each with whether it only changes a child's environment.
_SETTERS = {
    **dict.fromkeys(("setenv", "_putenv_s", "set_var"), False),
    **dict.fromkeys(("SetEnvironmentVariable", "SetEnvironmentVariableA", "SetEnvironmentVariableW"), False),
    "env": True,  # `Command::new("cc").env("LANG", "C")`
}
_STARTS_A_CHILD = ("exec", "spawn", "posix_spawn")


@dataclass(frozen=True, slots=True)
class Write:
    """One place that gives a variable a value."""

    node: Node
    value: Node | None
    #: The mapping that it changes, if it is not made by a function such as `setenv`.
    mapping: Node | None
    #: Whether the process's own environment stays as it is.
    in_copy: bool
    #: Whether a value that is there already is kept, as `setdefault` does.
    keeps_existing: bool = False

    @property
    def is_at_top_level(self) -> bool:
        """Whether it changes the process's own environment, outside any function."""
        return not self.in_copy and not self.node.scope.function

    @property
    def supplies_default(self) -> bool:
        """Whether it changes the process's own environment, unless the variable is set."""
        return not self.in_copy and self.keeps_existing


class Writes:
    """The writes whose name is known. Native code is searched only in the files that read a variable too."""

    def __init__(self, evaluator: Evaluator, mappings: Iterable[Node], reads: Iterable[BareRead]) -> None:
        self._evaluator = evaluator
        self._mappings = dict.fromkeys(mappings)
        self._by_name: dict[str, list[Write]] = {}
        self._at: dict[Node, list[tuple[Node | None, Write]]] = {}
        for mapping in self._mappings:
            for user in dict.fromkeys(mapping.users):
                self._note_changes(mapping, user)
        reads = list(reads)
        for read in reads:
            self._note_default(read)
        files = {hit.lookup.node.file for read in reads for hit in read.hits}
        for path in sorted(file.path for file in files if not file.language.has_modules):
            self._note_setters(path)

    @property
    def names(self) -> Iterable[str]:
        return self._by_name

    def of(self, name: str) -> list[Write]:
        return self._by_name.get(name, [])

    def storing(self, user: Node, value: Node) -> Iterator[tuple[list[str], Write]]:
        """The writes by which a node stores a value, each with the names that it is known to have."""
        for key, write in self._at.get(user, ()):
            if write.value is value:
                yield self._names(key) if key else [], write

    def is_mapping(self, node: Node) -> bool:
        return node in self._mappings

    def is_copy(self, mapping: Node) -> bool:
        """Whether a mapping is a copy of the environment on every path."""
        pending, seen = [mapping], set[Node]()
        while pending and len(seen) < limits.MAPPING_ORIGIN_STEPS:
            node = pending.pop()
            if node in seen or _makes_copy(node):
                continue
            seen.add(node)
            origins = self._evaluator.names.bindings(node) if node.op is Op.NAME else node.args
            origins = [origin for origin in origins if origin in self._mappings]
            if not origins:
                return False
            pending += origins
        return not pending

    def is_for_child(self, mapping: Node) -> bool:
        """Whether a mapping is a copy that ends up as in `subprocess.run(command, env=copy)`."""
        if not self.is_copy(mapping):
            return False
        pending, seen = [mapping], {mapping}
        while pending:
            node = pending.pop()
            if any(_starts_child(user, node) for user in node.users):
                return True
            onward = [*self._evaluator.references.successors(node), *filter(self.is_mapping, node.users)]
            pending += [later for later in onward if later not in seen]
            seen.update(onward)
        return False

    def _note_changes(self, mapping: Node, user: Node) -> None:
        if user.word == "update":
            for call in calls_of([user]):
                self._note_keywords(call, mapping, in_copy=self.is_copy(mapping))
        elif not self.is_mapping(user):
            return
        elif user.op is Op.DICT:
            for key, value in user.pairs:
                if value is not mapping:
                    self._note_entry(Write(user, value, mapping, self.is_copy(user)), key)
        elif user.op is Op.BINARY and user.left is mapping:
            self._note_entry(Write(user, user.right, mapping, in_copy=True), None)
        elif user.op is Op.CALL:
            self._note_keywords(user, mapping, in_copy=True)

    def _note_entry(self, write: Write, key: Node | None) -> None:
        """Without a key, the value is a whole table."""
        if key and key.op is not Op.NOTHING:
            self._at.setdefault(write.node, []).append((key, write))
            self._add(self._names(key), write)
            return
        self._at.setdefault(write.node, []).append((None, write))
        if write.value and write.value.op is Op.DICT and not self.is_mapping(write.value):
            for inner_key, value in write.value.pairs:
                inner = Write(write.value, value, write.mapping, write.in_copy)
                self._note_entry(inner, inner_key)

    def _note_keywords(self, call: Node, mapping: Node, *, in_copy: bool) -> None:
        """`dict(os.environ, A="1")` and `os.environ.update(A="1")`."""
        for keyword, value in zip(call.keys, call.arguments, strict=False):
            if keyword.isidentifier():
                self._add([keyword], Write(call, value, mapping, in_copy))

    def _note_default(self, read: BareRead) -> None:
        for hit in read.hits:
            if hit.lookup.signature.stores and (mapping := mapping_of(hit.lookup)):
                self._add([read.name], Write(hit.place, None, mapping, self.is_copy(mapping), True))

    def _note_setters(self, path: str) -> None:
        program = self._evaluator.program
        file = program.file(path)
        for word, in_copy in _SETTERS.items():
            offsets = [at for at in file.offsets(word) if file.outline.code.startswith("(", at + len(word))]
            chunks = list(dict.fromkeys(filter(None, map(file.chunk_at, offsets))))
            program.load(chunks)
            for call in calls_of(node for chunk in chunks for node in chunk.references.get(word, ())):
                if call.keys[:2] == ("", ""):
                    key, value, *rest = call.arguments
                    # `setenv(name, value, 0)` does not overwrite.
                    keeps = any(flag.op is Op.CONST and not flag.value for flag in rest)
                    self._note_entry(Write(call, value, None, in_copy, keeps), key)

    def _names(self, key: Node) -> list[str]:
        values = [value.data for value in self._evaluator.anywhere(key)]
        return [data for data in values if isinstance(data, str) and is_constant(data)]

    def _add(self, names: Iterable[str], write: Write) -> None:
        if self._evaluator.program.role_at(write.node).phase in ("build", "run"):
            for name in names:
                self._by_name.setdefault(name, []).append(write)

    def has_defaults(self, at: Thunk, name: str) -> bool:
        """Whether a mapping may hold a name even if the environment does not: `DEFAULTS | os.environ`."""
        pending, seen = [at], set[Thunk]()
        while pending and len(seen) < limits.MAPPING_ORIGIN_STEPS:
            if (at := pending.pop()) in seen:
                continue
            seen.add(at)
            if any(self._may_hold(Thunk(layer, at.frame), name) for layer in self._layers(at.node)):
                return True
            pending += self._origins(at)
        return False

    def _layers(self, node: Node) -> list[Node]:
        """The other tables that a node puts together with the environment."""
        if node.op is Op.DICT:
            operands = [value for key, value in node.pairs if key.op is Op.NOTHING]
        elif node.op is Op.CALL and any(map(self.is_mapping, node.arguments)):
            operands = list(node.arguments) if node.callee.word.endswith(("Map", "dict", "Dict")) else []
        else:
            operands = list(node.args) if node.op is Op.BINARY else []
        return [operand for operand in operands if not self.is_mapping(operand)]

    def _origins(self, at: Thunk) -> list[Thunk]:
        node = at.node
        if node.op is Op.PARAM:
            argument = at.frame.arguments.get(str(node.value)) if at.frame else None
            return [argument] if isinstance(argument, Thunk) else []
        origins = [Thunk(operand, at.frame) for operand in node.args if self.is_mapping(operand)]
        if origins or node.op not in (Op.NAME, Op.IMPORT, Op.ATTR, Op.CALL):
            return origins
        return self._made_at(at)

    def _made_at(self, reference: Thunk) -> list[Thunk]:
        origins = filter(None, (value.origin for value in self._evaluator.attempt(reference)))
        return [origin for origin in origins if self.is_mapping(origin.node)]

    def _may_hold(self, table: Thunk, name: str) -> bool:
        for value in self._evaluator.attempt(table):
            if not isinstance(value.data, Table):
                return not is_constant(value.data)
            keys = containers.constants(self._evaluator, value)
            if keys is None or name in keys:
                return True
        return False


def mapping_of(lookup: Lookup) -> Node | None:
    """The `env` in `env["A"]` or `env.get("A")`."""
    receiver = lookup.receiver
    if receiver and lookup.node.is_call_of(receiver):
        return receiver.owner if receiver.op is Op.ATTR else None
    return receiver


def _makes_copy(node: Node) -> bool:
    """A DICT is also what `mapping[key] = value` makes of a mapping, and that is no copy."""
    if node.op is Op.DICT:
        return node.file.text.startswith("{", node.start)
    if node.op is Op.CALL:
        return node.callee.word in ("copy", "deepcopy", "dict", "OrderedDict")
    return node.op is Op.BINARY and "|=" not in node.text


def _starts_child(call: Node, mapping: Node) -> bool:
    if call.op is not Op.CALL or mapping not in call.arguments:
        return False
    keywords = dict(zip(call.arguments, call.keys, strict=False))
    return keywords.get(mapping) == "env" or call.callee.word.startswith(_STARTS_A_CHILD)
