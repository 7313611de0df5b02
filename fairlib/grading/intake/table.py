"""A CSV file in which single cells can be changed, while every other byte stays as it was."""

import csv
import io
import json
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

MAX_BYTES = 50 * 10**6
SEPARATORS = ",;\t|"


@dataclass(eq=False)
class Line:
    """One record of the file: its cells, and the text that they were read from."""

    cells: list[str]
    text: str

    def __getitem__(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


class Table:
    def __init__(self, path: Path, separator: str) -> None:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"{path} is larger than {MAX_BYTES // 10**6} MB")
        content = path.read_bytes()
        self.separator = separator
        # This tells UTF-8 from UTF-16, Blackboard's .xls. Other bytes pass through unchanged.
        self._encoding = json.detect_encoding(content)
        text = content.decode(self._encoding, errors="surrogateescape")
        if "\0" in text:
            raise ValueError(f"{path} is not a CSV file: save it as 'CSV UTF-8'")
        self.is_unicode = not re.search("[\udc80-\udcff]", text)
        physical = list(io.StringIO(text, newline=""))
        reader, start = csv.reader(physical, delimiter=separator, skipinitialspace=True), 0
        self.lines: list[Line] = []
        try:
            for cells in reader:
                self.lines.append(Line(cells, "".join(physical[start : reader.line_num])))
                start = reader.line_num
        except csv.Error as error:
            raise ValueError(f"{path} cannot be read as CSV: {error}") from None

    def write_number(self, line: Line, index: int, number: str) -> None:
        """Put `number` in a cell, quoted if the cell was or if it holds the separator."""
        body, separator = line.text.rstrip("\r\n"), re.escape(self.separator)
        cell = rf'((?: *"(?:[^"]|"")*+")?[^{separator}]*){separator}'
        cells = re.findall(cell, body + self.separator)
        cells += [""] * (index + 1 - len(cells))
        quoted = cells[index].startswith('"') or self.separator in number
        cells[index] = f'"{number}"' if quoted else number
        line.text = self.separator.join(cells) + line.text[len(body) :]

    def to_bytes(self) -> bytes:
        text = "".join(line.text for line in self.lines)
        return text.encode(self._encoding, errors="surrogateescape")


def fold(text: str) -> str:
    """Drop the differences of case, spacing and Unicode form that a reader does not see."""
    visible = re.sub("[\u200b\ufeff]", "", unicodedata.normalize("NFKC", text))
    return " ".join(visible.casefold().split())


def parse_id(text: str) -> str:
    """Undo what a spreadsheet does to a numeric id.

    Examples
    --------
    >>> parse_id(" 11.0"), parse_id("'0011"), parse_id("12,345"), parse_id("jo.0")
    ('11', '11', '12345', 'jo.0')
    """
    found = re.fullmatch(r"'?(\d{1,3}(?:[., ]\d{3})+|\d+)(?:[.,]00?)?", fold(text))
    return re.sub(r"\D", "", found[1]).lstrip("0") or "0" if found else fold(text)


def parse_points(text: str) -> float | None:
    """Read points with a decimal point or comma; None if they are no number, or unclear.

    Examples
    --------
    >>> parse_points("12,50"), parse_points("1,000.00"), parse_points("1,000")
    (12.5, 1000.0, None)
    """
    found = re.fullmatch(r"(\d+|\d+(?:[., ]\d{3})+(?=[.,]))(?:[.,](\d{1,2}|\d{4,}))?", fold(text))
    return float(re.sub(r"\D", "", found[1]) + "." + (found[2] or "0")) if found else None
