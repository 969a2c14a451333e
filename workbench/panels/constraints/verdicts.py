"""The verdict and the price of each listed constraint, worked out while training is not running."""

import functools
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.rules import rule_of
from workbench.engine.errors import WorkbenchError
from workbench.engine.training.tables import FullTable, Optimum
from workbench.panels.panel import View
from workbench.workspace import rules
from workbench.workspace.background import Derived, explain
from workbench.workspace.document import Document, Entry
from workbench.workspace.jobs.trace import finite
from workbench.workspace.jobs.training import steps_for
from workbench.workspace.workspace import Workspace

# Stands for the ticked set where a constraint's text is expected. No constraint is empty.
TOGETHER = ""
_MAX_KEPT = 64


class _Finding(NamedTuple):
    view: View
    witness: Circuit | None = None
    # A table whose price is still to be added, once nothing else is waiting.
    table: FullTable | None = None


class _NoLongerWantedError(Exception):
    pass


class Verdicts:
    """Findings are kept by structure, data and text, so neither new weights nor Undo computes them again."""

    def __init__(self, workspace: Workspace) -> None:
        # Set once a browser has painted the screen, so that this neither delays it nor runs unseen.
        self.wanted = False
        self._workspace = workspace
        self._found: dict[Hashable, _Finding] = {}
        self._jobs: dict[Hashable, Callable[[], _Finding]] = {}
        self._worker: Derived[None] = Derived(workspace)
        self._round = 0
        self._clash: dict[Hashable, View] = {}

    def view(self) -> View:
        """`verdicts` and `prices` by text, with None for those still to come."""
        document = self._workspace.document
        subjects = subjects_of(document)
        verdicts = {name: _verdict_key(document, texts) for name, texts in subjects.items()}
        problem = (unknowns_of(document), document.table, document.settings.smoothing, document.settings.seed)
        prices = {entry.text: (*problem, entry.text) for entry in document.constraints}
        jobs: dict[Hashable, Callable[[], _Finding]] = {}
        for name, key in verdicts.items():
            jobs[key] = functools.partial(_verdict, document, subjects[name])
        for text, priced in prices.items():
            jobs[priced] = functools.partial(self._price, document, text, priced)
        self._round += jobs.keys() != self._jobs.keys()
        self._jobs = jobs
        if self.wanted and not self._workspace.deserted:
            self._worker.request(self._round, self._work)
        return {"verdicts": self._keeping_clash(document, self._views(verdicts)), "prices": self._views(prices)}

    def _keeping_clash(self, document: Document, views: View) -> View:
        """A conflict that is not the structure's doing stays marked while training changes the structure."""
        key, found = (document.start.properties, subjects_of(document).get(TOGETHER)), views.get(TOGETHER)
        if found is not None:
            self._clash = {key: found} if found.get("conflict") and not found["structural"] else {}
        return views | {TOGETHER: self._clash[key]} if key in self._clash else views

    def witness(self, name: str) -> Circuit:
        document = self._workspace.document
        found = self._found.get(_verdict_key(document, subjects_of(document).get(name, ())))
        if found is None or found.witness is None:
            raise WorkbenchError("There is no witness for the present circuit. Wait for its verdict.")
        return found.witness

    def _views(self, keys: dict[str, Any]) -> View:
        return {name: self._found[key].view if key in self._found else None for name, key in keys.items()}

    def _give_way(self, key: Hashable) -> None:
        workspace = self._workspace
        workspace.wait(lambda: not workspace.runner.busy or workspace.closed)
        if workspace.closed or workspace.deserted or key not in self._jobs:
            raise _NoLongerWantedError

    def _pending(self) -> list[tuple[Hashable, Callable[[], _Finding]]]:
        return [(key, job) for key, job in self._jobs.items() if key not in self._found]

    def _unpriced_tables(self) -> list[tuple[Hashable, Callable[[], _Finding]]]:
        def priced(key: Hashable, view: View, table: FullTable) -> _Finding:
            def give_way() -> None:
                self._give_way(key)
                if self._pending():
                    raise _NoLongerWantedError

            return _with_table_price(view, table.solve(give_way))

        found = ((key, self._found.get(key)) for key in self._jobs)
        return [(key, functools.partial(priced, key, f.view, f.table)) for key, f in found if f and f.table]

    def _work(self) -> None:
        workspace = self._workspace
        while pending := self._pending() or self._unpriced_tables():
            key, job = pending[0]
            try:
                self._give_way(key)
                found = job()
            except _NoLongerWantedError:
                if workspace.closed or workspace.deserted:
                    self._round += 1
                    return
                continue
            except Exception as failure:
                found = _Finding({"error": explain(failure)})
            with workspace.changing():
                self._found[key] = found
                for stale in [old for old in self._found if old not in self._jobs][:-_MAX_KEPT]:
                    del self._found[stale]

    def _price(self, document: Document, text: str, key: Hashable) -> _Finding:
        """What the constraint costs alone and hard, with the weights as the only freedom."""
        if document.table is None:
            return _Finding({"error": "Open a table to see the price."})
        # Alone means without the rules that training has built in.
        has_rules = rules.built_in(document.constraints, document.circuit, document.start)
        start = (
            document.start
            if has_rules or document.start.properties is document.circuit.properties
            else document.circuit
        )
        alone = replace(document, circuit=start, start=start, valid=None, constraints=(Entry(text),))
        alone = alone.with_settings(method="lagrangian")
        verdict = self._found.get(_verdict_key(alone, (text,)))
        if verdict and verdict.view.get("verdict") == "impossible":
            return _Finding({"error": "It has no price, since no weights satisfy it."})
        outcome = None
        for step in steps_for(alone):
            outcome = step.outcome
            if outcome is None:
                self._give_way(key)
        assert outcome is not None
        if ruled_out := rules.ruled_out(alone, outcome.circuit):
            return _Finding({"rows": ruled_out.rows})
        if not outcome.converged:
            return _Finding({"error": " ".join(outcome.notes)})
        if rule := rule_of(wb.Constraint(text).statement):  # the circuit had it built in already
            return _Finding({"rows": rules.rows_breaking(rule.formula, document.table, start)})
        view, table = {"circuit": finite(outcome.price)}, outcome.full_table
        if table and not table.solved:
            return _Finding(view, table=table)
        return _with_table_price(view, table.optimum if table else None)


def _with_table_price(view: View, optimum: Optimum | None) -> _Finding:
    return _Finding(view | {"table": finite(optimum.price) if optimum else None})


def unknowns_of(document: Document) -> Hashable:
    """All that equations and verdicts depend on: the graph, its arrows, and whether they tie its weights."""
    network = document.circuit.network
    return document.circuit.properties, network and (tuple(network.parents.items()), document.settings.keep_arrows)


def subjects_of(document: Document) -> dict[str, tuple[str, ...]]:
    ticked = tuple(entry.text for entry in document.ticked)
    alone: dict[str, tuple[str, ...]] = {entry.text: (entry.text,) for entry in document.constraints}
    return alone | ({TOGETHER: ticked} if len(ticked) > 1 else {})


def _verdict_key(document: Document, texts: tuple[str, ...]) -> Hashable:
    return unknowns_of(document), texts


def _verdict(document: Document, texts: tuple[str, ...]) -> _Finding:
    found = wb.definability(document.circuit, texts, keep_arrows=document.settings.keep_arrows)
    # Where it always holds, the weights at hand are witness enough.
    witness = None if found.verdict == "always" else found.witness
    view = {"verdict": found.verdict, "reason": found.reason, "conflict": list(found.conflict)}
    return _Finding(view | {"witness": witness is not None, "structural": found.structural}, witness)
