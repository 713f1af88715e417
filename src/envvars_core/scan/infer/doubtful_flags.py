"""A test for presence, or for zero, makes no switch of a variable whose value other code is likely to use."""

import re
from collections.abc import Collection, Mapping, Sequence

from envvars_core.model.results import Read, Spelling
from envvars_core.util.names import covers, is_family
from envvars_core.util.records import replace

#: Names such as `AWS_ACCESS_KEY_ID` and `ANDROID_HOME`, whose value a library or a child process takes.
_NAMES_A_VALUE = re.compile(
    r"_(?:HOME|PATH|DIR|FILE|KEY|KEY_ID|TOKEN|SECRET|PASSWORD|ADDR|PORT|URL|ARCHS?|TARGETS|LIBS|BUNDLE|COMMAND"
    r"|(?:NUM|MAX|MAXIMUM)_THREADS|VISIBLE_DEVICES|SERVICE_NAME|TIMEOUT|SIZE|LEVEL)$"
)
#: `if int(environ["LOCAL_RANK"]) == 0:` picks one process of many.
_NAMES_A_NUMBER = re.compile(r"(?:^|_)(?:RANK|PROCID|LOCALID|NODEID|INDEX|COUNT|WORLD_SIZE|NUM_[A-Z]+S)$")
_NAMES_A_SWITCH = re.compile(
    r"(?:^|_)(?:NO|DONT|DISABLE|ENABLE|SKIP|IGNORE|OMIT|USE|FORCE|ALLOW|SHOW|KEEP|PRINT|ON)_"
)


def without_doubtful_flags(
    reads: Mapping[str, list[Read]], looked_up: Collection[str]
) -> dict[str, list[Read]]:
    """`looked_up` are the names that some lookup asks for, unlike those that a loop only picks."""
    families = {
        name: [read for read in reads[name] if read.standing == "configures" and read.type != "flag"]
        for name in sorted(looked_up)
        if _is_narrow_family(name)
    }
    settled = dict(reads)
    for name, own in reads.items():
        if all(read.type == "flag" for read in own) and (doubt := _doubt(name, own, families)):
            settled[name] = [_in_doubt(read, doubt) for read in own]
        elif _NAMES_A_NUMBER.search(name) and not _NAMES_A_SWITCH.search(name):
            settled[name] = [_as_number(read) for read in own]
    return settled


def _is_narrow_family(name: str) -> bool:
    """A project's bare prefix covers every variable that it has, and so says nothing of one."""
    return is_family(name) and len(re.findall(r"[^\W_]+", name)) > 1


def _doubt(name: str, own: Sequence[Read], families: Mapping[str, Sequence[Read]]) -> str | None:
    """`families` has the reads of each that use the value."""
    phases = {read.phase for read in own}
    for family, users in families.items():
        if covers(family, name) and any(read.phase in phases for read in users):
            return f"the read of {family} may use its value"
    if _NAMES_A_VALUE.search(name) and not _NAMES_A_SWITCH.search(name):
        return "the code only tests whether it is set, but its name suggests a value for other code"
    return None


def _as_number(read: Read) -> Read:
    words = (*(read.true_values or ()), *(read.false_values or ()))
    if read.type != "bool" or len(words) != 1 or not words[0].isdigit():
        return read
    if read.spelling.is_number:
        spelling = replace(read.spelling, true_values=None, false_values=None, is_number=False)
        return replace(read, type="int", spelling=spelling)
    return _in_doubt(read, f"the code only compares it with {words[0]}, but its name suggests any number")


def _in_doubt(read: Read, reason: str) -> Read:
    return replace(
        read,
        type="str",
        spelling=Spelling(empty_is_unset=read.spelling.empty_is_unset),
        unknown={**read.unknown, "type": reason},
        evidence=tuple(item for item in read.evidence if item.fact != "type"),
    )
