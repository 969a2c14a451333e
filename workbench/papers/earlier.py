"""Keeping what a run with other options wrote to the same folder."""

import itertools
import json
import shutil
from pathlib import Path
from typing import Any

from workbench.atomic import write_atomically
from workbench.engine.errors import WorkbenchError
from workbench.papers.names import EXHIBITS

_STEMS = ("report", "folds", "curves", "bias-claims", "constraints-claims", "experiment-methods", "experiment-scarcity")
_KINDS = ("html", "csv", "tex", "svg", "pdf", "png")


def set_aside(folder: Path, exhibits: list[str], settings: dict[str, Any]) -> Path | None:
    """Copy the folder's results to `earlier/N` if they would be lost. Those of other settings then leave the folder."""
    record, now = folder / "runs" / "settings.json", {"exhibits": exhibits, "settings": settings}
    try:
        before = json.loads(record.read_bytes())
        same_settings, covered = before["settings"] == settings, set(before["exhibits"]) <= set(exhibits)
    except (OSError, ValueError, KeyError, TypeError):
        same_settings = covered = True
    made = [path for stem in (*EXHIBITS, *_STEMS) for kind in _KINDS if (path := folder / f"{stem}.{kind}").is_file()]
    kept = None
    try:
        if made and not (same_settings and covered):
            kept = next(path for number in itertools.count(1) if not (path := folder / f"earlier/{number}").exists())
            kept.mkdir(parents=True)
            for path in made:
                (shutil.copy2 if same_settings else shutil.move)(path, kept / path.name)
        record.parent.mkdir(exist_ok=True)
    except OSError as error:
        raise WorkbenchError(f"Cannot keep the results in {folder} ({error.strerror}). Choose another.") from None
    write_atomically(record, json.dumps(now).encode())
    return kept
