"""Drive nbgrader's converters on one lesson or one submission at a time."""

import copy
import logging
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.writers import FilesWriter
from nbgrader.converters import BaseConverter, GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from fairlib.authoring.assignment import Assignment
from fairlib.files import write_whole

_QUIET = logging.getLogger(__name__)
_QUIET.addHandler(logging.NullHandler())
_QUIET.propagate = False


class Converter:
    """A converter that is set up once, takes no path for a pattern, and lets errors through."""

    def __init__(self, kind: type[BaseConverter], config: Config, **places: Any) -> None:
        config = copy.deepcopy(config)  # converters write to theirs
        converter = kind(coursedir=CourseDirectory(**places), config=config, log=_QUIET)
        converter.force = True
        converter.writer = FilesWriter(parent=converter)
        converter.exporter = converter.exporter_class(parent=converter, config=converter.config)
        for preprocessor in converter.preprocessors:
            converter.exporter.register_preprocessor(preprocessor)
        self._converter = converter

    def convert(self, notebook: Path | str, student: str = ".") -> None:
        converter, lesson = self._converter, Path(notebook).stem
        converter.notebooks = [str(notebook)]
        converter.init_destination(lesson, student)
        converter.init_assignment(lesson, student)
        converter.convert_single_notebook(str(notebook))


def generate_handout(assignment: Assignment, config: Config, root: Path, db_url: str = "") -> Path:
    """Write the master to `root`/source, and return the folder of its handout in `root`/release."""
    folder = root / "source" / assignment.name
    for name, content in assignment.files.items():
        write_whole(folder / name, content)
    write_whole(folder / f"{assignment.name}.ipynb", nbformat.writes(assignment.master).encode())
    converter = Converter(GenerateAssignment, config, root=str(root), db_url=db_url)
    converter.convert(
        f"{root}/source/./{assignment.name}/{assignment.name}.ipynb"
    )  # "." is the student
    return root / "release" / assignment.name
