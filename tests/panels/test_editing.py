import graphlib
import random

import pandas as pd
import pytest

import workbench as wb
from tests.drafts.test_drafts import AWKWARD
from tests.oracle import joint
from workbench.drafts.draft import Draft
from workbench.drafts.finishing import problems
from workbench.drafts.text import draft_text
from workbench.views.circuit_graph import STYLES
from workbench.workspace.storage.documents import read_file


def drawn(document):
    return document.draft or Draft.of(document.circuit)


def random_edit(driver, chance):
    edit, draft = driver.edit_panel, drawn(driver.workspace.document)
    one, other = (chance.choice([*draft.nodes, 999]) for _ in range(2))
    name, position = chance.choice(["X1", "X2", "hue"]), chance.randrange(3)
    vtree = draft.vtree or driver.workspace.document.circuit.vtree
    return chance.choice(
        [
            lambda: edit.declare(chance.choice(["X1", "X2", "hue: red, green, blue", " "])),
            lambda: edit.undeclare(name),
            lambda: edit.select(chance.choice([one, None])),
            lambda: edit.add(chance.choice(["sum", "product", "leaf", "indicator"]), name, 1),
            *[lambda: edit.connect(one, other)] * 3,
            lambda: edit.disconnect(one, position),
            lambda: edit.delete(one),
            lambda: edit.duplicate(one),
            lambda: edit.rename(one, chance.choice(["A", "", '<b>"'])),
            lambda: edit.set_weight(one, position, chance.choice([0, 0.25, 1, 3, -1]), chance.random() < 0.8),
            lambda: edit.normalise(one),
            edit.smooth,
            lambda: edit.set_text(draft_text(Draft.of(wb.example(chance.choice(["mixture", "canonical"]))))),
            lambda: driver.vtree_panel.reshape("swap", [position], str(vtree)),
            lambda: driver.vtree_panel.preset("balanced"),
            lambda: driver.circuit_panel.set_style(chance.choice(STYLES)),
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_random_edits_with_undo_and_redo_never_corrupt_the_state(drive, seed, tmp_path, caplog):
    driver, chance = drive(wb.example("mixture"), constraints="X1 _|_ X2"), random.Random(seed)
    workspace = driver.workspace
    driver.edit_panel.begin()
    driver.query_panel.begin()
    history, at = [workspace.document], 0
    for turn in range(90):
        if chance.random() < 0.3:
            step = chance.choice([-1, -1, 1])
            (workspace.undo if step < 0 else workspace.redo)()
            at = min(max(at + step, 0), len(history) - 1)
        else:
            try:
                random_edit(driver, chance)()
            except wb.WorkbenchError:
                assert workspace.document is history[at]
            if workspace.document is not history[at]:
                history[at + 1 :], at = [workspace.document], at + 1
        assert workspace.document is history[at]
        draft = drawn(workspace.document)
        graphlib.TopologicalSorter({key: node.children for key, node in draft.nodes.items()}).prepare()
        assert bool(problems(draft)) == (workspace.document.draft is not None)
        assert workspace.selection.selected in (None, *draft.nodes)
        properties = workspace.document.circuit.properties
        if properties.smooth and properties.decomposable:
            assert joint(workspace.document.circuit).sum() == pytest.approx(1)
        if turn % 10 == 0:
            wb.save(driver.bench, tmp_path / "a.json")
            assert drawn(read_file(tmp_path / "a.json")) == draft
            driver.wait()
            assert driver.bench.circuit_layout["error"] == driver.bench.vtree_layout["error"] == ""
    driver.wait()
    assert not caplog.records


def test_a_cycle_and_a_stale_pick_are_refused_with_the_reason(drive):
    driver = drive(wb.example("mixture"))
    circuit, numbering = driver.bench.circuit, driver.workspace.selection.numbering
    leaf = next(node for node, name in circuit.names.items() if name == "A")
    with pytest.raises(wb.WorkbenchError, match="cycle through sum 'A': it is already below sum"):
        driver.edit_panel.connect(leaf, circuit.num_nodes - 1)
    driver.toolbar_panel.example("rainbow")
    with pytest.raises(wb.WorkbenchError, match="changed just before"):
        driver.edit_panel.delete(leaf, numbering)


def test_an_unfinished_drawing_is_not_trained_and_a_misfit_vtree_is_shown(drive):
    driver = drive(wb.example("rainbow"), wb.example("rainbow").sample(9))
    driver.vtree_panel.set_text("(Sun, (Rain, Rbow))")
    driver.wait()
    assert (driver.bench.vtree_facts["holds"], driver.bench.vtree_facts["leaves"]) == (False, [0, 4])
    driver.edit_panel.add("sum")
    with pytest.raises(wb.WorkbenchError, match="unfinished"):
        driver.train()


def test_the_offered_gain_is_the_realised_one(drive):
    rows = wb.example("rainbow").sample(500)
    driver = drive(wb.factorised("(Rain, (Sun, Rbow))"), rows, smoothing=0)
    driver.edit_panel.begin()
    driver.edit_panel.select(driver.bench.circuit.num_nodes - 2)
    driver.wait()
    [offer], before = driver.bench.edit_offers, wb.fit(driver.bench.circuit, rows, smoothing=0).log_likelihood
    driver.edit_panel.accept(offer)
    assert offer.startswith(f"Split on Rain: +{driver.bench.circuit.log_prob(rows).mean() - before:.4f} nats")


def test_observing_and_intervening_differ_under_a_confounder(drive, data):
    driver = drive(wb.load(data / "networks/asia.bif"))
    driver.query_panel.begin()
    for mode, expected in (("observed", 0.07), ("done", 0.055)):
        driver.query_panel.put(mode, "bronc", "yes")
        driver.wait()
        answer = driver.bench.query_answer
        assert answer["marginals"]["lung"][0] == pytest.approx(expected)
        assert {row[4] for row in [*answer["samples"], answer["best"]["state"]]} == {"yes"}


def test_node_values_are_on_the_drawing(drive):
    a, b = wb.variables("A B")
    driver = drive(circuit := 0.3 * a(0.9) * b + 0.7 * a(0.2) * ~b)
    driver.query_panel.begin()
    driver.query_panel.put("observed", "A", "1")
    driver.wait()
    values = driver.bench.circuit_overlay["values"]
    assert [values[f"n{node}"] for node in (*circuit.structure.children[-1], circuit.num_nodes - 1)] == [
        "0.9",
        "0.2",
        "0.41",
    ]


def test_pinned_runs_are_compared(drive):
    driver = drive()
    driver.training_panel.pin()
    driver.constraints_panel.change("admit _|_ gender", on=True)
    price = driver.train()["price"]
    driver.compare_panel.begin()
    driver.wait()
    rows = {title: [cell["text"] for cell in cells] for title, *cells in driver.bench.compare_report["rows"]}
    assert float(rows["KL divergence to the other, in nats"][0]) == pytest.approx(price, rel=1e-4)
    driver.compare_panel.restore("1: full table")
    assert wb.violation(driver.bench.circuit, "admit _|_ gender") > 0.03


def test_the_script_rebuilds_the_screen(drive, tmp_path):
    rows = AWKWARD.sample(40).assign(mm=[0.5, None, 2, 3] * 10)
    driver = drive(
        AWKWARD, rows, [wb.Constraint('"x<5" _|_ sum', weight=3)], suggestions="info _|_ sum", method="penalty", seed=4
    )
    driver.data_panel.set_bins("mm", "at 1")
    driver.data_panel.hold_out(25)
    driver.edit_panel.add("product")
    exec(driver.toolbar_panel.script(), scope := {})
    found, document = scope["bench"]._document, driver.workspace.document
    scope["bench"].close()
    assert (set(found.constraints), found.settings) == (set(document.constraints), document.settings)
    assert draft_text(found.draft) == draft_text(document.draft)
    assert draft_text(Draft.of(found.circuit)) == draft_text(Draft.of(document.circuit))
    for one, other in ((found.table, document.table), (found.valid, document.valid)):
        pd.testing.assert_frame_equal(one.frame, other.frame)
