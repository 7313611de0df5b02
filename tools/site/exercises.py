"""An exercise on the site: what it gives, how to answer it, and its hints. Never its solution."""

import ast
import re

from fairlib.course.cards import Card
from fairlib.course.exercises import Exercise, Function

HOW_TO_RUN = "[run the notebook](../../README.md#install)"


def given_code(answer_cell: str) -> str:
    """What is left of a learner's answer cell without its blanks: the numbers and the set-up.

    Examples
    --------
    >>> given_code("k = 5\\n\\nlow = ...\\nhigh = ...")
    'k = 5'
    """
    lines = answer_cell.split("\n")
    for statement in reversed(ast.parse(answer_cell).body):
        if _is_blank(statement):
            del lines[statement.lineno - 1 : statement.end_lineno]
    return re.sub(r"\n{4,}", "\n\n", "\n".join(lines)).strip()


def _is_blank(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.FunctionDef):
        has_docstring = ast.get_docstring(statement) is not None
        return all(map(_is_blank, statement.body[has_docstring:]))
    value = getattr(statement, "value", None)
    return isinstance(value, ast.Constant) and value.value is ...


def how_to_answer(exercise: Exercise | None) -> str:
    """The HTML that stands in for an exercise's check or, without one, for a written answer."""
    if exercise is None:
        card = Card("To answer,", f"write on paper, or {HOW_TO_RUN}, which has room for it.")
    else:
        verb = "write" if isinstance(exercise, Function) else "fill in"
        names = ", ".join(f"`{name}`" for name in exercise.needs)
        body = f"{HOW_TO_RUN} and {verb} {names}. Its check tells you whether that is right."
        card = Card("To answer,", body, hints=exercise.hints)
    return f'<div class="how-to-answer">{card._repr_html_()}</div>'
