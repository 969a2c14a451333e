"""One variable as a formula sees it: its pieces cut at the thresholds, and its values grouped into cells."""

import functools
import itertools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from workbench.engine.arrays import Flags, Floats, Ints
from workbench.engine.errors import LimitError
from workbench.engine.graph.variables import Domain
from workbench.engine.language.syntax import Is
from workbench.engine.logic.thresholds import allowed, ends_within, inside, span_of
from workbench.engine.tables.pieces import Piece, Pieces, Span

_MAX_PARTS = 200_000


class Cut:
    """Part k is what is left of value `origin[k]` between two thresholds, and has `log_mass[k]` of it.

    A discrete value is its own one part. If the number is `seen`, each piece's one part is a point there, and its mass
    is its density over the largest. A cell is a group of parts on which all the atoms agree.
    """

    def __init__(self, variable: Domain, atoms: Iterable[Is], seen: float | None = None) -> None:
        self.variable, self._atoms = variable, {_key(atom): atom for atom in atoms}
        self.parts: tuple[Any, ...] = variable.values
        self.origin: Ints = np.arange(len(self.parts))
        self.log_mass: Floats = np.zeros(len(self.parts))
        if (pieces := variable.pieces) is None:
            return
        if seen is not None:
            densities = pieces.log_density(seen)
            self.parts = Pieces([Piece.point(seen, pieces.whole and abs(seen) < 2**53)] * len(pieces))
            self.log_mass = densities - (densities.max() if densities.max() > -np.inf else 0.0)
            return
        spans = filter(None, (span_of(atom, variable) for atom in self._atoms.values()))
        if ends := sorted({end for span in spans for end in ends_within(span, pieces)}):
            self.parts, self.origin, self.log_mass = _cut(variable, tuple(ends))

    @property
    def changes(self) -> bool:
        """Whether the parts are other than the variable's values."""
        return self.parts is not self.variable.values

    @functools.cached_property
    def cut_variable(self) -> Domain:
        """The variable with the distinct parts as its values."""
        return self.variable.with_pieces(dict.fromkeys(self.parts)) if self.changes else self.variable

    def allowed(self, atom: Is) -> Flags:
        """For each part, whether an atom holds."""
        if isinstance(self.parts, Pieces) and (span := span_of(atom, self.variable)):
            return inside(span, self.parts)
        return allowed(atom, self.variable)[self.origin]

    @functools.cached_property
    def _cells(self) -> tuple[Ints, list[bytes]]:
        """Each part's cell, and for each cell a byte for each atom's truth."""
        truths = b"".join([self.allowed(atom).tobytes() for atom in self._atoms.values()])
        count, numbers = len(self.parts), dict[bytes, int]()
        return np.array([numbers.setdefault(truths[part::count], len(numbers)) for part in range(count)]), list(numbers)

    @property
    def cell(self) -> Ints:
        """Each part's cell. They are numbered in the order in which they first come."""
        return self._cells[0]

    @property
    def cells(self) -> int:
        return len(self._cells[1])

    @property
    def mentioned(self) -> list[bool]:
        """For each cell, whether any atom holds."""
        return [1 in truths for truths in self._cells[1]]

    @functools.cached_property
    def _truths(self) -> dict[tuple[str, str | None], Flags]:
        cells = b"".join(self._cells[1])
        return {key: np.frombuffer(cells[at :: len(self._atoms)], bool) for at, key in enumerate(self._atoms)}

    def holds(self, atom: Is) -> Flags:
        """For each cell, whether one of the atoms holds."""
        return self._truths[_key(atom)]


def _key(atom: Is) -> tuple[str, str | None]:
    return atom.relation, atom.value.text if atom.value else None


@functools.lru_cache(32)
def _cut(variable: Domain, ends: tuple[float, ...]) -> tuple[Pieces, Ints, Floats]:
    pieces = variable.pieces
    assert pieces is not None
    found: list[tuple[int, Piece, float]] = []
    for low, high in itertools.pairwise([-math.inf, *ends, math.inf]):
        span = Span(low, high)
        parts = zip(pieces.cut(span), pieces.log_mass(span).tolist(), strict=True)
        found += [(code, part, mass) for code, (part, mass) in enumerate(parts) if part]
        if len(found) > _MAX_PARTS:
            raise LimitError(
                f"These thresholds cut {variable.name!r} into more than the limit of {_MAX_PARTS:,} parts. Use fewer."
            )
    origin, values, log_mass = zip(*sorted(found, key=lambda part: part[0]), strict=True)
    return Pieces(values), np.array(origin), np.array(log_mass)
