"""Picks a writer by the file's extension, and says what the format loses."""

import functools
import gzip
from collections.abc import Callable
from pathlib import Path

from workbench.atomic import write_atomically
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import WorkbenchError, check_choice, warn
from workbench.engine.graph.vtree import Vtree
from workbench.files.circuits import bif, dimacs, jpc, psdd, sdd, spflow, spn, uai, vtree
from workbench.files.circuits.writing import Written, is_ours
from workbench.files.native import envelope
from workbench.files.native.circuits import circuit_json
from workbench.files.source import Source, without_gz

CIRCUIT_WRITERS: dict[str, Callable[[Circuit], Written]] = {
    ".psdd": psdd.write,
    ".sdd": sdd.write,
    ".jpc": jpc.write,
    ".spn": spn.write,
    ".spflow": spflow.write,
    ".txt": spflow.write,
    ".cnf": functools.partial(dimacs.write, form="cnf"),
    ".dnf": functools.partial(dimacs.write, form="dnf"),
    ".bif": bif.write,
    ".uai": uai.write,
}


def write_file(path: Path, content: str | bytes) -> None:
    """Atomically, and gzipped if the name ends in `.gz`."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    write_atomically(path, data if without_gz(path) == path else gzip.compress(data, 6, mtime=0))


def write_model(subject: Circuit | Vtree, path: Path) -> None:
    extension = without_gz(path).suffix.lower()
    others = CIRCUIT_WRITERS if isinstance(subject, Circuit) else ()
    check_choice(f"The extension of {path.name!r}", extension, (".json", ".vtree", *others))
    if extension == ".json":
        body = {"vtree": str(subject)} if isinstance(subject, Vtree) else {"circuit": circuit_json(subject)}
        write_file(path, envelope.text_of(**body))
        return
    if isinstance(subject, Vtree) or extension == ".vtree":
        written = vtree.write(subject)
    else:
        subject.properties.require("decomposable", "smooth", purpose="Only a .json file holds such a circuit.")
        written = CIRCUIT_WRITERS[extension](subject)
    companion = without_gz(path).with_suffix(".vtree")
    beside = written.vtree is not None and _may_replace(companion, written.vtree, path)
    if written.vtree is not None and not beside and extension == ".sdd":
        raise WorkbenchError(
            f"An SDD needs its vtree, and {companion.name} belongs to another file. Choose another name."
        )
    # Said first, so that a caller who makes warnings errors keeps the old file.
    if written.losses:
        warn(
            f"{path.name} does not hold {'; nor '.join(written.losses)}. That is lost in this format. A .json file "
            "keeps everything."
        )
    write_file(path, "\n".join([*written.lines, ""]))
    if written.vtree is not None and beside and not _is_same(companion, written.vtree):
        write_file(companion, "\n".join([*written.vtree.lines, ""]))


def _is_same(path: Path, written: Written) -> bool:
    try:
        return vtree.read_vtree(Source(path)) == written.subject
    except WorkbenchError:
        return False


def _may_replace(path: Path, written: Written, owner: Path) -> bool:
    """The user did not name the vtree's file, so it is overwritten only if it is ours and no other file needs it."""
    if not path.exists() or _is_same(path, written):
        return True
    others = {path.with_name(path.stem + ending) for ending in (".sdd", ".sdd.gz", ".psdd", ".psdd.gz")} - {owner}
    return is_ours(Source(path)) and not any(other.exists() for other in others)
