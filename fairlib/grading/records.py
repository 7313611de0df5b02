"""The grading folder, and what it remembers of each submission beside nbgrader's gradebook."""

import contextlib
import json
import os
import re
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from sqlalchemy import URL

from fairlib.files import digest, write_whole

UNKNOWN_LESSON = "unrecognised"

# The fields of a record that describe one attempt's files, and so go with that attempt.
FROM_DOWNLOAD = ("name", "platform_id", "origin", "remarks", "platform", "late", "attachments")

_CONFIG = '''"""Written by `fairlib grade`, so that nbgrader's own commands work in this folder."""

from fairlib.grading.extension import configure

configure(get_config(), solutions={solutions!r}, timeout={timeout!r})
'''


class Attempt(TypedDict):
    """One version of a student's work. Attempts are numbered from 1, in the order they came."""

    fingerprint: str
    kept: str  # when it was first seen here
    outcome: str  # what it last came to
    download: dict[str, Any]  # the values of FROM_DOWNLOAD


class ManualMark(TypedDict, total=False):
    """What the instructor typed for one cell, and a digest of the answer that it was for."""

    answer: str
    score: float | None
    extra: float | None
    comment: str | None


def fingerprint(files: Mapping[str, bytes]) -> str:
    """A digest of the work in a submission: its cells' text and its modules, however stored."""
    work: dict[str, Any] = dict(files)
    for name in (name for name in files if name.endswith(".ipynb")):
        # nbgrader's own `collect` may have put anything there, which then counts as it is.
        with contextlib.suppress(ValueError, LookupError, TypeError):
            cells = json.loads(files[name])["cells"]
            work[name] = [(cell["cell_type"], "".join(cell["source"])) for cell in cells]
    return digest(sorted(work.items()))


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
    points: dict[str, float] = field(default_factory=dict)  # id: its worth in this edition
    feedback: str = ""  # a digest of the marks that the feedback page shows

    typed_id: str = ""  # in a problem set
    marked_id: str = ""  # the plain form of the id whose numbers it was marked on
    id_doubts: list[str] = field(default_factory=list)  # why that may not be the student's id
    fits_nothing: bool = False  # the only trace of answers worked out under another id
    named_ids: dict[str, str] = field(default_factory=dict)  # a typed id: the instructor's for it
    settled: list[str] = field(default_factory=list)  # fingerprints that an id was named for

    attempts: list[Attempt] = field(default_factory=list)
    set_aside: str = ""  # why what came last is not the attempt that is graded
    unread: str = ""  # why a later file could not be read, until a person has decided
    rejected: list[str] = field(default_factory=list)  # fingerprints and refusals, on restoring

    marked: str = ""  # the fingerprint of the attempt whose marks are in the gradebook
    answers: dict[str, str] = field(default_factory=dict)  # id: digest of that attempt's answer
    shelf: dict[str, dict[str, ManualMark]] = field(default_factory=dict)  # fingerprint: id: mark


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

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other commands from writing records meanwhile."""
        self.state.mkdir(parents=True, exist_ok=True)
        with (self.state / "lock").open("w") as lock:
            try:
                os.lockf(lock.fileno(), os.F_TLOCK, 0)
            except (BlockingIOError, PermissionError):
                raise ValueError(f"Another `fairlib grade` is at work in {self.root}") from None
            yield

    def editions_path(self, lesson: str) -> Path:
        """The record of the editions that a lesson had whenever it was graded here."""
        return self.state / "editions" / f"{lesson}.json"

    def shows_solutions(self, lesson: str) -> bool:
        """Whether the instructor has let the worked solutions into a lesson's feedback."""
        return (self.state / "solutions-shown" / lesson).exists()

    def show_solutions(self, lesson: str, shown: bool) -> None:
        path = self.state / "solutions-shown" / lesson
        if shown:
            write_whole(path, b"")
        else:
            path.unlink(missing_ok=True)

    def remember(self, private_course: Path | None, timeout: float) -> None:
        """Store a run's settings, for later runs and for nbgrader's own commands."""
        solutions = str(private_course or "")
        write_whole(self.state / "solutions", solutions.encode())
        config = _CONFIG.format(solutions=solutions, timeout=timeout)
        write_whole(self.root / "nbgrader_config.py", config.encode())

    def private_course(self) -> str:
        """The path of the course that the folder was last graded with; empty for the shipped."""
        path = self.state / "solutions"
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def timeout(self) -> float | None:
        """The limit for a cell that the folder was last graded with."""
        config = self.root / "nbgrader_config.py"
        found = config.exists() and re.search(rb"timeout=([\d.e+-]+)\)", config.read_bytes())
        return float(found[1]) if found else None

    def secret(self) -> str:
        """The secret behind the test inputs, drawn once so that a regrade marks alike."""
        path = self.state / "secret"
        if not path.exists():
            write_whole(path, secrets.token_hex().encode())
        return path.read_text()

    def record(self, student: str, lesson: str) -> Record:
        path = self._record_path(student, lesson)
        if not path.exists():
            return Record(student, lesson, name=student)
        try:
            stored = json.loads(path.read_bytes())
            record = Record(**stored)
        except (ValueError, TypeError) as error:
            raise ValueError(f"{path} is damaged, or from a later release: {error}") from error
        # The first format knew one attempt only, so marks are for the files that were graded.
        if "marked" not in stored and record.graded == digest(self.submitted_files(record)):
            record.marked = fingerprint(self.submitted_files(record))
        return record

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
