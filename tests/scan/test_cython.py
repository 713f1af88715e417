"""Cython, and Tempita templates of it."""

import pytest

from scanning import names, scan, table, variable

SOURCES = {
    "declared extern": (
        'cdef extern from "stdlib.h" nogil:\n    char *getenv(const char *)\nx = getenv(b"A")',
        "A",
    ),
    "CPython's": ('if Py_GETENV(b"A") != NULL:\n    pass', "A"),
    "through the module": ('from libc cimport stdlib\nx = stdlib.getenv("A")', "A"),
    "several declarations": ('cdef int a, b = int(os.getenv("A")), *c = NULL', "A"),
    "block of declarations": ('cdef:\n    int a\n    str b = os.getenv("A")', "A"),
    "compile-time constant": ('DEF NAME = "A"\nx = os.getenv(NAME)', "A"),
    "casts and addresses": (
        "cdef void f() noexcept nogil:\n    <void>g(&x, <char*>getenv(\"A\"), c'x', 1UL)",
        "A",
    ),
    "comparison is no cast": ('x = a < b > os.getenv("A")', "A"),
    "long signature": (
        "cpdef inline (int, int) f(\n    const vector[int]& a,\n    double[:, ::1] b not None,\n"
        '    str n="A",\n) except? -1:\n    return os.getenv(n)',
        "A",
    ),
    "extension type": (
        "cdef class V:\n    cdef readonly str n\n    def __cinit__(self, str n):\n        self.n = n\n"
        '    cpdef get(self):\n        return os.getenv(self.n)\nV("A")',
        "A",
    ),
    "beside C types": ('ctypedef struct S:\n    int getenv\ncdef enum E:\n    X = 1\nos.getenv("A")', "A"),
    "beside a statement that is not understood": ('def f():\n    x = 1 ?? 2\n    return os.getenv("A")', "A"),
    "own function of that name": ('cdef getenv(x):\n    return x\ngetenv("A")', ""),
}


@pytest.mark.parametrize(**table(SOURCES))
def test_names(project, source, expected):
    assert names(scan(project({"a.pyx": f"import os\n{source}\n"}))) == expected


def test_read_in_a_statement_that_is_not_understood_is_a_problem(project):
    result = scan(project({"a.pyx": "import os\ndef f():\n    x = 1\n    y = 1 ?? os.getenv('A')\n"}))
    assert [(problem.path, problem.line) for problem in result.problems] == [("a.pyx", 4)]


def test_included_files_share_their_names(project):
    files = {
        "pkg/main.pyx": 'import os\ninclude "wrap.pxi"\nget("A")\ninclude "use.pxi"',
        "pkg/wrap.pxi": "cdef get(n):\n    return os.getenv(n)",
        "pkg/use.pxi": 'get("B")',
    }
    assert names(scan(project(files))) == "A B"


@pytest.mark.parametrize("name", ["a.pyx.in", "a.pxi.in", "a.pyx.tp", "a.pxd.in"])
def test_template_keeps_every_branch_and_true_lines(project, name):
    template = """
        import os
        {{py:
        kinds = ["a", "b"]
        }}
        {{for kind in kinds}}
        cdef {{kind}}_t f_{{kind}}():
            {{if kind == "a"}}
            return os.getenv("A")
            {{else}}
            {{if x}}y = os.getenv("B"){{endif}}
            {{endif}}
        {{endfor}}
        """
    result = scan(project({name: template}))
    assert names(result) == "A B"
    assert [variable(result, each).reads[0].line for each in "AB"] == [8, 10]


def test_template_without_control_directives(project):
    source = "import os\ncdef {{kind}} f_{{name}}():\n    return os.getenv('AB_{{name}}')\n"
    assert names(scan(project({"a.pyx.in": source}))) == "AB_*"


def test_c_conversion_gives_the_type_and_default(project):
    source = 'from libc.stdlib cimport getenv, atoi\ncdef int f():\n    cdef char *v = getenv("A")\n'
    found = variable(scan(project({"a.pyx": source + "    return atoi(v) if v != NULL else 4"})))
    assert (found.type, found.default) == ("int", "4")
