"""The menus and the numbers behind the pictures of fair decisions."""

import functools
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

import workbench as wb
from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Variable
from workbench.engine.errors import LimitError, WorkbenchError, collected_warnings, listing, shorten
from workbench.engine.learning.classifier.audit import CRITERIA, MOST_GROUPS, Cases
from workbench.engine.tables.encoding import known_values
from workbench.engine.tables.values import plain
from workbench.engine.training.sweep import Watcher
from workbench.panels.panel import View
from workbench.workspace.document import Document

KINDS = {"audit": "Audit", "price": "Price of fairness"}
_MODELS = {"classifier": "default classifier", "circuit": "circuit on the screen"}
_HELD_OUT = 0.3
_SAMPLED = 2000


def menus(document: Document, chosen: dict[str, str]) -> dict[str, View]:
    """Each menu's options, and its value: the one chosen while that is on offer, or else its default."""
    frame, target = document.table.frame if document.table else pd.DataFrame(), document.learning.target
    found: dict[str, View] = {}

    def offer(name: str, options: dict[str, str], default: str = "") -> str:
        value = chosen[name] if chosen.get(name) in options else default
        found[name] = {"options": list(options.items()) if target or name == "target" else [], "chosen": value}
        return value

    def columns(blank: str, *taken: str | None) -> dict[str, str]:
        return {"": blank} | {name: name for name in frame.columns if name not in taken}

    values = [str(value) for value in _classes(document)][:MOST_GROUPS]
    offer("target", columns("choose a class"), target or "")
    offer("positive", {value: value for value in values}, values[-1] if values else "")
    offer("model", _MODELS, "classifier")
    group = offer("group", columns("choose a column", target), _plainest(frame, target) if target else "")
    offer("also", columns("nothing", target, group) if group else {})
    offer("criterion", CRITERIA, "demographic_parity")
    offer("enforced", {"": "nothing"} | CRITERIA)
    return found


def _plainest(frame: pd.DataFrame, target: str) -> str:
    """The feature with the fewest values that still makes groups."""
    counts = frame.iloc[:: 1 + len(frame) // _SAMPLED].nunique().drop(target, errors="ignore")
    counts = counts[counts.between(2, MOST_GROUPS)]
    return str(counts.idxmin()) if len(counts) else ""


def _classes(document: Document) -> tuple[Any, ...]:
    table, target = document.table, document.learning.target
    try:
        return known_values(table.frame[target]) if table and target else ()
    except WorkbenchError:
        return ()


def scores_key(document: Document, chosen: dict[str, str]) -> Hashable:
    """All that `Scores` depends on."""
    circuit = (document.circuit, document.draft is None) if chosen["model"] == "circuit" else None
    return document.table, document.valid, document.learning.target, document.settings.seed, circuit


class Scores:
    """One model's log P(class | row), on the rows that rules are fitted on and on those that they are judged on."""

    def __init__(self, document: Document, model: str) -> None:
        table, self._name = document.require_table(" to audit"), str(document.learning.target)
        self._fitting, self._judged = table.frame, (document.valid or table).frame
        self._circuit = document.circuit if model == "circuit" else None
        rows = f"held-out rows of {shorten(table.name, 30)}"
        with collected_warnings() as warnings:
            if self._circuit is not None:
                document.require_finished()
                self._target = self._circuit.variables[self._circuit.vocabulary.position(self._name)]
                source = f"The circuit on the screen ({shorten(document.name, 30)})"
                rows = rows if document.valid else "training rows, which flatter it. Hold some out in the Data tab"
            else:
                if document.valid is None:
                    self._fitting, self._judged = wb.hold_out(table.frame, _HELD_OUT, seed=document.settings.seed)
                self._fitting = self._fitting[self._fitting[self._name].notna()]
                self._classifier = wb.CircuitClassifier(random_state=document.settings.seed % 2**32)
                self._classifier.fit(*self._features_and_class())
                self._target = Variable(self._name, tuple(self._classifier.classes_))
                source = f"The default classifier, trained on {len(self._fitting):,} rows"
            self._log_probs = self._score(self._judged)
        self._caption = "\n".join([f"{source}, on {len(self._judged):,} {rows}.", *list(dict.fromkeys(warnings))[:2]])

    def _features_and_class(self) -> tuple[pd.DataFrame, pd.Series]:
        """As text, the classes may be any values, such as halves."""
        labels = self._fitting[self._name].map(lambda value: str(plain(value))).astype(str)
        return self._fitting.drop(columns=self._name), labels

    def _score(self, frame: pd.DataFrame) -> Floats:
        if self._circuit is None:
            return self._classifier.predict_log_proba(frame)
        chances = self._circuit.posterior(frame, self._name, unknown="missing").to_numpy()
        prior = list(self._circuit.marginals()[self._name].values())
        with np.errstate(divide="ignore"):
            return np.log(np.where(np.isnan(chances), prior, chances))

    @functools.cached_property
    def _cross_fitted(self) -> Any:
        return self._classifier._cross_fitted(*self._features_and_class())

    def table(self, kind: str, chosen: dict[str, str], watch: Watcher) -> pd.DataFrame:
        """What the picture draws."""
        from workbench.engine.learning.classifier.tradeoff import Trial, likeliest

        def cases_in(frame: pd.DataFrame) -> Cases:
            return Cases.of(self._target, frame, self._name, _groups(chosen), chosen["positive"])

        def trial() -> Trial:
            watch("Scoring the training rows")
            fitting = cases_in(self._fitting)
            if self._circuit is None:
                return Trial.cross_fitted(fitting, self._cross_fitted, cases, self._log_probs)
            return Trial.of(fitting, self._score(self._fitting), cases, self._log_probs)

        cases, enforced = cases_in(self._judged), chosen["enforced"]
        if kind == "price":
            table, rule = trial().tradeoff(chosen["criterion"], None, watch), ""
        elif enforced:
            rules = trial()
            table = cases.audit(rules.chances(enforced, 0))
            rule = f" Decisions under {CRITERIA[enforced]}.{rules.cautions()}"
        else:
            table, rule = cases.audit(likeliest(self._log_probs)), ""
        table.attrs["caption"] = f"{self._caption}\n{table.attrs['caption']}{rule}"
        return table


def _groups(chosen: dict[str, str]) -> list[str]:
    return [name for name in (chosen["group"], chosen["also"]) if name]


def check_choices(document: Document, chosen: dict[str, str]) -> None:
    """Refuse before any model is trained."""
    frame, target = document.require_table(" to audit").frame, document.learning.target
    if target is None:
        raise WorkbenchError("Choose the class to predict, to see how the decisions treat each group.")
    if not chosen["group"]:
        raise WorkbenchError("Choose the column whose values are the groups.")
    for names, what in (([target], "classes"), (_groups(chosen), "groups")):
        if (count := len(frame[names].drop_duplicates())) > MOST_GROUPS:
            raise LimitError(
                f"There are {count:,} {what} in {listing(names)}, and the limit is {MOST_GROUPS}. "
                "Choose another column, or bin it in the Data tab."
            )
