"""Generated declarations are run with the real libraries, to see that what is published of them is true."""

import json
import random
import re
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envvars_core.scan.libraries.pydantic_fields import _GENERATORS

PRELUDE = """
import datetime, decimal, enum, pathlib
from typing import Annotated, Literal, Optional
class Glaze(enum.Enum):
    RED = "r"
    BLUE = "b"
class Heat(enum.IntEnum):
    LOW = 1
    HIGH = 2
class Level(enum.Enum):
    ONE = 1
    TWO = 2
"""
#: Expressions for defaults. Those after the bar have no text under some separators.
VALUES = {
    "text": "'a' ; 'two words' ; '' ; 'x,y' ; 'é'",
    "int": "0 ; 7 ; -3 ; 2 * 8",
    "float": "0.5 ; 1e-05 ; 3.0",
    "bool": "True ; False",
    "word": "'x' ; 'y'",
    "texts": "['a', 'b'] ; ['a'] ; [] | ['a b', 'c'] ; ['a,b', 'c;d'] ; ['', 'a']",
    "ints": "[1, 2] ; [3]",
    "paths": "[pathlib.Path('/a'), pathlib.Path('b c')]",
    "glazes": "[Glaze.RED, Glaze.BLUE]",
    "table": "{'a': 'b', 'c': 'd'} ; {} | {'a': 'b,c'}",
    "glaze": "Glaze.RED ; Glaze.BLUE",
    "heat": "Heat.LOW ; Heat.HIGH",
    "path": "pathlib.Path('/srv') ; pathlib.Path('a b')",
    "span": "datetime.timedelta(minutes=2) ; datetime.timedelta(days=3, seconds=1) ; datetime.timedelta()",
    "price": "decimal.Decimal('1.50')",
    "csv": "'a,b' ; ''",
    "switch": "'yes' ; 'off'",
    # No default is expected for these.
    "none": "| None",
    "odd": "| 5 ; True",
    "level": "| Level.ONE",
    "one": "| 1",
}
CLICK = "import click\n@click.command()\n@click.option('--v', envvar='{name}', {0})\ndef main(v): return v\n"
CLICK += "value = main([], standalone_mode=False)"
TYPER = "import typer\napp = typer.Typer()\n@app.command()\n"
TYPER += "def main(v: Annotated[{0}, typer.Option(envvar='{name}', {2})] = {1}): return v\n"
TYPER += "value = app([], standalone_mode=False)"
PYDANTIC = "from pydantic import *\nfrom pydantic_settings import *\n"
PYDANTIC += "class Settings(BaseSettings, {2}):\n    {name}: {0} = {1}\nvalue = Settings().{name}"

#: For each library, its program and what is filled in, with `<kind>` for a default.
LIBRARIES = {
    "click": (
        CLICK,
        """
        default=<text>
        default=<int>
        default=<float>
        default=<bool>
        default=lambda: <int>, type=int
        type=float, default=<int>
        type=bool, default=<switch>
        is_flag=True
        is_flag=True, default=<bool>
        flag_value=False, default=True
        count=True
        type=int, default=<none>
        multiple=True, default=<texts>
        multiple=True, type=int, default=<ints>
        multiple=True, type=click.Path(path_type=pathlib.Path), default=<paths>
        multiple=True, type=click.Choice(Glaze), default=<glazes>
        nargs=2, type=int, default=(1, 2)
        type=(str, int), default=('a', 2)
        type=click.Choice(['x', 'y']), default=<word>
        type=click.Choice(['x', 'y'], case_sensitive=False), default=<word>
        type=click.Choice(Glaze), default=<glaze>
        type=click.Choice(Heat), default=<heat>
        type=click.Path(path_type=pathlib.Path), default=<path>
        type=lambda text: text * 2, default=<word>
        type=lambda text: text * 2, default=<odd>
        """,
    ),
    "typer": (
        TYPER,
        """
        str | <text>
        int | <int>
        float | <float>
        bool | <bool>
        Optional[int] | <none>
        Glaze | <glaze>
        Glaze | <glaze> | case_sensitive=False
        Literal['x', 'y'] | <word>
        pathlib.Path | <path>
        list[str] | <texts>
        list[int] | <ints>
        list[Glaze] | <glazes>
        list[pathlib.Path] | <paths>
        tuple[int, int] | (1, 2)
        str | <word> | parser=lambda text: text * 2
        """,
    ),
    "pydantic_settings": (
        PYDANTIC,
        """
        str | <text>
        int | <int>
        int | <int> | env_ignore_empty=True
        float | <float>
        bool | <bool>
        bool | <bool> | case_sensitive=True
        bool | <switch>
        Optional[int] | <none>
        Optional[Glaze] | <none> | env_parse_none_str='null', env_parse_enums=True
        Glaze | <glaze>
        Heat | <heat>
        Level | <level>
        Literal['x', 'y'] | <word>
        Literal[1, 2] | <one>
        pathlib.Path | <path>
        decimal.Decimal | <price>
        datetime.timedelta | <span>
        list[str] | <texts>
        Optional[list[int]] | <ints>
        set[Glaze] | <glazes>
        list[pathlib.Path] | Field(default_factory=lambda: <paths>)
        list[str] | Field(default_factory=list)
        dict[str, str] | <table>
        int|str | <odd>
        Annotated[int, BeforeValidator(lambda given: len(repr(given)))] | <odd>
        Annotated[list[str], NoDecode, BeforeValidator(lambda text: text.split(','))] | <csv>
        """,
    ),
    "environs": (
        "from environs import env, validate\nvalue = env.{0}('{name}', {1})",
        """
        str | <text>
        str | <word>, validate=validate.OneOf(['x', 'y'])
        int | <int>
        int | <none>
        float | <float>
        bool | <bool>
        decimal | <price>
        path | <path>
        list | <texts>
        list | <texts>, delimiter=';'
        list | <ints>, subcast=int, delimiter=' '
        dict | <table>
        dict | <table>, delimiter=';', key_value_delimiter=':'
        json | <table>
        json | <texts>
        timedelta | <span>
        enum | <glaze>, enum=Glaze
        enum | <heat>, enum=Heat
        enum | <glaze>, enum=Glaze, by_value=True
        log_level | 20
        """,
    ),
    "environ": (
        "import environ\nenv = environ.Env({2})\nvalue = env{0}('{name}', {1})",
        """
        .str | <text>
        .str | <word>, choices=['x', 'y']
        .int | <int>
        .int | <none>
        .float | <float>
        .bool | <bool>
        .list | default=<texts>
        .list | cast=int, default=<ints>
        .tuple | default=('a', 'b')
        .dict | default=<table>
        .json | default=<table>
        .get_value | default=<int>
        .get_value | default=<bool>
        .get_value | default=<texts>
        .get_value | cast=[int], default=<ints>
        .get_value | cast={'value': str}, default=<table>
        .get_value | cast=Glaze, default=<glaze>
        .get_value | | APP_V=(bool, <bool>)
        """,
    ),
    "decouple": (
        "from decouple import config, Csv, Choices\nvalue = config('{name}', {0})",
        """
        default=<text>
        default=<int>, cast=int
        default=<float>, cast=float
        default=<bool>, cast=bool
        default=<switch>, cast=bool
        default=<csv>, cast=Csv()
        default=<csv>, cast=Csv(delimiter=';')
        default=<word>, cast=Choices(['x', 'y'])
        default=1, cast=Choices([1, 2], cast=int)
        default=<glaze>, cast=Glaze
        default=<path>, cast=pathlib.Path
        default=<odd>, cast=repr
        """,
    ),
    "starlette": (
        "from starlette.config import Config\nfrom starlette.datastructures import *\n"
        "value = Config(environ=__import__('os').environ)('{name}', {0})",
        """
        default=<text>
        default=<int>, cast=int
        default=<float>, cast=float
        default=<bool>, cast=bool
        default=<none>, cast=int
        default=<csv>, cast=CommaSeparatedStrings
        default=<path>, cast=pathlib.Path
        default=<odd>, cast=repr
        """,
    ),
    "configargparse": (
        "import argparse, configargparse, os\nparser = configargparse.ArgParser()\n"
        "parser.add_argument('--v', env_var='{name}', {0})\n"
        "value = parser.parse_args([], env_vars=os.environ).v",
        """
        default=<text>
        default=<odd>
        default=<int>, type=int
        default=<float>, type=float
        default=<none>, type=int
        default=<word>, choices=['x', 'y']
        default=<path>, type=pathlib.Path
        default=<odd>, type=bool
        action='store_true'
        action=argparse.BooleanOptionalAction, default=<bool>
        action='count', default=<odd>
        action='append', default=<none>
        """,
    ),
}
NAME = "APP_V"
REFUSED = object()


@dataclass
class Declaration:
    source: str
    has_text: bool


def declarations(library):
    """Up to three programs for each line, with defaults drawn at random."""
    program, lines = LIBRARIES[library]
    for line in lines.strip().splitlines():
        kind = re.search(r"<(\w+)>", line)
        usual, _, awkward = VALUES[kind[1]].partition("|") if kind else ("0", "", "")
        options = [value.strip() for value in f"{usual} ; {awkward}".split(" ; ") if value.strip()]
        for value in random.Random(line).sample(options, min(3, len(options))):
            parts = [re.sub(r"<\w+>", value, part).strip() for part in re.split(r"(?<= )\|", line)]
            yield Declaration(PRELUDE + program.format(*parts, "", "", name=NAME), value in usual)


@pytest.mark.parametrize("library", LIBRARIES)
def test_what_is_published_is_what_the_library_does(library, app):
    faults = []
    for declaration in declarations(library):
        project = app(declaration.source)

        def run(text, name=NAME, project=project):
            try:
                return project.run(library, {} if text is None else {name: text})["value"]
            except (Exception, SystemExit):
                return REFUSED

        variable = project.variables[NAME]
        claims = {"it is given": variable.default is not None or not declaration.has_text}
        claims |= check(variable, run)
        source = declaration.source.removeprefix(PRELUDE)
        faults += [
            f"{claim}: {variable.default!r} in\n{source}" for claim, holds in claims.items() if not holds
        ]
    assert not faults, "\n\n".join(faults)


def same(first, second):
    """Each run has enums of its own, whose members only look alike."""
    return first == second or repr(first) == repr(second)


def check(variable, run):
    """Each claim that is made of a variable, and whether it holds."""
    unset, spelling = run(None), variable.spelling
    claims = {"it runs": unset is not REFUSED}
    if variable.default is not None:
        claims["the default"] = same(run(variable.default), unset)
    if spelling.empty_is_unset is not None:
        claims["empty is unset"] = same(run(""), unset) == spelling.empty_is_unset
    words = dict.fromkeys(variable.true_values or (), True) | dict.fromkeys(
        variable.false_values or (), False
    )
    claims |= {f"the word {word}": run(word) is meaning for word, meaning in words.items()}
    claims |= {f"the choice {choice}": run(choice) is not REFUSED for choice in variable.choices}
    if word := next(iter(words or variable.choices), "").strip("0123456789"):
        claims["case"] = same(run(word.swapcase()), run(word)) == spelling.ignores_case
        claims["spaces"] = not spelling.strips or same(run(f" {word} "), run(word))
        claims["the name's case"] = same(run(word, NAME.lower()), run(word)) >= spelling.name_ignores_case
        claims["others"] = (run("other") is REFUSED) == spelling.refuses_others
    if variable.type == "list":
        pair = json.dumps(["1", "2"]) if variable.separator == "json" else f"1{variable.separator}2"
        items = run(pair)
        claims["the separator"] = "Glaze" in repr(unset) or (items is not REFUSED and len(items) == 2)
    return claims


@given(st.from_regex(r"[a-cA-C][a-cA-C0-2_]{0,8}", fullmatch=True))
def test_aliases_are_generated_as_pydantic_generates_them(name):
    real = pytest.importorskip("pydantic.alias_generators")
    for generator in ("to_snake", "to_camel", "to_pascal"):
        assert _GENERATORS[generator](name) == getattr(real, generator)(name)
