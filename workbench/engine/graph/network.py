"""What is known of the Bayesian network behind a circuit."""

from collections.abc import Mapping
from dataclasses import dataclass

from workbench.engine.arrays import Floats


@dataclass(frozen=True, eq=False)
class Network:
    """Each variable's parents and, until the circuit's weights change, its conditional table.

    A table has an axis for each parent, in order, and a last one for the variable.
    """

    parents: Mapping[str, tuple[str, ...]]
    tables: Mapping[str, Floats] | None = None
