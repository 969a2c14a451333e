"""The shipped tables against independent copies."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.oracle import joint
from workbench.files.datasets import BENCHMARKS
from workbench.papers.bias_tables import printed_tables

GENERATED = ("corral", "mofn", "waveform")
# Copies in circulation differ in these rows: two flowers, a duplicate patient, and an altered label.
KNOWN_DIFFERENCES = {"iris": 2, "cleve": 1, "australian": 1}


def fingerprints(table, numeric):
    """Rows by their numbers, and by how common each of their labels is, since the labels' spellings differ."""
    parts = [
        table[name].astype(float).round(6) if name in numeric else table[name].map(table[name].value_counts())
        for name in table
    ]
    return Counter(zip(*parts, strict=True))


@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_benchmark_has_the_reference_rows(data, name):
    facts = json.loads((data / "uci/manifest.json").read_text())[name]
    ours, theirs = wb.dataset(name).dropna(), wb.read_table(data / f"uci/{name}.csv").dropna()
    assert (list(ours), list(ours.iloc[:, :-1].select_dtypes("number"))) == (list(theirs), facts["numeric"])
    assert abs(len(ours) - len(theirs)) <= (name == "cleve")
    if name in GENERATED:
        means = [table.astype(float).groupby("class").mean() for table in (ours, theirs)]
        np.testing.assert_allclose(*means, atol=0.2)
    else:
        # One differing row changes every count, so such tables are compared by their numbers alone.
        columns = facts["numeric"] if name in KNOWN_DIFFERENCES else list(ours)
        lacking = fingerprints(theirs[columns], facts["numeric"]) - fingerprints(ours[columns], facts["numeric"])
        assert lacking.total() <= KNOWN_DIFFERENCES.get(name, 0)
        assert np.abs(np.sort(ours["class"].value_counts()) - np.sort(theirs["class"].value_counts())).max() <= 1


@pytest.mark.parametrize(("name", "part"), [("adult", "train"), ("adult-test", "test")])
def test_adult(data, name, part):
    pd.testing.assert_frame_equal(wb.dataset(name), wb.read_table(data / f"fairness/adult.{part}.csv.gz"))


def test_asia_and_the_printed_figures(data):
    np.testing.assert_allclose(joint(wb.example("asia")), joint(wb.load(data / "networks/asia.bif")), atol=1e-15)
    expected = pd.read_csv(data / "uci/paper_tables.csv", index_col=0)
    np.testing.assert_array_equal(printed_tables().loc[expected.index], expected)
