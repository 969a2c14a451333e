"""Can this structure satisfy these constraints? One of five verdicts, with its evidence."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.constraints.constraint import Constraints, as_constraints
from workbench.engine.constraints.lowering import lower
from workbench.engine.definability.proofs import Refutation, always_holds, refute
from workbench.engine.definability.witnesses import WitnessSearch
from workbench.engine.errors import WorkbenchError, check_flag, check_whole, listing
from workbench.engine.graph.factorisation import tied, untied
from workbench.engine.graph.weighted import check_circuit

_MAX_SUBSETS = 64


@dataclass(frozen=True)
class Definability:
    """`verdict` is `always`, `attainable`, `boundary`, `impossible` or `unknown`, and `reason` says why."""

    verdict: str
    reason: str
    # The circuit with weights that satisfy the constraints, if any were found.
    witness: Circuit | None = None
    # For `impossible`, a smallest subset that was proved to conflict.
    conflict: tuple[str, ...] = ()
    # For `unknown`, the smallest violation that the search reached.
    violation: float | None = None

    def __repr__(self) -> str:
        return f"{self.verdict}: {self.reason}"


def with_unknowns(circuit: Circuit, keep_arrows: bool) -> Circuit:
    """The circuit with the weights that training would choose: for a network, the entries of its tables."""
    check_circuit(circuit)
    return tied(circuit) if check_flag("keep_arrows", keep_arrows) else circuit


def lowered_at_positive(circuit: Circuit, constraints: Constraints) -> list[CompiledConstraint]:
    """The constraints on this graph with no weight zero, so that only the graph makes an event impossible."""
    positive = circuit.with_weights(circuit.structure.uniform_weights)
    lowered = [lower(constraint, positive, for_training=True) for constraint in as_constraints(constraints)]
    if not lowered:
        raise WorkbenchError("Give at least one constraint, such as 'A _|_ B'.")
    generic = circuit.structure.normalised(np.random.default_rng(0).gamma(3.0, size=circuit.num_parameters))
    for compiled in lowered:
        compiled.state_at(generic)
    return lowered


def definability(
    circuit: Circuit, constraints: Constraints, *, seed: int = 0, keep_arrows: bool = True
) -> Definability:
    """Whether some weights make this circuit satisfy a constraint, or a list of them together.

    `always`, `boundary` and `impossible` rest on proofs in exact arithmetic, and `attainable` on a witness.
    A search that finds nothing gives `unknown`. For a circuit from a Bayesian network the question is about that
    network's tables, unless `keep_arrows` is False.
    """
    found = _verdict(with_unknowns(circuit, keep_arrows), constraints, seed)
    return replace(found, witness=found.witness and untied(found.witness))


def _verdict(circuit: Circuit, constraints: Constraints, seed: int) -> Definability:
    lowered = [compiled.as_logic() for compiled in lowered_at_positive(circuit, constraints)]
    random = np.random.default_rng(check_whole("seed", seed))
    subject = "It holds" if len(lowered) == 1 else "They hold together"
    proofs = [always_holds(circuit, compiled, random) for compiled in lowered]
    if all(proofs):
        positive = circuit if circuit.weights.all() else Circuit.of(lowered[0].events.graph)
        return Definability("always", f"{subject} for every choice of weights: {proofs[0]}.", positive)
    # Those that always hold stay in, as facts about the structure that may contradict the others.
    refutation = refute(circuit, lowered)
    search = WitnessSearch(circuit, lowered, random)
    if refutation is None and (witness := search.positive()):
        reason = (
            f"{subject} for some positive weights, such as the witness's, so training can look for the best of them."
        )
        return Definability("attainable", reason, witness)
    conflict, refutation = _smallest_conflict(circuit, lowered, refutation)
    if conflict and refutation:
        texts = tuple(compiled.constraint.text for compiled in conflict)
        what = f"{listing(texts)} together" if len(texts) > 1 else "it" if len(lowered) == 1 else texts[0]
        return Definability("impossible", f"No weights satisfy {what}: {refutation.argument}.", conflict=texts)
    witness = search.on_boundary()
    if witness and refutation:
        reason = f"{subject} only when some weight is zero, as {_zeros(witness)} in the witness: {refutation.argument}."
        return Definability("boundary", reason, witness)
    return _unknown(search, witness, refutation, estimated=any(compiled.estimated for compiled in lowered))


def _zeros(witness: Circuit) -> str:
    symbols = [witness.weight_symbols[k] for k in np.flatnonzero(witness.weights == 0)]
    symbols.sort(key=lambda symbol: (len(symbol), symbol))
    return f"{listing(symbols, 6)} {'is' if len(symbols) == 1 else 'are'}"


def _smallest_conflict(
    circuit: Circuit, lowered: Sequence[CompiledConstraint], whole: Refutation | None
) -> tuple[Sequence[CompiledConstraint], Refutation | None]:
    """A smallest subset that no weights satisfy, with its proof; else nothing, with any weaker proof."""
    subsets = (subset for size in range(1, len(lowered)) for subset in itertools.combinations(lowered, size))
    weaker = whole
    for subset in itertools.islice(subsets, _MAX_SUBSETS):
        found = refute(circuit, subset)
        if found and found.total:
            return subset, found
        weaker = weaker or found
    if not (whole and whole.total):
        return (), weaker
    kept = list(lowered)
    for compiled in lowered if next(subsets, None) else ():
        others = [other for other in kept if other is not compiled]
        found = refute(circuit, others)
        if found and found.total:
            kept, whole = others, found
    return kept, whole


def _unknown(
    search: WitnessSearch, witness: Circuit | None, refutation: Refutation | None, *, estimated: bool
) -> Definability:
    if witness:
        found = (
            f"The witness satisfies it, but {_zeros(witness)} zero there. "
            "Positive weights were neither found nor ruled out."
        )
        return Definability("unknown", found, witness, violation=0.0)
    if estimated:
        reason = (
            "There are too many equations to list, and a sample proves nothing. method='rebuild' is exact at any size."
        )
    elif refutation:
        reason = f"No positive weights will do ({refutation.argument}), and none with zeros were found."
    else:
        reason = "No weights that satisfy it were found, and no proof that there are none."
    smallest = float(search.smallest)
    return Definability("unknown", f"{reason} The smallest violation reached is {smallest:.2g}.", violation=smallest)
