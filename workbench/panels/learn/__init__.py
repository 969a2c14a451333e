"""Learning a circuit's structure from the table."""

import math
from dataclasses import asdict, replace

from workbench.engine.errors import Note, Remedy, check_choice, check_flag, check_whole
from workbench.panels.panel import Panel, View
from workbench.views.labels import counted
from workbench.workspace import opening
from workbench.workspace.document import Document
from workbench.workspace.jobs import learners
from workbench.workspace.jobs.learning import BEST
from workbench.workspace.jobs.trace import MAX_POINTS, finite

_CURVES = ("log_likelihood", "valid_log_likelihood", "accuracy", "valid_accuracy")


class Learn(Panel):
    name, title, region = "learn", "Learn", "side"
    actions = ("choose", "set_constrained", "learn", "pause", "step", "show", "show_best")
    slow_actions = ("tidy",)

    def view(self) -> View:
        document, job = self.workspace.document, self.workspace.learning
        learning, search = document.learning, job.run
        rows, unit = list(search.rows) if search else [], learners.LEARNERS[learning.learner].unit
        return {
            "menus": {
                "data": document.table.name if document.table else None,
                "target": list(document.table.frame.columns) if document.table else [],
                "learner": learners.learners(learning),
                "vtree": learners.vtrees(learning),
                "chosen": asdict(learning),
                "ticked": len(document.ticked),
                "takes_constraints": learners.LEARNERS[learning.learner].takes_constraints,
            },
            "status": {
                "running": job.running,
                "finished": bool(search and search.result),
                "text": self._status(len(rows), unit),
                "unit": unit,
                "error": job.error,
                "offers_tidying": isinstance(job.error, Note) and job.error.remedy is Remedy.BINS,
                "notes": list(search.result.notes) if search and search.result else [],
                "last": len(rows) - 1,
                "shown": _point(rows[job.shown]) if rows else None,
                "best": job.showing_best,
                "constrained": bool(search and learners.knowledge(search.document)),
                "criterion": search.growth.criterion if search and search.growth else None,
                "gaps_filled": bool(search and search.growth and search.growth.has_gaps),
            },
            "points": _points(rows),
            "earlier": job.earlier and {"name": job.earlier[0], "points": _points(job.earlier[1])},
        }

    def _status(self, steps: int, unit: str) -> str:
        job = self.workspace.learning
        if not steps:
            return "Starting (slow only the first time)…" if job.running else ""
        if job.run is not None and job.run.result is not None:
            return "Finished" + (f" after {counted(steps - 1, unit)}" if job.run.growth else "")
        return f"{'Learning' if job.running else 'Paused'}, {unit} {steps - 1:,}"

    def choose(self, option: str, value: str | None) -> None:
        """A choice that the change leaves without meaning goes back to its default."""
        check_choice("The option", option, ("target", "learner", "vtree"))

        def change(document: Document) -> Document:
            menus = self.view()["menus"]
            if value is not None or option != "target":
                check_choice(f"The {option}", value, menus[option])
            learning = replace(document.learning, **{option: value})  # type: ignore[arg-type]
            if learning.learner not in learners.learners(learning):
                learning = replace(learning, learner="default")
            if learning.vtree not in learners.vtrees(learning):
                learning = replace(learning, vtree="auto")
            return replace(document, learning=learning)

        self.workspace.edit(f"choosing the {'class' if option == 'target' else option}", change)

    def set_constrained(self, used: bool) -> None:
        """Whether the learner is given the ticked constraints."""
        used = check_flag("used", used)
        self.workspace.edit(
            "choosing whether to learn under the constraints",
            lambda document: replace(document, learning=replace(document.learning, constrained=used)),
        )

    def learn(self) -> None:
        with self.workspace.changing():
            self.workspace.learning.start(math.inf)

    def step(self) -> None:
        with self.workspace.changing():
            self.workspace.learning.start(1)

    def pause(self) -> None:
        with self.workspace.changing():
            self.workspace.learning.pause()

    def show(self, index: int) -> None:
        with self.workspace.lock:
            self.workspace.learning.show(check_whole("The step", index))

    def show_best(self) -> None:
        with self.workspace.lock:
            self.workspace.learning.show(BEST)

    def tidy(self) -> None:
        self.workspace.give_notice(self.workspace.edit_explaining("tidying the table", opening.tidy))


def _points(rows: list[View]) -> list[View]:
    """A model that gave way to a smaller one is left out, or the curve would double back."""
    rising: list[View] = []
    for row in learners.growth_of(rows):
        while rising and rising[-1]["size"] > row["size"]:
            rising.pop()
        rising.append(row)
    return [_point(row) for row in [*rising[: -1 : 1 + len(rising) // MAX_POINTS], *rising[-1:]]]


def _point(row: View) -> View:
    facts = {key: row.get(key) for key in ("step", "size", "edit")} | {"candidate": bool(row.get("candidate"))}
    return facts | {key: finite(row.get(key)) for key in _CURVES}
