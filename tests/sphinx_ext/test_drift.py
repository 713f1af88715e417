"""Drift and bad input as Sphinx warnings."""

import subprocess
import sys

import pytest

from envvars_core.cli import main


@pytest.fixture
def drifted(site):
    site.variable("A.")
    site.write({"more.py": "import os\nos.getenv('APP_NEW')"})
    return site


def test_undocumented_variable_is_rendered_and_warned_of_at_its_read(drifted):
    build = drifted.build()
    assert build.warnings.startswith("more.py:2: WARNING: APP_NEW")
    assert "help: " in build.warnings
    assert "[envvars.undocumented]" in build.warnings
    assert "APP_NEW" in build.objects


def test_drift_is_reported_once_in_every_build(drifted):
    drifted.page(".. envvars::\n   :no-index:", "second")
    assert [drifted.build().warnings.count("WARNING") for _ in range(2)] == [1, 1]


def test_drift_can_be_suppressed_by_rule(drifted):
    drifted.configure("suppress_warnings = ['envvars.undocumented']")
    assert drifted.build().warnings == ""


def test_baseline_is_honoured(drifted):
    assert main(["check", str(drifted.root), "--write-baseline"]) == 0
    assert drifted.build().warnings == ""
    drifted.write({"newer.py": "import os\nos.getenv('APP_NEWER')"})
    assert drifted.build().warnings.startswith("newer.py:2: ")


def test_damaged_baseline_is_a_warning(drifted):
    drifted.write({"envvars-baseline.toml": "<<<<<<<"})
    assert "envvars-baseline.toml:1" in drifted.build().warnings


def test_drift_is_not_reported_once_no_page_has_the_directive(drifted):
    drifted.build()
    drifted.page("Text.")
    assert drifted.build().warnings == ""


def test_unreadable_file_is_a_warning_and_the_rest_is_shown(site):
    site.variable("A.")
    site.write({"draft.py": "import os\nos.getenv('APP_B' def"})
    build = site.build()
    assert "[envvars.unreadable-file]" in build.warnings
    assert "APP_A" in build.objects


def test_bad_registry_fails_every_build_until_it_is_mended(site):
    site.variable("A.")
    site.clean_build()
    site.write({"envvars.toml": '[variables.APP_A]\ndescripton = "A."'})
    for _ in range(2):
        build = site.build()
        assert "envvars.toml:2" in build.warnings
        assert "description" in build.warnings
        assert build.app.statuscode == 1
    site.variable("Mended.")
    assert "Mended." in site.clean_build().text()


def test_sphinx_build_with_warnings_as_errors_is_a_drift_check(drifted):
    def sphinx_build():
        command = [sys.executable, "-m", "sphinx", "-W", "-q", "docs", "../out"]
        return subprocess.run(command, cwd=drifted.root, capture_output=True, text=True)

    failed = sphinx_build()
    assert failed.returncode == 1
    assert "Traceback" not in failed.stderr
    (drifted.root / "more.py").unlink()
    assert sphinx_build().returncode == 0


def test_page_does_not_claim_to_be_complete_while_a_file_is_unreadable(site):
    site.write({"app.py": "import os\ndef (:\n    os.getenv('APP_A')\n"})
    assert "No environment variables are read in the files that could be scanned." in site.build().text()
