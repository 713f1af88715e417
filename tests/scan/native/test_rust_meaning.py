"""Rust: what the translation keeps of a value's meaning, and which methods a type leads to."""

import pytest

WRAPPER = """
    trait Source { fn get(&self, name: &str) -> Option<String>; }
    struct Process;
    impl Source for Process { fn get(&self, name: &str) -> Option<String> { std::env::var(name).ok() } }
    struct Table;
    impl Table { fn get(&self, name: &str) -> Option<String> { None } }
    fn decoys(table: &Table, map: &HashMap<String, Process>) { table.get("X_Y"); map.get("X_Z"); }
"""
RECEIVERS = {
    "a unit struct": 'fn f() { Process.get("A"); }',
    "smart pointers": 'fn f(p: &Arc<Box<Process>>) { p.get("A"); }',
    "a trait object": 'fn f(p: Rc<dyn Source + Send>) { p.get("A"); }',
    "a generic parameter": 'fn f<S: Source>(p: S) { p.get("A"); }',
    "a where clause": 'fn f<S>(p: &S) where S: Clone + Source { p.get("A"); }',
    "an alias": 'type Shared = Arc<Process>; fn f(p: Shared) { p.get("A"); }',
    "a field": 'struct App { t: Table, p: Box<Process> } impl App { fn f(&self) { self.p.get("A"); } }',
    "behind a lock": 'fn f(p: &Mutex<Process>) { p.lock().unwrap().get("A"); }',
    "a function's result": 'fn make() -> Result<Process, E> { todo() } fn f() -> R { make()?.get("A") }',
    "a method's type": 'impl Table { fn up(&self) -> &Process { x() } } fn f(t: Table) { t.up().get("A"); }',
    "a provided method": """trait Reads { fn one(&self, name: &str) { std::env::var(name); } }
        impl Reads for Table {} fn f(t: Table, p: Process) { t.one("A"); p.one("X"); }
        fn g() { Process.get("A"); }""",
}
WHOLE = {
    "a prefix": ('for (k, v) in env::vars() { if k.starts_with("APP_") { take(v); } }', "APP_*"),
    "a prefix that is cut off": (
        'for (k, v) in env::vars() { if let Some(rest) = k.strip_prefix("APP_") { take(rest, v); } }',
        "APP_*",
    ),
    "a filter": ('for (_, v) in env::vars().filter(|(k, _)| k.starts_with("APP_")) { take(v); }', "APP_*"),
    "a search": ('take(env::vars_os().find(|(k, _)| k == "A").is_some());', "A"),
    "a map": (
        'let all: HashMap<_, _> = env::vars().collect(); take(all.get("A"), all.contains_key("B"));',
        "A B",
    ),
    "a logger": ('env_logger::try_init_from_env("A");', "A"),
    "a log filter": ('EnvFilter::try_from_env("A"); Builder::from_env(Env::default());', "A"),
    "a child gets it": ('Command::new("x").envs(env::vars()).status();', ""),
    "the C library": (
        'unsafe { libc::getenv(b"A\\0".as_ptr() as *const _); libc::getenv(c"B".as_ptr()); }',
        "A B",
    ),
}
#: What follows `env::var("A")`, with the words for on and off.
SWITCHES = {
    "parse": (".ok().and_then(|v| v.parse::<bool>().ok()).unwrap_or(false)", (("true",), None)),
    "any case": ('.is_ok_and(|v| v.trim().eq_ignore_ascii_case("yes"))', (("yes",), None)),
}


@pytest.mark.parametrize("source", RECEIVERS.values(), ids=RECEIVERS)
def test_method_is_found_by_the_written_type(names, source):
    assert names({"src/lib.rs": WRAPPER + source}) == "A"


@pytest.mark.parametrize(("body", "expected"), WHOLE.values(), ids=WHOLE)
def test_whole_environment_gives_the_names_that_are_picked(names, body, expected):
    assert names({"src/lib.rs": f"use std::env; fn f() {{ {body} }}"}) == expected


def test_whole_environment_in_a_foreign_function_is_reported(scanned):
    assert len(scanned({"src/lib.rs": "fn f() { envy::from_iter(std::env::vars()) }"}).unresolved) == 1


@pytest.mark.parametrize(("methods", "expected"), SWITCHES.values(), ids=SWITCHES)
def test_switch_has_the_words_that_rust_takes(scanned, methods, expected):
    (variable,) = scanned({"src/lib.rs": f'pub fn f() -> bool {{ std::env::var("A"){methods} }}'}).variables
    assert (variable.type, variable.true_values, variable.false_values) == ("bool", *expected)


def test_only_an_error_that_is_not_forgiven_makes_a_variable_required(summary):
    source = """
        fn optional(name: &str) -> anyhow::Result<Option<String>> { Ok(std::env::var(name).ok()) }
        fn needed(name: &str) -> Result<String> {
            match std::env::var(name) { Ok(value) => Ok(value), Err(_) => Err(missing()) }
        }
        fn a() { take(optional("A").unwrap()) }
        fn b() -> Result<()> { take(optional("B")?.context("set it")?) }
        fn c() -> Result<()> { take(needed("C")?) }
        fn d() { take(needed("D").ok()) }
    """
    assert summary({"src/lib.rs": source}) == "A str; B str required; C str required; D str"


def test_default_holds_through_a_filter(scanned):
    source = (
        'pub fn f() -> String { std::env::var("A").ok().filter(|v| !v.is_empty()).unwrap_or("x".into()) }'
    )
    (variable,) = scanned({"src/lib.rs": source}).variables
    assert variable.default == "x"


def test_clap_names_a_bare_env_in_the_nearest_style(names):
    source = """
        #[command(rename_all_env = "kebab-case")]
        enum Command {
            #[command(rename_all_env = "camelCase")]
            Fire { #[arg(env)] peak_heat: u32, #[arg(env, id = "SOAK")] soak_time: u32 },
            Cool { #[arg(env)] fan_speed: u32 },
        }
    """
    assert names({"src/main.rs": source}) == "SOAK fan-speed peakHeat"


def test_clap_says_how_values_are_spelt(scanned):
    source = """
        struct Options {
            #[arg(long, env)] a: bool,
            #[arg(long, env, value_parser = FalseyValueParser::new())] b: bool,
            #[arg(long, env, value_delimiter = ';', default_value = "x;y")] c: Vec<String>,
            #[arg(long, env)] d: Vec<String>,
            #[arg(long, env, value_parser = ["x", "y"], default_value = "x")] e: String,
            #[arg(long, env, value_parser = parse_size, default_value = "1k")] f: u64,
            #[arg(long, env)] g: u16,
        }
    """
    a, b, c, d, e, f, g = variables = scanned({"src/main.rs": source}).variables
    assert (a.type, a.default, a.true_values, a.false_values) == ("bool", "false", ("true",), ("false",))
    assert (b.type, b.true_values, "off" in b.false_values) == ("bool", None, True)
    assert (c.type, c.separator, c.default, d.type) == ("list", ";", "x;y", "str")
    assert (e.choices, e.default, f.type, f.default, g.type) == (("x", "y"), "x", "str", "1k", "int")
    assert not any(variable.required for variable in variables)
