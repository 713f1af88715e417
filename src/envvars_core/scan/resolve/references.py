"""Where a value goes next: the uses of a name, the callers of a function, the subclasses of a class.

Candidates come from a search for a name. Each is then confirmed by working out what it refers to.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.attributes import AttributeUses
from envvars_core.scan.resolve.classes import PROPERTIES
from envvars_core.scan.resolve.flow import Flow, Step
from envvars_core.scan.resolve.graph import Node, Scope, calls_of
from envvars_core.scan.resolve.objects import CONSTRUCTORS, MAPPING_METHODS
from envvars_core.scan.resolve.values import Class, Frame, Function, Instance, Thunk, is_unknown

if TYPE_CHECKING:
    from envvars_core.scan.resolve.evaluate import Evaluator
    from envvars_core.scan.resolve.program import File

#: The operations that run each special method of an instance.
_OPERATORS = {
    "__call__": Op.CALL,
    "__getitem__": Op.INDEX,
    "__contains__": Op.CONTAINS,
    "__getattr__": Op.ATTR,
}
_CALLS_OWN_CLASS = re.compile(r"\b(?:cls|type\(self\)|__class__)\(")
_USES_SELF = re.compile(r"\bself\b")


class References:
    """The evaluator's questions in reverse."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._program = evaluator.program
        self._answers: dict[tuple[str, Node | Scope], list[Node]] = {}
        self._depth = 0
        #: For each class, where its methods refer to the class of their object.
        self._own_classes: dict[Scope, list[Node]] = {}
        #: The classes of which `instances` has not found all.
        self.cut_short: set[Scope] = set()
        self.attribute_uses = AttributeUses(evaluator)

    def _once(self, question: str, subject: Node | Scope, answer: Iterator[Node]) -> list[Node]:
        """Remember an answer. A question that depends on itself gets an empty one meanwhile."""
        key = question, subject
        if key not in self._answers:
            self._answers[key] = []
            if self._depth >= limits.DEFINITIONS:
                message = f"more than {limits.DEFINITIONS} classes or functions build on each other"
                self._program.report(subject.file, subject.start, message)
                return []
            self._depth += 1
            try:
                self._answers[key] = list(dict.fromkeys(answer))
            except BaseException:
                del self._answers[key]  # or the next question would get the empty answer
                raise
            finally:
                self._depth -= 1
        return self._answers[key]

    # Values

    def aliases(self, *nodes: Node) -> list[Node]:
        """The nodes themselves, and every node that their values may reach unchanged."""
        most_work = self._evaluator.work + limits.ALIAS_STEPS
        flow = Flow(self._evaluator, self.direct_successors, self.callers)
        reached = flow.reached(nodes, lambda _: self._evaluator.work > most_work)
        if flow.is_cut_short:
            self._program.report(nodes[0].file, nodes[0].start, "a value goes to too many places to follow")
        return reached

    def successors(self, node: Node) -> list[Node]:
        """The nodes that a value reaches unchanged in one step."""
        direct = self.direct_successors(node)
        return [*direct, *self.callers(node.scope)] if node.scope.result is node else direct

    def direct_successors(self, node: Node) -> list[Node]:
        """The successors other than the calls that it is returned to."""
        return self._once("successors", node, self._successors(node))

    def _successors(self, node: Node) -> Iterator[Node]:
        yield from self._passed_on(node)
        for user in node.users:
            if _is_argument(node, user):
                yield from self._receiving_fields(node, user)
        for name in node.bound:
            yield from self.uses(node, name)

    def near_successors(self, node: Node) -> Iterator[Node]:
        """The successors that take no search for an attribute, which would need another class's instances."""
        scope = node.scope
        yield from self._passed_on(node)
        for name in node.bound:
            if "." in name or scope.is_class_body:
                reads = self._program.references([node.file.path], name.rpartition(".")[2], attribute=True)
                yield from (read for read in reads if read.op is Op.ATTR and read.scope.owner is scope.owner)
            else:
                yield from self.uses(node, name)

    def near_callers(self, function: Scope) -> list[Node]:
        """The callers of a plain function. A general helper gives back much else, and is left out."""
        is_near = not function.owner and not self.is_popular(function, limits.HELPER_CALLERS)
        return self.callers(function) if is_near else []

    def is_popular(self, function: Scope, most: int) -> bool:
        """Whether its spelling shows that it has more than so many callers, so that none need be parsed."""
        return self.is_widely_used((function.owner or function).name, function.file, most)

    def is_widely_used(self, name: str, file: File, most: int) -> bool:
        """The same, for any name that a module defines."""
        if not name or not file.language.has_modules:
            return False
        paths = {file.path, *self._evaluator.linker(file).likely_users(file.path, [name])}
        counts = (len(self._program.sources.users(path, name)) or 1 for path in sorted(paths))
        return any(total > most for total in accumulate(counts))

    def _passed_on(self, node: Node) -> Iterator[Node]:
        for user in node.users:
            if passes_on(user, node):
                yield user
            elif _is_argument(node, user):
                yield from self._receiving_parameters(node, user)
        for function in node.scope.children:
            yield from (parameter.node for parameter in function.parameters if parameter.default is node)

    def _receiving_parameters(self, argument: Node, call: Node) -> Iterator[Node]:
        site = self._evaluator.open_thunk(call)
        for frame in self._evaluator.entered(call, site.frame) or self._guess_frames(site):
            for name, passed in frame.arguments.items():
                if isinstance(passed, Thunk) and passed.node is argument:
                    yield frame.scope.parameter(name).node

    def _receiving_fields(self, argument: Node, call: Node) -> Iterator[Node]:
        """The reads of the dataclass field that gets an argument."""
        objects, position = self._evaluator.objects, call.arguments.index(argument)
        keyword = call.keys[position]
        for callee in [] if "*" in keyword else self._evaluator.anywhere(call.callee):
            if isinstance(callee.data, Class) and not objects.member(callee.data, "__init__"):
                fields = [field.name for field in objects.fields(callee.data)]
                for name in [keyword] if keyword else fields[position : position + 1]:
                    yield from self.attributes(callee.data.scope, name)
        if keyword == "default" and call.callee.word.lower() == "field":
            yield call

    def _guess_frames(self, site: Thunk) -> list[Frame]:
        """For a method call on an unknown object: the one method in the project with that name."""
        callee = site.node.callee
        if callee.op is not Op.ATTR or not self._is_unknown(callee.owner):
            return []
        method = self._evaluator.linker(callee.file).guess_method(callee.word, callee.file)
        return [self.bind_method(method, site)] if method else []

    def bind_method(self, function: Scope, site: Thunk) -> Frame:
        """The frame of a call whose callee could not be worked out, but is known to be `function`."""
        calls = self._evaluator.calls
        parent, receiver = calls.open_frame(function.outer), None
        if function.receiver and function.owner:
            receiver = Instance(Class(function.owner, parent, exact=False))
        return calls.bind(Function(function, parent, receiver), calls.arguments(site), site)

    def _is_unknown(self, node: Node) -> bool:
        return any(is_unknown(value.data) for value in self._evaluator.anywhere(node))

    def class_constants(self, attribute: Node) -> list[Node]:
        """What the project's classes assign to an attribute, if it is read on an unknown object."""
        if not self._is_unknown(attribute.owner):
            return []
        linker = self._evaluator.linker(attribute.file)
        constants = linker.guess_class_constants(attribute.word, attribute.file)
        return [node for node in constants if self.attribute_uses.may_belong_to(attribute, node.scope.owner)]

    # Names

    def uses(self, node: Node, name: str) -> Iterator[Node]:
        """The references that lead to a node through one of the names that hold it."""
        scope, (owner, _, attribute) = node.scope, name.partition(".")
        if not attribute:
            yield from self._evaluator.linker(node.file).uses(node, name)
        elif scope.receiver and scope.owner and owner == scope.receiver.name:
            yield from self.attributes(scope.owner, attribute)

    def scoped_uses(self, node: Node, name: str) -> Iterator[Node]:
        """The uses that need no linker: by name in its own file, and as an attribute of its class."""
        yield from self.local_uses(node, name)
        if node.scope.owner and node.scope.is_class_body:
            yield from self.attributes(node.scope.owner, name)

    def local_uses(self, node: Node, name: str) -> Iterator[Node]:
        """The NAME nodes in its own file that refer to a node."""
        scope, chunks = node.scope, [node.scope.chunk]
        if scope.kind != "function" or name in scope.shared:
            candidates = self._program.references([node.file.path], name)
        else:
            if scope.chunk.span.inner:
                chunks += [chunk for chunk in node.file.chunks_with(name) if chunk.around is scope.chunk]
                self._program.load(chunks)
            candidates = [use for chunk in chunks for use in chunk.references.get(name, ())]
        return (
            use for use in candidates if use.op is Op.NAME and node in self._evaluator.names.bindings(use)
        )

    # Classes

    def attributes(self, cls: Scope, name: str) -> list[Node]:
        """The reads of an attribute on a class, its relatives or their instances."""
        return self._once(f"attribute {name}", cls, self.attribute_uses.certain(cls, name))

    def _ancestors(self, cls: Class) -> list[Scope]:
        """A class and its bases."""
        return [base.scope for base in self._evaluator.objects.lineage(cls)]

    def class_value(self, cls: Scope) -> Class:
        return Class(cls, self._evaluator.calls.open_frame(cls.function))

    def hierarchy(self, cls: Scope) -> list[Scope]:
        """A class and all its subclasses."""
        return [node.defined for node in self._once("hierarchy", cls, self._hierarchy(cls))]

    def _hierarchy(self, cls: Scope) -> Iterator[Node]:
        yield cls.node
        for base in self._class_aliases(cls):
            for user in base.users:
                if user.op is Op.CLASS and not user.keys[user.args.index(base)]:
                    yield from (subclass.node for subclass in self.hierarchy(user.defined))

    def _class_aliases(self, cls: Scope) -> list[Node]:
        """`Setting[int]` is the class too. The subscript of an enum is a member."""
        aliases = self.aliases(cls.node)
        generics = [u for alias in aliases for u in alias.users if u.op is Op.INDEX and u.container is alias]
        if not generics or self._evaluator.objects.is_enum(self.class_value(cls)):
            return aliases
        return [*aliases, *self.aliases(*generics)]

    def constructions(self, cls: Scope) -> list[Node]:
        """The calls that make an instance of exactly this class."""
        if cls not in self._own_classes:
            methods = _methods_matching(self._ancestors(self.class_value(cls)), _CALLS_OWN_CLASS)
            self._own_classes[cls] = [node for method in methods for node in _own_class(method)]
        return calls_of([*self._class_aliases(cls), *self._own_classes[cls]])

    def instances(self, cls: Scope, *, own: bool = True) -> list[Node]:
        """Nodes that may hold an instance of a class or its subclasses; with `own`, each `self` too."""
        classes = self.hierarchy(cls)
        sites = [site for subclass in classes for site in self.constructions(subclass)]
        nodes = self._holders(cls, [*sites, *self.attribute_uses.annotated(cls)[0]])
        if own:
            methods = _methods_matching(classes, _USES_SELF)
            nodes += [method.receiver.node for method in methods if method.receiver]
        return nodes

    def _holders(self, cls: Scope, sources: list[Node]) -> list[Node]:
        """Like `aliases`, but an object that is kept in very many attributes is not followed to the end."""
        stored: set[Node] = set()

        def is_one_too_many(step: Step[None]) -> bool:
            node = step.target[0]
            if any("." in name for name in node.bound) or (node.scope.result is node and not step.entry):
                stored.add(node)
            return len(stored) > limits.STORED_INSTANCES

        flow = Flow(self._evaluator, self.direct_successors, self.callers)
        reached = flow.reached(sources, is_one_too_many)
        if flow.is_cut_short:
            self.cut_short.add(cls)
        return reached

    # Functions

    def callers(self, function: Scope) -> list[Node]:
        """The calls, attributes and subscripts that may run a function."""
        return self._once("callers", function, self._callers(function))

    def _callers(self, function: Scope) -> Iterator[Node]:
        cls, name = function.owner, function.name
        if cls and name in _OPERATORS:
            yield from self._operator_uses(cls, name)
        elif cls and name in CONSTRUCTORS:
            yield from self._constructor_calls(cls, function)
        elif cls and PROPERTIES.intersection(function.traits):
            yield from self.attributes(cls, name)
        elif name == "__getattr__" and not function.outer:
            yield from self._evaluator.linker(function.file).module_attributes(function.file)
        else:
            yield from self._plain_calls(function)

    def _plain_calls(self, function: Scope) -> Iterator[Node]:
        aliases = self.aliases(function.node)
        aliases += self.aliases(*[item for alias in aliases for item in self.taken_from_tables(alias)])
        yield from calls_of(aliases)
        users = (user for alias in aliases for user in alias.users)
        yield from (user for user in users if user.op is Op.CALL and "default_factory" in user.keys)

    def _constructor_calls(self, cls: Scope, constructor: Scope) -> Iterator[Node]:
        classes = self.hierarchy(cls)
        for subclass in classes:
            yield from self.constructions(subclass)
        # `super().__init__(...)` and `Base.__init__(self, ...)`
        paths = sorted({subclass.file.path for subclass in classes})
        for call in calls_of(self._program.references(paths, constructor.name, attribute=True)):
            frames = self._evaluator.entered(call, self._evaluator.open_thunk(call).frame)
            if any(frame.scope is constructor for frame in frames):
                yield call

    def _operator_uses(self, cls: Scope, method: str) -> Iterator[Node]:
        for instance in self.instances(cls):
            for user in instance.users:
                if user.op is _OPERATORS[method] and user.operand is instance:
                    yield user
        if method == "__getitem__" and self._evaluator.objects.is_mapping(self.class_value(cls)):
            yield from self._inherited_lookups(cls)

    def taken_from_tables(self, node: Node) -> Iterator[Node]:
        """Where an item may be taken out of a list or dict that holds a value."""
        for table in self.aliases(*[user for user in node.users if user.op in (Op.DICT, Op.LIST)]):
            for user in table.users:
                if user.op is Op.LOOP_ITEM or (user.op is Op.INDEX and user.container is table):
                    yield user
                elif user.word == "get":
                    yield from calls_of([user])

    def _inherited_lookups(self, cls: Scope) -> Iterator[Node]:
        """Uses of `get`, `in` and the like, which a Mapping answers through `__getitem__`."""
        member, value = self._evaluator.objects.member, self.class_value(cls)
        for instance in self.instances(cls):
            for user in instance.users:
                if user.op is Op.CONTAINS and user.container is instance:
                    if not member(value, "__contains__"):
                        yield user
                elif user.word in ("__contains__", *MAPPING_METHODS) and not member(value, user.word):
                    yield from calls_of([user])


def _own_class(method: Scope) -> list[Node]:
    """The `cls`, `type(self)` and `self.__class__` of a method."""
    if not method.receiver:
        return []
    if "classmethod" in method.traits:
        return [method.receiver.node]
    users = method.receiver.node.users
    return [u for u in users if u.word == "__class__" or (u.op is Op.CALL and u.callee.word == "type")]


def _is_argument(node: Node, user: Node) -> bool:
    """A decorator is taken to give back what it gets. `lookups/decorators.py` judges those that may not."""
    return user.op is Op.CALL and node in user.arguments and not user.is_decoration


def _methods_matching(classes: list[Scope], pattern: re.Pattern[str]) -> list[Scope]:
    statements = [statement for cls in classes for statement in cls.members.matching(pattern)]
    return [method for statement in statements for method in statement.children]


def passes_on(user: Node, node: Node) -> bool:
    """Whether a user's value may simply be that of one of its operands."""
    if user.op in (Op.SELECT, Op.AND):
        return node in user.args[1:]
    return user.op in (Op.OR, Op.CONVERT)
