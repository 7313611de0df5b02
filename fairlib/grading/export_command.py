"""`fairlib export`. It imports what it needs when it runs, so that `--help` stays quick."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairlib.files import digest, write_whole

if TYPE_CHECKING:
    from fairlib.grading.records import GradingFolder
    from fairlib.grading.reports.results import SubmissionResult


def add_export_command(subparsers: Any) -> None:
    summary = "fill marks into a sheet from Canvas, Moodle or Blackboard"
    parser = subparsers.add_parser("export", help=summary, description=summary)
    parser.set_defaults(run=_export)
    add = parser.add_argument
    add("directory", type=Path, metavar="DIR", help="the --out of `fairlib grade`")
    add("sheet", type=Path, metavar="SHEET", help="the file that the platform exported")
    add("--column", required=True, help="the column to fill")
    add("--lessons", nargs="+", metavar="LESSON", help="names or numbers (default: the only one)")
    add("--points", type=float, help="what the column is out of (default: as the file says)")
    add("--overwrite", action="store_true", help="replace different marks that the column holds")
    add("--owners", type=Path, metavar="FILE", help="a CSV: a submission, then whose it is")
    add("--out", type=Path, metavar="FILE", help="(default: SHEET-filled.csv)")


def _export(arguments: argparse.Namespace) -> int:
    from fairlib.course.folder import chosen_lessons
    from fairlib.grading import records
    from fairlib.grading.intake.platform_sheet import PlatformSheet
    from fairlib.grading.reports import matching
    from fairlib.grading.reports.export import Outcome, fill_marks
    from fairlib.grading.safe_text import one_line

    source = arguments.sheet
    out = arguments.out or source.with_stem(f"{source.stem}-filled")
    if arguments.points is not None and not 0 < arguments.points < math.inf:
        raise ValueError("--points must be above 0")
    sheet = PlatformSheet(source, arguments.column)
    if out.exists() and out.samefile(source):
        raise ValueError("--out must not be the platform's own file, which is kept as it is")
    owners = matching.read_owners(arguments.owners) if arguments.owners else {}
    folder = records.GradingFolder.existing(arguments.directory)
    results = _results(folder)
    known = sorted({result.record.lesson for result in results} - {records.UNKNOWN_LESSON})
    if len(known) != 1 and not arguments.lessons:
        raise ValueError(f"Say with --lessons which count for this column: {', '.join(known)}")
    lessons = chosen_lessons(known, arguments.lessons)
    report = fill_marks(
        sheet, results, lessons, arguments.points, overwrite=arguments.overwrite, owners=owners
    )
    _write_unless_edited(out, sheet.table.to_bytes(), folder)
    filled = len(report.pop(Outcome.FILLED)) + len(report[Outcome.REPLACED])
    print(f"Filled {filled} of {len(sheet.rows)} marks into {out}, for {sheet.platform.NAME}")
    for outcome, lines in report.items():
        if lines:
            print(f"{outcome.value}:", *(f"  {one_line(line)}" for line in lines), sep="\n")
    if report[Outcome.UNMATCHED] and not sheet.table.is_unicode:
        print(f"{source} is not in UTF-8, so names with accents differ: save it as 'CSV UTF-8'.")
    return 0


def _results(folder: "GradingFolder") -> list["SubmissionResult"]:
    from fairlib.grading.reports.saved_scores import load_scores

    with folder.locked():
        saved = load_scores(folder)
    if saved is not None:
        return saved
    from fairlib.grading.reports.writing import refresh_reports

    return refresh_reports(folder)


def _write_unless_edited(out: Path, content: bytes, folder: "GradingFolder") -> None:
    """An earlier export may be replaced, but not once the instructor has typed into it."""
    written = folder.state / "exports"
    there = out.read_bytes() if out.exists() else b""
    if there not in (b"", content) and not (written / digest(there)).exists():
        raise ValueError(
            f"{out} may hold your own edits, or another folder's marks, so it was left alone. "
            "To add to it, give it as the sheet. Otherwise delete it, or name another --out"
        )
    write_whole(written / digest(content), b"")
    write_whole(out, content)
