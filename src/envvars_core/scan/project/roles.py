"""What a file is for, judged by its path. The languages then correct this by its use."""

import re
from dataclasses import dataclass
from functools import cache
from typing import cast

from envvars_core.model.results import Phase
from envvars_core.scan.project.modules import Modules

_FOLDERS: list[tuple[Phase, re.Pattern[str]]] = [
    (
        "test",
        re.compile(
            r"_*(?:\w+[-_ ])?(?:unit|g|self)?tests?(?:[-_ ]\w+)?_*|t|testing|e2e|fuzz(?:ing|ers?)?"
            r"|_*fixtures_*|test(?:suites?|cases?|data|files|utils?|helpers?|lib|projects?|apps?|support)"
        ),
    ),
    ("docs", re.compile(r"docs?(?:[-_]\w+)?|documentation|website")),
    (
        "dev",
        re.compile(
            r"\..+|(?:\w+[-_])?(?:examples?|bench(?:es|marks?)?|scripts?|tools?)|samples?|demos?|tutorials?"
            r"|perf|notebooks?|recipes|cookbook|ci(?:[-_]\w+)?|dev(?:tools)?|docker|release|packaging|maint|xtask"
        ),
    ),
]
_INSIDE_PACKAGES: dict[str, Phase] = {
    **dict.fromkeys(("tests", "test", "_tests", "unittests", "testsuite", "testdata", "test_data"), "test"),
    "examples": "dev",
}
_CODE_FOLDERS = frozenset({"src", "csrc", "lib", "include"})
_TEST_FILE = re.compile(r"(?:conftest|tests?|test_.*|.*_(?:unit)?tests?)\.\w+")
_DEV_FILE = re.compile(
    r"(?:noxfile|toxfile|tasks|fabfile|dodo|pavement|duties|run_?tests|release|bench(?:mark)?s?)\.py"
)


@dataclass(frozen=True, slots=True)
class Role:
    """A file's phase, and why it has it, as a clause."""

    phase: Phase
    reason: str
    #: The folder whose name decided it, if one did.
    place: str = ""


SHIPPED = Role("run", "it is part of what the project ships")
#: For a file whose definitions are needed. Nobody can ask for its phase, so its own reads never count.
VENDORED = Role(cast(Phase, "vendored"), "it is vendored, and the project's own code includes it")


class PathRoles:
    """Judges by the names of a file and of the folders around it."""

    def __init__(self, modules: Modules, project_folders: frozenset[str], shipped: str | None = None) -> None:
        """`shipped` is a file or folder that is known to be shipped, whatever it is called."""
        self._shipped = shipped
        self._modules = modules
        self._projects = project_folders
        self._of_folder = cache(self._judge_folder)

    def of(self, path: str) -> Role:
        folder, _, name = path.rpartition("/")
        if path == self._shipped:
            return SHIPPED
        role, inside = self._of_folder(folder)
        if role is not SHIPPED:
            return role
        if _TEST_FILE.fullmatch(name.lower()):
            return Role("test", f"{name} is named as a test")
        if not inside and _DEV_FILE.fullmatch(name.lower()):
            return Role("dev", f"{name} is a script for the project's developers")
        return role

    def _judge_folder(self, folder: str) -> tuple[Role, bool]:
        """A folder's role, and whether it is inside shipped code, where `tools` is just a name."""
        is_package = folder in self._modules.packages
        if folder == self._shipped:
            return SHIPPED, True
        if not folder:
            return SHIPPED, is_package
        parent, _, name = folder.rpartition("/")
        role, inside = self._of_folder(parent)
        if role is not SHIPPED:
            return role, inside
        phase = self._phase_inside_code(folder, name) if inside else self._phase_outside_code(folder, name)
        if phase:
            return Role(phase, f"it is under {folder}/", folder), inside
        return SHIPPED, folder not in self._projects and (inside or is_package or name in _CODE_FOLDERS)

    def _phase_inside_code(self, folder: str, name: str) -> Phase | None:
        is_manual = name in ("doc", "docs") and f"{folder}/conf" in self._modules.files
        return "docs" if is_manual and folder not in self._modules.packages else _INSIDE_PACKAGES.get(name)

    def _phase_outside_code(self, folder: str, name: str) -> Phase | None:
        if name == "build" and folder not in self._modules.packages:
            return "dev"  # unless the build turns out to reach it
        phase = next((phase for phase, pattern in _FOLDERS if pattern.fullmatch(name.lower())), None)
        # `data_tools` is as likely a product as a folder of scripts.
        return None if re.search(r"\w[-_]\w", name) and self._is_product(folder, phase) else phase

    def _is_product(self, folder: str, phase: Phase | None) -> bool:
        if phase == "test" and folder.endswith("tests"):
            return False
        return folder in self._projects or folder in self._modules.packages
