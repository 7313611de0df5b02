"""Start a private course from the shipped one."""

import shutil
from pathlib import Path

import nbformat

from fairlib.authoring.labels import OPEN_LESSON
from fairlib.course.folder import Course


def start_private_course(directory: Path, lessons: list[str]) -> None:
    """Copy shipped lessons and their checks to `directory`, set to take their checks from there."""
    shipped, private = Course.shipped(), Course(directory)
    for lesson in lessons:
        for path in (private.master(lesson).parent, private.checks(lesson)):
            if path.exists():
                raise ValueError(f"{path} already exists, and is never overwritten")
    for lesson in lessons:
        litter = shutil.ignore_patterns(".*", "__pycache__")
        shutil.copytree(shipped.master(lesson).parent, private.master(lesson).parent, ignore=litter)
        private.checks(lesson).parent.mkdir(exist_ok=True)
        shutil.copy(shipped.checks(lesson), private.checks(lesson))
        master = nbformat.read(shipped.master(lesson), as_version=4)
        for cell in master.cells:
            cell.source = OPEN_LESSON.sub(f'open_lesson("{lesson}", course="..")', cell.source)
        nbformat.write(master, private.master(lesson))
