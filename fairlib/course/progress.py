"""The learner's progress, kept in their own folder and nowhere else.

Each result is an empty file, `.fairlib/progress/<lesson>/<exercise>.<state>`, so that neither a
crash nor two open notebooks can damage what is already there.
"""

import contextlib
import html
from pathlib import Path
from typing import Any

from IPython.display import display

from fairlib.course.cards import Card
from fairlib.course.exercises import Judgement
from fairlib.course.folder import Course
from fairlib.course.saving import WHEN_SAVED

SIGNS = {"right": "✓", "wrong": "✗", "not tried": "○"}
_LEGEND = "✓ solved, ✗ tried but not solved, ○ not tried"
_RUN_ME = "Run this cell in the folder that `fairlib lab` made for you, and it appears here."


def record(folder: Path, lesson: str, exercise_id: str, judgement: Judgement) -> None:
    """Note a tried exercise, if `folder` lies in a learner's course folder that can be written."""
    store = _store(folder)
    if store and judgement.state != "not tried":
        with contextlib.suppress(OSError):
            (store / lesson).mkdir(parents=True, exist_ok=True)
            (store / lesson / f"{exercise_id}.{judgement.state}").touch()


def progress_of(folder: Path, course: Course) -> dict[str, dict[str, str]] | None:
    """Give each exercise's sign, by lesson and title. Once solved, an exercise stays solved."""
    store = _store(folder)
    if store is None:
        return None
    return {
        lesson: {e.title: _sign(store / lesson, name) for name, e in exercises.items()}
        for lesson in course.lessons()
        if (exercises := course.exercises(lesson))
    }


def show_progress() -> None:
    """Show which exercises are solved (✓), tried (✗) and not tried (○)."""
    progress, prompt = progress_of(Path.cwd(), Course.shipped()), Card("Your progress.", _RUN_ME)
    if progress is None:
        display(prompt)
        return
    saved = {"text/plain": repr(prompt), "text/html": prompt._repr_html_()}
    display(_table(progress), metadata={WHEN_SAVED: saved}, raw=True)


def _table(progress: dict[str, dict[str, str]]) -> dict[str, Any]:
    lines, rows = [_LEGEND], []
    for lesson, signs in progress.items():
        solved = f"{list(signs.values()).count(SIGNS['right'])} of {len(signs)} solved"
        exercises = [f"{sign} {title}" for title, sign in signs.items()]
        lines.append(f"{lesson}: {solved}: {', '.join(exercises)}")
        rows.append(
            f'<details><summary style="cursor:pointer"><b>{html.escape(lesson)}</b>: {solved} '
            f"&ensp;{' '.join(signs.values())}</summary>"
            f"<ul>{''.join(f'<li>{html.escape(line)}</li>' for line in exercises)}</ul></details>"
        )
    heading = f"<p>{_LEGEND}. Click a lesson to see its exercises.</p>"
    return {"text/plain": "\n".join(lines), "text/html": heading + "".join(rows)}


def _sign(marks: Path, exercise_id: str) -> str:
    reached = (sign for state, sign in SIGNS.items() if (marks / f"{exercise_id}.{state}").exists())
    return next(reached, SIGNS["not tried"])


def _store(folder: Path) -> Path | None:
    markers = (parent / ".fairlib" for parent in (folder, *folder.parents))
    return next((marker / "progress" for marker in markers if marker.is_dir()), None)
