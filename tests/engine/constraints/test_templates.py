import itertools

import numpy as np
import pandas as pd
import pytest

import workbench as wb

NAMES = {"prediction": "pred iction", "group": 'a"b', "truth": "or"}


@pytest.fixture
def circuit():
    """Groups x and y share a true positive rate of 3/4; their false positive rates are 1/4 and 1/2."""
    rows = pd.DataFrame(itertools.product(["x", "<y>"], [1, 0], [1, 0]), columns=['a"b', "or", "pred iction"])
    return wb.full_table(rows, weights=[3, 1, 1, 3, 3, 1, 2, 2])


def test_each_criterion_measures_its_own_gap(circuit):
    pair = {"groups": ("x", "<y>")}
    assert wb.violation(circuit, wb.equal_opportunity(**NAMES)) == pytest.approx(0)
    assert wb.violation(circuit, wb.equal_opportunity(**NAMES, positive=0, **pair)) == pytest.approx(0.25)
    assert wb.violation(circuit, wb.equalised_odds(**NAMES)) == pytest.approx(0.25 / 4)
    assert wb.violation(circuit, wb.equalised_odds(**NAMES, **pair, within=0.1)) == pytest.approx(0.15)
    assert wb.violation(circuit, wb.demographic_parity("pred iction", 'a"b', **pair)) == pytest.approx(0.125)


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    return pd.DataFrame({name: random.integers(size, size=600) for name, size in {"d": 3, "g": 4, "within": 2}.items()})


def widest(table, *groups):
    rates = pd.crosstab([table[group] for group in groups], table.d, normalize="index")
    return (rates.max() - rates.min()).max()


def test_within_bounds_the_gap_between_any_two_groups(table):
    circuit, some = wb.full_table(table), table[table.g > 0]
    expected = {
        wb.demographic_parity("d", "g", within=0.01): widest(table, "g"),
        wb.demographic_parity("d", ["g", "within"], within=0.01): widest(table, "g", "within"),
        wb.demographic_parity("d", "g", groups=[1, 2, 3], within=0.01): widest(some, "g"),
        wb.demographic_parity("d", ["g", "within"], groups=[(1, 0), (2, 0), (3, 0)], within=0.01): widest(
            some[some.within == 0], "g"
        ),
        wb.equalised_odds("d", "g", truth="within", within=0.01): max(
            widest(rows, "g") for _, rows in table.groupby("within")
        ),
        "d _|_ g >= 2 within 0.01": widest(table.assign(g=table.g >= 2), "g"),
    }
    for text, gap in expected.items():
        assert wb.violation(circuit, text) == pytest.approx(gap - 0.01), text


def test_a_fit_uses_the_whole_gap_and_each_equation_names_its_two_groups(table):
    text = "d=0 _|_ g within 0.02"
    circuit = wb.fit(wb.full_table(table), table, constraints=[text]).circuit
    assert np.ptp([circuit.prob("d=0", given={"g": g}) for g in range(4)]) == pytest.approx(0.02, abs=1e-5)
    assert set(wb.gaps(circuit, text).index) == {
        f"abs((P(d=0 | g={a}) - P(d=0 | g={b}))) <= 0.02" for a, b in itertools.combinations(range(4), 2)
    }


@pytest.mark.parametrize("groups", ["ab", ["a"], [("a", "b"), ("c", "d")]])
def test_groups_that_cannot_be_compared(groups):
    with pytest.raises(wb.WorkbenchError, match="two groups"):
        wb.demographic_parity("Y", "A", groups=groups)


@pytest.mark.parametrize("text", ["d _|_ g | g within 0.1", "d _|_ g, h=1 within 0.1", "d _|_ g within -1"])
def test_a_misused_within_is_refused(text):
    with pytest.raises(wb.WorkbenchError):
        wb.Constraint(text)
