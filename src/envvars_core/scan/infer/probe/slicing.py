"""The forward slice of a lookup: the expressions that depend on its value, and where they end."""

from collections import deque
from collections.abc import Iterator
from enum import IntEnum, auto

from msgspec import Struct

from envvars_core.scan import limits
from envvars_core.scan.infer.probe import operations
from envvars_core.scan.infer.probe.context import Context
from envvars_core.scan.infer.probe.control import attempts, is_message, is_report, with_callers
from envvars_core.scan.infer.usage import CONVERTERS, TIDYING
from envvars_core.scan.ir.syntax import Op
from envvars_core.scan.lookups.names import ResolvedLookup
from envvars_core.scan.resolve.graph import Node, Scope
from envvars_core.scan.resolve.references import passes_on
from envvars_core.scan.resolve.values import Thunk


class Form(IntEnum):
    """What has become of the value in an expression."""

    TEXT = auto()
    ITEM = auto()  # one of the items that the text was split into
    CONVERTED = auto()  # a number, a path or a list
    ANSWER = auto()  # the result of comparing it
    STEERED = auto()  # something else, which it or its presence decides


#: The forms in which an expression holds the setting, so that a default can take its place.
CARRYING = frozenset({Form.TEXT, Form.CONVERTED, Form.ANSWER})


class Exit(Struct, frozen=True):
    """A place where the slice ends: a value goes on to code that is not followed, or a statement runs."""

    #: What has to run for it to be reached.
    user: Thunk
    value: Thunk | None = None
    #: It only prints, logs, or words an error.
    reports: bool = False


class Slice:
    """Follows one lookup's value through its call chain, the names in its file, and helper functions."""

    def __init__(self, context: Context, hit: ResolvedLookup) -> None:
        self._context = context
        self._usage = context.usage
        self._branches = hit.name.branches
        self.start = Thunk(hit.lookup.node, hit.frame)
        #: The functions between the lookup and the place that supplies its name.
        self.wrappers = {site.scope.function for site in hit.sites[:-1]} - {None, hit.place.scope.function}
        #: Its expressions, the nearest to the lookup first.
        self.forms: dict[Thunk, set[Form]] = {}
        #: For a call or a name in the slice, the expression whose value it has.
        self.sources: dict[Thunk, Thunk] = {}
        self.exits: dict[Exit, None] = {}
        #: The calls into which the value is followed.
        self.entered: set[Thunk] = set()
        self._merges: dict[Thunk, int] = {}
        self._pending = deque([(self.start, Form.STEERED if hit.lookup.signature.tests else Form.TEXT, 0)])
        while self._pending:
            self._visit(*self._pending.popleft())
        self._settle_exits()
        places = {site.node for at in self.forms for site in with_callers(at)}
        #: The `try` statements that have a part of the slice in their body.
        self.attempts = {attempt for node in places for attempt in attempts(node)}

    def _settle_exits(self) -> None:
        self.exits = {exit: None for exit in self.exits if not self._is_inner(exit)}
        if not self.exits:
            # The branches do nothing that is seen here, so all there is to observe is which is taken.
            self.exits = {Exit(at, at): None for at in self.forms if at.node.op is Op.GUARD}

    def alternatives(self) -> Iterator[Thunk]:
        """The expressions from outside the slice that may take the value's place."""
        for at in self.forms:
            node = at.node
            if node.op in (Op.OR, Op.SELECT) and (self.carries(at) or node.scope.function in self.wrappers):
                sides = (Thunk(side, at.frame) for side in node.args[1:])
                yield from (side for side in sides if not self.carries(side))

    @property
    def is_tested(self) -> bool:
        return any(forms & {Form.STEERED, Form.ANSWER} for forms in self.forms.values())

    @property
    def is_presence_test(self) -> bool:
        """Whether the text itself goes nowhere: `getenv("A") != NULL`."""
        others = [forms for at, forms in self.forms.items() if at != self.start]
        is_plain = all(user.op in (Op.COMPARE, Op.NOT, Op.GUARD, Op.SELECT) for user in self.start.node.users)
        is_kept = any(exit.value == self.start for exit in self.exits)
        return bool(others) and is_plain and not is_kept and all(forms == {Form.STEERED} for forms in others)

    def carries(self, at: Thunk) -> bool:
        return not CARRYING.isdisjoint(self.forms.get(at, ()))

    def _is_inner(self, exit: Exit) -> bool:
        """Whether what looked like an exit leads to a part of the slice that came by another way."""
        if exit.value is None:
            return exit.user in self.forms or exit.user in self.entered
        if exit.user.node.op is Op.ATTR and (calls := _calls(exit.user.node)):
            return all(Thunk(call, exit.user.frame) in self.forms for call in calls)
        return exit.user != exit.value and exit.user in self.forms and exit.user.node.op is not Op.CALL

    def _leave(self, at: Thunk, user: Thunk | None = None) -> None:
        self.exits[Exit(user or at, at, user is not None and is_message(user.node))] = None

    def _visit(self, at: Thunk, form: Form, depth: int) -> None:
        forms = self.forms.setdefault(at, set())
        if form in forms:
            return
        forms.add(form)
        self._count_merge(at)
        if len(self.forms) > limits.SLICE_NODES:
            self._leave(at)
            return
        if at.node.op is Op.GUARD:
            self._note_effects(at)
        else:
            self._go_onward(at, form, depth)
        for node in dict.fromkeys(at.node.users):
            user = Thunk(node, at.frame)
            if self._context.evaluator.conditions.may_run(user, self._branches):
                self._pending += [
                    (*step, depth + (step[0].frame is not at.frame))
                    for step in self._use(at, form, user, depth)
                ]

    def _count_merge(self, at: Thunk) -> None:
        earlier = [self._merges.get(Thunk(operand, at.frame), 0) for operand in at.node.args]
        if source := self.sources.get(at):
            earlier.append(self._merges[source])
        self._merges[at] = max(earlier, default=0) + (at.node.op in (Op.OR, Op.SELECT))
        if self._merges[at] > limits.SLICE_MERGES:
            raise limits.LimitError

    def _note_effects(self, guard: Thunk) -> None:
        effects = self._context.control(guard.node.scope).effects.get(guard.node, [])
        for node in effects:
            if not _takes_part(node):
                self.exits[Exit(Thunk(node, guard.frame), reports=is_report(node))] = None

    def _go_onward(self, at: Thunk, form: Form, depth: int) -> None:
        """Follow a result to its call, and a text to the uses of its name."""
        scope = at.node.scope
        calls = self._calls_for(at)
        uses = list(self._usage.named(at)) if form is Form.TEXT or _is_seen_whole(scope) else []
        # Where a `global` is not assigned, it has its earlier value, and not this one.
        uses = [use for use in uses if not (use.node.implied and use.node.scope is scope)]
        is_import = at.node.op is Op.IMPORT
        if (uses or is_import) and form is Form.TEXT:
            uses += self._beyond_file(at)
        for successor in (*calls, *uses):
            self.sources.setdefault(successor, at)
            self._pending.append((successor, form, depth))
        # `if text := getenv("A"):` has its uses in the same statement.
        is_used = bool(uses) or is_import or (form is Form.TEXT and _is_used_in_place(at.node))
        if not calls and (scope.result is at.node or (not is_used and _is_kept(at.node, form))):
            self._leave(at)

    def _beyond_file(self, at: Thunk) -> list[Thunk]:
        """What its own file does with `KEY = getenv("A")` is not all, if others can get at it."""
        uses = self._usage.in_other_files(at)
        if uses is None or at.node.scope.is_class_body:
            self._leave(at)
        return uses or []

    def _calls_for(self, result: Thunk) -> list[Thunk]:
        calls = list(self._usage.returned(result))
        if result.frame and not result.frame.site and result.node.scope in self.wrappers:
            self.wrappers.update(call.node.scope for call in calls)  # other methods of the same instance
        return calls

    def _use(self, at: Thunk, form: Form, user: Thunk, depth: int) -> Iterator[tuple[Thunk, Form]]:
        """What one user makes of the value. A user that is not understood is an exit."""
        node = user.node
        if self._is_only_enclosed(at, user):
            return
        if node.op is Op.ATTR and form is not Form.STEERED and (calls := _calls(node)):
            yield from ((Thunk(call, at.frame), _after_method(node.word, form)) for call in calls)
        elif node.op is Op.CALL and node.callee is not at.node:
            yield from self._passed(at, form, user, depth)
        elif derived := _derived(at.node, form, node):
            yield user, derived
        else:
            self._leave(at, user)

    def _is_only_enclosed(self, guard: Thunk, item: Thunk) -> bool:
        """A comprehension is not steered by the `if` around it."""
        node = item.node
        if guard.node.op is not Op.GUARD or node.op is not Op.SELECT or node.otherwise.op is not Op.NOTHING:
            return False
        is_inside = all(user.guard and Thunk(user.guard, item.frame) in self.forms for user in node.users)
        return is_inside and Thunk(guard.node.condition, item.frame) not in self.forms

    def _passed(self, at: Thunk, form: Form, call: Thunk, depth: int) -> Iterator[tuple[Thunk, Form]]:
        if derived := self._known_call(at, form, call):
            yield call, derived
            return
        is_text = form in (Form.TEXT, Form.ITEM) and not is_report(call.node)
        if is_text and (parameters := self._usage.inside(call, at.node, depth)):
            self.entered.add(call)
            yield from ((parameter, form) for parameter in parameters)
            return
        self._leave(at, call)
        # A wrapper's `cast(value)` converts. Any other function's result has defaults of its own.
        if is_text and len(call.node.arguments) == 1 and call.node.scope.function in self.wrappers:
            yield call, Form.CONVERTED

    def _known_call(self, at: Thunk, form: Form, call: Thunk) -> Form | None:
        node = call.node
        if node in self._context.lookups:
            default = self._context.lookups[node].default(self._context.evaluator, call.frame)
            return form if isinstance(default, Thunk) and default.node is at.node else None
        if node.callee.word in operations.CLAMPS:
            is_built_in = self._usage.external(call, self._branches) in operations.CLAMPS
            return form if is_built_in and form is Form.CONVERTED and len(node.arguments) > 1 else None
        if node.arguments[0] is not at.node or is_report(node):
            return None
        path = self._usage.external(call, self._branches)
        if path in operations.FUNCTIONS:
            return _after_function(path, form, len(node.arguments))
        return Form.CONVERTED if form is Form.TEXT and self._takes_key(call) else None

    def _takes_key(self, call: Thunk) -> bool:
        """`LEVELS.get(text)`, or `Level(text)` of an enum."""
        callee = call.node.callee
        return (callee.op is Op.ATTR and callee.word == "get") or self._usage.enum(call) is not None


def _takes_part(call: Node) -> bool:
    """`items.append(x)` also gives `items` a new value, which is observed instead."""
    return call.op is Op.CALL and call.value == "append" and call.callee.owner.op is Op.LIST


def _is_seen_whole(scope: Scope) -> bool:
    """Whether all uses of a scope's names are parsed with it. A long function's inner ones are not."""
    if scope.kind != "function":
        return False
    return not any(scope.node.start <= inner.start < scope.node.end for inner in scope.chunk.span.inner)


def _is_kept(node: Node, form: Form) -> bool:
    """Whether code that is not seen may use a value: other modules, other methods, or `locals()`."""
    scope = node.scope
    if any("." in name or name in scope.shared or not _is_seen_whole(scope) for name in node.bound):
        return True
    if node.users or node.op is Op.PARAM or (form is Form.STEERED and node.op in (Op.COMPARE, Op.NOT)):
        return False
    # A local variable is merged after each `if`, whether or not it is read again.
    return not node.implied or scope.kind != "function"


def _is_used_in_place(node: Node) -> bool:
    is_plain = node.scope.kind == "statement" and not any("." in name for name in node.bound)
    return is_plain and any(not user.implied for user in node.users)


def _calls(method: Node) -> list[Node]:
    calls = [user for user in method.users if user.is_call_of(method)]
    return calls if len(calls) == len(method.users) else []


def _after_method(name: str, form: Form) -> Form:
    if name in TIDYING:
        return form
    if name in operations.SPLITTING or form is Form.CONVERTED:
        return Form.ITEM if form is Form.ITEM else Form.CONVERTED
    return Form.STEERED


def _after_function(path: str, form: Form, arguments: int) -> Form:
    kind = "list" if path == "shlex.split" else CONVERTERS.get(path)
    is_test = path in operations.TESTS or path.startswith(("os.path.is", "os.path.exists"))
    return Form.STEERED if is_test or (arguments > 1 and kind == "path") else _after_conversion(kind, form)


def _after_conversion(kind: object, form: Form) -> Form:
    if kind == "flag" and form in CARRYING:
        return Form.ANSWER
    return Form.CONVERTED if form is Form.TEXT and kind not in ("str", None) else form


def _derived(node: Node, form: Form, user: Node) -> Form | None:
    """The form of the value in an operator that uses it; None where the slice ends."""
    if user.op is Op.CONVERT:
        return _after_conversion(user.value, form)
    if user.op in (Op.SELECT, Op.AND, Op.OR, Op.NOT, Op.GUARD):
        return form if passes_on(user, node) else _tested(form, user)
    if user.op is Op.COLLECT:
        return Form.CONVERTED if form is Form.ITEM else Form.STEERED
    if user.op in (Op.COMPARE, Op.CONTAINS):
        return _compared(form, user)
    return _part(node, form, user)


def _compared(form: Form, comparison: Node) -> Form | None:
    constants = [side.value for side in comparison.args if side.op is Op.CONST]
    if form is Form.STEERED:
        return form if constants and comparison.op is Op.COMPARE else None
    is_presence = None in constants or "" in constants
    return Form.STEERED if is_presence or form is Form.ITEM else Form.ANSWER


def is_scaling(node: Node) -> bool:
    """`megabytes * 1024` and `level + 1` are still the setting, in the code's own unit."""
    if node.op is not Op.BINARY or node.value not in ("*", "<<", "+", "-"):
        return False
    # A constant that is added may as well be a list.
    return any(_is_number(side) and (side.op is Op.CONST or node.value == "*") for side in node.args)


def _is_number(node: Node) -> bool:
    """`1024`, `1024 * 1024`, or a constant such as `MB`."""
    if node.op is Op.BINARY:
        # The right side first, so that a long sum of unknowns is not walked.
        return _is_number(node.right) and _is_number(node.left)
    if node.op is Op.NAME:
        return node.word.isupper()
    return node.op is Op.CONST and isinstance(node.value, int | float)


def _part(node: Node, form: Form, user: Node) -> Form | None:
    if user.op is Op.LOOP_ITEM and form is Form.CONVERTED:
        return Form.ITEM
    if form is Form.CONVERTED and is_scaling(user):
        return form
    if user.op is not Op.INDEX or form is not Form.TEXT:
        return None
    if user.key is node:
        return Form.CONVERTED
    return Form.TEXT if (user.key.op, user.key.value) == (Op.CONST, 0) else Form.STEERED


def _tested(form: Form, user: Node) -> Form:
    if form is not Form.ANSWER or user.op is Op.AND:
        return Form.STEERED
    # `match text { "1" => true, _ => false }` is still the setting.
    is_answer = any(side.op is Op.CONST and isinstance(side.value, bool) for side in user.args[1:])
    return Form.ANSWER if is_answer or user.op is not Op.SELECT else Form.STEERED
