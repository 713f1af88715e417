"""Which definition a name in Python or Cython means, and where a definition is used.

A name that a file does not bind itself comes from `import *` or from Cython's `include`.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache

from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.languages.python import Python
from envvars_core.scan.languages.python.heuristics import NameHeuristics
from envvars_core.scan.languages.python.importers import Importers
from envvars_core.scan.languages.python.lazy import LazyPackages
from envvars_core.scan.project.modules import Module, place_of
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.linker import Linker
from envvars_core.scan.resolve.program import File
from envvars_core.scan.resolve.values import ANYTHING, GAP, External, Frame, Thunk, Value, Values

_STAR = re.compile(r"import[ \t]*\*")
_GLOBAL = re.compile(r"global[ \t]+([\w, \t]+)")
#: What follows the name of a list or dict where something is added to it.
_ADDITION = r"(?:\[.*\] *=[^=]|\.(?:append|add|insert|extend|update)\()"
#: What a function that puts variables back has: a pause, a write, and a removal.
_RESTORING = [
    re.compile(r"\b(?:yield|finally)\b"),
    re.compile(r"env\w*(?:\[\w+(?:\.upper\(\))?\] *=[^=]|\.update\()"),
    re.compile(r"\bdel [\w.]*env\w*\[|env\w*\.pop\("),
]
#: What `from os import *` is taken to bring; nothing tells which other names come from outside.
_FROM_OS = frozenset({*Python.markers, "path"})


class PythonLinker(Linker):
    """Follows imports. To find uses, it searches the importers of a module and confirms each candidate."""

    def __init__(self, evaluator: Evaluator, linkage: str) -> None:
        super().__init__(evaluator, linkage)
        self._layout = self.program.layout
        self._sources = self.program.sources
        self._modules = self._layout.modules
        self._importers = Importers(self._sources, self._modules, linkage)
        self._heuristics = NameHeuristics(self.program, linkage)
        self._lazy = LazyPackages(self.program, linkage)
        self._star_imports = cache(_find_star_imports)
        self._global_names = cache(_find_global_names)
        self._resolve = cache(self._modules.resolve)
        files = [path for path, language in self.program.languages.items() if language.linkage == linkage]
        self._build_scripts = [path for path in files if self._layout.roles[path].phase == "build"]
        self._cython_files = [path for path in files if not path.lower().endswith(Python.endings)]

    def prepare(self) -> None:
        self._importers.prepare()

    # From a reference to its definitions

    def values(self, reference: Node, frame: Frame | None) -> Values:
        if reference.op is Op.NAME:
            return super().values(reference, frame)
        module, rest = self._resolve(str(reference.value), reference.file.path)
        if module is None:
            return (Value(External(str(reference.value))),)
        values: Values = (Value(module),)
        for name in rest:
            values = self.evaluator.attributes(self.evaluator.results(values), name, Thunk(reference, frame))
        return values

    def outside_values(self, reference: Node) -> Values:
        name, file = reference.value, reference.file
        if name in ("__name__", "__package__"):
            dotted = self._modules.dotted_name(file.path, package=name == "__package__")
            return (Value(dotted),) if dotted else ANYTHING
        outside = [module for module in self.star_imports(file) if isinstance(module, str)]
        if name in _FROM_OS and outside:
            return [Value(External(f"{module}.{name}")) for module in outside]
        return super().outside_values(reference)

    def definitions(self, reference: Node) -> list[Node]:
        name, file, statement = str(reference.value), reference.file, reference.scope
        if statement.function:
            return self.evaluator.names.exported(file, name)
        # Code that runs at import sees only what was bound before it.
        while statement.parent:
            statement = statement.parent
        earlier = file.names.value(name, statement.start)
        return [earlier] if earlier else self._from_other_files(file, name, set())

    def exported(self, file: File, name: str) -> list[Node]:
        return self._held(file, name, set())

    def lazily_exported(self, file: File, name: str) -> list[Node]:
        return self._lazy.definitions(file.path, name)

    def star_imports(self, file: File) -> Sequence[Module | str]:
        return self._star_imports(file)

    def _held(self, file: File, name: str, seen: set[File]) -> list[Node]:
        value = file.names.value(name)
        bindings = [value] if value else self._from_other_files(file, name, seen)
        if name in self._global_names(file):
            return [*bindings, *self._set_by_functions(file, name, _GLOBAL)]
        if value and _may_be_container(value):
            addition = re.compile(re.escape(name) + _ADDITION)
            return [*bindings, *self._set_by_functions(file, name, addition)]
        return bindings

    def _set_by_functions(self, file: File, name: str, pattern: re.Pattern[str]) -> list[Node]:
        """What the functions whose code matches leave in a module's name."""
        chunks = [chunk for chunk in file.chunks_with(name) if chunk.matches(pattern)]
        self.program.load(chunks)
        functions = [scope for chunk in chunks for scope in chunk.scopes if scope.kind == "function"]
        writers = [function for function in functions if name in (*function.shared, *function.changed)]
        return [writer.bindings[name] for writer in writers if name in writer.bindings]

    def _from_other_files(self, file: File, name: str, seen: set[File]) -> list[Node]:
        if file in seen:
            return []
        seen.add(file)
        modules = [module for module in self.star_imports(file) if isinstance(module, Module)]
        paths = [path for module in modules for path in self._modules.files_of(module)]
        for path in [*paths, *self._included(file.path, name)]:
            if bindings := self._held(self.program.file(path), name, seen):
                return bindings
        return []

    def _included(self, path: str, name: str) -> list[str]:
        """The Cython files that share a namespace with one, and hold a name."""
        if path.lower().endswith(Python.endings):
            return []
        package = self._modules.top_package(place_of(path)) or ""
        return [
            other
            for other in self._cython_files
            if ".pxi" in other.lower() or ".pxi" in path.lower() or place_of(other) == place_of(path)
            if other.startswith(package) and self._sources.holds(other, name)
        ]

    # From a definition to its uses

    def uses(self, definition: Node, name: str) -> Iterator[Node]:
        yield from self.evaluator.references.scoped_uses(definition, name)
        scope, file = definition.scope, definition.file
        is_global = not scope.function or name in scope.shared
        if (
            scope.is_class_body
            or not is_global
            or definition not in self.evaluator.names.exported(file, name)
        ):
            return
        paths = dict.fromkeys(
            [*self.files_importing(file.path, [name]), *self._non_importers(file.path, name)]
        )
        paths.pop(file.path, None)
        candidates = [*self.program.references(paths, name), *self._through_own_module(file, name)]
        yield from (use for use in candidates if definition in self._targets(use))

    def _through_own_module(self, file: File, name: str) -> list[Node]:
        """`app.config.load(...)` may well stand in `app/config.py` itself."""
        if f"{place_of(file.path).rpartition('/')[2]}.{name}" not in file.outline.code:
            return []
        return [use for use in self.program.references([file.path], name) if use.op is Op.ATTR]

    def _non_importers(self, path: str, name: str) -> list[str]:
        """Files that can use a name without importing it: build scripts load by path, Cython includes."""
        others = [] if path.lower().endswith(Python.endings) else self._cython_files
        if path in self._layout.loaded_by_build or self._layout.roles[path].phase == "build":
            others = [*others, *self._build_scripts]
        return [other for other in others if self._sources.holds(other, name)]

    def _targets(self, reference: Node) -> list[Node]:
        """What a reference in another file leads to, in one step."""
        names = self.evaluator.names
        if reference.op is Op.NAME:
            return names.bindings(reference)
        if reference.op is Op.ATTR:
            owners = [value.data for value in self.evaluator.anywhere(reference.owner)]
        else:
            module, rest = self._resolve(str(reference.value), reference.file.path)
            owners = [module] if len(rest) == 1 else []
        modules = [owner for owner in owners if isinstance(owner, Module)]
        return [node for module in modules for node in names.member(module, reference.word)]

    def module_attributes(self, file: File) -> Iterator[Node]:
        place = place_of(file.path)
        stem = place.rpartition("/")[2]
        from_module = re.compile(rf"\b{re.escape(stem)} +import\b")
        for path in sorted(self._importers.importing_from([stem])):
            imports = _imports(self.program.file(path).names.matching(from_module))
            yield from (node for node in imports if str(node.value).endswith(f"{stem}.{node.word}"))
        for node in self.program.references(sorted(self._importers.importing([stem])), stem):
            if self._is_module(node, place):
                uses = [
                    use for name in node.bound for use in self.evaluator.references.local_uses(node, name)
                ]
                yield from (user for alias in (node, *uses) for user in alias.users if user.op is Op.ATTR)

    def _is_module(self, node: Node, place: str) -> bool:
        values = self.evaluator.anywhere(node)
        return any(isinstance(value.data, Module) and place in value.data.places for value in values)

    def files_importing(self, path: str, names: Collection[str]) -> Iterable[str]:
        modules = [path, *self._lazy.around(path, names)]
        return sorted({other for module in modules for other in self._importers.holding(module, names)})

    def likely_users(self, path: str, names: Sequence[str]) -> dict[str, list[str]]:
        plain = [name for name in names if not name.startswith(".")]
        methods = [name[1:] for name in names if name.startswith(".")]
        users: dict[str, list[str]] = {}
        for module in [path, *self._lazy.around(path, plain)] if plain else []:
            users = self._importers.taking(module, plain) | users
        if methods:
            for other, called in self._importers.calling(path, methods).items():
                users.setdefault(other, []).extend(f".{name}" for name in called)
        if path in self._layout.loaded_by_build:
            for script in self._build_scripts:
                users[script] = [name for name in names if self._sources.holds(script, name.lstrip("."))]
        return users

    def files_with_attribute(self, cls: Scope, name: str) -> list[str]:
        paths = self._heuristics.files_with(name, cls.file)
        if not paths:
            return []
        # Other projects of the repository get at the class by importing it.
        importers = [path for path in self.files_importing(cls.file.path, [cls.name]) if path not in paths]
        return [*paths, *[path for path in importers if self._sources.holds(path, name)]]

    def is_no_read(self, lookup: Node, place: Node, name: str) -> bool:
        """A function that sets variables for a while looks up whichever it gets, only to put them back."""
        if name.strip(GAP) or not (function := lookup.scope.function):
            return False
        code = lookup.file.outline.code[function.node.start : function.node.end]
        return all(sign.search(code) for sign in _RESTORING)

    def guess_method(self, name: str, near: File) -> Scope | None:
        return self._heuristics.only_method(name, near)

    def guess_class_constants(self, name: str, near: File) -> list[Node]:
        return self._heuristics.class_constants(name, near)


def _imports(statements: Iterable[Scope]) -> list[Node]:
    return [node for statement in statements for node in statement.nodes if node.op is Op.IMPORT]


def _may_be_container(node: Node) -> bool:
    """`[]`, `{}`, or a call such as `set()`."""
    return node.op in (Op.LIST, Op.DICT) or (node.op is Op.CALL and not node.arguments)


def _find_global_names(file: File) -> set[str]:
    return {name.strip() for names in _GLOBAL.findall(file.outline.code) for name in names.split(",")}


def _find_star_imports(file: File) -> list[Module | str]:
    """The last comes first, since its names win."""
    if not _STAR.search(file.outline.code):
        return []
    modules: list[Module | str] = []
    for node in reversed(_imports(file.names.matching(_STAR))):
        if node.word == "*":
            module, rest = file.program.layout.modules.resolve(str(node.value), file.path)
            modules.append(module if module and rest == ["*"] else str(node.value).removesuffix(".*"))
    return modules
