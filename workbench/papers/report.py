"""Writing figures and tables to a folder, and one HTML page that holds them all."""

import base64
import html
import io
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import workbench as wb
from workbench.atomic import write_atomically
from workbench.views.tikz import latex_text

_STYLE = """
body { max-width: 64em; margin: 2em auto; padding: 0 1em; font: 15px/1.5 system-ui, sans-serif; }
html { background: #fff; color: #1f1f1f; }
h2 { margin-top: 2em; border-bottom: 1px solid #ccc; font-size: 1.25em; }
h3 { margin: 1.8em 0 0.2em; font-size: 1.05em; }
img { display: block; max-width: 100%; margin: 1em auto; }
div { overflow-x: auto; }
table { margin: 0.8em 0; border-collapse: collapse; font-size: 12px; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 7px; text-align: left; vertical-align: top; }
th { border-bottom: 1px solid #666; }
tr:nth-child(even) { background: #f4f6f8; }
.short { white-space: nowrap; }
.yes, .no, .in-part { color: #7a5a00; font-weight: 600; }
.yes { color: #00704f; }
.no { color: #b34700; }
"""
# Longer cells are sentences, and may wrap.
_SHORT = 26


@dataclass(frozen=True)
class Exhibit:
    """A figure, a table or both. `for_reading` stands in for the table in LaTeX and in the report."""

    name: str
    section: str
    title: str
    caption: str
    figure: Figure | None = None
    table: pd.DataFrame | None = None
    for_reading: pd.DataFrame | None = None

    @property
    def shown(self) -> pd.DataFrame | None:
        return self.table if self.for_reading is None else self.for_reading


def _texts(table: pd.DataFrame) -> list[list[str]]:
    def text(cell: object) -> str:
        return "" if pd.isna(cell) else f"{cell:.4g}" if isinstance(cell, float) else str(cell).replace("_|_", "⊥")

    return [list(map(text, row)) for row in (table.columns, *table.astype(object).to_numpy())]


def _latex(table: pd.DataFrame) -> str:
    rows = _texts(table)
    columns = "".join("l" if max(map(len, column)) < 50 else r"p{0.36\linewidth}" for column in zip(*rows, strict=True))
    heading, *body = (" & ".join(map(latex_text, row)) + r" \\" for row in rows)
    return "\n".join(
        [rf"\begin{{tabular}}{{{columns}}}", r"\hline", heading, r"\hline", *body, r"\hline", r"\end{tabular}", ""]
    )


def _html_table(table: pd.DataFrame) -> str:
    def cell(text: str) -> str:
        kind = text.replace(" ", "-") if text in ("yes", "no", "in part") else ""
        return f'<td class="{kind} {"short" * (len(text) < _SHORT)}">{html.escape(text)}</td>'

    heading, *rows = _texts(table)
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>\n" for row in rows)
    return f"<div><table><tr>{''.join(f'<th>{html.escape(name)}</th>' for name in heading)}</tr>\n{body}</table></div>"


def _written(exhibit: Exhibit, folder: Path) -> str:
    """Writes its files, and gives its part of the report."""
    parts = [f'<h3 id="{exhibit.name}">{html.escape(exhibit.title)}</h3>', f"<p>{html.escape(exhibit.caption)}</p>"]
    if exhibit.figure is not None:
        for kind in ("png", "pdf", "svg"):
            exhibit.figure.savefig(stream := io.BytesIO(), format=kind)
            write_atomically(folder / f"{exhibit.name}.{kind}", stream.getvalue())
        picture, width = base64.b64encode(stream.getvalue()).decode(), round(115 * exhibit.figure.get_figwidth())
        parts.append(f'<img alt="{exhibit.title}" width="{width}" src="data:image/svg+xml;base64,{picture}">')
    if exhibit.table is not None and exhibit.shown is not None:
        wb.save(exhibit.table, folder / f"{exhibit.name}.csv")
        write_atomically(folder / f"{exhibit.name}.tex", _latex(exhibit.shown).encode())
        parts.append(_html_table(exhibit.shown))
    return "\n".join(parts)


def write_report(folder: Path, exhibits: list[Exhibit], preface: list[str]) -> Path:
    parts = ["<h1>Two papers on probabilistic circuits, reproduced</h1>"]
    parts += [f"<p>{html.escape(text)}</p>" for text in preface]
    for section in dict.fromkeys(exhibit.section for exhibit in exhibits):
        parts += [f"<h2>{html.escape(section)}</h2>", *(_written(e, folder) for e in exhibits if e.section == section)]
    head = '<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>Reproduction report</title>'
    head += f"<style>{_STYLE}</style>"
    write_atomically(report := folder / "report.html", "\n".join([head, *parts, "</html>"]).encode())
    return report
