"""SYCL devices, through Intel's dpctl.

dpctl lists a device once for each driver that reaches it, so the platform tells them apart.
"""

import importlib
import platform
from collections.abc import Iterator
from typing import Any

from envvars_core.devices.backends.common import Queries, Unavailable, load_library

SYSTEMS = {("Linux", "x86_64"), ("Windows", "AMD64")}


def find_devices() -> Iterator[Queries]:
    needs = None if (platform.system(), platform.machine()) in SYSTEMS else "x86-64 Linux or Windows"
    dpctl = load_library("dpctl", package="dpctl", extra="sycl", needs=needs)
    devices = dpctl.get_devices()
    if not devices:
        raise Unavailable(
            "SYCL sees no device; install your device's driver, "
            "and check OCL_ICD_FILENAMES and ONEAPI_DEVICE_SELECTOR"
        )
    for device in devices:
        yield _queries(device)


def _queries(device: Any) -> Queries:
    def device_type() -> str | None:
        kinds = {"GPU": device.is_gpu, "CPU": device.is_cpu, "accelerator": device.is_accelerator}
        return next((name for name, matches in kinds.items() if matches), None)

    def warp_size() -> object:
        # Where there are several, the compiler picks one for each kernel: none is the device's.
        sizes = device.sub_group_sizes
        return sizes[0] if len(sizes) == 1 else None

    def bandwidth() -> object:
        return importlib.import_module("dpctl.utils").intel_device_info(device).get("max_mem_bandwidth")

    return {
        "name": lambda: device.name,
        "device_type": device_type,
        "vendor": lambda: device.vendor,
        "total_global_memory": lambda: device.global_mem_size,
        "unified_memory": lambda: True if device.is_cpu else None,
        "memory_bandwidth": bandwidth,
        "l2_cache_size": lambda: device.global_mem_cache_size,
        "multi_processor_count": lambda: device.max_compute_units,
        "max_clock_rate": lambda: device.max_clock_frequency * 1000,
        "warp_size": warp_size,
        "max_threads_per_block": lambda: device.max_work_group_size,
        "max_thread_dimensions": lambda: device.max_work_item_sizes3d,
        "max_shared_memory_per_block": lambda: device.local_mem_size,
        "platform": lambda: device.sycl_platform.name,
        "driver_version": lambda: device.driver_version,
    }
