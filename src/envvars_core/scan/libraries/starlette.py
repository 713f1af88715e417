"""Starlette's settings: `config = Config()`, then `config("NAME", cast=..., default=...)`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from envvars_core.model.results import Spelling
from envvars_core.scan.libraries.finder import Finder
from envvars_core.scan.libraries.grammar import Grammar
from envvars_core.scan.libraries.instances import CALL, MethodCall, Use, cast_grammar, merged, sources_of
from envvars_core.scan.lookups.lookup import Details, Lookup, Signature
from envvars_core.scan.resolve.query import last_name
from envvars_core.scan.resolve.values import Value, Values

_SIGNATURE = Signature(name=(0, "key"), default=(2, "default"), raises=True)
_SWITCH = Spelling(
    true_values=("true", "1"), false_values=("false", "0"), ignores_case=True, refuses_others=True
)
_OWN_TYPES = {
    "CommaSeparatedStrings": Grammar(type="list", separator=","),
    "Secret": Grammar(takes_number=False),
    "URL": Grammar(takes_number=False),
}


@dataclass(frozen=True, eq=False)
class _Call(MethodCall):
    errors = frozenset({"KeyError", "LookupError"})

    def prefixes(self, use: Use) -> Values:
        return (Value(use.query.text(use.settings.get(2, "env_prefix"))),)

    def grammar(self, use: Use, name: str) -> Grammar:
        cast = use.query.value(use.arguments.get(1, "cast"))
        return _OWN_TYPES.get(last_name(cast)) or cast_grammar(use.query, cast, _SWITCH)

    def describe(self, use: Use, name: str) -> Details:
        is_secret = last_name(use.query.value(use.arguments.get(1, "cast"))) == "Secret"
        return replace(super().describe(use, name), secret=is_secret)


def lookups(finder: Finder, paths: list[str]) -> Iterable[Lookup]:
    classes = finder.imported(paths, "starlette", ["starlette.config.Config"])
    return merged(
        _Call(call, _SIGNATURE, method=method, sources={source: alias})
        for source in sources_of(finder, classes)
        for call, alias, method in source.calls((CALL, "get"))
    )
