"""Bring grades.csv, the feedback pages and the class page in line with the gradebook."""

import contextlib
import html
import json
import re
import shutil
from functools import cache
from pathlib import Path

from nbgrader.converters import GenerateFeedback
from traitlets.config import Config

from fairlib.files import write_whole
from fairlib.grading._nbgrader.converters import Converter
from fairlib.grading._nbgrader.gradebook import open_gradebook, withdraw_marks
from fairlib.grading.records import GradingFolder
from fairlib.grading.reports.class_page import class_page
from fairlib.grading.reports.results import SubmissionResult, grades_csv, results


def write_grades(folder: GradingFolder) -> list[SubmissionResult]:
    """Write grades.csv, and return its rows."""
    with open_gradebook(folder.db_url) as book:
        rows = list(results(folder, book))
    write_whole(folder.root / "grades.csv", grades_csv(rows))
    return rows


def write_reports(folder: GradingFolder) -> list[SubmissionResult]:
    """Write all three, and return the rows of grades.csv."""
    rows = write_grades(folder)
    for row in rows:
        write_feedback(folder, row)
    lessons = {path.stem: json.loads(path.read_bytes()) for path in folder.state.glob("lessons/*")}
    write_whole(folder.root / "class.html", class_page(rows, lessons).encode())
    return rows


def write_feedback(folder: GradingFolder, result: SubmissionResult) -> None:
    """Write a submission's page, unless it already shows these marks."""
    record = result.record
    page = folder.path("feedback", record, ".html")
    if record.feedback == result.stamp and page.exists():
        return
    if result.status == "needs_review":
        with open_gradebook(folder.db_url) as book:
            withdraw_marks(book, record)
        shutil.rmtree(folder.path("autograded", record).parent, ignore_errors=True)
        text = f"<h1>No mark yet</h1><p>{html.escape(result.note)}</p>"
        head = '<!doctype html><html lang="en"><meta charset="utf-8"><title>No mark yet</title>'
        write_whole(page, (head + text).encode())
    else:
        with contextlib.chdir(folder.root):
            converter = _feedback_converter(folder.root, folder.db_url)
            converter.convert(folder.path("autograded", record), record.student)
        write_whole(page, _clarified(page.read_text(encoding="utf-8"), result).encode())
    record.feedback = result.stamp
    folder.save(record)


def _clarified(page: str, result: SubmissionResult) -> str:
    """nbgrader's page calls every exercise "Test cell", and shows an unmarked answer as 0."""
    page = re.sub(r'(<li><a href="#([\w-]+)">)Test cell', r"\1\2", page)
    if result.status == "awaiting_marks":
        warning = "<p><b>Not final:</b> written answers show 0 until they are marked.</p>"
        page = page.replace('<div id="toc">', f'{warning}<div id="toc">', 1)
    return page


@cache
def _feedback_converter(root: Path, db_url: str) -> Converter:
    # Feedback is read on students' machines: its one script from outside is MathJax.
    config = Config({"HTMLExporter": {"require_js_url": "", "jquery_url": ""}})
    return Converter(GenerateFeedback, config, root=str(root), db_url=db_url)
