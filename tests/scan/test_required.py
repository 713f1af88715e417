"""Whether a variable is required, and under which condition."""

import pytest

from scanning import module, scan, table, variable

READ = "os.environ['A']"
LOAD = f"def load(): return {READ}\n"
ALWAYS, NEVER = (True, None), (False, None)

CASES = {
    "at import": (f"x = {READ}", ALWAYS),
    "in a loop": ("for n in 'A', 'B':\n    use(os.environ[n])", ALWAYS),
    "after another variable's check": (
        f"def f():\n    if not os.getenv('B'): raise E\n    return {READ}\nf()",
        ALWAYS,
    ),
    "after an assertion": (f"def f(x):\n    assert x\n    return {READ}\nf(g())", ALWAYS),
    "a caller catches it": (LOAD + "try: load()\nexcept KeyError: pass", (True, "load() is called")),
    "a caller raises another": (LOAD + "try: load()\nexcept KeyError: raise E", ALWAYS),
    "a decorator may catch it": ("@safely\n" + LOAD + "load()", (True, "load() is called")),
    "a handler with a constant": (f"ERRORS = KeyError, E\ntry: {READ}\nexcept ERRORS: pass", NEVER),
    "a handler for another class": (f"class Odd(Exception): pass\ntry: {READ}\nexcept Odd: pass", ALWAYS),
    "a handler for its base": (
        "class Base(KeyError): pass\nclass Missing(Base): pass\n"
        "try:\n    if not os.getenv('A'): raise Missing('A')\nexcept LookupError: pass",
        NEVER,
    ),
    "a handler with another name for it": (
        "try:\n    if not os.getenv('A'): raise EnvironmentError\nexcept OSError: pass",
        NEVER,
    ),
    "an assertion that is caught": ("try: assert os.getenv('A')\nexcept AssertionError: pass", NEVER),
    "an exit is no exception": (
        "import sys\ntry:\n    if not os.getenv('A'): sys.exit(message)\nexcept Exception: pass",
        ALWAYS,
    ),
    "an exit in an expression": ("import sys\nx = os.getenv('A') or sys.exit(2)", ALWAYS),
    "an exit in another expression": (f"x = 1 if ready else exit(2)\ny = {READ}", ALWAYS),
    "the project's own suppress": (f"with ignoring(KeyError): {READ}", NEVER),
    "a default with a base": ("x = int(os.getenv('A', '0o22'), 0)", NEVER),
    "every condition is named": (
        f"import sys\nif sys.platform == 'win32':\n    try: import lib\n    except ImportError: x = {READ}",
        (False, "the platform is Windows and an earlier attempt fails"),
    ),
    "outer conditions too": (
        f"def f(url, host):\n    if url is None:\n        if host is None or old: return {READ}",
        (False, "f() is called and url is None and (either host is None or old is true)"),
    ),
    "too many conditions to name": (
        f"def f(a, b, c, d):\n if a:\n  if b:\n   if c:\n    if d: return {READ}",
        (
            False,
            "f() is called and a is true and b is true and c is true and the branch that reads it is taken",
        ),
    ),
    "read at import, and demanded in a function": (
        "KEY = os.getenv('A')\ndef connect():\n    assert KEY is not None",
        (True, "connect() is called"),
    ),
    "demanded in a function that is called only if it is set": (
        "KEY = os.getenv('A')\ndef connect():\n    assert KEY is not None\ndef run():\n    if KEY: connect()",
        NEVER,
    ),
    "demanded in a function that always runs": (
        "KEY = os.getenv('A')\ndef check():\n    if not KEY: raise E\ncheck()",
        ALWAYS,
    ),
    "demanded in an inner function that is made only if it is set": (
        "def f():\n    t = os.getenv('A')\n    if t is not None:\n"
        "        def level():\n            if t == 'x': return 1\n            raise E\n        use(level)",
        NEVER,
    ),
    "in a function": (LOAD, (True, "load() is called")),
    "in a method": (f"class C:\n    def open(self): return {READ}", (True, "C.open() is called")),
    "in a constructor": (f"class C:\n    def __init__(self): self.x = {READ}", (True, "C() is called")),
    "called at import": (LOAD + "def outer(): return load()\nx = outer()", ALWAYS),
    "called by a script": (LOAD + "if __name__ == '__main__':\n    load()", ALWAYS),
    "called on some condition": (LOAD + "if wanted():\n    load()", (True, "load() is called")),
    "called if another is set": (LOAD + "if os.getenv('B'):\n    load()", (False, "B is set")),
    "called after its own test": (LOAD + "if 'A' in os.environ:\n    load()", NEVER),
    "another has a value": (f"if os.getenv('B', '').lower() == 'gpu':\n    x = {READ}", (False, "B is gpu")),
    "another has one of some": (
        f"if os.getenv('B') in ('1', 'on'):\n    x = {READ}",
        (False, "B is 1 or on"),
    ),
    "another is unset": (f"x = os.getenv('B') or {READ}", (False, "B is not set")),
    "an early return": (
        f"def f():\n    if os.getenv('B') != '1': return\n    return {READ}",
        (False, "B is 1"),
    ),
    "after a handler that returns": (
        f"def f():\n    try: g()\n    except ValueError: return\n    return {READ}\nf()",
        (False, "the branch that reads it is taken"),
    ),
    "after a handler that raises": (
        f"def f():\n    try: g()\n    except ValueError: raise E\n    return {READ}\nf()",
        ALWAYS,
    ),
    "a module's switch": (f"ON = os.getenv('B') == '1'\nif ON:\n    x = {READ}", (False, "B is 1")),
    "two others": (
        f"if os.getenv('B') and 'C' not in os.environ:\n    x = {READ}",
        (False, "B is set and C is not set"),
    ),
    "one of three others": (
        f"ON = os.getenv('B') or os.getenv('C')\nif ON or os.getenv('D'):\n    x = {READ}",
        (False, "either B is set or C is set or D is set"),
    ),
    "alternatives within alternatives": (
        f"if (os.getenv('B') or os.getenv('C')) and os.getenv('D') or os.getenv('E'):\n    x = {READ}",
        (False, "either ((B is set or C is set) and D is set) or E is set"),
    ),
    "the platform": (
        f"import sys\nif sys.platform == 'win32':\n    x = {READ}",
        (False, "the platform is Windows"),
    ),
    "an argument": (f"def f(tls):\n    if tls: return {READ}", (False, "f() is called and tls is true")),
    "an attribute that was just tested": (
        "class P:\n    def __init__(self, name, env): self.name, self.env = name, env\n"
        "    def get(self):\n        if self.name in self.env: return self.env[self.name]\n"
        "def f(env=os.environ): return P('A', env).get()",
        NEVER,
    ),
    "written first": (f"os.environ['A'] = '1'\ndef f(): return {READ}", NEVER),
    "written from itself": (f"os.environ['A'] = {READ} + ':x'", ALWAYS),
    "defaults beneath it": ("ENV = {'A': '1'} | os.environ\ndef f(): return ENV['A']", NEVER),
    "defaults for other names": ("x = ({'B': '1'} | os.environ)['A']", ALWAYS),
    "filtered for presence": ("x = [os.environ[n] for n in filter(os.getenv, ['A', 'B'])]", NEVER),
}


def need(result):
    return variable(result).required, variable(result).required_when


@pytest.mark.parametrize(**table(CASES))
def test_need(project, source, expected):
    assert need(scan(project(module(source)))) == expected


def test_a_mapping_over_the_environment_requires_nothing(project):
    source = "class Env:\n    def __getitem__(self, key): return os.environ['APP_' + key]"
    assert not variable(scan(project(module(source))), "APP_*").required


def test_an_installed_command_always_runs(project):
    files = {
        "pyproject.toml": "[project]\nname = 'app'\n[project.scripts]\napp = 'app.cli:start'",
        "app/__init__.py": "",
        "app/config.py": "import os\n" + LOAD,
        "app/cli.py": "from app.config import load\ndef start(): load()",
    }
    assert need(scan(project(files))) == ALWAYS


def test_a_helper_script_inside_a_package_does_not_always_run(project):
    files = {"app/__init__.py": "", "app/tool.py": f"import os\nif __name__ == '__main__':\n    x = {READ}"}
    assert need(scan(project(files))) == (True, "its module is run as a script")


@pytest.mark.parametrize(("function", "expected"), [("main", ALWAYS), ("serve", (True, "serve() is called"))])
def test_only_main_always_runs_in_native_code(project, function, expected):
    source = f'fn {function}() {{ let a = std::env::var("A").unwrap(); }}'
    assert need(scan(project({"src/main.rs": source}))) == expected


THROWS = 'int load() { auto text = getenv("A"); if (!text) throw Missing(); return atoi(text); }\n'
FAILS = 'fn load() -> Result<String, E> { Ok(std::env::var("A")?) }\n'


@pytest.mark.parametrize(
    ("path", "source", "is_always"),
    [
        ("a.cc", THROWS + "int main() { return load(); }", True),
        ("a.cc", THROWS + "int main() { try { return load(); } catch (...) { return 5; } }", False),
        ("src/main.rs", FAILS + "fn main() { run(load().unwrap()); }", True),
        ("src/main.rs", FAILS + "fn main() { run(load().unwrap_or_default()); }", False),
        ("src/main.rs", FAILS + "fn main() { if let Ok(a) = load() { run(a); } }", False),
    ],
)
def test_a_native_caller_may_go_on_without_it(project, path, source, is_always):
    assert need(scan(project({path: source}))) == (ALWAYS if is_always else (True, "load() is called"))


@pytest.mark.parametrize(("use", "expected"), [("Config()", ALWAYS), ("", (True, "Config() is called"))])
def test_a_settings_class_needs_its_fields_once_it_is_made(project, use, expected):
    source = f"from pydantic_settings import BaseSettings\nclass Config(BaseSettings):\n    a: str\n{use}"
    assert need(scan(project({"app.py": source}))) == expected


@pytest.mark.parametrize(
    ("path", "is_always"),
    [
        ("app/__main__.py", True),
        ("bin/start.py", True),
        ("app/tool/__main__.py", False),
        ("extras/kernels/tuning/report.py", False),
    ],
)
def test_only_a_script_that_starts_the_product_always_runs(project, path, is_always):
    files = {
        "app/__init__.py": "",
        "app/tool/__init__.py": "",
        path: f"import os\nif __name__ == '__main__': {READ}",
    }
    assert need(scan(project(files))) == (ALWAYS if is_always else (True, "its module is run as a script"))


def test_subscript_after_its_test_is_not_required_where_one_call_gives_several_names(project):
    source = """
    def get(name):
        if name in os.environ:
            return os.environ[name]
    use(get({1: "A", 2: "B"}[input()]))
    """
    assert need(scan(project(module(source)))) == NEVER


def test_a_preprocessor_branch_is_not_quoted(project):
    source = 'int main() {\n#ifdef DEBUG\n  if (!getenv("A")) abort();\n#endif\n}'
    assert need(scan(project({"a.c": source}))) == (False, "the branch that reads it is taken")
