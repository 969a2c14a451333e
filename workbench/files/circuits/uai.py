"""Bayesian networks in the format of the UAI competitions."""

import math
import re

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.errors import warn
from workbench.engine.graph.vtree import Vtree
from workbench.engine.graph.weighted import Network
from workbench.engine.kernels.structure import MAX_EDGES
from workbench.engine.tables.values import MAX_VALUES
from workbench.files.circuits.bayes_net import checked_rows, compiled, in_pyagrums_order, table_shape, tables_of
from workbench.files.circuits.node_lines import CUT_SHORT, Line, variable_name
from workbench.files.circuits.writing import Numbering, Written, extras
from workbench.files.source import Source

# pyAgrum ends the line of every family with its child's name, and indents the rows of the tables.
_PYAGRUM = re.compile(r"BAYES\s[\d\s]*?\n(?:\d+(?: \d+)++   # .*\n)++\s*+\d+\s*?\n  \d[^#]*")
_EXACT = 1e-5


def read(source: Source, vtree: Vtree | None) -> Circuit:
    lines = [line.rstrip("\r\n") for line in source.lines(source.text())]
    words = (Line(source, at, [word]) for at, line in enumerate(lines, 1) for word in line.partition("#")[0].split())
    last = Line(source, 1, [""])

    def take() -> Line:
        nonlocal last
        if (word := next(words, None)) is None:
            raise source.error(f"it ends too soon. {CUT_SHORT}", last.number)
        last = word
        return word

    if take().fields != ["BAYES"]:
        raise last.error("only networks that start with `BAYES` are read.")
    sizes = [take().below(0, MAX_VALUES + 1, "a size") for _ in range(take().below(0, MAX_EDGES, "the count"))]
    if sum(sizes) > MAX_EDGES:
        raise source.too_large(f"{MAX_EDGES:,} values over all variables")
    variables = [Variable(variable_name(number), range(size)) for number, size in enumerate(sizes, 1)]
    if take().whole(0) != len(variables) or not variables:
        raise last.error("a network has variables, and one table for each.")
    first = last.number
    families = [
        [variables[take().below(0, len(sizes), "a variable")] for _ in range(take().variable(0))] for _ in sizes
    ]
    if len({family[-1] for family in families}) < len(variables):
        raise last.error("two tables are for the same variable.")
    remarked = [at for at in range(first, last.number) if re.match(r"\s*\d.*#", lines[at])]
    by_pyagrum = _PYAGRUM.fullmatch("\n".join(lines))
    if remarked and not by_pyagrum and max(map(len, families)) > 2:
        raise source.error(
            "pyAgrum writes comments here, and orders a table's parents against the specification, so the order "
            "is in doubt. Save the network as .bif, or delete these comments if it follows the specification.",
            remarked[0] + 1,
        )
    listed, ends = [], []
    for family in families:
        shape, name = table_shape(source, last.number, family), family[-1].name
        if take().whole(0) != math.prod(shape):
            raise last.error(f"the table of {name} has {math.prod(shape)} entries.")
        entries = [take().fields[0] for _ in range(math.prod(shape))]
        try:
            listed.append(np.array(entries, float).reshape(shape))
        except ValueError:
            raise last.error(f"the table of {name} is not all numbers.") from None
        ends.append(last.number)
    found = zip(families, map(in_pyagrums_order, listed) if by_pyagrum else _by_sums(source, listed), ends, strict=True)
    tables = {family[-1].name: checked_rows(source, end, family[-1].name, table) for family, table, end in found}
    parents = {family[-1].name: tuple(member.name for member in family[:-1]) for family in families}
    return compiled(variables, Network(parents, tables), vtree)


def _by_sums(source: Source, tables: list[Floats]) -> list[Floats]:
    """As the specification orders them, unless their rows add up to 1 only in the order that pgmpy writes."""

    def add_up(candidates: list[Floats]) -> bool:
        return all((np.abs(np.clip(table, 0, 2).sum(axis=-1) - 1) < _EXACT).all() for table in candidates)

    backwards = [table.ravel().reshape(table.shape, order="F") for table in tables]
    if add_up(tables) or not add_up(backwards):
        return tables
    warn(
        source.located(
            "its tables add up to 1 only in pgmpy's order, with the child changing slowest, so they were read that way."
        )
    )
    return backwards


def write(circuit: Circuit) -> Written:
    (families, losses), numbering = tables_of(circuit), Numbering(circuit.variables, gapless=True)
    names = sorted(families, key=numbering.by_name.__getitem__)
    sizes = " ".join(str(len(circuit.vocabulary.domains[name])) for name in names)
    scopes, tables = [], []
    for name in names:
        members, table = (*families[name][0], name), families[name][1]
        table = table[np.ix_(*(np.argsort(numbering.values[circuit.vocabulary.position(m)]) for m in members))]
        scopes.append(" ".join(map(str, [len(members), *(numbering.by_name[member] - 1 for member in members)])))
        tables += [str(table.size), " ".join(map(repr, table.ravel().tolist()))]
    lines = ["BAYES", str(len(names)), sizes, str(len(names)), *scopes, *tables]
    if circuit.network and not circuit.network.causal:
        losses.append("the mark that its arrows were learned, and are not causal")
    if any(len(parents) > 1 for parents, _ in families.values()):
        warn("pyAgrum and pgmpy misread a standard .uai table with several parents. For them, save as .bif.")
    return Written(lines, losses + numbering.losses() + extras(circuit, network=False))
