"""`split` and `clone`: one edit of a circuit, chosen by the user."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import StructureError, WorkbenchError, check_number, check_whole, listing, shorten
from workbench.engine.graph.properties import node_name
from workbench.engine.kernels.structure import INDICATOR, PRODUCT
from workbench.engine.learning.data import gather
from workbench.engine.learning.psdd import flows
from workbench.engine.learning.psdd.candidates import Simulator
from workbench.engine.learning.psdd.conversion import Imported, export
from workbench.engine.learning.psdd.edits import Change, Editor
from workbench.engine.learning.psdd.graph import describe_test
from workbench.engine.learning.psdd.search import ALGORITHMS
from workbench.engine.solvers.likelihood import Likelihood, fitted
from workbench.engine.solvers.objective import lifted
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.rows import Rows, RowWeights


@dataclass(frozen=True)
class Edit:
    """An edited circuit. `gain` is in mean nats per row over the original fitted to the same table, if there is one."""

    circuit: Circuit
    description: str
    gain: float | None
    added_size: int
    # Nodes of the new circuit: the edited one, then the new ones.
    changed_nodes: tuple[int, ...]


def split(
    circuit: Circuit,
    element: int | str,
    *,
    variable: str | None = None,
    value: object = None,
    table: Table | None = None,
    weights: RowWeights = None,
    depth: int = 3,
    smoothing: float = 1.0,
) -> Edit:
    """Divide an element, which is a product's number or name, by whether a variable of its prime has a value.

    Without a variable or value, the one of greatest gain per size is taken. With a table the result is fitted to it;
    without one it keeps the distribution. Nodes keep their names, and of two copies the first has the name.
    For a numeric variable, a number stands for the piece that holds it.
    """
    opened = _OpenCircuit(circuit, table, weights, depth, smoothing)
    elements = opened.elements_of(element)
    options = opened.open_tests(elements[0], variable, value)
    scores = opened.simulator.splits(elements[0])
    test = max(options, key=lambda option: scores[option][0] / scores[option][1])
    changes = [opened.editor.split(each, test) for each in elements]
    return opened.finish(changes, f"split on {describe_test(opened.graph.levels, circuit.vocabulary, test)}")


def clone(
    circuit: Circuit,
    node: int | str,
    *,
    parents: Iterable[int | str] | None = None,
    table: Table | None = None,
    weights: RowWeights = None,
    depth: int = 3,
    smoothing: float = 1.0,
) -> Edit:
    """Give some of a node's parent products a copy of their own. The default is the best set of up to three."""
    opened = _OpenCircuit(circuit, table, weights, depth, smoothing)
    number, graph = opened.number(node), opened.graph
    original = opened.imported.node_of(number)
    having = [element for element in range(len(graph.pairs)) if original in graph.children(element)]
    if original is None or len(having) < 2 or graph.nodes.single[original]:
        why = "is not shared by two or more products" if len(having) < 2 else "allows a single state"
        raise StructureError(f"{opened.name(number)} {why}, so a clone would add nothing. Choose a shared sum.")
    if parents is None:
        moving = list(opened.simulator.clone(original)[0].parents) or having[-1:]
    else:
        listed = [parents] if isinstance(parents, int | str) else parents
        moving = sorted({element for parent in listed for element in opened.elements_of(parent)})
    if not (moving and set(moving) < set(having)):
        known = sorted({opened.imported.sources[element] for element in having} - {-1})
        raise WorkbenchError(f"Choose some, but not all, of the parents of {opened.name(number)}: {listing(known)}.")
    return opened.finish([opened.editor.clone(original, moving)], "clone")


def split_choices(circuit: Circuit, element: int) -> list[tuple[str, object]]:
    """Each variable and value that an element can be split on."""
    opened = _OpenCircuit(circuit, None, None, 0, 1.0)
    levels = opened.graph.levels
    tests = opened.open_tests(opened.elements_of(element)[0], None, None)
    asked = [(circuit.variables[levels.test_variable[test]], levels.test_code[test]) for test in tests]
    return [(variable.name, variable.values[code]) for variable, code in asked]


class _OpenCircuit:
    """A circuit opened for editing, with a table's complete rows flowing through it."""

    def __init__(self, circuit: Circuit, table: Table, weights: RowWeights, depth: int, smoothing: float) -> None:
        self.circuit, self.imported = circuit, Imported(circuit)
        self.graph, self._size = self.imported.graph, self.imported.graph.size
        self._names = self.imported.names()
        self._smoothing = check_number("smoothing", smoothing)
        nothing = Rows(np.zeros((0, len(circuit.variables)), np.int16), np.zeros(0))
        self._rows = None
        if table is not None:
            self._rows = gather(table, weights=weights, known=circuit.variables).possible_in(circuit).rows
        complete = nothing if self._rows is None else self._rows.select((self._rows.codes >= 0).all(axis=1))
        routes = flows.follow(self.graph, complete, nothing, nothing.codes)
        algorithm = replace(ALGORITHMS["published"], depth=check_whole("depth", depth))
        self.simulator = Simulator(self.graph, routes, algorithm.rules(max(self._smoothing, 1e-300), complete.total))
        self.editor = Editor(self.graph, routes, algorithm.depth, "copy")

    def number(self, node: object) -> int:
        named = {name: number for number, name in self.circuit.names.items()}
        if isinstance(node, str) and node in named:
            return named[node]
        if isinstance(node, int | np.integer) and 0 <= node < self.circuit.num_nodes:
            return int(node)
        raise WorkbenchError(
            f"There is no node {shorten(repr(node))}. Give a name, or a number below {self.circuit.num_nodes:,}."
        )

    def name(self, number: int) -> str:
        return node_name(self.circuit.structure, self.circuit.names, number)

    def elements_of(self, product: object) -> list[int]:
        """A product that several sums share is an element of each."""
        number = self.number(product)
        if self.circuit.structure.kind[number] != PRODUCT:
            kind, below = self.circuit.structure.kind, self.circuit.structure.children[number]
            products = [child for child in below if kind[child] == PRODUCT] if kind[number] != INDICATOR else []
            hint = f", such as {listing(products, 4)}" if products else ""
            raise WorkbenchError(f"{self.name(number)} is not an element. Choose a product{hint}.")
        return [element for element, source in enumerate(self.imported.sources) if source == number]

    def open_tests(self, element: int, variable: str | None, value: object) -> list[int]:
        levels, vocabulary = self.graph.levels, self.circuit.vocabulary
        tests = self.graph.open_tests(self.graph.pairs[element][0])
        if not tests:
            raise StructureError("This element's prime allows a single state, so it cannot be split. Choose another.")
        if variable is None:
            return tests
        position = vocabulary.position(variable)
        if (pieces := vocabulary.variables[position].pieces) and isinstance(value, Real) and pieces.disjoint:
            value = pieces[held] if (held := int(pieces.locate(value))) >= 0 else value
        any_value = value is None or (vocabulary.variables[position].code(value) < 2 == vocabulary.sizes[position])
        code = None if any_value else vocabulary.variables[position].code(value)
        wanted = [t for t in tests if levels.test_variable[t] == position and code in (None, levels.test_code[t])]
        if not wanted:
            asked = variable if value is None else f"{variable}={value}"
            raise StructureError(
                f"This element cannot be split on {asked}. A split needs something that its prime leaves open: "
                f"{listing(describe_test(levels, vocabulary, test) for test in tests)}."
            )
        return wanted

    def finish(self, changes: list[Change], description: str) -> Edit:
        graph = self.graph
        weights = np.zeros(len(graph.pairs))
        weights[: len(self.imported.weights)] = self.imported.weights
        names = dict(self._names)
        for change in changes:
            weights[list(change.origins)] = weights[list(change.origins.values())]
            names |= {copy: names[original] for copy, original in change.origins.items()}
        circuit, numbers = export(graph, graph.version, weights, names)
        gain = None
        if self._rows is not None:
            circuit, before = (fitted(_lifted(each), self._rows, self._smoothing) for each in (circuit, self.circuit))
            new, old = (Likelihood(c.structure, self._rows).mean_and_shares(c.weights)[0] for c in (circuit, before))
            gain = new - old
        changed = dict.fromkeys(numbers[node] for change in changes for node in (change.node, *change.created))
        return Edit(circuit, description, gain, graph.size - self._size, tuple(changed))


def _lifted(circuit: Circuit) -> Circuit:
    return circuit.with_weights(lifted(circuit.structure, circuit.weights))
