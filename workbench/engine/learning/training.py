"""`train` and `fit`: a circuit's weights from a table, under constraints."""

from collections.abc import Iterator
from typing import Any

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraints, as_constraints
from workbench.engine.errors import check_choice, check_number, check_whole, warn
from workbench.engine.graph.weighted import check_circuit
from workbench.engine.learning.progress import with_progress
from workbench.engine.learning.records import Run, Step
from workbench.engine.learning.stepping import check_solvable, steps_of
from workbench.engine.learning.task import Task
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.rows import Rows, RowWeights

METHODS = ("lagrangian", "penalty", "projected", "rebuild")
TOLERANCE = 1e-8


def train(
    circuit: Circuit,
    table: Table,
    *,
    constraints: Constraints = (),
    method: str = "lagrangian",
    valid: Table | None = None,
    weights: RowWeights = None,
    smoothing: float = 1.0,
    seed: int = 0,
    restarts: int = 0,
    tolerance: float = TOLERANCE,
    max_steps: int | None = None,
) -> Iterator[Step]:
    """Fit a circuit's weights to a table under constraints, yielding a record for each step.

    `valid` holds rows that are scored but not trained on. `weights` is a number per row, or the name of a column of
    them. `smoothing` is a pseudo-count for each edge of a sum; 0 is plain maximum likelihood. `restarts` adds runs
    from random weights, and keeps the best. A hard constraint holds when its violation is within `tolerance`.
    """
    check_circuit(circuit)
    check_choice("method", method, METHODS)
    domains = circuit.vocabulary.domains
    counted = isinstance(weights, str) and weights in getattr(valid, "columns", ())
    task = Task(
        circuit,
        Rows.from_table(table, domains, weights),
        None if valid is None else Rows.from_table(valid, domains, weights if counted else None),
        as_constraints(constraints),
        method,
        check_number("smoothing", smoothing),
        check_number("tolerance", tolerance, positive=True),
        check_whole("seed", seed),
    )
    check_solvable(task)
    limit = None if max_steps is None else check_whole("max_steps", max_steps)
    return steps_of(task, check_whole("restarts", restarts), limit)


def fit(circuit: Circuit, table: Table, *, constraints: Constraints = (), progress: bool = True, **options: Any) -> Run:
    """Run `train`, which has the options, to its end. The run's notes are also given as warnings."""
    listed = as_constraints(constraints)
    steps = train(circuit, table, constraints=listed, **options)
    run = Run.collect(
        with_progress(steps, "Training", options.get("max_steps"), show=progress), start=circuit, constraints=listed
    )
    for note in run.notes:
        warn(note)
    return run
