"""A handout is graded as the edition that it came from, whatever was edited since."""

import shutil

import pytest
from classroom import feedback
from nbformat.v4 import new_markdown_cell
from nbgrader.api import Gradebook
from toy_lesson import TOY, Term, answered, unlabelled, without

from fairlib.authoring.editions import EDITION_MARK, editions_path, read_editions
from fairlib.grading._nbgrader.formgrader import list_submissions
from fairlib.grading.records import GradingFolder

WITH_C = {"a": 1, "b": 2, "c": 3}


@pytest.fixture
def term(tmp_path):
    return Term(tmp_path)


def only_answers(notebook):
    notebook.cells = [cell for cell in notebook.cells if cell.id.endswith("_answer")]
    return notebook


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """A class with two editions. The later has other words, other cells and one exercise more."""
    term = Term(tmp_path_factory.mktemp("editions"))
    term.write_lesson(
        prose="The wording that it once had.", setup="import math", demonstration="old = 6"
    )
    old = term.release()
    term.write_lesson(WITH_C, prose="New words.", demonstration="new = 6")
    new = term.release()
    students = {
        "old": answered(old, a=6, b=6),
        "old, unlabelled": unlabelled(answered(old, a=6, b=6)),
        "old, uses its cells": answered(old, a="math.factorial(3)", b="old"),
        "old, deleted one": without(answered(old, a=6), "b = ...", 'check("b")', "Find b"),
        "old, blank": old,
        "new": answered(new, a=6, b=6, c="new"),
        "new, deleted one": without(answered(new, a=6, b=6), "c = ...", 'check("c")', "Find c"),
        "answers only": only_answers(answered(old, a=6, b=6)),
        "new answers only": only_answers(answered(new, a=6, b=6, c=6)),
    }
    for student, notebook in students.items():
        term.hand_in(student.replace(",", ""), notebook)
    term.grade()
    return term


@pytest.mark.parametrize(
    ("student", "outcome"),
    [
        ("old", "3/6 graded"),
        ("old unlabelled", "3/6 graded"),
        ("old uses its cells", "3/6 graded"),
        ("old deleted one", "1/6 graded"),
        ("old blank", "0/6 graded"),
        ("new", "6/9 graded"),
        ("new deleted one", "3/9 graded"),
        ("new answers only", "6/9 graded"),
        ("answers only", "/9 needs_review"),
    ],
)
def test_each_student_is_graded_on_their_own_edition(mixed, student, outcome):
    assert mixed.outcome(student) == outcome, mixed.note(student)


def test_old_lesson_cells_are_not_taken_for_the_students_own(mixed):
    page = feedback(mixed.out, "old", TOY)
    assert "Find b" in page and "earlier edition" in page
    assert "you added" not in page and "old = 6" not in page and "Find c" not in page


def test_the_class_page_counts_an_exercise_only_for_those_who_had_it(mixed):
    page = (mixed.out / "class.html").read_text()
    assert "(2 of 3)" in page.partition(f'id="{TOY}-c"')[2].partition("<tr")[0]


def test_formgrader_lists_each_score_out_of_its_own_total(mixed):
    folder = GradingFolder(mixed.out)
    with Gradebook(folder.db_url) as book:
        listed = {row["student"]: row for row in list_submissions(book, TOY, TOY, folder=folder)}
    columns = ("score", "max_score", "max_code_score", "max_written_score", "failed_tests")
    assert [listed["old"][column] for column in columns] == [3, 6, 3, 3, False]
    assert [listed["new deleted one"][column] for column in columns] == [3, 9, 6, 3, True]


def test_the_line_in_the_note_settles_an_unclear_edition(term):
    old = term.release()
    term.write_lesson(WITH_C)
    term.release()
    work = only_answers(answered(old, a=6, b=6))
    term.hand_in("ada", work)
    term.grade()
    work.cells.append(new_markdown_cell(EDITION_MARK.search(term.note("ada"))[0].strip()))
    term.hand_in("ada", work)
    term.grade()
    assert term.outcome("ada") == "3/6 graded"


def test_rewording_makes_no_edition_and_costs_no_mark(term):
    old = term.release()
    term.write_lesson(prose="Other words.", demonstration="other = 1")
    term.release()
    assert len(read_editions(editions_path(term.course, TOY))) == 1
    term.hand_in("ada", answered(old, a="shown"))
    term.grade()
    assert term.outcome("ada") == "1/6 graded"


def test_points_stay_as_handed_out_unless_they_are_set_to_0(term):
    term.hand_in("ada", answered(term.release(), a=6, b=6))
    term.write_lesson({"a": 3, "b": 0})
    term.grade()
    assert term.outcome("ada") == "1/4 graded"


def test_an_exercise_removed_after_release_waits_for_a_person_and_keeps_its_manual_mark(term):
    term.hand_in("ada", answered(term.release(), a=6, b=5))
    term.grade()
    term.mark("ada", "b", 1.5)
    term.write_lesson({"a": 1, "c": 3})
    term.grade()
    assert term.outcome("ada") == "/6 needs_review"
    assert "its handout has b, which the course lacks" in term.note("ada")
    term.write_lesson(WITH_C)
    term.grade()
    assert term.outcome("ada") == "2.5/6 graded"


@pytest.mark.parametrize("marked", [True, False])
def test_a_handout_that_is_not_on_record_is_not_graded_as_todays(term, marked):
    work = answered(term.release(), a=6, b=6)
    if not marked:
        work.cells[0].source = EDITION_MARK.sub("", work.cells[0].source)
    term.hand_in("ada", work)
    shutil.rmtree(editions_path(term.course, TOY).parent)
    term.write_lesson(WITH_C)
    term.grade()
    assert term.outcome("ada") == "/9 needs_review" and "no record" in term.note("ada")
