"""Canvas: `{name}[_LATE]_{user id}_{upload id}_{file}`, and the gradebook's CSV export."""

import re
from collections.abc import Sequence
from dataclasses import replace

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
from fairlib.grading.intake.table import Line, fold, parse_id

NAME = "Canvas"

_ID = r"[1-9]\d{0,19}"
_REST = rf"(?:(?P<entry>text|link)\.html|(?P<upload>{_ID})_(?P<file>.*[^/]))"
_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?(?P<name>anon_[A-Za-z0-9]{{5}})_{_REST}")
_USER = rf"(?P<late>_LATE|_late)?_(?P<id>{_ID})_{_REST}"
_NAMED = re.compile(rf"(?P<name>.+?){_USER}")
# Canvas takes `_15_` out of the middle of a name, but a group's name may still end in `_15`.
_NUMBERED = re.compile(rf"(?P<name>(?:(?!_LATE_|_\d+_).)+_\d+){_USER}")
_MOST_GROUPS = 999
_NAMES = ("student", "lastname", "firstname")
_IDS = ("id", "sis user id", "sis login id", "integration id")
_LOCKED = {"ex": "excused", "excused": "excused", "n/a": "not assigned, or still anonymous"}


def read_names(entries: Entries) -> dict[str, Label]:
    readings = {name: found for name in entries if (found := _readings(name))}
    uploads = [found[0].upload for found in readings.values() if len(found) == 1]
    low, high = min(filter(None, uploads), default=0), max(uploads, default=0)
    numbered: dict[str, set[str]] = {}
    for first, *others in readings.values():
        if others:
            numbered.setdefault(_name(first), set()).add(first.id)
    labels = {}
    for name, found in readings.items():
        # `team_15_123_4567_x` is user 123's upload, or user 15's upload of `4567_x`. The uploads
        # of one assignment have ids near each other, and numbered groups come in series.
        likely = [label for label in found if low / 2 <= label.upload <= high * 2] or found
        if len(likely) > 1 and len(numbered[_name(found[0])]) > 1:
            likely = likely[1:]
        labels[name] = likely[0] if len(likely) == 1 else replace(found[0], id="")
    return labels


def read_rows(grid: Grid) -> list[Row] | None:
    at = grid.place("id")
    # Some of Moodle's translations have a column "ID" as well, but not of bare numbers.
    if at is None or not any(parse_id(line[at]).isdecimal() for line in grid.lines):
        return None
    grid.refuse_identity(map(grid.place, (*_NAMES, *_IDS, "root account", "section")))
    points = _points(grid, at)
    ids = [place for place in map(grid.place, _IDS) if place is not None]
    rows = []
    for line in grid.lines:
        if fold(line[at]):
            name, mark = _sortable_name(grid, line), line[grid.column].strip()
            last, _, first = name.partition(",")
            keys = {fold(name), *name_keys(first, last), *(parse_id(line[i]) for i in ids)}
            locked = _LOCKED.get(fold(mark), "")
            rows.append(
                Row(line, name, parse_id(line[at]), frozenset(keys), mark, points, locked=locked)
            )
    return rows


def match(labels: Sequence[Label], rows: Sequence[Row]) -> list[Match]:
    by_id = index_rows(rows, lambda row: [row.id])
    by_name = index_rows(rows, lambda row: [_letters(row.name)])

    def one(label: Label) -> Match:
        if _ANONYMOUS.fullmatch(f"{label.student}_text.html"):
            return Match(remark="anonymous: post the grades, then download and grade once more")
        name, _, number = label.student.rpartition("_")
        found = by_id.get(number, [])
        if [_letters(row.name) for row in found] == [_letters(name)]:
            return Match(found)
        if not label.id:
            # The number is not that of a user with this name, so it may be the group's own.
            readings = _readings(label.path.partition("/")[0])
            if len(readings) < 2 or int(number) > _MOST_GROUPS or _letters(name) in by_name:
                return Match(remark="the file's name does not show which number is the user's id")
            number = readings[1].id
            found = by_id.get(number, [])
        if found and _letters(name) in by_name:
            return Match(remark="the id is one student's, and the name another's")
        return only_row(found, f"the id {number}", "by id alone: a group, or a changed name")

    return [one(label) for label in labels]


def _readings(name: str) -> list[Label]:
    """Every way in which Canvas could have come to write `name`."""
    if anonymous := _ANONYMOUS.fullmatch(name):
        return [_label(anonymous, anonymous["name"], "")]
    found = [each for each in (_NAMED.fullmatch(name), _NUMBERED.fullmatch(name)) if each]
    found = [each for each in found if each["entry"] or each["late"]] or found
    labels = (_label(each, f"{each['name']}_{each['id']}", each["id"]) for each in found)
    return list(dict.fromkeys(labels))


def _label(found: re.Match[str], student: str, user: str) -> Label:
    return Label(
        student,
        found["file"] or f"{found['entry']}.html",
        NAME,
        id=user,
        id_lasts=True,
        trace=f"Canvas upload {found['upload']}" if found["upload"] else "",
        upload=int(found["upload"] or 0),
        late=bool(found["late"]),
    )


def _name(label: Label) -> str:
    return label.student.rpartition("_")[0]


def _letters(name: str) -> str:
    """What is left of a name in a download."""
    return re.sub(r"[\W_]", "", fold(name))


def _sortable_name(grid: Grid, line: Line) -> str:
    places = [place for place in map(grid.place, _NAMES) if place is not None] or [0]
    return ", ".join(line[place].strip() for place in places)


def _points(grid: Grid, id_place: int) -> str:
    """The lines without an id are Canvas's own: one for hidden columns, one for the points."""
    own = [line for line in grid.lines if not fold(line[id_place])]
    named = [line for line in own if "points possible" in map(fold, line.cells)]
    cells = [line[grid.column] for line in named or [a for a in grid.lines[:2] if a in own]]
    if any(re.fullmatch(r"\(\D+\)", fold(cell)) for cell in cells):  # in any language
        raise ValueError("That column is read only: Canvas would ignore the marks")
    return next((cell for cell in cells if re.search(r"\d", cell)), "")
