"""Copy each student's notebooks into the grading folder, or record why one cannot be graded."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from nbformat import NotebookNode

from fairlib.authoring.assignment import load_assignment
from fairlib.course.folder import Course
from fairlib.files import write_whole
from fairlib.grading.intake.downloads import Upload
from fairlib.grading.intake.notebook_files import Unreadable, read_notebook, recognise
from fairlib.grading.records import UNKNOWN_LESSON, GradingFolder, Record
from fairlib.grading.run.rebuild import rebuild
from fairlib.grading.safe_text import one_line, student_id

MAX_MODULE_BYTES = 10**6
_LARGE_FILE = 5 * 10**6


@dataclass
class Intake:
    """Takes in one download. `taken` is the (student, lesson) of each submission in it."""

    folder: GradingFolder
    course: Course
    taken: set[tuple[str, str]] = field(default_factory=set)

    def take(self, students: Mapping[str, list[Upload]]) -> None:
        earlier = list(self.folder.records())
        refused = {name: self._take_notebooks(uploads) for name, uploads in students.items()}
        # A download is mostly one assignment, so that is the lesson of a file that does not say.
        lessons = {lesson for _, lesson in self.taken} or {record.lesson for record in earlier}
        lessons.discard(UNKNOWN_LESSON)
        usual = lessons.pop() if len(lessons) == 1 else UNKNOWN_LESSON
        origins = {(record.student, record.origin): record.lesson for record in earlier}
        graded = set(self.taken)
        submitters = {student for student, _ in graded}
        for name, files in refused.items():
            student = student_id(name)
            self.folder.forget(student, UNKNOWN_LESSON)
            for upload, cause in files:
                if student in submitters and ".ipynb" not in upload.name.casefold():
                    continue  # data, a picture or a printout beside the notebook
                lesson = self._lesson_in(upload.path) or origins.get((student, upload.path), usual)
                lesson = usual if lesson == UNKNOWN_LESSON else lesson
                if (student, lesson) in graded:
                    record = self.folder.record(student, lesson)
                    record.remarks.append(one_line(f"{upload.name} {cause} and was left out"))
                    self.folder.save(record)
                else:
                    self._refuse(upload, lesson, f"{upload.name} {cause}")

    def _take_notebooks(self, uploads: list[Upload]) -> list[tuple[Upload, str]]:
        """Take in one student's lessons, and return the files that are none, with the cause."""
        found: dict[str, list[tuple[Upload, NotebookNode]]] = {}
        refused, modules = [], {}
        for upload in uploads:
            try:
                content = upload.read()
                if re.fullmatch(r"\w{1,60}\.py", upload.name) and len(content) < MAX_MODULE_BYTES:
                    modules[upload.name] = content
                notebook = read_notebook(content)
                found.setdefault(recognise(notebook, self.course), []).append((upload, notebook))
            except Unreadable as cause:
                refused.append((upload, str(cause)))
        for lesson, copies in found.items():
            candidates = self._latest(copies, lesson)
            upload, notebook = candidates[0]
            if len(candidates) > 1:
                names = " and ".join(upload.path for upload, _ in candidates)
                self._refuse(upload, lesson, f"{names} hold different answers: keep one")
                continue
            remarks = []
            if len(copies) > 1 or upload.name != f"{lesson}.ipynb":
                among = f", of {len(copies)} copies" if len(copies) > 1 else ""
                remarks.append(one_line(f"read from {upload.name}{among}"))
            if upload.size > _LARGE_FILE:
                remarks.append(f"the output stored in this {upload.size / 1e6:.0f} MB file was cut")
            files = {f"{lesson}.ipynb": json.dumps(notebook, indent=1).encode(), **modules}
            self._store(self._record(upload, lesson, remarks=remarks), files)
        return refused

    def _latest(
        self, copies: list[tuple[Upload, NotebookNode]], lesson: str
    ) -> list[tuple[Upload, NotebookNode]]:
        """Drop each copy that holds no work beyond another's, or that Canvas knows to be older."""
        if len(copies) == 1:
            return copies
        assignment, by_work = load_assignment(self.course, lesson), {}
        for upload, notebook in sorted(copies, key=lambda copy: copy[0].order):
            rows = rebuild(notebook, assignment).cells
            work = frozenset(row.source for row in rows if not row.untouched)
            by_work[work] = upload, notebook
        fullest = [copy for work, copy in by_work.items() if not any(work < w for w in by_work)]
        last = max(upload.order for upload, _ in fullest)
        return [copy for copy in fullest if copy[0].order == last]

    def _lesson_in(self, path: str) -> str | None:
        return max((name for name in self.course.lessons() if name in path), key=len, default=None)

    def _refuse(self, upload: Upload, lesson: str, problem: str) -> None:
        self._store(self._record(upload, lesson, problem=one_line(problem)), {})

    def _record(
        self, upload: Upload, lesson: str, remarks: list[str] | None = None, problem: str = ""
    ) -> Record:
        record = self.folder.record(student_id(upload.student), lesson)
        record.name, record.platform_id = upload.student, upload.platform_id
        record.origin, record.remarks, record.problem = upload.path, remarks or [], problem
        if problem:
            record.graded = ""
        return record

    def _store(self, record: Record, files: dict[str, bytes]) -> None:
        self.taken.add((record.student, record.lesson))
        place, old = (
            self.folder.path("submitted", record).parent,
            self.folder.submitted_files(record),
        )
        for name in old.keys() - files.keys():
            (place / name).unlink()
        for name, content in files.items():
            if old.get(name) != content:
                write_whole(place / name, content)
        self.folder.save(record)
