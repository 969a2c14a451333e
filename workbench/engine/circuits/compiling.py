"""Formulas compiled to PSDDs, through PySDD in a child process and within a budget."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from workbench.engine.circuits import sdd_worker
from workbench.engine.circuits.bit_coding import BitCoding, Gate
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.circuits.formula_vtree import vtree_for
from workbench.engine.circuits.sdd import Sdd, over_budget, uniform_psdd
from workbench.engine.circuits.structure import INDICATOR, MAX_EDGES, PRODUCT
from workbench.engine.circuits.variables import Variable, Vocabulary
from workbench.engine.circuits.variables import variables as declare
from workbench.engine.circuits.vtree import Shape, Vtree
from workbench.engine.errors import LimitError, WorkbenchError, check_number, check_whole, listing, shorten
from workbench.engine.language.parser import parse_formula
from workbench.engine.language.syntax import Formula, atoms

TIME_LIMIT = 30.0
MAX_NODES = 250_000
# Timers overflow on much more than this many seconds.
_LONGEST_WAIT = 1e6


def compile_formula(
    formula: str,
    *,
    variables: str | Iterable[str | Variable] | Mapping[str, Iterable[object]] | None = None,
    vtree: Vtree | Shape | None = None,
    time_limit: float = TIME_LIMIT,
    max_nodes: int = MAX_NODES,
) -> Circuit:
    """A PSDD that is uniform over the states that satisfy a formula, and gives all others probability 0.

    `variables` is a list of names or `Variable`s, or a mapping from names to values. By default they are the
    Boolean variables that the formula and the vtree name. A given `vtree` is kept; otherwise one is chosen to suit
    the formula. Past `time_limit` seconds or `max_nodes` nodes, it raises `LimitError`.
    """
    time_limit = check_number("time_limit", time_limit, positive=True)
    max_nodes = check_whole("max_nodes", max_nodes, least=1)
    tree = parse_formula(formula)
    vtree = None if vtree is None else Vtree(vtree)
    declared = _boolean_variables(tree, vtree) if variables is None else declare(variables)
    return psdd_of(tree, declared, vtree, time_limit=time_limit, max_nodes=max_nodes)


def _boolean_variables(formula: Formula, vtree: Vtree | None) -> tuple[Variable, ...]:
    names = []
    for atom in atoms(formula):
        name = atom.name.text
        if atom.value is not None and atom.value.text not in ("0", "1"):
            raise atom.value.error(
                f"The formula does not say which other values {shorten(name)!r} has. List every variable's values, "
                f"as in variables={{{shorten(name)!r}: [{shorten(atom.value.text)!r}, ...]}}."
            )
        names.append(name)
    return declare(list(dict.fromkeys([*names, *(vtree.variables if vtree else ())])))


def psdd_of(
    formula: Formula,
    variables: Sequence[Variable],
    vtree: Vtree | None = None,
    *,
    time_limit: float = TIME_LIMIT,
    max_nodes: int = MAX_NODES,
) -> Circuit:
    """The uniform PSDD of a syntax tree."""
    vocabulary = Vocabulary(variables)
    if vtree is None:
        vtree = vtree_for(formula, vocabulary)
    elif differing := sorted(set(vtree.variables) ^ set(vocabulary.positions)):
        raise WorkbenchError(
            f"The vtree needs one leaf for each variable and no others, but they differ in {listing(differing)}."
        )
    sdd = sdd_of(formula, vocabulary, vtree, time_limit=time_limit, max_nodes=max_nodes)
    return uniform_psdd(sdd, variables, max_nodes=max_nodes)


def sdd_of(
    formula: Formula,
    vocabulary: Vocabulary,
    vtree: Vtree,
    *,
    time_limit: float = TIME_LIMIT,
    max_nodes: int = MAX_NODES,
) -> Sdd:
    coding = BitCoding(formula, vocabulary, vtree)
    answer = _compiled(coding.vtree_text(), coding.depths(), coding.gates(), time_limit, max_nodes)
    return coding.decode(answer["nodes"], answer["root"])


def support_diagram(
    circuit: Circuit, vtree: Vtree, vtree_text: str, literal: Callable[[int, int], int]
) -> tuple[list[tuple[int, Any]], int]:
    """The canonical SDD of the states of positive probability, as the worker's nodes and root.

    `literal` gives the signed number, as in `vtree_text`, of a variable's position and a value's code.
    """
    structure, weights, gates = circuit.structure, iter(circuit.weights.tolist()), []
    for node, (kind, children) in enumerate(zip(structure.kind.tolist(), structure.children, strict=True)):
        if kind == INDICATOR:
            gates.append(("bit", [literal(structure.variable[node], structure.code[node])]))
        else:
            gates.append(("and", children) if kind == PRODUCT else ("or", [c for c in children if next(weights)]))
    answer = _compiled(vtree_text, vtree.depths(), gates, TIME_LIMIT, MAX_EDGES)
    return answer["nodes"], answer["root"]


def _compiled(vtree_text: str, depths: list[int], gates: list[Gate], time_limit: float, max_nodes: int) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        # PySDD takes a vtree of a given shape only from a file.
        path = Path(folder, "bits.vtree")
        path.write_text(vtree_text, encoding="ascii")
        job = {"vtree": str(path), "depths": depths, "gates": gates, "max_nodes": max_nodes}
        answer = _run_worker(job, min(time_limit, _LONGEST_WAIT))
    if answer is None:
        raise over_budget(max_nodes)
    return answer


def _run_worker(job: dict[str, Any], seconds: float) -> Any:
    # The child finds packages where this process does, and not among the user's files in the current folder.
    search_path = os.pathsep.join([*filter(None, sys.path), str(Path(__file__).parents[3])])
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", sdd_worker.__name__],
            input=json.dumps({**job, "seconds": seconds}).encode(),
            capture_output=True,
            timeout=seconds,
            env={**os.environ, "PYTHONPATH": search_path},
        )
    except subprocess.TimeoutExpired:
        raise LimitError(
            f"Compiling this formula takes over the time budget of {seconds:g} seconds. Try another vtree or a "
            "simpler formula. In compile_formula, time_limit= raises the budget."
        ) from None
    if done.returncode == 0:
        return json.loads(done.stdout)
    complaint = done.stderr.decode(errors="replace").strip()
    if done.returncode < 0 or "alloc" in complaint or "MemoryError" in complaint:
        raise LimitError(
            f"The compiler was stopped, most likely at its memory budget of {sdd_worker.MAX_BYTES / 2**30:g} GB. "
            "Try another vtree or a simpler formula."
        )
    last_line = shorten(complaint.rpartition("\n")[2], 200)
    raise WorkbenchError(f"The compiler failed ({last_line}). Check that PySDD is installed and can be imported.")
