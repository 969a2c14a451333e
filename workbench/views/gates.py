"""The outlines of logic gates, which Graphviz lacks. Each points up, and is a start and then cubic curves."""

Point = tuple[float, float]

# In a box from −1 to 1, with y upwards.
_OUTLINES: dict[str, list[Point]] = {
    "or": [
        (-1, -1),
        (-1, 0.2),
        (-0.6, 0.65),
        (0, 1),
        (0.6, 0.65),
        (1, 0.2),
        (1, -1),
        (0.5, -0.62),
        (-0.5, -0.62),
        (-1, -1),
    ],
    "and": [
        *[(-1, -1), (-1, -1), (-1, 0), (-1, 0), (-1, 1.33), (1, 1.33), (1, 0)],
        *[(1, 0), (1, -1), (1, -1), (1, -1), (-1, -1), (-1, -1)],
    ],
}


def gate_outline(classes: tuple[str, ...], x: float, y: float, width: float, height: float) -> list[Point]:
    """Around a centre. Nothing for a node that is not a gate."""
    outline = next((_OUTLINES[name] for name in classes if name in _OUTLINES), [])
    return [(x + across * width / 2, y + up * height / 2) for across, up in outline]
