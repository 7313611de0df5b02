"""Keep all the work that a student ever handed in, and decide which attempt is graded."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from fairlib.files import read_files, write_whole
from fairlib.grading.records import FROM_DOWNLOAD, Attempt, GradingFolder, Record, fingerprint


def hand_in(
    folder: GradingFolder, arrived: Record, files: Mapping[str, bytes], *, blank: bool = False
) -> None:
    """Make `files` the graded attempt, unless that would cost the student work or undo a choice.

    `arrived` is the student's record with what the download says. Without files, its `problem`
    is why none could be read.
    """
    record = folder.record(arrived.student, arrived.lesson)
    graded = keep_submitted(folder, record)
    record.set_aside = record.unread = ""
    if not files and not graded:
        folder.save(arrived)
        return
    if not files:
        record.set_aside = f"attempt {graded} is graded, as {arrived.problem}"
        record.unread = "" if arrived.problem in record.rejected else arrived.problem
    else:
        number = _keep(folder, record, files, arrived)
        if number == graded or not graded:
            _put_in_place(folder, record, number)
        elif fingerprint(files) in record.rejected:
            record.set_aside = f"attempt {graded} was restored in place of attempt {number}"
        elif blank:
            record.set_aside = f"attempt {graded} is graded, as {arrived.origin} holds no answers"
        else:
            _put_in_place(folder, record, number)
    folder.save(record)


def restore(folder: GradingFolder, record: Record, number: int) -> None:
    """Make an attempt the graded one. What has come in so far will not replace it again."""
    keep_submitted(folder, record)
    if not 1 <= number <= len(record.attempts):
        kept = ", ".join(str(n + 1) for n in range(len(record.attempts))) or "none"
        raise ValueError(f"{record.name} has no attempt {number}. Those kept are: {kept}")
    seen = {*record.rejected, record.unread, *(a["fingerprint"] for a in record.attempts)}
    record.rejected = sorted(seen - {"", record.attempts[number - 1]["fingerprint"]})
    record.set_aside = record.unread = ""
    _put_in_place(folder, record, number)
    folder.save(record)


def keep_submitted(folder: GradingFolder, record: Record) -> int:
    """Keep the files in `submitted/`, whoever put them there. Return their number, or else 0."""
    if not folder.path("submitted", record).is_file():
        return 0
    files = folder.submitted_files(record)
    return _number(record, files) or _keep(folder, record, files, record)


def _number(record: Record, files: Mapping[str, bytes]) -> int:
    known, work = [attempt["fingerprint"] for attempt in record.attempts], fingerprint(files)
    return known.index(work) + 1 if work in known else 0


def _keep(
    folder: GradingFolder, record: Record, files: Mapping[str, bytes], arrived: Record
) -> int:
    """Add an attempt to `record`, or renew the one with the same work. Return its number."""
    if not _number(record, files):
        now = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
        record.attempts.append(
            Attempt(fingerprint=fingerprint(files), kept=now, outcome="", download={})
        )
    number = _number(record, files)
    _write_files(_place(folder, record, number), files)
    record.attempts[number - 1]["download"] = {key: getattr(arrived, key) for key in FROM_DOWNLOAD}
    return number


def _put_in_place(folder: GradingFolder, record: Record, number: int) -> None:
    files = read_files(_place(folder, record, number))
    if not files:
        raise ValueError(f"{_place(folder, record, number)} is gone")
    download = record.attempts[number - 1]["download"]
    if download["attachments"] != record.attachments:  # a written answer may be in one of them
        record.graded = ""
    for name, value in download.items():
        setattr(record, name, value)
    record.problem = ""
    folder.save(record)  # the list of attempts must be safe before their files are replaced
    submitted = folder.path("submitted", record).parent
    for name in folder.submitted_files(record).keys() - files.keys():
        (submitted / name).unlink()
    _write_files(submitted, files)


def _write_files(place: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        if not (place / name).is_file() or (place / name).read_bytes() != content:
            write_whole(place / name, content)


def _place(folder: GradingFolder, record: Record, number: int) -> Path:
    work = record.attempts[number - 1]["fingerprint"]
    return folder.state / "attempts" / record.student / record.lesson / work
