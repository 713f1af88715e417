import enum
import os
from dataclasses import dataclass, field

#: The kind of device that runs the kernels.
BACKEND = os.environ.get("EMBER_BACKEND", "cuda")


class Precision(enum.Enum):
    HALF = "half"
    SINGLE = "single"
    DOUBLE = "double"


@dataclass
class LaunchConfig:
    """How a kernel is started."""

    #: Threads that work together and share fast memory.
    block_size: int = 256
    #: The width of floating-point numbers.
    precision: Precision = Precision.SINGLE
    #: Wait for the device after each kernel, so that an error is raised where it happens.
    device_sync: bool = False
    #: Where compiled kernels are kept.
    cache_dir: str = field(default_factory=lambda: os.environ.get("EMBER_CACHE_DIR", "~/.cache/ember"))


def log_level(component: str) -> str:
    if os.environ.get("EMBER_VERBOSE"):
        return "debug"
    return os.environ.get(f"EMBER_LOG_{component.upper()}", "warning")
