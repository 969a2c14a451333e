"""The words and numbers on a drawing."""

import math
from collections.abc import Sequence

from workbench.engine.errors import shorten
from workbench.engine.graph.variables import Domain

_LONGEST_NAME = 32


def weight_label(weight: float) -> str:
    """At most three decimals. Only a weight of exactly 0 reads `0`."""
    if 0 < weight < 0.001:
        return f"{weight:.0e}".replace("e-0", "e-")
    return f"{weight:.3f}".rstrip("0").rstrip(".")


def number_label(number: float) -> str:
    """Three digits, or more to reach the units."""
    text = f"{number:.0f}" if 1000 <= abs(number) < 1e6 else f"{number + 0.0:.3g}"
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("-", "−")


def edge_width(weight: float) -> float:
    """A stroke width in points. The square root keeps the small weights of a wide sum apart."""
    return round(0.5 + 2.3 * math.sqrt(max(weight, 0)), 2)


def name_label(name: object) -> str:
    return shorten(str(name), _LONGEST_NAME)


def indicator_label(variable: Domain, code: int) -> str:
    name, value = name_label(variable.name), variable.values[code]
    if variable.pieces:
        return variable.describe(code).replace(variable.name, name, 1)
    if variable.is_boolean:
        return name if value else f"¬{name}"
    return f"{name}={name_label(value)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def scope_label(names: Sequence[str]) -> str:
    """The variables by name if that is short, else how many."""
    joined = ", ".join(names[:5])
    return joined if len(names) < 5 and len(joined) <= 12 else counted(len(names), "variable")
