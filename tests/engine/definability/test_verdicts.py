import itertools
import math
from collections import Counter

import numpy as np
import pytest

import workbench as wb
from tests.oracle import joint, random_circuit


@pytest.mark.parametrize(
    ("name", "texts", "verdict"),
    [
        ("mixture", "X1 _|_ X2", "attainable"),
        ("factorized", "C _|_ F1", "always"),
        ("rainbow", "Rain _|_ Sun", "attainable"),
        ("rainbow", "Rbow _|_ Rain", "boundary"),
        ("rainbow", "P(Rbow=1 | Rain=0) = 0.5", "impossible"),
        ("rainbow", "P(Rbow=1) <= P(Rain=1)", "always"),
        ("rainbow", "P(Rbow=1) >= P(Rain=1)", "boundary"),
        ("rainbow", "always Rbow -> Sun", "always"),
        ("rainbow", "always Rain", "boundary"),
        ("rainbow", "always Rbow and not Sun", "impossible"),
        ("naive-bayes", "F1 _|_ F2 | C", "always"),
        ("naive-bayes", "F1 _|_ F2", "attainable"),
        ("factorized", "P(C=1 | F1=1) = P(C=1 | F1=0) + 0.1", "impossible"),
        ("factorized", "abs(P(C=1 | F1=1) - P(C=1 | F1=0)) <= 0.1", "always"),
        ("factorized", "P(rest | do(C=0)) = P(rest) with parents(C) = F2", "always"),
        ("factorized", ["C _|_ F1", "P(C=1) = 0.5", "P(F1=1) = 0.5", "P(C=1, F1=1) = 0.4"], "impossible"),
        ("canonical", ["P(X1=1) = 0.5", "P(X1=1, X2=1) = 0.5"], "boundary"),
        ("canonical", ["P(X1=1 | X2=1) = 0.5", "P(X2=1) = 0"], "impossible"),
        ("canonical", "P(X1=1) = 0.000001", "attainable"),
        ("canonical", "P(X1=1) = 1.5", "impossible"),
        ("canonical", "abs(P(X1=1) - 0.9999) = 0.9999 - P(X1=1)", "attainable"),
    ],
)
def test_known_verdicts(name, texts, verdict):
    found = wb.definability(wb.example(name), texts)
    assert found.verdict == verdict
    assert found.reason.endswith(".")
    assert (found.witness is None) == (verdict == "impossible")


def test_a_conflict_is_narrowed_to_a_smallest_subset():
    needed = ("X1 _|_ X2", "P(X1=1) = 0.5", "P(X2=1) = 0.5", "P(X1=1, X2=1) = 0.4")
    assert wb.definability(wb.example("canonical"), ["P(X3=1) = 0.1", *needed]).conflict == needed


def test_a_failed_search_is_not_a_proof():
    names = [f"x{k}" for k in range(40)]  # more weights than Z3 is given
    circuit = math.prod((variable(0.98) for variable in wb.variables(names[1:])), start=wb.Variable(names[0])(0.98))
    every = f"P({', '.join(f'{name}=1' for name in names)})"
    found = wb.definability(circuit, f"abs({every} - 0.2) + abs({every} - 0.7) = 0.1")
    assert found.verdict == "unknown"
    assert found.violation == pytest.approx(0.4)


def ratio(above, below):
    return above / below if below > 0 else np.inf


def dependence(ab):
    return np.abs(ab / ab.sum() - np.outer(ab.sum(1), ab.sum(0)) / ab.sum() ** 2).max() if ab.any() else 0


# Each constraint's violation from a joint table over A, B, C; infinite where a spelt-out condition is impossible.
BY_ENUMERATION = {
    "A _|_ B": lambda p: dependence(p.sum(2)),
    "A _|_ B | C": lambda p: max(dependence(p[..., 0]), dependence(p[..., 1])),
    "P(A=1) = 0.5": lambda p: abs(p[1].sum() - 0.5),
    "P(A=1, B=1) = 0.5": lambda p: abs(p[1, 1].sum() - 0.5),
    "P(B=1 | A=0) = 0.5": lambda p: abs(ratio(p[0, 1].sum(), p[0].sum()) - 0.5),
    "P(B=1 | C) = 0.5": lambda p: max(abs(p[:, 1, c].sum() / p[..., c].sum() - 0.5) for c in (0, 1) if p[..., c].any()),
    "P(A=1) >= P(C=1)": lambda p: max(0, p[..., 1].sum() - p[1].sum()),
    "P(C=1 | B=1) >= 0.75": lambda p: max(0, 0.75 - p[:, 1, 1].sum() / p[:, 1].sum()) if p[:, 1].any() else np.inf,
    "always A or C": lambda p: p[0, :, 0].sum(),
}


def grid_weights(circuit, random, levels):
    amounts = random.choice(levels, circuit.num_parameters).astype(float)
    return circuit.with_weights(circuit.structure.normalised(amounts))


def test_verdicts_never_contradict_brute_force():
    seen = Counter()
    choices = [*itertools.combinations(BY_ENUMERATION, 1), *itertools.combinations(BY_ENUMERATION, 2)]
    for seed in range(120):
        random = np.random.default_rng(seed)
        circuit = random_circuit(seed, sizes=[2, 2, 2], deterministic=seed % 3 > 0, gaps=True)
        texts = choices[seed % 9 if seed % 2 else random.integers(len(choices))]

        def worst(candidate, texts=texts):
            p = joint(candidate)
            return max(BY_ENUMERATION[text](p) for text in texts)

        inside = [worst(grid_weights(circuit, random, [1, 1, 2, 3])) for _ in range(40)]
        if np.isinf(inside[0]):
            with pytest.raises(wb.WorkbenchError, match="impossible"):
                wb.definability(circuit, texts)
            continue
        anywhere = [worst(grid_weights(circuit, random, [0, 0, 1, 1, 3])) for _ in range(60)]
        found = wb.definability(circuit, texts)
        seen[found.verdict] += 1
        context = (seed, texts, found)
        if found.witness is not None:
            assert worst(found.witness) <= 1e-9, context
            assert found.witness.weights.all() == (found.verdict in ("always", "attainable")), context
        assert found.verdict != "always" or max(inside) < 1e-12, context
        assert found.verdict != "attainable" or max(inside + anywhere) > 1e-12, context
        assert found.verdict in ("always", "attainable") or min(inside) > 1e-12, context
        assert found.verdict != "impossible" or min(anywhere) > 1e-12, context
    assert min(seen[verdict] for verdict in ("always", "attainable", "boundary", "impossible")) >= 5, seen
    assert seen["unknown"] <= 6, seen
