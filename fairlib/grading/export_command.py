"""`fairlib export`. It imports what it needs when it runs, so that `--help` stays quick."""

import argparse
from pathlib import Path
from typing import Any


def add_export_command(subparsers: Any) -> None:
    summary = "fill marks into a Canvas or Moodle CSV"
    parser = subparsers.add_parser("export", help=summary, description=summary)
    parser.set_defaults(run=_export)
    add = parser.add_argument
    add("directory", type=Path, metavar="DIR", help="the --out of `fairlib grade`")
    add("gradebook", type=Path, metavar="GRADEBOOK", help="the CSV that the platform exported")
    add("--column", required=True, help="the column to fill")
    add("--lessons", nargs="+", metavar="LESSON", help="names or numbers (default: the only one)")
    add("--points", type=float, help="what the column is out of (default: as the file says)")
    add("--out", type=Path, metavar="FILE", help="(default: GRADEBOOK-filled.csv)")


def _export(arguments: argparse.Namespace) -> int:
    from fairlib.course.folder import chosen_lessons
    from fairlib.grading import records
    from fairlib.grading.intake import platform_sheet
    from fairlib.grading.reports import export, writing
    from fairlib.grading.safe_text import one_line

    source = arguments.gradebook
    out = arguments.out or source.with_name(f"{source.stem}-filled.csv")
    if out.exists() and out.samefile(source):
        raise ValueError("--out must not be the platform's own file, which is kept as it is")
    if arguments.points is not None and not 0 < arguments.points < float("inf"):
        raise ValueError("--points must be above 0")
    sheet = platform_sheet.PlatformSheet(source, arguments.column)
    results = writing.write_reports(records.GradingFolder.existing(arguments.directory))
    known = sorted({result.record.lesson for result in results} - {records.UNKNOWN_LESSON})
    if len(known) != 1 and not arguments.lessons:
        raise ValueError(f"Say with --lessons which count for this column: {', '.join(known)}")
    lessons = chosen_lessons(known, arguments.lessons)
    filled = export.fill_marks(sheet, results, lessons, arguments.points)
    out.write_bytes(sheet.to_bytes())
    print(f"Filled {len(filled.marked)} of {len(sheet.students)} marks into {out}")
    for heading, lines in {
        "Unfinished": filled.unfinished,
        "Did not submit": filled.absent,
        "Unmatched: submitted, but not found once in the file": filled.unmatched,
    }.items():
        if lines:
            print(f"{heading}:", *(f"  {one_line(line)}" for line in lines), sep="\n")
    return 0
