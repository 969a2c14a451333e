"""Questions about numbers, against quadrature and closed forms."""

import itertools
import math
import re

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, stats

import workbench as wb
from tests.mixed import STYLES, expected_product, random_mixed_circuit
from workbench.engine.errors import collected_warnings

ILL, AGE, X = wb.Variable("ill"), wb.Numeric("age", edges=[20, 40, 80]), wb.Numeric("x")
PATIENTS = 0.25 * ILL * AGE([0.2, 0.8]) + 0.75 * ~ILL * AGE([0.6, 0.4])
SOFT = {0: 0.2, 1: 1.0, 2: 0.5}
# Each is evidence, and the same as functions for the oracle.
EVIDENCE = [
    ({}, {}),
    ({"given": "A > -1.5 and C=1"}, {"A": lambda x: x > -1.5, "C": 1}),
    ({"given": {"B": 1}, "likelihood": {"D": SOFT}}, {"B": 1, "D": SOFT.get}),
    ({"likelihood": {"A": {"A <= 0": 0.1, "A > 0": 0.6}}}, {"A": lambda x: np.where(x > 0, 0.6, 0.1)}),
]


def ends_of(label):
    numbers = [float(word) for word in re.findall(r"-?[\d.]+(?:e-?\d+)?", label)]
    return {"<": (-math.inf, *numbers), "≥": (*numbers, math.inf)}.get(label[0], numbers)


@pytest.mark.parametrize("seed", range(8))
def test_questions_and_samples_match_quadrature(seed):
    circuit = random_mixed_circuit(seed, styles=[STYLES[seed % 4], STYLES[seed // 2]])
    evidence, seen = EVIDENCE[(seed + seed // 4) % 4]

    def mean(function, *breaks, **others):
        functions = {**seen, **others, "A": lambda x: function(x) * seen.get("A", np.ones_like)(x)}
        return expected_product(circuit, functions, (-1.5, 0, *breaks)) / total

    total = expected_product(circuit, seen, (-1.5, 0))
    rows = circuit.sample(4000, **evidence)
    expected = circuit.expectation("A", **evidence)
    assert expected == pytest.approx(mean(lambda x: x), abs=1e-6)
    assert abs(rows["A"].mean() - expected) < 4.5 * rows["A"].sem()
    assert abs(rows["B"].mean() - circuit.expectation("B", **evidence)) <= 4.5 * rows["B"].sem()
    assert rows["B"].dtype.kind == "fi"[seed % 2]
    for level in (0.1, 0.8):
        found = circuit.quantile("A", level, **evidence)
        assert mean(lambda x, q=found: x < q, found) - 1e-7 <= level <= mean(lambda x, q=found: x <= q, found) + 1e-7
        assert (rows["A"] < found).mean() - 0.03 < level < (rows["A"] <= found).mean() + 0.03
        found = circuit.quantile("B", level, **evidence)
        assert (rows["B"] < found).mean() - 0.03 < level < (rows["B"] <= found).mean() + 0.03

    table = circuit.joint(["A", "C"], **evidence).unstack()
    assert table.sum(axis=1).to_dict() == pytest.approx(circuit.marginals(**evidence)["A"])
    assert table.to_numpy().sum() == pytest.approx(1)
    points = [ends[0] for label in table.index if len(ends := ends_of(label)) == 1]
    for label in table.index[1::2]:
        # A label has 15 figures, and quadrature cannot take the sliver between that and the true edge.
        edges = [end for piece in circuit.variables[0].pieces for end in (piece.low, piece.high)]
        low, *high = (next((edge for edge in edges if math.isclose(edge, end)), end) for end in ends_of(label))

        def inside(x, low=low, high=high):
            at_point = np.isclose(np.asarray(x)[..., None], points, 1e-13, 0).any(axis=-1)
            return (low <= x) & (x < high[0]) & ~at_point if high else np.isclose(x, low, 1e-13, 0)

        assert table.loc[label, 1] == pytest.approx(mean(inside, low, *high, C=1), abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_no_state_on_a_grid_beats_the_most_probable(seed):
    circuit = random_mixed_circuit(seed, styles=[STYLES[seed // 2]], deterministic=seed % 3 == 0)
    points = [piece.low for v in circuit.variables[:2] for piece in v.pieces if piece.kind == "point"]
    line = np.append(np.arange(-10, 10, 0.25), points)
    grid = pd.DataFrame(
        itertools.product(line, np.unique(line.round()) if seed % 2 else line, [1], range(3)), columns=list("ABCD")
    )
    for over in (None, ["A", "C"]):
        with collected_warnings() as warned:
            best = circuit.mpe(over=over, given="C=1")
        assert best.exact == (seed < 4) == (not warned)
        found, others = (
            rows[over or list("ABCD")].reindex(columns=list("ABCD")) for rows in (pd.DataFrame([best]), grid)
        )
        assert circuit.log_prob(found)[0] >= circuit.log_prob(others.drop_duplicates()).max() - 1e-9


def test_the_patients():
    assert PATIENTS.expectation("age", given="ill") == pytest.approx(54)
    assert PATIENTS.quantile(AGE, 0.9) == pytest.approx(72)
    assert [PATIENTS.quantile("age", level, given="age > 30") for level in (0, 1)] == [30, 80]
    assert PATIENTS.marginals(given="age > 30")["age"] == pytest.approx({"[20, 40)": 1 / 3, "[40, 80)": 2 / 3})
    assert PATIENTS.marginals(given={"age": 50.5}) == {
        "ill": pytest.approx({0: 0.6, 1: 0.4}),
        "age": {"[20, 40)": 0, "[40, 80)": 1},
    }
    assert PATIENTS.mpe(given={"age": 50.5}) == {"ill": 0, "age": 50.5}
    assert set(PATIENTS.sample(5, given={"age": 50.5})["age"]) == {50.5}
    assert PATIENTS.sample(500, given="age < 25 or age > 79")["age"].between(25, 79).sum() == 0
    assert wb.entropy(PATIENTS, "age") == pytest.approx(0.5 * math.log(40) + 0.5 * math.log(80))
    assert wb.entropy(PATIENTS, "age", given={"age": 50.5}) == 0


def test_a_mode_goes_by_density_and_respects_a_strict_threshold():
    assert AGE([0.4, 0.6]).mpe() == {"age": 30}
    assert 1 < X.normal(0, 1).mpe(given="x > 1")["x"] < 1.000001
    assert wb.Numeric("n", whole=True).normal(2.6, 1).mpe() == {"n": 3}
    gain = wb.Numeric("gain", [-1, 1], points=[0])
    assert gain([0.5, 0.5]).mpe() == {"gain": 0}
    assert gain([0.9, 0.1]).log_prob([[gain([0.9, 0.1]).mpe()["gain"]]]) == pytest.approx(math.log(0.45))
    steps = wb.Numeric("x", [0, 6])([1]) + wb.Numeric("x", [4, 10])([1])
    assert (steps.mpe(), steps.mpe().exact) == ({"x": 5}, True)


def test_overlapping_gaussians_peak_between_their_means():
    with pytest.warns(wb.WorkbenchWarning, match="pieces of x overlap"):
        best = (0.4 * X.normal(0, 1) + 0.6 * X.normal(1.5, 1)).mpe()
    peak = optimize.minimize_scalar(lambda x: -0.4 * stats.norm.pdf(x) - 0.6 * stats.norm.pdf(x, 1.5), (0, 1)).x
    assert (best["x"], best.exact) == (pytest.approx(peak, abs=1e-5), False)
    labelled = (0.4 * ILL * X.normal(0, 1) + 0.6 * ~ILL * X.normal(1.5, 2)).mpe()
    assert (labelled, labelled.exact) == ({"ill": 1, "x": 0}, True)


def test_quantiles_at_gaps_points_and_extremes():
    gapped = wb.Numeric("x", [0, 1, 2, 3, 9])([0.1, 0.2, 0, 0.7])
    assert gapped.quantile("x", 0.3) == pytest.approx(2)
    assert wb.Numeric("x", [1, 2], points=[0])([0.7, 0.3]).quantile("x", 0.7) == 0
    assert [wb.Numeric("n", [1, 10], whole=True)([1]).quantile("n", k / 10) for k in range(11)] == [1, *range(1, 11)]
    for level in (1e-200, 0.3, 1 - 1e-12):
        assert X.normal(3, 2).quantile("x", level) == pytest.approx(stats.norm(3, 2).ppf(level))
    assert X.normal(0, 1).quantile("x", 0.5) == 0
    assert sum(X.normal(0, 1e308).marginals()["x"].values()) == pytest.approx(1)
    wide = wb.Numeric("x", [1e-300, 2e-300, 1e300])([0.5, 0.5])
    assert [wide.quantile("x", level) for level in (0.25, 0.75)] == pytest.approx([1.5e-300, 5e299], rel=1e-9, abs=0)


def test_information_is_about_numbers_and_not_pieces():
    classes = 0.5 * ILL * X.normal(0, 1) + 0.5 * ~ILL * X.normal(1, 1)
    own = stats.norm.entropy()
    mixed = integrate.quad(lambda x: -(p := stats.norm.pdf(x, [0, 1]).mean()) * math.log(p), -12, 12)[0]
    assert wb.entropy(classes) == pytest.approx(math.log(2) + own)
    assert wb.entropy(X.normal(5, 0.01)) == pytest.approx(stats.norm(5, 0.01).entropy())
    assert wb.entropy(X.normal(0, 1), given="1 < x < 2") == pytest.approx(stats.truncnorm(1, 2).entropy())
    for estimate, expected in (
        (wb.entropy(classes, "x"), mixed),
        (wb.mutual_information(classes, X, ILL), mixed - own),
    ):
        assert abs(estimate - expected) < 4 * estimate.standard_error < 0.03
    cells = np.array([[0.45, 0.3], [0.05, 0.2]])
    assert wb.mutual_information(PATIENTS, "age", "ill") == pytest.approx(
        stats.entropy(cells.ravel(), np.outer(cells.sum(1), cells.sum(0)).ravel())
    )
    with pytest.raises(wb.WorkbenchError, match="both sides"):
        wb.mutual_information(PATIENTS, "age", "age")


def test_divergence_is_about_numbers_and_not_pieces():
    assert wb.kl_divergence(AGE([0.2, 0.8]), AGE([0.5, 0.5])) == pytest.approx(stats.entropy([0.2, 0.8], [0.5, 0.5]))
    one, other = (w * X.normal(0, 1) + (1 - w) * X.normal(1, 1) for w in (0.2, 0.7))
    density = [lambda x, w=w: stats.norm.pdf(x, [0, 1]) @ [w, 1 - w] for w in (0.2, 0.7)]
    mixed = integrate.quad(lambda x: density[0](x) * math.log(density[0](x) / density[1](x)), -12, 12)[0]
    for p, q, expected in ((one, other, mixed), (X.normal(0, 1), X.normal(2, 1), 2)):
        estimate = wb.kl_divergence(p, q)
        assert abs(estimate - expected) < 4 * estimate.standard_error < 0.1
    assert wb.kl_divergence(wb.Numeric("x", [0, 2], points=[1])([0.5, 0.5]), X.normal(0, 1)) == math.inf
    with pytest.raises(wb.WorkbenchError, match="differ in x"):
        wb.kl_divergence(wb.Numeric("x", whole=True).normal(0, 1), X.normal(0, 1))
