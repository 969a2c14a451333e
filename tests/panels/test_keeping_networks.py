"""Whatever is done to a network on the screen, Intervene still answers, and says if the arrows no longer hold."""

import pytest

import workbench as wb
from workbench.drafts.draft import Draft
from workbench.drafts.text import draft_text
from workbench.panels.constraints import readings
from workbench.panels.toolbar.script import script_of
from workbench.workspace.storage.documents import read_file, write_document

ASIA = wb.example("asia")


def sum_with(driver, weight):
    nodes = Draft.of(driver.bench.circuit).nodes
    return next(key for key, node in nodes.items() if node.weights[:1] == pytest.approx((weight,)))


def intervened(driver):
    """P(xray=yes | do(either=yes)) as the Query tab has it, and its caution."""
    query = driver.query_panel
    query.begin()
    query.clear()
    query.put("done", "either", "yes")
    query.view()
    driver.wait()
    view = query.view()
    assert not view["error"]
    return view["answer"]["marginals"]["xray"][0], view["answer"]["caution"]


def rename(driver):
    driver.edit_panel.rename(sum_with(driver, 0.98), "x-ray")


def retype(driver):
    text = draft_text(Draft.of(driver.bench.circuit))
    driver.edit_panel.set_text(text.replace("_27", "ray"))


def unbalance_and_repair(driver):
    key = sum_with(driver, 0.5)
    driver.edit_panel.set_weight(key, 0, 0.7, False)
    assert driver.workspace.document.draft is not None
    driver.edit_panel.set_weight(key, 0, 0.5, False)


def declare_and_remove(driver):
    driver.edit_panel.declare("cough")
    driver.edit_panel.undeclare("cough")


@pytest.mark.parametrize("edit", [rename, retype, unbalance_and_repair, declare_and_remove])
def test_an_edit_that_changes_no_probability_keeps_the_tables(drive, edit):
    driver = drive(ASIA)
    edit(driver)
    circuit = driver.bench.circuit
    assert circuit is not ASIA
    assert circuit.network.parents == ASIA.network.parents
    assert circuit.network.tables["dysp"].tolist() == ASIA.network.tables["dysp"].tolist()
    assert intervened(driver) == (pytest.approx(0.98), "")


def test_training_and_its_script_keep_the_network(drive):
    rows = ASIA.sample(500, seed=3)
    driver = drive(ASIA, rows)
    driver.train()
    ill = rows.xray[rows.either == "yes"]
    expected = (pytest.approx(((ill == "yes").sum() + 1) / (len(ill) + 2)), "")
    assert intervened(driver) == expected
    names = {}
    exec(script_of(driver.workspace.document), names)
    names["bench"].close()
    assert intervened(drive(names["circuit"])) == expected


def test_a_weight_edit_changes_its_table_or_is_cautioned(drive):
    driver = drive(ASIA)
    driver.edit_panel.set_weight(sum_with(driver, 0.98), 0, 0.75)
    assert intervened(driver) == (pytest.approx(0.75), "")
    nodes = Draft.of(ASIA).nodes.items()
    twice = next(
        key for key, one in nodes if len(one.weights) > 1 and sum(p.weights == one.weights for _, p in nodes) > 1
    )
    driver.edit_panel.set_weight(twice, 0, 0.25)
    assert "no longer factorises" in intervened(driver)[1]


def test_an_unfinished_drawing_is_saved_with_its_network(drive, tmp_path):
    driver = drive(ASIA)
    driver.edit_panel.declare("cough")
    write_document(driver.workspace.document, tmp_path / "saved.json")
    assert read_file(tmp_path / "saved.json").draft.network.parents == ASIA.network.parents


def test_other_variables_keep_only_the_families_that_are_whole(drive):
    driver = drive(ASIA)
    driver.edit_panel.set_text("root = 0.3 [smoke=no] * bronc(0.9) + 0.7 [smoke=yes] * bronc(0.2)")
    assert driver.bench.circuit.network.parents == {"smoke": (), "bronc": ("smoke",)}
    assert driver.bench.circuit.prob("smoke=yes", do={"bronc": 1}) == pytest.approx(0.7)
    driver.edit_panel.new()
    driver.edit_panel.set_text("root = 0.3 [smoke=no] + 0.7 [smoke=yes]")
    assert driver.bench.circuit.network is None


def test_a_verdict_follows_the_arrows(drive):
    def verdict():
        panel.view()
        driver.wait()
        return panel.view()["verdicts"]["tub _|_ lung"]["verdict"]

    driver = drive(ASIA, constraints="tub _|_ lung")
    (panel := driver.constraints_panel).appraise()
    assert verdict() == "always"
    driver.bench.circuit = ASIA.with_network(None)
    assert verdict() == "attainable"


def test_a_constraint_with_do_is_marked_once_the_arrows_are_gone():
    freed = wb.fit(ASIA, ASIA.sample(500, seed=3), keep_arrows=False).circuit
    text = "P(lung=yes | do(tub=yes)) <= 0.1"
    assert readings.gaps(ASIA, text)["hidden"] is None
    assert "no longer factorises" in readings.gaps(freed, text)["hidden"]
    assert readings.gaps(freed, "P(lung=yes) <= 0.1")["hidden"] is None
