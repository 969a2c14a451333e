"""What the formats for Bayesian networks share: the tables, checked on the way in and found on the way out."""

import graphlib
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import lark
import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.errors import LimitError, StructureError, WorkbenchError, listing, shorten
from workbench.engine.graph.factorisation import Factorisation
from workbench.engine.graph.vtree import Vtree
from workbench.engine.graph.weighted import Network
from workbench.engine.kernels.structure import MAX_EDGES
from workbench.engine.transforms.elimination import compile_network
from workbench.files.circuits.labels import Key
from workbench.files.circuits.node_lines import CUT_SHORT
from workbench.files.source import MAX_LINE, Source

# Published networks print as few as two decimals, as in 0.33, 0.33, 0.33.
_ROUNDING = 0.02
_MOST_PARENTS = 30

# Each variable's parents and table.
Families = dict[str, tuple[tuple[str, ...], Floats]]


def network_text(source: Source) -> str:
    text = source.text().replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > MAX_LINE:
        raise source.too_large(f"{MAX_LINE:,} characters for a network")
    return text


def parsed(source: Source, text: str, parser: lark.Lark, language: str) -> list[Any]:
    """The file's blocks."""
    try:
        return parser.parse(text).children
    except lark.UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        found = shorten(text[error.pos_in_stream :].partition("\n")[0], 30)
        problem = f"{language} cannot have {found!r} here."
        raise source.error(f"it ends in the middle of a block. {CUT_SHORT}" if ended else problem, error.line) from None


def table_shape(source: Source, line: int | None, family: Sequence[Variable]) -> list[int]:
    """An axis for each parent, then one for the child."""
    sizes = [len(member.values) for member in family]
    if len(set(family)) < len(family):
        raise source.error(f"the table of {family[-1].name!r} names a variable twice. Name each once.", line)
    if len(sizes) > _MOST_PARENTS or math.prod(sizes) > MAX_EDGES:
        raise source.too_large(f"{MAX_EDGES:,} entries in a table", line)
    return sizes


def checked_rows(source: Source, line: int | None, name: str, table: Floats) -> Floats:
    if not ((table >= 0) & (table <= 1)).all() or (np.abs(table.sum(axis=-1) - 1) > _ROUNDING).any():
        raise source.error(f"each row of the table of {name!r} needs probabilities that add up to 1.", line)
    return table / table.sum(axis=-1, keepdims=True)


def in_pyagrums_order(table: Floats) -> Floats:
    """The table that the same numbers mean if the first parent changes fastest, not the last."""
    return table.reshape(-1, table.shape[-1]).reshape(table.shape, order="F")


def compiled(variables: Sequence[Variable], network: Network, vtree: Vtree | None) -> Circuit:
    if vtree is not None:
        raise WorkbenchError("a network is compiled on a vtree that suits its arrows. Leave out vtree=.")
    return Circuit.of(compile_network(variables, network))


class Declarations:
    """A network as a file gives it: first the variables, then the tables. Names are spelt as in the file."""

    def __init__(self, source: Source, text: str) -> None:
        self.source, self.key = source, Key(text)
        self.variables: dict[str, Variable] = {}
        self._parents: dict[str, tuple[str, ...]] = {}
        self._tables: dict[str, Floats] = {}

    def not_chance(self, name: str, kind: str, line: int | None = None) -> WorkbenchError:
        return self.source.error(
            f"{shorten(name)!r} is a node of type {shorten(kind)!r}, and only discrete chance nodes with full tables "
            "are read. Convert it or remove it in the program that wrote the file.",
            line,
        )

    def declare(self, name: str, values: Sequence[str], line: int | None = None) -> None:
        if name in self.variables:
            raise self.source.error(f"{shorten(name)!r} is declared twice. Correct it.", line)
        with self.source.blamed(line):
            self.variables[name] = self.key.variable(name, values)

    def family(self, names: Sequence[str], line: int | None = None) -> list[Variable]:
        """The parents and then the child, from the names of the child and then the parents."""
        if unknown := [name for name in names or [""] if name not in self.variables]:
            raise self.source.error(f"no variable {shorten(unknown[0])!r} is declared. Declare it.", line)
        if self.variables[names[0]].name in self._tables:
            raise self.source.error(f"{names[0]!r} has a table already. Keep one.", line)
        return [self.variables[name] for name in (*names[1:], names[0])]

    def add_table(self, family: Sequence[Variable], table: Floats) -> None:
        *parents, name = (member.name for member in family)
        self._parents[name], self._tables[name] = tuple(parents), table

    def add_numbers(
        self, names: Sequence[str], numbers: Sequence[str], line: int | None = None, *, by_pyagrum: bool = False
    ) -> None:
        """A table in which the child changes fastest, and then the last parent."""
        family = self.family(names, line)
        shape = table_shape(self.source, line, family)
        try:
            table = np.array(numbers, float).reshape(shape)
        except ValueError:
            problem = f"the table of {names[0]!r} needs {math.prod(shape):,} numbers, and nothing else. Correct it."
            raise self.source.error(problem, line) from None
        table = checked_rows(self.source, line, names[0], table)
        self.add_table(family, in_pyagrums_order(table) if by_pyagrum else table)

    def circuit(self, vtree: Vtree | None, last_line: int | None = None) -> Circuit:
        names = [variable.name for variable in self.variables.values()]
        if lacking := [name for name in names or ["any variable"] if name not in self._tables]:
            raise self.source.error(f"there is no table for {listing(lacking)}. {CUT_SHORT}", last_line)
        network = Network(self._parents, self._tables, causal=self.key.causal)
        return compiled(list(self.variables.values()), network, vtree)


def tables_of(circuit: Circuit) -> tuple[Families, list[str]]:
    """The network, and what is lost if the circuit is no longer that network."""
    network = circuit.network
    if network is None:
        raise StructureError(
            "This format holds a Bayesian network, and the circuit does not come from one, so it has no parents to "
            "write. Save as .json, .jpc or .spn."
        )
    families = {variable.name: network.parents.get(variable.name, ()) for variable in circuit.variables}
    domains = circuit.vocabulary.domains
    for name, parents in families.items():
        if len(parents) >= _MOST_PARENTS or math.prod(len(domains[member]) for member in (*parents, name)) > MAX_EDGES:
            raise LimitError(f"The table of {name!r} is past the limit of {MAX_EDGES:,} entries. Save as .json.")
    found = Factorisation(circuit if len(network.parents) == len(families) else circuit.with_network(families))
    # A row that nothing settles is written as uniform.
    tables = {name: np.nan_to_num(table, nan=1 / table.shape[-1]) for name, table in found.tables.items()}
    losses = ["the dependences that training added beyond the network's arrows"] * (not found.holds)
    return {name: (parents, tables[name]) for name, parents in families.items()}, losses


def rows_of(table: Floats, separator: str = " ") -> list[str]:
    """For each state of the parents, the last changing fastest, its probabilities with every digit."""
    return [separator.join(map(repr, row)) for row in table.reshape(-1, table.shape[-1]).tolist()]


def places(families: Families) -> dict[str, tuple[int, int]]:
    """A column and a row for each variable in another program's drawing. Parents come first, in rows above."""
    found: dict[str, tuple[int, int]] = {}
    filled: Counter[int] = Counter()
    for name in graphlib.TopologicalSorter({name: family[0] for name, family in families.items()}).static_order():
        row = max((found[parent][1] + 1 for parent in families[name][0]), default=0)
        found[name] = filled[row], row
        filled[row] += 1
    return found
