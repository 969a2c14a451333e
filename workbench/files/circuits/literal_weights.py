"""Weights on the literals of a formula, as model counters write them. A model weighs the product of its literals."""

import math
import re
import sys
import weakref
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from workbench.engine.arrays import Floats
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import listing, shorten, warn
from workbench.engine.kernels.structure import INDICATOR, PRODUCT, Structure
from workbench.files.circuits.node_lines import Line, variable_name
from workbench.files.circuits.writing import Numbering
from workbench.files.source import Source

_DECIMAL = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NUMBER = re.compile(rf"({_DECIMAL})(?:/({_DECIMAL}))?")


class _Weighed(NamedTuple):
    # For each variable, the weights of false and true.
    literals: list[tuple[float, float]]
    circuit_weights: Floats


# They cannot be told from the circuit's own weights at a glance, so they are kept for writing back.
_READ_FROM: "weakref.WeakKeyDictionary[Structure, _Weighed]" = weakref.WeakKeyDictionary()


class LiteralWeights:
    """Those of a file with `count` variables, or with an unknown number. `omitted_is_one` is the rule of `p wcnf`."""

    def __init__(self, source: Source, text: str, count: int | None = None, *, omitted_is_one: bool = False) -> None:
        self._source, self._count = source, count
        self.given: dict[int, float] = {}
        # Cachet has only `w` lines, which give the chance of true alone.
        is_cachet = True
        for line in _weight_lines(source, text):
            self._read(line)
            is_cachet &= line.fields[0] == "w" and line.whole(1) > 0
        if lone := [literal for literal in self.given if -literal not in self.given]:
            are_chances = not omitted_is_one and all(self.given[literal] <= 1 for literal in lone)
            self.given |= {-literal: 1 - self.given[literal] if are_chances else 1.0 for literal in lone}
            if not omitted_is_one and not (is_cachet and are_chances):
                names = listing((variable_name(abs(literal)) for literal in lone), 4)
                problem = f"only one literal has a weight for {names}, and programs disagree about the other."
                taken = "1 minus that weight" if are_chances else "1"
                warn(source.located(f"{problem} It was taken as {taken}. Give both weights to be sure."))

    def _read(self, line: Line) -> None:
        fields = line.fields
        if fields[:2] == ["c", "weights"]:
            self._read_list(line)
            return
        at = next(index for index, word in enumerate(fields) if word in ("w", "weight")) + 1
        if len(fields) < at + 2 or fields[at + 2 :] not in ([], ["0"]):
            raise line.error(f"expected `{' '.join(fields[:at])} literal weight 0`, with one real weight.")
        line.variable(at, signed=True)
        literal, weight = line.whole(at), _number(line, at + 1)
        # Cachet's mark for a variable with no weights.
        if fields[0] == "w" and literal > 0 and weight == -1:
            self._set(line, -literal, weight := 1.0)
        self._set(line, literal, weight)

    def _read_list(self, line: Line) -> None:
        weights = [_number(line, at) for at in range(2, len(line.fields))]
        if len(weights) % 2 and weights[-1] == 0:
            weights.pop()
        if len(weights) != 2 * (self._count or len(weights) // 2):
            raise line.error(f"`c weights` takes two numbers for each variable, but there are {len(weights):,}.")
        for index, weight in enumerate(weights):
            self._set(line, (index // 2 + 1) * (-1 if index % 2 else 1), weight)

    def _set(self, line: Line, literal: int, weight: float) -> None:
        if self._count and abs(literal) > self._count:
            raise line.error(f"the header declares only {self._count:,} variables.")
        if weight < 0:
            raise line.error(f"the weight {weight:g} is negative, so the weights give no probabilities.")
        if self.given.setdefault(literal, weight) != weight:
            raise line.error(f"literal {literal} already has the weight {self.given[literal]:g}.")

    def applied(self, uniform: Circuit) -> Circuit:
        """The circuit is a formula's PSDD, and its variables are called Xk."""
        if not self.given:
            return uniform
        numbers = (int(variable.name[1:]) for variable in uniform.variables)
        literals = [(self.given.get(-number, 1.0), self.given.get(number, 1.0)) for number in numbers]
        weights, log_total = _shares(uniform.structure, literals)
        if log_total == -math.inf:
            raise self._source.error("every model has weight 0, so there is no distribution. Correct the weights.")
        circuit = Circuit(uniform.variables, uniform.structure, weights, vtree=uniform.vtree)
        _READ_FROM[circuit.structure] = _Weighed(literals, circuit.weights)
        return circuit


def _weight_lines(source: Source, text: str) -> Iterator[Line]:
    """A comment that merely starts with the word `weights` is not one."""
    for number, content in enumerate(source.lines(text), 1):
        fields = content.split()
        if fields[:1] == ["%"]:
            return
        in_short = fields[:2] in (["c", "w"], ["c", "weights"]) and len(fields) > 3
        if fields[:1] == ["w"] or fields[:3] == ["c", "p", "weight"] or (in_short and _are_numbers(fields[2:4])):
            yield Line(source, number, fields)


def _are_numbers(words: list[str]) -> bool:
    return all(map(_NUMBER.fullmatch, words))


def _number(line: Line, index: int) -> float:
    """A decimal or a fraction."""
    word = line.fields[index]
    if not (match := _NUMBER.fullmatch(word)) or not (divisor := float(match[2] or 1)):
        raise line.error(f"{shorten(word)!r} is not a weight, such as 0.3 or 3/10.")
    value, is_zero = float(match[1]) / divisor, not re.match(r"[^eE/]*[1-9]", word)
    if not math.isfinite(value) or (value == 0) != is_zero:
        raise line.error(f"a weight is 0, or from 1e-308 to 1e308, not {shorten(word)}.")
    return value


def _shares(structure: Structure, literals: list[tuple[float, float]]) -> tuple[Floats, float]:
    """Each sum shares out by the weight of its children's models. Also the logarithm of the weight of them all."""
    logs: list[float] = []
    shares: list[float] = []
    for node, (kind, children) in enumerate(zip(structure.kind.tolist(), structure.children, strict=True)):
        below = [logs[child] for child in children]
        if kind == INDICATOR:
            weight = literals[structure.variable[node]][structure.code[node]]
            logs.append(math.log(weight) if weight else -math.inf)
        elif kind == PRODUCT:
            logs.append(sum(below))
        elif (top := max(below)) == -math.inf:
            logs.append(top)
            shares += [1 / len(below)] * len(below)
        else:
            # A possible model stays possible.
            parts = [max(math.exp(log - top), sys.float_info.min) * (log > -math.inf) for log in below]
            total = sum(parts)
            logs.append(top + math.log(total))
            shares += [part / total for part in parts]
    return np.array(shares), logs[-1]


def weight_comments(circuit: Circuit, numbering: Numbering) -> list[str]:
    """The weights that the circuit was read with, if it still has them: for PySDD, and for the model counters."""
    kept = _READ_FROM.get(circuit.structure)
    if kept is None or not np.array_equal(kept.circuit_weights, circuit.weights):
        return []
    weights = {numbering.literal(v, code): pair[code] for v, pair in enumerate(kept.literals) for code in (0, 1)}
    literals = sorted(weights, key=lambda literal: (abs(literal), -literal))
    listed = " ".join(repr(weights[literal]) for literal in literals)
    return ["c t wmc", f"c weights {listed}", *(f"c p weight {literal} {weights[literal]!r} 0" for literal in literals)]
