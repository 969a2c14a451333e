"""How some decisions treat each group of rows."""

import html
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from workbench.engine.arrays import MISSING, Flags, Floats, Ints
from workbench.engine.circuits.circuit import Variable
from workbench.engine.errors import WorkbenchError, check_number, listing, warn
from workbench.engine.tables.encoding import distinct_cells
from workbench.engine.tables.rows import split_weights
from workbench.engine.tables.splitting import row_labels
from workbench.engine.tables.values import ValueFinder

RATES = {
    "selection_rate": "Selection rate",
    "true_positive_rate": "True positive rate",
    "false_positive_rate": "False positive rate",
    "accuracy": "Accuracy",
}
ENDS = ("", "_low", "_high")
COLUMNS = ("rows", *RATES, *(rate + end for rate in RATES for end in ENDS[1:]), "note")
TRADEOFF_COLUMNS = ("allowed_gap", "gap", *("accuracy" + end for end in ENDS))
CRITERIA = {name: name.replace("_", " ") for name in ("demographic_parity", "equal_opportunity", "equalised_odds")}
# For a picture or a trade-off.
MOST_GROUPS = 60


class Audit(pd.DataFrame):
    """A DataFrame with a row for each group: its `rows`, `selection_rate`, `true_positive_rate`,
    `false_positive_rate` and `accuracy`. Each rate's interval is in two more columns, as `accuracy_low` and
    `accuracy_high`. A rate that cannot be estimated is NaN, and the group's `note` says why.
    """

    @property
    def gaps(self) -> pd.Series:
        """For each rate, the highest group's less the lowest's, leaving out rows whose group is missing."""
        return spread(self[list(RATES)])

    def __repr__(self) -> str:
        return f"{self._brief().to_string(max_rows=60)}\n{self.attrs.get('caption', '')}"

    def _repr_html_(self) -> str:
        # A line may not break inside an interval.
        table = self._brief("–\N{WORD JOINER}").to_html(max_rows=60, border=0)
        return f"{table}<p>{html.escape(self.attrs.get('caption', ''))}</p>"

    def _brief(self, dash: str = "–") -> pd.DataFrame:
        """Each rate in one cell with its interval, unless the columns have been changed."""
        if tuple(self.columns) != COLUMNS:
            return pd.DataFrame(self)
        shown = pd.DataFrame({"rows": self["rows"].map("{:,.10g}".format)})
        for rate in RATES:
            cells = self[[rate + end for end in ENDS]].to_numpy()
            shown[rate] = ["–" if np.isnan(p) else f"{p:.3f} ({low:.3f}{dash}{high:.3f})" for p, low, high in cells]
        return shown.assign(note=self["note"]) if (self["note"] != "").any() else shown


def spread(rates: pd.DataFrame) -> pd.Series:
    """Each column's range over the groups that are not missing. It takes two groups to have one."""
    rates = rates[rates.index.to_frame().notna().all(axis=1).to_numpy()]
    return (rates.max() - rates.min()).where(rates.count() > 1)


@dataclass(frozen=True, eq=False)
class Cases:
    """The rows to judge decisions on. Classes and decisions are positions among the target's values."""

    target: Variable
    positive: int
    truth: Ints
    groups: pd.DataFrame
    weights: Floats
    confidence: float

    @staticmethod
    def of(
        target: Variable,
        frame: pd.DataFrame,
        y: Any,
        groups: Any,
        positive: Any = None,
        weights: Any = None,
        confidence: float = 0.95,
    ) -> "Cases":
        if not 0 < check_number("confidence", confidence) < 1:
            raise WorkbenchError(f"confidence is {confidence:g}; give a number between 0 and 1, such as 0.95.")
        label = len(target.values) - 1 if positive is None else target.code(positive)
        counts, truth = split_weights(frame, weights)[1], _classes(target, row_labels(frame, y, "y"))
        members = row_labels(frame, groups, "groups")
        if members.empty:
            raise WorkbenchError("groups is empty; give a column's name, or a label for each row.")
        for _, column in members.items():
            distinct_cells(column)  # Raises if a cell is no label.
        return Cases(target, label, truth, members, counts, confidence)

    def select(self, rows: Flags | Ints) -> "Cases":
        groups = self.groups.iloc[rows].reset_index(drop=True)
        return replace(self, truth=self.truth[rows], groups=groups, weights=self.weights[rows])

    @property
    def positive_text(self) -> str:
        return f"{self.target.name} = {self.target.values[self.positive]}"

    def audit(self, chances: Floats) -> Audit:
        """From each row's chance of each decision."""
        chosen, known, positive = chances[:, self.positive], self.truth != MISSING, self.truth == self.positive
        # For each rate, the rows that it is a share of.
        among = np.column_stack([np.ones_like(known), positive, known & ~positive, known])
        totals = self.by_group(among)
        hits = self.by_group(among * np.column_stack([chosen, chosen, chosen, self._right(chances)]))
        rows = totals[0] if (self.weights % 1).any() else totals[0].astype(int)
        columns = {"rows": rows, "note": [self._note(*counts) for counts in totals.to_numpy()]}
        for place, rate in enumerate(RATES):
            interval = wilson(hits[place].to_numpy(), totals[place].to_numpy(), self.confidence)
            columns |= {rate + end: numbers for end, numbers in zip(ENDS, interval, strict=True)}
        report = Audit({name: columns[name] for name in COLUMNS}, totals.index)
        others = ", against all other classes" if len(self.target.values) > 2 else ""
        report.attrs["caption"] = (
            f"Positive is {self.positive_text}{others}. Overall accuracy is {self.accuracy(chances)[0]:.3f}. "
            f"Intervals are {100 * self.confidence:g}%."
        )
        return report

    def accuracy(self, chances: Floats) -> tuple[Floats, Floats, Floats]:
        return wilson(self.weights @ self._right(chances), self.weights @ (self.truth != MISSING), self.confidence)

    def _right(self, chances: Floats) -> Floats:
        return (chances * (self.truth[:, None] == np.arange(chances.shape[1]))).sum(axis=1)

    def by_group(self, amounts: np.ndarray) -> pd.DataFrame:
        """The weighted sum of each column in each group."""
        keys = [column for _, column in self.groups.items()]
        return pd.DataFrame(amounts * self.weights[:, None]).groupby(keys, observed=True, dropna=False).sum()

    def _note(self, rows: float, positives: float, negatives: float, known: float) -> str:
        if not rows:
            return "No rates: its rows have no weight."
        if not known:
            return "Only a selection rate: no row's class is known."
        notes = [
            not positives and f"No true positive rate: no row has {self.positive_text}.",
            not negatives and f"No false positive rate: every row has {self.positive_text}.",
            known < rows and f"Rows of unknown class ({rows - known:,.10g}) count only in the selection rate.",
        ]
        return " ".join(note for note in notes if note)


def wilson(hits: Floats, trials: Floats, confidence: float) -> tuple[Floats, Floats, Floats]:
    """A share, and the ends of Wilson's score interval for it. With no trials, all are NaN."""
    trials = np.where(trials > 0, trials, np.nan)
    share, pull = np.minimum(hits / trials, 1), ndtri((1 + confidence) / 2) ** 2 / trials
    centre, reach = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return share, np.clip((centre - reach) / (1 + pull), 0, share), np.clip((centre + reach) / (1 + pull), share, 1)


def _classes(target: Variable, labels: pd.DataFrame) -> Ints:
    """A class that the model does not know gets a position past the last, which no decision matches."""
    positions, cells = distinct_cells(labels.iloc[:, 0])
    codes = list(map(ValueFinder(target.values).find, cells))
    new = [repr(cell) for cell, code in zip(cells, codes, strict=True) if code is None]
    if labels.shape[1] > 1 or len(new) == len(cells):
        raise WorkbenchError(f"Give y one of the classes {listing(target.values)} for each of the rows.")
    if new:
        warn(f"The model has no class {listing(new)}. Those rows count as negative, and as wrongly classified.")
    return np.array([*(len(target.values) if code is None else code for code in codes), MISSING])[positions]
