"""The `lesson` object of a notebook: check an answer, ask for a hint or the solution."""

import copy
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat
from IPython import get_ipython
from IPython.display import display

from fairlib.course import progress
from fairlib.course.cards import Card, judgement_card
from fairlib.course.exercises import Exercise
from fairlib.course.figures import use_course_style
from fairlib.course.folder import Course


@dataclass
class Lesson:
    """One lesson's exercises. A check reads only the names that its exercise declares."""

    name: str
    course: Course = field(repr=False)
    solutions: bool = field(default=True, repr=False)
    _folder: Path = field(default_factory=Path.cwd, repr=False)
    _hints_shown: dict[str, int] = field(default_factory=dict, repr=False)

    def check(self, exercise_id: str) -> None:
        """Say whether the answer is not tried, wrong or right, and why."""
        exercise = self._exercise(exercise_id)
        judgement = exercise.check(notebook_names())
        hints = list(exercise.hints)
        if self.solutions:
            hints[-1] += (
                f'\n\nStill stuck? Run `lesson.solution("{exercise_id}")` in a new cell '
                "to see the worked solution."
            )
        display(judgement_card(judgement, exercise.explanation, hints))
        progress.record(self._folder, self.name, exercise_id, judgement)

    def hint(self, exercise_id: str) -> None:
        """Show one more hint than last time."""
        hints = self._exercise(exercise_id).hints
        shown = min(self._hints_shown.get(exercise_id, 0) + 1, len(hints))
        self._hints_shown[exercise_id] = shown
        for number, hint in enumerate(hints[:shown], 1):
            display(Card(f"Hint {number} of {len(hints)}.", hint))

    def solution(self, exercise_id: str) -> None:
        """Show the master's answer, and why it is right."""
        exercise = self._exercise(exercise_id)
        if not self.solutions:
            display(Card("No solution here.", "Worked solutions are off in this handout."))
            return
        master = nbformat.read(self.course.master(self.name), as_version=4)
        (source,) = (
            cell.source
            for cell in master.cells
            if cell.metadata.get("nbgrader", {}).get("grade_id") == f"{exercise_id}_answer"
        )
        code = re.sub(r"(?m)^ *### (BEGIN|END) SOLUTION\n?", "", source).strip()
        code = self.course.givens(self.name).into_code(code)
        display(Card("Worked solution.", f"{exercise.explanation}\n\n```python\n{code}\n```"))

    def given(self, name: str) -> Any:
        """Return one of an exercise's givens. Only masters call this: a copy holds the value."""
        return copy.deepcopy(self.course.givens(self.name)[name])

    def require(self, exercise_id: str) -> None:
        """Raise unless the answer is right on fresh inputs: the masters' hidden test."""
        seed = secrets.randbits(32)
        judgement = self._exercise(exercise_id).check(notebook_names(), seed)
        if judgement.state != "right":
            raise AssertionError(
                f"{exercise_id}, seed {seed}: {judgement.state}. {judgement.message}"
            )

    def _exercise(self, exercise_id: str) -> Exercise:
        exercises = self.course.exercises(self.name)
        if exercise_id not in exercises:
            raise LookupError(
                f"{self.name} has no exercise {exercise_id!r}. It has: {', '.join(exercises)}."
            )
        return exercises[exercise_id]


def open_lesson(name: str, *, course: Path | str | None = None, solutions: bool = True) -> Lesson:
    """Set the course's figure style and return the lesson's checker.

    Parameters
    ----------
    name
        The lesson's folder name, such as "03_corrected_error".
    course
        A private course folder to take the checks from, in place of the shipped course.
    solutions
        Whether the learner may ask for worked solutions.
    """
    use_course_style()
    return Lesson(name, Course.open(course), solutions)


def notebook_names() -> dict[str, Any]:
    shell = get_ipython()
    if shell is None:
        raise RuntimeError("A check reads its answer from a notebook: run it in Jupyter.")
    return shell.user_ns
