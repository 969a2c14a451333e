"""The `.vtree` format of the SDD package."""

from workbench.engine.circuits.vtree import Shape, Vtree
from workbench.files.node_lines import Line, node_lines, variable_name
from workbench.files.source import Source


def read_vtree(source: Source) -> Vtree:
    """Variable k is called Xk. The file's node ids are not kept."""
    shapes: dict[int, Shape] = {}
    parentless: dict[int, Line] = {}
    variables: set[int] = set()
    for line in node_lines(source, source.text(), "vtree", ("L", "I")):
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
    return Vtree((shapes[root],))
