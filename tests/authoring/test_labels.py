from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from toy_course import solution

from fairlib.authoring.labels import LabelError, label
from fairlib.course.answer_cells import blank_answer

ANSWER, CHECK = solution("x = 1"), 'lesson.check("one")'


def labelled(*cells):
    cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    notebook = new_notebook(cells=cells)
    label(notebook, {"one": 2, "two": 3})
    return notebook


def test_a_check_gets_its_points_and_its_hidden_test():
    answer, check = labelled(ANSWER, CHECK).cells
    assert answer.metadata.nbgrader.solution and not answer.metadata.nbgrader.grade
    assert check.metadata.nbgrader.points == 2
    assert check.source.splitlines()[1:] == [
        "### BEGIN HIDDEN TESTS",
        'lesson.require("one")',
        "### END HIDDEN TESTS",
    ]


def test_a_renamed_check_takes_its_answer_and_hidden_test_along():
    answer, check = labelled(ANSWER, CHECK).cells
    check.source = check.source.replace("one", "two", 1)
    assert labelled(answer, check) == labelled(ANSWER, 'lesson.check("two")')


def test_a_written_answer_is_marked_by_hand():
    cell = new_markdown_cell("<!-- written: proof, 1 point -->\n" + solution("Because."))
    role = labelled(cell).cells[0].metadata.nbgrader
    assert (role.grade_id, role.points, role.grade, role.solution) == ("proof", 1, True, True)


def test_ordinary_nbgrader_cells_keep_their_labels():
    role = {"grade_id": "mine", "solution": True}
    cell = labelled(new_code_cell(ANSWER, metadata={"nbgrader": role})).cells[0]
    assert cell.metadata.nbgrader == role


@settings(max_examples=25)
@given(st.lists(st.sampled_from(["", "x = 1", "print(x)"]), min_size=1))
def test_ids_are_unique_and_repeatable_and_survive_edits(sources):
    notebook = labelled(*sources, ANSWER, CHECK)
    assert notebook == labelled(*sources, ANSWER, CHECK)
    assert len({cell.id for cell in notebook.cells}) == len(notebook.cells)
    notebook.cells[0].source += "  # reworded"
    assert labelled(*deepcopy(notebook.cells)) == notebook


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([CHECK], "cell 1 .* needs its own answer cell"),
        ([f"{ANSWER}\n{CHECK}"], "needs its own answer cell"),
        (["", ANSWER], "cell 2 .* no lesson.check"),
        ([ANSWER, ANSWER, CHECK], "cell 1 .* no lesson.check"),
        ([ANSWER, 'lesson.check("three")'], "no 'three'; it has: one, two"),
        ([ANSWER, CHECK, ANSWER, CHECK], "2 cells have the id"),
        ([ANSWER, f'{CHECK}\nlesson.check("two")'], "checks one exercise"),
        (["### BEGIN SOLUTION\nx = 1", CHECK], "must pair up"),
        ([ANSWER, f"{CHECK}\n### BEGIN HIDDEN TESTS\n### END HIDDEN TESTS"], "the hidden test is"),
        ([new_markdown_cell(solution("Because."))], "a written answer starts with"),
        ([new_markdown_cell("<!-- written: why, 2 points -->\nBecause.")], "holds a model answer"),
    ],
)
def test_a_malformed_master_is_refused_with_cell_and_cause(cells, message):
    with pytest.raises(LabelError, match=message):
        labelled(*cells)


@pytest.mark.parametrize(
    ("master", "blank"),
    [
        (
            "def f(x):\n" + solution("y = x\nreturn y", "    "),
            "def f(x):\n    return ...  # your code here",
        ),
        (
            "n = 3\n" + solution("a, b = n, 2\na = b\n_step = 1") + "\nc = 1",
            "n = 3\na = ...\nb = ...\nc = 1",
        ),
        (solution("rows = [i for i in range(3)]\nfor j in rows:\n    rows[j] = 0"), "rows = ..."),
        (solution("def f():\n    inner = 1"), "f = ..."),
        (
            "for i in rows:\n" + solution("print(i)", "    "),
            "for i in rows:\n    ...  # your code here",
        ),
    ],
)
def test_stubs(master, blank):
    assert blank_answer(master) == blank
