"""What has been observed or set, and what the circuit then says."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import workbench as wb
from workbench.engine.arrays import Codes, Flags, Floats, log, no_evidence
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import WorkbenchError, collected_warnings
from workbench.engine.graph.network import causal_parents
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference.modes import most_probable
from workbench.engine.inference.posterior import Posterior
from workbench.engine.kernels import passes
from workbench.engine.kernels.batches import Soft
from workbench.engine.tables.pieces import Span
from workbench.engine.tables.values import Value
from workbench.workspace.background import Derived, Monitor
from workbench.workspace.densities import density_view, figures
from workbench.workspace.document import Document
from workbench.workspace.evidence import SIDES, Query

_SAMPLES, _MOST_DENSITIES = 12, 120
_UNFACTORISED = (
    "The circuit no longer factorises over its network's arrows, so this may show effects that they rule out. "
    "Undo, or train with the arrows kept."
)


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
    """Three figures of a probability, even one too small for a float, or of a density too large."""
    if math.log(1e-3) < logarithm < math.log(1e3) or logarithm == -math.inf:
        return f"{math.exp(logarithm):.3g}"
    power = math.floor(logarithm / math.log(10))
    figures = f"{math.exp(logarithm - power * math.log(10)):.3g}"
    return f"1e{power + 1}" if figures == "10" else f"{figures}e{power}"


class QueryState:
    """Call its methods under the workspace's lock."""

    def __init__(self, monitor: Monitor) -> None:
        self.wanted, self.seed = False, 0
        self.answer: Derived[Answer] = Derived(monitor)

    def answer_for(self, document: Document) -> Answer | None:
        """While training runs, this may be a step behind."""
        if not self.wanted:
            return None
        circuit, question, seed = document.circuit, document.question, self.seed
        self.answer.request((circuit, question, seed), lambda: _answered(circuit, question, seed))
        found = self.answer.value
        return found if found and found.circuit.structure is circuit.structure else None


def _answered(circuit: Circuit, question: Query, seed: int) -> Answer:
    known = {*question.parents, *causal_parents(circuit.network)}
    if unknown := [name for name in question.done if name not in known]:
        raise WorkbenchError(
            f"Intervening on {unknown[0]} needs its causal parents, which a circuit cannot tell. Choose them."
        )
    with collected_warnings() as cautions:
        after = wb.intervene(circuit, question.done, parents=question.parents)
    posterior, prior = Posterior(after, **question.evidence), Posterior(circuit)
    with collected_warnings():
        best = most_probable(posterior, None)
    graph, numbers = posterior.graph, [v.name for v in after.variables if v.pieces]
    values = passes.node_log_values(after.structure, after.weights, *_indicators(after, question))
    best_log = passes.node_log_values(graph.structure, graph.weights, *_indicators(graph, Query(best)))[-1]
    measure = "Weight" if question.soft else _measure(after, question.observed).capitalize()
    view = {
        "caution": " ".join(_UNFACTORISED if getattr(note, "kind", "") == "arrows" else note for note in cautions),
        "marginals": {
            v.name: shares.tolist() for v, shares in zip(graph.variables, posterior.shares, strict=True) if not v.pieces
        },
        "densities": {name: density_view(prior, posterior, name) for name in numbers[:_MOST_DENSITIES]},
        "evidence": exponent_text(values[-1]) if question.without(*question.done).names else None,
        "measure": measure,
        "best": {
            "state": _spelt(best, numbers),
            "probability": exponent_text(best_log),
            "measure": _measure(graph, best),
            "exact": best.exact,
        },
        "samples": [_spelt(row, numbers) for row in posterior.sample(_SAMPLES, seed).to_dict("records")],
    }
    state = _indicators(circuit, Query(best))
    possible = np.isfinite(passes.node_log_values(circuit.structure, circuit.weights, *state)[-1])
    path = passes.best_path(circuit.structure, circuit.weights, *state)[1] & possible
    return Answer(circuit, view, None if question.done else values, path)


def _spelt(state: Mapping[Any, Any], numbers: Container[str]) -> list[str]:
    return [figures(value) if name in numbers else str(value) for name, value in state.items()]


def _measure(graph: WeightedGraph, state: Mapping[str, Value]) -> str:
    seen = ((v.pieces, state[v.name]) for v in graph.variables if v.pieces and v.name in state)
    spread = any(not pieces.whole and value not in pieces.lows[pieces.is_point] for pieces, value in seen)
    return "density" if spread else "probability"


def _indicators(graph: WeightedGraph, question: Query) -> tuple[Codes, Soft]:
    """What was seen, as a pass over the circuit's own nodes takes it."""
    codes, soft = no_evidence(graph.variables), {}
    for name in question.without(*question.done).names:
        variable = graph.variables[position := graph.vocabulary.position(name)]
        pieces, weights = variable.pieces, question.soft.get(name)
        if pieces and name in question.ranges:
            low, high = question.ranges[name]
            span = Span(-math.inf if low is None else low, math.inf if high is None else high, with_high=True)
            soft[position] = pieces.log_mass(span)
            if weights:
                inside, outside = (weights[side] for side in SIDES)
                soft[position] = log(inside * pieces.mass(span) + outside * (1 - pieces.mass(span)))
        elif pieces:
            soft[position] = pieces.log_density(question.observed[name])
        elif weights:
            soft[position] = log(np.array([weights[value] for value in variable.values]))
        else:
            codes[position] = variable.code(question.observed[name])
    return codes, soft
