"""What no driver here can show: Metal, and GPUs under OpenCL and SYCL. These test our side only."""

import sys
from types import SimpleNamespace

import pytest

from envvars_core.devices.backends.cpu import linux_queries
from envvars_core.devices.child import describe, query_backend
from envvars_core.devices.model import Device


def methods(**results):
    """An object as PyObjC presents it."""
    return SimpleNamespace(**{name: lambda result=result: result for name, result in results.items()})


def test_metal_device_has_no_invented_clock_or_warp(monkeypatch):
    gpu = methods(
        name="Mock GPU",
        architecture=methods(name="mock_g1"),
        recommendedMaxWorkingSetSize=3 * 2**30,
        hasUnifiedMemory=True,
        maxThreadsPerThreadgroup=SimpleNamespace(width=1024, height=512, depth=256),
        maxThreadgroupMemoryLength=32768,
    )
    monkeypatch.setitem(sys.modules, "Metal", methods(MTLCopyAllDevices=[gpu, methods(name="Older GPU")]))
    assert query_backend("metal").devices == (
        Device(
            backend="metal",
            index=0,
            name="Mock GPU",
            device_type="GPU",
            architecture="mock_g1",
            total_global_memory=3 * 2**30,
            unified_memory=True,
            max_threads_per_block=1024,
            max_thread_dimensions=(1024, 512, 256),
            max_shared_memory_per_block=32768,
        ),
        Device(backend="metal", index=1, name="Older GPU", device_type="GPU"),
    )


def test_metal_with_no_device_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "Metal", methods(MTLCopyAllDevices=[]))
    assert query_backend("metal").unavailable["metal"].startswith("Metal sees no device;")


@pytest.mark.skipif(sys.platform == "darwin", reason="Metal is there")
def test_metal_needs_macos():
    assert query_backend("metal").unavailable == {"metal": "needs macOS"}


def test_opencl_uses_vendor_extensions_and_survives_a_broken_platform(monkeypatch):
    nvidia = SimpleNamespace(
        name="Mock N", warp_size_nv=32, compute_capability_major_nv=8, compute_capability_minor_nv=6
    )
    amd = SimpleNamespace(name="gfx90a:xnack-", board_name_amd="Mock A", wavefront_width_amd=64)
    broken = SimpleNamespace(get_devices=lambda: 1 / 0)
    platforms = [methods(get_devices=[nvidia]), broken, methods(get_devices=[amd])]
    monkeypatch.setitem(sys.modules, "pyopencl", methods(get_platforms=platforms))
    report = query_backend("opencl")
    assert report.devices == (
        Device(backend="opencl", index=0, name="Mock N", architecture="sm_86", warp_size=32),
        Device(backend="opencl", index=1, name="Mock A", architecture="gfx90a", warp_size=64),
    )
    assert report.unavailable["opencl"].startswith("an OpenCL driver failed to list its devices;")


@pytest.mark.parametrize(("sizes", "warp_size"), [([32], 32), ([8, 16, 32], None), ([], None)])
def test_sycl_has_a_warp_size_only_where_there_is_one_choice(monkeypatch, sizes, warp_size):
    gpu = SimpleNamespace(sub_group_sizes=sizes, max_clock_frequency=1600, is_cpu=False)
    monkeypatch.setitem(sys.modules, "dpctl", methods(get_devices=[gpu]))
    monkeypatch.setitem(
        sys.modules, "dpctl.utils", SimpleNamespace(intel_device_info=lambda _: {"max_mem_bandwidth": 5})
    )
    assert query_backend("sycl").devices == (
        Device(backend="sycl", index=0, warp_size=warp_size, max_clock_rate=1_600_000, memory_bandwidth=5),
    )


def test_cpu_clock_is_the_top_speed_of_the_fastest_core(project):
    cpus = "sys/devices/system/cpu"
    root = project(
        {
            "proc/cpuinfo": "cpu family\t: 6\nmodel name\t: Mock   CPU \ncpu MHz\t\t: 800.1\n",
            f"{cpus}/cpu0/cpufreq/cpuinfo_max_freq": "2000000\n",
            f"{cpus}/cpu1/cpufreq/cpuinfo_max_freq": "3500000\n",
            f"{cpus}/cpu0/cache/index0/level": "1\n",
            f"{cpus}/cpu0/cache/index2/level": "2\n",
            f"{cpus}/cpu0/cache/index2/size": "1280K\n",
        }
    )
    assert describe("cpu", 0, linux_queries(root)) == Device(
        backend="cpu", index=0, name="Mock CPU", max_clock_rate=3_500_000, l2_cache_size=1280 * 1024
    )


def test_cpu_is_still_listed_where_the_system_tells_nothing(tmp_path):
    assert describe("cpu", 0, linux_queries(tmp_path)) == Device(backend="cpu", index=0)


@pytest.mark.parametrize(
    ("key", "told"),
    [
        ("warp_size", 0),
        ("warp_size", -1),
        ("warp_size", "32"),
        ("total_global_memory", 2**64 - 1),
        ("max_thread_dimensions", [0, 0, 0]),
        ("max_thread_dimensions", []),
        ("name", b"\0\0\0"),
        ("name", "  "),
        ("name", object()),
    ],
)
def test_placeholder_or_nonsense_from_a_driver_is_none(key, told):
    assert describe("cuda", 0, {key: lambda: told}) == Device(backend="cuda", index=0)
