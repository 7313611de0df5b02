"""Pose an exercise again, in a cell that leaves the lesson's own answers as they are."""

import re
import secrets
from collections.abc import Callable

from IPython import get_ipython
from IPython.display import Markdown, display

from fairlib.course.answer_cells import blank_answer
from fairlib.course.draws import flaw_in, redraw_of, redrawn
from fairlib.course.exercises import Exercise, Function, Judgement, Values
from fairlib.course.givens import Givens
from fairlib.course.notebook import running_notebook
from fairlib.course.tasks import Task

MAGIC = "practice"
_MOST_TRIES = 500
_ONLY_ASKS = re.compile(r"lesson\.practice\([^()]*\)")


def on_draw(exercise: Exercise, draw: int) -> Exercise:
    """The exercise that a practice cell is about. The cell names its draw, and so can be rerun."""
    if isinstance(exercise, Values) and exercise.redraw:
        return redrawn(exercise, f"practice {draw}")
    return exercise


def fresh_draw(exercise: Exercise) -> int:
    """The number of a draw that teaches."""
    for _ in range(_MOST_TRIES):
        draw = 1 + secrets.randbelow(999_999)
        if not flaw_in(on_draw(exercise, draw), exercise):
            return draw
    raise RuntimeError(f"None of {_MOST_TRIES} draws of {exercise.id} teaches.")


def show_task(exercise: Exercise, task: Task, givens: Givens) -> None:
    if redraw_of(exercise):
        about = "These numbers are new."
    elif isinstance(exercise, Function):
        about = "Write it again from memory. It is tried on new inputs."
    else:
        about = "This exercise has no other numbers, so try it again from memory."
    heading = f"**Practice: {task.title or exercise.title}**\n\n{about}"
    display(Markdown(f"{heading}\n\n{givens.into_text(task.text)}"))


def offer_cell(exercise: Exercise, draw: int, answer: str, givens: Givens) -> None:
    """Give the learner a blank answer cell.

    It takes the place of a cell that only asks for it, or each "Run All" would add another.
    """
    cell = f"%%{MAGIC} {exercise.id} {draw}\n{givens.into_code(blank_answer(answer))}"
    advice = (
        f"Fill in the cell that starts with `%%{MAGIC}`, and run it. It checks itself, and changes "
        "none of your answers to the lesson.\n\n"
        "<details><summary>If no such cell has appeared, copy this into a new one</summary>\n\n"
        f"```python\n{cell}\n```\n\n</details>"
    )
    display(Markdown(advice))
    only_asks = _ONLY_ASKS.fullmatch(running_notebook().running.strip())
    get_ipython().set_next_input(cell, replace=bool(only_asks))


def judge_apart(exercise: Exercise, draw: int, code: str) -> Judgement:
    """Run a practice cell and judge it. Every name that it sets is put back afterwards."""
    notebook = running_notebook()
    with notebook.names_put_back():
        for name in exercise.needs:
            notebook.names.pop(name, None)
        get_ipython().run_cell(code)
        return notebook.setback(exercise.needs) or exercise.check(notebook.names, draw)


def register_magic(check: Callable[[str, int, str], None]) -> None:
    """Have `%%practice ID DRAW` call `check` with those two and the cell's code."""

    def practice(line: str, code: str) -> None:
        """Check an answer to the practice exercise that this line names."""
        match line.split():
            case [exercise_id, draw] if draw.isdecimal():
                check(exercise_id, int(draw), code)
            case _:
                raise ValueError('Run `lesson.practice("<id>")`, and keep its cell\'s first line.')

    if shell := get_ipython():
        shell.register_magic_function(practice, "cell", MAGIC)
