"""Where a workbench was made, so that its unsaved work is offered there and nowhere else."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from IPython.core.getipython import get_ipython

# `workbench app` sets this to a name for its run.
APP_VARIABLE = "WORKBENCH_APP"

# How many workbenches each run of a cell has made.
_MADE: Counter[str] = Counter()


def digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


@dataclass(frozen=True)
class Place:
    """The notebook's path, the cell's identifier, a digest of its code, and which of its workbenches is meant.

    Outside a notebook there is only the working folder.
    """

    notebook: str
    cell: str = ""
    code: str = ""
    number: int = 0

    @staticmethod
    def here() -> Place:
        notebook = os.environ.get("JPY_SESSION_NAME") or os.getcwd()
        request = getattr(get_ipython(), "parent_header", {})
        if not (cell := request.get("metadata", {}).get("cellId")):
            return Place(notebook)
        _MADE[run := request["header"]["msg_id"]] += 1
        return Place(notebook, cell, digest(request["content"]["code"]), _MADE[run])

    def became(self, now: Place) -> bool:
        """Whether `now` is this place, perhaps after renaming the notebook, or editing or pasting the cell."""
        if not self.cell or not now.cell:
            return self.notebook == now.notebook
        if self.number != now.number:
            return False
        same_notebook, same_cell = self.notebook == now.notebook, self.cell == now.cell
        if same_notebook == same_cell:
            return same_cell
        # Identifiers are unique only within a notebook, so the code must agree too.
        if self.code != now.code:
            return False
        try:
            return f'"{self.cell}"'.encode() not in Path(self.notebook).read_bytes()
        except OSError:
            return same_cell
