"""Whom a variable is for: users, the system, or only the project itself.

Hiding a user's variable is worse than showing an internal one, so every doubt is settled for the user.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from envvars_core.model.results import PRODUCT_PHASES, Read
from envvars_core.scan import limits
from envvars_core.scan.infer import standard
from envvars_core.scan.infer.guards import Guards
from envvars_core.scan.infer.sharing import WriteFacts
from envvars_core.scan.infer.writes import Write
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.project.layout import Layout
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.program import Program

#: Helpers for tests inside a shipped package: `app/testing/random.py`, `app/test_utils.py`.
_TEST_SUPPORT = re.compile(r"/_?(?:testing|test(?:ing)?_?(?:utils?|helpers?|support)|testlib)(?:/|\.\w+$)")
#: With such a default, a read only asks whether a parent has set the variable.
_BLANK_DEFAULTS = (None, "", "0", "-1", "false")
#: Attributes of these hold what a user has chosen: `env["APP_MODE"] = args.mode` only hands that on.
_USER_INPUT = re.compile(r"\b(?:args|opts|options|config|cfg|settings)\b|getenv|environ\b|env::var")


class Audience:
    """Tells the standard and the internal variables from the rest."""

    def __init__(
        self,
        program: Program,
        writes: Mapping[str, Sequence[WriteFacts]],
        reads: Mapping[str, Sequence[Read]],
        picked: Collection[str],
    ) -> None:
        """`picked` are the names that only come from tests in loops over the environment."""
        self._picked = picked
        self._program = program
        self._writes = writes
        self._reads = {name: _of_product(own) for name, own in reads.items()}
        self._own_words = _own_words(program.layout)
        self._catalogues = _catalogues(reads)
        self._prefixes = Counter(standard.first_word(name) for name in reads if not self.is_standard(name))

    def is_standard(self, name: str) -> bool:
        if standard.is_standard(name, self._own_words):
            return True
        reads, languages = self._reads[name], self._program.languages
        is_build = all(read.phase == "build" for read in reads)
        if is_build and standard.is_from_conda_build(name, self._reads):
            return True
        is_toolchains = any(
            languages[read.path].is_standard(name) for read in reads if read.path in languages
        )
        return is_toolchains and (is_build or not standard.is_only_in_builds(name))

    def why_internal(self, name: str) -> str | None:
        """Why users need not know a variable, as a clause."""
        reads = self._reads[name]
        if self.is_standard(name):
            return None
        if name.startswith("_"):
            return "its name starts with an underscore"
        if all(read.standing == "restores" for read in reads):
            return "it is only saved and restored"
        if "*" in name and all(read.standing in ("prints", "prepares a child") for read in reads):
            return "such variables are only reported or passed on"
        if name in self._picked and name.startswith("*") and name.endswith("*"):
            return "the code only searches all names for a word"
        if all(self._is_test_support(read) for read in reads):
            return "only test support reads it"
        return "the project sets it for itself" if self.is_self_set(name) else None

    def _is_test_support(self, read: Read) -> bool:
        top = self._program.layout.modules.top_package(read.path.rpartition("/")[0])
        return read.phase == "run" and top is not None and bool(_TEST_SUPPORT.search(read.path, len(top)))

    def is_self_set(self, name: str) -> bool:
        """A parent that sets `APP_WORKER` for its child. Many a project also sets what users may set."""
        writes = self._writes.get(name)
        if not writes or not self._is_own(name):
            return False
        if any(_speaks_to_users(read) or read.path in self._catalogues for read in self._reads[name]):
            return False
        return all(write.is_own_value for write in writes)

    def _is_own(self, name: str) -> bool:
        """Whether a name has the project's prefix: a package's name, or the first word of most names."""
        word = standard.first_word(name)
        if word in self._own_words or name.startswith("_"):
            return True
        return self._prefixes[word] > max(self._prefixes.total() / 2, 1)


def is_own_value(evaluator: Evaluator, guards: Guards, write: Write) -> bool:
    """Whether a write always happens, with a value that no user chose."""
    value = write.value
    if write.keeps_existing or value is None or _USER_INPUT.search(value.text):
        return False
    with suppress(limits.LimitError, RecursionError):
        if guards.around(evaluator.open_thunk(write.node)) or guards.variables(evaluator.open_thunk(value)):
            return False
        return write.in_copy or not _is_setter(write.node, value)
    return False


def _of_product(reads: Sequence[Read]) -> Sequence[Read]:
    return [read for read in reads if read.phase in PRODUCT_PHASES] or reads


def _own_words(layout: Layout) -> set[str]:
    """The first words of the names under which the project is imported."""
    modules = layout.modules
    shipped = [place for place, paths in modules.files.items() if layout.roles[paths[0]].phase == "run"]
    tops = {modules.top_package(place) or place for place in shipped}
    return {standard.first_word(top.rpartition("/")[2]) for top in tops}


def _catalogues(reads: Mapping[str, Sequence[Read]]) -> set[str]:
    """The files in which the project lists its settings."""
    names_in = Counter(path for own in reads.values() for path in {read.path for read in own})
    return {path for path, count in names_in.items() if count >= limits.CATALOGUE_NAMES}


def _speaks_to_users(read: Read) -> bool:
    """Whether a read is described, has a real default, or is declared through the project's own helper."""
    has_default = read.default not in _BLANK_DEFAULTS or (read.default is None and bool(read.default_source))
    is_declared = len(read.chain) != 1
    return has_default or is_declared or bool(read.description or read.fallbacks or read.choices)


def _is_setter(node: Node, value: Node) -> bool:
    """`def enable_debug(): os.environ["APP_DEBUG"] = "1"` is another way for users to set a variable."""
    if not node.scope.function:
        return False
    calls = (other for other in node.scope.nodes if other.op is Op.CALL)
    return _is_given(value) or all(call.start <= node.start and node.end <= call.end for call in calls)


def _is_given(value: Node) -> bool:
    """Whether a value is made from a parameter, other than from an object's own state."""
    parts, seen = [value], {value}
    for part in parts:
        fresh = (
            [] if part.op is Op.ATTR and part is not value else [arg for arg in part.args if arg not in seen]
        )
        parts += fresh
        seen.update(fresh)
    return any(part.op is Op.PARAM for part in parts)
