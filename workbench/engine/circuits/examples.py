"""Small circuits from the two papers and from the documentation."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from workbench.engine.circuits.circuit import Circuit, Variable, variables
from workbench.engine.circuits.constructors import table_circuit
from workbench.engine.errors import check_choice
from workbench.engine.graph.assembler import Assembler
from workbench.engine.graph.vtree import Vtree
from workbench.engine.graph.weighted import Network
from workbench.engine.tables.values import Value
from workbench.engine.transforms.elimination import compile_network
from workbench.engine.traversal import fold

_FEATURES = "C F1 F2 F3 F4"
_CLASS_ON_TOP = "(C, ((F1, F3), (F2, F4)))"
# The paper draws these circuits without numbers; any would do.
_MARGINALS = {"C": 0.4, "F1": 0.44, "F2": 0.54, "F3": 0.42, "F4": 0.38}
_GIVEN_CLASS = {
    1: {"F1": 0.8, "F2": 0.3, "F3": 0.6, "F4": 0.2},
    0: {"F1": 0.2, "F2": 0.7, "F3": 0.3, "F4": 0.5},
}


def boolean_network(
    families: Mapping[str, tuple[tuple[str, ...], Sequence[float]]], values: tuple[Value, Value] = (1, 0)
) -> Circuit:
    """From each variable's parents, and its chance of the first value in each of their states."""
    tables = {
        name: np.reshape([[chance, round(1 - chance, 12)] for chance in chances], [2] * (len(parents) + 1))
        for name, (parents, chances) in families.items()
    }
    network = Network({name: parents for name, (parents, _) in families.items()}, tables)
    return Circuit.of(compile_network([Variable(name, values) for name in families], network))


def _bernoulli(out: Assembler, name: str, p: float) -> int:
    variable = out.vocabulary.position(name)
    return out.sum([out.indicator(variable, 1), out.indicator(variable, 0)], [p, round(1 - p, 12)])


def _decision(out: Assembler, *elements: tuple[float, int, int]) -> int:
    return out.sum([out.product(pair) for _, *pair in elements], [weight for weight, _, _ in elements])


def _independent(out: Assembler, vtree: Vtree, top: int, marginals: Mapping[str, float]) -> int:
    def combine(node: int, below: list[int]) -> int:
        if below:
            return _decision(out, (1.0, below[0], below[1]))
        return _bernoulli(out, vtree.variables[node // 2], marginals[vtree.variables[node // 2]])

    return fold(top, vtree.children, combine)


def _mixture() -> Circuit:
    """Figure 1 of Papantonis and Belle: the SPN of Poon and Domingos."""
    out = Assembler(variables("X1 X2"))
    a, b, c, d = (_bernoulli(out, name, p) for name, p in (("X1", 0.6), ("X1", 0.9), ("X2", 0.3), ("X2", 0.2)))
    root = _decision(out, (0.5, a, c), (0.2, a, d), (0.3, b, d))
    return Circuit.of(out.graph(root, names={a: "A", b: "B", c: "C", d: "D"}))


def _canonical() -> Circuit:
    """Section 5 of Papantonis and Belle, with θ1..θ8 in their order. The weights are our own."""
    states = [[int(bit) for bit in state] for state in ("111", "011", "101", "001", "100", "010", "110", "000")]
    weights = np.array([0.2, 0.05, 0.1, 0.15, 0.05, 0.1, 0.15, 0.2])
    return table_circuit(variables("X1 X2 X3"), np.array(states, np.int16), weights)


def _rainbow() -> Circuit:
    """Figure 1 of Galindez Olascoaga et al."""
    out = Assembler(variables("Rain Sun Rbow"))
    (rain, dry), (sun, cloud), (bow, no_bow) = ((out.indicator(v, 1), out.indicator(v, 0)) for v in range(3))
    in_rain = _decision(out, (0.1, sun, bow), (0.9, cloud, no_bow))
    when_dry = _decision(out, (1.0, _bernoulli(out, "Sun", 0.7), no_bow))
    return Circuit.of(
        out.graph(_decision(out, (0.2, rain, in_rain), (0.8, dry, when_dry)), vtree=Vtree("(Rain, (Sun, Rbow))"))
    )


def _factorized(shape: str) -> Circuit:
    """Figures 2b and 2d of Galindez Olascoaga et al."""
    out, vtree = Assembler(variables(_FEATURES)), Vtree(shape)
    return Circuit.of(out.graph(_independent(out, vtree, vtree.root, _MARGINALS), vtree=vtree))


def _naive_bayes() -> Circuit:
    """Figure 2e of Galindez Olascoaga et al."""
    out, vtree = Assembler(variables(_FEATURES)), Vtree(_CLASS_ON_TOP)
    subs = {code: _independent(out, vtree, vtree.right[vtree.root], given) for code, given in _GIVEN_CLASS.items()}
    root = _decision(out, (0.4, out.indicator(0, 1), subs[1]), (0.6, out.indicator(0, 0), subs[0]))
    return Circuit.of(out.graph(root, vtree=vtree))


def _lawn() -> Circuit:
    rain, wet = variables("rain wet")
    return 0.3 * rain * wet(0.9) + 0.7 * ~rain * wet(0.2)


def _asia() -> Circuit:
    """The chest clinic of Lauritzen and Spiegelhalter."""
    families: dict[str, tuple[tuple[str, ...], list[float]]] = {
        "asia": ((), [0.01]),
        "tub": (("asia",), [0.05, 0.01]),
        "smoke": ((), [0.5]),
        "lung": (("smoke",), [0.1, 0.01]),
        "bronc": (("smoke",), [0.6, 0.3]),
        "either": (("lung", "tub"), [1, 1, 1, 0]),
        "xray": (("either",), [0.98, 0.05]),
        "dysp": (("bronc", "either"), [0.9, 0.8, 0.7, 0.1]),
    }
    return boolean_network(families, ("yes", "no"))


EXAMPLES: dict[str, Callable[[], Circuit]] = {
    "mixture": _mixture,
    "canonical": _canonical,
    "rainbow": _rainbow,
    "factorized": lambda: _factorized("(F1, ((F2, F3), (F4, C)))"),
    "factorized-class-on-top": lambda: _factorized(_CLASS_ON_TOP),
    "naive-bayes": _naive_bayes,
    "lawn": _lawn,
    "asia": _asia,
}


def example(name: str) -> Circuit:
    """A small circuit by name: `mixture`, `canonical`, `rainbow`, `factorized`, `naive-bayes` and others."""
    check_choice("The example", name, EXAMPLES)
    return EXAMPLES[name]()
