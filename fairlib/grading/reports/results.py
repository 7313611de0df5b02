"""Each submission's score and status, as the gradebook has them now."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from nbgrader import api

from fairlib.files import digest
from fairlib.grading.records import UNKNOWN_LESSON, GradingFolder, Record
from fairlib.grading.safe_text import spreadsheet_text


@dataclass(frozen=True)
class SubmissionResult:
    """`stamp` changes with anything that the feedback page shows."""

    record: Record
    status: Literal["graded", "awaiting_marks", "needs_review"]
    score: float | None
    max_score: float | None
    note: str
    stamp: str


def results(folder: GradingFolder, book: api.Gradebook) -> Iterator[SubmissionResult]:
    totals = {assignment.name: assignment.max_score for assignment in book.assignments}
    for record in folder.records():
        yield result_of(folder, book, record, totals.get(record.lesson))


def result_of(
    folder: GradingFolder, book: api.Gradebook, record: Record, total: float | None = None
) -> SubmissionResult:
    if not folder.has_mark(record):
        cause = record.problem or "not graded yet: run `fairlib grade` again"
        return SubmissionResult(record, "needs_review", None, total, cause, digest(cause))
    submission = book.find_submission_notebook(record.lesson, record.lesson, record.student)
    grades = submission.grades
    penalty = submission.late_submission_penalty or 0
    score = max(sum(grade.score for grade in grades) - penalty, 0)
    waiting = sorted(g.name for g in grades if g.auto_score is None and g.manual_score is None)
    notes = [f"still to mark: {', '.join(waiting)}"] if waiting else []
    comments = sorted((comment.id, comment.comment) for comment in submission.comments)
    stamp = digest([sorted((g.id, g.score) for g in grades), comments, penalty, waiting])
    note = "; ".join(filter(None, [*notes, record.likeness, *record.remarks, *record.notes]))
    return SubmissionResult(
        record, "awaiting_marks" if waiting else "graded", score, total, note, stamp
    )


def grades_csv(rows: Iterable[SubmissionResult]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["student", "lesson", "score", "max_score", "status", "note", "late"])
    for row in rows:
        lesson = "" if row.record.lesson == UNKNOWN_LESSON else row.record.lesson
        scores = ["" if score is None else f"{score:g}" for score in (row.score, row.max_score)]
        name, note = spreadsheet_text(row.record.name), spreadsheet_text(row.note)
        writer.writerow([name, lesson, *scores, row.status, note, "yes" if row.record.late else ""])
    return text.getvalue().encode()
