"""DIMACS `.cnf` and `.dnf` formulas, read as the PSDD that is uniform over their models."""

import weakref

import numpy as np

from workbench.engine.arrays import all_states
from workbench.engine.circuits.circuit import Circuit, variables
from workbench.engine.errors import LimitError, shorten
from workbench.engine.graph.vtree import Vtree
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.kernels.structure import Structure
from workbench.engine.language.syntax import Connective, Formula, Is, Word
from workbench.engine.logic.compiling import MAX_NODES, psdd_of
from workbench.files.circuits.node_lines import CUT_SHORT, Line, filled_lines, variable_name
from workbench.files.circuits.vtree import own_vtree
from workbench.files.circuits.writing import Numbering, Written, logic_losses, require_two_values
from workbench.files.source import Source

_MOST_VARIABLES, _MOST_LISTED = 20_000, 20
# A circuit's clauses cannot in general be recovered from it at any reasonable size, so they are kept.
_READ_FROM: "weakref.WeakKeyDictionary[Structure, tuple[str, list[list[int]]]]" = weakref.WeakKeyDictionary()


def read(source: Source, vtree: Vtree | None) -> Circuit:
    lines = filled_lines(source, source.text())
    line = header = next(lines, Line(source, 1, []))
    if len(header.fields) != 4 or header.fields[0] != "p" or header.fields[1] not in ("cnf", "dnf"):
        raise header.error(f"expected `p cnf variables clauses`, not {shorten(' '.join(header.fields[:9]))!r}.")
    count, declared = header.variable(2), header.whole(3)
    if count > _MOST_VARIABLES or declared > MAX_NODES:
        raise source.too_large(f"{_MOST_VARIABLES:,} variables or {MAX_NODES:,} clauses", header.number)
    clauses: list[list[int]] = [[]]
    for line in lines:
        # SATLIB's files end with this, and a stray 0.
        if line.fields[0] == "%":
            break
        for literal in map(line.whole, range(len(line.fields))):
            if abs(literal) > count or len(clauses) > declared:
                raise line.error(f"the header declares only {count:,} variables and {declared:,} clauses.")
            clauses[-1].append(literal) if literal else clauses.append([])
    if clauses.pop() or len(clauses) < declared:
        raise source.error(f"it has {len(clauses):,} whole clauses of {declared:,}. {CUT_SHORT}", line.number)
    form = "dnf" if source.extension == ".dnf" else header.fields[1]
    names = [variable_name(number) for number in range(1, count + 1)]
    with source.blamed(header.number):
        circuit = Circuit.of(psdd_of(_formula(clauses, form), variables(names), vtree or own_vtree(source, names)))
    _READ_FROM[circuit.structure] = form, clauses
    return circuit


def _formula(clauses: list[list[int]], form: str) -> Formula:
    def literal(number: int) -> Formula:
        return Is(Word(variable_name(abs(number))), Word(str(int(number > 0))))

    def joined(conjoined: bool, parts: list[Formula]) -> Formula:
        if not parts:
            return Connective("or" if conjoined else "and", (literal(1), literal(-1)))
        return Connective("and" if conjoined else "or", tuple(parts)) if parts[1:] else parts[0]

    return joined(form == "cnf", [joined(form != "cnf", list(map(literal, clause))) for clause in clauses])


def write(circuit: Circuit, form: str) -> Written:
    require_two_values(circuit, f".{form}")
    numbering, kept = Numbering(circuit.variables, gapless=True), _READ_FROM.get(circuit.structure)
    clauses = kept[1] if kept and kept[0] == form and circuit.weights.all() else _listed(circuit, numbering, form)
    lines = [f"p {form} {len(circuit.variables)} {len(clauses)}", *(" ".join(map(str, [*c, 0])) for c in clauses)]
    return Written([*numbering.comments(), *lines], logic_losses(circuit, numbering))


def _listed(circuit: Circuit, numbering: Numbering, form: str) -> list[list[int]]:
    """A clause for each impossible branch of the truth table, or a term for each possible one."""
    sizes = circuit.vocabulary.sizes
    if len(sizes) > _MOST_LISTED:
        raise LimitError(
            f"A circuit's clauses are listed for at most {_MOST_LISTED} variables. Save as .sdd, which holds any logic."
        )
    possible = np.isfinite(batches.log_probs(plan_for(circuit.structure), circuit.weights, all_states(sizes)))
    sign, clauses = (1 if form == "dnf" else -1), []
    pending: list[tuple[np.ndarray, int, list[int]]] = [(possible.reshape(sizes) == (form == "dnf"), 0, [])]
    while pending:
        wanted, variable, path = pending.pop()
        if wanted.all():
            clauses.append(path)
        elif wanted.any() and (wanted == wanted[0]).all():
            pending.append((wanted[0], variable + 1, path))
        elif wanted.any():
            pending += [
                (part, variable + 1, [*path, sign * numbering.literal(variable, k)]) for k, part in enumerate(wanted)
            ]
    return clauses
