"""Random circuits, and brute-force answers that share no code with the engine's passes."""

import itertools
import math

import numpy as np
import pandas as pd

import workbench as wb
from workbench.engine.graph.assembler import Assembler
from workbench.engine.kernels.structure import INDICATOR, PRODUCT


def random_circuit(seed, *, sizes=None, deterministic=False, gaps=False):
    """Smooth and decomposable over A, B, C..., with shared nodes. With `gaps`, some states are impossible."""
    random = np.random.default_rng(seed)
    sizes = sizes or random.choice([2, 2, 3], random.integers(2, 5)).tolist()
    out = Assembler(wb.Variable("ABCDEFGHIJKL"[v], range(size)) for v, size in enumerate(sizes))
    made = {}

    def weighted(children):
        return out.sum(children, random.dirichlet(np.full(len(children), 2.0)))

    def some_codes(variable):
        count = random.integers(1, sizes[variable] + 1) if gaps and random.random() < 0.4 else sizes[variable]
        return random.permutation(sizes[variable])[:count].tolist()

    def parts(scope):
        labels = random.permutation(len(scope)) % random.integers(1 if deterministic else 2, 4)
        return [node(tuple(np.array(scope)[labels == label].tolist())) for label in np.unique(labels)]

    def node(scope):
        if scope in made and random.random() < 0.4:
            return made[scope]
        if len(scope) == 1 or deterministic or random.random() < 0.2:
            first = int(random.choice(scope))
            rest = tuple(variable for variable in scope if variable != first)
            children = [
                out.product([out.indicator(first, code), *(parts(rest) if rest else [])]) for code in some_codes(first)
            ]
        else:
            children = [out.product(parts(scope)) for _ in range(random.integers(1, 4))]
        made[scope] = weighted(children)
        return made[scope]

    return wb.Circuit.of(out.graph(node(tuple(range(len(sizes))))))


def node_values(circuit, codes):
    """Every node's value in one complete state."""
    structure, weights, values = circuit.structure, iter(circuit.weights), []
    for node, children in enumerate(structure.children):
        if structure.kind[node] == INDICATOR:
            values.append(float(codes[structure.variable[node]] == structure.code[node]))
        elif structure.kind[node] == PRODUCT:
            values.append(math.prod(values[child] for child in children))
        else:
            values.append(sum(next(weights) * values[child] for child in children))
    return values


def joint(circuit):
    """The probability of every state, with one axis per variable."""
    sizes = [len(variable.values) for variable in circuit.variables]
    return np.reshape([node_values(circuit, codes)[-1] for codes in np.ndindex(*sizes)], sizes)


def all_rows(circuit):
    """Every state as a table, in the order of `joint(circuit).ravel()`."""
    states = itertools.product(*(variable.values for variable in circuit.variables))
    return pd.DataFrame(states, columns=[variable.name for variable in circuit.variables])


def enumerated_prob(circuit, event, given=lambda state: True):
    """P(event | given), where both are functions of a dict from names to values."""
    worlds = [
        (s, p) for s, p in zip(all_rows(circuit).to_dict("records"), joint(circuit).ravel(), strict=True) if given(s)
    ]
    return sum(p for state, p in worlds if event(state)) / sum(p for _, p in worlds)


def marginal_log_probs(circuit, codes):
    """The log-probability of each row of codes, in which −1 is summed out."""
    table = joint(circuit)
    totals = [table[tuple(slice(None) if code < 0 else code for code in row)].sum() for row in codes]
    with np.errstate(divide="ignore"):
        return np.log(totals)


def random_codes(circuit, seed, rows, *, missing=0.0):
    """Rows of uniformly random codes, with that share of the cells set to −1."""
    random = np.random.default_rng(seed)
    sizes = [len(variable.values) for variable in circuit.variables]
    codes = random.integers(0, sizes, (rows, len(sizes)))
    return np.where(random.random(codes.shape) < missing, -1, codes).astype(np.int16)


def random_formula(circuit, random, depth=2):
    """A formula as text, and as a function of a dict from names to values."""
    if depth == 0 or random.random() < 0.15:
        variable = circuit.variables[random.integers(len(circuit.variables))]
        value = variable.values[random.integers(len(variable.values))]
        return f"{variable.name}={value}", lambda state: state[variable.name] == value
    (left, one), (right, other) = (random_formula(circuit, random, depth - 1) for _ in range(2))
    options = [
        (f"not ({left})", lambda state: not one(state)),
        (f"({left} and {right})", lambda state: one(state) and other(state)),
        (f"({left} or {right})", lambda state: one(state) or other(state)),
        (f"({left} -> {right})", lambda state: not one(state) or other(state)),
        (f"({left} <-> {right})", lambda state: one(state) == other(state)),
    ]
    return options[random.integers(len(options))]


def random_mixture(seed, sizes, components=4):
    """A mixture of factorised circuits over A, B, C..., in which every variable depends on the others."""
    random = np.random.default_rng(seed)
    out = Assembler(wb.Variable("ABCDEFGHIJKL"[v], range(size)) for v, size in enumerate(sizes))
    products = [
        out.product([out.leaf(v, random.dirichlet([0.5] * size) + 0.03) for v, size in enumerate(sizes)])
        for _ in range(components)
    ]
    return wb.Circuit.of(out.graph(out.sum(products, [1 / components] * components)))
