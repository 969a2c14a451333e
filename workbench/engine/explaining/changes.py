"""The search for a small change of structure after which some weights satisfy the constraints."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.definability.verdicts import lowered_at_positive, with_unknowns
from workbench.engine.errors import WorkbenchError
from workbench.engine.explaining import facts
from workbench.engine.explaining.facts import State, joined, name_of, names_of, sentence, values_in
from workbench.engine.explaining.question import Question
from workbench.engine.graph import support
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.factorisation import factorisation
from workbench.engine.graph.network import Network
from workbench.engine.graph.scopes import scope_masks
from workbench.engine.graph.vtree import Vtree
from workbench.engine.kernels.structure import INDICATOR, PRODUCT, SUM, reachable
from workbench.engine.kernels.tied import TiedStructure
from workbench.engine.learning.psdd.manual import split
from workbench.engine.solvers.objective import by_logits, random_weights
from workbench.engine.transforms.elimination import compile_network
from workbench.engine.transforms.shannon import shannon_expansion
from workbench.engine.traversal import fold

_MOST_EDITS, _MOST_PRODUCTS, _MOST_VALUES = 3, 6, 4
# The edges of all the circuits that one round builds.
_MOST_BUILT = 300_000
_DEPTHS = (1, 2, 3, 4, 6, 12)
_NEW_BRANCH = 0.01

# Words for an edit, and a way to make it.
_Edit = tuple[str, Callable[[], Circuit]]


@dataclass(frozen=True)
class Change:
    """The smallest change found after which the constraints can hold. `text` says what it is."""

    text: str
    # It has the distribution of the original, but for any branch that was added.
    circuit: Circuit
    # The same structure with weights that satisfy the constraints.
    witness: Circuit
    # `attainable`, or `boundary` where even a full table needs a weight of zero.
    verdict: str
    # Free weights, so not counting one at each sum.
    added_weights: int

    @property
    def summary(self) -> str:
        """The text, with what the change costs and what it gains."""
        count = self.added_weights
        cost = f"{abs(count) or 'no'} {'more' if count >= 0 else 'fewer'} free weight{'s' * (abs(count) != 1)}"
        return f"{self.text} With {cost}, the verdict becomes {self.verdict}."

    def __repr__(self) -> str:
        return self.summary


@dataclass(frozen=True)
class _Edited:
    circuit: Circuit
    edits: tuple[str, ...] = ()

    def then(self, words: str, make: Callable[[], Circuit]) -> "_Edited":
        return _Edited(make(), (*self.edits, words))


def smallest_change(question: Question, verdict: str, blamed: Sequence[int]) -> Change | None:
    """The fewest edits, then the fewest weights. Failing that, the constraints' variables go to the top."""
    goal = question.in_full_table
    if goal not in ("attainable", "boundary") or (goal == "boundary" and verdict != "impossible"):
        return None

    def size(edited: _Edited) -> int:
        return support.free_weights(with_unknowns(edited.circuit, question.keep_arrows).structure)

    for edited in itertools.chain(_local_changes(question, blamed, size), _rebuilt(question)):
        found = question.put_to(edited.circuit, keep_arrows=question.keep_arrows)
        if found and found.witness and found.verdict in (goal, "attainable", "always"):
            text = sentence(", then ".join(edited.edits))
            return Change(
                text, edited.circuit, found.witness, found.verdict, size(edited) - size(_Edited(question.circuit))
            )
    return None


def _local_changes(question: Question, blamed: Sequence[int], size: Callable[[_Edited], int]) -> Iterator[_Edited]:
    """Each round tries the edits that give the variables more freedom, and goes on from the one that gives most."""
    base = _Edited(question.circuit)
    for _ in range(_MOST_EDITS):
        present, wider = _freedom(question, base.circuit), []
        edits = _edits(replace(question, circuit=base.circuit), () if base.edits else blamed)
        for series in itertools.islice(edits, max(2, _MOST_BUILT // (len(_DEPTHS) * base.circuit.num_edges))):
            reached = present
            with contextlib.suppress(WorkbenchError):  # this node does not allow that edit
                for edited in itertools.starmap(base.then, series):
                    if (freedom := _freedom(question, edited.circuit)) > reached:
                        wider.append((reached := freedom, edited))
        wider.sort(key=lambda pair: size(pair[1]))
        yield from (edited for _, edited in wider if question.has_time)
        if not (wider and question.has_time):
            return
        base = max(wider, key=lambda pair: pair[0])[1]


def _freedom(question: Question, circuit: Circuit) -> int:
    """In how many directions the weights can move the variables' joint distribution."""
    circuit = with_unknowns(circuit, question.keep_arrows)
    (cells,) = lowered_at_positive(circuit, f"P({', '.join(names_of(circuit, question.variables))}) <= 1")
    weights = random_weights(circuit.structure, np.random.default_rng(0), 2.0)
    moves = by_logits(circuit.structure, weights, cells.events.jacobian(weights))
    return int(np.linalg.matrix_rank(moves, tol=1e-9)) if moves.size else 0


def _edits(question: Question, blamed: Sequence[int]) -> Iterator[list[_Edit]]:
    """Each list has larger and larger forms of one edit."""
    circuit, variables = question.circuit, question.variables
    if isinstance(question.unknowns.structure, TiedStructure):
        for parent, child in itertools.permutations(variables, 2):
            words = f"add an arrow from {names_of(circuit, [parent])[0]} to {names_of(circuit, [child])[0]}"
            yield [(words, functools.partial(_with_arrow, circuit, *circuit.vocabulary.names([parent, child])))]
        return
    yield from ([_branch(circuit, [gap.state])] for gap in facts.gaps(circuit, variables))
    structure, masks = circuit.structure, scope_masks(circuit.structure)
    wanted = sum(1 << at for at in variables)
    parting = [
        node
        for node in reversed(np.flatnonzero(structure.kind == PRODUCT).tolist())
        if sum(bool(masks[child] & wanted) for child in structure.children[node]) > 1
    ]
    parting.sort(key=lambda node: not {node, *structure.children[node]} & set(blamed))
    can_split = circuit.properties.follows_vtree and circuit.properties.deterministic
    for node in parting[:_MOST_PRODUCTS]:
        name = name_of(circuit, node)
        for child in structure.children[node]:
            if masks[child] & wanted and _is_shared(circuit, child):
                words = f"give {name} its own copy of {name_of(circuit, child)}"
                yield [(words, functools.partial(_with_copy, circuit, wanted, node, child))]
        if not can_split:
            words = f"replace {name} with a sum of two copies of it"
            yield [(words, functools.partial(_with_copy, circuit, wanted, node))]
        for at in (at for at in variables if can_split and masks[node] >> at & 1):
            yield from _splits(circuit, node, at)


def _is_shared(circuit: Circuit, node: int) -> bool:
    return bool(circuit.structure.kind[node] != INDICATOR and np.count_nonzero(circuit.structure.child == node) > 1)


def _splits(circuit: Circuit, node: int, at: int) -> Iterator[list[_Edit]]:
    variable = circuit.variables[at]

    def make(code: int, depth: int) -> Circuit:
        return split(circuit, node, variable=variable.name, value=variable.values[code], depth=depth).circuit

    count = len(variable.values)
    for code in range(min(count, _MOST_VALUES) if count > 2 else 1):
        (test,) = values_in(circuit, ((at, code),)) if count > 2 else names_of(circuit, [at])
        words = f"split {name_of(circuit, node)} on {test}"
        yield [(f"{words} to depth {depth}", functools.partial(make, code, depth)) for depth in _DEPTHS]


def _with_arrow(circuit: Circuit, parent: str, child: str) -> Circuit:
    """The child's table starts with the same rows for each value of its new parent."""
    found, network = factorisation(circuit), circuit.network
    if found is None or network is None or parent in network.parents[child]:
        return circuit
    table = np.stack([found.tables[child]] * len(circuit.vocabulary.domains[parent]))
    wider = Network({**network.parents, child: (parent, *network.parents[child])}, {**found.tables, child: table})
    return Circuit.of(compile_network(circuit.variables, wider))


def _with_copy(circuit: Circuit, wanted: int, product: int, child: int | None = None) -> Circuit:
    """The product gets its own copy of a child or, with none given, is mixed with a copy of itself.

    A copy shares only the nodes that mention no `wanted` variable.
    """
    structure, masks, out = circuit.structure, scope_masks(circuit.structure), Assembler(circuit.variables)
    made: list[int] = []

    def build(node: int, below: list[int]) -> int:
        if structure.kind[node] == INDICATOR:
            return out.indicator(int(structure.variable[node]), int(structure.code[node]))
        if structure.kind[node] == SUM:
            return out.sum(below, circuit.weights[structure.parameters(node)].tolist())
        return out.product(below)

    def copy(top: int) -> int:
        copies: dict[int, int] = {}
        for node in np.flatnonzero(reachable(structure.start, structure.child, top)).tolist():
            below = [copies[each] for each in structure.children[node]]
            copies[node] = build(node, below) if masks[node] & wanted else made[node]
        return copies[top]

    for node, children in enumerate(structure.children):
        made.append(build(node, [copy(each) if (node, each) == (product, child) else made[each] for each in children]))
        if node == product and child is None:
            made[node] = out.sum([made[node], copy(node)], [0.5, 0.5])
    names = {made[node]: name for node, name in circuit.names.items()}
    return _like(circuit, out, made[-1], names)


def _like(circuit: Circuit, out: Assembler, root: int, names: dict[int, str] | None = None) -> Circuit:
    graph = out.graph(root, vtree=circuit.properties.given_vtree, names=names)
    return Circuit.of(graph).with_network(circuit.network and circuit.network.outdated())


def _branch(circuit: Circuit, states: Sequence[State]) -> _Edit:
    """New branches at the top, in which the other variables are uniform."""

    def make() -> Circuit:
        out, vtree = Assembler(circuit.variables), circuit.vtree or Vtree.right_linear(circuit.variables)

        def build(fixed: dict[int, int], node: int, below: list[int]) -> int:
            if below:
                return out.product(below)
            at = circuit.vocabulary.position(vtree.variables[node // 2])
            return out.indicator(at, fixed[at]) if at in fixed else out.leaf(at)

        old = out.include(circuit)
        new = [fold(vtree.root, vtree.children, functools.partial(build, dict(state))) for state in states]
        return _like(circuit, out, out.sum([old, *new], [1 - _NEW_BRANCH] + [_NEW_BRANCH / len(new)] * len(new)))

    described = joined(" with ".join(values_in(circuit, sorted(state))) for state in states)
    return f"add {'a branch' if len(states) == 1 else 'branches'} at the top for {described}", make


def _rebuilt(question: Question) -> Iterator[_Edited]:
    """A weight for each state of the variables: for those that the circuit allows, and then for all."""
    circuit, variables = question.circuit, question.variables

    def on_top(edited: _Edited) -> _Edited:
        states = support.allowed_states(edited.circuit, variables)
        new = Circuit.of(shannon_expansion(edited.circuit, variables, states, {})[0])
        place = "at the top of the vtree" if new.properties.given_vtree else "at the top"
        names = joined(names_of(circuit, variables))
        return edited.then(f"put {names} {place}, with a weight for each of their {len(states):,} states", lambda: new)

    with contextlib.suppress(WorkbenchError):
        yield on_top(_Edited(circuit))
        if missing := [gap.state for gap in facts.gaps(circuit, variables)]:
            yield on_top(_Edited(circuit).then(*_branch(circuit, missing)))
