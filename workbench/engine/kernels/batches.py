"""Log-probabilities and their gradients for batches of rows: plain floats first, log space where needed."""

import numpy as np

from workbench.engine.arrays import MISSING, Codes, Flags, Floats, log
from workbench.engine.kernels import loops
from workbench.engine.kernels.plan import Plan
from workbench.engine.threads import in_pieces

_FORWARD_WIDTH = 64
_BACKWARD_WIDTH = 32
_LEAST_TRACED, _PROBE_ROWS = 16, 512
_NO_FLOWS = np.empty((0, 0))
_NOTHING = np.empty(0)


def _columns(codes: Codes) -> Codes:
    return np.require(codes.T, np.int16, ["C", "W"])


def _with_one(weights: Floats) -> Floats:
    return np.append(weights, 1.0)


def _redo_underflow(
    plan: Plan, weights: Floats, columns: Codes, probabilities: Floats, scale: Floats, flows: Floats
) -> Floats:
    result = log(probabilities)
    doubtful = np.flatnonzero(probabilities <= loops.TRUSTED)
    if len(doubtful):
        # A row with no path at all is far quicker to recognise as a bitset.
        doubtful = doubtful[count_paths(plan, columns.T[doubtful])[0]]
    if len(doubtful):
        result[doubtful] = loops.in_log_space(plan, log(weights), columns, doubtful, scale, flows)
    return result


def summed_log_probs(plan: Plan, weights: Floats, codes: Codes) -> Floats:
    """Each row's log-probability, by summing over all its paths."""
    columns, weights = _columns(codes), _with_one(weights)
    probabilities = loops.forward(plan, weights, columns, max(1, min(_FORWARD_WIDTH, len(codes))))
    return _redo_underflow(plan, weights, columns, probabilities, _NOTHING, _NO_FLOWS)


def _traced(plan: Plan, log_weights: Floats, codes: Codes) -> tuple[Floats, Flags]:
    """The log-probabilities of the complete rows that have at most one path, and which rows remain."""
    result, remaining = np.zeros(len(codes)), np.ones(len(codes), bool)
    complete = np.flatnonzero(codes.min(axis=1, initial=0) != MISSING)
    if len(complete) < _LEAST_TRACED:
        return result, remaining
    # In a mixture most rows have several paths, which the first block shows.
    for rows in (complete[:_PROBE_ROWS], complete[_PROBE_ROWS:]):
        if len(rows):
            which = slice(rows[0], rows[-1] + 1) if len(complete) == len(codes) else rows
            result[which], remaining[which] = loops.trace_paths(
                plan, log_weights, _columns(codes[which]), _NOTHING, _NOTHING
            )
            if remaining[which].mean() > 0.5:
                break
    return result, remaining


def log_probs(plan: Plan, weights: Floats, codes: Codes) -> Floats:
    """The same, tracing the single path of each complete row where the circuit allows."""
    log_weights = log(_with_one(weights))

    def evaluate(piece: Codes) -> Floats:
        result, remaining = _traced(plan, log_weights, piece)
        if remaining.any():
            result[remaining] = summed_log_probs(plan, weights, piece if remaining.all() else piece[remaining])
        return result

    return in_pieces(evaluate, codes, len(plan.left))


def gradient(plan: Plan, weights: Floats, codes: Codes, scale: Floats) -> Floats:
    """Σ scale × ∂ log p / ∂ log weight. A row with a single path just counts along it."""
    result, remaining = _traced(plan, log(_with_one(weights)), codes)
    single = ~remaining & (result > -np.inf)
    total = path_counts(plan, len(weights), codes[single], scale[single]) if single.any() else np.zeros(len(weights))
    return total + flows(plan, weights, codes[remaining], scale[remaining])[1] if remaining.any() else total


def count_paths(plan: Plan, codes: Codes) -> tuple[Flags, Flags]:
    """Which rows have a path through the graph, and which have more than one."""
    unweighted = np.zeros(int(plan.parameter.max()) + 1)
    traced, several = loops.trace_paths(plan, unweighted, _columns(codes), _NOTHING, _NOTHING)
    return traced == 0, several


def path_counts(plan: Plan, parameters: int, codes: Codes, scale: Floats) -> Floats:
    """The weighted number of rows through each parameter, for rows that have one path each."""
    counts = np.zeros(parameters + 1)
    loops.trace_paths(plan, np.zeros(parameters + 1), _columns(codes), np.array(scale, float), counts)
    return counts[:-1]


def _backward(plan: Plan, weights: Floats, codes: Codes, scale: Floats, outputs: int) -> tuple[Floats, Floats]:
    columns, weights, scale = _columns(codes), _with_one(weights), np.array(scale, float)
    flows = np.zeros((len(weights), outputs))
    width = max(1, min(_BACKWARD_WIDTH, len(codes)))
    probabilities = loops.backward(plan, weights, columns, scale, width, flows)
    return _redo_underflow(plan, weights, columns, probabilities, scale, flows), flows[:-1]


def flows(plan: Plan, weights: Floats, codes: Codes, scale: Floats) -> tuple[Floats, Floats]:
    """Log-probabilities, and Σ scale × ∂ log p / ∂ log weight, which is each parameter's expected count."""
    result, total = _backward(plan, weights, codes, scale, 1)
    return result, total[:, 0]


def flows_by_row(plan: Plan, weights: Floats, codes: Codes) -> Floats:
    """∂ log p / ∂ log weight, as rows by parameters."""
    return _backward(plan, weights, codes, np.ones(len(codes)), len(codes))[1].T
