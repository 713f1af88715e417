"""Incremental and parallel builds give what a fresh one would."""

import pytest

from sphinx_envvars import project


def reads(*names):
    return "import os\n" + "".join(f"os.getenv('{name}')\n" for name in names)


@pytest.fixture(params=[1, 2], ids=["serial", "parallel"])
def jobs(request):
    return request.param


@pytest.fixture
def site(site):
    """Enough pages for Sphinx to read in parallel, and no registry to keep in step."""
    site.configure("suppress_warnings = ['envvars.undocumented']")
    site.write({"app.py": reads("APP_A")})
    for number in range(6):
        site.page("Text.", f"filler{number}")
    return site


def test_nothing_is_read_again_when_nothing_changed(site, jobs):
    site.clean_build(jobs=jobs)
    again = site.clean_build(jobs=jobs)
    assert again.read == []
    assert again.objects.keys() == {"APP_A"}


def test_change_that_no_page_shows_reads_nothing(site):
    site.clean_build()
    site.write({"app.py": "\n# Moved.\n" + reads("APP_A"), "other.py": "x = 1"})
    assert site.clean_build().read == []


def test_added_changed_and_deleted_source_files_reach_the_page(site, jobs):
    site.clean_build(jobs=jobs)
    site.write({"new/more.py": reads("APP_B")})
    added = site.clean_build(jobs=jobs)
    assert (added.read, added.objects.keys()) == (["index"], {"APP_A", "APP_B"})

    site.write({"app.py": "import os\nos.getenv('APP_A', 'changed')"})
    assert "Default: changed" in site.clean_build(jobs=jobs).text()

    (site.root / "new/more.py").unlink()
    deleted = site.clean_build(jobs=jobs)
    assert deleted.objects.keys() == {"APP_A"}
    assert "APP_B" not in deleted.text()


def test_new_registry_reaches_the_page(site):
    site.clean_build()
    site.variable("Described.")
    assert "Described." in site.clean_build().text()


def test_change_that_another_builder_met_first_is_still_written(site):
    site.clean_build()
    site.write({"app.py": reads("APP_A", "APP_B")})
    site.clean_build("text")
    assert "APP_B" in site.clean_build().text()


def test_link_on_an_unchanged_page_follows_its_variable(site, jobs):
    site.page(":envvar:`APP_A`", "guide")
    assert "index.html#envvar-APP_A" in site.clean_build(jobs=jobs).file("guide.html")

    site.write({"app.py": reads("APP_OTHER")})
    gone = site.build(jobs=jobs)
    assert "guide.rst:6: WARNING" in gone.warnings
    assert "#envvar-APP_A" not in gone.file("guide.html")

    site.write({"app.py": reads("APP_A")})
    assert "index.html#envvar-APP_A" in site.clean_build(jobs=jobs).file("guide.html")


def test_duplicate_is_one_typed_warning_in_every_build(site, jobs):
    site.page(".. envvars::", "a")
    for _ in range(2):
        build = site.build(jobs=jobs)
        assert build.warnings.splitlines() == [
            "docs/index.rst:6: WARNING: APP_A is also defined on the page a; "
            "give one of the directives :no-index: [envvars.duplicate]"
        ]
        assert build.objects == {"APP_A": "a.html#envvar-APP_A"}


def test_removing_the_winning_duplicate_leaves_the_other(site, jobs):
    site.page(".. envvars::", "a")
    site.page(":envvar:`APP_A`", "guide")
    site.build(jobs=jobs)
    (site.root / "docs/a.rst").unlink()
    build = site.clean_build(jobs=jobs)
    assert build.objects == {"APP_A": "index.html#envvar-APP_A"}
    assert "index.html#envvar-APP_A" in build.file("guide.html")


def test_hand_written_entry_wins_until_it_is_removed(site, jobs):
    site.clean_build(jobs=jobs)
    site.page(".. envvar:: APP_A", "old")
    both = site.build(jobs=jobs)
    assert both.objects == {"APP_A": "old.html#envvar-APP_A"}
    (warning,) = both.warnings.splitlines()
    assert warning.endswith("remove the hand-written entry [envvars.duplicate]")

    site.page("Text.", "old")
    assert site.clean_build(jobs=jobs).objects == {"APP_A": "index.html#envvar-APP_A"}


def test_variable_of_both_phases_may_be_listed_under_each(site):
    site.write({"setup.py": reads("APP_A")})
    site.page(".. envvars::\n   :phase: build\n\n.. envvars::\n   :phase: run")
    build = site.clean_build()
    assert build.text().count("APP_A") == 2
    assert build.file().count('id="envvar-APP_A"') == 1


@pytest.fixture
def scans(tmp_path, monkeypatch):
    """Counts scans in a file, so that those of forked workers count too."""
    log = tmp_path / "scans"
    log.touch()
    load_reference = project.load_reference

    def counted(root):
        with log.open("a") as file:
            file.write("x")
        return load_reference(root)

    monkeypatch.setattr(project, "load_reference", counted)
    return lambda: len(log.read_text())


def test_project_is_scanned_once_a_build(site, jobs, scans):
    site.page(".. envvars::\n   :no-index:", "a")
    site.clean_build(jobs=jobs)
    assert scans() == 1


def test_project_is_not_scanned_unless_a_page_asks(site, jobs, scans):
    site.page("Text.")
    site.clean_build(jobs=jobs)
    assert scans() == 0
