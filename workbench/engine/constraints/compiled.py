"""A constraint bound to a circuit's graph: a batch of events, and residuals as a function of their probabilities."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import Floats, Ints
from workbench.engine.constraints import arithmetic
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.errors import WorkbenchError, shorten
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference.events import EventSet
from workbench.engine.inference.terms import Grid, Items, Term, conditional_term
from workbench.engine.language.syntax import Connective, Expression, Formula, Probability, probabilities

# The loss of a formula that no state satisfies: finite, so that other constraints can still be trained.
_HOPELESS = 700.0


@dataclass(frozen=True)
class ConstraintState:
    """A constraint at some weights. Residuals are 0 where an equation holds, and at most 0 for an inequality."""

    events: EventSet
    weights: Floats
    log_probs: Floats
    residuals: Floats
    violation: float
    # For each residual, some events and ∂ residual / ∂ log P(event).
    find_slopes: Callable[[], tuple[Ints, Floats]]

    @functools.cached_property
    def slopes(self) -> tuple[Ints, Floats]:
        return self.find_slopes()

    def gradient(self, multipliers: Floats) -> Floats:
        """The gradient of multipliers · residuals by the logarithms of the weights."""
        events, slopes = self.slopes
        scale = np.bincount(events.ravel(), (slopes * multipliers[:, None]).ravel(), len(self.events))
        return self.events.gradient(self.weights, scale.astype(float))

    def jacobian(self) -> Floats:
        """The gradient of each residual, as residuals by parameters."""
        from scipy.sparse import csr_array

        events, slopes = self.slopes
        starts = np.arange(0, events.size + 1, events.shape[1])
        by_event = csr_array((slopes.ravel(), events.ravel(), starts), (len(events), len(self.events)))
        return by_event @ self.events.jacobian(self.weights)

    def sensitivities(self) -> Floats:
        """Roughly each residual's variance under one row's sampling noise, found without the Jacobian."""
        events, slopes = self.slopes
        return (slopes**2 * np.exp(np.minimum(-self.log_probs[events], 300))).sum(axis=1)


@dataclass(eq=False, repr=False)
class CompiledConstraint:
    """Residuals `gaps` (each an expression in `terms`) for every state of `grid`."""

    constraint: Constraint
    events: EventSet
    grid: Grid
    terms: Mapping[Probability, Term]
    gaps: tuple[Expression, ...]
    equality: bool
    # Whether the residuals come from a sample, and so cannot certify anything.
    estimated: bool = False

    def __len__(self) -> int:
        return len(self.grid) * len(self.gaps)

    def state_at(self, weights: Floats) -> ConstraintState:
        log_probs = self.events.log_probs(weights)
        residuals, find_slopes = self.residuals(self.terms, log_probs)
        worst = np.abs(residuals).max() if self.equality else max(0.0, residuals.max())
        return ConstraintState(self.events, weights, log_probs, residuals, float(worst), find_slopes)

    def penalty(self, residuals: Floats) -> tuple[float, Floats, Floats]:
        """The penalty at weight 1, with its first and second derivative by each residual."""
        counts = np.ones(len(residuals)) if self.equality else (residuals > 0).astype(float)
        return float(counts @ residuals**2), 2 * counts * residuals, 2 * counts

    def as_hard(self) -> "CompiledConstraint":
        """The form to solve exactly, if the penalty's is not suited to that."""
        return self

    def resampled(self, weights: Floats, random: np.random.Generator) -> "CompiledConstraint":
        """The same constraint on a fresh sample, if it uses one."""
        return self

    def residuals(
        self, terms: Mapping[Probability, Term], log_probs: Floats
    ) -> tuple[Floats, Callable[[], tuple[Ints, Floats]]]:
        """Each gap, and how to get its slopes. A gap whose conditioning event is impossible counts as 0."""
        values: dict[Probability, Floats] = {}
        defined = np.ones(len(self.grid), bool)
        for probability, term in terms.items():
            term.check(log_probs)
            values[probability], has_value = term.values(log_probs)
            defined &= has_value
        with np.errstate(all="ignore"):
            tapes = [arithmetic.evaluate(gap, values, np.float64) for gap in self.gaps]
        for tape in tapes:
            for value in tape.values():
                defined &= np.abs(value) < 1e150
        if not defined.any():
            raise WorkbenchError(
                f"{shorten(self.constraint.text)!r} has no value in this circuit: it divides by zero, or its "
                "conditions are impossible together. Multiply the division out, or choose other conditions."
            )

        def find_slopes() -> tuple[Ints, Floats]:
            inner = {probability: term.slopes(log_probs) for probability, term in terms.items()}
            all_events, all_slopes = [], []
            for gap, tape in zip(self.gaps, tapes, strict=True):
                with np.errstate(all="ignore"):
                    partials = arithmetic.partials(tape)
                    by_log = {p: np.where(defined, partials[p] * tape[p], 0.0) for p in probabilities(gap)}
                all_events.append(np.hstack([inner[p][0] for p in terms]))
                all_slopes.append(np.hstack([inner[p][1] * by_log[p][:, None] for p in terms]))
            return np.vstack(all_events), np.vstack(all_slopes)

        gaps = [np.where(defined, tape[gap], 0.0) for gap, tape in zip(self.gaps, tapes, strict=True)]
        return np.concatenate(gaps), find_slopes

    def conditioning_events(self) -> Ints:
        """The events that the constraint divides by."""
        above = [term.numerator.index[..., term.numerator.powers < 0] for term in self.terms.values()]
        below = [term.denominator.index[..., term.denominator.powers > 0] for term in self.terms.values()]
        return np.unique(np.concatenate(above + below, axis=None))


class CompiledAlways(CompiledConstraint):
    def __init__(self, constraint: Constraint, circuit: WeightedGraph, formula: Formula) -> None:
        events, grid, vocabulary = EventSet(circuit), Grid.over((), circuit.vocabulary), circuit.vocabulary
        broken = Probability((Connective("not", (formula,)),))
        term = conditional_term(events, grid, Items.of(broken.targets, vocabulary), Items.of((), vocabulary))
        super().__init__(constraint, events, grid, {broken: term}, (broken,), equality=True)
        self.formula = formula
        self._kept = events.add(Items.of([formula], vocabulary, may_range=False).condition)
        self._broken = int(term.numerator.index.item())

    def _is_allowed(self, event: int) -> bool:
        return bool(self.events.log_probs(self.events.graph.structure.uniform_weights)[event] > -np.inf)

    @property
    def can_hold(self) -> bool:
        """Whether the graph allows a state that satisfies the formula."""
        return self._is_allowed(self._kept.item())

    @property
    def can_break(self) -> bool:
        return self._is_allowed(self._broken)

    def state_at(self, weights: Floats) -> ConstraintState:
        log_probs = self.events.log_probs(weights)
        loss = np.clip(-log_probs[self._kept], 0.0, _HOPELESS)
        violation = min(1.0, float(np.exp(log_probs[self._broken])))
        return ConstraintState(
            self.events, weights, log_probs, loss, violation, lambda: (self._kept[None], -np.ones((1, 1)))
        )

    def penalty(self, residuals: Floats) -> tuple[float, Floats, Floats]:
        return float(residuals[0]), np.ones(1), np.zeros(1)
