"""One cell changes, and no other."""

import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from fairlib.grading.intake.table import SEPARATORS, Table

CELLS = st.text('aë"\n ' + SEPARATORS, max_size=4).map(str.lstrip)


@given(
    st.lists(st.lists(CELLS, min_size=2, max_size=4), min_size=1, max_size=3),
    st.sampled_from(SEPARATORS),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.integers(0, 4),
)
def test_any_table_keeps_its_other_cells(tmp_path_factory, rows, separator, quoting, encoding, at):
    path, text = tmp_path_factory.getbasetemp() / "table.csv", io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
    path.write_bytes(text.getvalue().encode(encoding))
    table = Table(path, separator)
    assert table.to_bytes() == path.read_bytes()
    table.write_number(table.lines[-1], at, "7,5")
    rows[-1] += [""] * (at + 1 - len(rows[-1]))
    rows[-1][at] = "7,5"
    written = io.StringIO(table.to_bytes().decode(encoding), newline="")
    assert list(csv.reader(written, delimiter=separator)) == rows
