import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.engine.tables.encoding import column_values, decode, encode
from workbench.engine.tables.rows import Rows

DOMAINS = {"A": (0, 1), "colour": ("green", "red")}


@pytest.mark.parametrize(
    "cells",
    [
        [1, 0, None],
        [True, False, None],
        ["Yes", " no", np.nan],
        ["1.0", "FALSE", pd.NA],
        pd.array([1, 0, None], "Int64"),
        pd.array([True, False, None], "boolean"),
        pd.Categorical([1, 0, None]),
    ],
)
def test_booleans_in_any_spelling_and_columns_in_any_order(cells):
    table = pd.DataFrame({"spare": 7, "colour": ["red", None, "Green "], "A": cells})
    assert encode(table, DOMAINS).tolist() == [[1, 1], [0, -1], [-1, 0]]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([0, 0], (0, 1)),
        ([True, None], (0, 1)),
        ([10.0, 2.0, None, 2.5], (2, 2.5, 10)),
        (["b", 3, "none"], (3, "b", "none")),
        (pd.Categorical(["low"], ["low", "high"]), ("low", "high")),
    ],
)
def test_a_columns_values_survive_decoding(cells, values):
    assert column_values(pd.Series(cells)) == values
    codes = np.arange(-1, len(values), dtype=np.int16)[:, None]
    assert np.array_equal(encode(decode(codes, {"X": values}), {"X": values}), codes)


def test_labels_that_differ_in_case_are_reported():
    with pytest.warns(wb.WorkbenchWarning, match="'Red', 'red'"):
        assert column_values(pd.Series(["red", "Red"])) == ("Red", "red")


def test_equal_rows_are_merged_with_their_weights():
    table = pd.DataFrame({"A": [1, 0, 1, 0], "colour": ["red", "red", "red", "green"], "n": [1, 2, 3, 0]})
    rows = Rows.from_table(table, DOMAINS, "n")
    assert (rows.codes.tolist(), rows.weights.tolist()) == ([[0, 1], [1, 1]], [2, 4])


@pytest.mark.parametrize(
    ("table", "weights", "message"),
    [
        ({"A": [1], "color": ["red"]}, None, "no column for colour.*Did you mean 'color'"),
        ({"A": [2], "colour": ["red"]}, None, "'A' holds 2"),
        ({"A": [[1]], "colour": ["red"]}, None, "holds lists"),
        ([[1, 0, 1]], None, "3 unnamed columns"),
        ([1, 0], None, "Expected a table"),
        (pd.DataFrame([[1, 1]], columns=["A", "A"]), None, "more than one column"),
        ([[1, "red"]], [-1], "Row 1 has weight -1"),
        ([[1, "red"]], [1, 2], "2 weights for 1 rows"),
    ],
)
def test_mistakes_are_named(table, weights, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        Rows.from_table(table, DOMAINS, weights)


@pytest.mark.parametrize(
    ("values", "cell", "message"),
    [
        ([5, 6], 16, r"holds 16, but its known values are 5, 6\. Correct.*numeric=\['n'\]"),
        ([-3.7, 6], -3.8, r"values are -3\.7, 6\. Correct.*numeric="),
        (["up to 2.5", "over 2.5"], 2.4, r"over 2\.5\. Correct.*cut this column"),
        (["red", "blue"], 2, r"sum them out\.$"),
    ],
)
def test_an_unseen_number_is_not_taken_for_a_slip(values, cell, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.Variable("n", values)([0.5, 0.5]).log_prob({"n": [cell]})
