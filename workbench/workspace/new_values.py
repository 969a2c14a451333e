"""Held-out values that the circuit lacks. They are summed out, so that the rest of their rows still counts."""

import pandas as pd

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import listing
from workbench.engine.tables.encoding import distinct_cells
from workbench.engine.tables.pieces import Pieces
from workbench.engine.tables.preparing import Column, prepare
from workbench.engine.tables.values import ValueFinder
from workbench.workspace.document import Data


def blanks(circuit: Circuit, valid: Data) -> list[Column]:
    """What makes them missing. A column with no known value at all is the wrong column, and is left to be refused."""
    columns = []
    for name, values in circuit.vocabulary.domains.items():
        if name not in valid.frame or isinstance(values, Pieces):
            continue
        finder, cells = ValueFinder(values), distinct_cells(valid.frame[name])[1]
        new = [cell for cell in cells if finder.find(cell) is None]
        if 0 < len(new) < len(cells):
            columns.append(Column(name, relabel=tuple((cell, None) for cell in new)))
    return columns


def scored(circuit: Circuit, valid: Data) -> pd.DataFrame:
    """The rows as the circuit scores them."""
    columns = blanks(circuit, valid)
    return prepare(valid.frame, columns) if columns else valid.frame


def report(circuit: Circuit, valid: Data) -> dict[str, object] | None:
    """How many cells that is, and which values."""
    if not (columns := blanks(circuit, valid)):
        return None
    count = int(valid.frame.count().sum() - prepare(valid.frame, columns).count().sum())
    cells = "1 held-out cell has a value" if count == 1 else f"{count:,} held-out cells have values"
    which = (
        f"{column.name} has no value {listing((repr(new) for new, _ in column.relabel), 5)}." for column in columns
    )
    text = f"{cells} that the circuit lacks. Such cells count as missing."
    return {"text": text, "detail": "\n".join(which), "held_out": True}
