"""A network's tables carry through copies, interventions, verdicts, files and PyTorch."""

import itertools
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import sympy

import workbench as wb
from tests.engine.training.networks import (
    BROKEN,
    COPYING,
    assert_is_its_network,
    collider,
    counted,
    edited,
    product_of,
    random_network,
    states_of,
    upside_down,
)
from tests.engine.training.networks import any_order as any_order
from workbench.drafts.draft import Draft
from workbench.drafts.text import draft_text
from workbench.engine.circuits.examples import boolean_network
from workbench.engine.graph.factorisation import factorisation
from workbench.engine.graph.network import Network
from workbench.panels.toolbar.script import circuit_code

pytestmark = pytest.mark.filterwarnings("error:This circuit no longer factorises")


def copies(circuit, folder):
    wb.save(circuit, folder / "saved.json")
    return wb.load(folder / "saved.json"), pickle.loads(pickle.dumps(circuit)), eval(circuit_code(circuit))


@pytest.mark.parametrize("seed", range(6))
def test_the_network_survives_every_copy_with_the_rows_that_are_never_reached(seed, tmp_path):
    circuit = random_network(seed, zeros=True)
    trained = wb.fit(circuit, circuit.sample(20), smoothing=0).circuit
    for copy in copies(trained, tmp_path):
        assert_is_its_network(copy)
    touched, states = trained.with_weights(trained.weights), states_of(circuit)
    for copy, name in itertools.product((touched, *copies(touched, tmp_path)), states):
        expected = product_of(trained.network, states, do={name: 0})
        np.testing.assert_allclose(np.exp(wb.intervene(copy, {name: 0}).log_prob(states)), expected, atol=1e-12)


def test_an_edit_behind_a_zero_counts_when_do_reaches_it():
    chain = boolean_network({"a": ((), [0.5]), "b": (("a",), [0.1, 0.3])}, (0, 1))
    swap = {0.1: 0.2, 0.9: 0.8}
    changed = chain.with_weights([*(swap.get(weight, weight) for weight in chain.weights[:-2]), 0, 1])
    assert changed.prob("b=0", do={"a": 0}) == pytest.approx(0.2)
    assert wb.intervene(changed, {"a": 0}).prob("b=0") == pytest.approx(0.2)


def test_intervene_answers_what_prob_does():
    warnings.filterwarnings("ignore", f".*{BROKEN}")
    asia = wb.example("asia")
    rows, parents = asia.sample(500, seed=3), dict(asia.network.parents)
    for circuit, declared in (
        (wb.fit(asia, rows).circuit, None),
        (wb.fit(asia, rows, keep_arrows=False).circuit, None),
        (wb.parse_circuit(draft_text(Draft.of(asia)), parents=parents), None),
        (asia.with_network(None), parents),
    ):
        for do in ({"either": "yes"}, {"tub": "yes"}, {"either": "no", "smoke": "no"}):
            after = wb.intervene(circuit, do, parents=declared)
            for event in ({"dysp": "yes"}, {"lung": "yes", "tub": "no", "asia": "yes", "xray": "no"}):
                assert after.prob(event) == pytest.approx(circuit.prob(event, do=do, parents=declared), abs=1e-12)


def test_setting_two_variables_that_depend_on_each_other_still_gives_a_distribution():
    warnings.simplefilter("ignore", wb.WorkbenchWarning)
    freed, do = wb.fit(collider(), COPYING, smoothing=0, keep_arrows=False).circuit, {"a": 1, "b": 0}
    assert freed.prob("a=1", do=do) == pytest.approx(1)
    assert freed.prob("c=1", do=do) == pytest.approx(1 / 3) == wb.intervene(freed, do).prob("c=1")
    constraint = "P(c=1 | do(a=1, b=0)) = 0.5"
    assert wb.gaps(freed, constraint).gap.tolist() == pytest.approx([1 / 6])
    for keep in (True, False):
        run = wb.fit(collider(), COPYING, constraints=constraint, keep_arrows=keep)
        assert run.converged
        assert wb.intervene(run.circuit, do).prob("c=1") == pytest.approx(0.5)
        assert wb.definability(collider(), constraint, keep_arrows=keep).verdict == "attainable"


def test_a_state_of_which_nothing_is_known_is_refused_by_both():
    copying = boolean_network(
        {"a": ((), [0.5]), "b": (("a",), [1, 0]), "c": (("a", "b"), [0.1, 0.2, 0.3, 0.4])}, (0, 1)
    )
    assert copying.prob("c=0", do={"b": 1}) == pytest.approx(0.3)
    bare = wb.fit(copying.with_network(copying.network.parents), copying.sample(20)).circuit
    for ask in (lambda: bare.prob("c=0", do={"b": 1}), lambda: wb.intervene(bare, {"b": 1})):
        with pytest.raises(wb.WorkbenchError, match="leads to a=0, b=1, which the circuit never gives"):
            ask()


def test_verdicts_are_about_the_network():
    circuit = collider()
    assert wb.definability(circuit, "a _|_ b").verdict == "always"
    assert wb.definability(circuit, "a _|_ b", keep_arrows=False).verdict == "attainable"
    assert wb.definability(upside_down(circuit), "P(b=1 | do(a=1)) = P(b=1)").verdict == "always"
    invented = "P(b=1 | a=1) >= P(b=1 | a=0) + 0.2"
    assert wb.definability(circuit, invented).verdict == "impossible"
    with pytest.warns(wb.WorkbenchWarning):
        assert not wb.fit(circuit, COPYING, constraints=invented).converged
    assert wb.fit(circuit, COPYING, constraints=invented, keep_arrows=False).converged
    for constraint in ("a _|_ b | c", "P(a=1, c=1) = 0"):
        witness = wb.definability(circuit, constraint).witness
        assert wb.violation(witness, constraint) < 1e-10
        assert_is_its_network(witness)


def test_equations_have_one_unknown_for_each_entry():
    circuit = collider()
    assert wb.equations(circuit, "a _|_ b").factored == [0] * 4
    assert wb.equations(circuit, "a _|_ b", keep_arrows=False).factored != [0] * 4
    system = wb.equations(circuit, "P(c=1 or b=1) = 0.25")
    assert (len(system.symbols), len(set(system.symbols))) == (14, 12)
    values = dict(zip(system.symbols, circuit.weights, strict=True))
    assert float(system.factored[0].subs(values)) == pytest.approx(circuit.prob("c=1 or b=1") - 0.25)
    spelt = wb.equations(upside_down(circuit), "P(a=1, b=0) = 0.25")
    assert {symbol.name for symbol in sympy.Add(*spelt.factored).free_symbols} == {"P(a=0)", "P(b=0)"}
    assert "P(" in spelt.latex()


def test_with_network_takes_parents_and_names_what_is_wrong():
    lawn = wb.example("lawn").with_network({"rain": [], "wet": "rain"})
    assert lawn.prob("rain=1", do={"wet": 1}) == pytest.approx(0.3)
    assert factorisation(lawn).tables["wet"] == pytest.approx(np.array([[0.8, 0.2], [0.1, 0.9]]))
    for given, message in (
        ({"wet": ["rian"]}, "Did you mean 'rain'"),
        ({"wet": ["rain"], "rain": ["wet"]}, "cycle"),
        ("rain -> wet", "as a mapping"),
        ({"wet": 3}, "as a mapping"),
        (collider().network, "no variable 'a'"),
    ):
        with pytest.raises(wb.WorkbenchError, match=message):
            lawn.with_network(given)
    with pytest.raises(wb.WorkbenchError, match="needs the shape"):
        wb.parse_circuit(draft_text(Draft.of(lawn)), parents={"wet": ["rain"]}, tables={"wet": [0.5, 0.5]})


@pytest.mark.filterwarnings("ignore:(?!This circuit no longer)")
@pytest.mark.parametrize("seed", range(24))
def test_a_rule_on_a_variable_and_some_parents_empties_those_entries(seed, request):
    if seed % 2:
        request.getfixturevalue("any_order")
    circuit = random_network(seed)
    network, rows = circuit.network, circuit.sample(100, seed=seed)
    name = max(network.parents, key=lambda name: len(network.parents[name]))
    named = network.parents[name][seed % 3 == 0 :]
    table = network.tables[name].copy()
    table[(..., *[0] * (len(named) + 1))] = 0
    rule = " or ".join(f"not {member}=0" for member in (*named, name))
    fitted, states = wb.fit(circuit, rows, constraints=f"always {rule}").circuit, states_of(circuit)
    allowed = rows[(rows[[*named, name]] != 0).any(axis=1)]
    expected = counted(Network(network.parents, {**network.tables, name: table}), allowed, 1.0)
    np.testing.assert_allclose(np.exp(fitted.log_prob(states)), product_of(expected, states), atol=1e-12)
    assert_is_its_network(fitted)


@pytest.mark.parametrize("suffix", ["bif", "uai"])
def test_a_network_file_holds_the_fitted_tables(suffix, tmp_path):
    asia = wb.example("asia")
    rows = asia.sample(200)
    warnings.filterwarnings("ignore", ".*names")
    wb.save(wb.fit(asia, rows).circuit, tmp_path / f"fitted.{suffix}")
    codes = pd.DataFrame({name: (rows[name] == "no").astype(int) for name in rows})
    found, expected = wb.load(tmp_path / f"fitted.{suffix}"), counted(asia.network, codes, 1.0)
    for variable, name in zip(found.variables, asia.vocabulary.domains, strict=True):
        np.testing.assert_allclose(found.network.tables[variable.name], expected.tables[name], atol=1e-12)


@pytest.mark.parametrize("shape", [lambda circuit: circuit, upside_down])
def test_a_torch_module_trains_the_tables(shape):
    import torch

    circuit = shape(collider())
    module = circuit.to_torch()
    np.testing.assert_allclose(module(COPYING).detach(), circuit.log_prob(COPYING))
    assert module.prob("c=1 or a=0", given="b=1").item() == pytest.approx(circuit.prob("c=1 or a=0", given="b=1"))
    optimiser = torch.optim.LBFGS(module.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        (value := -module(COPYING).mean()).backward()
        return value

    optimiser.step(loss)
    assert_is_its_network(trained := module.to_circuit())
    for name, table in counted(circuit.network, COPYING, 0.0).tables.items():
        np.testing.assert_allclose(trained.network.tables[name], table, atol=1e-3)
    assert len(circuit.to_torch(keep_arrows=False).logits) == circuit.num_parameters
    # A circuit that has left its arrows is not pulled back to them.
    np.testing.assert_allclose(edited().to_torch()(COPYING).detach(), edited().log_prob(COPYING))
