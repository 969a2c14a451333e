"""Each equation's gap against enumeration, and the groups that a violation hides."""

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.oracle import all_rows, joint, random_circuit


def counted(columns, counts):
    table = pd.DataFrame([state for state, count in counts.items() for _ in range(count)], columns=columns)
    return wb.fit(wb.full_table(table), table, smoothing=0).circuit, table


@pytest.fixture(scope="module")
def small_group():
    return counted(["y", "g"], {(0, "few"): 10, (0, "many"): 4995, (1, "many"): 4995})


@pytest.fixture(scope="module")
def no_positives():
    return counted(["d", "g", "y"], {(0, "a", 1): 3, (1, "a", 1): 5, (0, "a", 0): 4, (0, "b", 0): 6, (1, "b", 0): 2})


@pytest.mark.parametrize("constraint", ["y _|_ g", wb.Constraint("y _|_ g", weight=2)])
def test_a_small_group_shows_its_whole_gap(small_group, constraint):
    found = wb.gaps(small_group[0], constraint)
    assert wb.violation(small_group[0], constraint) == pytest.approx(0.0004995)
    assert list(found.columns) == ["condition", "probability", "left", "right", "gap"]
    assert found.index[0] == "P(y=1 | g=few) = P(y=1)"
    assert found["condition"].tolist() == ["g=few", "g=few", "g=many", "g=many"]
    assert found.iloc[0, 1:].tolist() == pytest.approx([0.001, 0, 0.4995, 0.4995])


@pytest.mark.parametrize("groups", [None, ("a", "b")])
def test_a_case_that_cannot_occur_is_listed_without_a_gap(no_positives, groups):
    found = wb.gaps(no_positives[0], wb.equal_opportunity("d", "g", truth="y", groups=groups))
    last = found.iloc[-2:]
    assert last["condition"].tolist() == ["g=b, y=1"] * 2
    assert last["probability"].tolist() == [0, 0]
    assert last["gap"].isna().all()
    assert found["gap"].iloc[:-2].tolist() == pytest.approx([0, 0] if groups is None else [])


@pytest.mark.parametrize("seed", range(6))
def test_an_independence_against_enumeration(seed):
    circuit = random_circuit(seed, sizes=[2, 3, 2], gaps=seed % 2 == 1)
    table, (a, b, z) = joint(circuit).reshape(2, 3, 2), circuit.variables
    found = wb.gaps(circuit, f"{a.name} _|_ {b.name} | {z.name}")
    assert len(found) == 12
    assert found["gap"].dropna().round(6).is_monotonic_decreasing
    for i, j, k in np.ndindex(2, 3, 2):
        one, group, context = f"{a.name}={a.values[i]}", f"{b.name}={b.values[j]}", f"{z.name}={z.values[k]}"
        size = table[:, j, k].sum()
        with np.errstate(invalid="ignore"):
            left, right = table[i, j, k] / size, table[i, :, k].sum() / table[:, :, k].sum()
        row = found.loc[f"P({one} | {group}, {context}) = P({one} | {context})"]
        assert row["condition"] == f"{group}, {context}"
        assert row.iloc[1:].tolist() == pytest.approx([size, left, right, abs(left - right)], nan_ok=True)


@pytest.mark.parametrize(
    ("text", "equations"),
    [
        ("P(admit | gender=Male, dept) = P(admit | gender=Female, dept)", 12),
        ("P(admit=Admitted | gender=Female) >= 0.8 * P(admit=Admitted | gender=Male)", 1),
        ("P(admit=Admitted | dept) <= 0.5", 6),
        ("P(admit=Admitted) <= 0.9", 1),
        ("abs(P(admit | gender=Male) - P(admit | gender=Female)) <= 0.05", 2),
        ("P(admit | do(dept)) = P(admit) with parents(dept) = gender", 12),
        ("P(admit=Admitted | dept=F or dept=A) = 1", 1),
        ("always dept=F -> admit=Admitted", 1),
    ],
)
def test_the_worst_gap_of_a_comparison_is_its_violation(text, equations):
    circuit = wb.full_table(wb.dataset("berkeley"))
    found = wb.gaps(circuit, text)
    assert len(found) == len(set(found.index)) == equations
    assert found["gap"].iloc[0] == pytest.approx(wb.violation(circuit, text))
    for equation, gap in found["gap"].items():
        clause = " with parents(dept) = gender" if "do(" in text else ""
        assert wb.violation(circuit, equation + clause) == pytest.approx(gap)


def test_rest_lists_each_state():
    circuit = wb.full_table(wb.dataset("berkeley"))
    text = "P(rest | do(gender=Male)) = P(rest | do(gender=Female)) with parents(gender) = none"
    found = wb.gaps(circuit, text)
    assert len(found) == len(all_rows(circuit)) // 2
    assert found["gap"].sum() / 2 == pytest.approx(wb.violation(circuit, text))


def test_rest_beyond_the_limit_lists_a_sample_and_says_so():
    circuit = wb.factorised(wb.Vtree.balanced([f"x{k}" for k in range(20)]))
    with pytest.warns(wb.WorkbenchWarning, match="sample"):
        found = wb.gaps(circuit, "P(rest | x0=0) = P(rest | x0=1)")
    assert 4000 < len(found) == len(set(found.index)) <= 4096


def test_braces_in_names_and_values_stay_text():
    circuit, _ = counted(["{0}", "g"], {(0, "{x}"): 1, (1, "{x}"): 2, (1, "b"): 1})
    assert 'P("{0}"=1 | g="{x}") = P("{0}"=1)' in wb.gaps(circuit, '"{0}" _|_ g').index
    assert 'g="{x}"' in wb.gaps(circuit, 'P("{0}" | g="{x}") = P("{0}")')["condition"].tolist()


def hidden_groups(circuit, table, constraint, **options):
    *_, last = wb.train(circuit, table, constraints=[constraint], smoothing=0, **options)
    return [note for note in last.outcome.notes if note.kind == "hidden group"]


@pytest.mark.parametrize("method", ["lagrangian", "projected", "rebuild", "penalty"])
@pytest.mark.parametrize("text", ["y _|_ g", "g _|_ y"])
def test_a_run_warns_of_a_small_group_that_a_penalty_leaves_behind(small_group, method, text):
    (note,) = hidden_groups(*small_group, wb.Constraint(text, weight=1), method=method)
    assert "g=few" in note
    assert len(hidden_groups(*small_group, text, method=method)) == (method == "penalty")


def test_a_run_warns_of_an_empty_group(no_positives):
    (note,) = hidden_groups(*no_positives, wb.equal_opportunity("d", "g", truth="y"))
    assert "empty group: g=b, y=1" in note
