"""What a `raise` throws, and whether a `try` catches it.

An exception is spelt as the names of its class and of those bases that Python does not know of itself,
with spaces between: `Missing ConfigError KeyError`.
"""

import builtins
import re
from collections.abc import Iterator

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import Class, Instance, Thunk

_ENDS_PROGRAM = re.compile(r"[\w:]*(?:exit|abort)\b")


def raised_by(evaluator: Evaluator, at: Thunk, *, with_bases: bool) -> str:
    """Finding the bases means parsing the class, which is worth it only inside a `try`."""
    node = at.node
    if isinstance(node.value, str):
        return node.value
    if not node.file.language.none_raises:
        return "SystemExit" if _ENDS_PROGRAM.match(node.text) else "Exception"
    raised = node.operand if node.args else node
    written = raised.callee if raised.op is Op.CALL else raised
    names = [written.word or "Exception"]
    if with_bases:
        for value in evaluator.attempt(Thunk(written, at.frame), limits.CALLEE_STEPS):
            cls = value.data.cls if isinstance(value.data, Instance) else value.data
            if isinstance(cls, Class):
                names += [base.scope.name for base in evaluator.objects.lineage(cls)]
                names += [base.rpartition(".")[2] for base in evaluator.objects.outside_bases(cls)]
    return " ".join(names)


def catches(attempt: Node, exception: str) -> bool:
    raised = {base for name in exception.split() for base in _with_bases(name)}
    return any(name in raised for key in attempt.keys for name in _handled(attempt, key))


def _with_bases(name: str) -> list[str]:
    cls = _built_in(name)
    return [base.__name__ for base in cls.__mro__] if cls else [name, "Exception", "BaseException"]


def _built_in(name: str) -> type[BaseException] | None:
    cls = getattr(builtins, name, None)
    return cls if isinstance(cls, type) and issubclass(cls, BaseException) else None


def _handled(attempt: Node, key: str) -> Iterator[str]:
    """`except ERRORS:` names a constant of the module, and `EnvironmentError` is `OSError`."""
    names = [key]
    if not _built_in(key) and (constant := attempt.file.names.value(key)):
        names += [item.word for item in (constant.args if constant.op is Op.LIST else [constant])]
    for name in names:
        yield cls.__name__ if (cls := _built_in(name)) else name
