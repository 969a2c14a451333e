"""`load`: picks a reader by the file's extension."""

from collections.abc import Callable
from typing import Any

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.vtree import Vtree
from workbench.engine.errors import listing
from workbench.files.psdd_format import read_psdd
from workbench.files.source import PathLike, Source
from workbench.files.vtree_format import read_vtree

CIRCUIT_READERS: dict[str, Callable[[Source, Vtree | None], Circuit]] = {".psdd": read_psdd}


def load(path: PathLike, *, vtree: PathLike | Vtree | None = None) -> Any:
    """A `Circuit` from a `.psdd` file or a `Vtree` from a `.vtree` file, gzipped or not.

    Variable k is called Xk. Without `vtree`, a circuit takes the one beside it, or else one is inferred.
    """
    source = Source(path)
    if source.extension == ".vtree":
        if vtree is not None:
            raise source.error("it is itself a vtree. Leave out vtree=, or load a circuit's file.")
        return read_vtree(source)
    if source.extension not in CIRCUIT_READERS:
        known = listing([*CIRCUIT_READERS, ".vtree"])
        raise source.error(f"load goes by the extension, and reads {known}. For a table, use read_table.")
    if vtree is not None and not isinstance(vtree, Vtree):
        vtree = read_vtree(Source(vtree))
    return CIRCUIT_READERS[source.extension](source, vtree)
