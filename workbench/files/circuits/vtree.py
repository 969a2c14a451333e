"""The `.vtree` format of the SDD package."""

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.circuit import variables as declare
from workbench.engine.errors import StructureError
from workbench.engine.graph.vtree import Shape, Vtree
from workbench.files.circuits.node_lines import CUT_SHORT, Line, NodeLines, variable_name
from workbench.files.circuits.writing import Numbering, Written, vtree_lines
from workbench.files.source import Source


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


def write(subject: Circuit | Vtree) -> Written:
    """A circuit's variables get the numbers that they have in its other files."""
    if isinstance(subject, Vtree):
        return vtree_lines(subject, Numbering(declare(subject.variables)))
    if subject.vtree is None:
        raise StructureError(f"The circuit has no vtree: {subject.properties.explain('structured').reason}")
    return vtree_lines(subject.vtree, Numbering(subject.variables))
