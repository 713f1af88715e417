import datetime
import json
import subprocess
import sys

import pytest

CONTRACT = {
    *("backend", "index", "name", "total_global_memory", "max_shared_memory_per_block", "l2_cache_size"),
    *("multi_processor_count", "warp_size", "max_threads_per_block", "max_thread_dimensions"),
    *("max_clock_rate", "compute_version", "driver_version"),
}


def devices(*arguments):
    command = [sys.executable, "-m", "envvars_core.cli", "devices", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def test_json_accounts_for_every_backend_and_gives_every_device_the_same_keys(stand_in):
    stand_in("cuda")
    result = devices("--format", "json")
    report = json.loads(result.stdout)
    assert (result.returncode, result.stderr, report["schema"]) == (0, "", 1)
    found = {device["backend"] for device in report["devices"]}
    assert found | set(report["unavailable"]) == {"cuda", "rocm", "opencl", "sycl", "metal", "cpu"}
    (keys,) = {tuple(device) for device in report["devices"]}
    assert set(keys) >= CONTRACT


def test_text_gives_units_exact_bytes_and_reasons(stand_in):
    stand_in("cuda")
    result = devices("--backend", "cuda,metal", "--backend", "cpu")
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[0] == "cuda 0: Stand-in A"
    assert "Memory 80 GiB (85,899,345,920 bytes)" in lines
    assert any(line.startswith("cpu 0: ") for line in lines)
    assert lines[-2:] == ["Unavailable", "metal: needs macOS"]


def test_snapshot_is_the_json_output_with_its_date(tmp_path):
    path = tmp_path / "devices.json"
    result = devices("--backend", "cpu", "--format", "json", "--save", path)
    assert path.read_text() == result.stdout
    assert datetime.date.fromisoformat(json.loads(result.stdout)["date"])
    assert result.stderr == f"Saved 1 device to {path}\n"


def test_saving_where_the_gpu_is_gone_keeps_the_snapshot(stand_in, tmp_path):
    path = tmp_path / "devices.json"
    stand_in("cuda")
    devices("--backend", "cuda", "--save", path)
    before = path.read_text()
    stand_in("cuda", "no-device")
    refused = devices("--backend", "cuda", "--save", path)
    assert (refused.returncode, path.read_text()) == (2, before)
    assert "--force" in refused.stderr
    assert devices("--backend", "cuda", "--save", path, "--force").returncode == 0
    assert json.loads(path.read_text())["devices"] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--backend", "gpu"], "unknown backend 'gpu'"),
        (["--timeout", "0"], "time limit"),
        (["--force"], "without --save"),
        (["--backend", "cpu", "--save", "no/such/folder.json"], "cannot be written"),
    ],
)
def test_bad_usage_is_status_2_with_a_message(arguments, message):
    result = devices(*arguments)
    assert result.returncode == 2
    assert message in result.stderr
    assert "Traceback" not in result.stderr
