"""Drive tree-sitter over one chunk, and keep track of its local variables.

The parser is given the masked code, in ASCII, so its byte offsets are offsets in the source and all
literals look alike. Any span can be parsed by itself. That is how the insides of macros are read,
and how calls are recovered that the grammar lost in an error.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field

from tree_sitter import Node, Parser

from envvars_core.scan import limits
from envvars_core.scan.ir.syntax import NOTHING, Op, ParseError, Tree
from envvars_core.scan.languages.native.brackets import Span
from envvars_core.scan.languages.native.conditionals import Conditional, Nesting
from envvars_core.scan.languages.native.trees import TOO_DEEP, assign, parameter, place, variable

Rule = Callable[["Translator", Node], Tree]

_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_ROOT = re.compile(r"\W*(\w+)")
_DECLARING = re.compile(r"(?i)name|key|env|var|prefix|suffix|alias|default|fallback|^\d|^first$|^second$")


@dataclass
class Local:
    """A local variable or a parameter."""

    #: Its name in the tree, which no other variable of the chunk has.
    name: str
    written_type: str = ""
    #: It was last given a constant, and may have been changed through a reference since.
    doubtful: bool = False
    #: It holds text that the function is putting together, as opposed to text that it got.
    is_built: bool = False
    #: It holds a list whose items are written in the function.
    is_list: bool = False
    #: For a pointer: the local variable that it points into.
    points_into: str = ""

    def note(self, value: Tree) -> None:
        """Record what kind of value it has been given."""
        self.doubtful, self.is_built, self.is_list = is_literal(value), is_built(value), value.op is Op.LIST


@dataclass
class Routine:
    """The function that is being translated."""

    name: str = ""
    result_type: str = ""
    parameters: list[str] = field(default_factory=list)


class Translator:
    """The state of one chunk's translation. `rules` has a function for each type of node."""

    def __init__(self, parser: Parser, rules: Mapping[str, Rule], text: str, code: str) -> None:
        if "\0" in code:
            raise ParseError("it is not a text file", code.index("\0"))
        self.text = text
        self.code = code if code.isascii() else _NOT_ASCII.sub("_", code)
        self.routine = Routine()
        #: Offsets of the names that the search for lost calls skips: translated calls, declarations.
        self.covered: set[int] = set()
        #: Whether a condition is being translated.
        self.testing = False
        #: Whether declaring a name again in the same block means the same variable.
        self.redeclaring = False
        #: The type that the code around expects, as it is written.
        self.expected = ""
        #: What names stand for besides their values: a `use`'s path, the spelling of a macro's argument.
        self.aliases: dict[str, str] = {}
        #: C's `#if`s that have been blanked out, and that no expression around has chosen a branch of.
        self.conditionals: Sequence[Conditional] = ()
        #: Where offsets lie among all of the chunk's `#if`s.
        self.nesting = Nesting(())
        #: Whether a braced list is being translated.
        self.listing = False
        self._parser = parser
        self._rules = rules
        self._scopes: list[dict[str, Local]] = []
        self._shift = self._depth = self._count = 0
        self._budget = limits.REPARSE_PASSES * len(code) + limits.REPARSE_ALLOWANCE

    # Parsing

    @contextmanager
    def parsed(self, before: str, span: Span, after: str) -> Iterator[Node]:
        """Parse a span, with text around it that makes it a complete item, such as `void _(){` and `}`."""
        source = before + self.code[span[0] : span[1]] + after
        self._budget -= span[1] - span[0]
        if self._budget < 0:
            raise ParseError(TOO_DEEP, span[0])
        with self.setting(_shift=span[0] - len(before)):
            yield self._parser.parse(source.encode()).root_node

    @contextmanager
    def setting(self, **state: object) -> Iterator[None]:
        """Change some attributes for a while."""
        before = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        try:
            yield
        finally:
            vars(self).update(before)

    def tree(self, node: Node | None) -> Tree:
        """Translate a node. One without a rule is an unknown value made of its children."""
        if node is None:
            return NOTHING
        self._depth += 1
        if self._depth > limits.CHAIN:
            raise ParseError(TOO_DEEP, self.span(node)[0])
        rule = self._rules.get(node.type)
        tree = rule(self, node) if rule else self.at(node).like(Op.UNKNOWN, *self.children(node))
        self._depth -= 1
        return tree

    def children(self, node: Node) -> list[Tree]:
        return [self.tree(child) for child in node.named_children]

    def part(self, node: Node, name: str) -> Tree:
        return self.tree(node.child_by_field_name(name))

    def condition(self, node: Node | None) -> Tree:
        with self.setting(testing=True):
            return self.tree(node)

    def span(self, node: Node) -> Span:
        start, end = node.start_byte + self._shift, node.end_byte + self._shift
        return max(start, 0), min(max(end, 0), len(self.code))

    def between_brackets(self, node: Node) -> Span:
        start, end = self.span(node)
        return start + 1, end - 1

    def at(self, node: Node) -> Tree:
        return place(*self.span(node))

    def code_of(self, tree: Tree) -> str:
        return self.code[tree.start : tree.end]

    def written(self, node: Node | None) -> str:
        return self.text[slice(*self.span(node))] if node else ""

    def written_part(self, node: Node, name: str) -> str:
        return self.written(node.child_by_field_name(name))

    # Local variables

    @property
    def is_top(self) -> bool:
        return not self._scopes

    def scope(self) -> AbstractContextManager[None]:
        return self.setting(_scopes=[*self._scopes, {}])

    def inside(self, routine: Routine) -> AbstractContextManager[None]:
        return self.setting(_scopes=[*self._scopes, {}], routine=routine, testing=False, expected="")

    def declare(self, at: Tree, name: str, written_type: str = "", *, doubtful: bool = False) -> Tree:
        """A new variable. It gets a name of its own, since the tree knows no block scopes."""
        if self._scopes:
            earlier = self._scopes[-1].get(name) if self.redeclaring and name else None
            local = Local(earlier.name if earlier else self._fresh(name), written_type, doubtful)
            self._scopes[-1][name], name = local, local.name
        return variable(at, name)

    def keyword(self, at: Tree, name: str, written_type: str = "") -> Tree:
        """A parameter that calls pass by name, and so keeps it."""
        self._scopes[-1][name] = Local(name, written_type)
        return parameter(variable(at, name), "keyword", written_type=written_type)

    def local(self, name: str) -> Local | None:
        return next((scope[name] for scope in reversed(self._scopes) if name in scope), None)

    def name(self, at: Tree, name: str) -> Tree:
        local = self.local(name)
        if local and local.doubtful and self.testing:
            # `bool on = false; Load(&on); if (on) getenv("A");` must not seem to be dead code.
            return at.like(Op.UNKNOWN)
        return variable(at, local.name if local else name)

    def is_followed(self, holder: Node, field: str) -> bool:
        """Whether a field is worth working out.

        Following `options.size` of a parameter means visiting every caller that passes the object on.
        So that is done only for fields such as `spec.env_name`, which may describe a variable.
        """
        root = _ROOT.match(self.code, *self.span(holder))
        is_passed = root and (root[1] == "self" or root[1] in self.routine.parameters)
        return not is_passed or may_describe(field)

    def store(self, at: Tree, name: str, value: Tree) -> Tree:
        """Assign to a variable that may have been declared before."""
        if local := self.local(name):
            local.note(value)
        return assign(variable(at, local.name if local else name), value)

    def is_statement(self, at: Tree) -> bool:
        """Whether an expression stands alone, and so is there only for its effect."""
        line_start = self.code.rfind("\n", 0, at.start) + 1
        return self.code.startswith(";", at.end) and self.code[line_start : at.start].rstrip()[-1:] in ";{})"

    def forget(self, at: Tree, name: str, cause: Tree) -> Tree:
        """After a change that is not understood, a text or list that was being put together is unknown."""
        local = self.local(name)
        if not local or not (local.is_built or local.is_list):
            return cause
        held, result = self.hold(cause)
        return at.like(Op.BLOCK, held, self.store(at, name, at.like(Op.UNKNOWN)), result)

    def after_lending(self, call: Tree, arguments: Sequence[Tree], sign: str) -> Tree:
        """`count(&size)` may replace the constant that `size` held. `sign` is how such an argument begins."""
        lent = [self.code_of(tree) for tree in arguments if self.code.endswith(sign, 0, tree.start)]
        # What is added to a list is followed.
        names = [
            name for name in lent if (local := self.local(name)) and local.doubtful and not local.is_list
        ]
        if not names:
            return call
        held, result = self.hold(call)
        stores = [self.store(call, name, place(call.end, call.end)) for name in names]
        return call.like(Op.BLOCK, held, *stores, result)

    def hold(self, value: Tree) -> tuple[Tree, Tree]:
        """An assignment to a new variable, and its name: for a value that is needed twice."""
        name = variable(value, self._fresh(""))
        return assign(name, value), name

    def _fresh(self, name: str) -> str:
        self._count += 1
        return f"{name}'{self._count}"


def may_describe(field: str) -> bool:
    """Whether a field's name suggests that it holds a variable's name or default."""
    return bool(_DECLARING.search(field))


def is_literal(tree: Tree) -> bool:
    while tree.op is Op.CONVERT:
        tree = tree.operand
    return tree.op in (Op.CONST, Op.LIST, Op.DICT)


def is_built(tree: Tree) -> bool:
    while tree.op is Op.CONVERT:
        tree = tree.operand
    return tree.op in (Op.CONST, Op.TEXT, Op.BINARY)


def last_child(translator: Translator, node: Node) -> Tree:
    """The rule for a node that only wraps another."""
    return translator.tree(node.named_children[-1]) if node.named_children else translator.at(node)


def ignored(translator: Translator, node: Node) -> Tree:
    return translator.at(node)
