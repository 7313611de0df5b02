"""Whose numbers a problem set is marked on, and when a person must look at that.

Of all that a submission says about its numbers, only the id is believed. The grader draws the
givens itself, and never runs the submission's copy of the draws.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from nbformat import NotebookNode

from fairlib.authoring.assignment import Slot, load_assignment
from fairlib.authoring.problem_sets.key import Key
from fairlib.authoring.problem_sets.notebooks import DRAWS_CALL
from fairlib.course.answer_cells import ANSWER_SUFFIX
from fairlib.course.cell_names import names_in, statements
from fairlib.course.draws import flaw_in, redraw_of
from fairlib.course.givens import GIVEN_IN_CODE
from fairlib.course.problem_set import ids_typed_in
from fairlib.grading.run.doubts import Undecided
from fairlib.grading.run.findings import Findings
from fairlib.grading.run.rebuild import Rebuilt, rebuild
from fairlib.grading.run.runnable import runnable

MAX_ID_LENGTH = 200
_ID_LINE = re.compile(r"""(?m)^student *= *("[^"\n]*"|'[^'\n]*'|[\d.]+) *(#.*)?$""")
_TASK_LINE = re.compile(r"(?m)^lesson\.task\([^()\n]*\) *(#.*)?$")
_REMEDY = "name the right id with `fairlib set-id`"


class NoId(ValueError):
    """There are no numbers to mark a submission on."""


@dataclass(frozen=True)
class Claim:
    """The id that was `typed`, the key to mark with, and any `doubts` about the id."""

    typed: str
    key: Key
    doubts: list[str]


def first_id(notebook: NotebookNode) -> str:
    return next(iter(_typed_ids(notebook)), "")


def _typed_ids(notebook: NotebookNode) -> list[str]:
    found = (student for cell in notebook.cells for student in ids_typed_in(cell.source))
    return list(dict.fromkeys(student for student in found if 0 < len(student) <= MAX_ID_LENGTH))


def claim_of(notebook: NotebookNode, key: Key, named: Mapping[str, str]) -> Claim:
    """Read a bare notebook. `named` maps a typed id to the one that the instructor put for it."""
    typed, *more = _typed_ids(notebook) or [""]
    if typed in named:
        return Claim(typed, replace(key, student=named[typed]), [])
    plain = key.draws.plain_id
    shown = [student for cell in notebook.cells for student in cell.metadata.get("drawn_for", [])]
    others = [student for student in dict.fromkeys(shown) if plain(student) != plain(typed)]
    outputs = f"its saved outputs show the numbers of {_listed(others)}"
    if not plain(typed):
        raise NoId(f"it has no student id{f', though {outputs}' * bool(others)}: {_REMEDY}")
    doubts = [outputs] * bool(others)
    if more := [student for student in more if plain(student) != plain(typed)]:
        doubts.append(f"it also sets the id to {_listed(more)}")
    given = _draws_cells(key.handout)
    if not (present := _draws_cells(notebook)):
        doubts.append("the cell that draws its numbers was deleted")
    elif present != given:
        doubts.append("the cell that draws its numbers was edited")
    return Claim(typed, replace(key, student=typed), doubts)


def rebuild_on_own_numbers(notebook: NotebookNode, key: Key, lesson: str) -> Rebuilt:
    """Take out what only the handout has. The rest is a copy of the master, as in any lesson."""
    cells = []
    for cell in (cell for cell in notebook.cells if DRAWS_CALL not in cell.source):
        rest = _ID_LINE.sub("", cell.source) if ids_typed_in(cell.source) else cell.source
        rest = _TASK_LINE.sub("", rest)
        if rest.strip() or rest == cell.source:
            cells.append(NotebookNode(cell, source=rest))
    return rebuild(NotebookNode(notebook, cells=cells), load_assignment(key, lesson))


def doubt_losses(found: Findings, rebuilt: Rebuilt, key: Key) -> None:
    """Leave a wrong answer to a person if it may be right for the numbers that it was worked on."""
    blank = {cell.id: cell.source for cell in key.handout.cells}
    for test, mark in found.marks.items():
        if not test.exercise or mark.score is None or mark.judgement.state != "wrong":
            continue
        if flaw := flaw_in(test.exercise, key.original(test.id)):
            cause = f"this student's numbers may be unfair, as {flaw}"
        elif names := sorted(_replaced(test, rebuilt, blank[test.id + ANSWER_SUFFIX])):
            cause = f"it rests on {', '.join(names)} as typed in, and not as drawn for this id"
        else:
            continue
        found.marks[test] = Undecided(f"the answer is wrong, but {cause}").mark
        found.notes.append(f"{test.id}: {found.marks[test].judgement.message}")


def fits_nothing(found: Findings) -> bool:
    """Whether the drawn exercises were tried, and none is right."""
    states = {m.judgement.state for test, m in found.marks.items() if redraw_of(test.exercise)}
    return "wrong" in states and "right" not in states


def _replaced(test: Slot, rebuilt: Rebuilt, blank: str) -> Iterator[str]:
    """Yield the names of givens that the student's code sets to something else."""
    assert test.answer is not None
    taking = [part for part in runnable(blank) if GIVEN_IN_CODE.search(part)]
    givens = set[str]().union(*(names_in(part).binds for part in taking))
    above = rebuilt.cells[: rebuilt.cells.index(rebuilt.cell_of(test))]
    code = [part for cell in above if cell.code for part in runnable(cell.source)]
    for name in givens:
        setting = [part for part in code if name in names_in(part).binds - names_in(part).reads]
        if setting and setting[-1] not in runnable(test.answer.cell.source):
            yield name


def _draws_cells(notebook: NotebookNode) -> set[str]:
    """Their code, in a form that no formatter changes."""
    sources = (cell.source for cell in notebook.cells)
    return {"".join(map(ast.dump, statements(s))) for s in sources if DRAWS_CALL in s}


def _listed(ids: list[str]) -> str:
    return " and ".join(f'"{student}"' for student in ids[:3])
