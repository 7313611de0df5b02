"""Students' Markdown and mathematics are typeset, and never become markup of their own."""

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from fairlib.authoring.assignment import load_assignment
from fairlib.course.folder import Course
from fairlib.grading.reports.markup import lesson_html, student_html

PIECES = [
    *("$", "$$", "{", "}", "\n", "\n\n", "`", '"', "^", r"\(", r"\)", r"\text{", r"\frac{"),
    *(r"\href{", r"\style{", r"\class{", r"\color{", r"\hspace{", r"\operatorname{", "x"),
    *("<script>", "</math>", "<img src=x onerror=y>", "&lt;script&gt;", "&#60;script&#62;"),
]


def parsed(markdown):
    return BeautifulSoup(student_html(markdown), "html.parser")


@pytest.mark.parametrize(
    "text",
    [
        r"So $\frac{1}{J}$.",
        "$$\n\\frac{1}{J}\n$$",
        "So\n$$\\frac{1}{J}\n= 2$$ holds",
        r"So \(\frac{1}{J}\).",
        r"So \\[\frac{1}{J}\\]",
        "\\begin{align}\na &= \\frac{1}{J} \\\\\nb &= 2\n\\end{align}",
    ],
)
def test_every_way_to_write_a_formula_in_jupyter_is_typeset(text):
    assert parsed(text).select_one("math mfrac").get_text() == "1J"


def test_symbols_and_signs_keep_their_meaning():
    assert parsed(r"$\rho < \sigma$").math.get_text() == "ρ<σ"
    assert "<script>" in parsed(r"$\text{<script>}$").math.get_text()


@pytest.mark.parametrize("latex", [r"x^1^2", r"\left( x", r"\def\a{\a\a}\a", "x+" * 3000])
def test_a_formula_that_cannot_be_typeset_is_shown_as_typed(latex):
    assert parsed(f"${latex}$").code.get_text() == latex


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_no_text_becomes_a_script_a_link_or_a_style(text):
    for tag in parsed(f"{text} ${text}$").find_all():
        assert tag.name not in ("script", "img", "style")
        assert not tag.attrs.keys() & {"href", "src", "style", "onerror"}


@pytest.mark.parametrize("lesson", Course.shipped().lessons())
def test_all_the_mathematics_in_the_lessons_is_typeset(lesson):
    for slot in load_assignment(Course.shipped(), lesson).with_role("text"):
        page = BeautifulSoup(lesson_html(slot.cell.source), "html.parser")
        assert "\\" not in "".join(formula.get_text() for formula in page.select("math"))
