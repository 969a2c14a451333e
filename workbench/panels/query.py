"""Observing and intervening."""

from dataclasses import replace

from workbench.engine.errors import check_choice
from workbench.panels.inquiry import Question
from workbench.panels.panel import Panel, View


class Query(Panel):
    name, title, region = "query", "Query", "side"
    actions = ("begin", "put", "set_parents", "clear", "resample")

    def view(self) -> View:
        circuit, inquiry = self.state.document.circuit, self.state.inquiry
        answer, question = inquiry.answer_for(circuit), inquiry.question
        parents = {**(circuit.network.parents if circuit.network else {}), **question.parents}
        return {
            "variables": [[v.name, list(map(str, v.values))] for v in circuit.variables] if inquiry.wanted else [],
            "question": {
                "observed": {name: str(value) for name, value in question.observed.items()},
                "done": {name: str(value) for name, value in question.done.items()},
                "parents": {name: list(parents[name]) for name in question.done if name in parents},
            },
            "answer": answer and answer.view,
            "error": inquiry.answer.error,
        }

    def begin(self, showing: bool = True) -> None:
        with self.state.lock:
            self.state.inquiry.wanted = showing
            self.state.notify()

    def put(self, mode: str, variable: str, value: str) -> None:
        """Observe a value or intervene to set it. Doing the same again takes it back."""
        check_choice("The mode", mode, ("observed", "done"))
        with self.state.lock:
            circuit, question = self.state.document.circuit, self.state.inquiry.question
            found = circuit.variables[circuit.vocabulary.position(variable)]
            chosen, parts = found.values[found.code(value)], {"observed": question.observed, "done": question.done}
            again = parts[mode].get(variable) == chosen
            kept = {key: {name: v for name, v in part.items() if name != variable} for key, part in parts.items()}
            kept[mode] |= {} if again else {variable: chosen}
            self._ask(replace(question, observed=kept["observed"], done=kept["done"]))

    def set_parents(self, variable: str, parents: list[str]) -> None:
        with self.state.lock:
            question = self.state.inquiry.question
            self._ask(replace(question, parents={**question.parents, variable: tuple(parents)}))

    def clear(self) -> None:
        self._ask(Question())

    def resample(self) -> None:
        self._ask(replace(self.state.inquiry.question, seed=self.state.inquiry.question.seed + 1))

    def _ask(self, question: Question) -> None:
        with self.state.lock:
            self.state.inquiry.question = question
            self.state.notify()
