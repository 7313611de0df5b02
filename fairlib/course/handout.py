"""The `lesson` object of a private handout, which has hints but cannot judge an answer."""

import inspect
import re
from collections.abc import Mapping, Sequence
from typing import Any

from IPython.display import display

from fairlib.course.cards import Card, judgement_card
from fairlib.course.exercises import Judgement
from fairlib.course.lesson import notebook_names

_STUB = re.compile(r"(?m)^\s*return \.\.\.\s*(#.*)?$")


class Handout:
    """`exercises` maps each id to the names that it "needs" and to its "hints"."""

    def __init__(self, exercises: Mapping[str, Mapping[str, Sequence[str]]]) -> None:
        self._exercises = exercises
        self._hints_shown = dict.fromkeys(exercises, 0)

    def check(self, exercise_id: str) -> None:
        """Say whether an answer is there."""
        exercise, names = self._exercise(exercise_id), notebook_names()
        blank = [f"`{name}`" for name in exercise["needs"] if _is_blank(names.get(name))]
        if blank:
            judgement = Judgement("not tried", f"Fill in {', '.join(blank)} and run both cells.")
            display(judgement_card(judgement, "", exercise["hints"]))
        else:
            note = "It is marked after you hand in, so test it yourself."
            display(Card("Your answer is there.", note, hints=exercise["hints"]))

    def hint(self, exercise_id: str) -> None:
        """Show one more hint than last time."""
        hints = self._exercise(exercise_id)["hints"]
        self._hints_shown[exercise_id] += 1
        for number, hint in enumerate(hints[: self._hints_shown[exercise_id]], 1):
            display(Card(f"Hint {number} of {len(hints)}.", hint))

    def solution(self, exercise_id: str) -> None:
        display(Card("No solution here.", "This handout is marked after you hand in."))

    def _exercise(self, exercise_id: str) -> Mapping[str, Sequence[str]]:
        if exercise_id not in self._exercises:
            known = ", ".join(self._exercises)
            raise LookupError(f"This handout has no exercise {exercise_id!r}. It has: {known}.")
        return self._exercises[exercise_id]


def _is_blank(answer: Any) -> bool:
    if inspect.isfunction(answer):
        try:
            return bool(_STUB.search(inspect.getsource(answer)))
        except OSError:
            return False
    return answer is None or answer is Ellipsis
