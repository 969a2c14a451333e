"""Picks a reader or a writer by the file's extension, and says what a format loses."""

import functools
import gzip
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from workbench.atomic import write_atomically
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import check_choice, listing, warn
from workbench.engine.graph.vtree import Vtree
from workbench.engine.graph.weighted import is_distribution
from workbench.files.circuits import bif, dimacs, hugin, jpc, psdd, sdd, spflow, spn, uai, xml_networks
from workbench.files.circuits.companion import (
    Companion,
    companion_for,
    companion_of,
    finish_saving,
    orphan_warning,
    write_together,
)
from workbench.files.circuits.vtree import read_vtree, write_vtree
from workbench.files.circuits.writing import Written
from workbench.files.native import envelope
from workbench.files.native.circuits import circuit_json
from workbench.files.native.fields import Fields
from workbench.files.source import PathLike, Source, extension_of, without_gz


class Format(NamedTuple):
    read: Callable[[Source, Vtree | None], Circuit]
    write: Callable[[Circuit], Written]


CIRCUIT_FORMATS = {
    ".psdd": Format(psdd.read, psdd.write),
    ".sdd": Format(sdd.read, sdd.write),
    ".jpc": Format(jpc.read, jpc.write),
    ".spn": Format(spn.read, spn.write),
    ".spflow": Format(spflow.read, spflow.write),
    ".txt": Format(spflow.read, spflow.write),
    ".cnf": Format(dimacs.read, functools.partial(dimacs.write, form="cnf")),
    ".dnf": Format(dimacs.read, functools.partial(dimacs.write, form="dnf")),
    ".bif": Format(bif.read, bif.write),
    ".uai": Format(uai.read, uai.write),
    ".net": Format(hugin.read, hugin.write),
    ".xdsl": Format(xml_networks.read_xdsl, xml_networks.write_xdsl),
    ".xmlbif": Format(xml_networks.read_xmlbif, xml_networks.write_xmlbif),
    ".bifxml": Format(xml_networks.read_xmlbif, xml_networks.write_xmlbif),
}
# Where programs disagree, a writer for each. The first is the default.
DIALECTS: dict[str, dict[str, Callable[[Circuit], Written]]] = {
    ".psdd": {"learnpsdd": psdd.write, "cpp": functools.partial(psdd.write, with_false=True)},
    ".dnf": {"sdd": CIRCUIT_FORMATS[".dnf"].write, "juice": functools.partial(dimacs.write, form="dnf", called="dnf")},
}
MODEL_EXTENSIONS = (".json", *CIRCUIT_FORMATS, ".vtree")
# Text of these kinds can pass for a table of one column, or be split at its commas.
_OTHER_KINDS = {
    "a notebook": (".ipynb",),
    "a program": (".py", ".r", ".jl", ".js", ".sh", ".sql"),
    "a document": (".md", ".rst", ".tex", ".rtf", ".html", ".htm", ".xml", ".pdf", ".docx", ".pptx"),
    "a picture": (".svg", ".dot", ".gv", ".png", ".jpg", ".jpeg"),
    "a file of settings": (".toml", ".yaml", ".yml", ".ini"),
}
_JSON = re.compile(rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"[^"]*"\s*:')


def holds_model(source: Source) -> bool:
    """A `.txt` file may be an equation or a table."""
    return spflow.looks_like_spflow(source) if source.extension == ".txt" else source.extension in MODEL_EXTENSIONS


def check_is_table(source: Source, *, has_delimiter: bool) -> None:
    """Whoever names a delimiter means the text to be split, whatever the file is called."""
    if holds_model(source):
        raise source.error("it is not a table. Open it with load.")
    if has_delimiter:
        return
    for kind, extensions in _OTHER_KINDS.items():
        if source.extension in extensions:
            raise source.error(f"it is {kind}, not a table. Choose a CSV, Excel, ARFF or Parquet file.")
    if _JSON.match(source.content(200)):
        raise source.error("it is JSON, not a table. If it is saved work, end its name in .json.")


def read_model(
    path: PathLike, vtree: PathLike | Vtree | None = None, encoding: str | None = None
) -> Circuit | Vtree | Fields:
    source = Source(path, encoding)
    if source.extension not in MODEL_EXTENSIONS:
        raise source.error(
            f"load goes by the extension, and reads {listing(MODEL_EXTENSIONS)}. For a table, use read_table."
        )
    finish_saving(source.path)
    if vtree is not None and not isinstance(vtree, Vtree):
        given = read_model(vtree, None, encoding)
        if not isinstance(given, Vtree):
            raise Source(vtree).error("it is not a vtree. Give vtree= a .vtree file or a wb.Vtree.")
        vtree = given
    with source.blamed():
        if source.extension in CIRCUIT_FORMATS:
            return CIRCUIT_FORMATS[source.extension].read(source, vtree)
        found = read_vtree(source) if source.extension == ".vtree" else envelope.read(source)
        if vtree is None:
            return found
        if not isinstance(found, Circuit):
            raise source.error("it has its own vtree. Leave out vtree=, or load a circuit's file.")
        return found.with_vtree(vtree)


def write_file(path: Path, content: str | bytes) -> None:
    """Atomically, and gzipped if the name ends in `.gz`."""
    write_atomically(path, _stored(path, content))


def _stored(path: Path, content: str | bytes) -> bytes:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    return data if without_gz(path) == path else gzip.compress(data, 6, mtime=0)


def write_model(subject: Circuit | Vtree, path: Path, dialect: str | None = None) -> None:
    extension = extension_of(path)
    others = CIRCUIT_FORMATS if isinstance(subject, Circuit) else ()
    check_choice(f"The extension of {path.name!r}", extension, (".json", ".vtree", *others))
    if extension == ".json":
        body = {"vtree": str(subject)} if isinstance(subject, Vtree) else {"circuit": circuit_json(subject)}
        write_file(path, envelope.text_of(**body))
        return
    if isinstance(subject, Vtree) or extension == ".vtree":
        written = write_vtree(subject)
    else:
        subject.properties.require("decomposable", "smooth", purpose="Only a .json file holds such a circuit.")
        written = (DIALECTS[extension][dialect] if dialect else CIRCUIT_FORMATS[extension].write)(subject)
    finish_saving(path)
    companion = companion_for(path, written.vtree) if written.vtree else Companion()
    # Said first, so that a caller who makes warnings errors keeps the old file.
    if written.losses:
        warn(
            f"{path.name} does not hold {'; nor '.join(written.losses)}. That is lost in this format. A .json file "
            "keeps everything."
        )
    if warning := orphan_warning(path, written) if extension == ".vtree" else companion.warning:
        warn(warning)
    content = _stored(path, "\n".join([*written.lines, ""]))
    if companion.content is None:
        write_atomically(path, content)
    else:
        write_together(path, content, companion.content)


def replaces_companion(circuit: Circuit, path: Path) -> bool:
    """Whether writing the circuit would also put another vtree in a file that exists."""
    form, companion = CIRCUIT_FORMATS.get(extension_of(path)), companion_of(path)
    if form is None or not companion.is_file() or not is_distribution(circuit):
        return False
    vtree = form.write(circuit).vtree
    return vtree is not None and companion_for(path, vtree).content is not None
