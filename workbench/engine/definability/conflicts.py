"""A smallest set of constraints that is proved not to hold together."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.compiled import CompiledAlways, CompiledConstraint
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.lowering import lower
from workbench.engine.constraints.rules import rule_of
from workbench.engine.definability.clearing import spelt_out_events
from workbench.engine.definability.deciding import Prover
from workbench.engine.definability.proofs import MAX_CELLS, Refutation, refute, variables_deciding
from workbench.engine.definability.witnesses import WitnessSearch
from workbench.engine.errors import WorkbenchError, shorten
from workbench.engine.graph import support
from workbench.engine.graph.factorisation import tied, untied
from workbench.engine.solvers.objective import random_weights
from workbench.engine.transforms.restriction import restrict

# Up to this many constraints, every subset is tried. Beyond it, only so many that hang together by their variables.
_FEW, _MAX_SUBSETS = 6, 128
# What a quick look takes in: a constraint's equations, and the multiplications to write out in the weights.
_QUICK_EQUATIONS, _QUICK_COST = 256, 20_000

Subset = Sequence[CompiledConstraint]


@dataclass(frozen=True)
class Conflict:
    texts: tuple[str, ...]
    proof: Refutation

    @property
    def reason(self) -> str:
        return f"{self.proof.subject} {in_words(self.texts)}: {self.proof.argument}."


def in_words(texts: Sequence[str]) -> str:
    *others, last = (f"`{shorten(text, 200)}`" for text in texts)
    return f"{', '.join(others)} and {last} together" if others else last


def at_positive(circuit: Circuit, constraints: Sequence[Constraint]) -> list[CompiledConstraint]:
    """The constraints on this graph with no weight zero, so that only the graph makes an event impossible."""
    positive = circuit.with_weights(circuit.structure.uniform_weights)
    lowered = [lower(constraint, positive, for_training=True) for constraint in constraints]
    generic = random_weights(circuit.structure, np.random.default_rng(0), 3.0)
    for compiled in lowered:
        compiled.state_at(generic)
    return lowered


def find_conflict(
    circuit: Circuit, constraints: Sequence[Constraint], *, any_structure: bool, quick: bool
) -> Conflict | None:
    """One that training cannot get round. With `any_structure`, not even by rebuilding.

    A `quick` look leaves out Z3 and the large constraints, and costs a few Newton steps where there is no conflict.
    """
    if quick:
        constraints = [c for c in constraints if rule_of(c.statement) or _has_few_cells(circuit, c)]
    lowered = [compiled.as_logic() for compiled in at_positive(circuit, constraints)]
    if quick:
        lowered = [compiled for compiled in lowered if len(compiled) <= _QUICK_EQUATIONS]
        any_structure |= sum(compiled.events.cost for compiled in lowered) > _QUICK_COST
    if plainly_hold(*(_under_rules(circuit, lowered) or (circuit, lowered))):
        return None
    prover = None if quick else Prover()
    conflict = smallest_conflict(circuit, lowered, in_weights=not any_structure, prover=prover)[0]
    return None if conflict is None or is_lifted_by_rules(conflict, circuit, lowered, prover) else conflict


def _has_few_cells(circuit: Circuit, constraint: Constraint) -> bool:
    return support.state_count(circuit, variables_deciding(circuit, [constraint])) <= MAX_CELLS


def plainly_hold(circuit: Circuit, lowered: Subset) -> bool:
    return not lowered or WitnessSearch(circuit, lowered, np.random.default_rng(0)).is_easy()


def is_lifted_by_rules(conflict: Conflict, circuit: Circuit, lowered: Subset, prover: Prover | None) -> bool:
    """Training removes the states that a hard rule forbids, and a proof in the old weights may not outlast that."""
    narrowed = _under_rules(circuit, lowered) if conflict.proof.structural else None
    if narrowed is None or (prover and prover.decide(*narrowed, positive=False).holds is False):
        return False
    return smallest_conflict(*narrowed, prover=prover)[0] is None


def _under_rules(circuit: Circuit, lowered: Subset) -> tuple[Circuit, Subset] | None:
    """The circuit without the states that hard rules forbid, if it has any and can, and the other constraints on it."""
    rules = [c for c in lowered if isinstance(c, CompiledAlways) and c.constraint.hard and c.can_break]
    if not rules:
        return None
    with contextlib.suppress(WorkbenchError):
        narrowed = circuit.with_weights(circuit.structure.uniform_weights)
        for rule in rules:
            narrowed = Circuit.of(restrict(narrowed, rule.formula))
        narrowed = narrowed if untied(circuit).structure is circuit.structure else tied(narrowed)
        # A rule's conditions must still be possible.
        left = [compiled.constraint for compiled in lowered if compiled not in rules or spelt_out_events(compiled)]
        return narrowed, [compiled.as_logic() for compiled in at_positive(narrowed, left)]
    return None


def smallest_conflict(
    circuit: Circuit, lowered: Subset, *, in_weights: bool = True, prover: Prover | None = None
) -> tuple[Conflict | None, Refutation | None]:
    """The conflict, or else any proof from signs that was met that positive weights will not do.

    A proof from signs can be read, so the `prover`'s conflict is taken only if it is smaller.
    """
    fewest_proved = len(lowered)

    @functools.cache
    def hold(*subset: CompiledConstraint) -> bool:
        is_easy = plainly_hold(circuit, subset)
        return is_easy or bool(prover and in_weights and prover.decide(circuit, subset, positive=False).holds)

    def by_signs(subset: Subset) -> Refutation | None:
        nonlocal fewest_proved
        if len(subset) > fewest_proved or hold(*subset):
            return None
        # Where Z3 has a proof already, one too long to read adds nothing.
        is_proved = bool(prover and in_weights and prover.decide(circuit, subset, positive=False).holds is False)
        fewest_proved = len(subset) if is_proved else fewest_proved
        return refute(circuit, subset, in_weights=in_weights, brief=is_proved)

    def by_solver(subset: Subset) -> Refutation | None:
        if prover is None or (known and len(subset) >= len(known.texts)) or hold(*subset):
            return None
        return prover.refute(circuit, subset, total=True, in_weights=in_weights)

    if hold(*lowered):
        return None, None
    known, weaker = _first_refuted(circuit, lowered, by_signs)
    return _first_refuted(circuit, lowered, by_solver)[0] or known, weaker


def _first_refuted(
    circuit: Circuit, lowered: Subset, refuted: Callable[[Subset], Refutation | None]
) -> tuple[Conflict | None, Refutation | None]:
    def named(subset: Subset, proof: Refutation) -> tuple[Conflict, None]:
        return Conflict(tuple(compiled.constraint.text for compiled in subset), proof), None

    scopes = [set(variables_deciding(circuit, [compiled.constraint])) for compiled in lowered]
    weaker = None
    for members in itertools.islice(_proper_subsets(scopes), len(lowered) + _MAX_SUBSETS):
        subset = [lowered[member] for member in members]
        found = refuted(subset)
        if found and found.total:
            return named(subset, found)
        weaker = weaker or found
    everything = tuple(range(len(lowered)))
    for members in dict.fromkeys([*(_linked_groups(scopes) if len(lowered) > _FEW else ()), everything]):
        kept = [lowered[member] for member in members]
        proof = refuted(kept)
        if proof and proof.total:
            for compiled in list(kept) if len(lowered) > _FEW else ():
                others = [other for other in kept if other is not compiled]
                if (found := refuted(others)) and found.total:
                    kept, proof = others, found
            return named(kept, proof)
        weaker = proof or weaker
    return None, weaker


def _proper_subsets(scopes: list[set[int]]) -> Iterator[tuple[int, ...]]:
    """The smaller first."""
    level: list[tuple[int, ...]] = [(member,) for member in range(len(scopes))]
    for _ in range(1, len(scopes)):
        yield from level
        grown = {
            tuple(sorted((*members, new)))
            for members in level
            for new, scope in enumerate(scopes)
            if new not in members and (len(scopes) <= _FEW or any(scope & scopes[member] for member in members))
        }
        # Constraints on the same few variables are the likeliest to clash.
        level = sorted(grown, key=lambda members: (len(set().union(*(scopes[m] for m in members))), members))


def _linked_groups(scopes: list[set[int]]) -> list[tuple[int, ...]]:
    """The constraints in groups that share no variable with each other."""
    groups: list[tuple[int, ...]] = []
    for new, scope in enumerate(scopes):
        touched = [group for group in groups if any(scope & scopes[member] for member in group)]
        groups = [group for group in groups if group not in touched] + [tuple(sorted(sum(touched, (new,))))]
    return sorted(groups, key=len)
