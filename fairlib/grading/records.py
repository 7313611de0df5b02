"""The grading folder, and what it remembers of each submission beside nbgrader's gradebook."""

import json
import secrets
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sqlalchemy import URL

from fairlib.files import digest, write_whole

UNKNOWN_LESSON = "unrecognised"


@dataclass
class Record:
    """One student's submission of one lesson."""

    student: str  # the id in the gradebook and in paths
    lesson: str
    name: str = ""  # as the download spells it
    platform_id: str = ""
    origin: str = ""  # the file in the download
    remarks: list[str] = field(default_factory=list)  # on the files that were handed in
    platform: str = ""  # whose download it came in; empty for a plain folder
    late: bool = False  # as far as the download says
    attachments: list[str] = field(default_factory=list)  # names of the other files handed in
    likeness: str = ""  # what the answers share with the public solutions, or with a classmate's
    problem: str = ""  # why there is no mark
    graded: str = ""  # a digest of the submitted files, once they are graded
    basis: str = ""  # a digest of the lesson and the settings that they were graded with
    notes: list[str] = field(default_factory=list)  # on the notebook and its run
    verdicts: dict[str, list[str]] = field(default_factory=dict)  # id: [state, misconception]
    answers: dict[str, str] = field(default_factory=dict)  # id: digest of what a mark was given for
    feedback: str = ""  # a digest of the marks that the feedback page shows


@dataclass(frozen=True)
class GradingFolder:
    """An nbgrader course directory. Our own files are under `.grading`."""

    root: Path

    @classmethod
    def existing(cls, directory: Path) -> "GradingFolder":
        folder = cls(directory.resolve())
        if not (folder.root / "gradebook.db").is_file() or not folder.state.is_dir():
            raise ValueError(f"{directory} holds no marks: name the --out of `fairlib grade`")
        return folder

    @property
    def state(self) -> Path:
        return self.root / ".grading"

    @property
    def db_url(self) -> str:
        database = str(self.root / "gradebook.db")
        return URL.create("sqlite", database=database, query={"timeout": "120"}).render_as_string()

    def path(self, step: str, record: Record, suffix: str = ".ipynb") -> Path:
        """A submission's file at one of nbgrader's steps: submitted, autograded or feedback."""
        return self.root / step / record.student / record.lesson / (record.lesson + suffix)

    def submitted_files(self, record: Record) -> dict[str, bytes]:
        notebook = self.path("submitted", record)
        paths = [notebook, *sorted(notebook.parent.glob("*.py"))]
        return {p.name: p.read_bytes() for p in paths if p.is_file() and not p.is_symlink()}

    def has_mark(self, record: Record) -> bool:
        """Whether the gradebook's mark belongs to the files that are submitted now."""
        finished = not record.problem and self.path("autograded", record).exists()
        return finished and record.graded == digest(self.submitted_files(record))

    def secret(self) -> str:
        """The secret behind the test inputs, drawn once so that a regrade marks alike."""
        path = self.state / "secret"
        if not path.exists():
            write_whole(path, secrets.token_hex().encode())
        return path.read_text()

    def record(self, student: str, lesson: str) -> Record:
        path = self._record_path(student, lesson)
        if path.exists():
            return Record(**json.loads(path.read_bytes()))
        return Record(student, lesson, name=student)

    def records(self) -> Iterator[Record]:
        for path in sorted(self.state.glob("records/*/*.json")):
            yield self.record(path.parent.name, path.stem)

    def save(self, record: Record) -> None:
        path = self._record_path(record.student, record.lesson)
        write_whole(path, json.dumps(asdict(record)).encode())

    def forget(self, student: str, lesson: str) -> None:
        self._record_path(student, lesson).unlink(missing_ok=True)

    def _record_path(self, student: str, lesson: str) -> Path:
        return self.state / "records" / student / f"{lesson}.json"
