"""Libraries of which only the names that they read are known, or the prefix of those names."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.libraries.finder import Finder
from envvars_core.scan.lookups.lookup import Lookup, NameOnly, Signature
from envvars_core.scan.resolve import containers, text
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node, calls_of
from envvars_core.scan.resolve.values import GAP, Frame, Function, Items, Thunk, Value, Values


def _family(prefix: str) -> str:
    return f"{prefix}_{GAP}"


def _family_in_capitals(prefix: str) -> str:
    return _family(prefix.upper())


@dataclass(frozen=True)
class _Reader:
    """A function or class of a library. A name that starts with a dot is a method's."""

    function: str
    #: The positions and keywords of the argument, and what it is if it is not given.
    argument: tuple[int | str, ...]
    implied: str | None = None
    #: Makes the variable's name of the argument's text.
    name: Callable[[str], str] = str
    #: A keyword that takes the argument's place.
    unless: str | None = None


#: By marker.
_READERS = {
    "auto_env_var_prefix": [
        _Reader(f"configargparse.{cls}", ("auto_env_var_prefix",), name=lambda prefix: prefix.upper() + GAP)
        for cls in ("ArgParser", "ArgumentParser")
    ],
    "cyclopts": [_Reader("cyclopts.Parameter", ("env_var",))],
    "donfig": [
        _Reader("donfig.Config", (0, "name"), name=_family_in_capitals, unless="env_prefix"),
        _Reader("donfig.Config", ("env_prefix",), name=lambda prefix: prefix + GAP),
    ],
    "Dynaconf": [_Reader("dynaconf.Dynaconf", ("envvar_prefix",), "DYNACONF", _family_in_capitals)],
    "from_envvar": [_Reader(".from_envvar", (0, "variable_name"))],
    "config_from_envvar": [_Reader(".config_from_envvar", (0, "variable_name"))],
    "from_prefixed_env": [_Reader(".from_prefixed_env", (0, "prefix"), "FLASK", _family)],
    "pooch": [_Reader("pooch.create", ("env",))],
}


@dataclass(frozen=True, eq=False, kw_only=True)
class _Call(NameOnly):
    reader: _Reader

    def names(self, evaluator: Evaluator, frame: Frame | None) -> Values:
        given = evaluator.calls.arguments(Thunk(self.node, frame)).get(*self.reader.argument)
        values: list[Value] = []
        for value in evaluator.force(given or Value(self.reader.implied)):
            if isinstance(value.data, Items):
                values += containers.force_all(evaluator, containers.elements(evaluator, value)[0])
            elif value.data is not None:
                values.append(value)
        return [value.with_data(self._name(evaluator, value.data)) for value in values]

    def _name(self, evaluator: Evaluator, argument: object) -> str:
        # With `envvar_prefix=False`, any name is read.
        return GAP if argument is False else self.reader.name(text.as_text(evaluator, argument))


def _lookups(readers: list[_Reader], finder: Finder, paths: list[str]) -> Iterator[Lookup]:
    for reader in readers:
        for call in _calls(finder, reader.function, paths):
            is_given = reader.implied or finder.arguments(call).get(*reader.argument)
            if is_given and reader.unless not in call.keys:
                yield _Call(call, Signature(name=reader.argument, deferred=True), reader=reader)


def _calls(finder: Finder, function: str, paths: list[str]) -> list[Node]:
    package, _, method = function.partition(".")
    if not package:
        nodes = finder.evaluator.program.references(paths, method)
        return calls_of(node for node in nodes if node.op is Op.ATTR and not _is_own(finder, node))
    aliases = finder.imported(paths, package, [function])
    calls = calls_of(aliases)
    for cls in finder.subclasses(aliases):
        if not finder.members(finder.references.class_value(cls), "__init__"):
            calls += finder.references.constructions(cls)
    return calls


def _is_own(finder: Finder, method: Node) -> bool:
    """A method that the project defines is followed like any other code."""
    return any(isinstance(data, Function) for data in finder.values(method))


LIBRARIES: dict[str, Callable[[Finder, list[str]], Iterable[Lookup]]] = {
    marker: partial(_lookups, readers) for marker, readers in _READERS.items()
}
