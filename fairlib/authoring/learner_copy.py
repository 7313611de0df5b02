"""How nbgrader turns a master into a learner's copy that still reads well before it is run."""

import logging
import tempfile
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from fairlib.authoring.editions import mark_edition
from fairlib.authoring.labels import grade_id
from fairlib.course.answer_cells import SOLUTION_REGION, blank_answer
from fairlib.course.folder import Course
from fairlib.files import read_files

WRITTEN_STUB = "*Double-click here and write your answer.*"


class WriteGivens(preprocessors.NbGraderPreprocessor):
    """Write in the givens, from the checks of the course folder that the master lies in."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        folder = Path(resources["metadata"]["path"]).resolve()
        givens = Course(folder.parent).givens(folder.name)
        for cell in nb.cells:
            givens.into_cell(cell)
        return nb, resources


class MarkEdition(preprocessors.NbGraderPreprocessor):
    """Say in the copy which edition it is, so that it is graded on its own exercises."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        mark_edition(nb)
        return nb, resources


class BlankAnswers(preprocessors.ClearSolutions):
    """Leave `...` where nbgrader would raise NotImplementedError, so "Run All" gets through."""

    def preprocess_cell(
        self, cell: NotebookNode, resources: Any, cell_index: int
    ) -> tuple[NotebookNode, Any]:
        if cell.cell_type == "code" and grade_id(cell) and SOLUTION_REGION.search(cell.source):
            cell.source = blank_answer(cell.source)
            return cell, resources
        return super().preprocess_cell(cell, resources, cell_index)


class ClearAnswerOutputs(preprocessors.NbGraderPreprocessor):
    """Keep only the lesson's own outputs, and no cell's number, so that none looks as if it ran."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        # The fingerprint covers the solutions: a reworded one is no change to the learner's copy.
        nb.metadata.pop("fingerprint", None)
        for cell in (cell for cell in nb.cells if cell.cell_type == "code"):
            cell.outputs = [] if grade_id(cell) else cell.outputs
            for numbered in (cell, *cell.outputs):
                if "execution_count" in numbered:
                    numbered.execution_count = None
        return nb, resources


def learner_copy_config(*, database: bool = False) -> Config:
    """Return the settings under which nbgrader's GenerateAssignment writes learner's copies.

    Parameters
    ----------
    database : bool
        Whether to record the master's cells in the gradebook too, as grading needs.

    Examples
    --------
    >>> learner_copy_config().GenerateAssignment.no_database
    True
    """
    config = Config()
    config.GenerateAssignment.preprocessors = [
        WriteGivens,
        MarkEdition,
        preprocessors.IncludeHeaderFooter,
        preprocessors.InstantiateTests,
        preprocessors.LockCells,
        BlankAnswers,
        ClearAnswerOutputs,
        preprocessors.CheckCellMetadata,
        # The gradebook gets the cells with their hidden tests, the learner gets them without.
        preprocessors.ComputeChecksums,
        preprocessors.SaveCells,
        preprocessors.ClearHiddenTests,
        preprocessors.ClearMarkScheme,
        preprocessors.ComputeChecksums,
        preprocessors.CheckCellMetadata,
    ]
    config.GenerateAssignment.no_database = not database
    config.SaveCells.enabled = database
    config.ClearSolutions.text_stub = WRITTEN_STUB
    return config


def generate_copy(course: Course, lesson: str) -> dict[str, bytes]:
    """Have nbgrader make the learner's copy of a lesson's folder, and return its files."""
    config = learner_copy_config()
    # nbgrader empties the folder that it writes to, so it gets one that holds nothing.
    with tempfile.TemporaryDirectory() as scratch:
        config.CourseDirectory.root = str(course.root.parent)
        config.CourseDirectory.source_directory = course.root.name
        config.CourseDirectory.release_directory = scratch
        config.CourseDirectory.assignment_id = lesson
        converter = GenerateAssignment(coursedir=CourseDirectory(config=config), config=config)
        converter.log = logging.getLogger(__name__)
        converter.start()
        return read_files(Path(scratch, lesson))
