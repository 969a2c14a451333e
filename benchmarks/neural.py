"""CPU milliseconds for a forward and a backward pass in PyTorch, on 128 rows of float32."""

import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch

import workbench as wb

ROWS = 128
# What a circuit of about 100 nodes may take.
TARGET_MS = 5


def implications(count: int, *, deep: bool) -> wb.Circuit:
    """Each variable implies the next. The deep circuit has a level or two for each of them."""
    names = [f"X{at}" for at in range(count)]
    formula = " and ".join(f"({one} -> {other})" for one, other in itertools.pairwise(names))
    return wb.compile_formula(formula, vtree=(wb.Vtree.right_linear if deep else wb.Vtree.balanced)(names))


def circuits(data: Path) -> Iterator[tuple[str, wb.Circuit]]:
    for count, deep in ((14, False), (16, True), (300, False), (300, True)):
        yield f"{count} variables, {'deep' if deep else 'balanced'}", implications(count, deep=deep)
    yield "nltcs.psdd", wb.load(data / "circuits" / "model-zoo" / "nltcs.psdd")


def milliseconds(loss: Callable[[], torch.Tensor]) -> float:
    """The median, after a first call that lays the circuit out."""
    found = []
    for _ in range(16):
        started = time.process_time()
        value = loss().sum()
        if value.requires_grad:
            value.backward()
        found.append(time.process_time() - started)
    return 1000 * statistics.median(found[1:])


def report(title: str, circuit: wb.Circuit) -> None:
    layer, module = wb.CircuitLayer(circuit), circuit.to_torch()
    logits = torch.randn(ROWS, layer.in_features, requires_grad=True)
    chances = torch.rand(ROWS, len(circuit.variables), requires_grad=True)
    states, (one, other, *_) = layer.mpe(logits), circuit.variables
    losses = {
        "semantic_loss": lambda: wb.semantic_loss(circuit, chances),
        "log_prob": lambda: layer.log_prob(logits, states),
        "marginals": lambda: layer.marginals(logits),
        "mpe": lambda: layer.mpe(logits),
        "penalty": lambda: module.penalty(f"{one} _|_ {other}"),
    }
    times = {name: milliseconds(loss) for name, loss in losses.items()}
    shown = ", ".join(f"{name} {taken:.1f}" for name, taken in times.items())
    over = circuit.num_nodes < 120 and max(times.values()) > TARGET_MS
    print(f"{title}, {circuit.num_nodes:,} nodes: {shown}{f'; over the target of {TARGET_MS}' * over}", flush=True)


def main(data: Path) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    for title, circuit in circuits(data):
        report(title, circuit)
