"""The sides of a constraint, against the mixture's four known probabilities."""

import pytest

import workbench as wb
from workbench.engine.constraints.sides import sides_of

P11, P10, P01, P00 = 0.168, 0.522, 0.082, 0.228
GIVEN_0, GIVEN_1 = P10 / 0.75, P11 / 0.25


@pytest.mark.parametrize(
    ("text", "names", "left", "right"),
    [
        ("X1 _|_ X2=1", ("P(X1, X2=1)", "P(X1) · P(X2=1)"), [P11, P01], [0.69 * 0.25, 0.31 * 0.25]),
        ("P(X1=1) >= 0.8", ("P(X1=1)", "0.8"), [0.69], [0.8]),
        ("abs(P(X1=1|X2=0) - P(X1=1|X2=1)) <= 0.1", ("P(X1=1 | X2=0)", "P(X1=1 | X2=1)"), [GIVEN_0], [GIVEN_1]),
        ("always X1 or X2", ("P(X1 or X2)", "1"), [1 - P00], [1]),
        (
            "P(rest | do(X2=0)) = P(rest) with parents(X2) = none",
            ("P(rest | do(X2=0))", "P(rest)"),
            [GIVEN_0, 1 - GIVEN_0],
            [0.69, 0.31],
        ),
    ],
)
def test_sides(text, names, left, right):
    sides = sides_of(wb.Constraint(text), wb.example("mixture"))
    assert sides.names == names
    assert [*sides.left, *sides.right] == pytest.approx([*left, *right])
