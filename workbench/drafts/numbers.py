"""Numeric variables as a drawing's text spells them: `age: numeric(20, 40, 80)` and `x.normal(0, 1)`."""

import contextlib
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.engine.circuits.circuit import Numeric
from workbench.engine.errors import WorkbenchError, check_choice, shorten
from workbench.engine.tables.pieces import Piece, Pieces
from workbench.engine.tables.shapes import SHAPES

_FORMS = {
    "normal": "normal(mean, standard deviation), with a deviation above 0",
    "interval": "interval(low, high), with low below high",
    "point": "point(number)",
    "tail": "tail(edge, extreme)",
}


def number_text(number: float) -> str:
    return repr(number).removesuffix(".0")


class Call(NamedTuple):
    """A piece as it is written. Two more numbers cut a normal or a tail to a range. A whole range includes its top."""

    kind: str
    numbers: tuple[float, ...]

    def __str__(self) -> str:
        return f"{self.kind}({', '.join(map(number_text, self.numbers))})"

    def piece(self, whole: bool) -> Piece:
        check_choice("A piece", self.kind, _FORMS)
        with contextlib.suppress(WorkbenchError):
            match self.kind, self.numbers:
                case "point", [at]:
                    return Piece.point(at, whole)
                case "interval", [low, high]:
                    return Piece.interval(low, high + whole, whole)
                case "normal", [mean, deviation]:
                    return Piece.normal(mean, deviation, whole)
                case "normal", [mean, deviation, low, high]:
                    return replace(Piece.normal(mean, deviation, whole), low=low, high=high + whole)
                case "tail", [edge, extreme]:
                    return Piece.tail(edge, extreme, whole)
                case "tail", [centre, scale, low, high]:
                    return Piece("tail", low, high + whole, centre, scale, whole)
        ends = " Its ends must be whole numbers." * (whole and self.kind != "normal")
        raise WorkbenchError(f"{shorten(str(self))} is not a density. Write {_FORMS[self.kind]}.{ends}")

    @staticmethod
    def of(piece: Piece) -> "Call":
        """The shortest that gives the same piece back."""
        ends = piece.low, piece.high - piece.whole
        if piece.kind not in SHAPES:
            return Call("point", ends[:1]) if ends[0] == ends[1] else Call("interval", ends)
        if piece.kind == "normal":
            mean = piece.centre - 0.5 * piece.whole
            exact = Call("normal", (mean, piece.scale, *ends))
            short = [(_rounded(mean), piece.scale), (mean, piece.scale)]
        else:
            extreme = piece.centre + SHAPES["tail"].shoulder * (piece.scale if piece.high == math.inf else -piece.scale)
            exact = Call("tail", (piece.centre, piece.scale, *ends))
            short = [(piece.centre, _rounded(extreme)), (piece.centre, extreme)]
        for numbers in short:
            with contextlib.suppress(WorkbenchError):
                if (call := Call(piece.kind, numbers)).piece(piece.whole) == piece:
                    return call
        return exact


def _rounded(number: float) -> float:
    return float(f"{number:.12g}")


def is_gaussian(value: object) -> bool:
    """Whether it is a normal piece that is not cut to a range."""
    return isinstance(value, Piece) and value.kind == "normal" and math.isinf(value.low) and math.isinf(value.high)


def undeclared_order(piece: Piece) -> tuple[float, ...]:
    """That of the pieces which a text uses without declaring them."""
    return piece.centre, piece.scale, piece.low, piece.high


def declared(name: str, items: Sequence[float | Call], whole: bool) -> Numeric:
    """Edges and points are as `Numeric` takes them. Among other pieces, each run of edges stays where it is written."""
    edges, calls = [item for item in items if isinstance(item, float)], [c for c in items if isinstance(c, Call)]
    if not calls or (edges and all(call.kind == "point" for call in calls)):
        return Numeric(name, edges, points=[call.piece(whole).low for call in calls], whole=whole)
    pieces: list[Piece] = []
    for are_calls, run in itertools.groupby(items, lambda item: isinstance(item, Call)):
        if are_calls:
            pieces += (call.piece(whole) for call in run if isinstance(call, Call))
        else:
            pieces += declared(name, list(run), whole).pieces or ()
    return Numeric.of(name, pieces)


def _spellings(pieces: Pieces) -> Iterator[list[float | Call]]:
    """With edges: all of them first, and then run by run. Either may stand for other pieces."""

    def edges(run: list[Piece]) -> list[float]:
        return [*(piece.low for piece in run), *(piece.high - piece.whole for piece in run[-1:])]

    intervals = [piece for piece in pieces if piece.kind == "interval"]
    yield [*edges(intervals), *(Call.of(piece) for piece in pieces if piece.kind != "interval")]
    runs = itertools.groupby(pieces, lambda piece: piece.kind == "interval")
    yield [item for flat, run in runs for item in (edges(list(run)) if flat else map(Call.of, run))]


def declaration(pieces: Pieces, whole: bool) -> str:
    def is_right(items: list[float | Call]) -> bool:
        with contextlib.suppress(WorkbenchError):
            return declared("x", items, whole).pieces == pieces
        return False

    items = next(filter(is_right, _spellings(pieces)), map(Call.of, pieces))
    spelt = (str(item) if isinstance(item, Call) else number_text(item) for item in items)
    return f"{'whole' if whole else 'numeric'}({', '.join(spelt)})"
