import itertools
import pickle
import re
import time
from collections import Counter

import numpy as np
import pytest

import workbench as wb
from tests.oracle import joint, random_circuit
from workbench.engine.explaining import facts
from workbench.engine.kernels.structure import PRODUCT
from workbench.engine.solvers.objective import Point
from workbench.views.algebra import verdict_html

XOR = [f"P(C={a ^ b} | F1={a}, F2={b}) >= 0.9" for a in (0, 1) for b in (0, 1)]
LIFT = "P(B=1 | A=1) >= P(B=1 | A=0) + 0.2"
A, B, C = wb.variables("A B C")
LEAF = B(0.3)
CIRCUITS = {
    "shared": 0.4 * A * LEAF + 0.6 * ~A * LEAF,
    "not deterministic": (0.5 * A(0.2) * C(0.4) + 0.5 * A(0.3) * C(0.9)) * LEAF,
    "in one branch": 0.5 * C * A(0.2) * B(0.3) + 0.5 * ~C * (0.5 * A * B(0.1) + 0.5 * ~A * B(0.8)),
}


def named(name):
    return CIRCUITS[name] if name in CIRCUITS else wb.example(name)


@pytest.mark.parametrize(
    ("name", "texts", "cause", "change"),
    [
        (
            "factorized",
            ["P(C=1, F1=1) = 0.4", "P(C=0, F1=0) = 0.4"],
            "Product 21 makes C and F1 independent.",
            "Split product 21 on F1 to depth 3.",
        ),
        ("naive-bayes", XOR, "Product 16 and product 26 make F1 and F2 independent given C.", "Split product 26 on F1"),
        (
            "rainbow",
            ["Rbow _|_ Rain"],
            "Every path with Rain=0 goes through product 13, which rules out",
            "Add a branch",
        ),
        ("shared", [LIFT], "The shared sum 3 makes A and B independent.", "Give product 6 its own copy of sum 3."),
        ("not deterministic", [LIFT], "Product 14 makes A and B independent.", "Replace product 14 with a sum of two"),
        ("in one branch", ["P(B=1 | A=1, C=1) = P(B=1 | A=0, C=1) + 0.2"], "independent where C=1.", "Put C, A and B"),
        (
            "asia",
            ["P(smoke=yes | asia=yes) = P(smoke=yes | asia=no) + 0.2"],
            "The network's arrows make asia and smoke independent.",
            "Add an arrow from asia to smoke.",
        ),
    ],
)
def test_a_failure_has_a_cause_and_a_change_that_lifts_it(name, texts, cause, change):
    circuit = named(name)
    found = wb.definability(circuit, texts)
    assert cause in found.cause.text
    assert change in found.change.text
    assert all(part in shown for part in (cause, change) for shown in (str(found), repr(found)))
    assert found.by_solver == ("solver" in found.reason) == (name in ("factorized", "naive-bayes"))
    assert bool(found.steps) != found.by_solver
    assert wb.definability(found.change.circuit, texts).verdict == "attainable"
    assert max(wb.violation(found.change.witness, text) for text in texts) < 1e-9
    assert np.abs(joint(found.change.circuit) - joint(circuit)).max() < (0.01 if name == "rainbow" else 1e-12)


def test_the_offered_split_is_the_one_that_split_makes():
    circuit = wb.example("factorized")
    offered = wb.definability(circuit, "P(C=1 | F1=1) = P(C=1 | F1=0) + 0.1").change.circuit
    assert np.array_equal(offered.structure.child, wb.split(circuit, 21, variable="F1").circuit.structure.child)


@pytest.mark.parametrize(
    ("name", "text", "forces"),
    [
        ("factorized", "abs(P(C=1 | F1=1) - P(C=1 | F1=0)) <= 0.1", ("C _|_ F1",)),
        ("naive-bayes", "F1 _|_ F2 | C", ("F1 _|_ F2 | C",)),
        ("rainbow", "P(Rbow=1) <= P(Rain=1)", ("P(Rain=0, Rbow=1) = 0",)),
        ("rainbow", "always Rbow -> Sun", ("P(Sun=0, Rbow=1) = 0",)),
    ],
)
def test_what_always_holds_is_the_gift_of_a_product(name, text, forces):
    found = wb.definability(wb.example(name), text)
    assert (found.cause.forces, found.change) == (forces, None)
    assert set(wb.example(name).structure.kind[list(found.cause.nodes)]) == {PRODUCT}


@pytest.mark.parametrize("texts", ["P(C=1, F1=1) <= P(C=1)", "P(C=1) = 0.5", ["P(C=1) = 0.3", "P(C=1 | F1) >= 0.4"]])
def test_the_structure_is_not_named_where_a_full_table_fares_alike(texts):
    found = wb.definability(wb.example("factorized"), texts)
    assert (found.cause, found.change) == (None, None)


def test_a_mixture_may_have_too_few_components():
    mixture = 0.5 * A(0.2) * B(0.3) * C(0.4) + 0.5 * A(0.6) * B(0.7) * C(0.9)
    texts = [f"P(C={a ^ b} | A={a}, B={b}) >= 0.99" for a, b in ((0, 0), (0, 1), (1, 0))]
    found = wb.definability(mixture, [*texts, "P(A, B) = P(A) * P(B)"])
    assert found.cause.text == "Sum 14 mixes only 2 distributions, and in each A, B and C are independent."
    assert found.cause.nodes == (mixture.structure.root,)


def test_a_verdict_is_pickled_and_names_stay_text():
    odd = wb.Variable("<b>$x$")
    found = wb.definability(odd(0.3) * B(0.4), 'P(B=1 | "<b>$x$"=1) = P(B=1 | "<b>$x$"=0) + 0.2')
    copy = pickle.loads(pickle.dumps(found))
    assert (str(copy), copy.steps) == (str(found), found.steps)
    shown = verdict_html(found)
    assert shown.count("<details>") == len(found.steps) > 0
    assert "<b>$" not in shown
    assert "$x$" not in shown


def random_weights(circuit, random):
    return circuit.with_weights(circuit.structure.normalised(random.gamma(1.0, size=circuit.num_parameters)))


def breach(p, text):
    """How far a joint table over A, B, C... is from a forced fact, read from the fact's text."""
    for letter, value in re.findall(r"([A-Z])=(\d)", text):
        p = np.take(p, [int(value)], axis=ord(letter) - 65)
    if "_|_" not in text:
        return p.sum()
    one, other, given = (re.findall("[A-Z]", part) for part in [*re.split(r" _\|_ | \| ", text), ""][:3])

    def margin(letters):
        return p.sum(tuple(axis for axis in range(p.ndim) if chr(65 + axis) not in letters), keepdims=True)

    return np.abs(margin(one + other + given) * margin(given) - margin(one + given) * margin(other + given)).max()


def test_every_fact_that_is_read_off_a_graph_holds_by_enumeration():
    seen = Counter()
    for seed in range(80):
        random = np.random.default_rng(seed)
        circuit = random_circuit(seed, deterministic=seed % 3 > 0, gaps=seed % 2 > 0)
        variables = sorted(random.permutation(len(circuit.variables))[: random.integers(2, 5)].tolist())
        p = joint(random_weights(circuit, random))
        for fact in [*facts.gaps(circuit, variables), *facts.independences(circuit, variables)]:
            assert breach(p, fact.constraint(circuit)) < 1e-14, (seed, fact.words(circuit))
            seen.update(re.findall("rules out|shared|given|where|independent of", fact.words(circuit)))
    assert len(seen) == 5, seen


def conditional(p, index):
    return p[index][1].sum() / p[index].sum()


BY_ENUMERATION = {
    LIFT: lambda p: conditional(p, 0) + 0.2 - conditional(p, 1),
    "P(B=1 | A=1, C=1) >= P(B=1 | A=0, C=1) + 0.3": lambda p: (
        conditional(p[..., 1], 0) + 0.3 - conditional(p[..., 1], 1)
    ),
    "P(A=1, C=0) = 0.3": lambda p: abs(p[1, :, 0].sum() - 0.3),
    "A _|_ C": lambda p: breach(p, "A _|_ C"),
    "P(A=1) >= P(B=1)": lambda p: p[:, 1].sum() - p[1].sum(),
}


def value_of(formula, values):
    return eval(formula.replace("·", "*").replace("^", "**").replace("−", "-"), {}, values)


def check_steps(steps, circuit):
    """At any weights, each rewriting keeps its value, and each combination is what it claims to be."""
    p, values, lefts = joint(circuit), dict(zip(circuit.weight_symbols, circuit.weights, strict=True)), {}
    for name, state in re.findall(r"(p\d+) = P\((.*?)\)", steps[0]):
        values[name] = breach(p, state)
    for number, step in enumerate(steps, 1):
        words, _, formula = step.partition("\n")
        if "…" in formula:
            return 0
        if words.startswith("In the unknowns, those are"):
            for state, polynomial in re.findall(r"P\((.*?)\) = ([^;]*)", formula):
                assert value_of(polynomial, values) == pytest.approx(breach(p, state))
        elif words.startswith(("With any", "Put", "Multiply", "Add up", "Take", "In the unknowns, `")):
            numeric = re.sub(r"P\((.*?)\)", lambda found: f"{breach(p, found[1])}", formula)
            left, right = (value_of(side, values) for side in re.split(" [=≤] ", numeric))
            lefts[number] = left - right
            parts = re.findall(r"step (\d+)(?: times \((.*?)\))?", words)
            expected = sum(lefts[int(place)] * value_of(factor or "1", values) for place, factor in parts)
            if parts or words.startswith(("Put", "Multiply")):
                expected = expected if parts else lefts.get(number - 1, lefts.get(number - 2))
                assert lefts[number] == pytest.approx(expected, abs=1e-10), step
        elif words.startswith("Terms that"):
            assert "−" not in steps[number - 2].partition("\n")[2]
    return len(lefts) > 1


def test_explanations_on_random_circuits_are_true_by_enumeration():
    seen = Counter()
    for seed, (text, violation) in zip(range(50), itertools.cycle(BY_ENUMERATION.items())):
        circuit = random_circuit(seed, sizes=[2, 2, 2], deterministic=seed % 4 > 0, gaps=seed % 3 == 0)
        circuit = random_weights(circuit, np.random.default_rng(seed))
        try:
            found = wb.definability(circuit, text)
        except wb.WorkbenchError:  # the circuit rules out a condition
            continue
        for forced in found.cause.forces if found.cause else ():
            assert breach(joint(circuit), forced) < 1e-14, (seed, found)
            seen[found.verdict] += 1
        if found.verdict in ("impossible", "boundary"):
            witness = found.change.witness
            assert witness.structure is found.change.circuit.structure
            assert witness.weights.min() > 0
            assert violation(joint(witness)) < 1e-9, (seed, found)
            assert "branch" in found.change.text or np.allclose(joint(found.change.circuit), joint(circuit))
            seen["changes"] += 1
        seen["proofs"] += (found.steps and check_steps(found.steps, circuit)) or 0
    assert min(seen[kind] for kind in ("always", "impossible", "changes", "proofs")) >= 3, seen


def test_a_combination_of_equations_is_written_out():
    circuit = 0.4 * A * B(0.2) + 0.6 * ~A * B(0.7)
    steps = wb.definability(circuit, ["P(A=1) = 0.3", "P(A=1 | B) >= 0.4"]).steps
    assert any(step.startswith("Add up step") for step in steps)
    assert check_steps(steps, circuit)
    assert str(steps).endswith(f"\n{len(steps)}. So no weights will do.")


def test_searches_that_cannot_succeed_stop_when_their_time_is_spent(monkeypatch):
    """On a clock that counts the points tried, so that the machine's speed plays no part."""
    tried, make = [], Point.__init__
    monkeypatch.setattr(Point, "__init__", lambda *given: tried.append(make(*given)))
    monkeypatch.setattr(time, "thread_time", lambda: len(tried) / 200)
    mixture = 0.5 * A(0.2) * B(0.3) * C(0.4) + 0.5 * A(0.6) * B(0.7) * C(0.9)
    found = wb.definability(mixture, [f"P(A={a}, B={b}, C={a ^ b}) >= 0.24" for a in (0, 1) for b in (0, 1)])
    assert found.verdict in ("unknown", "impossible")
    assert found.change.verdict == "attainable"
    assert len(tried) < 2500
