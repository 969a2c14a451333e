import contextlib
import math
import random

import numpy as np
import pytest

import workbench as wb
from tests.files.test_hostile import mutated
from tests.oracle import joint, random_circuit
from workbench.drafts import editing
from workbench.drafts.draft import Draft
from workbench.drafts.finishing import findings, problems
from workbench.drafts.text import draft_text, parse_draft
from workbench.engine.circuits.examples import EXAMPLES
from workbench.engine.graph import vtree_edits

NAMES = ["age:30", 'a"b', "x<5", "sum", "_1", "=1+1", "a\\", "#", "two\nlines", "inf", "info"]
AWKWARD = math.prod(wb.Variable(name, [name, -1.5, 2, "2", math.inf])([0.2] * 5) for name in NAMES[:3]) * math.prod(
    variable(0.25) for variable in wb.variables(NAMES[3:])
)


@pytest.mark.parametrize(
    "circuit", [*map(wb.example, EXAMPLES), *(random_circuit(seed, gaps=True) for seed in range(10)), AWKWARD]
)
def test_text_gives_the_same_circuit_back(circuit):
    circuit = circuit.with_vtree(circuit.vtree)
    text = draft_text(Draft.of(circuit))
    found, rows = wb.parse_circuit(text), circuit.sample(50)
    assert (found.variables, found.vtree, found.num_nodes) == (circuit.variables, circuit.vtree, circuit.num_nodes)
    assert (sorted(found.names.values()), sorted(found.weights)) == (
        sorted(circuit.names.values()),
        sorted(circuit.weights),
    )
    np.testing.assert_allclose(found.log_prob(rows), circuit.log_prob(rows), rtol=1e-14)
    assert draft_text(Draft.of(found)) == text


def test_text_as_people_type_it():
    lawn = wb.parse_circuit(
        "root = 0.3*[rain]*wet(0.9) + 0.7 ([~rain] * dry)  # Figure 0\n\ndry = .2 [wet] + .8 [wet=0]"
    )
    np.testing.assert_allclose(joint(lawn), joint(wb.example("lawn")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = [X] * b", r"Line 1: no line defines b.*\[b\]"),
        ("a = 1 b\nb = 1 a", "cycle"),
        ("a = [X]\na = [Y]", "Line 2: a is defined twice"),
        ("\na = 0.5 [X] +", "Line 2: it ends too soon"),
        ("a = [X=red]", "no value 'red'.*variables:"),
        ("a = X(2)", "from 0 to 1"),
        ("a = -1 [X]", "0 or more"),
        ("a = 0.5 [X]", "add up to 0.5"),
        ("variables: X, Y\na = [X]\nb = sum()", "'b' has no children.*2 nodes have no parent.*Nothing mentions Y"),
    ],
)
def test_mistakes_in_text_are_located(text, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.parse_circuit(text)


def test_damaged_text_is_refused_or_stable():
    text, chance = draft_text(Draft.of(wb.example("rainbow"))), random.Random(0)
    for _ in range(400):
        with contextlib.suppress(wb.WorkbenchError):
            again = draft_text(parse_draft(mutated(text, chance)))
            assert draft_text(parse_draft(again)) == again


def test_weights_typed_from_left_to_right_are_kept():
    draft = parse_draft("r = 0.2 [A] + 0.4 [¬A] + 0.4 [A]")
    [root] = draft.tops
    for position, weight in enumerate((0.5, 0.2)):
        draft = editing.set_weight(draft, root, position, weight, balance=True)
    assert draft.nodes[root].weights == (0.5, 0.2, 0.3)
    assert editing.set_weight(draft, root, 2, 0.86, balance=True).nodes[root].weights == (0.1, 0.04, 0.86)
    loose = editing.set_weight(draft, root, 0, 1.5, balance=False)
    assert [problem.unnormalised for problem in problems(loose)] == [True]
    assert editing.normalise(loose, root).nodes[root].weights == (0.75, 0.1, 0.15)


def test_smoothing_spreads_each_childs_mass_evenly():
    a, b = wb.variables("A B")
    rough = 0.4 * a + 0.6 * (~a * b(0.9))
    assert findings(Draft.of(rough))["smooth"].node == rough.properties.explain("smooth").node
    np.testing.assert_allclose(joint(wb.smooth(rough)), [[0.06, 0.54], [0.2, 0.2]])


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda v: vtree_edits.swap(v, 3), "((C, D), (A, B))"),
        (lambda v: vtree_edits.rotate(v, 3, to_left=True), "(((A, B), C), D)"),
        (lambda v: vtree_edits.rotate(v, 3, to_left=False), "(A, (B, (C, D)))"),
        (lambda v: vtree_edits.exchange(v, 0, 5), "(((C, D), B), A)"),
        (lambda v: vtree_edits.move(v, 6, 0, on_left=False), "(((A, D), B), C)"),
        (lambda v: vtree_edits.move(v, 4, 3, on_left=True), "(C, ((A, B), D))"),
    ],
)
def test_vtree_edits(edit, expected):
    assert str(edit(wb.Vtree("((A, B), (C, D))"))) == expected


def test_psdds_made_on_a_vtree():
    vtree = wb.example("naive-bayes").vtree
    for name, target in (("factorized-class-on-top", None), ("naive-bayes", "C")):
        made = wb.factorised(vtree, target=target)
        assert (made.properties.psdd, made.num_parameters) == (True, wb.example(name).num_parameters)
    with pytest.raises(wb.WorkbenchError, match="left child"):
        wb.factorised(vtree, target="F1")
