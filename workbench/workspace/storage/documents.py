"""A whole workbench as JSON."""

import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from workbench.drafts.comments import Comment
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.errors import check_choice
from workbench.engine.graph.vtree import Vtree
from workbench.engine.tables.numerals import doubtful_amount, likeliest_mark
from workbench.engine.tables.preparing import Column, prepare
from workbench.engine.tables.values import MAX_VALUES
from workbench.files.formats import read_model, write_file
from workbench.files.native import envelope
from workbench.files.native.circuits import circuit_json, draft_json, read_circuit, read_draft
from workbench.files.native.fields import NUMBER, VALUE, Fields
from workbench.files.source import PathLike, Source, extension_of
from workbench.workspace.document import Data, Document, Entry, Learning, Pin, Settings, Setup, Stamp
from workbench.workspace.evidence import Query
from workbench.workspace.jobs.learners import VTREES, learners
from workbench.workspace.preparation import FILLINGS, Preparation
from workbench.workspace.storage.queries import query_json, query_of
from workbench.workspace.storage.tables import data_json, data_of


def read_file(
    path: PathLike, vtree: PathLike | Vtree | None = None, encoding: str | None = None
) -> Circuit | Vtree | Document:
    """Whatever `load` opens, with a saved workbench as its document."""
    found = read_model(path, vtree, encoding)
    if not isinstance(found, Fields):
        return found
    with (source := Source(path)).blamed():
        return _document(found, source.path.parent)


def write_document(document: Document, path: Path) -> None:
    check_choice(f"The extension of {path.name!r}", extension_of(path), (".json",))
    write_file(path, envelope.text_of(workbench=_document_json(document, path.absolute().parent)))


def _document_json(document: Document, folder: Path) -> dict[str, Any]:
    circuit, start, preparation = document.circuit, document.start, document.preparation
    same_graph = start.properties is circuit.properties and start.network is circuit.network
    return {
        "name": document.name,
        "example": document.example,
        "constraints": [asdict(entry) for entry in document.constraints],
        "settings": asdict(document.settings),
        "learning": asdict(document.learning),
        "circuit": circuit_json(circuit),
        "start": None
        if start is circuit
        else {"weights": start.weights.tolist()}
        if same_graph
        else circuit_json(start),
        "draft": document.draft and draft_json(document.draft),
        "comments": [asdict(comment) for comment in document.comments],
        "text": document.text,
        "pins": [_pin_json(pin) for pin in document.pins],
        "query": query_json(document.query),
        "answer": document.answer or None,
        "held_out_share": preparation.held_out,
        "old_split": preparation.old_split,
        "filling": preparation.filling,
        "columns": [
            {
                "name": column.name,
                "kind": column.kind,
                "relabel": [{"from": old, "to": new} for old, new in column.relabel],
                "cuts": column.cuts,
                "rule": preparation.rules.get(column.name),
            }
            for column in preparation.columns
        ],
        "unticked": sorted(preparation.unticked),
        "table": document.table and data_json(document.table.source, folder),
        "valid": document.own_valid and data_json(document.own_valid, folder),
    }


def _pin_json(pin: Pin) -> dict[str, Any]:
    about = {"name": pin.name, "model": pin.model, "setup": pin.setup and asdict(pin.setup), "best": pin.best}
    return about | {"circuit": circuit_json(pin.circuit), "points": list(pin.points)}


def _document(fields: Fields, folder: Path) -> Document:
    circuit = start = read_circuit(fields.part("circuit"))
    if "start" in fields:
        part = fields.part("start")
        start = read_circuit(part) if "nodes" in part else circuit.with_weights(part.each("weights", NUMBER))
    document = Document(
        fields.get("name", str),
        circuit,
        start,
        constraints=tuple(map(_entry, fields.parts("constraints"))),
        settings=_settings(fields.part("settings")),
        example=fields.get("example", str, None),
        learning=_learning(fields.part("learning")),
        draft=read_draft(fields.part("draft")) if "draft" in fields else None,
        comments=tuple(map(_comment, fields.parts("comments"))) if "comments" in fields else (),
        text=fields.get("text", str, ""),
        pins=tuple(map(_pin, fields.parts("pins"))),
        query=query_of(fields.part("query")) if "query" in fields else Query(),
        answer=fields.get("answer", str, ""),
    )
    table, valid = (data_of(fields.part(key), folder) if key in fields else None for key in ("table", "valid"))
    return document.with_data(table, valid, _with_marks(_preparation(fields), table, valid))


def _preparation(fields: Fields) -> Preparation:
    unticked = frozenset(fields.each("unticked", str) if "unticked" in fields else ())
    share = fields.get("held_out_share", NUMBER)
    # Version 1 has no such field, and knew only the old way.
    preparation = Preparation(held_out=share, unticked=unticked, old_split=fields.get("old_split", bool, bool(share)))
    check_choice("The way to fill gaps", filling := fields.get("filling", str, ""), FILLINGS)
    preparation = replace(preparation, filling=filling)
    for part in fields.parts("columns"):
        column = _column(part)
        # Version 1 left a column out by its kind, and had no rules, so its cuts stay where they are.
        if column.kind == "unused":
            preparation, column = preparation.ticking(column.name, False), replace(column, kind="auto")
        if "rule" in part:
            rule = part.get("rule", str if isinstance(part.content["rule"], str) else int)
            if isinstance(rule, int) and not 2 <= rule <= MAX_VALUES:
                raise part.error(f"needs 2 to {MAX_VALUES:,} bins")
            preparation = preparation.cutting(column.name, rule)
        preparation = preparation.changing(column)
    return preparation


def _with_marks(preparation: Preparation, *tables: Data | None) -> Preparation:
    """Version 1 never asked what `1.200 €` means, but took its point for the decimal mark."""
    for column in [column for column in preparation.columns if column.kind == "numbers"]:
        frames = [data.frame[[column.name]] for data in tables if data and column.name in data.frame]
        cells = [prepare(frame, [Column(column.name, relabel=column.relabel)])[column.name] for frame in frames]
        if any(doubtful_amount(each.dropna().unique()) for each in cells):
            comma = likeliest_mark(cells[0].dropna().unique()) == ","
            preparation = preparation.changing(replace(column, kind="decimal comma" if comma else "decimal point"))
    return preparation


def _entry(fields: Fields) -> Entry:
    text, weight = fields.get("text", str), fields.get("weight", NUMBER)
    Constraint(text, weight=weight)  # Raises if it cannot be one.
    return Entry(text, fields.get("on", bool), fields.get("hard", bool), weight)


def _comment(fields: Fields) -> Comment:
    if not re.fullmatch(r"#[^\n]*", text := fields.get("text", str)):
        raise fields.error("needs one line of text that starts with #")
    return Comment(text, fields.get("line", str), fields.get("beside", bool))


def _settings(fields: Fields) -> Settings:
    method, smoothing, seed = fields.get("method", str), fields.get("smoothing", NUMBER), fields.get("seed", int)
    return Settings(method, smoothing, seed, fields.get("keep_arrows", bool, True)).checked()


def _learning(fields: Fields) -> Learning:
    learning = Learning(fields.get("target", str, None), fields.get("learner", str), fields.get("vtree", str))
    learning = replace(learning, constrained=fields.get("constrained", bool, learning.constrained))
    check_choice("The learner", learning.learner, learners(learning))
    check_choice("The vtree", learning.vtree, VTREES)
    return learning


def _column(fields: Fields) -> Column:
    relabel = tuple((pair.get("from", VALUE), pair.get("to", VALUE, None)) for pair in fields.parts("relabel"))
    cuts = tuple(fields.each("cuts", NUMBER)) if "cuts" in fields else None
    return Column(fields.get("name", str), fields.get("kind", str), relabel, cuts)


def _pin(fields: Fields) -> Pin:
    points = []
    for point in fields.parts("points"):
        violations = point.part("violations")
        points.append(
            {"step": point.get("step", int)}
            | {key: point.get(key, NUMBER, None) for key in ("train", "valid", "penalty")}
            | {"violations": {text: violations.get(text, NUMBER, None) for text in violations.content}}
        )
    return Pin(
        fields.get("name", str),
        read_circuit(fields.part("circuit")),
        tuple(points),
        _setup(fields.part("setup")) if "setup" in fields else None,
        fields.get("best", NUMBER, None),
        fields.get("model", str, ""),
    )


def _setup(fields: Fields) -> Setup:
    return Setup(
        tuple(map(_entry, fields.parts("constraints"))),
        _settings(fields.part("settings")),
        _stamp(fields.part("table")),
        _stamp(fields.part("valid")) if "valid" in fields else None,
        fields.get("covered", int),
    )


def _stamp(fields: Fields) -> Stamp:
    return Stamp(fields.get("name", str), fields.get("rows", int), fields.get("digest", str))
