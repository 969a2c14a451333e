"""A draft as lines of text, and back."""

import functools
import graphlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import lark

from workbench.drafts import numbers
from workbench.drafts.comments import Comment, Comments, relabelled, with_comments
from workbench.drafts.draft import Draft, Node, is_whole
from workbench.drafts.finishing import finished
from workbench.drafts.numbers import Call, number_text
from workbench.engine.circuits.circuit import Circuit, Numeric, Variable, variables
from workbench.engine.errors import WorkbenchError, check_number, shorten, suggestion
from workbench.engine.graph.factorisation import settled
from workbench.engine.graph.network import Network, listed_parents
from workbench.engine.graph.vtree import Vtree
from workbench.engine.tables.pieces import Piece, Pieces
from workbench.engine.tables.values import Ordered, Value, plain

_GRAMMAR = r"""
start: (_statement? COMMENT? NEWLINE)*
_statement: declarations | vtree | definition
declarations: "variables" ":" ((declaration | numeric) ","?)*
declaration: WORD ("(" (value ","?)+ ")")?
numeric: WORD ":" WORD "(" ((value | call) ","?)* ")"
call: WORD "(" (NUMBER ","?)* ")"
vtree: "vtree" ":" /([^"#\n]|"(\\.|[^"\\])*")+/s
definition: WORD "=" _expression
_expression: sum | product
sum: NUMBER "*"? product ("+" NUMBER "*"? product)*
product: _factor ("*" _factor)*
_factor: "(" _expression ")" | indicator | leaf | listed | piece | WORD | empty_sum | wrapped
indicator: "[" NOT? WORD ("=" value)? "]"
leaf: WORD "(" NUMBER ")"
listed: WORD "(" "[" (NUMBER ","?)* "]" ")"
piece: WORD "." call
empty_sum: "sum" "(" ")" -> sum
wrapped: "product" "(" _expression? ")"
value: WORD | NUMBER
NOT: "¬" | "~" | "!"
NUMBER.2: /-?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|inf\b)/
WORD: /[^\W\d]\w*|"(\\.|[^"\\])*"/s
COMMENT: /#[^\n]*/
NEWLINE: /\n/
%ignore /[ \t\r]+/
"""
_RESERVED = ("variables", "vtree", "sum", "product", "inf")
# Such a label only links lines, and is not kept as a name.
_UNNAMED = re.compile(r"_\d+")


def _word(name: str) -> str:
    bare = re.fullmatch(r"[^\W\d]\w*", name) and name not in _RESERVED and not _UNNAMED.fullmatch(name)
    return name if bare else '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"'


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1], flags=re.DOTALL) if token[0] == '"' else str(token)


def _value(value: Value) -> str:
    return _word(value) if isinstance(value, str) else repr(value)


def _label(node: Node, key: int) -> str:
    return _word(node.name) if node.name else f"_{key}"


def moved_comments(comments: Comments, before: Draft, after: Draft, keys: Mapping[int, int]) -> Comments:
    """For a drawing whose nodes have these new keys. The comments of a node that is gone come last."""
    if not comments:
        return ()
    now = {old: _label(after.nodes[new], new) for old, new in keys.items()}
    return relabelled(comments, {_label(node, key): now.get(key, "") for key, node in before.nodes.items()})


def _listed(draft: Draft, ordered: bool) -> dict[str, Pieces]:
    """The pieces that each numeric variable declares. A Gaussian that is in use is only written where it is used."""
    used, found = {node.literal for node in draft.nodes.values()}, {}
    for variable in draft.variables:
        if (pieces := variable.pieces) is not None:
            left_out = {piece for piece in pieces if numbers.is_gaussian(piece) and (variable.name, piece) in used}
            kept = Pieces(piece for piece in pieces if piece not in left_out)
            reordered = (*kept, *sorted(left_out, key=numbers.undeclared_order)) != pieces
            found[variable.name] = pieces if ordered and reordered else kept
    return found


def draft_text(draft: Draft, *, keyed: bool = False, comments: Comments = (), ordered: bool = False) -> str:
    """A line for each sum, and for any other node that is named, shared, loose or has a comment.

    The top comes first. A line without a name is labelled by its position, or if `keyed` by its key.
    If `ordered`, a variable's Gaussians come back in their order, which may take a list of them.
    """
    uses = Counter(child for node in draft.nodes.values() for child in node.children)
    order, labels, taken = list(draft.tops), {}, set()
    listed = set(order)
    for key in order:
        order += (fresh := [child for child in dict.fromkeys(draft.nodes[key].children) if child not in listed])
        listed.update(fresh)
    under_product = {child for node in draft.nodes.values() if node.kind == "product" for child in node.children}
    commented = {comment.line for comment in comments}
    for key in order:
        node = draft.nodes[key]
        if node.name and node.name not in taken:
            labels[key] = _word(node.name)
            taken.add(node.name)
        elif (
            not uses[key]
            or f"_{key}" in commented
            or (not node.literal and (node.kind == "sum" or uses[key] > 1 or key in under_product))
        ):
            labels[key] = f"_{key if keyed else len(labels) + 1}"

    pieces = _listed(draft, ordered)

    def spelt(key: int) -> str:
        node = draft.nodes[key]
        if node.literal:
            name, value = node.literal
            if isinstance(value, Piece):
                return f"{_word(name)}.{Call.of(value)}"
            is_boolean = draft.variable(name).is_boolean
            return f"[{'' if value else '¬'}{_word(name)}]" if is_boolean else f"[{_word(name)}={_value(value)}]"
        literals = [None if child in labels else draft.nodes[child].literal for child in node.children]
        owner = literals[0][0] if node.weights and literals[0] else ""
        if owner in pieces and literals == [(owner, piece) for piece in pieces[owner]]:
            return f"{_word(owner)}([{', '.join(map(number_text, node.weights))}])"
        parts = [labels.get(child) or spelt(child) for child in node.children]
        if node.kind == "sum":
            return " + ".join(f"{number_text(w)} {p}" for w, p in zip(node.weights, parts, strict=True)) or "sum()"
        return " * ".join(parts) if len(parts) > 1 else f"product({''.join(parts)})"

    def declared(variable: Variable) -> str:
        if variable.name in pieces:
            return f"{_word(variable.name)}: {numbers.declaration(pieces[variable.name], is_whole(variable))}"
        values = f"({', '.join(map(_value, variable.values))})"
        if isinstance(variable.values, Ordered):
            return f"{_word(variable.name)}: ordered{values}"
        return _word(variable.name) + values * (variable.values != (0, 1))

    lines = [("variables", f"variables: {', '.join(map(declared, draft.variables))}")]
    lines += [("vtree", f"vtree: {draft.vtree}")] if draft.vtree else []
    lines += [(_label(draft.nodes[key], key), f"{label} = {spelt(key)}") for key, label in labels.items()]
    return "\n".join([*with_comments(lines, comments), ""])


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", start=["start", "numeric"])


def _at(token: Any, problem: str) -> WorkbenchError:
    return WorkbenchError(f"Line {token.line}: {problem}")


def _weight(token: Any) -> float:
    return check_number(f"Line {token.line}: a weight", float(token))


class _Place(NamedTuple):
    """A value that is named by its place in a list of probabilities."""

    at: int
    among: int


def _value_of(variable: Variable, written: Any) -> Value | Piece:
    name = _word(variable.name)
    if isinstance(written, Call):
        if variable.pieces is None:
            raise WorkbenchError(f"{variable.name!r} is not numeric. Declare it like: variables: {name}: numeric()")
        return written.piece(is_whole(variable))
    if isinstance(written, _Place) and written.among == len(variable.values):
        return variable.values[written.at]
    if isinstance(written, _Place):
        raise WorkbenchError(
            f"{variable.name!r} needs {len(variable.values)} probabilities, one for each value or piece, but the list "
            f"has {written.among}. Two intervals are declared like: variables: {name}: numeric(20, 40, 80)"
        )
    try:
        return variable.values[variable.code(written)]
    except WorkbenchError as error:
        if variable.pieces is None:
            raise WorkbenchError(f"{error} Declare it like: variables: colour(red, green)") from None
        forms = f"{name}([0.2, 0.8]), {name}.interval(20, 40) or {name}.normal(0, 1)"
        raise WorkbenchError(f"{variable.name!r} is numeric, so its leaves read like {forms}.") from None


class _Reader(lark.visitors.Transformer_NonRecursive[lark.Token, Any]):
    """Nodes whose children are keys, or the tokens of labels that are looked up at the end."""

    def __init__(self) -> None:
        super().__init__(visit_tokens=False)
        self.nodes: list[Any] = []
        self.labels: dict[str, int] = {}
        self.variables: list[Variable] = []
        self.shape: Vtree | None = None
        self.comments: list[Comment] = []

    def _new(self, kind: str, children: Iterable[Any] = (), weights: Iterable[float] = (), literal: Any = None) -> int:
        self.nodes.append(Node(kind, tuple(children), tuple(weights), literal))
        return len(self.nodes) - 1

    def start(self, parts: list[Any]) -> None:
        """Each statement has become its line's label."""
        above: list[str] = []
        line = ""
        for part in parts:
            if not isinstance(part, lark.Token):
                self.comments += (Comment(text, part) for text in above)
                above, line = [], part
            elif part.type == "NEWLINE":
                line = ""
            elif line:
                self.comments.append(Comment(part.rstrip(), line, beside=True))
            else:
                above.append(part.rstrip())
        self.comments += map(Comment, above)

    def declarations(self, _parts: list[Any]) -> str:
        return "variables"

    def value(self, parts: list[Any]) -> Value:
        if (word := parts[0]).type == "WORD":
            return _unquoted(word)
        return int(word) if re.fullmatch(r"-?\d{1,99}", word) else plain(float(word))

    def declaration(self, parts: list[Any]) -> None:
        self.variables.append(Variable(_unquoted(parts[0]), parts[1:] or (0, 1)))

    def call(self, parts: list[Any]) -> Call:
        return Call(str(parts[0]), tuple(map(float, parts[1:])))

    def numeric(self, parts: list[Any]) -> None:
        name, kind, *items = parts
        if kind == "ordered" and not any(isinstance(item, Call) for item in items):
            self.variables.append(Variable(_unquoted(name), Ordered(items)))
            return
        if kind not in ("numeric", "whole") or any(isinstance(item, str) for item in items):
            raise _at(kind, "List rising edges in numeric(...) or whole(...), or labels in ordered(...).")
        items = [item if isinstance(item, Call) else float(item) for item in items]
        try:
            self.variables.append(numbers.declared(_unquoted(name), items, kind == "whole"))
        except WorkbenchError as error:
            raise _at(name, str(error)) from None

    def vtree(self, parts: list[Any]) -> str:
        self.shape = Vtree(str(parts[0]))
        return "vtree"

    def definition(self, parts: list[Any]) -> str:
        label, key = parts[0], self._new("product", [parts[1]]) if isinstance(parts[1], str) else parts[1]
        if self.labels.setdefault(_key(label), key) != key:
            raise _at(label, f"{shorten(label)} is defined twice. Rename one.")
        self.nodes[key] = replace(self.nodes[key], name="" if _UNNAMED.fullmatch(label) else _unquoted(label))
        return _label(self.nodes[key], key)

    def sum(self, parts: list[Any]) -> int:
        return self._new("sum", parts[1::2], map(_weight, parts[::2]))

    def product(self, parts: list[Any]) -> Any:
        return parts[0] if len(parts) == 1 else self._new("product", parts)

    def indicator(self, parts: list[Any]) -> int:
        negated = parts[0].type == "NOT"
        if negated and len(parts) > 2:
            raise _at(parts[0], "an indicator stands for one value, so it takes ¬ or =, not both.")
        return self._new("indicator", literal=(parts[negated], parts[1] if parts[negated + 1 :] else int(not negated)))

    def leaf(self, parts: list[Any]) -> int:
        if not 0 <= (chance := float(parts[1])) <= 1:
            raise _at(parts[1], f"a probability is from 0 to 1, not {shorten(parts[1])}.")
        indicators = [self._new("indicator", literal=(parts[0], value)) for value in (1, 0)]
        return self._new("sum", indicators, (chance, float(f"{1 - chance:.15g}")))

    def listed(self, parts: list[Any]) -> int:
        name, *weights = parts
        indicators = [self._new("indicator", literal=(name, _Place(at, len(weights)))) for at in range(len(weights))]
        return self._new("sum", indicators, map(_weight, weights))

    def piece(self, parts: list[Any]) -> int:
        return self._new("indicator", literal=tuple(parts))

    def wrapped(self, parts: list[Any]) -> int:
        return self._new("product", parts)


def _key(label: str) -> str:
    return str(label) if _UNNAMED.fullmatch(label) else _word(_unquoted(label))


def parse_numeric(name: str, text: str) -> Variable:
    """From what follows the colon of a declaration, such as `numeric(20, 40, 80)`."""
    reader = _Reader()
    try:
        reader.transform(_parser().parse(f"{_word(name)}: {text}", start="numeric"))
    except lark.UnexpectedInput:
        raise WorkbenchError("List rising edges and any points, such as gain: 1, 50, 100, point(0).") from None
    except lark.exceptions.VisitError as error:
        raise WorkbenchError(str(error.orig_exc).removeprefix("Line 1: ")) from None
    return reader.variables[0]


def parse_draft(text: str) -> Draft:
    return parse_commented(text)[0]


def parse_commented(text: str) -> tuple[Draft, Comments]:
    """A variable that is used but not declared is Boolean, or numeric if it is given a density."""
    if not isinstance(text, str):
        raise WorkbenchError(f"Give the circuit as text, not {shorten(repr(text))}.")
    reader = _Reader()
    try:
        reader.transform(_parser().parse(f"{text}\n", start="start"))
    except lark.UnexpectedInput as error:
        found = shorten(text[error.pos_in_stream :].partition("\n")[0], 20)
        problem = f"unexpected {found!r}" if found and found[0] != "#" else "it ends too soon"
        raise _at(error, f"{problem}. A line reads like: A = 0.6 [X1] * B + 0.4 [¬X1] * X2(0.3)") from None
    except lark.exceptions.VisitError as error:
        raise error.orig_exc from None
    declared = {variable.name: variable for variable in variables(reader.variables)}
    used: dict[str, set[Piece]] = {}

    def resolved(node: Any) -> Node:
        if node.literal:
            name, written = _unquoted(node.literal[0]), node.literal[1]
            try:
                if name not in declared:
                    declared[name] = Numeric(name) if isinstance(written, Call) else Variable(name)
                value = _value_of(declared[name], written)
            except WorkbenchError as error:
                raise _at(node.literal[0], str(error)) from None
            if isinstance(value, Piece):
                used.setdefault(name, set()).add(value)
            return replace(node, literal=(name, value))
        for label in node.children:
            if isinstance(label, str) and _key(label) not in reader.labels:
                hint = suggestion(label, reader.labels) or f" An indicator is written [{shorten(label)}]."
                raise _at(label, f"no line defines {shorten(label)}.{hint}")
        children = (reader.labels[_key(child)] if isinstance(child, str) else child for child in node.children)
        return replace(node, children=tuple(children))

    nodes = dict(enumerate(map(resolved, reader.nodes)))
    for name, pieces in used.items():
        own = declared[name].pieces or ()
        declared[name] = Numeric.of(name, [*own, *sorted(pieces.difference(own), key=numbers.undeclared_order)])
    try:
        graphlib.TopologicalSorter({key: node.children for key, node in nodes.items()}).prepare()
    except graphlib.CycleError as error:
        label = next(label for label, key in reader.labels.items() if key in error.args[1])
        raise WorkbenchError(f"{label} is defined in terms of itself, which makes a cycle.") from None
    return Draft(tuple(declared.values()), nodes, reader.shape), tuple(reader.comments)


def parse_circuit(
    text: str, *, parents: Mapping[str, Iterable[str]] | None = None, tables: Mapping[str, Any] | None = None
) -> Circuit:
    """A circuit from the text that the editor shows, such as `"root = 0.3 [rain] * wet(0.9) + 0.7 [¬rain] * wet(0.2)"`.

    `parents` gives it causal parents, for `do`. `tables`, laid out as in `circuit.network`, say what a variable does
    in states of its parents that the circuit never gives.
    """
    circuit = finished(parse_draft(text))[0]
    if parents is None and tables is None:
        return circuit
    return settled(circuit.with_network(Network(listed_parents(parents), earlier=tables)))
