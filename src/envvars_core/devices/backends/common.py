"""What the backends share.

A backend's `find_devices()` yields, for each device, a function per property rather than a value.
That lets one place turn a failed query into None, and no backend needs a `try` per property.
"""

import importlib
from collections.abc import Callable, Mapping
from typing import Any

Queries = Mapping[str, Callable[[], object]]


class Unavailable(Exception):
    """A backend cannot list its devices.

    The message is "reason; remedy". It ends up in snapshots and on pages, so it never quotes a
    library's own message, which may hold paths and values of the environment.
    """


def load_library(module: str, *, package: str, extra: str, needs: str | None = None) -> Any:
    """Import a device library. `needs` names the systems it exists for, when this is not one."""
    try:
        return importlib.import_module(module)
    except Exception as error:
        if needs:
            raise Unavailable(f"needs {needs}") from error
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            raise Unavailable(
                f"{package} is not installed; install it, or sphinx-envvars with its `{extra}` extra"
            ) from error
        raise Unavailable(
            f'{package} is installed but cannot be loaded; `python -c "import {module}"` shows why'
        ) from error


def attempt(query: Callable[[], object]) -> Any:
    """The query's result, or None if it fails: each library has exceptions of its own."""
    try:
        return query()
    except Exception:
        return None


def unwrap(result: tuple[Any, Any]) -> Any:
    """The value of a call that returns `(status, value)`, as CUDA's and HIP's do."""
    status, value = result
    if status != 0:
        raise RuntimeError(status.name)
    return value
