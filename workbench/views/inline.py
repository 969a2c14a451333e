"""Let circuits and vtrees show as pictures in a notebook. This is imported early, so it imports late."""

import sys
from typing import Any

_TYPES = (("workbench.engine.circuits.circuit", "Circuit"), ("workbench.engine.circuits.vtree", "Vtree"))


def register() -> None:
    """Do nothing unless an IPython that can show pictures is running."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell is not None and "image/png" in shell.display_formatter.active_types:
        for module, name in _TYPES:
            shell.display_formatter.mimebundle_formatter.for_type_by_name(module, name, _pictures)


def _pictures(subject: Any) -> Any:
    from workbench.views.draw import draw

    return draw(subject)._repr_mimebundle_()
