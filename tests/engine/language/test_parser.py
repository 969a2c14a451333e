from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from workbench.engine.language import syntax
from workbench.engine.language.parser import parse_formula, parse_query, parse_statement
from workbench.engine.language.syntax import quote, quote_value, spell


def spelt(*groups):
    return [[spell(item) for item in group] for group in groups]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("A or B and not C", "A or (B and not C)"),
        ("A -> B -> C", "A -> (B -> C)"),
        ("A or B -> C <-> D", "((A or B) -> C) <-> D"),
        ("¬A ∧ B ∨ C→D", "((not A and B) or C) -> D"),
        ("A==1->B!=red", "A=1 -> not B=red"),
        ("A=-1.5, class='>50K'", 'A=-1.5 and class=">50K"'),
        ("note or android or order or P or do", "note or android or order or P or do"),
    ],
)
def test_precedence_and_spellings(text, meaning):
    assert spell(parse_formula(text)) == meaning


@pytest.mark.parametrize("text", ["A _|_ B, C | Z=1, W", "A_|_B,C|Z=1,W", "A ⊥ B, C | Z==1, W", "A⟂B,C|Z=1,W"])
def test_independence(text):
    found = parse_statement(text)
    assert spelt(found.left, found.right, found.givens) == [["A"], ["B", "C"], ["Z=1", "W"]]


def test_comparisons_keep_numbers_exact():
    found = parse_statement("abs(Pr(Y=1) - 0.8 * P(Y=1 | A=1)) ≤ 5e-2")
    assert (found.relation, found.right.value, found.left.operator) == ("<=", Fraction(1, 20), "abs")
    difference = found.left.operands[0]
    assert (difference.operator, difference.operands[1].operator) == ("-", "*")


def test_interventions_and_their_parents():
    found, parents = parse_query("P(Y | do(A=0, B=1), Z) with parents(A) = Z, W and parents(B) = none")
    assert spelt(found.targets, found.interventions, found.givens) == [["Y"], ["A=0", "B=1"], ["Z"]]
    assert {child.text: [p.text for p in words] for child, words in parents} == {"A": ["Z", "W"], "B": []}


def test_always():
    assert spell(parse_statement("always Rain and Sun -> Rbow").formula) == "(Rain and Sun) -> Rbow"


@given(st.text(min_size=1), st.text())
def test_any_name_and_value_can_be_written(name, value):
    atom = parse_formula(f"{quote(name)}={quote_value(value)}")
    assert (atom.name.text, atom.value.text) == (name, value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A _|_", "ends too soon(?s:.*)column 6"),
        ("P(A=1) < 0.3", "Write <= here(?s:.*)column 8"),
        ("P(class=>50K) = 1", "go in quotes(?s:.*)column 9"),
        ('"A _|_ B', "never closed"),
        ("P(A=1) = 1e999999999", "exponent"),
        ("always " + "(" * 201 + "A" + ")" * 201, "200 deep"),
        ("always “it's” and " + "(" * 201 + "A" + ")" * 201, "200 deep"),
        ("A" * 100_001, "100,000"),
        (None, "Expected text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_say_what_and_where(text, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        parse_statement(text)


def test_long_chains_need_no_recursion():
    circuit = wb.Variable("A")(0.3)
    assert circuit.prob("not " * 3001 + "A") == pytest.approx(0.7)
    assert circuit.prob("A -> " * 3000 + "not A") == pytest.approx(0.7)


WORDS = "A B 1 0.5 = != <= ( ) P( do( abs( | _|_ , and or not -> always with parents( none - * / \" ' \\ “ \n"


@settings(max_examples=300)
@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=10).map(" ".join) | st.text())
def test_any_text_parses_or_is_refused(text):
    try:
        outcome = parse_statement(text)
    except wb.WorkbenchError as error:
        outcome = error
    assert isinstance(outcome, syntax.Statement | wb.WorkbenchError)
