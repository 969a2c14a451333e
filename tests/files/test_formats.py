"""Other programs' formats: their real files, round trips, and what each cannot hold."""

import json
import math
import pickle
import re
import warnings

import numpy as np
import pytest
from pysdd.sdd import Fnf, SddManager, Vtree

import workbench as wb
from tests.oracle import all_rows, joint, random_circuit, random_formula, random_mixture
from workbench.engine.graph.support import count_paths

pytestmark = pytest.mark.filterwarnings("ignore:.*(does not hold|not deterministic)")


def load(folder, name, text):
    (folder / name).write_text(text)
    return wb.load(folder / name)


def through(path, circuit):
    wb.save(circuit, path)
    return wb.load(path)


def assert_same_distribution(found, circuit):
    """A format may list variables in the order of their first use."""
    rows = all_rows(circuit)
    named = set(found.vocabulary.positions) == set(rows)
    codes = rows if named else np.array(list(np.ndindex(*circuit.vocabulary.sizes)))
    np.testing.assert_allclose(np.exp(found.log_prob(codes)), joint(circuit).ravel(), rtol=0, atol=1e-12)


@pytest.mark.parametrize("extension", ["json", "jpc", "spn", "txt", "jpc.gz", "json.gz"])
@pytest.mark.parametrize("seed", range(12))
def test_any_circuit_survives_a_round_trip(tmp_path, extension, seed):
    circuit = random_circuit(seed, gaps=seed % 2, deterministic=seed % 3 == 0)
    assert_same_distribution(through(tmp_path / f"a.{extension}", circuit), circuit)


@pytest.mark.parametrize("seed", range(12))
def test_a_structured_circuit_survives_psdd(tmp_path, seed):
    mixture = random_mixture(seed, [2] * 5)
    rows = mixture.sample(300)
    circuit = [mixture, wb.full_table(rows[:20]), wb.learn_psdd(rows, max_steps=seed).circuit][seed % 3]
    found = through(tmp_path / "a.psdd", circuit)
    assert_same_distribution(found, circuit)
    assert (
        found.vtree
        == wb.load(tmp_path / "a.vtree")
        == circuit.vtree.renamed({c: f"X{k}" for k, c in enumerate(rows, 1)})
    )


def test_psdd_keeps_the_digits_of_a_tiny_probability(tmp_path):
    a, b = wb.variables("X1 X2")
    found = through(tmp_path / "a.psdd", a([1e-30, 1]) * b(1e-30))
    assert [found.prob("not X1"), found.prob("X2")] == pytest.approx([1e-30, 1e-30], rel=1e-12, abs=0)


@pytest.mark.parametrize("seed", range(6))
def test_logic_survives_and_pysdd_reads_it(tmp_path, seed):
    base = random_mixture(seed, [2] * 5)
    formula = random_formula(base, np.random.default_rng(seed + 2), depth=3)[0]
    circuit = wb.compile_formula(f"({formula}) or (A and B and C and D)", variables=base.variables)
    for extension in ("sdd", "cnf", "dnf"):
        assert_same_distribution(through(tmp_path / f"a.{extension}", circuit), circuit)
    manager = SddManager.from_vtree(Vtree.from_file(bytes(tmp_path / "a.vtree")))
    assert manager.read_sdd_file(bytes(tmp_path / "a.sdd")).global_model_count() == (joint(circuit) > 0).sum()


def test_every_reference_sdd_with_and_without_its_vtree(data, tmp_path):
    reference = json.loads((data / "circuits/reference.json").read_text())
    counts = {name: int(facts["model_count"]) for name, facts in reference.items() if name.endswith(".sdd")}
    assert len(counts) == 11
    for name, count in counts.items():
        path = data / "circuits" / name
        if not count:
            with pytest.raises(wb.WorkbenchError, match=r"false\.sdd, line \d+: .*unsatisfiable"):
                wb.load(path)
            continue
        circuit = wb.load(path)
        assert (len(circuit.variables), count_paths(circuit)) == (reference[name]["vars"], count), name
        assert circuit.log_prob(circuit.sample(5)) == pytest.approx([-math.log(count)] * 5)
        assert count_paths(through(tmp_path / "again.sdd", circuit)) == count
        if "true" not in name:
            alone = load(tmp_path, "alone.sdd", path.read_text())
            assert count_paths(alone) << (len(circuit.variables) - len(alone.variables)) == count, name


def test_the_other_real_files(data, tmp_path):
    folder = data / "circuits"
    for name in ("jpc", "spn"):
        mnist = wb.load(folder / f"juice/mnist_cats8_181.{name}.gz")
        assert mnist.num_nodes == 51961
        assert mnist.log_prob([[0] * 784, [1] * 784]) == pytest.approx([-22.206243269314086, -948.3962465034325])
    assert wb.load(folder / "spflow/readme_marginal.txt").prob({"V1": 0, "V2": 1}) == pytest.approx(0.1856)
    alarm = through(tmp_path / "alarm.cnf", wb.load(folder / "pypsdd/alarm.cnf"))
    manager = SddManager.from_vtree(Vtree.from_file(bytes(folder / "pypsdd/alarm.vtree")))
    counter = manager.fnf_to_sdd(Fnf.from_cnf_file(bytes(folder / "pypsdd/alarm.cnf"))).wmc(log_mode=True)
    assert math.log(count_paths(alarm)) == pytest.approx(counter.propagate(), abs=1e-9)
    models = {"example.dnf": 8, "literal.cnf": 4, "true.cnf": 8}
    for name, count in models.items():
        assert count_paths(through(tmp_path / name, wb.load(folder / "pypsdd" / name))) == count
    assert count_paths(wb.load(folder / "scala-learnpsdd/simple.sdd")) == 3
    with pytest.warns(wb.WorkbenchWarning, match="header declares 20"):
        assert count_paths(wb.load(folder / "juice/little_4var.sdd")) == 16
    with pytest.raises(wb.WorkbenchError, match=r"false\.cnf, line 1: .*unsatisfiable"):
        wb.load(folder / "pypsdd/false.cnf")
    with pytest.raises(wb.WorkbenchError, match=r"true\.sdd.*vtree="):
        wb.load(folder / "scala-learnpsdd/true.sdd")
    assert wb.load(folder / "scala-learnpsdd/true.sdd", vtree=wb.Vtree("(X1, X2)")).prob("X1") == 0.5
    assert all(len(wb.load(path).variables) for path in folder.rglob("*.vtree"))
    uai, psdd = (wb.load(folder / "model-zoo" / name) for name in ("asia.uai", "asia.uai.psdd"))
    np.testing.assert_allclose(joint(uai), joint(psdd), atol=2e-6)


def test_real_psdds_can_be_written_back(data, tmp_path):
    for path in (data / "circuits").glob("*/*.psdd"):
        circuit = wb.load(path)
        found, rows = through(tmp_path / "a.psdd", circuit), circuit.sample(20)
        np.testing.assert_allclose(found.log_prob(rows), circuit.log_prob(rows), rtol=1e-12)
        assert found.num_parameters == circuit.num_parameters


def random_network(seed):
    """BIF text, and its joint distribution as the product of its tables."""
    random = np.random.default_rng(seed)
    sizes, blocks, product = random.integers(2, 4, 6).tolist(), [], np.ones(1)
    for child, size in enumerate(sizes):
        parents = sorted(random.permutation(child)[: random.integers(4)].tolist())
        table = random.dirichlet(np.ones(size), [sizes[parent] for parent in parents])
        table = np.where(table < 0.1, 0, table)
        table /= table.sum(axis=-1, keepdims=True)
        product = product * table.reshape([n if v in (*parents, child) else 1 for v, n in enumerate(sizes)])
        numbers = ", ".join(map(repr, np.moveaxis(table, -1, 0).ravel().tolist()))
        blocks.append(f"variable v{child} {{ type discrete [{size}] {{ {' '.join('abc'[:size])} }}; property x = 1; }}")
        blocks.append(f"probability (v{child} {' '.join(f'v{p}' for p in parents)}) {{ table {numbers}; }} // note")
    return "\n".join(blocks), product


@pytest.mark.parametrize("seed", range(10))
def test_a_network_compiles_to_a_psdd_of_its_distribution(tmp_path, seed):
    text, expected = random_network(seed)
    circuit = load(tmp_path, "a.bif", text)
    assert circuit.properties.psdd
    for found in (circuit, *(through(tmp_path / f"b.{extension}", circuit) for extension in ("bif", "uai", "json"))):
        np.testing.assert_allclose(joint(found), expected, rtol=0, atol=1e-12)
        assert len(found.network.tables) == 6


def test_the_real_networks_and_their_parents(data, tmp_path):
    asia, cancer, quake = (wb.load(data / "networks" / f"{name}.bif") for name in ("asia", "cancer", "earthquake"))
    assert asia.prob("dysp=yes") == pytest.approx(0.4359706)
    assert cancer.prob("Cancer=True") == pytest.approx(0.01163)
    assert quake.prob("Alarm=True") == pytest.approx(0.0161142)
    assert asia.prob("lung=yes", do={"bronc": "yes"}) == pytest.approx(0.055)
    assert asia.prob("xray=yes", do={"either": "no"}) == pytest.approx(0.05)
    trained = wb.fit(asia, asia.sample(300), keep_arrows=False).circuit
    with pytest.warns(wb.WorkbenchWarning, match="beyond the network's arrows"):
        found = through(tmp_path / "a.bif", trained)
    assert found.prob("lung=yes", given="smoke=yes") == pytest.approx(trained.prob("lung=yes", given="smoke=yes"))


def test_leaves_that_no_real_file_here_has(tmp_path):
    text = f"jpc 3\nC 0 0 1 {math.log(0.2)} -Inf {math.log(0.8)}\nB 1 0 2 2 {math.log(0.25)}\nP 2 0 2 0 1"
    np.testing.assert_allclose(joint(load(tmp_path, "a.jpc", text)), np.outer([0.2, 0, 0.8], [9, 6, 1]) / 16)
    text = "((Bernoulli(age|p=0.25) *\n Categorical(V0|p=[np.float64(0.5), np.float64(5e-1)])))"
    assert load(tmp_path, "a.txt", text).prob({"age": 1, "V0": 0}) == pytest.approx(0.125)
    with pytest.raises(wb.WorkbenchError, match=r"line 1: .*not Gamma"):
        load(tmp_path, "a.txt", "Gamma(V0|alpha=1;beta=2)")


@pytest.mark.parametrize(
    ("name", "circuit", "message"),
    [
        ("a.psdd", wb.example("rainbow"), "names .*Rain is X1"),
        ("a.sdd", wb.example("canonical"), "weights"),
        ("a.txt", wb.example("mixture"), "sharing"),
        ("a.jpc", wb.Variable("X1", ["red", "blue"])([0.5, 0.5]), "X1=red is 0"),
        ("a.psdd", wb.Variable("X1", range(3))([0.5, 0.5, 0]), "two-valued.*X1"),
        ("a.bif", wb.example("lawn"), "does not come from one"),
        ("a.spn", wb.Variable("A") + wb.Variable("B"), "not smooth.*json"),
        ("a.pickle", wb.example("lawn"), "choose one of .json"),
    ],
)
def test_what_a_format_cannot_hold_is_said_before_writing(tmp_path, name, circuit, message):
    with (
        pytest.raises((wb.WorkbenchError, wb.WorkbenchWarning), match=message),
        warnings.catch_warnings(action="error"),
    ):
        wb.save(circuit, tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_another_programs_vtree_is_never_overwritten(tmp_path):
    theirs = "vtree 1\nL 0 9\n"
    load(tmp_path, "a.vtree", theirs)
    with pytest.warns(wb.WorkbenchWarning, match="vtree of a.psdd is not saved"):
        wb.save(wb.example("canonical"), tmp_path / "a.psdd")
    with pytest.raises(wb.WorkbenchError, match="another file"):
        wb.save(wb.example("canonical"), tmp_path / "a.sdd")
    assert (tmp_path / "a.vtree").read_text() == theirs


@pytest.mark.parametrize(
    "extension", ["psdd", "sdd", "jpc", "spn", "txt", "cnf", "bif", "uai", "net", "xdsl", "xmlbif", "vtree", "json"]
)
def test_a_truncated_file_and_a_pickle_are_refused(data, tmp_path, extension):
    path = tmp_path / f"a.{extension}"
    wb.save(wb.load(data / "networks/asia.bif"), path)
    text = path.read_text().rstrip()
    for end in [match.start() for match in re.finditer(r"\n|\) \* ", text)]:
        path.write_text(text[:end])
        with pytest.raises(wb.WorkbenchError, match=rf"a\.{extension}"):
            wb.load(path)

    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    for protocol in (0, 4):
        path.write_bytes(pickle.dumps(Trap(), protocol))
        with pytest.raises(wb.WorkbenchError, match="pickle" if protocol else path.name):
            wb.load(path)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.filterwarnings("ignore:The vtree of a.psdd is not saved")
def test_files_of_one_name_do_not_spoil_each_other(tmp_path):
    wb.save(wb.compile_formula("X1 and not X2 or X3", vtree="(X1, (X2, X3))"), tmp_path / "a.sdd")
    for name, shape in (("a.psdd", "(X1, ((X2, X3), X4))"), ("a.jpc", "(X2, X3)"), ("a.psdd", "(X2, X3)")):
        assert through(tmp_path / name, wb.factorised(shape)).vtree == wb.Vtree(shape)
        assert count_paths(wb.load(tmp_path / "a.sdd")) == 5
