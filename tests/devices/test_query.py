import subprocess
import sys

import pytest

from envvars_core.devices.backends.common import Unavailable, load_library
from envvars_core.devices.query import list_devices
from envvars_core.errors import EnvvarsError


@pytest.mark.parametrize("pythonpath", ["", ".", ":elsewhere", "./"])
def test_child_imports_nothing_from_the_current_folder(project, monkeypatch, pythonpath):
    trap = "open('imported', 'w')"
    root = project({f"{name}.py": trap for name in ("Metal", "msgspec", "platform", "sitecustomize")})
    monkeypatch.chdir(root)
    monkeypatch.setenv("PYTHONPATH", pythonpath)
    assert "cpu" in list_devices(["metal", "cpu"]).backends
    assert not (root / "imported").exists()


def test_caller_loads_no_device_library():
    script = (
        "import sys; from envvars_core.devices.query import list_devices; list_devices();"
        "print({'cuda', 'hip', 'pyopencl', 'dpctl', 'Metal'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_missing_library_names_its_extra():
    with pytest.raises(Unavailable, match=r"^gpu-lib is not installed; .* `gpu` extra"):
        load_library("no_such_library.driver", package="gpu-lib", extra="gpu")


def test_library_with_a_missing_dependency_is_not_called_missing(fake_library):
    fake_library("pyopencl", "import no_such_dependency")
    assert (
        list_devices(["opencl"])
        .unavailable["opencl"]
        .startswith("pyopencl is installed but cannot be loaded;")
    )


def test_placeholder_release_of_hip_python_is_recognised(fake_library):
    fake_library("hip", "")
    assert "placeholder" in list_devices(["rocm"]).unavailable["rocm"]


def test_library_message_is_never_quoted(fake_library):
    fake_library("dpctl", "def get_devices(): raise OSError('/home/private/lib')")
    reason = list_devices(["sycl"]).unavailable["sycl"]
    assert reason.startswith("its library failed with OSError;")
    assert "private" not in reason


def test_library_warning_does_not_cost_the_device(fake_library, monkeypatch):
    monkeypatch.setenv("PYTHONWARNINGS", "error")
    fake_library("dpctl", "import warnings; warnings.warn('old'); get_devices = lambda: [object()]")
    assert list_devices(["sycl"]).backends == ("sycl",)


def test_backend_named_twice_or_as_a_string_is_asked_once():
    assert len(list_devices(["cpu", "CPU"]).devices) == len(list_devices("cpu").devices) == 1


def test_unknown_backend_lists_the_known_ones():
    with pytest.raises(EnvvarsError, match="unknown backend 'gpu': choose from cuda, rocm"):
        list_devices(["gpu"])


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), float("inf"), "5", None])
def test_impossible_time_limit_is_refused(timeout):
    with pytest.raises(EnvvarsError, match="time limit"):
        list_devices(["cpu"], timeout=timeout)
