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
from pathlib import Path

import joblib
from threadpoolctl import threadpool_limits
from tqdm import tqdm
from traitlets.config import Config

from fairlib.authoring.assignment import load_assignment
from fairlib.course.folder import Course
from fairlib.files import digest, write_whole
from fairlib.grading._nbgrader import gradebook
from fairlib.grading._nbgrader.converters import add_submission, generate_handout
from fairlib.grading.extension import configure
from fairlib.grading.intake.downloads import open_download
from fairlib.grading.intake.submissions import Intake
from fairlib.grading.records import GradingFolder, Record
from fairlib.grading.reports import writing
from fairlib.grading.reports.class_page import describe_tests
from fairlib.grading.reports.results import SubmissionResult, result_of
from fairlib.grading.run.sandbox import bubblewrap
from fairlib.grading.run.sandbox.launcher import fork_server
from fairlib.grading.safe_text import one_line
from fairlib.grading.submission import DEFAULT_TIMEOUT, Grader

_CONFIG = '''"""Written by `fairlib grade`, so that nbgrader's own commands work in this folder."""

from fairlib.grading.extension import configure

configure(get_config(), solutions={solutions!r}, timeout={timeout!r})
'''

_grader: Grader  # set in each worker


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

    with open_download(submissions, course.lessons()) as students, _locked(folder):
        if solutions:
            write_whole(remembered, private.encode())
        # Only now does the grading folder exist, and the sandbox can hide only what exists.
        server = fork_server((course.root, folder.root, submissions), sandbox=sandbox)
        config = _CONFIG.format(solutions=private, timeout=timeout)
        write_whole(folder.root / "nbgrader_config.py", config.encode())
        gradebook.create_gradebook(folder)
        folder.secret()
        (folder.root / "grades.csv").unlink(missing_ok=True)  # it is about to go stale
        intake = Intake(folder, course)
        intake.take(students)
        waiting = _prepare(folder, course, timeout)
        try:
            _grade_all(Grader(folder, course, server, timeout, folder.db_url), waiting, jobs)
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


def _prepare(folder: GradingFolder, course: Course, timeout: float) -> list[Record]:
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
            bases[record.lesson] = digest([assignment.digest, timeout, grader])
        finished = folder.has_mark(record) and record.feedback
        basis = digest([bases[record.lesson], record.attachments])  # one may hold a written answer
        if not finished or record.basis != basis:
            record.graded, record.problem, record.basis = "", "", basis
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


def _grade_all(grader: Grader, waiting: list[Record], jobs: int | None) -> None:
    if not waiting:
        return
    workers = min(jobs or joblib.cpu_count(), len(waiting))
    others = set(multiprocessing.active_children())
    grader.server.wait_until_ready()
    # Forked workers start with nbgrader and the lessons loaded, and share the one fork server.
    forking = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(workers, forking, _start_worker, (grader,)) as pool:
        try:
            tasks = [pool.submit(_grade_one, record) for record in waiting]
            for task in tqdm(as_completed(tasks), "Grading", len(tasks), unit=" notebooks"):
                task.result()
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def _start_worker(grader: Grader) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _grader  # a task's arguments are pickled, which the server's socket cannot be
    _grader = grader
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    threadpool_limits(1)
    warnings.filterwarnings("ignore", module="nbgrader.api")  # on its use of SQLAlchemy


def _grade_one(record: Record) -> None:
    folder = _grader.folder
    try:
        with gradebook.open_gradebook(folder.db_url) as book:
            add_submission(book, record.student, record.lesson)
        marked = _grader.grade(record, json.loads(folder.path("submitted", record).read_bytes()))
        write_whole(folder.path("autograded", record), json.dumps(marked, indent=1).encode())
        with gradebook.open_gradebook(folder.db_url) as book:
            result = result_of(folder, book, record)
        writing.write_feedback(folder, result)
    except Exception as error:  # whatever went wrong with this one, the class goes on
        record = folder.record(record.student, record.lesson)
        record.graded, record.problem = "", one_line(f"grading failed: {error}")[:500]
        folder.save(record)
