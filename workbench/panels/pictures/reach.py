"""The picture of what two quantities can reach: which two, and what it depends on."""

from collections.abc import Hashable

from workbench.engine.constraints.gauges import Gauge
from workbench.engine.constraints.lowering import variables_of
from workbench.engine.errors import WorkbenchError
from workbench.engine.inference.means import middle_of
from workbench.engine.language.syntax import spell_is
from workbench.engine.training.regions import Region, region_of
from workbench.engine.training.sweep import Watcher
from workbench.workspace.background import Identity
from workbench.workspace.document import Document


def key(document: Document) -> Hashable:
    """All but the weights, so that training and clicking leave the picture as it is."""
    circuit, texts = document.circuit, tuple(entry.text for entry in document.ticked)
    return Identity(circuit.structure), circuit.variables, document.table, texts, document.settings.keep_arrows


def first_axes(document: Document) -> list[str]:
    """Two opposite states of two variables, taken first from the ticked constraints."""
    circuit = document.circuit
    try:
        named = [at for entry in document.ticked for at in variables_of(entry.constraint, circuit)]
    except WorkbenchError:  # a constraint does not fit this circuit
        named = []
    pair = [circuit.variables[at] for at in list(dict.fromkeys([*named, *range(len(circuit.variables))]))[:2]]
    sides = [
        [spell_is(each.name, middle_of(each.values), relation) for relation in (">", "<=")]
        if each.pieces
        else [spell_is(each.name, value) for value in (each.values[-1], each.values[0])]
        for each in pair
    ]
    return [f"P({', '.join(state)})" for state in zip(*sides, strict=True)]


def find(document: Document, axes: list[str], watch: Watcher) -> Region:
    document.require_finished()
    x, y = (Gauge(text).text for text in axes)
    constraints, settings = [entry.constraint for entry in document.ticked], document.settings
    frame = document.table.frame if document.table else None
    has_columns = frame is not None and all(variable.name in frame for variable in document.circuit.variables)
    data = frame if has_columns else None
    return region_of(document.circuit, x, y, constraints, data, settings.seed, settings.keep_arrows, watch)


def arrival(region: Region, wanted: tuple[float, float], reached: tuple[float, float] | None) -> str:
    if reached is None:
        return "Loaded the nearest weights found."
    sizes = region.structure.patches.max(axis=(0, 1)) - region.structure.patches.min(axis=(0, 1))
    is_there = all(abs(a - b) <= 2e-3 * size + 1e-6 for a, b, size in zip(wanted, reached, sizes, strict=True))
    place = ", ".join(f"{round(value, 4) + 0.0:g}" for value in reached)
    return f"Loaded weights for ({place})." if is_there else f"None found there. Loaded the nearest, ({place})."
