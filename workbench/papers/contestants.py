"""The classifiers that the second paper compares, and ours, each trained and scored a fold at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import workbench as wb
from workbench.engine.arrays import Floats, Ints
from workbench.engine.circuits.circuit import Circuit
from workbench.papers.jobs import Rows
from workbench.papers.protocols import Fold, make_fold

CONTESTANTS = {
    "d-learnpsdd": "D-LearnPSDD",
    "learnpsdd": "LearnPSDD",
    "nb": "NB",
    "tan": "TAN",
    "logreg": "LogReg",
    "default": "Default",
}
# The published stopping rule needs an edit that leaves validation unmoved, which large sets may never make.
_PATIENCE = 100
# Weka's Bayesian networks add this to each count.
_WEKA_SMOOTHING = 0.5

Predictor = Callable[[pd.DataFrame], Ints]
APPROACHES = {"cmi": "D-LearnPSDD, CMI vtree", "mi": "D-LearnPSDD, MI vtree", "learnpsdd": "LearnPSDD"}
# A step is scored on the test rows once the circuit has grown by this factor.
_GROWTH = 1.04


def paper_size(circuit: Circuit) -> int:
    """Parameters as the paper counts them: the weights that are not 1."""
    return int((circuit.weights != 1).sum())


def class_scores(circuit: Circuit, fold: Fold, cases: pd.DataFrame) -> Floats:
    """log P(features, class), with a column for each class, of what `with_each_class` made."""
    return circuit.log_prob(cases).reshape(-1, len(fold.class_states))


def published_options(fold: Fold, *, discriminative: bool, seed: int) -> dict[str, Any]:
    """What `wb.learn_psdd` needs, beside the training rows, to run as in the paper."""
    return {
        "valid": fold.labelled(fold.valid),
        "target": list(fold.class_states) if discriminative else None,
        "algorithm": "published",
        "patience": _PATIENCE,
        "seed": seed,
    }


def fitted_circuit(fold: Fold, method: str, seed: int) -> Circuit:
    if method in ("nb", "tan"):
        learn: Any = wb.learn_naive_bayes if method == "nb" else wb.learn_tan
        return learn(fold.labelled(fold.seen), target=list(fold.class_states), smoothing=_WEKA_SMOOTHING).circuit
    options = published_options(fold, discriminative=method == "d-learnpsdd", seed=seed)
    return wb.learn_psdd(fold.labelled(fold.train), progress=False, **options).circuit


def _trained(
    fold: Fold, method: str, features: pd.DataFrame, seed: int, circuit: Circuit | None
) -> tuple[Predictor, int]:
    seen, labels = features.iloc[fold.seen], fold.labels[fold.seen]
    if method == "logreg":
        model = LogisticRegression(max_iter=2000).fit(seen, labels)
        return lambda rows: model.predict(rows.fillna(seen.mean())), model.coef_.size + model.intercept_.size
    if method == "default":
        classifier = wb.CircuitClassifier(random_state=seed).fit(seen, labels)
        return classifier.predict, paper_size(classifier.circuit_)
    fitted = fitted_circuit(fold, method, seed) if circuit is None else circuit
    return lambda rows: class_scores(fitted, fold, fold.with_each_class(rows)).argmax(axis=1), paper_size(fitted)


def score(fold: Fold, method: str, seed: int = 0, circuit: Circuit | None = None) -> dict[str, float]:
    """Accuracy in percent, with all features and under feature failure. A `circuit` is the method's, if it is known."""
    # Under the paper's protocol every method gets the same columns. Strictly, ours prepares its own.
    features = fold.raw if method == "default" and fold.protocol == "strict" else fold.binary
    predict, size = _trained(fold, method, features, seed, circuit)
    rows, labels = features.iloc[fold.test], fold.labels[fold.test]
    # The whole rows and every trial's are predicted in one call.
    lost = [features.columns.isin(names) for names in [[], *fold.failures(features, seed)]]
    trials, gaps = pd.concat([rows] * len(lost), ignore_index=True), np.repeat(lost, len(rows), axis=0)
    trials = (
        trials.mask(gaps) if features is fold.raw else pd.DataFrame(np.where(gaps, np.nan, trials), columns=list(rows))
    )
    right = predict(trials).reshape(len(lost), -1) == labels
    return {
        "accuracy": 100 * float(right[0].mean()),
        "size": size,
        "failure_accuracy": 100 * float(right[1:].mean()),
        "binary_features": fold.binary.shape[1],
    }


def fold_results(table: pd.DataFrame, *, protocol: str, fold: int, seed: int) -> Rows:
    return _results(make_fold(table, protocol, fold, seed), seed, {})


def _results(fold: Fold, seed: int, circuits: dict[str, Circuit]) -> Rows:
    facts = {"rows": len(fold.raw), "classes": int(fold.labels.max()) + 1}
    return [
        {"method": method, "fold": fold.number, **score(fold, method, seed, circuits.get(method)), **facts}
        for method in CONTESTANTS
    ]


def _tested(circuit: Circuit, fold: Fold, cases: pd.DataFrame) -> dict[str, Any]:
    scores, labels = class_scores(circuit, fold, cases), fold.labels[fold.test]
    return {
        "size": paper_size(circuit),
        "log_likelihood": float(scores[np.arange(len(labels)), labels].mean()),
        "accuracy": 100 * float(np.mean(scores.argmax(axis=1) == labels)),
    }


def growth_curves(table: pd.DataFrame, *, protocol: str, fold: int, seed: int, max_steps: int | None) -> Rows:
    """Test likelihood and accuracy as each approach grows its circuit, and those of NB and TAN.

    With no limit on the steps these are the circuits of `fold_results`, so its rows follow.
    """
    made = make_fold(table, protocol, fold, seed)
    train, cases = made.labelled(made.train), made.with_each_class(made.binary.iloc[made.test])
    circuits = {name: fitted_circuit(made, name, seed) for name in ("nb", "tan")}
    rows = [{"approach": name, "step": 0, **_tested(circuit, made, cases)} for name, circuit in circuits.items()]
    for approach in APPROACHES:
        options, size = published_options(made, discriminative=approach != "learnpsdd", seed=seed), 0
        if approach == "mi":
            options["vtree"] = wb.learn_vtree(train, target=options["target"], conditional=False)
        growth = wb.grow_psdd(train, max_steps=max_steps, **options)
        for step in growth:
            if step.details["size"] >= _GROWTH * size:
                size = step.details["size"]
                rows.append({"approach": approach, "step": step.index, **_tested(step.make_circuit(), made, cases)})
        if approach != "mi":
            circuits["d-learnpsdd" if approach == "cmi" else approach] = growth.result().circuit
    return [row | {"fold": fold} for row in rows] + (_results(made, seed, circuits) if max_steps is None else [])


def in_size_bins(curves: pd.DataFrame, bins: int = 10) -> pd.DataFrame:
    """Each fold's mean within each logarithmic range of size, then the mean and deviation over the folds."""
    grown = curves[curves["approach"].isin(APPROACHES)]
    edges = np.geomspace(grown["size"].min(), grown["size"].max() + 1, bins + 1)
    ranges = np.digitize(grown["size"], edges[1:-1])
    by_fold = grown.groupby(["approach", ranges, "fold"])[["size", "log_likelihood", "accuracy"]].mean()
    groups = by_fold.groupby(level=[0, 1])
    # A range that few folds reach would show those folds, not the method.
    reached = 2 * groups.size() > curves["fold"].nunique()
    return groups.mean().assign(sd=groups["accuracy"].std().fillna(0))[reached].rename_axis(["approach", "bin"])
