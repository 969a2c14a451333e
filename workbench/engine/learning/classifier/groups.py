"""The groups that constraints on the decision tell apart, read from the raw columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING, Floats, Ints
from workbench.engine.circuits.circuit import Variable
from workbench.engine.language.syntax import Is
from workbench.engine.learning.classifier.features import Feature, feature_of
from workbench.engine.logic.cuts import Cut
from workbench.engine.logic.thresholds import number_in
from workbench.engine.tables.binning import bin_labels, needs_bins, quantile_cuts
from workbench.engine.tables.encoding import column_values
from workbench.engine.tables.values import plain

_RANGES = 5


@dataclass(frozen=True)
class Grouping:
    """One column. Values that no constraint tells apart all take the code of the first of them."""

    feature: Feature
    merged: Ints

    def codes(self, column: pd.Series) -> Ints:
        codes = self.feature.categories(column).codes
        return np.where(codes == MISSING, MISSING, self.merged[codes])


def grouping_of(column: pd.Series, atoms: list[Is], weights: Floats) -> Grouping:
    """The atoms are all that the constraints say of the column."""
    feature = _feature(column, atoms, weights)
    if any(atom.value is None for atom in atoms):
        return Grouping(feature, np.arange(len(feature.values)))
    cells = Cut(Variable(str(column.name), feature.values), atoms).cell
    return Grouping(feature, np.unique(cells, return_index=True)[1][cells])


def _feature(column: pd.Series, atoms: list[Is], weights: Floats) -> Feature:
    """Thresholds cut the raw numbers, wherever the scorer's own cuts lie."""
    if column.dropna().infer_objects().dtype.kind not in "iuf" or column.isna().all():
        return feature_of(column, weights)
    numbers = [number_in(atom.value.text) for atom in atoms if atom.value]
    marks = np.unique([number for number in numbers if number is not None]).astype(float)
    if not needs_bins(column) and any(atom.value is None or atom.relation == "=" for atom in atoms):
        return Feature(column_values(column))
    if len(numbers) < len(atoms) or not len(marks):
        cuts = np.union1d(quantile_cuts(column.to_numpy(float, na_value=np.nan), _RANGES, weights), marks)
        return Feature(tuple(bin_labels(cuts)), cuts=cuts)
    # Each mark stands for itself, and one number for each stretch before, between and after them.
    ends = np.r_[marks[0] - 2 * (1 + abs(marks[0])), marks, marks[-1] + 2 * (1 + abs(marks[-1]))]
    values = np.sort(np.r_[marks, (ends[:-1] + ends[1:]) / 2])
    return Feature(tuple(map(plain, values)), cuts=np.sort(np.r_[np.nextafter(marks, -np.inf), marks]))
