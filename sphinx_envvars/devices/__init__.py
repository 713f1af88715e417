"""The `device-properties` directive: its settings, and its hooks into the build."""

from sphinx.application import Sphinx

from envvars_core.devices.query import DEFAULT_TIMEOUT
from sphinx_envvars.devices import live
from sphinx_envvars.devices.directive import DeviceProperties


def setup(app: Sphinx) -> None:
    # Neither forces a rebuild: a page is read again if they change the devices that it shows.
    app.add_config_value("envvars_devices_source", "auto", "", types=(str,))
    app.add_config_value("envvars_devices_timeout", DEFAULT_TIMEOUT, "", types=(int, float))
    app.add_directive("device-properties", DeviceProperties)
    app.add_css_file("envvars-devices.css")
    live.setup(app)
