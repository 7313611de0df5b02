"""Fill final marks into a platform's own gradebook file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from fairlib.grading.intake.platform_sheet import PlatformSheet, Student, fold, parse_points
from fairlib.grading.records import UNKNOWN_LESSON
from fairlib.grading.reports.results import SubmissionResult


@dataclass
class Filled:
    """Who got a mark, and who did not."""

    marked: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)


def fill_marks(
    sheet: PlatformSheet,
    results: Sequence[SubmissionResult],
    lessons: Sequence[str],
    points: float | None,
) -> Filled:
    """Give each student whose `lessons` are all graded their share of the column's points."""
    filled = Filled()
    work: dict[int, list[SubmissionResult]] = {}
    for lesson in (*lessons, UNKNOWN_LESSON):
        handed_in = [result for result in results if result.record.lesson == lesson]
        for result, row in zip(handed_in, _match(sheet.students, handed_in), strict=True):
            if row is None:
                filled.unmatched.append(f"{result.record.name} ({lesson})")
            else:
                work.setdefault(row, []).append(result)
    for row, student in enumerate(sheet.students):
        own, name = work.get(row, []), student.name.strip()
        missing = set(lessons) - {result.record.lesson for result in own}
        causes = [f"{r.record.lesson} is {r.status}" for r in own if r.status != "graded"]
        causes += [f"{lesson} was not submitted" for lesson in sorted(missing)]
        if not own:
            filled.absent.append(name)
        elif causes:
            filled.unfinished.append(f"{name} ({'; '.join(causes)})")
        else:
            possible = sum(result.max_score or 0 for result in own)
            if not possible:
                raise ValueError(f"There are no points to earn in {', '.join(lessons)}")
            share = sum(result.score or 0 for result in own) / possible
            sheet.fill(student, share * (points or _column_points(student)))
            filled.marked.append(name)
    return filled


def _column_points(student: Student) -> float:
    points = parse_points(student.points)
    if not points:
        seen = f" (it has {student.points!r:.40})" if student.points.strip() else ""
        raise ValueError(f"The file does not say what the column is out of{seen}: give --points")
    return points


def _match(students: Sequence[Student], results: Sequence[SubmissionResult]) -> list[int | None]:
    """Return each submission's row. A match that is not the only one is no match."""
    by_id: dict[str, list[int]] = {}
    by_key: dict[str, list[int]] = {}
    for row, student in enumerate(students):
        by_id.setdefault(student.platform_id, []).append(row)
        for key in student.keys:
            by_key.setdefault(key, []).append(row)
    ids = [result.record.platform_id.lstrip("0") for result in results]
    # Moodle numbers its participants anew in every assignment: there, only names carry over.
    ids_apply = any(number and number in by_id for number in ids)
    found = []
    for result, number in zip(results, ids, strict=True):
        name = result.record.name
        if number and ids_apply:
            rows = by_id.get(number, [])
        else:
            rows = by_key.get(fold(name.rpartition("_")[0] if number else name), [])
            rows = rows or ([] if number else by_id.get(name, []))
        found.append(rows[0] if len(rows) == 1 else None)
    claims = Counter(found)
    return [row if claims[row] == 1 else None for row in found]
