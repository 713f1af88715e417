"""Parse a chunk of Python with LibCST and translate its statements."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial, reduce

import libcst as cst

from envvars_core.scan.ir.syntax import NOTHING, Op, ParseError, Tree, block
from envvars_core.scan.languages.python.cursor import Cursor
from envvars_core.scan.languages.python.expressions import Expressions, operator_sign
from envvars_core.scan.languages.python.idioms import last_name, rewrite_statement, spelling, suppresses
from envvars_core.scan.languages.python.lexing import refuse_extremes, without_lazy
from envvars_core.scan.languages.python.validity import error_line

_INDENTED = re.compile(r"(?:[ \t]*(?:#.*)?\n)*+[ \t]")
_WRAPPER = "if 1:\n"

#: LibCST's nodes for spaces and punctuation. They are half of a tree, and mostly alike.
_LAYOUT_NODES = (
    *("SimpleWhitespace", "ParenthesizedWhitespace", "TrailingWhitespace", "Newline", "EmptyLine"),
    *("Comma", "Dot", "Colon", "AssignEqual", "LeftParen", "RightParen"),
    *("LeftSquareBracket", "RightSquareBracket"),
)


def _speed_up_libcst() -> None:
    """Only worker processes import this module, so no other user of LibCST is affected."""
    # LibCST checks each node as it is made, which is meant for trees built by hand.
    setattr(cst.CSTNode, "__post_init__", lambda node: None)  # noqa: B010
    # Its parser finds each class by name. Nodes are immutable, so equal ones can be shared.
    for name in _LAYOUT_NODES:
        setattr(cst, name, lru_cache(getattr(cst, name)))


_speed_up_libcst()


def translate_source(source: str) -> Tree:
    refuse_extremes(source)
    source = without_lazy(source)
    # A class's member arrives indented, so it needs a block around it.
    wrapper = _WRAPPER if _INDENTED.match(source) and source.strip() else ""
    text = wrapper + source + "\n"
    try:
        body: Sequence[cst.CSTNode] = cst.parse_module(text).body
    except cst.ParserSyntaxError as error:
        lines = source.split("\n")[: max(_corrected_line(text, error.raw_line) - 1 - bool(wrapper), 0)]
        raise ParseError("invalid syntax", min(sum(len(line) + 1 for line in lines), len(source))) from None
    except (cst.CSTValidationError, cst.CSTLogicError, SyntaxError, ValueError, TypeError):
        raise ParseError("invalid syntax") from None
    if wrapper:
        if len(body) > 1:
            raise ParseError("invalid syntax: unexpected indent")
        body = cst.ensure_type(body[0], cst.If).body.body
    return _Statements(Cursor(text, len(wrapper))).sequence(body)


def _corrected_line(text: str, reported: int) -> int:
    """LibCST 1.8 names the first line for a bad token, and often the next line for other errors."""
    line = error_line(text)
    # Further up, Python may stumble on syntax that is only newer than it is.
    return line if line and (reported <= 1 or line == reported - 1) else reported


class _Statements(Expressions):
    def sequence(self, nodes: Sequence[cst.CSTNode]) -> Tree:
        trees: list[Tree] = []
        for node in nodes:
            if isinstance(node, cst.SimpleStatementLine):
                trees += self.sequence(node.body).args
                continue
            mark = self.cursor.mark()
            tree = getattr(self, f"_{type(node).__name__}", self._other)(node, mark)
            simple = isinstance(node, cst.BaseSmallStatement)
            trees.append(self.cursor.tree(mark, Op.STATEMENT if simple else Op.BLOCK, (tree,)))
        return block(trees)

    def _suite(self, node: cst.BaseSuite | cst.Else | cst.Finally | None) -> Tree:
        if isinstance(node, cst.Else | cst.Finally):
            node = node.body
        return self.sequence(node.body) if node else block([])

    def _Expr(self, node: cst.Expr, mark: int) -> Tree:
        return rewrite_statement(self.expression(node.value))

    def _Assign(self, node: cst.Assign, mark: int) -> Tree:
        targets = [self.expression(assigned.target) for assigned in node.targets]
        tree = self.expression(node.value)
        for target in targets:
            tree = self.cursor.tree(mark, Op.ASSIGN, (target, tree))
        return tree

    def _AnnAssign(self, node: cst.AnnAssign, mark: int) -> Tree:
        target, annotation = self.expression(node.target), self.annotation(node.annotation)
        return self.cursor.tree(mark, Op.ASSIGN, (target, self.expression(node.value), annotation))

    def _TypeAlias(self, node: cst.TypeAlias, mark: int) -> Tree:
        self.cursor.take("type")
        target = self.expression(node.name)
        self.opaque(node.type_parameters)
        return self.cursor.tree(mark, Op.ASSIGN, (target, self.expression(node.value)))

    def _AugAssign(self, node: cst.AugAssign, mark: int) -> Tree:
        target, operand = self.expression(node.target), self.expression(node.value)
        result = self.cursor.tree(mark, Op.BINARY, (target, operand), operator_sign(node.operator))
        return result.like(Op.ASSIGN, target, result)

    def _Del(self, node: cst.Del, mark: int) -> Tree:
        # A deleted item is not read, but what is used to find it is.
        target = self.expression(node.target)
        targets = target.args if target.op is Op.LIST else [target]
        return block([t.like(Op.DELETE if t.op is Op.INDEX else Op.BLOCK, *t.args) for t in targets])

    def _Return(self, node: cst.Return, mark: int) -> Tree:
        keyword = self.cursor.leaf("return", Op.CONST)
        return self.cursor.tree(mark, Op.RETURN, (self.expression(node.value) if node.value else keyword,))

    def _Raise(self, node: cst.Raise, mark: int) -> Tree:
        self.cursor.take("raise")
        return self.cursor.tree(mark, Op.RAISE, self.opaque(node.exc) + self.opaque(node.cause))

    def _Assert(self, node: cst.Assert, mark: int) -> Tree:
        test = self.expression(node.test)
        failure = test.like(Op.RAISE, *self.opaque(node.msg), value="AssertionError")
        return test.like(Op.IF, test, NOTHING, failure)

    def _Break(self, node: cst.Break, mark: int) -> Tree:
        return self.cursor.leaf("break", Op.JUMP, "break")

    def _Continue(self, node: cst.Continue, mark: int) -> Tree:
        return self.cursor.leaf("continue", Op.JUMP, "continue")

    def _Pass(self, node: cst.Pass, mark: int) -> Tree:
        return self.cursor.leaf("pass", Op.BLOCK)

    def _Global(self, node: cst.Global, mark: int) -> Tree:
        return block([self.cursor.leaf(item.name.value, Op.GLOBAL, item.name.value) for item in node.names])

    def _Nonlocal(self, node: cst.Nonlocal, mark: int) -> Tree:
        names = [self.expression(item.name) for item in node.names]
        return block([name.like(Op.GLOBAL, value=name.value, keys=("nonlocal",)) for name in names])

    def _Import(self, node: cst.Import, mark: int) -> Tree:
        self.cursor.take("import")
        trees = []
        for alias in node.names:
            path = self._path(alias.name)
            if not alias.asname:
                path.value = str(path.value).partition(".")[0]
            trees.append(self._bind_import(alias, path, str(path.value)))
        return block(trees)

    def _ImportFrom(self, node: cst.ImportFrom, mark: int) -> Tree:
        self.cursor.take("from")
        package = "." * len(node.relative) + (f"{self._path(node.module).value}." if node.module else "")
        self.cursor.take("import")
        if isinstance(node.names, cst.ImportStar):
            return self.cursor.leaf("*", Op.IMPORT, package + "*")
        trees = []
        for alias in node.names:
            path = self._path(alias.name)
            name, path.value = str(path.value), f"{package}{path.value}"
            trees.append(self._bind_import(alias, path, name))
        return block(trees)

    def _path(self, node: cst.Attribute | cst.Name) -> Tree:
        tree = self.expression(node)
        return tree.like(Op.IMPORT, value=spelling(tree))

    def _bind_import(self, alias: cst.ImportAlias, path: Tree, name: str) -> Tree:
        target = self.expression(alias.asname.name) if alias.asname else path.like(Op.NAME, value=name)
        return path.like(Op.ASSIGN, target, path)

    def _If(self, node: cst.If, mark: int) -> Tree:
        test, then = self.expression(node.test), self._suite(node.body)
        other = node.orelse
        otherwise = self._If(other, self.cursor.mark()) if isinstance(other, cst.If) else self._suite(other)
        if test.op in (Op.NAME, Op.ATTR) and test.value == "TYPE_CHECKING":
            # Nothing here runs, but annotations need the imports.
            return block([*filter(_is_import, then.args), otherwise])
        if test.op is Op.CONTAINS and not other and _only_removes(node):
            return block([*test.args, then])
        return self.cursor.tree(mark, Op.IF, (test, then, otherwise))

    def _For(self, node: cst.For, mark: int) -> Tree:
        parts = self.expression(node.target), self.expression(node.iter), self._suite(node.body)
        return block([self.cursor.tree(mark, Op.FOR, parts), self._loop_else(node.orelse)])

    def _While(self, node: cst.While, mark: int) -> Tree:
        test = self.expression(node.test)
        body = test.like(Op.IF, test, self._suite(node.body), NOTHING)
        loop = self.cursor.tree(mark, Op.FOR, (test.like(Op.UNKNOWN), test.like(Op.UNKNOWN), body))
        return block([loop, self._loop_else(node.orelse)])

    def _loop_else(self, node: cst.Else | None) -> Tree:
        statements = self._suite(node)
        if not statements.args:
            return statements
        first = statements.args[0]
        return first.like(Op.IF, first.like(Op.UNKNOWN), statements, NOTHING)

    def _Try(self, node: cst.Try | cst.TryStar, mark: int) -> Tree:
        self.cursor.take("try")
        body, handlers = self._suite(node.body), []
        for handler in node.handlers:
            self.cursor.take("except")
            kind = self.expression(handler.type)
            kinds = [last_name(caught) for caught in (kind.args if kind.op is Op.LIST else [kind])]
            named = [name.like(Op.ASSIGN, name, name.like(Op.UNKNOWN)) for name in self.opaque(handler.name)]
            statements = [*named, self._suite(handler.body)]
            handlers.append(Tree(Op.BLOCK, statements, keys=kinds if handler.type else ["BaseException"]))
        statement = self.cursor.tree(mark, Op.TRY, (block([body, self._suite(node.orelse)]), *handlers))
        return block([statement, self._suite(node.finalbody)])

    _TryStar = _Try

    def _With(self, node: cst.With, mark: int) -> Tree:
        contexts = [(self.expression(item.item), self.opaque(item.asname)) for item in node.items]
        body = self._suite(node.body)
        for context, targets in reversed(contexts):
            if suppresses(context):
                body = context.like(Op.TRY, body, Tree(Op.BLOCK, keys=[*map(last_name, context.arguments)]))
            else:
                entered = context.like(Op.ASSIGN, targets[0], context) if targets else context
                body = context.like(Op.WITH, entered, body)
        return body

    def _Match(self, node: cst.Match, mark: int) -> Tree:
        self.cursor.take("match")
        subject = self.expression(node.subject)
        held, cases = subject.like(Op.NAME, value="<subject>"), []
        for case in node.cases:
            self.cursor.take("case")
            test = self._pattern(case.pattern, held)
            if case.guard:
                test = test.like(Op.AND, test, self.expression(case.guard))
            cases.append((test, self._suite(case.body)))
        tree = NOTHING
        for test, body in reversed(cases):
            tree = test.like(Op.IF, test, body, tree)
        return block([subject.like(Op.ASSIGN, held, subject), tree])

    def _pattern(self, node: cst.MatchPattern, subject: Tree) -> Tree:
        if isinstance(node, cst.MatchValue | cst.MatchSingleton):
            return subject.like(Op.COMPARE, subject, self.expression(node.value), value="==")
        if isinstance(node, cst.MatchOr):
            tests = [self._pattern(option.pattern, subject) for option in node.patterns]
            return reduce(partial(subject.like, Op.OR), tests)
        if isinstance(node, cst.MatchAs) and node.pattern is None:
            captures = [name.like(Op.ASSIGN, name, subject) for name in self.opaque(node.name)]
            return block([*captures, subject.like(Op.CONST, value=True)])
        if isinstance(node, cst.MatchMapping):
            return self._mapping_pattern(node, subject)
        return subject.like(Op.UNKNOWN, subject, *self.children(node))

    def _mapping_pattern(self, node: cst.MatchMapping, subject: Tree) -> Tree:
        """`case {"A": value}` is `"A" in subject`, and then `subject["A"]` against `value`."""
        tests = []
        for element in node.elements:
            key = self.expression(element.key)
            matches = self._pattern(element.pattern, key.like(Op.INDEX, subject, key))
            tests.append(key.like(Op.AND, key.like(Op.CONTAINS, subject, key), matches))
        rest = [
            name.like(Op.ASSIGN, name, name.like(Op.DICT, NOTHING, subject))
            for name in self.opaque(node.rest)
        ]
        return block([*rest, reduce(partial(subject.like, Op.AND), tests or [subject.like(Op.UNKNOWN)])])

    def _FunctionDef(self, node: cst.FunctionDef, mark: int) -> Tree:
        decorators, name = self._header(node, "def")
        parameters, result_type = self.parameters(node.params), self.annotation(node.returns)
        parts = parameters, self._suite(node.body), decorators, result_type
        traits = [*decorators.keys, *(["classmethod"] if name.value == "__init_subclass__" else [])]
        function = self.cursor.tree(mark, Op.FUNCTION, parts, name.value, traits)
        # A setter or an overload's stub must not hide the function that does the work.
        hidden = {"setter", "deleter", "overload"}.intersection(decorators.keys)
        return function if hidden else function.like(Op.ASSIGN, name, function)

    def _ClassDef(self, node: cst.ClassDef, mark: int) -> Tree:
        decorators, name = self._header(node, "class")
        bases, keys = self.arguments([*node.bases, *node.keywords])
        parts = Tree(Op.BLOCK, bases, keys=keys), self._suite(node.body), decorators
        definition = self.cursor.tree(mark, Op.CLASS, parts, name.value, decorators.keys)
        return definition.like(Op.ASSIGN, name, definition)

    def _header(self, node: cst.FunctionDef | cst.ClassDef, keyword: str) -> tuple[Tree, Tree]:
        decorators = [self.expression(line.decorator) for line in node.decorators]
        self.cursor.take(keyword)
        name = self.expression(node.name)
        self.opaque(node.type_parameters)
        return Tree(Op.BLOCK, decorators, keys=[*map(last_name, decorators)]), name


def _only_removes(node: cst.If) -> bool:
    """Whether it is `if key in mapping: del mapping[key]`, which asks only so as not to raise."""
    (first, *rest), test = node.body.body, node.test
    only, *others = first.body if isinstance(first, cst.SimpleStatementLine) else [first]
    if rest or others or not isinstance(test, cst.Comparison):
        return False
    match only:
        case (
            cst.Del(target=cst.Subscript(value=mapping))
            | cst.Expr(value=cst.Call(func=cst.Attribute(value=mapping, attr=cst.Name(value="pop"))))
        ):
            code = cst.Module([]).code_for_node
            return mapping.deep_equals(test.comparisons[0].comparator) and code(test.left) in code(only)
    return False


def _is_import(tree: Tree) -> bool:
    while tree.op in (Op.STATEMENT, Op.BLOCK, Op.ASSIGN) and tree.args:
        tree = tree.right if tree.op is Op.ASSIGN else tree.operand
    return tree.op is Op.IMPORT
