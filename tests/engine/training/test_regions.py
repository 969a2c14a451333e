"""Regions, against closed forms."""

import numpy as np
import pytest

import workbench as wb


def test_independent_variables_reach_a_hollow_part_of_the_triangle():
    data = {"C": [1, 1, 0, 0, 0], "F1": [1, 1, 0, 0, 1]}
    axes = ("P(C=1, F1=1)", "P(C=0, F1=0)")
    found = wb.region(wb.example("factorized"), *axes, constraints="P(C=1, F1=1) = 0.4", data=data)
    tops = found.structure.patches[:, 1:3].reshape(-1, 2)
    assert tops[:, 1] == pytest.approx((1 - np.sqrt(tops[:, 0])) ** 2, abs=5e-3)
    assert found.table.patches[:, 1:3].sum(axis=2) == pytest.approx(1, abs=1e-3)
    assert found.constrained.patches.max(axis=(0, 1)) == pytest.approx((0.4, 0.1351), abs=1e-3)
    assert found.table_constrained.patches.max(axis=(0, 1)) == pytest.approx((0.4, 0.6), abs=1e-3)
    assert found.data == pytest.approx((0.4, 0.4))
    assert found.place(found.witness(0.2, 0.1)) == pytest.approx((0.2, 0.1), abs=1e-6)
    assert found.place(found.witness(0.4, 0.4)) == pytest.approx((0.25, 0.25), abs=1e-4)
    assert wb.plot(found).axes[0].get_xlabel() == axes[0]


def test_a_table_under_independence_has_no_notch_in_its_edge():
    axes = ("P(admit=Admitted, gender=Male)", "P(admit=Rejected, gender=Female)")
    found = wb.region(wb.full_table(wb.dataset("berkeley")), *axes, constraints="admit _|_ gender")
    for area in (found.constrained, found.table_constrained):
        tops = area.patches[:, 1:3].reshape(-1, 2)
        assert tops[:, 1] == pytest.approx((1 - np.sqrt(tops[:, 0])) ** 2, abs=5e-3)
