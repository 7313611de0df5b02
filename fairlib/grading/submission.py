"""Grade one submission. `fairlib grade` and `nbgrader autograde` both come through here."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from fairlib.authoring.assignment import load_assignment
from fairlib.authoring.editions import read_editions
from fairlib.authoring.problem_sets.key import Key
from fairlib.course.folder import Course
from fairlib.files import digest
from fairlib.grading._nbgrader.gradebook import open_gradebook, save_marks
from fairlib.grading.intake.notebook_files import bare_notebook
from fairlib.grading.records import GradingFolder, Record
from fairlib.grading.reports.marked_notebook import marked_notebook
from fairlib.grading.run import own_numbers
from fairlib.grading.run.handed_out import rebuild_as_handed_out
from fairlib.grading.run.marker import Marker
from fairlib.grading.run.sandbox.launcher import ForkServer
from fairlib.grading.run.written import places_to_look
from fairlib.grading.safe_text import one_line

DEFAULT_TIMEOUT = 30.0


@dataclass(frozen=True)
class Grader:
    """What all the submissions of one run are graded with."""

    folder: GradingFolder
    course: Course
    server: ForkServer
    timeout: float
    db_url: str

    def grade(self, record: Record, notebook: Any) -> NotebookNode:
        """Rebuild the notebook, run it, save the marks and the record, and return it as marked."""
        record.graded = record.problem = record.typed_id = record.marked_id = ""
        self.folder.save(record)

        notebook, key = bare_notebook(notebook), None
        if isinstance(self.course, Key):
            key = own_numbers.students_key(notebook, self.course, record.named_ids)
            record.typed_id = own_numbers.first_id(notebook)
            record.marked_id = key.draws.plain_id(key.student)
            rebuilt = own_numbers.rebuild_on_own_numbers(notebook, key, record.lesson)
        else:
            assignment = load_assignment(self.course, record.lesson)
            editions = read_editions(self.folder.editions_path(record.lesson))
            rebuilt = rebuild_as_handed_out(notebook, assignment, editions)
        submitted = self.folder.submitted_files(record)
        modules = {name: code for name, code in submitted.items() if Path(name).suffix == ".py"}
        files, secret = modules | rebuilt.assignment.files, self.folder.secret()
        found = Marker(rebuilt, files, self.server, self.timeout, secret).mark()
        if key:
            record.id_doubts = own_numbers.id_doubts(notebook, key, rebuilt, found)
            record.fits_nothing = own_numbers.fits_nothing(found)

        record.notes = [*rebuilt.repairs, *found.notes]
        written = rebuilt.assignment.with_role("written")
        blank = [slot.id for slot in written if rebuilt.cell_of(slot).untouched]
        if blank and (places := places_to_look(rebuilt, record.attachments)):
            record.notes.append(f"{', '.join(blank)}: blank, but see {', '.join(places[:5])}")
        if inside := [test.id for test in found.marks if test.kernel_test]:
            record.notes.append(f"judged inside the kernel: {', '.join(inside)}")
        with open_gradebook(self.db_url) as book:
            save_marks(book, self.folder, record, rebuilt, found.marks)
        record.notes = [one_line(note) for note in dict.fromkeys(record.notes)]
        record.verdicts = {
            test.id: [mark.judgement.state, mark.judgement.misconception or ""]
            for test, mark in found.marks.items()
        }
        record.graded, record.feedback = digest(submitted), ""
        self.folder.save(record)
        return marked_notebook(rebuilt, found, record.remarks + record.notes)
