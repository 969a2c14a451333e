"""A graph as a TikZ picture, at the places that Graphviz gave it."""

import json
from typing import Any

from workbench.views.dot import look_of, to_dot
from workbench.views.graph import Graph
from workbench.views.latex import latex_text
from workbench.views.layout import render

_SHAPES = {"circle": "circle", "ellipse": "rounded corners=8pt", "box": "rounded corners=4pt"}


def _points(text: str) -> list[str]:
    return [f"({point})" for point in text.split()]


def _colour(code: str) -> str:
    red, green, blue = bytes.fromhex(code[1:])
    return f"{{rgb,255:red,{red};green,{green};blue,{blue}}}"


def to_tikz(graph: Graph, *, standalone: bool) -> str:
    layout = json.loads(render(to_dot(graph), "json0"))
    placed: dict[str, Any] = {item["id"]: item for item in (*layout["objects"], *layout.get("edges", ()))}
    lines = [r"\begin{tikzpicture}[x=1pt, y=1pt, font=\sffamily, inner sep=0pt, align=center]"]
    for position, edge in enumerate(graph.edges):
        item = placed[f"edge{position}"]
        start, *rest = _points(item["pos"].replace(";", " "))
        curve = "".join(f" .. controls {a} and {b} .. {c}" for a, b, c in zip(*[iter(rest)] * 3, strict=False))
        dashed = ", dashed" if edge.identity is None else ""
        lines.append(rf"\draw[gray, line width={edge.width:g}pt{dashed}] {start}{curve};")
        if edge.label:
            lines.append(rf"\node at ({item['lp']}) {{{latex_text(edge.label)}}};")
    for position, node in enumerate(graph.nodes):
        item, look = placed[f"node{position}"], look_of(node)
        options = [
            _SHAPES.get(look["shape"], "rectangle"),
            *(["dashed"] if "dashed" in look.get("style", "") else []),
            f"draw={_colour(look['color'])}, fill={_colour(look['fillcolor'])}",
            f"minimum width={72 * float(item['width']):.1f}pt, minimum height={72 * float(item['height']):.1f}pt",
        ]
        text = r"\\".join(f"{{{latex_text(line)}}}" for line in node.lines)
        lines.append(rf"\node[{', '.join(options)}] at ({item['pos']}) {{{text}}};")
    lines.append(r"\end{tikzpicture}")
    if standalone:
        lines = [
            r"\documentclass{article}",
            r"\usepackage[T1]{fontenc}",
            r"\usepackage{tikz}",
            r"\pagestyle{empty}",
            r"\begin{document}",
            r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *lines[:-1],
            lines[-1] + "}",
            r"\end{document}",
        ]
    return "\n".join([*lines, ""])
