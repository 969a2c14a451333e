"""The cases that reach across files, drawings and the screen. The engine's are in engine/circuits/test_cases.py."""

import itertools
import math
import re
import warnings

import psutil
import pytest

import workbench as wb
from tests.engine.circuits.test_cases import right_linear_bits
from tests.panels.conftest import drive  # noqa: F401
from tests.workspace.test_storage import assert_same_circuit
from workbench.engine.training.records import Step
from workbench.views import processes
from workbench.workspace import opening
from workbench.workspace.jobs import training

AWKWARD = ["age:30", 'a"b', "x<5", "größe", "<b>", "$x$", "=1+1", r"\input{x}%", "[_^~#&"]


@pytest.mark.parametrize("extension", ["json", "psdd", "sdd", "jpc", "spn"])
def test_a_deep_circuit_saves_loads_and_draws(tmp_path, extension):
    with warnings.catch_warnings(action="ignore", category=wb.WorkbenchWarning):
        wb.save(right_linear_bits(), tmp_path / f"deep.{extension}")
    circuit = wb.load(tmp_path / f"deep.{extension}")
    assert circuit.log_prob([[1] * 2000]) == pytest.approx([-1386.294], abs=1e-3)
    assert "<svg" in wb.draw(circuit).svg()


def test_deep_brackets_in_an_equation(tmp_path):
    names = [f"V{number}" for number in range(2000)]
    (tmp_path / "a.txt").write_text(" * ".join(f"(Bernoulli({name}|p=0.5)" for name in names) + ")" * 2000)
    wb.save(wb.load(tmp_path / "a.txt"), tmp_path / "b.txt")
    assert wb.load(tmp_path / "b.txt").log_prob([[0] * 2000]) == pytest.approx([-2000 * math.log(2)])


def test_a_shared_leaf_and_a_zero_weight_are_saved_as_text(tmp_path):
    mixture = wb.example("mixture")
    circuit = mixture.with_weights([*mixture.weights[:-3], 0.5, 0, 0.5])
    wb.save(circuit, tmp_path / "a.json")
    assert_same_circuit(wb.load(tmp_path / "a.json"), circuit)
    assert '"name": "A"' in (tmp_path / "a.json").read_text(encoding="ascii")


def test_awkward_names_stay_text_in_tikz_and_csv(tmp_path):
    circuit = math.prod(variable(0.5) for variable in wb.variables(AWKWARD))
    wb.save(circuit.vtree, tmp_path / "a.tikz")
    text = (tmp_path / "a.tikz").read_text(encoding="utf-8")
    for spelt in (
        r"a\textquotedbl{}b",
        r"\textless{}b\textgreater{}",
        r"\$x\$",
        r"\textbackslash{}input\{x\}\%",
        "größe",
    ):
        assert spelt in text
    assert not re.search(r"(?<!\\)[$%#&^_~]|\\input", text)
    wb.save(circuit.sample(3), tmp_path / "a.csv")
    assert '"\'=1+1"' in (tmp_path / "a.csv").read_text(encoding="utf-8")
    assert list(wb.read_table(tmp_path / "a.csv")) == AWKWARD


@pytest.mark.parametrize(
    ("extension", "start"), [("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF"), ("tex", b"\\doc")]
)
def test_without_dot_on_the_path_it_is_still_drawn(tmp_path, monkeypatch, extension, start):
    monkeypatch.setenv("PATH", "")
    wb.save(wb.example("mixture"), tmp_path / f"a.{extension}")
    assert (tmp_path / f"a.{extension}").read_bytes().startswith(start)


def test_a_large_drawing_edited_twice_is_collapsed_and_leaves_no_busy_process(drive, data):  # noqa: F811
    before, circuit = psutil.Process().children(), wb.load(data / "circuits/model-zoo/plants.psdd.gz")
    driver = drive(circuit)
    for vtree in (wb.Vtree.balanced(circuit.variables), circuit.vtree):
        driver.workspace.edit("a vtree", lambda document, vtree=vtree: opening.with_vtree(document, vtree))
    driver.wait()
    assert 0 < driver.bench.circuit_svg.count('class="node') < 300
    assert "collapsed" in driver.bench.circuit_svg
    processes.end_idle()
    assert set(psutil.Process().children()) <= set(before)


def test_a_run_of_a_million_steps_pauses_answers_and_resumes(drive, monkeypatch):  # noqa: F811
    taken = itertools.count()

    def steps(document):
        return (Step(next(taken), -1.0, lambda: document.circuit) for _ in range(10**6))

    monkeypatch.setattr(training, "steps_for", steps)
    driver = drive()
    monkeypatch.setattr(driver.training, "_fit_freely", lambda *_: None)
    for goal in (200, 400):
        driver.training_panel.train()
        driver.wait(lambda goal=goal: driver.training.trace.step > goal)
        with driver.workspace.lock:
            driver.training_panel.pause()
            paused_at = driver.training.trace.step
        driver.wait()
        assert driver.training.trace.step == paused_at < 10**6
        assert driver.bench.circuit.prob("dept=A") == pytest.approx(933 / 4526)
