"""Finding the vtree file that belongs to a circuit file."""

import os
from collections.abc import Iterator, Sequence

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import WorkbenchError, warn
from workbench.engine.graph.vtree import Vtree
from workbench.files.circuits.vtree import read_vtree
from workbench.files.source import Source

_FALLBACK = "The vtree is inferred from the circuit instead."


def vtree_beside(source: Source, circuit: Circuit, *, whole: bool) -> Vtree | None:
    """The nearest namesake that fits the circuit, or of which it fits a part, as a file cut short does.

    If the file is known to be `whole`, a vtree that does not fit all of it is simply another file's.
    A vtree with an unrelated name would add nothing: if it fits, it is the one that is inferred.
    """
    names = set(circuit.vocabulary.positions)
    for candidate in _namesakes(source):
        try:
            vtree = read_vtree(candidate)
        except WorkbenchError as error:
            warn(f"{error} {_FALLBACK}")
            continue
        for node, (first, end) in enumerate(vtree.spans):
            same_variables = (
                end - first == len(names)
                and (node == vtree.root or not whole)
                and set(vtree.variables[first:end]) == names
            )
            if same_variables and circuit.with_vtree((vtree.shape(node),)).properties.follows_vtree:
                return vtree
        if candidate.stem == source.stem and not whole:
            warn(candidate.located(f"it does not fit {source.path.name}. {_FALLBACK}"))
    return None


def own_vtree(source: Source, names: Sequence[str] | None = None) -> Vtree | None:
    """The vtree file of exactly the same name, if it has these variables."""
    for candidate in _namesakes(source):
        if candidate.stem == source.stem:
            vtree = read_vtree(candidate)
            return vtree if names is None or set(vtree.variables) == set(names) else None
    return None


def _namesakes(source: Source) -> Iterator[Source]:
    """For `nltcs.clt.psdd`, these are `nltcs.clt.vtree` and then `nltcs.vtree`."""
    parts = source.stem.split(".")
    for count in range(len(parts), 0, -1):
        for extension in (".vtree", ".vtree.gz"):
            path = source.path.with_name(".".join(parts[:count]) + extension)
            if os.path.isfile(path):
                yield Source(path)
