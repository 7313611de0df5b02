"""The notebook that formgrader and the feedback page show: tasks, answers and verdicts."""

import copy
import html

from nbformat import NotebookNode, v4

from fairlib.course.cards import verdict_card
from fairlib.grading.examine import Findings, Mark, Output
from fairlib.grading.rebuild import Rebuilt, Row
from fairlib.grading.safe_text import inert_html
from fairlib.grading.sandbox import limits


def marked_notebook(work: Rebuilt, found: Findings, notes: list[str]) -> NotebookNode:
    """Leave out the lesson's own text and code, but for the task above each answer."""
    cells, task = [_notes_cell(notes)] if notes else [], list[Row]()
    for row in work.rows:
        if row.role == "text":
            task = [row] if row.source.startswith("#") else [*task, row]
        elif row.role in ("setup", "demonstration"):
            task = []
        elif row.role != "stub":
            cells += [_cell(part, found) for part in (*task, row)]
            task = []
    return v4.new_notebook(cells=cells, metadata=copy.deepcopy(work.sheet.master.metadata))


def _notes_cell(notes: list[str]) -> NotebookNode:
    items = "".join(f"<li>{html.escape(note)}</li>" for note in notes)
    return v4.new_markdown_cell(f"<div><b>Notes from grading</b><ul>{items}</ul></div>")


def _cell(row: Row, found: Findings) -> NotebookNode:
    if row.code:
        cell = v4.new_code_cell(row.source, outputs=_outputs(found.outputs.get(row, Output())))
    elif row.role in ("own", "written"):
        header = row.slot.cell.source.partition("-->")[0] + "-->" if row.slot else ""
        cell = v4.new_markdown_cell(inert_html(row.source.replace(header, "")))
    else:
        cell = v4.new_markdown_cell(row.source)
    if row.slot and "nbgrader" in row.slot.cell.metadata:
        cell.metadata.nbgrader = copy.deepcopy(row.slot.cell.metadata.nbgrader)
    if row.slot in found.marks and row.slot:
        exercise = row.slot.exercise
        explanation = exercise.explanation if exercise else "The tests passed inside the kernel."
        cell.outputs = [_verdict(found.marks[row.slot], explanation)]
    return cell


def _verdict(mark: Mark, explanation: str) -> NotebookNode:
    card = verdict_card(mark.verdict, explanation, hints=())
    data = {"text/plain": _printable(repr(card)), "text/html": _printable(card._repr_html_())}
    return v4.new_output("display_data", data=data)


def _outputs(output: Output) -> list[NotebookNode]:
    text = output.text
    if len(text) > limits.OUTPUT_CHARACTERS:
        text += "\n[The rest of the output was cut.]"
    problem = f"This cell {output.stopped}." if output.stopped else output.error
    streams = {"stdout": text, "stderr": problem}
    return [
        *(v4.new_output("stream", name=n, text=_printable(t)) for n, t in streams.items() if t),
        *(v4.new_output("display_data", data={"image/png": png}) for png in output.pictures),
    ]


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()
