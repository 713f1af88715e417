"""The `device-properties` directive: its settings, and its hooks into the build."""

from pathlib import Path

from sphinx.application import Sphinx

from envvars_core.devices.query import DEFAULT_TIMEOUT
from sphinx_envvars.devices import live, variables
from sphinx_envvars.devices.directive import DeviceProperties

STYLESHEET = "envvars-devices.css"


def _add_stylesheet(app: Sphinx) -> None:
    if app.builder.format == "html":
        # First in the list, so that a project's own file of that name wins.
        app.config.html_static_path = [str(Path(__file__).parent / "static"), *app.config.html_static_path]
        app.add_css_file(STYLESHEET)


def setup(app: Sphinx) -> None:
    # Neither forces a rebuild: a page is read again if they change the devices that it shows.
    app.add_config_value("envvars_devices_source", "auto", "", types=(str,))
    app.add_config_value("envvars_devices_timeout", DEFAULT_TIMEOUT, "", types=(int, float))
    app.add_directive("device-properties", DeviceProperties)
    app.connect("builder-inited", _add_stylesheet)
    live.setup(app)
    variables.setup(app)
