"""Write the handouts that a class gets."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import nbformat

from fairlib.authoring.assignment import Assignment, load_assignment
from fairlib.authoring.editions import edition_in, editions_path, record_editions
from fairlib.authoring.learner_copy import generate_copy
from fairlib.authoring.lesson_files import files_with_solutions, needed_files
from fairlib.course.folder import Course, shipped
from fairlib.files import digest, read_files, write_whole


@dataclass(frozen=True)
class Released:
    """A handout's notebook, the files put beside it, and those that no cell of it names."""

    notebook: Path
    files: list[str]
    left_out: list[str]


def release(course: Course, lessons: list[str], out: Path) -> list[Released]:
    """Write `out`/<lesson>/ for each lesson, with hints on and worked solutions off."""
    refuse_inside(course, out)
    handouts = {lesson: _handout_files(course, lesson, out / lesson) for lesson in lessons}
    released = []
    for lesson, files in handouts.items():
        if course != Course.shipped():  # whose editions `make notebooks` records
            _record_edition(course, lesson, replaced=Course(out).master(lesson))
        for name, content in files.items():
            write_whole(out / lesson / name, content)
        notebook = course.master(lesson)
        left_out = read_files(notebook.parent).keys() - files.keys()
        beside = sorted(files.keys() - {notebook.name})
        released.append(Released(out / lesson / notebook.name, beside, sorted(left_out)))
    return released


def refuse_inside(course: Course, out: Path) -> None:
    for tree in (course.root, shipped("notebooks"), shipped("solutions")):
        if out.resolve().is_relative_to(tree.resolve()):
            raise ValueError(f"{out} lies inside the course: name another folder for the handouts")


def _record_edition(course: Course, lesson: str, replaced: Path) -> None:
    """Remember what the class gets, and what it may have got before, whatever is edited later."""
    editions = [*edition_in(replaced), load_assignment(course, lesson).edition]
    record_editions(editions_path(course, lesson), editions)


def _handout_files(course: Course, lesson: str, folder: Path) -> dict[str, bytes]:
    """Make all that goes into `folder`, or refuse if that would lose work or leak a solution."""
    assignment, name = load_assignment(course, lesson), course.master(lesson).name
    if (folder / name).exists() and not _is_unused_handout(folder / name):
        raise ValueError(
            f"{folder / name} may hold someone's work: move it, or name another folder"
        )
    notebook = _handout(assignment)
    needed = needed_files(assignment.files, (cell.source for cell in notebook.cells))
    files = {file: assignment.files[file] for file in needed}
    already_there = {file: text for file, text in read_files(folder).items() if file != name}
    leaks = files_with_solutions(already_there | files, lesson, assignment.master)
    if used := leaks & needed:
        raise ValueError(
            f"{lesson} uses {min(used)}, which holds a solution: take the solution out of it"
        )
    if leaks:
        raise ValueError(f"{folder / min(leaks)} holds a solution: move it out of the handouts")
    return files | {name: nbformat.writes(notebook).encode()}


def _handout(assignment: Assignment) -> nbformat.NotebookNode:
    with tempfile.TemporaryDirectory() as scratch:
        course = Course(Path(scratch, "source"))
        master = course.master(assignment.name)
        for name, content in assignment.files.items():  # nbgrader may read autotests.yml
            write_whole(master.parent / name, content)
        write_whole(master, nbformat.writes(assignment.master).encode())
        text = generate_copy(course, assignment.name)[master.name].decode()
    notebook = nbformat.reads(text, as_version=4)
    notebook.metadata.handout = _stamp(notebook)
    return notebook


def _stamp(notebook: nbformat.NotebookNode) -> str:
    return digest([cell.source for cell in notebook.cells])


def _is_unused_handout(path: Path) -> bool:
    notebook = nbformat.read(path, as_version=4)
    return notebook.metadata.get("handout") == _stamp(notebook)
