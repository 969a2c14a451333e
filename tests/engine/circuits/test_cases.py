"""Faults that similar software has had, each on its smallest input."""

import copy
import math
import pickle

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.engine.kernels.passes import node_log_values
from workbench.engine.language.parser import parse_formula
from workbench.engine.language.syntax import quote
from workbench.engine.transforms.restriction import restrict

A, B, C = wb.variables("A B C")
BITS = wb.variables([f"X{k}" for k in range(2000)])


def test_most_probable_state_under_logic():
    circuit = wb.Circuit.of(restrict(A(0.9) * B(0.1) * C(0.9), parse_formula("A or B")))
    assert circuit.mpe() == {"A": 1, "B": 0, "C": 1}
    assert circuit.prob(circuit.mpe()) == pytest.approx(0.729 / 0.91)
    with pytest.raises(wb.WorkbenchError, match="not A, not B is impossible"):
        circuit.prob("C", given="not A, not B")


def test_most_probable_state_without_determinism():
    small = 0.4 * A + 0.3 * ~A + 0.3 * ~A
    assert (small.mpe(), small.mpe().exact) == ({"A": 0}, True)
    with pytest.warns(wb.WorkbenchWarning, match="approximate"):
        state = math.prod((bit(0.9) for bit in BITS[:30]), start=small).mpe()
    assert (state.exact, state["A"], sum(state.values())) == (False, 0, 30)


def test_conditional_samples_and_node_values():
    circuit = 0.3 * A(0.9) * B + 0.7 * A(0.2) * ~B
    assert circuit.sample(100_000, given={"A": 1})["B"].mean() == pytest.approx(27 / 41, abs=0.005)
    values = node_log_values(circuit.structure, circuit.weights, np.array([1, -1], np.int16))
    np.testing.assert_allclose(np.exp(values[[*circuit.structure.children[-1], -1]]), [0.9, 0.2, 0.41])


def test_intervening_on_a_determined_variable():
    rainbow, parents = wb.example("rainbow"), {"Rbow": ["Rain", "Sun"]}
    with pytest.raises(wb.WorkbenchError, match="never gives Rbow=1"):
        rainbow.prob("Rain", do={"Rbow": 1}, parents=parents)
    network = parents | {"Rain": [], "Sun": ["Rain"]}
    assert rainbow.prob("Sun", do={"Rbow": 1}, parents=network) == pytest.approx(0.58)


def test_an_unseen_value_is_named():
    circuit = wb.full_table(pd.DataFrame({"colour": ["red", "green"]}))
    for ask in (lambda: circuit.log_prob({"colour": ["blue"]}), lambda: circuit.prob("colour=blue")):
        with pytest.raises(wb.WorkbenchError, match=r"'colour'.*'blue'.*green, red"):
            ask()


def right_linear_bits():
    circuit = BITS[-1](0.5)
    for bit in BITS[-2::-1]:
        circuit = 0.5 * bit * circuit + 0.5 * ~bit * circuit
    return circuit


@pytest.mark.parametrize("build", [right_linear_bits, lambda: math.prod(bit(0.5) for bit in BITS)])
def test_underflow_and_depth(build):
    circuit = pickle.loads(pickle.dumps(copy.deepcopy(build())))
    assert circuit.vtree == wb.Vtree.right_linear(BITS) == wb.Vtree(str(circuit.vtree))
    assert circuit.properties.psdd
    rows = circuit.sample(70)
    for table in (rows, rows[:2]):
        np.testing.assert_allclose(circuit.log_prob(table), -2000 * math.log(2))
    rest = rows.iloc[0].drop("X7").to_dict()
    assert circuit.prob({"X7": 1}, given=rest) == pytest.approx(0.5)
    assert circuit.prob("X0 or X1999") == pytest.approx(0.75)
    assert circuit.mpe(given=rest).items() > rest.items()
    module = circuit.to_torch()
    module.prob({"X7": 1}, given=rest).backward()
    assert module.logits.grad.abs().sum().item() == pytest.approx(0.5)


@pytest.mark.parametrize(
    "name", ["age:30", 'a"b', "x<5", "größe", "<b>", "$x$", "=1+1", "a\\", "not", "rest", "P", "a b", "(", "1"]
)
def test_awkward_names(name):
    circuit = wb.full_table(pd.DataFrame({name: [name, name, name, "z"], "B": [0, 1, 1, 1]}))
    assert circuit.prob({name: name}) == pytest.approx(0.75)
    assert circuit.prob(f"{quote(name)}={quote(name)} -> B") == pytest.approx(0.75)
    assert circuit.mpe() == {name: name, "B": 1}
    assert wb.Vtree(str(circuit.vtree)).variables == (name, "B")
