"""Any vendor's devices, through pyopencl.

Each installed driver is a "platform". Devices are numbered across them, and a broken platform does
not hide the others' devices.
"""

from collections.abc import Iterator
from typing import Any

from envvars_core.devices.backends.common import Queries, Unavailable, attempt, load_library

NO_DRIVER = "no OpenCL driver was found; install your device's, or PoCL to use the CPU"


def find_devices() -> Iterator[Queries]:
    cl = load_library("pyopencl", package="pyopencl", extra="opencl")
    try:
        platforms = cl.get_platforms()
    except cl.Error as error:
        raise Unavailable(NO_DRIVER) from error
    if not platforms:
        raise Unavailable(NO_DRIVER)

    listings = [attempt(platform.get_devices) for platform in platforms]
    for devices in listings:
        for device in devices or ():
            yield _queries(cl, device)
    if None in listings:
        raise Unavailable("an OpenCL driver failed to list its devices; `clinfo` shows which")
    if not any(listings):
        raise Unavailable("the OpenCL drivers see no device; check `clinfo`")


def _queries(cl: Any, device: Any) -> Queries:
    def extension(name: str) -> Any:
        """A property of one vendor's extension, which the other vendors' devices refuse."""
        return attempt(lambda: getattr(device, name))

    def device_type() -> str | None:
        kinds = {
            "GPU": cl.device_type.GPU,
            "CPU": cl.device_type.CPU,
            "accelerator": cl.device_type.ACCELERATOR,
        }
        return next((name for name, bit in kinds.items() if device.type & bit), None)

    def architecture() -> str | None:
        if major := extension("compute_capability_major_nv"):
            return f"sm_{major}{device.compute_capability_minor_nv}"
        # AMD's driver gives the architecture as the name, and the product as the board's name.
        return device.name.partition(":")[0] if device.name.startswith("gfx") else None

    return {
        "name": lambda: extension("board_name_amd") or device.name,
        "device_type": device_type,
        "vendor": lambda: device.vendor,
        "architecture": architecture,
        # The standard fixes the form: "OpenCL 3.0 anything".
        "compute_version": lambda: device.version.split()[1],
        "total_global_memory": lambda: device.global_mem_size,
        "unified_memory": lambda: bool(device.host_unified_memory),
        "l2_cache_size": lambda: device.global_mem_cache_size,
        "multi_processor_count": lambda: device.max_compute_units,
        "max_clock_rate": lambda: device.max_clock_frequency * 1000,
        "warp_size": lambda: extension("warp_size_nv") or extension("wavefront_width_amd"),
        "max_threads_per_block": lambda: device.max_work_group_size,
        "max_thread_dimensions": lambda: device.max_work_item_sizes,
        "max_shared_memory_per_block": lambda: device.local_mem_size,
        "platform": lambda: device.platform.name,
        "driver_version": lambda: device.driver_version,
    }
