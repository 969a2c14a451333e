"""Opening a user's file, gzipped or not, and wording what is wrong with it."""

import contextlib
import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from workbench.engine.errors import LimitError, Note, Remedy, WorkbenchError, shorten, suggestion, warn

MAX_BYTES = 10**9
# A line is split into fields all at once, which takes some twenty times its length in memory.
MAX_LINE = 20_000_000
_GZIP_MAGIC = b"\x1f\x8b"
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_NOT_TEXT = re.compile("[\x00-\x08]")
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_PAGES = "give encoding=, such as cp1250 (Central European), cp1251 (Cyrillic) or gbk (Chinese)"

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise WorkbenchError(f"Expected the path of a file, not {shorten(repr(path))}.")
    return Path(os.path.expanduser(path))


def without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def extension_of(path: Path) -> str:
    return without_gz(path).suffix.lower()


class Source:
    """A file that exists. `extension` and `stem` look past a final `.gz`."""

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        self.path, self.encoding = as_path(path), encoding
        if not os.path.isfile(self.path):
            raise _absent(self.path)
        self.stem, self.extension = without_gz(self.path).stem, extension_of(self.path)

    def error(self, problem: str, line: int | None = None) -> WorkbenchError:
        return WorkbenchError(self.located(problem, line))

    def doubt(self, problem: str, line: int | None = None) -> WorkbenchError:
        """An error that one of `read_table`'s options may settle."""
        return WorkbenchError(Note(self.located(problem, line), remedy=Remedy.TABLE_OPTIONS))

    def caution(self, problem: str, line: int | None = None, kind: str = "warning") -> None:
        warn(Note(self.located(problem, line), kind, Remedy.TABLE_OPTIONS))

    def located(self, problem: str, line: int | None = None) -> str:
        return f"{self.path.name}{'' if line is None else f', line {line}'}: {problem}"

    def too_large(self, what: str, line: int | None = None) -> LimitError:
        return LimitError(self.located(f"it holds more than the limit of {what}. Use a part of it.", line))

    @contextlib.contextmanager
    def blamed(self, line: int | None = None) -> Iterator[None]:
        """Errors from the engine get this file's name."""
        try:
            yield
        except MemoryError:
            raise LimitError(self.located("there is not enough memory to read it. Use a part of it.")) from None
        except WorkbenchError as error:
            if str(error).startswith(self.path.name):
                raise
            raise type(error)(self.located(str(error), line)) from None

    def content(self, most: int | None = None) -> bytes:
        """The bytes after decompression, or the first few. Their number is checked before they are kept."""
        try:
            with self.path.open("rb") as raw:
                stream: io.BufferedIOBase = gzip.GzipFile(fileobj=raw) if raw.peek()[:2] == _GZIP_MAGIC else raw
                if most is None:
                    stream.seek(MAX_BYTES)
                    if stream.read(1):
                        raise self.too_large(f"{MAX_BYTES / 1e9:g} GB")
                    stream.seek(0)
                return stream.read(most)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise self.error(f"its gzip data is damaged ({error}). Get a fresh copy.") from None
        except OSError as error:
            raise self.error(f"it cannot be read ({error.strerror}). Check its permissions.") from None

    def text(self) -> str:
        """Unicode unless an encoding was given. Anything else is read as Windows-1252, with a warning."""
        if _PICKLE.match(self.content(2)):
            raise self.error("it is a Python pickle, which could run code, so it is not opened. Export it as text.", 1)
        content = self.content()
        try:
            # The standard library tells the forms of Unicode apart for any text, not only for JSON.
            text, is_assumed = content.decode(self.encoding or json.detect_encoding(content)), False
        except (LookupError, TypeError):
            raise self.doubt(f"there is no text encoding {shorten(repr(self.encoding))}. Try 'utf-8'.") from None
        except UnicodeError:
            text, is_assumed = content.decode("cp1252", "replace"), True
        if is_assumed and (self.encoding or "\N{REPLACEMENT CHARACTER}" in text):
            raise self.doubt(f"it is not {self.encoding or 'Unicode or Windows-1252'}. Save as UTF-8, or {_PAGES}.")
        if odd := _NOT_TEXT.search(text):
            line = text.count("\n", 0, odd.start()) + 1
            raise self.doubt("this is not text. Check the file's type, save it as UTF-8, or give encoding=.", line)
        if is_assumed and (word := re.search(r"\w{0,20}[^\x00-\x7f]+\w*", text)):
            problem = f"it is not Unicode, and is read as Windows-1252 (cp1252), which gives {shorten(word[0], 30)!r}"
            self.caution(f"{problem}. If that is wrong, {_PAGES}.")
        return text.lstrip("\ufeff").rstrip("\x1a")

    def lines(self, text: str) -> Iterator[str]:
        """With their endings, and without a second copy of the text."""
        for match in _LINE.finditer(text):
            if match.end() - match.start() > MAX_LINE:
                raise self.too_large(f"{MAX_LINE:,} characters in a line", text.count("\n", 0, match.start()) + 1)
            yield match[0]


def _absent(path: Path) -> WorkbenchError:
    if os.path.isdir(path):
        return WorkbenchError(f"{path} is a folder. Name a file in it.")
    hint = suggestion(path.name, next(os.walk(path.parent), ("", [], []))[2])
    return WorkbenchError(f"There is no file {path.absolute()}.{hint or ' Check the path.'}")
