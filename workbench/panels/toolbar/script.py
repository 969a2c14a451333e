"""A Python script that rebuilds what is on the screen. Users' text enters it only through `repr`."""

import math
from typing import Any

import pandas as pd

import workbench as wb
from workbench.drafts.draft import Draft
from workbench.drafts.text import draft_text
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import LimitError
from workbench.engine.tables.values import plain
from workbench.files.datasets import DATASETS
from workbench.workspace import new_values
from workbench.workspace.document import Data, Document, Entry
from workbench.workspace.opening import mismatch
from workbench.workspace.preparation import Preparation

_MOST_EDGES, _MOST_CELLS = 100_000, 200_000


def _literal(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, float) and math.isinf(value):
        return f"float('{value}')"
    return "None" if pd.isna(value) else repr(plain(value))


def _lines(text: str) -> str:
    return "".join(f"\n    {line!r}" for line in text.splitlines(keepends=True))


def circuit_code(circuit: Circuit) -> str:
    if circuit.num_edges > _MOST_EDGES:
        raise LimitError(f"A script holds at most {_MOST_EDGES:,} edges. Save the workbench, and open it with wb.load.")
    causes, learned, network = "", "", circuit.network
    if network and not network.causal:
        learned = f".with_network({dict(network.parents)!r}, causal=False)"
    elif network:
        causes = f",\n    parents={dict(network.parents)!r}"
        if tables := network.tables or network.earlier:
            if sum(table.size for table in tables.values()) > _MOST_CELLS:
                raise LimitError(f"A script holds at most {_MOST_CELLS:,} entries of tables. Save the workbench.")
            spelt = "".join(f"        {name!r}: {table.tolist()!r},\n" for name, table in tables.items())
            causes += f",\n    tables={{\n{spelt}    }}"
    return f"wb.parse_circuit({_lines(draft_text(Draft.of(circuit), ordered=True))}{causes}\n){learned}"


def _table(data: Data) -> str:
    frame = data.frame
    if data.origin:
        options = "".join(f", {name}={value!r}" for name, value in data.origin.options.items())
        return f"wb.read_table({data.origin.path!r}{options})"
    for name in (data.name, "berkeley"):
        if name in DATASETS and frame.equals(wb.dataset(name)):
            return f"wb.dataset({name!r})"
    if frame.size > _MOST_CELLS:
        raise LimitError(
            f"A script holds at most {_MOST_CELLS:,} cells. Open the table by its path, or save the workbench."
        )
    columns = []
    for name, cells in frame.items():
        values = _literal(cells.astype(object).tolist())
        if isinstance(cells.dtype, pd.CategoricalDtype):
            categories = _literal(list(cells.cat.categories))
            values = f"pd.Categorical({values}, {categories}, ordered={bool(cells.cat.ordered)})"
        columns.append(f"    {name!r}: {values},\n")
    return f"pd.DataFrame({{\n{''.join(columns)}}})"


def _constraints(entries: list[Entry]) -> str:
    spelt = (repr(e.text) if e.hard else f"wb.Constraint({e.text!r}, weight={e.weight!r})" for e in entries)
    return f"[{', '.join(spelt)}]"


def _split(preparation: Preparation, seed: int) -> list[str]:
    if not preparation.old_split:
        return [f"table, valid = wb.hold_out(table, {preparation.held_out!r}, seed={seed})"]
    return [
        "# The rows that this workbench was saved with. wb.hold_out would choose others.",
        f"order = np.random.RandomState({seed % 2**32}).permutation(len(table))",
        f"held = order < round({preparation.held_out!r} * len(table))",
        "table, valid = table[~held], table[held]",
    ]


def script_of(document: Document) -> str:
    settings, preparation = document.settings, document.preparation
    lines = [f"circuit = {circuit_code(document.circuit)}"]
    tables = {name: data for name, data in {"table": document.table, "valid": document.own_valid}.items() if data}
    for name, data in tables.items():
        lines.append(f"{name} = {_table(data.source)}")
        if columns := preparation.corrections(data.source.frame):
            spelt = (
                f"    wb.Column({c.name!r}, {c.kind!r}, relabel={_literal(c.relabel)}, cuts={_literal(c.cuts)}),\n"
                for c in columns
            )
            lines.append(f"{name} = wb.prepare({name}, [\n{''.join(spelt)}])")
    if document.valid and not document.own_valid:
        lines += _split(preparation, settings.seed)
    lines.append(f"constraints = {_constraints(list(document.ticked))}")
    fits = document.table is not None and not mismatch(document.circuit, document.table)
    options = f"method={settings.method!r}, smoothing={settings.smoothing!r}, seed={settings.seed}"
    options += "" if settings.keep_arrows else ", keep_arrows=False"
    options += ", valid=valid" if fits and document.valid else ""
    arguments = ["circuit", "table" if fits else "None", "constraints", options]
    if unticked := [entry for entry in document.constraints if not entry.on]:
        arguments.append(f"suggestions={_constraints(unticked)}")
    if document.text:
        lines.append(f"text = ({_lines(document.text)}\n)")
        arguments.append("text=text")
    if document.draft:
        lines.append(f"drawing = ({_lines(draft_text(document.draft, ordered=True))}\n)")
        arguments.append("drawing=drawing")
    if fits and document.valid and (blanks := new_values.blanks(document.circuit, document.valid)):
        spelt = (f"wb.Column({column.name!r}, relabel={_literal(column.relabel)})" for column in blanks)
        options = options.removesuffix("valid") + f"wb.prepare(valid, [{', '.join(spelt)}])"
    lines += [f"# What Train does: run = wb.fit(circuit, table, constraints=constraints, {options})"] * fits
    lines += [f"bench = wb.Workbench({', '.join(arguments)})", "bench"]
    imports = ["import numpy as np"] * any(line.startswith("order = ") for line in lines)
    imports += ["import pandas as pd"] * any("pd.DataFrame(" in line for line in lines)
    return "\n".join([*imports, "import workbench as wb", "", *lines, ""])
