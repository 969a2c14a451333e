"""A number's distribution before and after some evidence, ready to be drawn."""

import itertools
import math
from typing import Any

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.inference.posterior import Posterior
from workbench.engine.tables.pieces import Pieces, Span

_STEPS, _MOST_POINTS, _FARTHEST = 120, 30, 1e300


def density_view(before: Posterior, after: Posterior, name: str) -> dict[str, Any]:
    """The steps' areas are exact, so no narrow peak falls between two of them."""
    (own, prior), (pieces, shares) = _mixture(before, name), _mixture(after, name)
    low, high = (after.quantile(name, level) for level in (0.05, 0.95))
    edges = _edges(min(low, before.quantile(name, 0.002)), max(high, before.quantile(name, 0.998)), own.whole)
    known = after.quantile(name, 0) == after.quantile(name, 1)
    heights = np.array([_masses(own, prior, edges), _masses(pieces, shares * (not known), edges)])
    heights = (heights / (heights.max() or 1)).round(3)
    points = np.flatnonzero((pieces.is_point | known) & (shares > 0))
    return {
        "low": edges[0] - 0.5 * own.whole,
        "high": edges[-1] - 0.5 * own.whole,
        "whole": own.whole,
        "before": heights[0].tolist(),
        "heights": heights[1].tolist(),
        "points": [[pieces[at].low, float(shares[at])] for at in points[np.argsort(-shares[points])][:_MOST_POINTS]],
        "summary": f"exactly {low:.15g}"
        if known
        else f"mean {figures(after.expectation(name))}; 90% from {figures(low)} to {figures(high)}",
    }


def figures(number: float) -> str:
    """Four of them, or all that come before the point."""
    return f"{number:.0f}" if 1e4 <= abs(number) < 1e15 else f"{number:.4g}"


def _mixture(posterior: Posterior, name: str) -> tuple[Pieces, Floats]:
    position = posterior.prior.vocabulary.position(name)
    pieces = posterior.variables[position].pieces
    assert pieces is not None
    return pieces, posterior.shares[position]


def _edges(low: float, high: float, whole: bool) -> list[float]:
    low, high = np.clip([low, high], -_FARTHEST, _FARTHEST).tolist()
    margin = max(0.04 * (high - low), 1e-9 * abs(high)) or 1.0
    if not whole:
        return np.linspace(low - margin, high + margin, _STEPS + 1).tolist()
    first, stop = math.floor(low - margin), math.ceil(high + margin) + 1
    step = math.ceil((stop - first) / _STEPS)
    return list(map(float, range(first, stop + step, step)))


def _masses(pieces: Pieces, shares: Floats, edges: list[float]) -> list[float]:
    spread = shares * ~pieces.is_point
    return [float(spread @ pieces.mass(Span(*ends))) for ends in itertools.pairwise(edges)]
