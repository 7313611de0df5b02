"""Every exercise's checker, tried on right, blank and wrong answers.

`answers/<lesson>.py` holds further answers as learners type them: differently written right
ones, and wrong ones with the misconception that each must be told.
"""

import json
import pickle
import runpy
from functools import cache
from pathlib import Path

import nbformat
import pytest

from fairlib.course.exercises import PRACTICE_SEED, Values
from fairlib.course.folder import Course, shipped
from fairlib.course.probing import observe

COURSE = Course.shipped()
SEEDS = (PRACTICE_SEED, 1, 20_270_101)

TYPED = {
    (path.stem, name): typed
    for path in sorted((Path(__file__).parent / "answers").glob("*.py"))
    for name, typed in runpy.run_path(str(path))["ANSWERS"].items()
}

each_exercise = pytest.mark.parametrize(
    ("lesson", "name"),
    [(lesson, name) for lesson in COURSE.lessons() for name in COURSE.exercises(lesson)],
)
each_with_typed_answers = pytest.mark.parametrize(("lesson", "name"), TYPED)


@cache
def code_cells(tree, lesson):
    notebook = nbformat.read(shipped(tree) / lesson / f"{lesson}.ipynb", as_version=4)
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def names_after(tree, lesson, name, typed=""):
    """Run the set-up cell, the answer cell and what was typed: an answer may need no more."""
    setup, *cells = code_cells(tree, lesson)
    (answer,) = (
        cell
        for cell in cells
        if cell.metadata.get("nbgrader", {}).get("grade_id") == f"{name}_answer"
    )
    namespace = {"__name__": "__main__"}
    for source in (setup.source, answer.source, typed):
        exec(source, namespace)
    return namespace


def verdicts(lesson, name, namespace, seeds=SEEDS):
    """Check as the class grader does, with only pickled inputs and JSON values crossing over."""
    exercise = COURSE.exercises(lesson)[name]
    for seed in seeds:
        request = exercise.request(seed)
        seen = observe(pickle.loads(pickle.dumps(request)), namespace)
        yield exercise.judge(request, json.loads(json.dumps(seen, allow_nan=False)))


@each_exercise
def test_solution_passes(lesson, name):
    for verdict in verdicts(lesson, name, names_after("solutions", lesson, name)):
        assert verdict.state == "right", verdict


@each_exercise
def test_blank_is_not_tried(lesson, name):
    for verdict in verdicts(lesson, name, names_after("notebooks", lesson, name), SEEDS[:1]):
        assert verdict.state == "not tried", verdict


@each_with_typed_answers
def test_other_right_answers_pass(lesson, name):
    assert TYPED[lesson, name]["right"]
    for typed in TYPED[lesson, name]["right"]:
        for verdict in verdicts(lesson, name, names_after("notebooks", lesson, name, typed)):
            assert verdict.state == "right", (typed, verdict)


@each_with_typed_answers
def test_wrong_answers_are_told_their_misconception(lesson, name):
    wrong = TYPED[lesson, name]["wrong"]
    assert len({misconception for _, misconception in wrong} - {"other", "error", "type"}) >= 2
    for typed, misconception in wrong:
        namespace = names_after("notebooks", lesson, name, typed)
        for verdict in verdicts(lesson, name, namespace, SEEDS[:2]):
            assert (verdict.state, verdict.misconception) == ("wrong", misconception), typed


@each_exercise
def test_exercise_is_complete(lesson, name):
    exercise = COURSE.exercises(lesson)[name]
    assert 1 <= exercise.stars <= 3
    assert len(exercise.hints) >= 2, "give it at least two hints"
    assert exercise.explanation
    if isinstance(exercise, Values):
        mistakes = [slip for answer in exercise.answers.values() for slip in answer.mistakes]
        assert len(mistakes) >= 2, "list at least two mistakes"
    else:
        assert len(exercise.request(PRACTICE_SEED).cases) >= 2
        assert len(exercise.mistakes) >= 2 or (exercise.accepts and (lesson, name) in TYPED)


@each_exercise
def test_each_listed_mistake_gets_its_own_message(lesson, name):
    exercise = COURSE.exercises(lesson)[name]
    if isinstance(exercise, Values):
        right = {key: answer.value for key, answer in exercise.answers.items()}
        assert exercise.check(right).state == "right"
        for key, answer in exercise.answers.items():
            for mistake in answer.mistakes:
                told = exercise.check(right | {key: mistake.answer})
                assert (told.state, told.misconception) == ("wrong", mistake.id), key
                assert told.message.endswith(mistake.message), (key, mistake.id)
        return
    request = exercise.request(SEEDS[-1])

    def judged(
        function,
    ):  # not through `observe`, whose bans can cover the functions of a checks file
        seen = [{"value": exercise.result(function, case)} for case in request.cases]
        return exercise.judge(request, seen)

    assert judged(exercise.reference).state == "right"
    for mistake in exercise.mistakes:
        assert judged(mistake.answer).misconception == mistake.id
