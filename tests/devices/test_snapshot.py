import datetime
import json
from dataclasses import fields
from pathlib import Path

import pytest

from envvars_core.devices.model import Device, DeviceReport
from envvars_core.devices.properties import NAME, PROPERTIES, parse_properties
from envvars_core.devices.snapshot import load_snapshot, save_snapshot, to_json
from envvars_core.errors import EnvvarsError

GPU = Device(backend="cuda", index=0, name="Made-up™", max_thread_dimensions=(4, 2, 1), unified_memory=False)
CPU = Device(backend="cpu", index=0)
REPORT = DeviceReport(
    devices=(GPU, CPU), unavailable={"metal": "needs macOS"}, date=datetime.date(2025, 3, 1)
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "devices.json"


def test_saved_report_reads_back_the_same(path):
    save_snapshot(path, REPORT)
    assert load_snapshot(path) == REPORT
    assert [file.name for file in path.parent.iterdir()] == ["devices.json"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_snapshot_saved_on_windows_reads_the_same(path, encoding):
    path.write_text(to_json(REPORT).replace("\\u2122", "™"), encoding=encoding, newline="\r\n")
    assert load_snapshot(path) == REPORT


def test_missing_keys_are_none_and_later_additions_are_passed_over(path):
    path.write_text('{"schema": 1, "devices": [{"backend": "cpu", "index": 0, "tensor_cores": 4}]}')
    assert load_snapshot(path) == DeviceReport(devices=(CPU,))


def test_control_characters_do_not_survive_reading(path):
    path.write_text(
        json.dumps({"schema": 1, "devices": [{"backend": "cpu", "index": 0, "name": "a\n\0\ud800b"}]})
    )
    assert load_snapshot(path).devices[0].name == "a b"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", r"devices.json:1:1: the snapshot is not valid JSON"),
        (b'{\n"schema": 1,\n<<<<<<< HEAD', r"devices.json:3:1: the snapshot is not valid JSON"),
        (b'{"name": "\xe9"}', "not JSON text in UTF-8"),
        pytest.param(b"[" * 200_000, "not (valid )?JSON", id="deep"),
        (b"[]", "not a device snapshot"),
        (b'{"schema": true, "devices": []}', "not a device snapshot"),
        (b'{"schema": 2}', "schema 2, newer than .*\n  help: upgrade sphinx-envvars"),
        (b'{"schema": 1, "variables": []}', "missing required field `devices`"),
        (
            b'{"schema": 1, "devices": [{"backend": "tpu", "index": 0}]}',
            r"'tpu' - at `\$.devices\[0\].backend`",
        ),
        (b'{"schema": 1, "devices": [{"backend": "cpu", "index": 0, "warp_size": "32"}]}', "warp_size"),
        (b'{"schema": 1, "devices": [{"backend": "cpu", "index": 0, "l2_cache_size": -1}]}', "l2_cache_size"),
        (b'{"schema": 1, "devices": [], "date": "yesterday"}', "date"),
    ],
)
def test_bad_snapshot_gets_a_clear_error(path, content, message):
    path.write_bytes(content)
    with pytest.raises(EnvvarsError, match=message) as raised:
        load_snapshot(path)
    assert str(raised.value).startswith(str(path))
    assert "help:" in str(raised.value)


@pytest.mark.parametrize("devices", [(), (CPU,)])
def test_gpu_snapshot_is_replaced_by_one_without_it_only_by_force(path, devices):
    save_snapshot(path, REPORT)
    with pytest.raises(EnvvarsError, match=r"not replaced: it has cuda .*\n.*--force"):
        save_snapshot(path, DeviceReport(devices=devices))
    assert load_snapshot(path) == REPORT
    save_snapshot(path, DeviceReport(devices=devices), force=True)
    assert load_snapshot(path).devices == devices


@pytest.mark.parametrize("content", ["[project]\n", '{"schema": 2}'])
def test_file_that_is_not_a_readable_snapshot_is_left_alone(path, content):
    path.write_text(content)
    with pytest.raises(EnvvarsError, match="left as it is"):
        save_snapshot(path, REPORT)
    assert path.read_text() == content


@pytest.mark.parametrize("content", ["", to_json(DeviceReport(devices=(CPU,)))])
def test_file_that_loses_nothing_is_replaced(path, content):
    path.write_text(content)
    save_snapshot(path, REPORT)
    assert load_snapshot(path) == REPORT


def test_folder_is_never_replaced(tmp_path):
    with pytest.raises(EnvvarsError, match="not a regular file"):
        save_snapshot(tmp_path, REPORT, force=True)


def test_every_field_is_explained():
    explained = [prop.key for prop in (NAME, *PROPERTIES)]
    assert ["backend", "index", *explained] == [field.name for field in fields(Device)]


@pytest.mark.parametrize(
    ("key", "value", "shown"),
    [
        ("l2_cache_size", 512, ("512 bytes", None)),
        ("l2_cache_size", 100 * 1024, ("100 KiB", "102,400 bytes")),
        ("l2_cache_size", 1536, ("1.5 KiB", "1,536 bytes")),
        ("l2_cache_size", 2**30 - 1, ("1 GiB", "1,073,741,823 bytes")),
        ("max_clock_rate", 1_755_000, ("1755 MHz", None)),
        ("memory_bandwidth", 2048 * 10**9, ("2.05 TB/s", None)),
        ("unified_memory", False, ("no", None)),
    ],
)
def test_values_are_shown_in_readable_units(key, value, shown):
    (prop,) = parse_properties([key])
    assert prop.show(Device(backend="cpu", index=0, **{key: value})) == shown


def test_manual_lists_every_property():
    manual = (Path(__file__).parents[2] / "docs/devices.md").read_text("utf-8")
    assert [prop.key for prop in (NAME, *PROPERTIES) if f"| `{prop.key}` |" not in manual] == []
