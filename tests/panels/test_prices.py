"""The price in a full table never holds up the rest of the screen."""

import threading

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.engine.training.tables import FullTable


def test_a_slow_table_price_comes_after_the_circuit_price_and_gives_way_to_verdicts(drive, monkeypatch):
    text = "P(X1=1 | X2=0, X3) >= P(X1=1 | X2=1, X3) + 0.1"
    searching, started, solve = [], threading.Event(), FullTable.solve

    def endless_at_first(table, watch):
        searching.append(dict(bench.constraints_prices))
        started.set()
        while len(searching) == 1:
            watch()
        return solve(table, watch)

    rows = pd.DataFrame(np.random.default_rng(0).integers([2, 2, 17], size=(1000, 3)), columns=["X1", "X2", "X3"])
    circuit = wb.full_table(rows)
    expected = wb.fit(circuit, rows, constraints=text, progress=False)
    driver = drive(circuit, rows, [text])
    bench = driver.bench
    monkeypatch.setattr(FullTable, "solve", endless_at_first)
    driver.constraints_panel.appraise()
    assert started.wait(60)
    driver.constraints_panel.add("X1 _|_ X2")
    driver.wait()
    monkeypatch.undo()
    assert searching[0] == {text: {"circuit": pytest.approx(expected.price)}}
    assert searching[1]["X1 _|_ X2"]["table"] >= 0
    assert bench.constraints_prices[text]["table"] == pytest.approx(expected.table_price)
