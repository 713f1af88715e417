"""`.. device-properties::` in real Sphinx builds."""

import io
import json
import socket
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace, patch_docutils


def snapshot(*devices, **more):
    return json.dumps({"schema": 1, "devices": devices, "date": "2025-03-01", **more})


def gpu(index=0, **more):
    return {"backend": "cuda", "index": index, "name": "Saved GPU", "total_global_memory": 3 * 2**30, **more}


def page(*options):
    return "\n".join(["Devices\n=======\n\n.. device-properties::", *(f"   {line}" for line in options), ""])


@dataclass
class Build:
    folder: Path
    warnings: str = ""
    doctree: nodes.document = None
    read: list = field(default_factory=list)

    @property
    def text(self):
        return self.doctree.astext()

    @property
    def rows(self):
        """Each row's cells, with the explanations left out of the first."""
        return [
            [
                row[0][0].astext(),
                *(" / ".join(line.astext().strip("()") for line in cell) for cell in row[1:]),
            ]
            for row in self.doctree.findall(nodes.row)
        ]


@pytest.fixture
def build(project):
    """Build docs/ with these files added. Calling it again makes an incremental build."""
    root = project({"pyproject.toml": "", "docs/conf.py": "extensions = ['myst_parser', 'sphinx_envvars']"})

    def run(files, builder="html", parallel=0, **settings):
        project({f"docs/{name}": content for name, content in files.items()})
        result, warnings = Build(root / "build" / builder), io.StringIO()
        with patch_docutils(root / "docs"), docutils_namespace():
            folders = root / "docs", root / "docs", result.folder, root / "build" / "doctrees"
            app = Sphinx(*folders, builder, settings, status=None, warning=warnings, parallel=parallel)
            app.connect("env-before-read-docs", lambda _app, _env, pages: result.read.extend(pages))
            app.build()
        result.warnings, result.doctree = warnings.getvalue(), app.env.get_doctree("index")
        return result

    return run


def test_live_devices_stand_side_by_side(build, stand_in):
    stand_in("cuda")
    result = build({"index.rst": page(":backend: cuda", ":properties: total_global_memory, max_clock_rate")})
    assert result.rows == [
        ["Property", "Stand-in A / CUDA device 0", "Stand-in B / CUDA device 1"],
        ["Memory", "80 GiB / 85,899,345,920 bytes", "24 GiB / 25,769,803,776 bytes"],
        ["Clock", "1500 MHz", "not reported"],
    ]
    assert "The memory that all your arrays on the device have to fit in." in result.text
    assert "read live on the machine that built this page" in result.text
    assert result.warnings == ""


def test_page_needs_no_option_and_does_not_name_the_host(build):
    result = build({"index.rst": page()})
    assert "CPU device 0" in result.text
    assert socket.gethostname() not in result.text.split()
    assert result.warnings == ""


def test_snapshot_is_found_beside_the_page_and_dated(build):
    files = {
        "index.rst": "Top\n===\n\n.. toctree::\n\n   sub/gpu\n",
        "sub/gpu.rst": page(":snapshot: a b.json"),
    }
    result = build({**files, "sub/a b.json": snapshot(gpu(uuid="GPU-1234"))}, "text")
    text = (result.folder / "sub/gpu.txt").read_text()
    assert "Saved GPU" in text
    assert "Values are from a snapshot saved on 2025-03-01." in text
    assert "GPU-1234" not in text


def test_snapshot_with_no_date_is_not_given_one(build):
    result = build({"index.rst": page(":snapshot: d.json"), "d.json": snapshot(gpu(), date=None)})
    assert "Values are from an undated snapshot." in result.text


def test_rows_that_no_device_tells_are_left_out(build):
    result = build({"index.rst": page(":snapshot: d.json"), "d.json": snapshot(gpu(), gpu(1, warp_size=32))})
    assert [row[0] for row in result.rows] == ["Property", "Memory", "Warp size"]


def test_device_that_tells_nothing_is_still_shown(build):
    result = build(
        {"index.rst": page(":snapshot: d.json"), "d.json": snapshot({"backend": "cpu", "index": 0})}
    )
    assert result.rows == [["Property", "Unnamed device / CPU device 0"], ["Name", "not reported"]]


def test_identical_devices_share_a_column_and_many_kinds_wrap(build):
    devices = [gpu(0), gpu(1), *(gpu(index, name=f"Kind {index}") for index in (2, 3, 4, 5))]
    result = build({"index.rst": page(":snapshot: d.json"), "d.json": snapshot(*devices)})
    assert [row[1:] for row in result.rows if row[0] == "Property"] == [
        ["Saved GPU / CUDA devices 0, 1", *(f"Kind {index} / CUDA device {index}" for index in (2, 3, 4))],
        ["Kind 5 / CUDA device 5"],
    ]


def test_filters_pick_backends_in_order_and_one_device(build):
    saved = snapshot(
        gpu(0), gpu(1), gpu(1, backend="rocm"), gpu(1, backend="sycl"), unavailable={"metal": "needs macOS"}
    )
    result = build(
        {"index.rst": page(":snapshot: d.json", ":backend: rocm cuda, metal", ":device: 1"), "d.json": saved}
    )
    assert result.rows[0][1:] == ["Saved GPU / ROCm device 1", "Saved GPU / CUDA device 1"]
    assert "No Metal device was found in a snapshot saved on 2025-03-01: needs macOS." in result.text


def test_metal_memory_is_called_a_budget(build):
    result = build({"index.rst": page(":snapshot: d.json"), "d.json": snapshot(gpu(backend="metal"))})
    assert "Memory (Metal): the budget" in result.text


def test_long_name_is_not_broken_in_plain_text(build):
    name = "A Made-up Accelerator With A Long Name"
    result = build({"index.rst": page(":snapshot: d.json"), "d.json": snapshot(gpu(name=name))}, "text")
    assert name in (result.folder / "index.txt").read_text("utf-8")


def test_name_stays_text(build):
    saved = snapshot(gpu(name='<b>*X*</b> -- "y"'))
    result = build({"index.rst": page(":snapshot: d.json"), "d.json": saved})
    assert "&lt;b&gt;*X*&lt;/b&gt; -- &quot;y&quot;" in (result.folder / "index.html").read_text("utf-8")


def test_myst_gives_the_same_nodes_as_rst(build):
    myst = "---\norphan: true\n---\n# Devices\n\n```{device-properties}\n:snapshot: d.json\n:required:\n```\n"
    files = {
        "index.rst": page(":snapshot: d.json", ":required:"),
        "other.md": myst,
        "d.json": snapshot(gpu()),
    }
    result = build(files, "pseudoxml")
    rst, markdown = (
        (result.folder / f"{name}.pseudoxml").read_text().partition("<container")[2]
        for name in ("index", "other")
    )
    assert "Saved GPU" in rst
    assert (rst, result.warnings) == (markdown, "")


@pytest.mark.parametrize(
    "builder", ["singlehtml", "dirhtml", "epub", "latex", "man", "texinfo", "text", "xml"]
)
def test_every_builder_writes_the_table(build, builder):
    saved = snapshot(gpu(max_thread_dimensions=[4, 2, 1]), gpu(backend="metal"))
    settings = {
        "project": "demo",
        "version": "1",
        "copyright": "none",
        "suppress_warnings": ["epub.unknown_project_files"],
    }
    result = build({"index.rst": page(":snapshot: d.json"), "d.json": saved}, builder, **settings)
    assert result.warnings == ""
    assert any(b"3,221,225,472" in file.read_bytes() for file in result.folder.glob("*.*") if file.is_file())


def test_explanations_are_offered_for_translation_but_not_values(build):
    result = build({"index.rst": page(":snapshot: d.json"), "d.json": snapshot(gpu())}, "gettext")
    catalogue = (result.folder / "index.pot").read_text()
    assert "all your arrays" in catalogue
    assert "Saved GPU" not in catalogue
    assert "<generated text>" not in catalogue


def test_html_gets_the_stylesheet(build):
    result = build({"index.rst": page(":backend: cpu")})
    assert "envvars-devices.css" in (result.folder / "index.html").read_text("utf-8")
    assert (result.folder / "_static/envvars-devices.css").is_file()


@pytest.mark.parametrize(
    ("source", "mode", "shown", "starts"),
    [
        ("auto", "two-devices", "Saved GPU", 0),
        ("snapshot", "two-devices", "Saved GPU", 0),
        ("live", "two-devices", "Stand-in A", 1),
        ("live", "no-device", "No CUDA device was found on the machine", 1),
        ("fallback", "two-devices", "Stand-in A", 1),
        ("fallback", "no-device", "Saved GPU", 1),
        ("fallback", "crash", "Saved GPU", 1),
    ],
)
def test_setting_chooses_the_source(build, stand_in, source, mode, shown, starts):
    log = stand_in("cuda", mode)
    files = {"index.rst": page(":backend: cuda", ":snapshot: d.json"), "d.json": snapshot(gpu())}
    result = build(files, envvars_devices_source=source)
    assert shown in result.text
    assert (len(log()), result.warnings) == (starts, "")


def test_builders_own_cpu_does_not_displace_the_fallback(build, stand_in):
    stand_in("cuda", "no-device")
    saved = snapshot(gpu(), gpu(backend="cpu", name="Saved CPU"))
    result = build(
        {"index.rst": page(":snapshot: d.json"), "d.json": saved}, envvars_devices_source="fallback"
    )
    assert result.rows[0][1:] == ["Saved GPU / CUDA device 0", "Saved CPU / CPU device 0"]


def test_snapshot_setting_never_queries(build, stand_in):
    log = stand_in("cuda")
    result = build({"index.rst": page()}, envvars_devices_source="snapshot")
    assert "from snapshots only" in result.text
    assert (log(), result.warnings) == ([], "")


@pytest.mark.parametrize(
    ("mode", "reason"),
    [("no-device", "sees no device"), ("crash", "crashed"), ("hang", "timed out after 3 s")],
)
def test_nothing_to_show_is_a_note_and_no_warning(build, stand_in, mode, reason):
    stand_in("cuda", mode)
    result = build({"index.rst": page(":backend: cuda")}, envvars_devices_timeout=3 if mode == "hang" else 60)
    assert reason in result.doctree.next_node(nodes.note).astext()
    assert result.warnings == ""


def test_required_device_warns_with_the_remedy_in_every_build(build, stand_in):
    stand_in("cuda", "no-device")
    for files in ({"index.rst": page(":backend: cuda", ":required:")}, {}):
        warnings = build(files).warnings
        assert "index.rst:4: WARNING: a device is :required:" in warnings
        assert "nvidia-smi" in warnings
    stand_in("cuda")
    assert build({}).warnings == ""


@pytest.mark.parametrize(
    ("option", "settings", "message"),
    [
        (":backend: gpu", {}, "unknown backend 'gpu'"),
        (":properties: warp", {}, "unknown property 'warp': did you mean warp_size?"),
        (":properties: Memory", {}, "did you mean total_global_memory?"),
        (":device: first", {}, ":device: takes indexes"),
        (":snapshot: missing.json", {}, "missing.json: the snapshot cannot be read"),
        (":snapshot: cut.json", {}, "cut.json:1:2: the snapshot is not valid JSON"),
        (":snapshot: newer.json", {}, "upgrade sphinx-envvars"),
        (":backend: cpu", {"envvars_devices_source": "saved"}, "choose from auto, live"),
        (":backend: cpu", {"envvars_devices_timeout": 0}, "time limit"),
    ],
)
def test_mistake_is_reported_at_the_directive_in_every_build(build, option, settings, message):
    for files in ({"index.rst": page(option), "cut.json": "{", "newer.json": '{"schema": 9}'}, {}):
        result = build(files, **settings)
        assert "index.rst:4: WARNING" in result.warnings
        assert message in result.warnings
        assert result.rows == []


def test_no_driver_is_loaded_unless_a_page_asks_for_it(build, stand_in):
    log = stand_in("cuda")
    build({"index.rst": "Title\n=====\n"})
    build({"index.rst": page(":backend: cpu")})
    assert log() == []


@pytest.mark.parametrize("parallel", [0, 2])
def test_driver_is_asked_once_per_build(build, stand_in, parallel):
    log = stand_in("cuda")
    files = {f"page{number}.rst": ":orphan:\n\n" + page(":backend: cuda") for number in range(8)}
    result = build({"index.rst": page(":backend: cpu, cuda"), **files}, parallel=parallel)
    assert (len(log()), result.warnings) == (1, "")
    stand_in("cuda", "one-device")
    assert len(build({}, parallel=parallel).read) == 9
    assert len(log()) == 2


def test_live_page_is_read_again_only_when_its_devices_change(build, stand_in):
    stand_in("cuda")
    build({"index.rst": page(":backend: cuda")})
    assert build({}).read == []
    stand_in("cuda", "one-device")
    assert "Stand-in B" not in (build({}).folder / "index.html").read_text("utf-8")


def test_page_follows_its_snapshot_and_the_setting(build):
    build({"index.rst": page(":snapshot: d.json", ":backend: cpu"), "d.json": snapshot(gpu(backend="cpu"))})
    assert "Newer" in build({"d.json": snapshot(gpu(backend="cpu", name="Newer"))}).text
    assert "read live" in build({}, envvars_devices_source="live").text


REGISTRY = """
    [variables.APP_STREAMS]
    description = "Streams."
    applies_to = ["cuda", "rocm"]
    [variables."APP_LIMIT_{name}"]
    description = "Limits."
    applies_to = ["cuda"]
    [variables.APP_QUEUES]
    description = "Queues."
    applies_to = ["sycl"]
    [variables.APP_RANK]
    internal = "Set by the launcher."
    applies_to = ["cuda"]
"""
SOURCE = """
    import os
    os.getenv("APP_STREAMS"), os.getenv("APP_QUEUES"), os.getenv("APP_RANK")
    def limit(name):
        return os.getenv(f"APP_LIMIT_{name}")
"""


def test_section_links_to_the_variables_of_its_backends(build, project):
    project({"envvars.toml": REGISTRY, "app.py": SOURCE})
    files = {
        "index.rst": page(":snapshot: d.json"),
        "vars.rst": ":orphan:\n\n.. envvars::\n",
        "d.json": snapshot(gpu()),
    }
    result = build(files)
    assert result.text.endswith("Environment variables for CUDA: APP_LIMIT_{name}, APP_STREAMS.")
    html = (result.folder / "index.html").read_text("utf-8")
    assert 'href="vars.html#envvar-APP_STREAMS"' in html
    assert html.count('href="vars.html#envvar-') == 2


def test_variable_on_no_page_is_named_without_a_warning_and_follows_the_registry(build, project):
    project({"envvars.toml": REGISTRY, "app.py": SOURCE})
    result = build({"index.rst": page(":snapshot: d.json"), "d.json": snapshot(gpu())}, nitpicky=True)
    assert "APP_STREAMS" in result.text
    assert result.warnings == ""
    project({"envvars.toml": REGISTRY.replace('"sycl"', '"cuda"')})
    assert "APP_QUEUES" in build({}, nitpicky=True).text


def test_bad_registry_does_not_cost_the_table(build, project):
    project({"envvars.toml": "[variables"})
    result = build({"index.rst": page(":snapshot: d.json"), "d.json": snapshot(gpu())})
    assert "Saved GPU" in result.text
    assert "envvars.toml" in result.warnings


def test_unknown_option_is_told_the_nearest(build):
    assert "did you mean :backend:?" in build({"index.rst": page(":backends: cpu")}).warnings
