"""A written probability as a ratio of sums of products of event probabilities.

Marginals, conditionals and interventions all take this form, with one entry for each combination of values of
the variables that were left without one.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench.engine.arrays import Codes, Flags, Floats, Ints, all_states, log_sum_exp
from workbench.engine.errors import LimitError, listing
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.inference.events import EventSet
from workbench.engine.inference.means import Quantity, example_of
from workbench.engine.language.syntax import Formula, Is
from workbench.engine.logic.conditions import Condition, impossible, position_of
from workbench.engine.tables.rows import distinct_rows

MAX_EQUATIONS = 100_000


@dataclass(frozen=True)
class Monomials:
    """For each entry, Σ_k coefficient[k] · Π_j P(event index[k, j]) ** powers[j]."""

    index: Ints
    powers: Floats
    log_coefficient: Floats

    @staticmethod
    def of(factors: Sequence[tuple[Ints, float]], entries: int, log_coefficient: Floats | None = None) -> "Monomials":
        index = np.stack([events.reshape(entries, -1) for events, _ in factors], axis=-1)
        shape = index.shape[:2]
        coefficient = np.zeros(shape) if log_coefficient is None else log_coefficient.reshape(shape)
        return Monomials(index, np.array([power for _, power in factors], float), coefficient)

    def logs(self, log_probs: Floats) -> Floats:
        """The logarithm of each product. One with an impossible factor is zero, even if it divides by it."""
        with np.errstate(invalid="ignore"):
            products = log_probs[self.index].reshape(-1, len(self.powers)) @ self.powers
        return np.where(np.isfinite(products), products, -np.inf).reshape(self.index.shape[:2]) + self.log_coefficient

    def slopes(self, log_probs: Floats) -> Floats:
        """∂ log(entry) / ∂ log P for each factor, flattened in step with `index`."""
        logs = self.logs(log_probs)
        total = log_sum_exp(logs)[:, None]
        shares = np.exp(logs - np.where(np.isfinite(total), total, 0.0))
        return (shares[..., None] * self.powers).reshape(len(logs), -1)


@dataclass(frozen=True)
class Requirement:
    """Some of `events` must be possible, or the conditions that were `written` mean nothing."""

    events: Ints
    written: tuple[Formula, ...]


@dataclass(frozen=True, eq=False)
class Term:
    numerator: Monomials
    denominator: Monomials
    requirements: tuple[Requirement, ...] = ()
    # For a mean, what the ratio is a share of.
    quantity: Quantity | None = None

    @property
    def low(self) -> float:
        """The value where the ratio is 0."""
        return float(self.quantity.low) if self.quantity else 0.0

    def stretched(self, ratio: Any) -> Any:
        return self.low + float(self.quantity.width) * ratio if self.quantity else ratio

    def taken(self, entries: Ints) -> "Term":
        above, below = (
            Monomials(part.index[entries], part.powers, part.log_coefficient[entries])
            for part in (self.numerator, self.denominator)
        )
        return replace(self, numerator=above, denominator=below)

    def renumbered(self, numbers: Ints) -> "Term":
        """With new numbers for the events in its ratio, and no requirements."""
        above, below = (replace(part, index=numbers[part.index]) for part in (self.numerator, self.denominator))
        return Term(above, below, quantity=self.quantity)

    def check(self, log_probs: Floats) -> None:
        for requirement in self.requirements:
            if not np.isfinite(log_probs[requirement.events]).any():
                raise impossible(requirement.written)

    def values(self, log_probs: Floats) -> tuple[Floats, Flags]:
        """Each entry's value, and whether it has one: an entry whose condition is impossible has none."""
        above, below = (log_sum_exp(part.logs(log_probs)) for part in (self.numerator, self.denominator))
        defined = np.isfinite(below)
        return self.stretched(np.exp(np.where(defined, above, -np.inf) - np.where(defined, below, 0.0))), defined

    def slopes(self, log_probs: Floats) -> tuple[Ints, Floats]:
        """For each entry, events and ∂ log(ratio) / ∂ log P(event)."""
        parts = (self.numerator, self.denominator)
        events = np.hstack([part.index.reshape(len(part.index), -1) for part in parts])
        return events, np.hstack([self.numerator.slopes(log_probs), -self.denominator.slopes(log_probs)])


@dataclass(frozen=True)
class Grid:
    """States of some variables, one for each entry of a term."""

    variables: tuple[int, ...]
    states: Codes

    @staticmethod
    def over(variables: Iterable[int], vocabulary: Vocabulary, *, times: int = 1) -> "Grid":
        """Every state. Booleans count from 1 down, as the papers write them."""
        positions = tuple(dict.fromkeys(variables))
        sizes = [vocabulary.sizes[position] for position in positions]
        if math.prod(sizes) * times > MAX_EQUATIONS:
            raise LimitError(
                f"Ranging over {listing(vocabulary.names(positions))} takes more than {MAX_EQUATIONS:,} "
                "equations, which is the limit. Give some of them values, or use fewer."
                + piece_advice(positions, vocabulary)
            )
        states = all_states(sizes)
        for column, position in enumerate(positions):
            if vocabulary.variables[position].values == (0, 1):
                states[:, column] = 1 - states[:, column]
        return Grid(positions, states)

    def __len__(self) -> int:
        return len(self.states)

    def pairs(self, variables: Sequence[int]) -> tuple["Grid", Ints]:
        """Every two entries that differ only in `variables`, and their grid, which ends with the second's codes."""
        shared = self.columns([variable for variable in self.variables if variable not in variables])
        contexts = distinct_rows(np.column_stack([shared, np.zeros(len(self), shared.dtype)]))[1]
        alike = np.argsort(contexts, kind="stable").reshape(contexts.max() + 1, -1)
        if alike.size * (alike.shape[1] - 1) // 2 > MAX_EQUATIONS:
            raise LimitError(
                f"Comparing every two of {alike.shape[1]:,} groups takes more than {MAX_EQUATIONS:,} equations, "
                "which is the limit. Use fewer groups."
            )
        # A lone group is compared with itself.
        pairs = np.array([alike[:, side].ravel() for side in np.triu_indices(alike.shape[1], int(alike.shape[1] > 1))])
        states = np.hstack([self.states[pairs[0]], self.columns(variables)[pairs[1]]])
        return Grid((*self.variables, *variables), states), pairs

    def columns(self, variables: Sequence[int]) -> Codes:
        places = {variable: column for column, variable in enumerate(self.variables)}
        return self.states[:, [places[variable] for variable in variables]]

    def events(self, events: EventSet, condition: Condition, ranging: Iterable[int]) -> Ints:
        """For each state, the event that the condition holds and the `ranging` variables are as in that state."""
        variables = list(dict.fromkeys(ranging))
        return events.add(condition, variables, self.columns(variables))


@dataclass(frozen=True)
class Items:
    """The items on one side of a bar: what they fix, and which variables range."""

    written: tuple[Formula, ...]
    condition: Condition
    ranging: tuple[int, ...]

    @staticmethod
    def of(items: Iterable[Formula], vocabulary: Vocabulary, *, may_range: bool = True) -> "Items":
        written, ranging = [], []
        for item in items:
            if may_range and isinstance(item, Is) and item.value is None:
                ranging.append(position_of(item.name, vocabulary))
            else:
                written.append(item)
        return Items(tuple(written), Condition.of(written, vocabulary), tuple(ranging))

    def __add__(self, other: "Items") -> "Items":
        return Items(self.written + other.written, self.condition & other.condition, self.ranging + other.ranging)


def piece_advice(positions: Iterable[int], vocabulary: Vocabulary) -> str:
    """A sentence to end a refusal of too many states, if a numeric variable is among its causes."""
    numeric = [vocabulary.variables[position] for position in positions if vocabulary.variables[position].pieces]
    if not numeric:
        return ""
    largest = max(numeric, key=lambda variable: len(variable.values))
    example = example_of(largest)
    return f" {largest.name!r} has {len(largest.values):,} pieces: use a threshold, as in {example}, or intervals."


def conditional_term(events: EventSet, grid: Grid, targets: Items, givens: Items) -> Term:
    def probability(items: Items) -> Monomials:
        return Monomials.of([(grid.events(events, items.condition, items.ranging), 1)], len(grid))

    above, below = probability(targets + givens), probability(givens)
    return Term(above, below, (Requirement(events.add(givens.condition), givens.written),) if givens.written else ())
