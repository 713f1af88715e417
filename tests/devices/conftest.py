import importlib.util
import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

DRIVERS = Path(__file__).parent / "drivers"
STAND_INS = {"cuda": ("cuda", "libcuda.so.1"), "rocm": ("hip", "libamdhip64.so")}


@pytest.fixture(scope="session")
def require():
    """Skip for want of a tool or library, except in CI, where a skip would hide a missing check."""

    def check(*, module=None, program=None):
        if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
            pytest.skip("needs x86-64 Linux")
        if not (importlib.util.find_spec(module) if module else shutil.which(program)):
            give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            give_up(f"needs {module or program}")

    return check


@pytest.fixture(scope="session")
def driver_folder(require, tmp_path_factory):
    require(program="gcc")
    folder = tmp_path_factory.mktemp("drivers")
    for backend, (_, library) in STAND_INS.items():
        command = ["gcc", "-shared", "-fPIC", "-o", folder / library, DRIVERS / f"{backend}.c"]
        subprocess.run(command, check=True)
    return folder


@pytest.fixture
def stand_in(require, driver_folder, monkeypatch, tmp_path):
    """Put stand-in drivers under the real bindings. Returns a function that gives their log."""
    log = tmp_path / "driver.log"
    log.touch()

    def install(backend, mode="two-devices"):
        require(module=STAND_INS[backend][0])
        monkeypatch.setenv("LD_LIBRARY_PATH", str(driver_folder))
        monkeypatch.setenv("STAND_IN_MODE", mode)
        monkeypatch.setenv("STAND_IN_LOG", str(log))
        return lambda: log.read_text().split()[::2]

    return install


@pytest.fixture
def fake_library(monkeypatch, tmp_path):
    """Give the child process a module of this name and source, in place of any installed one."""
    folder = tmp_path / "libraries"
    folder.mkdir()

    def install(name, source):
        (folder / f"{name}.py").write_text(source)
        monkeypatch.setenv("PYTHONPATH", str(folder))

    return install
