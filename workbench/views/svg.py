"""Graphviz's SVG, marked up for style sheets and scripts."""

from xml.etree import ElementTree

from workbench.views.dot import printable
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
        group = groups[f"node{position}"]
        _mark(group, ("node", *node.classes), id=node.identity, vtree=node.vtree)
        ElementTree.SubElement(group, "title").text = printable(node.tooltip)
    for position, edge in enumerate(graph.edges):
        group = groups[f"edge{position}"]
        _mark(group, ("edge",), id=edge.identity, parameter=edge.parameter)
        for text in group.iter("text"):
            text.text = printable(edge.label)
    return ElementTree.tostring(root, encoding="unicode")


def _mark(group: ElementTree.Element, classes: tuple[str, ...], **data: object) -> None:
    group.set("class", " ".join(classes))
    group.attrib.update({f"data-{key}": str(value) for key, value in data.items() if value is not None})
