"""A picture of a graph, to show or to save."""

import base64
import os
import struct
from pathlib import Path
from typing import Any

from workbench.atomic import write_atomically
from workbench.engine.errors import WorkbenchError, check_choice
from workbench.views.dot import to_dot
from workbench.views.graph import Graph
from workbench.views.layout import render
from workbench.views.svg import annotated
from workbench.views.tikz import to_tikz

PICTURE_EXTENSIONS = (".svg", ".png", ".pdf", ".dot", ".tikz", ".tex")
# Twice the 96 dots per inch of CSS, for dense screens and print.
_PNG_DPI = 192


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
        return annotated(render(to_dot(self.graph, background=background), "svg"), self.graph)

    def _rendered(self, file_format: str, dpi: int) -> bytes:
        if any({"or", "and"} & set(node.classes) for node in self.graph.nodes):
            from workbench.views.plots.graphs import Painting

            return Painting(self.graph).content(file_format, dpi)
        return render(
            to_dot(self.graph, background="white" if file_format == "png" else "transparent"), file_format, dpi=dpi
        )

    def _png(self) -> bytes:
        return self._rendered("png", _PNG_DPI)

    def content(self, extension: str) -> bytes:
        """The bytes of a file with that extension."""
        makers = {
            ".svg": lambda: self.svg().encode(),
            ".png": self._png,
            ".pdf": lambda: self._rendered("pdf", 72),
            ".dot": lambda: to_dot(self.graph).encode(),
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
        png = self._png()
        (width,) = struct.unpack(">I", png[16:20])
        pictures = {
            "image/svg+xml": self.svg(background="white"),
            "image/png": base64.b64encode(png).decode(),
        }
        return pictures, {"image/png": {"width": width // 2}}

    def __repr__(self) -> str:
        return f"<Drawing: {self.graph.title}>"
