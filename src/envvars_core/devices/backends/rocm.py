"""AMD GPUs, through hip-python.

There is no bandwidth here. The transfers per cycle of the reported memory clock depend on the kind
of memory, which HIP does not tell: CUDA's formula gives half of an MI300's published figure.
"""

import platform
from collections.abc import Iterator
from typing import Any

from envvars_core.devices.backends.common import Queries, Unavailable, load_library, unwrap


def find_devices() -> Iterator[Queries]:
    needs = None if (platform.system(), platform.machine()) == ("Linux", "x86_64") else "x86-64 Linux"
    hip = load_library("hip", package="hip-python", extra="rocm", needs=needs)
    if not hasattr(hip, "hip"):
        raise Unavailable("hip-python is only a placeholder here; install version 7 or later on x86-64 Linux")
    runtime = hip.hip
    try:
        status, count = runtime.hipGetDeviceCount()
    except RuntimeError as error:
        raise Unavailable(
            "no ROCm driver was found; install ROCm, and put its lib folder on LD_LIBRARY_PATH"
        ) from error

    if status not in (0, runtime.hipError_t.hipErrorNoDevice):
        raise Unavailable(f"the ROCm driver failed to start with {status.name}; check `rocminfo`")
    if status != 0 or not count:
        raise Unavailable("the ROCm driver sees no device; check `rocminfo` and HIP_VISIBLE_DEVICES")
    for ordinal in range(count):
        yield _queries(runtime, ordinal)


def _queries(runtime: Any, ordinal: int) -> Queries:
    def attribute(name: str) -> int:
        member = getattr(runtime.hipDeviceAttribute_t, f"hipDeviceAttribute{name}")
        return int(unwrap(runtime.hipDeviceGetAttribute(member, ordinal)))

    def architecture() -> str:
        # Fields are bytes up to hip-python 7, and text since. Features follow: "gfx90a:xnack-".
        target = _device_record(runtime, ordinal).gcnArchName
        return (target.decode() if isinstance(target, bytes) else str(target)).partition(":")[0]

    def compute_version() -> str | None:
        major = attribute("ComputeCapabilityMajor")
        return f"{major}.{attribute('ComputeCapabilityMinor')}" if major else None

    def driver_version() -> str | None:
        major, rest = divmod(unwrap(runtime.hipDriverGetVersion()), 10_000_000)
        return f"{major}.{rest // 100_000}.{rest % 100_000}" if major else None

    return {
        "name": lambda: bytes(unwrap(runtime.hipDeviceGetName(256, ordinal))),
        "device_type": lambda: "GPU",
        "vendor": lambda: "AMD",
        "architecture": architecture,
        "compute_version": compute_version,
        "total_global_memory": lambda: unwrap(runtime.hipDeviceTotalMem(ordinal)),
        "unified_memory": lambda: bool(attribute("Integrated")),
        "memory_bus_width": lambda: attribute("MemoryBusWidth"),
        "memory_clock_rate": lambda: attribute("MemoryClockRate"),
        "l2_cache_size": lambda: attribute("L2CacheSize"),
        "multi_processor_count": lambda: attribute("MultiprocessorCount"),
        "max_clock_rate": lambda: attribute("ClockRate"),
        "warp_size": lambda: attribute("WarpSize"),
        "max_threads_per_block": lambda: attribute("MaxThreadsPerBlock"),
        "max_thread_dimensions": lambda: [attribute(f"MaxBlockDim{axis}") for axis in "XYZ"],
        "max_shared_memory_per_block": lambda: attribute("MaxSharedMemoryPerBlock"),
        "driver_version": driver_version,
    }


def _device_record(runtime: Any, ordinal: int) -> Any:
    try:
        return unwrap(runtime.hipGetDeviceProperties(ordinal))
    except TypeError:
        # Up to hip-python 7, the caller supplies the record.
        record = runtime.hipDeviceProp_t()
        return unwrap((*runtime.hipGetDeviceProperties(record, ordinal), record))
