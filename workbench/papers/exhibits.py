"""Which figures and tables to make, each with its caption and the runs that it needs."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from workbench.engine.errors import WorkbenchError, check_choice, listing
from workbench.files.datasets import BENCHMARKS
from workbench.papers import bias_claims, bias_figures, bias_tables, constraint_figures, experiment
from workbench.papers.constraint_claims import constraint_claims
from workbench.papers.contestants import fold_results, growth_curves
from workbench.papers.data_folder import DataFolder
from workbench.papers.jobs import Job, JobCache
from workbench.papers.names import DEFAULT_EXHIBITS, EXHIBITS
from workbench.papers.protocols import FOLDS, PROTOCOLS
from workbench.papers.report import Exhibit

Names = str | Iterable[str] | None
_QUICK_BENCHMARKS, _QUICK_EXPERIMENT = ("corral", "heart", "iris"), ("berkeley",)
_ON_FOLDS = {"bias-figure-4", "bias-table-1", "bias-table-2", "claims"}
CONSTRAINTS = "Papantonis and Belle, On Constraint Definability in Tractable Probabilistic Models"
BIAS = "Galindez Olascoaga et al., Discriminative Bias for Learning Probabilistic Sentential Decision Diagrams"
_QUICK_STEPS, _QUICK_CURVE_FOLDS = 80, 2
_CAPTIONS = {
    "constraints-figure-1": "Poon and Domingos's network. The leaves A and D are shared.",
    "constraints-figure-2": "Our own instance, as only the caption was available: the paths of the workbench's "
    "solvers.",
    "constraints-figure-3": "A network of our own, compiled by the engine, as the original's numbers were not "
    "available.",
    "constraints-section-5": "The equations of X1 ⊥ X2 in the canonical polynomial.",
    "bias-figure-1": "Each OR gate carries the number of its vtree node. The probabilities are queries to the PSDD.",
    "bias-figure-2": "Vtrees and starting PSDDs. The paper gives no weights, so these are our own.",
    "bias-figure-3": "Chess, averaged over folds in logarithmic ranges of size. Bars are deviations over the folds. "
    "Read off the printed plot, likelihood climbs from about −15.5 to −11, D-LearnPSDD's accuracy goes from 88 "
    "through 82 to 97, and LearnPSDD's from under 60 to 95.",
    "bias-figure-4": "Accuracy with all features, and down to the cap, under ten random failures per fold.",
    "bias-table-1": "The data sets under the paper's protocol. Rows with a missing value are dropped, which the "
    "printed count for cleve does not do.",
    "bias-table-2": "Accuracy in percent ± its deviation over five folds (size in parameters). Default is "
    "CircuitClassifier. diabetes and pima are the same table, so the gap between their printed rows shows the noise.",
}


class Selection(NamedTuple):
    exhibits: tuple[str, ...]
    benchmarks: tuple[str, ...]
    experiment: tuple[str, ...]


def _listed(names: Names) -> tuple[str, ...]:
    if names is None:
        return ()
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return tuple(dict.fromkeys(map(str, names if several else [names])))


def select(only: Names, datasets: Names, data_folder: DataFolder, *, quick: bool) -> Selection:
    asked, named = _listed(only), _listed(datasets)
    for name in asked:
        check_choice("The exhibit", name, EXHIBITS)
    exhibits = [name for name in EXHIBITS if name in (asked or DEFAULT_EXHIBITS)]
    own = experiment.available(data_folder)
    if not named:
        return Selection(tuple(exhibits), *((_QUICK_BENCHMARKS, _QUICK_EXPERIMENT) if quick else (BENCHMARKS, own)))
    for_experiment = tuple(name for name in named if name in own and "experiment" in exhibits)
    benchmarks = tuple(name for name in named if name not in for_experiment)
    for name in benchmarks:
        known = (*BENCHMARKS, *([name] if data_folder.has(name) else []))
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


class ExhibitMaker:
    def __init__(self, data_folder: DataFolder, cache: JobCache, chosen: Selection, *, quick: bool, seed: int) -> None:
        self._data_folder, self._cache, self._chosen, self._quick, self._seed = data_folder, cache, chosen, quick, seed
        self.tables: dict[str, pd.DataFrame] = {}

    def _by_fold(self, name: str, column: str, datasets: Sequence[str], folds: int) -> pd.DataFrame:
        """The table `name`, of the rows with that column. It is run when it is first asked for."""
        if name not in self.tables:
            benchmarks, jobs = {dataset: self._data_folder.benchmark(dataset) for dataset in datasets}, []
            for protocol, dataset, fold in itertools.product(PROTOCOLS, benchmarks, range(folds)):
                options: dict[str, Any] = {"protocol": protocol, "fold": fold, "seed": self._seed}
                # One run on chess serves both tables, unless its curves are cut short.
                grows = dataset == "chess" and (name == "curves" or not self._quick)
                if grows:
                    options["max_steps"] = _QUICK_STEPS if self._quick else None
                labels, tables = {"protocol": protocol, "dataset": dataset}, (benchmarks[dataset],)
                jobs.append(Job(growth_curves if grows else fold_results, tables, options, labels, column))
            self.tables[name] = self._cache.run(name.title(), jobs)
        return self.tables[name]

    @property
    def _folds(self) -> pd.DataFrame:
        return self._by_fold("folds", "method", self._chosen.benchmarks, FOLDS)

    @property
    def _curves(self) -> pd.DataFrame:
        return self._by_fold("curves", "approach", ["chess"], _QUICK_CURVE_FOLDS if self._quick else FOLDS)

    @property
    def _all_benchmarks(self) -> bool:
        return set(self._chosen.benchmarks) == set(BENCHMARKS)

    def caveats(self) -> list[str]:
        """How the runs so far fall short of the paper's."""
        notes = []
        if "folds" in self.tables and not self._all_benchmarks:
            notes.append(
                f"This is a partial run, on {listing(self._chosen.benchmarks, 20)}. It does not settle claims about "
                "all 15 data sets."
            )
        if "curves" in self.tables and self._quick:
            notes.append(
                f"Figure 3 is from a partial run: {_QUICK_CURVE_FOLDS} folds of chess, and {_QUICK_STEPS} edits in "
                "each."
            )
        return notes

    def made(self, name: str) -> Iterator[Exhibit]:
        if name in ("claims", "experiment"):
            yield from self._claims() if name == "claims" else self._experiment()
            return
        paper, kind, number = name.split("-")
        exhibit = functools.partial(
            Exhibit, name, BIAS if paper == "bias" else CONSTRAINTS, f"{kind.title()} {number}", _CAPTIONS[name]
        )
        recipes = {
            "constraints-figure-1": lambda: exhibit(constraint_figures.figure_1()),
            "constraints-figure-2": lambda: exhibit(constraint_figures.figure_2()),
            "constraints-figure-3": lambda: exhibit(constraint_figures.figure_3()),
            "constraints-section-5": lambda: exhibit(
                constraint_figures.section_5_figure(), constraint_figures.section_5()
            ),
            "bias-figure-1": lambda: exhibit(bias_figures.figure_1()),
            "bias-figure-2": lambda: exhibit(bias_figures.figure_2()),
            "bias-figure-3": lambda: exhibit(bias_figures.figure_3(self._curves)),
            "bias-figure-4": lambda: exhibit(bias_figures.figure_4(self._folds)),
            "bias-table-1": lambda: exhibit(None, bias_tables.table_1(self._folds)),
            "bias-table-2": lambda: exhibit(
                None, table := bias_tables.table_2(self._folds), bias_tables.table_2_for_reading(table)
            ),
        }
        yield recipes[name]()

    def _claims(self) -> Iterator[Exhibit]:
        second = [*bias_claims.structure_claims(), *bias_claims.fold_claims(self._folds, whole=self._all_benchmarks)]
        if "curves" in self.tables or "chess" in self._chosen.benchmarks:
            second += bias_claims.settled(bias_claims.curve_claims(self._curves), not self._quick)
        caption = "What the paper says, what we measured, and whether it held."
        yield Exhibit("constraints-claims", CONSTRAINTS, "Claims", caption, table=pd.DataFrame(constraint_claims()))
        yield Exhibit("bias-claims", BIAS, "Claims", caption, table=pd.DataFrame(second))

    def _experiment(self) -> Iterator[Exhibit]:
        methods, scarcity = experiment.jobs(self._data_folder, self._chosen.experiment, self._seed, quick=self._quick)
        section, results = "The experiment that the first paper lacks", self._cache.run("Constraints", methods)
        caption = "Each kind of constraint under each method, for at most 400 steps. A missing mark is a refusal. "
        caption += "Under logic, every method is scored on the test rows that the rule allows, so obeying it is a gain."
        if "nltcs" not in experiment.available(self._data_folder):
            caption += " nltcs takes part if the data folder has it."
        brief = results.drop(columns="constraint").assign(note=results["note"].str.partition(":")[0])
        figure = experiment.methods_figure(results)
        yield Exhibit("experiment-methods", section, "Methods", caption, figure, results, brief)
        results = self._cache.run("Scarce data", scarcity)
        caption = (
            "The mean gain in held-out likelihood from true constraints, with its standard error over eight samples. "
            "For Asia they are a rule and three independences of the network; elsewhere, three rates of the whole "
            "training set."
        )
        means = results.pivot_table("gain", ["dataset", "method", "model"], "rows").round(4)
        brief, figure = means.rename(columns="{} rows".format).reset_index(), experiment.scarcity_figure(results)
        yield Exhibit("experiment-scarcity", section, "Scarce data", caption, figure, results, brief)
