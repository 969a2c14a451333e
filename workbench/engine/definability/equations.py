"""A constraint as the paper's system of polynomial equations in the circuit's weights."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import sympy

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.compiled import CompiledConstraint
from workbench.engine.constraints.constraint import Constraint, as_constraint
from workbench.engine.constraints.lowering import lower
from workbench.engine.definability import symbols
from workbench.engine.definability.clearing import Cleared, cleared
from workbench.engine.definability.expansion import Expansion, groups_of, in_weights, polynomial_of
from workbench.engine.definability.polynomial import MAX_TERMS, ONE, Polynomial, too_many_terms
from workbench.engine.definability.verdicts import lowered_at_positive, with_unknowns
from workbench.engine.definability.witnesses import WitnessSearch
from workbench.engine.errors import LimitError, WorkbenchError, check_choice, check_whole
from workbench.engine.graph.factorisation import untied
from workbench.engine.kernels.plan import plan_for
from workbench.engine.kernels.structure import Structure
from workbench.engine.kernels.tied import TiedStructure

FORMS = ("products", "expanded", "factored", "probabilities")
_MAX_SHOWN = 256
# SymPy factors densely, which can take minutes past these sizes.
_MAX_UNKNOWNS, _MAX_TERMS = 14, 400


class Equations:
    """One equation for each combination of values, cross-multiplied. Each form is worked out on first use.

    Past the size limit only `probabilities` is filled, `degree` and `multilinear` are None, and `note` says why.
    """

    def __init__(self, circuit: Circuit, compiled: CompiledConstraint) -> None:
        self.text = compiled.constraint.text
        #: "=" or "<=": how each of `equations` compares with 0.
        self.relation = "=" if compiled.equality else "<="
        self.note = ""
        self._circuit, self._compiled = circuit, compiled
        self._whole = Expansion(compiled.events, functools.partial(in_weights, whole=True))
        self._cleared: list[Cleared] = []
        self._polynomials: list[Polynomial] | None = None
        try:
            self._polynomials = list(self._expand())
        except LimitError as error:
            self.note = f"{error} Only the form in probabilities is given" if self._cleared else str(error)
            if self._cleared:
                self._cleared = list(itertools.islice(cleared(compiled), _MAX_SHOWN))
                cut = compiled.estimated or len(compiled) > _MAX_SHOWN
                self.note += f", for {len(self._cleared)} of the equations." if cut else "."

    def _expand(self) -> Iterator[Polynomial]:
        terms = 0
        for equation in cleared(self._compiled):
            self._cleared.append(equation)
            if self._compiled.estimated:
                raise LimitError("There is an equation for each state of the other variables, too many to list.")
            polynomial = equation.gap.substituted(self._whole)
            terms += max(1, len(polynomial))
            if terms > MAX_TERMS:
                raise too_many_terms()
            yield polynomial

    @functools.cached_property
    def _unknowns(self) -> list[Any]:
        return symbols.weight_symbols(self._circuit)

    @functools.cached_property
    def symbols(self) -> list[Any]:
        """The symbol of each weight, in the order of `circuit.weights`. Those for one entry of a network share one.

        Where a network's weights are products of entries, these are the entries, such as `P(wet=1 | rain=0)`.
        """
        structure = self._circuit.structure
        if not (isinstance(structure, TiedStructure) and structure.ties.local):
            return self._unknowns
        shared = dict(zip(structure.ties.edge.tolist(), structure.ties.factors.tolist(), strict=True))
        own = symbols.weight_symbols(untied(self._circuit))
        return [self._unknowns[shared[k]] if k in shared else symbol for k, symbol in enumerate(own)]

    @functools.cached_property
    def equations(self) -> list[Any]:
        """Expanded SymPy polynomials, each equal to 0 (or at most 0, for an inequality)."""
        return [self._readable(each.as_sympy(self._unknowns.__getitem__)) for each in self._polynomials or ()]

    def _readable(self, expression: Any) -> Any:
        """Only the masses and means of pieces are ever turned into decimals."""
        has_pieces = any(batch.log_worth for batch in self._compiled.events.batches)
        return symbols.with_decimals(expression) if has_pieces else expression

    @property
    def degree(self) -> int | None:
        return None if self._polynomials is None else max((p.degree for p in self._polynomials), default=0)

    @property
    def multilinear(self) -> bool | None:
        """Whether no weight appears squared, which is what the paper calls linear."""
        return None if self._polynomials is None else all(p.multilinear for p in self._polynomials)

    @functools.cached_property
    def rank(self) -> int | None:
        """The number of independent equations at a generic solution. None if no positive solution was found."""
        compiled = self._compiled
        if not compiled.equality:
            compiled = CompiledConstraint(
                compiled.constraint, compiled.events, compiled.grid, compiled.terms, compiled.gaps[:1], equality=True
            )
        point = (
            None if compiled.estimated else WitnessSearch(self._circuit, [compiled], np.random.default_rng(0)).generic()
        )
        if point is None or not point.objective.has_jacobian:
            return None
        values = np.linalg.svd(point.jacobian, compute_uv=False)
        return int((values > max(1e-11, 1e-7 * values.max(initial=0))).sum())

    def _related(self, left: Any, right: Any) -> Any:
        return (sympy.Eq if self._compiled.equality else sympy.Le)(left, right, evaluate=False)

    def _with_events(self, event: Callable[[int], Any]) -> list[Any]:
        sides = ((each.left, each.right) for each in self._cleared)
        return [self._related(*(self._readable(side.as_sympy(event)) for side in pair)) for pair in sides]

    @functools.cached_property
    def products(self) -> list[Any]:
        """With each probability replaced by its sum of weights and nothing multiplied out, as the paper prints them."""
        event = functools.cache(lambda number: self._whole(number).as_sympy(self._unknowns.__getitem__))
        return [] if self._polynomials is None else self._with_events(event)

    @functools.cached_property
    def factored(self) -> list[Any]:
        """The polynomials after using that each sum's weights add up to 1, factored where they are small."""
        on_simplex = Expansion(self._compiled.events, in_weights)
        factor = functools.cache(lambda p: factor_on_simplex(p, self._circuit.structure, self._unknowns))
        try:
            found = self._cleared if self._polynomials is not None else []
            return [self._readable(factor(equation.gap.substituted(on_simplex))) for equation in found]
        except LimitError:
            return []

    @functools.cached_property
    def probabilities(self) -> list[Any]:
        """The same equations between probabilities."""
        wanted = (event for equation in self._cleared for event in equation.left.unknowns | equation.right.unknowns)
        return self._with_events(symbols.event_symbols(self._compiled.events, wanted).__getitem__)

    def relations(self, form: str) -> list[Any]:
        """One of the `FORMS` as SymPy equations or inequalities."""
        check_choice("form", form, FORMS)
        if form in ("products", "probabilities"):
            return getattr(self, form)
        return [self._related(side, 0) for side in (self.equations if form == "expanded" else self.factored)]

    def latex(self, *, form: str | None = None, most: int | None = None) -> str:
        """An `aligned` environment, for amsmath. The default form is `products`, or `probabilities` past the limit."""
        relations = self.relations(form or ("probabilities" if self._polynomials is None else "products"))
        shown = relations if most is None else relations[: check_whole("most", most)]
        sign = "=" if self._compiled.equality else r"\le"
        lines = [f"{symbols.latex(relation.lhs)} &{sign} {symbols.latex(relation.rhs)}" for relation in shown]
        if len(shown) < len(relations):
            lines.append(rf"&\ \vdots \quad \text{{{len(relations) - len(shown)} more}}")
        return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"

    def summary(self) -> str:
        if self._polynomials is None:
            return self.note
        count = len(self._polynomials)
        one, several = ("equation", "equations") if self._compiled.equality else ("inequality", "inequalities")
        noun = one if count == 1 else several
        rank = "" if self.rank is None else f", rank {self.rank}"
        return f"{count} {noun}, degree {self.degree}, {'' if self.multilinear else 'not '}multilinear{rank}"

    def __repr__(self) -> str:
        return f"<Equations of {self.text}: {self.summary()}>"


def equations(circuit: Circuit, constraint: Constraint | str, *, keep_arrows: bool = True) -> Equations:
    """The polynomial system that a constraint puts on a circuit's weights.

    A circuit from a Bayesian network has one unknown for each entry of its tables, unless `keep_arrows` is False.
    """
    circuit = with_unknowns(circuit, keep_arrows)
    (compiled,) = lowered_at_positive(circuit, as_constraint(constraint))
    if compiled.estimated:
        compiled = lower(compiled.constraint, compiled.events.graph)
    return Equations(circuit, compiled)


def network_polynomial(circuit: Circuit) -> Any:
    """The circuit multiplied out, as a SymPy polynomial in its weights and in indicators such as `[A=1]`."""
    if not isinstance(circuit, Circuit):
        raise WorkbenchError("Expected a circuit. Get one from load, example or full_table.")
    plan, count = plan_for(circuit.structure), circuit.num_parameters
    leaves = zip(plan.leaf_variable.tolist(), plan.leaf_code.tolist(), strict=True)
    indicators = [symbols.TextSymbol(f"[{symbols.assignment(circuit, *leaf)}]") for leaf in leaves]
    polynomial = polynomial_of(plan, [Polynomial.total([count + k]) for k in range(len(indicators))], count)
    return polynomial.as_sympy((symbols.weight_symbols(circuit) + indicators).__getitem__)


def factor_on_simplex(polynomial: Polynomial, structure: Structure, symbols: Sequence[Any]) -> Any:
    """Each sum's last weight is replaced by 1 minus the others, and comes back where that is a whole factor."""
    groups = groups_of(structure)
    last = {k: groups[structure.group[k]] for k in polynomial.unknowns}
    complements = {k: ONE - Polynomial.total(own[:-1]) for k, own in last.items() if k == own[-1]}
    reduced = polynomial.substituted(lambda k: complements.get(k) or Polynomial.total([k]))
    if not reduced.degree:
        return reduced.as_sympy(symbols.__getitem__)
    shared = reduced.common_factors()
    core = reduced.without(shared)
    coefficient, factors = sympy.Integer(1), [(core.as_sympy(symbols.__getitem__), 1)]
    if len(core.unknowns) <= _MAX_UNKNOWNS and len(core) <= _MAX_TERMS and _may_factor(core):
        coefficient, factors = sympy.factor_list(factors[0][0])
    whole = {groups[structure.group[k]] for k in reduced.unknowns}
    restored = {sympy.Add(*(symbols[k] for k in own[:-1])) - 1: -symbols[own[-1]] for own in whole}
    powers = [restored.get(factor, factor) ** power for factor, power in factors]
    result = sympy.Mul(*(symbols[k] for k in shared.elements()), *powers)
    return sympy.Mul(coefficient, result, evaluate=result.is_Mul or coefficient == 1)


def _may_factor(polynomial: Polynomial) -> bool:
    """A polynomial that stays irreducible along a line, at its full degree, is irreducible."""
    random = np.random.default_rng(0)
    unknowns = sorted(polynomial.unknowns)
    line = {k: Polynomial({power: int(random.integers(2, 999)) for power in ((), (0,))}) for k in unknowns}
    along = polynomial.substituted(line.__getitem__)
    if along.degree < polynomial.degree or not along.degree:
        return True
    t = sympy.Symbol("t")
    return not sympy.Poly(along.as_sympy(lambda _: t), t).is_irreducible
