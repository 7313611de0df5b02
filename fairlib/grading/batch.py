"""Grade a whole class: take in the download, grade what changed on every core, write reports."""

import contextlib
import json
import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import joblib
from nbgrader.converters import Autograde
from threadpoolctl import threadpool_limits
from tqdm import tqdm
from traitlets.config import Config

from fairlib.authoring.assignment import load_assignment
from fairlib.course.folder import Course
from fairlib.files import digest, write_whole
from fairlib.grading._nbgrader import gradebook
from fairlib.grading._nbgrader.converters import Converter, generate_handout
from fairlib.grading.extension import DEFAULT_TIMEOUT, configure
from fairlib.grading.intake.downloads import open_download
from fairlib.grading.intake.submissions import Intake
from fairlib.grading.records import GradingFolder, Record
from fairlib.grading.reports import writing
from fairlib.grading.reports.class_page import describe_tests
from fairlib.grading.reports.results import SubmissionResult, result_of
from fairlib.grading.run.sandbox import bubblewrap
from fairlib.grading.safe_text import one_line

_CONFIG = '''"""Written by `fairlib grade`, so that nbgrader's own commands work in this folder."""

from fairlib.grading.extension import configure

configure(get_config(), solutions={solutions!r}, timeout={timeout!r})
'''


@dataclass(frozen=True)
class Summary:
    """All the folder's results, how many were graded just now, and how many this download lacks."""

    results: list[SubmissionResult]
    graded_now: int
    from_earlier: int


def grade(
    submissions: Path,
    out: Path,
    solutions: Path | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    *,
    sandbox: bool = True,
    jobs: int | None = None,
) -> Summary:
    """Grade `submissions` into `out`. It is safe to interrupt, and to run again."""
    if not hasattr(os, "fork"):
        raise ValueError("Grading does not run on Windows itself: use WSL2, with bubblewrap in it.")
    if sandbox:
        bubblewrap.require_sandbox()
    folder, submissions = GradingFolder(out.resolve()), submissions.resolve()
    remembered = folder.state / "solutions"
    if solutions is None and remembered.exists():
        solutions = Path(remembered.read_text(encoding="utf-8"))
    course = Course.open(solutions)
    _refuse_unfit(folder, submissions, course)
    private = str(course.root) if solutions else ""
    settings = {"solutions": private, "timeout": timeout, "sandbox": sandbox}

    with open_download(submissions, course.lessons()) as students, _locked(folder):
        if solutions:
            write_whole(remembered, private.encode())
        write_whole(folder.root / "nbgrader_config.py", _CONFIG.format(**settings).encode())
        gradebook.create_gradebook(folder)
        folder.secret()
        (folder.root / "grades.csv").unlink(missing_ok=True)  # it is about to go stale
        intake = Intake(folder, course)
        intake.take(students)
        waiting = _prepare(folder, course, settings)
        try:
            _grade_all(folder, waiting, settings | {"hide": [str(submissions)]}, jobs)
        except BaseException:
            writing.write_grades(folder)
            raise
        rows = writing.write_reports(folder)
    return Summary(rows, len(waiting), len(rows) - len(intake.taken))


def _refuse_unfit(folder: GradingFolder, submissions: Path, course: Course) -> None:
    if not submissions.exists():
        raise ValueError(f"{submissions} does not exist")
    for other in (submissions, course.root):
        if folder.root.is_relative_to(other):
            raise ValueError(f"--out must lie outside {other}, which grading never changes")
    ours = ["source", "release", "submitted", "autograded", "feedback", "gradebook.db"]
    ours += ["grades.csv", "class.html", "nbgrader_config.py"]
    for path in (folder.root / name for name in ours):
        foreign = path.exists() and not folder.state.is_dir()
        if foreign or submissions.is_relative_to(path) or course.root.is_relative_to(path):
            raise ValueError(f"Grading would overwrite {path}: name another folder for --out")


@contextlib.contextmanager
def _locked(folder: GradingFolder) -> Iterator[None]:
    folder.state.mkdir(parents=True, exist_ok=True)
    with (folder.state / "lock").open("w") as lock:
        try:
            os.lockf(lock.fileno(), os.F_TLOCK, 0)
        except (BlockingIOError, PermissionError):
            raise ValueError(f"Another `fairlib grade` is at work in {folder.root}") from None
        yield


def _prepare(folder: GradingFolder, course: Course, settings: dict[str, Any]) -> list[Record]:
    """Register the lessons with nbgrader, and return the submissions that need grading."""
    # A new version of the checks' machinery may mark differently, as may a new lesson or timeout.
    sources = [*bubblewrap.PACKAGE.glob("course/*.py"), *bubblewrap.PACKAGE.glob("grading/**/*.py")]
    grader = digest([path.read_bytes() for path in sorted(sources)])
    bases, waiting = dict[str, str](), []
    for record in folder.records():
        if not folder.path("submitted", record).exists():
            continue
        if record.lesson not in course.lessons():
            record.problem = f"the course has no lesson {record.lesson}"
            folder.save(record)
            continue
        if record.lesson not in bases:
            assignment = load_assignment(course, record.lesson)
            bases[record.lesson] = digest([assignment.digest, settings["timeout"], grader])
        finished = folder.has_mark(record) and record.feedback
        if not finished or record.basis != bases[record.lesson]:
            record.graded, record.problem, record.basis = "", "", bases[record.lesson]
            folder.save(record)
            waiting.append(record)
    for lesson in sorted({record.lesson for record in waiting}):
        assignment = load_assignment(course, lesson)
        with gradebook.open_gradebook(folder.db_url) as book:
            gradebook.align_cells(book, assignment)
        with contextlib.chdir(folder.root):
            generate_handout(assignment, configure(Config()), folder.root, folder.db_url)
        write_whole(
            folder.state / "lessons" / lesson, json.dumps(describe_tests(assignment)).encode()
        )
    return waiting


def _grade_all(
    folder: GradingFolder, waiting: list[Record], settings: dict[str, Any], jobs: int | None
) -> None:
    if not waiting:
        return
    workers = min(jobs or joblib.cpu_count(), len(waiting))
    others = set(multiprocessing.active_children())
    # Forked workers start with nbgrader and the lessons already loaded.
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker) as pool:
        try:
            tasks = [pool.submit(_grade_one, folder, r, json.dumps(settings)) for r in waiting]
            for task in tqdm(as_completed(tasks), "Grading", len(tasks), unit=" notebooks"):
                task.result()
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def _start_worker() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    threadpool_limits(1)
    warnings.filterwarnings("ignore", module="nbgrader.api")  # on its use of SQLAlchemy


def _grade_one(folder: GradingFolder, record: Record, settings: str) -> None:
    os.chdir(folder.root)
    try:
        _autograder(folder, settings).convert(folder.path("submitted", record), record.student)
        record = folder.record(record.student, record.lesson)
        with gradebook.open_gradebook(folder.db_url) as book:
            result = result_of(folder, book, record)
        writing.write_feedback(folder, result)
    except Exception as error:  # whatever went wrong with this one, the class goes on
        record = folder.record(record.student, record.lesson)
        record.graded, record.problem = "", one_line(f"grading failed: {error}")[:500]
        folder.save(record)


@cache
def _autograder(folder: GradingFolder, settings: str) -> Converter:
    config = configure(Config(), **json.loads(settings))
    return Converter(Autograde, config, root=str(folder.root), db_url=folder.db_url)
