"""Givens are written into a notebook as the same values that the check holds."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairlib.course.exercises import Values
from fairlib.course.givens import Givens

numbers = st.floats(allow_nan=False, allow_infinity=False) | st.integers()
data = st.recursive(
    numbers | st.text(max_size=5),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=30,
)


def written(value):
    names = {"np": np, "pd": pd}
    exec(Givens(x=value).into_code("x = lesson.given('x')"), names)
    return names["x"]


@given(data)
def test_plain_data_comes_back_equal(value):
    assert written(value) == value


def test_arrays_and_frames_come_back_equal():
    table = np.random.default_rng(0).random((30, 4))
    table[3, 1] = np.nan
    np.testing.assert_array_equal(written(table), table)
    frame = pd.DataFrame(table, columns=list("abcd"), index=[f"set {i}" for i in range(30)])
    pd.testing.assert_frame_equal(written(frame), frame)


def test_text_takes_formats_and_items_inside_mathematics():
    givens = Givens(n=50, gaps={"forest": -0.011})
    text = givens.into_text(r"$\sqrt{1/{{ n }}}$ and {{ gaps[forest]:.1%} } or {{ gaps[forest] }}")
    assert text == r"$\sqrt{1/50}$ and {{ gaps[forest]:.1%} } or −0.011"


def test_a_misspelt_given_is_told_the_real_ones():
    with pytest.raises(ValueError, match="No exercise gives 'm'. The givens are: n"):
        Givens(n=50).into_text("{{ m }}")


def test_one_name_cannot_stand_for_two_values():
    text = {"title": "T", "stars": 1, "hints": [], "explanation": "", "answers": {}}
    with pytest.raises(ValueError, match="'n'"):
        Givens.of([Values("a", givens={"n": 5}, **text), Values("b", givens={"n": 6}, **text)])
