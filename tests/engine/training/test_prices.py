"""Constrained fits against closed forms, reference values and SciPy's own solver."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from scipy.special import xlogy

import workbench as wb
from tests.oracle import all_rows, joint
from workbench.engine.training.methods import METHODS

EXACT = [method for method in METHODS if method != "penalty"]
pytestmark = pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")


@pytest.mark.parametrize("method", EXACT)
@pytest.mark.parametrize(
    ("text", "price"),
    [
        ("admit _|_ gender", 0.010323620),
        ("admit _|_ gender | dept", 0.002401183),
        ("P(admit | gender=Male) = P(admit | gender=Female)", 0.010323620),
        ("P(rest | do(gender=Male)) = P(rest | do(gender=Female)) with parents(gender) = none", 0.137245946),
        ("P(rest | do(dept=A)) = P(rest | do(dept=B)) with parents(dept) = none", 0.003190444),
    ],
)
def test_berkeley(text, price, method):
    table = wb.dataset("berkeley")
    run = wb.fit(wb.full_table(table), table, constraints=[text], method=method, smoothing=0)
    assert run.converged
    assert wb.violation(run.circuit, text) <= 1e-8
    assert run.circuit.log_prob(table).mean() == pytest.approx(-2.885290334 - price, abs=1e-8)
    assert run.price == pytest.approx(price, abs=1e-8)


@pytest.mark.parametrize(
    ("file", "texts", "price"),
    [
        ("nltcs.psdd", ["X1 _|_ X2"], 0.09588),
        ("nltcs.clt.psdd", ["X1 _|_ X2"], 0.11378),
        ("nltcs.clt.psdd", ["X1 _|_ X2", "X5 _|_ X6", "X9 _|_ X13"], 0.25062),
    ],
)
@pytest.mark.parametrize("method", ["lagrangian", "projected"])
def test_nltcs(data, file, texts, price, method):
    circuit, table = wb.load(data / "circuits/model-zoo" / file), wb.read_table(data / "density/nltcs.train.data.gz")
    run = wb.fit(circuit, table, constraints=texts, method=method)
    assert run.converged
    assert max(wb.violation(run.circuit, text) for text in texts) <= 1e-8
    lost = wb.fit(circuit, table).circuit.log_prob(table).mean() - run.circuit.log_prob(table).mean()
    assert lost == pytest.approx(price, abs=1e-5)


def random_table(seed, sizes=None, sparse=False):
    """A full table's circuit, its rows with counts, and its frequencies with axes A, B, C, D."""
    random = np.random.default_rng(seed)
    sizes = sizes or random.integers(2, 4, 4).tolist()
    counts = random.multinomial(60 if sparse else 2000, random.dirichlet(np.full(np.prod(sizes), 0.5 if sparse else 2)))
    circuit = wb.full_table(pd.DataFrame(np.ndindex(*sizes), columns=list("ABCD"[: len(sizes)])), weights=counts)
    return circuit, {"table": all_rows(circuit), "weights": counts}, counts.reshape(sizes) / counts.sum()


@pytest.mark.parametrize("method", EXACT)
@pytest.mark.parametrize("seed", range(12))
def test_a_full_table_loses_the_conditional_mutual_information(seed, method):
    circuit, rows, p = random_table(seed, sparse=seed % 2)
    abc = p.sum(3)
    entropies = [-xlogy(q, q).sum() for q in (abc.sum(1), abc.sum(0), abc, abc.sum((0, 1)))]
    run = wb.fit(circuit, **rows, constraints="A _|_ B | C", method=method, smoothing=0)
    assert run.converged
    assert wb.violation(run.circuit, "A _|_ B | C") <= 1e-8
    assert (xlogy(p, p) - xlogy(p, joint(run.circuit))).sum() == pytest.approx(
        np.dot(entropies, [1, 1, -1, -1]), abs=1e-6
    )


@pytest.mark.parametrize("method", EXACT)
@pytest.mark.parametrize(
    "counts",
    [
        [[[8, 0, 3], [4, 0, 2], [0, 0, 0], [0, 0, 0], [0, 3, 0]]],
        [[[0, 0, 0, 0], [0, 11, 0, 39]], [[0, 0, 0, 0], [0, 0, 13, 0]], [[24, 0, 11, 0], [98, 0, 0, 0]]],
    ],
)
def test_values_that_never_occur(counts, method):
    p = np.array(counts) / np.sum(counts)
    rows = pd.DataFrame(np.ndindex(*p.shape), columns=list("CAB"))
    run = wb.fit(wb.full_table(rows), rows, weights=p.ravel(), constraints="A _|_ B | C", method=method, smoothing=0)
    best = p.sum(1, keepdims=True) * p.sum(2, keepdims=True) / p.sum((1, 2), keepdims=True)
    assert run.converged
    assert run.log_likelihood == pytest.approx(xlogy(p, best).sum(), abs=1e-6)


def rate(q, a):
    return q[a, :, 1].sum() / q[a].sum()


def dependence(q):
    ab = q.sum(2)
    return (ab - np.outer(ab.sum(1), ab.sum(0))).ravel()


# Each constraint again, for SciPy: what must be 0, or at least 0.
FOR_SCIPY = {
    "P(C=1 | A=0) >= 1.3 * P(C=1 | A=1)": ("ineq", lambda q: rate(q, 0) - 1.3 * rate(q, 1)),
    "abs(P(C=1 | A=0) - P(C=1 | A=1)) <= 0.02": (
        "ineq",
        lambda q: 0.02 + np.array([1, -1]) * (rate(q, 0) - rate(q, 1)),
    ),
    "P(B) >= 0.3": ("ineq", lambda q: q.sum((0, 2)) - 0.3),
    "P(A=1 or B=0) <= 0.99": ("ineq", lambda q: q[0, 1:].sum() - 0.01),
    "P(A=1) = 0.3": ("eq", lambda q: q[1].sum() - 0.3),
    "A _|_ B": ("eq", lambda q: dependence(q)[:2]),
}


def scipy_optimum(p, texts, penalty=lambda q: 0):
    constraints = [{"type": FOR_SCIPY[t][0], "fun": lambda q, t=t: FOR_SCIPY[t][1](q.reshape(p.shape))} for t in texts]
    result = optimize.minimize(
        lambda q: penalty(q.reshape(p.shape)) - p.ravel() @ np.log(q),
        np.full(p.size, 1 / p.size),
        method="SLSQP",
        bounds=[(1e-6, 1)] * p.size,
        constraints=[{"type": "eq", "fun": lambda q: q.sum() - 1}, *constraints],
        options={"ftol": 1e-13, "maxiter": 1000},
    )
    return -result.fun


@pytest.mark.parametrize("method", EXACT)
@pytest.mark.parametrize("chosen", [[0], [1], [2], [3], [1, 2, 3], [0, 4, 5], [1, 2, 4, 5]])
@pytest.mark.parametrize("seed", range(2))
def test_inequalities_and_mixed_sets_agree_with_scipy(seed, chosen, method):
    circuit, rows, p = random_table(seed, [2, 3, 2])
    texts = [list(FOR_SCIPY)[k] for k in chosen]
    run = wb.fit(circuit, **rows, constraints=texts, method=method, smoothing=0)
    assert run.converged
    assert max(wb.violation(run.circuit, text) for text in texts) <= 1e-8
    assert run.log_likelihood == pytest.approx(scipy_optimum(p, texts), abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_soft_and_hard_constraints_together(method):
    circuit, rows, p = random_table(3, [2, 3, 2])
    hard = [] if method == "penalty" else ["P(A=1) = 0.3"]
    soft = [wb.Constraint("A _|_ B", weight=30), wb.Constraint("always A -> C", weight=0.5)]
    run = wb.fit(circuit, **rows, constraints=soft + hard, method=method, smoothing=0)
    expected = scipy_optimum(p, hard, lambda q: 30 * (dependence(q) ** 2).sum() - 0.5 * np.log(1 - q[1, :, 0].sum()))
    assert run.converged
    assert run.log_likelihood - run.history.penalty.iloc[-1] == pytest.approx(expected, abs=1e-6)


def test_penalty_uses_weight_100_and_does_not_claim_a_hard_constraint():
    circuit, rows, p = random_table(4, [2, 3, 2])
    run = wb.fit(circuit, **rows, constraints="A _|_ B", method="penalty", smoothing=0)
    expected = scipy_optimum(p, [], lambda q: 100 * (dependence(q) ** 2).sum())
    assert run.log_likelihood - run.history.penalty.iloc[-1] == pytest.approx(expected, abs=1e-6)
    assert not run.converged
    assert "does not remove it" in run.notes[0]


def test_every_projected_step_is_feasible():
    circuit, rows, _ = random_table(5)
    steps = list(wb.train(circuit, **rows, constraints=["A _|_ B | C", "P(D=1) >= 0.7"], method="projected"))
    assert len(steps) > 3
    assert max(wb.violation(step.circuit, text) for step in steps for text in step.violations) <= 1e-8


@pytest.mark.parametrize("method", EXACT)
def test_a_mixture_with_missing_cells_reaches_the_independent_fit(method):
    table = wb.example("canonical").sample(300).astype(float)
    table.iloc[::5, 0] = np.nan
    run = wb.fit(wb.example("mixture"), table, constraints="X1 _|_ X2", method=method, smoothing=0)
    assert run.converged
    assert run.circuit.prob("X1=1, X2=1") == pytest.approx(table.X1.mean() * table.X2.mean(), abs=1e-4)
