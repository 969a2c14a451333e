"""What the Learn panel's menus stand for: one public call of a learner."""

from dataclasses import dataclass
from typing import Any

import workbench as wb
from workbench.engine.errors import WorkbenchError
from workbench.workspace.document import LEARNERS, Document, Learning

_TITLES = {
    "default": "LearnPSDD",
    "published": "LearnPSDD as published",
    "unbiased": "LearnPSDD as published",
    "strudel": "Strudel",
    "spn": "LearnSPN",
    "chow-liu": "Chow-Liu tree",
    "naive-bayes": "Naive Bayes",
    "tan": "TAN",
}
_FUNCTIONS = {"spn": "learn_spn", "chow-liu": "learn_chow_liu", "naive-bayes": "learn_naive_bayes", "tan": "learn_tan"}


def learners(learning: Learning) -> dict[str, str]:
    has_class = learning.target is not None
    return {key: "D-" * (has_class and key in ("default", "published")) + _TITLES[key] for key in LEARNERS[has_class]}


def vtrees(learning: Learning) -> dict[str, str]:
    """Nothing for a learner that brings its own."""
    if learning.learner in _FUNCTIONS:
        return {}
    information = "CMI" if _is_biased(learning) else "MI"
    return {
        "auto": "the learner's choice",
        "matching": f"bottom-up on {information}",
        **({"matching-mi": "bottom-up on MI"} if _is_biased(learning) else {}),
        "top-down": f"top-down on {information}",
        **{name: name for name in ("balanced", "right-linear", "left-linear", "random")},
        "vtree": "the one on the screen",
        "circuit": "grow the circuit on the screen",
    }


def _is_biased(learning: Learning) -> bool:
    return learning.target is not None and learning.learner != "unbiased"


@dataclass(frozen=True)
class Plan:
    """`wb.<function>(table, **options)`."""

    function: str
    options: dict[str, Any]


def plan_for(document: Document) -> Plan:
    if document.table is None:
        raise WorkbenchError("There is no data to learn from. Open a table.")
    learning, seed = document.learning, document.settings.seed
    options: dict[str, Any] = {"valid": document.valid.frame if document.valid else None}
    options |= {} if learning.target is None else {"target": learning.target}
    if learning.learner in _FUNCTIONS:
        return Plan(_FUNCTIONS[learning.learner], options | ({"seed": seed} if learning.learner == "spn" else {}))
    unbiased = learning.learner == "unbiased"
    options |= {
        "algorithm": "published" if unbiased else learning.learner,
        "discriminative": not unbiased,
        "seed": seed,
    }
    if learning.vtree == "circuit":
        options["start"] = document.circuit
    elif learning.vtree == "vtree":
        if document.circuit.vtree is None:
            raise WorkbenchError("The circuit on the screen has no vtree. Choose another.")
        options["vtree"] = document.circuit.vtree
    elif learning.vtree != "auto":
        options["vtree"] = wb.learn_vtree(
            document.table.frame,
            target=learning.target if _is_biased(learning) else None,
            method=learning.vtree.removesuffix("-mi"),
            conditional=not learning.vtree.endswith("-mi"),
            seed=seed,
        )
    return Plan("grow_psdd", options)
