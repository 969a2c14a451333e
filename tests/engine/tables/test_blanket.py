import numpy as np
import pandas as pd
import pytest
from scipy import stats

import workbench as wb
from workbench.engine.tables.information import g_test


def test_the_g_test_matches_scipy():
    table = wb.dataset("berkeley")
    dept, gender, admit = (pd.factorize(table[name])[0] for name in ("dept", "gender", "admit"))
    expected = stats.chi2_contingency(pd.crosstab(dept, admit), lambda_="log-likelihood")
    ones = np.ones(len(table))
    assert g_test(dept, admit, 0 * dept, ones) == pytest.approx((expected.statistic, expected.dof))
    assert g_test(gender, admit, dept, ones) == pytest.approx((21.736, 6), abs=1e-3)


def test_the_blanket_of_a_known_network():
    random = np.random.default_rng(0)

    def coin(p):
        return (random.random(8000) < p).astype(int)

    grandparent, spouse = coin(0.5), coin(0.5)
    parent = coin(0.2 + 0.6 * grandparent)
    target = coin(0.2 + 0.6 * parent)
    child = coin(0.1 + 0.4 * target + 0.4 * spouse)
    columns = [grandparent, parent, target, spouse, child, coin(0.1 + 0.8 * child), coin(0.3), np.arange(8000)]
    names = ["grandparent", "parent", "target", "spouse", "child", "grandchild", "noise", "id"]
    table = pd.DataFrame(dict(zip(names, columns, strict=True))).astype(float)
    table.loc[::10, "spouse"] = np.nan
    assert set(wb.markov_blanket(table, "target")) == {"parent", "child", "spouse"}
    with pytest.raises(wb.WorkbenchError, match="Did you mean 'target'"):
        wb.markov_blanket(table, "targte")
