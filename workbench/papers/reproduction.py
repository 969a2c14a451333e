"""`reproduce`: both papers' figures, tables and claims in a folder."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import workbench as wb
from workbench.engine.errors import WorkbenchError, check_choice, check_whole, listing
from workbench.files.datasets import BENCHMARKS
from workbench.files.source import PathLike, as_path
from workbench.papers.exhibits import Exhibits
from workbench.papers.jobs import Runner
from workbench.papers.names import DEFAULT_EXHIBITS, EXHIBITS
from workbench.papers.report import write_report
from workbench.papers.sources import Sources

_QUICK_DATASETS = ("corral", "heart", "iris")
_PROTOCOLS = (
    "Under the paper's protocol, cuts are fitted on all rows before five unstratified folds, and single binary columns "
    "fail. Under the strict one, folds are stratified, cuts are fitted within each, and whole features fail."
)


@dataclass(frozen=True, repr=False)
class Reproduction:
    """What was written. Figures and tables go by their files' names."""

    report: Path
    figures: dict[str, Figure]
    tables: dict[str, pd.DataFrame]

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
    folder, sources = as_path(out), Sources(None if data is None else as_path(data))
    names = _listed(only) or DEFAULT_EXHIBITS
    for name in names:
        check_choice("The exhibit", name, EXHIBITS)
    chosen = _listed(datasets) or (_QUICK_DATASETS if quick else BENCHMARKS)
    for name in chosen:
        check_choice("The data set", name, (*BENCHMARKS, *([name] if sources.has(str(name)) else [])))
    if datasets is not None and only is None and "chess" not in chosen:
        names = tuple(name for name in names if name != "bias-figure-3")
    runner = Runner(folder / "runs", -1 if jobs is None else check_whole("jobs", jobs, least=1), progress)
    maker = Exhibits(sources, runner, chosen, quick=quick, seed=check_whole("seed", seed) % 2**32)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WorkbenchError(f"Cannot make the folder {folder} ({error.strerror}). Choose another.") from None
    exhibits = [exhibit for name in EXHIBITS if name in names for exhibit in maker.made(name)]
    for name, table in maker.tables.items():
        wb.save(table, folder / f"{name}.csv")
    preface = [f"Made by circuit-workbench {wb.__version__} with seed {seed}. {_PROTOCOLS}"]
    if "folds" in maker.tables and (quick or set(chosen) != set(BENCHMARKS)):
        preface.append(
            f"This is a partial run, on {listing(chosen, 20)}. It does not settle claims about all 15 data sets."
        )
    if data is not None:
        preface.append(
            f"Read from the given folder: {listing(sources.own.values(), 30) or 'nothing'}. Any other data is the "
            "shipped copy."
        )
    return Reproduction(
        write_report(folder, exhibits, preface),
        {exhibit.name: exhibit.figure for exhibit in exhibits if exhibit.figure is not None},
        maker.tables | {exhibit.name: exhibit.table for exhibit in exhibits if exhibit.table is not None},
    )


def _listed(names: str | Iterable[str] | None) -> tuple[str, ...]:
    if names is None:
        return ()
    return tuple(
        dict.fromkeys(map(str, names if isinstance(names, Iterable) and not isinstance(names, str) else [names]))
    )
