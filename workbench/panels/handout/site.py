"""Notebooks as a static site. They are run, and each workbench that they show is recorded."""

import base64
import html
import mimetypes
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import nbformat
from bs4 import BeautifulSoup
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbconvert import HTMLExporter
from pygments.formatters import HtmlFormatter

from workbench.engine.errors import WorkbenchError, listing, repeats
from workbench.files.formats import write_file
from workbench.panels.handout.page import page_html
from workbench.panels.handout.prose import first_heading, prose_html

_SETUP = "__import__('workbench.panels.handout.displays', fromlist=['register']).register()"
_TEMPLATE = """{% extends "classic/base.html.j2" %}
{% block output_group %}
{% if "try" in cell.metadata.get("tags", []) %}
<details><summary>Result</summary>{{ super() }}</details>
{% else %}{{ super() }}{% endif %}
{% endblock output_group %}"""


def build_site(notebooks: Sequence[Path], out: Path) -> Iterator[Path]:
    """Gives each page once it is written, and last the index. Each notebook is run in its own folder."""
    if repeated := repeats(["index", *(path.stem.lower() for path in notebooks)]):
        raise WorkbenchError(f"Two pages would be called {listing(repeated)}. Rename a notebook.")
    read = {path: _read(path) for path in notebooks}
    titles = {path.stem: _title(notebook) or path.stem for path, notebook in read.items()}
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WorkbenchError(f"Cannot put the site in {out} ({error.strerror}). Name another folder.") from None
    styles = HtmlFormatter().get_style_defs(".highlight")
    for path, notebook in read.items():
        _run(notebook, path)
        body = f'<nav><a href="index.html">All lessons</a></nav>{_body(notebook, path.parent, titles)}'
        write_file(page := out / f"{path.stem}.html", page_html(titles[path.stem], body, styles))
        yield page
    write_file(index := out / "index.html", page_html("Lessons", _contents(titles)))
    yield index


def _read(path: Path) -> Any:
    try:
        return nbformat.read(path, as_version=4)
    except OSError as error:
        raise WorkbenchError(f"Cannot read {path} ({error.strerror}).") from None
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise WorkbenchError(f"{path} is not a notebook. Give .ipynb files.") from None


def _title(notebook: Any) -> str:
    return first_heading("\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown"))


def _run(notebook: Any, path: Path) -> None:
    notebook.cells.insert(0, nbformat.v4.new_code_cell(_SETUP))
    settings: dict[str, Any] = {"kernel_name": "python3", "store_widget_state": False, "coalesce_streams": True}
    try:
        NotebookClient(notebook, resources={"metadata": {"path": str(path.parent)}}, timeout=None, **settings).execute()
    except CellExecutionError as error:
        raise WorkbenchError(f"A cell of {path.name} raised {error.ename}: {error.evalue}") from None
    notebook.cells = [cell for cell in notebook.cells[1:] if "solution" not in cell.metadata.get("tags", ())]
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        # Warnings name this computer's files, and an unanswered exercise only asks for its cell to be run again.
        unanswered = "answer = None" in cell.source
        cell.outputs = [output for output in cell.outputs if not unanswered and output.get("name") != "stderr"]
        for data in (output.get("data", {}) for output in cell.outputs):
            if "text/latex" in data:
                data.setdefault("text/html", prose_html(data.pop("text/latex")))


def _body(notebook: Any, folder: Path, titles: Mapping[str, str]) -> str:
    for cell in notebook.cells:
        for name, pictures in cell.get("attachments", {}).items():
            kind, content = next(iter(pictures.items()))
            cell.source = cell.source.replace(f"attachment:{name}", f"data:{kind};base64,{''.join(content.split())}")
    exporter = HTMLExporter(
        template_name="basic",
        raw_template=_TEMPLATE,
        filters={"markdown2html": lambda source: prose_html(source, markup=True)},
        exclude_input_prompt=True,
        exclude_output_prompt=True,
    )
    soup = BeautifulSoup(exporter.from_notebook_node(notebook)[0], "html.parser")
    for link in soup.select("a[href]"):
        address = urlsplit(str(link["href"]))
        target = Path(unquote(address.path))
        if address.scheme or address.netloc or not address.path:
            continue
        if target.suffix == ".ipynb" and target.stem in titles:
            link["href"] = address._replace(
                path=f"{quote(target.stem)}.html", fragment=address.fragment.lower()
            ).geturl()
        else:
            link.unwrap()  # It leads out of the site, to a file that readers lack.
    for image in soup.select("img[src]:not([src^='data:'])"):
        if (file := folder / unquote(str(image["src"]))).is_file():
            image["src"] = f"data:{mimetypes.guess_type(file)[0]};base64,{base64.b64encode(file.read_bytes()).decode()}"
    for fold in soup.select("details[open]"):
        del fold["open"]
    return str(soup)


def _contents(titles: Mapping[str, str]) -> str:
    items = "".join(f'<li><a href="{quote(name)}.html">{html.escape(title)}</a></li>' for name, title in titles.items())
    start = 0 if re.match(r"0+(?!\d)", next(iter(titles), "")) else 1
    return (
        '<div class="wb-prose"><h1>Lessons</h1><p>These pages need no installation and no network. Their code has '
        "been run already, and training is a replay. To run your own code, draw circuits or have your answers "
        f'marked, open the notebooks with <code>workbench lab</code>.</p><ol start="{start}">{items}</ol></div>'
    )
