"""The `lesson` object of a notebook: check an answer, ask for a hint or the solution."""

import copy
import json
import re
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import Markdown, display

from fairlib.course import progress
from fairlib.course.answer_cells import ANSWER_SUFFIX, worked_answer
from fairlib.course.cards import Card, judgement_card
from fairlib.course.exercises import Exercise
from fairlib.course.figures import use_course_style
from fairlib.course.folder import Course
from fairlib.course.handout import Handout
from fairlib.course.hints import GivesHints, look_up
from fairlib.course.notebook import running_notebook, watch_notebook


class Lesson(GivesHints):
    """One lesson's exercises. A check reads only the names that its exercise declares."""

    def __init__(self, name: str, course: Course, solutions: bool = True) -> None:
        super().__init__()
        self.name, self.course, self.solutions = name, course, solutions
        self._folder = Path.cwd()

    def __repr__(self) -> str:
        return f"Lesson({self.name!r})"

    def check(self, exercise_id: str) -> None:
        """Say whether the answer is not tried, wrong or right, and why."""
        exercise, notebook = self._exercise(exercise_id), running_notebook()
        judgement = notebook.setback(exercise.needs) or exercise.check(notebook.names)
        hints = list(exercise.hints)
        if self.solutions:
            hints[-1] += (
                f'\n\nStill stuck? Run `lesson.solution("{exercise_id}")` in a new cell '
                "to see the worked solution."
            )
        display(judgement_card(judgement, exercise.explanation, hints))
        progress.record(self._folder, self.name, exercise_id, judgement)

    def solution(self, exercise_id: str) -> None:
        """Show the worked solution and why it is right or, for a written answer, the model one."""
        if not self.solutions:
            display(Card("No solution here.", "Worked solutions are off in this handout."))
            return
        cell = look_up(self._answer_cells(), exercise_id)
        answer = re.sub("<!--.*?-->", "", worked_answer("".join(cell["source"])))
        givens = self.course.givens(self.name)
        if cell["cell_type"] == "markdown":  # Jupyter typesets the mathematics of Markdown
            display(Markdown(f"**Model answer.**\n\n{givens.into_text(answer).strip()}"))
        else:
            why, code = self._exercise(exercise_id).explanation, givens.into_code(answer).strip()
            display(Card("Worked solution.", f"{why}\n\n```python\n{code}\n```"))

    def given(self, name: str) -> Any:
        """Return one of an exercise's givens. Only masters call this: a copy holds the value."""
        return copy.deepcopy(self.course.givens(self.name)[name])

    def require(self, exercise_id: str) -> None:
        """Raise unless the answer is right on fresh inputs: the masters' hidden test."""
        seed = secrets.randbits(32)
        found = self._exercise(exercise_id).check(running_notebook().names, seed)
        if found.state != "right":
            raise AssertionError(f"{exercise_id}, seed {seed}: {found.state}. {found.message}")

    def _hints(self, exercise_id: str) -> Sequence[str]:
        if exercise_id in self._answer_cells().keys() - self.course.exercises(self.name):
            return ["A written answer has no check. The rubric above it says what to cover."]
        return self._exercise(exercise_id).hints

    def _exercise(self, exercise_id: str) -> Exercise:
        return look_up(self.course.exercises(self.name), exercise_id)

    def _answer_cells(self) -> dict[str, dict[str, Any]]:
        """The master's cells that hold a solution, by the id of their exercise."""
        cells = json.loads(self.course.master(self.name).read_bytes())["cells"]
        roles = ((cell["metadata"].get("nbgrader", {}), cell) for cell in cells)
        return {
            role["grade_id"].removesuffix(ANSWER_SUFFIX * (cell["cell_type"] == "code")): cell
            for role, cell in roles
            if role.get("solution")
        }


def open_lesson(
    name: str, *, course: Path | str | None = None, solutions: bool = True, private: bool = False
) -> Lesson | Handout:
    """Set the course's figure style and return the lesson's checker.

    Parameters
    ----------
    name
        The lesson's folder name, such as "03_corrected_error".
    course
        A private course folder to take the checks from, in place of the shipped course.
    solutions
        Whether the learner may ask for worked solutions.
    private
        Whether this is a private course's handout, which no shipped check may judge.
    """
    use_course_style()
    watch_notebook()
    present = get_ipython() and get_ipython().user_ns.get("lesson")
    if isinstance(present, Handout):  # the first cell is being run again
        return present
    return Handout({}) if private else Lesson(name, Course.open(course), solutions)
