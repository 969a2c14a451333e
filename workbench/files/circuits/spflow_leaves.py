"""The leaves of an SPFlow equation: Bernoulli, Categorical, Gaussian and Histogram."""

import bisect
import itertools
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from workbench.engine.circuits.circuit import Variable
from workbench.engine.errors import shorten
from workbench.engine.tables.pieces import Piece, Pieces
from workbench.engine.tables.values import MAX_VALUES
from workbench.files.circuits.writing import numbered_values
from workbench.files.source import Source

NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NEEDS = {
    "Bernoulli": "p= and probabilities from 0 to 1",
    "Categorical": "p= and probabilities from 0 to 1",
    "Gaussian": "mean= and a stdev= above 0",
    "Histogram": "rising breaks, and a density of 0 or more between each two",
}


@dataclass
class Histogram:
    breaks: list[float]
    densities: list[float]
    # SPFlow counts a discrete column in bins that its values begin and stand for, the last of width 1.
    counts_values: bool
    line: int = 0

    @property
    def area(self) -> float:
        return sum(map(lambda low, high, height: (high - low) * height, self.breaks, self.breaks[1:], self.densities))

    @property
    def is_off(self) -> bool:
        """Whether the area is further from 1 than printing four decimals would leave it."""
        return abs(self.area - 1) > 1e-3


# A list has the probabilities of 0, 1, ...
Leaf = list[float] | Piece | Histogram


def _numbers(text: str) -> list[float]:
    """Empty unless all are finite numbers."""
    words = text.strip().removeprefix("[").removesuffix("]").replace(",", " ").split()
    valid = all(re.fullmatch(rf"[-+]?{NUMBER}", word) and math.isfinite(float(word)) for word in words)
    return list(map(float, words)) if valid else []


def _histogram(lists: list[list[float]], line: int) -> Histogram | None:
    """Early releases write no third list, of the number that stands for each bin."""
    breaks, densities, *marks = lists
    if len(breaks) != len(densities) + 1 or breaks != sorted(breaks) or min(densities, default=-1) < 0:
        return None
    found = Histogram(breaks, densities, marks == [breaks[:-1]] and breaks[-1] - breaks[-2] == 1, line)
    return found if 0 < found.area < math.inf else None


def read_leaf(source: Source, line: int, token: re.Match[str]) -> Leaf:
    kind, parts = token["kind"], token["given"].split(";")
    if kind not in _NEEDS:
        raise source.error(f"leaves are Bernoulli, Categorical, Gaussian or Histogram, not {kind}.", line)
    if "..." in token["given"]:
        raise source.error("NumPy left out part of a list. Print it after np.set_printoptions(threshold=10**9).", line)
    named = {name.strip(): _numbers(given) for name, _, given in (part.partition("=") for part in parts)}
    if kind == "Histogram":
        if len(parts) in (2, 3) and (found := _histogram(list(map(_numbers, parts)), line)):
            return found
    elif kind == "Gaussian":
        mean, deviation = named.get("mean", []), named.get("stdev", [])
        if len(parts) == 2 and len(mean) == len(deviation) == 1 and deviation[0] > 0:
            return Piece.normal(mean[0], deviation[0])
    elif len(parts) == 1 and (chances := named.get("p")) and all(0 <= chance <= 1 for chance in chances):
        if kind == "Categorical":
            return chances
        if len(chances) == 1:
            return [1 - chances[0], chances[0]]
    raise source.error(f"{shorten(token[0])!r} needs {_NEEDS[kind]}. Correct it.", line)


def pooled(leaves: list[Leaf], most_edges: int) -> tuple[int | Pieces, Iterator[dict[int, float]]]:
    """One variable's size or pieces, and each of its leaves as weights by code.

    Histograms are cut at each other's breaks, so that their intervals are disjoint, unless that takes too many edges.
    """
    lists = [leaf for leaf in leaves if isinstance(leaf, list)]
    if len(lists) == len(leaves):
        return max(2, *map(len, lists)), (dict(enumerate(leaf)) for leaf in lists)
    histograms = [leaf for leaf in leaves if isinstance(leaf, Histogram)]
    cuts = sorted({cut for leaf in histograms for cut in leaf.breaks})
    has_normals = len(lists) + len(histograms) < len(leaves)
    whole = not has_normals and any(leaf.counts_values for leaf in histograms) and not any(cut % 1 for cut in cuts)
    if whole:
        cuts = sorted({*cuts, *map(float, range(max((len(leaf) + 1 for leaf in lists), default=0)))})
    if len(cuts) > MAX_VALUES // 2 or len(cuts) * len(histograms) > most_edges:
        cuts = []

    def masses(leaf: Leaf) -> dict[Piece, float]:
        if isinstance(leaf, Piece):
            return {leaf: 1.0}
        if isinstance(leaf, list):
            return {Piece.point(at, whole): chance for at, chance in enumerate(leaf)}
        found, area = {}, leaf.area
        for (low, high), height in zip(itertools.pairwise(leaf.breaks), leaf.densities, strict=True):
            inside = cuts[bisect.bisect_right(cuts, low) : bisect.bisect_left(cuts, high)]
            # Rounding can make two breaks equal.
            for start, end in itertools.pairwise([low, *inside, high] if low < high else ()):
                found[Piece.interval(start, end, whole)] = (end - start) * height / area
        return found

    spread = list(map(masses, leaves))
    pieces = Pieces(sorted(dict.fromkeys(itertools.chain(*spread)), key=lambda piece: (piece.low, piece.high)))
    codes = {piece: code for code, piece in enumerate(pieces)}
    return pieces, ({codes[piece]: mass for piece, mass in leaf.items()} for leaf in spread)


def has_leaves(variable: Variable) -> bool:
    """Whether it is numeric, and SPFlow has a leaf for each of its pieces."""
    return bool(variable.pieces) and all(
        piece.kind == "interval" or piece == Piece.normal(piece.centre, piece.scale) for piece in variable.pieces or ()
    )


def leaf_text(name: str, variable: Variable, codes: list[int], weights: list[float], *, numeric: bool) -> str | None:
    """A sum of one variable's indicators as one leaf, if it can be."""
    if not (numeric and variable.pieces):
        values = numbered_values(variable)
        chances = np.bincount([values[code] for code in codes], weights, len(values))
        return f"Categorical({name}|p={_listed(np.minimum(chances, 1.0))})"
    pieces = Pieces(variable.pieces[code] for code in codes)
    if any(piece.kind == "normal" for piece in pieces):
        text = f"Gaussian({name}|mean={decimal(pieces[0].centre)};stdev={decimal(pieces[0].scale)})"
        return text if len(pieces) == 1 else None
    breaks = np.unique([*pieces.lows, *pieces.highs, pieces.highs.max() - pieces.whole])
    densities = np.zeros(len(breaks) - 1)
    for piece, weight in zip(pieces, weights, strict=True):
        densities[slice(*np.searchsorted(breaks, [piece.low, piece.high]))] += weight / (piece.high - piece.low)
    marks = breaks[:-1] if pieces.whole else breaks[:-1] / 2 + breaks[1:] / 2
    return f"Histogram({name}|{_listed(breaks)};{_listed(densities)};{_listed(marks)})"


def _listed(numbers: Iterable[float]) -> str:
    return f"[{', '.join(map(decimal, numbers))}]"


def decimal(number: float) -> str:
    """Every digit, and no exponent, which early releases of SPFlow do not read."""
    return np.format_float_positional(number + 0.0, trim="0")
