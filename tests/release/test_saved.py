"""Files and pickles that release 0.1.0 wrote open whole, and give the answers that it gave."""

import json
import pickle
from pathlib import Path

import pytest
from sklearn.base import clone

import workbench as wb
from tests.release.observing import observed, people

SAVED = Path(__file__).parent / "saved"
EXPECTED = json.loads((SAVED / "expected.json").read_text(encoding="utf-8"))


def named(start="", end=""):
    return [name for name in EXPECTED if name.startswith(start) and name.endswith(end)]


def opened(name):
    if name.endswith(".pickle"):
        return pickle.loads((SAVED / name).read_bytes())
    return (wb.read_table if name.startswith("table") else wb.load)(SAVED / name)


def assert_holds(found, released, where=""):
    """Everything that the release had is there. A mapping may have gained keys."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert key in found, f"{where}/{key}"
            assert_holds(found[key], value, f"{where}/{key}")
    elif isinstance(released, list):
        assert len(found) == len(released), where
        for index, value in enumerate(released):
            assert_holds(found[index], value, f"{where}/{index}")
    else:
        assert found == (pytest.approx(released, rel=1e-9, abs=1e-14) if type(released) is float else released), where


@pytest.mark.parametrize("name", named())
def test_it_opens_and_gives_the_same_answers(name):
    subject = opened(name)
    assert_holds(observed(subject), EXPECTED[name])
    if isinstance(subject, wb.Workbench):
        subject.close()


@pytest.mark.parametrize("name", named(end=".pickle"))
def test_a_pickle_can_be_pickled_again(name):
    assert_holds(observed(pickle.loads(pickle.dumps(opened(name)))), EXPECTED[name])


@pytest.mark.parametrize("name", named(end=".json"))
def test_a_native_file_loses_nothing_when_saved_again(name, tmp_path):
    subject = opened(name)
    wb.save(subject, tmp_path / name)
    if isinstance(subject, wb.Workbench):
        subject.close()
    again, released = (json.loads((folder / name).read_text(encoding="utf-8")) for folder in (tmp_path, SAVED))
    assert again.pop("version") >= released.pop("version")
    assert_holds(again, released)


@pytest.mark.parametrize("name", named("circuit", ".pickle"))
def test_a_pickled_circuit_can_be_trained_drawn_and_saved(name, tmp_path):
    circuit = opened(name)
    table = circuit.sample(30)
    run = wb.fit(circuit, table, smoothing=0)
    assert run.log_likelihood > circuit.log_prob(table).mean()
    assert circuit.variables[0].name in wb.draw(circuit).svg()
    wb.save(circuit, tmp_path / "circuit.json")
    assert_holds(observed(wb.load(tmp_path / "circuit.json"))["joint"], EXPECTED[name]["joint"])


def test_a_pickled_vtree_and_variable_equal_new_ones():
    assert {opened("vtree.pickle")} == {wb.Vtree("((A, 'b c'), (D, E))")}
    sky = opened("variable.pickle")
    assert {sky} == {wb.Variable("sky", ["clear", "grey"])}
    assert (0.25 * sky["clear"] + 0.75 * sky["grey"]).prob("sky=grey") == pytest.approx(0.75)


def test_a_pickled_classifier_keeps_its_constraints_for_another_fit():
    model, table = opened("classifier-constrained.pickle"), people(seed=2)
    features = table.drop(columns="picked")
    for fitted in (model, clone(model).fit(features, table["picked"])):
        day, night = fitted.parity(features, "shift")["distribution"]
        assert day == pytest.approx(night, abs=1e-6)
