"""A circuit from a Bayesian network trains as that network. The answers come from counting and enumeration."""

import itertools
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy import optimize

import workbench as wb
from workbench.drafts.draft import Draft
from workbench.drafts.text import draft_text
from workbench.engine.circuits.examples import boolean_network
from workbench.engine.graph.factorisation import factorisation
from workbench.engine.graph.network import Network
from workbench.engine.graph.ties import tied_structure
from workbench.engine.transforms import ordering
from workbench.engine.transforms.elimination import compile_network
from workbench.panels.toolbar.script import _circuit

pytestmark = pytest.mark.filterwarnings("error:This circuit no longer factorises")
SAVED = Path(__file__).parents[2] / "release" / "saved"
BROKEN = "no longer factorises"
METHODS = ("lagrangian", "penalty", "projected")


@pytest.fixture
def any_order(monkeypatch):
    """Compile as a large network is compiled: with children above their parents where that is smaller."""
    monkeypatch.setattr(ordering, "_MOST_FOR_PARENTS_FIRST", 0)
    ordering.chosen_order.cache_clear()
    yield
    ordering.chosen_order.cache_clear()


def compiled(sizes, parents, tables):
    variables = [wb.Variable(name, range(size)) for name, size in sizes.items()]
    return wb.Circuit.of(compile_network(variables, Network(parents, tables)))


def random_network(seed, *, zeros=False):
    """Some tables have equal rows, which must still train apart."""
    random = np.random.default_rng(seed)
    sizes = {name: int(random.choice([2, 2, 3])) for name in "ABCDEF"[: random.integers(3, 7)]}
    order, parents, tables = random.permutation(list(sizes)).tolist(), {}, {}
    for at, name in enumerate(order):
        parents[name] = tuple(random.permutation(order[:at])[: random.integers(0, 4)].tolist())
        table = random.dirichlet(np.full(sizes[name], 2.0), [sizes[parent] for parent in parents[name]])
        table = np.ones_like(table) if random.random() < 0.2 else table
        if zeros:
            table *= (random.random(table.shape) < 0.6) | (table == table.max(axis=-1, keepdims=True))
        tables[name] = table / table.sum(axis=-1, keepdims=True)
    return compiled(sizes, parents, tables)


def wide_network(seed, *, zeros=False):
    """Each pair of roots has a child, and those have one more."""
    random = np.random.default_rng(seed)
    parents = {f"R{k}": () for k in range(12)} | {f"M{k}": (f"R{2 * k}", f"R{2 * k + 1}") for k in range(6)}
    parents |= {f"L{k}": (f"M{k}", f"M{k + 1}") for k in range(5)} | {"Z": ("L0", "L4")}
    tables = {name: random.dirichlet([2.0, 2.0], [2] * len(given)) for name, given in parents.items()}
    if zeros:
        tables["M1"], tables["R4"] = np.eye(2)[[[0, 1], [1, 1]]], np.eye(2)[1]
        tables["L2"][0] = [1, 0]
    return compiled(dict.fromkeys(parents, 2), parents, tables)


def upside_down(circuit):
    """The same network as one flat table, in which each weight is a product of entries."""
    states = states_of(circuit)
    return wb.full_table(states).with_weights(np.exp(circuit.log_prob(states))).with_network(circuit.network)


def states_of(circuit):
    domains = circuit.vocabulary.domains
    return pd.DataFrame(itertools.product(*domains.values()), columns=list(domains))


def product_of(network, states, *, do=None):
    result = np.ones(len(states))
    for name, parents in network.parents.items():
        entries = network.tables[name][tuple(states[member] for member in (*parents, name))]
        result *= states[name] == do[name] if do and name in do else entries
    return result


def counted(network, rows, smoothing, weights=1.0):
    """An entry that the network rules out stays out, and a row with nothing in it stays as it is."""
    tables = {}
    for name, parents in network.parents.items():
        counts = smoothing * (network.tables[name] > 0)
        np.add.at(counts, tuple(rows[member] for member in (*parents, name)), weights)
        totals = counts.sum(axis=-1, keepdims=True)
        tables[name] = np.divide(counts, totals, out=network.tables[name].copy(), where=totals > 0)
    return Network(network.parents, tables)


def assert_is_its_network(circuit):
    states, network = states_of(circuit), circuit.network
    np.testing.assert_allclose(np.exp(circuit.log_prob(states)), product_of(network, states), atol=1e-12)
    names = list(states)
    for do in [{name: 1} for name in names] + [{names[0]: 0, names[1]: 1}]:
        expected = product_of(network, states, do=do)
        np.testing.assert_allclose(np.exp(wb.intervene(circuit, do).log_prob(states)), expected, atol=1e-12)
        assert circuit.prob({names[-1]: 0}, do=do) == pytest.approx(expected[states[names[-1]] == 0].sum(), abs=1e-11)


def collider():
    return boolean_network({"a": ((), [0.5]), "b": ((), [0.5]), "c": (("a", "b"), [0.9, 0.6, 0.4, 0.1])}, (0, 1))


COPYING = pd.DataFrame(
    [(a, b, c) for a in (0, 1) for b in (a, a, a, a, 1 - a) for c in (0, 1, a * b)], columns=["a", "b", "c"]
)


@pytest.mark.parametrize("seed", range(36))
def test_a_fit_counts_each_table(seed, request):
    if seed >= 18:
        request.getfixturevalue("any_order")
    circuit, smoothing = random_network(seed, zeros=seed % 2), [0.0, 1.0, 0.3][seed % 3]
    rows, states = circuit.sample(40, seed=seed), states_of(circuit)
    fitted = wb.fit(circuit, rows, smoothing=smoothing).circuit
    expected = product_of(counted(circuit.network, rows, smoothing), states)
    np.testing.assert_allclose(np.exp(fitted.log_prob(states)), expected, atol=1e-12)
    assert fitted.structure is circuit.structure
    assert_is_its_network(fitted)
    # Entries that the first fit emptied are still parameters.
    again = wb.fit(fitted, more := circuit.sample(300, seed=99)).circuit
    expected = product_of(counted(circuit.network, more, 1.0), states)
    np.testing.assert_allclose(np.exp(again.log_prob(states)), expected, atol=1e-12)


@pytest.mark.parametrize("zeros", [False, True])
def test_a_network_whose_weights_are_products_of_entries(zeros, any_order):
    circuit = wide_network(0, zeros=zeros)
    assert not tied_structure(circuit).ties.local
    rows = circuit.sample(200)
    fitted, expected = wb.fit(circuit, rows).circuit, counted(circuit.network, rows, 1.0)
    np.testing.assert_allclose(np.exp(fitted.log_prob(rows)), product_of(expected, rows), rtol=1e-10)
    run = wb.fit(circuit, rows, constraints="P(Z=1 or L0=1 | do(R0=1)) = 0.5")
    assert run.converged
    assert wb.intervene(run.circuit, {"R0": 1}).prob("Z=1 or L0=1") == pytest.approx(0.5, abs=1e-7)
    np.testing.assert_allclose(np.exp(run.circuit.log_prob(rows)), product_of(run.circuit.network, rows), rtol=1e-10)
    assert run.circuit.prob("R3=1", do={"M1": 0}) == pytest.approx(run.circuit.prob("R3=1"))


@pytest.mark.parametrize("seed", range(6))
def test_missing_cells_end_where_counting_the_expected_rows_changes_nothing(seed):
    circuit = random_network(seed, zeros=seed % 3 == 1)
    rows, states = circuit.sample(80, seed=seed).astype(float), states_of(circuit)
    rows = rows.mask(np.random.default_rng(seed).random(rows.shape) < 0.2)
    fitted = wb.fit(upside_down(circuit) if seed % 3 == 0 else circuit, rows).circuit
    assert_is_its_network(fitted)
    cells = rows.to_numpy()[:, None]
    posterior = ((cells == states.to_numpy()) | np.isnan(cells)).all(axis=2) * product_of(fitted.network, states)
    expected = counted(circuit.network, states, 1.0, (posterior / posterior.sum(axis=1, keepdims=True)).sum(axis=0))
    np.testing.assert_allclose(product_of(fitted.network, states), product_of(expected, states), atol=1e-6)


@pytest.mark.parametrize("seed", range(18))
def test_a_constrained_fit_keeps_the_arrows(seed, request):
    if seed >= 9:
        request.getfixturevalue("any_order")
    circuit, method = random_network(seed), METHODS[seed % 3]
    rows = circuit.sample(100, seed=seed).astype(float)
    rows = rows.mask(np.random.default_rng(seed).random(rows.shape) < 0.1 * (seed % 2))
    constraint = ["A _|_ B", "P(A=1 or C=0) = 0.4", "P(B=1 | do(C=1)) <= 0.2"][seed // 3 % 3]
    weighted = wb.Constraint(constraint, weight=100.0) if method == "penalty" else constraint
    run = wb.fit(circuit, rows, constraints=weighted, method=method, restarts=seed % 2)
    assert run.converged
    assert wb.violation(run.circuit, constraint) < (0.02 if method == "penalty" else 1e-8)
    assert_is_its_network(run.circuit)


@pytest.mark.parametrize("method", ["lagrangian", "projected"])
@pytest.mark.parametrize("shape", [lambda circuit: circuit, upside_down])
def test_a_constrained_fit_is_the_best_network(method, shape):
    def joint(p):
        return np.array(
            [
                (p[0] if a else 1 - p[0]) * (p[1] if b else 1 - p[1]) * abs(1 - c - p[2 + 2 * a + b])
                for a, b, c in itertools.product((0, 1), repeat=3)
            ]
        )

    shares = COPYING.value_counts(normalize=True).sort_index().to_numpy()
    best = optimize.minimize(
        lambda p: -shares @ np.log(joint(p)),
        np.full(6, 0.5),
        bounds=[(0.01, 0.99)] * 6,
        constraints={"type": "eq", "fun": lambda p: joint(p)[1::2].sum() - 0.7},
        tol=1e-13,
    )
    run = wb.fit(shape(collider()), COPYING, constraints="P(c=1) = 0.7", method=method, smoothing=0)
    assert run.log_likelihood == pytest.approx(-best.fun, abs=1e-8)


def test_training_invents_no_effect():
    asia = wb.load(SAVED / "asia.bif")
    fitted = wb.fit(asia, asia.sample(500, seed=3)).circuit
    assert fitted.prob("lung=yes", do={"tub": "yes"}) == pytest.approx(fitted.prob("lung=yes"))
    assert wb.fit(collider(), COPYING, smoothing=0).circuit.prob("b=1", do={"a": 1}) == pytest.approx(0.5)


def test_freed_weights_fit_the_dependence_and_warn_when_asked_a_do():
    run = wb.fit(collider(), COPYING, smoothing=0, keep_arrows=False)
    assert run.circuit.prob("b=1", given="a=1") == pytest.approx(0.8)
    for ask in (
        lambda: run.circuit.prob("b=1", do={"a": 1}),
        lambda: run.circuit.prob("P(b=1 | do(a=1))"),
        lambda: wb.intervene(run.circuit, {"a": 1}),
        lambda: wb.violation(run.circuit, "P(b=1 | do(a=1)) = 0.5"),
        lambda: wb.violation(run.circuit, "P(rest | do(a=1)) = P(rest | do(a=0))"),
        lambda: wb.gaps(run.circuit, "P(b=1 | do(a=1)) = 0.5"),
    ):
        with pytest.warns(wb.WorkbenchWarning, match=BROKEN):
            ask()
    assert_is_its_network(wb.fit(run.circuit, COPYING).circuit)
    with pytest.raises(wb.WorkbenchError, match="keep_arrows"):
        wb.fit(collider(), COPYING, keep_arrows="no")


def test_a_sweep_keeps_or_frees_the_arrows_as_its_run_did():
    kept, freed = (
        wb.fit(collider(), COPYING, constraints="P(c=1) = 0.5", keep_arrows=keep, smoothing=0) for keep in (True, False)
    )
    assert freed.log_likelihood > kept.log_likelihood + 0.1
    for run, options, like in ((kept, {}, kept), (freed, {}, freed), (kept, {"keep_arrows": False}, freed)):
        hard = wb.sweep(run, penalty_weights=[], **options).log_likelihood.iloc[-1]
        assert hard == pytest.approx(like.log_likelihood)


def edited():
    weights = collider().weights.copy()
    pairs = np.flatnonzero(collider().weights == 0.5)
    weights[pairs[:2]] = 0.4, 0.6
    return collider().with_weights(weights)


@pytest.mark.filterwarnings("ignore:(?!This circuit no longer)")
@pytest.mark.parametrize(
    "make",
    [
        edited,
        lambda: edited().with_network(collider().network),
        lambda: wb.fit(collider(), COPYING, constraints="P(a=1, b=1) = 0.6", method="rebuild").circuit,
        lambda: wb.fit(collider(), COPYING, constraints="always a or b").circuit,
        lambda: pickle.loads((SAVED / "circuit-retrained-network.pickle").read_bytes()),
    ],
)
def test_a_circuit_that_left_its_arrows_warns(make, tmp_path):
    wb.save(make(), tmp_path / "saved.json")
    for circuit in (make(), wb.load(tmp_path / "saved.json")):
        first, last = circuit.variables[0], circuit.variables[-1]
        with pytest.warns(wb.WorkbenchWarning, match=BROKEN):
            circuit.prob({last.name: last.values[0]}, do={first.name: first.values[0]})


@pytest.mark.filterwarnings("ignore:(?!This circuit no longer)")
def test_a_rule_within_one_table_keeps_the_arrows_and_another_says_that_it_cannot():
    run = wb.fit(collider(), COPYING, constraints="always not (a and b and not c)")
    assert run.circuit.network.tables["c"][1, 1].tolist() == [0, 1]
    assert_is_its_network(run.circuit)
    assert "arrows" not in [note.kind for note in run.notes]
    assert "arrows" in [note.kind for note in wb.fit(collider(), COPYING, constraints="always a or b").notes]


@pytest.mark.parametrize("name", ["circuit-network.json", "circuit-network.pickle", "circuit-retrained-network.pickle"])
def test_a_network_saved_by_the_release_trains_as_that_network(name):
    path = SAVED / name
    circuit = wb.load(path) if name.endswith("json") else pickle.loads(path.read_bytes())
    asia = wb.example("asia")
    rows = asia.sample(300)
    np.testing.assert_allclose(wb.fit(circuit, rows).circuit.log_prob(rows), wb.fit(asia, rows).circuit.log_prob(rows))


def copies(circuit, folder):
    wb.save(circuit, folder / "saved.json")
    return wb.load(folder / "saved.json"), pickle.loads(pickle.dumps(circuit)), eval(_circuit(circuit))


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
