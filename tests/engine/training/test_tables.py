"""The price in a full table, and runs that reach that table's optimum, against SciPy's solver from many starts."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from scipy.special import xlogy

import workbench as wb
from tests.oracle import joint
from workbench.engine.training import tables
from workbench.engine.training.methods import METHODS

EXACT = [method for method in METHODS if method != "penalty"]
pytestmark = pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")


def rows_of(counts):
    return pd.DataFrame(np.ndindex(*counts.shape), columns=list("ABCDEFGHIJ"[: counts.ndim]))


def fit_table(counts, texts, **options):
    rows, weights = rows_of(counts), counts.ravel()
    return wb.fit(wb.full_table(rows, weights=weights), rows, weights=weights, constraints=texts, **options)


def scipy_best(likelihood, shape, equal=None, at_least=None, starts=3):
    """The highest likelihood of a table at which `equal` is 0 and `at_least` is not negative."""
    kinds = [("eq", lambda q: q.sum() - 1), ("eq", equal), ("ineq", at_least)]
    constraints = [{"type": kind, "fun": lambda q, f=f: np.ravel(f(q.reshape(shape)))} for kind, f in kinds if f]
    results = [
        optimize.minimize(
            lambda q: -likelihood(q.reshape(shape)),
            start,
            method="SLSQP",
            bounds=[(1e-9, 1)] * len(start),
            constraints=constraints,
            options={"ftol": 1e-13, "maxiter": 500},
        )
        for start in np.random.default_rng(0).dirichlet(np.full(np.prod(shape), 3), starts)
    ]
    return max(-result.fun for result in results if result.success)


def scipy_price(counts, **constraints):
    p = counts / counts.sum()
    return xlogy(p, p).sum() - scipy_best(lambda q: xlogy(p, q).sum(), p.shape, **constraints)


def dependence(table):
    """The independent equations for the first two axes to be independent, given any others."""
    first, second, total = (table.sum(axis, keepdims=True) for axis in (1, 0, (0, 1)))
    return (table / total - first * second / total**2)[1:, 1:]


def rate(q, b):
    return q[1, b].sum() / q[:, b].sum()


def others(q, b):
    """P(A | B=b, C), without A=0."""
    return q[1, b] / q[:, b].sum(0)


# A is Boolean, B has three values and C is Boolean.
CLOSED = {
    "A _|_ B": {"equal": lambda q: dependence(q.sum(2))},
    "A _|_ B, C": {"equal": lambda q: dependence(q.reshape(2, 6))},
    "A _|_ B | C": {"equal": dependence},
    "A _|_ B | C=1": {"equal": lambda q: dependence(q[..., 1])},
    "A _|_ C | B=0 or B=2": {"equal": lambda q: dependence(q[:, 0] + q[:, 2])},
    "A _|_ B=1": {"equal": lambda q: rate(q, 1) - q[1].sum()},
    "P(A, B | C) = P(B | C) * P(A | C)": {"equal": dependence},
    "P(A | B, C) = P(A | C)": {"equal": dependence},
    "P(A=1) = P(A=1 | B=1)": {"equal": lambda q: rate(q, 1) - q[1].sum()},
    "P(A | B=0) = P(A | B=2)": {"equal": lambda q: rate(q, 0) - rate(q, 2)},
    "P(A | B=0, C) = P(A | C, B=1)": {"equal": lambda q: others(q, 0) - others(q, 1)},
    "P(rest | do(B=0)) = P(rest | do(B=1)) with parents(B) = C": {"equal": lambda q: others(q, 0) - others(q, 1)},
    "P(rest | do(B)) = P(rest) with parents(B) = C": {"equal": dependence},
    "P(rest | do(B=1)) = P(rest) with parents(B) = C": {"equal": lambda q: others(q, 1) - q[1].sum(0) / q.sum((0, 1))},
    "P(A=1 | B=0) = 0.9": {"equal": lambda q: rate(q, 0) - 0.9},
    "P(A=1 | B) >= 0.55": {"at_least": lambda q: [rate(q, b) - 0.55 for b in range(3)]},
    "0.45 >= P(A=1 | B)": {"at_least": lambda q: [0.45 - rate(q, b) for b in range(3)]},
    "P(A=1 or B=0) <= 0.4": {"at_least": lambda q: q[0, 1:].sum() - 0.6},
}
# These look alike, but the groups overlap or the formula would need a state that cannot be.
NOT_CLOSED = {
    "P(A | B=0) = P(A | C=1)": {"equal": lambda q: rate(q, 0) - q[1, :, 1].sum() / q[..., 1].sum()},
    "P(A=1 | B=0) = P(C=1 | B=1)": {"equal": lambda q: rate(q, 0) - q[:, 1, 1].sum() / q[:, 1].sum()},
    "P(A=1 | B=0) >= P(A=1 | B=1) + 0.4": {"at_least": lambda q: rate(q, 0) - rate(q, 1) - 0.4},
    "P(A | B, C) = P(A | B=0, C)": {"equal": dependence},
}


def random_counts(seed, shape=(2, 3, 2)):
    random = np.random.default_rng(seed)
    return 1 + random.multinomial(300, random.dirichlet(np.ones(np.prod(shape)))).reshape(shape)


@pytest.fixture
def no_search(monkeypatch):
    monkeypatch.setattr(tables, "lagrangian", lambda *_: pytest.fail("the table was searched"))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("text", CLOSED)
def test_a_closed_form_agrees_with_scipy(text, seed, no_search):
    counts = random_counts(seed)
    run = fit_table(counts, text, smoothing=0)
    assert run.converged
    assert [run.price, run.table_price] == pytest.approx([scipy_price(counts, **CLOSED[text])] * 2, abs=1e-6)


@pytest.mark.parametrize("text", NOT_CLOSED)
def test_what_has_no_closed_form_is_searched(text):
    counts = random_counts(2)
    assert fit_table(counts, text).table_price == pytest.approx(scipy_price(counts, **NOT_CLOSED[text]), abs=1e-6)


def test_a_rule_that_removes_a_cell_leaves_no_closed_form():
    counts = random_counts(3, (3, 3))
    run = fit_table(counts, ["always not (A=0 and B=0)", "P(A=0 | B=1) = P(A=0 | B=2)", "P(A=1) = 0.2"], smoothing=0)
    counts[0, 0] = 0
    expected = scipy_price(counts, equal=lambda q: [q[0, 0] - 1e-9, np.diff(q[0] / q.sum(0))[1], q[1].sum() - 0.2])
    assert run.table_price == pytest.approx(expected, abs=1e-6)
    run = fit_table(counts, ["always not (A=0 and B=0)", "A=1 _|_ B"], smoothing=0)
    expected = scipy_price(counts, equal=lambda q: [q[0, 0] - 1e-9, *np.diff(q[1] / q.sum(0))])
    assert [run.price, run.table_price] == pytest.approx([expected] * 2, abs=1e-6)


@pytest.mark.parametrize("smoothing", [0, 1])
@pytest.mark.parametrize("blank", ["A", "C", "ABC"])
def test_missing_cells_are_shared_out_by_maximum_likelihood(blank, smoothing, no_search):
    shape = (2, 3, 2)
    full, parts = random_counts(4), {name: random_counts(5).sum("ABC".index(name)) for name in blank}
    frames = [rows_of(part).set_axis([c for c in "ABC" if c != name], axis=1) for name, part in parts.items()]
    rows = pd.concat([rows_of(full), *frames]).astype("Int64")
    weights = np.concatenate([full, *parts.values()], axis=None)

    def likelihood(q):
        marginals = sum(xlogy(part, q.sum("ABC".index(name))).sum() for name, part in parts.items())
        return (xlogy(full, q).sum() + marginals) / weights.sum()

    run = wb.fit(wb.full_table(rows), rows, weights=weights, constraints="A _|_ B | C", smoothing=smoothing)
    expected = scipy_best(likelihood, shape) - scipy_best(likelihood, shape, equal=dependence)
    assert run.table_price == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("method", ["lagrangian", "rebuild"])
@pytest.mark.parametrize("smoothing", [0, 0.5])
def test_a_large_table_goes_straight_to_its_closed_form(smoothing, method, no_search):
    counts = np.random.default_rng(0).poisson(1.5, (2,) * 8)
    run = fit_table(counts, "A _|_ B | C, D, E, F, G, H", smoothing=smoothing, method=method)

    def best(p):
        p = p / p.sum() + 1e-300
        return p.sum(0, keepdims=True) / p.sum((0, 1), keepdims=True) * p.sum(1, keepdims=True)

    p = counts / counts.sum()
    assert run.converged
    assert len(run.history) < 5
    assert joint(run.circuit) == pytest.approx(best(counts + smoothing), abs=1e-12)
    assert run.table_price == pytest.approx((xlogy(p, p) - xlogy(p, best(counts))).sum(), abs=1e-10)


def test_only_asking_for_a_slow_table_price_searches_for_it(monkeypatch):
    counts, searches, search = random_counts(6, (2, 3, 12)), [], tables.lagrangian
    monkeypatch.setattr(tables, "lagrangian", lambda *given: searches.append(1) or search(*given))
    rows = rows_of(counts)
    circuit = wb.learn_naive_bayes(rows, target="A").circuit
    run = wb.fit(circuit, rows, weights=counts.ravel(), constraints="P(A=1 | B=0, C) >= P(A=1 | B=1, C) + 0.1")
    wb.sweep(run, penalty_weights=[1])
    copy = pickle.loads(pickle.dumps(run))
    assert "full table" not in repr(run)
    assert not searches
    expected = scipy_price(counts, at_least=lambda q: others(q, 0) - others(q, 1) - 0.1, starts=1)
    assert [run.table_price, run.table_price, copy.table_price] == pytest.approx([expected] * 3, abs=1e-6)
    assert len(searches) == 2
    assert f"({expected:.4f}"[:-1] in repr(run)


def apart(q):
    return abs(rate(q, 0) - rate(q, 1)) - 0.6


def above(q):
    return rate(q, 1) - rate(q, 0) - 0.2


def both_ways(q):
    return [dependence(q.sum(2)), dependence(q)[..., 0], dependence(q)[..., 1]]


# Each can hold in two ways, and on these counts some method by itself finds the dearer one.
TWO_WAYS = [
    ([6, 3, 47, 8, 11, 13, 8, 112], ["abs(P(A=1 | B=0) - P(A=1 | B=1)) >= 0.6"], {"at_least": apart}),
    ([42, 3, 11, 16, 120, 1, 14, 1], ["A _|_ B", "A _|_ B | C"], {"equal": both_ways}),
    *(
        (counts, ["P(A=1 | B=1) >= P(A=1 | B=0) + 0.2", "A _|_ B | C"], {"equal": dependence, "at_least": above})
        for counts in ([43, 36, 1, 34, 67, 21, 5, 1], [2, 25, 1, 21, 5, 91, 8, 55])
    ),
]


@pytest.mark.parametrize("method", EXACT)
@pytest.mark.parametrize(("counts", "texts", "for_scipy"), TWO_WAYS)
def test_no_method_stops_at_a_local_optimum_of_a_small_table(counts, texts, for_scipy, method):
    counts = np.reshape(counts, (2, 2, 2))
    run = fit_table(counts, texts, method=method, smoothing=0)
    assert run.converged
    assert not run.notes
    assert [run.price, run.table_price] == pytest.approx([scipy_price(counts, **for_scipy, starts=12)] * 2, abs=1e-5)


@pytest.mark.parametrize("smoothing", [0, 1])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", ["flat", "tree"])
def test_a_start_beside_the_dearer_optimum_does_not_keep_a_run_there(shape, method, smoothing):
    counts, rows = np.array([[30, 20], [20, 40]]), rows_of(np.empty((2, 2)))
    start = wb.full_table(rows, weights=[1, 9, 9, 1])
    if shape == "tree":
        start = wb.learn_chow_liu(start.sample(200)).circuit
    text = "abs(P(A=1 | B=0) - P(A=1 | B=1)) >= 0.6"
    run = wb.fit(start, rows, weights=counts.ravel(), constraints=text, method=method, smoothing=smoothing)
    assert run.circuit.prob("A=1", given="B=1") > run.circuit.prob("A=1", given="B=0") + 0.5


def test_a_table_too_large_to_search_says_that_its_optimum_is_local():
    counts = random_counts(7, (2, 2, 17))
    run = fit_table(counts, ["A _|_ B", "A _|_ B | C"])
    assert run.converged
    assert [(note.kind, note.remedy) for note in run.notes] == [("local optimum", "restarts")]
    assert not fit_table(counts, "P(A=1 | B=0, C) >= P(A=1 | B=1, C)").notes
