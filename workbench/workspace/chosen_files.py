"""Files that are opened together: the part that each plays, and the document that they make."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.errors import WorkbenchError, listing, warn
from workbench.engine.graph.vtree import Vtree
from workbench.files.formats import holds_model
from workbench.files.source import Source
from workbench.workspace import opening
from workbench.workspace.document import Data, Document
from workbench.workspace.storage.documents import read_file
from workbench.workspace.storage.tables import read_data

# Words in a table's name, from the most likely to be trained on to the least. Other names go after the first.
_PARTS = {"train": 0, "training": 0, "valid": 2, "validation": 2, "val": 2, "dev": 2}
_PARTS |= dict.fromkeys(("test", "testing", "held", "heldout", "holdout"), 3)
_UNNAMED = 1


@dataclass
class ChosenFiles:
    """At most one of each part. `models` has a circuit or saved workbench, and then a vtree, by their files' names."""

    models: list[tuple[str, Circuit | Vtree | Document]] = field(default_factory=list)
    table: Data | None = None
    valid: Data | None = None

    @property
    def has_workbench(self) -> bool:
        return any(isinstance(model, Document) for _, model in self.models)

    def opened_in(self, document: Document) -> Document:
        for name, model in self.models:
            if isinstance(model, Circuit):
                document = opening.with_circuit(document, name, model)
            elif isinstance(model, Vtree):
                document = opening.with_vtree_file(document, name, model)
            else:
                document = model
        if self.table:
            document = opening.with_table(document, self.table, held_out=False)
        if (self.table or self.models) and not self.has_workbench:
            document = opening.cut_for_circuit(document)
        if self.valid:
            document = opening.with_held_out_file(document, self.valid)
        return document.as_new_work()


def read_files(
    paths: Sequence[Path], options: dict[str, Any], *, held_out: bool, is_passing: Callable[[Path], bool]
) -> ChosenFiles:
    """Warns of files that there is no place for. A table does not refer to a file that `is_passing`."""
    sources = [Source(path) for path in paths]
    vtrees = [source for source in sources if source.extension == ".vtree"]
    models = [source for source in sources if holds_model(source) and source not in vtrees]
    tables = [read_data(source.path, options) for source in sources if source not in models + vtrees]
    if any(map(is_passing, paths)):
        tables = [replace(data, origin=None) for data in tables]
    chosen = ChosenFiles(_models(models, vtrees, options.get("encoding")))
    tables.sort(key=lambda data: (_part(data), -len(data.frame)))
    if held_out and len(tables) == 1:
        chosen.valid = tables[0]
    elif tables:
        chosen.table, *others = tables
        alike = [data for data in others if opening.has_columns_of(data, chosen.table)]
        if alike:
            chosen.valid = alike[0]
            warn(f"{chosen.table.name} is the training data, and {alike[0].name} is held out.")
        spare = [data.name for data in others if data is not chosen.valid]
        _left(spare, "one table to train on, and one with the same columns to hold out")
    return chosen


def _part(data: Data) -> int:
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", data.name).lower())
    return next((_PARTS[word] for word in reversed(words) if word in _PARTS), _UNNAMED)


def _models(
    models: list[Source], vtrees: list[Source], encoding: str | None
) -> list[tuple[str, Circuit | Vtree | Document]]:
    """A circuit is read on the vtree that came with it, whatever that is called."""
    if models and len(vtrees) > 1:
        vtrees = sorted(vtrees, key=lambda vtree: not f"{models[0].stem}.".startswith(f"{vtree.stem}."))
        if not f"{models[0].stem}.".startswith(f"{vtrees[0].stem}."):
            names = listing(vtree.path.name for vtree in vtrees)
            raise WorkbenchError(f"Any of {names} may be the vtree of {models[0].path.name}. Choose only its own.")
    _left([source.path.name for source in models[1:] + vtrees[1:]], "one circuit and one vtree")
    if models and vtrees and models[0].extension != ".json":
        return [(models[0].path.name, read_file(models[0].path, vtrees[0].path, encoding))]
    return [(source.path.name, read_file(source.path, None, encoding)) for source in models[:1] + vtrees[:1]]


def _left(names: list[str], room: str) -> None:
    if names:
        warn(f"Not opened: {listing(names, 6)}. A workbench holds {room}.")
