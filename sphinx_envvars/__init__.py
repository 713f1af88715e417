"""The Sphinx extension. All wiring starts here; each module connects its own events."""

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from envvars_core.version import __version__
from sphinx_envvars import devices, inputs, project


def setup(app: Sphinx) -> ExtensionMetadata:
    project.setup(app)
    inputs.setup(app)
    devices.setup(app)
    return {"version": __version__, "env_version": 1, "parallel_read_safe": True, "parallel_write_safe": True}
