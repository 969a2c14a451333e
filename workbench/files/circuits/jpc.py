"""Juice's `.jpc` format."""

import math

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.graph.vtree import Vtree
from workbench.engine.kernels.structure import INDICATOR, PRODUCT
from workbench.engine.tables.values import MAX_VALUES
from workbench.files.circuits.node_lines import CUT_SHORT, Line, NodeLines, log_text, variable_name
from workbench.files.circuits.reading import Reading
from workbench.files.circuits.writing import Numbering, Written, extras
from workbench.files.source import Source

_LEAVES = ("L", "I", "C", "B")


def read(source: Source, vtree: Vtree | None) -> Circuit:
    lines = NodeLines(source, "jpc", (*_LEAVES, "P", "S"))
    sizes: dict[int, int] = {}
    for number, size in map(_variable_of, lines.leaves(2, _LEAVES)):
        sizes[number] = max(size, sizes.get(number, 2))
    out = Reading(source, {variable_name(number): sizes[number] for number in sorted(sizes)})
    nodes: dict[int, int] = {}
    for line in lines:
        out.line = line.number
        if line.fields[0] == "P":
            node = out.product([line.child(at, nodes) for at in line.groups("child", 1)])
        elif line.fields[0] == "S":
            starts = line.groups("child log-weight", 2)
            node = out.sum([line.child(at, nodes) for at in starts], [line.weight(at + 1) for at in starts])
        else:
            node = _leaf(out, line)
        line.define(nodes, node)
    if problem := lines.shortfall(len(nodes)):
        raise source.error(f"{problem} {CUT_SHORT}", line.number)
    return out.finish(node, vtree)


def _variable_of(line: Line) -> tuple[int, int]:
    """Its number, and how many values this line shows it to have."""
    kind, count = line.fields[0], len(line.fields)
    if kind == "L":
        line.expect("L id vtree literal", 4)
        return line.variable(3, signed=True), 2
    if kind == "C":
        line.expect("C id vtree variable log-probability...", min(max(count, 5), 4 + MAX_VALUES))
        return line.variable(3), count - 4
    line.expect(*(("I id vtree variable value", 5) if kind == "I" else ("B id vtree variable n log-p", 6)))
    return line.variable(3), line.below(4, MAX_VALUES, "a value") + 1


def _leaf(out: Reading, line: Line) -> int:
    kind, name = line.fields[0], variable_name(abs(line.whole(3)))
    if kind in ("L", "I"):
        return out.indicator(name, int(line.whole(3) > 0) if kind == "L" else line.whole(4))
    if kind == "C":
        return out.leaf(name, [line.weight(at) for at in range(4, len(line.fields))])
    from scipy.special import gammaln, xlog1py, xlogy

    trials, chance = line.whole(4), line.weight(5)
    if chance > 1:
        raise line.error(f"a log-probability is 0 or less, not {line.fields[5]}.")
    logs = (
        xlogy(k, chance) + xlog1py(trials - k, -chance) - gammaln(k + 1) - gammaln(trials - k + 1)
        for k in range(trials + 1)
    )
    return out.leaf(name, [math.exp(value + gammaln(trials + 1)) for value in logs])


def write(circuit: Circuit) -> Written:
    structure, numbering, weights = circuit.structure, Numbering(circuit.variables), iter(circuit.weights.tolist())
    lines: list[str] = []
    spare: list[str] = []
    # A variable's size is read off its largest value, so one that no node uses gets an indicator all the same.
    used = set(zip(structure.variable.tolist(), structure.code.tolist(), strict=True))
    for variable, values in enumerate(numbering.values):
        if len(values) > 2 and (variable, values.index(len(values) - 1)) not in used:
            spare.append(f"I {len(spare)} 0 {numbering.numbers[variable]} {len(values) - 1}")
    for node, (kind, children) in enumerate(zip(structure.kind.tolist(), structure.children, strict=True)):
        variable, code, head = structure.variable[node], structure.code[node], f"{node + len(spare)} 0"
        if kind != INDICATOR:
            below = (str(c + len(spare)) + ("" if kind == PRODUCT else f" {log_text(next(weights))}") for c in children)
            lines.append(f"{'P' if kind == PRODUCT else 'S'} {head} {len(children)} {' '.join(below)}")
        elif len(numbering.values[variable]) <= 2:
            lines.append(f"L {head} {numbering.literal(variable, code)}")
        else:
            lines.append(f"I {head} {numbering.numbers[variable]} {numbering.values[variable][code]}")
    text = [*numbering.comments(), f"jpc {len(spare) + len(lines)}", *spare, *lines]
    return Written(text, numbering.losses() + extras(circuit))
