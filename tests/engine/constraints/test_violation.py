import copy
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.oracle import joint, random_circuit

seeds = st.integers(0, 10**6)


def three(seed, **options):
    circuit = random_circuit(seed, sizes=[2, 3, 2, 2], **options)
    return circuit, joint(circuit)


def independence_gap(p):
    """The largest gap in a table over (a, b), which need not add up to 1."""
    p = p / p.sum()
    return np.abs(p - np.outer(p.sum(1), p.sum(0))).max()


@given(seeds, st.booleans())
def test_independence_in_each_form(seed, gaps):
    circuit, p = three(seed, gaps=gaps)
    abc = p.sum(3)
    assert wb.violation(circuit, "A _|_ B") == pytest.approx(independence_gap(abc.sum(2)), abs=1e-12)
    assert wb.violation(circuit, "A ⊥ B, C") == pytest.approx(independence_gap(abc.reshape(2, 6)), abs=1e-12)
    expected = max(independence_gap(abc[..., c]) for c in range(2) if abc[..., c].any())
    assert wb.violation(circuit, "A _|_ B | C") == pytest.approx(expected, abs=1e-12)
    if p[:, :, 1].any():
        expected = max(independence_gap(p[:, :, 1, d]) for d in range(2) if p[:, :, 1, d].any())
        assert wb.violation(circuit, "A _|_ B | C=1, D") == pytest.approx(expected, abs=1e-12)
    else:
        with pytest.raises(wb.WorkbenchError, match="C=1 is impossible"):
            wb.violation(circuit, "A _|_ B | C=1, D")


@given(seeds)
def test_conditionals_values_and_inequalities(seed):
    circuit, p = three(seed)
    abc = p.sum(3)
    b_given = abc / abc.sum(1, keepdims=True)
    rate = abc.sum(1)[:, 1] / abc.sum((1, 2))
    cases = {
        "P(B | A=0, C) = P(B | A=1, C)": np.abs(b_given[0] - b_given[1]).max(),
        "Pr(B=2) == 0.3": abs(abc[:, 2].sum() - 0.3),
        "P(A, B) = P(A) * P(B)": independence_gap(abc.sum(2)),
        "P(C=1 | A=0) ≥ 0.8 * P(C=1 | A=1)": max(0, 0.8 * rate[1] - rate[0]),
        "abs(P(C=1 | A=0) - P(C=1 | A=1)) <= 0.05": max(0, abs(rate[0] - rate[1]) - 0.05),
        "P(C=1 | A=0) / P(C=1 | A=1) = 1": abs(rate[0] / rate[1] - 1),
        "P(A=1 or not C=1) >= 0.9": max(0, 0.9 - (1 - abc[0, :, 1].sum())),
        "always A and C -> B != 1": abc[1, 1, 1],
    }
    assert {text: wb.violation(circuit, text) for text in cases} == pytest.approx(cases, abs=1e-12)


@given(seeds)
def test_interventions(seed):
    circuit, p = three(seed)
    a_given_b = p.sum((2, 3)) / p.sum((0, 2, 3))
    done = p / a_given_b[:, :, None, None]
    cases = {
        "P(rest | do(A=0)) = P(rest | do(A=1))": np.abs(done[0] - done[1]).sum() / 2,
        "P(rest | do(A=0)) = P(rest)": np.abs(done[0] - p.sum(0)).sum() / 2,
        "P(rest | do(A)) = P(rest)": np.abs(done - p.sum(0)).sum((1, 2, 3)).max() / 2,
        "P(C | do(A=0)) = P(C | do(A=1))": np.abs((done[0] - done[1]).sum((0, 2))).max(),
        "P(C=1 | do(A=0), D=1) = 0.5": abs(done[0, :, 1, 1].sum() / done[0, :, :, 1].sum() - 0.5),
    }
    found = {text: wb.violation(circuit, f"{text} with parents(A) = B") for text in cases}
    assert found == pytest.approx(cases, abs=1e-12)


def test_the_papers_mixture():
    assert wb.violation(wb.example("mixture"), "X1 _|_ X2") == pytest.approx(0.0045)


def wide_circuit(count):
    a, b, *others = wb.variables([f"V{k}" for k in range(count)])
    return math.prod([v(0.5) for v in others], start=0.4 * a * b(0.9) + 0.6 * ~a * b(0.2))


def test_rest_is_a_labelled_estimate_when_too_wide_to_list():
    estimate = wb.violation(wide_circuit(2000), "P(rest | do(V0=0)) = P(rest | do(V0=1)) with parents(V0) = V5")
    assert "estimate" in repr(estimate)
    assert 0 < estimate.standard_error < 0.01
    assert estimate == pytest.approx(0.7, abs=4 * estimate.standard_error)


def test_a_condition_whose_probability_underflows():
    condition = ", ".join(f"V{k}=1" for k in range(1, 2000))
    assert wb.violation(wide_circuit(2000), f"P(V0=1 | {condition}) = 0.5") == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Rian _|_ Sun", "Did you mean 'Rain'"),
        ("P(Rain=2) = 0.2", "no value '2'"),
        ("P(Rain) = 0.2", "Did you mean Rain=1"),
        ("P(Rain) <= 0.2", "Did you mean Rain=1"),
        ("P(Sun=1 | Rbow=1, Rain=0) = 0.5", "impossible"),
        ("P(Sun=1 | do(Rain=1)) = 0.5", "needs the parents"),
        ("P(Sun=1 | do(Rbow=1)) = 0.5 with parents(Rbow) = Rain, Sun", "never gives Rbow=1"),
        ("P(Sun=1 | do(Rain=1)) = 0.5 with parents(Rain) = Rain", "cycle"),
        ("P(Rain=1) / P(Rbow=1, Rain=0) = 1", "divides by zero"),
        ("P(rest | do(Rain=1)) <= P(rest) with parents(Rain) = none", "stands alone"),
        ("P(Rain=1) < 0.5", "Write <="),
        ("Rain _|_ Rain", "twice"),
        ("1 = 1", "no probability"),
    ],
)
def test_errors_name_their_cause(text, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.violation(wb.example("rainbow"), text)


def test_too_many_equations_are_refused():
    others = ", ".join(f"V{k}" for k in range(1, 30))
    with pytest.raises(wb.LimitError, match="100,000"):
        wb.violation(wide_circuit(30), f"V0 _|_ {others}")


def test_long_constraints_do_not_recurse():
    constraint = wb.Constraint(" + ".join(["0"] * 5000) + " + P(" + "not " * 4000 + "Rain) = 0.5", weight=2)
    assert wb.violation(wb.example("rainbow"), constraint) == pytest.approx(0.3)
    assert pickle.loads(pickle.dumps(constraint)) == copy.deepcopy(constraint) == constraint


PIECES = [
    *("Rain", "Sun", "Rbow", "rest", "none", "=1", "=0", "=", "<=", ">=", "P(", "(", ")", "|", ",", "_|_", "do("),
    *("with parents(Rain) =", "always", "not", "and", "or", "->", "<->", "abs(", "+", "-", "*", "/", "0", "0.5"),
    *("1e99", "1e999", '"', "'x'", "\\", "\0", "²", "P(Rain=1)", "P(Sun | Rain)", "P(rest | do(Rain=0))"),
]
VALID = [
    "Rain _|_ Sun | Rbow =0",
    "P( Sun | do( Rain =1 ) , Rbow ) = 0.5 * P( Sun ) with parents(Rain) = none",
    "P( rest | do( Sun =0 ) ) = P( rest ) with parents(Sun) = Rain",
    "abs( P( Sun =1 or not Rain ) / P( Rbow =1 | Rain ) - 1 ) <= 0.5",
    "always Rain and Sun -> Rbow",
]


def test_fuzzed_text_gives_a_number_or_a_workbench_error():
    random, circuit, answered = np.random.default_rng(0), wb.example("rainbow"), 0
    for _ in range(4000):
        words = VALID[random.integers(len(VALID))].split()
        for _ in range(random.integers(1, 4)):
            at = random.integers(len(words) + 1)
            words[at : at + random.integers(2)] = [
                PIECES[k] for k in random.integers(len(PIECES), size=random.integers(2))
            ]
        try:
            assert 0 <= wb.violation(circuit, " ".join(words)) < math.inf
            answered += 1
        except wb.WorkbenchError:
            pass
    assert answered > 200
