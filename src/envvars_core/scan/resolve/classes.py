"""What a class is made of: its bases, its members, its annotated fields and an enum's members."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.values import Built, Class, External, Instance, Thunk

if TYPE_CHECKING:
    from envvars_core.scan.resolve.evaluate import Evaluator

PROPERTIES = frozenset({"property", "cached_property", "classproperty", "lazy_property"})


@dataclass(frozen=True, slots=True)
class Field:
    """An annotated name in a class body."""

    name: str
    owner: Class
    statement: Scope
    annotation: Node
    default: Node | None


class Classes:
    """Answers questions about the project's classes, taking their bases into account."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._fields: dict[Class, list[Field]] = {}
        self._lineages: dict[Scope, tuple[list[Class], list[str]]] = {}

    def lineage(self, cls: Class) -> list[Class]:
        """The class and its bases in the project, in the order in which attributes are sought."""
        return [Class(cls.scope, cls.frame), *self._bases(cls)[0]]

    def outside_bases(self, cls: Class) -> list[str]:
        """The dotted names of the bases that come from outside the project."""
        return self._bases(cls)[1]

    def _bases(self, cls: Class) -> tuple[list[Class], list[str]]:
        if cls.scope in self._lineages:
            return self._lineages[cls.scope]
        self._lineages[cls.scope] = [], []  # ends the recursion if the bases form a cycle
        inside: list[Class] = []
        outside: list[str] = []
        node = cls.scope.node
        for base in (arg for arg, key in zip(node.args, node.keys, strict=True) if not key):
            generic = base.container if base.op is Op.INDEX else base
            for value in self._evaluator.attempt(Thunk(generic, cls.frame)):
                if isinstance(value.data, Class) and value.data.scope is not cls.scope:
                    inside += self.lineage(value.data)
                    outside += self.outside_bases(value.data)
                elif isinstance(value.data, External | Built):
                    outside.append(value.data.path)
        # A base that several others share comes after them all.
        self._lineages[cls.scope] = [*reversed(dict.fromkeys(reversed(inside)))], [*dict.fromkeys(outside)]
        return self._lineages[cls.scope]

    def member(self, cls: Class, name: str, after: Scope | None = None) -> Thunk | None:
        """What the class, or the nearest base, assigns to a name; with `after`, as `super()` finds it."""
        lineage = self.lineage(cls)
        scopes = [owner.scope for owner in lineage]
        for owner in lineage[scopes.index(after) + 1 :] if after in scopes else lineage:
            if node := owner.scope.members.value(name):
                return Thunk(node, owner.frame)
        return None

    def fields(self, cls: Class) -> list[Field]:
        """The fields of a dataclass or the like, in the order of its constructor's parameters."""
        if cls not in self._fields:
            self._fields[cls] = self._find_fields(cls)
        return self._fields[cls]

    def _find_fields(self, cls: Class) -> list[Field]:
        fields: dict[str, Field] = {}
        for owner in reversed(self.lineage(cls)):
            for statement in owner.scope.members.data():
                for name, annotation in statement.annotations.items():
                    if "ClassVar" not in annotation.text and not annotation.text.endswith("KW_ONLY"):
                        fields[name] = Field(name, owner, statement, annotation, statement.bindings.get(name))
        return list(fields.values())

    def is_mapping(self, cls: Class) -> bool:
        return any(path.endswith(("Mapping", "UserDict")) for path in self.outside_bases(cls))

    def is_enum(self, cls: Class) -> bool:
        return any(path.startswith(("enum.", "aenum.", "strenum.")) for path in self.outside_bases(cls))

    def enum_members(self, cls: Class) -> list[Instance]:
        if not self.is_enum(cls):
            return []
        return [
            Instance(Class(cls.scope, cls.frame), Thunk(node, cls.frame), name)
            for statement in cls.scope.members.data()
            for name, node in statement.bindings.items()
            if name.isidentifier() and not name.startswith("_") and node.op not in (Op.FUNCTION, Op.CLASS)
        ]


def stored_by(method: Scope, name: str) -> Node | None:
    """What a method leaves in an attribute of `self`."""
    return method.bindings.get(f"{method.receiver.name}.{name}") if method.receiver else None
