"""Copies are noticed, and nobody else is."""

import random

import pytest
from classroom import ASSIGNMENT, FUNCTION, LESSON, WRITTEN, Work

from fairlib.course.folder import Course
from fairlib.grading import demo_class
from fairlib.grading.intake.likeness import likenesses
from fairlib.grading.intake.notebook_files import bare_notebook, read_notebook

ESSAY = (
    "Every split trains on nearly the same rows, so the scores rise and fall together.\n"
    "More splits then tell us less than we would think, and the bar comes out too short."
)
CODE = "\n".join(f"my_step_{i} = np.sqrt(my_step_{i - 1} + {i} * 0.37)" for i in range(1, 25))


def notes(**work):
    found = likenesses([(name, read_notebook(bytes(w))) for name, w in work.items()], ASSIGNMENT)
    return {name: note for name, note in found.items() if note}


def test_the_master_is_noticed_and_blanks_and_right_answers_are_not():
    master, blank = Course.shipped().master(LESSON).read_bytes(), Work(solved=False)
    assert notes(sly=master, a=blank, b=blank, c=Work(), d=Work()).keys() == {"sly"}


def test_a_master_in_other_words_or_without_its_markers():
    reworded = Work().set(FUNCTION.answer, "### BEGIN SOLUTION\nx = 1\n### END SOLUTION")
    assert "solution markers" in notes(sly=reworded.strip())["sly"]
    tidied = {"sly": bare_notebook(demo_class.solved(ASSIGNMENT))}
    assert "model answers" in likenesses(tidied.items(), ASSIGNMENT)["sly"]


@pytest.mark.parametrize(
    ("slot", "text"),
    [(WRITTEN, ESSAY), (FUNCTION.answer, f"{Work().source(FUNCTION.answer)}\n{CODE}")],
)
def test_a_classmates_file_is_noticed_on_both_sides(slot, text):
    found = notes(
        ada=Work().set(slot, text),
        bob=Work().set(slot, f"# Bob\n{text.replace(' ', '  ')}").strip(),
        cy=Work().set(slot, text.replace("e", "a")),
    )
    assert found.keys() == {"ada", "bob"}
    assert found["ada"].endswith("of bob") and found["bob"].endswith("of ada")


def test_a_ring_of_any_size_is_noticed():
    found = notes(**{f"s{i:02}": Work().set(WRITTEN, ESSAY) for i in range(14)})
    assert len(found) == 14 and found["s01"].endswith("s00, s02, s03 and 10 more")


@pytest.mark.parametrize(
    "work",
    [
        lambda: Work().set(WRITTEN, "It grows with every repeat.").set(FUNCTION.answer, "x = 1"),
        lambda: Work().set(WRITTEN, "So $$" + r"\frac{\rho \sigma^2}{J} + " * 12 + "1$$"),
        lambda: Work(solved=False).add(None, CODE),
        lambda: Work(solved=False).set(FUNCTION.answer, f"{CODE}\nx = ...  # your code here"),
    ],
    ids=["short answers", "a formula", "a pasted set-up cell", "another edition's blank"],
)
def test_what_honest_students_share_is_no_evidence(work):
    assert notes(ada=work(), bob=work()) == {}


def test_the_demo_class_is_not_accused():
    rng = random.Random(0)
    class_ = {str(i): bare_notebook(demo_class.attempt(ASSIGNMENT, rng)) for i in range(30)}
    assert not any(likenesses(class_.items(), ASSIGNMENT).values())
