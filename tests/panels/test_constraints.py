import html
import re

import pandas as pd
import pytest
import sympy

import workbench as wb
from workbench.panels.constraints import verdicts
from workbench.panels.constraints.equations import FORMS
from workbench.views.algebra import typeset

PARITY = "admit _|_ gender"


def appraised(driver):
    driver.constraints_panel.appraise()
    driver.wait()
    return driver.bench


def test_findings_match_the_mutual_information_and_outlast_training(drive, monkeypatch):
    driver = drive(constraints=[PARITY])
    bench = appraised(driver)
    assert bench.constraints_prices[PARITY] == pytest.approx({"circuit": 0.01032362, "table": 0.01032362}, abs=1e-6)
    monkeypatch.setattr(verdicts, "_verdict", lambda *_: 1 / 0)
    driver.train()
    assert bench.constraints_verdicts[PARITY]["verdict"] == "attainable"


def test_only_the_conflicting_subset_is_named_and_a_witness_can_be_undone(drive):
    texts = ["P(X1=1) = 0.3", "X2 _|_ X3", "P(X1=1 | X2) >= 0.4"]
    driver = drive(wb.example("canonical"), None, texts)
    bench = appraised(driver)
    before = bench.circuit
    assert bench.constraints_verdicts[verdicts.TOGETHER]["conflict"] == texts[::2]
    with pytest.raises(wb.WorkbenchError, match="no witness"):
        driver.constraints_panel.load_witness(verdicts.TOGETHER)
    driver.constraints_panel.load_witness(texts[0])
    assert bench.circuit.prob({"X1": 1}) == pytest.approx(0.3)
    driver.workspace.undo()
    assert bench.circuit is before


@pytest.mark.parametrize("hard", [True, False])
def test_a_conflict_stays_marked_while_training(drive, monkeypatch, hard):
    clash = [PARITY, "P(admit=Admitted | gender=Female) >= P(admit=Admitted | gender=Male) + 0.1"]
    driver = drive(constraints=["always dept=A -> gender=Male", *clash])
    for text in clash:
        driver.constraints_panel.change(text, hard=hard)
    bench = appraised(driver)
    # No new verdict comes, as is so while a run goes on.
    monkeypatch.setattr(verdicts.Verdicts, "_work", lambda _: None)
    driver.train()
    assert bench.constraints_verdicts[verdicts.TOGETHER]["conflict"] == clash
    status = bench.training_status
    assert ("conflict" in status["text"], status["price"] is None, status["offers_rebuild"]) == (hard, hard, False)


def test_a_hard_always_redraws_the_circuit_and_is_priced_in_rows(drive):
    table = wb.dataset("berkeley")
    rule = "always dept=A -> gender=Male"
    driver = drive(None, table, [rule])
    bench = appraised(driver)
    assert bench.constraints_prices[rule] == {"rows": len(table.query("dept == 'A' and gender == 'Female'"))}
    drawing = bench.circuit_svg
    driver.train()
    assert bench.circuit_svg != drawing
    assert "22 weights" in bench.circuit_size
    assert bench.constraints_verdicts[rule]["verdict"] == "always"


def test_a_sampled_violation_is_an_estimate_during_training_too(drive, data):
    circuit = wb.load(data / "circuits" / "model-zoo" / "jester.psdd.gz")
    text = "P(rest | do(X1=0)) = P(rest | do(X1=1)) with parents(X1) = none"
    driver = drive(circuit, circuit.sample(20), [wb.Constraint(text, weight=10)])
    for act in (lambda: None, driver.training_panel.step):
        act()
        driver.wait()
        assert driver.bench.constraints_readings[text]["standard_error"] > 0


@pytest.mark.parametrize("within", [None, 0.1])
def test_the_fairness_pickers_write_what_the_templates_do(drive, within):
    compose = drive().constraints_panel.compose
    chosen = {"outcome": "a b", "group": "sex", "within": within, "one": "F", "other": "M"}
    gap = {"groups": ("F", "M"), "within": within} if within else {}
    assert compose("Demographic parity", chosen) == wb.demographic_parity("a b", "sex", **gap)
    chosen["truth"] = gap["truth"] = "y"
    assert compose("Equalised odds", chosen) == wb.equalised_odds("a b", "sex", **gap)
    chosen["positive"] = gap["positive"] = "yes"
    assert compose("Equal opportunity", chosen) == wb.equal_opportunity("a b", "sex", **gap)


def test_awkward_names_are_quoted_by_pickers_and_stay_text_in_every_form(drive):
    name = '<img src="x"> or'
    driver = drive(None, pd.DataFrame({name: [">5", "a b"] * 2, "B": [0, 0, 1, 1]}))
    panel = driver.constraints_panel
    text = panel.compose("Value or bound", {"event": [[name, ">5"]], "given": [], "relation": "at most", "number": 0.2})
    assert wb.violation(driver.bench.circuit, text) == pytest.approx(0.3)
    panel.add(text)
    for form in FORMS:
        panel.inspect(text, form)
        driver.wait()
        assert "<img" not in driver.bench.constraints_equations["html"]
        assert panel.latex()
    assert "&lt;img" in driver.bench.constraints_equations["html"]


@pytest.mark.parametrize("text", ["X1 _|_ X2", "P(X1=1 | X2=0) = 0.3", "3 * P(X1=1) <= P(X2=1) * P(X2=1) / 7"])
@pytest.mark.parametrize("form", ["products", "expanded", "factored"])
def test_typeset_equations_read_back_as_the_same_polynomials(text, form):
    for relation in wb.equations(wb.example("mixture"), text).relations(form):
        plain = html.unescape(re.sub("<[^>]*>", "", typeset([relation]).replace("<sup>", "**")))
        sides = re.split("[=≤]", plain.translate({0x2009: "*", 0x2212: "-", 0xA0: " "}))
        for side, expected in zip(sides, relation.args, strict=True):
            assert sympy.expand(sympy.sympify(side.strip(), rational=True) - expected) == 0
