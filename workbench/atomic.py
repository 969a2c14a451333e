"""Writing a file whole or not at all. `views` and `files` both need it, and neither may import the other."""

import os
import shutil
import tempfile
from pathlib import Path

from workbench.engine.errors import WorkbenchError


def write_atomically(path: Path, content: bytes, *, called: Path | None = None) -> None:
    """A failure part-way leaves any older file as it was. Links are followed and permissions kept.

    An error names the file `called`, if this one is only a step towards it.
    """
    target = Path(os.path.realpath(os.path.expanduser(path)))
    try:
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=target.parent) as scratch:
            partial = Path(scratch) / target.name
            with partial.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
    except OSError as error:
        raise WorkbenchError(
            f"Cannot write {called or path} ({error.strerror}). Choose a folder that exists and that you can write to."
        ) from None
