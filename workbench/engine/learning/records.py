"""What training reports: a record for each step, an outcome at the end, and the run that collects them."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.learning.task import Task


@dataclass(frozen=True, eq=False)
class Recipe:
    """The rows and settings of a run, from which it can be repeated with other constraints or another method."""

    task: Task
    restarts: int
    max_steps: int | None


@dataclass(frozen=True)
class Outcome:
    """How a run ended. Likelihoods and prices are mean nats per training row."""

    # The solver settled, and every constraint without a weight holds within the tolerance.
    converged: bool
    # Sentences that the user should read.
    notes: tuple[str, ...] = ()
    unconstrained_log_likelihood: float | None = None
    # The likelihood that the constraints cost in this circuit, and what they would cost in a full table.
    price: float | None = None
    table_price: float | None = None
    # Training rows that the circuit rules out whatever its weights. The likelihood is over the others.
    impossible_rows: float = 0
    # A smallest set of constraints that was proved not to hold together.
    conflict: tuple[str, ...] = ()


@dataclass(frozen=True)
class Step:
    """The model after `index` steps. Only the last step has an `outcome` and a `recipe`."""

    index: int
    log_likelihood: float
    make_circuit: Callable[[], Circuit] = field(repr=False)
    valid_log_likelihood: float | None = None
    penalty: float = 0.0
    violations: Mapping[str, float] = field(default_factory=dict)
    # Further columns for the history, such as the restart or a learner's size.
    details: Mapping[str, Any] = field(default_factory=dict)
    outcome: Outcome | None = None
    recipe: Recipe | None = field(default=None, repr=False, compare=False)

    @functools.cached_property
    def circuit(self) -> Circuit:
        return self.make_circuit()

    @property
    def violation(self) -> float:
        """The largest of the violations."""
        return max(self.violations.values(), default=0.0)

    def row(self) -> dict[str, Any]:
        row: dict[str, Any] = {"step": self.index, "log_likelihood": self.log_likelihood}
        if self.valid_log_likelihood is not None:
            row["valid_log_likelihood"] = self.valid_log_likelihood
        return {**row, "penalty": self.penalty, "violation": self.violation, **self.details, **self.violations}


@dataclass(frozen=True, repr=False, eq=False)
class Run:
    """A finished run: the circuit, how it ended, and a `history` with a row for each step."""

    circuit: Circuit
    history: pd.DataFrame
    log_likelihood: float
    valid_log_likelihood: float | None
    violations: Mapping[str, float]
    outcome: Outcome
    # What the run was given, for plots that compare before and after.
    start: Circuit | None = None
    constraints: tuple[Constraint, ...] = ()
    recipe: Recipe | None = None

    @staticmethod
    def collect(steps: Iterable[Step], **given: Any) -> "Run":
        rows = []
        for last in steps:
            rows.append(last.row())
        assert last.outcome is not None
        scores = (last.log_likelihood, last.valid_log_likelihood, last.violations)
        return Run(last.circuit, pd.DataFrame(rows), *scores, last.outcome, recipe=last.recipe, **given)

    @property
    def converged(self) -> bool:
        return self.outcome.converged

    @property
    def notes(self) -> tuple[str, ...]:
        return self.outcome.notes

    @property
    def price(self) -> float | None:
        """The mean log-likelihood that the constraints cost."""
        return self.outcome.price

    @property
    def table_price(self) -> float | None:
        """What they would cost in a full table over their variables."""
        return self.outcome.table_price

    @property
    def impossible_rows(self) -> float:
        return self.outcome.impossible_rows

    def __repr__(self) -> str:
        lines = [
            f"{'Converged' if self.converged else 'Not converged'} after {len(self.history) - 1:,} steps: "
            f"log-likelihood {self.log_likelihood:.6f}"
        ]
        if self.valid_log_likelihood is not None:
            lines[0] += f", held-out {self.valid_log_likelihood:.6f}"
        lines += [f"  {text}: violation {value:.2g}" for text, value in self.violations.items()]
        if self.violations and self.price is not None:
            in_table = "" if self.table_price is None else f" ({self.table_price:.6f} in a full table)"
            lines.append(f"  price: {self.price:.6f} nats per row{in_table}")
        return "\n".join([*lines, *(f"  {note}" for note in self.notes)])
