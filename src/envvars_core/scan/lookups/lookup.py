"""A lookup: the place where the environment is asked for a name, however that name gets there."""

import re
from dataclasses import dataclass

from envvars_core.model.results import Spelling, ValueType
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.resolve import text
from envvars_core.scan.resolve.evaluate import Evaluator
from envvars_core.scan.resolve.graph import Node
from envvars_core.scan.resolve.values import ANYTHING, GAP, Frame, Lazy, PathCondition, Thunk, Value, Values

_REFERENCE = re.compile(r"\$([A-Za-z_][\w\0]*)|\$\{([A-Za-z_\0][\w\0]*)\}|%([A-Za-z_]\w+)%", re.ASCII)
_BRACES = re.compile(r"\{\{|\{([A-Za-z_]\w*)[}:!]")
_SECRET = re.compile(r"\bSecret(?:Str|Bytes|String)?\b")
_FIELDS = {"%": re.compile(r"%%|%\((\w+)\)"), "format": _BRACES, "format_map": _BRACES}


@dataclass(frozen=True, slots=True, kw_only=True)
class Signature:
    """How a function or operator that reads the environment is used."""

    #: The positions and keywords at which the name, and the default, may be given.
    name: tuple[int | str, ...] = (0, "key")
    default: tuple[int | str, ...] = ()
    prefix: str = ""
    type: ValueType | None = None
    #: It raises when the variable is unset and there is no default.
    raises: bool = False
    #: It only tells whether the variable is set.
    tests: bool = False
    #: The "name" is a text in which `$NAME` is replaced.
    expands: bool = False
    #: It is no read when its result is dropped.
    removes: bool = False
    #: It stores its default, so that later lookups find the variable.
    stores: bool = False
    #: It only declares the variable, which is read later: never at import.
    deferred: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Details:
    """What a library's own arguments say about a variable. None leaves it to the code around."""

    type: ValueType | None = None
    required: bool | None = None
    #: When it is needed, if not always, as a clause.
    required_when: str | None = None
    choices: tuple[str, ...] = ()
    fallbacks: tuple[str, ...] = ()
    description: str | None = None
    #: Whether the library shows the description as it is, so that nothing in it is markup.
    description_is_text: bool = False
    #: The command-line flags or config options that set the same thing.
    stands_for: tuple[str, ...] = ()
    #: With a spelling, the library has the last word on the type, the choices and the default.
    spelling: Spelling | None = None
    secret: bool = False
    #: The default as it is typed for this library, where the library knows better than the code around.
    typed_default: str | None = None
    #: The facts that the library cannot establish, each with the reason.
    unknown: tuple[tuple[str, str], ...] = ()
    #: False for a name that the lookup's default does not belong to.
    has_default: bool = True
    #: For a lookup that only declares the variable, the project's calls that read it.
    read_by: tuple[Node, ...] = ()


@dataclass(frozen=True, eq=False)
class Lookup:
    """A node that reads a variable. Libraries subclass it where a Signature says too little."""

    node: Node
    signature: Signature
    #: What it is called on, if that is the environment only in some calls of its function.
    receiver: Node | None = None

    def name_argument(self, evaluator: Evaluator, frame: Frame | None) -> Lazy:
        arguments = evaluator.calls.arguments(Thunk(self.node, frame))
        return arguments.get(*self.signature.name) or arguments.unknown(*self.signature.name) or Value(None)

    def names(self, evaluator: Evaluator, frame: Frame | None) -> Values:
        """Each name that it may ask for: a string, with gaps where it is not known."""
        values = evaluator.force(self.name_argument(evaluator, frame))
        if not values and (frame is None or frame.missing):
            # `for name in NAMES:` with `NAMES = []`: code that was not seen fills the list.
            values = ANYTHING
        names: list[Value] = []
        for value in values:
            if isinstance(value.data, int | float | None):
                continue
            name = text.as_text(evaluator, value.data)
            if not self.signature.expands:
                names.append(value.with_data(self.signature.prefix + name))
                continue
            names += _fields(_REFERENCE, name, value)
            if GAP in name and value.missing:
                # `expandvars(path)`: this gap makes the callers be searched, and is itself never reported.
                names.append(value.with_data(GAP))
        return names

    def default(self, evaluator: Evaluator, frame: Frame | None) -> Lazy | None:
        return evaluator.calls.arguments(Thunk(self.node, frame)).get(*self.signature.default)

    def details(
        self, evaluator: Evaluator, frame: Frame | None, name: str, branches: PathCondition
    ) -> Details:
        return Details(type=self.signature.type, secret=_is_kept_secret(self.node))


@dataclass(frozen=True, eq=False)
class NameOnly(Lookup):
    """A call that names a variable, for code that is not followed to read."""

    def details(
        self, evaluator: Evaluator, frame: Frame | None, name: str, branches: PathCondition
    ) -> Details:
        unknown = tuple((fact, "the code that reads it is not followed") for fact in ("type", "default"))
        return Details(required=False, has_default=False, unknown=unknown)


@dataclass(frozen=True, eq=False)
class Template(Lookup):
    """A text whose fields are filled in from the environment: `"{HOME}/bin".format(**os.environ)`."""

    template: Node | None = None

    @staticmethod
    def filled_by(user: Node) -> Node | None:
        """The text that a node fills in from its other operand, if that is what it does."""
        if user.op is Op.BINARY and user.value == "%":
            return user.left
        if user.op is not Op.CALL or user.callee.op is not Op.ATTR:
            return None
        method, owner = user.callee.word, user.callee.owner
        if method == "format_map" or (method == "format" and user.keys == ("**",)):
            return owner
        return _template_text(owner) if method.endswith("substitute") else None

    def names(self, evaluator: Evaluator, frame: Frame | None) -> Values:
        pattern = _FIELDS.get(self.node.callee.word if self.node.op is Op.CALL else "%", _REFERENCE)
        texts = evaluator.evaluate(self.template, frame) if self.template else ()
        strings = [(value.data, value) for value in texts if isinstance(value.data, str)]
        return [name for string, value in strings for name in _fields(pattern, string, value)]


def _is_kept_secret(value: Node) -> bool:
    """`SecretStr(os.getenv("A") or "x")`, or `token: SecretStr = os.getenv("A")`."""
    annotations = value.scope.annotations
    if any(_SECRET.search(annotations[name].text) for name in value.bound if name in annotations):
        return True
    return any(
        _SECRET.match(user.callee.word) if user.op is Op.CALL else user.op is Op.OR and _is_kept_secret(user)
        for user in value.users
    )


def _fields(pattern: re.Pattern[str], string: str, source: Value) -> list[Value]:
    """The names that a pattern finds in a string. An escape such as `%%` matches without a name."""
    return [source.with_data("".join(groups)) for groups in pattern.findall(string) if groups]


def _template_text(node: Node) -> Node | None:
    """The argument of `string.Template("$HOME/bin")`."""
    is_template = node.op is Op.CALL and node.callee.word == "Template" and len(node.arguments) == 1
    return node.arguments[0] if is_template else None
