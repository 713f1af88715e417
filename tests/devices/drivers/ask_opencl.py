"""Print what the first OpenCL device tells through the C API: a second opinion, with no binding.

Usage: ask_opencl.py PATH_OF_LIBOPENCL
"""

import ctypes
import json
import sys

ALL_DEVICE_TYPES = ctypes.c_uint64(0xFFFFFFFF)

opencl = ctypes.CDLL(sys.argv[1])
platform, device = ctypes.c_void_p(), ctypes.c_void_p()
assert opencl.clGetPlatformIDs(1, ctypes.byref(platform), None) == 0
assert opencl.clGetDeviceIDs(platform, ALL_DEVICE_TYPES, 1, ctypes.byref(device), None) == 0


def ask(number, kind):
    value = kind()
    size = ctypes.c_size_t(ctypes.sizeof(value))
    assert opencl.clGetDeviceInfo(device, number, size, ctypes.byref(value), None) == 0
    return value


answers = {
    "multi_processor_count": ask(0x1002, ctypes.c_uint32).value,
    "max_threads_per_block": ask(0x1004, ctypes.c_size_t).value,
    "max_thread_dimensions": list(ask(0x1005, ctypes.c_size_t * 3)),
    "megahertz": ask(0x100C, ctypes.c_uint32).value,
    "l2_cache_size": ask(0x101E, ctypes.c_uint64).value or None,
    "total_global_memory": ask(0x101F, ctypes.c_uint64).value,
    "max_shared_memory_per_block": ask(0x1023, ctypes.c_uint64).value,
    "name": " ".join(ask(0x102B, ctypes.c_char * 1024).value.decode().split()),
    "driver_version": ask(0x102D, ctypes.c_char * 1024).value.decode(),
}
print(json.dumps(answers))
