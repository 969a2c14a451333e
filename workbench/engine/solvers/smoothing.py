"""How pseudo-counts are shared. Pieces share them as the rows do, or a wide, rare one would pull every mean its way."""

from collections.abc import Mapping

import numpy as np

from workbench.engine.arrays import MISSING, Floats
from workbench.engine.kernels.structure import INDICATOR, PRODUCT, SUM, Structure
from workbench.engine.kernels.tied import TiedStructure
from workbench.engine.tables.pieces import Pieces
from workbench.engine.tables.rows import Rows

# In rows.
_UNSEEN_PIECE = 0.2


def piece_shares(pieces: Pieces, rows: Rows, variable: int) -> Floats:
    """They have a mean of 1. Of overlapping pieces only those of a histogram take part, and not its Gaussians."""
    shares, codes, counted = np.ones(len(pieces)), rows.codes[:, variable], list(range(len(pieces)))
    if not pieces.disjoint:
        counted = [code for code, piece in enumerate(pieces) if piece.kind != "normal"]
        if not (histogram := Pieces(pieces[code] for code in counted)) or not histogram.disjoint:
            return shares
        codes = histogram.locate(rows.soft[variable].numbers).astype(codes.dtype)
    counts = np.bincount(codes - MISSING, rows.weights, len(counted) + 1)
    amounts = counts[1:] + _UNSEEN_PIECE * min(1.0, rows.total / len(rows))
    shares[counted] = amounts / amounts.mean()
    return shares


def edge_shares(structure: Structure, shares: Mapping[int, Floats]) -> Floats | float:
    """For each weight, the product of the `shares` of the pieces that it leads to, directly or through a product."""
    if not shares or isinstance(structure, TiedStructure):
        return 1.0
    worth, degrees = np.ones(len(structure.kind)), np.diff(structure.start)
    for variable, own in shares.items():
        leaves = (structure.kind == INDICATOR) & (structure.variable == variable)
        worth[leaves] = own[structure.code[leaves]]
    parents = np.repeat(np.arange(len(worth)), degrees)
    factors = structure.kind[parents] == PRODUCT
    np.multiply.at(worth, parents[factors], worth[structure.child[factors]])
    return worth[structure.child[structure.kind[parents] == SUM]]
