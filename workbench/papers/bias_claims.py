"""The claims of Galindez Olascoaga et al., each put to a test."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

import workbench as wb
from workbench.engine.kernels.passes import node_log_values
from workbench.engine.kernels.structure import INDICATOR
from workbench.engine.tables.encoding import encode
from workbench.papers.bias_tables import table_1
from workbench.papers.constraint_claims import Claim, judged
from workbench.papers.contestants import CONTESTANTS, in_size_bins


def structure_claims() -> Iterator[Claim]:
    table = wb.dataset("corral")
    steps = list(wb.grow_psdd(table, valid=table, target="class", algorithm="published", max_steps=20))
    tried, kept, gap = table[::16], 0, 0.0
    for circuit in (step.circuit for step in steps):
        structure, target = circuit.structure, circuit.vocabulary.position("class")
        elements = [structure.children[element] for element in structure.children[structure.root]]
        primes = [(structure.kind[prime], structure.variable[prime], structure.code[prime]) for prime, _ in elements]
        kept += primes == [(INDICATOR, target, code) for code in (0, 1)]
        for row, codes in zip(tried.to_dict("records"), encode(tried, circuit.vocabulary.domains), strict=True):
            label = row.pop("class")
            at_sub = np.exp(node_log_values(structure, circuit.weights, codes)[elements[label][1]])
            gap = max(gap, abs(float(at_sub) - circuit.prob(row, given={"class": label})))
    measured = f"On corral, the root's primes are ¬C and C in {kept} of {len(steps)} successive circuits."
    claim = "Split and Clone never change the root's decomposition."
    yield judged("Proposition 1", claim, measured, kept == len(steps))
    measured = (
        f"In those circuits they differ by {'under 1e-12' if gap < 1e-12 else f'{gap:.1g}'} on the rows tried. The "
        "printed proof leaves out the class's prior."
    )
    yield judged("Proposition 2", "The root's subs are P(F | C).", measured, gap < 1e-12)
    found = wb.definability(wb.example("factorized-class-on-top"), "C _|_ F1, F2, F3, F4").verdict
    measured = f"For that circuit the verdict on C ⊥ F is “{found}”."
    yield judged("Example 3", "With the class on top, a factorised PSDD still ignores it.", measured, found == "always")


def settled(claims: Iterable[Claim], whole: bool) -> Iterator[Claim]:
    """A part of an experiment neither confirms nor refutes a claim about the whole."""
    return (claim if whole else claim._replace(held="not settled") for claim in claims)


def fold_claims(folds: pd.DataFrame, *, whole: bool) -> Iterator[Claim]:
    counts = table_1(folds).dropna()
    equal = counts["binary features"] == counts["binary features, printed"]
    exceptions = "" if equal.all() else f"; not on {', '.join(counts.loc[~equal, 'dataset'])}"
    measured = f"Equal on {equal.sum()} of {len(counts)} sets{exceptions}."
    yield judged("Table 1", "The numbers of binary features.", measured, equal.any(), equal.all())
    for protocol, own in folds[folds["method"] != "default"].groupby("protocol"):
        means = own.groupby(["dataset", "method"])[["accuracy", "failure_accuracy"]].mean()
        yield from settled(_accuracy_claims(f"Table 2, {protocol}", means["accuracy"].unstack().round(9)), whole)
        if len(two_classes := own.loc[own["classes"] == 2, "dataset"].unique()):
            yield from settled(_failure_claims(f"Figure 4, {protocol}", means.loc[two_classes]), whole)


def _accuracy_claims(where: str, accuracy: pd.DataFrame) -> Iterator[Claim]:
    ours, count, mean = accuracy["d-learnpsdd"], len(accuracy), accuracy.mean()
    wins = int((ours > accuracy["learnpsdd"]).sum())
    measured = f"It wins on {wins} of {count}. The means are {ours.mean():.2f} and {mean['learnpsdd']:.2f}."
    nearly_all, on_average = count - wins <= 2 < count or wins == count, ours.mean() > mean["learnpsdd"]
    yield judged(where, "D-LearnPSDD beats LearnPSDD on all but two sets.", measured, nearly_all, on_average)
    beaten = [int((ours > accuracy[rivals].max(axis=1)).sum()) for rivals in (["nb"], ["tan"], ["nb", "tan"])]
    measured = "It beats NB on {}, TAN on {}, and both on {} of {}.".format(*beaten, count)
    yield judged(where, "It beats the Bayesian classifiers on most sets.", measured, *(2 * n > count for n in beaten))
    measured = (
        f"The means are {ours.mean():.2f} and {mean['logreg']:.2f}. We count a gap under one point as competitive."
    )
    yield judged(where, "It is competitive with logistic regression.", measured, ours.mean() > mean["logreg"] - 1)


def _failure_claims(where: str, means: pd.DataFrame) -> Iterator[Claim]:
    failed, losses = means["failure_accuracy"].unstack(), (means["accuracy"] - means["failure_accuracy"]).unstack()
    loss, psdds = losses.mean().sort_values(), ["d-learnpsdd", "learnpsdd"]
    listed = ", ".join(f"{CONTESTANTS[name]} {value:.1f}" for name, value in loss.items())
    measured, more_robust = f"Mean losses in points: {listed}.", loss[psdds] < loss.drop(psdds).min()
    yield judged(where, "Logistic regression suffers most from failing features.", measured, loss.index[-1] == "logreg")
    yield judged(where, "The PSDDs are more robust than every other method.", measured, *more_robust)
    worst = losses[psdds].max(axis=1)
    measured = f"The largest loss is {worst.max():.1f}, on {worst.idxmax()}."
    yield judged(where, "The PSDDs lose at most 8 points.", measured, worst.max() <= 8)
    best = int((failed["d-learnpsdd"] >= failed.max(axis=1) - 1e-9).sum())
    measured, enough = f"It is best on {best} of {len(failed)}.", max(1, len(failed) - 1)
    yield judged(where, "Under failure D-LearnPSDD is best on all sets but one.", measured, best >= enough)


def curve_claims(curves: pd.DataFrame) -> Iterator[Claim]:
    for protocol, own in curves.groupby("protocol"):
        where, binned = f"Figure 3, {protocol}", in_size_bins(own)
        start = own[own["step"] == 0].groupby("approach")["accuracy"].mean()
        measured = (
            f"It starts at {start['cmi']:.1f}, and NB has {start['nb']:.1f}. We allow half a point, as NB also sees "
            "the validation rows."
        )
        claim = "D-LearnPSDD starts at least as accurate as NB."
        yield judged(where, claim, measured, start["cmi"] > start["nb"] - 0.5)
        lowest = binned.loc["cmi", "accuracy"].min()
        measured = f"The lowest range of size averages {lowest:.1f}."
        yield judged(where, "Its accuracy dips before it climbs.", measured, lowest < start["cmi"] - 1)
        accuracy, fit = (binned[name].unstack("approach").dropna() for name in ("accuracy", "log_likelihood"))
        if fit.empty:
            continue
        for rival, share_to_lead, claim in (
            ("learnpsdd", 1, "It is consistently more accurate than LearnPSDD at equal size."),
            ("mi", 0.5, "A CMI vtree is more accurate than an MI one at equal size."),
        ):
            lead = accuracy["cmi"] - accuracy[rival]
            measured = (
                f"It leads in {(lead > 0).sum()} of {len(lead)} ranges of size, by {lead.mean():.1f} points on average."
            )
            yield judged(where, claim, measured, lead.mean() > 0, (lead > 0).mean() >= share_to_lead)
        first, last = (fit["learnpsdd"] - fit["cmi"]).iloc[[0, -1]]
        measured = (
            f"LearnPSDD leads by {first:.2f} nats in the first range that they share, and {last:.2f} in the last. We "
            "count 0.25 as level."
        )
        claim = "LearnPSDD's likelihood rises sooner, and they end level."
        yield judged(where, claim, measured, first > 0, abs(last) <= 0.25)
