"""Write marks to nbgrader's gradebook, and keep manual ones for as long as they apply."""

import os
from collections.abc import Mapping
from functools import cache
from unittest import mock

from nbgrader import api, dbutil, utils

from fairlib.authoring.assignment import Assignment, Slot
from fairlib.course.cell_names import relied_on
from fairlib.files import digest
from fairlib.grading.records import GradingFolder, Record
from fairlib.grading.run.findings import Mark
from fairlib.grading.run.rebuild import Rebuilt
from fairlib.grading.run.written import places_to_look


def create_gradebook(folder: GradingFolder) -> None:
    # nbgrader asks for its schema's version by running `alembic`. That takes a second, and fails
    # in an environment that is not activated.
    with mock.patch.object(api, "get_alembic_version", _schema_version):
        api.Gradebook(folder.db_url).close()


def _schema_version() -> str | None:
    from alembic.script import ScriptDirectory  # slow, and needed only for a new gradebook

    return ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head()


def open_gradebook(db_url: str) -> api.Gradebook:
    """Return a gradebook to use in a `with`. It is kept, as compiling its queries is slow."""
    return _gradebook(db_url, os.getpid())


@cache
def _gradebook(db_url: str, process: int) -> api.Gradebook:
    return api.Gradebook(db_url)


def save_marks(
    book: api.Gradebook, record: Record, work: Rebuilt, marks: Mapping[Slot, Mark]
) -> None:
    """Store the automatic scores, and note in `record` which answers they are for."""
    submission = book.find_submission_notebook(record.lesson, record.lesson, record.student)
    slots = {
        slot.id: slot for slot in work.assignment.with_role("answer", "written", "test", "task")
    }
    answers = {name: _answer_digest(work, slot) for name, slot in slots.items()}
    changed = {name for name, now in answers.items() if record.answers.get(name, now) != now}
    for grade in submission.grades:
        slot = slots[grade.name]
        if grade.name in changed and (grade.manual_score is not None or grade.extra_credit):
            record.notes.append(f"{slot.id} changed, so its manual mark of {grade.score:g} is void")
            grade.manual_score = grade.extra_credit = None
        blank = _is_blank(work, slot, record)
        grade.auto_score = marks[slot].score if slot in marks else 0.0 if blank else None
        grade.needs_manual_grade = grade.auto_score is None and grade.manual_score is None
    for comment in submission.comments:
        if comment.name in changed:
            comment.manual_comment = None
        comment.auto_comment = (
            "No response." if _is_blank(work, slots[comment.name], record) else None
        )
    book.db.commit()
    record.answers = answers


def withdraw_marks(book: api.Gradebook, record: Record) -> None:
    """Take back the automatic scores. Manual ones wait for a submission that can be graded."""
    try:
        submission = book.find_submission_notebook(record.lesson, record.lesson, record.student)
    except api.MissingEntry:
        return
    for grade in submission.grades:
        grade.auto_score, grade.needs_manual_grade = None, True
    book.db.commit()


def align_cells(book: api.Gradebook, assignment: Assignment) -> None:
    """Add and remove cells to fit a changed master, which nbgrader refuses once there are marks."""
    try:
        notebook = book.find_notebook(assignment.name, assignment.name)
    except api.MissingEntry:
        return
    roles = (utils.is_grade, utils.is_solution, utils.is_task, utils.is_locked)
    kinds = [
        (api.GradeCell, notebook.grade_cells, roles[:1], [api.Grade]),
        (api.SolutionCell, notebook.solution_cells, roles[1:2], [api.Comment]),
        (api.TaskCell, notebook.task_cells, roles[2:3], [api.Grade, api.Comment]),
        (api.SourceCell, notebook.source_cells, roles, []),
    ]
    for kind, stored, tests, entries in kinds:
        cells = (cell for cell in assignment.master.cells if any(test(cell) for test in tests))
        wanted = {cell.metadata.nbgrader.grade_id for cell in cells}
        for old in [cell for cell in stored if cell.name not in wanted]:
            for entry in entries:
                book.db.query(entry).filter_by(cell_id=old.id).delete()
            book.db.delete(old)
        for name in wanted - {cell.name for cell in stored}:
            # nbgrader fills in the real values next.
            blanks = {"max_score": 0, "cell_type": "code"}
            new = kind(name=name, **{k: v for k, v in blanks.items() if hasattr(kind, k)})
            new.notebook_id = notebook.id
            book.db.add(new)
            book.db.flush()
            for entry in entries:
                book.db.add_all(entry(cell_id=new.id, notebook=s) for s in notebook.submissions)
    book.db.commit()


def _is_blank(work: Rebuilt, slot: Slot, record: Record) -> bool:
    if slot.role not in ("answer", "written") or not work.cell_of(slot).untouched:
        return False
    # Text that the student put elsewhere may be the answer: a person must look.
    return slot.role == "answer" or not places_to_look(work, record.attachments)


def _answer_digest(work: Rebuilt, slot: Slot) -> str:
    """A digest of all the work that a manual mark or comment on this cell could be about."""
    slot = slot.answer or slot
    if slot.role == "answer":
        helpers = [row.source for row in work.cells_of(None) if row.code]
        source = work.cell_of(slot).source
        return digest([source, *relied_on(slot.needs, [source, *helpers])])
    if slot.role == "written" and not work.cell_of(slot).untouched:
        return digest(work.cell_of(slot).source.split())
    own = [row for row in work.cells if row.role in ("own", "answer", "written")]
    return digest([row.source for row in own if slot.role != "written" or not row.code])
