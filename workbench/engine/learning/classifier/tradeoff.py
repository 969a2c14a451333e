"""What fair decisions cost: a rule is fitted on some rows for each allowed gap, and judged on others."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING, Floats, Ints
from workbench.engine.constraints.constraint import Constraint, demographic_parity, equal_opportunity, equalised_odds
from workbench.engine.errors import (
    LimitError,
    WorkbenchError,
    check_choice,
    check_number,
    collected_warnings,
    listing,
    shorten,
)
from workbench.engine.learning.classifier.audit import CRITERIA, MOST_GROUPS, TRADEOFF_COLUMNS, Cases, spread
from workbench.engine.learning.classifier.decisions import Scored, fit_rule
from workbench.engine.tables.splitting import hold_out
from workbench.engine.training.sweep import Watcher, unwatched

# The default gaps, as shares of the gap that is there without a bound.
_SHARES = np.array([0, 0.1, 0.2, 0.35, 0.5, 0.75, 1])
_LEAST_RANGE, _FEW_ROWS = 0.02, 30


@dataclass(frozen=True, eq=False)
class Trial:
    """Rules are fitted on `scored`, whose frame holds the groups, and judged on `cases`, which have `log_probs`."""

    scored: Scored
    cases: Cases
    log_probs: Floats

    @staticmethod
    def of(fitting: Cases, scores: Floats, cases: Cases, log_probs: Floats) -> "Trial":
        """For a scorer that has no scores from cross-validation."""
        classes = fitting.target.values
        kept = (fitting.truth != MISSING) & (fitting.truth < len(classes)) & (fitting.weights > 0)
        rows, scores = fitting.select(kept), scores[kept]
        return Trial(Scored(rows.groups, rows.truth, rows.weights, scores, scores, "", classes, ""), cases, log_probs)

    @staticmethod
    def cross_fitted(fitting: Cases, scored: Scored, cases: Cases, log_probs: Floats) -> "Trial":
        """The index of the scored rows holds their positions in `fitting`."""
        return Trial(replace(scored, frame=fitting.groups.iloc[scored.frame.index]), cases, log_probs)

    @staticmethod
    def in_halves(cases: Cases, log_probs: Floats) -> "Trial":
        strata = np.column_stack([_numbered(cases.groups), cases.truth])
        fitting, judged = (half.index.to_numpy() for half in hold_out(cases.groups, 0.5, stratify=strata))
        return Trial.of(cases.select(fitting), log_probs[fitting], cases.select(judged), log_probs[judged])

    @property
    def _numbers(self) -> Ints:
        """The group of each scored row, and then of each case."""
        return _numbered(pd.concat([self.scored.frame, self.cases.groups], ignore_index=True))

    def chances(self, criterion: str, within: float) -> Floats:
        """Each case's chance of each decision. An infinite gap gives the likeliest class."""
        count = self.log_probs.shape[1]
        if math.isinf(within):
            return likeliest(self.log_probs)
        # As one column of labels, the groups are exactly the audit's, and no name of the user's can clash.
        numbers = self._numbers
        if numbers.max() >= MOST_GROUPS:
            raise LimitError(
                f"There are {numbers.max() + 1:,} groups, and the limit is {MOST_GROUPS}. Bin or merge them."
            )
        frame = pd.DataFrame(
            {"groups": pd.Categorical.from_codes(numbers, [f"g{n}" for n in range(numbers.max() + 1)])}
        )
        fitting, judged = frame[: len(self.scored.frame)], frame[len(self.scored.frame) :]
        scored = replace(self.scored, frame=fitting, target="class", classes=tuple(range(count)), decision="decision")
        names, gap = ("decision", "groups"), within or None
        text = {
            "demographic_parity": demographic_parity(*names, within=gap),
            "equal_opportunity": equal_opportunity(*names, truth="class", positive=self.cases.positive, within=gap),
            "equalised_odds": equalised_odds(*names, truth="class", within=gap),
        }[criterion]
        # The warning of rows that no rule covers would use the names above; `cautions` has the user's terms.
        with collected_warnings():
            return fit_rule(scored, [Constraint(text)]).chances(judged, self.log_probs)

    def cautions(self) -> str:
        """Why a measured gap may be far from the allowed one, as sentences to add to a caption."""
        (fitting, judged), weights = np.split(self._numbers, [len(self.scored.frame)]), self.cases.weights
        known = judged != MISSING
        uncovered, sizes = (
            weights[~(known & np.isin(judged, fitting))].sum(),
            np.bincount(judged[known], weights[known]),
        )
        smallest = sizes[sizes > 0].min(initial=math.inf)
        notes = [
            uncovered and f" No rule covers rows whose group is missing or new ({uncovered:,.10g}).",
            smallest < _FEW_ROWS
            and f" The smallest group's size is {smallest:.3g}, so gaps are much a matter of luck.",
        ]
        return "".join(note for note in notes if note)

    def gap(self, criterion: str, chances: Floats) -> float:
        """The most by which two groups differ in the chance of a decision, on the rows that are compared."""
        cases, classes = self.cases, range(chances.shape[1])
        compared = {"equal_opportunity": [cases.positive], "equalised_odds": classes}.get(criterion)
        contexts = [np.ones(len(chances), bool)] if compared is None else [cases.truth == label for label in compared]
        totals = [cases.by_group(chances * among[:, None]) for among in contexts]
        return pd.concat([spread(total.div(total.sum(axis=1), axis=0)) for total in totals]).max()

    def tradeoff(self, criterion: str, within: Iterable[float] | None, watch: Watcher = unwatched) -> pd.DataFrame:
        check_choice("criterion", criterion, CRITERIA)
        names = listing(self.cases.groups.columns)
        if np.isnan(widest := self.gap(criterion, self.chances(criterion, math.inf))):
            raise WorkbenchError(f"These rows do not have two groups of {names} to compare. Choose other groups.")
        if within is None:
            within = (_SHARES * max(widest, _LEAST_RANGE)).round(3)
        if isinstance(within, str) or not isinstance(within, Iterable):
            raise WorkbenchError(f"within is {shorten(repr(within))}; give a list of gaps, as in [0, 0.05].")
        gaps, rows = sorted({check_number("An allowed gap", gap) for gap in within}), []
        for number, allowed in enumerate([*gaps, math.inf], 1):
            watch(f"Rule {number} of {len(gaps) + 1}")
            chances = self.chances(criterion, allowed)
            rows.append([allowed, self.gap(criterion, chances), *map(float, self.cases.accuracy(chances))])
        table = pd.DataFrame(rows, columns=list(TRADEOFF_COLUMNS))
        among = f" where {self.cases.positive_text}" if criterion == "equal_opportunity" else ""
        table.attrs["caption"] = (
            f"{CRITERIA[criterion].capitalize()} by {names}{among}. Rules fitted on {self.scored.weights.sum():,.10g} "
            f"rows, measured on {self.cases.weights.sum():,.10g}. The band is {100 * self.cases.confidence:g}%."
            + self.cautions()
        )
        return table


def likeliest(log_probs: Floats) -> Floats:
    """Each row's chance of each decision, where there is no rule."""
    return np.eye(log_probs.shape[1])[log_probs.argmax(axis=1)]


def _numbered(groups: pd.DataFrame) -> Ints:
    """A number for each row's group, or MISSING if any of its labels is."""
    keys = [column for _, column in groups.items()]
    return groups.groupby(keys, observed=True, sort=False).ngroup().fillna(MISSING).to_numpy(int)
