"""Have nbgrader generate a lesson's folder for the learner."""

import logging
import tempfile
from pathlib import Path

from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory

from fairlib.grading.learner_copy import learner_copy_config
from tools.project import Project


def files_in(folder: Path) -> dict[Path, bytes]:
    """Every file of a lesson's folder by its relative path, without Jupyter's and Python's own."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        path: (folder / path).read_bytes()
        for path in paths
        if not any(part.startswith((".", "__pycache__")) for part in path.parts)
    }


def generated_files(project: Project, lesson: str) -> dict[Path, bytes]:
    """What the learner's folder should hold. nbgrader empties its target, so it gets a spare."""
    config = learner_copy_config()
    with tempfile.TemporaryDirectory() as scratch:
        config.CourseDirectory.root = str(project.course.masters.parent)
        config.CourseDirectory.source_directory = project.course.masters.name
        config.CourseDirectory.release_directory = scratch
        config.CourseDirectory.assignment_id = lesson
        converter = GenerateAssignment(coursedir=CourseDirectory(config=config), config=config)
        converter.log = logging.getLogger(__name__)
        converter.start()
        return files_in(Path(scratch, lesson))


def write_copy(project: Project, lesson: str) -> bool:
    """Bring the learner's folder up to date, and return whether that changed it."""
    folder = project.copies / lesson
    old, new = files_in(folder), generated_files(project, lesson)
    for path in old.keys() - new.keys():
        (folder / path).unlink()
    for path, content in new.items():
        if old.get(path) != content:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
    return old != new
