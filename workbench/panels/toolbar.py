"""The bar across the top: examples, files, undo, and what is open."""

from dataclasses import replace

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.document import Data, Document
from workbench.engine.errors import WorkbenchError, listing
from workbench.panels import opening, presets
from workbench.panels.background import Derived
from workbench.panels.panel import Panel, View
from workbench.panels.state import State


class Toolbar(Panel):
    name, title, region = "toolbar", "Files", "top"
    actions = ("undo", "redo", "drop_held_out")
    slow_actions = ("example", "open", "model_table")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._mismatch: Derived[str] = Derived(state)

    def view(self) -> View:
        state, document = self.state, self.state.document
        return {
            "examples": presets.NAMES,
            "example": document.example,
            "undo": state.past[-1].label if state.past else None,
            "redo": state.future[-1].label if state.future else None,
            "contents": {
                "circuit": document.name,
                "table": _described(document.table),
                "valid": _described(document.valid),
            },
            "needs": self._needs(document),
        }

    def _needs(self, document: Document) -> View | None:
        circuit, table = document.circuit, document.table
        wanted = f"To train {document.name}, open a table with the columns {listing(circuit.variables, 6)}."
        if table is None:
            return {"text": wanted, "detail": ""}
        self._mismatch.request((circuit.vocabulary, table), lambda: opening.mismatch(circuit, table))
        if self._mismatch.fresh and self._mismatch.value:
            return {"text": f"{wanted} {table.name} does not match.", "detail": self._mismatch.value}
        return None

    def undo(self) -> None:
        self.state.undo()

    def redo(self) -> None:
        self.state.redo()

    def example(self, name: str) -> None:
        document = presets.example_document(name)
        self.state.edit(f"opening {name}", lambda _: document)

    def open(self, path: str, folder: str = ".", held_out: bool = False) -> View:
        """Open a file, or list a folder. A relative path starts from `folder`."""
        target = opening.resolve(path, folder)
        if target.is_dir():
            return {"listing": opening.list_folder(target)}
        found = opening.read(target)
        if isinstance(found, Circuit):
            return self._use_circuit(target.name, found)
        self.state.edit(
            f"opening {target.name}",
            lambda document: (
                opening.with_table(document, found, held_out=held_out)
                if isinstance(found, Data)
                else opening.with_vtree(document, found)
            ),
        )
        return {}

    def model_table(self) -> View:
        """Give the open table a circuit of its own."""
        table = self.state.document.table
        if table is None:
            raise WorkbenchError("There is no data to model. Open a table.")
        return self._use_circuit(*opening.first_circuit(table.frame))

    def drop_held_out(self) -> None:
        self.state.edit("closing the held-out data", lambda document: replace(document, valid=None))

    def _use_circuit(self, name: str, circuit: Circuit) -> View:
        with self.state.lock:
            before = self.state.document
            self.state.edit(f"opening {name}", lambda document: opening.with_circuit(document, name, circuit))
            after = self.state.document
        gone = [entry.text for entry in before.constraints if entry not in after.constraints]
        gone += [before.valid.name] if before.valid and not after.valid else []
        notice = f"Set aside, as they do not fit {name}: {listing(gone, 4)}. Undo brings everything back."
        return {"notice": notice} if gone else {}


def _described(data: Data | None) -> str | None:
    return None if data is None else f"{data.name} · {len(data.frame):,} rows"
