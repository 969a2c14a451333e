"""Logic on a neural network's outputs: as a loss that discourages breaking it, and as a layer that cannot."""

import math
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from workbench.engine.arrays import MISSING, Ints
from workbench.engine.errors import LimitError, WorkbenchError, shorten, warn
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.weighted import WeightedGraph, check_circuit, remembered
from workbench.engine.kernels.plan import plan_for
from workbench.engine.kernels.structure import SUM, Structure
from workbench.engine.logic.compiling import one_path_each
from workbench.engine.neural.levels import Evaluator, can_look, indices, log_softmax, readable, totals, widened
from workbench.engine.tables.rows import Rows

# What compiling the support of a circuit that is not deterministic may take.
_SECONDS = 10.0
# How far a probability may be out by rounding, besides that of its dtype.
_SLACK = 1e-4


class _Columns:
    """A Boolean variable has one column, for its value 1. Any other has one for each value."""

    def __init__(self, circuit: WeightedGraph, structure: Structure) -> None:
        self.evaluator, variables = Evaluator(plan_for(structure)), circuit.variables
        self.boolean = np.array([variable.is_boolean for variable in variables])
        self.sizes = np.array(circuit.vocabulary.sizes)
        # A Boolean's state is its value, even where that is not its position.
        self.flipped = np.array([each.is_boolean and each.values[0] == 1 for each in variables])
        widths = np.where(self.boolean, 1, self.sizes)
        self.variable = np.repeat(np.arange(len(variables)), widths)
        self.leaf_variable = own = self.evaluator.plan.leaf_variable
        self.leaf_state = self.evaluator.plan.leaf_code ^ self.flipped[own]
        # Among the columns followed by their complements.
        offset = np.where(self.boolean[own], (1 - self.leaf_state) * len(self.variable), self.leaf_state)
        self.leaf_column = (np.cumsum(widths) - widths)[own] + offset


def _as_columns(name: str, given: Any, width: int, meaning: str) -> Tensor:
    """A tensor of floats with `width` numbers in its last axis, turned so that all other axes are one, and last."""
    if not isinstance(given, Tensor) or not given.is_floating_point():
        found = f"a tensor of {given.dtype}" if isinstance(given, Tensor) else shorten(repr(given))
        raise WorkbenchError(f"{name} is {found}; give a tensor of floating-point numbers.")
    if given.shape[-1:] != (width,):
        raise WorkbenchError(f"{name} has shape {tuple(given.shape)}; give {width:,} numbers for each row: {meaning}.")
    return widened(given).reshape(math.prod(given.shape[:-1]), width).T.contiguous()


def _without_zeros(circuit: WeightedGraph) -> tuple[WeightedGraph, Ints]:
    """The circuit with no edge of weight zero, and which of its parameters are left."""
    if circuit.weights.all():
        return circuit, np.arange(circuit.num_parameters)
    out, structure = Assembler(circuit.variables), circuit.structure
    copies: list[int] = []
    for node, kind in enumerate(structure.kind.tolist()):
        children, first = [copies[child] for child in structure.children[node]], structure.first_parameter[node]
        if kind == SUM:
            kept = np.flatnonzero(circuit.weights[first : first + len(children)])
            # Each edge carries its parameter's number in place of a weight.
            copies.append(out.sum([children[edge] for edge in kept], first + kept))
        else:
            own = int(structure.variable[node]), int(structure.code[node])
            copies.append(out.product(children) if children else out.indicator(*own))
    pruned, numbers, _ = out.finish(copies[-1])
    left = numbers.astype(np.int64)
    return WeightedGraph(circuit.variables, pruned, circuit.weights[left], vtree=circuit.vtree), left


def _support(circuit: WeightedGraph) -> Structure:
    """A graph with one path for each state of positive probability."""
    possible, _ = _without_zeros(circuit)
    try:
        return (possible if possible.properties.deterministic else one_path_each(possible, _SECONDS)).structure
    except LimitError:
        raise LimitError(
            "This circuit is not deterministic, and its support is too intricate to compile. "
            "Give the semantic loss a deterministic circuit, as compile_formula makes."
        ) from None


def _check_probabilities(circuit: WeightedGraph, columns: _Columns, numbers: Any, slack: float) -> None:
    """NaN passes, and comes out as a loss of NaN."""
    if (outside := np.abs(numbers - 0.5) > 0.5 + slack).any():
        raise WorkbenchError(
            f"Probabilities lie between 0 and 1, but one is {numbers[outside][0]:.4g}. Apply a sigmoid or softmax."
        )
    if not columns.boolean.all():
        sums = np.add.reduceat(numbers, np.flatnonzero(np.diff(columns.variable, prepend=-1)))
        for variable, row in np.argwhere((np.abs(sums - 1) > slack) & ~columns.boolean[:, None])[:1]:
            raise WorkbenchError(
                f"The probabilities of {circuit.variables[variable].name!r} add up to {sums[variable, row]:.4g}, "
                "not 1. Apply a softmax to its columns."
            )


def semantic_loss(circuit: WeightedGraph, probabilities: Tensor) -> Tensor:
    """For each row, −log of the chance that independent variables with these probabilities are in the support.

    The support is the states to which the circuit gives a probability above zero. The columns follow
    `circuit.variables`: one for a Boolean, which is its chance of being 1, and one for each value of any other.
    """
    check_circuit(circuit)
    columns = remembered(circuit, "semantic loss", lambda: _Columns(circuit, _support(circuit)))
    meaning = "one for each Boolean variable, and one for each value of any other"
    chances = _as_columns("probabilities", probabilities, len(columns.variable), meaning)
    limits = torch.finfo(probabilities.dtype)
    if (numbers := readable(chances)) is not None:
        _check_probabilities(circuit, columns, numbers, _SLACK + 4 * limits.eps)
    chances = chances.to(torch.float64 if can_look(chances) else chances.dtype, copy=True)
    if chances.requires_grad:
        # At a zero the true slope can be too steep for the dtype, and ∞ would turn into NaN in the sigmoid before it.
        chances.register_hook(lambda slope: None if slope is None else slope.clamp(limits.min, limits.max))
    leaves = torch.cat([chances, 1 - chances]).index_select(0, indices(columns.leaf_column, chances))
    return (0 - columns.evaluator.log_count(leaves)).reshape(probabilities.shape[:-1]).to(probabilities.dtype)


class CircuitLayer(torch.nn.Module):
    """A network's output layer that gives no probability to a state which the circuit rules out.

    It has no parameters. Each row brings `in_features` logits, one for each of `circuit.weights`, and a softmax at
    each sum makes them that row's weights. A zero weight stays zero. Calling it gives `marginals`.
    """

    def __init__(self, circuit: WeightedGraph) -> None:
        super().__init__()
        check_circuit(circuit)
        self._circuit, self._used = _without_zeros(circuit)
        self._width, self._columns = circuit.num_parameters, _Columns(circuit, self._circuit.structure)

    @property
    def in_features(self) -> int:
        """The number of logits for each row."""
        return self._width

    def extra_repr(self) -> str:
        """What PyTorch prints for the layer."""
        return f"in_features={self.in_features}, variables={len(self._circuit.variables)}"

    def _log_weights(self, logits: Tensor) -> Tensor:
        turned = _as_columns("logits", logits, self.in_features, "the layer's in_features")
        if len(self._used) < self._width:
            turned = turned.index_select(0, indices(self._used, turned))
        return log_softmax(turned, self._circuit.structure.group)

    def _states(self, given: Any) -> Tensor:
        columns, variables = self._columns, self._circuit.variables
        if isinstance(given, pd.DataFrame):
            if any(variable.pieces for variable in variables):
                raise WorkbenchError("A layer predicts a number's piece. Give states as a tensor of positions.")
            codes = Rows.read(given, self._circuit.vocabulary.domains).codes
            given = np.where(codes == MISSING, MISSING, codes ^ columns.flipped)
        try:
            states = given if isinstance(given, Tensor) else torch.from_numpy(np.array(given, np.float32))
        except (TypeError, ValueError):
            raise WorkbenchError(f"states is {shorten(repr(given))}; give a tensor or a DataFrame.") from None
        if states.shape[-1:] != (len(variables),):
            raise WorkbenchError(
                f"states has shape {tuple(states.shape)}; give {len(variables):,} numbers for each row: "
                "one for each variable."
            )
        states = states.detach().float().nan_to_num(MISSING, math.inf, -math.inf)
        if (numbers := readable(states)) is not None:
            for *row, at in np.argwhere(
                (numbers < MISSING) | (numbers >= columns.sizes) | (numbers != numbers.round())
            )[:1]:
                raise WorkbenchError(
                    f"{variables[at].name!r} has the state {numbers[(*row, at)]:g}; give a value's position, "
                    f"from 0 to {columns.sizes[at] - 1}, or -1 if it is missing."
                )
        return states

    def log_prob(self, logits: Tensor, states: Any) -> Tensor:
        """The log-probability of each row's state, which is −∞ if the state breaks the logic.

        A state has a number for each variable: 0 or 1 for a Boolean, else the position of its value. A cell of −1 or
        NaN is summed out. A DataFrame has the values themselves, under their variables' names.
        """
        columns, log_weights = self._columns, self._log_weights(logits)
        states = self._states(states).to(logits.device)
        try:
            shape = np.broadcast_shapes(logits.shape[:-1], states.shape[:-1])
        except ValueError:
            raise WorkbenchError(
                f"logits has shape {tuple(logits.shape)} and states has {tuple(states.shape)}. Give them the same rows."
            ) from None
        if log_weights.shape[1] != 1 and shape != logits.shape[:-1]:
            log_weights = self._log_weights(logits.expand(*shape, -1))
        cells = states.expand(*shape, -1).reshape(-1, states.shape[-1]).T[indices(columns.leaf_variable, logits)]
        matches = (cells == indices(columns.leaf_state, logits)[:, None]) | (cells == MISSING)
        found = columns.evaluator.log_value(matches.to(log_weights.dtype).log(), log_weights)
        return found.reshape(shape).to(logits.dtype)

    def marginals(self, logits: Tensor) -> Tensor:
        """Each row's probabilities, in the columns of `semantic_loss`. Rounding them may break the logic: use `mpe`."""
        columns, width = self._columns, len(self._columns.variable)
        leaves = columns.evaluator.marginals(self._log_weights(logits))
        found = totals(leaves, indices(columns.leaf_column, logits), 2 * width)[:width]
        # Rounding can pass 1, which a cross-entropy would refuse.
        found = found - (found.detach() - 1).clamp(min=0)
        return found.T.reshape(*logits.shape[:-1], width).to(logits.dtype)

    def forward(self, logits: Tensor) -> Tensor:
        """The same as `marginals`."""
        return self.marginals(logits)

    def mpe(self, logits: Tensor) -> Tensor:
        """Each row's most probable state, as whole numbers. It always satisfies the logic.

        If the circuit is not deterministic it warns, and gives the state of the most probable path.
        """
        columns, count = self._columns, len(self._circuit.variables)
        chosen = columns.evaluator.best_path(self._log_weights(logits)).long()
        if not self._circuit.properties.deterministic:
            warn("The circuit is not known to be deterministic, so mpe gives allowed states that may not be the best.")
        states = chosen * indices(columns.leaf_state, logits)[:, None]
        return totals(states, indices(columns.leaf_variable, logits), count).T.reshape(*logits.shape[:-1], count)
