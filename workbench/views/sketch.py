"""What a drawing needs of a circuit or of a draft."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from workbench.drafts.draft import Draft, Piece
from workbench.engine.arrays import Floats, Ints
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.graph.scopes import scopes_of, vtree_nodes
from workbench.engine.graph.variables import Vocabulary
from workbench.engine.kernels.structure import Structure


@dataclass(frozen=True)
class Sketch:
    structure: Structure
    weights: Floats
    vocabulary: Vocabulary
    names: Mapping[int, str]
    # What each node is called outside: its own number, or its key in a draft.
    keys: Sequence[int]
    # Each node's vtree node, or −1.
    homes: Ints | None = None
    symbols: Callable[[], Sequence[str]] = tuple
    # A draft's loose pieces hang from a root that is not shown.
    hides_root: bool = False

    @staticmethod
    def of(subject: Circuit | Draft) -> "Sketch":
        if isinstance(subject, Draft):
            tops = sorted(subject.tops)
            root = max(subject.pieces, default=0) + 1
            order = [*subject.under(*tops), root]
            whole = replace(subject, pieces={**subject.pieces, root: Piece("sum", tuple(tops), (1.0,) * len(tops))})
            structure, weights, names = whole.flattened(order, subject.vocabulary)
            return Sketch(structure, weights, subject.vocabulary, names, order, hides_root=True)
        structure, vocabulary = subject.structure, subject.vocabulary
        vtree = subject.vtree if scopes_of(structure).sound else None
        homes = vtree_nodes(structure, vocabulary, vtree) if vtree else None
        return Sketch(
            structure,
            subject.weights,
            vocabulary,
            subject.names,
            range(len(structure)),
            homes,
            lambda: subject.weight_symbols,
        )
