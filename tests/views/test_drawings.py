import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests.oracle import random_circuit
from workbench.engine.circuits.constructors import table_circuit
from workbench.views import layout
from workbench.views.circuit_graph import circuit_graph
from workbench.views.labels import edge_width, weight_label
from workbench.views.vtree_graph import vtree_graph

AWKWARD = ["age:30", 'a"b', "x<5", "größe", "<b>", "$x$", "=1+1", r"\N\l", "end\\", "&amp;", "a--b", "{a|b}"]


def groups(drawing, kind):
    root = ElementTree.fromstring(drawing.svg())
    assert not any("id" in element.attrib for element in root.iter())
    return [group for group in root.iterfind(".//{*}g") if kind in group.get("class").split()]


def words(group):
    return [text.text for text in group.iterfind("{*}text")]


def identities(drawing):
    return {node.identity for node in drawing.graph.nodes}


def collapsed(drawing):
    return {int(node.identity[1:]) for node in drawing.graph.nodes if "collapsed" in node.classes}


@pytest.fixture(params=["dot", "bundled"])
def either_graphviz(request, monkeypatch):
    if request.param == "bundled":
        monkeypatch.setenv("PATH", "")
    elif shutil.which("dot"):
        monkeypatch.setattr("workbench.views.layout.bundled", lambda *_: "it is broken")


def test_the_svg_names_every_node_edge_and_weight(either_graphviz):
    circuit = wb.example("mixture")
    drawing = wb.draw(circuit)
    nodes = {group.get("data-id"): group for group in groups(drawing, "node")}
    assert set(nodes) == {f"n{node}" for node in range(circuit.num_nodes)}
    assert nodes[f"n{circuit.structure.root}"].get("data-vtree") == f"v{circuit.vtree.root}"
    edges = groups(drawing, "edge")
    assert {edge.get("data-id") for edge in edges} == {f"e{edge}" for edge in range(circuit.num_edges)}
    labels = {int(edge.get("data-parameter")): float(words(edge)[0]) for edge in edges if words(edge)}
    assert labels == pytest.approx(dict(enumerate(circuit.weights)))
    assert sorted(drawing.parameters) == list(range(circuit.num_parameters))


@given(st.integers(0, 10**6), st.integers(1, 60))
def test_every_drawn_edge_is_the_circuits_and_the_cap_holds(seed, cap):
    circuit = random_circuit(seed)
    structure, graph = circuit.structure, wb.draw(circuit, max_nodes=cap).graph
    assert len(graph.nodes) <= cap
    for edge in graph.edges:
        if edge.identity:
            number = int(edge.identity[1:])
            parent, child = (int(graph.nodes[end].identity[1:]) for end in (edge.parent, edge.child))
            assert structure.start[parent] <= number < structure.start[parent + 1]
            assert structure.child[number] == child
            assert edge.parameter is None or structure.owner[edge.parameter] == parent


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_expanding_closes_nothing_and_ends_with_every_weight_shown(seed):
    circuit, expanded = random_circuit(seed, sizes=[2, 3, 2, 2]), set()
    drawing = circuit_graph(circuit, max_nodes=2000)
    while closed := collapsed(drawing):
        assert not closed <= expanded
        expanded |= closed
        before, drawing = drawing, circuit_graph(circuit, expanded=expanded, max_nodes=2000)
        assert identities(before) <= identities(drawing)
    assert sorted(drawing.parameters) == list(range(circuit.num_parameters))


def test_symbols_replace_weights():
    edges = groups(wb.draw(wb.example("canonical"), symbols=True), "edge")
    assert {edge.get("data-parameter"): words(edge) for edge in edges} == {str(k): [f"θ{k + 1}"] for k in range(8)}


def test_the_berkeley_table_is_whole_and_legible_on_the_canvas():
    drawing = wb.draw(wb.full_table(wb.dataset("berkeley")))
    assert len(groups(drawing, "product")) == len(drawing.parameters) == 24
    _, _, width, height = map(float, ElementTree.fromstring(drawing.svg()).get("viewBox").split())
    assert min(750 / width, 330 / height) > 0.9


def test_a_very_wide_sum_shows_its_heaviest_children_and_counts_the_rest():
    weights = np.ones(2**16)
    weights[12345] = 9
    circuit = table_circuit(wb.variables([f"X{k}" for k in range(16)]), weights=weights)
    for expanded, most in ((set(), 34), ({circuit.structure.root}, 300)):
        drawing = circuit_graph(circuit, expanded=expanded)
        assert most / 2 < len(drawing.graph.nodes) <= most
        assert 12345 in drawing.parameters
        assert words(groups(drawing, "collapsed")[0]) == [f"{2**16 - len(drawing.parameters):,} more"]


@pytest.mark.parametrize("name", ["nltcs.psdd", "plants.psdd.gz"])
def test_a_real_psdd_opens_collapsed(data, name):
    drawing = circuit_graph(wb.load(data / "circuits" / "model-zoo" / name))
    assert len(drawing.graph.nodes) <= 34
    assert groups(drawing, "collapsed")


def test_a_deep_vtree_and_a_wide_product_draw():
    vtree = wb.Vtree.right_linear([f"X{k}" for k in range(2000)])
    first = vtree_graph(vtree)
    assert words(groups(first, "collapsed")[0])[1] == "1,993 variables"
    assert len(identities(vtree_graph(vtree, expanded=collapsed(first)))) == len(identities(first)) + 2
    factors = [variable(0.5) for variable in wb.variables(vtree.variables)]
    assert groups(wb.draw(np.prod(np.array(factors, object))), "collapsed")


def test_a_vtree_keeps_left_and_right():
    vtree = wb.Vtree("((D, (A, C)), (E, B))")
    leaves = sorted(groups(wb.draw(vtree), "leaf"), key=lambda leaf: float(leaf.find("{*}text").get("x")))
    assert [words(leaf)[0] for leaf in leaves] == list("DACEB")


def test_awkward_names_show_literally(either_graphviz):
    leaves = groups(wb.draw(wb.Vtree.balanced([*AWKWARD, "bell\a"])), "leaf")
    assert sorted(words(leaf)[0] for leaf in leaves) == sorted([*AWKWARD, "bell\ufffd"])
    boxes = groups(wb.draw(table_circuit([wb.Variable("<i>", AWKWARD)])), "indicator")
    assert sorted(words(box)[0] for box in boxes) == sorted(f"<i>={value}" for value in AWKWARD)


@pytest.mark.parametrize(
    ("name", "start"), [("a.svg", b"<svg"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.dot", b"digraph")]
)
def test_saving(either_graphviz, tmp_path, name, start):
    wb.draw(wb.example("rainbow")).save(tmp_path / name)
    assert [path.read_bytes()[: len(start)] for path in tmp_path.iterdir()] == [start]


def test_a_failed_save_names_the_cause_and_keeps_the_old_file(tmp_path, monkeypatch):
    drawing, old = wb.draw(wb.example("lawn")), tmp_path / "old.svg"
    old.write_text("old")
    with pytest.raises(wb.WorkbenchError, match=r"\.jpg.*\.svg"):
        drawing.save(tmp_path / "a.jpg")
    with pytest.raises(wb.WorkbenchError, match="nowhere"):
        drawing.save(tmp_path / "nowhere" / "a.svg")
    monkeypatch.setattr(layout, "TIME_LIMIT", 1e-6)
    with pytest.raises(wb.LimitError, match="fewer nodes"):
        drawing.save(old)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_network_is_drawn_with_its_arrows():
    network = wb.example("lawn").with_network({"wet": ["rain"]}).network
    assert [(edge.parent, edge.child) for edge in wb.draw(network).graph.edges] == [(0, 1)]
    assert [node.lines for node in wb.draw(network).graph.nodes] == [("rain",), ("wet",)]
    with pytest.raises(wb.LimitError, match="8 variables"):
        wb.draw(wb.example("asia").network, max_nodes=7)


def test_nothing_else_is_drawn():
    with pytest.raises(wb.WorkbenchError, match="a vtree or a network, not 'mixture'"):
        wb.draw("mixture")


def test_labels():
    weights = [0, 1, 0.5, 0.11312, 2e-5]
    assert [weight_label(weight) for weight in weights] == ["0", "1", "0.5", "0.113", "2e-5"]
    assert 0 < edge_width(0) < edge_width(0.01) < edge_width(1)


def test_objects_show_themselves_in_ipython_and_the_import_stays_light():
    script = """
import sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
import workbench as wb
assert not {"numba", "graphviz", "pandas"} & set(sys.modules)
a, b = wb.variables("a b")
for shown in (a * b(0.5), wb.example("rainbow"), wb.Vtree("(a, b)"), wb.draw(a(0.5))):
    assert set(shell.display_formatter.format(shown)[0]) == {"text/plain", "image/png", "image/svg+xml"}
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("style", "shown"), [("gates", ["Sun: 0.7", "¬Rain"]), ("boxes", ["Sun: 0.7", "¬Sun", "¬Rbow"])]
)
def test_the_other_styles_in_every_format(tmp_path, style, shown):
    awkward = wb.Variable("{a|<b>} \\")(0.25) * wb.Variable("c")(0.5)
    for circuit, words in ((wb.example("rainbow"), shown), (awkward, ["{a|<b>} \\: 0.25"])):
        drawing = wb.draw(circuit, style=style)
        texts = {text.text for text in ElementTree.fromstring(drawing.svg()).iterfind(".//{*}text")}
        assert texts >= set(words)
        for extension in ("png", "pdf", "tikz"):
            drawing.save(tmp_path / f"a.{extension}")
            assert (tmp_path / f"a.{extension}").stat().st_size > 300


def test_greek_letters_and_subscripts_are_set_as_mathematics_in_tikz():
    picture = wb.draw(wb.Variable("λ₁Ω")(0.5)).content(".tikz").decode()
    assert picture.isascii()
    assert r"$\lambda$$_1$$\Omega$" in picture
