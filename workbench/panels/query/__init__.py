"""Observing and intervening."""

from dataclasses import replace

from workbench.engine.errors import check_choice
from workbench.engine.graph.network import causal_parents
from workbench.panels.panel import Panel, View
from workbench.workspace.query import Query


class QueryPanel(Panel):
    name, title, region = "query", "Query", "side"
    actions = ("begin", "put", "set_parents", "clear", "resample")

    def view(self) -> View:
        circuit, query = self.workspace.document.circuit, self.workspace.query
        answer, question = query.answer_for(circuit), query.question
        parents = {**causal_parents(circuit.network), **question.parents}
        return {
            "variables": [[v.name, list(map(str, v.values))] for v in circuit.variables] if query.wanted else [],
            "question": {
                "observed": {name: str(value) for name, value in question.observed.items()},
                "done": {name: str(value) for name, value in question.done.items()},
                "parents": {name: list(parents[name]) for name in question.done if name in parents},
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
        with self.workspace.lock:
            circuit, question = self.workspace.document.circuit, self.workspace.query.question
            found = circuit.variables[circuit.vocabulary.position(variable)]
            chosen, parts = found.values[found.code(value)], {"observed": question.observed, "done": question.done}
            again = parts[mode].get(variable) == chosen
            kept = {key: {name: v for name, v in part.items() if name != variable} for key, part in parts.items()}
            kept[mode] |= {} if again else {variable: chosen}
            declared = {} if causal_parents(circuit.network) else self._declared_parents(variable)
            self._ask(Query(kept["observed"], kept["done"], {**declared, **question.parents}, question.seed))

    def _declared_parents(self, variable: str) -> dict[str, tuple[str, ...]]:
        """What the listed constraints say of a variable's parents, so that nobody is asked twice."""
        statements = (entry.constraint.statement for entry in self.workspace.document.constraints)
        declared = (pair for statement in statements for pair in getattr(statement, "parents", ()))
        return {own.text: tuple(word.text for word in parents) for own, parents in declared if own.text == variable}

    def set_parents(self, variable: str, parents: list[str]) -> None:
        with self.workspace.lock:
            question = self.workspace.query.question
            self._ask(replace(question, parents={**question.parents, variable: tuple(parents)}))

    def clear(self) -> None:
        self._ask(Query())

    def resample(self) -> None:
        self._ask(replace(self.workspace.query.question, seed=self.workspace.query.question.seed + 1))

    def _ask(self, question: Query) -> None:
        with self.workspace.changing():
            self.workspace.query.question = question
