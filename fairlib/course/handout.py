"""The `lesson` object of a private handout, which has hints but cannot judge an answer."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from IPython.display import display

from fairlib.course.blanks import has_blank
from fairlib.course.cards import Card, judgement_card
from fairlib.course.exercises import Judgement
from fairlib.course.hints import GivesHints, look_up
from fairlib.course.notebook import running_notebook
from fairlib.course.probing import is_blank


class Handout(GivesHints):
    """`exercises` maps each id to the names that it "needs" and to its "hints"."""

    def __init__(self, exercises: Mapping[str, Mapping[str, Any]]) -> None:
        super().__init__()
        self._exercises = exercises

    def check(self, exercise_id: str) -> None:
        """Say whether an answer is there."""
        display(self._reply(exercise_id))

    def solution(self, exercise_id: str) -> None:
        display(Card("No solution here.", "This handout is marked after you hand in."))

    def practice(self, exercise_id: str) -> None:
        display(Card("No practice here.", "This handout is marked after you hand in."))

    def _reply(self, exercise_id: str) -> Card:
        exercise, notebook = self._exercise(exercise_id), running_notebook()
        missing = [f"`{name}`" for name in exercise["needs"] if _is_stub(notebook.names.get(name))]
        if setback := notebook.setback(exercise["needs"]):
            return judgement_card(setback, "", exercise["hints"])
        if missing:
            judgement = Judgement("not tried", f"Fill in {', '.join(missing)} and run both cells.")
            return judgement_card(judgement, "", exercise["hints"])
        note = "It is marked after you hand in, so test it yourself."
        return Card("Your answer is there.", note, hints=exercise["hints"])

    def _hints(self, exercise_id: str) -> Sequence[str]:
        return self._exercise(exercise_id)["hints"]

    def _exercise(self, exercise_id: str) -> Mapping[str, Any]:
        if not self._exercises:
            raise LookupError("First run the folded cell that holds the hints, near the top.")
        return look_up(self._exercises, exercise_id)


def _is_stub(answer: Any) -> bool:
    return has_blank(answer) if inspect.isfunction(answer) else is_blank(answer)
