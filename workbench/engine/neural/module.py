"""The kernels as a PyTorch function, and a circuit as a module."""

from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch.autograd.function import once_differentiable

from workbench.engine.arrays import Codes
from workbench.engine.graph.factorisation import untied
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference import queries
from workbench.engine.inference.events import CERTAIN, EventSet
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import Plan, plan_for
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.rows import Rows

# A zero weight gets this logit: a weight of about 4e-18, but finite so that gradients are.
_ZERO_LOGIT = -40.0
_Graph = TypeVar("_Graph", bound=WeightedGraph)


class LogProbabilities(torch.autograd.Function):
    """The log-probability of each row, as a function of the logarithms of the weights."""

    @staticmethod
    def forward(context: Any, log_weights: torch.Tensor, plan: Plan, codes: Codes, soft: batches.Soft) -> torch.Tensor:
        context.inputs = (plan, np.exp(log_weights.detach().cpu().double().numpy()), codes, soft)
        return torch.from_numpy(batches.log_probs(*context.inputs)).to(log_weights)

    @staticmethod
    @once_differentiable
    def backward(context: Any, slope: torch.Tensor) -> tuple[torch.Tensor, None, None, None]:
        plan, weights, codes, soft = context.inputs
        flows = batches.gradient(plan, weights, codes, slope.cpu().double().numpy(), soft)
        return torch.from_numpy(flows).to(slope), None, None, None


class CircuitModule(torch.nn.Module, Generic[_Graph]):
    """A circuit whose weights are a softmax of `logits` at each sum. Calling it gives `log_prob`."""

    def __init__(self, circuit: _Graph) -> None:
        super().__init__()
        self._circuit = circuit
        self._group = torch.tensor(circuit.structure.group)
        logits = torch.tensor(circuit.weights).log()
        self.logits = torch.nn.Parameter(logits.nan_to_num(neginf=_ZERO_LOGIT))

    def log_weights(self) -> torch.Tensor:
        """The logarithms of the weights, normalised within each sum."""
        group, zeros = self._group.to(self.logits.device), torch.zeros_like(self.logits)
        largest = zeros.scatter_reduce(0, group, self.logits.detach(), "amax", include_self=False)
        shifted = self.logits - largest[group]
        return shifted - zeros.index_add(0, group, shifted.exp())[group].log()

    def forward(self, table: Table, *, unknown: str = "error") -> torch.Tensor:
        """Log-probabilities of the rows of a DataFrame, array or tensor, with missing cells summed out."""
        cells = table.detach().cpu().numpy() if isinstance(table, torch.Tensor) else table
        rows = Rows.read(cells, self._circuit.vocabulary.domains, unknown)
        logs = LogProbabilities.apply(self.log_weights(), plan_for(self._circuit.structure), rows.codes, rows.soft)
        return logs if rows.offsets is None else logs + logs.new_tensor(rows.offsets)

    def log_prob(self, table: Table, *, unknown: str = "error") -> torch.Tensor:
        """The log-probability of each row, with gradients."""
        return self(table, unknown=unknown)

    def prob(self, event: queries.Event, *, given: queries.Event | None = None) -> torch.Tensor:
        """A differentiable `circuit.prob`, for writing losses of your own."""
        circuit = self._current()
        events = EventSet(circuit)
        term = queries.single_term(events, *queries.question(events.graph, event, given, do=None, parents=None))
        term.check(events.log_probs(circuit.weights))
        log_weights = self.log_weights()
        # An event in no batch is impossible. The zero term lets a constant answer be differentiated too.
        known = np.where(np.arange(len(events)) == CERTAIN, 0.0, -np.inf)
        logs = log_weights.new_tensor(known) + 0 * log_weights.sum()
        for batch in events.batches:
            found = LogProbabilities.apply(log_weights, batch.plan, *batch.evidence)
            logs = logs.index_put((torch.tensor(batch.events),), found)

        def log_total(sum_: Any) -> torch.Tensor:
            factors = logs[torch.tensor(sum_.index[0])]
            possible = factors.isfinite().all(dim=1)
            products = factors[possible] @ logs.new_tensor(sum_.powers)
            return (products + logs.new_tensor(sum_.log_coefficient[0])[possible]).logsumexp(0)

        return term.stretched((log_total(term.numerator) - log_total(term.denominator)).exp())

    def to_circuit(self) -> _Graph:
        """The circuit with the module's present weights."""
        return untied(self._current())

    def _current(self) -> _Graph:
        weights = self.log_weights().detach().cpu().double().exp().numpy()
        return self._circuit.with_weights(self._circuit.structure.normalised(weights))
