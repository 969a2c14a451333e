"""The `.spn` format, as Juice writes it. Variables and nodes count from 0."""

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import listing, shorten, warn
from workbench.engine.graph.vtree import Vtree
from workbench.engine.kernels.structure import INDICATOR, PRODUCT
from workbench.engine.tables.values import MAX_VALUES
from workbench.files.circuits import spflow
from workbench.files.circuits.node_lines import CUT_SHORT, Line, filled_lines, log_text, variable_name
from workbench.files.circuits.reading import Reading
from workbench.files.circuits.writing import Numbering, Written, extras
from workbench.files.source import Source


def read(source: Source, vtree: Vtree | None) -> Circuit:
    # SPFlow has no extension of its own, so its users often take this one.
    if spflow.looks_like_spflow(source):
        return spflow.read(source, vtree)
    lines = filled_lines(source, source.text(), "#")
    line = next(lines, Line(source, 1, []))
    sizes = _sizes(line)
    out = Reading(source, {variable_name(number): size for number, size in enumerate(sizes, 1)})
    nodes: dict[int, int] = {}
    for line in lines:
        if line.fields == ["EOF"] and nodes:
            return out.finish(nodes[len(nodes) - 1], vtree)
        out.line, kind, count = line.number, line.fields[0], len(line.fields)
        if kind == "v":
            line.expect("v variable value", 3)
            variable = line.below(1, len(sizes), "a variable")
            node = out.indicator(variable_name(variable + 1), line.below(2, sizes[variable], "its value"))
        elif kind == "*":
            line.expect("* child...", max(count, 2))
            node = out.product([line.child(at, nodes) for at in range(1, count)])
        elif kind == "+":
            line.expect("+ child log-weight...", max(count | 1, 3))
            starts = range(1, count, 2)
            node = out.sum([line.child(at, nodes) for at in starts], [line.weight(at + 1) for at in starts])
        else:
            raise line.error(f"a node starts with one of v, *, +, not {shorten(kind)!r}.")
        nodes[len(nodes)] = node
    raise source.error(f"there is no `EOF` line. {CUT_SHORT}", line.number)


def _sizes(line: Line) -> list[int]:
    text = " ".join(line.fields)
    inner = line._replace(fields=text[1:-1].replace(",", " ").split())
    if text[:1] + text[-1:] != "()" or not inner.fields:
        raise line.error(f"expected the variables' sizes, such as `(2 2 3)`, not {shorten(text)!r}.")
    sizes = [inner.below(at, MAX_VALUES + 1, "a variable's size") for at in range(len(inner.fields))]
    if 0 in sizes:
        raise line.error("a variable has at least one value.")
    return sizes


def write(circuit: Circuit) -> Written:
    structure, weights = circuit.structure, iter(circuit.weights.tolist())
    numbering = Numbering(circuit.variables, gapless=True)
    if unread := [variable for variable in circuit.variables if len(variable.values) != 2]:
        warn(
            f"Juice reads a .spn file only if each variable has two values, which does not hold for "
            f"{listing(unread, 4)}. The workbench opens this file; for Juice, save as .jpc."
        )
    sizes = (str(len(values)) for _, values in sorted(zip(numbering.numbers, numbering.values, strict=True)))
    lines = [f"({' '.join(sizes)})"]
    for node, (kind, children) in enumerate(zip(structure.kind.tolist(), structure.children, strict=True)):
        if kind == INDICATOR:
            variable = structure.variable[node]
            lines.append(f"v {numbering.numbers[variable] - 1} {numbering.values[variable][structure.code[node]]}")
        elif kind == PRODUCT:
            lines.append(f"* {' '.join(map(str, children))}")
        else:
            lines.append("+ " + " ".join(f"{child} {log_text(next(weights))}" for child in children))
    return Written([*lines, "EOF"], numbering.losses() + extras(circuit))
