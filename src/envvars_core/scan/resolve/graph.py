"""The IR, linked into objects that point both ways: to what a value is made of, and to its uses."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from envvars_core.scan.ir.instructions import IMPLIED, Change, ChunkIR, Instruction, ScopeIR
from envvars_core.scan.ir.syntax import Constant, Op, Operands

if TYPE_CHECKING:
    from envvars_core.scan.resolve.program import Chunk, File, Namespace

Span = tuple[int, int]
_USUAL_NAME = re.compile(r"[A-Z][A-Z0-9]*_[A-Z0-9_]+")
_REFERENCES = frozenset({Op.NAME, Op.ATTR, Op.IMPORT})


class Node(Operands, Struct, eq=False):
    """An instruction in its file. Offsets count from the start of the file."""

    op: Op
    value: Constant
    keys: tuple[str, ...]
    scope: Scope
    file: File
    start: int
    end: int
    written: tuple[int, ...]
    guard: Node | None
    args: Sequence[Node]
    users: list[Node]
    #: The name that it refers to, if it is a reference.
    word: str
    #: The names that hold it when its scope ends.
    bound: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return self.file.excerpt(self.start, self.end)

    @property
    def implied(self) -> bool:
        return self.keys == IMPLIED

    @property
    def change(self) -> str | None:
        """The `Change`, if it is a SELECT that stands for one."""
        return self.keys[0] if self.op is Op.SELECT and self.keys and self.keys[0] in Change.ALL else None

    @property
    def defined(self) -> Scope:
        """The scope of a FUNCTION or CLASS."""
        return self.scope.chunk.scope(int(self.value or 0))

    @property
    def is_like_a_name(self) -> bool:
        """Whether it is a text that is spelt as variables usually are, such as `"APP_JOBS"`."""
        return self.op is Op.CONST and bool(_USUAL_NAME.fullmatch(str(self.value)))

    @property
    def is_zero(self) -> bool:
        """Whether it is the number 0. Other operations keep flags in `value`, and False equals 0."""
        return self.op is Op.CONST and self.value == 0

    @property
    def is_decoration(self) -> bool:
        """Whether it is the call that `@decorator` makes, with the definition as its argument."""
        if self.op is not Op.CALL or len(self.args) != 2:
            return False
        return self.right.op in (Op.FUNCTION, Op.CLASS) and self.right.start <= self.start < self.right.end

    def is_call_of(self, callee: Node) -> bool:
        """Whether it is a call, with `callee` as its function."""
        return self.op is Op.CALL and self.callee is callee

    def span_of(self, operand: int) -> Span:
        """Where an operand is written."""
        if not self.written:
            return self.args[operand].start, self.args[operand].end
        shift = self.scope.chunk.span.start
        return self.written[2 * operand] + shift, self.written[2 * operand + 1] + shift

    def guards(self) -> Iterator[Node]:
        """The GUARD nodes around it, from the innermost. Each has its condition first."""
        guard = self.guard
        while guard:
            yield guard
            guard = guard.args[1] if len(guard.args) > 1 else None

    @property
    def is_in_main(self) -> bool:
        """Whether it runs only when its module is run as a program, and so not on import."""
        if self.file.path.rpartition("/")[2] == "__main__.py" and not self.scope.function:
            return True
        return any(guard.condition.op is Op.MAIN for guard in self.guards())

    def __repr__(self) -> str:
        return f"<{self.op.name} {self.file.path}:{self.file.position(self.start)[0]} {self.text[:60]!r}>"


class Parameter(Struct, frozen=True):
    """`kind` is as in the `keys` of a PARAM."""

    name: str
    kind: str
    node: Node
    default: Node | None
    annotation: Node | None


class Scope:
    """A function, a class, or one statement at the top of a file or class."""

    #: The FUNCTION or CLASS that creates it. Statements have none.
    node: Node
    #: A class's statements.
    members: Namespace

    def __init__(self, ir: ScopeIR, chunk: Chunk, parent: Scope | None) -> None:
        self.kind = ir.kind
        self.name = ir.name
        self.traits = ir.traits
        self.shared = ir.shared
        self.changed = ir.changed
        self.rebound = ir.rebound
        self.start = ir.start + chunk.span.start
        self.chunk = chunk
        self.file = chunk.file
        self.parent = parent
        #: The function whose frame its nodes are worked out in: itself, or the one around it.
        self.function: Scope | None = self if ir.kind == "function" else parent and parent.function
        self.children: list[Scope] = []
        self.nodes: list[Node] = []
        self.parameters: list[Parameter] = []
        self.result: Node | None = None
        self.result_type: Node | None = None
        self.bindings: dict[str, Node] = {}
        self.annotations: dict[str, Node] = {}

    @property
    def outer(self) -> Scope | None:
        """The function around it."""
        return self.parent and self.parent.function

    @property
    def outermost(self) -> Scope | None:
        """The function that it is, or is in, with no other function around that."""
        function = self.function
        while function and function.outer:
            function = function.outer
        return function

    @property
    def owner(self) -> Scope | None:
        """The class in whose body a statement or function stands."""
        statement = self if self.kind == "statement" else self.parent
        around = statement.parent if statement and statement.kind == "statement" else None
        return around if around and around.kind == "class" else None

    @property
    def is_class_body(self) -> bool:
        """Whether it is a statement directly in a class."""
        return self.kind == "statement" and self.owner is not None

    @property
    def receiver(self) -> Parameter | None:
        """A method's `self` or `cls`."""
        is_method = self.kind == "function" and self.name and self.owner and "staticmethod" not in self.traits
        return self.parameters[0] if is_method and self.parameters and not self.parameters[0].kind else None

    def parameter(self, name: object) -> Parameter:
        return next(parameter for parameter in self.parameters if parameter.name == name)

    def descendants(self) -> Iterator[Scope]:
        for child in self.children:
            yield child
            yield from child.descendants()


def calls_of(callees: Iterable[Node]) -> list[Node]:
    return [user for callee in callees for user in callee.users if user.is_call_of(callee)]


def link(ir: ChunkIR, chunk: Chunk, parent: Scope | None) -> tuple[list[Scope], list[Node]]:
    """Make the objects for a chunk's IR. `parent` is the class or function that it was split from."""
    scopes: list[Scope] = []
    for scope_ir in ir.scopes:
        is_nested = scope_ir.parent >= 0
        scopes.append(Scope(scope_ir, chunk, scopes[scope_ir.parent] if is_nested else parent))
        if is_nested:
            scopes[scope_ir.parent].children.append(scopes[-1])
    nodes = _link_nodes(ir.nodes, scopes, chunk)
    for scope, scope_ir in zip(scopes, ir.scopes, strict=True):
        _link_scope(scope, scope_ir, nodes)
    return scopes, nodes


def _link_nodes(instructions: list[Instruction], scopes: list[Scope], chunk: Chunk) -> list[Node]:
    nodes: list[Node] = []
    file, shift = chunk.file, chunk.span.start
    for ir in instructions:
        scope, start, end = scopes[ir.scope], ir.start + shift, ir.end + shift
        guard = nodes[ir.guard] if ir.guard >= 0 else None
        word = str(ir.value).rpartition(".")[2] if ir.op in _REFERENCES else ""
        args: list[Node] = []
        node = Node(ir.op, ir.value, ir.keys, scope, file, start, end, ir.written, guard, args, [], word)
        for index in ir.args:
            args.append(nodes[index])
            nodes[index].users.append(node)
        nodes.append(node)
        scope.nodes.append(node)
    return nodes


def _link_scope(scope: Scope, ir: ScopeIR, nodes: list[Node]) -> None:
    def optional(index: int) -> Node | None:
        return nodes[index] if index >= 0 else None

    if ir.node >= 0:
        scope.node = nodes[ir.node]
    scope.result, scope.result_type = optional(ir.result), optional(ir.result_type)
    scope.annotations = {name: nodes[index] for name, index in ir.annotations.items()}
    for parameter in ir.parameters:
        default, annotation = optional(parameter.default), optional(parameter.annotation)
        scope.parameters.append(
            Parameter(parameter.name, parameter.kind, nodes[parameter.node], default, annotation)
        )
    for name, index in ir.bindings.items():
        scope.bindings[name] = nodes[index]
        nodes[index].bound += (name,)
