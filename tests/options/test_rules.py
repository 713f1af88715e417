"""The registry's `[options]`: what it adds, and how the check compares it with the code."""

import pytest

from invoke import envvars, findings

APP = """
import enum, os
from dataclasses import dataclass, field
class Mode(enum.Enum):
    Glost = "glost"
@dataclass
class Firing:
    #: Degrees.
    heat: {}
"""


def check(project, declaration, registry):
    return findings(project({"app.py": APP.format(declaration), "envvars.toml": registry}))


@pytest.mark.parametrize(
    ("registry", "expected"),
    [
        ('[options."app.Firing".verbose]\ndescription = "Say more."', ["unknown-option Firing.verbose"]),
        (
            '[options."app.Gone".a]\n[options."app.Gone".b]',
            ["unknown-option Gone.a", "unknown-option Gone.b"],
        ),
        ('[options."app.Gone"]', ["unknown-option"]),
        ('[options."app.Firing".heat]', []),
        ('[options."app.Firing".old]  # envvars: ignore[unknown-option]', []),
    ],
)
def test_entry_must_name_an_option(project, registry, expected):
    assert check(project, "int = 900", registry) == expected


def test_unknown_option_suggests_the_new_name(project):
    root = project({"app.py": APP.format("int"), "envvars.toml": '\n\n[options."app.Firing".heet]'})
    outcome = envvars(root, "check")
    assert outcome.status == 1
    assert outcome.out.startswith("envvars.toml:2:")
    assert "was it renamed to heat?" in outcome.out


@pytest.mark.parametrize(
    ("registry", "expected"),
    [
        ("", []),
        ('[options."app.Firing"]', ["missing-description Firing.time"]),
        ('[options."app.Firing".time]\ndescription = "Hours."', []),
        ('[options."app.Firing".time]\ninternal = "For tests."', []),
    ],
)
def test_every_option_of_a_named_class_needs_a_description(project, registry, expected):
    assert check(project, "int\n    time: int\n    _private: int", registry) == expected


@pytest.mark.parametrize(
    ("declaration", "stated", "agrees"),
    [
        ("int = 900", "900", True),
        ("int = 900", "800", False),
        ("float = 1e3", "1000", True),
        ("bool = False", "false", True),
        ("bool = False", '"False"', True),
        ("bool = False", "true", False),
        ("str = '1.0'", '"1"', False),
        ("int = field(default=0)", "1", False),
        ("Mode = Mode.Glost", '"Glost"', True),
        ("Mode = Mode.Glost", '"glost"', True),
        ("Mode = Mode.Glost", '"Bisque"', False),
        ("int", "900", False),
        ("int = os.cpu_count()", "900", True),
        ("int | None = None", "900", True),
        ("int = 0", "{ cuda = 256, rocm = 64 }", True),
        ("int = int(os.getenv('HOME', '900'))", "900", True),
        ("int = int(os.getenv('HOME', '900'))", "800", False),
    ],
)
def test_stated_default_is_compared_with_the_code(project, declaration, stated, agrees):
    found = check(project, declaration, f'[options."app.Firing".heat]\ndefault = {stated}')
    assert found == ([] if agrees else ["default-mismatch Firing.heat"])


def test_mismatch_shows_no_secret(project):
    registry = '[options."app.Firing".heat]\ndefault = "hunter1"\nsecret = true'
    said = envvars(project({"app.py": APP.format("str = 'hunter2'"), "envvars.toml": registry}), "check").out
    assert "default-mismatch" in said
    assert "hunter" not in said


def test_class_in_a_broken_file_is_unreadable_and_not_unknown(project):
    assert check(project, "int = = 1", '[options."app.Firing".heat]') == ["unreadable-file"]


def test_registry_is_believed_about_a_base_from_outside(project, options):
    files = {"envvars.toml": '[options."app.C".theirs]\ndescription = "Words."'}
    assert options("import toolbox\nclass C(toolbox.Base): ...", files)["theirs"].description.text == "Words."
    assert findings(project({})) == []


def test_what_is_said_of_a_base_holds_for_subclasses_under_any_name(options):
    files = {
        "public.py": "from app import B as Base",
        "envvars.toml": """
            [options."public.Base".a]
            description = "Of the base."
            applies_to = ["cuda"]
            default = 1
            [options."app.C".a]
            applies_to = ["rocm"]
            """,
    }
    found = options("class B(BaseModel):\n    a: int = 1\nclass C(B):\n    a: int = 2", files)["a"]
    assert (found.description.text, found.applies_to, found.default) == ("Of the base.", ("rocm",), None)
