"""The half of a language that works on names: from a reference to its definitions, and back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.project.modules import Module
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.values import External, Frame, Value, Values

if TYPE_CHECKING:
    from envvars_core.scan.resolve.evaluate import Evaluator
    from envvars_core.scan.resolve.program import File


class Linker(ABC):
    """Links the names of the languages of one linkage, for one scan."""

    #: Whether a name may lead to what another function assigned, as a C++ field leads to its constructor.
    shares_locals = False

    def __init__(self, evaluator: Evaluator, linkage: str) -> None:
        self.evaluator = evaluator
        self.program = evaluator.program
        self.linkage = linkage

    @abstractmethod
    def definitions(self, reference: Node) -> list[Node]:
        """What an IMPORT, or a NAME that no function around it binds, refers to."""

    @abstractmethod
    def uses(self, definition: Node, name: str) -> Iterable[Node]:
        """The references that lead to a node through one of the names that hold it."""

    def prepare(self) -> None:  # noqa: B027
        """Build now, while the parsers are busy, any index that will be needed later."""

    def values(self, reference: Node, frame: Frame | None) -> Values:
        """The values of a NAME or an IMPORT."""
        is_name = reference.op is Op.NAME
        bindings = self.evaluator.names.bindings(reference) if is_name else self.definitions(reference)
        if bindings or reference.implied:
            return [value for binding in bindings for value in self.evaluator.binding(binding, frame)]
        return self.outside_values(reference)

    def outside_values(self, reference: Node) -> Values:
        """The values of a reference to something that the project does not define."""
        return (Value(External(str(reference.value))),)

    def files_with_attribute(self, cls: Scope, name: str) -> list[str]:
        """The files that hold an attribute's name, and may mean that of a class."""
        return list(self.program.sources.search(self.linkage, [name]))

    def is_no_read(self, lookup: Node, place: Node, name: str) -> bool:
        """Whether a lookup, with the name that it gets at some place, is none of a user's variables."""
        return False

    # Guesses, for an attribute of an object whose class is unknown.

    def guess_method(self, name: str, near: File) -> Scope | None:
        """The one method of the project that the name can mean."""
        return None

    def doubtful_calls(self, function: Scope) -> Iterable[Node]:
        """The calls that have a method's name, on objects whose class could not be told."""
        return []

    def guess_class_constants(self, name: str, near: File) -> list[Node]:
        """What the project's classes assign to the name."""
        return []

    # Only for languages that have modules.

    def exported(self, file: File, name: str) -> list[Node]:
        """What a name holds once its file has run, and what functions put there later."""
        return []

    def lazily_exported(self, file: File, name: str) -> list[Node]:
        """What a module gives for a name that it does not bind, by importing it on first use."""
        return []

    def star_imports(self, file: File) -> Sequence[Module | str]:
        """The modules whose names a file takes over; a dotted name for those from outside."""
        return []

    def module_attributes(self, file: File) -> Iterable[Node]:
        """The places that read an attribute of a file's module."""
        return []

    def files_importing(self, path: str, names: Collection[str]) -> Iterable[str]:
        """The files that hold one of some names, and may have it from a module."""
        return []

    def likely_users(self, path: str, names: Sequence[str]) -> Mapping[str, list[str]]:
        """The files that seem to use a module's names or `.methods`, each with those, without parsing any."""
        return {}
