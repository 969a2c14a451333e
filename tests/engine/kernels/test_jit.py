"""Kernels that run as plain Python until compiling pays."""

import copy
import importlib
import logging
from pathlib import Path

import numpy as np
import pytest
from numba.core.registry import CPUDispatcher

import workbench as wb
from workbench.engine import arrays, jit


def dual_kernels():
    root = Path(wb.__file__).parents[1]
    files = [file for file in (root / "workbench").rglob("*.py") if b"@dual_kernel" in file.read_bytes()]
    modules = [importlib.import_module(".".join(file.relative_to(root).with_suffix("").parts)) for file in files]
    found = {value for module in modules for value in vars(module).values() if isinstance(value, jit.Kernel)}
    return {kernel for kernel in found if kernel.dual}


def with_callees(kernel):
    used = [kernel.py_func.__globals__.get(name) for name in kernel.py_func.__code__.co_names]
    return {kernel}.union(*(with_callees(other) for other in used if isinstance(other, CPUDispatcher)))


def exactly(value):
    if isinstance(value, tuple):
        return [exactly(part) for part in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    return value.bit_generator.state if isinstance(value, np.random.Generator) else value


@pytest.mark.filterwarnings("ignore::workbench.WorkbenchWarning")
def test_every_dual_kernel_gives_the_same_bits_either_way(monkeypatch, tmp_path):
    compared, different = set(), set()

    def both_ways(kernel, *arguments):
        twins = copy.deepcopy(arguments)
        result = CPUDispatcher.__call__(kernel, *arguments)
        if kernel.dual:
            with np.errstate(all="ignore"):
                if exactly((kernel.plain(*twins), twins)) != exactly((result, arguments)):
                    different.add(kernel.__name__)
            compared.update(with_callees(kernel))
        return result

    monkeypatch.setattr(jit.Kernel, "__call__", both_ways)
    wb.save(wb.example("asia"), tmp_path / "asia.bif")
    asia = wb.load(tmp_path / "asia.bif")
    # Every row's probability is too small for plain floats, unless Z is missing.
    rare = wb.parse_circuit("root = 0.3 A(0.2) * B(0.6) * Z(1e-280) + 0.7 A(0.9) * B(0.35) * Z(3e-280)")
    for circuit in (asia, wb.example("mixture"), rare):
        table = circuit.sample(70, seed=1)
        table = table.assign(Z=1) if circuit is rare else table
        gappy = table.mask(np.arange(table.size).reshape(table.shape) % 7 == 0)
        circuit.log_prob(table), circuit.log_prob(gappy), circuit.mpe(), circuit.marginals()
        circuit.log_prob(gappy.iloc[np.arange(1030) % 70] if circuit is asia else gappy[:3])
        circuit.impute(gappy), circuit.impute(gappy, draw=True), circuit.posterior(gappy, table.columns[0])
        wb.fit(circuit, gappy, constraints=f"{table.columns[0]} _|_ {table.columns[1]}", max_steps=2)
    wb.fit(asia, asia.sample(50), keep_arrows=True, max_steps=2)
    assert different == set()
    assert compared == dual_kernels()


@pytest.fixture
def toy(monkeypatch, tmp_path):
    """A kernel that no cache has seen, and the reasons for waiting that a screen would show."""
    (tmp_path / "toy_kernel.py").write_text("def first(values): return values[0] / values[1]")
    monkeypatch.syspath_prepend(tmp_path)
    function = importlib.reload(importlib.import_module("toy_kernel")).first
    monkeypatch.setattr(jit, "PLAIN_SECONDS", 1.0)
    monkeypatch.setattr(jit, "DELAYS", jit.Delays())
    shown = []
    jit.DELAYS.listeners.append(lambda: shown.append(jit.DELAYS.reason))
    return function, shown


def test_small_work_is_compiled_only_when_it_has_added_up(toy, monkeypatch):
    function, shown = toy
    kernel, values = arrays.dual_kernel(function), np.array([1.0, 0.0])
    assert (kernel(values), kernel.signatures, shown) == (np.inf, [], [])
    monkeypatch.setattr(jit, "PLAIN_SECONDS", jit.DELAYS.in_python)
    assert (kernel(values), len(kernel.signatures)) == (np.inf, 1)
    assert "compiling" in shown[0]
    assert shown[1:] == [""]


def test_a_wait_is_logged_once_and_cached_code_is_used_without_a_word(toy, caplog):
    function, shown = toy
    with caplog.at_level(logging.WARNING, "workbench"):
        for kind in (float, int):
            assert arrays.dual_kernel(function)(np.ones(10**6, kind)) == 1
    assert ["compiling" in message for message in caplog.messages] == [True]
    later = arrays.dual_kernel(function)
    assert (later(np.ones(2)), len(later.stats.cache_hits), len(shown)) == (1, 1, 4)


def test_the_screen_says_why_it_waits():
    bench = wb.Workbench()
    bench._workspace.wait()
    with jit.DELAYS.waiting("Compiling."):
        assert bench.get_state("screen_compiling") == {"screen_compiling": "Compiling."}
    assert bench.screen_compiling == ""
    listeners = len(jit.DELAYS.listeners)
    bench.close()
    assert len(jit.DELAYS.listeners) == listeners - 1
