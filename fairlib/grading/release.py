"""Write handouts, and start a private course from the shipped one."""

import shutil
import tempfile
from pathlib import Path

import nbformat

from fairlib.course.folder import Course, shipped
from fairlib.grading.converters import generate_handout
from fairlib.grading.learner_copy import learner_copy_config
from fairlib.grading.records import digest
from fairlib.grading.sheet import OPEN_LESSON, load_sheet


def release(course: Course, lessons: list[str], out: Path) -> list[Path]:
    """Write `out`/<lesson>/ for each lesson, with hints on and worked solutions off."""
    for tree in (course.masters, shipped("notebooks"), shipped("solutions")):
        if out.resolve().is_relative_to(tree.resolve()):
            raise ValueError(f"{out} lies inside the course: name another folder for the handouts")
    sheets = [load_sheet(course, lesson) for lesson in lessons]
    written = [out / lesson / f"{lesson}.ipynb" for lesson in lessons]
    for path in written:
        if path.exists() and not _is_unused_handout(path):
            raise ValueError(f"{path} may hold someone's work: move it, or name another folder")
    with tempfile.TemporaryDirectory() as scratch:
        for sheet in sheets:
            handout = generate_handout(sheet, learner_copy_config(), Path(scratch))
            shutil.copytree(handout, out / sheet.name, dirs_exist_ok=True)
    for path in written:
        notebook = nbformat.read(path, as_version=4)
        notebook.metadata.handout = _stamp(notebook)
        nbformat.write(notebook, path)
    return written


def start_private_course(directory: Path, lessons: list[str]) -> None:
    """Copy shipped lessons and their checks to `directory`, set to take their checks from there."""
    course = Course.shipped()
    for lesson in lessons:
        for path in (directory / lesson, directory / "checks" / f"{lesson}.py"):
            if path.exists():
                raise ValueError(f"{path} already exists, and is never overwritten")
    (directory / "checks").mkdir(parents=True, exist_ok=True)
    for lesson in lessons:
        litter = shutil.ignore_patterns(".*", "__pycache__")
        shutil.copytree(course.master(lesson).parent, directory / lesson, ignore=litter)
        shutil.copy(course.checks / f"{lesson}.py", directory / "checks")
        master = nbformat.read(course.master(lesson), as_version=4)
        for cell in master.cells:
            cell.source = OPEN_LESSON.sub(f'open_lesson("{lesson}", course="..")', cell.source)
        nbformat.write(master, directory / lesson / f"{lesson}.ipynb")


def _stamp(notebook: nbformat.NotebookNode) -> str:
    return digest([cell.source for cell in notebook.cells])


def _is_unused_handout(path: Path) -> bool:
    notebook = nbformat.read(path, as_version=4)
    return notebook.metadata.get("handout") == _stamp(notebook)
