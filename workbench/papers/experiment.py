"""The experiment that Papantonis and Belle describe but do not run: training under each kind of constraint."""

import time
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import WorkbenchError
from workbench.engine.language.syntax import quote, quote_value
from workbench.engine.tables.splitting import old_hold_out
from workbench.engine.training.methods import METHODS
from workbench.papers.data_folder import DataFolder
from workbench.papers.jobs import Job, Rows
from workbench.views.plots.style import FLOOR, PAPER

MODELS = ("SPN", "PSDD")
# One keeps the structure. The other adds a table, whose own weights a small sample must then pay for.
SCARCITY_METHODS = ("lagrangian", "rebuild")
SIZES = (25, 50, 100, 200, 400, 800)
_REPEATS, _MOST_STEPS, _MOST_EDITS = 8, 400, 60
# For each data set, a cause, an effect and a third variable. The last says whether that one is the cause's parent.
_ROLES = {
    "berkeley": ("gender", "admit", "dept", False),
    "adult": ("sex", "class", "race", False),
    "nltcs": ("X1", "X2", "X3", True),
    "asia": ("bronc", "dysp", "smoke", True),
}
_ADULT_COLUMNS = ["age", "education_num", "race", "sex", "hours_per_week", "class"]
_TRUE_OF_ASIA = [
    "always either=yes <-> lung=yes or tub=yes",
    "smoke _|_ tub",
    "lung _|_ bronc | smoke",
    "xray _|_ dysp | either",
]


def available(data_folder: DataFolder) -> tuple[str, ...]:
    """nltcs is not shipped, so it takes part only if the user's folder has it."""
    has_nltcs = data_folder.has("nltcs") and data_folder.has("nltcs-test")
    return tuple(name for name in _ROLES if name != "nltcs" or has_nltcs)


def splits(data_folder: DataFolder, seed: int) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
    """Training and test rows."""
    adult = [data_folder.table(name)[_ADULT_COLUMNS] for name in ("adult", "adult-test")]
    cutter = wb.Discretiser("quantile", bins=4).fit(adult[0])
    # The reported figures are for this split. Neither table was shuffled by its generator.
    found = {
        "berkeley": old_hold_out(wb.dataset("berkeley"), 0.3, seed=seed),
        "adult": (cutter.transform(adult[0]), cutter.transform(adult[1])),
        "asia": old_hold_out(wb.example("asia").sample(20_000, seed=seed), 0.5, seed=seed),
    }
    if "nltcs" in available(data_folder):
        found["nltcs"] = data_folder.table("nltcs"), data_folder.table("nltcs-test")
    # A small sample must still know every value.
    kinds = {name: pd.concat(parts).astype("category").dtypes for name, parts in found.items()}
    return {name: (train.astype(kinds[name]), test.astype(kinds[name])) for name, (train, test) in found.items()}


def _events(table: pd.DataFrame, name: str) -> list[str]:
    return [f"{quote(name)}={quote_value(value)}" for value in table[name].cat.categories]


def constraints_for(dataset: str, table: pd.DataFrame) -> dict[str, str]:
    cause, effect, third, is_parent = _ROLES[dataset]
    (one, other), outcome = _events(table, cause), _events(table, effect)[-1]
    parents = f" with parents({cause}) = {third if is_parent else 'none'}"
    counts = table[[cause, effect, third]].value_counts()
    rarest = " and ".join(f"{n}={quote_value(v)}" for n, v in zip(counts.index.names, counts.idxmin(), strict=True))
    return {
        "independence": f"{effect} _|_ {cause}",
        "conditional independence": f"{effect} _|_ {cause} | {third}",
        "equal conditionals": f"P({effect} | {one}) = P({effect} | {other})",
        "intervention": f"P({effect} | do({one})) = P({effect} | do({other})){parents}",
        "intervention on the rest": f"P(rest | do({one})) = P(rest | do({other})){parents}",
        "inequality": f"abs(P({outcome} | {one}) - P({outcome} | {other})) <= 0.05",
        "logic": f"always not ({rarest})",
    }


def _model(kind: str, train: pd.DataFrame, seed: int) -> Circuit:
    if kind == "SPN":
        return wb.learn_spn(train, min_rows=max(20, len(train) / 4), leaves="factorised", seed=seed).circuit
    return wb.learn_psdd(train, max_steps=_MOST_EDITS, seed=seed, progress=False).circuit


def method_results(train: pd.DataFrame, test: pd.DataFrame, *, dataset: str, model: str, kind: str, seed: int) -> Rows:
    """All methods are scored on the same test rows: those that none rules out. `ruled_out` counts each one's others."""
    options: dict[str, Any] = {"max_steps": _MOST_STEPS, "seed": seed, "progress": False}
    free = wb.fit(_model(model, train, seed), train, **options)
    constraint, rows, scores = constraints_for(dataset, train)[kind], {}, {}
    for method in ("none", *METHODS):
        began, run = time.process_time(), free
        row: dict[str, Any] = {"kind": kind, "constraint": constraint, "method": method}
        try:
            if method != "none":
                run = wb.fit(free.circuit, train, constraints=constraint, method=method, **options)
        except WorkbenchError as refusal:
            rows[method] = row | {"note": f"refused: {refusal}"}
            continue
        circuit, seconds = run.circuit, time.process_time() - began
        scores[method] = circuit.log_prob(test)
        rows[method] = row | {
            "held_out": None,
            "ruled_out": int(np.isinf(scores[method]).sum()),
            "violation": float(wb.violation(circuit, constraint)),
            "cpu_seconds": seconds,
            "converged": run.converged,
            "note": "",
        }
    allowed = np.isfinite(list(scores.values())).all(axis=0)
    for method, own in scores.items():
        rows[method]["held_out"] = float(own[allowed].mean())
    return list(rows.values())


def _knowledge(dataset: str, population: pd.DataFrame) -> list[str]:
    """Asia's structure is known. Of the others, we take some rates in the whole training set as known."""
    if dataset == "asia":
        return _TRUE_OF_ASIA
    cause, effect = _ROLES[dataset][:2]
    rates = pd.crosstab(population[cause], population[effect], normalize="index").iloc[:, -1]
    outcome, groups = _events(population, effect)[-1], _events(population, cause)
    share = population[cause].value_counts(normalize=True, sort=False).iloc[0]
    return [
        f"P({groups[0]}) = {share:.6f}",
        *(f"P({outcome} | {group}) = {rate:.6f}" for group, rate in zip(groups, rates, strict=True)),
    ]


def scarcity_results(
    train: pd.DataFrame, test: pd.DataFrame, *, dataset: str, model: str, size: int, seed: int
) -> Rows:
    def score(start: Circuit, few: pd.DataFrame, **options: Any) -> float:
        run = wb.fit(start, few, max_steps=_MOST_STEPS, progress=False, **options)
        return float(run.circuit.log_prob(test).mean())

    knowledge, rows = _knowledge(dataset, train), []
    for repeat in range(_REPEATS):
        few = train.sample(size, random_state=(seed + repeat) % 2**32)
        start = _model(model, few, seed)
        without = score(start, few)
        for method in SCARCITY_METHODS:
            knowing = score(start, few, constraints=knowledge, method=method)
            row = {"rows": size, "repeat": repeat, "method": method}
            rows.append(row | {"without": without, "with_knowledge": knowing, "gain": knowing - without})
    return rows


def jobs(data_folder: DataFolder, datasets: Collection[str], seed: int, *, quick: bool) -> tuple[list[Job], list[Job]]:
    methods, scarcity = [], []
    for dataset, parts in splits(data_folder, seed).items():
        for model in MODELS if dataset in datasets else ():
            labels = {"dataset": dataset, "model": model}
            methods += [
                Job(method_results, parts, {**labels, "kind": kind, "seed": seed}, labels)
                for kind in constraints_for(dataset, parts[0])
            ]
            scarcity += [
                Job(scarcity_results, parts, {**labels, "size": size, "seed": seed}, labels)
                for size in SIZES[: 2 if quick else None]
            ]
    return methods, scarcity


def _look(method: str, model: str) -> dict[str, Any]:
    marker = {"fillstyle": "full" if model == "PSDD" else "none", "markersize": 3.5, "markeredgewidth": 0.7}
    return PAPER.series(list(METHODS).index(method)) | marker


def methods_figure(results: pd.DataFrame) -> Figure:
    """A row of panels for each data set, and within a panel a row for each kind of constraint."""
    free = results[results["method"] == "none"].set_index(["dataset", "model", "kind"])["held_out"]
    results = results.join(free.rename("free"), on=["dataset", "model", "kind"])
    results = results[results["method"] != "none"]
    results = results.assign(cost=results["free"] - results["held_out"], violation=results["violation"].clip(FLOOR))
    kinds, datasets, entries = list(results["kind"].unique()), results["dataset"].unique(), {}
    figure = PAPER.figure(height=0.7 + 2.0 * len(datasets))
    measures = {"cost": "Held-out likelihood lost, nats", "violation": "Violation", "cpu_seconds": "CPU seconds"}
    for dataset, row in zip(datasets, figure.subplots(len(datasets), 3, sharey=True, squeeze=False), strict=True):
        for (measure, title), axes in zip(measures.items(), row, strict=True):
            for (model, method), own in results[results["dataset"] == dataset].groupby(["model", "method"]):
                number = list(METHODS).index(method)
                y = own["kind"].map(kinds.index) + 0.17 * (number - (len(METHODS) - 1) / 2)
                [marks] = axes.plot(own[measure], y, **_look(method, model) | {"linestyle": ""})
                entries[number, model] = marks, f"{method}, {model}"
            axes.set_xscale("linear" if measure == "cost" else "log")
            PAPER.dress(axes, title=dataset * (measure == "cost"), x=title * (dataset == datasets[-1]))
            axes.set_yticks(range(len(kinds)), kinds)
            axes.set_ylim(len(kinds) - 0.5, -0.5)
    PAPER.legend(figure, [entries[key] for key in sorted(entries)], loc="outside lower center", ncols=4)
    return PAPER.finish(figure)


def scarcity_figure(results: pd.DataFrame) -> Figure:
    datasets, figure, entries = results["dataset"].unique(), PAPER.figure(height=2.4), {}
    for dataset, axes in zip(datasets, figure.subplots(1, len(datasets), squeeze=False)[0], strict=True):
        for (method, model), own in results[results["dataset"] == dataset].groupby(["method", "model"]):
            gains = own.groupby("rows")["gain"]
            mean, error = gains.mean(), gains.std() / np.sqrt(gains.size())
            look = _look(method, model) | {"linestyle": "-" if model == "PSDD" else ":"}
            entries[f"{method}, {model}"] = axes.errorbar(mean.index, mean, error, elinewidth=0.7, **look)[0]
        axes.axhline(0, color=PAPER.soft, linewidth=0.7)
        axes.set_xscale("log")
        PAPER.dress(axes, title=dataset, x="Training rows", y="Held-out gain, nats" * (dataset == datasets[0]))
        axes.set_xticks(mean.index[::2])
    PAPER.legend(figure, [(line, name) for name, line in entries.items()], loc="outside lower center", ncols=4)
    return PAPER.finish(figure)
