import json
import tomllib

import pytest
from jsonschema import Draft7Validator

from envvars_core.errors import EnvvarsError
from envvars_core.registry.load import load_registry
from envvars_core.registry.schema import SCHEMA_FILE, json_schema

SHIPPED = json.loads(SCHEMA_FILE.read_text("utf-8"))


def test_shipped_schema_is_current():
    def older(table):
        return {key: value for key, value in table.items() if key != "propertyNames"}

    # Older releases of msgspec say nothing about a table's keys.
    made = json_schema()
    shipped = SHIPPED if "propertyNames" in str(made) else json.loads(json.dumps(SHIPPED), object_hook=older)
    assert made == shipped, "run `python -m envvars_core.registry.schema`"


def test_schema_is_valid_draft_7():
    assert Draft7Validator(Draft7Validator.META_SCHEMA).is_valid(SHIPPED)


@pytest.mark.parametrize(
    "text",
    [
        "schema = 1",
        "variables.A = { default = 1.5, added = 1.2, choices = [1, 'a', true], deprecated = {} }",
        "variables.'A_{x}' = { choices = { 1 = 'x' }, recommended = { fast = 3 }, phase = 'both' }",
        "options.'a.B'.c.default = { cuda = 1 }",
        "settings = { rules = { unread = 'off' }, readers = ['a.b', { function = 'f', name = 'key' }] }",
    ],
)
def test_schema_and_loader_both_accept(project, text):
    assert Draft7Validator(SHIPPED).is_valid(tomllib.loads(text))
    assert load_registry(project({"envvars.toml": text})).exists


@pytest.mark.parametrize(
    "text",
    [
        "schema = 2",
        "variables.A.descripton = 'x'",
        "variables.A.phase = 'test'",
        "variables.'A=B' = {}",
        "settings.rules.unknown = 'off'",
        "settings.readers = [{ name = 0 }]",
    ],
)
def test_schema_and_loader_both_refuse(project, text):
    assert not Draft7Validator(SHIPPED).is_valid(tomllib.loads(text))
    with pytest.raises(EnvvarsError):
        load_registry(project({"envvars.toml": text}))
