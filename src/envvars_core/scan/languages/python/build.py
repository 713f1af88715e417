"""Give Python files their roles by who uses them, starting from what the manifests declare.

`shipped.py` follows the product's imports, and this module the build's. A file that the build reaches and
that is not shipped is build code as a whole. In a shipped one only what the build uses is, and
`infer/reachability.py` works that out.
"""

import posixpath
import re
from collections import deque
from collections.abc import Iterator
from functools import cache

from envvars_core.scan.languages.python.declared import Declared
from envvars_core.scan.languages.python.shipped import Shipped
from envvars_core.scan.languages.python.uses import Imports
from envvars_core.scan.project.layout import Layout
from envvars_core.scan.project.modules import place_of
from envvars_core.scan.project.named_files import Action, named_files
from envvars_core.scan.project.roles import Role
from envvars_core.scan.source.masking import mask

#: The scripts that build tools look for without being told.
_SCRIPTS = ("setup.py", "hatch_build.py", "pdm_build.py", "conanfile.py")
#: The same for extension-helpers, which looks inside the packages.
_HELPERS_SCRIPT = "setup_package.py"
_BUILD_TOOL = re.compile(
    r"^\s*(?:from|import) .*\b(?:setuptools|distutils|skbuild|hatchling|conans?)\b", re.M
)
_BUILD_CALL = re.compile(r"\b(?:setup|[cC]onfiguration)\s*\(|\b(?:BuildHookInterface|ConanFile)\b")


def assign_build_roles(layout: Layout) -> None:
    """Give shipped code and build code their roles, and note the shipped modules that the build loads."""
    _Build(layout).assign()


class _Build:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._sources = layout.sources
        self._modules = layout.modules
        self._roles = layout.roles
        self._imports = Imports(layout)
        self._shipped = Shipped(layout, self._imports)
        self._named_by = cache(self._find_named_by)

    def assign(self) -> None:
        for project in sorted(self._layout.projects):
            self._read_manifests(project and project + "/")
        for path in (path for name in _SCRIPTS for path in self._layout.files.named(name)):
            if self._roles[path].phase == "run" and self._is_build_script(path):
                self._layout.build_scripts[path] = f"{posixpath.basename(path)} is a build script"
        for path in self._layout.files.named(_HELPERS_SCRIPT):
            if self._roles[path].phase == "run" and self._sources.holds(path, "get_extensions"):
                self._layout.build_scripts[path] = "extension-helpers runs it"
        self._shipped.follow_imports()
        self._walk()
        self._shipped.finish()

    def _read_manifests(self, project: str) -> None:
        declared = Declared()
        readers = {
            "pyproject.toml": declared.read_pyproject,
            "setup.cfg": declared.read_setup_cfg,
            "setup.py": declared.read_setup_py,
        }
        for name, read in readers.items():
            if (path := project + name) in self._roles and self._roles[path].phase == "run":
                read(self._sources.text(path))
                self._install_named(path)
        self._shipped.declare(project, declared)
        scripts = [posixpath.normpath(project + written) for written in declared.build_files]
        for module in declared.build_modules:
            scripts += self._imports.files([module], f"{project}pyproject.toml")[:1]
        for script in scripts:
            self._layout.build_scripts[script] = f"the project in {project or './'} is built with it"

    def _install_named(self, script: str) -> None:
        """`scripts=["bin/app.py"]` and `Extension("app", ["tools/app.c"])`."""
        for path, action in self._named_by(script) if script.endswith(".py") else ():
            if action is Action.INSTALLS and path.lower().endswith(".py"):
                self._shipped.install_script(path, f"{script} installs it")
            elif action is Action.INSTALLS:
                self._layout.install_if_product(path, f"{script} compiles it")

    def _find_named_by(self, script: str) -> list[tuple[str, Action]]:
        return list(named_files(self._sources.text(script), script, self._layout.files))

    def _is_build_script(self, path: str) -> bool:
        """Elsewhere than at a project's root, `setup.py` may be an ordinary module."""
        folder = posixpath.dirname(path)
        code = mask(self._sources.text(path))[0]
        if _BUILD_TOOL.search(code) and _BUILD_CALL.search(code):
            return True
        if self._modules.top_package(folder) is not None or self._layout.is_installed(folder):
            return False
        return not folder or (folder in self._layout.projects and not self._is_imported(path))

    def _is_imported(self, path: str) -> bool:
        word = frozenset({posixpath.basename(place_of(path))})
        others = (other for paths in self._modules.files.values() for other in paths)
        shipped = (other for other in others if self._roles[other].phase == "run")
        return any(path in self._imports.likely(other, word) for other in shipped)

    def _walk(self) -> None:
        layout = self._layout
        named = [(path, why) for path, why in layout.named_by_build.items() if path not in self._shipped]
        pending, seen = deque([*layout.build_scripts.items(), *named]), set()
        while pending:
            path, reason = pending.popleft()
            if path in seen or not self._may_be_build_code(path):
                continue
            seen.add(path)
            self._imports.note_path_edits(path)
            if path in self._shipped:
                layout.loaded_by_build[path] = reason
                pending += ((file, f"{path} imports it") for file in self._imports.of(path, at_import=True))
            else:
                self._mark_as_build(path, reason)
                pending += self._used_by(path)

    def _may_be_build_code(self, path: str) -> bool:
        is_module = path in self._modules.files.get(place_of(path), ())
        return is_module and self._roles[path].phase not in ("test", "docs")

    def _used_by(self, script: str) -> Iterator[tuple[str, str]]:
        yield from ((path, f"{script} imports it") for path in self._imports.of(script))
        for path, action in self._named_by(script):
            is_python = path.lower().endswith(".py") and not path.endswith("/__init__.py")
            if is_python and (
                action is Action.RUNS or (action is Action.UNKNOWN and path not in self._shipped)
            ):
                yield path, f"{script} runs it"

    def _mark_as_build(self, path: str, reason: str) -> None:
        package = self._modules.top_package(posixpath.dirname(path))
        files = list(self._layout.under(package)) if package and self._roles[path].phase == "run" else []
        # With Bazel, a package's own `setup.py` lies inside it.
        is_own = package in self._layout.projects
        is_whole = files and not is_own and not any(file in self._shipped for file in files)
        for other in files if is_whole else ():
            if self._roles[other].phase != "run":
                continue
            if self._sources.holds(other, "__main__"):
                # The walk corrects this if it comes to the script.
                self._roles[other] = Role("dev", f"it is a script in {package}/ that the build does not use")
            else:
                self._roles[other] = Role("build", f"{package}/ is a package that only the build uses")
        self._roles[path] = Role("build", reason)
