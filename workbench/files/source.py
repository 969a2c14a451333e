"""Opening a user's file, gzipped or not, and wording what is wrong with it."""

import gzip
import io
import os
import zlib
from pathlib import Path

from workbench.engine.errors import LimitError, WorkbenchError, shorten, suggestion

MAX_BYTES = 10**9
_GZIP_MAGIC = b"\x1f\x8b"

PathLike = str | os.PathLike[str]


class Source:
    """A file that exists. `extension` and `stem` look past a final `.gz`."""

    def __init__(self, path: PathLike) -> None:
        if not isinstance(path, str | os.PathLike):
            raise WorkbenchError(f"Expected the path of a file, not {shorten(repr(path))}.")
        self.path = Path(os.path.expanduser(path))
        if not os.path.isfile(self.path):
            raise _absent(self.path)
        plain = self.path.with_suffix("") if self.path.suffix.lower() == ".gz" else self.path
        self.stem, self.extension = plain.stem, plain.suffix.lower()

    def error(self, problem: str, line: int | None = None) -> WorkbenchError:
        return WorkbenchError(self.located(problem, line))

    def located(self, problem: str, line: int | None = None) -> str:
        return f"{self.path.name}{'' if line is None else f', line {line}'}: {problem}"

    def content(self) -> bytes:
        """The bytes after decompression. Their number is checked before any are kept."""
        try:
            with self.path.open("rb") as raw:
                stream: io.BufferedIOBase = gzip.GzipFile(fileobj=raw) if raw.peek()[:2] == _GZIP_MAGIC else raw
                stream.seek(MAX_BYTES)
                if stream.read(1):
                    raise LimitError(
                        self.located(f"it holds more than the limit of {MAX_BYTES / 1e9:g} GB. Use a part of it.")
                    )
                stream.seek(0)
                return stream.read()
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise self.error(f"its gzip data is damaged ({error}). Get a fresh copy.") from None
        except OSError as error:
            raise self.error(f"it cannot be read ({error.strerror}). Check its permissions.") from None

    def text(self) -> str:
        content = self.content()
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            position = error.start
        else:
            position = content.find(b"\0")
            if position < 0:
                return text
        line = content.count(b"\n", 0, position) + 1
        raise self.error("this is not UTF-8 text. Check the file's type, or save it as UTF-8.", line)


def _absent(path: Path) -> WorkbenchError:
    if os.path.isdir(path):
        return WorkbenchError(f"{path} is a folder. Name a file in it.")
    try:
        hint = suggestion(path.name, os.listdir(path.parent))
    except (OSError, ValueError):
        hint = ""
    return WorkbenchError(f"There is no file {path.absolute()}.{hint or ' Check the path.'}")
