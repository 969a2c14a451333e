"""DIMACS `.cnf` and `.dnf` formulas, read as the PSDD over their models, uniform unless they give weights."""

import re
import weakref

import numpy as np

from workbench.engine.arrays import all_states
from workbench.engine.circuits.circuit import Circuit, variables
from workbench.engine.errors import LimitError, shorten, warn
from workbench.engine.graph.vtree import Vtree
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.kernels.structure import Structure
from workbench.engine.language.syntax import Connective, Formula, Is, Word
from workbench.engine.logic.compiling import MAX_NODES, psdd_of
from workbench.files.circuits.literal_weights import LiteralWeights, weight_comments
from workbench.files.circuits.node_lines import CUT_SHORT, Line, filled_lines, variable_name
from workbench.files.circuits.vtree import own_vtree
from workbench.files.circuits.writing import Numbering, Written, logic_losses, require_two_values
from workbench.files.source import Source

_MOST_VARIABLES, _MOST_LISTED = 20_000, 20
_FORMS = {"cnf": "cnf", "dnf": "dnf", "wcnf": "cnf", "pcnf": "cnf", "wpcnf": "cnf", "pwcnf": "cnf"}
_PROJECTION = re.compile(r"^[ \t]*(?:c p show|c ind|vp)((?:[ \t]+[0-9]+)+)\s*?$", re.MULTILINE)
_MAXSAT = "it weighs clauses, as a MaxSAT problem does, which gives no distribution. Only literals may have weights."
# A circuit's clauses cannot in general be recovered from it at any reasonable size, so they are kept.
_READ_FROM: "weakref.WeakKeyDictionary[Structure, tuple[str, list[list[int]]]]" = weakref.WeakKeyDictionary()


def read(source: Source, vtree: Vtree | None) -> Circuit:
    text = source.text()
    lines = (line for line in filled_lines(source, text) if line.fields[0] not in ("w", "vp"))
    line = header = next(lines, Line(source, 1, []))
    if header.fields[:2] == ["p", "wcnf"] and not re.search(r"(?m)^[ \t]*(w|c p weight)\s", text):
        raise source.error(_MAXSAT, header.number)
    if len(header.fields) != 4 or header.fields[0] != "p" or header.fields[1] not in _FORMS:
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
    weights = LiteralWeights(source, text, count, omitted_is_one="w" in header.fields[1])
    if 0 < len({word for words in _PROJECTION.findall(text) for word in words.split()} - {"0"}) < count:
        problem = "it asks to count over some variables only. That is ignored: the circuit has all of them"
        warn(source.located(f"{problem}, and each of their models counts."))
    form = "dnf" if source.extension == ".dnf" else _FORMS[header.fields[1]]
    names = [variable_name(number) for number in range(1, count + 1)]
    with source.blamed(header.number):
        circuit = Circuit.of(psdd_of(_formula(clauses, form), variables(names), vtree or own_vtree(source, names)))
    _READ_FROM[circuit.structure] = form, clauses
    return weights.applied(circuit)


def _formula(clauses: list[list[int]], form: str) -> Formula:
    def literal(number: int) -> Formula:
        return Is(Word(variable_name(abs(number))), Word(str(int(number > 0))))

    def joined(conjoined: bool, parts: list[Formula]) -> Formula:
        if not parts:
            return Connective("or" if conjoined else "and", (literal(1), literal(-1)))
        return Connective("and" if conjoined else "or", tuple(parts)) if parts[1:] else parts[0]

    return joined(form == "cnf", [joined(form != "cnf", list(map(literal, clause))) for clause in clauses])


def write(circuit: Circuit, form: str, called: str = "cnf") -> Written:
    """The header says `p` and then `called`. The SDD package wants `p cnf` in both forms."""
    require_two_values(circuit, f".{form}")
    numbering, kept = Numbering(circuit.variables, gapless=True), _READ_FROM.get(circuit.structure)
    weights = weight_comments(circuit, numbering)
    if kept and kept[0] == form and (weights or circuit.weights.all()):
        clauses = [[numbering.literal(abs(n) - 1, int(n > 0)) for n in dict.fromkeys(clause)] for clause in kept[1]]
    else:
        clauses = _listed(circuit, numbering, form)
    header = [
        *["c each line is a term of a DNF"] * (form != called),
        f"p {called} {len(circuit.variables)} {len(clauses)}",
    ]
    lines = [*numbering.comments(), *header, *weights, *(" ".join(map(str, [*c, 0])) for c in clauses)]
    return Written(lines, logic_losses(circuit, numbering, weighted=bool(weights)))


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
