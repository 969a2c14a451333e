"""The kernel's folders as the Open and Save dialogs see them, and files that arrive from the browser."""

import tempfile
from pathlib import Path
from typing import Any

from workbench.engine.errors import LimitError, WorkbenchError
from workbench.files.formats import MODEL_EXTENSIONS
from workbench.files.source import MAX_BYTES, extension_of
from workbench.files.tables.reading import TABLE_EXTENSIONS

MAX_LISTED = 2000


def kind_of(path: Path) -> str | None:
    """What a file is likely to hold, going by its extension."""
    suffix = extension_of(path)
    if suffix in TABLE_EXTENSIONS:
        return "table"
    return {".vtree": "vtree", ".json": "saved work"}.get(suffix, "circuit" if suffix in MODEL_EXTENSIONS else None)


def resolve(path: str, folder: str = ".") -> Path:
    try:
        return (Path(folder) / Path(path.strip().strip("\"'")).expanduser()).resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise WorkbenchError(f"{path!r} is not a usable path: {error}. Check its spelling.") from None


def list_folder(folder: Path) -> dict[str, Any]:
    """The sub-folders and the files that can be opened."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__"))]
        kinds = {path.name: "folder" if path.is_dir() else kind_of(path) for path in paths}
    except OSError as error:
        raise WorkbenchError(f"Cannot list {folder}: {error.strerror}. Choose another folder.") from None
    entries = [{"name": name, "kind": kind} for name, kind in kinds.items() if kind]
    entries.sort(key=lambda entry: (entry["kind"] != "folder", entry["name"].casefold()))
    return {"folder": str(folder), "entries": entries[:MAX_LISTED], "more": len(entries[MAX_LISTED:])}


class Uploads:
    """Files come in pieces, as one large message would drop the connection. They last as long as this object."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def holds(self, path: Path) -> bool:
        return self._folder is not None and path.parent == Path(self._folder.name).resolve()

    def forget(self, paths: list[Path]) -> None:
        """Once they are open, so that a later circuit does not find an earlier one's vtree beside it."""
        for path in filter(self.holds, paths):
            path.unlink(missing_ok=True)

    def receive(self, name: str, offset: int, piece: bytes) -> Path:
        if offset + len(piece) > MAX_BYTES:
            raise LimitError(f"{name} holds more than the limit of {MAX_BYTES / 1e9:g} GB. Use a part of it.")
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="workbench-uploads-")
        path = Path(self._folder.name).resolve() / Path(name).name
        try:
            with path.open("ab" if offset else "wb") as stream:
                if stream.tell() != offset:
                    raise WorkbenchError(f"A piece of {name} was lost on the way. Upload it again.")
                stream.write(piece)
        except OSError as error:
            raise WorkbenchError(f"Cannot keep {name} ({error.strerror}). Open it by its path instead.") from None
        return path

    def clear(self) -> None:
        if self._folder is not None:
            self._folder.cleanup()
            self._folder = None
