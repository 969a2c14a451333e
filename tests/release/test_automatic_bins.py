"""Release 0.1.0 gave every measurement five bins. Whatever names them still works."""

import numpy as np
import pandas as pd
import pytest

import workbench as wb

K = np.arange(90)
TABLE = pd.DataFrame(
    {"age": 18 + (K * 37 % 90) * 0.7, "pay": 1000 + (K * K * 13 % 4001), "ill": (K * 37 % 90 + K % 7 * 9 > 70) * 1}
)
RELEASED = {
    "age": ("up to 30.25", "30.25 to 42.85", "42.85 to 55.45", "55.45 to 68.05", "over 68.05"),
    "pay": ("up to 1642", "1642 to 2286", "2286 to 3193.5", "3193.5 to 4108.5", "over 4108.5"),
    "ill": (0, 1),
}
NAMING = "P(ill=1 | age='30.25 to 42.85') = 0.6"


@pytest.fixture
def bench():
    opened = []
    yield lambda *arguments, **options: opened.append(wb.Workbench(*arguments, **options)) or opened[-1]
    for each in opened:
        each.close()


def values(circuit):
    return {variable.name: variable.values for variable in circuit.variables}


@pytest.mark.parametrize("option", ["constraints", "suggestions"])
def test_a_constraint_that_names_a_bin_gets_the_released_circuit(bench, option):
    opened = bench(table=TABLE, **{option: iter([NAMING])})
    assert values(opened.circuit) == RELEASED
    assert opened.circuit.prob({"pay": "1642 to 2286"}) == pytest.approx(0.2)
    assert [entry.text for entry in opened._document.constraints] == [NAMING]


def test_other_columns_stay_numbers_if_a_constraint_needs_that(bench):
    circuit = bench(table=TABLE, constraints=[NAMING, "P(pay > 3000) = 0.5"]).circuit
    assert values(circuit)["age"] == RELEASED["age"]
    assert circuit.prob("pay > 3000") == pytest.approx((TABLE.pay > 3000).mean(), abs=0.06)


def test_evidence_that_names_a_bin_is_its_range(bench):
    circuit = bench(table=TABLE).circuit
    ranges = {"up to 30.25": "age <= 30.25", "30.25 to 42.85": "30.25 < age <= 42.85", "over 68.05": "age > 68.05"}
    for label, span in ranges.items():
        assert circuit.prob(f"age='{label}'") == pytest.approx(circuit.prob(span)) == pytest.approx(0.2, abs=0.06)
        assert circuit.prob("ill=1", given={"age": label}) == pytest.approx(circuit.prob("ill=1", given=span))


@pytest.mark.parametrize("route", ["arguments", "circuit first", "table first"])
def test_a_binned_circuit_takes_its_raw_table(bench, route, tmp_path):
    binned = wb.Discretiser().fit_transform(TABLE)
    circuit = wb.full_table(binned)
    assert values(circuit) == RELEASED
    opened = bench(circuit, TABLE) if route == "arguments" else bench()
    if route != "arguments":
        wb.save(circuit, tmp_path / "model.json")
        wb.save(TABLE, tmp_path / "rows.csv")
        for name in sorted(["model.json", "rows.csv"], reverse=route == "table first"):
            opened._all["toolbar"].open(str(tmp_path / name))
    pd.testing.assert_frame_equal(opened.table, binned)
