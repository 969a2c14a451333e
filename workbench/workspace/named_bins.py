"""Numbers are taken as they are, unless a constraint or a circuit names bins of them, as those of release 0.1.0 do."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.tables.binning import bin_labels
from workbench.engine.tables.measurements import is_measurement
from workbench.engine.tables.preparing import prepare
from workbench.engine.tables.values import Value
from workbench.workspace.preparation import Preparation
from workbench.workspace.rebinning import moved_text
from workbench.workspace.tidying import BINS


def cuts_of(values: Sequence[Value]) -> tuple[float, ...]:
    """The cuts that give just these labels, in any order. Nothing if they are not bins."""
    try:
        cuts = sorted({float(value.rpartition(" ")[2]) for value in values if isinstance(value, str)})
    except ValueError:
        return ()
    return tuple(cuts) if set(bin_labels(np.array(cuts))) == set(values) else ()


def _measurements(preparation: Preparation, raw: pd.DataFrame) -> list[str]:
    return [str(name) for name, cells in prepare(raw, preparation.corrections(raw)).items() if is_measurement(cells)]


def for_constraints(preparation: Preparation, raw: pd.DataFrame, texts: Sequence[str]) -> list[Preparation]:
    """If they name one of five equal bins: with every measurement cut so, and then with only those that they name."""
    if not texts:
        return []
    every = named = preparation
    for name in (names := _measurements(preparation, raw)):
        every = every.cutting(name, BINS)
    every = every.fitted(raw, None)
    for name in names:
        labels = bin_labels(np.array(every.column(name).cuts))
        if any(moved_text(text, {name: dict.fromkeys(labels, "named")}) != text for text in texts):
            named = named.cutting(name, BINS)
    return [] if named is preparation else [every, named.fitted(raw, None)]


def for_circuit(preparation: Preparation, raw: pd.DataFrame, circuit: Circuit) -> Preparation:
    """With a column of numbers cut where the circuit's variable is, unless it has cuts already."""
    for name, values in circuit.vocabulary.domains.items():
        column = preparation.column(name)
        is_uncut = name in raw and name not in preparation.unticked and column.cuts is None and column.kind != "counts"
        if is_uncut and (cuts := cuts_of(values)) and prepare(raw[[name]], [column])[name].dtype.kind in "iuf":
            preparation = preparation.cutting(name, cuts)
    return preparation
