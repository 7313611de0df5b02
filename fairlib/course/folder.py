"""A course folder: master notebooks with their checks, hints and reference answers."""

import runpy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from fairlib.course.exercises import Exercise

_HERE = Path(__file__).parent


def shipped(tree: Literal["notebooks", "solutions"]) -> Path:
    """Locate a tree of the shipped course: inside a wheel, or at the top of a checkout."""
    packaged = _HERE / "shipped"
    return (packaged if packaged.is_dir() else _HERE.parents[1]) / tree


@dataclass(frozen=True)
class Course:
    """Masters at `masters/<lesson>/<lesson>.ipynb`, and checks at `checks/<lesson>.py`."""

    masters: Path
    checks: Path

    @classmethod
    def shipped(cls) -> "Course":
        return cls(shipped("solutions"), _HERE / "checks")

    @classmethod
    def private(cls, directory: Path | str) -> "Course":
        """Open an instructor's folder, which replaces the shipped course whole."""
        directory = Path(directory).resolve()
        course = cls(directory, directory / "checks")
        if not course.lessons():
            raise ValueError(f"{directory} holds no lesson: expected <lesson>/<lesson>.ipynb in it")
        return course

    def lessons(self) -> list[str]:
        folders = (path.name for path in self.masters.glob("*"))
        return sorted(name for name in folders if self.master(name).is_file())

    def master(self, lesson: str) -> Path:
        return self.masters / lesson / f"{lesson}.ipynb"

    def exercises(self, lesson: str) -> dict[str, Exercise]:
        """Return a lesson's exercises by id; none if the lesson has no checks file."""
        path = self.checks / f"{lesson}.py"
        return dict(_load_exercises(path, path.stat().st_mtime_ns)) if path.is_file() else {}


@cache
def _load_exercises(path: Path, modified: int) -> dict[str, Exercise]:
    # `modified` is part of the cache key, so that an author's edit shows at the next check.
    # The module name puts every reference answer under the ban on calling `fairlib.course`.
    namespace = runpy.run_path(str(path), run_name=f"fairlib.course.checks.{path.stem}")
    if "EXERCISES" not in namespace:
        raise ValueError(f"{path} defines no list named EXERCISES")
    exercises: dict[str, Exercise] = {}
    for exercise in namespace["EXERCISES"]:
        if exercise.id in exercises:
            raise ValueError(f"{path} has two exercises with the id {exercise.id!r}")
        exercises[exercise.id] = exercise
    return exercises
