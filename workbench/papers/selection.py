"""Which exhibits a reproduction makes, and on which data sets."""

from collections.abc import Iterable
from typing import NamedTuple

from workbench.engine.errors import WorkbenchError, check_choice, listing
from workbench.files.datasets import BENCHMARKS
from workbench.papers import experiment
from workbench.papers.names import DEFAULT_EXHIBITS, EXHIBITS
from workbench.papers.sources import Sources

Names = str | Iterable[str] | None
_QUICK_BENCHMARKS, _QUICK_EXPERIMENT = ("corral", "heart", "iris"), ("berkeley",)
_ON_FOLDS = {"bias-figure-4", "bias-table-1", "bias-table-2", "claims"}


class Selection(NamedTuple):
    exhibits: tuple[str, ...]
    benchmarks: tuple[str, ...]
    experiment: tuple[str, ...]


def _listed(names: Names) -> tuple[str, ...]:
    if names is None:
        return ()
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return tuple(dict.fromkeys(map(str, names if several else [names])))


def select(only: Names, datasets: Names, sources: Sources, *, quick: bool) -> Selection:
    asked, named = _listed(only), _listed(datasets)
    for name in asked:
        check_choice("The exhibit", name, EXHIBITS)
    exhibits, own = [name for name in EXHIBITS if name in (asked or DEFAULT_EXHIBITS)], experiment.available(sources)
    if not named:
        return Selection(tuple(exhibits), *((_QUICK_BENCHMARKS, _QUICK_EXPERIMENT) if quick else (BENCHMARKS, own)))
    for_experiment = tuple(name for name in named if name in own and "experiment" in exhibits)
    benchmarks = tuple(name for name in named if name not in for_experiment)
    for name in benchmarks:
        known = (*BENCHMARKS, *([name] if sources.has(name) else []))
        check_choice("The data set", name, own if exhibits == ["experiment"] else known)
    if "experiment" in exhibits and not for_experiment:
        raise WorkbenchError(f"The experiment runs on {listing(own)}. Name one of those too, or name no data set.")
    if _ON_FOLDS.intersection(exhibits) and not benchmarks:
        raise WorkbenchError("The second paper's results need a benchmark. Name one too, such as iris.")
    if "bias-figure-3" in exhibits and "chess" not in benchmarks:
        if asked:
            raise WorkbenchError("bias-figure-3 is about chess. Name chess too, or name no data set.")
        exhibits.remove("bias-figure-3")
    return Selection(tuple(exhibits), benchmarks, for_experiment)
