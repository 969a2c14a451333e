"""Numeric variables in the native format, in pickles, in SPFlow's text, and in formats that cannot hold them."""

import contextlib
import json
import pickle
import random

import numpy as np
import pytest
from scipy import stats

import workbench as wb
from tests.files.test_hostile import mutated, with_another_value
from tests.mixed import expected_product, random_mixed_circuit, row_density
from tests.workspace.test_storage import SAVED, assert_same_circuit
from workbench.engine.tables.pieces import Piece, Span

ILL, AGE, X = wb.Variable("ill"), wb.Numeric("age", edges=[20, 40, 80]), wb.Numeric("x")
CLINIC = 0.25 * ILL * AGE([0.2, 0.8]) * X.normal(-1e-7, 2) + 0.75 * ~ILL * AGE([0.6, 0.4]) * X.normal(3, 0.5)


def every_kind():
    cut = wb.Numeric.of("x", [Piece.normal(0.1, 3)]).pieces.cut(Span(0, 1e300))[0]
    pieces = [Piece.tail(0, -7.5), Piece.point(0), Piece.interval(1e-300, 2.5), Piece.normal(0, 1), cut]
    counts = [Piece.point(0, True), Piece.interval(1, 5, True), Piece.tail(5, 40, True), Piece.normal(0.1, 2, True)]
    return wb.Numeric.of("größe", pieces)([0.125] * 4 + [0.5]) * wb.Numeric.of("n", counts)([0.25] * 4)


def loaded(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    return wb.load(tmp_path / "a.txt")


@pytest.mark.parametrize("circuit", [every_kind(), *map(random_mixed_circuit, range(6))])
def test_a_native_file_and_a_pickle_keep_every_piece(tmp_path, circuit):
    wb.save(circuit, tmp_path / "a.json")
    json.loads((tmp_path / "a.json").read_bytes(), parse_constant=pytest.fail)
    assert_same_circuit(wb.load(tmp_path / "a.json"), circuit)
    assert_same_circuit(pickle.loads(pickle.dumps(circuit)), circuit)


def test_the_saved_sample_opens():
    assert_same_circuit(wb.load(SAVED / "numbers-2.json"), every_kind())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"point"', '"spike"', r"variables\[0\].pieces\[1\] needs one of the kinds"),
        ('"high": 2.5', '"high": -1', r"pieces\[2\] is damaged.*no interval"),
        ('"high": 2.5', '"high": Infinity', "high should be a number"),
        ('"scale": 3.0', '"scale": 0', "damaged.*scale 0"),
        ('"scale": 3.0', '"deviation": 3', "has deviation, but its fields are"),
        (', "scale": 3.0', "", "scale should be a number"),
        ('"whole": false', '"whole": true', "no whole point"),
        ('"piece": 4', '"piece": -1', "one of the 5 pieces"),
    ],
)
def test_a_damaged_piece_is_located(tmp_path, old, new, message):
    text = (SAVED / "numbers-2.json").read_text(encoding="utf-8")
    (tmp_path / "a.json").write_text(text.replace(old, new, 1), encoding="utf-8")
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.load(tmp_path / "a.json")


@pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")
@pytest.mark.parametrize(("name", "damage"), [("a.json", with_another_value), ("a.txt", mutated)])
def test_a_damaged_file_is_refused_or_can_be_saved_again(tmp_path, name, damage):
    wb.save(CLINIC, path := tmp_path / name)
    text, chance, found = path.read_text(), random.Random(0), []
    for _ in range(300):
        path.write_text(damage(text, chance))
        with contextlib.suppress(wb.WorkbenchError):
            found.append(wb.load(path))
    for circuit in found:
        wb.save(circuit, tmp_path / "b.json")
        assert_same_circuit(wb.load(tmp_path / "b.json"), circuit)
    assert 0 < len(found) < 200


def test_spflow_leaves_of_every_kind_with_different_breaks(tmp_path):
    circuit = loaded(
        tmp_path,
        """(0.4*((Gaussian(V1|mean=-1.5;stdev=np.float64(2.0)) * Bernoulli(V2|p=0.2) *
        Histogram(V0|[-1., 1.,
         3.];[1.e-01,4.e-01];[0.,2.]))) +
        0.6*((Histogram(V0|[0,2,2,5];[0.35,9,0.1]) * Categorical(V2|p=[0.1, 0.9]) * Gaussian(V1|stdev=.5;mean=2))))""",
    )
    assert circuit.variables[0] == wb.Numeric("V0", [-1, 0, 1, 2, 3, 5])
    for at, one, other in ((-0.5, 0.1, 0), (0.5, 0.1, 0.35), (1, 0.4, 0.35), (2.5, 0.4, 0.1), (3, 0, 0.1), (6, 0, 0)):
        expected = 0.4 * one * 0.2 * stats.norm.pdf(1, -1.5, 2) + 0.6 * other * 0.9 * stats.norm.pdf(1, 2, 0.5)
        assert row_density(circuit, {"V0": at, "V1": 1, "V2": 1}) == pytest.approx(expected)


def test_spflow_text_opens_from_a_spn_file(tmp_path):
    (path := tmp_path / "model.spn").write_text(
        "(0.25*(Gaussian(x|mean=0;stdev=1)) + 0.75*(Gaussian(x|mean=4;stdev=2)))"
    )
    assert wb.load(path).expectation("x") == pytest.approx(3)


def test_spflows_histogram_of_a_discrete_column_is_whole(tmp_path):
    circuit = loaded(tmp_path, "(0.5*Histogram(n|[1,2,4,5];[0.2,0.25,0.3];[1,2,4]) + 0.5*Bernoulli(n|p=0.6))")
    assert circuit.variables[0].whole
    assert [row_density(circuit, {"n": n}) for n in range(6)] == pytest.approx([0.2, 0.4, 0.125, 0.125, 0.15, 0])


def test_spflows_smoothed_histograms_are_rescaled_one_by_one(tmp_path):
    with pytest.warns(wb.WorkbenchWarning, match="line 2.*area is 2, not 1"):
        circuit = loaded(tmp_path, "(0.3*Histogram(x|[0,1];[1]) +\n0.7*Histogram(x|[1,5];[0.5]))")
    assert row_density(circuit, {"x": 0.5}) == pytest.approx(0.3)


def test_many_histograms_keep_their_own_intervals(tmp_path):
    leaves = (f"0.001*Histogram(x|[{-k / 1000},1];[{1 / (1 + k / 1000)}])" for k in range(1000))
    circuit = loaded(tmp_path, f"({' + '.join(leaves)})")
    assert circuit.num_edges == 1000
    assert circuit.variables[0].pieces.lows.min() == -0.999


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Gaussian(x|mean=0;stdev=0)", "stdev= above 0"),
        ("Gaussian(x|mean=None;stdev=None)", "mean="),
        ("Histogram(x|[0,2,1];[1,1])", "rising breaks"),
        ("Histogram(x|[0,1];[0])", "rising breaks"),
        ("Histogram(x|[0,1,...,9];[1,...,1])", "NumPy left out"),
        ("Poisson(x|mean=2)", "or Histogram, not Poisson"),
    ],
)
def test_a_bad_spflow_leaf_is_named(tmp_path, text, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        loaded(tmp_path, text)


def test_spflow_gets_gaussians_and_histograms_back(tmp_path):
    count = wb.Numeric("n", [0, 3, 9], whole=True)([0.3, 0.7])
    blend = 0.5 * wb.Numeric("y", [0, 2])([1]) + 0.3 * wb.Numeric("y", [1, 5])([1]) + 0.2 * wb.Numeric("y").normal(0, 1)
    wb.save(circuit := CLINIC * count * blend, tmp_path / "a.txt")
    found, random = wb.load(tmp_path / "a.txt"), np.random.default_rng(0)
    for n in range(10):
        row = {"ill": n % 2, "age": random.uniform(20, 80), "x": random.normal(), "n": n, "y": random.uniform(-1, 6)}
        assert expected_product(found, row) == pytest.approx(expected_product(circuit, row), rel=1e-12)
    assert found.variables[3].whole


def test_spflow_is_told_of_the_pieces_that_it_lacks(tmp_path):
    with pytest.warns(wb.WorkbenchWarning, match="the numbers of gain .*no points, tails"):
        wb.save(CLINIC * wb.Numeric("gain", [1, 9], points=[0])([0.9, 0.1]), tmp_path / "a.txt")
    assert [bool(variable.pieces) for variable in wb.load(tmp_path / "a.txt").variables] == [False, True, True, False]


@pytest.mark.parametrize("end", ["psdd", "sdd", "jpc", "spn", "cnf", "dnf", "bif", "uai", "net", "xdsl", "xmlbif"])
def test_other_formats_say_that_numbers_are_lost(tmp_path, end):
    circuit = (0.25 * ILL * AGE([0.2, 0.8]) + 0.75 * ~ILL * AGE([0.6, 0.4])).with_network({"ill": [], "age": ["ill"]})
    with pytest.warns(wb.WorkbenchWarning, match=r"the numbers of age .*\[20, 40\) is the first value"):
        wb.save(circuit, tmp_path / f"a.{end}")
    assert [len(variable.values) for variable in wb.load(tmp_path / f"a.{end}").variables] == [2, 2]


def test_two_valued_formats_refuse_a_number(tmp_path):
    with pytest.raises(wb.StructureError, match="no numeric ones such as x"):
        wb.save(ILL(0.5) * wb.Numeric("x", range(4))([0.5, 0.25, 0.25]), tmp_path / "a.psdd")
