"""Picks a reader by the file's extension."""

from collections.abc import Callable

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import listing
from workbench.engine.graph.vtree import Vtree
from workbench.files.circuits import bif, dimacs, jpc, psdd, sdd, spflow, spn, uai
from workbench.files.circuits.vtree import read_vtree
from workbench.files.native import envelope
from workbench.files.native.fields import Fields
from workbench.files.source import PathLike, Source

CIRCUIT_READERS: dict[str, Callable[[Source, Vtree | None], Circuit]] = {
    ".psdd": psdd.read,
    ".sdd": sdd.read,
    ".jpc": jpc.read,
    ".spn": spn.read,
    ".spflow": spflow.read,
    ".txt": spflow.read,
    ".cnf": dimacs.read,
    ".dnf": dimacs.read,
    ".bif": bif.read,
    ".uai": uai.read,
}
MODEL_EXTENSIONS = (".json", *CIRCUIT_READERS, ".vtree")


def holds_model(source: Source) -> bool:
    """A `.txt` file may be an equation or a table."""
    return spflow.looks_like_spflow(source) if source.extension == ".txt" else source.extension in MODEL_EXTENSIONS


def read_model(path: PathLike, vtree: PathLike | Vtree | None = None) -> Circuit | Vtree | Fields:
    source = Source(path)
    if source.extension not in MODEL_EXTENSIONS:
        raise source.error(
            f"load goes by the extension, and reads {listing(MODEL_EXTENSIONS)}. For a table, use read_table."
        )
    if vtree is not None and not isinstance(vtree, Vtree):
        given = read_model(vtree)
        if not isinstance(given, Vtree):
            raise Source(vtree).error("it is not a vtree. Give vtree= a .vtree file or a wb.Vtree.")
        vtree = given
    with source.blamed():
        if source.extension in CIRCUIT_READERS:
            return CIRCUIT_READERS[source.extension](source, vtree)
        found = read_vtree(source) if source.extension == ".vtree" else envelope.read(source)
        if vtree is None:
            return found
        if not isinstance(found, Circuit):
            raise source.error("it has its own vtree. Leave out vtree=, or load a circuit's file.")
        return found.with_vtree(vtree)
