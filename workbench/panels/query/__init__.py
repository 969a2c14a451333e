"""Observing, weighing and intervening."""

import math
from collections.abc import Callable
from dataclasses import replace

from workbench.engine.errors import WorkbenchError, check_choice, check_number, shorten
from workbench.engine.graph.network import causal_parents
from workbench.engine.graph.variables import Domain
from workbench.engine.tables.values import Value, plain
from workbench.panels.panel import Panel, View
from workbench.workspace.evidence import SIDES, Query


class QueryPanel(Panel):
    name, title, region = "query", "Query", "side"
    actions = ("begin", "put", "put_range", "weigh", "forget", "set_parents", "clear", "resample")

    def view(self) -> View:
        document, query = self.workspace.document, self.workspace.query
        circuit, question = document.circuit, document.question
        answer = query.answer_for(document)
        parents = {**causal_parents(circuit.network), **question.parents}
        shown = circuit.variables if query.wanted else ()
        return {
            # A number has no list of values.
            "variables": [[v.name, [] if v.pieces else list(map(str, v.values))] for v in shown],
            "question": {
                "observed": {name: str(value) for name, value in question.observed.items()},
                "done": {name: str(value) for name, value in question.done.items()},
                "parents": {name: list(parents[name]) for name in question.done if name in parents},
                "ranges": {name: list(bounds) for name, bounds in question.ranges.items()},
                "soft": {name: list(self._likelihoods(question, name).values()) for name in question.soft},
            },
            "answer": answer and answer.view,
            "error": query.answer.error,
        }

    def begin(self, showing: bool = True) -> None:
        with self.workspace.changing():
            self.workspace.query.wanted = showing

    def put(self, mode: str, variable: str, value: str) -> None:
        """Observe a value or intervene to set it. Doing the same again takes it back."""
        check_choice("The mode", mode, ("observed", "done"))

        def change(question: Query) -> Query:
            found = self._variable(variable)
            chosen = _number(variable, value) if found.pieces else found.values[found.code(value)]
            if getattr(question, mode).get(variable) == chosen:
                return question.without(variable)
            known = mode == "observed" or causal_parents(self.workspace.document.circuit.network)
            parents = {**({} if known else self._declared_parents(variable)), **question.parents}
            return replace(question.saying(variable, **{mode: chosen}), parents=parents)

        self._ask(variable, change)

    def put_range(self, variable: str, low: str = "", high: str = "") -> None:
        """Observe that a number is from `low` to `high`. A blank end is open. A range that was soft stays so."""
        least, most = (_number(variable, end) if end.strip() else None for end in (low, high))
        if least is not None and most is not None and float(least) > float(most):
            raise WorkbenchError(f"The range of {variable} runs from {least} down to {most}. Give the lower end first.")

        def change(question: Query) -> Query:
            if not self._variable(variable).pieces:
                raise WorkbenchError(f"{variable} is not a number, so it has no ranges. Click one of its values.")
            if least is None and most is None:
                return question.without(variable)
            soft = {"soft": question.soft[variable]} if variable in question.soft else {}
            return question.saying(variable, ranges=(least, most), **soft)

        self._ask(variable, change)

    def weigh(self, variable: str, value: str, weight: float) -> None:
        """Give a value its likelihood. The others have 1 until told otherwise. A number's values are the `SIDES`."""

        def change(question: Query) -> Query:
            found, likelihoods = self._variable(variable), self._likelihoods(question, variable)
            if found.pieces and variable not in question.ranges:
                raise WorkbenchError(f"Soft evidence on {variable} needs a range. Give one first.")
            choices = Domain(variable, likelihoods)
            likelihoods[choices.values[choices.code(value)]] = check_number("A likelihood", weight)
            if not any(likelihoods.values()):
                raise WorkbenchError(f"That would rule out every value of {variable}. Keep one likelihood above 0.")
            if found.pieces:
                return question.saying(variable, soft=likelihoods, ranges=question.ranges[variable])
            silent = set(likelihoods.values()) == {1}
            return question.without(variable) if silent else question.saying(variable, soft=likelihoods)

        self._ask(variable, change)

    def forget(self, variable: str) -> None:
        self._ask(variable, lambda question: question.without(variable))

    def set_parents(self, variable: str, parents: list[str]) -> None:
        self._ask(variable, lambda question: replace(question, parents={**question.parents, variable: tuple(parents)}))

    def clear(self) -> None:
        self.workspace.edit("clearing the query", lambda document: replace(document, query=Query()), meant=["query"])

    def resample(self) -> None:
        with self.workspace.changing():
            self.workspace.query.seed += 1

    def _ask(self, variable: str, change: Callable[[Query], Query]) -> None:
        label = f"the evidence on {variable}"
        self.workspace.edit(label, lambda document: replace(document, query=change(document.question)), meant=["query"])

    def _variable(self, name: str) -> Domain:
        circuit = self.workspace.document.circuit
        return circuit.variables[circuit.vocabulary.position(name)]

    def _likelihoods(self, question: Query, name: str) -> dict[Value, float]:
        """What the evidence on a variable comes to, whether it is soft, hard or absent."""
        found = self._variable(name)
        values = SIDES if found.pieces else found.values
        if name in question.soft:
            return {value: question.soft[name][value] for value in values}
        seen = SIDES[0] if found.pieces else question.observed.get(name)
        return {value: float(seen in (None, value)) for value in values}

    def _declared_parents(self, variable: str) -> dict[str, tuple[str, ...]]:
        """What the listed constraints say of a variable's parents, so that nobody is asked twice."""
        statements = (entry.constraint.statement for entry in self.workspace.document.constraints)
        declared = (pair for statement in statements for pair in getattr(statement, "parents", ()))
        return {own.text: tuple(word.text for word in parents) for own, parents in declared if own.text == variable}


def _number(variable: str, text: str) -> Value:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise WorkbenchError(f"{variable} is a number, such as 40 or 2.5, not {shorten(repr(text))}.")
    return plain(number)
