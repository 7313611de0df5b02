"""What plugs into nbgrader, so that its own commands grade this course rightly too."""

import atexit
import os
from functools import cache
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.plugins import ExportPlugin
from traitlets import Bool, Float, List, Unicode
from traitlets.config import Config

from fairlib.authoring.assignment import load_assignment
from fairlib.authoring.learner_copy import learner_copy_config
from fairlib.course.folder import Course
from fairlib.files import digest
from fairlib.grading._nbgrader.gradebook import open_gradebook, save_marks
from fairlib.grading.intake.notebook_files import bare_notebook
from fairlib.grading.records import GradingFolder
from fairlib.grading.reports.marked_notebook import marked_notebook
from fairlib.grading.reports.results import grades_csv, results
from fairlib.grading.run.marker import Marker
from fairlib.grading.run.rebuild import rebuild
from fairlib.grading.run.sandbox.session import ForkServer
from fairlib.grading.safe_text import one_line

DEFAULT_TIMEOUT = 30.0


def configure(config: Config, **settings: Any) -> Config:
    """Set nbgrader up for this course. `settings` are the options of `MarkSubmission`.

    Examples
    --------
    >>> configure(Config(), timeout=60).MarkSubmission.timeout
    60
    """
    config.merge(learner_copy_config(database=True))
    config.MarkSubmission.update(settings)
    # All is done in the first of the two passes, so no student's markup is ever written out.
    config.Autograde.sanitize_preprocessors = [MarkSubmission]
    config.Autograde.autograde_preprocessors = [preprocessors.AssignLatePenalties]
    config.Autograde.force = config.GenerateFeedback.force = True  # or a resubmission is skipped
    config.ExportApp.plugin_class = ExportResults
    return config


class MarkSubmission(preprocessors.NbGraderPreprocessor):
    """Rebuild a submission, run it in the sandbox, judge it outside, and save the marks."""

    solutions = Unicode("", help="A private course folder; else the shipped one.").tag(config=True)
    timeout = Float(DEFAULT_TIMEOUT, help="Seconds that one cell may take.").tag(config=True)
    sandbox = Bool(True, help="Whether students' code runs in bubblewrap.").tag(config=True)
    hide: List[str] = List(Unicode(), help="More paths to hide from students.").tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        about = resources["nbgrader"]
        folder = GradingFolder(Path.cwd())  # nbgrader works from the course's root
        record = folder.record(about["student"], about["assignment"])
        record.graded = record.problem = ""
        folder.save(record)

        course = Course.open(self.solutions)
        assignment = load_assignment(course, record.lesson)
        rebuilt = rebuild(bare_notebook(nb), assignment)
        submitted = folder.submitted_files(record)
        modules = {name: content for name, content in submitted.items() if name.endswith(".py")}
        secrets = (course.root, folder.root, *map(Path, self.hide))
        server = _fork_server(secrets, self.sandbox, os.getpid())
        found = Marker(
            rebuilt, modules | assignment.files, server, self.timeout, folder.secret()
        ).mark()

        record.notes = [*rebuilt.repairs, *found.notes]
        if inside := [test.id for test in found.marks if test.kernel_test]:
            record.notes.append(f"judged inside the kernel: {', '.join(inside)}")
        with open_gradebook(about["db_url"]) as book:
            save_marks(book, record, rebuilt, found.marks)
        record.notes = [one_line(note) for note in dict.fromkeys(record.notes)]
        record.verdicts = {
            test.id: [mark.judgement.state, mark.judgement.misconception or ""]
            for test, mark in found.marks.items()
        }
        record.graded, record.feedback = digest(submitted), ""
        folder.save(record)
        return marked_notebook(rebuilt, found, record.remarks + record.notes), resources


class ExportResults(ExportPlugin):
    """`nbgrader export` with a status for each mark, and no 0 for work that was not graded."""

    def export(self, gradebook: Any) -> None:
        rows = [
            result
            for result in results(GradingFolder(Path(self.parent.coursedir.root)), gradebook)
            if result.record.student in (self.student or [result.record.student])
            and result.record.lesson in (self.assignment or [result.record.lesson])
        ]
        Path(self.to or "grades.csv").write_bytes(grades_csv(rows))


@cache
def _fork_server(secrets: tuple[Path, ...], sandbox: bool, process: int) -> ForkServer:
    server = ForkServer(secrets, sandbox=sandbox)
    atexit.register(server.close)
    return server
