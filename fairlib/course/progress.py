"""The learner's progress, kept in their own folder and nowhere else.

Each result is an empty file, `.fairlib/progress/<lesson>/<exercise>.<state>`, so that neither a
crash nor two open notebooks can damage what is already there.
"""

from pathlib import Path

import pandas as pd
from IPython.display import display

from fairlib.course.cards import Card
from fairlib.course.exercises import Judgement
from fairlib.course.folder import Course


def record(folder: Path, lesson: str, exercise_id: str, judgement: Judgement) -> None:
    """Note a tried exercise, if `folder` lies in a learner's course folder."""
    store = _store(folder)
    if store and judgement.state != "not tried":
        (store / lesson).mkdir(parents=True, exist_ok=True)
        (store / lesson / f"{exercise_id}.{judgement.state}").touch()


def progress_table(folder: Path, course: Course) -> pd.DataFrame | None:
    """Count each lesson's exercises by state. Once solved, an exercise stays solved."""
    store = _store(folder)
    if store is None:
        return None
    rows = {}
    for lesson in course.lessons():
        marks = {path.name for path in (store / lesson).glob("*")}
        signs = [
            "✓" if f"{name}.right" in marks else "✗" if f"{name}.wrong" in marks else "○"
            for name in course.exercises(lesson)
        ]
        rows[lesson] = {
            "solved": f"{signs.count('✓')} of {len(signs)}",
            "exercises": " ".join(signs),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def show_progress() -> None:
    """Show which exercises are solved (✓), tried (✗) and not tried (○)."""
    table = progress_table(Path.cwd(), Course.shipped())
    note = "Run this cell in the folder that `fairlib lab` made for you, and it appears here."
    display(Card("Your progress.", note) if table is None else table)


def _store(folder: Path) -> Path | None:
    markers = (parent / ".fairlib" for parent in (folder, *folder.parents))
    return next((marker / "progress" for marker in markers if marker.is_dir()), None)
