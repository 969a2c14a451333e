"""`always` and `do` on numbers."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import workbench as wb
from tests.mixed import random_mixed_circuit
from workbench.engine.constraints.lowering import lower
from workbench.engine.graph.factorisation import tied
from workbench.engine.inference.events import EventSet
from workbench.engine.language.parser import parse_formula
from workbench.engine.logic.conditions import Condition
from workbench.engine.transforms.cutting import cut_at

pytestmark = pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")
ILL, Z, AGE = wb.Variable("ill"), wb.Variable("z"), wb.Numeric("age", edges=[20, 40, 80])
PATIENTS = 0.25 * ILL * AGE([0.2, 0.8]) + 0.75 * ~ILL * AGE([0.6, 0.4])
ROWS = pd.DataFrame({"ill": [1, 1, 1, 1, 0, 0, 0, 0], "age": [25, 30, 35, 60, 22, 30, 40, 70.5]})
PARENTS = {"z": [], "age": ["z"], "ill": ["z", "age"]}


@pytest.mark.parametrize("seed", range(4))
def test_cutting_keeps_the_density(seed):
    circuit = random_mixed_circuit(seed)
    rows = pd.DataFrame({"A": np.arange(-6, 6, 0.5), "B": np.arange(24) % 8 - 4, "C": np.nan, "D": 1})
    cut = wb.Circuit.of(cut_at(circuit, [parse_formula("-3 <= A <= 0.5 or B > 1")]))
    assert cut.log_prob(rows) == pytest.approx(circuit.log_prob(rows))


@pytest.mark.parametrize(
    ("rule", "lost"),
    [
        ("always ill -> age >= 30", 1),
        ("always ill -> age > 30", 2),
        ("always age <= 40", 2),
        ("always age < 40", 3),
        ("P(age > 50 | ill=0) = 0", 1),
        ("always age != 30", 0),
    ],
)
def test_a_hard_rule_holds_and_costs_just_the_rows_that_break_it(rule, lost):
    run = wb.fit(PATIENTS, ROWS, constraints=[rule])
    assert run.converged
    assert run.impossible_rows == lost == np.isinf(run.circuit.log_prob(ROWS)).sum()
    assert wb.violation(run.circuit, rule) == 0


def test_a_rule_truncates_gaussians():
    x, rows = wb.Numeric("x"), pd.DataFrame({"x": [0.5, 1.0, 3.5, 4.0]})
    run = wb.fit(0.5 * x.normal(0, 1) + 0.5 * x.normal(4, 1), rows, constraints=["always x > 0"])
    assert run.circuit.prob("x <= 0") == 0
    first, second = run.circuit.weights
    expected = first * norm.pdf(rows["x"]) / 0.5 + second * norm.pdf(rows["x"], 4) / norm.sf(0, 4)
    assert np.exp(run.circuit.log_prob(rows)) == pytest.approx(expected)


def test_a_soft_rule_moves_only_the_weights():
    free, pulled = (
        wb.fit(PATIENTS, ROWS, constraints=[wb.Constraint("always age > 30", weight=weight)]).circuit
        for weight in (1e-6, 5)
    )
    assert pulled.variables == PATIENTS.variables
    assert wb.violation(pulled, "always age > 30") == pytest.approx(pulled.prob("age <= 30"))
    assert pulled.prob("age <= 30") < free.prob("age <= 30") / 2


def confounded():
    young, old = AGE["[20, 40)"], AGE["[40, 80)"]
    return 0.4 * Z * (0.3 * young * ILL(0.1) + 0.7 * old * ILL(0.5)) + 0.6 * ~Z * (
        0.8 * young * ILL(0.2) + 0.2 * old * ILL(0.9)
    )


def test_setting_a_number():
    circuit, expected = confounded(), pytest.approx(0.4 * 0.5 + 0.6 * 0.9)
    assert circuit.prob("ill", do={"age": 50}, parents={"age": ["z"]}) == expected
    assert circuit.prob("P(ill, 49 < age < 51 | do(age=50.5)) with parents(age) = z") == expected
    for parents in ({"age": ["z"]}, PARENTS):
        after = wb.intervene(circuit, {"age": 50.5}, parents=parents)
        assert after.prob("ill") == expected
        assert after.prob({"age": 50.5}) == pytest.approx(1)
    assert circuit.prob("age > 30", do={"z": 1}, parents=PARENTS) == pytest.approx(0.85)
    assert circuit.prob("age > 30", given="age=35", do={"ill": 1}, parents=PARENTS) == pytest.approx(1)
    for action, message in ((90, "never gives that number"), ("30 to 60", "not one value")):
        with pytest.raises(wb.WorkbenchError, match=message):
            circuit.prob("ill", do={"age": action}, parents=PARENTS)


def test_the_truncated_product_weighs_parts_of_pieces():
    circuit = 0.5 * Z * AGE["[20, 40)"] * ILL + 0.5 * ~Z * AGE([0.5, 0.5]) * ILL(0.5)
    assert circuit.prob("age > 30", do={"ill": 0}, parents=PARENTS) == pytest.approx(0.5 * 0.5 + 0.5 * 0.75)


def test_setting_a_gaussian_number():
    x = wb.Numeric("x")
    circuit = 0.4 * Z * (0.5 * x.normal(0, 1) * ILL(0.1) + 0.5 * x.normal(2, 1) * ILL(0.7))
    circuit += 0.6 * ~Z * x.normal(1, 3) * ILL(0.3)
    near, far = norm.pdf(0.5), norm.pdf(0.5, 2)
    expected = 0.4 * (0.1 * near + 0.7 * far) / (near + far) + 0.6 * 0.3
    assert circuit.prob("ill", do={"x": 0.5}, parents={"x": ["z"]}) == pytest.approx(expected)
    assert circuit.prob("ill", do={"z": 0}, given="x=9", parents={"z": ["x"]}) == pytest.approx(0.3)
    with pytest.raises(wb.WorkbenchError, match="no exact form"):
        circuit.prob("ill", do={"z": 0}, parents={"z": ["x"]})
    with pytest.raises(wb.WorkbenchError, match="Use prob"):
        wb.intervene(circuit, {"x": 0.5}, parents={"x": ["z"]})


def test_thresholds_in_a_network_with_tied_tables():
    network = confounded().with_network(PARENTS)
    events = EventSet(graph := tied(network))
    event = events.add(Condition.of([parse_formula("age > 30 and ill")], graph.vocabulary)).item()
    assert np.exp(events.log_probs(graph.weights)[event]) == pytest.approx(0.4 * 0.365 + 0.6 * 0.26)
    run = wb.fit(network, ROWS.assign(z=[0, 1] * 4), constraints=["always age >= 30"])
    assert run.circuit.prob("age < 30") == 0
    assert run.impossible_rows == 2
    assert run.circuit.prob("z", do={"age": 35}) == pytest.approx(run.circuit.prob("z"))


def test_a_formula_over_numbers_compiles():
    circuit = wb.compile_formula("ill -> age >= 30", variables=[ILL, AGE])
    assert list(map(str, circuit.variables[1].values)) == ["[20, 30)", "[30, 40)", "[40, 80)"]
    assert circuit.prob("ill") == pytest.approx(2 / 5)


@pytest.mark.parametrize("text", ["P(ill=1 | age > 30) = 0.5", "E[age | ill=1, age < 55] = 40"])
def test_gradients_of_thresholds_by_tied_tables_match_differences(text):
    network = tied(confounded().with_network(PARENTS))
    structure, weights = network.structure, network.weights
    assert structure.ties
    compiled, direction = lower(wb.Constraint(text), network), np.random.default_rng(0).normal(size=len(weights))
    direction -= structure.group_totals(direction * weights)
    ahead, behind = (compiled.state_at(structure.normalised(weights * np.exp(h * direction))) for h in (1e-5, -1e-5))
    slopes = (ahead.residuals - behind.residuals) / 2e-5
    assert compiled.state_at(weights).jacobian() @ direction == pytest.approx(slopes, abs=1e-7)


def test_certainty_given_one_number_is_trained():
    run = wb.fit(PATIENTS, ROWS, constraints="P(ill=1 | age=25.3) = 1")
    assert run.converged
    assert run.circuit.prob("ill", given="age=25.3") == pytest.approx(1, abs=1e-7)


def test_rebuild_points_from_too_many_pieces_to_thresholds():
    x, y = (wb.Numeric(name, edges=range(101)) for name in "xy")
    with pytest.raises(wb.WorkbenchError, match="100 pieces: use a threshold"):
        wb.fit(x([0.01] * 100) * y([0.01] * 100), {"x": [1], "y": [2]}, constraints="x _|_ y", method="rebuild")
