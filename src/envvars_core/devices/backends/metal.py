"""The GPUs of a Mac, through PyObjC, where an Objective-C property is a method.

Metal tells no clock or core count, and a warp size only for a compiled kernel.
"""

import sys
from collections.abc import Iterator
from typing import Any

from envvars_core.devices.backends.common import Queries, Unavailable, load_library


def find_devices() -> Iterator[Queries]:
    needs = None if sys.platform == "darwin" else "macOS"
    metal = load_library("Metal", package="pyobjc-framework-Metal", extra="metal", needs=needs)
    devices = metal.MTLCopyAllDevices()
    if not devices:
        raise Unavailable("Metal sees no device; in a virtual machine, turn on graphics acceleration")
    for device in devices:
        yield _queries(device)


def _queries(device: Any) -> Queries:
    def dimensions() -> list[int]:
        size = device.maxThreadsPerThreadgroup()
        return [size.width, size.height, size.depth]

    return {
        "name": lambda: device.name(),
        "device_type": lambda: "GPU",
        "architecture": lambda: device.architecture().name(),
        "total_global_memory": lambda: device.recommendedMaxWorkingSetSize(),
        "unified_memory": lambda: bool(device.hasUnifiedMemory()),
        "max_threads_per_block": lambda: device.maxThreadsPerThreadgroup().width,
        "max_thread_dimensions": dimensions,
        "max_shared_memory_per_block": lambda: device.maxThreadgroupMemoryLength(),
    }
