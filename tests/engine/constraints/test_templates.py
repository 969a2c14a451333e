import itertools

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


def test_a_bound_needs_two_groups():
    with pytest.raises(wb.WorkbenchError, match="two groups"):
        wb.demographic_parity("Y", "A", within=0.1)
