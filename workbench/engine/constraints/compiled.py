"""A constraint bound to a circuit's graph: a batch of events, and residuals as a function of their probabilities."""

import contextlib
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import Floats, Ints
from workbench.engine.constraints import arithmetic
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.rules import rule_of
from workbench.engine.constraints.units import InUnits, unit_of
from workbench.engine.errors import LimitError, WorkbenchError, shorten
from workbench.engine.inference.events import EventSet
from workbench.engine.inference.terms import Grid, Term
from workbench.engine.language.syntax import Connective, Expression, Formula, Probability, probabilities
from workbench.engine.logic.conditions import Condition
from workbench.engine.transforms.restriction import restriction_of

# The loss of a formula that no state satisfies: finite, so that other constraints can still be trained.
HOPELESS = 700.0


@dataclass(frozen=True)
class ConstraintState:
    """A constraint at some weights. Residuals are 0 where an equation holds, and at most 0 for an inequality.

    They and the violation are multiples of the constraint's `unit`.
    """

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

    def __post_init__(self) -> None:
        # What the residuals are made of. Only `rest` has other terms there than those that were written.
        self.scaled_terms = self.terms

    def __len__(self) -> int:
        return len(self.grid) * len(self.gaps)

    @functools.cached_property
    def unit(self) -> float:
        """It is 1 unless the constraint has a mean."""
        return unit_of(self.gaps[0], self.terms)

    def as_written(self, violation: float) -> float:
        """A state's violation in the units of the two sides."""
        return violation if self.unit == 1 else InUnits(violation * self.unit, self.unit)

    def state_at(self, weights: Floats) -> ConstraintState:
        log_probs = self.events.log_probs(weights)
        residuals, find_slopes = self.residuals(self.terms, log_probs)
        return ConstraintState(self.events, weights, log_probs, residuals, self._worst(residuals), find_slopes)

    def _worst(self, residuals: Floats) -> float:
        return float(np.abs(residuals).max() if self.equality else max(0.0, residuals.max()))

    def penalty(self, residuals: Floats) -> tuple[float, Floats, Floats]:
        """The penalty at weight 1, with its first and second derivative by each residual."""
        counts = np.ones(len(residuals)) if self.equality else (residuals > 0).astype(float)
        return float(counts @ residuals**2), 2 * counts * residuals, 2 * counts

    def as_hard(self) -> "CompiledConstraint":
        """The form to solve exactly, if the penalty's is not suited to that."""
        return self

    def as_logic(self) -> "CompiledConstraint":
        """A probability that is fixed at 0 or 1 in the form of the same `always`, and any other constraint as it is."""
        rule = rule_of(self.constraint.statement)
        # A formula cannot speak of one raw number, which has no mass.
        if rule is not None and rule.sufficient and not any(batch.condition.seen for batch in self.events.batches):
            with contextlib.suppress(LimitError):  # too large a formula for this circuit
                for formula in (rule.formula, Connective("not", (rule.formula,))):
                    restriction_of(self.events.graph, formula)
                return CompiledAlways(self, rule.formula)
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
                defined &= np.abs(value) / max(1.0, self.unit) < 1e150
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
                    rates = {p: partials[p] * (tape[p] - terms[p].low) / self.unit for p in probabilities(gap)}
                    by_log = {p: np.where(defined, rate, 0.0) for p, rate in rates.items()}
                all_events.append(np.hstack([inner[p][0] for p in terms]))
                all_slopes.append(np.hstack([inner[p][1] * by_log[p][:, None] for p in terms]))
            return np.vstack(all_events), np.vstack(all_slopes)

        gaps = [np.where(defined, tape[gap] / self.unit, 0.0) for gap, tape in zip(self.gaps, tapes, strict=True)]
        return np.concatenate(gaps), find_slopes

    def conditioning_events(self) -> Ints:
        """The events that the constraint divides by."""
        above = [term.numerator.index[..., term.numerator.powers < 0] for term in self.terms.values()]
        below = [term.denominator.index[..., term.denominator.powers > 0] for term in self.terms.values()]
        return np.unique(np.concatenate(above + below, axis=None))


class CompiledAlways(CompiledConstraint):
    """Says that a formula is certain. Its one residual is −log P(formula), and its violation is as written."""

    def __init__(self, written: CompiledConstraint, formula: Formula) -> None:
        events, vocabulary = written.events, written.events.graph.vocabulary
        super().__init__(written.constraint, events, written.grid, written.terms, written.gaps, written.equality)
        self.formula = formula
        # The numbers of the two events.
        self.kept, self.broken = (
            events.add(Condition.of([event], vocabulary)) for event in (formula, Connective("not", (formula,)))
        )

    def __len__(self) -> int:
        return 1

    def as_logic(self) -> CompiledConstraint:
        return self

    def _is_allowed(self, event: Ints) -> bool:
        return bool(self.events.log_probs(self.events.graph.structure.uniform_weights)[event.item()] > -np.inf)

    @property
    def can_hold(self) -> bool:
        """Whether the graph allows a state that satisfies the formula."""
        return self._is_allowed(self.kept)

    @property
    def can_break(self) -> bool:
        return self._is_allowed(self.broken)

    def state_at(self, weights: Floats) -> ConstraintState:
        log_probs = self.events.log_probs(weights)
        loss = np.clip(-log_probs[self.kept], 0.0, HOPELESS)
        violation = self._worst(self.residuals(self.terms, log_probs)[0])
        return ConstraintState(
            self.events, weights, log_probs, loss, violation, lambda: (self.kept[None], -np.ones((1, 1)))
        )

    def penalty(self, residuals: Floats) -> tuple[float, Floats, Floats]:
        return float(residuals[0]), np.ones(1), np.zeros(1)
