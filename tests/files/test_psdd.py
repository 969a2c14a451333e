import gzip
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb

HALF = math.log(0.5)
PSDD = f"c two bits\npsdd 99\nL 7 0 1\nL 3 0 -1\nT 5 0 2 {math.log(0.2)}\nL 4 0 2\nD 1 0 2 7 5 {HALF} 3 4 {HALF}"
VTREE = "vtree 3\nL 0 1\nL 1 2\nI 2 0 1\n"


def load(folder, text, name="model.psdd", **options):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return wb.load(folder / name, **options)


def test_every_reference_psdd(data):
    reference = json.loads((data / "circuits/reference.json").read_text())
    psdds = {name: facts for name, facts in reference.items() if ".psdd" in name}
    assert len(psdds) >= 25
    for name, facts in psdds.items():
        path = data / "circuits" / name
        circuit = wb.load(path)
        assert (len(circuit.variables), circuit.num_parameters) == (facts["vars"], facts["parameters"]), name
        assert circuit.properties.deterministic is True, name
        overlaps = path.name.startswith(("nltcs", "plants", "jester", "little", "simple2")) and "clt" not in name
        assert circuit.properties.psdd is (not overlaps), name
        marginals = [circuit.prob({f"X{k + 1}": 1}) for k in range(len(facts["p_first_vars_true"]))]
        assert marginals == pytest.approx(facts["p_first_vars_true"], abs=2e-6), name
        if "mpe" in facts:
            assert math.log(circuit.prob(circuit.mpe())) == pytest.approx(facts["mpe"]["log_prob"], abs=2e-6)
        if split := facts.get("test"):
            folder = path.parent if "banknote" in name else data / "density"
            found = circuit.log_prob(wb.read_table(folder / split["data"]))
            assert len(found) == split["rows"]
            assert [found.mean(), *found[:3]] == pytest.approx([split["mean_ll"], *split["first3"]], abs=1e-9)


@pytest.mark.parametrize("name", ["nltcs", "elevators", "exp-D15-N1000-C4"])
def test_the_inferred_vtree_is_the_published_one(data, name):
    circuit = wb.load(data / f"circuits/model-zoo/{name}.psdd")
    assert circuit.with_vtree(None).vtree == circuit.vtree == wb.load(data / f"circuits/model-zoo/{name}.vtree")


@pytest.mark.parametrize(("name", "line"), [("psdd16Independent", 28), ("psdd16Split3MD2", 29)])
def test_real_damaged_files(data, name, line):
    with pytest.raises(wb.WorkbenchError, match=f"{name}.psdd, line {line}: no earlier line"):
        wb.load(data / f"circuits/scala-learnpsdd/broken/{name}.psdd")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.psdd", PSDD),
        ("a.PSDD", "\ufeff" + PSDD.replace("\n", " \r\n\r\n")),
        ("a.psdd", PSDD.replace("T 5 0 2", f"T 5 0 2 {math.log(0.8)}")),
        ("a.psdd", PSDD.replace("D 1 0 2", "D 1 0 3 7 4 -Infinity")),
        ("a.psdd.gz", gzip.compress(PSDD.encode(), mtime=0)),
    ],
    ids=["plain", "windows", "two numbers", "zero weight", "gzip"],
)
def test_dialects(tmp_path, name, content):
    found = load(tmp_path, content, name).log_prob([[0, 0], [0, 1], [1, 0], [1, 1]])
    np.testing.assert_allclose(np.exp(found), [0, 0.5, 0.4, 0.1])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("psdd 99", "sdd 4", "line 2: expected the header"),
        ("L 3 0 -1", "L 7 0 -1", "line 4: .*already defines node 7"),
        ("L 3 0 -1", "L 3 0 0", "line 4: variables count from 1"),
        ("L 3 0 -1", "Q 3 0 1", "line 4: a node starts with"),
        ("L 4 0 2", "L 4 0 x", "line 6: 'x' is not a whole number"),
        ("2 -1.6", "2 1.6", "line 5: a log-probability"),
        (f"5 {HALF}", "5 nan", "line 7: 'nan' is not"),
        ("D 1 0 2", "D 1 0 1000000000", "line 7: expected"),
        ("3 4 -", "3 7 -", "line 7: .*not decomposable"),
        ("\nD 1", "\nc", "line 6: .*lacks X1.*cut short"),
    ],
)
def test_damage_is_located(tmp_path, old, new, message):
    with pytest.raises(wb.WorkbenchError, match=f"model.psdd, {message}"):
        load(tmp_path, PSDD.replace(old, new))


@pytest.mark.parametrize(
    ("last", "message"),
    [("I 2 0 0", "already has a parent"), ("I 2 0 9", "node 9"), ("L 2 1", "another leaf"), ("", "cut short")],
)
def test_damaged_vtrees(tmp_path, last, message):
    with pytest.raises(wb.WorkbenchError, match=rf"a.vtree, line \d: .*{message}"):
        load(tmp_path, VTREE.replace("I 2 0 1", last), "a.vtree")


def test_a_vtree_is_given_found_or_inferred(tmp_path):
    assert load(tmp_path, PSDD).vtree == wb.Vtree("(X1, X2)")
    turned = load(tmp_path, VTREE.replace("2 0 1", "2 1 0"), "other.vtree")
    for vtree in (turned, tmp_path / "other.vtree"):
        assert load(tmp_path, PSDD, vtree=vtree).vtree == wb.Vtree("(X2, X1)")
    assert load(tmp_path, PSDD, "other.3.psdd").vtree == turned
    with pytest.raises(wb.WorkbenchError, match="the vtree lacks X2"):
        load(tmp_path, PSDD, vtree=wb.Vtree("(X1, X3)"))


def test_the_vtree_beside_it_shows_a_file_to_be_cut_short(tmp_path):
    load(tmp_path, VTREE + "L 3 3\nI 4 2 3", "model.vtree")
    with pytest.raises(wb.WorkbenchError, match=r"line 7: .*lacks X3.*cut short"):
        load(tmp_path, PSDD)


def test_doubtful_files_load_with_a_warning(tmp_path):
    with pytest.warns(wb.WorkbenchWarning, match="line 7: the weights do not add up"):
        assert load(tmp_path, PSDD.replace(str(HALF), "0")).prob("X1") == pytest.approx(0.5)
    load(tmp_path, "vtree 1\nL 0 5", "model.vtree")
    with pytest.warns(wb.WorkbenchWarning, match="does not fit model.psdd"):
        assert load(tmp_path, PSDD).vtree == wb.Vtree("(X1, X2)")


@pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")
@settings(max_examples=200)
@given(st.integers(4, 28), st.sampled_from(["", "0", "1", "-2", "5", "1e999", "-inf", "600", "9" * 5000, "\nD"]))
def test_a_changed_field_is_refused_or_still_a_distribution(tmp_path, place, word):
    fields = PSDD.replace("\n", " \n").split(" ")
    fields[place] = word
    try:
        circuit = load(tmp_path, " ".join(fields))
    except wb.WorkbenchError:
        return
    assert circuit.prob("X1") + circuit.prob("not X1") == pytest.approx(1)
