"""Follow a looked-up value forward, through its call chain, to see what is done with it."""

from collections.abc import Iterator, Mapping
from functools import cache

from envvars_core.model.results import ValueType
from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.lookup import Lookup
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node, Scope, calls_of
from envvars_core.scan.resolve.objects import PROPERTIES
from envvars_core.scan.resolve.values import (
    Class,
    External,
    Frame,
    Function,
    Instance,
    PathCondition,
    Thunk,
    Value,
    Values,
    compatible,
    frame_of,
)

#: String methods whose result is still the variable's text.
TIDYING = frozenset(
    {"lower", "upper", "casefold", "strip", "lstrip", "rstrip", "decode", "encode", "replace"}
)
#: What a function turns text into. `str` leaves it as it is.
CONVERTERS: dict[str, ValueType] = {
    **dict.fromkeys(("str", "os.fsdecode", "os.path.expandvars"), "str"),
    **dict.fromkeys(("int", "atoi", "atol", "libc.stdlib.atoi", "libc.stdlib.atol"), "int"),
    **dict.fromkeys(("float", "atof", "libc.stdlib.atof"), "float"),
    **dict.fromkeys(("pathlib.Path", "pathlib.PurePath", "pathlib.PosixPath", "open"), "path"),
    **dict.fromkeys(("os.listdir", "os.makedirs", "os.mkdir", "os.chdir", "os.scandir"), "path"),
    **{
        f"os.path.{name}": "path"
        for name in ("join", "expanduser", "abspath", "realpath", "normpath", "exists", "isdir", "isfile")
    },
    **dict.fromkeys(("distutils.util.strtobool", "setuptools._distutils.util.strtobool"), "bool"),
    "bool": "flag",
}


class Usage:
    """Finds where a value flows next, and what the calls that receive it do."""

    def __init__(self, evaluator: Evaluator, lookups: Mapping[Node, Lookup]) -> None:
        self.lookups = lookups
        self.evaluator = evaluator
        self._own_callers = cache(self._find_own_callers)
        self._method_calls = cache(lambda frame: list(self._in_other_methods(frame)))
        self.external = cache(self._find_external)
        self._uses_by_binding = cache(self._index_uses)
        self._file_uses = cache(self._find_file_uses)

    def values(self, at: Thunk, branches: PathCondition, steps: int = limits.STEPS) -> list[Value]:
        """The values that an expression may have on a path."""
        return [value for value in self.evaluator.attempt(at, steps) if compatible(value.branches, branches)]

    def onward(self, at: Thunk) -> Iterator[Thunk]:
        """Where a value appears again unchanged: at its function's call, or under its name."""
        yield from self.returned(at)
        yield from self.named(at)

    def returned(self, at: Thunk) -> Iterator[Thunk]:
        """The calls that get a value as their result."""
        node, frame = at.node, at.frame
        if node.scope.result is node and frame:
            if frame.site and frame.site.node.op in (Op.CALL, Op.ATTR, Op.INDEX):
                yield Thunk(frame.site.node, frame.site.frame)
            elif not frame.site:
                yield from self._method_calls(frame)

    def named(self, at: Thunk) -> Iterator[Thunk]:
        """The uses, in its own file, of the names that hold a value."""
        node, frame = at.node, at.frame
        for use in self._file_uses(node):
            function = use.scope.function
            shared = frame_of(function, frame) if frame and function else None
            yield Thunk(use, shared or self.evaluator.calls.open_frame(function))

    def in_other_files(self, at: Thunk) -> list[Thunk] | None:
        """The imports and uses elsewhere of a module's variable. None if there are too many to follow."""
        node, references = at.node, self.evaluator.references
        if node.scope.function or node.scope.owner or not node.file.language.has_modules:
            return []
        names = [name for name in node.bound if "." not in name]
        if any(references.is_widely_used(name, node.file, limits.FOLLOWED_USERS) for name in names):
            return None
        uses = [use for name in names for use in references.uses(node, name) if use.file is not node.file]
        return [self.evaluator.open_thunk(use) for use in uses if not use.implied]

    def _find_file_uses(self, node: Node) -> list[Node]:
        names = [name for name in node.bound if "." not in name]
        if node.scope.function:
            return [use for name in names for use in self.evaluator.references.local_uses(node, name)]
        return [use for name in names for use in self._uses_by_binding(node.file.path, name).get(node, ())]

    def _index_uses(self, path: str, name: str) -> dict[Node, list[Node]]:
        """A file may bind one name many times, so its uses are sorted out once."""
        uses: dict[Node, list[Node]] = {}
        for use in self.evaluator.program.references([path], name):
            for binding in self.evaluator.names.bindings(use) if use.op is Op.NAME else ():
                uses.setdefault(binding, []).append(use)
        return uses

    def _in_other_methods(self, frame: Frame) -> Iterator[Thunk]:
        """A method's result, in the other methods of the same instance."""
        scope = frame.scope
        receiver = frame.arguments.get(scope.receiver.name) if scope.receiver else None
        if isinstance(receiver, Value) and isinstance(receiver.data, Instance):
            # A method that calls it on two paths has one frame, so that both get the value.
            frames: dict[Scope, Frame] = {}
            for site in self._own_callers(scope, receiver.data.cls):
                if site.scope not in frames:
                    frames[site.scope] = self.evaluator.calls.unbound(site.scope, frame.parent, receiver.data)
                yield Thunk(site, frames[site.scope])

    def _find_own_callers(self, method: Scope, cls: Class) -> list[Node]:
        objects, sites = self.evaluator.objects, []
        paths = dict.fromkeys(owner.scope.file.path for owner in objects.lineage(cls))
        for node in self.evaluator.program.references(paths, method.name, attribute=True):
            caller = node.scope
            if node.op is Op.ATTR and caller.receiver and node.owner is caller.receiver.node:
                member = objects.member(cls, caller.name)
                if member and member.node is caller.node:
                    sites += [node] if PROPERTIES.intersection(method.traits) else calls_of([node])
        return sites

    def converter(self, call: Thunk, branches: PathCondition) -> ValueType | None:
        """The type that a call turns text into, if it is a well-known conversion."""
        return CONVERTERS.get(self.external(call, branches) or "")

    def _find_external(self, call: Thunk, branches: PathCondition) -> str | None:
        """The dotted name of the one function from outside the project that a call calls."""
        callees = {value.data for value in self._callees(call) if compatible(value.branches, branches)}
        callee = callees.pop() if len(callees) == 1 else None
        return callee.path if isinstance(callee, External) else None

    def enum(self, call: Thunk) -> Class | None:
        """The enum whose member a call looks up."""
        match self._callees(call):
            case [Value(data=Class() as cls)] if self.evaluator.objects.enum_members(cls):
                return cls
        return None

    def _callees(self, call: Thunk) -> Values:
        """What a call calls, if that is a name, a module's function, or an attribute of `self`."""
        callee = root = call.node.callee
        while root.op is Op.ATTR:
            root = root.owner
        receiver = call.node.scope.receiver
        is_own = root is callee or (receiver is not None and callee.owner is receiver.node)
        if is_own or root.op in (Op.NAME, Op.IMPORT):
            return self.evaluator.attempt(Thunk(callee, call.frame), limits.CALLEE_STEPS)
        return ()

    def inside(self, call: Thunk, argument: Node, depth: int) -> list[Thunk]:
        """The parameters that an argument becomes in the project's own functions."""
        if depth >= limits.USAGE_CALL_DEPTH or not any(
            isinstance(value.data, Function) for value in self._callees(call)
        ):
            return []
        frames = self.evaluator.entered(call.node, call.frame)
        return [
            Thunk(frame.scope.parameter(name).node, frame)
            for frame in (frames if len(frames) == 1 else ())
            for name, passed in frame.arguments.items()
            if isinstance(passed, Thunk) and passed.node is argument
        ]
