"""A last check for silent misses: texts that are spelt like the project's variables, and are none so far.

Call chains are sought from a lookup outward, so they miss a caller that nothing links to it. This goes
the other way, from each such text to what is done with it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Effect, Op
from envvars_core.scan.lookups.resolved import ResolvedLookup
from envvars_core.scan.lookups.unfollowed import source_of_name
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.program import Chunk, File
from envvars_core.scan.resolve.values import Class, External, Function, is_unknown

_ABOUT_ENV = re.compile(r"(?:^|_|get)env(?:iron(?:ment)?|var)?(?:_|$)|GetEnvironmentVariable")
_WRITES = re.compile(
    r"(?:^|_)(?:set|put|unset|del|delete|add|remove|clear|update|patch|override|with)(?:_|env)"
)
#: They make an object from another, or a class from its bases, with some attributes changed.
_COPIERS = frozenset({"replace", "_replace", "evolve", "model_copy", "type"})


@dataclass(frozen=True, slots=True)
class Leftover:
    """A place that may lead to a read, though no call chain leads to it."""

    place: Node
    #: The part of it that is quoted in the report.
    shown: Node
    #: Why, as a clause.
    reason: str
    #: What would resolve it. None if the place is a call whose function can be listed under `readers`.
    remedy: str | None


class Leftovers:
    """Knows the words through which the project's lookups get their names."""

    def __init__(self, evaluator: Evaluator, hits: Sequence[ResolvedLookup], others: Iterable[str]) -> None:
        """`others` are the names that are read in other languages."""
        self._evaluator = evaluator
        self._program = evaluator.program
        self._names = {name for hit in hits if (name := hit.display_name)}.union(others)
        self._families = [name for name in self._names if "*" in name]
        self._hits = [hit for hit in hits if hit.display_name and hit.place.file.language.has_modules]
        #: The quoted words that `find` has compared with the names.
        self.compared: set[str] = set()
        #: The functions that pass a name on to a lookup.
        self._wrappers: set[Scope] = set()
        #: The attributes and constants that hold a name, each with the classes that have it.
        self._holders: dict[str, set[Scope]] = {}
        for hit in self._hits:
            self._wrappers.update(filter(None, (site.scope.function for site in hit.sites[:-1])))
            if holder := source_of_name(evaluator, hit):
                self._holders.setdefault(holder.word, set()).update(filter(None, [holder.scope.owner]))
        self._functions = {function.name for function in self._wrappers if not function.owner}

    def find(self) -> Iterator[Leftover]:
        for file, name in self._unknown_names():
            with self._program.within_limits(file):
                for text in self._texts(file, name):
                    yield from self._uses(text)

    def _unknown_names(self) -> Iterator[tuple[File, str]]:
        """The quoted words that start as most variables do, each with a file that has it."""
        names = {str(hit.display_name) for hit in self._hits}
        counts = Counter(name.partition("_")[0] for name in names if "_" in name)
        ranked = sorted(filter(str.isalnum, counts), key=lambda prefix: (-counts[prefix], prefix))
        words = [f"*{quote}{prefix}_*" for prefix in ranked[: limits.USUAL_PREFIXES] for quote in "\"'"]
        linkage = self._hits[0].place.file.language.linkage if words else ""
        for path, quoted in self._program.sources.search(linkage, words).items():
            for name in dict.fromkeys(word[1:] for word in quoted if word[0] in "\"'"):
                self.compared.add(name)
                if name not in self._names and not any(fnmatchcase(name, kin) for kin in self._families):
                    yield self._program.file(path), name

    def _texts(self, file: File, name: str) -> list[Node]:
        """Only a text with a telling word shortly before it is worth parsing."""
        telling = ("env", "Env", "getattr", "globals", *self._functions, *self._holders)
        chunks: dict[Chunk, None] = {}
        for offset in file.offsets(name):
            before = file.outline.code[max(offset - limits.LEFTOVER_LEAD, 0) : offset]
            if any(word in before for word in telling) and (chunk := file.chunk_at(offset)):
                chunks[chunk] = None
        self._program.load(chunks)
        nodes = (node for chunk in chunks for node in chunk.nodes)
        return [node for node in nodes if node.value == name and node.is_like_a_name]

    def _uses(self, text: Node) -> Iterator[Leftover]:
        remedy = f"if it is read, give {text.value} an entry with `read_by`"
        for target in text.bound:
            owner, _, attribute = target.rpartition(".")
            if owner and owner != "self" and attribute in self._holders:
                reason = f"it is stored in `{attribute}`, which holds a variable's name"
                yield Leftover(text, text, reason, remedy)
        for call, keyword in _calls_given(text):
            if self._is_foreign_getter(call):
                yield Leftover(call, text, "a function of another package seems to read it", None)
            elif self._may_call_wrapper(call):
                reason = "this may call a function that reads the environment, by a way that is not followed"
                yield Leftover(call, text, reason, remedy)
            elif self._may_store(call, keyword):
                reason = f"it may be stored in `{keyword}`, which holds a variable's name"
                yield Leftover(call, text, reason, remedy)

    def _callees(self, call: Node) -> list[object]:
        return [value.data for value in self._evaluator.anywhere(call.callee)]

    def _is_foreign_getter(self, call: Node) -> bool:
        paths = [callee.path for callee in self._callees(call) if isinstance(callee, External)]
        return call.value != Effect.NONE and any(map(_is_getter, paths))

    def _may_call_wrapper(self, call: Node) -> bool:
        """`import_module("app.env").fetch("APP_X")`, or `getattr(env, kind)("APP_X")`."""
        if not self._functions or not (call.callee.word in self._functions or _is_reflection(call.callee)):
            return False
        return any(is_unknown(callee) or self._is_missed(callee, call) for callee in self._callees(call))

    def _is_missed(self, callee: object, call: Node) -> bool:
        """Whether it is a wrapper whose callers were sought without finding this one."""
        if not isinstance(callee, Function) or callee.scope not in self._wrappers:
            return False
        return call not in self._evaluator.references.callers(callee.scope)

    def _may_store(self, call: Node, keyword: str) -> bool:
        if keyword not in self._holders:
            return False
        classes = [callee for callee in self._callees(call) if isinstance(callee, Class)]
        bases = {base.scope for cls in classes for base in self._evaluator.objects.lineage(cls)}
        # A constructor that takes `**settings` may store them with `setattr`.
        is_own_class = not bases.isdisjoint(self._holders[keyword]) and self._takes_any_keyword(call)
        return is_own_class or call.callee.word in _COPIERS

    def _takes_any_keyword(self, call: Node) -> bool:
        frames = self._evaluator.entered(call, self._evaluator.open_thunk(call).frame)
        return any(parameter.kind == "**" for frame in frames for parameter in frame.scope.parameters)


def _calls_given(text: Node) -> Iterator[tuple[Node, str]]:
    """The calls that get a text, alone or in a list or dict, each with its keyword or key."""
    arguments: list[tuple[Node, str | None]] = [(text, None)]
    for user in text.users:
        if user.op is Op.LIST:
            arguments.append((user, None))
        elif user.op is Op.DICT:
            arguments += [(user, str(key.value)) for key, value in user.pairs if value is text]
    for argument, key in arguments:
        for call in argument.users:
            if call.op is Op.CALL and argument in call.arguments:
                yield call, key or call.keys[call.arguments.index(argument)]


def _is_getter(path: str) -> bool:
    """`toolbox.flag_from_env`, but not `toolbox.set_env`, nor what the scanner has a model of."""
    function = path.rpartition(".")[2]
    return bool(_ABOUT_ENV.search(function)) and not _WRITES.search(function) and not path.startswith("os.")


def _is_reflection(callee: Node) -> bool:
    """`getattr(module, name)` or `globals()[name]`."""
    call = callee.container if callee.op is Op.INDEX else callee
    return call.op is Op.CALL and call.callee.word in ("getattr", "globals", "vars")
