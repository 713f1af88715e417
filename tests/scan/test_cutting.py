"""Properties of the fast path: it agrees with a whole-file parse, keeps true places, and never crashes."""

import re

import libcst as cst
import pytest
from hypothesis import given
from hypothesis import strategies as st
from libcst.metadata import MetadataWrapper, PositionProvider

from envvars_core.model.results import PRODUCT_PHASES, ScanSettings
from envvars_core.scan.analysis import Analysis
from envvars_core.scan.ir.answers import Answers
from envvars_core.scan.ir.parsers import Parsers
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.languages.python.outline import PythonOutline
from envvars_core.scan.pipeline import source_stamps
from envvars_core.scan.planning import lay_out
from envvars_core.scan.resolve.program import Program
from envvars_core.scan.source.files import Listing
from envvars_core.scan.source.sources import Sources
from scanning import BY_NAME, work

STATEMENTS = [
    "N = 'A'",
    "N += '_B'",
    "x = os.getenv(N)",
    "y = int(x) if x else 3",
    "if not x:\n    raise SystemExit",
    "def get(n, d=None):\n    return os.environ.get(n, d)",
    "def get(n): return n",
    "get('C', 1)",
    "@deco(\n    get('D'),\n)\n# between\nasync def f(a=(\n1)):\n    os.environ['E']",
    "class K(\n    Base,\n):  # note\n    P = 'F'\n\n    @property\n    def v(self):\n"
    "        return os.getenv(self.P)\n    w = os.getenv(P + '2')",
    "class L(K): P = 'G'",
    "class M:\n\t'''\ndef not_code():\n\t'''\n\tclass I:\n\t\tz = os.getenv('H')",
    "s = '''\nos.getenv('NO')\nclass X:\n'''",
    "t = [\n'(', \")\",  # ]\nos.getenv('I'),\n]",
    "u = 1 + \\\nlen(os.getenv('J', ''))",
    "try:\n    v = os.environ['K']\n# aside\nexcept KeyError:\n    v = 'k'\nelse:\n    pass",
    'w = f"{os.getenv("L")!r:>{9}} # {{ {\'}\'}"',
    "for n in 'M', 'O':\n    os.getenv(n)\nelse:\n    N = 'P'",
    "def g():\n    global N\n    N = 'Q'",
    "a = 1; b = os.getenv('R'); c = lambda: (b)",
    "def outer(p):\n    e = os.environ\n    @deco(os.getenv('S'))\n    def one(\n        n,\n"
    "    ):  # note\n        return e.get(p + n)\n    # between\n    def two(env=e): return env['T']\n"
    "    def three():\n        return int(v)\n    v = os.getenv('U')\n    return one('V'), one",
    "outer('W')[1]('X')",
    "class Z:\n    def m(self):\n        def name():\n            return 'Y'\n        return os.getenv(name())",
    "# it's a comment (",
    "\f",
]
modules = st.lists(st.sampled_from(STATEMENTS), max_size=12).map(lambda each: "\n".join(["import os", *each]))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("cutting")


@pytest.fixture(scope="module", autouse=True)
def every_function_is_long():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PythonOutline, "long_function", 8)
        yield


def analysed(root, whole):
    settings = ScanSettings()
    sources = Sources(root, source_stamps(Listing(root, settings)))
    program = Program(sources, *lay_out(sources, settings, PRODUCT_PHASES), Parsers(Answers(), 1), whole)
    return Analysis(program, settings, PRODUCT_PHASES, {}).run()


@given(modules)
def test_fast_path_equals_a_whole_file_parse(root, source):
    (root / "a.py").write_text(source)
    result = analysed(root, whole=())
    assert not result.problems
    assert result == analysed(root, whole=["a.py"])


@given(modules)
def test_calls_are_where_libcst_places_them(source):
    positions = MetadataWrapper(cst.parse_module(source)).resolve(PositionProvider)
    lines = source.split("\n")
    offsets = [sum(len(line) + 1 for line in lines[:number]) for number in range(len(lines))]
    expected = {
        tuple(offsets[place.line - 1] + place.column for place in (span.start, span.end))
        for node, span in positions.items()
        if isinstance(node, cst.Call)
    }
    assert {(fact.start, fact.end) for fact in work("python", source).nodes if fact.op is Op.CALL} >= expected


FRAGMENTS = [
    *"()[]{}:,=\\#'\"@<>&*\n\n\t ",
    *["    ", "'''", 'f"{', "def f", "class C", "cdef ", "cpdef int ", "ctypedef ", "extern from *", "DEF "],
    *[
        "{{if x}}",
        "{{endif}}",
        "{{py:",
        "}}",
        "os.getenv('A')",
        "x",
        "else",
        "lambda ",
        "sizeof(",
        "é",
        "for i from ",
    ],
]
noise = st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)


@pytest.mark.parametrize("language", ["python", "cython"])
@given(st.lists(noise, min_size=10, max_size=10))
def test_any_text_is_cut_and_translated_or_refused(language, texts):
    for text in texts:
        outline = BY_NAME[language].outline(text)
        assert len(outline.code) == len(text)
        spans = outline.spans()
        assert [span.start for span in spans] + [len(text)] == [0] + [span.end for span in spans]
        for span in [
            *spans,
            *[member for outer in spans if outer.members_from for member in outline.spans(outer)],
        ]:
            facts = work(language, outline.source(span))
            assert 0 <= facts.error_offset <= len(outline.source(span))


CYTHON = [
    "cdef int a = 1, b",
    "{{if x}}",
    "{{py:\nx = 1\n}}",
    "{{if x}}cdef void *p = NULL{{endif}}",
    'cdef extern from "a.h":\n    int f(int,\n          char *)',
    "cdef inline int g(\n    int a,\n) \\\n        except -1:\n    return <int>a",
    "cdef class C:\n    cdef int n\n    cdef f(self)",
    "x = 1 ?? 2",
]


@given(st.lists(st.sampled_from(CYTHON), max_size=8), st.sampled_from(["", "cdef h(\n    int a,\n):\n    "]))
def test_cython_keeps_true_lines(root, before, function):
    head = "\n".join(["import os", *before, function])
    (root / "a.py").write_text("")
    (root / "b.pyx.in").write_text(f"{head}cdef str v = os.getenv('A')\n")
    result = analysed(root, whole=())
    (root / "b.pyx.in").unlink()
    assert [read.line for read in result.variables[0].reads] == [head.count("\n") + 1]


@given(st.lists(st.sampled_from(STATEMENTS), min_size=4, max_size=8), st.randoms(use_true_random=False))
def test_resolver_survives_nonsense(root, statements, random):
    """Names are swapped at random, so that values turn up where no real program has them."""
    names = ["x", "N", "get", "K", "os.environ", "outer", "None", "n", "[N]", "os.getenv"]
    source = re.sub(r"'[A-Z]'", lambda found: random.choice([found[0], *names]), "\n".join(statements))
    (root / "a.py").write_text(f"import os\n{source}\nos.getenv('LAST')")
    result = analysed(root, whole=())
    assert "LAST" in [variable.name for variable in result.variables]
