"""Which devices a directive shows, and whether they come from this machine or from a snapshot.

One table never mixes the two: a builder's own CPU beside a snapshot's GPU would describe a machine
that does not exist.
"""

import datetime
from dataclasses import dataclass
from typing import Literal

from sphinx.environment import BuildEnvironment

from envvars_core.devices.model import BACKENDS, Backend, Device, DeviceReport
from envvars_core.devices.snapshot import load_snapshot
from envvars_core.errors import EnvvarsError
from sphinx_envvars.devices.live import live_devices

SOURCES = ("auto", "live", "snapshot", "fallback")


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Everything that a table depends on: the page is read again when this changes."""

    devices: tuple[Device, ...]
    #: The backends that the page named and that have nothing to show, each with why, if known.
    absent: tuple[tuple[Backend, str | None], ...] = ()
    #: Where the devices were looked for. "nowhere" is a build that wants snapshots, on a page with none.
    origin: Literal["live", "snapshot", "nowhere"]
    date: datetime.date | None = None

    @property
    def backends(self) -> tuple[Backend, ...]:
        return DeviceReport(devices=self.devices).backends


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a directive asks for. An empty filter lets everything through."""

    backends: tuple[Backend, ...]
    indexes: tuple[int, ...]
    #: Relative to the source folder.
    snapshot: str | None

    def select(self, env: BuildEnvironment) -> Selection:
        source = env.config.envvars_devices_source
        if source not in SOURCES:
            raise EnvvarsError(f"envvars_devices_source is {source!r}: choose from {', '.join(SOURCES)}")
        if self.snapshot is None and source == "snapshot":
            return Selection(devices=(), origin="nowhere")
        if self.snapshot is None or source == "live":
            return self._filter(live_devices(env, self.backends or BACKENDS), "live")

        saved = self._filter(load_snapshot(env.srcdir / self.snapshot, shown_as=self.snapshot), "snapshot")
        if source == "fallback":
            live = self._filter(live_devices(env, self.backends or BACKENDS), "live")
            # Having a device is not enough: every builder has a CPU.
            if set(live.backends) >= set(saved.backends):
                return live
        return saved

    def _filter(self, report: DeviceReport, origin: Literal["live", "snapshot"]) -> Selection:
        devices = tuple(
            device
            for backend in self.backends or report.backends
            for device in report.devices
            if device.backend == backend and (not self.indexes or device.index in self.indexes)
        )
        shown = {device.backend for device in devices}
        absent = tuple((name, self._why(name, report)) for name in self.backends if name not in shown)
        return Selection(devices=devices, absent=absent, origin=origin, date=report.date)

    def _why(self, backend: Backend, report: DeviceReport) -> str | None:
        if backend in report.backends:
            return f"none has index {' or '.join(map(str, self.indexes))}; check :device:"
        return report.unavailable.get(backend)
