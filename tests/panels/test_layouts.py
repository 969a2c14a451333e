"""Which changes ask Graphviz for a new layout."""

import shutil
import threading
from xml.etree import ElementTree

import pytest

import workbench as wb
from workbench.views import relabelling
from workbench.views.vtree_graph import vtree_graph
from workbench.workspace import background


@pytest.fixture
def layouts(monkeypatch):
    made, render = [], relabelling.render
    monkeypatch.setattr(relabelling, "render", lambda *arguments: made.append(arguments) or render(*arguments))
    return made


@pytest.fixture
def editing(drive, layouts):
    def start(circuit):
        driver = drive(circuit)
        driver.edit_panel.begin()
        driver.wait()
        layouts.clear()
        return driver

    return start


def parts(svg, kind):
    return [group for group in ElementTree.fromstring(svg).iterfind(".//{*}g") if kind in group.get("class").split()]


def marks(svg):
    """All but the geometry."""
    return sorted(
        (
            sorted(group.attrib.items()),
            [(text.text, float(text.get("font-size"))) for text in group.iterfind("{*}text")],
            group.findtext("{*}title", ""),
            [path.get("stroke-width", "1") for path in group.iterfind("{*}path")],
        )
        for group in parts(svg, "node") + parts(svg, "edge")
    )


def ten_variables():
    return wb.factorised(wb.Vtree.balanced("ABCDEFGHIJ"))


@pytest.mark.parametrize("style", ["sums", "gates", "boxes"])
@pytest.mark.parametrize("unfinished", [False, True])
def test_weights_names_and_the_selection_need_none(editing, layouts, style, unfinished):
    driver = editing(circuit := ten_variables())
    edit, leaf, root = driver.edit_panel, int(circuit.structure.owner[0]), circuit.structure.root
    driver.circuit_panel.set_style(style)
    if unfinished:
        edit.add("sum")
    driver.wait()
    layouts.clear()
    for change in (
        lambda: edit.select(leaf),
        lambda: driver.circuit_panel.reveal(leaf),
        lambda: edit.set_weight(leaf, 0, 0.125),
        # The other styles show vtree nodes, which a circuit loses when its weights no longer add up.
        lambda: edit.set_weight(leaf, 0, 0.7, balance=style != "sums" and not unfinished),
        lambda: edit.normalise(leaf),
        lambda: edit.rename(root, "<&"),
        driver.bench.undo,
    ):
        change()
        driver.wait()
        assert driver.bench.circuit_layout["error"] == ""
        assert not layouts
    edit.select(None)
    edit.add("product")
    driver.wait()
    assert len(layouts) == 1


@pytest.mark.parametrize("installed", [False, True])
def test_a_reused_layout_says_what_a_new_one_would(editing, layouts, monkeypatch, installed):
    if installed and shutil.which("dot"):
        monkeypatch.setattr("workbench.views.layout.bundled", lambda *_: "it is broken")
    driver = editing(circuit := wb.example("rainbow"))
    driver.edit_panel.set_weight(circuit.structure.root, 0, 0.9, balance=False)
    driver.edit_panel.rename(circuit.structure.root, "<the & top>")
    driver.wait()
    assert not layouts
    reused = driver.bench.circuit_svg
    assert "+ &lt;the &amp; top&gt;" in reused
    driver.circuit_panel._last_layout = relabelling.LastLayout()
    driver.circuit_panel.reveal(0)
    driver.wait()
    assert len(layouts) == 1
    assert marks(reused) == marks(driver.bench.circuit_svg)


def test_a_name_with_no_room_gets_one(editing, layouts):
    driver = editing(circuit := ten_variables())
    driver.edit_panel.rename(int(circuit.structure.owner[4]), "a name that would cover others")
    driver.wait()
    assert len(layouts) == 1


def test_open_nodes_stay_open_when_naming_renumbers_them(editing, layouts):
    table = wb.factorised(wb.Vtree.balanced([f"X{k}" for k in range(30)])).sample(50, seed=0)
    driver = editing(wb.learn_chow_liu(table).circuit)
    closed = parts(driver.bench.circuit_svg, "collapsed")[0]
    driver.circuit_panel.expand(int(closed.get("data-id")[1:]))
    driver.wait()
    before, numbering = len(parts(driver.bench.circuit_svg, "node")), driver.bench.circuit_numbering
    layouts.clear()
    driver.edit_panel.rename(driver.bench.circuit.structure.root, "top")
    driver.wait()
    assert driver.bench.circuit_numbering > numbering
    assert len(parts(driver.bench.circuit_svg, "node")) == before
    assert not layouts


def test_a_box_grows_with_its_text(layouts):
    last = relabelling.LastLayout()
    widths = []
    for text in ("(a, (b, c))", "(a, (b, cc))"):
        leaves = parts(last.svg(vtree_graph(wb.Vtree(text)).graph), "leaf")
        boxes = {leaf.findtext("{*}text"): relabelling._box(leaf) for leaf in leaves}
        widths.append({name: right - left for name, (left, _, right, _) in boxes.items()})
    assert len(layouts) == 1
    assert widths[1]["cc"] > widths[0]["c"] == widths[1]["b"]


def test_other_work_gives_way_to_the_drawing_but_not_for_ever(monkeypatch):
    monitor, drawn, ended = background.Monitor(), threading.Event(), []
    drawing, other = background.Derived(monitor, foremost=True), background.Derived(monitor)
    with monitor.lock:
        drawing.request(0, drawn.wait)
        other.request(0, lambda: ended.append("impatient"))
    assert monitor.wait(lambda: other.fresh, timeout=60)
    drawn.set()
    assert monitor.wait(timeout=60)
    monkeypatch.setattr(background, "_GIVE_WAY_SECONDS", 600)
    with monitor.lock:
        other.request(1, lambda: ended.append("patient"))
        drawing.request(1, lambda: ended.append("drawing"))
    assert monitor.wait(timeout=60)
    assert ended == ["impatient", "drawing", "patient"]
