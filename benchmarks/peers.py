"""Rows per CPU second beside sparc-pc and a plain NumPy loop, and LearnSPN beside deeprob-kit."""

import importlib.util
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import workbench as wb
from workbench.engine.kernels.structure import INDICATOR, PRODUCT

CIRCUITS = {"plants": "plants.psdd.gz", "jester": "jester.psdd.gz", "nltcs": "nltcs.psdd"}
GRADIENT_ROWS, ROUNDS = 512, 3
# The peer is quickest on small batches, and is timed on a part of the rows since it is slow.
PEER_BATCHES, PEER_ROWS = (16, 32, 64), 512


def rate(work: Callable[[], object], rows: int) -> float:
    """The best of a few rounds, after one that loads the kernels."""
    work()
    seconds = []
    for _ in range(ROUNDS):
        started = time.process_time()
        work()
        seconds.append(time.process_time() - started)
    return rows / min(seconds)


def numpy_log_probs(circuit: wb.Circuit, rows: np.ndarray) -> np.ndarray:
    structure, log_weights, values = circuit.structure, iter(np.log(circuit.weights)), []
    for kind, variable, code, children in zip(*structure.arrays[:3], structure.children, strict=True):
        if kind == INDICATOR:
            values.append(np.where(rows[:, variable] == 1 - code, -np.inf, 0.0))
        elif kind == PRODUCT:
            values.append(sum(values[child] for child in children))
        else:
            total = values[children[0]] + next(log_weights)
            for child in children[1:]:
                total = np.logaddexp(total, values[child] + next(log_weights))
            values.append(total)
    return values[-1]


def in_sparc(circuit: wb.Circuit) -> tuple[object, list]:
    """The same circuit, with the peer's own leaves for Bernoullis. Also gives its node for each of ours."""
    import sparc

    structure, nodes = circuit.structure, []
    for node, (kind, variable, code, children) in enumerate(
        zip(*structure.arrays[:3], structure.children, strict=True)
    ):
        weights = circuit.weights[structure.parameters(node)].tolist()
        if kind == INDICATOR:
            nodes.append(sparc.LiteralInputNode(int(variable), int(code)))
        elif kind == PRODUCT:
            nodes.append(sparc.ProductNode([nodes[child] for child in children]))
        elif structure.code[children].tolist() == [0, 1]:
            nodes.append(sparc.BernoulliInputNode(int(structure.variable[children[0]]), weights[1]))
        else:
            nodes.append(sparc.SumNode([nodes[child] for child in children], weights))
    sparc.set_num_threads(1)
    return nodes[-1].compile(), nodes


def peer_rate(call: Callable[[np.ndarray], object], rows: np.ndarray) -> float:
    def in_batches(size: int) -> list:
        return [call(rows[first : first + size]) for first in range(0, len(rows), size)]

    return max(rate(lambda size=size: in_batches(size), len(rows)) for size in PEER_BATCHES)


def evaluation(circuit: wb.Circuit, table: pd.DataFrame, peer: object) -> dict[str, float]:
    rows, ours = table.to_numpy(), circuit.log_prob(table)
    rows = np.ascontiguousarray(rows, float if table.isna().any(axis=None) else np.int32)
    np.testing.assert_allclose(numpy_log_probs(circuit, rows[:PEER_ROWS]), ours[:PEER_ROWS], atol=1e-9)
    rates = {"ours": rate(lambda: circuit.log_prob(table), len(table))}
    rates["numpy"] = rate(lambda: numpy_log_probs(circuit, rows[:PEER_ROWS]), PEER_ROWS)
    if peer is not None:
        np.testing.assert_allclose(peer.log_likelihood(rows[:64]), ours[:64], atol=1e-6)
        rates["sparc"] = peer_rate(peer.log_likelihood, rows[:PEER_ROWS])
    return rates


def gradient(circuit: wb.Circuit, table: pd.DataFrame, peer: object, root: object) -> dict[str, float]:
    module, rows = circuit.to_torch(), np.ascontiguousarray(table.to_numpy(), np.int32)

    def backward() -> None:
        module.zero_grad()
        module.log_prob(table).mean().backward()

    rates = {"ours": rate(backward, len(table))}
    if peer is not None:
        # Ours is by logits, and the peer's by weights: ∂/∂logit = w · (∂/∂w − 1) at the root.
        mean, slopes = peer.mean_log_likelihood_and_grad(rows)
        top = circuit.structure.parameters(circuit.structure.root)
        expected = circuit.weights[top] * (np.asarray(slopes.sum_grads[root.id]) - 1)
        np.testing.assert_allclose(
            [mean, *expected], [circuit.log_prob(table).mean(), *module.logits.grad[top]], atol=1e-6
        )
        rates["sparc"] = peer_rate(peer.mean_log_likelihood_and_grad, rows)
    return rates


def learn_spn(data: Path) -> None:
    from deeprob.spn.algorithms.inference import log_likelihood
    from deeprob.spn.learning.wrappers import learn_estimator
    from deeprob.spn.structure.leaf import Bernoulli

    train, valid, test = (
        wb.read_table(data / "density" / f"nltcs.{part}.data.gz") for part in ("train", "valid", "test")
    )
    started = time.process_time()
    settings = {"split_cols": "gvs", "learn_leaf": "binary-clt", "random_state": 0, "verbose": False}
    theirs = learn_estimator(train.to_numpy(np.float32), [Bernoulli] * 16, [[0, 1]] * 16, **settings)
    seconds = time.process_time() - started
    print(
        f"deeprob-kit's LearnSPN on nltcs: {log_likelihood(theirs, test.to_numpy(np.float32)).mean():.3f} in "
        f"{seconds:.1f} CPU s"
    )
    started = time.process_time()
    ours = wb.learn_spn(train, valid=valid).circuit
    print(f"ours: {ours.log_prob(test).mean():.3f} in {time.process_time() - started:.1f} CPU s")


def main(data: Path) -> None:
    results = {}
    for name, file in CIRCUITS.items():
        circuit = wb.load(data / "circuits" / "model-zoo" / file)
        table = wb.read_table(data / "density" / f"{name}.test.data.gz")
        peer, nodes = in_sparc(circuit) if importlib.util.find_spec("sparc") else (None, [None])
        results[name, "complete"] = evaluation(circuit, table, peer)
        results[name, "30% missing"] = evaluation(
            circuit, table.mask(np.random.default_rng(0).random(table.shape) < 0.3), peer
        )
        results[name, "gradient"] = gradient(circuit, table[:GRADIENT_ROWS], peer, nodes[-1])
    rates = pd.DataFrame(results).T
    ratios = rates.drop(columns="ours").rdiv(rates["ours"], axis=0).add_prefix("× ")
    print(rates.round().join(ratios.round(1)).to_string())
    if "sparc" not in rates:
        print("sparc-pc is not installed: see the `peers` extra.")
    if importlib.util.find_spec("deeprob"):
        learn_spn(data)
    else:
        print("deeprob-kit is not installed: pip install --no-deps deeprob-kit")
