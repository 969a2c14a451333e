"""A question of definability, to be put again to other circuits."""

import functools
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.definability.proofs import variables_deciding
from workbench.engine.definability.verdicts import Definability, definability, with_unknowns
from workbench.engine.errors import WorkbenchError, collected_warnings
from workbench.engine.graph import support
from workbench.engine.training.tables import table_over

MOST_STATES = 512
# One search goes on until its verdicts have taken this much processor time, not counting the longest, which may
# have had to compile kernels. Each looks only briefly for a witness.
_SECONDS, _SECONDS_FOR_A_WITNESS = 3.0, 0.4


def _processor_time() -> float:
    """With that of the child processes that have ended, since Z3 runs as one."""
    times = os.times()
    return time.thread_time() + times.children_user + times.children_system


@dataclass(frozen=True)
class Question:
    """It keeps count of the time that it has taken, so `replace` gives one for a new search."""

    circuit: Circuit
    constraints: tuple[Constraint, ...]
    seed: int
    keep_arrows: bool
    _spent: list[float] = field(default_factory=list, init=False)

    @property
    def has_time(self) -> bool:
        return sum(sorted(self._spent)[:-1]) < _SECONDS

    @functools.cached_property
    def unknowns(self) -> Circuit:
        return with_unknowns(self.circuit, self.keep_arrows)

    @functools.cached_property
    def variables(self) -> list[int]:
        return variables_deciding(self.circuit, self.constraints)

    @property
    def state_count(self) -> int:
        return support.state_count(self.circuit, self.variables)

    @functools.cached_property
    def table(self) -> Circuit:
        return table_over(self.circuit, self.variables)

    @functools.cached_property
    def in_full_table(self) -> str:
        return self.verdict_on(self.table) if self.state_count <= MOST_STATES else "unknown"

    def put_to(self, circuit: Circuit, others: Iterable[str] = (), *, keep_arrows: bool = False) -> Definability | None:
        """None if the constraints mean nothing there, as when it makes a condition impossible."""
        started, asked = _processor_time(), [*self.constraints, *map(Constraint, others)]
        try:
            with collected_warnings():
                return definability(
                    circuit, asked, seed=self.seed, keep_arrows=keep_arrows, seconds=_SECONDS_FOR_A_WITNESS
                )
        except WorkbenchError:
            return None
        finally:
            self._spent.append(_processor_time() - started)

    def verdict_on(self, circuit: Circuit, others: Iterable[str] = ()) -> str:
        found = self.put_to(circuit, others)
        return found.verdict if found else "unknown"
