"""The instructor's subcommands. Each imports what it needs, so that `--help` stays quick."""

import argparse
import gc
import math
import os
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairlib.grading.attempt_commands import add_attempt_commands
from fairlib.grading.export_command import add_export_command
from fairlib.grading.problem_set_commands import add_problem_set_commands

if TYPE_CHECKING:
    from fairlib.grading.reports.results import SubmissionResult

_OPTIONS: dict[str, dict[str, Any]] = {
    "--lessons": {"nargs": "+", "metavar": "LESSON", "help": "names or numbers (default: all)"},
    "--solutions": {"type": Path, "metavar": "DIR", "help": "a private course folder"},
}
_SOLUTIONS_OR_KEY = _OPTIONS["--solutions"] | {"help": "a private course, or a problem set's key"}


def add_commands(subparsers: Any) -> None:
    def command(name: str, run: Callable[..., int], summary: str, *options: str) -> Any:
        parser = subparsers.add_parser(name, help=summary, description=summary)
        parser.set_defaults(run=run)
        for option in options:
            parser.add_argument(option, **_OPTIONS[option])
        return parser.add_argument

    add = command("release", _release, "write handouts for a class", "--lessons", "--solutions")
    add("out", type=Path, metavar="OUT", help="the folder for the handouts")

    add = command("grade", _grade, "grade a class's notebooks")
    add("--solutions", **_SOLUTIONS_OR_KEY)
    add("submissions", type=Path, metavar="SUBMISSIONS", help="a platform's zip, or a folder")
    add("--out", type=Path, required=True, metavar="DIR", help="for marks and feedback")
    add("--timeout", type=_positive, metavar="SECONDS", help="for each cell (default: 30)")
    add("--jobs", type=_count, metavar="N", help="notebooks at a time (default: one a core)")
    add("--no-sandbox", action="store_true", help="run students' code with all your rights")

    add = command("mark", _mark, "mark written answers in nbgrader's formgrader")
    add("directory", type=Path, metavar="DIR", help="the --out of `fairlib grade`")
    add("--no-browser", action="store_true", help="only print the address")

    add_export_command(subparsers)
    add_attempt_commands(subparsers)
    add_problem_set_commands(command)

    add = command("private-course", _private, "copy lessons to change for credit", "--lessons")
    add("directory", type=Path, metavar="DIR", help="the private course folder")

    add = command("made-up-class", _demo_class, "make submissions to try grading on")
    add("--solutions", **_SOLUTIONS_OR_KEY)
    add("directory", type=Path, metavar="DIR", help="the folder for them")
    add("--lesson", help="its name or number (default: the only one, or else 03)")
    add("--students", type=_count, default=8, metavar="N", help="(default: %(default)s)")


def _positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("must be above 0")
    return float(text)


def _count(text: str) -> int:
    return math.ceil(_positive(text))


def _release(arguments: argparse.Namespace) -> int:
    from fairlib.authoring.release import release
    from fairlib.course.folder import Course, chosen_lessons

    course = Course.open(arguments.solutions)
    lessons = chosen_lessons(course.lessons(), arguments.lessons)
    for handout in release(course, lessons, arguments.out):
        print(f"Wrote {handout.notebook}")
        _print_list("Beside it", handout.files)
        _print_list("Left out, as no cell of the handout names them", handout.left_out)
    if not arguments.solutions:
        print(
            "The solutions of these lessons are public, so use them for practice. "
            "For credit, see `fairlib problem-set` and `fairlib private-course`."
        )
    return 0


def _grade(arguments: argparse.Namespace) -> int:
    from fairlib.grading.run.sandbox.launcher import fork_server

    if hasattr(os, "fork"):  # it loads its libraries while this process loads nbgrader
        fork_server(sandbox=not arguments.no_sandbox)
    # Imports make many objects and little garbage, so that frequent collections only slow them.
    gc.set_threshold(100_000)
    from fairlib.grading import batch

    summary = batch.grade(
        arguments.submissions,
        arguments.out,
        arguments.solutions,
        arguments.timeout or batch.DEFAULT_TIMEOUT,
        sandbox=not arguments.no_sandbox,
        jobs=arguments.jobs,
    )
    print(f"Ran {summary.graded_now} new or changed notebooks.")
    if summary.from_earlier:
        print(f"Kept {summary.from_earlier} earlier submissions that this download does not have.")
    _print_results(summary.results, arguments.out)
    if set_aside := [row.record for row in summary.results if row.record.set_aside]:
        _print_list("Later files set aside", [f"{r.name}: {r.set_aside}" for r in set_aside])
        print(f"To choose what counts, start with: fairlib attempts {arguments.out}")
    if summary.changes == []:
        print("No mark changed since the last run.")
    _print_list("Changed since the last run", summary.changes or [])
    return 0


def _mark(arguments: argparse.Namespace) -> int:
    from fairlib.grading import records
    from fairlib.grading._nbgrader import formgrader
    from fairlib.grading.reports import writing

    folder = records.GradingFolder.existing(arguments.directory)
    formgrader.serve(folder, browser=not arguments.no_browser)
    print("Putting your marks into the feedback pages.", flush=True)
    _print_results(writing.refresh_reports(folder), arguments.directory)
    return 0


def _private(arguments: argparse.Namespace) -> int:
    from fairlib.authoring.private_course import start_private_course
    from fairlib.course.folder import Course, chosen_lessons

    lessons = chosen_lessons(Course.shipped().lessons(), arguments.lessons)
    start_private_course(arguments.directory, lessons)
    print(f"Copied {', '.join(lessons)} to {arguments.directory}.")
    print("Their answers are public until you change or replace the exercises.")
    return 0


def _demo_class(arguments: argparse.Namespace) -> int:
    from fairlib.authoring.problem_sets.key import open_solutions
    from fairlib.course.folder import chosen_lessons
    from fairlib.grading import demo_class

    course = open_solutions(arguments.solutions)
    known = course.lessons()
    (lesson,) = chosen_lessons(known, [arguments.lesson or (known[0] if len(known) == 1 else "03")])
    download, gradebook = demo_class.write_class(
        course, lesson, arguments.directory, arguments.students
    )
    print(f"Wrote {download} and {gradebook}, whose column is {demo_class.COLUMN}.")
    return 0


def _print_results(results: Sequence["SubmissionResult"], directory: Path) -> None:
    counts = Counter(result.status for result in results)
    print(
        f"{counts['graded']} graded, {counts['awaiting_marks']} awaiting marks, "
        f"{counts['needs_review']} to review."
    )
    review = [f"{r.record.name}: {r.note}" for r in results if r.status == "needs_review"]
    _print_list("To review", review)
    print(f"See grades.csv, class.html and feedback/ in {directory}")
    edited = [path.name for path in sorted(directory.glob("grades-edited-*.csv"))]
    _print_list("Your edits of grades.csv change no mark, and are kept in", edited)
    if counts["awaiting_marks"]:
        print(f"Mark the written answers with: fairlib mark {directory}")


def _print_list(heading: str, lines: Sequence[str]) -> None:
    from fairlib.grading.safe_text import one_line

    if lines:
        print(f"{heading}:", *(f"  {one_line(line)}" for line in lines), sep="\n")
