"""Give each read its phases, and say whether it happens at import."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from envvars_core.scan.describe import Found
from envvars_core.scan.evaluate import Evaluator
from envvars_core.scan.graph import Node, Scope
from envvars_core.scan.lookups import Lookup
from envvars_core.scan.model import Read
from envvars_core.scan.program import Piece
from envvars_core.scan.reach import Walk, Ways, handles, table_keys
from envvars_core.scan.references import References
from envvars_core.scan.roles import Role
from envvars_core.scan.syntax import Op


def role_at(evaluator: Evaluator, node: Node) -> Role:
    layout = evaluator.program.layout
    if node.scope.piece.is_test and node.file.path not in layout.fixed:
        return Role("test", "it is compiled only for tests")
    return layout.roles[node.file.path]


class Phases:
    def __init__(
        self,
        evaluator: Evaluator,
        references: References,
        lookups: dict[Node, Lookup],
        found: Sequence[Found],
    ) -> None:
        self._evaluator = evaluator
        self._references = references
        self._program = evaluator.program
        self._layout = layout = evaluator.program.layout
        python = [each for each in found if each.place.file.language.family == "python"]
        ways = Ways(
            evaluator, references, [each for each in python if role_at(evaluator, each.place).phase == "run"]
        )
        self._import, self._build = Walk(evaluator, lookups, ways), Walk(evaluator, lookups, ways)
        pieces: dict[str, list[Piece]] = {"build": [], "run": []}
        for piece in ways.pieces:
            pieces.get(layout.roles[piece.file.path].phase, []).append(piece)
        eager = [piece for piece in pieces["run"] if _may_run_at_import(piece, ways.names)]
        self._program.load([*eager, *pieces["build"]])
        statements = [scope for piece in eager for scope in piece.scopes if _is_eager(scope)]
        self._import.start(statements)
        self._build.start(scope for piece in pieces["build"] for scope in piece.scopes)
        self._build.start(scope for scope in statements if scope.file.path in layout.loaded_by_build)

    def reads(self, found: Found) -> Iterator[Read]:
        role, path = role_at(self._evaluator, found.place), found.place.file.path
        if role.phase != "run" or path in self._layout.fixed:
            at_import = role.phase == "run" and self._import.cause(found) is not None
            yield replace(found.read, phase=role.phase, reason=role.reason, at_import=at_import)
            return
        if any(hit.lookup.node.op is Op.LOOKUP and hit.lookup.node.value == "build" for hit in found.hits):
            yield replace(found.read, phase="build", reason="the compiler reads it and builds the value in")
            return
        at_import = self._import.cause(found) is not None
        if cause := self._build.cause(found):
            where = cause.file.path
            loaded = self._layout.loaded_by_build.get(where)
            reason = f"{where}:{cause.file.position(cause.start)[0]} leads to it"
            yield replace(found.read, phase="build", reason=f"{reason}, and {loaded}" if loaded else reason)
            if not at_import and not self._is_used_when_shipped(found):
                return
        yield replace(found.read, phase="run", reason=role.reason, at_import=at_import)

    def _is_used_when_shipped(self, found: Found) -> bool:
        """Whether shipped code, apart from what only the build runs, refers to a read's function."""
        piece = found.place.scope.piece
        pending, seen = [(piece, table_keys(found) or handles(piece))], {piece}
        while pending:
            piece, names = pending.pop()
            for user in self._shipped_users(piece, names):
                function = user.scope.function
                while function and function.outer:
                    function = function.outer
                if function is None or function not in self._build.functions:
                    return True
                if function.piece not in seen:
                    seen.add(function.piece)
                    pending.append((function.piece, handles(function.piece)))
        return False

    def _shipped_users(self, piece: Piece, names: set[str]) -> Iterator[Node]:
        found = self._program.sources.search("python", names, self._references.import_texts(piece.file))
        for path in dict.fromkeys([piece.file.path, *found]):
            if self._layout.roles[path].phase == "run":
                for name in sorted(names):
                    for other in self._program.file(path).pieces_with(name):
                        self._program.load([other])
                        yield from other.references.get(name, ()) if other is not piece else ()


def _is_eager(scope: Scope) -> bool:
    return scope.kind == "statement" and scope.function is None


def _may_run_at_import(piece: Piece, names: set[str]) -> bool:
    """A function's body does not, but its decorators and defaults do."""
    cut, file = piece.cut, piece.file
    if piece.facts or not cut.defines:
        return True
    head = file.outline.code[cut.start : cut.end]
    if "def " in head and cut.members_from is None and not head.lstrip().startswith("class"):
        head = head[: head.find(":\n") + 1 or None]
    elif cut.members_from is not None:
        head = head[: cut.members_from - cut.start]
    return any(word in names and word != cut.defines for word in _CALLED.findall(head))


_CALLED = re.compile(r"(?<=[@.])\w+|\w+(?=[(.])")
