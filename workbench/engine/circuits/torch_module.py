"""Where pickles of release 0.1.0 look for the module. An entry in `_PICKLED_AS` would load PyTorch for everyone."""

from workbench.engine.neural.module import CircuitModule

__all__ = ["CircuitModule"]
