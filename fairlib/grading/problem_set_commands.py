"""The commands of a problem set. They import late, so that `--help` stays quick."""

import argparse
from pathlib import Path
from typing import Any

from fairlib.grading.attempt_commands import chosen_record, print_changes
from fairlib.grading.safe_text import one_line


def add_problem_set_commands(command: Any) -> None:
    """`command` makes a subcommand, and returns the function that adds an argument to it."""
    summary = "write exercises in which each student has their own numbers"
    add = command("problem-set", _problem_set, summary, "--lessons", "--solutions")
    add("out", type=Path, metavar="OUT", help="a new folder, for handout/ and key/")
    add("--exercises", nargs="+", default=[], metavar="ID", help="these, whatever their kind")
    add("--stars", nargs="+", default=[], type=int, metavar="N", help="those with so many stars")
    kinds, also = ["functions", "fixed", "written"], "also kinds that are the same for everyone"
    add("--include", nargs="+", default=[], choices=kinds, help=also)
    add("--feedback", action="store_true", help="checks say what is right: for practice only")

    add = command("set-id", _set_id, "say which id a student's problem set is marked on")
    add("directory", type=Path, metavar="DIR", help="the --out of `fairlib grade`")
    add("student", metavar="STUDENT", help="as in grades.csv, or a part of it")
    add("id", metavar="ID", help="the right id, or the typed one to confirm it")
    add("--lesson", help="the problem set's name, if the student has several")
    add("--no-sandbox", action="store_true", help="run students' code with all your rights")

    summary = "put the worked solutions into the feedback pages"
    add = command("show-solutions", _show_solutions, summary)
    add("directory", type=Path, metavar="DIR", help="the --out of `fairlib grade`")
    add("--lessons", nargs="+", metavar="LESSON", help="names or numbers (default: the only one)")
    add("--hide", action="store_true", help="take them out again")


def _problem_set(arguments: argparse.Namespace) -> int:
    from fairlib.authoring.problem_sets.choosing import Wishes, choose
    from fairlib.authoring.problem_sets.notebooks import counted
    from fairlib.authoring.problem_sets.writing import write_problem_set
    from fairlib.course.folder import Course, chosen_lessons

    course, out = Course.open(arguments.solutions), arguments.out
    wishes = Wishes(arguments.exercises, arguments.stars, arguments.include)
    chosen, left_out = choose(course, chosen_lessons(course.lessons(), arguments.lessons), wishes)
    notebook = write_problem_set(course, chosen, out, feedback=arguments.feedback)
    print(f"Wrote {notebook}, for {counted(sum(each.points for each in chosen), 'point')}:")
    for number, each in enumerate(chosen, 1):
        alike = "" if each.kind == "drawn" else ", the same for everyone"
        print(f"  {number:2}. {each.id} ({each.lesson}, {counted(each.points, 'point')}{alike})")
    for reason, ids in left_out.items():
        print(f"{reason}:\n  {', '.join(ids)}")
    if arguments.feedback:
        print("The handout holds the checks and their answers, so use it for practice.")
    print(f"Hand out what is in {notebook.parent}. Keep {out / 'key'} private, and back it up.")
    print(f"Grade with: fairlib grade SUBMISSIONS --out {out / 'marks'} --solutions {out / 'key'}")
    return 0


def _set_id(arguments: argparse.Namespace) -> int:
    from fairlib.grading import batch
    from fairlib.grading.records import GradingFolder

    folder = GradingFolder.existing(arguments.directory)
    record = chosen_record(folder, arguments)
    summary = batch.set_id(folder, record, arguments.id, sandbox=not arguments.no_sandbox)
    print(one_line(f'{record.name} is marked on the numbers of "{arguments.id}".'))
    print_changes(summary)
    return 0


def _show_solutions(arguments: argparse.Namespace) -> int:
    from fairlib.course.folder import chosen_lessons
    from fairlib.grading.records import UNKNOWN_LESSON, GradingFolder
    from fairlib.grading.reports.writing import refresh_reports

    folder = GradingFolder.existing(arguments.directory)
    known = sorted({record.lesson for record in folder.records()} - {UNKNOWN_LESSON})
    if len(known) != 1 and not arguments.lessons:  # one of them may not be due yet
        raise ValueError(f"Say with --lessons whose solutions are meant: {', '.join(known)}")
    lessons = chosen_lessons(known, arguments.lessons)
    for lesson in lessons:
        folder.show_solutions(lesson, not arguments.hide)
    refresh_reports(folder)
    show = "leave out" if arguments.hide else "show"
    print(f"The pages of {', '.join(lessons)} in {folder.root / 'feedback'} {show} the solutions.")
    return 0
