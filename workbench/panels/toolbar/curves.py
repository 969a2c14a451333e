"""The training and learning curves for a file: a table or a figure of all that their charts show."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from workbench.workspace import runs
from workbench.workspace.document import Pin
from workbench.workspace.jobs import learners
from workbench.workspace.workspace import Workspace

if TYPE_CHECKING:
    from workbench.views.plots.sheet import Sheet

_NOW = "on the screen"


class TrainingCurves:
    """As they were when this was made, which is done under the workspace's lock."""

    def __init__(self, workspace: Workspace) -> None:
        self._document, training = workspace.document, workspace.training
        self._pins = runs.comparable(self._document)
        self._runs, self._marks = training.runs(), training.trace.marks
        self._has_rules = bool(training.ruled_out and training.ruled_out.rows)

    def __bool__(self) -> bool:
        return bool(self._pins or self._runs)

    def table(self) -> pd.DataFrame:
        rows = [row for pin in self._pins for row in _rows(pin.name, pin)]
        live = [row for run in self._runs for row in _rows(_NOW, run)]
        # Of the rows before and after a change, the later one bears its mark.
        latest = {row["step"]: row for row in live}
        for mark in self._marks:
            latest[mark["step"]]["mark"] = mark["label"]
        return pd.DataFrame([*rows, *live])

    def figure(self) -> "Sheet":
        from workbench.views.plots.curves import Chart, Curve, draw, level_name
        from workbench.views.plots.style import PAPER

        # Each curve's points, by its name.
        fits: dict[str, list[Any]] = {}
        breaks: dict[str, list[Any]] = {}
        table, live = self._document.table, [(run, point) for run in self._runs for point in run.points]
        for rows in dict.fromkeys(runs.coverage(run.setup, table) for run in self._runs):
            fits[f"train{rows}"] = [
                (p["step"], p["train"] if runs.coverage(run.setup, table) == rows else None) for run, p in live
            ]
        fits["held-out"] = [(p["step"], p["valid"]) for _, p in live]
        for text in dict.fromkeys(text for _, p in live for text in p["violations"]):
            breaks[text] = [(p["step"], p["violations"].get(text)) for _, p in live]
        if breaks:
            breaks["penalty"] = [(p["step"], p["penalty"]) for _, p in live]
        charts = [list(fits.items()), list(breaks.items())]
        first_pin = max(map(len, charts))
        drawn = [[(name, look, points) for look, (name, points) in enumerate(chart)] for chart in charts]
        for look, pin in enumerate(self._pins, first_pin):
            name = runs.short_name(pin)
            worst = [(p["step"], max(filter(_known, p["violations"].values()), default=None)) for p in pin.points]
            drawn[0].append(
                (name + runs.coverage(pin.setup, table), look, [(p["step"], p["train"]) for p in pin.points])
            )
            drawn[1].append((f"{name}, largest", look, worst))
        likelihoods, violations = (
            [Curve(name, look, *zip(*points, strict=True)) for name, look, points in chart if _any_known(points)]
            for chart in drawn
        )
        best = self._runs[-1].best if self._runs else None
        on_all_rows = [fit for _, fit in fits.get("train", [])]
        whole = ", all rows" if self._has_rules else ""
        level = None if best is None else (level_name(best, on_all_rows) + whole, best)
        described = [(runs.short_name(pin), pin) for pin in self._pins]
        described += [(f"From step {run.points[0]['step']:,}", run) for run in self._runs]
        notes = [" ".join([f"{name}.", *(runs.sentences(run) or [run.name])]) for name, run in described]
        shown = [Chart("Log-likelihood, nats per row", likelihoods, level), Chart("Violation", violations, None, True)]
        return draw(shown, "step", [(mark["step"], mark["label"]) for mark in self._marks], notes, PAPER)


def _known(value: float | None) -> bool:
    return value is not None


def _any_known(points: list[tuple[int, float | None]]) -> bool:
    return any(value is not None for _, value in points)


def _rows(name: str, run: Pin) -> Iterator[dict[str, Any]]:
    about = runs.facts(run.setup) | {"rows": run.setup.covered} if run.setup else {}
    for point in run.points:
        scores = {key: point[key] for key in ("step", "train", "valid", "penalty")}
        yield scores | {"run": name, "unconstrained_best": run.best, "mark": None} | about | point["violations"]


class LearningCurves:
    """The present search, after the one that is kept for comparison."""

    def __init__(self, workspace: Workspace) -> None:
        job = workspace.learning
        self._searches = [(f"last run: {job.earlier[0]}", job.earlier[1])] if job.earlier else []
        self._shown: dict[str, Any] | None = None
        if job.run is not None and job.run.rows:
            self._searches.append((learners.description(job.run.document), list(job.run.rows)))
            self._shown = job.run.rows[job.shown]

    def __bool__(self) -> bool:
        return bool(self._searches)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            row | {"run": name, "shown": row is self._shown} for name, rows in self._searches for row in rows
        )

    def figure(self) -> "Sheet":
        from workbench.views.plots.curves import Chart, Curve, draw
        from workbench.views.plots.style import PAPER

        def curves(score: str, scale: float) -> Iterator[Curve]:
            for number, (name, rows) in enumerate(reversed(self._searches)):
                for look, (part, key) in enumerate({"train": score, "held-out": f"valid_{score}"}.items(), 2 * number):
                    if grown := [row for row in learners.growth_of(rows) if key in row]:
                        sizes, scores = [row["size"] for row in grown], [scale * row[key] for row in grown]
                        yield Curve(f"{part}, {name}", look, sizes, scores)

        scores = (("Log-likelihood, nats per row", "log_likelihood", 1), ("Accuracy, %", "accuracy", 100))
        charts = [Chart(title, list(curves(score, scale))) for title, score, scale in scores]
        marks = [(self._shown["size"], f"the model shown, edit {self._shown['step']:,}")] if self._shown else []
        return draw(charts, "size", marks, [name for name, _ in reversed(self._searches)], PAPER)
