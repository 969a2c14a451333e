"""A circuit as a PyTorch module whose parameters are its weights."""

import functools
import math
from collections.abc import Mapping
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from workbench.engine.arrays import Codes
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.constraints.constraint import Constraint, Constraints, as_constraints
from workbench.engine.constraints.lowering import lower
from workbench.engine.errors import WorkbenchError, check_whole
from workbench.engine.graph.factorisation import untied, warn_if_unfactorised
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference import queries
from workbench.engine.inference.events import CERTAIN, EventSet
from workbench.engine.inference.means import means_of
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import Plan, plan_for
from workbench.engine.logic.causes import ParentNames
from workbench.engine.logic.soft_evidence import Likelihood
from workbench.engine.neural.levels import Evaluator, has_tangent, indices, log_softmax, readable, widened
from workbench.engine.neural.penalties import penalty_of, term_values
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.rows import Rows

# A zero weight gets this logit: a weight of about 4e-18, but finite so that gradients are.
_ZERO_LOGIT = -40.0
# The kernels take weights, not their logarithms, and below this those underflow.
_LEAST_LOG = -700.0
_Graph = TypeVar("_Graph", bound=WeightedGraph)
# A training loop gives the same text at every step.
_parsed = functools.lru_cache(as_constraints)


def _by_levels(log_weights: Tensor, plan: Plan, codes: Codes, soft: batches.Soft) -> Tensor:
    leaves = log_weights.new_tensor(batches.leaf_logs(plan, codes, soft).T)
    return Evaluator(plan).log_value(leaves, log_weights[:, None])


class LogProbabilities(torch.autograd.Function):
    """Each row's log-probability and its gradient by the kernels, which on large circuits are many times quicker."""

    @staticmethod
    def forward(context: Any, log_weights: Tensor, plan: Plan, codes: Codes, soft: batches.Soft) -> Tensor:
        context.save_for_backward(log_weights)
        context.inputs = (plan, np.exp(readable(log_weights).astype(float)), codes, soft)
        return torch.from_numpy(batches.log_probs(*context.inputs)).to(log_weights)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor, None, None, None]:
        plan, weights, codes, soft = context.inputs
        # Gradients are enabled here only if this one is to be differentiated in turn.
        if torch.is_grad_enabled() or (scale := readable(slope)) is None:
            pull_back = torch.func.vjp(lambda at: _by_levels(at, plan, codes, soft), *context.saved_tensors)[1]
            return pull_back(slope)[0], None, None, None
        flows = batches.gradient(plan, weights, codes, scale.astype(float), soft)
        return torch.from_numpy(flows).to(slope), None, None, None


def _log_probs(log_weights: Tensor, plan: Plan, codes: Codes, soft: batches.Soft) -> Tensor:
    plain = (logs := readable(log_weights)) is not None and not (logs < _LEAST_LOG).any()
    plain = plain and not has_tangent(log_weights)
    return (LogProbabilities.apply if plain else _by_levels)(log_weights, plan, codes, soft)


def _event_logs(events: EventSet, log_weights: Tensor) -> Tensor:
    """An event in no batch is impossible. The zero term lets a constant answer be differentiated too."""
    logs = log_weights.new_tensor(np.where(np.arange(len(events)) == CERTAIN, 0.0, -np.inf)) + log_weights[:0].sum()
    for batch in events.batches:
        logs = logs.index_put((indices(batch.events, logs),), _log_probs(log_weights, batch.plan, *batch.evidence))
    return logs


def _positive(circuit: _Graph) -> _Graph:
    """With no zero weight, so that the same events are possible as for any logits."""
    return circuit.with_weights(circuit.structure.normalised(np.maximum(circuit.weights, math.exp(_ZERO_LOGIT))))


class CircuitModule(torch.nn.Module, Generic[_Graph]):
    """A circuit whose weights are a softmax of `logits` at each sum. Calling it gives `log_prob`."""

    def __init__(self, circuit: _Graph) -> None:
        super().__init__()
        self._circuit = circuit
        logits = torch.tensor(circuit.weights).log()
        self.logits = torch.nn.Parameter(logits.nan_to_num(neginf=_ZERO_LOGIT))

    def _log_weights(self) -> Tensor:
        # A gap is a small difference of large numbers. Not every other device has float64.
        logits = self.logits.double() if self.logits.is_cpu else widened(self.logits)
        return log_softmax(logits[:, None], self._circuit.structure.group)[:, 0]

    def log_weights(self) -> Tensor:
        """The logarithms of the weights, normalised within each sum."""
        return self._log_weights().to(self.logits.dtype)

    def forward(self, table: Table, *, unknown: str = "error") -> Tensor:
        """Log-probabilities of the rows of a DataFrame, array or tensor, with missing cells summed out."""
        plan, log_weights = plan_for(self._circuit.structure), self._log_weights()
        cells = readable(table) if isinstance(table, Tensor) else table
        if isinstance(table, Tensor) and cells is None:
            leaves = self._matches(table, plan).to(log_weights).log()
            return Evaluator(plan).log_value(leaves, log_weights[:, None]).to(self.logits.dtype)
        rows = Rows.read(cells, self._circuit.vocabulary.domains, unknown)
        logs = _log_probs(log_weights, plan, rows.codes, rows.soft)
        return (logs if rows.offsets is None else logs + logs.new_tensor(rows.offsets)).to(self.logits.dtype)

    def _matches(self, table: Tensor, plan: Plan) -> Tensor:
        """Which leaves agree with which rows, for a tensor whose numbers cannot be read."""
        variables = self._circuit.variables
        if table.shape[1:] != (len(variables),) or any(v.pieces or means_of(v.values) is None for v in variables):
            raise WorkbenchError(
                f"Inside torch.func, a tensor of rows needs {len(variables):,} columns, and variables whose values are "
                "a list of numbers. Give other rows as a DataFrame or an array."
            )
        values = [variables[at].values[code] for at, code in zip(plan.leaf_variable, plan.leaf_code, strict=True)]
        cells = widened(table).T[indices(plan.leaf_variable, table)]
        return (cells == cells.new_tensor(values)[:, None]) | cells.isnan()

    def log_prob(self, table: Table, *, unknown: str = "error") -> Tensor:
        """The log-probability of each row, with gradients."""
        return self(table, unknown=unknown)

    def prob(
        self,
        event: queries.Event,
        *,
        given: queries.Event | None = None,
        do: Mapping[str, Any] | None = None,
        parents: ParentNames | None = None,
        likelihood: Likelihood | None = None,
    ) -> Tensor:
        """A differentiable `circuit.prob`, for writing losses of your own."""
        log_weights = self._log_weights()
        events = EventSet(circuit := _positive(self._at(log_weights) or self._circuit))
        whole, causes = queries.question(circuit, event, given, do, parents)
        term = queries.single_term(events, whole, causes, likelihood)
        queries.single_value(events, term, whole)  # refuses an impossible condition
        if whole.interventions:
            warn_if_unfactorised(circuit)
        return term_values(term, _event_logs(events, log_weights))[0][0].to(self.logits.dtype)

    def penalty(self, constraints: Constraints, *, seed: int | None = None) -> Tensor:
        """What `fit` charges for one soft constraint or a list, as a differentiable loss that is 0 where they hold.

        It is the sum of the squared gaps, or −log P(formula) for a rule, times the constraint's weight if it has one.
        A `rest` with too many states is estimated from a sample, which is new at each call unless `seed` is given.
        """
        log_weights = self._log_weights()
        total, seed = 0 * log_weights.exp().sum(), None if seed is None else check_whole("seed", seed)
        for constraint in _parsed(constraints) if isinstance(constraints, str) else as_constraints(constraints):
            compiled = self._lowered(constraint, log_weights)
            if compiled.estimated and not log_weights.is_meta:
                if (current := self._at(log_weights)) is None:
                    raise WorkbenchError("This `rest` is estimated from a sample, which torch.func cannot draw.")
                random = np.random.default_rng(int(torch.randint(2**31, ())) if seed is None else seed)
                compiled = compiled.resampled(current.weights, random)
            weight = 1.0 if constraint.weight is None else constraint.weight
            total = total + weight * penalty_of(compiled, _event_logs(compiled.events, log_weights))
        return total.to(self.logits.dtype)

    def _lowered(self, constraint: Constraint, log_weights: Tensor) -> CompiledConstraint:
        def compute() -> CompiledConstraint:
            circuit = _positive(self._at(log_weights) or self._circuit)
            compiled = lower(constraint, circuit, for_training=True).as_logic()
            compiled.state_at(circuit.weights)  # refuses a constraint that has no value
            return compiled

        return self._circuit.structure.remember(("penalty", self._circuit, constraint.text), compute)

    def to_circuit(self) -> _Graph:
        """The circuit with the module's present weights."""
        if (circuit := self._at(self._log_weights())) is None:
            raise WorkbenchError("The weights cannot be read on the meta device or inside torch.func.")
        return untied(circuit)

    def _at(self, log_weights: Tensor) -> _Graph | None:
        if (logs := readable(log_weights)) is None:
            return None
        return self._circuit.with_weights(self._circuit.structure.normalised(np.exp(logs.astype(float))))
