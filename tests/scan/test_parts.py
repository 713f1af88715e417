"""Python and the native languages are analysed apart, and still know of each other's defaults and writes."""

from scanning import names, scan, variable

RUST_DEMAND = 'fn main() { std::env::var("APP_A").unwrap(); }'
C_SWITCH = 'int f() { char *text = getenv("APP_A"); return text && !strcmp(text, "1"); }'


def test_native_read_is_tried_on_the_default_that_python_gives(project):
    def default(text):
        source = f"import os\nx = os.getenv('APP_A', '{text}') == '1'"
        return variable(scan(project({"pkg/env.py": source, "pkg/a.c": C_SWITCH})), "APP_A").default

    assert (default("0"), default("1")) == ("0", None)


def test_write_in_a_package_comes_before_its_native_reads(project):
    assert variable(scan(project({"pkg/__init__.py": "", "pkg/main.rs": RUST_DEMAND})), "APP_A").required
    files = {"pkg/__init__.py": "import os\nos.environ['APP_A'] = '1'", "pkg/main.rs": RUST_DEMAND}
    (read,) = variable(scan(project(files)), "APP_A").reads
    assert not read.required
    assert (read.overwritten_at.path, read.overwritten_at.line) == ("pkg/__init__.py", 2)


def test_native_default_comes_before_a_python_read(project):
    python = {"pkg/env.py": "import os\ndef f():\n    return os.environ['APP_A']"}
    assert variable(scan(project(python)), "APP_A").required
    native = {"pkg/a.c": 'void f() { setenv("APP_A", "1", 0); g(getenv("APP_B")); }'}
    assert not variable(scan(project(python | native)), "APP_A").required


def test_name_that_native_code_reads_is_no_leftover_in_python(project):
    python = {"pkg/env.py": "import os, lib\nos.getenv('APP_C')\nx = lib.from_env('APP_A')"}
    assert names(scan(project(python))) == "APP_C ?"
    assert names(scan(project(python | {"pkg/a.c": C_SWITCH}))) == "APP_A APP_C"
