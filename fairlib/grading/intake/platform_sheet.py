"""The sheet that a platform exported: its students' rows, and one column to fill."""

import re
from pathlib import Path

from fairlib.grading.intake.platforms import BY_SHEET
from fairlib.grading.intake.platforms.protocol import Grid, Row
from fairlib.grading.intake.table import SEPARATORS, Table, fold

_LINES_ABOVE_HEADER = 20
# What a platform adds to a title: "(55)", "(Real)" or "[Total Pts: 10 Score] |55".
_ADDED = re.compile(r" ?(\(\w+\)|(\[[^\[\]]*\])? ?\| ?\d+)$")


class PlatformSheet:
    def __init__(self, path: Path, column: str) -> None:
        self.table, at, self._column = _find_column(path, column)
        titles = [fold(cell) for cell in self.table.lines[at].cells]
        lines = []
        for line in self.table.lines[at + 1 :]:
            cells = [fold(cell) for cell in line.cells]
            if any(cells[len(titles) :]):
                raise ValueError(f"{path} has more cells than titles in: {line.text[:60].strip()}")
            if any(cells) and cells != titles:
                lines.append(line)
        grid = Grid(titles, lines, self._column)
        for self.platform in BY_SHEET:
            if (rows := self.platform.read_rows(grid)) is not None:
                break
        if not rows:
            raise ValueError(f"{path} lists no students")
        self.rows = rows

    def fill(self, row: Row, mark: float) -> None:
        """Write `mark` with the decimal sign that the sheet uses."""
        text = f"{mark:.2f}".rstrip("0").rstrip(".")
        comma = re.search(r",\d+$", row.points.strip()) or (
            self.table.separator == ";" and "." not in row.points
        )
        self.table.write_number(row.line, self._column, text.replace(".", ",") if comma else text)


def _find_column(path: Path, column: str) -> tuple[Table, int, int]:
    """Return the table as read with the separator that shows `column`, its line and its place."""
    widest: list[str] = []
    for separator in SEPARATORS:
        table = Table(path, separator)
        for at, line in enumerate(table.lines[:_LINES_ABOVE_HEADER]):
            titles = [fold(cell) for cell in line.cells]
            found = [i for i, title in enumerate(titles) if title == fold(column)]
            found = found or [i for i, t in enumerate(titles) if _ADDED.sub("", t) == fold(column)]
            if len(found) > 1:
                whole = ", ".join(repr(line[i]) for i in found)
                raise ValueError(f"{path} has {len(found)} columns called {column!r}: {whole}")
            if found and sum(map(bool, titles)) > 2:
                return table, at, found[0]
            widest = max(widest, line.cells, key=len)
    raise ValueError(f"{path} has no column {column!r}. It has: {', '.join(map(repr, widest))}")
