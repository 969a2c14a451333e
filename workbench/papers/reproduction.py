"""`reproduce`: both papers' figures, tables and claims in a folder, without losing what another run wrote there."""

import itertools
import json
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

import workbench as wb
from workbench.atomic import write_atomically
from workbench.engine.errors import WorkbenchError, check_whole, listing
from workbench.files.source import PathLike, as_path
from workbench.papers.data_folder import DataFolder
from workbench.papers.exhibits import ExhibitMaker, select
from workbench.papers.jobs import JobCache
from workbench.papers.names import EXHIBITS
from workbench.papers.report import write_report

_PROTOCOLS = (
    "Under the paper's protocol, cuts are fitted on all rows before five unstratified folds, and single binary columns "
    "fail. Under the strict one, folds are stratified, cuts are fitted within each, and whole features fail."
)
_STEMS = ("report", "folds", "curves", "bias-claims", "constraints-claims", "experiment-methods", "experiment-scarcity")
_KINDS = ("html", "csv", "tex", "svg", "pdf", "png")


@dataclass(frozen=True, repr=False)
class Reproduction:
    """What was written. Figures and tables go by their files' names."""

    report: Path
    figures: dict[str, Figure]
    tables: dict[str, pd.DataFrame]
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Reproduction: {listing([*self.figures, *self.tables], 20)}>"


def reproduce(
    out: PathLike,
    *,
    only: str | Iterable[str] | None = None,
    datasets: str | Iterable[str] | None = None,
    data: PathLike | None = None,
    quick: bool = False,
    jobs: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Reproduction:
    """Write the figures, tables and `report.html` to the folder `out`, carrying on from any runs already there.

    `only` names exhibits, such as "bias-figure-4" or "experiment". `data` is a folder with the user's own copies of
    the `datasets`, or further ones. Runs go through joblib, on `jobs` processes or else one for each core.
    """
    folder, data_folder = as_path(out), DataFolder(None if data is None else as_path(data))
    chosen = select(only, datasets, data_folder, quick=quick)
    cache = JobCache(folder / "runs", -1 if jobs is None else check_whole("jobs", jobs, least=1), progress)
    maker = ExhibitMaker(data_folder, cache, chosen, quick=quick, seed=check_whole("seed", seed) % 2**32)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WorkbenchError(f"Cannot make the folder {folder} ({error.strerror}). Choose another.") from None
    exhibits = [exhibit for name in chosen.exhibits for exhibit in maker.made(name)]
    notes = maker.caveats()
    if data is not None:
        read = (
            listing(data_folder.own.values(), 30) or "nothing, as no file there has the name of a data set in this run"
        )
        notes.append(f"Read from the given folder: {read}. Any other data is the shipped copy.")
    preface = [f"Made by circuit-workbench {wb.__version__} with seed {seed}. {_PROTOCOLS}", *notes]
    used = sorted({*chosen.benchmarks, *chosen.experiment})
    settings = {"datasets": used, "data": str(data), "quick": bool(quick), "seed": int(seed)}
    if kept := _set_aside(folder, list(chosen.exhibits), settings):
        notes.append(f"The folder held results of other options. They are kept in {kept}.")
    for name, table in maker.tables.items():
        wb.save(table, folder / f"{name}.csv")
    return Reproduction(
        write_report(folder, exhibits, preface),
        {exhibit.name: exhibit.figure for exhibit in exhibits if exhibit.figure is not None},
        maker.tables | {exhibit.name: exhibit.table for exhibit in exhibits if exhibit.table is not None},
        tuple(notes),
    )


def _set_aside(folder: Path, exhibits: list[str], settings: dict[str, Any]) -> Path | None:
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
