"""Opening a user's file, gzipped or not, and wording what is wrong with it."""

import codecs
import contextlib
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from workbench.engine.errors import LimitError, Note, Remedy, WorkbenchError, shorten, suggestion

MAX_BYTES = 10**9
# A line is split into fields all at once, which takes some twenty times its length in memory.
MAX_LINE = 20_000_000
_GZIP_MAGIC = b"\x1f\x8b"
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_NOT_TEXT = re.compile("[\x00-\x08]")
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF32_BE: "utf-32", b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16"}

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise WorkbenchError(f"Expected the path of a file, not {shorten(repr(path))}.")
    return Path(os.path.expanduser(path))


def without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


class Source:
    """A file that exists. `extension` and `stem` look past a final `.gz`."""

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        self.path, self._encoding = as_path(path), encoding
        if not os.path.isfile(self.path):
            raise _absent(self.path)
        self.stem, self.extension = without_gz(self.path).stem, without_gz(self.path).suffix.lower()

    def error(self, problem: str, line: int | None = None) -> WorkbenchError:
        return WorkbenchError(self.located(problem, line))

    def doubt(self, problem: str, line: int | None = None) -> WorkbenchError:
        """An error that one of `read_table`'s options may settle."""
        return WorkbenchError(Note(self.located(problem, line), remedy=Remedy.TABLE_OPTIONS))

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
        """From UTF-8, UTF-16 or Windows-1252, unless an encoding was given."""
        if _PICKLE.match(self.content(2)):
            raise self.error("it is a Python pickle, which could run code, so it is not opened. Export it as text.", 1)
        content = self.content()
        try:
            text = content.decode(self._encoding or _unicode_encoding(content))
        except (LookupError, TypeError):
            raise self.error(f"there is no text encoding {shorten(repr(self._encoding))}. Try 'utf-8'.") from None
        except UnicodeError:
            guessable = not self._encoding and _unicode_encoding(content) == "utf-8"
            text = content.decode("cp1252", "replace") if guessable else "\N{REPLACEMENT CHARACTER}"
            if "\N{REPLACEMENT CHARACTER}" in text:
                raise self.doubt("its text cannot be decoded. Save it as UTF-8, or name its encoding=.") from None
        if odd := _NOT_TEXT.search(text):
            line = text.count("\n", 0, odd.start()) + 1
            raise self.error("this is not text. Check the file's type, or save it as UTF-8.", line)
        return text.lstrip("\ufeff").rstrip("\x1a")

    def lines(self, text: str) -> Iterator[str]:
        """With their endings, and without a second copy of the text."""
        for match in _LINE.finditer(text):
            if match.end() - match.start() > MAX_LINE:
                raise self.too_large(f"{MAX_LINE:,} characters in a line", text.count("\n", 0, match.start()) + 1)
            yield match[0]


def _unicode_encoding(content: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    evens, odds = (content[start:400:2].count(0) for start in (0, 1))
    if max(evens, odds) > len(content[:400]) / 4 and not min(evens, odds):
        return "utf-16-le" if odds else "utf-16-be"
    return "utf-8"


def _absent(path: Path) -> WorkbenchError:
    if os.path.isdir(path):
        return WorkbenchError(f"{path} is a folder. Name a file in it.")
    try:
        hint = suggestion(path.name, os.listdir(path.parent))
    except (OSError, ValueError):
        hint = ""
    return WorkbenchError(f"There is no file {path.absolute()}.{hint or ' Check the path.'}")
