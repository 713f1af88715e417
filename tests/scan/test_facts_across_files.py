"""What other modules do with a value, or with a table of choices, counts too."""

import pytest

from envvars_core.scan import limits
from scanning import scan, variable


def found(project, own, *others):
    files = {f"app/use{number}.py": source for number, source in enumerate(others)}
    return variable(scan(project({"app/__init__.py": "", "app/conf.py": "import os\n" + own, **files})))


TESTED = "X = os.getenv('A')\nif X: go()"
COMPARED = "X = os.getenv('A', '0')\nON = X == '1'"


@pytest.mark.parametrize(
    ("own", "other", "expected"),
    [
        (TESTED, "from app.conf import X\nconnect(X)", "str"),
        (TESTED, "from app import conf\ndef f(): connect(conf.X)", "str"),
        (TESTED, "from app import conf\ndef f():\n    if conf.X: go()", "flag"),
        (COMPARED, "from app.conf import X\nLOUD = X == 'verbose'", "str"),
        (TESTED, "from app import conf\ndef f(): conf.X = True", "flag"),
        (COMPARED, "from app.conf import X", "bool"),
        (COMPARED, "from app.conf import ON\nuse(ON)", "bool"),
    ],
)
def test_type_holds_for_the_importers_too(project, own, other, expected):
    assert found(project, own, other).type == expected


def test_value_with_too_many_users_to_follow_is_no_flag(project):
    users = ["from app.conf import X\nif X: go()"] * (limits.FOLLOWED_USERS + 1)
    assert found(project, TESTED, *users).type == "str"


@pytest.mark.parametrize(("use", "expected"), [("KINDS['z'] = 3", ()), ("print(KINDS['x'])", ("x", "y"))])
def test_table_that_another_module_adds_to_gives_no_choices(project, use, expected):
    own = "KINDS = {'x': 1, 'y': 2}\ndef f(): return KINDS[os.getenv('A', 'x')]"
    assert found(project, own, f"from app.conf import KINDS\n{use}").choices == expected


def test_rust_call_may_replace_the_constant(project):
    source = """pub fn f() -> u32 {
        let mut n = 3; count(&mut n);
        if let Ok(text) = std::env::var("A") { n = text.parse().unwrap(); }
        n
    }"""
    size = variable(scan(project({"src/lib.rs": source})))
    assert (size.default, "default" in size.unknown) == (None, True)
