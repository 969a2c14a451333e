"""The claims of Papantonis and Belle, each put to a test."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

import workbench as wb
from workbench.engine.errors import collected_warnings
from workbench.papers.constraint_figures import section_5


class Claim(NamedTuple):
    where: str
    claim: str
    measured: str
    # "yes", "no", "in part", or "not settled" by a partial run.
    held: str


def judged(where: str, claim: str, measured: str, *parts: object) -> Claim:
    """A claim holds as far as its `parts` are true."""
    return Claim(where, claim, measured, "yes" if all(parts) else "in part" if any(parts) else "no")


def constraint_claims() -> Iterator[Claim]:
    yield from _theorems()
    same = int((section_5()["equal"] == "yes").sum())
    yield judged("Section 5", "X1 ⊥ X2 gives the four printed equations.", f"{same} of the 4 are derived.", same == 4)
    yield _blanket()
    yield _soft_objective()
    for where, kind, name, constraint in (
        ("Section 3.3", "An SPN", "mixture", "X1 _|_ X2"),
        ("Section 6", "A PSDD", "rainbow", "Rain _|_ Sun"),
    ):
        circuit = wb.example(name)
        with collected_warnings():
            runs = [
                wb.fit(circuit, circuit.sample(2000), constraints=constraint, method=m, progress=False)
                for m in ("lagrangian", "projected")
            ]
        worst = max(run.violations[constraint] for run in runs)
        before, after = wb.violation(circuit, constraint), "under 1e-8" if worst < 1e-8 else f"{worst:.1g}"
        measured = (
            f"On {name}, multipliers and projection both take the violation of {constraint} from {before:.3g} to "
            f"{after}."
        )
        yield judged(where, f"{kind} can be trained under such constraints.", measured, worst < 1e-8)


def _theorems() -> Iterator[Claim]:
    no_effect = "P(rest | do(X2=0)) = P(rest | do(X2=1)) with parents(X2) = X1"
    statements = (
        ("4.1", "Equal conditionals are a linear system of two equations.", "P(X1 | X2=0) = P(X1 | X2=1)", 2, 1),
        ("4.3", "Equal interventions are a linear system.", no_effect, None, 1),
        ("4.5", "An independence is a quadratic system of four equations.", "X1 _|_ X2", 4, 2),
    )
    for number, claim, constraint, count, degree in statements:
        system = wb.equations(wb.example("canonical"), constraint)
        form = "linear in each weight alone" if system.multilinear else "with squared weights"
        measured = f"{len(system.equations)} equations of degree {system.degree}, {form}. Their rank is {system.rank}."
        as_many = count in (None, len(system.equations))
        yield judged(f"Theorem {number}", claim, measured, as_many, system.degree == degree)


def _blanket() -> Claim:
    asia = wb.example("asia").with_network(None)
    text = "P(rest | do(bronc=yes)) = P(rest | do(bronc=no)) with parents(bronc) = "
    true, blanket = (wb.violation(asia, text + parents) for parents in ("smoke", "smoke, either, dysp"))
    measured = (
        f"In the Asia network, setting bronc moves the rest by {true:.3f} in total variation. With its blanket for "
        f"parents, by {blanket:.3f}."
    )
    claim = "The Markov blanket can stand in for the parents."
    return judged("Section 4.2", claim, measured, abs(true - blanket) < 1e-6)


def _soft_objective() -> Claim:
    def best(power: int, sign: int) -> float:
        def loss(p: float) -> float:
            return -(0.8 * np.log(p) + 0.2 * np.log1p(-p) + sign * 10 * (p - 0.5) ** power)

        return float(minimize_scalar(loss, bounds=(1e-9, 1 - 1e-9), method="bounded").x)

    printed, squared = best(1, 1), best(2, -1)
    measured = (
        f"A coin seen at 0.8 and constrained to 0.5, with λ = 10, ends at {printed:.2f}. Under L − λ·C² it ends at "
        f"{squared:.2f}."
    )
    return judged("Section 3.3", "Maximising L + λ·C enforces C = 0 softly.", measured, abs(printed - 0.5) < 0.3)
