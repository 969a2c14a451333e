"""Bayesian networks in the format of the UAI competitions."""

import math

import numpy as np

from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.graph.vtree import Vtree
from workbench.engine.graph.weighted import Network
from workbench.engine.kernels.structure import MAX_EDGES
from workbench.engine.tables.values import MAX_VALUES
from workbench.files.circuits.bayes_net import checked_rows, compiled, table_shape, tables_of
from workbench.files.circuits.node_lines import CUT_SHORT, Line, filled_lines, variable_name
from workbench.files.circuits.writing import Numbering, Written, extras
from workbench.files.source import Source


def read(source: Source, vtree: Vtree | None) -> Circuit:
    words = (line._replace(fields=[word]) for line in filled_lines(source, source.text(), "#") for word in line.fields)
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
    families = [
        [variables[take().below(0, len(sizes), "a variable")] for _ in range(take().variable(0))] for _ in sizes
    ]
    if len({family[-1] for family in families}) < len(variables):
        raise last.error("two tables are for the same variable.")
    tables = {}
    for family in families:
        shape, name = table_shape(source, last.number, family), family[-1].name
        if take().whole(0) != math.prod(shape):
            raise last.error(f"the table of {name} has {math.prod(shape)} entries.")
        entries = [take().fields[0] for _ in range(math.prod(shape))]
        try:
            table = np.array(entries, float).reshape(shape)
        except ValueError:
            raise last.error(f"the table of {name} is not all numbers.") from None
        tables[name] = checked_rows(source, last.number, name, table)
    parents = {family[-1].name: tuple(member.name for member in family[:-1]) for family in families}
    return compiled(variables, Network(parents, tables), vtree)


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
    return Written(lines, losses + numbering.losses() + extras(circuit, network=False))
