"""Exercises whose answer is a circuit."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from workbench.course.constraints import VERDICTS, verdict_in_words
from workbench.course.marking import Condition, Exercise, GivenCircuit, NotYetError
from workbench.drafts.text import parse_circuit
from workbench.engine.circuits.circuit import Circuit, Variable
from workbench.engine.circuits.circuit import variables as declare
from workbench.engine.circuits.constructors import compile_formula
from workbench.engine.constraints.constraint import Constraint, Constraints, as_constraint, as_constraints
from workbench.engine.constraints.lowering import lower
from workbench.engine.definability.verdicts import definability
from workbench.engine.errors import WorkbenchError, check_choice, check_flag, check_number, check_whole, listing
from workbench.engine.graph.properties import PROPERTIES
from workbench.engine.graph.weighted import check_circuit
from workbench.engine.language import syntax
from workbench.engine.language.parser import parse_formula


class CircuitExercise(Exercise):
    """A task whose answer is a circuit, or its text, that meets every condition given.

    It has just these `variables`. Its weights satisfy the constraints in `satisfies`, to `within`. The states that it
    gives some probability are those where the formula `allows` is true. It has the `properties` listed, or those that
    a mapping sets to True and none that it sets to False. It has at most `max_weights` weights. `verdicts` maps
    constraints to the verdict that each must get. `condition` is a further test, as for `Exercise`.
    On the screen the drawing begins as `start`, or else empty.
    """

    kind = "circuit"

    def __init__(
        self,
        task: str,
        *,
        variables: Any = None,
        satisfies: Constraints = (),
        within: float = 1e-6,
        allows: str | None = None,
        properties: str | Iterable[str] | Mapping[str, bool] = (),
        max_weights: int | None = None,
        verdicts: Mapping[str, str] | None = None,
        condition: Condition | None = None,
        start: GivenCircuit | None = None,
        hint: str = "",
    ) -> None:
        super().__init__(task, condition, circuit=start, hint=hint)
        self.variables = () if variables is None else declare(variables)
        self._satisfies, self._within = as_constraints(satisfies), check_number("within", within)
        self._allows = allows
        atoms = () if allows is None else syntax.atoms(parse_formula(allows))
        self._ruled = list(dict.fromkeys(atom.name.text for atom in atoms))
        names = [properties] if isinstance(properties, str) else properties
        self._properties = dict(names) if isinstance(names, Mapping) else dict.fromkeys(names, True)
        for name, wanted in self._properties.items():
            check_choice("The property", name, PROPERTIES)
            check_flag(name, wanted)
        if not all(self._properties.get(name, True) for name in ("smooth", "decomposable")):
            raise WorkbenchError("An answer must be smooth and decomposable, or it is no distribution.")
        self._most = None if max_weights is None else check_whole("max_weights", max_weights)
        self._verdicts = {as_constraint(text): verdict for text, verdict in (verdicts or {}).items()}
        for verdict in self._verdicts.values():
            check_choice("The verdict", verdict, VERDICTS)
        if not any((self._satisfies, allows, self._properties, self._most is not None, verdicts, condition)):
            raise WorkbenchError("Give at least one condition that the circuit must meet, such as satisfies.")
        if self._satisfies and self._within > 1e-6:
            self.task += f" Each probability may be off by {self._within:g}."

    def _read(self, answer: Any) -> Circuit:
        circuit = parse_circuit(answer) if isinstance(answer, str) else getattr(answer, "circuit", answer)
        check_circuit(circuit)
        return circuit

    def _mark(self, answer: Circuit) -> str:
        self._check_variables(answer)
        if faults := list(self._faults(answer)):
            raise NotYetError(" ".join(faults))
        return ""

    def _check_variables(self, circuit: Circuit) -> None:
        own = circuit.vocabulary.domains
        if self.variables and set(own) != {variable.name for variable in self.variables}:
            raise NotYetError(f"Its variables are {listing(own)}, and the task's are {listing(self.variables)}.")
        for variable in self.variables:
            if not variable.pieces and variable.values and set(own[variable.name]) != set(variable.values):
                raise NotYetError(
                    f"Its {variable} has the values {listing(own[variable.name])}, not {listing(variable.values)}."
                )

    def _faults(self, circuit: Circuit) -> Iterator[str]:
        for name, wanted in self._properties.items():
            finding = circuit.properties.explain(name)
            adjective = {"psdd": "a PSDD", "follows_vtree": "true to its vtree"}.get(name, name)
            if finding.holds is None:
                yield f"Whether it is {adjective} could not be decided."
            elif finding.holds != wanted:
                yield f"It is not {adjective}. {finding.reason}" if wanted else f"It is {adjective}, and must not be."
        if self._most is not None and circuit.num_parameters > self._most:
            yield f"It has {circuit.num_parameters:,} weights, and may have {self._most:,}."
        if self._allows is not None:
            yield from self._wrong_states(circuit, self._allows)
        for constraint in self._satisfies:
            yield from self._missed(circuit, constraint)
        for constraint, verdict in self._verdicts.items():
            if (found := definability(circuit, constraint).verdict) != verdict:
                yield f"The verdict on `{constraint}` is {verdict_in_words(found)}."

    def _wrong_states(self, circuit: Circuit, formula: str) -> Iterator[str]:
        variables: list[Variable] = [circuit.variables[circuit.vocabulary.position(name)] for name in self._ruled]
        own, wanted = (each.joint(self._ruled) for each in (circuit, compile_formula(formula, variables=variables)))
        for wrong, fault in ((own > 0) & (wanted == 0), "allows"), ((own == 0) & (wanted > 0), "rules out"):
            if wrong.any():
                state = own[wrong].index.to_frame().iloc[0]
                yield f"It {fault} {', '.join(f'{name}={value}' for name, value in state.items())}."

    def _missed(self, circuit: Circuit, constraint: Constraint) -> Iterator[str]:
        compiled, statement = lower(constraint, circuit), constraint.statement
        state = compiled.state_at(circuit.weights)
        if (miss := compiled.as_written(state.violation)) <= self._within + 1e-12:
            return
        sentence = f"It misses `{constraint}` by {float(miss):.4g}"
        if type(statement) is syntax.Comparison and isinstance(statement.right, syntax.Number) and len(compiled) == 1:
            gap = float(state.residuals[0]) * compiled.unit * (-1 if statement.relation == ">=" else 1)
            if isinstance(statement.left, syntax.Probability):
                sentence += f": the left side is {round(float(statement.right.value) + gap, 12) + 0.0:.6g}"
        yield f"{sentence}."
