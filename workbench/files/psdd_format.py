"""The `.psdd` format, as LearnPSDD, Juice and the C++ psdd package write it.

The vtree ids are ignored: programs number them differently, and a node's variables tell its place.
"""

import math

import numpy as np

from workbench.engine.circuits.assembler import Assembler
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.variables import Variable
from workbench.engine.circuits.vtree import Vtree
from workbench.engine.errors import LimitError, listing, shorten, warn
from workbench.files.companions import vtree_beside
from workbench.files.node_lines import Line, node_lines, variable_name
from workbench.files.source import Source

_KINDS = ("L", "T", "D")
# Some programs print only a few decimals.
_ROUNDING = 1e-4
_LARGEST_LOG_WEIGHT = 600


def read_psdd(source: Source, vtree: Vtree | None = None) -> Circuit:
    """Each `T` and `D` line becomes one sum, and each element one product."""
    text = source.text()
    leaves = (line for line in node_lines(source, text, "psdd", _KINDS) if line.fields[0] != "D")
    reader = _Reader(sorted({_variable_of(line) for line in leaves}))
    for line in node_lines(source, text, "psdd", _KINDS):
        try:
            reader.add(line)
        except LimitError as error:
            raise LimitError(source.located(str(error), line.number)) from None
    return reader.finish(line, vtree)


def _variable_of(line: Line) -> int:
    if line.fields[0] == "L":
        line.expect("L id vtree literal", 4)
        return line.variable(3, signed=True)
    line.expect("T id vtree variable log-probability", 5, 6)
    return line.variable(3)


def _log_weight(line: Line, index: int) -> float:
    try:
        value = float(line.fields[index])
    except ValueError:
        value = math.nan
    if not value <= _LARGEST_LOG_WEIGHT:
        raise line.error(f"{shorten(line.fields[index])!r} is not the logarithm of a weight.")
    return value


class _Reader:
    def __init__(self, variables: list[int]) -> None:
        self._positions = {number: position for position, number in enumerate(variables)}
        self._out = Assembler(Variable(variable_name(number)) for number in variables)
        self._nodes: dict[int, int] = {}
        # For each assembled node, the line that it came from.
        self._line_numbers: list[int] = []
        self._unnormalised: Line | None = None

    def add(self, line: Line) -> None:
        if line.fields[0] == "L":
            literal = line.whole(3)
            node = self._out.indicator(self._positions[abs(literal)], int(literal > 0))
        else:
            children, weights = self._terminal(line) if line.fields[0] == "T" else self._decision(line)
            total = sum(weights)
            if total == 0:
                raise line.error("all its weights are zero.")
            if abs(total - 1) > _ROUNDING and self._unnormalised is None:
                self._unnormalised = line
            node = self._out.sum(children, weights)
        line.define(self._nodes, node)
        self._line_numbers += [line.number] * (len(self._out) - len(self._line_numbers))

    def _terminal(self, line: Line) -> tuple[list[int], list[float]]:
        log_true = _log_weight(line, -1)
        if len(line.fields) == 6:
            weights = [math.exp(_log_weight(line, 4)), math.exp(log_true)]
        elif log_true > _ROUNDING:
            raise line.error(f"a log-probability is 0 or less, not {log_true}.")
        else:
            weights = [abs(math.expm1(min(log_true, 0))), math.exp(log_true)]
        position = self._positions[line.whole(3)]
        return [self._out.indicator(position, code) for code in (0, 1)], weights

    def _decision(self, line: Line) -> tuple[list[int], list[float]]:
        count = line.whole(3) if len(line.fields) > 3 else 0
        line.expect("D id vtree k, then k times prime sub log-weight", 4 + 3 * max(count, 1))
        if count < 1:
            raise line.error(f"a decision node has at least one element, not {count}.")
        starts = range(4, len(line.fields), 3)
        elements = [self._out.product((line.child(at, self._nodes), line.child(at + 1, self._nodes))) for at in starts]
        return elements, [math.exp(_log_weight(line, at + 2)) for at in starts]

    def finish(self, last: Line, vtree: Vtree | None) -> Circuit:
        source, vocabulary = last.source, self._out.vocabulary
        structure, weights, numbers = self._out.finish(last.child(1, self._nodes))
        line_numbers = np.array(self._line_numbers)[numbers >= 0]
        reached = set(vocabulary.names(np.unique(structure.variable[structure.variable >= 0])))
        _check_root(last, reached, tuple(vocabulary.positions), "the file")
        circuit = Circuit(vocabulary.variables, structure, weights)

        def require(name: str, remedy: str) -> None:
            finding = circuit.properties.explain(name)
            if finding.node is not None:
                raise source.error(f"{finding.reason} {remedy}", int(line_numbers[finding.node]))

        for name in ("decomposable", "smooth"):
            require(name, "Check the ids of its children, or get a fresh copy.")
        if vtree is None:
            vtree = vtree_beside(source, circuit)
        if vtree is not None:
            if extra := sorted(reached - set(vtree.variables)):
                raise source.error(f"the vtree lacks {listing(extra)}. Give its own vtree, or none.")
            _check_root(last, reached, vtree.variables, "the vtree")
            circuit = circuit.with_vtree(vtree)
            require("follows_vtree", "Give its own vtree, or none to have one inferred.")
        if self._unnormalised is not None:
            problem = "the weights do not add up to 1. The circuit was rescaled to have total probability 1."
            warn(source.located(problem, self._unnormalised.number))
        return circuit


def _check_root(last: Line, reached: set[str], expected: tuple[str, ...], owner: str) -> None:
    if lacking := [name for name in expected if name not in reached]:
        raise last.source.error(
            f"the last node should be the root, but it lacks {listing(lacking)}, which {owner} has. "
            "The file may be cut short; get a fresh copy.",
            last.number,
        )
