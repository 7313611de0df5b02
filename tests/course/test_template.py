"""The template that ends lesson 12, run under the plans that the lesson itself does not run."""

import nbformat
import numpy as np
import pytest

from fairlib.course.folder import Course
from fairlib.datasets import load_co2, load_grunfeld


def run_template(frame, **plan):
    cells = nbformat.read(Course.shipped().master("12_case_study"), as_version=4).cells
    start = next(i for i, cell in enumerate(cells) if cell.source.startswith("## A template"))
    first, *rest = (cell.source for cell in cells[start + 1 : start + 5])
    names = {"__name__": "__main__"}
    exec(first, names)
    names |= {"frame": frame, "target": "invest", "classify": False}
    names |= {"metric": "neg_mean_absolute_error", **plan}
    for source in rest:
        exec(source, names)
    return names


def test_time_sorts_the_rows_and_both_loops_test_forward():
    air = load_co2().dropna().head(720).assign(week=range(720)).sample(frac=1, random_state=0)
    names = run_template(air, target="co2", time="date", skip=11)
    week = names["X"]["week"].to_numpy()
    inner = names["models"]["linear"].cv.split(week)
    assert all(week[a].max() + 11 < week[b].min() for a, b in [*names["scores"].folds, *inner])
    assert "date" not in names["X"]


def test_groups_stay_whole():
    names = run_template(load_grunfeld(), group="firm")
    firm = names["known"]["firm"].to_numpy()
    assert not any(np.isin(firm[b], firm[a]).any() for a, b in names["scores"].folds)


def test_dates_read_as_text_are_refused():
    with pytest.raises(ValueError, match="to_datetime"):
        run_template(load_grunfeld().astype({"year": str}), time="year")
