"""SPFlow's equation text, such as `(0.4*(Bernoulli(V0|p=0.2)) + 0.6*(Bernoulli(V0|p=0.9)))`.

It is read with a stack, as the brackets nest as deep as the circuit.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import LimitError, listing, shorten, warn
from workbench.engine.graph.vtree import Vtree
from workbench.engine.kernels.structure import INDICATOR, MAX_EDGES, PRODUCT, SUM
from workbench.files.circuits.node_lines import CUT_SHORT
from workbench.files.circuits.reading import Reading
from workbench.files.circuits.spflow_leaves import (
    NUMBER,
    Histogram,
    Leaf,
    decimal,
    has_leaves,
    leaf_text,
    pooled,
    read_leaf,
)
from workbench.files.circuits.writing import Written, extras, number_losses, value_losses
from workbench.files.source import Source

_TOKEN = re.compile(
    rf"(?P<number>{NUMBER})|(?P<kind>[A-Za-z]\w{{0,30}})\s*\((?P<name>[^|()]{{1,500}})\|(?P<given>[^()]*)\)|\S"
)
# NumPy 2 prints its scalars like this.
_NUMPY_SCALAR = re.compile(r"np\.float\d\d\(([^()]{0,40})\)")


def looks_like_spflow(source: Source) -> bool:
    return bool(re.match(rb"[\s\xef\xbb\xbf(*\d.eE+-]*[A-Za-z]+\s*\([^|()]+\|", source.content(65536)))


@dataclass
class _Bracket:
    """The finished terms of an open sum, and the factors of the term being read."""

    terms: list[int] = field(default_factory=list)
    weights: list[float | None] = field(default_factory=list)
    factors: list[int] = field(default_factory=list)
    weight: float | None = None


def _tokens(text: str) -> Iterator[tuple[int, re.Match[str]]]:
    line, position = 1, 0
    for token in _TOKEN.finditer(text):
        line, position = line + text.count("\n", position, token.start()), token.start()
        yield line, token


def read(source: Source, vtree: Vtree | None) -> Circuit:
    text = _NUMPY_SCALAR.sub(r"\1", source.text())
    if max(text.count("("), text.count(",")) > MAX_EDGES:
        raise source.too_large(f"{MAX_EDGES:,} edges")
    leaves: dict[str, list[Leaf]] = {}
    for line, token in _tokens(text):
        if token["kind"]:
            leaves.setdefault(token["name"].strip(), []).append(read_leaf(source, line, token))
    if all(re.fullmatch(r"[VX][0-9]+", name) for name in leaves):
        leaves = dict(sorted(leaves.items(), key=lambda item: int(item[0][1:])))
    sizes, chances = {}, {}
    for name, own in leaves.items():
        sizes[name], chances[name] = pooled(own, MAX_EDGES // 10 // len(leaves))
    out, stack, wants_factor = Reading(source, sizes), [_Bracket()], True

    def leaf(name: str) -> int:
        weights = next(chances[name])
        if len(possible := [code for code, weight in weights.items() if weight]) == 1 and weights[possible[0]] == 1:
            return out.indicator(name, possible[0])
        return out.sum([out.indicator(name, code) for code in weights], list(weights.values()))

    def end_term(bracket: _Bracket) -> None:
        if not bracket.factors:
            raise source.error("a weight has nothing to multiply. Correct the equation.", out.line)
        bracket.terms.append(out.product(bracket.factors))
        bracket.weights.append(bracket.weight)
        bracket.factors, bracket.weight = [], None

    def close(bracket: _Bracket) -> int:
        end_term(bracket)
        if bracket.weights == [None]:
            return bracket.terms[0]
        return out.sum(bracket.terms, [1.0 if weight is None else weight for weight in bracket.weights])

    for out.line, token in _tokens(text):
        word, top = token[0], stack[-1]
        if wants_factor and word == "(":
            stack.append(_Bracket())
        elif wants_factor and token["kind"]:
            top.factors.append(leaf(token["name"].strip()))
        elif wants_factor and token["number"] and top.weight is None and float(word) < 1e250:
            top.weight = float(word)
        elif not wants_factor and word == ")" and len(stack) > 1:
            stack[-2].factors.append(close(top))
            stack.pop()
        elif not wants_factor and word == "+":
            end_term(top)
        elif wants_factor or word != "*":
            shown = shorten(text[token.start() : token.start() + 40].partition("\n")[0], 30)
            raise source.error(f"an SPFlow equation cannot have {shown!r} here. Correct the equation.", out.line)
        wants_factor = word in ("(", "*", "+")
    if wants_factor or len(stack) > 1:
        raise source.error(f"the equation ends too soon. {CUT_SHORT}", out.line)
    circuit = out.finish(close(stack[0]), vtree)
    if off := [each for own in leaves.values() for each in own if isinstance(each, Histogram) and each.is_off]:
        problem = (
            f"a histogram's area is {off[0].area:.4g}, not 1. Each histogram was rescaled to an area of 1, so "
            "likelihoods differ from SPFlow's."
        )
        warn(source.located(problem, off[0].line))
    return circuit


def write(circuit: Circuit) -> Written:
    structure, names = circuit.structure, [variable.name for variable in circuit.variables]
    kept = [has_leaves(variable) for variable in circuit.variables]
    losses = value_losses(circuit.variables) + extras(circuit, numbers=False)
    if lost := number_losses([variable for variable, own in zip(circuit.variables, kept, strict=True) if not own]):
        losses.insert(0, f"{lost[0]}, since SPFlow has no points, tails, or Gaussians that are whole or cut short")
    if awkward := [name for name in names if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]{0,499}", name)]:
        names = [f"V{number}" for number in range(len(names))]
        reason = "SPFlow reads only letters and digits, so the variables are V0, V1, ... in order"
        losses.insert(0, f"names such as {listing(awkward, 3)} ({reason})")
    copies = [0] * (len(structure) - 1) + [1]
    for node in reversed(range(len(structure))):
        for child in structure.children[node]:
            copies[child] = min(copies[child] + copies[node], MAX_EDGES + 1)
    if sum(copies) > MAX_EDGES:
        raise LimitError(
            f"An equation writes each shared node out again, which would pass the limit of {MAX_EDGES:,} edges. "
            "Save as .json, .jpc or .spn, which keep the sharing."
        )
    if any(count > 1 for count, kind in zip(copies, structure.kind, strict=True) if kind == SUM):
        losses.append("the sharing of nodes (each is written out again)")
    bits: list[str] = []
    pending: list[int | str] = [structure.root]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            bits.append(item)
        else:
            pending += reversed(_spelt(circuit, names, kept, item))
    return Written(["".join(bits)], losses)


def _spelt(circuit: Circuit, names: list[str], kept: list[bool], node: int) -> list[int | str]:
    """Bits of text, and the children that go between them. `kept` says which variables are written as numbers."""
    structure = circuit.structure
    children = structure.children[node] or [node]
    weights = circuit.weights[structure.parameters(node)].tolist() or [1.0]
    if structure.kind[node] == PRODUCT:
        return ["(", *[bit for child in children for bit in (" * ", child)][1:], ")"]
    if (structure.kind[children] == INDICATOR).all():
        at, codes = structure.variable[children[0]], structure.code[children].tolist()
        if text := leaf_text(names[at], circuit.variables[at], codes, weights, numeric=kept[at]):
            return [text]
    terms = [bit for c, w in zip(children, weights, strict=True) for bit in (" + ", f"{decimal(w)}*(", c, ")")]
    return ["(", *terms[1:], ")"]  # type: ignore[list-item]
