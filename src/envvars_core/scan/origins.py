"""Where a scan starts: the files that hold a marker word, and in them the nodes that are readers."""

from collections.abc import Iterator, Sequence

from envvars_core.scan.environment import ORIGINS, Environment, Label
from envvars_core.scan.evaluate import Evaluator
from envvars_core.scan.graph import Node, Scope
from envvars_core.scan.languages import LANGUAGES
from envvars_core.scan.lookups import Lookup, Signature
from envvars_core.scan.model import Reader
from envvars_core.scan.modules import place_of
from envvars_core.scan.program import Program
from envvars_core.scan.syntax import Op
from envvars_core.scan.values import Class, External, Function

_C_GETENV = Signature(name=(0,))


def marked_files(program: Program, readers: Sequence[Reader]) -> dict[str, list[str]]:
    """The files that may read the environment directly, each with the words that say so."""
    declared = {reader.function.replace("::", ".").rpartition(".")[2] for reader in readers}
    found: dict[str, list[str]] = {}
    for family in sorted({language.family for language in LANGUAGES}):
        markers = {word for language in LANGUAGES if language.family == family for word in language.markers}
        for path, words in program.sources.search(family, markers | declared).items():
            own = program.layout.languages[path].markers
            if words := [word for word in words if word in own or word in declared]:
                found[path] = words
    return found


class Origins:
    def __init__(self, evaluator: Evaluator, environment: Environment, readers: Sequence[Reader]) -> None:
        self._evaluator = evaluator
        self._environment = environment
        self._readers = {reader.function.replace("::", "."): reader for reader in readers}
        #: The project's functions and classes that the `readers` setting declares.
        self.declared: set[Scope] = set()

    def follow(self, marked: dict[str, list[str]]) -> None:
        """Find the lookups that the marked files lead to."""
        program = self._evaluator.program
        pieces = [
            piece
            for path, words in marked.items()
            for w in words
            for piece in program.file(path).pieces_with(w)
        ]
        program.load(pieces)
        for node in (node for piece in dict.fromkeys(pieces) for node in piece.nodes if node.op is Op.LOOKUP):
            self._environment.lookups[node] = Lookup(node, _C_GETENV)
        for path, words in marked.items():
            for node in (node for word in words for node in program.references([path], word)):
                for label in self._labels(node):
                    self._environment.follow(node, label)

    def _labels(self, node: Node) -> Iterator[Label]:
        language = node.file.language
        origins: dict[str, Label] = getattr(language.front_end, "READERS", ORIGINS)
        values = [value.data for value in self._evaluator.anywhere(node)]
        for data in values:
            if isinstance(data, External) and data.path in origins:
                yield origins[data.path]
            elif reader := self._reader(data, node):
                default = () if reader.default is None else (reader.default,)
                yield Signature(name=(reader.name,), default=default, prefix=reader.prefix, type=reader.type)
                return
        # Cython declares C's functions in ways that have no Python value.
        if language.name == "cython" and node.word.lower().endswith("getenv"):
            if not any(
                isinstance(d, Function) or (isinstance(d, External) and d.path in origins) for d in values
            ):
                yield _C_GETENV

    def _reader(self, data: object, node: Node) -> Reader | None:
        scope = data.scope if isinstance(data, Function | Class) else None
        if scope:
            parts = [
                *place_of(scope.file.path).split("/"),
                *([scope.owner.name] if scope.owner else []),
                scope.name,
            ]
        else:
            parts = data.path.split(".") if isinstance(data, External) else [node.word]
        for name, reader in self._readers.items():
            wanted = name.split(".")
            # A package may offer its modules' functions under its own name.
            exported = scope is not None and wanted[-1] == parts[-1] and set(wanted) <= set(parts)
            if exported or parts[-len(wanted) :] == wanted:
                self.declared.update([scope] if scope else [])
                return reader
        return None
