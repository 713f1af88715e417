"""What the translation of one chunk cannot know, and leaves to the linker as an IMPORT with operands."""

from __future__ import annotations

from typing import TYPE_CHECKING

from envvars_core.scan.languages.c.outline import IS_TYPE, LEFT_IN, REPLACED, WRITTEN
from envvars_core.scan.languages.c.written import kind_of
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import ANYTHING, Frame, Thunk, Value, Values, flat_map

if TYPE_CHECKING:
    from envvars_core.scan.languages.c.linking import CLinker


def is_computed(reference: Node) -> bool:
    return bool(reference.keys) and reference.keys[0] in _RULES


def values(linker: CLinker, reference: Node, frame: Frame | None) -> Values:
    return _RULES[reference.keys[0]](linker, reference, frame)


def _replaced(linker: CLinker, reference: Node, frame: Frame | None) -> Values:
    def replace(word: Value) -> Values:
        if not isinstance(word.data, str) or not word.origin:
            return (word,)
        texts = linker.includes.replacements(word.data, word.origin.node.file.path)
        return [word.with_data(text) for text in texts]

    return flat_map(linker.evaluator.evaluate(reference.operand, frame), replace)


def _written(linker: CLinker, buffer: Node, frame: Frame | None) -> Values:
    """What a buffer holds after a call. A foreign function is taken to fill its first argument."""
    evaluator, (before, call), (_, position, *is_built) = linker.evaluator, buffer.args, buffer.keys
    entered = evaluator.entered(call, frame)
    if not entered:
        return ANYTHING if position == "0" and is_built else evaluator.evaluate(before, frame)
    contents: list[Value] = []
    for inner in entered:
        names = {str(n): parameter.name for n, parameter in enumerate(inner.scope.parameters)}
        left = inner.scope.bindings.get(f"{LEFT_IN}.{names.get(position)}")
        contents += evaluator.evaluate(left, inner) if left else evaluator.evaluate(before, frame)
    return contents


def _is_type(linker: CLinker, test: Node, frame: Frame | None) -> Values:
    written, *samples = (
        [value.data for value in linker.evaluator.attempt(Thunk(arg, frame))] for arg in test.args
    )
    kinds = {str(kind_of(text)) for text in written if isinstance(text, str)}
    kinds = kinds or {type(data).__name__ for sample in samples for data in sample}
    if len(kinds) != 1 or not kinds < {"bool", "int", "float", "str", "path"}:
        return ANYTHING
    return (Value(kinds.pop() in test.keys),)


_RULES = {WRITTEN: _written, REPLACED[0]: _replaced, IS_TYPE: _is_type}
