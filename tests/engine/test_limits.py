import itertools

import pandas as pd
import pytest

import workbench as wb

TABLE = pd.DataFrame({"x": [1.0, 2.0]})
WIDE = wb.Vtree.balanced(f"X{number}" for number in range(40))


def mixture():
    left, right = wb.factorised(WIDE), wb.factorised(WIDE)
    return 0.5 * left + 0.5 * right


TOO_MUCH = {
    "values": lambda: wb.Variable("x", range(10**9)),
    "endless values": lambda: wb.variables({"x": itertools.count()}),
    "values in a formula": lambda: wb.compile_formula("x=1", variables={"x": range(10**30)}),
    "variables": lambda: wb.variables(f"X{number}" for number in range(10**9)),
    "leaves": lambda: wb.Vtree.balanced(range(10**9)),
    "samples": lambda: wb.example("lawn").sample(10**10),
    "wide samples": lambda: wb.factorised(WIDE).sample(10**7),
    "samples for a divergence": lambda: wb.kl_divergence(mixture(), mixture(), samples=10**10),
    "bins": lambda: wb.Discretiser(bins=10**9).fit(TABLE),
    "cuts": lambda: wb.prepare(TABLE, [wb.Column("x", cuts=range(10**10))]),
}


@pytest.mark.parametrize("call", TOO_MUCH.values(), ids=TOO_MUCH)
def test_a_huge_count_is_refused_by_a_stated_limit(call):
    with pytest.raises(wb.LimitError, match=r"limit of [\d,]+"):
        call()


def test_the_limit_itself_is_allowed():
    assert len(wb.Variable("x", range(32_767)).values) == 32_767
