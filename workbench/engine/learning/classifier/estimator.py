"""`CircuitClassifier`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from workbench.engine.arrays import Floats, Ints, log_sum_exp
from workbench.engine.circuits.circuit import Circuit, Variable, variables
from workbench.engine.constraints.constraint import Constraints, as_constraints
from workbench.engine.errors import WorkbenchError, check_choice, listing, warn
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.learning.bayes_nets import learn_naive_bayes, learn_tan
from workbench.engine.learning.classifier.constrained import named_in, nearest_under
from workbench.engine.learning.classifier.features import Feature, feature_of
from workbench.engine.learning.classifier.mixture import learn_class_mixture
from workbench.engine.learning.psdd.learner import learn_psdd
from workbench.engine.tables.discretiser import UnfittedError
from workbench.engine.tables.encoding import Table, as_frame, encode
from workbench.engine.tables.frames import in_pandas
from workbench.engine.tables.one_hot import chosen_columns, one_hot
from workbench.engine.tables.rows import Rows, split_weights
from workbench.engine.tables.values import plain

LEARNERS = ("default", "d-learnpsdd", "learnpsdd", "naive-bayes", "tan")


class CircuitClassifier(ClassifierMixin, BaseEstimator):
    """Classifies with one joint circuit over the features and the class, so missing features are summed out exactly.

    Columns may hold numbers, text, dates and gaps. `learner` is "default", "d-learnpsdd" or "learnpsdd" as published,
    "naive-bayes" or "tan". `constraints` are made to hold in the circuit; they call the class by the name of `y`, or
    `class` if it has none. After `fit` there are `circuit_`, `classes_` and `target_`, the class's name.
    """

    circuit_: Circuit

    def __init__(self, *, learner: str = "default", constraints: Constraints = (), random_state: Any = 0) -> None:
        self.learner = learner
        self.constraints = constraints
        self.random_state = random_state

    def fit(self, X: Table, y: Any, sample_weight: Any = None) -> "CircuitClassifier":
        """Learn a circuit from the features `X` and the classes `y`."""
        check_choice("learner", self.learner, LEARNERS)
        constraints = as_constraints(() if self.constraints is None else self.constraints)
        frame = self._frame(X, fitting=True)
        classes, labels = _classes(y, len(frame))
        weights = split_weights(frame, sample_weight)[1]
        frame, labels, weights = frame[weights > 0], labels[weights > 0], weights[weights > 0]
        with _as_workbench_errors():
            seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        # A failed fit must not leave the last circuit behind new columns.
        if self.__sklearn_is_fitted__():
            del self.circuit_
        self.classes_, self.target_ = classes, _class_name(y, frame)
        cut_by = None if self.learner == "default" else labels
        self._features = {name: feature_of(frame[name], weights, cut_by) for name in frame.columns}
        self._features[self.target_] = Feature(tuple(map(plain, classes.astype(object))))
        domains = {name: feature.values for name, feature in self._features.items()}
        # A column that a constraint names must stay one variable.
        whole = named_in(constraints, domains)
        wide = [name for name, values in domains.items() if len(values) > 2 and name not in whole]
        self._one_hot = wide if self.learner.endswith("learnpsdd") else []
        circuit = self._learn(self._prepared(frame, labels), weights, seed)
        self.circuit_ = nearest_under(circuit, constraints, seed) if constraints else circuit
        return self

    def prepare(self, X: Table, y: Any = None) -> pd.DataFrame:
        """Rows as `circuit_` knows them, with numbers in their bins. Without `y`, the class is missing."""
        frame = self._frame(X, fitting=False)
        labels = np.full(len(frame), -1) if y is None else pd.Index(self.classes_).get_indexer(np.ravel(y))
        if y is not None and (len(labels) != len(frame) or (labels < 0).any()):
            raise WorkbenchError(f"Give y one of the classes {listing(self.classes_)} for each of the rows.")
        return self._prepared(frame, labels)

    def predict_log_proba(self, X: Table) -> Floats:
        """The logarithm of `predict_proba`."""
        table = self.prepare(X)
        joint = self._joint(table)
        if (impossible := np.isneginf(joint).all(axis=1)).any():
            warn(f"{impossible.sum():,} rows break a constraint whatever their class. They get the classes' priors.")
            joint[impossible] = self._joint(pd.DataFrame(np.nan, [0], table.columns))
        return joint - log_sum_exp(joint)[:, None]

    def predict_proba(self, X: Table) -> Floats:
        """P(class | row), with a column for each of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Table) -> np.ndarray:
        """The most probable class of each row."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def parity(self, X: Table, group: str, *, positive: Any = None) -> pd.DataFrame:
        """How often each group gets the class `positive`, by default the last class, in three senses.

        `distribution` is P(class | group) in the circuit, which is what a constraint controls. `mean_probability`
        and `predicted` are over the rows of X. Parity in the first does not imply parity in the others.
        Rows whose group is blank, or was not seen in training, come last under NaN. They have no `distribution`.
        """
        frame = self._frame(X, fitting=False)
        [group] = chosen_columns(frame, [group])
        classes = Variable(self.target_, self._features[self.target_].values)
        label = len(classes.values) - 1 if positive is None else classes.code(positive)
        feature, chances = self._features[group], self.predict_proba(frame)
        rows = pd.DataFrame({"mean_probability": chances[:, label], "predicted": chances.argmax(axis=1) == label})
        groups = rows.groupby(feature.categories(frame[group]), observed=True, dropna=False)
        report = groups.mean().rename_axis(group)
        event, members = self._states(self.target_)[label], dict(zip(feature.values, self._states(group), strict=True))
        circuit, givens = self.circuit_, map(members.get, report.index)
        rates = [circuit.prob(event, given=given) if given and circuit.prob(given) else np.nan for given in givens]
        report.insert(0, "distribution", rates)
        report.insert(0, "rows", groups.size())
        return report

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "circuit_")

    def _frame(self, X: Table, *, fitting: bool) -> pd.DataFrame:
        """A DataFrame is matched by its column names, in any order, and an array by position."""
        if not (fitting or self.__sklearn_is_fitted__()):
            raise UnfittedError("This CircuitClassifier is not fitted yet. Call fit first.")
        names = None if fitting else list(self._features)[:-1]
        if isinstance(X, str) or hasattr(X, "__fspath__"):
            as_frame(X)
        if not isinstance(X := in_pandas(X), pd.DataFrame):
            # NumPy would turn a list's numbers into text if there were any text beside them.
            cells = np.array(X, object) if isinstance(X, list) else X
            with _as_workbench_errors():
                X = validate_data(self, cells, reset=fitting, dtype=None, ensure_all_finite=False)
            return as_frame(X, names)
        frame = as_frame(X, names)
        if names is not None:
            return frame[chosen_columns(frame, names)]
        if frame.shape[1] == 0:
            raise WorkbenchError("The table has no feature columns. Give it at least one.")
        is_named = all(isinstance(column, str) for column in X.columns)
        validate_data(self, frame if is_named else frame.to_numpy(), skip_check_array=True)
        return frame

    def _prepared(self, frame: pd.DataFrame, labels: Ints) -> pd.DataFrame:
        columns = {name: self._features[name].categories(frame[name]) for name in frame.columns}
        columns[self.target_] = pd.Categorical.from_codes(labels, pd.Index(self._features[self.target_].values))
        table = pd.DataFrame(columns, index=frame.index)
        return one_hot(table, columns=self._one_hot) if self._one_hot else table

    def _states(self, name: str) -> list[dict[str, Any]]:
        """Each value of a column, in terms of the circuit's variables."""
        values = self._features[name].values
        table = pd.DataFrame({name: pd.Categorical(values, values)})
        return (one_hot(table) if name in self._one_hot else table).to_dict("records")

    def _joint(self, table: pd.DataFrame) -> Floats:
        """log P(row, class), with a column for each class."""
        circuit = self.circuit_
        codes, plan, columns = encode(table, circuit.vocabulary.domains), plan_for(circuit.structure), []
        for state in self._states(self.target_):
            for name, value in state.items():
                position = circuit.vocabulary.position(name)
                codes[:, position] = circuit.variables[position].code(value)
            columns.append(batches.log_probs(plan, circuit.weights, codes))
        return np.column_stack(columns)

    def _learn(self, table: pd.DataFrame, weights: Floats, seed: int) -> Circuit:
        if self.learner == "default":
            domains = {name: feature.values for name, feature in self._features.items()}
            positions = [feature.positions for feature in self._features.values()][:-1]
            rows = Rows.from_table(table, domains, weights)
            return learn_class_mixture(rows, variables(domains), positions, np.random.default_rng(seed))
        given: dict[str, Any] = {"target": list(self._states(self.target_)[0]), "weights": weights}
        if self.learner in ("naive-bayes", "tan"):
            return (learn_tan if self.learner == "tan" else learn_naive_bayes)(table, **given).circuit
        given |= {"algorithm": "published", "discriminative": self.learner == "d-learnpsdd", "seed": seed}
        return learn_psdd(table, **given, progress=False).circuit


@contextmanager
def _as_workbench_errors() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise WorkbenchError(str(error)) from None


def _classes(y: Any, rows: int) -> tuple[np.ndarray, Ints]:
    if y is None:
        raise WorkbenchError("CircuitClassifier requires y to be passed, but the target y is None.")
    with _as_workbench_errors():
        labels = column_or_1d(y, warn=True)
    if len(labels) != rows:
        raise WorkbenchError(f"X has {rows:,} rows and y has {len(labels):,}. Give one class for each row.")
    if (gaps := pd.isna(labels)).any() or (labels.dtype.kind == "f" and np.isinf(labels).any()):
        raise WorkbenchError(f"Input y contains NaN or infinity, first in row {gaps.argmax() + 1}. Drop those rows.")
    if labels.dtype == object and len({isinstance(label, str) for label in labels}) > 1:
        raise WorkbenchError("The classes are a mixture of text and numbers. Make them all one or the other.")
    with _as_workbench_errors():
        check_classification_targets(labels)
    return np.unique(labels, return_inverse=True)


def _class_name(y: Any, frame: pd.DataFrame) -> str:
    y = in_pandas(y)
    name = y.columns[0] if isinstance(y, pd.DataFrame) else getattr(y, "name", None)
    name = name if isinstance(name, str) and name else "class"
    while name in frame.columns:
        name += "_"
    return name
