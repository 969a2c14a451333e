import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests import oracle
from tests.engine.strategies import circuits, seeds
from tests.oracle import marginal_log_probs, random_circuit, random_codes
from workbench.engine import threads
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.language.parser import parse_formula
from workbench.engine.transforms.restriction import restrict


def conditional_joint(circuit, holds):
    """Every state's probability given a condition, or None if that is impossible."""
    kept = oracle.joint(circuit).ravel() * [holds(s) for s in oracle.all_rows(circuit).to_dict("records")]
    return kept / kept.sum() if kept.any() else None


def state_numbers(circuit, table):
    return np.ravel_multi_index(table.to_numpy().T, circuit.vocabulary.sizes)


@given(circuits, seeds, st.sampled_from([0, 1, 7, 63, 64, 65, 513, 1100]), st.sampled_from([0, 0.1, 0.6]))
def test_log_prob_sums_out_missing_cells(circuit, seed, rows, missing):
    codes = oracle.random_codes(circuit, seed, rows, missing=missing)
    expected = oracle.marginal_log_probs(circuit, codes)
    array = np.where(codes < 0, np.nan, codes)
    reordered = pd.DataFrame(array, columns=[v.name for v in circuit.variables]).iloc[:, ::-1]
    for table in (array, reordered):
        np.testing.assert_allclose(circuit.log_prob(table), expected, atol=1e-12)


def test_traced_rows_with_several_paths_are_summed():
    (x,) = wb.variables({"X": range(4)})
    circuit = 0.5 * x([0.4, 0.3, 0.3, 0]) + 0.5 * x[0]
    rows = np.tile([1, 2, 0, 3], 200)[:, None]
    np.testing.assert_allclose(np.exp(circuit.log_prob(rows)), np.tile([0.15, 0.15, 0.7, 0], 200))


@given(circuits, seeds)
def test_prob_of_mappings(circuit, seed):
    names = [variable.name for variable in circuit.variables]
    event, evidence = (
        {name: int(code) for name, code in zip(names, row, strict=True) if code >= 0}
        for row in oracle.random_codes(circuit, seed, 2, missing=0.6)
    )
    if conditional_joint(circuit, lambda state: evidence.items() <= state.items()) is None:
        with pytest.raises(wb.WorkbenchError, match="impossible"):
            circuit.prob(event, given=evidence)
        return
    expected = oracle.enumerated_prob(
        circuit, lambda state: event.items() <= state.items(), lambda state: evidence.items() <= state.items()
    )
    assert circuit.prob(event, given=evidence) == pytest.approx(expected, abs=1e-12)


@given(circuits, seeds)
def test_every_query_given_a_formula(circuit, seed):
    random = np.random.default_rng(seed)
    (event, happens), (condition, holds) = (oracle.random_formula(circuit, random) for _ in range(2))
    assert circuit.prob(event) == pytest.approx(oracle.enumerated_prob(circuit, happens), abs=1e-12)
    queries = [
        lambda: circuit.prob(event, given=condition),
        lambda: circuit.prob(f"P({event} | {condition})"),
        lambda: circuit.mpe(given=condition),
        lambda: circuit.sample(4000, given=condition),
        lambda: wb.Circuit.of(restrict(circuit, parse_formula(condition))),
    ]
    truth = conditional_joint(circuit, holds)
    if truth is None:
        for query in queries:
            with pytest.raises(wb.WorkbenchError, match="impossible"):
                query()
        return
    by_option, by_text, best, samples, restricted = (query() for query in queries)
    assert by_option == by_text == pytest.approx(oracle.enumerated_prob(circuit, happens, holds), abs=1e-12)
    assert best.exact
    assert truth[state_numbers(circuit, pd.DataFrame([best]))[0]] == pytest.approx(truth.max())
    shares = np.bincount(state_numbers(circuit, samples), minlength=len(truth)) / 4000
    assert not shares[truth == 0].any()
    assert (np.abs(shares - truth) <= 5 * np.sqrt(truth / 4000) + 1e-3).all()
    np.testing.assert_allclose(oracle.joint(restricted).ravel(), truth, atol=1e-12)
    for name in ("smooth", "decomposable", "deterministic", "follows_vtree"):
        assert getattr(restricted.properties, name) or not getattr(circuit.properties, name)


@given(seeds, st.sampled_from(["", "B", "BC"]))
def test_do_is_the_adjustment_formula(seed, parents):
    circuit = oracle.random_circuit(seed, sizes=[2, 3, 2, 2])
    table = oracle.joint(circuit)
    others = tuple(axis for axis, name in enumerate("ABCD") if axis and name not in parents)
    family = table.sum(others, keepdims=True)
    after = (table * family.sum(0) / family)[1]
    options = {"do": {"A": 1}, "parents": {"A": list(parents)}}
    assert circuit.prob({"D": 1}, **options) == pytest.approx(after[..., 1].sum())
    assert circuit.prob("D=1", given={"C": 0}, **options) == pytest.approx(after[:, 0, 1].sum() / after[:, 0].sum())
    text = f"P(D=1 or B=2 | do(A=1)) with parents(A) = {', '.join(parents) or 'none'}"
    assert circuit.prob(text) == pytest.approx(1 - after[:2, :, 0].sum())
    assert circuit.prob({"A": 0}, **options) == 0


def test_samples_follow_the_seed():
    circuit = wb.example("mixture")
    assert circuit.sample(50, seed=3).equals(circuit.sample(50, seed=3))
    assert not circuit.sample(50, seed=3).equals(circuit.sample(50, seed=4))
    assert circuit.sample(0).shape == (0, 2)


def test_a_circuit_without_sums_answers_every_query():
    a, b = wb.variables("A B")
    circuit = a * ~b
    assert circuit.prob("A or B") == 1
    assert circuit.log_prob([[1, 0], [1, 1]]).tolist() == [0, -np.inf]
    assert circuit.mpe() == circuit.sample(1).iloc[0].to_dict() == {"A": 1, "B": 0}
    assert circuit.to_torch().prob("A").item() == 1


@pytest.mark.parametrize("values", [(2**60, 2**60 + 1), (1e20, 0.5), (np.inf, 0), (1, "yes"), ("a", "A")])
def test_any_value_can_be_asked_about(values):
    circuit = wb.Variable("X", values)([0.25, 0.75])
    assert [circuit.prob({"X": value}) for value in values] == pytest.approx([0.25, 0.75])
    assert np.exp(circuit.log_prob(circuit.sample(20))).round(9).tolist().count(0.75) > 10


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (lambda c: c.prob({"rian": 1}), "Did you mean 'rain'"),
        (lambda c: c.prob("rain=2"), "its values are 0, 1"),
        (lambda c: c.prob(3), "as a mapping"),
        (lambda c: c.prob("wet", do={"rain": 1}), "needs the parents of rain"),
        (lambda c: c.prob("wet", do={"rain": 1}, parents={"rain": "wet", "wet": "rain"}), "cycle"),
        (lambda c: c.prob("wet", do={"rain": 1}, parents={"rain": 3}), "parents as a mapping"),
        (lambda c: c.sample(-1), "whole number"),
        (lambda c: c.log_prob("rows.csv"), "read_table"),
    ],
)
def test_mistakes_are_named(query, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        query(wb.example("lawn"))


def test_restricting_a_wide_product_keeps_the_vtree():
    a, b, c, d = (variable(0.5) for variable in wb.variables("A B C D"))
    circuit = (a * b * c * d).with_vtree("((A, C), (D, B))")
    restricted = wb.Circuit.of(restrict(circuit, parse_formula("A and B or C and D")))
    assert (restricted.vtree, restricted.properties.psdd) == (circuit.vtree, True)
    assert restricted.prob("A") == pytest.approx(5 / 7)


@pytest.mark.parametrize("deterministic", [True, False])
def test_threads_and_pieces_change_no_answer(monkeypatch, deterministic):
    monkeypatch.setattr(threads, "_WORTH_SHARING", 0)
    monkeypatch.setattr(threads, "_chosen", None)
    circuit = random_circuit(3, deterministic=deterministic, gaps=True)
    codes = random_codes(circuit, 0, 3000, missing=0.05)
    wb.set_threads(3)
    ours = circuit.log_prob(np.where(codes < 0, np.nan, codes))
    np.testing.assert_allclose(np.exp(ours), np.exp(marginal_log_probs(circuit, codes)), rtol=1e-12)
    plan, scale = plan_for(circuit.structure), np.random.default_rng(0).normal(size=3000)
    expected = batches.flows(plan, circuit.weights, codes, scale)[1]
    np.testing.assert_allclose(batches.gradient(plan, circuit.weights, codes, scale), expected, atol=1e-9)
