import numpy as np
import pandas as pd
import pytest

import workbench as wb

SHUFFLES = {
    "pandas": lambda table, seed: table.sample(frac=1, random_state=seed),
    "generator": lambda table, seed: table.take(np.random.default_rng(seed).permutation(len(table))),
    "keys": lambda table, seed: table.take(np.random.default_rng(seed).random(len(table)).argsort().argsort()),
}
RARE = pd.DataFrame({"pet": ["cat", "dog"] * 19 + ["eel", None], "legs": [9] + [2, 3, 4] * 13, "kg": np.arange(40) / 7})


@pytest.mark.parametrize("shuffle", SHUFFLES.values(), ids=SHUFFLES)
@pytest.mark.parametrize("seed", [0, 1, 42])
def test_a_shuffle_with_the_same_seed_is_not_undone(shuffle, seed):
    table = shuffle(pd.DataFrame({"first": np.arange(5000) < 1000}), seed)
    # Four standard errors.
    assert wb.hold_out(table, 0.2, seed=seed)[1]["first"].mean() == pytest.approx(0.2, abs=0.045)


def test_the_stream_is_fixed_since_saved_workbenches_depend_on_it():
    keys = np.random.PCG64(np.random.SeedSequence(3, spawn_key=[0x68656C64])).random_raw(40)
    assert list(wb.hold_out(RARE, 0.25, seed=3)[1].index) == sorted(keys.argsort()[:10])


@pytest.mark.parametrize("seed", range(20))
def test_each_stratum_gives_its_share_to_within_a_row(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"a": random.choice(["x", "y", None], 97, p=[0.8, 0.15, 0.05]), "b": random.poisson(2, 97)})
    count = round(97 * (share := random.uniform(0.05, 0.95)))
    for names in (["a"], ["a", "b"]):
        train, valid = wb.hold_out(table, share, seed=seed, stratify=names)
        pd.testing.assert_frame_equal(pd.concat([train, valid]).sort_index(), table)
        groups = table.assign(held=table.index.isin(valid.index)).groupby(names, dropna=False)["held"]
        assert len(valid) == count
        assert (abs(groups.sum() - groups.size() * count / 97) < 1).all()


def test_strata_by_name_or_by_labels():
    expected = wb.hold_out(RARE, 0.5, stratify="legs")[1]
    for labels in (RARE["legs"], RARE[["legs"]], RARE["legs"].to_numpy(), list(RARE["legs"].astype(str))):
        assert wb.hold_out(RARE, 0.5, stratify=labels)[1].equals(expected)
    for wrong, message in (("leg", "Did you mean 'legs'"), ([1, 2], "each of the 40 rows"), (True, "column's name")):
        with pytest.raises(wb.WorkbenchError, match=message):
            wb.hold_out(RARE, 0.5, stratify=wrong)


@pytest.mark.parametrize("seed", range(4))
def test_a_model_of_either_part_scores_the_other(seed):
    first, rest = (part.drop(columns="kg") for part in wb.hold_out(RARE, 0.5, seed=seed))
    second, third = wb.hold_out(rest.reset_index(drop=True), 0.5, seed=seed)
    whole = RARE[["pet", "legs"]]
    for part in (first, second, third):
        assert part.dtypes.equals(whole.dtypes)
        assert np.isfinite(wb.learn_chow_liu(part).circuit.log_prob(whole)).all()
        assert wb.learn_chow_liu(part, valid=second).circuit.variables == wb.full_table(whole).variables
        assert list(wb.one_hot(part)) == list(wb.one_hot(whole))


def test_binning_a_part_keeps_the_other_columns_values_and_recoding_leaves_none_behind():
    for part in wb.hold_out(RARE, 0.5):
        binned = wb.Discretiser(columns=["kg"]).fit_transform(part)
        assert wb.full_table(binned).variables[1].values == (2, 3, 4, 9)
        assert wb.full_table(part[["legs"]].clip(upper=3)).variables[0].values == (2, 3)


def test_unknown_values_are_refused_or_summed_out_and_counted():
    circuit = wb.full_table(pd.DataFrame({"pet": ["cat", "cat", "cat", "dog"], "old": [0, 0, 1, 1]}))
    rows = pd.DataFrame({"pet": ["eel", "eel", "cat", None], "old": [1, 7, 0, 1]})
    with pytest.raises(wb.WorkbenchError, match=r"'eel'.*unknown=\"missing\""):
        circuit.log_prob(rows)
    with pytest.raises(wb.WorkbenchError, match="choose one of error, missing"):
        circuit.log_prob(rows, unknown="skip")
    with pytest.warns(wb.WorkbenchWarning, match="^3 cells in 2 rows.*'eel' in 'pet'; 7 in 'old'") as said:
        assert np.exp(circuit.log_prob(rows, unknown="missing")) == pytest.approx([0.5, 1, 0.5, 0.5])
    assert len(said) == 1
    with pytest.warns(wb.WorkbenchWarning, match="^1 cell in 1 row "):
        assert circuit.to_torch().log_prob(rows[:1], unknown="missing").exp().item() == pytest.approx(0.5)
