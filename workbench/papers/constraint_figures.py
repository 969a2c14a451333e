"""The figures and the worked example of Papantonis and Belle."""

import itertools

import numpy as np
import pandas as pd
import sympy
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

import workbench as wb
from workbench.engine.circuits.examples import boolean_network
from workbench.engine.errors import collected_warnings
from workbench.engine.training.methods import METHODS
from workbench.papers.plates import TextTable, network_painting, plate
from workbench.views.plots.graphs import Painting
from workbench.views.plots.style import PAPER

_CENTRE, _RADII, _FREQUENCIES, _START = (0.35, 0.35), (0.25, 0.125), (0.8, 0.75), (0.2, 0.3)
# As printed in Section 5: the θs of P(X1, X2), P(X1) and P(X2) in each equation.
_SECTION_5 = (
    ((1, 7), (1, 3, 5, 7), (1, 2, 6, 7)),
    ((3, 5), (1, 3, 5, 7), (3, 4, 5, 8)),
    ((2, 6), (2, 4, 6, 8), (1, 2, 6, 7)),
    ((4, 8), (2, 4, 6, 8), (3, 4, 5, 8)),
)
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def _distribution(circuit: wb.Circuit) -> TextTable:
    names = [variable.name for variable in circuit.variables]
    states = itertools.product((1, 0), repeat=len(names))
    rows = [[*map(str, state), f"{circuit.prob(dict(zip(names, state, strict=True))):.3f}"] for state in states]
    return TextTable([[*names, "P"], *rows], ruled=True)


def figure_1() -> Figure:
    circuit = wb.example("mixture")
    network = Painting(wb.draw(circuit).graph)
    return plate({"(a) The sum-product network": network, "(b) Its distribution": _distribution(circuit)})


def figure_2() -> Figure:
    """The loss of two independent coins, whose two probabilities must lie in an ellipse."""
    a, b = wb.variables("A B")
    table = pd.DataFrame({name: np.arange(20) < 20 * share for name, share in zip("AB", _FREQUENCIES, strict=True)})
    terms = (
        f"{radius**-2:g} * (P({v}=1) - {at}) * (P({v}=1) - {at})"
        for v, at, radius in zip("AB", _CENTRE, _RADII, strict=True)
    )
    inside = f"{' + '.join(terms)} <= 1"
    figure = PAPER.figure(width=5.6, height=3.9)
    axes = figure.add_subplot()
    x, y = np.meshgrid(*[np.linspace(0.02, 0.98, 200)] * 2)
    loss = -sum(share * np.log(p) + (1 - share) * np.log1p(-p) for share, p in zip(_FREQUENCIES, (x, y), strict=True))
    levels = axes.contour(x, y, loss, [1.08, 1.15, 1.3, 1.5, 1.75, 2, 2.5, 3], colors="#b5b5b5", linewidths=0.6)
    axes.clabel(levels, fontsize=7, fmt="%g")
    region = axes.add_patch(
        Ellipse(_CENTRE, 2 * _RADII[0], 2 * _RADII[1], facecolor="#0072b21f", edgecolor=PAPER.ink, linewidth=0.9)
    )
    entries = [(region, "allowed"), (axes.plot(*_FREQUENCIES, "*", color=PAPER.ink, markersize=10)[0], "free optimum")]
    entries.append((axes.plot(*_START, "P", color=PAPER.ink, zorder=5)[0], "start"))
    ways: dict[str, str | wb.Constraint] = {
        "lagrangian": inside,
        "projected": inside,
        "penalty": wb.Constraint(inside, weight=0.05),
    }
    for number, (method, constraint) in enumerate(ways.items()):
        with collected_warnings():
            steps = list(
                wb.train(a(_START[0]) * b(_START[1]), table, constraints=[constraint], method=method, smoothing=0)
            )
        path = np.array([[step.circuit.prob(name) for name in "AB"] for step in steps])
        [line] = axes.plot(*path.T, **PAPER.series(list(METHODS).index(method)))
        line.set(markevery=[-1], markersize=8 - 2 * number)
        entries.append((line, method if isinstance(constraint, str) else f"{method}, λ = {constraint.weight:g}"))
    PAPER.dress(axes, title="Contours of the negative log-likelihood", x="P(A = 1)", y="P(B = 1)")
    axes.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
    axes.grid(False)
    PAPER.legend(figure, entries, loc="outside right center")
    return PAPER.finish(figure)


def figure_3() -> Figure:
    circuit = boolean_network(
        {"Study": ((), [0.6]), "Easy": ((), [0.3]), "Pass": (("Study", "Easy"), [1, 0.8, 0.5, 0.1])}
    )
    assert circuit.network is not None
    panels: dict[str, Painting | TextTable] = {
        "(a) A Bayesian network": network_painting(circuit.network.parents),
        "(b) Its distribution": _distribution(circuit),
        "(c) Its PSDD": Painting(wb.draw(circuit, style="gates").graph),
    }
    return plate(panels)


def section_5() -> pd.DataFrame:
    """Each printed equation beside the derived one that expands to the same polynomial."""
    system = wb.equations(wb.example("canonical"), "X1 _|_ X2")
    symbols = {symbol.name: symbol for equation in system.equations for symbol in equation.free_symbols}
    rows = []
    for parts in _SECTION_5:
        both, one, other = (sum(symbols[f"θ{number}"] for number in part) for part in parts)
        gap = sympy.expand(both - one * other)
        same = [shown for shown, ours in zip(system.products, system.equations, strict=True) if ours in (gap, -gap)]
        printed = "{} = ({})({})".format(*(" + ".join(f"θ{number}" for number in part) for part in parts))
        derived = f"{same[0].lhs} = {same[0].rhs}".replace("*", "") if same else "none"
        rows.append({"printed": printed, "derived": derived, "equal": "yes" if same else "no"})
    return pd.DataFrame(rows)


def section_5_figure() -> Figure:
    equations = TextTable([[text.translate(_SUBSCRIPTS)] for text in section_5()["derived"]])
    circuit = Painting(wb.draw(wb.example("canonical"), symbols=True).graph)
    return plate({"(a) The canonical circuit": circuit}, {"(b) X1 ⊥ X2 in its weights": equations})
