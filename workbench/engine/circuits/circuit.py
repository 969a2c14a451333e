"""`Circuit` and `Variable`, the public face of the engine. Their methods only delegate."""

from __future__ import annotations

import functools
import itertools
import math
import numbers
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, cast

from workbench.engine.arrays import Floats
from workbench.engine.circuits.blackboard import Part, assemble, indicator, leaf
from workbench.engine.errors import WorkbenchError, check_flag, check_number, listing, repeats, shorten
from workbench.engine.graph.factorisation import factorisation, tied
from workbench.engine.graph.variables import Domain, within_limit
from workbench.engine.graph.weighted import WeightedGraph
from workbench.engine.inference import imputing, joint, queries
from workbench.engine.inference.modes import most_probable
from workbench.engine.inference.posterior import Names, Posterior
from workbench.engine.inference.queries import Event, State
from workbench.engine.logic.causes import ParentNames
from workbench.engine.logic.soft_evidence import Likelihood
from workbench.engine.tables.encoding import Table
from workbench.engine.tables.pieces import Piece, Pieces
from workbench.engine.tables.values import MAX_VALUES
from workbench.engine.transforms.intervention import intervened

if TYPE_CHECKING:
    import pandas as pd

    from workbench.engine.neural.module import CircuitModule


class Algebra:
    """Gives `+` and `*` to variables and circuits."""

    # Makes NumPy scalars defer to __rmul__.
    __array_ufunc__ = None

    def _part(self) -> Part:
        raise NotImplementedError

    def __add__(self, other: Algebra | int) -> Circuit:
        if isinstance(other, Algebra):
            return Circuit._written(Part("+", (self._part(), other._part())))
        if isinstance(other, int) and other == 0:  # where sum() starts
            return Circuit._written(self._part())
        raise WorkbenchError(f"Cannot add {shorten(repr(other))} to a circuit; add weighted circuits.")

    def __mul__(self, other: Algebra | float) -> Circuit:
        if isinstance(other, Algebra):
            return Circuit._written(Part("*", (self._part(), other._part())))
        return Circuit._written(Part("scaled", (self._part(),), check_number("A weight", other)))

    __radd__ = __add__
    __rmul__ = __mul__


class Variable(Domain, Algebra):
    """A discrete variable, Boolean unless values are given. It also writes circuits as on a blackboard.

    `colour["red"]` is an indicator, and `colour(red=0.2, blue=0.8)` or `colour([0.2, 0.8])` a distribution.
    For a Boolean variable, `rain` and `~rain` are its indicators and `rain(0.3)` has P(rain=1) = 0.3.
    """

    def _part(self) -> Part:
        return indicator(self, self._boolean_code(1))

    def _boolean_code(self, value: int) -> int:
        if not self.is_boolean:
            raise WorkbenchError(
                f"{self.name!r} is not Boolean, so name a value, as in {self.name}[{self.values[0]!r}]."
            )
        return self.code(value)

    def __invert__(self) -> Circuit:
        return Circuit._written(indicator(self, self._boolean_code(0)))

    def __getitem__(self, value: object) -> Circuit:
        return Circuit._written(indicator(self, self.code(value)))

    def __call__(self, distribution: Any = None, /, **named: float) -> Circuit:
        return Circuit._written(leaf(self, named if distribution is None else distribution))

    # Without this, Python would iterate by calling __getitem__.
    __iter__ = None


class Numeric(Variable):
    """A variable whose values are numbers. Each leaf over it is a density.

    With `edges=[20, 40, 80]`, `age([0.2, 0.8])` spreads those probabilities evenly over the two intervals.
    Any `points` are single numbers with a probability of their own, listed among the intervals from left to right.
    `x.normal(0, 1)` is a Gaussian leaf and needs no edges. With `whole`, all numbers are whole.
    """

    _whole = False

    def __init__(
        self, name: str, edges: Iterable[float] = (), *, points: Iterable[float] = (), whole: bool = False
    ) -> None:
        cuts, spikes = _numbers(name, "edges", edges, whole), _numbers(name, "points", points, whole)
        if len(cuts) == 1 or any(low >= high for low, high in itertools.pairwise(cuts)):
            raise WorkbenchError(f"The edges of {name!r} are two or more rising numbers, not {listing(cuts)}.")
        super().__init__(name, Pieces.between(cuts, spikes, check_flag("whole", whole)))
        object.__setattr__(self, "_whole", whole)

    @staticmethod
    def of(name: str, pieces: Iterable[Any], whole: bool = False) -> Numeric:
        """The variable with exactly these pieces. `whole` matters only if there are none."""
        declared, listed = Numeric(name, whole=whole), Pieces(pieces)
        return declared.with_pieces(listed) if listed else declared

    @property
    def whole(self) -> bool:
        """Whether it takes only whole numbers."""
        return self.pieces.whole if self.pieces else self._whole

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Numeric) and super().__eq__(other) is True and self.whole == other.whole

    __hash__ = Variable.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return Numeric.of, (self.name, self.values, self.whole)

    def __repr__(self) -> str:
        return f"<Numeric {self.name!r}{': ' * bool(self.values)}{listing(self.values)}>"

    def _boolean_code(self, value: int) -> int:
        raise WorkbenchError(f"{self.name!r} is numeric, so give it a density, as in {self.name}.normal(0, 1).")

    def __call__(self, distribution: Any = None, /, **named: float) -> Circuit:
        if not self.values:
            raise WorkbenchError(f"{self.name!r} has no intervals. Give it edges, or write {self.name}.normal(0, 1).")
        return super().__call__(distribution, **named)

    def normal(self, mean: float, deviation: float) -> Circuit:
        """A Gaussian leaf with this mean and standard deviation. A whole variable rounds it to the nearest number."""
        centre, scale = _numbers(self.name, "mean and standard deviation", [mean, deviation], whole=False)
        if scale <= 0:
            raise WorkbenchError(f"A standard deviation is above 0, not {scale:g}. For one number, use `points`.")
        return Circuit._written(indicator(self.with_pieces([Piece.normal(centre, scale, self.whole)]), 0))


def _numbers(name: str, what: str, given: Any, whole: bool) -> list[float]:
    listed: list[Any] = list(itertools.islice(given, MAX_VALUES + 2)) if isinstance(given, Iterable) else [None]
    if not all(isinstance(each, numbers.Real) and abs(float(each)) < math.inf for each in listed):
        raise WorkbenchError(f"Give the {what} of {name!r} as finite numbers, not {shorten(repr(given))}.")
    if whole and any(each % 1 for each in listed):
        raise WorkbenchError(f"{name!r} is whole, so its {what} must be whole numbers, not {listing(listed)}.")
    return [float(each) for each in listed]


def variables(names: str | Iterable[Any] | Mapping[str, Iterable[object]]) -> tuple[Variable, ...]:
    """Several variables: Boolean ones from `"rain wet"` or a list of names, any from a mapping to values."""
    if isinstance(names, str):
        names = names.replace(",", " ").split()
    if isinstance(names, Mapping):
        found = tuple(
            (Numeric.of if isinstance(values, Pieces) else Variable)(name, values) for name, values in names.items()
        )
    elif isinstance(names, Iterable):
        found = tuple(name if isinstance(name, Variable) else Variable(name) for name in within_limit(names))
    else:
        raise WorkbenchError(f"Give variables as a list of names, not {shorten(repr(names))}.")
    if repeated := repeats(variable.name for variable in found):
        raise WorkbenchError(f"More than one variable is called {listing(repeated)}. Name each once.")
    return found


class Circuit(WeightedGraph, Algebra):
    """An immutable probabilistic circuit. SPNs and PSDDs are circuits with certain `properties`.

    Get one from `load`, `example`, `full_table` or a learner, or write one with `+` and `*` on variables.
    """

    _expression: Part | None = None

    @classmethod
    def _written(cls, expression: Part) -> Circuit:
        """It builds its arrays on first use, so that a long expression costs linear time."""
        circuit = object.__new__(cls)
        circuit._expression = expression
        return circuit

    @functools.cached_property
    def _contents(self) -> Any:  # type: ignore[override]
        return assemble(self._part())._contents

    def _part(self) -> Part:
        return self._expression or Part("circuit", content=self)

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables, in the order in which an array's columns are taken."""
        return cast(tuple[Variable, ...], super().variables)

    def log_prob(self, table: Table, *, unknown: str = "error") -> Floats:
        """Each row's log-probability in nats, with missing cells summed out. For numbers it is a density. Exact.

        Values that the circuit lacks are refused. `unknown="missing"` sums them out too, and warns of how many.
        """
        return queries.log_probs(self, table, unknown)

    def posterior(self, table: Table, name: str, *, unknown: str = "error") -> pd.DataFrame:
        """For each row, the exact distribution of one variable given the row's other cells, with a column per value.

        The variable's own column is ignored, and may be absent. An impossible row gets NaN, with a warning.
        """
        return imputing.posterior(self, table, name, unknown)

    def impute(self, table: Table, *, draw: bool = False, seed: int | None = 0, unknown: str = "error") -> pd.DataFrame:
        """A copy of the table with each gap filled by its mean or likeliest label, given the row's known cells. Exact.

        With `draw=True`, a row's gaps are one joint sample instead. An impossible row keeps its gaps, with a warning.
        """
        return imputing.impute(self, table, draw, seed, unknown)

    def prob(
        self,
        event: Event,
        *,
        given: Event | None = None,
        do: Mapping[str, Any] | None = None,
        parents: ParentNames | None = None,
        likelihood: Likelihood | None = None,
    ) -> float:
        """The exact probability of an event, as a mapping from names to values or as text.

        `do` sets variables by intervention. That needs their causal `parents`, which a circuit cannot tell.
        `likelihood={"test": {"pos": 0.8, "neg": 0.2}}` is soft evidence, which weighs each value by its number.
        """
        return queries.probability(self, event, given, do, parents, likelihood)

    def marginals(
        self, *, given: Event | None = None, likelihood: Likelihood | None = None
    ) -> dict[str, dict[Any, float]]:
        """The exact probability of every value of every variable, in one pass. A number has ranges for values."""
        return joint.marginals(Posterior(self, given, likelihood))

    def joint(self, variables: Names, *, given: Event | None = None, likelihood: Likelihood | None = None) -> pd.Series:
        """The exact probability of each combination of some variables' values, indexed by those values."""
        return joint.joint(Posterior(self, given, likelihood), variables)

    def conditional(
        self, variables: Names, on: Names, *, given: Event | None = None, likelihood: Likelihood | None = None
    ) -> pd.DataFrame:
        """The exact distribution of some variables, in a row for each state of those in `on`: NaN if impossible."""
        return joint.conditional(Posterior(self, given, likelihood), variables, on)

    def expectation(
        self, variable: str | Variable, *, given: Event | None = None, likelihood: Likelihood | None = None
    ) -> float:
        """The exact mean of a numeric variable, or of any whose values are numbers."""
        return Posterior(self, given, likelihood).expectation(variable)

    def quantile(
        self,
        variable: str | Variable,
        level: float,
        *,
        given: Event | None = None,
        likelihood: Likelihood | None = None,
    ) -> float:
        """The least number x with P(variable <= x) >= level, exact but for rounding. The median has level 0.5."""
        return Posterior(self, given, likelihood).quantile(variable, level)

    def mpe(
        self, *, over: Names | None = None, given: Event | None = None, likelihood: Likelihood | None = None
    ) -> State:
        """The most probable state of all variables, or of those in `over` with the others summed out.

        A number is judged by its density. If the state had to be searched for, it warns and `.exact` is False.
        """
        return most_probable(Posterior(self, given, likelihood), over)

    def sample(
        self, count: int, *, given: Event | None = None, likelihood: Likelihood | None = None, seed: int | None = 0
    ) -> pd.DataFrame:
        """Independent exact samples, one per row. With `seed=None` they differ at each call."""
        return Posterior(self, given, likelihood).sample(count, seed)

    def to_torch(self, *, keep_arrows: bool = True) -> CircuitModule[Circuit]:
        """A `torch.nn.Module` with a copy of the weights, for losses of your own.

        A Bayesian network has a logit for each entry of its tables instead, unless `keep_arrows` is False.
        """
        from workbench.engine.neural.module import CircuitModule

        self.require_distribution()
        network = check_flag("keep_arrows", keep_arrows) and factorisation(self)
        return CircuitModule(tied(self) if network and network.holds else self)


def intervene(circuit: Circuit, do: Mapping[str, Any], *, parents: ParentNames | None = None) -> Circuit:
    """The circuit in which some variables are set from outside. It can be sampled and queried like any other."""
    changed = intervened(circuit, do, parents)
    return circuit if changed is circuit else Circuit.of(changed)
