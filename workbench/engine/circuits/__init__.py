"""`Circuit` and `Variable`, and the public ways to make a circuit."""

import importlib
import sys

# Pickles name their classes by module. These are the names in release 0.1.0, which must keep opening.
_PICKLED_AS = {
    "network": "graph.weighted",
    "structure": "kernels.structure",
    "variables": "circuits.circuit",
    "vtree": "graph.vtree",
}
for _old, _new in _PICKLED_AS.items():
    sys.modules[f"{__name__}.{_old}"] = importlib.import_module(f"workbench.engine.{_new}")
