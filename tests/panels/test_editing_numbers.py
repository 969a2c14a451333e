"""Declaring numeric variables and editing their leaves in the Edit panel."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import workbench as wb
from tests.drafts.test_numbers import TEXT
from tests.panels.test_keeping_edits import editor, shown, texts
from workbench.drafts.draft import Draft
from workbench.engine.tables.pieces import Piece
from workbench.panels.toolbar.script import script_of
from workbench.workspace.storage.documents import read_file


def key_of(driver, piece):
    nodes = Draft.of(driver.bench.circuit).nodes
    return next(key for key, node in nodes.items() if node.literal and node.literal[1] == piece)


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("x, y", "numeric", [wb.Numeric("x"), wb.Numeric("y")]),
        ("my gain: 1 50 100, point(0)", "numeric", [wb.Numeric("my gain", [1, 50, 100], points=[0])]),
        ("n: 0, 3, 10", "whole", [wb.Numeric("n", [0, 3, 10], whole=True)]),
        ("n: whole()", "labels", [wb.Numeric("n", whole=True)]),
    ],
)
def test_what_is_declared_is_saved_though_unfinished(drive, tmp_path, text, kind, expected):
    driver = drive()
    driver.edit_panel.new()
    driver.edit_panel.declare(text, kind)
    wb.save(driver.bench, tmp_path / "a.json")
    found = read_file(tmp_path / "a.json").draft.variables
    assert [(v, v.whole) for v in found] == [(v, v.whole) for v in expected]


@pytest.mark.parametrize(("text", "message"), [("x: a, b", "rising edges"), ("x: 3, 1", "^The edges"), ("", "age:")])
def test_a_bad_declaration_is_explained(drive, text, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        drive().edit_panel.declare(text, "numeric")


def test_an_empty_variable_can_be_retyped_as_whole(drive):
    driver = drive()
    for kind in ("numeric", "whole"):
        driver.edit_panel.set_text(f"variables: n: {kind}()")
    driver.edit_panel.add("leaf", "n")
    assert driver.bench.circuit.variables[0].whole


def test_a_shared_gaussian_changes_only_where_it_was_clicked(drive):
    driver = editor(drive, "root = 0.3 [a] * x.normal(0, 1) + 0.7 _2\n_2 = [¬a] * x.normal(0, 1)")
    edit, before, key = driver.edit_panel, driver.bench.circuit, key_of(driver, Piece.normal(0, 1))
    edit.select(key, link=[Draft.of(before).nodes[before.structure.root].children[1], 1])
    edit.set_gaussian(key, mean=-4)
    edit.set_gaussian(driver.workspace.selection.selected, deviation=0.5)
    with pytest.raises(wb.WorkbenchError, match="above 0"):
        edit.set_gaussian(driver.workspace.selection.selected, deviation=0)
    circuit = driver.bench.circuit
    assert circuit.variables[1].pieces == (Piece.normal(0, 1), Piece.normal(-4, 0.5))
    assert circuit.prob("x < -3") == pytest.approx(0.3 * stats.norm.cdf(-3) + 0.7 * stats.norm.cdf(-3, -4, 0.5))
    edit.delete(driver.workspace.selection.selected)
    assert driver.bench.circuit.variables[1].pieces == (Piece.normal(0, 1),)
    for _ in range(3):
        driver.workspace.undo()
    assert driver.bench.circuit is before


def test_constraints_outlast_new_edges_and_follow_a_new_name(drive):
    driver = editor(drive, TEXT, None, ["P(age > 30) = 0.5", "P(x > 0 | ill) = 0.4"])
    driver.edit_panel.set_text(shown(driver).replace("20, 40, 80", "0, 60, 80").replace("(3, 0.5)", "(-9, 1)"))
    assert driver.bench.circuit.prob("age < 30", given="ill") == pytest.approx(0.1)
    driver.edit_panel.set_text(shown(driver).replace("age", "years").replace(" x", " dose"))
    assert texts(driver) == ["P(years > 30) = 0.5", "P(dose > 0 | ill) = 0.4"]
    driver.edit_panel.undeclare("dose")
    assert texts(driver) == ["P(years > 30) = 0.5"]
    assert "Set aside: P(dose > 0 | ill) = 0.4" in driver.workspace.notice


def test_a_learned_circuit_loses_nothing_in_the_editor_a_file_or_a_script(drive, tmp_path):
    random = np.random.default_rng(0)
    ill = random.integers(2, size=300)
    gain = np.where(random.random(300) < 0.5, 0, random.lognormal(3, 2, 300))
    table = pd.DataFrame({"ill": ill, "age": random.integers(20, 70, 300) + 15 * ill, "gain": gain})
    circuit = wb.learn_spn(table).circuit
    assert [bool(variable.pieces) for variable in circuit.variables] == [False, True, True]
    driver = drive(circuit, table)
    driver.edit_panel.begin()
    driver.edit_panel.set_text(shown(driver).replace("\n", "\n# seen\n", 1))
    assert driver.bench.circuit is circuit
    driver.edit_panel.set_text(shown(driver).replace(f"\n_{circuit.structure.root} =", "\ntop ="))
    assert list(driver.bench.circuit.names.values()) == ["top"]
    wb.save(driver.bench, tmp_path / "a.json")
    exec(script_of(driver.workspace.document), scope := {})
    scope["bench"].close()
    for found in (driver.bench.circuit, read_file(tmp_path / "a.json").circuit, scope["circuit"]):
        assert found.variables == circuit.variables
        np.testing.assert_allclose(found.log_prob(table), circuit.log_prob(table), rtol=1e-13)
