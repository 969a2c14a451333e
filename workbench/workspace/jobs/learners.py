"""The learners and vtrees on offer, and the public call that a choice of them stands for."""

from typing import Any, NamedTuple

import workbench as wb
from workbench.engine.errors import WorkbenchError
from workbench.workspace import new_values
from workbench.workspace.document import Document, Learning


class Learner(NamedTuple):
    """A line of the menu. It calls `wb.<function>(table, valid=...)`, with `target=` if a class is chosen."""

    function: str
    # What it is called without a class and with one, or None where it is not offered.
    title: str | None
    title_with_class: str | None
    seeded: bool = False
    # What one of its steps is called.
    unit: str = "edit"


# The keys are kept in saved files.
LEARNERS = {
    "default": Learner("grow_psdd", "LearnPSDD", "D-LearnPSDD", seeded=True),
    "published": Learner("grow_psdd", "LearnPSDD as published", "D-LearnPSDD as published", seeded=True),
    "unbiased": Learner("grow_psdd", None, "LearnPSDD as published", seeded=True),
    "strudel": Learner("grow_psdd", "Strudel", None, seeded=True),
    "spn": Learner("learn_spn", "LearnSPN", None, seeded=True),
    "mixture": Learner("grow_mixture", "Average of mixtures", None, seeded=True, unit="step"),
    "chow-liu": Learner("learn_chow_liu", "Chow-Liu tree", None),
    "naive-bayes": Learner("learn_naive_bayes", None, "Naive Bayes"),
    "tan": Learner("learn_tan", None, "TAN"),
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


def description(learning: Learning) -> str:
    """The title, with the vtree if one was chosen."""
    vtree = learning.vtree != "auto" and vtrees(learning).get(learning.vtree)
    return title(learning) + (f", vtree: {vtree}" if vtree else "")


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
