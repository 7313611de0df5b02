"""Enter a lesson and its submissions in a grading folder, as nbgrader's converters would."""

import copy
import logging
from pathlib import Path

import nbformat
from nbconvert.writers import FilesWriter
from nbgrader.api import Gradebook
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from fairlib.authoring.assignment import Assignment
from fairlib.files import write_whole

_QUIET = logging.getLogger(__name__)
_QUIET.addHandler(logging.NullHandler())
_QUIET.propagate = False


def generate_handout(assignment: Assignment, config: Config, root: Path, db_url: str = "") -> Path:
    """Write the master to `root`/source, and return the folder of its handout in `root`/release.

    These are the steps of `GenerateAssignment.start`, which cannot be used: it reads `root` as a
    glob pattern, so that a folder named "class [1]" is not found, and it hides errors in its log.
    """
    lesson, no_student = assignment.name, "."
    master = f"{root}/source/{no_student}/{lesson}/{lesson}.ipynb"
    for name, content in assignment.files.items():
        write_whole(Path(master).parent / name, content)
    write_whole(Path(master), nbformat.writes(assignment.master).encode())

    course = CourseDirectory(root=str(root), db_url=db_url)
    config = copy.deepcopy(config)  # a converter writes to its own
    converter = GenerateAssignment(coursedir=course, config=config, log=_QUIET, force=True)
    converter.writer = FilesWriter(parent=converter)
    converter.exporter = converter.exporter_class(parent=converter, config=converter.config)
    for preprocessor in converter.preprocessors:
        converter.exporter.register_preprocessor(preprocessor)
    converter.notebooks = [master]
    converter.init_destination(lesson, no_student)
    converter.init_assignment(lesson, no_student)
    converter.convert_single_notebook(master)
    return root / "release" / lesson


def add_submission(book: Gradebook, student: str, lesson: str) -> None:
    """Make the gradebook's entries that `nbgrader autograde` makes before it runs a notebook."""
    book.update_or_create_student(student)
    book.update_or_create_submission(lesson, student)
