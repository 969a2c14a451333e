"""`P(rest | do(A=a)) = ...`: a constraint on all the other variables at once, measured in total variation.

With x for the other variables, the residuals are scaled so that their squares add up to
¼ E[(P(x | do(a)) / P(x) − P(x | do(a′)) / P(x))²], which is smooth and at least the total variation squared.
"""

import copy
import dataclasses
import math
from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import Floats, no_evidence
from workbench.engine.constraints.arithmetic import difference
from workbench.engine.constraints.compiled import CompiledConstraint, ConstraintState
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.rules import is_ranging
from workbench.engine.errors import WorkbenchError
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference.adjustment import written_term
from workbench.engine.inference.events import EventSet
from workbench.engine.inference.queries import Estimate
from workbench.engine.inference.terms import MAX_EQUATIONS, Grid, Monomials, Term
from workbench.engine.kernels.passes import sample_codes
from workbench.engine.language.syntax import Comparison, Formula, Is, Probability, Word, atoms
from workbench.engine.logic.causes import Causes
from workbench.engine.logic.conditions import Condition, literal_of, position_of

_FORMS = (
    "`rest` stands alone in an equation such as P(rest | do(A=0)) = P(rest | do(A=1)) or P(rest | do(A=0)) = P(rest). "
    'A variable of that name goes in quotes: "rest".'
)


def is_rest(item: Formula) -> bool:
    return is_ranging(item) and item.name.is_keyword("rest")


def mentions_rest(comparison: Comparison) -> bool:
    return any(is_rest(atom) for p in comparison.written for item in p.targets + p.givens for atom in atoms(item))


@dataclass(frozen=True)
class RestForm:
    """The variable acted on, its parents, and the values whose effects must agree."""

    sides: tuple[Probability, Probability]
    variable: int
    parents: tuple[int, ...]
    pooled: tuple[int, ...]
    ranges: bool

    @staticmethod
    def of(comparison: Comparison, causes: Causes) -> "RestForm":
        vocabulary = causes.graph.vocabulary
        left, right = comparison.left, comparison.right
        if not (isinstance(left, Probability) and isinstance(right, Probability) and comparison.relation == "="):
            raise WorkbenchError(_FORMS)
        actions = [action for side in (left, right) for action in side.givens + side.interventions]
        well_formed = all(
            len(side.targets) == 1 and is_rest(side.targets[0]) and len(side.givens + side.interventions) <= 1
            for side in (left, right)
        )
        settings = [action for action in actions if isinstance(action, Is)]
        named = {position_of(action.name, vocabulary) for action in settings}
        observed, done = left.givens + right.givens, left.interventions + right.interventions
        if not well_formed or len(named) != 1 or len(settings) < len(actions) or (observed and done):
            raise WorkbenchError(_FORMS)
        if len(vocabulary.variables) == 1:
            raise WorkbenchError("`rest` means the other variables, and this circuit has none.")
        variable = named.pop()
        codes = {literal_of(action, vocabulary)[1] for action in settings if action.value is not None}
        ranges = any(action.value is None for action in settings)
        pooled = range(vocabulary.sizes[variable]) if ranges or len(actions) == 1 else sorted(codes)
        return RestForm((left, right), variable, causes.of(done[0]) if done else (), tuple(pooled), ranges)

    @property
    def pools_too_much(self) -> bool:
        """One value against `P(rest)` leaves the others free to differ, which pooling cannot express."""
        return not self.ranges and len(self.pooled) > 2

    def is_enumerable(self, circuit: WeightedGraph, budget: float) -> bool:
        """Whether the paper's whole system is within the limit, and one evaluation of it within the budget."""
        sizes = circuit.vocabulary.sizes
        equations = math.prod(sizes) // (1 if self.ranges else sizes[self.variable])
        return equations <= MAX_EQUATIONS and equations * circuit.num_edges <= budget


class CompiledRest(CompiledConstraint):
    """Over every state of the other variables or, given `samples`, over that many drawn from the circuit."""

    def __init__(
        self, constraint: Constraint, circuit: WeightedGraph, samples: int | None, random: np.random.Generator
    ) -> None:
        comparison = constraint.statement
        assert isinstance(comparison, Comparison)
        causes = Causes(circuit, comparison.parents)
        self.form = form = RestForm.of(comparison, causes)
        self._samples = samples
        others = [variable for variable in range(len(circuit.variables)) if variable != form.variable]
        grid = self._grid(circuit, others, random)
        if samples is not None:
            # The truncated product reaches states that the circuit never gives, which no sample shows.
            causes.parents = {form.variable: form.parents}
        events = EventSet(circuit)
        spelt_out = tuple(Is(Word(name)) for name in circuit.vocabulary.names(others))
        left, right = (dataclasses.replace(side, targets=spelt_out) for side in form.sides)
        terms = {side: written_term(events, grid, side, causes) for side in (left, right)}
        super().__init__(constraint, events, grid, terms, (difference(left, right),), equality=True)
        self.estimated = samples is not None
        marginal = grid.events(events, Condition(), others)
        power, factor = (0.5, 2.0) if samples is None else (1.0, 2 * math.sqrt(samples))
        self.scaled_terms = {side: _divided(term, marginal, power, factor) for side, term in terms.items()}

    def _grid(self, circuit: WeightedGraph, others: list[int], random: np.random.Generator) -> Grid:
        acting = [self.form.variable] if self.form.ranges else []
        if self._samples is None:
            return Grid.over(acting + others, circuit.vocabulary)
        drawn = sample_codes(circuit.structure, circuit.weights, no_evidence(circuit.variables), self._samples, random)
        actions = Grid.over(acting, circuit.vocabulary).states
        states = np.hstack([np.repeat(actions, len(drawn), axis=0), np.tile(drawn[:, others], (len(actions), 1))])
        return Grid((*acting, *others), states)

    def state_at(self, weights: Floats) -> ConstraintState:
        log_probs = self.events.log_probs(weights)
        residuals, find_slopes = self.residuals(self.scaled_terms, log_probs)
        actions = len(self.form.pooled) if self.form.ranges else 1
        violation: float
        if self._samples is None:
            gaps = self.residuals(self.terms, log_probs)[0].reshape(actions, -1)
            violation = float(np.abs(gaps).sum(axis=1).max() / 2)
        else:
            halves = np.abs(residuals).reshape(actions, -1) * math.sqrt(self._samples)
            worst = halves[halves.mean(axis=1).argmax()]
            violation = Estimate(worst.mean(), float(worst.std(ddof=1) / math.sqrt(self._samples)))
        return ConstraintState(self.events, weights, log_probs, residuals, violation, find_slopes)

    def as_hard(self) -> CompiledConstraint:
        """The plain differences. Divided by P(x), they grow without bound in states that training empties."""
        if self.estimated:
            return self
        plain = copy.copy(self)
        plain.scaled_terms = dict(self.terms)
        return plain

    def resampled(self, weights: Floats, random: np.random.Generator) -> CompiledConstraint:
        if not self.estimated:
            return self
        return CompiledRest(self.constraint, self.events.graph.with_weights(weights), self._samples, random)


def _divided(term: Term, events: np.ndarray, power: float, factor: float) -> Term:
    below = term.denominator
    index = np.concatenate([below.index, events.reshape(-1, 1, 1)], axis=-1)
    scaled = Monomials(index, np.append(below.powers, power), below.log_coefficient + math.log(factor))
    return dataclasses.replace(term, denominator=scaled)
