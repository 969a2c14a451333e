"""How a benchmark becomes folds: as the authors did it, and strictly."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold

import workbench as wb
from workbench.engine.arrays import Ints

PROTOCOLS = ("paper", "strict")
FOLDS, CLASS = 5, "class"
_TRIALS = 10
# The authors' set-up fails this share of the binary columns. Their text says this share of the features.
_FAILED_COLUMNS, _FAILED_FEATURES = 0.125, 0.1


@dataclass(frozen=True)
class Fold:
    """All rows in each form, and the positions of those that train (70%), validate (10%) and test (20%)."""

    protocol: str
    number: int
    raw: pd.DataFrame
    binary: pd.DataFrame
    # The binary columns that each raw feature became.
    groups: dict[str, list[str]]
    labels: Ints
    train: Ints
    valid: Ints
    test: Ints

    @property
    def seen(self) -> Ints:
        """The rows for methods that need no validation."""
        return np.concatenate([self.train, self.valid])

    @cached_property
    def class_states(self) -> pd.DataFrame:
        """A row for each class: one Boolean column for two classes, else one-hot."""
        return wb.one_hot(pd.DataFrame({CLASS: np.arange(self.labels.max() + 1)}))

    def labelled(self, rows: Ints) -> pd.DataFrame:
        classes = {name: column.to_numpy()[self.labels[rows]] for name, column in self.class_states.items()}
        return self.binary.iloc[rows].assign(**classes)

    def with_each_class(self, features: pd.DataFrame) -> pd.DataFrame:
        """Each row with each class in turn."""
        return features.merge(self.class_states, how="cross")

    def failures(self, features: pd.DataFrame, seed: int) -> list[list[str]]:
        """For each trial, the columns of `features` that are missing in every test row."""
        random = np.random.default_rng([seed, self.number, _TRIALS])
        by_column = self.protocol == "paper"
        names = list(self.binary if by_column else self.raw)
        count = max(1, round(len(names) * (_FAILED_COLUMNS if by_column else _FAILED_FEATURES)))
        trials = [[names[at] for at in random.choice(len(names), count, replace=False)] for _ in range(_TRIALS)]
        if by_column or features is self.raw:
            return trials
        return [[column for name in trial for column in self.groups.get(name, ())] for trial in trials]


def make_fold(table: pd.DataFrame, protocol: str, number: int, seed: int = 0) -> Fold:
    """Nominal columns are categories or text, and the class is last. Rows with a gap are dropped, as in the paper."""
    table = table.dropna().reset_index(drop=True)
    raw, labels = table.iloc[:, :-1], np.unique(table.iloc[:, -1].to_numpy(), return_inverse=True)[1]
    splitter = (KFold if protocol == "paper" else StratifiedKFold)(FOLDS, shuffle=True, random_state=seed)
    seen, test = list(splitter.split(raw, labels))[number]
    fitted_on = np.arange(len(raw)) if protocol == "paper" else seen
    numeric = list(raw.select_dtypes("number"))
    cutter = wb.Discretiser("mdl", columns=numeric, drop_uncut=True).fit(raw.iloc[fitted_on], labels[fitted_on])
    binned = cutter.transform(raw).astype("category")
    parts = {name: wb.one_hot(binned[[name]].apply(lambda c: c.cat.remove_unused_categories())) for name in binned}
    shuffled = np.random.default_rng([seed, number]).permutation(seen)
    valid, train = np.split(shuffled, [len(seen) // 8])
    binary, groups = pd.concat([raw[[]], *parts.values()], axis=1), {name: list(part) for name, part in parts.items()}
    # A copy holds all columns in one array, which pandas then handles at once.
    return Fold(protocol, number, raw, binary.copy(), groups, labels, train, valid, test)
