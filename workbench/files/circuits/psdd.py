"""The `.psdd` format, as LearnPSDD, Juice and the C++ psdd package write it.

Header counts and vtree ids are ignored: programs number them differently, and a node's variables tell its place.
"""

import math

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import warn
from workbench.engine.graph.decisions import Decisions
from workbench.engine.graph.vtree import Vtree
from workbench.files.circuits.node_lines import CUT_SHORT, Line, NodeLines, log_text, variable_name
from workbench.files.circuits.reading import ROUNDING, Reading
from workbench.files.circuits.writing import Numbering, Written, extras, is_ours, require_two_values, vtree_lines
from workbench.files.source import Source


def read(source: Source, vtree: Vtree | None) -> Circuit:
    """Each `T` and `D` line becomes one sum, and each element one product."""
    lines = NodeLines(source, "psdd", ("L", "T", "D"))
    numbers = {_variable_of(line) for line in lines.leaves(1, ("L", "T"))}
    out = Reading(source, {variable_name(number): 2 for number in sorted(numbers)})
    nodes: dict[int, int] = {}
    for line in lines:
        out.line = line.number
        if line.fields[0] == "L":
            node = out.indicator(variable_name(abs(line.whole(3))), int(line.whole(3) > 0))
        elif line.fields[0] == "T":
            node = out.leaf(variable_name(line.whole(3)), _terminal_weights(line))
        else:
            starts = line.groups("prime sub log-weight", 3)
            elements = [out.product((line.child(at, nodes), line.child(at + 1, nodes))) for at in starts]
            node = out.sum(elements, [line.weight(at + 2) for at in starts])
        line.define(nodes, node)
    # Our own header can be trusted.
    if (whole := is_ours(source)) and (problem := lines.shortfall(len(nodes))):
        raise source.error(f"{problem} {CUT_SHORT}", line.number)
    return out.finish(node, vtree, whole=whole)


def _variable_of(line: Line) -> int:
    if line.fields[0] == "L":
        line.expect("L id vtree literal", 4)
        return line.variable(3, signed=True)
    line.expect("T id vtree variable log-probability", 5, 6)
    return line.variable(3)


def _terminal_weights(line: Line) -> list[float]:
    log_true = line.log_weight(-1)
    if len(line.fields) == 6:
        return [line.weight(4), math.exp(log_true)]
    if log_true > ROUNDING:
        raise line.error(f"a log-probability is 0 or less, not {log_true}.")
    return [abs(math.expm1(min(log_true, 0))), math.exp(log_true)]


def write(circuit: Circuit, *, with_false: bool = False) -> Written:
    """A `T` line has the log-probability of true, or `with_false` that of false and then true."""
    require_two_values(circuit, ".psdd")
    circuit.properties.require("follows_vtree", purpose="A .psdd file cannot hold it. Save as .json, .jpc or .spn.")
    if circuit.properties.deterministic is False:
        warn("The circuit is not deterministic, which other programs assume of a .psdd file. .jpc and .spn do not.")
    vtree, numbering, lines = circuit.vtree, Numbering(circuit.variables), []
    assert vtree is not None
    for number, (level, pairs, weights, _) in enumerate(Decisions(circuit).nodes):
        if not vtree.is_leaf(level):
            elements = (f"{prime} {sub} {log_text(w)}" for (prime, sub), w in zip(pairs, weights, strict=True))
            lines.append(f"D {number} {level} {len(pairs)} {' '.join(elements)}")
            continue
        variable = circuit.vocabulary.position(vtree.variables[level // 2])
        literals = [numbering.literal(variable, code) for _, code in pairs]
        if len(literals) == 1:
            lines.append(f"L {number} {level} {literals[0]}")
            continue
        false, true = weights if literals[0] < 0 else weights[::-1]
        # The false side is recovered by subtraction, so a small one must be kept in the logarithm's digits.
        log_true = repr(math.log1p(-false)) if false < 0.5 else log_text(true)
        logs = f"{log_text(false)} {log_true}" if with_false else log_true
        lines.append(f"T {number} {level} {abs(literals[0])} {logs}")
    text = [*numbering.comments(), f"psdd {len(lines)}", *lines]
    return Written(text, numbering.losses() + extras(circuit), vtree_lines(vtree, numbering))
