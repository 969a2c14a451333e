"""What has been observed or set, and what the circuit then says."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import workbench as wb
from workbench.engine.arrays import MISSING, Flags, Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import WorkbenchError, collected_warnings
from workbench.engine.graph.network import causal_parents
from workbench.engine.inference.queries import conditioned
from workbench.engine.kernels import passes
from workbench.engine.tables.values import Value
from workbench.workspace.background import Derived, Monitor
from workbench.workspace.document import Document

_SAMPLES = 12
_UNFACTORISED = (
    "The circuit no longer factorises over its network's arrows, so this may show effects that they rule out. "
    "Undo, or train with the arrows kept."
)


@dataclass(frozen=True, eq=False)
class Query:
    observed: Mapping[str, Value] = field(default_factory=dict)
    done: Mapping[str, Value] = field(default_factory=dict)
    parents: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Answer:
    circuit: Circuit
    view: dict[str, Any]
    # Under an intervention the circuit's own nodes have no values.
    log_values: Floats | None
    on_path: Flags

    def overlay(self, nodes: Sequence[int], edges: Sequence[int]) -> dict[str, Any]:
        values = {} if self.log_values is None else {f"n{node}": exponent_text(self.log_values[node]) for node in nodes}
        return {"values": values, "path": [f"e{edge}" for edge in edges if self.on_path[edge]]}


def exponent_text(logarithm: float) -> str:
    """Three figures of a probability, even one too small for a float."""
    if logarithm > math.log(1e-3) or logarithm == -math.inf:
        return f"{math.exp(logarithm):.3g}"
    power = math.floor(logarithm / math.log(10))
    return f"{math.exp(logarithm - power * math.log(10)):.3g}e{power}"


class QueryState:
    """Call its methods under the workspace's lock."""

    def __init__(self, monitor: Monitor) -> None:
        self.wanted, self.question = False, Query()
        self.answer: Derived[Answer] = Derived(monitor)

    def answer_for(self, circuit: Circuit) -> Answer | None:
        """While training runs, this may be a step behind."""
        if not self.wanted:
            return None
        question = self.question
        self.answer.request((circuit, question), lambda: _answered(circuit, question))
        found = self.answer.value
        return found if found and found.circuit.structure is circuit.structure else None

    def follow(self, _before: Document, after: Document) -> None:
        """Forget what is about other variables."""
        question, domains = self.question, after.circuit.vocabulary.domains
        if not all(value in domains.get(name, ()) for name, value in {**question.observed, **question.done}.items()):
            self.question = Query()
        elif not all(name in domains for child, parents in question.parents.items() for name in (child, *parents)):
            self.question = Query(question.observed)


def _answered(circuit: Circuit, question: Query) -> Answer:
    known = {*question.parents, *causal_parents(circuit.network)}
    if unknown := [name for name in question.done if name not in known]:
        raise WorkbenchError(
            f"Intervening on {unknown[0]} needs its causal parents, which a circuit cannot tell. Choose them."
        )
    with collected_warnings() as cautions:
        after, given = wb.intervene(circuit, question.done, parents=question.parents), question.observed
    marginals = after.marginals(given=given)
    with collected_warnings():
        best = after.mpe(given=given)
    evidence = conditioned(after, given)[1]
    state = np.array([v.code(best[v.name]) for v in circuit.variables], np.int16)
    values = passes.node_log_values(after.structure, after.weights, evidence)
    best_log = passes.node_log_values(after.structure, after.weights, state)[-1] - values[-1]
    view = {
        "caution": " ".join(_UNFACTORISED if getattr(note, "kind", "") == "arrows" else note for note in cautions),
        "marginals": {name: list(shares.values()) for name, shares in marginals.items()},
        "evidence": exponent_text(values[-1]) if (evidence != MISSING).any() else None,
        "best": {
            "state": [str(value) for value in best.values()],
            "probability": exponent_text(best_log),
            "exact": best.exact,
        },
        "samples": after.sample(_SAMPLES, given=given, seed=question.seed).astype(str).to_numpy().tolist(),
    }
    possible = np.isfinite(passes.node_log_values(circuit.structure, circuit.weights, state)[-1])
    path = passes.best_path(circuit.structure, circuit.weights, state)[1] & possible
    return Answer(circuit, view, None if question.done else values, path)
