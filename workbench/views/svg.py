"""Graphviz's SVG, marked up for style sheets and scripts."""

from xml.etree import ElementTree

from workbench.views.dot import printable
from workbench.views.gates import gate_outline
from workbench.views.graph import Graph

_NAMESPACE = "http://www.w3.org/2000/svg"


def annotated(svg: bytes, graph: Graph) -> str:
    """Classes and data attributes in place of ids, which would collide between drawings on one page."""
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        element.tag = element.tag.removeprefix(f"{{{_NAMESPACE}}}")
    root.attrib.update({"xmlns": _NAMESPACE, "role": "img", "aria-label": printable(graph.title)})
    groups = {group.attrib.pop("id", ""): group for group in root.iter("g")}
    for group in groups.values():
        for title in group.findall("title"):
            group.remove(title)
    for position, node in enumerate(graph.nodes):
        # Graphviz leaves out what is invisible.
        if (shape := groups.get(f"node{position}")) is None or "hidden" in node.classes:
            continue
        _mark(shape, ("node", *node.classes), id=node.identity, vtree=node.vtree, link=node.link)
        _make_gate(shape, node.classes)
        for live in node.live:
            shape.findall("text")[live.position].attrib.update(
                {"data-parameter": str(live.parameter), "data-prefix": printable(live.prefix)}
            )
        ElementTree.SubElement(shape, "title").text = printable(node.tooltip)
    for position, edge in enumerate(graph.edges):
        if (line := groups.get(f"edge{position}")) is not None:
            _mark(line, ("edge",), id=edge.identity, parameter=edge.parameter, link=edge.link)
            for text in line.iter("text"):
                text.text = printable(edge.label)
    return ElementTree.tostring(root, encoding="unicode")


def _mark(group: ElementTree.Element, classes: tuple[str, ...], **data: object) -> None:
    group.set("class", " ".join(classes))
    group.attrib.update({f"data-{key}": str(value) for key, value in data.items() if value is not None})


def _make_gate(group: ElementTree.Element, classes: tuple[str, ...]) -> None:
    if (box := group.find("polygon")) is None:
        return
    xs, ys = zip(*(map(float, corner.split(",")) for corner in box.attrib["points"].split()), strict=True)
    # In SVG, y runs downwards.
    size = (max(xs) - min(xs), min(ys) - max(ys))
    if outline := gate_outline(classes, (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, *size):
        start, *rest = (f"{x:.2f},{y:.2f}" for x, y in outline)
        box.tag = "path"
        box.set("d", f"M{start}C{' '.join(rest)}Z")
        del box.attrib["points"]
