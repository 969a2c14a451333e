"""Questions to a circuit about every row of a table: one variable's posterior, and what belongs in the gaps."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from workbench.engine.arrays import Bits, Flags, Floats
from workbench.engine.errors import LimitError, check_flag, check_whole, listing, warn
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for_scoring
from workbench.engine.tables.encoding import Table, as_frame
from workbench.engine.tables.filling import with_labels, with_numbers
from workbench.engine.tables.frames import in_pandas
from workbench.engine.tables.rows import Rows
from workbench.engine.threads import in_pieces

# 1 GB, at eight bytes a cell.
_MAX_CELLS = 125_000_000


def posterior(graph: WeightedGraph, table: Table, name: str, unknown: str) -> pd.DataFrame:
    graph.require_distribution()
    position, domains, table = graph.vocabulary.position(name), graph.vocabulary.domains, in_pandas(table)
    variable = graph.variables[position]
    others = [other for other in domains if other != variable.name]
    frame = as_frame(table, others if getattr(table, "shape", ())[1:] == (len(others),) else list(domains))
    if len(frame) * len(variable.values) > _MAX_CELLS:
        raise LimitError(
            f"{variable.name!r} has {len(variable.values):,} values, so this would pass the limit of {_MAX_CELLS:,} "
            f"cells. Give at most {_MAX_CELLS // len(variable.values):,} rows at a time."
        )
    frame = frame.copy(deep=False)
    frame[variable.name] = np.nan
    rows = _evidence(graph, frame, unknown)
    found, possible = _summaries(graph, rows, [position], lambda shares, _: shares[position].clip(max=1))
    _warn_of(frame.index[~possible], "so the posterior there is NaN")
    found[~possible] = np.nan
    labels = variable.values if variable.pieces is None else map(str, variable.values)
    return pd.DataFrame(found, frame.index, pd.Index(list(labels), name=variable.name), copy=False)


def impute(graph: WeightedGraph, table: Table, draw: bool, seed: int | None, unknown: str) -> pd.DataFrame:
    graph.require_distribution()
    draw, random = check_flag("draw", draw), np.random.default_rng(None if seed is None else check_whole("seed", seed))
    domains = graph.vocabulary.domains
    frame = as_frame(table, list(domains))
    rows, gaps = _evidence(graph, frame, unknown), frame[list(domains)].isna().to_numpy()
    wanted, partial = np.flatnonzero(gaps.any(axis=0)).tolist(), np.flatnonzero(gaps.any(axis=1))
    means = {at: pieces.means() for at in wanted if not draw and (pieces := graph.variables[at].pieces)}
    # The columns in which every value has so far been as likely as any other, in every gap.
    tied = {at for at in wanted if not draw and at not in means and graph.vocabulary.sizes[at] > 1}

    def choose(shares: Mapping[int, Floats], block: slice) -> Floats:
        """For each gap, a mean or a code."""
        chosen = np.zeros((len(partial[block]), len(wanted)), order="F")
        for column, at in enumerate(wanted):
            if at in means:
                chosen[:, column] = (shares[at] @ means[at]).clip(means[at].min(), means[at].max())
            else:
                own = np.flatnonzero(gaps[:, at][partial[block]])
                chosen[own, column] = shares[at][own].argmax(axis=1)
                if at in tied and (np.ptp(shares[at][own], axis=1) > 1e-9).any():
                    tied.discard(at)
        return chosen

    seeds = random.integers(2**64, size=len(partial) if draw else 0, dtype=np.uint64)
    chosen, possible = _summaries(graph, rows.select(partial), wanted, choose, seeds)
    _warn_of(frame.index[partial[~possible]], "so the gaps there were left")
    if arbitrary := graph.vocabulary.names(at for at in sorted(tied) if gaps[partial[possible], at].any()):
        warn(
            f"The circuit finds every value of {listing(arbitrary)} equally likely in these rows, as it does if "
            "training saw none. Those gaps were given the first value, which means nothing."
        )
    filled = frame.copy(deep=False)
    for column, at in enumerate(wanted):
        variable, own = graph.variables[at], np.flatnonzero(gaps[:, at][partial] & possible)
        cells, places, found = frame[variable.name], partial[own], chosen[own, column]
        if (pieces := variable.pieces) is None:
            filled[variable.name] = with_labels(cells, places, found.astype(int), variable.values, rows.codes[:, at])
        else:
            filled[variable.name] = with_numbers(
                cells, places, pieces.draw(found.astype(int), random) if draw else found
            )
    # `copy` would move every cell three times to join the columns.
    filled = pd.DataFrame(dict(filled.items()), frame.index).__finalize__(frame)
    return filled.set_axis(table.columns, axis=1) if isinstance(table, pd.DataFrame) else filled


def _evidence(graph: WeightedGraph, frame: pd.DataFrame, unknown: str) -> Rows:
    rows = Rows.read(frame, graph.vocabulary.domains, unknown)
    for variable in graph.variables:
        if variable.pieces and any(piece.kind == "normal" for piece in variable.pieces):
            numbers = pd.to_numeric(frame[variable.name], errors="coerce").to_numpy(float, na_value=np.nan)
            variable.pieces.refuse_remote(variable.name, numbers, numbers)
    return rows


def _summaries(
    graph: WeightedGraph,
    rows: Rows,
    variables: list[int],
    summarise: Callable[[Mapping[int, Floats], slice], Floats],
    seeds: Bits = batches.NO_SEEDS,
) -> tuple[Floats, Flags]:
    """What `summarise` makes of these variables' posteriors in each block of rows, and which rows are possible."""
    plan = plan_for_scoring(graph.structure, graph.weights, len(rows))
    sizes = {variable: graph.vocabulary.sizes[variable] for variable in variables}
    possible, soft = rows.log_heights > -np.inf, rows.soft

    def evaluate(block: slice) -> Floats:
        logs, shares = batches.shares(
            plan, graph.weights, rows.codes[block], sizes, batches.soft_rows(soft, block), seeds[block]
        )
        possible[block] &= logs > -np.inf
        return summarise(shares, block)

    return in_pieces(evaluate, len(rows), len(plan.left), batches.block_rows(soft, sum(sizes.values()))), possible


def _warn_of(impossible: pd.Index, outcome: str) -> None:
    if count := len(impossible):
        warn(
            f"{count:,} {'row is' if count == 1 else 'rows are'} impossible in this circuit (index "
            f"{listing(impossible[:6], 5)}), {outcome}. Blank the cells that it rules out."
        )
