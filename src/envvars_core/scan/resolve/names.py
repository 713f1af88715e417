"""From a name in the code to the place that binds it. Outside functions, the language's linker decides."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from envvars_core.scan.project.modules import Module
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.program import File

if TYPE_CHECKING:
    from envvars_core.scan.resolve.evaluate import Evaluator


class Names:
    """Remembers the linkers' answers."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._program = evaluator.program
        self._linker = evaluator.linker
        self.bindings = cache(self._find_bindings)
        self.exported = cache(self._find_exported)
        self._lazily_exported = cache(self._find_lazily_exported)

    def enclosing(self, node: Node) -> Node | None:
        """What a NAME refers to in the functions, or the class body, around it."""
        name, scope = str(node.value), node.scope
        if (
            scope.kind == "statement"
            and scope.owner
            and (member := scope.owner.members.value(name, scope.start))
        ):
            return member
        function = scope.outer if scope.kind == "function" else scope.function
        while function and name not in scope.shared:
            if name in function.bindings and name not in function.shared:
                return function.bindings[name]
            function = function.outer
        return None

    def _find_bindings(self, node: Node) -> list[Node]:
        """All that a NAME may refer to."""
        local = self.enclosing(node)
        return [local] if local else self._linker(node.file).definitions(node)

    def _find_exported(self, file: File, name: str) -> list[Node]:
        return self._linker(file).exported(file, name)

    def member(self, module: Module, name: str) -> list[Node]:
        paths = self._program.layout.modules.files_of(module)
        for path in paths:
            if bindings := self.exported(self._program.file(path), name):
                return bindings
        return self._lazily_exported(self._program.file(paths[0]), name) if paths else []

    def _find_lazily_exported(self, file: File, name: str) -> list[Node]:
        return self._linker(file).lazily_exported(file, name)

    def stars(self, file: File) -> list[Module | str]:
        return list(self._linker(file).star_imports(file))


def method_around(scope: Scope) -> Scope | None:
    function = scope.function
    while function and not function.receiver:
        function = function.outer
    return function
