"""The `lesson` object of a notebook: check an answer, ask for a hint or the solution."""

import copy
import json
import re
import secrets
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import Markdown, display

from fairlib.course import practice, progress
from fairlib.course.answer_cells import ANSWER_SUFFIX, worked_answer
from fairlib.course.cards import Card, judgement_card, worked_solution
from fairlib.course.exercises import Exercise, Judgement
from fairlib.course.figures import use_course_style
from fairlib.course.folder import Course
from fairlib.course.givens import Givens
from fairlib.course.handout import Handout
from fairlib.course.hints import GivesHints, look_up
from fairlib.course.notebook import running_notebook, watch_notebook
from fairlib.course.tasks import Task


class Lesson(GivesHints):
    """One lesson's exercises. A check reads only the names that its exercise declares."""

    def __init__(self, name: str, course: Course, solutions: bool = True) -> None:
        super().__init__()
        self.name, self.course, self.solutions = name, course, solutions
        self._folder = Path.cwd()
        practice.register_magic(self._check_practice)

    def __repr__(self) -> str:
        return f"Lesson({self.name!r})"

    def check(self, exercise_id: str) -> None:
        """Say whether the answer is not tried, wrong or right, and why."""
        exercise, notebook = self._exercise(exercise_id), running_notebook()
        judgement = notebook.setback(exercise.needs) or exercise.check(notebook.names)
        display(self._card(exercise, judgement, f'"{exercise_id}"'))
        progress.record(self._folder, self.name, exercise_id, judgement)

    def solution(self, exercise_id: str, draw: int | None = None) -> None:
        """Show the worked solution and why it is right or, for a written answer, the model one.

        With `draw`, it is on the numbers of the practice cell whose first line has that number.
        """
        if not self.solutions:
            display(Card("No solution here.", "Worked solutions are off in this handout."))
            return
        _, cell = look_up(self._answer_cells(), exercise_id)
        answer = re.sub("<!--.*?-->", "", worked_answer("".join(cell["source"])))
        if cell["cell_type"] == "markdown":  # Jupyter typesets the mathematics of Markdown
            text = self.course.givens(self.name).into_text(answer)
            display(Markdown(f"**Model answer.**\n\n{text.strip()}"))
            return
        exercise = self._exercise(exercise_id)
        exercise = exercise if draw is None else practice.on_draw(exercise, draw)
        code = self._givens(exercise).into_code(answer)
        display(Card("Worked solution.", worked_solution(code, exercise)))

    def practice(self, exercise_id: str) -> None:
        """Pose an exercise again, on fresh numbers if it has any, in a cell of its own."""
        _, cell = look_up(self._answer_cells(), exercise_id)
        if cell["cell_type"] == "markdown":
            display(Card("Nothing to draw.", "A written answer has no numbers and no check."))
            return
        draw = practice.fresh_draw(self._exercise(exercise_id))
        exercise = practice.on_draw(self._exercise(exercise_id), draw)
        self._show_task(exercise)
        practice.offer_cell(exercise, draw, "".join(cell["source"]), self._givens(exercise))

    def given(self, name: str) -> Any:
        """Return one of an exercise's givens. Only masters call this: a copy holds the value."""
        return copy.deepcopy(self.course.givens(self.name)[name])

    def require(self, exercise_id: str) -> None:
        """Raise unless the answer is right on fresh inputs: the masters' hidden test."""
        seed = secrets.randbits(32)
        found = self._exercise(exercise_id).check(running_notebook().names, seed)
        if found.state != "right":
            raise AssertionError(f"{exercise_id}, seed {seed}: {found.state}. {found.message}")

    def _check_practice(self, exercise_id: str, draw: int, code: str) -> None:
        exercise = practice.on_draw(self._exercise(exercise_id), draw)
        self._show_task(exercise)
        judgement = practice.judge_apart(exercise, draw, code)
        judgement = replace(judgement, message=judgement.message.replace("both cells", "it again"))
        display(self._card(exercise, judgement, f'"{exercise_id}", {draw}'))

    def _show_task(self, exercise: Exercise) -> None:
        above, _ = look_up(self._answer_cells(), exercise.id)
        task = Task.of("".join(above["source"]) if above["cell_type"] == "markdown" else "")
        practice.show_task(exercise, task, self._givens(exercise))

    def _card(self, exercise: Exercise, judgement: Judgement, solution_arguments: str) -> Card:
        hints = list(exercise.hints)
        if self.solutions:
            hints[-1] += (
                f"\n\nStill stuck? Run `lesson.solution({solution_arguments})` in a new cell "
                "to see the worked solution."
            )
        return judgement_card(judgement, exercise.explanation, hints)

    def _givens(self, exercise: Exercise) -> Givens:
        """The lesson's givens, with those of an exercise that may have been drawn again."""
        return Givens({**self.course.givens(self.name), **exercise.givens})

    def _hints(self, exercise_id: str) -> Sequence[str]:
        if exercise_id in self._answer_cells().keys() - self.course.exercises(self.name):
            return ["A written answer has no check. The rubric above it says what to cover."]
        return self._exercise(exercise_id).hints

    def _exercise(self, exercise_id: str) -> Exercise:
        return look_up(self.course.exercises(self.name), exercise_id)

    def _answer_cells(self) -> dict[str, tuple[dict[str, Any], dict[str, Any]]]:
        """Each master cell that holds a solution, after the cell above it, by exercise id."""
        cells = json.loads(self.course.master(self.name).read_bytes())["cells"]
        roles = (
            (cell["metadata"].get("nbgrader", {}), above, cell) for above, cell in pairwise(cells)
        )
        return {
            role["grade_id"].removesuffix(ANSWER_SUFFIX * (cell["cell_type"] == "code")): (
                above,
                cell,
            )
            for role, above, cell in roles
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
