"""The errors and warnings that users meet, and help with wording them."""

import contextlib
import difflib
import enum
import numbers
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path

_PACKAGE = str(Path(__file__).parent.parent)
_COLLECTED: ContextVar[list[str] | None] = ContextVar("collected warnings", default=None)


class Remedy(enum.StrEnum):
    """A cure that a program can offer."""

    REBUILD = "rebuild"
    RESTARTS = "restarts"
    EXACT_METHOD = "exact method"
    MORE_STEPS = "more steps"
    BINS = "bins"
    TABLE_OPTIONS = "table options"


class Note(str):
    """Words for the user, and fields for a program: what `kind` of thing they report, and any `remedy`."""

    kind: str
    remedy: Remedy | None

    def __new__(cls, text: str, kind: str = "error", remedy: Remedy | None = None) -> "Note":
        note = super().__new__(cls, text)
        note.kind, note.remedy = kind, remedy
        return note


class WorkbenchError(ValueError):
    """Something the user can put right. The message names the culprit and the remedy."""

    @property
    def note(self) -> Note:
        """The message. Raise the error with a `Note` to give it a remedy."""
        return self.args[0] if self.args and isinstance(self.args[0], Note) else Note(str(self))


class StructureError(WorkbenchError):
    """The circuit lacks a property that the request needs."""


class LimitError(WorkbenchError):
    """The request is beyond a stated limit or budget."""


class WorkbenchWarning(UserWarning):
    """A result that stands, with something the user should know about it."""


@contextlib.contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """This thread's warnings go into the list instead. `warnings.catch_warnings` would take every thread's."""
    token = _COLLECTED.set(messages := list[str]())
    try:
        yield messages
    finally:
        _COLLECTED.reset(token)


def warn(message: str) -> None:
    """Warn, pointing at the user's own line."""
    import inspect

    if (collected := _COLLECTED.get()) is not None:
        collected.append(message)
        return
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, WorkbenchWarning, stacklevel=level)


def shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def listing(items: Iterable[object], most: int = 12) -> str:
    """`a, b, c`, cut short with a count when there are many."""
    words = [shorten(str(item)) for item in items]
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def repeats(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def suggestion(word: object, known: Iterable[object]) -> str:
    """` Did you mean 'x'?` for the nearest known word, or nothing if none is near. Numbers are not misspelt."""
    if str(word).removeprefix("-").replace(".", "", 1).isdigit():
        return ""
    by_folded = {str(item).casefold(): str(item) for item in known}
    near = difflib.get_close_matches(str(word).casefold()[:200], by_folded, n=1, cutoff=0.5)
    return f" Did you mean {by_folded[near[0]]!r}?" if near else ""


def _given(value: object) -> str:
    """A refused value in words. A blank field arrives as None, and a percentage with rounding error in it."""
    if value is None:
        return "missing"
    return shorten(repr(float(f"{value:.15g}") if isinstance(value, float) else value))


def check_choice(option: str, value: object, choices: Iterable[str]) -> None:
    known = list(choices)
    if not isinstance(value, str) or value not in known:
        raise WorkbenchError(f"{option} is {_given(value)}; choose one of {listing(known)}.{suggestion(value, known)}")


def check_flag(name: str, value: object) -> bool:
    if value not in (True, False):
        raise WorkbenchError(f"{name} is {_given(value)}; give True or False.")
    return bool(value)


def check_whole(option: str, value: object, *, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise WorkbenchError(f"{option} is {_given(value)}; give a whole number, {least} or more.")
    return int(value)


def check_number(option: str, value: object, *, positive: bool = False) -> float:
    """A finite number that is not negative, nor zero if `positive`."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        in_range = not value < 0 and value < 1e300
        if in_range and not (positive and value == 0):
            return float(value)
    wanted = "above 0" if positive else "0 or more"
    raise WorkbenchError(f"{option} is {_given(value)}; give a finite number, {wanted}.")
