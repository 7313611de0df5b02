"""Blackboard: `{assignment}_{username}_attempt_{time}_{file}`, and the Grade Center's download."""

import os
import re
from collections.abc import Sequence

from fairlib.grading.intake.platforms.protocol import (
    Entries,
    Grid,
    Label,
    Match,
    Row,
    index_rows,
    name_keys,
    only_row,
)
from fairlib.grading.intake.table import fold, parse_id

NAME = "Blackboard"

_ENTRY = re.compile(
    r"(?P<stem>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+?)/?)",
)
_RECEIPT_USER = re.compile(r"\((?P<user>[^()]+)\)\s*$")  # "Name: Jane Doe (jdoe)"
_NOTHING_TYPED = ("There is no student submission text data", "There are no student comments")
_COLUMN = re.compile(r".*\[[^\[\]:]+: (?P<total>\D*)(?P<points>\d[\d.,]*) ?(?P<shown>[^\]]*)\].*")
_NOT_POINTS = ("percentage", "letter", "text", "complete/incomplete")
# Beside the status of a new attempt stands the mark of the one before, if there is any.
_STATUS = re.compile(r"(?:needs grading|needs marking|in progress) ?(?:\((?P<mark>.*)\))?")


def read_names(entries: Entries) -> dict[str, Label]:
    found = {name: entry for name in entries if (entry := _ENTRY.fullmatch(name))}
    receipts = {n: entries[n]().decode(errors="replace") for n in found if not found[n]["file"]}
    titles = _titles({found[name]["stem"]: text for name, text in receipts.items()})
    stems = {entry["stem"] for entry in found.values()}
    shared = os.path.commonprefix(list(stems)) if len(stems) > 1 else ""
    labels = {}
    for name, entry in found.items():
        user = _username(entry["stem"], titles, shared)
        labels[name] = Label(
            user or entry["stem"],
            entry["file"] or "submission.txt",
            NAME,
            id=user,
            id_lasts=True,
            attempt=entry["time"],
            paperwork=all(words in receipts.get(name, "") for words in _NOTHING_TYPED),
        )
    return labels


def read_rows(grid: Grid) -> list[Row] | None:
    numbered = any(re.search(r"\| ?\d+$", title) for title in grid.titles)
    if not numbered and not {"username", "last access"} <= set(grid.titles):
        return None
    # Where the titles are translated, they still come in this order.
    last, first, user = (
        usual if (place := grid.place(title)) is None else place
        for usual, title in enumerate(("last name", "first name", "username"))
    )
    number = grid.place("student id")
    grid.refuse_identity(
        [last, first, user, number, *map(grid.place, ("last access", "availability"))]
    )
    points, rows = _points(grid.titles[grid.column]), []
    for line in grid.lines:
        if username := fold(line[user]):
            keys = {parse_id(line[at]) for at in (user, number) if at is not None}
            keys |= name_keys(line[first], line[last])
            name, mark = f"{line[last].strip()}, {line[first].strip()}", line[grid.column].strip()
            if status := _STATUS.fullmatch(fold(mark)):
                mark = status["mark"] or ""
            locked = "exempt" if fold(mark) in ("exempt", "exempted", "ex") else ""
            rows.append(Row(line, name, username, frozenset(keys), mark, points, locked=locked))
    return rows


def match(labels: Sequence[Label], rows: Sequence[Row]) -> list[Match]:
    # A spreadsheet may have taken the leading zeros from a numeric username.
    by_username = index_rows(rows, lambda row: [parse_id(row.id)])
    return [
        only_row(by_username.get(parse_id(label.id), []), f"the username {label.id}")
        if label.id
        else Match(remark="without its .txt receipt, the file's name does not show the username")
        for label in labels
    ]


def _titles(receipts: dict[str, str]) -> set[str]:
    """The assignments' titles as file names spell them, each with its closing underscore."""
    titles = set()
    for stem, text in receipts.items():
        found = _RECEIPT_USER.search(text.partition("\n")[0])
        if found and stem.endswith(f"_{found['user']}"):
            titles.add(stem.removesuffix(found["user"]))
    return titles


def _username(stem: str, titles: set[str], shared: str) -> str:
    """A title and a username may both hold underscores, so the stem alone does not part them."""
    starts = [stem[: at + 1] for at, character in enumerate(stem) if character == "_"]
    fitting = [start for start in starts if start in titles]
    fitting = fitting or [start for start in starts if shared.startswith(start)][-1:] or starts
    return stem.removeprefix(fitting[0]) if len(fitting) == 1 else ""


def _points(title: str) -> str:
    """Read a title such as `homework [total pts: 1,000 score] |123`."""
    found = _COLUMN.fullmatch(title)
    if not found:
        return ""
    if found["total"]:  # "up to"
        raise ValueError("Blackboard calculates that column: name the assignment's own")
    if found["shown"] in _NOT_POINTS:
        raise ValueError(f"That column shows {found['shown']}: set its primary display to Score")
    return found["points"].replace(",", "") if "[total pts:" in title else found["points"]
