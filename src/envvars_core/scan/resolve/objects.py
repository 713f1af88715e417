"""Attributes of modules, classes and instances, and what a constructor leaves in an instance."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import structs

from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.project.modules import Module
from envvars_core.scan.resolve import containers, hooks, reflection
from envvars_core.scan.resolve.classes import PROPERTIES, Classes, stored_by
from envvars_core.scan.resolve.graph import Node, Scope, calls_of
from envvars_core.scan.resolve.names import method_around
from envvars_core.scan.resolve.values import (
    ANYTHING,
    UNKNOWN,
    Arguments,
    Built,
    Class,
    Construction,
    External,
    Frame,
    Function,
    Instance,
    Items,
    Lazy,
    Method,
    Record,
    Super,
    Table,
    Thunk,
    Value,
    Values,
    frame_of,
    given,
    is_unknown,
)

if TYPE_CHECKING:
    from envvars_core.scan.resolve.evaluate import Evaluator

__all__ = ["CONSTRUCTORS", "MAPPING_METHODS", "PROPERTIES", "Objects", "stored_by"]

CONSTRUCTORS = ("__init__", "__cinit__", "__post_init__", "__attrs_post_init__")
_INITIALISERS = (*CONSTRUCTORS, "__set_name__")
#: What a subclass of `Mapping` inherits, and that goes through its `__getitem__`.
MAPPING_METHODS = ("get", "pop", "setdefault")
_PLAIN_BASES = frozenset({"object", "abc.ABC", "typing.Generic", "typing.Protocol"})
_FIELD_MAKERS = frozenset({"field", "Field", "ib", "attrib"})


class Objects(Classes):
    """Evaluates `owner.name` for every kind of owner."""

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self._constructors: dict[Instance, list[Frame]] = {}
        self._writers: dict[tuple[Scope, str], list[Scope]] = {}
        self._hooked: dict[tuple[Scope, str], Lazy | None] = {}
        self._open: dict[tuple[Scope, Instance], Frame] = {}

    def attribute(self, owner: Value, name: str, site: Thunk) -> Values:
        data = owner.data
        if isinstance(data, External):
            return (Value(External(f"{data.path}.{name}")),)
        if isinstance(data, Module):
            return self._evaluator.module_member(data, name, site)
        if isinstance(data, str | Items | Table):
            return (Value(Method(data, name)),)
        if isinstance(data, Record):
            return self._evaluator.force(data.attributes.get(name) or Value(UNKNOWN))
        if isinstance(data, Super):
            member = self.member(_class_of(data.receiver), name, data.after)
            return self._through_class(data.receiver, member, site)
        if isinstance(data, Class | Instance):
            return self._of_object(data, name, site)
        return () if data is None else self._of_other(owner, name, site)

    def _of_object(self, owner: Class | Instance, name: str, site: Thunk) -> Values:
        if isinstance(owner, Class):
            cls, values = owner, self._of_class(owner, name, site)
        else:
            cls, values = owner.cls, self._of_instance(owner, name, site)
        if hooked := self._set_by_hook(cls, name):
            # `if cls.name is None: cls.name = ...` leaves alone what the class says itself.
            values = [*hooked, *values] if self._says_itself(cls, name) else hooked
        if cls.exact:
            return values
        # A subclass may override it, also where this class says `prefix = None`.
        values = [value.holding(UNKNOWN) if value.data is None else value for value in values or ANYTHING]
        return given(Value(None, missing=frozenset([cls.scope])), values)

    def _says_itself(self, cls: Class, name: str) -> bool:
        return bool(cls.scope.members.value(name) or self.writers(cls, name))

    def _of_other(self, owner: Value, name: str, site: Thunk) -> Values:
        if isinstance(owner.data, Function) and name == "__name__":
            return (Value(owner.data.scope.name),)
        written = site.node.owner if site.node.op is Op.ATTR and site.node.word == name else None
        declared = self._evaluator.types.instances(owner, written) if is_unknown(owner.data) else []
        values = [value for instance in declared for value in self._of_instance(instance, name, site)]
        return values or ANYTHING

    def _set_by_hook(self, cls: Class, name: str) -> Values:
        """What `__init_subclass__` or a metaclass leaves in an attribute."""
        if (cls.scope, name) not in self._hooked:
            self._hooked[cls.scope, name] = hooks.assigned(self._evaluator, cls, name)
        assigned = self._hooked[cls.scope, name]
        return self._evaluator.force(assigned) if assigned else ()

    def _of_class(self, cls: Class, name: str, site: Thunk) -> Values:
        if name in ("__name__", "__qualname__"):
            return (Value(cls.scope.name),)
        if name in reflection.ATTRIBUTES:
            return reflection.attribute(self._evaluator, cls, name)
        member = self.member(cls, name)
        if member and self.is_enum(cls) and member.node.op is not Op.FUNCTION and not name.startswith("_"):
            return (Value(Instance(Class(cls.scope, cls.frame), member, name)),)
        return self._through_class(cls, member, site)

    def _of_instance(self, instance: Instance, name: str, site: Thunk) -> Values:
        if name == "__class__":
            return (Value(instance.cls),)
        if name in reflection.ATTRIBUTES:
            return reflection.attribute(self._evaluator, instance.cls, name)
        if instance.member is not None and name in ("name", "_name_"):
            return (Value(instance.member),)
        member = self.member(instance.cls, name)
        if not member and name in MAPPING_METHODS and self.is_mapping(instance.cls):
            member = self.member(instance.cls, "__getitem__")
        return self._instance_member(instance, member, name, site)

    def _instance_member(self, instance: Instance, member: Thunk | None, name: str, site: Thunk) -> Values:
        if member and member.node.op is Op.FUNCTION:
            return self._through_class(instance, member, site)
        if stored := self._stored(instance, name):
            if any(writer.name in CONSTRUCTORS for writer in self.writers(instance.cls, name)):
                return stored
            # A field's argument, or the class's own value, stays visible until a method replaces it.
            first = self._field(instance, name) or (
                self._through_class(instance, member, site) if member else ()
            )
            return [*stored, *first]
        if member:
            return self._field(instance, name) or self._through_class(instance, member, site)
        return self._not_in_class(instance, name, site)

    def _not_in_class(self, instance: Instance, name: str, site: Thunk) -> Values:
        """An attribute that no class assigns: of an enum member's value, a field, or from `__getattr__`."""
        if instance.member is not None:
            values = self.member_value(instance)
            if name in ("value", "_value_"):
                return values
            return [result for value in values for result in self.attribute(value, name, site)]
        if field := self._field(instance, name):
            return field
        hook = self.method(instance, "__getattr__")
        return self._evaluator.calls.apply(hook, Arguments([Value(name)]), site) if hook else ANYTHING

    def member_value(self, member: Instance) -> Values:
        values = self._evaluator.force(member.site) if member.site else ANYTHING
        if any(isinstance(value.data, Built) and value.data.path == "enum.auto" for value in values):
            is_text = "enum.StrEnum" in self.outside_bases(member.cls)
            return (Value(str(member.member).lower()),) if is_text else ANYTHING
        return values

    def member_text(self, member: Instance) -> str | None:
        """The value of an enum's member, if it is one string."""
        values = self.member_value(member)
        return values[0].data if len(values) == 1 and isinstance(values[0].data, str) else None

    def _through_class(self, receiver: Class | Instance, member: Thunk | None, site: Thunk) -> Values:
        """A class's member as it appears on the class or an instance: bound, or with its getter run."""
        if not member:
            return ANYTHING
        results: list[Value] = []
        for value in self._evaluator.force(member):
            data = value.data
            if isinstance(data, Function) and not data.receiver and data.scope.receiver:
                results += self._bind_method(value, data, receiver, site)
            elif isinstance(data, Instance) and (getter := self.method(data, "__get__")):
                arguments = Arguments([Value(receiver), Value(UNKNOWN)])
                results += self._evaluator.calls.apply(getter, arguments, site)
            elif member.node.scope.owner is not _class_around(site.node):
                results.append(structs.replace(value, missing=value.missing | {member.node}))
            else:
                results.append(value)
        return results

    def _bind_method(self, value: Value, method: Function, receiver: Class | Instance, site: Thunk) -> Values:
        is_classmethod = "classmethod" in method.scope.traits
        bound = Function(method.scope, method.frame, _class_of(receiver) if is_classmethod else receiver)
        if PROPERTIES.intersection(method.scope.traits):
            return self._evaluator.calls.apply(bound, Arguments(), site)
        return (value.holding(bound) if is_classmethod or isinstance(receiver, Instance) else value,)

    def method(self, instance: Instance, name: str) -> Function | None:
        member = self.member(instance.cls, name)
        if member and member.node.op is Op.FUNCTION:
            return Function(member.node.defined, member.frame, instance)
        return None

    def special(self, owner: Value, name: str, site: Thunk) -> Values:
        """Run an operator's method, if the object is an instance that has one or is declared to be."""
        if isinstance(owner.data, Instance):
            return self._special(owner.data, name, site)
        declared = (
            self._evaluator.types.instances(owner, site.node.container) if is_unknown(owner.data) else []
        )
        return [value for instance in declared for value in self._special(instance, name, site)]

    def _special(self, instance: Instance, name: str, site: Thunk) -> Values:
        method = self.method(instance, name)
        if not method and self.is_mapping(instance.cls):
            method = self.method(instance, "__getitem__")
        calls = self._evaluator.calls
        return calls.apply(method, calls.arguments(site), site) if method else ()

    def super_of(self, site: Thunk) -> Values:
        method = method_around(site.node.scope)
        if not method or not method.receiver or not method.owner:
            return ANYTHING
        receivers = self._evaluator.evaluate(method.receiver.node, frame_of(method, site.frame))
        return [
            v.holding(Super(v.data, method.owner)) for v in receivers if isinstance(v.data, Class | Instance)
        ]

    def constructors(self, instance: Instance) -> list[Frame]:
        """The frames that run when an instance is made."""
        if instance not in self._constructors:
            frames = [frame for name in _INITIALISERS for frame in self._initialise(instance, name)]
            self._constructors[instance] = frames
        return self._constructors[instance]

    def _initialise(self, instance: Instance, name: str) -> list[Frame]:
        calls, site, method = self._evaluator.calls, instance.site, self.method(instance, name)
        if not method:
            return []
        if site and name in CONSTRUCTORS:
            arguments = Arguments() if "post" in name else self._arguments(instance, site)
            return [calls.bind(method, arguments, site)]
        if site and site.node.scope.owner:
            # `DEBUG = Setting()` in a class body calls `__set_name__(owner, "DEBUG")`.
            return [calls.bind(method, Arguments([Value(UNKNOWN), Value(n)]), site) for n in site.node.bound]
        return [calls.unbound(method.scope, method.frame, instance, Construction(instance.cls.scope))]

    def _arguments(self, instance: Instance, site: Thunk) -> Arguments:
        if instance.member is None:
            return self._evaluator.calls.arguments(site)
        if site.node.op is Op.LIST:  # an enum's `DEBUG = ("APP_DEBUG", False)` passes two arguments
            return Arguments(containers.elements(self._evaluator, self._evaluator.force(site)[0])[0])
        return Arguments([site])

    def writers(self, cls: Class, name: str) -> list[Scope]:
        """The methods that assign an attribute of `self`."""
        if (cls.scope, name) not in self._writers:
            word = re.escape(name)
            pattern = re.compile(
                rf"""\.{word}\b(?:[^=\n(]*=(?!=)|\.(?:append|add|insert|extend|update))|["']{word}["']"""
            )
            bodies = [owner.scope.members.matching(pattern) for owner in self.lineage(cls)]
            methods = [scope for body in bodies for statement in body for scope in statement.children]
            methods = [method for method in methods if method.name != "__init_subclass__"]
            self._writers[cls.scope, name] = [method for method in methods if stored_by(method, name)]
        return self._writers[cls.scope, name]

    def _stored(self, instance: Instance, name: str) -> Values:
        """The values that the instance's methods assign to `self.name`."""
        writers = self.writers(instance.cls, name)
        if not writers:
            return ()
        constructing = [frame for frame in self._construction(instance, writers) if frame.scope in writers]
        called = {frame.scope for frame in constructing}
        # Of the constructors only the last to assign counts: the subclass's, or the later hook.
        frames = constructing[:1]
        for writer in writers:
            if writer.name not in _INITIALISERS and writer not in called:
                frames.append(self._open_method(writer, instance))
        assigned = (Thunk(stored_by(frame.scope, name) or frame.scope.node, frame) for frame in frames)
        return containers.force_all(self._evaluator, assigned)

    def _open_method(self, method: Scope, instance: Instance) -> Frame:
        if (method, instance) not in self._open:
            parent = frame_of(method.outer, instance.cls.frame)
            self._open[method, instance] = self._evaluator.calls.unbound(method, parent, instance)
        return self._open[method, instance]

    def _construction(self, instance: Instance, writers: list[Scope]) -> Iterator[Frame]:
        """The constructor's frames, and those of the bases' constructors and writers that it calls."""
        wanted = dict.fromkeys([*CONSTRUCTORS, *[writer.name for writer in writers]])
        pending, seen = list(self.constructors(instance)), set()
        while pending:
            frame = pending.pop()
            if frame.scope not in seen:
                seen.add(frame.scope)
                yield frame
                callees = [node for name in wanted for node in frame.scope.chunk.references.get(name, ())]
                for call in calls_of(node for node in callees if node.scope is frame.scope):
                    pending += self._evaluator.entered(call, frame)

    def _field(self, instance: Instance, name: str) -> Values:
        """A field of a dataclass or the like: the constructor's argument, else its default."""
        if not self._is_annotated(instance.cls, name) or not self._has_generated_init(instance.cls):
            return ()
        names = [field.name for field in self.fields(instance.cls)]
        if name not in names:
            return ()
        if not instance.site:
            return (Value(UNKNOWN, missing=frozenset([Construction(instance.cls.scope)])),)
        arguments = self._evaluator.calls.arguments(instance.site)
        places = (name, name.lstrip("_"), names.index(name))
        if argument := arguments.get(*places) or arguments.unknown(*places):
            return self._evaluator.force(argument)
        return self._field_default(self.member(instance.cls, name))

    def _field_default(self, member: Thunk | None) -> Values:
        """The default in `field(default=...)` or `field(default_factory=...)`."""
        if not member or member.node.op is not Op.CALL or member.node.callee.word not in _FIELD_MAKERS:
            return ()
        options = self._evaluator.calls.arguments(member)
        if factory := options.get("default_factory", "factory"):
            return self._evaluator.calls.apply_all(self._evaluator.force(factory), [], member) or ANYTHING
        return self._evaluator.force(options.get(0, "default") or Value(UNKNOWN))

    def _is_annotated(self, cls: Class, name: str) -> bool:
        bodies = (owner.scope.members.binding(name) for owner in self.lineage(cls))
        return any(name in statement.annotations for body in bodies for statement in body)

    def _has_generated_init(self, cls: Class) -> bool:
        """Whether a decorator or a library's base class may have written the constructor."""
        if self.member(cls, "__init__"):
            return False
        is_decorated = any(owner.scope.traits for owner in self.lineage(cls))
        return is_decorated or not _PLAIN_BASES.issuperset(self.outside_bases(cls))


def _class_of(receiver: Class | Instance) -> Class:
    return receiver.cls if isinstance(receiver, Instance) else receiver


def _class_around(node: Node) -> Scope | None:
    method = method_around(node.scope)
    return method and method.owner
