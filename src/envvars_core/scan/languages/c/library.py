"""What the functions of the C and C++ libraries mean: lookups, conversions, comparisons and strings."""

import re

from envvars_core.model.results import ValueType
from envvars_core.scan.ir.syntax import Op, Tree, block
from envvars_core.scan.languages.c import buffers, comparisons
from envvars_core.scan.languages.c.declared import may_be_class
from envvars_core.scan.languages.c.getters import ENVIRONMENT_FUNCTIONS, SIGNATURES
from envvars_core.scan.languages.c.written import group_name, kind_of
from envvars_core.scan.languages.native import trees
from envvars_core.scan.languages.native.translator import Translator

# Each group is named after a `ValueType`.
_CONVERTERS = re.compile(
    r"(?P<int>ato(?:i|ll?)|(?:str|wcs|s)to(?:i|u?ll?|[iu]max)|_wtoi|_atoi64)"
    r"|(?P<float>atof|(?:str|wcs|s)to(?:f|l?d))"
    r"|(?P<path>fopen|opendir|dlopen|realpath|mkdir|[io]?fstream)"
    r"|(?P<str>_?strdup|move|forward|make_optional|_?_?TEXT|_?_T|(?i:(?:\w+_)?(?:un)?likely)|__builtin_expect)"
)
#: Helpers that make a wide string of a narrow one, or back: `Utf8ToWide(name)`, `widen(name)`.
_WIDENS = re.compile(
    r"(?i)widen|narrow|s2ws|ws2s|"
    r"\w*(?:to_?|u8_?)(?:wide|wstr|[tw]char|utf_?(?:8|16)|u16)(?:_?string|ing)?"
)
_EXIT = re.compile(r"abort|_?exit|_Exit|terminate|Py_FatalError|\w*THROW\w*")
_CHECK = re.compile(r"assert|(?:[A-Z_]*_I?)?I?(?:CHECK|ASSERT|ENFORCE)")
_FIELD_TYPES: dict[str, ValueType] = {**dict.fromkeys("diu", "int"), **dict.fromkeys("feg", "float")}


def convert(t: Translator, at: Tree, kind: ValueType | None, operand: Tree) -> Tree:
    if kind is None:
        return trees.opaque(at, operand)
    if kind == "bool" and comparisons.is_text(t, operand):
        return comparisons.is_set(at, operand)
    return trees.converted(at, kind, operand)


def function(t: Translator, at: Tree, path: str, written: str, arguments: list[Tree]) -> Tree | None:
    """Translate a call if it is of a well-known function or type."""
    name = path.removeprefix("std.")
    if name in SIGNATURES:
        return None if _is_own_getter(name, written, arguments) else _lookup(t, at, name, arguments)
    if name in ENVIRONMENT_FUNCTIONS:
        return trees.variable(at, name)
    if _EXIT.fullmatch(name) or (name.endswith("LOG") and "FATAL" in t.code_of(at)):
        return _failure(at, name, arguments)
    if kind := _converts_to(name, written, len(arguments)):
        return _conversion(t, at, kind, arguments)
    if not arguments:
        return None
    is_standard = path.startswith("std.")
    return (is_standard and trees.clamped(at, name, *arguments)) or _utility(t, at, name, *arguments)


def _is_own_getter(name: str, written: str, arguments: list[Tree]) -> bool:
    """`getenv<int>("JOBS")` and `getenv("JOBS", 4)` are not the library's."""
    return name == "getenv" and ("<" in written or len(arguments) == 2)


def _failure(at: Tree, name: str, arguments: list[Tree]) -> Tree | None:
    """`THROW_IF(failed)` does not always throw."""
    is_conditional = name.isupper() and re.search("_IF|_ON|_UNLESS|_NO|CHECK", name)
    return None if is_conditional else at.like(Op.RAISE, *arguments)


def _converts_to(name: str, written: str, count: int) -> ValueType | None:
    if count == 1 and _WIDENS.fullmatch(name.rpartition(".")[2]):
        return "str"
    return kind_of(written) or group_name(_CONVERTERS.fullmatch(name))


def _conversion(t: Translator, at: Tree, kind: ValueType, arguments: list[Tree]) -> Tree | None:
    """Further arguments are kept if they may hold a read: `fopen(path, getenv("MODE"))`."""
    if not arguments:
        return trees.const(at, "") if kind == "str" else None
    if kind == "str" and len(arguments) == 2:
        return _string_of(t, at, *arguments)
    if kind in ("int", "float") and _is_more_than_decimal(t, at, arguments):
        return at.like(Op.UNKNOWN, *arguments)
    value = convert(t, at, kind, arguments[0])
    effects = [argument for argument in arguments[1:] if argument.op not in (Op.CONST, Op.NAME)]
    return at.like(Op.BLOCK, *effects, value) if effects else value


def _is_more_than_decimal(t: Translator, at: Tree, arguments: list[Tree]) -> bool:
    """`strtol(text, &end, 16)`, or one after which `*end` is tested for a unit, as in `64k`."""
    if len(arguments) == 3 and arguments[2].value not in (0, 10):
        return True
    end = t.code_of(arguments[1]) if len(arguments) > 1 else ""
    if not t.local(end):
        return False
    first = rf"(?:\*\s*{end}\b|\b{end}\[0\])"
    return bool(re.compile(rf"{first}[\s)]*==\s*'[A-Za-z%]'|switch\s*\([\w(]*{first}").search(t.text, at.end))


def _string_of(t: Translator, at: Tree, first: Tree, second: Tree) -> Tree:
    """`std::wstring(name.begin(), name.end())` is a copy. `std::string(size, ' ')` is not."""
    if whole := re.fullmatch(r"(\w+)\.c?begin\(\)", t.code_of(first)):
        return trees.converted(at, "str", t.name(first, whole[1]))
    if second.op is Op.CONST:
        return at.like(Op.UNKNOWN, first)
    return at.like(Op.BLOCK, second, trees.converted(at, "str", first))


def cast_to(t: Translator, written: str, value: Tree) -> Tree:
    """A cast changes no value. One to a pointer to a class tells which methods the value has."""
    if "*" not in written or not may_be_class(written):
        return value
    return value.like(Op.ASSIGN, t.hold(value)[1], value, trees.const(value, written))


def _utility(t: Translator, at: Tree, name: str, first: Tree, *rest: Tree) -> Tree | None:
    """Casts, assertions, and the functions on strings."""
    if name.endswith("_cast") and "lexical" not in name:
        return cast_to(t, t.code_of(at).partition("(")[0].partition("<")[2], first)
    if _CHECK.fullmatch(name) and first.op in (Op.NAME, Op.NOT, Op.AND, Op.LOOKUP):
        return trees.when(trees.negated(first), at.like(Op.RAISE, *rest))
    if name in ("strlen", "wcslen"):
        return trees.converted(at, "flag", first)
    if re.fullmatch(r"to(?:upper|lower)", name) and not rest:
        return trees.text_method(at, first, name.removeprefix("to"))
    arguments = [first, *rest]
    return (
        comparisons.function(t, at, name, arguments)
        or buffers.function(t, at, name, arguments)
        or _text(t, at, name, first, *rest)
    )


def _lookup(t: Translator, at: Tree, name: str, arguments: list[Tree]) -> Tree:
    # A project's own `getenv(name, buffer, size)` works like Windows' function.
    getter = SIGNATURES["GetEnvironmentVariable" if (name, len(arguments)) == ("getenv", 3) else name]
    if len(arguments) <= max(getter.name, getter.buffer or 0, 2 * (getter.name < 0)):
        return at.like(Op.UNKNOWN, *arguments)
    lookup = at.like(Op.LOOKUP, arguments[getter.name])
    if getter.buffer is None:
        return lookup
    held, value = t.hold(lookup)
    stored = buffers.write(t, arguments[getter.buffer], value)
    return at.like(Op.BLOCK, held, stored, at if getter.gives_status else trees.converted(at, "flag", value))


def _sscanf(t: Translator, at: Tree, text: Tree, template: Tree, target: Tree) -> Tree | None:
    """`sscanf(text, "%d", &target)`, with a single field that is no number in another base."""
    field = buffers.FORMAT_FIELD.fullmatch(str(template.value).strip())
    if not field or field[2] in ("x", "X", "o"):
        return None
    return block([buffers.write(t, target, convert(t, at, _FIELD_TYPES.get(field[2], "str"), text)), at])


def _is_separator(tree: Tree) -> bool:
    return tree.op is Op.CONST and isinstance(tree.value, str) and len(tree.value) == 1


def _is_text_stream(t: Translator, tree: Tree) -> bool:
    return bool((local := t.local(t.code_of(tree))) and "stringstream" in local.written_type)


def _any_part(at: Tree, text: Tree, *separator: Tree) -> Tree:
    return at.like(Op.LOOP_ITEM, trees.text_method(at, text, "split", *separator))


def _text(t: Translator, at: Tree, name: str, first: Tree, *rest: Tree) -> Tree | None:
    if name in ("to_string", "absl.StrCat", "c10.str"):
        return at.like(Op.TEXT, first, *rest)
    if name in ("format", "fmt.format") and first.op is Op.CONST:
        return trees.text_method(at, first, "format", *rest)
    if (
        name in ("strtok", "strtok_r", "strtok_s")
        and rest
        and _is_separator(rest[0])
        and first.op is not Op.CONST
    ):
        return _any_part(at, first, rest[0])
    if name == "getline" and len(rest) == 2 and _is_separator(rest[1]) and _is_text_stream(t, first):
        return at.like(Op.BLOCK, buffers.write(t, rest[0], _any_part(at, first, rest[1])), at)
    if name == "sscanf" and len(rest) == 2:
        return _sscanf(t, at, first, *rest)
    whole = re.fullmatch(r"(\w+)(?:\.|->)c?begin\(\)", t.code_of(first))
    return _algorithm(t, at, name, whole[1], rest) if whole else None


def _algorithm(t: Translator, at: Tree, name: str, text: str, rest: tuple[Tree, ...]) -> Tree | None:
    """The algorithms that change a text, as `std::replace(key.begin(), key.end(), '-', '_')` does."""
    if name == "transform":
        return _transform(t, at, text, rest)
    if not t.local(text) or name not in ("replace", "replace_if", "remove", "remove_if", "reverse"):
        return None
    changed = trees.text_method(at, t.name(at, text), name, *rest[1:])
    return buffers.store(t, at, text, changed if name == "replace" else at.like(Op.UNKNOWN, *rest))


def _transform(t: Translator, at: Tree, source: str, rest: tuple[Tree, ...]) -> Tree | None:
    """`std::transform(from.begin(), from.end(), to.begin(), ::toupper)`"""
    case = re.search(r"\bto(upper|lower)\b", t.code_of(at))
    target = re.search(r"(\w+)(?:\.begin\(|\)\Z)", t.code_of(rest[1])) if len(rest) > 1 else None
    if not target or not t.local(target[1]):
        return None
    text = trees.text_method(at, t.name(at, source), case[1]) if case else at.like(Op.UNKNOWN, *rest)
    return buffers.store(t, at, target[1], text, is_built=False)


def method(t: Translator, at: Tree, receiver: Tree, name: str, arguments: list[Tree]) -> Tree | None:
    """Translate a call if it is of a well-known method of strings, vectors or `optional`."""
    match name, arguments:
        case "str", [text] if _is_text_stream(t, receiver):
            return buffers.write(t, receiver, text, is_built=True)
        case "c_str" | "data" | "str" | "string" | "value", []:
            return trees.converted(at, "str", receiver)
        case "size" | "length", []:
            return trees.converted(at, "flag", receiver)
        case "empty", []:
            return trees.negated(trees.converted(at, "flag", receiver))
        case "has_value", []:
            return comparisons.is_set(at, receiver)
        case "value_or", [default, *_]:
            return at.like(Op.OR, receiver, default)
        case "compare", [other]:
            return trees.negated(comparisons.equality(t, at, receiver, other))
        case "find" | "rfind", [other, *rest] if comparisons.is_text(t, receiver) and len(rest) == (
            name == "rfind"
        ):
            return trees.text_method(at, receiver, "find", other)
        case "starts_with" | "ends_with", [other]:
            return trees.text_method(at, receiver, name.replace("_", ""), other)
    return _container_method(t, at, receiver, name, arguments)


def _container_method(
    t: Translator, at: Tree, receiver: Tree, name: str, arguments: list[Tree]
) -> Tree | None:
    match name, arguments:
        case "append" | "push_back" | "emplace_back", [item]:
            return _append(t, at, receiver, name, item)
        case "emplace_back", [_, _, *_]:
            return _append(t, at, receiver, name, at.like(Op.LIST, *arguments))
        case "clear", [] if (local := t.local(t.code_of(receiver))) and local.is_built:
            return buffers.write(t, receiver, trees.const(at, ""), is_built=True)
        case "at", [key] if key.op is not Op.CONST or not isinstance(key.value, str):
            return at.like(Op.INDEX, receiver, key)
        case "replace" | "insert" | "erase" | "assign" | "resize" | "pop_back", [*_] if t.local(
            t.code_of(receiver)
        ):
            return buffers.write(t, receiver, at.like(Op.UNKNOWN, receiver, *arguments))
    return None


def _append(t: Translator, at: Tree, receiver: Tree, name: str, item: Tree) -> Tree:
    local = t.local(t.code_of(receiver))
    if name == "append" or (local and kind_of(local.written_type) == "str"):
        grown = at.like(Op.TEXT, receiver, item)
    else:
        grown = trees.appended(at, receiver, item)
    # In `key.append("A").append("B")`, the second call changes `key` too.
    chained = re.match(r"(\w+)\s*\.append\(", t.code_of(receiver))
    if chained and t.local(chained[1]):
        return buffers.store(t, at, chained[1], grown)
    return buffers.write(t, receiver, grown, is_built=True) if local else grown


def stream(t: Translator, at: Tree, sign: str, left: Tree, right: Tree) -> Tree | None:
    """`>>` from a text into a variable, or `<<` into a string stream or a failure's message."""
    if sign == ">>":
        source, target = t.local(t.code_of(left)), t.local(t.code_of(right))
        if target and "stream" in (source.written_type if source else t.code_of(left)):
            # `while (stream >> number)` takes one word after another.
            is_repeated = t.code[: at.start].rstrip(" (").endswith("while")
            word = _any_part(at, left) if is_repeated else left
            return buffers.write(t, right, convert(t, at, kind_of(target.written_type), word))
        return None
    if left.op is Op.RAISE:
        return at.like(Op.RAISE, *left.args, right)
    name = re.match(r"\w*", t.code_of(at))[0]  # type: ignore[index]
    if (local := t.local(name)) and "stringstream" in local.written_type:
        return t.store(at, name, at.like(Op.TEXT, left, right))
    return None
