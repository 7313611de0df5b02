"""Write the handouts that a class gets."""

import tempfile
from pathlib import Path

import nbformat

from fairlib.authoring.assignment import Assignment, load_assignment
from fairlib.authoring.learner_copy import generate_copy
from fairlib.course.folder import Course, shipped
from fairlib.files import digest, write_whole


def release(course: Course, lessons: list[str], out: Path) -> list[Path]:
    """Write `out`/<lesson>/ for each lesson, with hints on and worked solutions off."""
    for tree in (course.root, shipped("notebooks"), shipped("solutions")):
        if out.resolve().is_relative_to(tree.resolve()):
            raise ValueError(f"{out} lies inside the course: name another folder for the handouts")
    assignments = [load_assignment(course, lesson) for lesson in lessons]
    written = [out / lesson / f"{lesson}.ipynb" for lesson in lessons]
    for path in written:
        if path.exists() and not _is_unused_handout(path):
            raise ValueError(f"{path} may hold someone's work: move it, or name another folder")
    for assignment, path in zip(assignments, written, strict=True):
        _write_handout(assignment, path)
    return written


def _write_handout(assignment: Assignment, path: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        course = Course(Path(scratch, "source"))
        master = course.master(assignment.name)
        for name, content in assignment.files.items():
            write_whole(master.parent / name, content)
        write_whole(master, nbformat.writes(assignment.master).encode())
        files = generate_copy(course, assignment.name)
    notebook = nbformat.reads(files[path.name].decode(), as_version=4)
    notebook.metadata.handout = _stamp(notebook)
    for name, content in (files | {path.name: nbformat.writes(notebook).encode()}).items():
        write_whole(path.parent / name, content)


def _stamp(notebook: nbformat.NotebookNode) -> str:
    return digest([cell.source for cell in notebook.cells])


def _is_unused_handout(path: Path) -> bool:
    notebook = nbformat.read(path, as_version=4)
    return notebook.metadata.get("handout") == _stamp(notebook)
