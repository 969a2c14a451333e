"""The file around a circuit, vtree or workbench: its version, and a layout that people can read."""

import json
from typing import Any

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.graph.vtree import Vtree
from workbench.engine.kernels.structure import MAX_EDGES
from workbench.files.native.circuits import read_circuit
from workbench.files.native.fields import Fields
from workbench.files.source import Source

FORMAT = "circuit-workbench"
# Raise this when a file would mean less to an older reader. Every older version must still open.
VERSION = 2


def read(source: Source) -> Circuit | Vtree | Fields:
    """A saved workbench comes back as its fields, for the workspace to read."""
    text = source.text()
    if text.count("{") + text.count("[") > 4 * MAX_EDGES:
        raise source.too_large(f"{MAX_EDGES:,} edges")
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise source.error(f"this is not whole JSON ({error.msg}). The file may be cut short.", error.lineno) from None
    except (RecursionError, ValueError):
        content = None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise source.error("it is JSON, but not saved by circuit-workbench. Choose a file that wb.save wrote.")
    fields = Fields(content, "")
    if not 1 <= (version := fields.get("version", int)) <= VERSION:
        remedy = "It was saved by a newer circuit-workbench: upgrade to open it" if version > 0 else "Get a fresh copy"
        raise source.error(f"it has format version {version}, and this release reads up to {VERSION}. {remedy}.")
    if "workbench" in fields:
        return fields.part("workbench")
    return Vtree(fields.get("vtree", str)) if "vtree" in fields else read_circuit(fields.part("circuit"))


def text_of(**body: Any) -> str:
    return _laid_out({"format": FORMAT, "version": VERSION, **body}, "") + "\n"


def _laid_out(value: Any, indent: str) -> str:
    """An object gets a line for each field, except that a list's items, such as nodes, take one line each."""
    inner = indent + "  "
    if isinstance(value, dict) and value:
        lines, ends = [f"{_flat(key)}: {_laid_out(item, inner)}" for key, item in value.items()], "{}"
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        lines, ends = [_laid_out(item, inner) if "circuit" in item else _flat(item) for item in value], "[]"
    else:
        return _flat(value)
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{ends[1]}"


_flat = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
