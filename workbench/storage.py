"""`load` and `save`, which reach across files, drawings and the screen."""

import io
from typing import Any

import pandas as pd

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import WorkbenchError, check_choice, shorten
from workbench.engine.graph.vtree import Vtree
from workbench.engine.tables.encoding import as_frame
from workbench.engine.tables.frames import in_pandas
from workbench.engine.training.records import Run
from workbench.files.formats import DIALECTS, write_file, write_model
from workbench.files.source import PathLike, as_path, extension_of
from workbench.files.tables.writing import WRITTEN_EXTENSIONS, table_bytes
from workbench.views.draw import draw
from workbench.views.drawing import PICTURE_EXTENSIONS, Drawing
from workbench.workspace.document import Document
from workbench.workspace.storage.documents import read_file, write_document
from workbench.workspace.workspace import Workspace

_FIGURE_EXTENSIONS = (".svg", ".pdf", ".png")
_PAGE_EXTENSIONS = (".html", ".htm")


def load(path: PathLike, *, vtree: PathLike | Vtree | None = None, encoding: str | None = None) -> Any:
    """A circuit, a vtree or a saved `Workbench`, by the file's extension. It may be gzipped.

    Where a format numbers its variables, number k is called Xk. Without `vtree`, a circuit takes the one beside it,
    or else one is inferred. `encoding` is for a file that is not Unicode, such as "cp1251".
    """
    found = read_file(path, vtree, encoding)
    if isinstance(found, Document):
        from workbench.panels.screen import Workbench

        return Workbench._on(found)
    return found


def save(subject: Any, path: PathLike, *, dialect: str | None = None) -> None:
    """Write a circuit, vtree, `Workbench`, run, table, drawing or plot in the format that the extension names.

    ".json" keeps everything; another format warns of what it loses. A run gives its history as a table, and
    otherwise its circuit. A failure leaves any older file as it was.

    A workbench as ".html" is a page to hand out. It needs no kernel or network, and holds no rows of the data.

    A ".psdd" file is written for LearnPSDD and Juice, or with `dialect="cpp"` for the C++ psdd package. A ".dnf"
    file is written for the SDD package, or with `dialect="juice"` for Juice.
    """
    target = as_path(path)
    extension = extension_of(target)
    if dialect is not None:
        if extension not in DIALECTS:
            raise WorkbenchError(f"Only {' and '.join(DIALECTS)} have dialects. Leave out dialect= for {target.name}.")
        check_choice("dialect", dialect, DIALECTS[extension])
    if isinstance(subject, Run):
        subject = subject.history if extension in WRITTEN_EXTENSIONS else subject.circuit
    if extension in _PAGE_EXTENSIONS and isinstance(workspace := getattr(subject, "_workspace", subject), Workspace):
        from workbench.panels.handout.page import handout_html

        return write_file(target, handout_html(workspace))
    subject = getattr(subject, "_document", subject)
    if isinstance(subject, Circuit | Vtree) and extension in PICTURE_EXTENSIONS:
        subject = draw(subject)
    if isinstance(subject, Drawing):
        subject.save(target)
    elif isinstance(subject, Document):
        write_document(subject, target)
    elif isinstance(subject, Circuit | Vtree):
        write_model(subject, target, dialect)
    elif hasattr(subject, "savefig"):
        check_choice(f"The extension of {target.name!r}", extension, _FIGURE_EXTENSIONS)
        subject.savefig(picture := io.BytesIO(), format=extension[1:])
        write_file(target, picture.getvalue())
    elif isinstance(subject := in_pandas(subject), pd.DataFrame):
        check_choice(f"The extension of {target.name!r}", extension, WRITTEN_EXTENSIONS)
        write_file(target, table_bytes(as_frame(subject), extension))
    else:
        raise WorkbenchError(
            "save takes a circuit, vtree, workbench, run, table, drawing or plot, and then a path, not "
            f"{shorten(repr(subject))}."
        )
    return None
