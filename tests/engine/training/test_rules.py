"""A probability that is fixed at 0 or 1 is the same statement with `always`."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import workbench as wb
from tests.oracle import all_rows, joint, random_circuit
from workbench.engine.constraints.rules import rule_of
from workbench.engine.training.methods import METHODS

pytestmark = pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")

RULE = "always dept=F -> admit=Admitted"
SPELLINGS = [
    "P(admit=Admitted | dept=F) = 1",
    "1.0 == P(admit=Admitted | dept=F)",
    "P(admit=Admitted | dept=F) >= 1",
    "1 <= P(admit=Admitted | dept=F)",
    "P(admit=Rejected | dept=F) = 0",
    "P(admit != Admitted | dept=F) <= 0",
    "0e0 >= P(admit=Rejected, dept=F)",
    "P(dept=F | admit=Rejected) = 0",
    "P(dept=F -> admit=Admitted) = 1",
    "P(admit=Admitted | dept=F, gender) = 1",
    "P(admit=Rejected, gender | dept=F) <= 0",
    "1 - P(admit=Admitted | dept=F) = 0",
    "100 * P(admit=Admitted | dept=F) >= 100",
    "P(admit=Admitted | dept=F) = 3 / 3",
    "-P(admit=Rejected | dept=F) >= 0",
    "abs(P(admit=Admitted | dept=F) - 1) <= 0",
    "P(admit=Rejected | dept=F, gender=Male) + P(admit=Rejected | dept=F, gender=Female) = 0",
    "P(admit=Admitted, dept=F) / P(dept=F) = 1",
    "P(dept=F, admit=Rejected | gender) / P(dept=F | gender) <= 0",
    "P(admit=Admitted, dept=F) = P(dept=F)",
    "P(dept=F, gender) <= P(gender, admit=Admitted, dept=F)",
    "P(admit=Admitted | dept=F, gender=Male) * P(admit=Admitted | dept=F, gender=Female) = 1",
]


@pytest.fixture(scope="module")
def berkeley():
    table = wb.dataset("berkeley")
    return wb.full_table(table), table


@pytest.mark.parametrize("text", [*SPELLINGS, "P(admit=Admitted | do(dept=F)) = 1 with parents(dept) = gender"])
def test_every_spelling_fits_the_rows_that_are_left(berkeley, text):
    run = wb.fit(*berkeley, constraints=[text], smoothing=0)
    assert run.converged
    assert run.impossible_rows == 668
    assert run.circuit.prob("dept=F") == pytest.approx(46 / 3858, abs=1e-12)
    assert run.notes == wb.fit(*berkeley, constraints=[RULE], smoothing=0).notes
    assert wb.violation(run.circuit, text) < 1e-12


@pytest.mark.parametrize(
    "text",
    [
        "P(A=1) <= 1",
        "P(A=1) >= 0",
        "P(A=1) = 0.999999",
        "P(A=1) = 2",
        "P(A=1) >= 1.5",
        "P(A=1) + P(B=1) = 1",
        "P(A=1) - P(B=1) = 0",
        "abs(P(A=1)) >= 0",
        "0 * P(A=1) = 0",
        "P(A=1) / 0 = 0",
        "P(A) = 1",
        "P(A=1) * P(B=1) = 0",
        "P(A=1) / P(B=1) = 1",
        "P(A=1, B=1) / P(B=1 | C=1) = 1",
        "P(A=1, B=1) <= P(B=1)",
        "P(A=1, B=1) = 0.5 * P(B=1)",
        "P(A, B=1) = P(B=1)",
    ],
)
def test_other_statements_are_no_rule(text):
    assert rule_of(wb.Constraint(text).statement) is None


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("weight", [None, 3])
@pytest.mark.parametrize("others", [[], ["admit _|_ gender"]])
def test_every_method_treats_it_as_always(berkeley, method, weight, others):
    logic, fixed = (
        wb.fit(*berkeley, constraints=[wb.Constraint(text, weight=weight), *others], method=method)
        for text in (RULE, SPELLINGS[0])
    )
    np.testing.assert_allclose(joint(fixed.circuit), joint(logic.circuit), atol=1e-7)
    assert (fixed.converged, fixed.impossible_rows) == (logic.converged, logic.impossible_rows)
    assert fixed.price == pytest.approx(logic.price, abs=1e-6)
    assert fixed.violations[SPELLINGS[0]] == pytest.approx(wb.violation(fixed.circuit, SPELLINGS[0]), abs=1e-12)


def test_a_soft_one_pays_the_semantic_loss(berkeley):
    run = wb.fit(*berkeley, constraints=[wb.Constraint(SPELLINGS[0], weight=3)], smoothing=0)
    assert run.circuit.prob("dept=F and admit=Rejected") == pytest.approx(668 / 4526 / (1 + 3), abs=1e-6)
    assert run.impossible_rows == 0


@pytest.mark.parametrize("seed", range(12))
def test_the_verdict_is_that_of_always_while_the_condition_can_stay(seed):
    circuit = random_circuit(seed, sizes=[2, 2, 3], deterministic=seed % 2 == 0, gaps=seed % 3 > 0)
    states, (a, b, _) = all_rows(circuit), circuit.variables
    given, outcome = f"{b.name}={b.values[0]}", f"{a.name}={a.values[0]}"
    within = (states[b.name] == b.values[0]).to_numpy() & (joint(circuit).ravel() > 0)
    text = f"P({outcome} | {given}) = 1"
    if not within.any():
        with pytest.raises(wb.WorkbenchError, match="impossible"):
            wb.definability(circuit, text)
    elif (states[a.name] == a.values[0])[within].any():
        assert (
            wb.definability(circuit, text).verdict == wb.definability(circuit, f"always {given} -> {outcome}").verdict
        )
    else:
        assert wb.definability(circuit, text).verdict == "impossible"


@pytest.mark.parametrize("method", METHODS)
def test_a_condition_that_no_row_has_stays_possible(method):
    table = pd.DataFrame({"a": [0, 1, 1, 0], "b": pd.Categorical(["x"] * 4, ["x", "y"])})
    run = wb.fit(wb.full_table(table), table, constraints=["P(a=1 | b=y) = 1"], method=method, smoothing=0)
    assert 0 < run.circuit.prob("b=y") < 1e-4
    assert run.converged or method == "penalty"
    assert wb.violation(run.circuit, "P(a=1 | b=y) = 1") == pytest.approx(run.violations["P(a=1 | b=y) = 1"])


def test_a_rule_on_an_impossible_or_unknown_condition_is_an_error(berkeley):
    circuit, table = berkeley
    without_f = wb.fit(circuit, table, constraints=["P(dept=F) = 0"]).circuit
    with pytest.raises(wb.WorkbenchError, match="dept=F is impossible"):
        wb.fit(without_f, table, constraints=[SPELLINGS[0]])
    with pytest.raises(wb.WorkbenchError, match="gendr"):
        wb.fit(circuit, table, constraints=["P(admit=Admitted | gendr) = 1"])


def test_the_rows_ruled_out_stand_beside_the_price_and_in_the_sweep(berkeley):
    run = wb.fit(*berkeley, constraints=[RULE], smoothing=0)
    assert "price: 0.000000 nats per row, with 668 rows ruled out" in repr(run)
    assert wb.sweep(run, penalty_weights=[1])["impossible_rows"].tolist() == [0, 668]
    for kind in ("history", "tradeoff"):
        assert any("668 rows" in text.get_text() for text in wb.plot(run, kind=kind).findobj(Text))
