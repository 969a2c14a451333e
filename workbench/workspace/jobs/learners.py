"""The learners and vtrees on offer, and the public call that a choice of them stands for."""

import contextlib
from typing import Any, NamedTuple

import pandas as pd

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.lowering import variables_of
from workbench.engine.errors import WorkbenchError
from workbench.engine.tables.encoding import encode_column
from workbench.engine.tables.values import Ordered
from workbench.views.labels import counted
from workbench.workspace import new_values
from workbench.workspace.document import Document, Entry, Learning


class Learner(NamedTuple):
    """A line of the menu. It calls `wb.<function>(table, valid=...)`, with `target=` if a class is chosen."""

    function: str
    # What it is called without a class and with one, or None where it is not offered.
    title: str | None
    title_with_class: str | None
    seeded: bool = False
    # What one of its steps is called.
    unit: str = "edit"
    takes_constraints: bool = True


# The keys are kept in saved files.
LEARNERS = {
    "default": Learner("grow_psdd", "LearnPSDD", "D-LearnPSDD", seeded=True),
    "published": Learner("grow_psdd", "LearnPSDD as published", "D-LearnPSDD as published", seeded=True),
    "unbiased": Learner("grow_psdd", None, "LearnPSDD as published", seeded=True),
    "strudel": Learner("grow_psdd", "Strudel", None, seeded=True),
    "spn": Learner("learn_spn", "LearnSPN", None, seeded=True),
    "mixture": Learner("grow_mixture", "Average of mixtures", None, seeded=True, unit="step"),
    "chow-liu": Learner("learn_chow_liu", "Chow-Liu tree", None, takes_constraints=False),
    "naive-bayes": Learner("learn_naive_bayes", None, "Naive Bayes", takes_constraints=False),
    "tan": Learner("learn_tan", None, "TAN", takes_constraints=False),
}
VTREES = {
    "auto": "the learner's choice",
    "matching": "bottom-up on {information}",
    "matching-mi": "bottom-up on MI",
    "top-down": "top-down on {information}",
    **{name: name for name in ("balanced", "right-linear", "left-linear", "random")},
    "vtree": "the one on the screen",
    "circuit": "grow the circuit on the screen",
}


def learners(learning: Learning) -> dict[str, str]:
    titles = {key: each.title if learning.target is None else each.title_with_class for key, each in LEARNERS.items()}
    return {key: text for key, text in titles.items() if text}


def title(learning: Learning) -> str:
    return learners(learning)[learning.learner]


def knowledge(document: Document) -> tuple[Entry, ...]:
    """The constraints that the chosen learner is given."""
    learning = document.learning
    return document.ticked if learning.constrained and LEARNERS[learning.learner].takes_constraints else ()


def description(document: Document) -> str:
    """The title, with the vtree if one was chosen, and the number of constraints."""
    learning, count = document.learning, len(knowledge(document))
    vtree = learning.vtree != "auto" and vtrees(learning).get(learning.vtree)
    under = f", under {counted(count, 'constraint')}" if count else ""
    return title(learning) + (f", vtree: {vtree}" if vtree else "") + under


def growth_of(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The records that make a curve. The candidates of a run under constraints are no part of its growth."""
    return [row for row in rows if not row.get("candidate")] or rows


def vtrees(learning: Learning) -> dict[str, str]:
    """Nothing for a learner that brings its own."""
    if LEARNERS[learning.learner].function != "grow_psdd":
        return {}
    biased = _is_biased(learning)
    titles = {key: text.format(information="CMI" if biased else "MI") for key, text in VTREES.items()}
    return {key: text for key, text in titles.items() if biased or key != "matching-mi"}


def _is_biased(learning: Learning) -> bool:
    return learning.target is not None and learning.learner != "unbiased"


def start(document: Document) -> Any:
    """Call the chosen learner. It gives a finished run, or an iterator of edits."""
    frame, learning, seed = document.require_table(" to learn from").frame, document.learning, document.settings.seed
    learner, unbiased = LEARNERS[learning.learner], learning.learner == "unbiased"
    options: dict[str, Any] = {"valid": document.valid.frame if document.valid else None}
    options |= {} if learning.target is None else {"target": learning.target}
    options |= {"seed": seed} if learner.seeded else {}
    options["numeric"] = document.preparation.numeric(frame) or None
    if constraints := [entry.constraint for entry in knowledge(document)]:
        options["constraints"] = constraints
        frame = _with_known_values(frame, document.circuit, constraints)
    if vtrees(learning):
        options |= {"algorithm": "published" if unbiased else learning.learner, "discriminative": not unbiased}
        if learning.vtree == "circuit":
            options["start"], options["numeric"] = document.circuit, None
            options["valid"] = document.valid and new_values.scored(document.circuit, document.valid)
        elif learning.vtree == "vtree":
            if document.circuit.vtree is None:
                raise WorkbenchError("The circuit on the screen has no vtree. Choose another.")
            options["vtree"] = document.circuit.vtree
        elif learning.vtree != "auto":
            options["vtree"] = wb.learn_vtree(
                frame,
                target=learning.target if _is_biased(learning) else None,
                method=learning.vtree.removesuffix("-mi"),
                conditional=not learning.vtree.endswith("-mi"),
                numeric=options["numeric"],
                seed=seed,
            )
    return getattr(wb, learner.function)(frame, **options)


def _with_known_values(frame: pd.DataFrame, circuit: Circuit, constraints: list[Constraint]) -> pd.DataFrame:
    """Constraints were written for the circuit's values and their order, which a few rows may not show."""
    frame = frame.copy(deep=False)
    for position in {position for constraint in constraints for position in variables_of(constraint, circuit)}:
        variable = circuit.variables[position]
        if variable.name in frame.columns and not variable.pieces:
            with contextlib.suppress(WorkbenchError):  # The table has other values, so the learner goes by those.
                codes = encode_column(frame[variable.name], variable.values)
                frame[variable.name] = pd.Categorical.from_codes(
                    codes, pd.Index(variable.values), ordered=isinstance(variable.values, Ordered)
                )
    return frame
