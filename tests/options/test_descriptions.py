import pytest
from hypothesis import given
from hypothesis import strategies as st

from envvars_core.options import docstrings

FIELDS = [
    "#: Words.\na: int = 1",
    "a: int = 1  #: Words.",
    'a: int = 1\n"""Words."""',
    'a: int = field(default=1, metadata={"help": "Words."})',
    'a: int = field(default=1, metadata=dict(description="Words."))',
    'a: int = Field(\n    1,\n    description="Words.",\n)',
    'a: Annotated[int, msgspec.Meta(description="Words.")] = 1',
    'a: Annotated[int, Doc("Words.")] = 1',
    '"""Summary.\n\nAttributes:\n    b: Other.\n    a (int): Words.\n"""\na: int',
    '"""Summary.\nArgs:\n\n    no colon here\n    a: Words.\n"""\na: int',
    '"""Args:\n    a: Words.\n"""\na: int',
    '"""Summary.\n\nParameters\n----------\nb, a : int\n    Words.\n\nNotes\n-----\nMore.\n"""\na: int',
    '"""Summary.\n\n:param dict[str, int] a: Words.\n\nMore.\n"""\na: int',
    '"""\n:ivar a: Words.\n"""\na: int',
]


@pytest.mark.parametrize("body", FIELDS)
def test_description_is_found_with_its_line(option, project, body):
    description = option(body).description
    assert description.text == "Words."
    assert "Words." in (project({}) / description.path).read_text().split("\n")[description.line - 1]


@pytest.mark.parametrize(
    "body",
    [
        '    def __init__(self, a=1, b=2):\n        """Args:\n            a: Words.\n        """',
        "    def __init__(\n        self,\n        #: Words.\n        a=1, b=2\n    ): ...",
        "    def __init__(\n        self,\n        a=1,  #: Words.\n        b=2,\n    ): ...",
        "    def __init__(self, a=1, b=2):\n        #: Words.\n        self.a = a\n        self.b = b",
        "    #: Words.\n    a: int\n    #: Of the method.\n    def __init__(self, a=1, b=2): ...",
    ],
)
def test_parameter_gets_its_own_description_only(options, body):
    found = options(f"class C:\n{body}")
    assert (found["a"].description.text, found["b"].description) == ("Words.", None)


@pytest.mark.parametrize(
    "body", ["# A plain comment.\na: int", '"""Of the class."""\na: int', 'b: int\n"""Of b."""\na: int']
)
def test_other_words_are_not_taken(option, body):
    assert option(body).description is None


def test_redeclared_field_keeps_the_description_of_its_base(options):
    source = """
        class B(BaseModel):
            #: First.
            a: int = 1
            b: int = Field(1, description="Second.")
            #: Old.
            c: int = 1
        class C(B):
            '''Attributes:
                c: New.
            '''
            a: int = 2
            b: int = 2
        """
    assert [each.description.text for each in options(source).values()] == ["First.", "Second.", "New."]


def test_members_of_an_enum_have_meanings(option):
    before = """
        class Mode(enum.Enum):
            '''How to run.
                A: From the
                    docstring.
            '''
            A = 1
            #: From a comment.
            B = 2
            C = 3
        """
    meanings = [choice.meaning and choice.meaning.text for choice in option("a: Mode", before).choices]
    assert meanings == ["From the docstring.", "From a comment.", None]


@pytest.mark.parametrize(("text", "markup"), [("See `x`: `y`.", "markdown"), ("See :class:`X`.", "rst")])
def test_a_role_shows_that_a_description_is_rst(option, text, markup):
    assert option(f"#: {text}\na: int").description.markup == markup


PIECES = [
    "Args:",
    "Parameters",
    "-----",
    "Returns:",
    "Raises",
    ":param",
    ":type",
    "a",
    ":",
    "(",
    " ",
    "    ",
    "\n",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_a_malformed_docstring_does_not_lose_a_sound_section(pieces):
    text = "Summary.\n\nArgs:\n    first: Words.\n\nNote\n\n" + "".join(pieces)
    assert docstrings.items(text)["first"].description == "Words."
    assert docstrings.summary(text) == "Summary."
