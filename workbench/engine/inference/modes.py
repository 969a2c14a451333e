"""The most probable state of all variables or of some. A number is judged as `log_prob` judges it, by its density."""

import functools

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Floats, log, log_sum_exp, no_evidence
from workbench.engine.errors import warn
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference.joint import can_list, log_table
from workbench.engine.inference.posterior import Names, Posterior, value_shares
from workbench.engine.inference.queries import State
from workbench.engine.kernels import batches, passes
from workbench.engine.kernels.plan import plan_for
from workbench.engine.tables.pieces import Piece, Pieces
from workbench.engine.tables.values import plain

_SEARCH_STARTS, _MOST_SWEEPS, _LEAST_GAIN = 256, 40, 1e-9
_PEAKS_TRIED, _ZOOMS, _GRID = 64, 9, np.linspace(-1, 1, 25)

# Codes of the discrete variables, with MISSING for all others, and numbers by position.
_Found = tuple[Codes, dict[int, float]]


def most_probable(posterior: Posterior, over: Names | None) -> State:
    graph = posterior.graph
    asked = list(range(len(graph.variables))) if over is None else posterior.positions(over)
    search = _Search(graph, posterior.evidence, [v for v in asked if posterior.evidence[v] == MISSING])
    exact = search.best_path() if posterior.is_settled_by(asked) else search.by_listing()
    codes, numbers = exact or search.by_climbing()
    if not exact:
        warn(f"This most probable state is approximate: {search.obstacle(over is not None)}")
    state = State()
    for position in asked:
        variable = graph.variables[position]
        if pieces := variable.pieces:
            number = numbers[position] if position in numbers else float(pieces.modes[codes[position]])
            state[variable.name] = plain(number) if pieces.whole else number
        else:
            state[variable.name] = variable.values[codes[position]]
    state.exact = exact is not None
    return state


def _peaks(pieces: Pieces) -> Floats:
    return pieces.log_density_in(pieces.modes, np.arange(len(pieces)))


def _places(pieces: Pieces) -> Floats | None:
    """Some numbers among which every mixture of these pieces has a peak, if any are known."""
    if pieces.disjoint:
        return pieces.modes
    if any(piece.kind not in ("interval", "point") for piece in pieces):
        return None
    ends = np.unique([pieces.lows, pieces.highs]).tolist()
    flats = map(functools.partial(Piece.interval, whole=pieces.whole), ends, ends[1:])
    return Pieces([*flats, *(piece for piece in pieces if piece.kind == "point")]).modes


class _Search:
    def __init__(self, graph: WeightedGraph, evidence: Codes, free: list[int]) -> None:
        self._graph, self._evidence, self._free = graph, evidence, free
        self._pieces = {v: pieces for v in free if (pieces := graph.variables[v].pieces)}
        self._discrete = [v for v in free if v not in self._pieces]

    def obstacle(self, summing: bool) -> str:
        if overlapping := [v for v, pieces in self._pieces.items() if _places(pieces) is None]:
            name = self._graph.variables[overlapping[0]].name
            return (
                f"the pieces of {name} overlap, so the highest density was searched for, and may be only a local peak."
            )
        cause = (
            "some variables are summed out, and there are"
            if summing
            else "the circuit is not known to be deterministic and has"
        )
        return f"{cause} too many states to try." + " No change to one variable improves it." * (not self._pieces)

    def _kept(self, codes: Codes) -> Codes:
        """With the numbers, and all that is summed out, left blank."""
        kept = np.tile(self._evidence, (*codes.shape[:-1], 1))
        kept[..., self._discrete] = codes[..., self._discrete]
        return kept

    def best_path(self) -> _Found:
        peaks = {v: _peaks(pieces) for v, pieces in self._pieces.items()}
        codes = passes.best_path(self._graph.structure, self._graph.weights, self._evidence, peaks)[0]
        return self._kept(codes), {v: float(pieces.modes[codes[v]]) for v, pieces in self._pieces.items()}

    def by_listing(self) -> _Found | None:
        places = {v: found for v, pieces in self._pieces.items() if (found := _places(pieces)) is not None}
        if len(places) < len(self._pieces):
            return None
        axes = {v: self._pieces[v].log_density(places[v]) if v in places else None for v in self._free}
        if not can_list(self._graph, axes):
            return None
        best, codes = int(np.argmax(log_table(self._graph, axes))), self._evidence.copy()
        for v in reversed(self._free):
            best, codes[v] = divmod(best, len(places[v]) if v in places else self._graph.vocabulary.sizes[v])
        return self._kept(codes), {v: float(found[codes[v]]) for v, found in places.items()}

    def by_climbing(self) -> _Found:
        """Start from the best path or a better sample, then change one variable at a time while that helps."""
        structure, weights = self._graph.structure, self._graph.weights
        codes, numbers = self.best_path()
        drawn = passes.sample_codes(structure, weights, self._evidence, _SEARCH_STARTS, np.random.default_rng(0))
        starts = np.vstack([codes, self._kept(drawn)])
        modes = {v: np.append(numbers[v], pieces.modes[drawn[:, v]]) for v, pieces in self._pieces.items()}
        soft = {v: pieces.log_density(modes[v]) for v, pieces in self._pieces.items()}
        best = np.argmax(batches.log_probs(plan_for(structure), weights, starts, soft))
        codes, numbers = starts[best], {v: float(each[best]) for v, each in modes.items()}
        soft = {v: logs[best] for v, logs in soft.items()}
        for _ in range(_MOST_SWEEPS):
            given_numbers = passes.conditioned_weights(structure, weights, no_evidence(codes), soft)[0]
            codes, gain = self._best_codes(given_numbers, codes), 0.0
            for v, pieces in self._pieces.items():
                del soft[v]
                numbers[v], gained = _best_number(pieces, value_shares(self._graph, codes, soft)[v], numbers[v])
                soft[v], gain = pieces.log_density(numbers[v]), gain + gained
            if gain < _LEAST_GAIN:
                break
        return codes, numbers

    def _best_codes(self, weights: Floats, state: Codes) -> Codes:
        moves = [(v, code) for v in self._discrete for code in range(self._graph.vocabulary.sizes[v])]
        variables, codes = np.array(moves, int).reshape(-1, 2).T
        while True:
            rows = np.tile(state, (len(moves) + 1, 1))
            rows[np.arange(1, len(rows)), variables] = codes
            better = rows[np.argmax(batches.log_probs(plan_for(self._graph.structure), weights, rows))]
            if (better == state).all():
                return state
            state = better


def _best_number(pieces: Pieces, shares: Floats, now: float) -> tuple[float, float]:
    """A peak of a mixture, by ever finer grids round the best of its pieces' peaks, and the gain in log density."""
    heights = log(shares) + _peaks(pieces)
    kept = np.flatnonzero(heights >= heights.max() - 40)

    def density(numbers: Floats) -> Floats:
        return log_sum_exp(log(shares[kept]) + pieces.log_density_in(numbers[:, None], kept))

    tried = np.append(now, pieces.modes[kept[np.argsort(-heights[kept])[:_PEAKS_TRIED]]])
    best, radius = tried[np.argmax(density(tried))], tried.max() / 2 - tried.min() / 2
    for _ in range(_ZOOMS):
        grid = np.round(best + radius * _GRID) if pieces.whole else best + radius * _GRID
        # An end of a piece may be a threshold that the evidence excludes.
        tried = np.append(best, grid if pieces.whole else grid[~np.isin(grid, [pieces.lows, pieces.highs])])
        best, radius = tried[np.argmax(density(tried))], radius / 10
    before, after = density(np.array([now, best]))
    return float(best), float(after - before)
