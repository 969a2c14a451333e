import numpy as np
import pandas as pd
import pytest
from scipy import stats

import workbench as wb
from tests.engine.training.test_raw_rows import CLINIC, raw_rows
from tests.mixed import expected_product, random_mixed_circuit
from tests.oracle import joint, random_circuit
from workbench.engine import threads

a, b = wb.variables("a b")
x, y = wb.Numeric("x"), wb.Numeric("y")
colour = wb.Variable("colour", ["red", "blue"])
SAME = 0.3 * a * b + 0.7 * ~a * ~b
PAINTS = 0.4 * a * colour["red"] + 0.6 * ~a * colour["blue"]


def label_posterior(circuit, known, name):
    values = circuit.vocabulary.domains[name]
    joints = np.array([expected_product(circuit, {**known, name: value}) for value in values])
    return joints / joints.sum()


@pytest.mark.parametrize("seed", range(6))
def test_posteriors_and_means_match_quadrature(seed):
    circuit = random_mixed_circuit(seed, deterministic=seed % 3 == 0)
    rows = raw_rows(circuit, 6, missing=0.4)
    filled, posterior = circuit.impute(rows), circuit.posterior(rows, "D")
    for index, row in rows.iterrows():
        known = row.dropna().to_dict()
        assert posterior.loc[index].to_numpy() == pytest.approx(label_posterior(circuit, known, "D"))
        for name in "ABCD":
            if name in known:
                expected = known[name]
            elif name in "CD":
                expected = label_posterior(circuit, known, name).argmax()
            else:
                expected = expected_product(circuit, {**known, name: lambda x: x}) / expected_product(circuit, known)
            assert filled.loc[index, name] == pytest.approx(expected, abs=1e-6)


def test_a_posterior_needs_no_column_of_its_own():
    expected = pd.DataFrame([[0.9, 0.1], [0.6, 0.4], [0.75, 0.25]], list("pqr"), pd.Index([0, 1], name="ill"))
    rows = pd.DataFrame({"age": [30, 50, None]}, list("pqr"))
    pd.testing.assert_frame_equal(CLINIC.posterior(rows, "ill"), expected)
    pd.testing.assert_frame_equal(CLINIC.posterior(rows.assign(ill="?"), "ill"), expected)
    assert CLINIC.posterior(rows.to_numpy(), "ill").to_numpy() == pytest.approx(expected.to_numpy())
    assert CLINIC.posterior({"ill": [1]}, "age").iloc[0].to_dict() == pytest.approx({"[20, 40)": 0.2, "[40, 80)": 0.8})


@pytest.mark.parametrize("seed", range(3))
def test_draws_follow_the_joint_posterior(seed):
    circuit = random_circuit(seed, sizes=[2, 3, 2, 3])
    drawn = circuit.impute(pd.DataFrame({"A": [1] * 20_000}).reindex(columns=list("ABCD")), draw=True)
    expected = joint(circuit)[1].ravel()
    counts = np.bincount((drawn[list("BCD")] @ [6, 3, 1]).astype(int), minlength=18)
    assert stats.chisquare(counts, expected / expected.sum() * 20_000).pvalue > 1e-3


def test_draws_of_numbers_repeat_whatever_the_threads(monkeypatch):
    circuit = 0.5 * x.normal(0, 1) * y.normal(0, 1) + 0.5 * x.normal(2, 1) * y.normal(10, 2)
    rows = pd.DataFrame({"x": np.ones(4000), "y": np.nan})
    drawn = circuit.impute(rows, draw=True, seed=3)
    assert stats.kstest(drawn.y, lambda at: (stats.norm.cdf(at) + stats.norm.cdf(at, 10, 2)) / 2).pvalue > 1e-3
    monkeypatch.setattr(threads, "_WORTH_SHARING", 0)
    monkeypatch.setattr(threads, "_chosen", 3)
    assert circuit.impute(rows, draw=True, seed=3).equals(drawn)
    assert not circuit.impute(rows, draw=True, seed=4).equals(drawn)


def test_rows_that_underflow_are_filled_too():
    circuit = 0.3 * x.normal(0, 1) * y.normal(100, 1) * a * b + 0.7 * x.normal(100, 1) * y.normal(0, 1) * ~a * ~b
    rows = pd.DataFrame({"x": np.zeros(3000), "y": 0, "a": np.nan, "b": np.nan})
    assert circuit.posterior(rows[:1], "a").to_numpy()[0] == pytest.approx([0.7, 0.3])
    drawn = circuit.impute(rows, draw=True)
    assert (drawn.a == drawn.b).all()
    assert drawn.a.mean() == pytest.approx(0.3, abs=0.03)


def test_all_but_the_gaps_is_kept():
    rows = pd.DataFrame({"id": ["p", None, "r"], "age": [None, 30.25, None], "ill": [1, None, 0]}, [7, 7, 2])
    before, filled = rows.copy(), CLINIC.impute(rows)
    pd.testing.assert_frame_equal(filled, rows.assign(age=[54, 30.25, 42], ill=[1.0, 0, 0]))
    filled.iloc[0, 0] = "changed"
    pd.testing.assert_frame_equal(rows, before)
    for whole in (filled, filled[:0], pd.DataFrame(np.ones((2, 2)) * [1, 30])):
        pd.testing.assert_frame_equal(CLINIC.impute(whole), whole)


@pytest.mark.parametrize("dtype", ["float32", "Int8", "Float64", "int64[pyarrow]", object, "category"])
def test_a_column_of_numbers_keeps_its_type(dtype):
    rows = pd.DataFrame({"age": pd.Series([30, None], dtype=dtype), "ill": [1, None]})
    filled = CLINIC.impute(rows).age
    assert filled.dtype.name == rows.age.dtype.name
    assert filled.tolist() == pytest.approx([30, 45])


@pytest.mark.parametrize(
    ("cells", "dtype", "expected"),
    [
        ([True, None, None], "boolean", [True, False, True]),
        ([True, None, None], object, [True, False, True]),
        ([True, None, None], "category", [True, False, True]),
        (["Yes", "No", None], "string", ["Yes", "No", "Yes"]),
        ([1, None, None], "Int64", [1, 0, 1]),
    ],
)
def test_labels_are_spelt_as_in_their_column(cells, dtype, expected):
    rows = pd.DataFrame({"a": pd.Series(cells, dtype=dtype), "b": [1, 0, 1]})
    filled = SAME.impute(rows).a
    assert filled.dtype.name == rows.a.dtype.name
    assert repr(filled.tolist()) == repr(expected)


def test_a_type_that_cannot_hold_the_answer_gives_way():
    assert PAINTS.impute({"a": [1, 0], "colour": np.nan}).colour.tolist() == ["red", "blue"]
    assert x.normal(300, 1).impute(pd.DataFrame({"x": [1, None]}, dtype="Int8")).x.tolist() == [1, 300]


def test_an_impossible_row_is_named_and_left():
    rows = pd.DataFrame({"age": [500, 30], "ill": np.nan}, ["far", "near"])
    with pytest.warns(UserWarning, match=r"1 row is impossible .*index far"):
        assert CLINIC.impute(rows).ill.isna().tolist() == [True, False]
    with pytest.warns(UserWarning, match="1 row is impossible"):
        found = (SAME * colour([0.5, 0.5])).posterior({"a": [1, 1], "b": [0, 1]}, "colour")
    assert found.red.isna().tolist() == [True, False]


def test_an_unknown_label_can_be_passed_over_but_is_kept():
    rows = pd.DataFrame({"a": np.nan, "colour": ["green", "red"]})
    with pytest.raises(wb.WorkbenchError, match="green"):
        PAINTS.impute(rows)
    with pytest.warns(UserWarning, match="summed out"):
        assert PAINTS.impute(rows, unknown="missing").equals(rows.assign(a=[0.0, 1.0]))


@pytest.mark.parametrize("columns", ["be", "ebc", "bce"])
@pytest.mark.parametrize("learn", [wb.learn_chow_liu, wb.learn_mixture])
def test_a_column_that_training_never_saw_is_filled_with_a_warning_and_spoils_no_other(learn, columns):
    table = pd.DataFrame({"e": np.nan, "b": [1] * 17 + [0, 0, None], "c": [0, 1] * 10})[list(columns)]
    circuit = learn(table).circuit
    with pytest.warns(wb.WorkbenchWarning, match="every value of e equally likely"):
        assert circuit.impute(table)["b"].iloc[-1] == 1
    assert circuit.prob("b=1") == pytest.approx(17 / 19, abs=0.1)


@pytest.mark.parametrize("far", [1e20, -1e200])
def test_evidence_too_far_from_every_gaussian_is_refused_and_not_called_impossible(far):
    for circuit in (0.3 * a * x.normal(0, 1) + 0.7 * ~a * x.normal(1, 1), a(0.3) * x.normal(0, 1)):
        for ask in (
            lambda c: c.prob("a=1", given={"x": far}),
            lambda c: c.marginals(given=f"x {'>' if far > 0 else '<'} {far}"),
            lambda c: c.posterior({"x": [0, None, far]}, "a"),
            lambda c: c.impute({"x": [far], "a": [None]}),
        ):
            with pytest.raises(wb.LimitError, match="standard deviations from every Gaussian"):
                ask(circuit)
        assert circuit.prob("a=1", given=f"x {'<' if far > 0 else '>'} {far}") == pytest.approx(0.3)
    assert (0.3 * a * x.normal(0, 1) + 0.7 * ~a * x.normal(1, 1)).prob("a=1", given={"x": -1e10}) == 1
