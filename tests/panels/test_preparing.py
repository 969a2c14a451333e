"""Bins, codes and held-out rows on the Data tab."""

import itertools

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.panels.data.typed import spelt, typed_numbers
from workbench.workspace import opening
from workbench.workspace.document import Data


def survey(rows=200):
    random = np.random.default_rng(0)
    age, pay = random.uniform(18, 80, rows).round(1), random.uniform(9000, 90000, rows).round(2)
    table = pd.DataFrame({"age": age, "pay": [f"${amount:,.2f}" for amount in pay], "old": (age > 50).astype(int)})
    table.loc[:2, "pay"] = ["($1,200.00)", "refused", None]
    return table


@pytest.fixture
def opened(drive):
    def start(table):
        driver = drive()
        driver.workspace.edit("opening", lambda now: opening.with_table(now, Data("raw", table), held_out=False))
        driver.data_panel.turn_to(0)
        return driver

    return start


def shown(driver, name):
    driver.wait()
    return next(column for column in driver.bench.data_sheet["columns"] if column["name"] == name)


def cuts(driver, name):
    return list(driver.workspace.document.preparation.column(name).cuts)


def assert_same_tables(one, other):
    pd.testing.assert_frame_equal(one.table.frame, other.table.frame)
    pd.testing.assert_frame_equal(one.valid.frame, other.valid.frame)


@pytest.mark.parametrize(
    ("text", "low", "high", "meant"),
    [
        ("30,000, 60,000", 0, 1e5, (30000, 60000)),
        ("30,000 60,000", 0, 1e5, (30000, 60000)),
        ("$30,000; $60,000.50", 0, 1e5, (30000, 60000.5)),
        ("30 000, 60 000", 0, 1e5, (30000, 60000)),
        ("30.000; 60.000", 9000, 1e5, (30000, 60000)),
        ("30,000", 0, 1e5, (30000,)),
        ("1,75", 1.5, 2, (1.75,)),
        ("1,750", 1.5, 2, (1.75,)),
        ("1,6; 1,75", 1.5, 2, (1.6, 1.75)),
        ("1,6, 1,75", 1.5, 2, (1.6, 1.75)),
        ("18,40,65", 0, 90, (18, 40, 65)),
        ("65 18, 40,", 0, 90, (18, 40, 65)),
        ("18,40, 65,70,75", 0, 90, (18, 40, 65, 70, 75)),
        ("100,200", 0, 500, None),
        ("100,200", 0, 1e6, None),
        ("1,75", 0, 90, None),
        ("−5, 0, 1e3", 0, 90, (-5, 0, 1000)),
    ],
)
def test_typed_numbers_are_read_as_meant_or_refused(text, low, high, meant):
    column = np.array([low, high, np.nan])
    if meant is None:
        with pytest.raises(wb.WorkbenchError, match="could mean"):
            typed_numbers(text, column)
    else:
        assert typed_numbers(text, column) == meant


@pytest.mark.parametrize("numbers", [(2.125,), (100.0, 200.0), (1e-7, 0.5, 1e22), (-1.5, 30000.0)])
def test_shown_cuts_read_back(numbers):
    assert typed_numbers(spelt(numbers), np.array([0, 1e5])) == numbers


def test_cuts_are_shown_before_they_are_made(opened):
    driver = opened(survey())
    before = driver.workspace.document
    preview = driver.data_panel.read_cuts("pay", "30,000, 60,000")
    assert driver.workspace.document is before
    driver.data_panel.set_bins("pay", "at 30,000, 60,000")
    counts = driver.workspace.document.table.frame["pay"].value_counts()
    assert set(counts.index) == {"up to 30000", "30000 to 60000", "over 60000"}
    assert all(f"{label} ({count})" in preview for label, count in counts.items())


@pytest.mark.parametrize("bins", ["4", "at 30,000"])
def test_an_unticked_column_comes_back_as_it_was(opened, bins, tmp_path):
    driver = opened(survey())
    driver.data_panel.set_bins("pay", bins)
    before = driver.workspace.document
    driver.data_panel.set_kind("pay", "unused")
    assert "pay" not in driver.bench.table
    driver.toolbar_panel.save("workbench", "a.json", str(tmp_path))
    driver.toolbar_panel.open("a.json", str(tmp_path))
    driver.data_panel.set_kind("pay", "auto")
    assert driver.workspace.document.preparation == before.preparation
    pd.testing.assert_frame_equal(driver.bench.table, before.table.frame)


@pytest.mark.parametrize("spell", [float, str, "${}".format])
def test_a_code_among_numbers_is_pointed_out_and_blanked(opened, spell):
    ages = [-999, -999, *range(20, 90, 2), *range(20, 90, 2)]
    driver = opened(pd.DataFrame({"age": [spell(age) for age in ages], "k": [0, 1] * 36}))
    assert shown(driver, "age")["codes"] == "-999"
    driver.data_panel.set_bins("age", "2")
    driver.data_panel.set_missing("age", "−999")
    assert driver.bench.table["age"].isna().tolist() == [age < 0 for age in ages]
    assert cuts(driver, "age") == [53]
    assert [shown(driver, "age")[key] for key in ("codes", "blanked")] == ["", "-999"]
    with pytest.raises(wb.WorkbenchError, match="no value -99"):
        driver.data_panel.set_missing("age", "-99")
    driver.data_panel.set_missing("age", "")
    assert driver.bench.table["age"].notna().all()


def test_amounts_are_read_and_whatever_is_left_out_has_a_reason(opened):
    table = survey().assign(zip=[f"{k * 37:05}" for k in range(200)], mixed=[f"{'$€'[k % 2]}{k}.5" for k in range(200)])
    driver = opened(table)
    notice = driver.toolbar_panel.model_table()["notice"]
    assert "Read as numbers: pay. Left out zip (200 different labels), mixed (200 different labels)." in notice
    assert "now missing: 'refused'" in notice
    pay = driver.bench.table["pay"]
    assert (pay[0], pay[1:3].isna().all(), pay.nunique()) == (-1200, True, 198)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("rule", ["4", "class"])
def test_rules_see_only_training_rows_in_any_order(opened, order, rule):
    table = survey()
    driver = opened(table)
    panel = driver.data_panel
    driver.learn_panel.choose("target", "old")
    steps = [
        lambda: panel.set_bins("age", rule),
        lambda: panel.hold_out(50),
        lambda: panel.set_bins("pay", "at 50000"),
    ]
    for step in order:
        steps[step]()
    train = wb.hold_out(table, 0.5)[0]
    cutter = wb.Discretiser(bins=4, columns=["age"])
    expected, leaked = (
        cutter.fit(rows, rows["old"] if rule == "class" else None).cuts_["age"].tolist() for rows in (train, table)
    )
    assert cuts(driver, "age") == expected != leaked
    assert cuts(driver, "pay") == [50000]


def test_the_circuit_and_its_constraints_follow_bins_that_are_cut_again(drive):
    driver = drive(table=survey())
    driver.data_panel.set_bins("age", "5")
    driver.toolbar_panel.model_table()
    old = driver.bench.circuit.vocabulary.domains["age"]
    driver.constraints_panel.add(f"P(old=1 | age='{old[2]}') = 0.5")
    driver.data_panel.hold_out(50)
    new = tuple(driver.bench.table["age"].cat.categories)
    assert driver.bench.circuit.vocabulary.domains["age"] == new != old
    assert "cut again" in driver.workspace.notice
    assert "Set aside" not in driver.workspace.notice
    assert driver.train()["phase"] == "finished"
    assert driver.bench.circuit.prob({"old": 1}, given={"age": new[2]}) == pytest.approx(0.5, abs=1e-5)


@pytest.mark.parametrize("order", list(itertools.permutations(range(2))))
def test_a_value_that_only_held_out_rows_have_can_be_trained_on(opened, order):
    table = wb.dataset("pima")
    train, held = wb.hold_out(table, 0.65)
    assert any(set(held[name]) - set(train[name]) for name in table if table[name].nunique() < 20)
    driver = opened(table)
    for step in order:
        [lambda: driver.data_panel.hold_out(65), driver.toolbar_panel.model_table][step]()
    assert driver.train()["phase"] == "finished"
    assert np.isfinite(driver.bench.circuit.log_prob(driver.workspace.document.valid.frame)).all()


def test_a_table_given_with_its_held_out_rows_has_their_values(drive):
    train, held = wb.hold_out(wb.dataset("pima"), 0.65)
    assert drive(table=train, valid=held).train()["phase"] == "finished"


def test_the_script_and_a_saved_file_give_the_same_tables(opened, tmp_path):
    driver = opened(survey().assign(n=[1, 2] * 100, remark="none"))
    panel = driver.data_panel
    panel.set_kind("n", "counts")
    panel.set_kind("remark", "unused")
    panel.set_missing("pay", "-1200")
    driver.toolbar_panel.model_table()
    panel.hold_out(30)
    document = driver.workspace.document
    exec(driver.toolbar_panel.script(), scope := {})
    assert_same_tables(scope["bench"]._document, document)
    scope["bench"].close()
    driver.toolbar_panel.save("workbench", "a.json", str(tmp_path))
    driver.toolbar_panel.open("a.json", str(tmp_path))
    assert_same_tables(driver.workspace.document, document)
    assert driver.workspace.document.preparation == document.preparation


def test_spellings_merge_into_the_commonest(opened):
    driver = opened(pd.DataFrame({"answer": ["Yes", "Yes", "Yes", "yes ", "Y", "No", "not  sure", *["Not sure"] * 2]}))
    driver.data_panel.relabel("answer", "Y", "YES")
    assert shown(driver, "answer")["twins"]
    driver.data_panel.merge_spellings("answer")
    assert driver.bench.table["answer"].value_counts().to_dict() == {"Yes": 5, "Not sure": 3, "No": 1}
    assert not shown(driver, "answer")["twins"]


def test_doubtful_amounts_wait_for_their_mark(opened, tmp_path):
    driver = opened(survey().assign(rent=[f"{1 + k % 3}.{100 + k} €" for k in range(200)]))
    assert "rent (1.100 € may be a fraction or thousands" in driver.toolbar_panel.model_table()["notice"]
    with pytest.raises(wb.WorkbenchError, match="decimal comma"):
        driver.data_panel.set_kind("rent", "numbers")
    driver.data_panel.set_kind("rent", "decimal comma")
    path = tmp_path / "work.json"
    wb.save(driver.bench, path)
    assert wb.load(path).table["rent"][0] == 1100
    # As an older workbench saved it.
    path.write_text(path.read_text(encoding="utf-8").replace("decimal comma", "numbers"), encoding="utf-8")
    assert wb.load(path).table["rent"][0] == 1.1
