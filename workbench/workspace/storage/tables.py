"""A workbench's tables as JSON: the rows themselves or, for a large file that is still there, a reference to it."""

import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.engine.errors import WorkbenchError, warn
from workbench.engine.tables.values import plain
from workbench.files.native.fields import Fields, spelt, values_in
from workbench.files.tables.reading import OPTIONS, read_table
from workbench.workspace.document import Data, Origin
from workbench.workspace.storage.old_tables import read_as_before

MOST_EMBEDDED_CELLS = 2_000_000
# Which of `read_table`'s rules gave a file's rows. Version 1 has no such field.
_READING_RULES = 2


def fingerprint(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return ""


def read_data(path: Path, options: dict[str, Any]) -> Data:
    frame = read_table(path, **options)
    return Data(path.name, frame, origin=Origin(str(path.absolute()), options, fingerprint(path)))


def _read_old(origin: Origin) -> Data:
    """Rows that no options give lose their reference, and so are saved in full from now on."""
    frame, options = read_as_before(path := Path(origin.path), origin.options)
    return Data(path.name, frame, origin=None if options is None else Origin(origin.path, options, fingerprint(path)))


def data_json(data: Data, folder: Path) -> dict[str, Any]:
    content: dict[str, Any] = {"name": data.name}
    if origin := data.origin:
        try:
            nearby = Path(os.path.relpath(origin.path, folder)).as_posix()
        except ValueError:  # another drive
            nearby = origin.path
        content["file"] = {"path": nearby, "options": origin.options, "sha256": origin.sha256}
        if data.frame.size > MOST_EMBEDDED_CELLS and fingerprint(Path(origin.path)) == origin.sha256:
            return content | {"file": content["file"] | {"rules": _READING_RULES}}
    return content | {"columns": [_column_json(name, column) for name, column in data.frame.items()]}


def _column_json(name: str, column: pd.Series) -> dict[str, Any]:
    """Each distinct value once, and then each row's position among them, with −1 for a gap."""
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    rows, values = (column.cat.codes, column.cat.categories) if declared else pd.factorize(column)
    kind = {"categories": "ordered" if column.cat.ordered else "unordered"} if declared else {}
    return {"name": name, **kind, "values": [spelt(plain(value)) for value in values], "rows": rows.tolist()}


def _column(fields: Fields) -> Any:
    values, rows = values_in(fields, "values"), fields.get("rows", list)
    if not rows or set(map(type, rows)) != {int} or min(rows) < -1 or max(rows) >= len(values):
        raise fields.error("needs each row's position among its values, or -1")
    if "categories" not in fields:
        return pd.api.extensions.take(pd.Series(values or [np.nan]).values, np.array(rows), allow_fill=True)
    if len(set(values)) < len(values):
        raise fields.error("lists a category twice")
    return pd.Categorical.from_codes(rows, pd.Index(values), ordered=fields.get("categories", str) == "ordered")


def data_of(fields: Fields, folder: Path) -> Data | None:
    """None, with a warning, if it refers to a file that cannot be read. The rest of the work still opens."""
    origin = None
    if "file" in fields or "columns" not in fields:
        file = fields.part("file")
        if file.get("options", dict).keys() - set(OPTIONS):
            raise file.error("has an option that read_table lacks")
        path = os.path.normpath(folder.absolute() / file.get("path", str))
        origin = Origin(path, file.get("options", dict), file.get("sha256", str))
    if origin is not None and "columns" not in fields:
        try:
            data = read_data(Path(origin.path), origin.options) if "rules" in file else _read_old(origin)
        except WorkbenchError as error:
            warn(f"The workbench opened without its table. {error}")
            return None
        if fingerprint(Path(origin.path)) != origin.sha256:
            warn(f"{data.name} has changed since the workbench was saved. Its present rows are used.")
        return data
    columns = {part.get("name", str): _column(part) for part in fields.parts("columns")}
    if len({len(column) for column in columns.values()}) != 1:
        raise fields.error("needs columns of one length")
    return Data(fields.get("name", str), pd.DataFrame(columns), origin=origin)
