"""Editing a circuit keeps the constraints, comments, names and vtree that the edit was not about."""

import itertools
import random
import re

import numpy as np
import pytest

import workbench as wb
from tests.oracle import joint
from workbench.engine.constraints.renaming import Renamed, renamed
from workbench.workspace.document import Entry
from workbench.workspace.evidence import Query
from workbench.workspace.storage.documents import read_file

SKY = """variables: rain, sky(clear, grey)
vtree: (rain, sky)
root = 0.3 [rain] * [sky=grey] + 0.7 [¬rain] * dry
dry = 0.8 [sky=clear] + 0.2 [sky=grey]
"""
COMMENTED = """# The lawn, "as drawn"
variables: rain, sky(clear, "#1")  # two of them
vtree: (rain, sky)  # rain first
root = 0.3 _7 + 0.7 [¬rain] * _9  # the top
# when it rains
_7 = [rain] * [sky="#1"]
_9 = 0.8 [sky=clear] + 0.2 [sky="#1"]  # when dry
# the end
"""


def editor(drive, text, *arguments, **options):
    driver = drive(wb.parse_circuit(text), *arguments, **options)
    driver.edit_panel.begin()
    return driver


def shown(driver):
    driver.wait()
    return driver.bench.edit_sheet["text"]


def texts(driver):
    return [entry.text for entry in driver.workspace.document.constraints]


def node_named(circuit, name):
    return next(node for node, own in circuit.names.items() if own == name)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A ⊥ B |  AA", '"a b" ⊥ B |  AA'),
        ("P(B=A | 'A' = yes) <= 0.5", 'P(B=2.5 | "a b" = on) <= 0.5'),
        ("always A -> not B != A", 'always "a b"=on -> not B != 2.5'),
        (
            "P(rest | do(A=0)) = P(rest) with parents(A) = B",
            'P(rest | do("a b"=off)) = P(rest) with parents("a b") = B',
        ),
        ('P("rest") = 2 * abs(P(A or “rest”))', 'P(R) = 2 * abs(P("a b"=on or R))'),
    ],
)
def test_only_the_renamed_words_of_a_constraint_change(text, expected):
    renaming = {"A": Renamed("a b", {0: "off", 1: "on"}), "B": Renamed("B", {"A": 2.5}), "rest": Renamed("R", {})}
    assert renamed(text, renaming) == expected


def test_renaming_carries_the_constraints_along(drive):
    soft = wb.Constraint("P(sky=grey | rain=0) = 0.5", weight=3)
    driver = editor(drive, SKY, constraints=[soft], suggestions="rain _|_ sky")
    before = driver.workspace.document
    driver.edit_panel.set_text(SKY.replace("sky", "cloud").replace("grey", '"very dark"'))
    text = 'P(cloud="very dark" | rain=0) = 0.5'
    assert set(driver.workspace.document.constraints) == {
        Entry("rain _|_ cloud", on=False),
        Entry(text, True, False, 3),
    }
    assert wb.violation(driver.bench.circuit, text) == pytest.approx(wb.violation(before.circuit, soft))
    assert text in driver.workspace.notice
    assert "Set aside" not in driver.workspace.notice
    driver.workspace.undo()
    assert (driver.workspace.document, driver.workspace.notice) == (before, "")


@pytest.mark.parametrize("text", [SKY, SKY.replace("vtree: (rain, sky)\n", "")])
def test_a_name_may_be_changed_one_place_at_a_time_in_any_order(drive, text):
    driver, parts = editor(drive, text, constraints="rain _|_ sky"), text.split("rain")
    for order in itertools.permutations(range(len(parts) - 1)):
        words = ["rain"] * len(order) + [""]
        for place in order:
            words[place] = "wet"
            driver.edit_panel.set_text("".join(part + word for part, word in zip(parts, words, strict=True)))
        assert texts(driver) == ["wet _|_ sky"], order
        driver.edit_panel.set_text(text)
        assert texts(driver) == ["rain _|_ sky"]


def test_renaming_carries_the_query_along(drive):
    text = """variables: rain, sky(clear, grey), wind(calm, gale), age: numeric(20, 40, 80)
    root = rain(0.3) * sky([0.8, 0.2]) * wind([0.5, 0.5]) * age([0.5, 0.5])"""
    driver = editor(drive, text)
    query = driver.query_panel
    query.put("observed", "sky", "grey")
    query.weigh("wind", "gale", 3)
    query.put_range("age", "30")
    query.put("done", "rain", "1")
    query.set_parents("rain", ["sky"])
    driver.edit_panel.set_text(re.sub(r"\b(rain|sky|grey|wind|gale|age)\b", r"\g<1>2", text))
    soft = {"wind2": {"calm": 1, "gale2": 3}}
    expected = Query({"sky2": "grey2"}, {"rain2": 1}, {"rain2": ("sky2",)}, {"age2": (30, None)}, soft)
    assert driver.workspace.document.question == expected
    assert driver.workspace.notice.strip() == "The query follows the new names."


def test_a_rename_is_seen_among_other_edits_and_what_is_lost_is_named(drive):
    driver = editor(drive, "r = A(0.5) * B(0.5) * C(0.5)", constraints=["A _|_ B", "B _|_ C"])
    driver.edit_panel.set_text("r = 0.5 [Z] * B(0.1) * C(0.5) + 0.5 [¬Z] * B(0.2) * C(0.5)")
    assert texts(driver) == ["Z _|_ B", "B _|_ C"]
    driver.edit_panel.set_text("r = Z(0.5) * B(0.5)")
    assert (texts(driver), driver.workspace.notice[:18]) == (["Z _|_ B"], "Set aside: B _|_ C")
    driver.edit_panel.set_text("r = 0.5 P(0.1) * Q(0.2) + 0.5 P(0.3) * Q(0.4)")
    assert texts(driver) == []


def test_declaring_in_another_order_renames_nothing(drive):
    driver = editor(drive, SKY, constraints="P(sky=grey | rain) = 0.5")
    driver.edit_panel.set_text(SKY.replace("rain, sky(clear, grey)", "sky(grey, clear), rain"))
    assert texts(driver) == ["P(sky=grey | rain) = 0.5"]


def test_comments_stay_with_their_lines_through_edits_and_saving(drive, tmp_path):
    def unnumbered(text):
        return re.sub(r"_\d+", "_", text)

    driver = editor(drive, SKY)
    edit = driver.edit_panel
    edit.set_text(COMMENTED)
    assert unnumbered(shown(driver)) == unnumbered(COMMENTED)
    edit.rename(node_named(driver.bench.circuit, "root"), "top")
    edit.set_weight(node_named(driver.bench.circuit, "top"), 0, 0.4)
    expected = unnumbered(COMMENTED).replace("root = 0.3 _ + 0.7", "top = 0.4 _ + 0.6")
    edit.add("sum")
    assert unnumbered(shown(driver)).replace("_ = sum()\n", "") == expected
    for _ in range(2):
        wb.save(driver.bench, tmp_path / "a.json")
        assert read_file(tmp_path / "a.json").comments == driver.workspace.document.comments
        if draft := driver.workspace.document.draft:
            edit.delete(max(draft.nodes))
    assert unnumbered(shown(driver)) == expected
    edit.delete(driver.bench.circuit.structure.children[-1][0])
    assert shown(driver).endswith("# when it rains\n# the end\n")


def test_a_comment_alone_is_an_edit_that_leaves_the_circuit_alone(drive):
    driver = editor(drive, SKY)
    circuit, text = driver.bench.circuit, SKY.replace("dry =", "# no rain\ndry =")
    driver.edit_panel.set_text(text)
    assert (shown(driver), driver.workspace.document.circuit is circuit) == (text, True)
    driver.workspace.undo()
    assert shown(driver) == SKY


def test_comments_go_with_their_circuit_and_that_is_announced(drive):
    driver = drive(drawing=COMMENTED)
    driver.edit_panel.begin()
    assert shown(driver).count("#") == COMMENTED.count("#")
    for leave in (driver.edit_panel.new, lambda: driver.vtree_panel.make("factorised")):
        leave()
        assert "# " not in shown(driver)
        assert "comments" in driver.workspace.notice
        driver.workspace.undo()


NAMED = """top = 1 both  # all of it
both = left * right
left = 1 pair
pair = a * b
a = A(0.5)
b = B(0.4)
right = C(0.3)
vtree: ((A, B), C)
"""


def test_split_and_clone_keep_names():
    circuit = wb.parse_circuit(NAMED)
    split = wb.split(circuit, "both", variable="A", depth=0).circuit
    for edited in (wb.split(circuit, "both", variable="A").circuit, split, wb.clone(split, "right").circuit):
        # Splitting on A leaves it no distribution of its own.
        assert set(circuit.names.values()) - {"a"} <= set(edited.names.values())
        assert edited.names[edited.num_nodes - 1] == "top"
        weights = edited.structure.parameters(node_named(edited, "right"))
        assert sorted(edited.weights[list(weights)]) == pytest.approx([0.3, 0.7])


@pytest.mark.parametrize("has_table", [True, False])
def test_a_split_says_whether_it_refits(drive, has_table):
    table = wb.parse_circuit("r = A(0.9) * B(0.9) * C(0.9)").sample(99) if has_table else None
    driver = editor(drive, NAMED, table)
    driver.edit_panel.set_text(NAMED)
    driver.edit_panel.select(node_named(driver.bench.circuit, "both"))
    driver.wait()
    before, offer = joint(driver.bench.circuit), driver.bench.edit_offers[0]
    driver.edit_panel.accept(offer)
    refitted = not np.allclose(joint(driver.bench.circuit), before)
    assert refitted == has_table == ("Refits" in offer) == ("refitted" in driver.workspace.notice)
    assert re.search("^top = .*  # all of it$", shown(driver), re.MULTILINE)


def test_delete_takes_only_the_copy_of_an_indicator_that_was_picked(drive):
    driver = editor(drive, "r = 0.5 a + 0.5 b\na = X(0.2)\nb = X(0.6)")
    leaf = node_named(driver.bench.circuit, "a")
    indicator = driver.bench.circuit.structure.children[leaf][0]
    driver.edit_panel.select(indicator)
    with pytest.raises(wb.WorkbenchError, match="in 2 places"):
        driver.edit_panel.delete(indicator)
    driver.circuit_panel.select(indicator, link=[leaf, 0])
    driver.edit_panel.delete(indicator)
    assert driver.bench.circuit.prob("X=1") == pytest.approx(0.5 * 0 + 0.5 * 0.6)
    assert driver.workspace.selection.selected is None


def rough(shape, chance):
    """The text of a circuit that follows a vtree but leaves variables out, and its probability of a state."""
    if isinstance(shape, str):
        p = chance.choice([0.1, 0.3, 0.8])
        return f"{shape}({p})", lambda state: 2 * (p if state[shape] else 1 - p)
    if (kind := chance.random()) < 0.3:
        return rough(chance.choice(shape), chance)
    (one, f), (other, g) = (rough(part, chance) for part in (shape if kind < 0.7 else (shape, shape)))
    if kind < 0.7:
        return f"({one} * {other})", lambda state: f(state) * g(state)
    return f"(0.25 {one} + 0.75 {other})", lambda state: 0.25 * f(state) + 0.75 * g(state)


@pytest.mark.parametrize("seed", range(25))
def test_smoothing_keeps_to_the_vtree(seed):
    chance, names = random.Random(seed), "ABCDE"
    vtree = wb.Vtree(chance.choice(["((A, B), (C, (D, E)))", "(E, (D, (C, (B, A))))", "(((B, D), A), (E, C))"]))
    parts = [rough(vtree.shape(), chance) for _ in range(3)]
    terms = [f"0.25 {text}" for text, _ in parts] + [f"0.05 {name}(0.5)" for name in names]
    circuit = wb.parse_circuit(f"vtree: {vtree}\nr = {' + '.join(terms)}")
    smooth = wb.smooth(circuit)
    assert circuit.properties.follows_vtree
    assert (smooth.properties.smooth, smooth.properties.follows_vtree, smooth.vtree) == (True, True, vtree)
    for values in itertools.product((0, 1), repeat=5):
        state = dict(zip(names, values, strict=True))
        assert smooth.prob(state) == pytest.approx(0.25 * (1 + sum(f(state) for _, f in parts)) / 32)


@pytest.mark.parametrize("vtree", ["vtree: ((A, B), C)", ""])
def test_make_it_smooth_keeps_to_the_vtree(drive, vtree):
    driver = editor(drive, f"{vtree}\nr = 0.5 [A] * [C] + 0.5 ([¬A] * B(0.2)) * C(0.3)")
    driver.edit_panel.smooth()
    assert driver.bench.circuit.properties.psdd


def test_a_circuit_that_does_not_follow_its_vtree_is_smoothed_all_the_same():
    smooth = wb.smooth(wb.parse_circuit("vtree: ((A, B), C)\nr = 0.5 ([A] * [C]) * [B] + 0.5 [¬A]"))
    assert smooth.prob("B=1") == pytest.approx(0.75)
