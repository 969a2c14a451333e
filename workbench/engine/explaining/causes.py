"""Which of the things that a structure forces are enough for its verdict.

A set of facts is a cause only if the verdict is proved again for every distribution that has those facts.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.engine.arrays import Codes
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.definability.proofs import always_holds
from workbench.engine.definability.verdicts import lowered_at_positive
from workbench.engine.errors import WorkbenchError
from workbench.engine.explaining import facts
from workbench.engine.explaining.facts import Fact, Gap, Independence, State, matching, states_of
from workbench.engine.explaining.question import MOST_STATES, Question
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.scopes import scope_masks
from workbench.engine.kernels.structure import PRODUCT, SUM
from workbench.engine.kernels.tied import TiedStructure

_MOST_FACTS, _MOST_COMPONENTS = 24, 4


@dataclass(frozen=True)
class Cause:
    """What the structure forces, whatever its weights, that is enough for the verdict. `text` says it in words."""

    text: str
    # The nodes that do it, by number. There are none if it is the doing of a network's arrows.
    nodes: tuple[int, ...]
    # The same as constraints that always hold, if the language can say it.
    forces: tuple[str, ...]

    def __repr__(self) -> str:
        return self.text


def cause_of_failure(question: Question, verdict: str) -> Cause | None:
    """For `impossible` or `boundary`, where a full table does better."""
    circuit = question.unknowns
    if question.in_full_table in (verdict, "impossible", "unknown"):
        return None
    known = _facts(question)

    def fails(chosen: Sequence[Fact]) -> bool:
        loosest, others = _loosest(question, chosen)
        return question.verdict_on(loosest, others) in (verdict, "impossible")

    def is_enough(chosen: Sequence[Fact]) -> bool:
        # A zero that is needed explains nothing if the circuit has it already.
        gaps = [fact for fact in known if isinstance(fact, Gap) and fact not in chosen and verdict == "boundary"]
        return question.has_time and fails(chosen) and (not gaps or fails([*chosen, *gaps]))

    chosen = _fewest(known, is_enough)
    return _cause(circuit, chosen) if chosen else _too_few_components(question, verdict)


def cause_of_always(questions: Sequence[Question]) -> Cause | None:
    """For constraints that hold at all weights. Those that hold in any distribution need none."""
    found: list[Fact] = []
    for question in questions:

        def is_enough(chosen: Sequence[Fact], question: Question = question) -> bool:
            loosest = _loosest(question, chosen)[0]
            try:
                (compiled,) = lowered_at_positive(loosest, question.constraints)
            except WorkbenchError:
                return False
            return bool(always_holds(loosest, compiled.as_logic(), np.random.default_rng(0)))

        if question.state_count <= MOST_STATES and not is_enough([]):
            found += _fewest(_facts(question), is_enough)
    return _cause(questions[0].unknowns, list(dict.fromkeys(found))) if found else None


def _cause(circuit: Circuit, chosen: Sequence[Fact]) -> Cause:
    return Cause(
        " ".join(fact.words(circuit) for fact in chosen),
        tuple(dict.fromkeys(node for fact in chosen for node in fact.nodes)),
        tuple(fact.constraint(circuit) for fact in chosen),
    )


def _facts(question: Question) -> list[Fact]:
    circuit, variables = question.unknowns, question.variables
    found = facts.independences(circuit, variables)
    for fact in facts.arrow_independences(circuit, variables) if isinstance(circuit.structure, TiedStructure) else ():
        found += [] if any(earlier.implies(fact) for earlier in found) else [fact]
    return [*facts.gaps(circuit, variables), *found[:_MOST_FACTS]]


def _fewest(known: list[Fact], is_enough: Callable[[Sequence[Fact]], bool]) -> list[Fact]:
    """One fact, else some with none to spare, else nothing."""
    if single := next(([fact] for fact in known if is_enough([fact])), None):
        return single
    if len(known) < 2 or not is_enough(known):
        return []
    for fact in reversed(known):
        if len(known) > 2 and is_enough(others := [other for other in known if other is not fact]):
            known = others
    return known


def _loosest(question: Question, chosen: Sequence[Fact]) -> tuple[Circuit, list[str]]:
    """A circuit that reaches every distribution with these facts, and as constraints those that it leaves out.

    It has a branch for each state of the first independence's condition, with a table for each independent part.
    """
    circuit, variables = question.unknowns, question.variables
    states = circuit.vocabulary.states(variables)
    for gap in (fact for fact in chosen if isinstance(fact, Gap)):
        states = states[~matching(states, variables, gap.state)]
    independences = [fact for fact in chosen if isinstance(fact, Independence)]
    given = independences[0].given if independences else ()
    free = frozenset(variables) - set(given)
    built_in = [fact for fact in independences if fact.given == given and frozenset().union(*fact.sides) == free]
    branches = []
    for state in states_of(states, variables, given):
        parts = {free}
        for fact in (fact for fact in built_in if fact.where in (None, state)):
            parts = {part & side for part in parts for side in fact.sides if part & side}
        branches.append((states[matching(states, variables, state)], [given, *sorted(map(sorted, parts))]))
    return _mixed(question, branches), [fact.constraint(circuit) for fact in independences if fact not in built_in]


def _mixed(question: Question, branches: Sequence[tuple[Codes, Sequence[Sequence[int]]]]) -> Circuit:
    """A sum of products. Each has a table for each part of the variables, over what its states allow that part."""
    variables = question.variables
    out = Assembler(question.circuit.variables[at] for at in variables)

    def evenly(children: list[int]) -> int:
        return out.sum(children, [1 / len(children)] * len(children)) if len(children) > 1 else children[0]

    def row(state: State) -> int:
        return out.product([out.indicator(variables.index(at), code) for at, code in state])

    def table(states: Codes, part: Sequence[int]) -> int:
        return evenly([row(state) for state in states_of(states, variables, part)])

    root = evenly([out.product([table(states, part) for part in parts if part]) for states, parts in branches])
    return Circuit.of(out.graph(root)).with_network(question.table.network)


def _too_few_components(question: Question, verdict: str) -> Cause | None:
    """The variables may be independent given only a branch, which no constraint can name."""
    circuit, variables = question.unknowns, question.variables
    masks, wanted = scope_masks(circuit.structure), sum(1 << at for at in variables)
    counts: list[int] = []
    for mask, kind, children in zip(masks, circuit.structure.kind.tolist(), circuit.structure.children, strict=True):
        below = [counts[child] for child in children if (mask & wanted).bit_count() > 1]
        counts.append(min(_MOST_COMPONENTS + 1, math.prod(below) if kind == PRODUCT else sum(below) or 1))
    node = counts.index(count := counts[-1])
    if not 1 < count <= _MOST_COMPONENTS or circuit.structure.kind[node] != SUM or not question.has_time:
        return None
    states = circuit.vocabulary.states(variables)
    loosest = _mixed(question, [(states, [[at] for at in variables])] * count)
    if verdict != "impossible" or question.verdict_on(loosest) != verdict:
        return None
    names = facts.joined(facts.names_of(circuit, variables))
    words = f"{facts.name_of(circuit, node)} mixes only {count} distributions, and in each {names} are independent"
    return Cause(facts.sentence(words), (node,), ())
