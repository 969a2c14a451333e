import re
from collections import Counter

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream

import workbench as wb
from workbench import cli
from workbench.papers import jobs, protocols
from workbench.papers.contestants import CONTESTANTS, fold_results, paper_size, score
from workbench.papers.data_folder import DataFolder
from workbench.papers.names import DEFAULT_EXHIBITS

SMALL = {"only": "bias-table-2", "datasets": "corral", "progress": False}


def test_the_quick_pass_makes_everything(tmp_path, capsys):
    cli.main(["reproduce", "--quick", "--out", str(tmp_path)])
    assert "report.html" in capsys.readouterr().out
    for name in DEFAULT_EXHIBITS:
        kinds = ["svg", "pdf", "png"] if "figure" in name else ["csv", "tex"]
        for stem in ["bias-claims", "constraints-claims"] if name == "claims" else [name]:
            assert all((tmp_path / f"{stem}.{kind}").stat().st_size > 100 for kind in kinds), stem
    folds = pd.read_csv(tmp_path / "folds.csv")
    assert Counter(zip(folds["protocol"], folds["method"], strict=True)) == {
        (p, m): 15 for p in ("paper", "strict") for m in CONTESTANTS
    }
    assert folds["accuracy"].between(50, 100).all()
    assert (folds["size"] > 0).all()
    assert pd.read_csv(tmp_path / "constraints-section-5.csv")["equal"].tolist() == ["yes"] * 4
    claims = pd.read_csv(tmp_path / "constraints-claims.csv").set_index("where")["held"]
    assert claims[["Theorem 4.1", "Theorem 4.5", "Section 4.2"]].tolist() == ["in part", "yes", "no"]
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert set(re.findall(r'(?:src|href)="(\w+)', report)) == {"data"}
    assert "99.4 ± 1.4 (39)" in report
    assert "partial run" in report
    claims = pd.read_csv(tmp_path / "bias-claims.csv")
    assert set(claims.loc[claims["where"].str.contains(","), "held"]) == {"not settled"}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    return folder, wb.reproduce(folder, jobs=1, **SMALL).tables["folds"]


def test_it_resumes_and_reuses_only_the_same_work(first, monkeypatch):
    (folder, folds), computed, compute = first, [], jobs._computed
    kept = sorted((folder / "runs").iterdir())
    kept[0].unlink()
    kept[1].write_text("[{")

    def counted(key, job):
        computed.append(key)
        if len(computed) > 2:
            raise KeyboardInterrupt
        return compute(key, job)

    monkeypatch.setattr(jobs, "_computed", counted)
    pd.testing.assert_frame_equal(wb.reproduce(folder, jobs=1, **SMALL).tables["folds"], folds)
    assert sorted(computed) == [path.stem for path in kept[:2]]
    wb.save(wb.dataset("corral")[1:], folder / "corral.csv")
    for change in ({"seed": 1}, {"data": folder}):
        with pytest.raises(KeyboardInterrupt):
            wb.reproduce(folder, jobs=1, **SMALL, **change)
    monkeypatch.setattr(jobs, "_code_fingerprint", lambda: "other code")
    with pytest.raises(KeyboardInterrupt):
        wb.reproduce(folder, jobs=1, **SMALL)


def test_a_run_with_other_options_keeps_the_earlier_results(tmp_path):
    def run(only, **options):
        return wb.reproduce(tmp_path, only=f"constraints-figure-{only}", **options)

    (tmp_path / "mine.csv").write_text("a")
    report = run(1).report.read_bytes()
    assert not run(1).notes
    assert "earlier" in run(3).notes[0]
    assert (tmp_path / "earlier/1/report.html").read_bytes() == report
    assert (tmp_path / "constraints-figure-1.svg").exists()
    run(3, seed=1)
    assert {path.stem for path in tmp_path.glob("*.*")} == {"mine", "report", "constraints-figure-3"}
    assert (tmp_path / "earlier/2/constraints-figure-1.svg").exists()


def test_a_column_called_class_is_the_class_wherever_it_stands(tmp_path):
    iris = wb.dataset("iris")
    wb.save(iris[["class", *iris.columns[:-1]]], tmp_path / "flowers.csv")
    assert list(DataFolder(tmp_path).benchmark("flowers")) == list(iris)


def test_one_run_on_chess_serves_the_curves_and_the_table(tmp_path, monkeypatch):
    options = {"datasets": "chess", "data": tmp_path, "jobs": 1, "progress": False}
    wb.save(wb.dataset("corral"), tmp_path / "chess.csv")
    curves = wb.reproduce(tmp_path / "out", only="bias-figure-3", **options).tables["curves"]
    assert curves.notna().all(axis=None)
    monkeypatch.delattr(jobs, "_computed")
    folds = wb.reproduce(tmp_path / "out", only="bias-table-2", **options).tables["folds"]
    alone = pd.DataFrame(fold_results(DataFolder(tmp_path).benchmark("chess"), protocol="paper", fold=0, seed=0))
    pd.testing.assert_frame_equal(folds.drop(columns=["protocol", "dataset"])[: len(alone)], alone)


def test_each_fold_loses_its_own_features():
    folds = [protocols.make_fold(wb.dataset("corral"), "strict", number) for number in range(5)]
    assert len({str(fold.failures(fold.binary, 0)) for fold in folds}) == 5


def test_the_same_call_spreads_over_a_dask_cluster_and_gives_the_same_numbers(first, tmp_path):
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with (
        LocalCluster(**options) as cluster,
        Client(cluster),
        joblib.parallel_config("dask"),
        get_task_stream() as tasks,
    ):
        found = wb.reproduce(tmp_path, **SMALL).tables["folds"]
    assert len({task["worker"] for task in tasks.data}) == 2
    pd.testing.assert_frame_equal(found, first[1])


def test_only_the_papers_protocol_lets_test_rows_into_the_cuts():
    table = wb.dataset("iris")
    for protocol, leaks in (("paper", True), ("strict", False)):
        fold = protocols.make_fold(table, protocol, 0)
        assert sorted([*fold.train, *fold.valid, *fold.test]) == list(range(150))
        assert (len(fold.train), len(fold.valid), len(fold.test)) == (105, 15, 30)
        changed = table.copy()
        changed.iloc[fold.test, :4] += 50
        assert (list(protocols.make_fold(changed, protocol, 0).binary) != list(fold.binary)) == leaks
        whole = [set(lost) in map(set, fold.groups.values()) for lost in fold.failures(fold.binary, 0)]
        assert all(whole) != leaks


def test_the_strict_baselines_match_the_reference(data):
    table, reference = wb.read_table(data / "uci/heart.csv"), pd.read_csv(data / "uci/baselines.csv", index_col=0)
    found = np.mean([score(protocols.make_fold(table, "strict", fold), "logreg")["accuracy"] for fold in range(5)])
    assert found == pytest.approx(reference.loc["heart", "logreg"], abs=0.01)
    assert paper_size(wb.learn_naive_bayes(wb.dataset("corral"), target="class").circuit) == 26


def test_the_experiment_on_berkeley(tmp_path):
    made = wb.reproduce(tmp_path, only="experiment", quick=True, progress=False)
    results = made.tables["experiment-methods"].set_index("method")
    assert len(results) == 2 * 7 * 5
    assert (results.loc["none", "violation"] > 1e-3).all()
    assert (results.loc["rebuild", "violation"] < 1e-8).all()
    # On the same rows, giving up a state can only leave more for the others.
    logic = results[results["kind"] == "logic"]
    assert (logic.loc["lagrangian", "ruled_out"] > 0).all()
    assert (logic.loc["lagrangian", "held_out"].to_numpy() > logic.loc["none", "held_out"].to_numpy()).all()
    assert set(made.figures) == {"experiment-methods", "experiment-scarcity"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "figure-9"], "bias-figure"),
        (["--dataset", "irs"], "Did you mean 'iris'"),
        (["--data", "nowhere"], "no folder"),
        (["--only", "bias-figure-3", "--dataset", "iris"], "about chess"),
        (["--only", "experiment", "--dataset", "iris"], "berkeley"),
        (["--only", "experiment", "claims", "--dataset", "asia"], "need a benchmark"),
    ],
)
def test_mistakes_are_named_before_any_work(tmp_path, arguments, message):
    with pytest.raises(SystemExit, match=message):
        cli.main(["reproduce", "--out", str(tmp_path / "out"), *arguments])
    assert not (tmp_path / "out").exists()
