import pytest

import workbench as wb
from workbench.engine.constraints.renaming import Renamed, renamed
from workbench.engine.language import syntax
from workbench.engine.language.parser import parse_formula, parse_query, parse_statement


@pytest.mark.parametrize(
    ("typed", "spelt"),
    [
        ("age>40", "age > 40"),
        ("age ≤ 65", "age <= 65"),
        ("40 < age", "age > 40"),
        ("30 <= age < 40", "age >= 30 and age < 40"),
        ("40>'my age'≥30", '"my age" < 40 and "my age" >= 30'),
        ("x<-3", "x < -3"),
        ("x<->y", "x <-> y"),
        ("x>3->y", "x > 3 -> y"),
        ("−1.5e-3 < x <= 1e+20", "x > -1.5e-3 and x <= 1e+20"),
        ("x > .5", 'x > ".5"'),
        ("x=1e-05", "x=1e-05"),
        ("low < level <= high", "level > low and level <= high"),
        ("not 1 < E < 2 or P > 1", "not (E > 1 and E < 2) or P > 1"),
    ],
)
def test_thresholds_are_read_and_spelt(typed, spelt):
    assert syntax.spell(parse_formula(typed)) == spelt
    assert syntax.spell(parse_formula(spelt)) == spelt


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("30 <= age < 40 _|_ ill", syntax.Independence),
        ("(-3 < x) _|_ E | y>1e-3", syntax.Independence),
        ("x>1e-3_|_y", syntax.Independence),
        ("0.3 <= P (30 <= age)", syntax.Comparison),
        ("-3 <= E [x]", syntax.Comparison),
        ("0 <= abs(E[E | E > 1] - 2 * E[x])", syntax.Comparison),
        ("always 18 > age -> not drives", syntax.Always),
    ],
)
def test_a_leading_number_may_begin_a_formula_or_arithmetic(text, kind):
    assert isinstance(parse_statement(text), kind)


def test_a_mean_has_conditions_and_actions():
    mean, parents = parse_query("E[income | sex=Female, do(job=1), age > 40] with parents(job) = sex")
    assert mean.variable.text == "income"
    assert list(map(syntax.spell, mean.givens + mean.interventions)) == ["sex=Female", "age > 40", "job=1"]
    assert parents[0][0].text == "job"


@pytest.mark.parametrize(
    ("text", "message"),
    [("P(1 < x > 2) = 1", "same way"), ("E(x) = 1", "square brackets"), ("E[x = 1", "]"), ("P(x >) = 1", "a value")],
)
def test_mistakes_are_explained(text, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        parse_statement(text)


def test_renaming_reaches_ranges_and_means():
    names = {"x": Renamed("my x", {}), "level": Renamed("grade", {"low": "C", "high": "A"})}
    assert renamed("E[x | 1<x<=2, level>low] = 1", names) == 'E["my x" | 1<"my x"<=2, grade>C] = 1'


def test_a_number_stays_when_pieces_move():
    old, new = (wb.Numeric("x", points=[at]).values for at in (0, 5))
    assert renamed("P(x > 0) = 0.5", {"x": Renamed("y", dict(zip(old, new, strict=True)))}) == "P(y > 0) = 0.5"
