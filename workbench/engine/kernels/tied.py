"""A graph whose parameters are the entries of a Bayesian network's tables, each shared by many edges."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.engine.arrays import Floats, Ints
from workbench.engine.kernels.structure import Structure


@dataclass(frozen=True, eq=False)
class Ties:
    """Up to rescaling, weight k is the product of parameters `factors[start[k]:start[k + 1]]`, which may be none."""

    start: Ints
    factors: Ints
    # For each parameter: its table row, counted from 0 with each row's together; its variable; its place in that table.
    row: Ints
    variable: Ints
    place: Ints
    # Whether each sum's weights are one whole row, as when parents lie above their children. No rescaling is needed.
    local: bool = False

    @property
    def edge(self) -> Ints:
        """The weight that each of `factors` belongs to."""
        return np.repeat(np.arange(len(self.start) - 1), np.diff(self.start))

    def products(self, parameters: Floats) -> Floats:
        result = np.ones(len(self.start) - 1)
        np.multiply.at(result, self.edge, parameters[self.factors])
        return result

    def totals(self, amounts: Floats) -> Floats:
        """For each parameter, the total over the edges that it is a factor of."""
        return np.bincount(self.factors, amounts[self.edge], len(self.row)).astype(float)


class TiedStructure(Structure):
    """The nodes of `plain`, with a table row wherever a solver expects a sum's weights.

    Plans read its parameters. Whatever walks the nodes with a weight for each edge needs `by_edge`.
    """

    def __init__(self, plain: Structure, ties: Ties) -> None:
        super().__init__(*plain.arrays)
        self.plain, self.ties = plain, ties
        self.group = ties.row

    def __reduce__(self) -> tuple[Any, ...]:
        return TiedStructure, (self.plain, self.ties)

    @property
    def num_parameters(self) -> int:
        return len(self.ties.row)


def by_edge(structure: Structure, weights: Floats) -> tuple[Structure, Floats]:
    """Any structure as one with a weight for each edge. Those of a sum need not add up to 1."""
    if isinstance(structure, TiedStructure):
        return structure.plain, structure.ties.products(weights)
    return structure, weights
