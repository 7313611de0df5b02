"""One page for the class: which exercises went badly, and what the students got wrong."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from fairlib.authoring.assignment import Assignment
from fairlib.course.exercises import Exercise, Function, Values
from fairlib.grading.reports.results import SubmissionResult
from fairlib.grading.safe_text import inert_html

SHOWN_MISCONCEPTIONS = 3
_ANY_EXERCISE = {
    "other": "A wrong result that fits no known mistake.",
    "error": "The code raised an error.",
    "type": "The answer did not have the form asked for.",
    "banned-call": "It called something that the task rules out.",
    "stopped": "The code crashed or went over a limit.",
    "tampering": "The notebook interfered with the check.",
    "test-failed": "A test inside the kernel failed.",
}


def describe_tests(assignment: Assignment) -> dict[str, Any]:
    """What the page says of each test, in a form that outlasts the course folder."""
    return {
        test.id: {
            "title": test.title,
            "in_kernel": bool(test.kernel_test),
            "messages": _messages(test.exercise),
        }
        for test in assignment.with_role("test")
    }


def class_page(rows: Sequence[SubmissionResult], lessons: Mapping[str, Mapping[str, Any]]) -> str:
    tables = []
    for lesson, tests in sorted(lessons.items()):
        marked = [r for r in rows if r.record.lesson == lesson and r.status != "needs_review"]
        if marked:
            exercises = [_tally(name, test, marked) for name, test in tests.items()]
            exercises.sort(key=lambda exercise: exercise["right"])
            tables.append({"lesson": lesson, "marked": len(marked), "exercises": exercises})
    source = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    review = [row for row in rows if row.status == "needs_review"]
    return jinja2.Template(source, autoescape=True).render(tables=tables, review=review)


def _tally(
    name: str, test: Mapping[str, Any], marked: Sequence[SubmissionResult]
) -> dict[str, Any]:
    verdicts = [row.record.verdicts[name] for row in marked if name in row.record.verdicts]
    states = Counter(state for state, _ in verdicts)
    wrong = Counter(misconception for state, misconception in verdicts if state == "wrong")
    messages = _ANY_EXERCISE | test["messages"]
    commonest = [
        {"id": mistake, "count": count, "html": inert_html(messages.get(mistake, ""))}
        for mistake, count in wrong.most_common(SHOWN_MISCONCEPTIONS)
    ]
    return {**test, "right": states["right"], "blank": states["not tried"], "mistakes": commonest}


def _messages(exercise: Exercise | None) -> dict[str, str]:
    if isinstance(exercise, Values):
        return {m.id: m.message for answer in exercise.answers.values() for m in answer.mistakes}
    return {m.id: m.message for m in exercise.mistakes} if isinstance(exercise, Function) else {}
