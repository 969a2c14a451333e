"""`definability`, with a verdict that can say why."""

import functools
from dataclasses import dataclass, field, replace

from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint, Constraints, as_constraints
from workbench.engine.definability import verdicts
from workbench.engine.definability.conflicts import smallest_conflict
from workbench.engine.explaining.causes import Cause, cause_of_always, cause_of_failure
from workbench.engine.explaining.changes import Change, smallest_change
from workbench.engine.explaining.question import Question
from workbench.engine.explaining.steps import Steps, always_steps, refutation_steps


@dataclass(frozen=True, repr=False)
class Definability(verdicts.Definability):
    """`verdict` is `always`, `attainable`, `boundary`, `impossible` or `unknown`, and `reason` says how that is known.

    `cause`, `change` and `steps` are worked out on first use. Printing it shows the first two.
    """

    _question: Question = field(kw_only=True, compare=False)

    @functools.cached_property
    def cause(self) -> Cause | None:
        """What the structure forces that gives this verdict, where a full table gets another. None if not found."""
        asked = self._question
        if self.verdict == "always":
            return cause_of_always([replace(asked, constraints=(each,)) for each in asked.constraints])
        if self.verdict not in ("impossible", "boundary"):
            return None
        return cause_of_failure(replace(asked, constraints=self._decisive), self.verdict)

    @functools.cached_property
    def change(self) -> Change | None:
        """The smallest change of structure found after which the constraints can hold, if they need one."""
        if self.verdict in ("always", "attainable"):
            return None
        blamed = self.cause.nodes if self.cause else ()
        return smallest_change(replace(self._question), self.verdict, blamed)

    @functools.cached_property
    def steps(self) -> Steps:
        """A proof from signs, a sentence for each step. It is empty if the verdict rests on anything else."""
        if self.verdict in ("attainable", "unknown"):
            return Steps()
        circuit = self._question.unknowns
        lowered = [compiled.as_logic() for compiled in verdicts.lowered_at_positive(circuit, self._decisive)]
        if self.verdict == "always":
            proofs = [always_steps(circuit, compiled) for compiled in lowered]
            return Steps(step for proof in proofs if all(proofs) for step in proof)
        conflict, weaker = smallest_conflict(circuit, lowered)
        proof = weaker if self.verdict == "boundary" else conflict and conflict.proof
        return Steps(refutation_steps(proof.working) if proof and proof.working else ())

    @property
    def _decisive(self) -> tuple[Constraint, ...]:
        return tuple(each for each in self._question.constraints if not self.conflict or each.text in self.conflict)

    def remarks(self) -> list[tuple[str, str]]:
        """The cause and the change, where there are any, each after a heading."""
        found = [("Why", self.cause.text)] if self.cause else []
        return found + ([("Smallest change found", self.change.summary)] if self.change else [])

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *(f"{heading}: {text}" for heading, text in self.remarks())])


def definability(
    circuit: Circuit, constraints: Constraints, *, seed: int = 0, keep_arrows: bool = True
) -> Definability:
    """Whether some weights make this circuit satisfy a constraint, or a list of them together, and why.

    `always`, `boundary` and `impossible` rest on proofs in exact arithmetic, and `attainable` on a witness.
    What is not decided is `unknown`. For a circuit from a Bayesian network the question is about that network's
    tables, unless `keep_arrows` is False.
    """
    question = Question(circuit, tuple(as_constraints(constraints)), seed, keep_arrows)
    found = verdicts.definability(circuit, question.constraints, seed=seed, keep_arrows=keep_arrows)
    return Definability(**vars(found), _question=question)
