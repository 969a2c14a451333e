"""Exercises whose answer is a constraint. They are marked by what it means, and never by how it is spelt."""

import re
from collections.abc import Sequence
from typing import Any

from workbench.course.marking import Condition, Exercise, GivenCircuit, NotYetError
from workbench.course.meaning import Meaning, table_for
from workbench.engine.circuits.circuit import Circuit
from workbench.engine.constraints.constraint import Constraint, Constraints, as_constraints
from workbench.engine.definability.conflicts import at_positive, in_words
from workbench.engine.definability.verdicts import definability
from workbench.engine.errors import WorkbenchError, check_choice

VERDICTS = {
    "always": "every choice of weights satisfies it",
    "attainable": "some positive weights satisfy it, and others do not",
    "boundary": "it holds only when some weight is zero",
    "impossible": "no weights satisfy it",
}
# Up to a semicolon, unless it is in quotes or parts two declarations of parents.
_ONE_OF_SEVERAL = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|“[^”]*”|;(?=\s*parents\s*\()|[^;])+""")
_VACUOUS = "Every distribution satisfies that, so it says nothing."
_CONTRADICTORY = "No distribution at all satisfies that, whatever the structure."


def verdict_in_words(verdict: str) -> str:
    return f"{verdict}: {VERDICTS.get(verdict, 'it could not be decided')}"


class ConstraintExercise(Exercise):
    """A task whose answer is a constraint on the variables of `circuit`, or several: a list, or text with `;`.

    It must have this `verdict` in the circuit, and owe that to the structure. Or it must allow the same distributions
    as `means`. It may not restate, widen, narrow or only change the number of a constraint in `unlike`.
    `condition` is a further test, as for `Exercise`. It is given the text, or a list of texts if there are several.
    """

    kind = "constraint"

    def __init__(
        self,
        task: str,
        circuit: GivenCircuit,
        *,
        verdict: str | None = None,
        means: Constraints = None,
        unlike: Constraints = (),
        condition: Condition | None = None,
        hint: str = "",
    ) -> None:
        super().__init__(task, condition, circuit=circuit, hint=hint)
        if verdict is not None:
            check_choice("The verdict", verdict, VERDICTS)
        self._verdict = verdict
        self._means, self._unlike = as_constraints(means), as_constraints(unlike)
        if not (verdict or self._means or condition):
            raise WorkbenchError("Say which constraints are right: give a verdict, means or a condition.")

    @property
    def _subject(self) -> Circuit:
        if self.circuit is None:
            raise WorkbenchError("Give the circuit whose variables the constraint is about.")
        return self.circuit

    def _prepare(self) -> None:
        at_positive(self._subject, self._means + self._unlike)

    def _read(self, answer: Any) -> str | list[str]:
        if isinstance(answer, str):
            answer = [part.strip() for part in _ONE_OF_SEVERAL.findall(answer) if part.strip()]
        texts = [constraint.text for constraint in as_constraints(answer)]
        if not texts:
            raise WorkbenchError("Give a constraint, as text such as 'A _|_ B'.")
        return texts[0] if len(texts) == 1 else texts

    def _mark(self, answer: str | list[str]) -> str:
        given = as_constraints(answer)
        at_positive(self._subject, given)
        alone = Meaning(table_for(self._subject, given), given)
        if alone.is_vacuous:
            raise NotYetError(_VACUOUS)
        in_table = definability(alone.table, given).verdict
        if in_table == "impossible":
            raise NotYetError(_CONTRADICTORY)
        if in_table == "unknown" and not alone.solutions:
            raise NotYetError("No distribution was found that satisfies that, whatever the structure.")
        if in_table == self._verdict == "boundary":
            raise NotYetError("That needs a zero in a full table too, so this structure is not the cause.")
        if self._means:
            self._compare(given)
        for example in self._unlike:
            self._refuse_variation(given, example)
        return self._judge(given) if self._verdict else ""

    def _side_by_side(self, one: Sequence[Constraint], other: Sequence[Constraint]) -> tuple[Meaning, Meaning]:
        table = table_for(self._subject, [*one, *other])
        return Meaning(table, one), Meaning(table, other)

    def _compare(self, given: Sequence[Constraint]) -> None:
        ours, wanted = self._side_by_side(given, self._means)
        if not wanted.solutions or not ours.solutions:
            raise NotYetError("Whether that says what the task asks could not be decided.")
        faults = []
        if (extra := ours.outside(wanted)) is not None:
            faults.append(f"It allows distributions that the task rules out{ours.in_words(extra)}.")
        if (lacking := wanted.outside(ours)) is not None:
            faults.append(f"It rules out distributions that the task allows{'' if faults else ours.in_words(lacking)}.")
        if faults:
            raise NotYetError(" ".join(faults))

    def _judge(self, given: Sequence[Constraint]) -> str:
        found = definability(self._subject, given).verdict
        if found != self._verdict:
            raise NotYetError(f"Its verdict in this circuit is {verdict_in_words(found)}.")
        return f"Its verdict is {verdict_in_words(found)}."

    def _refuse_variation(self, given: Sequence[Constraint], example: Constraint) -> None:
        for part in dict.fromkeys([tuple(given), *((each,) for each in given)]):
            ours, theirs = self._side_by_side(part, [example])
            if ours.is_vacuous:
                continue
            narrower, wider = ours.implies(theirs), theirs.implies(ours)
            if narrower and wider:
                relation = "means the same as"
            elif narrower or wider:
                relation = "includes" if narrower else "follows from"
            elif ours.only_shifts(theirs):
                relation = "only changes the number in"
            else:
                continue
            raise NotYetError(f"That {relation} the example, {in_words([example.text])}. Find one of your own.")
