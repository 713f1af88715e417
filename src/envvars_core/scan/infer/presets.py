"""`if "A" not in environ: environ["A"] = "4"` is `setdefault` written out, and makes no flag of A."""

from envvars_core.model.results import Read, Spelling
from envvars_core.scan.infer.describe import UnphasedRead
from envvars_core.scan.infer.guards import Guards
from envvars_core.scan.infer.probe.control import polarity
from envvars_core.scan.infer.writes import Write, Writes
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import Thunk
from envvars_core.util.records import replace

_MAY_SET = "the code may set it when it is unset"


def with_preset(unphased: UnphasedRead, read: Read, guards: Guards, writes: Writes) -> Read:
    """Correct a test for presence that only decides whether the project supplies a value."""
    if read.default is not None and _is_conditional_preset(unphased, guards):
        return replace(read, default=None, unknown={**read.unknown, "default": _MAY_SET})
    if read.type != "flag":
        return read
    presets = [write for write in writes.of(unphased.name) if guards.finds_unset(write.node, unphased.place)]
    if not presets:
        return read
    read = replace(
        read,
        type="str",
        spelling=Spelling(empty_is_unset=read.spelling.empty_is_unset),
        evidence=tuple(item for item in read.evidence if item.fact != "type"),
    )
    write, *others = presets
    if others or not write.value or not _is_all_that_happens(write, unphased.place):
        return replace(read, unknown={**read.unknown, "default": _MAY_SET})
    return replace(read, default=str(write.value.value), default_source=write.value.text)


def _is_conditional_preset(unphased: UnphasedRead, guards: Guards) -> bool:
    """After `if is_new_gpu: environ.setdefault("A", "1")`, other machines still have it unset."""
    hit = unphased.hits[0]
    node = hit.lookup.node
    if not hit.lookup.signature.stores or node.users:
        return False
    return any(unphased.name not in guard.variables for guard in guards.around(Thunk(node, hit.frame)))


def _is_all_that_happens(write: Write, test: Node) -> bool:
    """Whether a text is always written when the variable is unset, and the test decides nothing else."""
    node, value = write.node, write.value
    if not value or value.op is not Op.CONST or not isinstance(value.value, str) or not node.guard:
        return False
    condition = polarity(node.guard.condition, True)[0]
    if condition.op in (Op.AND, Op.OR) or set(node.guards()) - set(test.guards()) != {node.guard}:
        return False
    line = node.file.position(node.start)[0]
    guarded = (other for other in node.scope.nodes if other.text and _is_under(other, condition))
    return all(node.file.position(other.start)[0] == line for other in guarded)


def _is_under(node: Node, condition: Node) -> bool:
    return any(polarity(guard.condition, True)[0] is condition for guard in node.guards())
