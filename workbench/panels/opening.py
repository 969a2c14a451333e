"""Opening files: what a folder offers, and what each kind of file does to the document."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

import workbench as wb
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.vtree import Vtree
from workbench.engine.constraints.lowering import variables_of
from workbench.engine.document import Data, Document, Learning, Settings
from workbench.engine.errors import WorkbenchError
from workbench.engine.tables.binning import needs_bins, refuse_unbinned
from workbench.engine.tables.encoding import domains_of, encode
from workbench.files.loading import CIRCUIT_READERS

MAX_LISTED = 2000
_MOST_TABLE_STATES = 4096
_TABLE_SUFFIXES = (".csv", ".data", ".txt")


def kind_of(path: Path) -> str | None:
    """`circuit`, `vtree` or `table`, going by the extension."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (*CIRCUIT_READERS, ".vtree"):
        return "vtree" if suffix == ".vtree" else "circuit"
    return "table" if suffix in _TABLE_SUFFIXES else None


def resolve(path: str, folder: str = ".") -> Path:
    try:
        return (Path(folder) / Path(path.strip().strip("\"'")).expanduser()).resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise WorkbenchError(f"{path!r} is not a usable path: {error}. Check its spelling.") from None


def list_folder(folder: Path) -> dict[str, Any]:
    """The sub-folders and the files that can be opened."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__"))]
        kinds = {path.name: "folder" if path.is_dir() else kind_of(path) for path in paths}
    except OSError as error:
        raise WorkbenchError(f"Cannot list {folder}: {error.strerror}. Choose another folder.") from None
    entries = [{"name": name, "kind": kind} for name, kind in kinds.items() if kind]
    entries.sort(key=lambda entry: (entry["kind"] != "folder", entry["name"].casefold()))
    return {"folder": str(folder), "entries": entries[:MAX_LISTED], "more": len(entries[MAX_LISTED:])}


def read(path: Path) -> Circuit | Vtree | Data:
    return Data(path.name, wb.read_table(path)) if kind_of(path) == "table" else wb.load(path)


def binning(frame: pd.DataFrame) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """What cuts this table's measurements at its quantiles, and leaves out its identifiers."""
    wide = [name for name in frame.columns if needs_bins(frame[name])]
    numeric = [name for name in wide if frame[name].dtype.kind in "iuf"]
    cutter = wb.Discretiser("quantile", columns=numeric).fit(frame)
    return lambda rows: cutter.transform(rows).drop(columns=[name for name in wide if name not in numeric])


def first_circuit(frame: pd.DataFrame) -> tuple[str, Circuit]:
    """A model for a table that came without one, and its name."""
    refuse_unbinned(frame)
    if math.prod(map(len, domains_of(frame).values())) <= _MOST_TABLE_STATES:
        return "full table", wb.full_table(frame)
    return "Chow-Liu tree", wb.learn_chow_liu(frame).circuit


def mismatch(circuit: Circuit, data: Data) -> str:
    """Why the circuit cannot be trained on the data, or nothing if it can."""
    try:
        encode(data.frame, circuit.vocabulary.domains)
    except WorkbenchError as error:
        return str(error)
    return ""


def _own(document: Document) -> Document:
    """An example's smoothing was chosen for the example, so it does not carry over to the user's files."""
    if document.example is None:
        return document
    return replace(document, example=None).with_settings(smoothing=Settings().smoothing)


def _applies(circuit: Circuit, text: str) -> bool:
    try:
        variables_of(wb.Constraint(text), circuit)
    except WorkbenchError:
        return False
    return True


def with_circuit(document: Document, name: str, circuit: Circuit) -> Document:
    """The table stays even if it does not match. Constraints and held-out rows about other variables go."""
    valid = document.valid if document.valid and not mismatch(circuit, document.valid) else None
    entries = tuple(entry for entry in document.constraints if _applies(circuit, entry.text))
    return replace(_own(document), name=name, circuit=circuit, start=circuit, valid=valid, constraints=entries)


def with_vtree(document: Document, vtree: Vtree) -> Document:
    return replace(document, circuit=document.circuit.with_vtree(vtree), start=document.start.with_vtree(vtree))


def with_table(document: Document, data: Data, *, held_out: bool) -> Document:
    """A training table need not match, since its circuit may be opened next."""
    if not held_out:
        known = document.learning.target in (None, *data.frame.columns)
        return replace(_own(document), table=data, learning=document.learning if known else Learning())
    if problem := mismatch(document.circuit, data):
        raise WorkbenchError(f"{data.name} cannot be held out for this circuit. {problem}")
    return replace(document, valid=data)
