"""A graph as a TikZ picture at the places that Graphviz gave it, and users' text made to print as it is in LaTeX."""

from workbench.views.dot import printable
from workbench.views.graph import Graph, Point
from workbench.views.layout import PlacedShape, place

_WORDS = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "<": "textless", ">": "textgreater"}
_WORDS |= {"|": "textbar", '"': "textquotedbl", "…": "ldots", "`": "textasciigrave", "'": "textquotesingle"}
_SIGNS = {"¬": r"\neg", "×": r"\times", "⊥": r"\perp", "⊤": r"\top", "−": "-", "±": r"\pm"}
_SIGNS |= {"≤": r"\leq", "≥": r"\geq", "·": r"\cdot", "∧": r"\wedge", "∨": r"\vee", "∞": r"\infty"}
_SIGNS |= {"≠": r"\neq", "≈": r"\approx"} | {sign: f"_{digit}" for digit, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")}
# pdfLaTeX stops at a Greek letter in text.
_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi
psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"""
_SIGNS |= {sign: f"\\{name}" for sign, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True)}
_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {mark: f"\\{word}{{}}" for mark, word in _WORDS.items()}
    | {mark: f"${sign}$" for mark, sign in _SIGNS.items()}
    # Braces keep these from forming ligatures, or being taken for an option of the command before.
    | {mark: f"{{{mark}}}" for mark in "[]-*"}
    | {"\N{REPLACEMENT CHARACTER}": "?"}
)
_FORMS = {"circle": "circle", "rounded": "rounded corners=5pt", "square": "rectangle"}
_DOCUMENT = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{tikz}
\pagestyle{empty}
\begin{document}
\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%
PICTURE}
\end{document}
"""


def latex_text(text: object) -> str:
    return printable(str(text)).translate(_ESCAPES)


def _at(point: Point) -> str:
    return f"({point[0]:.2f},{point[1]:.2f})"


def _curve(points: list[Point]) -> str:
    start, *rest = map(_at, points)
    return start + "".join(f" .. controls {a} and {b} .. {c}" for a, b, c in zip(*[iter(rest)] * 3, strict=False))


def _colour(code: str) -> str:
    red, green, blue = bytes.fromhex(code[1:])
    return f"{{rgb,255:red,{red};green,{green};blue,{blue}}}"


def _shape(shape: PlacedShape) -> str:
    paint = f"draw={_colour(shape.look['color'])}, fill={_colour(shape.look['fillcolor'])}"
    paint += ", dashed" * ("dashed" in shape.look.get("style", ""))
    text = r"\\".join(f"{{{latex_text(line)}}}" for line in shape.lines)
    if not isinstance(shape.form, str):
        return rf"\path[{paint}] {_curve(shape.form)} -- cycle; \node at {_at(shape.centre)} {{{text}}};"
    size = f"minimum width={shape.size[0]:.1f}pt, minimum height={shape.size[1]:.1f}pt"
    box = rf"\node[{_FORMS[shape.form]}, {paint}, {size}] at {_at(shape.centre)}"
    if shape.density is None:
        return f"{box} {{{text}}};"
    lines, colour = [f"{box} {{}};", rf"\node at {_at(shape.text_at)} {{{text}}};"], _colour(shape.look["color"])
    for outline in shape.density.strokes(*shape.corner):
        path = " -- ".join(map(_at, outline))
        lines.append(rf"\path[draw={colour}, fill={colour}, fill opacity=0.35, line join=round] {path} -- cycle;")
    for at, side, end in shape.density.labels(*shape.corner):
        anchor = "base west" if side == "left" else "base east"
        lines.append(rf"\node[anchor={anchor}] at {_at(at)} {{\scriptsize {latex_text(end)}}};")
    return "\n".join(lines)


def to_tikz(graph: Graph, *, standalone: bool) -> str:
    shapes, edges = place(graph)
    lines = [r"\begin{tikzpicture}[x=1pt, y=1pt, font=\sffamily, inner sep=0pt, align=center]"]
    for edge, curve, label_at in edges:
        lines.append(
            rf"\draw[gray, line width={edge.width:g}pt{', dashed' * (edge.identity is None)}] {_curve(curve)};"
        )
        lines += [rf"\node at {_at(label_at)} {{{latex_text(edge.label)}}};"] if label_at else []
    picture = "\n".join([*lines, *map(_shape, shapes), r"\end{tikzpicture}"])
    return _DOCUMENT.replace("PICTURE", picture) if standalone else f"{picture}\n"
