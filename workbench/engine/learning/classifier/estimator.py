"""`CircuitClassifier`."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from workbench.engine.arrays import Floats, Ints, log_sum_exp
from workbench.engine.circuits.circuit import Circuit, Variable, variables
from workbench.engine.constraints.constraint import Constraint, Constraints, as_constraints
from workbench.engine.errors import WorkbenchError, check_choice, collected_warnings, listing, warn
from workbench.engine.kernels import batches
from workbench.engine.kernels.plan import plan_for
from workbench.engine.learning.bayes_nets import learn_naive_bayes, learn_tan
from workbench.engine.learning.classifier.audit import CRITERIA, Audit, Cases
from workbench.engine.learning.classifier.calibration import folds_of
from workbench.engine.learning.classifier.constrained import nearest_under, planned
from workbench.engine.learning.classifier.decisions import (
    DecisionRule,
    Scored,
    check_decidable,
    drawn,
    fit_rule,
    names_in,
)
from workbench.engine.learning.classifier.explanation import as_table, explanation
from workbench.engine.learning.classifier.features import Feature, feature_of
from workbench.engine.learning.classifier.mixture import learn_class_mixture
from workbench.engine.learning.classifier.tradeoff import Trial, likeliest
from workbench.engine.learning.classifier.trends import with_leanings
from workbench.engine.learning.psdd.learner import learn_psdd
from workbench.engine.tables.discretiser import UnfittedError
from workbench.engine.tables.encoding import Table, as_frame, encode
from workbench.engine.tables.frames import in_pandas
from workbench.engine.tables.one_hot import chosen_columns, one_hot
from workbench.engine.tables.rows import Rows, split_weights

LEARNERS = ("default", "d-learnpsdd", "learnpsdd", "naive-bayes", "tan")
_DECISION = "decision"


class CircuitClassifier(ClassifierMixin, BaseEstimator):
    """Classifies with one joint circuit over the features and the class, so missing features are summed out exactly.

    Columns may hold numbers, text, dates and gaps. `learner` is "default", "d-learnpsdd" or "learnpsdd" as published,
    "naive-bayes" or "tan". `constraints` call the class by the name of `y`, or `class` if it has none, and are made to
    hold in the circuit. Those that name `decision`, or the `decision_name` given instead, bind what `predict` returns,
    unless a column has that name. After `fit` there are `circuit_`, `classes_` and `target_`, the class's name.
    """

    circuit_: Circuit
    # Older pickles have none of these.
    decision_name = _DECISION
    _rule: DecisionRule | None = None
    _seed = 0

    def __init__(
        self,
        *,
        learner: str = "default",
        constraints: Constraints = (),
        random_state: Any = 0,
        decision_name: str = _DECISION,
    ) -> None:
        self.learner = learner
        self.constraints = constraints
        self.random_state = random_state
        self.decision_name = decision_name

    def fit(self, X: Table, y: Any, sample_weight: Any = None) -> "CircuitClassifier":
        """Learn a circuit from the features `X` and the classes `y`, and a rule for any constraints on decisions."""
        check_choice("learner", self.learner, LEARNERS)
        constraints = as_constraints(self.constraints)
        frame = self._frame(X, fitting=True)
        classes, labels = _classes(y, len(frame))
        frame, labels, weights = _weighted(frame, labels, sample_weight)
        with _as_workbench_errors():
            self._seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        # A failed fit must not leave the last circuit behind new columns.
        if self.__sklearn_is_fitted__():
            del self.circuit_
        self.classes_, self.target_, self._rule = classes, _class_name(y, frame), None
        on_class, on_decision = self._parted(constraints, frame)
        if on_decision:
            even = np.zeros((len(frame), len(classes)))
            check_decidable(self._as_scored(frame, labels, weights, even, even), on_decision)
        self._fit_scorer(frame, labels, weights, on_class, {})
        if on_decision:
            try:
                self._rule = fit_rule(self._scored(frame, labels, weights), on_decision)
            except BaseException:
                del self.circuit_
                raise
        return self

    def refit_decisions(
        self, X: Table, y: Any, alternatives: Iterable[Constraints], sample_weight: Any = None
    ) -> list["CircuitClassifier"]:
        """A copy for each of some `alternatives` to the constraints on decisions. Give it the rows that `fit` had.

        The copies share `circuit_`, so this is much quicker than fitting each.
        """
        frame = self._frame(X, fitting=False)
        scored = self._scored(*_weighted(frame, self._labels(y, len(frame)), sample_weight))
        kept, copies = self._parted(as_constraints(self.constraints), frame)[0], []
        for alternative in [alternatives] if isinstance(alternatives, str | Constraint) else alternatives:
            others, on_decision = self._parted(as_constraints(alternative), frame)
            if others:
                raise WorkbenchError(f"{others[0].text!r} is not about decisions, so it needs a new fit.")
            copies.append(copy.copy(self).set_params(constraints=[*kept, *on_decision]))
            copies[-1]._rule = fit_rule(scored, on_decision) if on_decision else None
        return copies

    def prepare(self, X: Table, y: Any = None) -> pd.DataFrame:
        """Rows as `circuit_` knows them, with numbers in their bins. Without `y`, the class is missing."""
        frame = self._frame(X, fitting=False)
        return self._prepared(frame, np.full(len(frame), -1) if y is None else self._labels(y, len(frame)))

    def predict_log_proba(self, X: Table) -> Floats:
        """The logarithm of `predict_proba`."""
        return self._log_probs(self._frame(X, fitting=False))

    def predict_proba(self, X: Table) -> Floats:
        """P(class | row), with a column for each of `classes_`. Constraints on decisions do not change it."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Table) -> np.ndarray:
        """The most probable class of each row or, under constraints on decisions, what their rule decides."""
        frame = self._frame(X, fitting=False)
        decided = self._decided(frame, self._log_probs(frame))
        return self.classes_[decided]

    def decision_probabilities(self, X: Table) -> Floats:
        """The chance that `predict` gives a row each of `classes_`. It is 0 or 1 unless the decision is randomised."""
        frame = self._frame(X, fitting=False)
        log_probs = self._log_probs(frame)
        return likeliest(log_probs) if self._rule is None else self._rule.chances(frame, log_probs)

    def explain(self, row: Any, *, positive: Any = None) -> pd.DataFrame:
        """How the odds of the class `positive`, by default the most probable, move when each feature is summed out.

        `row` is a Series, a dict, a list or a table of one row. Each feature gets its `value`, the class's
        `probability` given the row, the `probability_without` that feature, and the `log_odds_change` from knowing it.
        The largest change comes first. `plot` draws it.
        """
        frame = self._frame(as_table(row), fitting=False)
        if len(frame) != 1:
            raise WorkbenchError(f"The table has {len(frame):,} rows. Give explain one, such as X.iloc[0].")
        table = self._prepared(frame, np.array([-1]))
        lost = [[], *(list(self._states(name)[0]) for name in frame)]
        joint = self._joint(table.iloc[[0] * len(lost)].mask(np.array([table.columns.isin(names) for names in lost])))
        return explanation(frame, joint, self._target, positive)

    def parity(self, X: Table, group: str, *, positive: Any = None) -> pd.DataFrame:
        """How often each group gets the class `positive`, by default the last class, in three senses.

        `distribution` is P(class | group) in the circuit, which a constraint on the class controls. `mean_probability`
        and `predicted` are over the rows of X. Parity in the first does not imply parity in the others.
        Rows whose group is blank, or was not seen in training, come last under NaN. They have no `distribution`.
        """
        frame = self._frame(X, fitting=False)
        [group] = chosen_columns(frame, [group])
        classes = self._target
        label = len(classes.values) - 1 if positive is None else classes.code(positive)
        feature, logs = self._features[group], self._log_probs(frame)
        predicted = self._decided(frame, logs) == label
        rows = pd.DataFrame({"mean_probability": np.exp(logs[:, label]), "predicted": predicted})
        groups = rows.groupby(feature.categories(frame[group]), observed=True, dropna=False)
        report = groups.mean().rename_axis(group)
        event, members = self._states(self.target_)[label], dict(zip(feature.values, self._states(group), strict=True))
        circuit, givens = self.circuit_, map(members.get, report.index)
        rates = [circuit.prob(event, given=given) if given and circuit.prob(given) else np.nan for given in givens]
        report.insert(0, "distribution", rates)
        report.insert(0, "rows", groups.size())
        return report

    def audit(
        self,
        X: Table,
        y: Any,
        groups: Any,
        *,
        positive: Any = None,
        sample_weight: Any = None,
        confidence: float = 0.95,
    ) -> Audit:
        """How `predict` treats each group of the rows X, whose true classes are `y`. `plot` draws it.

        `groups` is the name of a column of X, several names, or labels in the rows' order. The rates are of the class
        `positive`, by default the last, against all others. A weight counts as so many rows. Intervals are Wilson's.
        """
        cases = self._cases(X, y, groups, positive, sample_weight, confidence)
        return cases.audit((self.predict(X)[:, None] == self.classes_).astype(float))

    def tradeoff(
        self,
        X: Table,
        y: Any,
        groups: Any,
        *,
        criterion: str = "demographic_parity",
        within: Iterable[float] | None = None,
        train: tuple[Any, ...] | None = None,
        positive: Any = None,
        sample_weight: Any = None,
        confidence: float = 0.95,
    ) -> pd.DataFrame:
        """Accuracy on new rows against each gap in `within` that is allowed between the groups. `plot` draws it.

        `criterion` may also be "equal_opportunity" or "equalised_odds". For each gap, a rule takes the place of any
        constraints on the decision. It is fitted on `train`, which is the `(X, y)` or `(X, y, sample_weight)` that
        `fit` had. Without that, it is fitted on half of these rows and measured on the rest. The rest is as in `audit`.
        """
        check_choice("criterion", criterion, CRITERIA)
        cases, log_probs = self._cases(X, y, groups, positive, sample_weight, confidence), self.predict_log_proba(X)
        if train is None:
            return Trial.in_halves(cases, log_probs).tradeoff(criterion, within)
        if not isinstance(train, tuple | list) or len(train) not in (2, 3):
            raise WorkbenchError("Give train as the pair (X, y) that fit had, with any weights as a third part.")
        names = [groups] if isinstance(groups, str) else groups
        if not isinstance(names, list | tuple) or list(map(str, names)) != list(cases.groups.columns):
            raise WorkbenchError("With train, give the groups as names of columns that both tables have.")
        fitting = self._cases(train[0], train[1], names, positive, *train[2:])
        return Trial.cross_fitted(fitting, self._cross_fitted(*train), cases, log_probs).tradeoff(criterion, within)

    def _cross_fitted(self, X: Table, y: Any, sample_weight: Any = None) -> Scored:
        """The index of its frame holds the rows' positions in X."""
        frame = self._frame(X, fitting=False).reset_index(drop=True)
        return self._scored(*_weighted(frame, self._labels(y, len(frame)), sample_weight))

    def _cases(self, X: Table, *others: Any) -> Cases:
        features = self._frame(X, fitting=False)
        # The groups need not be features.
        frame = as_frame(table, list(features.columns)) if isinstance(table := in_pandas(X), pd.DataFrame) else features
        return Cases.of(self._target, frame, *others)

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

    def _labels(self, y: Any, rows: int) -> Ints:
        labels = pd.Index(self.classes_).get_indexer(np.ravel(y))
        if len(labels) != rows or (labels < 0).any():
            raise WorkbenchError(f"Give y one of the classes {listing(self.classes_)} for each of the rows.")
        return labels

    def _parted(self, constraints: tuple[Constraint, ...], frame: pd.DataFrame) -> tuple[tuple[Constraint, ...], ...]:
        """Those on the circuit, and those on decisions."""
        name, taken = self.decision_name, [*frame.columns, self.target_]
        if not isinstance(name, str) or (name in taken and name != _DECISION):
            raise WorkbenchError(f"decision_name must be a name that no column has, not {name!r}.")
        on_decision = tuple(c for c in constraints if name not in taken and name in names_in([c]))
        return tuple(c for c in constraints if c not in on_decision), on_decision

    def _fit_scorer(
        self,
        frame: pd.DataFrame,
        labels: Ints,
        weights: Floats,
        constraints: tuple[Constraint, ...],
        kept: dict[str, Feature],
    ) -> None:
        fine, said, seed = self.learner == "default", names_in(constraints), self._seed
        self._features = {
            name: kept.get(name) or feature_of(frame[name], weights, labels, fine=fine, said=said) for name in frame
        }
        self._features[self.target_] = Feature(self._target.values)
        domains = {name: feature.values for name, feature in self._features.items()}
        # A column that a constraint names must stay one variable.
        whole, leanings = planned(constraints, domains, self.target_)
        wide = [name for name, values in domains.items() if len(values) > 2 and name not in whole]
        self._one_hot = wide if self.learner.endswith("learnpsdd") else []
        circuit = self._learn(self._prepared(frame, labels), weights, seed, {each.feature for each in leanings})
        if leanings:
            circuit = with_leanings(circuit, leanings, self.target_)
            constraints = tuple(c for c in constraints if all(c is not each.constraint for each in leanings))
        self.circuit_ = nearest_under(circuit, constraints, seed) if constraints else circuit

    @property
    def _target(self) -> Variable:
        return Variable(self.target_, self.classes_.astype(object))

    def _as_scored(self, frame: pd.DataFrame, labels: Ints, weights: Floats, final: Floats, held_out: Floats) -> Scored:
        return Scored(frame, labels, weights, final, held_out, self.target_, self._target.values, self.decision_name)

    def _scored(self, frame: pd.DataFrame, labels: Ints, weights: Floats) -> Scored:
        """The training rows, scored by the circuit and by circuits that are fitted in the same way without them."""
        constraints = self._parted(as_constraints(self.constraints), frame)[0]
        # Only numbers are cut with the class. Cuts that a constraint may name stay where they are.
        kept = {name: f for name, f in self._features.items() if f.cuts is None or name in names_in(constraints)}
        rows, parts, held_out = [], [], []
        with collected_warnings():
            for part in folds_of(labels, weights, np.random.default_rng(self._seed)):
                inside, outside, other = part > 0, weights - part > 0, copy.copy(self)
                if outside.any():
                    other._fit_scorer(frame[outside], labels[outside], (weights - part)[outside], constraints, kept)
                rows.append(np.flatnonzero(inside))
                parts.append(part[inside])
                held_out.append(other._log_probs(frame[inside]))
            at, final = np.concatenate(rows), self._log_probs(frame)
        return self._as_scored(frame.iloc[at], labels[at], np.concatenate(parts), final[at], np.vstack(held_out))

    def _log_probs(self, frame: pd.DataFrame) -> Floats:
        table = self._prepared(frame, np.full(len(frame), -1))
        joint = self._joint(table)
        if (impossible := np.isneginf(joint).all(axis=1)).any():
            warn(f"{impossible.sum():,} rows break a constraint whatever their class. They get the classes' priors.")
            joint[impossible] = self._joint(pd.DataFrame(np.nan, [0], table.columns))
        return joint - log_sum_exp(joint)[:, None]

    def _decided(self, frame: pd.DataFrame, log_probs: Floats) -> Ints:
        if self._rule is None:
            return log_probs.argmax(axis=1)
        return drawn(self._rule.chances(frame, log_probs), frame, self._seed)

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

    def _learn(self, table: pd.DataFrame, weights: Floats, seed: int, additive: set[str]) -> Circuit:
        if self.learner == "default":
            domains = {name: feature.values for name, feature in self._features.items()}
            features = [replace(feature, additive=name in additive) for name, feature in self._features.items()][:-1]
            rows = Rows.from_table(table, domains, weights)
            return learn_class_mixture(rows, variables(domains), features, np.random.default_rng(seed))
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


def _weighted(frame: pd.DataFrame, labels: Ints, sample_weight: Any) -> tuple[pd.DataFrame, Ints, Floats]:
    weights = split_weights(frame, sample_weight)[1]
    return frame[weights > 0], labels[weights > 0], weights[weights > 0]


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
