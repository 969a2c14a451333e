"""The first edits in a wide table: Splits near the root that copy everything below them.

Where rows fall into kinds that differ in most variables, one of these does the work of hundreds of ordinary edits.
"""

from collections.abc import Iterator

import numpy as np

from workbench.engine.arrays import Flags
from workbench.engine.learning.psdd.candidates import Simulator, Split
from workbench.engine.learning.psdd.flows import Routes
from workbench.engine.learning.psdd.graph import NEVER, Graph
from workbench.engine.learning.psdd.scoring import Rules

_LEVELS, _VARIABLES = 4, 100
# The least gain for each added element: in all, against noise, and for each row, against what a small edit could do.
_LEAST_GAIN, _LEAST_GAIN_PER_ROW = 0.35, 1.75e-4


def opening_splits(graph: Graph, routes: Routes, rules: Rules, barred: Flags) -> Iterator[Split | None]:
    """At the levels with the most variables, from the top. Make each split before asking for the next.

    None stands for an element that is not worth it, and lets the caller look at the clock.
    """
    simulator = Simulator(graph, routes, rules._replace(depth=NEVER, nearest_variables=_VARIABLES))
    least = max(_LEAST_GAIN, _LEAST_GAIN_PER_ROW * routes.weights.sum())
    largest = np.argsort(graph.levels.first_level - graph.levels.end_level, kind="stable")
    for level in largest[~barred[largest] & (graph.levels.variable[largest] < 0)][:_LEVELS]:
        tried, has_kinds = set[int](), False
        while untried := set(routes.route[level, : len(routes.weights)].tolist()) - tried:
            tried.add(element := min(untried))
            options = [(gain, gain / size, test) for test, (gain, size) in simulator.splits(element).items()]
            _, score, test = max(options, default=(0.0, 0.0, 0))
            # Most tests must once have gained: a few variables with many dependants are better left to small edits.
            has_kinds = has_kinds or 2 * sum(option[1] > least for option in options) > len(options)
            yield Split(element, test, score, NEVER) if has_kinds and score > least else None
