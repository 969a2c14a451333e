"""The table with its gaps filled by the circuit. It is shown and exported, and nothing is ever trained on it."""

from typing import NamedTuple

import pandas as pd

from workbench.engine.errors import WorkbenchError
from workbench.engine.tables.preparing import prepare
from workbench.workspace import new_values, opening
from workbench.workspace.document import Data, Document


class Filled(NamedTuple):
    frame: pd.DataFrame
    # Which of its cells were gaps, and are no longer.
    cells: pd.DataFrame


def filled(document: Document) -> Filled:
    """Every row in its place, held out or not, and with the columns that are left out, such as an identifier."""
    document.require_finished()
    table, circuit, preparation = document.require_table(" to fill"), document.circuit, document.preparation
    if opening.mismatch(circuit, table):
        raise WorkbenchError("Gaps are filled by the circuit, and this one is not for this table. Make or learn one.")
    raw = table.source.frame
    whole = prepare(raw, [c for c in preparation.corrections(raw) if c.kind != "unused"]).reset_index(drop=True)
    known = new_values.scored(circuit, Data(table.name, whole[list(circuit.vocabulary.domains)]))
    guesses = circuit.impute(known, draw=preparation.filling == "draw", seed=document.settings.seed)
    gaps = whole.isna()
    for name in guesses.columns[gaps[guesses.columns].any()]:
        # A held-out value that the circuit lacks was summed out, but is no gap.
        lacking = known[name].isna() & ~gaps[name]
        whole[name] = guesses[name].astype(object).mask(lacking, whole[name]) if lacking.any() else guesses[name]
    return Filled(whole, gaps & whole.notna())
