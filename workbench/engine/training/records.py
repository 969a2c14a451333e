"""What training and learning report: a record for each step, the finished run, and a progress bar."""

import functools
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.errors import Note
from workbench.engine.solvers.objective import Point
from workbench.engine.training.problem import Problem
from workbench.engine.training.tables import FullTable

_QUIET_SECONDS, _FILE_SECONDS = 2.0, 10.0


@dataclass(frozen=True)
class Step:
    """The model after `index` steps. The last step of `train` has the finished run as its `outcome`."""

    index: int
    log_likelihood: float
    make_circuit: Callable[[], Circuit] = field(repr=False)
    valid_log_likelihood: float | None = None
    penalty: float = 0.0
    violations: Mapping[str, float] = field(default_factory=dict)
    # Further columns for the history, such as the restart or a learner's size.
    details: Mapping[str, Any] = field(default_factory=dict)
    outcome: "Run | None" = field(default=None, repr=False)
    # What a method has to say of this model, should the run end with it.
    notes: tuple[Note, ...] = ()
    # From a method to `solve` only: the solver's point, and what takes this step's place if the run must stop here.
    point: Point | None = field(default=None, repr=False)
    ending: "Callable[[], Step] | None" = field(default=None, repr=False)

    @functools.cached_property
    def circuit(self) -> Circuit:
        """The circuit at this step."""
        return self.make_circuit()

    @property
    def violation(self) -> float:
        """The largest of the violations."""
        return max(self.violations.values(), default=0.0)

    def row(self) -> dict[str, Any]:
        """This step as a row of `run.history`."""
        row: dict[str, Any] = {"step": self.index, "log_likelihood": self.log_likelihood}
        if self.valid_log_likelihood is not None:
            row["valid_log_likelihood"] = self.valid_log_likelihood
        return {**row, "penalty": self.penalty, "violation": self.violation, **self.details, **self.violations}


@dataclass(frozen=True, repr=False, eq=False)
class Run:
    """A finished run: the circuit, how it ended, and a `history` with a row for each step.

    Likelihoods and prices are mean nats per row.
    """

    circuit: Circuit
    history: pd.DataFrame
    log_likelihood: float
    valid_log_likelihood: float | None
    violations: Mapping[str, float]
    # The solver settled, and every constraint without a weight holds within the tolerance.
    converged: bool
    notes: tuple[Note, ...] = ()
    unconstrained_log_likelihood: float | None = None
    # The likelihood that the constraints cost in this circuit.
    price: float | None = None
    # Training rows that the circuit rules out whatever its weights. The likelihood is over the others.
    impossible_rows: float = 0
    # A smallest set of constraints that was proved not to hold together.
    conflict: tuple[str, ...] = ()
    # What `train` was given, from which the run can be repeated. A learner's run has neither.
    problem: Problem | None = None
    method: str | None = None
    # Where `table_price` comes from.
    full_table: FullTable | None = None

    @staticmethod
    def collect(steps: Iterable[Step]) -> "Run":
        """Take the steps of `train` to their end."""
        (last,) = deque(steps, maxlen=1)
        assert last.outcome is not None
        return last.outcome

    @property
    def outcome(self) -> "Run":
        """So that a run and its last step can be read alike."""
        return self

    @property
    def table_price(self) -> float | None:
        """What the constraints would cost in a full table. If that takes a long search, the first use makes it."""
        optimum = self.full_table.solve() if self.full_table else None
        return optimum.price if optimum else None

    @property
    def start(self) -> Circuit | None:
        return self.problem.given if self.problem else None

    @property
    def constraints(self) -> tuple[Constraint, ...]:
        return self.problem.constraints if self.problem else ()

    def __repr__(self) -> str:
        lines = [
            f"{'Converged' if self.converged else 'Not converged'} after {len(self.history) - 1:,} "
            f"{'step' if len(self.history) == 2 else 'steps'}: "
            f"log-likelihood {self.log_likelihood:.6f}"
        ]
        if self.valid_log_likelihood is not None:
            lines[0] += f", held-out {self.valid_log_likelihood:.6f}"
        lines += [f"  {text}: violation {value:.2g}" for text, value in self.violations.items()]
        if self.violations and self.price is not None:
            known = self.full_table.optimum if self.full_table and self.full_table.solved else None
            in_table = f" ({known.price:.6f} in a full table)" if known else ""
            rows = f", with {self.impossible_rows:,.10g} rows ruled out" if self.impossible_rows else ""
            lines.append(f"  price: {self.price:.6f} nats per row{in_table}{rows}")
        return "\n".join([*lines, *(f"  {note}" for note in self.notes)])


def progress_bar(**options: Any) -> Any:
    """A terminal or a notebook redraws the bar in place. A file keeps every update, so there they get ever rarer."""
    # The plain bar, as the widget one leaves state in saved notebooks.
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0  # no thread left behind

        def display(self, msg: str | None = None, pos: int | None = None) -> Any:
            if not (sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")):
                self.mininterval: float = max(_FILE_SECONDS, 4 * self.mininterval)
            return super().display(msg, pos)

    return Bar(miniters=1, **options)


def with_progress(steps: Iterable[Step], label: str, total: int | None, *, show: bool) -> Iterator[Step]:
    """The bar appears only when a run turns out to be long."""
    if not show:
        yield from steps
        return
    with progress_bar(desc=label, total=total, unit=" steps", delay=_QUIET_SECONDS, leave=False) as bar:
        for step in steps:
            violation = f", violation {step.violation:.1e}" if step.violations else ""
            bar.set_postfix_str(f"log-likelihood {step.log_likelihood:.5f}{violation}", refresh=False)
            bar.update(step.index - bar.n)
            yield step
