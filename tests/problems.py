"""Random definability problems with few weights, and a dense search that shares no code with the engine."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
from scipy import optimize, stats

import workbench as wb
from tests.oracle import node_values, random_circuit
from workbench.engine.circuits.constructors import table_circuit
from workbench.engine.circuits.examples import boolean_network

MAX_FREE = 8
BELLS = [(-1, 1), (2, 1.5)]
LEVELS = [0, 0.05, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9, 1]
STRUCTURES = ("mixture", "deterministic", "gaps", "network", "naive Bayes", "product", "table", "bells")


@dataclass
class Problem:
    circuit: wb.Circuit
    # How many weights add up to 1 in each group, and the joint tables for columns of such weights.
    groups: list[int]
    tables: Callable
    parents: dict | None = None

    def __post_init__(self):
        self.texts, self.gaps = [], []
        self.free = sum(self.groups) - len(self.groups)

    def at(self, cuts):
        """The tables where each weight takes this share of what its group has left."""
        weights, cuts = [], iter(cuts)
        for size in self.groups:
            left = 1.0
            for _ in range(size - 1):
                weights.append(left * (cut := next(cuts)))
                left = left * (1 - cut)
            weights.append(left)
        return self.tables(weights)

    def misses(self, tables):
        """A row for each equation: 0 where it holds, and NaN where a spelt-out condition is impossible."""
        with np.errstate(all="ignore"):
            return np.array([row for gaps in self.gaps for row in gaps(tables)])


def tables_of(circuit, weights):
    sizes = [len(variable.values) for variable in circuit.variables]
    view = SimpleNamespace(structure=circuit.structure, weights=weights)
    cells = np.broadcast_arrays(*(node_values(view, codes)[-1] for codes in np.ndindex(*sizes)))
    return np.reshape(cells, [*sizes, -1])


def _network(random):
    names = "ABCD"[: random.integers(3, 5)]
    parents = {name: tuple(p for p in names[:at] if random.random() < 0.5) for at, name in enumerate(names)}
    families = {name: (own, random.uniform(0.1, 0.9, 2 ** len(own)).tolist()) for name, own in parents.items()}

    def tables(weights):
        entries, factors = iter(weights), []
        for name, own in parents.items():
            table = np.reshape([next(entries) for _ in range(2 ** (len(own) + 1))], [2] * (len(own) + 1) + [-1])
            factors += [table, [*map(names.index, (*own, name)), 9]]
        return np.einsum(*factors, [*range(len(names)), 9])

    return Problem(boolean_network(families, (0, 1)), [2] * sum(2 ** len(p) for p in parents.values()), tables, parents)


def _structure(kind, random):
    if kind == "network":
        return _network(random)
    a, b, c = wb.variables("A B C")
    p = iter(random.uniform(0.1, 0.9, 16))
    if kind == "naive Bayes":
        circuit = 0.4 * a * b(next(p)) * c(next(p)) + 0.6 * ~a * b(next(p)) * c(next(p))
    elif kind == "product":
        circuit = a(next(p)) * b(next(p)) * c(next(p))
    elif kind == "table":
        circuit = table_circuit([a, b, c])
    elif kind == "bells":
        x = wb.Numeric("C")
        one, other = (w * x.normal(*BELLS[0]) + (1 - w) * x.normal(*BELLS[1]) for w in (0.3, 0.8))
        circuit = 0.4 * a * b(next(p)) * one + 0.6 * ~a * b(next(p)) * other
    elif kind == "mixture" and random.random() < 0.5:
        circuit = 0.4 * a(next(p)) * b(next(p)) * c(next(p)) + 0.6 * a(next(p)) * b(next(p)) * c(next(p))
    else:
        sizes = random.permutation([2, 2, random.choice([2, 2, 3])]).tolist()
        deterministic = kind == "deterministic" or (kind == "gaps" and random.random() < 0.5)
        circuit = random_circuit(random.integers(2**31), sizes=sizes, deterministic=deterministic, gaps=kind == "gaps")
    return Problem(circuit, np.bincount(circuit.structure.group).tolist(), lambda weights: tables_of(circuit, weights))


def _prob(tables, *events):
    """An event is an axis, and what each value along it counts for."""
    for axis, worth in events:
        tables = tables * np.reshape(worth, [-1 if at == axis else 1 for at in range(tables.ndim)])
    return tables.reshape(-1, tables.shape[-1]).sum(axis=0)


def _constraint(problem, random, model):
    """Its text, and its misses as a function of joint tables. It is nearly true of the table `model`, if given."""
    variables = problem.circuit.variables
    axes = random.permutation(len(variables))[:3].tolist()
    names = [variables[axis].name for axis in axes]
    values = [[(axis, row) for row in np.eye(len(variables[axis].values))] for axis in axes]

    def event(axis):
        variable = variables[axis]
        if variable.pieces:
            threshold = random.choice([-1, 0, 0.5, 2])
            return f"C > {threshold}", (axis, [stats.norm.sf(threshold, *bell) for bell in BELLS])
        code = random.integers(len(variable.values))
        return f"{variable.name}={variable.values[code]}", (axis, np.eye(len(variable.values))[code])

    def opposite(event):
        return event[0], 1 - np.array(event[1])

    def given(t, target, *conditions):
        return _prob(t, target, *conditions) / _prob(t, *conditions)

    def dependence(t, *context):
        total = _prob(t, *context)
        pairs = ((one, other) for one in values[0] for other in values[1])
        products = ((_prob(t, u, v, *context), _prob(t, u, *context) * _prob(t, v, *context)) for u, v in pairs)
        return [np.nan_to_num(joint / total - apart / total**2) for joint, apart in products]

    (X, x), (Y, y), (Z, z) = map(event, axes)
    sides = {
        f"P({X})": lambda t: _prob(t, x),
        f"P({X}, {Y})": lambda t: _prob(t, x, y),
        f"P({X}, {Y}, {Z})": lambda t: _prob(t, x, y, z),
        f"P({X} or {Y})": lambda t: 1 - _prob(t, opposite(x), opposite(y)),
        f"P({X} | {Y})": lambda t: given(t, x, y),
        f"P({X} | {Y}, {Z})": lambda t: given(t, x, y, z),
        f"P({X} | {Y}) - P({X} | not {Y})": lambda t: given(t, x, y) - given(t, x, opposite(y)),
        f"abs(P({X} | {Z}) - P({Y}))": lambda t: np.abs(given(t, x, z) - _prob(t, y)),
        f"P({X}, {Y}) / P({Z})": lambda t: _prob(t, x, y) / np.where(_prob(t, z) > 0, _prob(t, z), np.nan),
        f"P({X}) * P({Y}, {Z})": lambda t: _prob(t, x) * _prob(t, y, z),
    }
    whole = {}
    if not any(variable.pieces for variable in variables):
        whole = {
            f"{names[0]} _|_ {names[1]}": dependence,
            f"{names[0]} _|_ {names[1]} | {names[2]}": lambda t: [row for v in values[2] for row in dependence(t, v)],
            f"{names[0]} _|_ {names[1]} | {Z}": lambda t: np.where(_prob(t, z) > 0, dependence(t, z), np.nan),
            f"always {X} -> {Y}": lambda t: [_prob(t, x, opposite(y))],
        }
    elif variables[axes[0]].pieces:
        sides[f"E[C | {Y}]"] = lambda t: given(t, (axes[0], [bell[0] for bell in BELLS]), y)
    if problem.parents:
        above = [list(problem.parents).index(name) for name in problem.parents[names[1]]]
        states = [list(zip(above, np.eye(2)[list(state)], strict=True)) for state in np.ndindex(*[2] * len(above))]
        sides[f"P({X} | do({Y})) - P({X})"] = lambda t: (
            sum(given(t, x, y, *state) * _prob(t, *state) for state in states) - _prob(t, x)
        )
    text = str(random.choice([*sides, *whole] if model is None else [*sides]))
    if text in whole:
        return text, whole[text]
    relation, level = str(random.choice(["=", "=", "<=", ">="])), random.choice(LEVELS)
    if model is not None:
        level = round(float(sides[text](model)[0]), 2)
    lowest, highest = {"=": (-math.inf, math.inf), "<=": (0, math.inf), ">=": (-math.inf, 0)}[relation]
    return f"{text} {relation} {level:g}", lambda t: [np.clip(sides[text](t) - level, lowest, highest)]


def random_problem(seed):
    """One to five constraints, on a structure with at most eight free weights."""
    random = np.random.default_rng(seed)
    while not 1 <= (problem := _structure(STRUCTURES[seed % len(STRUCTURES)], random)).free <= MAX_FREE:
        pass
    inside = problem.at(random.uniform(0.2, 0.8, (problem.free, 1)))
    # Half are true of some full table, so that only the structure can stand in the way.
    model = random.dirichlet(np.full(inside.size, 0.4)).reshape(inside.shape) if seed % 2 else None
    count = random.integers(1, 5) if model is None else random.integers(2, 6)
    while len(problem.texts) < count:
        text, gaps = _constraint(problem, random, model)
        with np.errstate(all="ignore"):
            if np.isfinite(gaps(inside)).all():
                problem.texts.append(text)
                problem.gaps.append(gaps)
    return problem


def search(problem, *, margin, samples=20_000, polished=3):
    """The least and the greatest violation found, with no share of a weight within `margin` of 0 or 1."""
    random = np.random.default_rng(0)
    cuts = random.beta(0.6, 0.6, (problem.free, samples))
    cuts[:, ::2] = np.round(cuts[:, ::2] * 4) / 4
    cuts = np.clip(cuts, margin, 1 - margin)
    violations = np.abs(problem.misses(problem.at(cuts))).max(axis=0)

    def misses(point):
        return np.nan_to_num(problem.misses(problem.at(point[:, None]))[:, 0], nan=9)

    def slopes(point):
        around = np.nan_to_num(problem.misses(problem.at(point[:, None] + 1e-7 * np.eye(len(point), len(point) + 1))))
        return (around[:, :-1] - around[:, -1:]) / 1e-7

    least, edge = np.nanmin(violations), max(margin, 0.02)
    # Polishing stays inside, or it would end where a condition has all but vanished.
    for start in np.argsort(violations)[:polished] if least > 1e-13 else ():
        point = np.clip(cuts[:, start], edge, 1 - edge)
        found = optimize.least_squares(misses, point, slopes, (edge, 1 - edge), gtol=1e-15, max_nfev=25)
        least = min(least, np.abs(found.fun).max())
    return least, np.nanmax(violations)


def contradiction(problem, found, **effort):
    """What enumeration or the dense search has against a verdict, or None."""
    if (witness := found.witness) is not None:
        misses = problem.misses(tables_of(witness, witness.weights[:, None]))
        # Where its parents never give an action, a network's `do` cannot be read from the joint table.
        has_lost_do = not witness.weights.all() and any("do(" in text for text in problem.texts)
        if not np.abs(np.nan_to_num(misses) if has_lost_do else misses).max() < 1e-9:
            return "the witness breaks a constraint"
        if found.verdict in ("always", "attainable") and not witness.weights.all():
            return "the witness has a zero"
    elif found.verdict not in ("impossible", "unknown"):
        return "there is no witness"
    if found.verdict == "always" and search(problem, margin=0.001, **effort)[1] > 1e-9:
        return "some weights break it"
    margin = {"impossible": 0, "boundary": 0.05}.get(found.verdict)
    if margin is not None and search(problem, margin=margin, **effort)[0] < 1e-12:
        return "some weights satisfy it"
    return None
