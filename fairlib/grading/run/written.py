"""Where a written answer may be, when its own cell was left as it was handed out."""

import ast
from collections.abc import Iterator, Sequence

from fairlib.course.cell_names import statements
from fairlib.grading.run.rebuild import Rebuilt, RebuiltCell
from fairlib.grading.run.runnable import runnable

_LETTERS_OF_A_SENTENCE = 12  # fewer are a label or an option, such as "todo" or "accuracy"


def places_to_look(rebuilt: Rebuilt, attachments: Sequence[str]) -> list[str]:
    """Name all that the student wrote or handed in that could be a written answer."""
    given = [*rebuilt.assignment.master.cells, *(slot.cell for slot in rebuilt.assignment.slots)]
    lesson = "\n".join([*(cell.source for cell in given), *rebuilt.given_lines])
    places, after_question = [], False
    for cell in rebuilt.cells:
        if cell.role == "own" and (after_question or not cell.code):
            places.append(cell.description)
        elif cell.role in ("own", "answer") and any(text not in lesson for text in _prose(cell)):
            places.append(f"the comments or text in {cell.description}")
        after_question = cell.role == "written"
    return [*attachments, *places]


def _prose(cell: RebuiltCell) -> Iterator[str]:
    """Yield the comments, and the strings of several words. A line that is no code is a string."""
    texts = [line.partition("#")[2].strip() for line in cell.source.splitlines()]
    for part in runnable(cell.source):
        nodes = (
            [] if "get_ipython()" in part else [n for s in statements(part) for n in ast.walk(s)]
        )
        strings = (n.value for n in nodes if isinstance(n, ast.Constant) and type(n.value) is str)
        texts += [text for text in strings if len(text.split()) > 3 or not text.isascii()]
    return (text for text in texts if sum(map(str.isalpha, text)) >= _LETTERS_OF_A_SENTENCE)
