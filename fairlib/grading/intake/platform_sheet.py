"""The gradebook CSV that Canvas or Moodle exported: its students, a column, and its points."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

MAX_BYTES = 50 * 10**6
_BYTE_ORDER_MARK = "\ufeff"
_PARTICIPANT = re.compile(r"[^\W\d][^\d@]*?(\d+)")  # "Participant 17", in any language
_CANVAS_KEYS = ("student", "id", "sis user id", "sis login id")


@dataclass(frozen=True)
class Student:
    """A student's row. `keys` are the names and addresses that it gives for them."""

    cells: list[str]
    name: str
    platform_id: str
    keys: frozenset[str]
    points: str


class PlatformSheet:
    """Holds every cell as it was read, so that only the marks differ when it is written."""

    def __init__(self, path: Path, column: str) -> None:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"{path} is larger than {MAX_BYTES // 10**6} MB")
        # Bytes that are not UTF-8 pass through unchanged.
        text = path.read_bytes().decode(errors="surrogateescape")
        if "\0" in text:
            raise ValueError(f"{path} is not a CSV file in UTF-8: save it as 'CSV UTF-8'")
        self._start = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        tables = {mark: _rows(path, text.removeprefix(self._start), mark) for mark in ",;\t|"}
        self._delimiter, at, self._column = _find_column(path, tables, column)
        self._rows = tables[self._delimiter]
        header = [fold(cell) for cell in self._rows[at]]
        body = [row for row in self._rows[at + 1 :] if any(map(fold, row))]
        if any(any(map(fold, row[len(header) :])) for row in body):
            raise ValueError(f"{path} has a row with more cells than its header")
        body = [row for row in body if [fold(cell) for cell in row] != header]
        # Some of Moodle's translations call the participant's column "ID" as well.
        ids = [fold(_cell(row, header.index("id"))) for row in body] if "id" in header else []
        canvas = ids and not any(map(_PARTICIPANT.fullmatch, ids))
        self.students = self._canvas(header, body) if canvas else self._moodle(header, body)
        if not self.students:
            raise ValueError(f"{path} lists no students")

    def fill(self, student: Student, mark: float) -> None:
        text = f"{mark:.2f}".rstrip("0").rstrip(".")
        comma = re.search(r",\d{1,2}$", student.points.strip()) or (
            self._delimiter == ";" and "." not in student.points
        )
        student.cells.extend([""] * (self._column + 1 - len(student.cells)))
        student.cells[self._column] = text.replace(".", ",") if comma else text

    def to_bytes(self) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self._delimiter, lineterminator=self._line_end)
        writer.writerows(self._rows)
        return (self._start + text.getvalue()).encode(errors="surrogateescape")

    def _canvas(self, header: list[str], body: list[list[str]]) -> list[Student]:
        """Rows without an ID are Canvas's own; the one with a number holds the points possible."""
        identity = [index for index, title in enumerate(header) if title in _CANVAS_KEYS]
        self._refuse_identity(identity)
        id_column = header.index("id")
        extra = [row for row in body if not fold(_cell(row, id_column))]
        extra = [row for row in extra if "points possible" in map(fold, row)] or [
            row for row in extra if body.index(row) < 2
        ]
        possible = [_cell(row, self._column) for row in extra]
        points = next((cell for cell in possible if re.search(r"\d", cell)), "")
        return [
            Student(
                row,
                _cell(row, identity[0]),
                re.sub(r"[.,]0+$", "", fold(row[id_column])).lstrip("'0"),
                _keys(*(_cell(row, index) for index in identity)),
                points,
            )
            for row in body
            if fold(_cell(row, id_column))
        ]

    def _moodle(self, header: list[str], body: list[list[str]]) -> list[Student]:
        """The headers are translated, so go by position: the maximum stands right of the grade."""
        first = next(index for index, title in enumerate(header) if title)
        place = {title: index for index, title in enumerate(header)}
        first = place.get("identifier", first)  # English titles hold even in a reordered file
        second = place.get("full name", first + 1)
        maximum = place.get("maximum grade", self._column + 1)
        self._refuse_identity([first, second])
        students = []
        for row in body:
            one, two = _cell(row, first), _cell(row, second)
            keys = _keys(f"{one} {two}", *row[first : min(self._column, first + 6)])
            if participant := _PARTICIPANT.fullmatch(fold(one)):
                points = _cell(row, maximum)
                students.append(Student(row, two, participant[1].lstrip("0"), keys, points))
            else:  # the export of a whole course has first and last names, and no maximum
                students.append(Student(row, f"{one} {two}", "", keys, ""))
        return [student for student in students if student.platform_id] or students

    def _refuse_identity(self, identity: list[int]) -> None:
        if self._column in identity:
            raise ValueError("That column says who the students are: name the one for the marks")


def fold(text: str) -> str:
    """Drop the differences of case, spacing and Unicode form that a reader does not see."""
    visible = re.sub("[\u200b\ufeff]", "", unicodedata.normalize("NFKC", text))
    return " ".join(visible.casefold().split())


def parse_points(text: str) -> float | None:
    """Read the points of a column, with a decimal point or comma; None if that is unclear.

    Examples
    --------
    >>> parse_points("12,50"), parse_points("1,000.00"), parse_points("1,000")
    (12.5, 1000.0, None)
    """
    found = re.fullmatch(r"(\d+|\d+(?:[., ]\d{3})+(?=[.,]))(?:[.,](\d{1,2}|\d{4,}))?", fold(text))
    return float(re.sub(r"\D", "", found[1]) + "." + (found[2] or "0")) if found else None


def _rows(path: Path, text: str, delimiter: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    except csv.Error as error:
        raise ValueError(f"{path} cannot be read as CSV: {error}") from None


def _find_column(
    path: Path, tables: dict[str, list[list[str]]], column: str
) -> tuple[str, int, int]:
    """Return the delimiter, row and place of the column. Canvas's "(id)" may be left off."""
    for delimiter, rows in tables.items():
        for at, row in enumerate(rows[:20]):
            titles = [fold(cell) for cell in row]
            short = [re.sub(r" \(\w+\)$", "", title) for title in titles]
            found = [i for i, title in enumerate(titles) if title == fold(column)]
            found = found or [i for i, title in enumerate(short) if title == fold(column)]
            if len(found) > 1:
                raise ValueError(f"{path} has {len(found)} columns called {column!r}")
            if found and sum(map(bool, titles)) > 2:
                return delimiter, at, found[0]
    header = max((row for rows in tables.values() for row in rows[:5]), key=len, default=[])
    raise ValueError(f"{path} has no column {column!r}. It has: {', '.join(map(repr, header))}")


def _cell(row: list[str], index: int) -> str:
    return row[index] if index < len(row) else ""


def _keys(*cells: str) -> frozenset[str]:
    return frozenset(filter(None, map(fold, cells)))
