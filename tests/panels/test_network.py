import numpy as np
import pytest

import workbench as wb
from tests.engine.transforms.test_elimination import compiled, random_tables
from workbench.drafts.draft import Draft
from workbench.drafts.text import draft_text
from workbench.panels.toolbar.exports import SUBJECTS
from workbench.panels.toolbar.folders import kind_of
from workbench.panels.toolbar.script import script_of


@pytest.fixture
def asia(drive):
    circuit = wb.example("asia")
    return drive(circuit, circuit.sample(500, seed=3))


def intervened(driver, variable="either", value="yes"):
    driver.query_panel.begin()
    driver.query_panel.clear()
    driver.query_panel.put("done", variable, value)
    driver.wait()
    assert driver.bench.query_error == ""
    return driver.bench.query_answer


def shown(driver):
    driver.wait()
    assert driver.bench.network_error == ""
    tables = driver.bench.network_tables
    return {table["name"]: table["rows"] for table in tables["shown"]}, tables["holds"]


def retype(driver, old, new):
    text = draft_text(Draft.of(driver.bench.circuit))
    assert old in text
    driver.edit_panel.set_text(text.replace(old, new))


def a_sum_over(circuit, name):
    """The first sum that chooses between this variable's values."""
    structure, wanted = circuit.structure, circuit.vocabulary.position(name)
    for node in np.unique(structure.owner).tolist():
        first = structure.children[node][0]
        if len(structure.children[node]) > 1 and structure.variable[[*structure.children[first], first][0]] == wanted:
            return node
    raise AssertionError(name)


def test_the_tables_follow_training_and_either_can_still_be_set(asia):
    tables, holds = shown(asia)
    assert (tables["lung"], holds) == ([["yes", "0.1", "0.9"], ["no", "0.01", "0.99"]], True)
    assert asia.bench.network_drawing["svg"].count('class="edge"') == 8
    asia.training_panel.set_smoothing(0)
    asia.train()
    (tables, holds), rows = shown(asia), asia.bench.table
    counted = (rows[rows.smoke == "yes"].lung == "yes").mean()
    assert holds
    assert float(tables["lung"][0][1]) == pytest.approx(counted, abs=5e-4)
    answer = intervened(asia)
    assert answer["marginals"]["lung"][0] == pytest.approx((rows.lung == "yes").mean())
    assert answer["marginals"]["xray"][0] == pytest.approx((rows[rows.either == "yes"].xray == "yes").mean())
    assert answer["caution"] == ""


def test_freed_arrows_are_said_to_be_broken_and_are_saved_and_scripted(asia, tmp_path):
    asia.network_panel.set_keep_arrows(False)
    asia.train()
    assert shown(asia)[1] is False
    assert "no longer factorises" in intervened(asia)["caution"]
    expected = wb.fit(wb.example("asia"), asia.bench.table, keep_arrows=False).circuit
    np.testing.assert_allclose(asia.bench.circuit.weights, expected.weights)
    wb.save(asia.bench, tmp_path / "a.json")
    exec(script_of(asia.workspace.document), scope := {})
    for again in (wb.load(tmp_path / "a.json"), scope["bench"]):
        assert again.network_keep_arrows is False
        again.close()
    asia.network_panel.set_keep_arrows(True)
    asia.train()
    assert shown(asia)[1] is True


def test_verdicts_and_equations_follow_the_setting(asia):
    text, found = "asia _|_ smoke", {}
    asia.constraints_panel.add(text)
    asia.constraints_panel.appraise()
    asia.constraints_panel.inspect(text, "factored")
    for keep in (True, False):
        asia.network_panel.set_keep_arrows(keep)
        asia.wait()
        found[asia.bench.constraints_verdicts[text]["verdict"]] = asia.bench.constraints_equations["html"]
    assert list(found) == ["always", "attainable"]
    assert found["always"] != found["attainable"]


@pytest.mark.parametrize(("variable", "holds"), [("asia", True), ("smoke", False)])
def test_either_can_be_set_after_a_weight_is_edited(asia, variable, holds):
    asia.edit_panel.set_weight(a_sum_over(asia.bench.circuit, variable), 0, 0.25)
    answer = intervened(asia)
    assert answer["marginals"]["xray"][0] == pytest.approx(0.98)
    assert (shown(asia)[1], not answer["caution"]) == (holds, holds)


@pytest.mark.parametrize("trained", [False, True])
def test_either_can_be_set_in_a_copy_as_python(asia, drive, trained):
    if trained:
        asia.train()
    exec(script_of(asia.workspace.document), scope := {})
    copied = intervened(drive(scope["circuit"]))["marginals"]
    scope["bench"].close()
    for name, shares in intervened(asia)["marginals"].items():
        assert copied[name] == pytest.approx(shares)


def test_renaming_a_node_a_variable_or_a_value_keeps_the_network(asia):
    tables = asia.bench.circuit.network.tables
    asia.edit_panel.rename(asia.bench.circuit.num_nodes - 1, "top")
    retype(asia, "either", "ill")
    retype(asia, "yes", "true")
    network = asia.bench.circuit.network
    assert network.parents["xray"] == ("ill",)
    np.testing.assert_array_equal(network.tables["ill"], tables["either"])
    assert intervened(asia, "ill", "true")["marginals"]["xray"][0] == pytest.approx(0.98)
    assert shown(asia)[1] is True


def test_declaring_values_in_another_order_turns_the_tables(asia):
    retype(asia, "either(yes, no)", "either(no, yes)")
    assert shown(asia)[0]["xray"] == [["no", "0.05", "0.95"], ["yes", "0.98", "0.02"]]
    assert intervened(asia)["marginals"]["xray"][0] == pytest.approx(0.98)


def test_the_network_outlasts_an_unfinished_drawing(asia):
    top = asia.bench.circuit.num_nodes - 1
    asia.edit_panel.set_weight(top, 0, 0.5, balance=False)
    asia.edit_panel.normalise(top)
    assert shown(asia)[0]["asia"] == [["0.336", "0.664"]]


def test_pick_leaves_out_the_parents_that_the_network_knows(asia):
    fields = {"cause": "bronc", "one": "yes", "other": "no", "outcome": [["lung", None]], "parents": []}
    text = asia.constraints_panel.compose("Intervention", fields)
    assert text == "P(lung | do(bronc=yes)) = P(lung | do(bronc=no))"
    assert wb.violation(asia.bench.circuit, text) == pytest.approx(0, abs=1e-12)


def test_a_large_network_shows_the_surroundings_and_table_of_one_variable(drive):
    parents = [[], *([child] for child in range(299))]
    driver = drive(compiled(parents, random_tables(parents, [2] * 300)))
    driver.network_panel.choose("v7")
    assert list(shown(driver)[0]) == ["v7"]
    assert driver.bench.network_drawing["names"] == ["v7", "v6", "v8"]


def test_learned_arrows_are_not_causal_on_the_screen_or_in_a_copy_as_python(drive):
    rows = wb.example("asia").sample(300, seed=3)
    driver = drive(wb.learn_chow_liu(rows).circuit, rows)
    driver.train()
    driver.edit_panel.rename(driver.bench.circuit.num_nodes - 1, "top")
    driver.query_panel.begin()
    driver.query_panel.put("done", "either", "yes")
    driver.wait()
    assert "needs its causal parents" in driver.bench.query_error
    exec(script_of(driver.workspace.document), scope := {})
    scope["bench"].close()
    assert scope["circuit"].network.parents == driver.bench.circuit.network.parents
    assert not scope["circuit"].network.causal


@pytest.mark.parametrize("extension", [".net", ".xdsl", ".xmlbif", ".bifxml"])
def test_a_network_is_exported_and_opened_again(asia, drive, tmp_path, extension):
    path = tmp_path / f"asia{extension}"
    assert extension in SUBJECTS["circuit"][1]
    assert kind_of(path) == "circuit"
    asia.toolbar_panel.save("circuit", str(path))
    other = drive(wb.example("lawn"))
    other.toolbar_panel.open(str(path))
    assert shown(other) == shown(asia)
    with pytest.raises(wb.WorkbenchError, match="Open it with load"):
        wb.read_table(path)
