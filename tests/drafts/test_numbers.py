"""Numeric variables in a drawing and in its text."""

import contextlib
import random
import re

import numpy as np
import pytest

import workbench as wb
from tests.files.test_hostile import mutated
from tests.files.test_numbers import AGE, CLINIC, ILL, X, every_kind
from tests.mixed import random_mixed_circuit, row_density
from tests.oracle import joint
from workbench.drafts.draft import Draft
from workbench.drafts.text import draft_text, parse_draft
from workbench.engine.tables.pieces import Piece

TEXT = """variables: ill, age: numeric(20, 40, 80), x: numeric()
_1 = 0.25 [ill] * _4 * x.normal(-1e-07, 2) + 0.75 [¬ill] * _7 * x.normal(3, 0.5)
_4 = age([0.2, 0.8])
_7 = age([0.6, 0.4])
"""
AWKWARD = [
    wb.Numeric("a b", [0, 3, 9], points=[0, 9, 12], whole=True)([0.2] * 5),
    wb.Numeric("sum", [0, 3, 9], points=[4, -1])([0.25] * 4),
    wb.Numeric.of("x", [Piece.point(3), Piece.point(1)])([0.1, 0.9]),
    wb.Numeric.of("x", [Piece.interval(3, 4), Piece.point(1), Piece.interval(0, 2)])([0.1, 0.3, 0.6]),
    wb.Numeric.of("x", [Piece.tail(1e-300, -1e300), Piece.tail(0.1, 0.3)])([0.1, 0.9]),
    0.3 * X.normal(5, 1) + 0.7 * X.normal(0, 1),
]


def test_the_text_is_as_on_the_blackboard():
    assert draft_text(Draft.of(wb.parse_circuit(TEXT))).split("\n")[0] == TEXT.split("\n")[0]
    assert draft_text(Draft.of(CLINIC)) == draft_text(parse_draft(TEXT))
    assert "= age([0.2, 0.8])" in draft_text(Draft.of(CLINIC))
    assert wb.parse_circuit("a = 0.5 x.normal(0, 1) + 0.5 x.point(3)").variables[0].pieces == (
        Piece.normal(0, 1),
        Piece.point(3),
    )


@pytest.mark.parametrize("circuit", [CLINIC, every_kind(), *AWKWARD, *map(random_mixed_circuit, range(12))])
def test_text_gives_the_same_pieces_back(circuit):
    found = wb.parse_circuit(draft_text(Draft.of(circuit), ordered=True))
    assert found.variables == circuit.variables
    np.testing.assert_allclose(joint(found), joint(circuit), rtol=1e-14)
    shown = wb.parse_circuit(text := draft_text(Draft.of(circuit)))
    assert [set(v.values) for v in shown.variables] == [set(v.values) for v in circuit.variables]
    assert draft_text(Draft.of(shown)) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = x.normal(0, -1)", "Line 1: .*deviation above 0"),
        ("a = x.gamma(1, 2)", "normal"),
        ("a = [x] * x.normal(0, 1)", "'x' is not numeric"),
        ("variables: x: numeric(3, 1)", "Line 1: .*rising"),
        ("variables: x: whole(0, 1.5)", "whole numbers"),
        ("variables: x: real(0, 1)", r"numeric\(...\) or whole"),
        ("variables: x: numeric(0, 1, 2)\na = x([1])", "Line 2: .*needs 2 probabilities.*the list has 1"),
        ("variables: x: numeric()\na = x(0.5)", r"numeric, so its leaves read like x\(\["),
    ],
)
def test_mistakes_are_located(text, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.parse_circuit(text)


def test_damaged_text_is_refused_or_stable():
    texts, chance = [TEXT, draft_text(Draft.of(every_kind()))], random.Random(0)
    for _ in range(500):
        with contextlib.suppress(wb.WorkbenchError):
            again = draft_text(parse_draft(mutated(chance.choice(texts), chance)))
            assert draft_text(parse_draft(again)) == again


def test_a_learned_tail_is_written_in_a_few_digits():
    learned = wb.learn_chow_liu({"n": [0] * 300 + list(range(1, 100))}, numeric="n").circuit
    assert re.search(r"whole\(tail\(1, 0\.\d{1,3}\),", draft_text(Draft.of(learned)))


def test_an_order_of_labels_outlasts_the_text():
    circuit = wb.parse_circuit("variables: size: ordered(small, medium, large)\na = size([0.5, 0.3, 0.2])")
    assert wb.parse_circuit(draft_text(Draft.of(circuit))).prob("size >= medium") == pytest.approx(0.5)


def test_smoothing_gives_a_branch_the_pieces_that_it_lacks():
    smooth = wb.smooth(0.4 * ILL + 0.6 * ~ILL * AGE([0.2, 0.8]) * X.normal(0, 1))
    assert row_density(smooth, {"ill": 1, "age": 50, "x": 0}) == pytest.approx(0.4 * 0.5 / 40 / np.sqrt(2 * np.pi))
