"""Places that may give a lookup more names, and that its call chains do not lead to."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from envvars_core.scan import limits
from envvars_core.scan.ir.instructions import GROWN
from envvars_core.scan.ir.syntax import Effect, Op
from envvars_core.scan.lookups.escapes import is_only_looking
from envvars_core.scan.lookups.lookup import NameOnly, Signature
from envvars_core.scan.lookups.resolved import ResolvedLookup
from envvars_core.scan.resolve import containers
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.flow import Flow
from envvars_core.scan.resolve.graph import Node, Scope, calls_of
from envvars_core.scan.resolve.values import (
    ANYTHING,
    GAP,
    Class,
    External,
    Function,
    Items,
    Lazy,
    Spread,
    Table,
    Thunk,
    Value,
    loop_rounds,
)

_AUGMENTED = re.compile(r"[\w.]+\s*[+|]=")
_ABOUT_ENV = re.compile(r"(?i)(?:^|_)env(?:iron(?:ment)?)?_?(?:var|name|key)")
_ADDITION = r"(?:\[.*\] *=[^=]| *[+|]=|\.(?:append|add|insert|extend|update)\()"
_UNKNOWN_OBJECT = "the class of this object is not known, and a method of that name reads the environment"
_MAY_ADD = "this may add to a list that the names of variables are taken from"
_ADDED = "this adds to a list that the names of variables are taken from"


def calls_on_unknown_objects(
    evaluator: Evaluator, methods: dict[Scope, ResolvedLookup], results: Iterable[ResolvedLookup]
) -> Iterator[ResolvedLookup]:
    """`thing.get("APP_X")`, where `get` is also a method that passes a name on to the lookup."""
    prefixes = _prefixes(results)
    for method, partial in methods.items():
        for call, is_likely in evaluator.references.attribute_uses.doubtful(method):
            texts = [argument.value for argument in call.arguments if argument.op is Op.CONST]
            if is_likely or any(str(text).startswith(prefixes) for text in texts):
                sites = (*partial.sites, call)
                yield replace(partial, name=Value(GAP), sites=sites, siblings=(), reason=_UNKNOWN_OBJECT)


def given_by_keyword(evaluator: Evaluator, results: Iterable[ResolvedLookup]) -> Iterator[ResolvedLookup]:
    """`Option(env_name="APP_X")`, where `option.env_name` is looked up for an object that is not known."""
    sources = [source_of_name(evaluator, result) for result in results if result.name.data == GAP]
    attributes = {
        source.word: source
        for source in sources
        if source and source.op is Op.ATTR and _ABOUT_ENV.search(source.word)
    }
    for word, attribute in sorted(attributes.items()):
        for call in _calls_with_keyword(evaluator, attribute):
            argument = call.arguments[call.keys.index(word)]
            lookup = NameOnly(call, Signature(name=(word,), deferred=True))
            for name in argument.args if argument.op is Op.LIST else [argument]:
                if name.is_like_a_name:
                    yield ResolvedLookup(lookup, evaluator.open_thunk(call).frame, Value(name.value), (call,))


def source_of_name(evaluator: Evaluator, result: ResolvedLookup) -> Node | None:
    """The attribute or constant that a name is, or is an item of, before it goes on to the lookup."""
    lazy: Lazy | None = result.lookup.name_argument(evaluator, result.frame)
    while isinstance(lazy, Thunk) and lazy.node.op in (Op.LOOP_ITEM, Op.PARAM):
        if lazy.node.op is Op.LOOP_ITEM:
            lazy = Thunk(lazy.node.operand, lazy.frame)
        else:
            lazy = lazy.frame.arguments.get(str(lazy.node.value)) if lazy.frame else None
    return lazy.node if isinstance(lazy, Thunk) and lazy.node.op in (Op.ATTR, Op.NAME) else None


def _calls_with_keyword(evaluator: Evaluator, attribute: Node) -> Iterator[Node]:
    """The calls of the project's own classes and functions that have a keyword of an attribute's name."""
    program, word = evaluator.program, attribute.word
    project = program.layout.project_of(attribute.file.path)
    paths = program.sources.search(attribute.file.language.linkage, [word], project)
    if len(paths) > limits.CLASS_CONSTANT_FILES:
        return
    chunks = [chunk for path in paths for chunk in program.file(path).chunks_with(word)]
    program.load(chunks)
    for node in (node for chunk in chunks for node in chunk.nodes):
        if node.op is Op.CALL and word in node.keys:
            callees = [value.data for value in evaluator.anywhere(node.callee)]
            if any(isinstance(callee, Class | Function) for callee in callees):
                yield node


def _prefixes(results: Iterable[ResolvedLookup]) -> tuple[str, ...]:
    names = [result.display_name or "" for result in results]
    return tuple({name.partition("_")[0] + "_" for name in names if "_" in name[1:]})


def additions(evaluator: Evaluator, results: Iterable[ResolvedLookup]) -> Iterator[ResolvedLookup]:
    """`registry.NAMES.append("APP_X")`, in another module or in a function that is given the list."""
    collections: dict[Thunk, ResolvedLookup] = {}
    for result in results:
        for collection in () if GAP in str(result.name.data) else _taken_from(result):
            collections.setdefault(collection, result)
    for collection, result in sorted(collections.items(), key=lambda entry: entry[0].node.start):
        makers = _makers(evaluator, collection)
        aliases = _aliases(evaluator, makers)
        for change in _changes(aliases, makers, result.lookup.node):
            yield from _added_by(evaluator, change, result, makers)
        for place in (user for alias in aliases for user in alias.users if _may_fill(evaluator, alias, user)):
            yield replace(result, name=Value(GAP), sites=(*result.sites, place), siblings=(), reason=_MAY_ADD)


def _taken_from(result: ResolvedLookup) -> Iterator[Thunk]:
    """The collections that a name comes from: in a loop, or under a key that may be any."""
    branches, origin = result.name.branches, result.name.origin
    yield from (Thunk(loop.operand, frame) for loop, frame in loop_rounds(branches))
    if origin and not branches and len(result.siblings) + len(result.name.missing) > 1:
        yield from (Thunk(user, origin.frame) for user in origin.node.users if user.op is Op.DICT)


def _makers(evaluator: Evaluator, collection: Thunk) -> dict[Node, None]:
    """The expressions that make a collection, and those that it is put together from."""
    makers: dict[Node, None] = {}
    pending: list[Lazy] = [collection]
    seen: set[Lazy] = set()
    while pending:
        lazy = pending.pop()
        if lazy in seen:
            continue
        seen.add(lazy)
        pending += _viewed(lazy)
        for value in evaluator.attempt(lazy):
            if isinstance(value.data, Items | Table) and value.origin:
                makers[value.origin.node] = None
                pending += [part.collection for part in value.data.parts if isinstance(part, Spread)]
    return makers


def _viewed(lazy: Lazy) -> list[Lazy]:
    """The `TABLE` of `TABLE.items()`."""
    if isinstance(lazy, Thunk) and lazy.node.op is Op.CALL and lazy.node.callee.op is Op.ATTR:
        return [Thunk(lazy.node.callee.owner, lazy.frame)]
    return []


def _aliases(evaluator: Evaluator, makers: dict[Node, None]) -> list[Node]:
    """The nodes through which a collection can be changed."""
    references = evaluator.references
    reached = [node for node in makers if node.op in (Op.DICT, Op.COLLECT, Op.CALL) or _is_list(node)]
    for item in [
        item for node in reached if node.op is Op.LIST for item in references.taken_from_tables(node)
    ]:
        if _grows(item) and any(v.origin and v.origin.node in makers for v in evaluator.anywhere(item)):
            reached.append(item)

    def successors(node: Node) -> Iterable[Node]:
        is_far = any(_may_grow_elsewhere(evaluator, node, name) for name in node.bound)
        return references.direct_successors(node) if is_far else references.near_successors(node)

    expanded = count(-len(reached))
    flow = Flow(evaluator, successors, references.near_callers)
    return flow.reached(reached, lambda _: next(expanded) >= limits.INSTANCE_NODES)


def _grows(collection: Node) -> bool:
    return any(_grown_from(collection))


def _may_grow_elsewhere(evaluator: Evaluator, node: Node, name: str) -> bool:
    """Whether some file adds to an attribute of this name. Telling whose it is would cost much more."""
    if not node.scope.owner or not ("." in name or node.scope.is_class_body):
        return False
    word, sources = name.rpartition(".")[2], evaluator.program.sources
    pattern = re.compile(rf"(?<!self)\.{re.escape(word)}{_ADDITION}".encode())
    paths = evaluator.linker(node.file).files_with_attribute(node.scope.owner, word)
    return any(pattern.search(sources.peek(path)) for path in paths)


def is_added_to_elsewhere(evaluator: Evaluator, collection: Node) -> bool:
    """Whether another module seems to add to a module's list or dict."""
    file, sources = collection.file, evaluator.program.sources
    if collection.scope.function or collection.scope.owner or not file.language.has_modules:
        return False
    for name in collection.bound:
        pattern = re.compile(rf"\b{re.escape(name)}{_ADDITION}".encode())
        importers = evaluator.linker(file).files_importing(file.path, [name])
        if any(pattern.search(sources.peek(path)) for path in importers if path != file.path):
            return True
    return False


def _changes(aliases: list[Node], makers: dict[Node, None], lookup: Node) -> list[Node]:
    """What adds to a collection, and was not seen when its items were worked out."""
    changes = dict.fromkeys(change for alias in aliases for change in _grown_from(alias))
    return [change for change in changes if change not in makers and not _is_seen(change, makers, lookup)]


def _is_list(node: Node) -> bool:
    is_tuple = node.file.language.has_modules and not node.file.text.startswith(("[", "{"), node.start)
    return node.op is Op.LIST and not is_tuple


def _is_seen(change: Node, makers: dict[Node, None], lookup: Node) -> bool:
    """In a maker's own function the order of statements is followed, but not a change through an alias."""
    is_lost = not change.users and change.scope is lookup.scope and change.start < lookup.start
    return not is_lost and any(maker.scope is change.scope for maker in makers)


def _may_fill(evaluator: Evaluator, names: Node, user: Node) -> bool:
    """`plugins.collect(NAMES)` from another library, called for its effect, or `add = NAMES.append`."""
    if user.op is Op.ATTR:
        return user.word in ("append", "extend", "add") and not calls_of([user])
    if user.op is not Op.CALL or user.value != Effect.NONE or user.keys != ("",) or user.right is not names:
        return False
    is_foreign = any(isinstance(value.data, External) for value in evaluator.anywhere(user.callee))
    return is_foreign and not is_only_looking(user)


def _grown_from(collection: Node) -> Iterator[Node]:
    for user in collection.users:
        if user.op is Op.SPREAD:
            yield from (grown for grown in user.users if grown.keys == GROWN and grown.operand is user)
        elif _is_in_place(user, collection):
            yield user


def _is_in_place(user: Node, collection: Node) -> bool:
    """`table[key] = name`, `table.update(more)` or `names += more`."""
    if user.op is Op.DICT:
        # `for key in table: table[key] = ...` adds no key.
        is_own_key = user.args[-2].op is Op.LOOP_ITEM and user.args[-2].operand.word == collection.word != ""
        return user.keys == GROWN and user.right is collection and not is_own_key
    if user.op is not Op.BINARY or user.left is not collection:
        return False
    return _AUGMENTED.match(user.file.text, user.start) is not None


def _added_by(
    evaluator: Evaluator, change: Node, result: ResolvedLookup, makers: dict[Node, None]
) -> Iterator[ResolvedLookup]:
    """Where the items are the names as they stand, so are the new ones. Otherwise those are unresolved."""
    is_plain = change.op is not Op.DICT and _is_item(result.name, makers)
    sites = (*result.sites, change)
    for value in _added_values(evaluator, change) if is_plain else ANYTHING:
        if isinstance(value.data, str):
            yield replace(result, name=Value(value.data, origin=value.origin), sites=sites)
        else:
            yield replace(result, name=Value(GAP), sites=sites, siblings=(), reason=_ADDED)


def _is_item(name: Value, makers: dict[Node, None]) -> bool:
    written = name.origin.node if name.origin else None
    if written is None or written.value != name.data:
        return False
    return any(maker.op is Op.LIST and written in maker.args for maker in makers)


def _added_values(evaluator: Evaluator, change: Node) -> list[Value]:
    added = change.right
    part = evaluator.open_thunk(added.operand if added.op is Op.SPREAD else added)
    is_many = added.op is Op.SPREAD or change.op is Op.BINARY
    items = containers.elements(evaluator, Value(Items([Spread(part) if is_many else part])))[0]
    return [value for item in items for value in evaluator.attempt(item)]
