"""What new names for variables and values do to the constraints and the query."""

from collections.abc import Mapping
from dataclasses import replace

from workbench.engine.constraints.renaming import Renamed, renamed
from workbench.engine.errors import listing
from workbench.workspace import rebinning
from workbench.workspace.document import Document, Entry


def carried(document: Document, renaming: Mapping[str, Renamed]) -> Document:
    """With its constraints and query in the new names. It is the same object if none mentions them."""
    entries: dict[str, Entry] = {}
    for entry in document.constraints:
        entries.setdefault(text := renamed(entry.text, renaming), replace(entry, text=text))
    found = tuple(entries.values())
    if (query := document.question.renamed(renaming)) != document.question:
        document = replace(document, query=query)
    return document if found == document.constraints else replace(document, constraints=found)


def notice(before: Document, after: Document) -> str:
    if before.constraints == after.constraints:
        return "The query follows the new names."
    texts = [entry.text for entry in after.constraints if entry not in before.constraints]
    return f"The constraints follow the new names: {listing(texts or [after.constraints[0].text], 3)}."


def moved_bins(before: Document, after: Document) -> rebinning.Moves:
    """The new names that an edit gave to the circuit's bins."""
    followed = before.circuit is not after.circuit and before.circuit.structure is after.circuit.structure
    return rebinning.moves(before.preparation, after.preparation, before.circuit) if followed else {}


def bins_notice(moved: rebinning.Moves) -> str:
    return (
        f"The bins of {listing(moved, 6)} were cut again, from the training rows. The circuit and the constraints "
        "now use the new bins."
    )
