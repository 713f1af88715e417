"""Which of the project's methods a call runs, going by the types that the source writes down."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, cast

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.languages.native.brackets import closing
from envvars_core.scan.languages.rust.outline import RustOutline
from envvars_core.scan.languages.rust.types import FIELD
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.program import File

if TYPE_CHECKING:
    from envvars_core.scan.languages.rust.linking import RustLinker


_WORD = re.compile(r"(?<![\w'])[A-Za-z_]\w*\b(?!\s*::)")
_END_OF_HEAD = re.compile(r"\{|\bwhere\b")
#: These hand their content, or its methods, on. Of a `Result` only the first argument counts.
_TRANSPARENT = frozenset(
    {"Box", "Arc", "Rc", "Pin", "Cow", "Option", "Result", "Mutex", "RwLock", "RefCell", "Lazy", "LazyLock"}
    | {"OnceLock", "OnceCell", "MutexGuard", "Ref", "RefMut", "mut", "dyn", "impl", "const"}
)
_OPENING = frozenset({"lock", "read", "write", "borrow_mut", "as_mut", "deref"})
_MARKERS = frozenset({"Send", "Sync", "Sized", "Clone", "Copy", "Debug"})


def outline_of(file: File) -> RustOutline:
    return cast(RustOutline, file.outline)


def result_type(function: Node) -> str:
    """What stands after the arrow of a function."""
    code = outline_of(function.file).code
    end = _END_OF_HEAD.search(code, function.start, function.end)
    _, arrow, written = code[function.start : end.start() if end else function.end].rpartition("->")
    return written.strip() if arrow else ""


class Receivers:
    """Finds the names of the types and traits that a value has. No name means that it is not known."""

    def __init__(self, linker: RustLinker) -> None:
        self._linker = linker

    def types(self, node: Node, steps: int = limits.RUST_TYPE_STEPS) -> set[str]:
        annotations = node.scope.annotations
        written = [str(annotations[name].value or "") for name in node.bound if name in annotations]
        declared = {name for text in written for name in self._names(text, node, steps)}
        return declared or (self._made(node, steps - 1) if steps else set())

    def runs(self, types: set[str], method: Node) -> bool:
        """Whether a value of some types may run a method: its own, its trait's, or an implementation."""
        owner = self._linker.context(method).owner or ""
        if owner in types or outline_of(method.file).trait_at(method.start) in types:
            return True
        is_provided = any(owner in names for names in outline_of(method.file).types.values())
        return is_provided and any(self._implements(name, owner) for name in types)

    def _implements(self, name: str, trait: str) -> bool:
        files = self._linker.files_matching(name, r"\bfor\s+(?:\w+::)*")
        return any((trait, name) in outline_of(file).implementations.values() for file in files)

    def _made(self, node: Node, steps: int) -> set[str]:
        if node.op in (Op.OR, Op.CONVERT):
            return self.types(node.operand, steps)
        if node.op is Op.SELECT:
            return self.types(node.then, steps) | self.types(node.otherwise, steps)
        if node.op in (Op.NAME, Op.IMPORT):
            return self._referred(node, steps)
        if node.op is Op.CALL and node.callee.op in (Op.NAME, Op.IMPORT):
            return self._returned(node, steps)
        if field := _field_name(node):
            return {
                name for owner in self.types(node.operand, steps) for name in self._field(owner, field, steps)
            }
        return self._names(_written_with(node), node, steps)

    def _referred(self, reference: Node, steps: int) -> set[str]:
        if targets := self._linker.evaluator.names.bindings(reference) if reference.op is Op.NAME else []:
            return {name for target in targets for name in self.types(target, steps)}
        if targets := self._linker.definitions(reference):
            return {name for target in targets for name in self.types(target, steps)}
        # A unit struct, or a variant: `Process`, `Source::Process`.
        return self._in_path(reference, steps)

    def _returned(self, call: Node, steps: int) -> set[str]:
        callee = call.callee
        if callee.keys and callee.word in _OPENING and len(call.arguments) == 1:
            return self.types(call.arguments[0], steps)
        functions = [node for node in self._linker.definitions(callee) if node.op is Op.FUNCTION]
        returned = {name for node in functions for name in self._names(result_type(node), node, steps)}
        return returned if functions or callee.keys else self._in_path(callee, steps)

    def _in_path(self, reference: Node, steps: int) -> set[str]:
        """The type in `Config::default` or `Config`."""
        words = [
            word for word in str(reference.value).split(".") if word[:1].isupper() and not word.isupper()
        ]
        return self._names(words[0], reference, steps) if words else set()

    def _field(self, owner: str, field: str, steps: int) -> set[str]:
        pattern, names = re.compile(rf"\b{re.escape(field)}\s*:(?!:)([^\n}}]*)"), set[str]()
        for file in self._linker.files_matching(owner, r"\bstruct\s+"):
            code = outline_of(file).code
            for head in re.finditer(rf"\bstruct\s+{owner}\b([^;{{]*)\{{", code):
                if declared := pattern.search(code, head.end(), closing(code, head.end() - 1)):
                    names |= self._expanded(_outermost(declared[1]), file, head[1], steps)
        return names

    def _names(self, written: str, near: Node, steps: int) -> set[str]:
        """The types and traits that a written type stands for at some place."""
        words = _outermost(written)
        if words == ["Self"]:
            return set(filter(None, [self._linker.context(near).owner]))
        span = near.scope.chunk.span
        return self._expanded(words, near.file, outline_of(near.file).code[span.start : span.end], steps)

    def _expanded(self, words: list[str], file: File, around: str, steps: int) -> set[str]:
        """Add what aliases stand for, and the bounds of generic parameters."""
        names = set(words)
        for word in words if steps > 0 else ():
            if self._linker.is_library_type(word):
                continue
            # A pattern that begins with plain text is sought many times as fast as one with `\b`.
            bound = re.compile(rf"{word}(?<!\w{word})\s*:(?!:)([^,>{{]*)")
            found = bound.search(around) or bound.search(outline_of(file).code)
            for written in [found[1]] if found else self._aliased(word):
                names |= self._expanded(_outermost(written), file, "", steps - 1)
        return names

    def _aliased(self, name: str) -> list[str]:
        alias = re.compile(rf"\btype\s+{name}\b[^=;]*=([^;]*)")
        files = self._linker.files_matching(name, r"\btype\s+")
        return [written for file in files for written in alias.findall(outline_of(file).code)]


def _outermost(written: str) -> list[str]:
    """The type inside any references and smart pointers, or the traits of `dyn A + B`."""
    names = []
    for part in written.split("+"):
        names += [word for word in _WORD.findall(part) if word not in _TRANSPARENT][:1]
    return [name for name in names if name not in _MARKERS and name != "_"]


def _field_name(node: Node) -> str | None:
    if node.op is Op.INDEX and node.key.op is Op.CONST and isinstance(node.key.value, str):
        return node.key.value
    return str(node.value) if node.op is Op.UNKNOWN and node.keys == FIELD and node.args else None


def _written_with(node: Node) -> str:
    """The type of a parameter, or of `Config { .. }`."""
    annotation = node.scope.parameter(node.value).annotation if node.op is Op.PARAM else None
    if annotation:
        return str(annotation.value)
    return str(node.value or "") if node.op is Op.DICT else ""
