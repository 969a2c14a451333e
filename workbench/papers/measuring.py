"""The second paper's experiments, a fold at a time."""

from typing import Any

import numpy as np
import pandas as pd

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.papers.contestants import METHODS, class_scores, fitted_circuit, paper_size, published_options, score
from workbench.papers.jobs import Rows
from workbench.papers.protocols import Fold, make_fold

APPROACHES = {"cmi": "D-LearnPSDD, CMI vtree", "mi": "D-LearnPSDD, MI vtree", "learnpsdd": "LearnPSDD"}
# A step is scored on the test rows once the circuit has grown by this factor.
_GROWTH = 1.04


def fold_results(table: pd.DataFrame, *, protocol: str, fold: int, seed: int) -> Rows:
    made = make_fold(table, protocol, fold, seed)
    facts = {"rows": len(made.raw), "classes": int(made.labels.max()) + 1}
    return [{"method": method, "fold": fold, **score(made, method, seed), **facts} for method in METHODS]


def _tested(circuit: Circuit, fold: Fold) -> dict[str, Any]:
    scores, labels = class_scores(circuit, fold, fold.binary.iloc[fold.test]), fold.labels[fold.test]
    return {
        "size": paper_size(circuit),
        "log_likelihood": float(scores[np.arange(len(labels)), labels].mean()),
        "accuracy": 100 * float(np.mean(scores.argmax(axis=1) == labels)),
    }


def growth_curves(table: pd.DataFrame, *, protocol: str, fold: int, seed: int, max_steps: int | None) -> Rows:
    """Test likelihood and accuracy as each approach grows its circuit, and those of NB and TAN."""
    made = make_fold(table, protocol, fold, seed)
    train = made.labelled(made.train)
    rows = [{"approach": name, "step": 0, **_tested(fitted_circuit(made, name, seed), made)} for name in ("nb", "tan")]
    for approach in APPROACHES:
        options, size = published_options(made, discriminative=approach != "learnpsdd", seed=seed), 0
        if approach == "mi":
            options["vtree"] = wb.learn_vtree(train, target=options["target"], conditional=False)
        for step in wb.grow_psdd(train, max_steps=max_steps, **options):
            if step.details["size"] >= _GROWTH * size:
                size = step.details["size"]
                rows.append({"approach": approach, "step": step.index, **_tested(step.make_circuit(), made)})
    return [row | {"fold": fold} for row in rows]


def in_size_bins(curves: pd.DataFrame, bins: int = 10) -> pd.DataFrame:
    """Each fold's mean within each logarithmic range of size, then the mean and deviation over the folds."""
    grown = curves[curves["approach"].isin(APPROACHES)]
    edges = np.geomspace(grown["size"].min(), grown["size"].max() + 1, bins + 1)
    by_fold = grown.groupby(["approach", np.digitize(grown["size"], edges[1:-1]), "fold"])[
        ["size", "log_likelihood", "accuracy"]
    ].mean()
    groups = by_fold.groupby(level=[0, 1])
    # A range that few folds reach would show those folds, not the method.
    reached = 2 * groups.size() > curves["fold"].nunique()
    return groups.mean().assign(sd=groups["accuracy"].std().fillna(0))[reached].rename_axis(["approach", "bin"])
