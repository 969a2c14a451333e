"""The highest of many scores that keep changing, by a knockout tournament."""

import numpy as np

from workbench.engine.arrays import Floats, Ints, kernel


class Ranking:
    """Items are numbered from 0, and score −∞ until they are put in."""

    def __init__(self) -> None:
        # The second half has the scores, and before it entry k is the greater of entries 2k and 2k + 1.
        self._tree = np.full(2, -np.inf)

    @property
    def highest(self) -> float:
        return float(self._tree[1])

    def first(self) -> int:
        """The first item with the highest score."""
        return _winner(self._tree)

    def put(self, items: Ints, scores: Floats) -> None:
        while not _put(self._tree, items, scores):
            known = self._tree[len(self._tree) // 2 :]
            self._tree = np.full(2 * len(self._tree), -np.inf)
            _put(self._tree, np.arange(len(known)), known)


@kernel
def _put(tree: Floats, items: Ints, scores: Floats) -> bool:
    """False if there is no room."""
    for index, item in enumerate(items):
        place, score = len(tree) // 2 + item, scores[index]
        if place >= len(tree):
            return False
        while place and tree[place] != score:
            tree[place] = score
            place, score = place // 2, max(score, tree[place ^ 1])
    return True


@kernel
def _winner(tree: Floats) -> int:
    place = 1
    while 2 * place < len(tree):
        place = 2 * place + (tree[2 * place] < tree[place])
    return place - len(tree) // 2
