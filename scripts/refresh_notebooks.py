"""Runs the course, and keeps the outputs that a git host can show: text, tables and PNG, but no widgets.

A cell tagged `try` keeps no output, since that would answer what the student is asked to predict.

Usage: ./run python scripts/refresh_notebooks.py [NOTEBOOK ...]
"""

import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

_LEFT_OUT = ("application/vnd.jupyter.widget-view+json", "image/svg+xml")


def refresh(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        settings = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
        NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}, **settings).execute()
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        if "try" in cell.metadata.get("tags", ()):
            cell.outputs, cell.execution_count = [], None
        # Progress bars and warnings name files of the computer that ran them.
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        for output in cell.outputs:
            for kind in _LEFT_OUT:
                output.get("data", {}).pop(kind, None)
    notebook.metadata.pop("language_info", None)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for name in sys.argv[1:] or sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb")):
        refresh(Path(name))
