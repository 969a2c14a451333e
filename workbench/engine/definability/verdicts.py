"""Can this structure satisfy these constraints? One of five verdicts, with its evidence."""

from dataclasses import dataclass, field, replace

import numpy as np

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.constraints.constraint import Constraints, as_constraints
from workbench.engine.definability.conflicts import at_positive, is_lifted_by_rules, smallest_conflict
from workbench.engine.definability.deciding import BY_SOLVER, Prover
from workbench.engine.definability.proofs import Refutation, always_holds, refute, seems_to_hold
from workbench.engine.definability.witnesses import SECONDS, WitnessSearch
from workbench.engine.errors import WorkbenchError, check_flag, check_whole, listing
from workbench.engine.graph.factorisation import tied, untied
from workbench.engine.graph.weighted import check_circuit

_LIFTED = (
    "But training first removes the states that a hard rule forbids, and no conflict is known in the structure that "
    "this leaves. Train, and ask again."
)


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
    # For `impossible`, whether the proof rests on the structure, so that another over the same states might do.
    structural: bool = False
    # Whether the proof is Z3's, which cannot be read as a proof from signs can.
    by_solver: bool = False
    proof: Refutation | None = field(default=None, repr=False, compare=False)

    def __repr__(self) -> str:
        return f"{self.verdict}: {self.reason}"


def with_unknowns(circuit: Circuit, keep_arrows: bool) -> Circuit:
    """The circuit with the weights that training would choose: for a network, the entries of its tables."""
    check_circuit(circuit)
    return tied(circuit) if check_flag("keep_arrows", keep_arrows) else circuit


def lowered_at_positive(circuit: Circuit, constraints: Constraints) -> list[CompiledConstraint]:
    if not (lowered := at_positive(circuit, as_constraints(constraints))):
        raise WorkbenchError("Give at least one constraint, such as 'A _|_ B'.")
    return lowered


def definability(
    circuit: Circuit, constraints: Constraints, *, seed: int = 0, keep_arrows: bool = True, seconds: float = SECONDS
) -> Definability:
    """Whether some weights make this circuit satisfy a constraint, or a list of them together.

    `always`, `boundary` and `impossible` rest on proofs in exact arithmetic, and `attainable` on a witness.
    `by_solver` says that the proof is Z3's. With neither a proof nor a witness, the verdict is `unknown`. For a
    circuit from a Bayesian network the question is about that network's tables, unless `keep_arrows` is False.
    `seconds` is the processor time for each thorough search for a witness.
    """
    found = _verdict(with_unknowns(circuit, keep_arrows), constraints, seed, seconds)
    return replace(found, witness=found.witness and untied(found.witness))


def _verdict(circuit: Circuit, constraints: Constraints, seed: int, seconds: float) -> Definability:
    lowered = [compiled.as_logic() for compiled in lowered_at_positive(circuit, constraints)]
    random = np.random.default_rng(check_whole("seed", seed))
    subject = "It holds" if len(lowered) == 1 else "They hold together"
    prover, search = Prover(), WitnessSearch(circuit, lowered, random, seconds)
    if all(seems_to_hold(circuit, compiled, random) for compiled in lowered):
        proofs = [always_holds(circuit, compiled, random) for compiled in lowered]
        unproved = [compiled for compiled, proof in zip(lowered, proofs, strict=True) if not proof]
        if all(prover.decide(circuit, [], positive=True, broken=compiled).holds is False for compiled in unproved):
            positive = circuit if circuit.weights.all() else Circuit.of(lowered[0].events.graph)
            why = f"there is no counterexample, {BY_SOLVER}" if unproved else proofs[0]
            reason = f"{subject} for every choice of weights: {why}."
            return Definability("always", reason, positive, by_solver=bool(unproved))
    if witness := search.positive(quick=True):
        return _attainable(subject, witness)
    if prover.decide(circuit, lowered, positive=False).holds:
        if witness := prover.decide(circuit, lowered, positive=True).witness:
            return _attainable(subject, witness)
        conflict, refutation = None, refute(circuit, lowered, total=False)
    else:
        # Those that always hold stay in, as facts about the structure that may contradict the others.
        conflict, refutation = smallest_conflict(circuit, lowered, prover=prover)
    if conflict:
        if is_lifted_by_rules(conflict, circuit, lowered, prover):
            return Definability("unknown", f"{conflict.reason} {_LIFTED}")
        proof = conflict.proof
        return Definability(
            "impossible",
            conflict.reason,
            conflict=conflict.texts,
            structural=proof.structural,
            by_solver=proof.by_solver,
            proof=proof,
        )
    refutation = refutation or prover.refute(circuit, lowered, total=False)
    if refutation is None and (witness := prover.decide(circuit, lowered, positive=True).witness or search.positive()):
        return _attainable(subject, witness)
    witness = prover.decide(circuit, lowered, positive=False).witness or search.on_boundary()
    if witness and witness.weights.all():
        return _attainable(subject, witness)
    if witness and refutation:
        reason = f"{subject} only when some weight is zero, as {_zeros(witness)} in the witness: {refutation.argument}."
        return Definability("boundary", reason, witness, by_solver=refutation.by_solver, proof=refutation)
    return _unknown(search, witness, refutation, estimated=any(compiled.estimated for compiled in lowered))


def _attainable(subject: str, witness: Circuit) -> Definability:
    reason = f"{subject} for some positive weights, such as the witness's, so training can look for the best of them."
    return Definability("attainable", reason, witness)


def _zeros(witness: Circuit) -> str:
    symbols = [witness.weight_symbols[k] for k in np.flatnonzero(witness.weights == 0)]
    symbols.sort(key=lambda symbol: (len(symbol), symbol))
    return f"{listing(symbols, 6)} {'is' if len(symbols) == 1 else 'are'}"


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
