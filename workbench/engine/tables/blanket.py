"""A variable's Markov blanket, estimated from data by growing and then shrinking a set (IAMB)."""

import numpy as np

from workbench.engine.arrays import Ints
from workbench.engine.errors import WorkbenchError, check_number, listing, suggestion
from workbench.engine.tables.encoding import Table, as_frame, domains_of, encode
from workbench.engine.tables.information import g_test, joined
from workbench.engine.tables.rows import Rows, RowWeights, split_weights

# Below this many rows for each degree of freedom, the G test is not to be trusted.
_ROWS_PER_FREEDOM = 5


def markov_blanket(table: Table, variable: str, *, weights: RowWeights = None, significance: float = 0.01) -> list[str]:
    """The columns that shield `variable` from the others, most informative first.

    They are candidates for its parents in `do`. The blanket also holds its children and their other parents, so keep
    only those that come before it. `significance` is shared among all the columns tested.
    """
    from scipy.special import chdtrc

    frame, row_weights = split_weights(as_frame(table), weights)
    domains = domains_of(frame)
    if str(variable) not in domains:
        raise WorkbenchError(
            f"There is no column {str(variable)!r}.{suggestion(variable, domains)} The columns are {listing(domains)}."
        )
    rows = Rows(encode(frame, domains), row_weights).merged()
    columns = dict(zip(domains, rows.codes.T, strict=True))
    target = columns.pop(str(variable))
    level = check_number("significance", significance, positive=True) / max(1, len(columns))

    def strengths(candidates: list[str], given: list[str]) -> dict[str, float]:
        """For each candidate that is significantly dependent, how far G exceeds what chance would give."""
        context: Ints = np.zeros(len(rows), np.int64)
        for name in given:
            context = joined(context, columns[name])
        tests = {name: g_test(target, columns[name], context, rows.weights) for name in candidates}
        return {
            name: g - freedom
            for name, (g, freedom) in tests.items()
            if 0 < freedom * _ROWS_PER_FREEDOM <= rows.total and chdtrc(freedom, g) < level
        }

    blanket: list[str] = []
    while found := strengths([name for name in columns if name not in blanket], blanket):
        blanket.append(max(found, key=found.__getitem__))
    for name in list(blanket):
        if not strengths([name], [other for other in blanket if other != name]):
            blanket.remove(name)
    return blanket
