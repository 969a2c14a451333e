"""`wb.plot`: what the figures show, and how they save."""

import dataclasses
import io
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import workbench as wb
from workbench.views.plots.plot import KINDS

# Read as mathtext, the first name would not even parse.
TABLE = pd.DataFrame({"$x^$": [0, 0, 0, 1, 1, 1, 0, 1], "_<b>": [0, 0, 1, 1, 1, 0, 0, 1]})


@pytest.fixture(scope="module")
def run():
    return wb.fit(wb.full_table(TABLE), TABLE, constraints=['"$x^$" _|_ "_<b>"'], valid=TABLE[:3], smoothing=0)


def words(figure):
    return "\n".join(text.get_text() for text in figure.findobj(Text))


def saved(figure, kind):
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", KINDS)
def test_names_stay_literal_and_settings_untouched_on_a_thread(run, kind):
    before = matplotlib.rcParams.copy()
    with ThreadPoolExecutor(1) as pool:
        figure = pool.submit(wb.plot, run, kind=kind).result()
        assert pool.submit(figure._repr_png_).result()[0].startswith(b"\x89PNG")
    assert kind == "tradeoff" or "$x^$" in words(figure)
    assert dict.items(matplotlib.rcParams) == dict.items(before)


@pytest.mark.parametrize("kind", ["svg", "pdf"])
def test_saving_is_reproducible(run, kind, tmp_path):
    wb.plot(run).savefig(tmp_path / f"figure.{kind}")
    assert (tmp_path / f"figure.{kind}").read_bytes() == saved(wb.plot(run), kind)


def test_history_draws_the_history(run):
    likelihood, penalty, _ = wb.plot(run).axes
    training, held_out, best = (line.get_ydata() for line in likelihood.lines)
    np.testing.assert_array_equal([training, held_out], run.history[["log_likelihood", "valid_log_likelihood"]].T)
    assert best[0] == pytest.approx(0.75 * np.log(3 / 8) + 0.25 * np.log(1 / 8))
    np.testing.assert_array_equal(penalty.lines[0].get_ydata(), run.history["penalty"])


def test_a_run_without_constraints():
    free = wb.fit(wb.full_table(TABLE), TABLE)
    assert len(wb.plot(free).axes) == 1
    assert "Size" in words(wb.plot(dataclasses.replace(free, history=free.history.assign(size=4))))
    assert "no constraint" in words(wb.plot(free, kind="simplex"))
    for kind in ("tradeoff", "probabilities"):
        with pytest.raises(wb.WorkbenchError, match="at least one"):
            wb.plot(free, kind=kind)


def test_many_values_become_points_and_have_no_tetrahedron():
    table = wb.dataset("berkeley")
    within = wb.fit(wb.full_table(table), table, constraints=["admit _|_ gender | dept"])
    before, after = (np.ptp(a.lines[1].get_xydata(), axis=1) for a in wb.plot(within, kind="probabilities").axes)
    assert len(before) == 24
    assert before.max() == pytest.approx(wb.violation(within.start, within.constraints[0]))
    assert after.max() < 1e-8
    with pytest.raises(wb.WorkbenchError, match=r"dept \(6 values\)"):
        wb.plot(within, kind="simplex")


def test_mistakes_are_named(run):
    with pytest.raises(wb.WorkbenchError, match="Did you mean 'tradeoff'"):
        wb.plot(run, kind="trade-off")
    with pytest.raises(wb.WorkbenchError, match="Expected a run"):
        wb.plot(run.circuit)


def test_save_takes_a_plot(tmp_path):
    circuit = wb.example("mixture")
    figure = wb.plot(wb.fit(circuit, circuit.sample(50), constraints="X1 _|_ X2"))
    for name, start in (("a.pdf", b"%PDF"), ("a.png", b"\x89PNG"), ("a.svg", b"<?xml")):
        wb.save(figure, tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(wb.WorkbenchError, match="pdf"):
        wb.save(figure, tmp_path / "a.json")


@pytest.mark.parametrize(("smoothing", "name"), [(0, "unconstrained best"), (500, "unconstrained fit")])
def test_a_line_that_the_curve_passes_is_not_called_the_best(smoothing, name):
    rows = wb.example("naive-bayes").sample(200, seed=0)
    start = wb.fit(wb.example("naive-bayes"), rows, smoothing=0).circuit
    figure = wb.plot(wb.fit(start, rows, constraints="P(C=1) = 0.5", smoothing=smoothing))
    assert name in [text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_control_character_in_a_name_leaves_the_svg_well_formed():
    table = TABLE.set_axis(["a\x01", "b"], axis=1)
    figure = wb.plot(wb.fit(wb.full_table(table), table, constraints=['"a\x01" _|_ b']))
    assert ElementTree.fromstring(saved(figure, "svg")).tag.endswith("svg")
