"""Constraints on what a classifier decides: a rule from a row's score and group to its chance of each decision."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd

from workbench.engine.arrays import MISSING, Flags, Floats, Ints
from workbench.engine.circuits.circuit import Circuit, variables
from workbench.engine.circuits.constructors import table_circuit
from workbench.engine.constraints.compiled import CompiledAlways
from workbench.engine.constraints.constraint import Constraint
from workbench.engine.constraints.linear import NotLinearError, linear_rows
from workbench.engine.constraints.lowering import lower
from workbench.engine.constraints.renaming import mentions
from workbench.engine.errors import LimitError, Note, WorkbenchError, listing, shorten, warn
from workbench.engine.language.syntax import Always, Is
from workbench.engine.learning.classifier.calibration import Calibration, calibrate
from workbench.engine.learning.classifier.groups import Grouping, grouping_of
from workbench.engine.learning.classifier.programme import Group, Mixture, Rows, best_mixtures, decide
from workbench.engine.tables.values import Value

# A group with fewer rows is made up to this many with scores from all the rows.
_FEW_ROWS = 30
_BORROWED, _MAX_GROUPS, _MAX_SLOPES = 200, 300, 30_000_000


@dataclass(frozen=True)
class Scored:
    """Rows with log P(class | row) from the final scorer, and from scorers that did not train on them."""

    frame: pd.DataFrame
    labels: Ints
    weights: Floats
    log_probs: Floats
    held_out: Floats
    target: str
    classes: tuple[Value, ...]
    decision: str


@dataclass(frozen=True)
class _Ban:
    """Which decisions a rule forbids, by the codes of some columns."""

    columns: list[int]
    forbidden: Flags


@dataclass(frozen=True)
class DecisionRule:
    groupings: dict[str, Grouping]
    bans: list[_Ban]
    calibration: Calibration
    # Each group's number, by the codes of the columns.
    numbers: dict[tuple[int, ...], int]
    # By number, for the groups whose plain decisions will not do.
    mixtures: dict[int, Mixture]

    def chances(self, frame: pd.DataFrame, log_probs: Floats) -> Floats:
        """Each row's chance of each decision. A row that no constraint covers gets its most probable class."""
        codes, plain = _codes(self.groupings, frame), np.eye(log_probs.shape[1])
        allowed, outside = _allowed(self.bans, codes, log_probs), (codes == MISSING).any(axis=1)
        chances = plain[decide(np.exp(log_probs), allowed, plain)]
        keys, members = np.unique(codes, axis=0, return_inverse=True)
        for at, key in enumerate(keys.tolist()):
            own, number = members == at, self.numbers.get(tuple(key), -1)
            outside[own] |= number < 0 and bool(self.mixtures)
            if number in self.mixtures:
                beliefs = self.calibration.beliefs(log_probs[own], number)
                chances[own] = self.mixtures[number].chances(beliefs, allowed[own])
        if outside.any():
            warn(
                f"In {outside.sum():,} of the rows the group, by {listing(self.groupings)}, is blank or new. "
                "Constraints on decisions do not cover a group that they do not know."
            )
        return chances


def names_in(constraints: Iterable[Constraint]) -> dict[str, list[Is]]:
    """All that the constraints say of each variable."""
    found: dict[str, list[Is]] = {}
    for atom, _ in (mention for constraint in constraints for mention in mentions(constraint.text)):
        found.setdefault(atom.name.text, []).append(atom)
    return found


def check_decidable(scored: Scored, constraints: Sequence[Constraint]) -> None:
    """Refuse what no scores could mend, and warn of groups that are too small to be held to a rate."""
    cells = _Cells(scored, constraints)
    slopes = cells.rows(np.ones((len(cells.keys), len(scored.classes)))).slopes
    if few := np.count_nonzero(cells.small & slopes.any(axis=(0, 2, 3))):
        warn(
            f"{few:,} of the groups by {listing(cells.groupings)} had fewer than {_FEW_ROWS} rows, so the constraints "
            "on decisions hold only roughly. Merge rare values if they must hold closely."
        )


def fit_rule(scored: Scored, constraints: Sequence[Constraint]) -> DecisionRule:
    """The rule with the greatest expected accuracy on these rows, among those that obey the constraints there."""
    cells, plain = _Cells(scored, constraints), np.eye(len(scored.classes))
    calibration = calibrate(scored.held_out, scored.labels, scored.weights, cells.members, len(cells.keys))
    allowed = _allowed(cells.bans, cells.keys[cells.members], scored.log_probs)
    beliefs, shares = calibration.beliefs(scored.log_probs, cells.members), scored.weights / scored.weights.sum()
    outcomes = np.zeros((len(cells.keys), *plain.shape))
    decided = decide(np.exp(scored.log_probs), allowed, plain)
    np.add.at(outcomes.swapaxes(1, 2), (cells.members, decided), beliefs * shares[:, None])
    numbers = {tuple(key): at for at, key in enumerate(cells.keys.tolist())}
    rule = DecisionRule(cells.groupings, cells.bans, calibration, numbers, {})
    if cells.rows(outcomes.sum(axis=2)).hold(outcomes):
        return rule
    groups = list(_groups(scored, cells, calibration))
    rows = cells.rows(np.array([group.shares @ group.beliefs for group in groups]))
    if (mixtures := best_mixtures(groups, rows)) is None:
        texts = listing(constraint.text for constraint in constraints)
        reason = "They conflict, or ask more than the scores can give. Loosen or drop one."
        raise WorkbenchError(Note(f"No decisions were found that satisfy {texts}. {reason}", "conflict"))
    bound = np.flatnonzero(np.abs(rows.slopes).max(axis=(0, 2, 3)) > 1e-9).tolist()
    return replace(rule, mixtures={at: mixtures[at] for at in bound})


def _groups(scored: Scored, cells: "_Cells", calibration: Calibration) -> Iterator[Group]:
    """A few rows say little about a group's scores, and under equalised odds would hold every group down to them."""
    shares = scored.weights / scored.weights.sum()
    order = np.argsort(scored.log_probs[:, -1], kind="stable")
    borrowed = order[np.cumsum(shares[order]).searchsorted((np.arange(_BORROWED) + 0.5) / _BORROWED)]
    for at, key in enumerate(cells.keys):
        own = np.flatnonzero(cells.members == at)
        rows, parts = cells.sizes[at], shares[own]
        if cells.small[at]:
            lent = np.full(_BORROWED, parts.sum() * (1 - rows / _FEW_ROWS) / _BORROWED)
            own, parts = np.r_[own, borrowed], np.r_[parts * rows / _FEW_ROWS, lent]
        logs = scored.log_probs[own]
        yield Group(calibration.beliefs(logs, at), parts, _allowed(cells.bans, key[None], logs))


class _Cells:
    """The combinations of the named columns' codes that occur, and the constraints in terms of them."""

    def __init__(self, scored: Scored, constraints: Sequence[Constraint]) -> None:
        self._scored, named = scored, names_in(constraints)
        known = [*scored.frame.columns, scored.target, scored.decision]
        for constraint in constraints:
            if not constraint.hard:
                raise WorkbenchError(
                    f"{shorten(constraint.text)!r} is about decisions, so it cannot have a weight. Allow a gap instead."
                )
        for name, (atom, *_) in named.items():
            if atom.name.is_keyword("rest"):
                raise atom.name.error("A constraint on decisions must name its columns, and cannot use `rest`.")
            if name not in known:
                raise atom.name.error(
                    f"There is no column {name!r}. The class is called {scored.target!r}, "
                    f"and the features are {listing(scored.frame.columns)}."
                )
        columns = [name for name in scored.frame.columns if name in named]
        self.groupings = {name: grouping_of(scored.frame[name], named[name], scored.weights) for name in columns}
        self.keys, self.members = np.unique(_codes(self.groupings, scored.frame), axis=0, return_inverse=True)
        if len(self.keys) > _MAX_GROUPS:
            raise LimitError(
                f"{listing(columns)} make {len(self.keys):,} groups, and the limit for decisions is {_MAX_GROUPS}. "
                "Name fewer columns, merge rare values, or use a threshold."
            )
        self.sizes = np.maximum(np.bincount(self.members), np.bincount(self.members, scored.weights))
        self.small = (self.sizes < _FEW_ROWS) & (len(self.keys) > 1)
        self._linear, self.bans = [], []
        for constraint in constraints:
            places = [at for at, name in enumerate(columns) if name in names_in([constraint])]
            table, shape = self._table(places)
            if isinstance(rule := lower(constraint, table).as_logic(), CompiledAlways):
                self.bans.append(_Ban(places, self._forbidden(rule, shape)))
            if not isinstance(constraint.statement, Always):
                self._linear.append((constraint, places, table, shape))

    def _table(self, places: list[int]) -> tuple[Circuit, tuple[int, ...]]:
        """A full table over some columns, the class and the decision."""
        scored, names = self._scored, list(self.groupings)
        domains = {names[at]: self.groupings[names[at]].feature.values for at in places}
        domains |= dict.fromkeys([scored.target, scored.decision], scored.classes)
        return table_circuit(variables(domains)), tuple(map(len, domains.values()))

    def _forbidden(self, rule: CompiledAlways, shape: tuple[int, ...]) -> Flags:
        """The class is not known when deciding, so a decision must be allowed whatever it is."""
        events, broken = rule.events, rule.broken.item()
        forbidden = (events.jacobian(events.graph.weights)[broken].reshape(shape) > 0).any(axis=-2)
        if forbidden.all(axis=-1).any():
            text = shorten(rule.constraint.text)
            raise WorkbenchError(Note(f"{text!r} leaves some rows no decision that is sure to obey it.", "conflict"))
        return forbidden

    def rows(self, masses: Floats) -> Rows:
        """Given the share of each cell and class. A constraint covers the cells in which its columns are known."""
        classes = masses.shape[1]
        slopes, offsets, equal = [np.zeros((0, *masses.shape, classes))], list[float](), list[bool]()
        for constraint, places, table, shape in self._linear:
            covered = (self.keys[:, places] != MISSING).all(axis=1)
            if not covered.any():
                raise WorkbenchError(f"No row has all the columns that {shorten(constraint.text)!r} names.")
            states = np.arange(math.prod(shape[:-2])).reshape(shape[:-2])[tuple(self.keys[covered][:, places].T)]
            states, joint = np.broadcast_to(states, covered.sum()), np.zeros((math.prod(shape[:-2]), classes))
            np.add.at(joint, states, masses[covered])
            compiled = lower(constraint, table.with_weights(np.repeat(joint / joint.sum() / classes, classes)))
            try:
                forms = linear_rows(compiled, classes)
            except NotLinearError:
                raise WorkbenchError(
                    f"{shorten(constraint.text)!r} is not linear in the chances of the decisions, so it cannot be "
                    f"enforced. Keep {self._scored.decision!r} before the bar, do not multiply two of its "
                    "probabilities, and use abs only as in abs(...) <= 0.05."
                ) from None
            forms = _distinct(forms, equality=compiled.equality)
            if (len(offsets) + len(forms)) * masses.size * classes > _MAX_SLOPES:
                raise LimitError(f"{shorten(constraint.text)!r} compares too many groups and classes. Use fewer.")
            by_state = forms[:, 1:].reshape(len(forms), *joint.shape, classes)
            slopes.append(np.zeros((len(forms), *masses.shape, classes)))
            slopes[-1][:, covered] = by_state[:, states] / np.maximum(joint[states], 1e-300)[..., None]
            offsets += forms[:, 0].tolist()
            equal += [compiled.equality] * len(forms)
        return Rows(np.concatenate(slopes), np.array(offsets), np.array(equal, bool))


def _distinct(forms: Floats, *, equality: bool) -> Floats:
    """Each scaled to be in units of a rate, without those that repeat another or always hold."""
    sizes = np.abs(forms).sum(axis=1)
    forms = forms[sizes > 1e-12] / sizes[sizes > 1e-12, None] * 2
    if equality:
        leading = (np.abs(forms) > 1e-9).argmax(axis=1)
        forms = forms * np.sign(forms[np.arange(len(forms)), leading])[:, None]
    else:
        forms = forms[(np.abs(forms[:, 1:]).max(axis=1) > 1e-12) | (forms[:, 0] > 0)]
    return forms[np.unique(forms.round(10) + 0.0, axis=0, return_index=True)[1]]


def _codes(groupings: dict[str, Grouping], frame: pd.DataFrame) -> Ints:
    """The last column is constant, so that there is one group where no column is named."""
    return np.column_stack([*(g.codes(frame[name]) for name, g in groupings.items()), np.zeros(len(frame), int)])


def _allowed(bans: list[_Ban], codes: Ints, log_probs: Floats) -> Flags:
    """Not what a rule forbids, nor a class that the circuit rules out, unless nothing else is left."""
    allowed = np.ones(log_probs.shape, bool)
    for ban in bans:
        own = codes[:, ban.columns]
        allowed &= ~(ban.forbidden[tuple(own.T)] & (own != MISSING).all(axis=1, keepdims=True))
    if not allowed.any(axis=1).all():
        raise WorkbenchError(Note("The rules about decisions leave some rows no decision. Drop one.", "conflict"))
    possible = allowed & np.isfinite(log_probs)
    return np.where(possible.any(axis=1, keepdims=True), possible, allowed)


def drawn(chances: Floats, frame: pd.DataFrame, seed: int) -> Ints:
    """A decision for each row, from a number that its cells and the seed fix, wherever it is in the table.

    Identical rows step on from that number by the golden ratio, in an order fixed by their index, and so spread out.
    """
    keys = np.full(len(frame), seed, np.uint64)
    for name in frame.columns:
        keys = pd.util.hash_array(keys) + _fingerprints(frame[name])
    order = np.argsort(pd.util.hash_pandas_object(frame.index).to_numpy(), kind="stable")
    repeats = np.empty(len(keys))
    repeats[order] = pd.Series(keys[order]).groupby(keys[order]).cumcount()
    draws = (pd.util.hash_array(keys) / 2.0**64 + repeats * (math.sqrt(5) - 1) / 2) % 1
    totals = chances.cumsum(axis=1)
    return (totals <= draws[:, None] * totals[:, -1:]).sum(axis=1)


def _fingerprints(column: pd.Series) -> np.ndarray:
    """The same for a cell whatever its column's dtype, which may depend on the other rows."""
    codes, values = pd.factorize(column)
    words = [repr(float(value)) if isinstance(value, Real) else str(value) for value in values]
    return pd.util.hash_array(np.array([*words, ""], object))[codes]
