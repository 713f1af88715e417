"""The `device-properties` directive: its settings, and its hooks into the build."""

from sphinx.application import Sphinx


def setup(app: Sphinx) -> None:
    """Register the settings."""
    app.add_config_value("envvars_devices_timeout", 20, "", types=(int, float))
