"""Training takes the states that a hard rule forbids out of the model. `start` still has them, so it can be lifted."""

import contextlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.constructors import factorised
from workbench.engine.constraints.rules import rule_of
from workbench.engine.errors import WorkbenchError
from workbench.engine.graph.vtree import Vtree
from workbench.engine.inference.events import log_prob_of
from workbench.engine.language.syntax import Connective, Formula
from workbench.engine.solvers.likelihood import possible_rows
from workbench.engine.tables.rows import Rows
from workbench.engine.training.methods import METHODS
from workbench.engine.transforms.cutting import cut_at
from workbench.engine.transforms.restriction import restrict
from workbench.workspace.document import Data, Document, Entry


class RuledOut(NamedTuple):
    """How many training rows the hard rules rule out, and how many they leave."""

    rows: int
    left: int
    # Whether they are all that is ticked, so that there is no other price.
    only_rules: bool


def required(document: Document) -> list[Entry]:
    """The constraints that training must make hold."""
    return [entry for entry in document.ticked if entry.hard and METHODS[document.settings.method].exact]


def same_variables(circuit: Circuit, start: Circuit) -> bool:
    """But for their pieces, which a rule may have cut at its thresholds."""
    return len(circuit.variables) == len(start.variables) and all(
        one == other or (one.name == other.name and one.pieces and other.pieces)
        for one, other in zip(circuit.variables, start.variables, strict=True)
    )


def built_in(entries: Iterable[Entry], circuit: Circuit, start: Circuit) -> list[Entry]:
    """The rules that `start` can break, and `circuit` cannot with any weights."""
    if circuit.structure is start.structure or not same_variables(circuit, start):
        return []
    found = []
    for entry in entries:
        with contextlib.suppress(WorkbenchError):  # a rule that cannot be applied was not built in
            rule = rule_of(entry.constraint.statement)
            if rule and not _can_break(circuit, rule.formula) and _can_break(start, rule.formula):
                found.append(entry)
    return found


def _can_break(circuit: Circuit, formula: Formula) -> bool:
    return (
        log_prob_of(circuit.with_weights(circuit.structure.uniform_weights), [Connective("not", (formula,))]) > -np.inf
    )


def lapsed(entries: Iterable[Entry], document: Document) -> list[Entry]:
    """Those that are built into the model, though no longer required."""
    kept = {entry.text for entry in required(document)}
    return built_in((entry for entry in entries if entry.text not in kept), document.circuit, document.start)


def ruled_out(document: Document, circuit: Circuit) -> RuledOut | None:
    """What the document's rules cost in a circuit that training made from it. None if it built none in."""
    start, found = document.start, built_in(required(document), circuit, document.start)
    if not found:
        return None
    allowed, left = (rows_allowed(model, document.require_table()) for model in (start, circuit))
    return RuledOut(allowed - left, left, only_rules=len(found) == len(document.ticked))


def rows_breaking(formula: Formula, table: Data, circuit: Circuit) -> int:
    """How many rows break the formula however their blanks are filled, whatever else the circuit rules out."""
    vtree = circuit.vtree or Vtree.balanced(list(circuit.vocabulary.domains))
    anything = factorised(vtree, variables=circuit.variables)
    return rows_allowed(anything, table) - rows_allowed(
        Circuit.of(restrict(cut_at(anything, [formula]), formula)), table
    )


def rows_allowed(circuit: Circuit, table: Data) -> int:
    return round(possible_rows(circuit, Rows.from_table(table.frame, circuit.vocabulary.domains)).total)
