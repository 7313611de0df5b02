"""`fairlib attempts` and `fairlib restore`. They import late, so that `--help` stays quick."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairlib.grading.safe_text import one_line

if TYPE_CHECKING:
    from fairlib.grading.batch import Summary
    from fairlib.grading.records import GradingFolder, Record


def add_attempt_commands(subparsers: Any) -> None:
    summary = "list the attempts that are kept"
    listing = subparsers.add_parser("attempts", help=summary, description=summary)
    listing.set_defaults(run=_attempts)
    summary = "grade another attempt, with the manual marks that it had"
    restoring = subparsers.add_parser("restore", help=summary, description=summary)
    restoring.set_defaults(run=_restore)
    for parser, students in ((listing, "?"), (restoring, None)):
        add = parser.add_argument
        add("directory", type=Path, metavar="DIR", help="the --out of `fairlib grade`")
        add("student", nargs=students, metavar="STUDENT", help="as in grades.csv, or a part of it")
        add("--lesson", help="its name or number, if the student has several")
    add("attempt", type=int, metavar="ATTEMPT", help="its number in `fairlib attempts`")
    add("--no-sandbox", action="store_true", help="run students' code with all your rights")


def _attempts(arguments: argparse.Namespace) -> int:
    from fairlib.grading.records import GradingFolder
    from fairlib.grading.reports.changes import take_stock

    folder = GradingFolder.existing(arguments.directory)
    with folder.locked():
        standing = take_stock(folder)
    for record in _chosen(folder, arguments):
        graded, _ = standing[record.student, record.lesson]
        print(one_line(f"{record.name} ({record.lesson})"))
        for number, attempt in enumerate(record.attempts, 1):
            outcome = attempt["outcome"] or "no mark"
            about = f"{attempt['kept']}  {attempt['download']['origin']}: {outcome}"
            print(one_line(f"  {'*' if number == graded else ' '} {number}  {about}"))
        if cause := record.set_aside or record.problem:
            print(f"    Note: {cause}")
    print("The attempt with * counts. To choose another: fairlib restore DIR STUDENT ATTEMPT")
    return 0


def _restore(arguments: argparse.Namespace) -> int:
    from fairlib.grading import batch
    from fairlib.grading.records import GradingFolder

    folder = GradingFolder.existing(arguments.directory)
    record = chosen_record(folder, arguments)
    summary = batch.restore(folder, record, arguments.attempt, sandbox=not arguments.no_sandbox)
    print(one_line(f"Attempt {arguments.attempt} of {record.name} counts."))
    print_changes(summary)
    return 0


def print_changes(summary: "Summary") -> None:
    for line in summary.changes or []:
        print(f"  {one_line(line)}")


def chosen_record(folder: "GradingFolder", arguments: argparse.Namespace) -> "Record":
    """The one submission that STUDENT and --lesson name."""
    record, *others = _chosen(folder, arguments)
    if others:
        found = ", ".join(f"{r.name} ({r.lesson})" for r in (record, *others[:9]))
        raise ValueError(one_line(f"Give the whole name, or --lesson, to choose among: {found}"))
    return record


def _chosen(folder: "GradingFolder", arguments: argparse.Namespace) -> list["Record"]:
    from fairlib.course.folder import chosen_lessons

    records, wanted = list(folder.records()), arguments.student or ""
    if arguments.lesson:
        (lesson,) = chosen_lessons(sorted({r.lesson for r in records}), [arguments.lesson])
        records = [record for record in records if record.lesson == lesson]
    found = [record for record in records if wanted in (record.name, record.student)]
    found = found or [record for record in records if wanted.casefold() in record.name.casefold()]
    if not found:
        raise ValueError(f"{arguments.directory} has no submission of {wanted or 'anyone'}")
    return found
