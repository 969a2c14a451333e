"""The `.vtree` format of the SDD package, and finding the one that belongs to a circuit file."""

import os
from collections.abc import Iterator, Sequence

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.circuit import variables as declare
from workbench.engine.errors import StructureError, WorkbenchError, warn
from workbench.engine.graph.vtree import Shape, Vtree
from workbench.files.circuits.node_lines import CUT_SHORT, Line, NodeLines, variable_name
from workbench.files.circuits.writing import Numbering, Written, vtree_lines
from workbench.files.source import Source

_FALLBACK = "The vtree is inferred from the circuit instead."


def read_vtree(source: Source) -> Vtree:
    """Variable k is called Xk. The file's node ids are not kept."""
    shapes: dict[int, Shape] = {}
    parentless: dict[int, Line] = {}
    variables: set[int] = set()
    lines = NodeLines(source, "vtree", ("L", "I"))
    for line in lines:
        if line.fields[0] == "L":
            line.expect("L id variable", 3)
            variable = line.variable(2)
            if variable in variables:
                raise line.error(f"variable {variable} is already at another leaf.")
            variables.add(variable)
            line.define(shapes, variable_name(variable))
        else:
            line.expect("I id left right", 4)
            line.define(shapes, (line.child(2, shapes), line.child(3, shapes)))
            for child in (line.whole(2), line.whole(3)):
                if parentless.pop(child, None) is None:
                    raise line.error(f"node {child} already has a parent.")
        parentless[line.whole(1)] = line
    root, last = parentless.popitem()
    if parentless:
        problem = f"the last node should be the root, but node {next(iter(parentless))} is not under it."
        raise last.error(f"{problem} The file may be cut short.")
    if problem := lines.shortfall(len(shapes)):
        raise source.error(f"{problem} {CUT_SHORT}", last.number)
    return Vtree((shapes[root],))


def write_vtree(subject: Circuit | Vtree) -> Written:
    """A circuit's variables get the numbers that they have in its other files."""
    if isinstance(subject, Vtree):
        return vtree_lines(subject, Numbering(declare(subject.variables)))
    if subject.vtree is None:
        raise StructureError(f"The circuit has no vtree: {subject.properties.explain('structured').reason}")
    return vtree_lines(subject.vtree, Numbering(subject.variables))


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
            if end - first != len(names) or (whole and node != vtree.root):
                continue
            same_variables = set(vtree.variables[first:end]) == names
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
