"""Let circuits, vtrees, equations and verdicts show in a notebook. This is imported early, so it imports late."""

import sys
from typing import Any


def register() -> None:
    """Do nothing unless an IPython that can show pictures is running."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell is not None and "image/png" in shell.display_formatter.active_types:
        for module, name, show in (
            ("circuits.circuit", "Circuit", _pictures),
            ("graph.vtree", "Vtree", _pictures),
            ("definability.equations", "Equations", _equations),
            ("explaining.explained", "Definability", _verdict),
        ):
            shell.display_formatter.mimebundle_formatter.for_type_by_name(f"workbench.engine.{module}", name, show)


def _pictures(subject: Any) -> Any:
    from workbench.views.draw import draw

    return draw(subject)._repr_mimebundle_()


def _equations(system: Any) -> dict[str, str]:
    from workbench.views.algebra import equations_html

    return {"text/html": equations_html(system)}


def _verdict(found: Any) -> dict[str, str]:
    from workbench.views.algebra import verdict_html

    return {"text/html": verdict_html(found)}
