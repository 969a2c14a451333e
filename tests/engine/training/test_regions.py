"""Regions, against closed forms."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.path import Path

import workbench as wb
from workbench.engine.training import regions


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


def _two_coins(constraint):
    A, B = wb.variables("A B")
    return wb.region(A(0.5) * B(0.5), "P(A=1)", "P(B=1)", constraints=constraint)


@pytest.mark.parametrize(
    ("constraint", "depth"),
    [
        (
            "(P(A=1) - 0.42) * (P(A=1) - 0.42) + (P(B=1) - 0.47) * (P(B=1) - 0.47) >= 0.01",
            lambda x, y: np.hypot(x - 0.42, y - 0.47) - 0.1,
        ),
        ("abs(P(A=1) - P(B=1)) >= 0.1", lambda x, y: abs(x - y) - 0.1),
        ("abs(P(A=1) - 0.42) >= 0.06", lambda x, _: abs(x - 0.42) - 0.06),
    ],
    ids=["a hole", "a slanting gap", "an upright gap"],
)
def test_only_what_can_be_reached_is_shaded(constraint, depth):
    points = np.random.default_rng(0).uniform(0.01, 0.99, (5000, 2))
    found, inside = _two_coins(constraint), depth(*points.T)
    for area in (found.constrained, found.table_constrained):
        shaded = np.any([Path(patch).contains_points(points) for patch in area.patches], axis=0)
        assert shaded[inside > 0.015].all()
        assert not shaded[inside < -0.015].any()
        assert not area.rough


def _each_search_takes(seconds, monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(regions, "time", SimpleNamespace(thread_time=lambda: seconds * next(ticks)))


def test_a_region_that_runs_out_of_time_is_called_rough(monkeypatch):
    _each_search_takes(0.15, monkeypatch)
    found = wb.region(wb.example("factorized"), "P(C=1, F1=1)", "P(C=0, F1=0)")
    assert found.structure.patches.max(axis=(0, 1)) == pytest.approx((1, 1), abs=5e-3)
    key = [text.get_text() for text in wb.plot(found).axes[1].get_legend().get_texts()]
    assert key == ["a full table", "this structure (rough)"]


def test_a_region_with_no_slices_in_time_is_refused(monkeypatch):
    _each_search_takes(10, monkeypatch)
    with pytest.raises(wb.WorkbenchError, match="not found in 15 seconds"):
        _two_coins(None)
