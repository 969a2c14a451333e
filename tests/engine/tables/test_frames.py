import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import workbench as wb

pytestmark = pytest.mark.filterwarnings("error::workbench.WorkbenchWarning")

COUNTED = pd.DataFrame({"A": [0, 0, 1, 1], "B": [0, 1, 0, 1], "n": [40, 10, 20, 30]})
PEOPLE = pd.DataFrame({"height": np.arange(60) / 10, "team": list("ab") * 30, "age": np.arange(60.0) * 7 % 11})
TALL = np.arange(60) >= 30
KINDS = {
    "polars": pl.from_pandas,
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow": pa.Table.from_pandas,
    "batch": pa.RecordBatch.from_pandas,
}
each_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


@each_kind
def test_other_frames_are_matched_by_name(kind, tmp_path):
    wb.save(kind(COUNTED), tmp_path / "rows.csv")
    assert wb.read_table(tmp_path / "rows.csv").to_dict() == COUNTED.to_dict()
    circuit, turned = wb.full_table(kind(COUNTED), weights="n"), kind(COUNTED[["n", "B", "A"]])
    shares = COUNTED["n"].to_numpy() / 100
    assert np.exp(circuit.log_prob(turned)) == pytest.approx(shares)
    options = {"valid": turned, "weights": "n", "smoothing": 1e-9}
    for run in (wb.fit(circuit, turned, progress=False, **options), wb.learn_chow_liu(turned, **options)):
        assert run.valid_log_likelihood == pytest.approx(shares @ np.log(shares))
    assert list(wb.hold_out(turned, 0.5, stratify="A")[0]) == ["n", "B", "A"]
    assert len(wb.prepare(turned, [wb.Column("n", "counts")])) == 100


@each_kind
def test_estimators_take_other_frames_by_name(kind):
    turned = kind(PEOPLE.iloc[:, ::-1])
    classifier = wb.CircuitClassifier(learner="naive-bayes").fit(kind(PEOPLE), pl.Series("tall", TALL))
    assert (classifier.target_, list(classifier.feature_names_in_)) == ("tall", list(PEOPLE))
    assert (classifier.predict(turned) == TALL).all()
    assert wb.Discretiser().fit(kind(PEOPLE)).transform(turned).equals(wb.Discretiser().fit_transform(PEOPLE))


def test_polars_keeps_its_gaps_and_categories_and_may_have_no_names():
    table = pl.DataFrame({"size": pl.Series(["L", None], dtype=pl.Enum(["S", "M", "L"])), "on": [None, True]})
    assert [variable.values for variable in wb.full_table(table).variables] == [("S", "M", "L"), (0, 1)]
    unnamed = pl.DataFrame(np.array([[0, 1]] * 3))
    assert np.exp(wb.full_table(COUNTED, weights="n").log_prob(unnamed)) == pytest.approx(0.1)


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float32[pyarrow]", "float16", "category"])
def test_narrow_floats_are_the_numbers_that_they_print_as(dtype):
    doubles = pd.DataFrame({"dose": [0.1, 0.1, 0.7, 2.0]})
    narrow = doubles.astype("float32" if dtype == "category" else float).astype(dtype)
    circuit = wb.full_table(narrow)
    assert circuit.variables[0].values == (0.1, 0.7, 2)
    assert circuit.prob("dose=0.1") == circuit.prob({"dose": np.float32(0.1)}) == pytest.approx(0.5)
    assert np.exp(wb.full_table(doubles).log_prob(narrow)) == pytest.approx([0.5, 0.5, 0.25, 0.25])
    assert wb.prepare(narrow, [wb.Column("dose", cuts=[0.1])])["dose"].cat.codes.tolist() == [0, 0, 1, 1]
    assert wb.prepare(narrow, [wb.Column("dose", relabel=[(0.1, None)])])["dose"].count() == 2


def test_a_float32_finds_the_one_value_that_rounds_to_it():
    dose = wb.Variable("dose", [1 / 3, float(np.float32(0.1)), 0.7, 0.9 + 1e-12, 0.9 - 1e-12, 2**24 + 1])
    assert [dose.code(value) for value in (np.float32(1 / 3), np.float32(0.1), float(np.float32(0.7)))] == [0, 1, 2]
    for other in (0.9, 0.7000000001, np.float32(2**24), 1e300):
        with pytest.raises(wb.WorkbenchError, match="has no value"):
            dose.code(other)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("check", ["transform", "transform_pandas", "transform_polars"])
def test_the_discretiser_passes_the_checks_of_set_output(check):
    getattr(estimator_checks, f"check_set_output_{check}")("Discretiser", wb.Discretiser())


@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_set_output_keeps_each_name_on_its_column(output):
    cutter = wb.Discretiser(drop_uncut=True).set_output(transform=output).fit(PEOPLE, TALL)
    for rows in (PEOPLE.assign(extra=1).iloc[:, ::-1], PEOPLE.to_numpy()):
        binned = cutter.transform(rows)
        assert (list(binned.columns), binned["height"][0], binned["team"][0]) == (["height", "team"], "up to 2.95", "a")


@pytest.mark.filterwarnings("error")
def test_a_pipeline_takes_arrays_after_frames_and_frames_after_arrays():
    numbers = PEOPLE[["height", "age"]]
    for fitted_on, asked in ((PEOPLE, PEOPLE.to_numpy()), (numbers, numbers.to_numpy()), (numbers.to_numpy(), numbers)):
        pipeline = make_pipeline(wb.Discretiser(), wb.CircuitClassifier(learner="naive-bayes")).fit(fitted_on, TALL)
        assert (pipeline.predict(asked) == TALL).all()
