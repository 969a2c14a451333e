"""Networks in every format, traded with pgmpy and pyAgrum."""

import functools
import pickle
import random
import warnings

import numpy as np
import pandas as pd
import pyagrum
import pytest
from pgmpy import readwrite

import workbench as wb
from tests.oracle import joint
from workbench.engine.graph.network import Network
from workbench.engine.transforms.elimination import compile_network
from workbench.files.circuits.labels import Key

pytestmark = pytest.mark.filterwarnings("ignore:.*(does not hold|misread a standard|pyAgrum wrote it)")

NAMED = ["bif", "net", "xdsl", "xmlbif"]
PGMPY = {"bif": "BIF", "net": "NET", "xdsl": "XDSL", "xmlbif": "XMLBIF", "uai": "UAI"}
# Children come before their parents, and parents in no particular order.
PARENTS = [(3, 1, 2), (), (4, 1), (1,), ()]
PLAIN = {"a": ["no", "yes"], "b": [0, 1, 2], "c": list("wxyz"), "d": [1, 0], "e": list("pqrst")}
AWKWARD = [
    *["very low", "very_low", "(0,3.5]", "<=50K", ">50K", "-1", "1.5", "1e5", "01", "7", "1a", "1-2", "a-b", "A"],
    *["a", "é", "中", "文", 'say "hi"', "two\nlines", " padded ", "a&b<c>", "a//b", "/*", "50%", "a\\", "{x};", "a|b"],
    *["table", "table1", "default", "defaulted", "variable", "probability", "property", "type", "network", "discrete"],
    *["node", "lymph node", "net", "data", "data=1", "states", "potential", "class", "_x", "x.y", "True", "e1", "a--b"],
]


def network(domains, seed=0):
    """A circuit, and its joint distribution as the product of its tables."""
    chance, names, sizes = np.random.default_rng(seed), list(domains), [len(values) for values in domains.values()]
    tables = [chance.dirichlet(np.ones(sizes[child]), [sizes[p] for p in own]) for child, own in enumerate(PARENTS)]
    tables[1] = np.array([1e-7, 0.25, 0.75 - 1e-7])
    parents = {name: tuple(names[p] for p in own) for name, own in zip(names, PARENTS, strict=True)}
    variables = [wb.Variable(*pair) for pair in domains.items()]
    circuit = wb.Circuit.of(compile_network(variables, Network(parents, dict(zip(names, tables, strict=True)))))
    return circuit, product([(table, [*PARENTS[child], child]) for child, table in enumerate(tables)])


def product(factors):
    return np.einsum(*(part for factor in factors for part in factor), range(len(factors)))


def pgmpy_model(path):
    return getattr(readwrite, f"{PGMPY[path.suffix[1:]]}Reader")(str(path)).get_model()


def pgmpy_joint(path, names):
    cpds = pgmpy_model(path).get_cpds()
    return product([(cpd.values, [names.index(name) for name in cpd.variables]) for cpd in cpds])


def pyagrum_joint(path, names):
    found = pyagrum.loadBN(str(path))
    factors = [
        (cpt.toarray(), [names.index(name) for name in reversed(cpt.names)]) for cpt in map(found.cpt, found.nodes())
    ]
    if path.suffix == ".xdsl":
        # pyAgrum takes the first parent to change fastest, where GeNIe and pgmpy take the last. This undoes that.
        factors = [(table.reshape(*table.shape[-2::-1], -1), [*axes[-2::-1], axes[-1]]) for table, axes in factors]
    return product(factors)


def for_pyagrum(path):
    return path.with_suffix(".bifxml") if path.suffix == ".xmlbif" else path


def in_order(circuit, names):
    return joint(circuit).transpose([circuit.vocabulary.position(name) for name in names])


def load(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return wb.load(folder / name)


@pytest.mark.parametrize("extension", NAMED)
def test_other_programs_open_our_networks(tmp_path, extension):
    (circuit, expected), path = network(PLAIN), tmp_path / f"a.{extension}"
    with warnings.catch_warnings(action="error"):
        wb.save(circuit, path)
        wb.save(circuit, for_pyagrum(path))
    np.testing.assert_allclose(pgmpy_joint(path, list(PLAIN)), expected, rtol=1e-12)
    np.testing.assert_allclose(pyagrum_joint(for_pyagrum(path), list(PLAIN)), expected, rtol=1e-6)
    theirs = pyagrum.loadBN(str(for_pyagrum(path)))
    for name, values in PLAIN.items():
        assert pgmpy_model(path).states[name] == list(map(str, values))
        assert list(theirs.variable(name).labels()) == list(map(str, values))


@pytest.mark.parametrize("extension", NAMED)
def test_we_open_their_networks(tmp_path, extension):
    (circuit, expected), ours, theirs = network(PLAIN), tmp_path / "a.bif", tmp_path / f"b.{extension}"
    wb.save(circuit, ours)
    getattr(readwrite, f"{PGMPY[extension]}Writer")(pgmpy_model(ours)).write(str(theirs))
    np.testing.assert_allclose(in_order(wb.load(theirs), PLAIN), expected, atol=1e-6)
    pyagrum.saveBN(pyagrum.loadBN(str(ours)), str(for_pyagrum(theirs)))
    found = wb.load(for_pyagrum(theirs))
    np.testing.assert_allclose(in_order(found, PLAIN), expected, atol=1e-6)
    assert found.vocabulary.domains == circuit.vocabulary.domains
    assert found.network.causal


def test_each_programs_order_in_a_uai_file(tmp_path):
    (circuit, expected), ours, theirs = network(PLAIN), tmp_path / "a.bif", tmp_path / "b.uai"
    wb.save(circuit, ours)
    pyagrum.saveBN(pyagrum.loadBN(str(ours)), str(theirs))
    text = theirs.read_text()
    for same in (text, text.replace("\n", "\r\n")):
        np.testing.assert_allclose(joint(load(tmp_path, "c.uai", same)), expected, atol=1e-6)
    with pytest.raises(wb.WorkbenchError, match="order is in doubt"):
        load(tmp_path, "c.uai", text.replace("   #", " #"))
    readwrite.UAIWriter(pgmpy_model(ours)).write(str(theirs))
    with pytest.warns(wb.WorkbenchWarning, match="pgmpy's order"):
        # It numbers the variables by their sizes.
        np.testing.assert_allclose(joint(wb.load(theirs)), expected.transpose(0, 3, 1, 2, 4), atol=1e-12)
    with pytest.warns(wb.WorkbenchWarning, match="pyAgrum and pgmpy misread"):
        wb.save(circuit, theirs)
    commented = "# mine\n" + theirs.read_text().replace("BAYES", "BAYES # the kind")
    np.testing.assert_allclose(joint(load(tmp_path, "c.uai", commented)), np.flip(expected, 3), atol=1e-12)


@pytest.mark.parametrize("extension", NAMED)
@pytest.mark.parametrize("start", range(0, len(AWKWARD), 3))
def test_awkward_labels_open_everywhere_and_come_back(tmp_path, extension, start):
    chance, path = random.Random(start), tmp_path / f"a.{extension}"
    names = (AWKWARD * 2)[start : start + 5]
    domains = {name: chance.sample(AWKWARD, len(values)) for name, values in zip(names, PLAIN.values(), strict=True)}
    domains[names[4]] = names
    circuit, expected = network(domains)
    with warnings.catch_warnings(record=True, action="always") as said:
        wb.save(circuit, path)
    found = wb.load(path)
    assert found.variables == circuit.variables
    np.testing.assert_allclose(joint(found), expected, rtol=1e-12)
    states = pgmpy_model(path).states
    assert bool(said) == (states != domains)
    assert all("is renamed" in str(warning.message) for warning in said)
    written = [next(word for word in states if Key(path.read_text("utf-8")).original(word) == name) for name in names]
    np.testing.assert_allclose(pgmpy_joint(path, written), expected, rtol=1e-12)
    wb.save(circuit, for_pyagrum(path))
    np.testing.assert_allclose(pyagrum_joint(for_pyagrum(path), written), expected, rtol=1e-6)


BNLEARN = """network unknown {
}
variable blood pressure {
  type discrete [ 3 ] { very low, so-so (maybe), high }; // the doctor's "own" words
}
variable dose.mg {
  type discrete [ 2 ] { [0,3.5], (3.5,7] };
}
variable y { property url = http://example.org; type discrete [ 2 ] { <5, /* or */ 5+ }; }
probability ( blood pressure ) {
  table 0.2, 0.3, 0.5;
}
probability ( dose.mg | blood pressure ) {
  (very low) 0.1, 0.9;
  (so-so (maybe)) 0.2, 0.8;
  (high) /* (rare) */ 0.3, 0.7;
}
probability ( y | dose.mg, blood pressure ) {
  default 0.5, 0.5;
  ([0,3.5], very low) 0.4, 0.6;
  ((3.5,7], so-so (maybe)) 0.25, 0.75;
}
"""


def test_unquoted_states_with_spaces_and_brackets(tmp_path):
    found = load(tmp_path, "a.bif", BNLEARN)
    assert list(found.vocabulary.domains.items()) == [
        ("blood pressure", ("very low", "so-so (maybe)", "high")),
        ("dose.mg", ("[0,3.5]", "(3.5,7]")),
        ("y", ("<5", "5+")),
    ]
    np.testing.assert_allclose(joint(found)[[0, 1, 2], [0, 1, 1], 0], [0.008, 0.06, 0.175])
    quoted = 'variable "a b" { type discrete [3] { "x, (y" "}" z }; } probability ("a b") { table 0.5 0.5 0; }'
    assert load(tmp_path, "a.bif", quoted).vocabulary.domains == {"a b": ("x, (y", "}", "z")}


def test_a_variable_may_be_called_property(tmp_path):
    text = "variable property { // owned\n type discrete [2] {a, b}; }\nprobability ( property ) { /**/ table 1, 0; }"
    assert load(tmp_path, "a.bif", text).prob({"property": "a"}) == 1


HUGIN = r"""net { node_size = (80 40); HR_Desc = "a \"net\"; 100% {made up}"; }
discrete node A { label = ""; states = ("very low" "a;b"); }  % a comment with a " in it
node B { subtype = number; states = ("" "" ""); state_values = (1 2 5); }
potential (A) { data = ( 0.25 0.75 ); experience = 10; }
potential (B | A) { data = (( 0.1 0.2 0.7 )  %  A=a;b
  ( 0.5 0.5 0 )); }
"""


def test_a_file_in_hugins_own_style(tmp_path):
    found = load(tmp_path, "a.net", HUGIN)
    assert found.vocabulary.domains == {"A": ("very low", "a;b"), "B": (1, 2, 5)}
    np.testing.assert_allclose(joint(found), [[0.025, 0.05, 0.175], [0.375, 0.375, 0]])


@pytest.mark.parametrize(("encoding", "label"), [("ISO-8859-1", "été"), ("windows-1251", "да"), ("GBK", "是")])
def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path, encoding, label):
    text = f"""<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]>
    <BIF><NETWORK><VARIABLE><NAME>a</NAME><OUTCOME>{label}</OUTCOME><OUTCOME>b</OUTCOME></VARIABLE>
    <DEFINITION><FOR>a</FOR><TABLE>0.3 0.7</TABLE></DEFINITION></NETWORK></BIF>"""
    (tmp_path / "a.xmlbif").write_text(text, encoding=encoding)
    with warnings.catch_warnings(action="error"):
        assert wb.load(tmp_path / "a.xmlbif").prob({"a": label}) == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("extension", "text", "message"),
    [
        *(
            ("xdsl", f'<smile><nodes><{kind} id="Gain"/></nodes></smile>', f"'Gain' is a node of type '{kind}'")
            for kind in ("decision", "utility", "noisymax", "deterministic", "equation")
        ),
        ("xdsl", '<smile><nodes/><dynamic><cpt id="Gain"/></dynamic></smile>', "'Gain' .* 'dynamic'"),
        ("xmlbif", '<BIF><NETWORK><VARIABLE TYPE="utility"><NAME>U</NAME></VARIABLE></NETWORK></BIF>', "'U' .*utility"),
        ("net", HUGIN + "continuous node C { }", "line 7: 'C' .* 'continuous'"),
        ("net", HUGIN + "decision D { }", "'D' .* 'decision'"),
        ("net", HUGIN + "utility U { } potential (U | A) { data = (1 2); }", "'U' .* 'utility'"),
        ("net", "% objects\nclass Farm { inputs = (); }", "line 2: 'Farm' .* 'class'"),
        ("net", HUGIN.replace("0.25 0.75", "0.25"), "line 4: .*needs 2 numbers"),
        ("xdsl", '<!DOCTYPE smile [<!ENTITY a "b">]><smile>&a;</smile>', "entities"),
        ("xmlbif", '<!DOCTYPE BIF [<!ENTITY a SYSTEM "absent.txt">]><BIF>&a;</BIF>', "entities"),
        ("xmlbif", "<smile/>", "not <BIF>"),
    ],
)
def test_what_is_not_read_is_refused_by_name(tmp_path, extension, text, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        load(tmp_path, f"a.{extension}", text)


LEARNERS = {
    "chow-liu": wb.learn_chow_liu,
    "naive Bayes": functools.partial(wb.learn_naive_bayes, target="b"),
    "TAN": functools.partial(wb.learn_tan, target="b"),
}


@pytest.mark.parametrize("learner", LEARNERS)
def test_learned_arrows_are_saved_but_are_not_causal(tmp_path, learner):
    source = network(PLAIN | {"d": [0, 1]})[0]
    learned = LEARNERS[learner](source.sample(300, seed=1)).circuit
    trained = wb.fit(learned, source.sample(200, seed=2), constraints="P(a=yes) = 0.3").circuit
    wb.save(trained, tmp_path / "a.json")
    for circuit in (learned, trained, wb.load(tmp_path / "a.json"), pickle.loads(pickle.dumps(trained))):
        for extension in NAMED:
            with warnings.catch_warnings(action="error"):
                wb.save(circuit, path := tmp_path / f"a.{extension}")
            np.testing.assert_allclose(joint(found := wb.load(path)), joint(circuit), atol=1e-12)
            for each in (circuit, found):
                with pytest.raises(wb.WorkbenchError, match=r"needs the parents.*with_network"):
                    each.prob("a=yes", do={"d": 1})
        with pytest.warns(wb.WorkbenchWarning, match="not causal"):
            wb.save(circuit, tmp_path / "a.uai")
        np.testing.assert_allclose(joint(wb.load(tmp_path / "a.uai")), joint(circuit), atol=1e-12)
    np.testing.assert_allclose(pgmpy_joint(path, list(PLAIN)), joint(trained), atol=1e-12)
    # A network that was read back still trains within its arrows.
    with warnings.catch_warnings(action="error"):
        wb.save(wb.fit(found, source.sample(200, seed=3)).circuit, path)
    parents = trained.network.parents
    causal = trained.with_network(parents)
    assert causal.prob("a=yes", do={"d": 1}) == pytest.approx(trained.prob("a=yes", do={"d": 1}, parents=parents))


def test_a_one_hot_class_is_saved_as_a_network(tmp_path):
    rows = network(PLAIN)[0].sample(300, seed=1)
    classes = pd.get_dummies(rows["c"], dtype=int)
    circuit = wb.learn_tan(pd.concat([rows[["a", "b", "d"]], classes], axis=1), target=list(classes)).circuit
    with warnings.catch_warnings(action="error"):
        wb.save(circuit, tmp_path / "a.net")
    np.testing.assert_allclose(joint(wb.load(tmp_path / "a.net")), joint(circuit), atol=1e-12)
