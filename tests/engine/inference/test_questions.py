"""Tables, means, quantiles, modes and information on discrete circuits, against enumeration."""

import math

import numpy as np
import pytest

import workbench as wb
from tests.oracle import all_rows, joint, random_circuit, random_formula, random_mixture


def worlds(seed, **options):
    """A circuit, evidence for it, and every state with its probability given that evidence."""
    circuit, random = random_circuit(seed, sizes=[3, 2, 4, 2], **options), np.random.default_rng(seed)
    text, holds = random_formula(circuit, random, depth=seed % 3)
    soft, rows = dict(enumerate(random.random(4))), all_rows(circuit)
    weights = joint(circuit).ravel() * rows.apply(holds, axis=1) * rows["C"].map(soft)
    if not weights.any():
        return worlds(seed + 99, **options)
    return circuit, {"given": text, "likelihood": {"C": soft}}, rows.assign(p=weights / weights.sum())


def entropy_of(rows, *names):
    shares = rows.groupby(list(names))["p"].sum()
    return -(shares[shares > 0] * np.log(shares[shares > 0])).sum()


@pytest.mark.parametrize("seed", range(12))
def test_every_question_matches_enumeration(seed):
    circuit, evidence, rows = worlds(seed, deterministic=seed % 2, gaps=seed > 5)
    pairs, single = rows.groupby(["C", "A"])["p"].sum(), rows.groupby("A")["p"].sum()
    assert circuit.joint(["C", "A"], **evidence).to_dict() == pytest.approx(pairs.to_dict())
    assert circuit.joint("A", **evidence).to_dict() == pytest.approx(single.to_dict())
    assert circuit.marginals(**evidence)["A"] == pytest.approx(single.to_dict())
    table = circuit.conditional("A", on="C", **evidence)
    np.testing.assert_allclose(table, pairs.unstack().div(pairs.groupby("C").sum(), axis=0))
    assert (table.index.name, table.columns.name) == ("C", "A")

    assert circuit.expectation("A", **evidence) == pytest.approx(rows["A"] @ rows["p"])
    for level in (0.01, 0.37, 0.9):
        assert circuit.quantile("A", level, **evidence) == (single.cumsum() >= level).idxmax()
    best = circuit.mpe(over=["C", "A"], **evidence)
    assert (list(best), best.exact) == (["C", "A"], True)
    assert pairs[tuple(best.values())] == pytest.approx(pairs.max())
    everything = rows.set_index(list("ABCD"))["p"]
    assert everything[tuple(circuit.mpe(**evidence).values())] == pytest.approx(everything.max())

    def h(names):
        return entropy_of(rows, *names)

    assert wb.entropy(circuit, **evidence) == pytest.approx(h("ABCD"))
    assert wb.entropy(circuit, "A", on="C", **evidence) == pytest.approx(h("AC") - h("C"))
    assert wb.mutual_information(circuit, "A", ["B", "C"], **evidence) == pytest.approx(h("A") + h("BC") - h("ABC"))
    given_d = h("AD") + h("CD") - h("ACD") - h("D")
    assert wb.mutual_information(circuit, "A", "C", on="D", **evidence) == pytest.approx(given_d, abs=1e-12)
    drawn = circuit.sample(4000, **evidence).value_counts(["C", "A"], normalize=True)
    assert drawn.sub(pairs, fill_value=0).abs().max() < 0.035


def test_the_likeliest_value_is_not_that_of_the_likeliest_state():
    a, b = wb.variables("a b")
    circuit = 0.4 * a * b + 0.6 * ~a * b(0.5)
    assert (circuit.mpe()["a"], circuit.mpe(over=[a])) == (1, {"a": 0})


def test_a_table_keeps_the_order_of_the_values():
    size, mixed = wb.variables({"size": ["small", "large", "huge"], "mixed": [2, "two"]})
    table = (size([0.5, 0.3, 0.2]) * mixed([0.9, 0.1])).joint([size, mixed])
    assert table["large", "two"] == pytest.approx(0.03)
    assert list(table.unstack().index) == ["small", "large", "huge"]


def test_a_quantile_at_a_step_is_the_lower_value():
    count = wb.Variable("count", [30, 2.5, -1, 99])([0.2, 0.1, 0.7, 0])
    assert [count.quantile("count", level) for level in (0, 0.7, 0.8, 0.8001, 1)] == [-1, -1, 2.5, 30, 30]


def test_a_bayesian_network_answers_from_its_tables():
    asia = wb.example("asia")
    table = asia.conditional("dysp", on=["bronc", "either"])
    assert table.loc[("yes", "no"), "yes"] == pytest.approx(asia.prob("dysp=yes", given="bronc=yes, either=no"))
    assert wb.mutual_information(asia, "asia", "smoke") == pytest.approx(0, abs=1e-12)
    assert wb.mutual_information(asia, "tub", "lung", given="either=yes") > 0.1


def test_large_circuits_are_exact_if_deterministic_and_otherwise_say_so():
    bits = wb.variables([f"V{n}" for n in range(40)])
    low, high = (math.prod((bit(p) for bit in bits[1:]), start=bits[0](p)) for p in (0.05, 0.9))
    each = [-p * math.log(p) - (1 - p) * math.log(1 - p) for p in (0.05, 0.9)]
    assert wb.entropy(low) == pytest.approx(40 * each[0], rel=1e-12)
    assert not hasattr(wb.entropy(low), "standard_error")
    mixture = 0.5 * low + 0.5 * high
    estimate = wb.entropy(mixture, samples=5000)
    assert abs(estimate - (math.log(2) + 20 * sum(each))) < 4 * estimate.standard_error
    with pytest.warns(wb.WorkbenchWarning, match="summed out"):
        best = mixture.mpe(over=bits[:30])
    assert (best, best.exact) == ({bit.name: 0 for bit in bits[:30]}, False)
    with pytest.raises(wb.LimitError, match="Name fewer"):
        mixture.joint(bits)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda c: c.joint([]), "at least one"),
        (lambda c: c.joint(["A", "A"]), "more than once"),
        (lambda c: c.conditional("A", on=["B", "A"]), "more than once"),
        (lambda c: c.mpe(over=["Z"]), "no variable 'Z'"),
        (lambda c: c.quantile("A", 90), "from 0 to 1"),
        (lambda c: c.quantile("A", math.nan), "from 0 to 1"),
        (lambda c: c.expectation("A", given="A=0 and A=1"), "impossible"),
        (lambda c: wb.example("asia").expectation("smoke"), "not all numbers"),
        (lambda c: wb.entropy("circuit"), "Expected a circuit"),
        (lambda c: wb.entropy(c, samples=1), "2 or more"),
    ],
)
def test_bad_questions_are_refused(ask, words):
    with pytest.raises(wb.WorkbenchError, match=words):
        ask(random_mixture(0, [2, 2]))
