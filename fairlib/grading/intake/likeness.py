"""Notice a master or a classmate's file among the submissions. No mark changes: a person decides.

Right answers are often short and alike, so only a student's own lines are evidence: those that
stand in neither the handout nor the solutions.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from nbformat import NotebookNode

from fairlib.authoring.assignment import Assignment
from fairlib.course.answer_cells import SOLUTION_REGION
from fairlib.grading.run.rebuild import RebuiltCell, rebuild

ENOUGH_TEXT = 500  # characters of code, without spaces
PROSE_WEIGHT = 5  # sentences agree by chance far less than code does
ENOUGH_SHARE = 0.8  # of the shorter one's own text
_COMMONPLACE = 10  # a line in more different submissions than this is no evidence
_NAMES_SHOWN = 3
_UNFILLED = re.compile(r"\.\.\.\s*# your code here")

Lines = frozenset[tuple[str, int]]  # each line with the weight of one of its characters


def likenesses(
    notebooks: Iterable[tuple[str, NotebookNode]], assignment: Assignment
) -> dict[str, str]:
    """Return what to tell the instructor of each student's notebook; mostly, nothing."""
    handout = _lines([_as_answer(slot.cell) for slot in assignment.slots])
    solutions = _lines([_as_answer(cell) for cell in assignment.master.cells]) - handout
    notes: dict[str, str] = {}
    authors: dict[Lines, list[str]] = {}
    for name, notebook in notebooks:
        notes[name] = ""
        cells = rebuild(notebook, assignment).cells
        answers = [cell for cell in cells if cell.role in ("answer", "written")]
        lines = _lines([answer for answer in answers if not _UNFILLED.search(answer.source)])
        model_prose = frozenset(line for line in lines & solutions if line[1] == PROSE_WEIGHT)
        if any(SOLUTION_REGION.search(cell.source) for cell in notebook.cells):
            notes[name] = "it has a master's solution markers, which no handout has"
        elif _size(model_prose) >= ENOUGH_TEXT:
            notes[name] = "its written answers repeat the model answers"
        elif _size(own := lines - handout - solutions) >= ENOUGH_TEXT:
            authors.setdefault(own, []).append(name)
    for own, alike in _alike(list(authors)).items():
        first = [name for lines in alike for name in authors[lines][: _NAMES_SHOWN + 1]]
        others = sum(len(authors[lines]) for lines in alike) - 1
        for name in authors[own] if others else []:
            shown = [other for other in first if other != name][:_NAMES_SHOWN]
            more = f" and {others - len(shown)} more" if others > len(shown) else ""
            notes[name] = f"its answers are largely word for word those of {', '.join(shown)}{more}"
    return notes


def _alike(texts: Sequence[Lines]) -> dict[Lines, list[Lines]]:
    """Return for each text those that are like it, itself included, without trying every pair."""
    holders: dict[tuple[str, int], list[Lines]] = {}
    for text in texts:
        for line in text:
            holders.setdefault(line, []).append(text)
    sizes, alike = {text: _size(text) for text in texts}, {}
    for text in texts:
        shared = Counter[Lines]()
        for line in text:
            if len(holders[line]) <= _COMMONPLACE:
                shared.update(dict.fromkeys(holders[line], _size(frozenset([line]))))
        shared[text] = sizes[text]
        alike[text] = [
            other
            for other, size in sorted(shared.items(), key=lambda item: -item[1])
            if size >= max(ENOUGH_TEXT, ENOUGH_SHARE * min(sizes[text], sizes[other]))
        ]
    return alike


def _as_answer(cell: NotebookNode) -> RebuiltCell:
    return RebuiltCell(cell.source, code=cell.cell_type == "code")


def _lines(cells: Sequence[RebuiltCell]) -> Lines:
    """Formulas agree by being right, so they count for nothing in prose."""
    lines = set()
    for cell in cells:
        text = cell.source if cell.code else re.sub(r"\$\$?[^$]*\$\$?|<!--.*?-->", "", cell.source)
        weight = 1 if cell.code else PROSE_WEIGHT
        lines |= {("".join(line.split()), weight) for line in text.splitlines()}
    return frozenset(lines)


def _size(lines: Lines) -> int:
    return sum(len(text) * weight for text, weight in lines)
