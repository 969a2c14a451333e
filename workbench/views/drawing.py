"""A picture of a graph, to show or to save. Its SVG is marked up for style sheets and scripts."""

import base64
import os
import re
import struct
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from workbench.atomic import write_atomically
from workbench.engine.errors import WorkbenchError, check_choice
from workbench.views.dot import printable, to_dot
from workbench.views.graph import CURVE_FOOT, CURVE_WIDTH, Density, Graph, gate_outline
from workbench.views.layout import render
from workbench.views.tikz import to_tikz

PICTURE_EXTENSIONS = (".svg", ".png", ".pdf", ".dot", ".tikz", ".tex")
# Twice the 96 dots per inch of CSS, for dense screens and print.
_PNG_DPI = 192
_NAMESPACE = "http://www.w3.org/2000/svg"


class Drawing:
    """A circuit or vtree as Graphviz draws it. It shows itself in a notebook, and `save` writes a file."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    @property
    def parameters(self) -> list[int]:
        """The positions in `circuit.weights` of the edges that are drawn."""
        inside = [live.parameter for node in self.graph.nodes for live in node.live]
        return [edge.parameter for edge in self.graph.edges if edge.parameter is not None] + inside

    def svg(self, *, background: str = "transparent") -> str:
        """The picture as SVG text."""
        svg = render(to_dot(self.graph, background=background), "svg")
        return annotated(ElementTree.fromstring(svg), self.graph)

    def _rendered(self, file_format: str, dpi: int) -> bytes:
        if any({"or", "and", "density"} & set(node.classes) for node in self.graph.nodes):
            from workbench.views.plots.graphs import Painting

            return Painting(self.graph).content(file_format, dpi)
        background = "white" if file_format == "png" else "transparent"
        return render(to_dot(self.graph, background=background), file_format, dpi=dpi)

    def content(self, extension: str) -> bytes:
        """The bytes of a file with that extension."""
        makers = {
            ".svg": lambda: self.svg(background="white").encode(),
            ".png": lambda: self._rendered("png", _PNG_DPI),
            ".pdf": lambda: self._rendered("pdf", 72),
            ".dot": lambda: to_dot(self.graph, alone=True).encode(),
            ".tikz": lambda: to_tikz(self.graph, standalone=False).encode(),
            ".tex": lambda: to_tikz(self.graph, standalone=True).encode(),
        }
        return makers[extension]()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `.svg`, `.png`, `.pdf`, `.dot`, a `.tikz` picture, or a whole `.tex` document with that picture.

        A failure leaves any older file as it was.
        """
        if not isinstance(path, str | os.PathLike):
            raise WorkbenchError(f'Give a file name such as "circuit.svg", not {type(path).__name__}.')
        target = Path(path)
        check_choice(f"The extension of {target.name!r}", target.suffix.lower(), PICTURE_EXTENSIONS)
        write_atomically(target, self.content(target.suffix.lower()))

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        """On white, to be legible in a dark theme. Untrusted notebooks and git hosts show only the PNG."""
        png = self.content(".png")
        (width,) = struct.unpack(">I", png[16:20])
        pictures = {"image/svg+xml": self.svg(background="white"), "image/png": base64.b64encode(png).decode()}
        return pictures, {"image/png": {"width": width // 2}}

    def __repr__(self) -> str:
        return f"<Drawing: {self.graph.title}>"


def annotated(root: ElementTree.Element, graph: Graph) -> str:
    """Classes and data attributes in place of ids, which would collide between drawings on one page."""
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
        if node.density:
            _add_density(shape, node.density)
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


def _add_density(group: ElementTree.Element, density: Density) -> None:
    box, title = group.findall("path")[0], group.findall("text")[0]
    numbers = [float(text) for text in re.findall(r"-?[\d.]+", box.attrib["d"])]
    left, base = (min(numbers[::2]) + max(numbers[::2]) - CURVE_WIDTH) / 2, max(numbers[1::2]) - CURVE_FOOT
    picture = ElementTree.SubElement(group, "g", {"class": "curve", "transform": f"translate({left:.2f} {base:.2f})"})
    colour = box.attrib["stroke"]
    paint = {
        "stroke": colour,
        "fill": colour,
        "fill-opacity": "0.35",
        "stroke-width": "0.8",
        "stroke-linejoin": "round",
    }
    ElementTree.SubElement(picture, "path", paint, d=density.svg_path())
    for (x, y), side, text in density.labels(0, 0):
        font = {key: title.attrib[key] for key in ("font-family", "fill")} | {"font-size": "9"}
        font["text-anchor"] = "start" if side == "left" else "end"
        ElementTree.SubElement(picture, "text", font, x=f"{x:g}", y=f"{-y:g}").text = text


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
