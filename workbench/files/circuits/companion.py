"""The `.vtree` file that goes with a `.psdd` or `.sdd`: when it may be replaced, and saving the two as one."""

import contextlib
import hashlib
import json
import os
from pathlib import Path
from typing import NamedTuple

from workbench.atomic import write_atomically
from workbench.engine.errors import Note, WorkbenchError, listing
from workbench.files.circuits.vtree import read_vtree
from workbench.files.circuits.writing import SIGNATURE, Written, is_ours
from workbench.files.source import Source, extension_of, without_gz

# The kind of a warning that tells no more than that the file was replaced.
REPLACED = "replaced"


class Companion(NamedTuple):
    """What to do about the vtree. With no `content`, its file is left as it is."""

    content: bytes | None = None
    warning: str = ""


def companion_of(path: Path) -> Path:
    return without_gz(path).with_suffix(".vtree")


def companion_for(path: Path, vtree: Written) -> Companion:
    """The user did not name the vtree's file, so only that of the circuit being replaced goes without a word."""
    target, others = companion_of(path), _users(path)
    present = next(filter(os.path.lexists, _spellings(target)), None)
    if present and _holds(present, vtree):
        return Companion()
    # Without any vtree file, a PSDD still shows its own.
    sharing = [o for o in others if companion_of(o) == target and (present or extension_of(o) == ".sdd")]
    if sharing or (present and not (os.path.isfile(present) and is_ours(Source(present)))):
        reason = f"{(present or target).name} belongs to another file"
        reason += f" ({listing(other.name for other in sharing)})" if sharing else " or program"
        if extension_of(path) == ".sdd":
            raise WorkbenchError(f"An SDD needs its vtree, and {reason}. Choose another name.")
        return Companion(
            warning=f"The vtree of {path.name} is not saved, because {reason}. The workbench does not need it, but "
            "other programs do: for them, choose another name."
        )
    heading = f"{SIGNATURE}\nc the vtree of {json.dumps(path.name)}\n".encode()
    content = heading + "\n".join([*vtree.lines[1:], ""]).encode()
    if not present or (not others and os.path.isfile(path) and Source(present).content(len(heading)) == heading):
        return Companion(content)
    replaced = f"Saving {path.name} puts its vtree in {target.name}, in place of a different one."
    if others:
        return Companion(content, f"{replaced} {listing((other.name for other in others), 4)} may need that.")
    return Companion(content, Note(f"{replaced} Another file may need that.", REPLACED))


def orphan_warning(path: Path, vtree: Written) -> str:
    """What to say when the user names a vtree's file that an SDD cannot be read without."""
    needing = [other.name for other in _users(path) if extension_of(other) == ".sdd" and companion_of(other) == path]
    if not needing or not os.path.isfile(path) or _holds(path, vtree):
        return ""
    return f"{path.name} gets a different vtree, so {listing(needing)} no longer goes with it. Save that again too."


def _spellings(vtree: Path) -> tuple[Path, Path]:
    return vtree, vtree.with_name(vtree.name + ".gz")


def _holds(path: Path, vtree: Written) -> bool:
    try:
        return read_vtree(Source(path)) == vtree.subject
    except WorkbenchError:
        return False


def _users(path: Path) -> list[Path]:
    """Other circuits that may need this file's vtree: of the same name or, with none of their own, of a longer one."""
    target = companion_of(path)
    try:
        names = sorted(name for name in os.listdir(path.parent) if name.startswith(f"{target.stem}."))
    except OSError:
        return []
    return [
        other
        for other in map(path.with_name, names)
        if extension_of(other) in (".sdd", ".psdd")
        and other != path
        and (companion_of(other) == target or not any(map(os.path.isfile, _spellings(companion_of(other)))))
    ]


def write_together(path: Path, content: bytes, vtree: bytes) -> None:
    """Two files cannot be replaced in one step, so a hidden note first says what the second will be.

    An error or an interrupt puts the older circuit back. If the process dies, `finish_saving` goes on from the note.
    """
    companion, note, older = companion_of(path), _note_of(path), _bytes_of(path)
    plan = {"circuit": path.name, "after": _digest(content), "before": _digest(_bytes_of(companion))}
    try:
        write_atomically(note, json.dumps({**plan, "vtree": vtree.decode()}).encode(), called=path)
        write_atomically(path, content)
        write_atomically(companion, vtree)
    except BaseException:
        with contextlib.suppress(OSError, WorkbenchError):
            if _bytes_of(companion) != vtree and _bytes_of(path) != older:
                path.resolve().unlink() if older is None else write_atomically(path, older)
            note.unlink()
        raise
    with contextlib.suppress(OSError):
        note.unlink()


def finish_saving(path: Path) -> None:
    """Give a circuit its vtree, if a save died between the two and neither file has changed since."""
    if extension_of(path) not in (".sdd", ".psdd", ".vtree") or not os.path.isfile(note := _note_of(path)):
        return
    companion = companion_of(path)
    try:
        plan = json.loads(note.read_bytes())
        circuit, vtree = path.with_name(plan["circuit"]), plan["vtree"].encode()
        if [_digest(_bytes_of(file)) for file in (circuit, companion)] != [plan["after"], plan["before"]]:
            return
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return
    try:
        write_atomically(companion, vtree)
    except WorkbenchError as error:
        raise WorkbenchError(f"Saving {circuit.name} was cut off, and cannot be finished here. {error}") from None
    with contextlib.suppress(OSError):
        note.unlink()


def _note_of(path: Path) -> Path:
    return path.with_name(f".{companion_of(path).stem}.saving")


def _bytes_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if os.path.isfile(path) else None
    except OSError as error:
        raise WorkbenchError(f"Cannot read {path} ({error.strerror}). Check its permissions.") from None


def _digest(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()
