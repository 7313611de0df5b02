"""The machinery under every check: plain values, matching, bans and verdicts."""

import json
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fairlib as fl
from fairlib.course.cards import judgement_card
from fairlib.course.exercises import Choice, Function, Mistake, Number, Values
from fairlib.course.matching import matches
from fairlib.course.probing import MAX_VALUES, plain

TEXT = {"title": "T", "stars": 1, "hints": ["one", "two"], "explanation": "Because."}
sizeable = st.floats(1e-6, 1e6) | st.floats(-1e6, -1e-6)


def values(**answers):
    return Values("values", answers=answers, **TEXT)


def mean_exercise(**options):
    def inputs(rng):
        return [{"x": rng.normal(size=size)} for size in (3, 8)]

    return Function("mean", name="mean", inputs=inputs, reference=np.mean, **TEXT | options)


class EqualsAnything(float):
    def __eq__(self, other):
        return True


@pytest.mark.parametrize(
    "answer",
    [0.125, "0.125", 0.13, 0.12, np.float32(0.125), Fraction(1, 8), Decimal("0.125"), [0.125]]
    + [np.array([[0.125]]), pd.Series([0.125])],
)
def test_a_number_is_accepted_in_any_style(answer):
    assert values(a=Number(0.125)).check({"a": answer}).state == "right"


@pytest.mark.parametrize(
    "answer",
    [0.1, 0, 0.14, np.nan, np.inf, 10**400, "x", [], [0.125, 0.125], EqualsAnything(3), object()],
)
def test_other_values_are_wrong(answer):
    assert values(a=Number(0.125)).check({"a": answer}).state == "wrong"


@given(sizeable, st.integers(2, 8))
def test_any_rounding_to_two_digits_or_more_matches(number, digits):
    digits = max(digits, len(str(int(abs(number)))))  # only decimals may be rounded away
    assert matches(float(f"{number:.{digits}g}"), number)


@given(st.floats(1e-6, 9), st.floats(0.9951, 1.0049), st.integers(2, 4))
def test_a_result_of_rounded_steps_may_be_rounded_again(number, drift, digits):
    typed = float(f"{number * drift:.{digits}g}")
    assert Number(number).same(typed, number)
    assert Number(number, tolerance=0.005 * number).same(typed, number)


def test_a_rounding_of_no_result_within_the_tolerance_is_wrong():
    typed = (0.081, 0.083, 0.0831, 0.084)
    assert [number for number in typed if Number(0.0824).same(number, 0.0824)] == [0.083]


@pytest.mark.parametrize(("typed", "told"), [(210, False), (179.5, True)])
def test_only_a_fraction_is_told_that_the_answer_is_whole(typed, told):
    assert ("whole number" in Number(180).advice(typed)) is told


@given(sizeable, st.floats(1.06, 50))
def test_a_number_well_off_never_matches(number, times):
    assert not matches(number * times, number)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("66%", 0.66), (" 66 % ", 66.0), ("66%", 66), ("29/50", 0.58), ("−0.013", -0.013)]
    + [("False", False), ("no", False), (" TRUE", True)],
)
def test_text_whose_meaning_is_plain_is_accepted(typed, expected):
    assert values(a=Number(expected)).check({"a": typed}).state == "right"


@pytest.mark.parametrize(
    ("typed", "expected", "told"),
    [
        ("False", True, "Look at that step again"),
        ("maybe", True, "`True` or `False`"),
        (np.nan, 0.5, "a step had no result"),
        ("nan", 0.5, "a step had no result"),
        ([0.5, np.nan], [0.5, 0.6], "a step had no result"),
        (0.66, 66.0, "multiply it by 100"),
        (66, 0.66, "divide it by 100"),
        ((0, 66), 0.66, "decimal point"),
        ("1/0", 0.66, "decimal point"),
        ("1e999999999999", 0.66, "decimal point"),
    ],
)
def test_other_text_is_told_what_to_type(typed, expected, told):
    judgement = values(a=Number(expected)).check({"a": typed})
    assert judgement.state == "wrong" and told in judgement.message


@given(st.text("0123456789./%-e, snaNif", max_size=8))
def test_no_text_breaks_a_check(typed):
    assert values(a=Number(0.123456)).check({"a": typed}).state in ("right", "wrong")


def test_a_check_can_ask_for_more_digits():
    interval = values(a=Number([80.42, 88.98], tolerance=0.12, digits=3))
    assert interval.check({"a": (80, 89)}).state == "wrong"
    assert interval.check({"a": (80.4, 89)}).state == "right"


def test_a_count_is_never_rounded():
    assert matches(1525.0, 1525)
    assert not matches(1524, 1525, relative=0.005)


@given(st.recursive(st.floats() | st.integers() | st.text(), st.lists, max_leaves=10))
def test_plain_values_survive_strict_json(value):
    assert json.loads(json.dumps(plain(value), allow_nan=False)) == plain(value)


def test_an_enormous_answer_is_refused():
    verdict = values(a=Number(1.0)).check({"a": range(100 * MAX_VALUES)})
    assert "more than" in verdict.message


@pytest.mark.parametrize("answer", ["bd", "D, B", "b and d", ["d", "b"], {"B", "d"}, "(b), (d)."])
def test_picks_are_read_however_they_are_typed(answer):
    assert values(a=Choice(["b", "d"], "abcd")).check({"a": answer}).state == "right"


@pytest.mark.parametrize(
    ("answer", "told"),
    [("b", "is not all"), ("abcd", "Not all of these"), ("", "Choose from"), (2, "Choose from")],
)
def test_too_few_or_too_many_picks_are_wrong(answer, told):
    verdict = values(a=Choice(["b", "d"], "abcd")).check({"a": answer})
    assert verdict.state == "wrong"
    assert told in verdict.message


def test_steps_are_judged_as_far_as_they_go():
    steps = values(a=Number(1.5), b=Number(2.5, [Mistake("doubled", 5.0, "Halve it.")]))
    assert steps.check({}).state == "not tried"
    assert "Right so far: `a`" in steps.check({"a": 1.5, "b": ...}).message
    assert steps.check({"a": 1.5, "b": 5}).misconception == "doubled"


def test_a_function_that_remembers_the_practice_inputs_fails_on_fresh_ones():
    exercise = mean_exercise()
    remembered = {len(case["x"]): case["x"].mean() for case in exercise.request(0).cases}
    namespace = {"mean": lambda x: remembered[len(x)]}
    assert exercise.check(namespace, seed=0).state == "right"
    assert exercise.check(namespace, seed=1).state == "wrong"


def test_a_function_may_change_its_arguments():
    def mean(x):
        x /= len(x)
        return x.sum()

    assert mean_exercise().check({"mean": mean}).state == "right"


@pytest.mark.parametrize(
    ("function", "told"),
    [(lambda x: 1 / 0, "ZeroDivisionError"), (lambda x: None, "return"), (3, "not callable")],
)
def test_a_failing_function_is_told_the_cause(function, told):
    verdict = mean_exercise().check({"mean": function})
    assert verdict.state == "wrong"
    assert told in verdict.message


@pytest.mark.parametrize("ban", ["fairlib", "fairlib.difference", "fairlib.Difference"])
def test_an_alias_does_not_hide_a_banned_call(ban):
    alias = fl.difference
    namespace = {"mean": lambda x: alias(0 * x, x, k=2).gap}
    assert mean_exercise().check(namespace).state == "right"
    assert mean_exercise(bans=[ban]).check(namespace).misconception == "banned-call"


@pytest.mark.parametrize("answer", ["<img src=x>", "` <img src=x> `", "\n\n<img src=x>"])
def test_a_learners_text_stays_text(answer):
    verdict = values(a=Number(1.0)).check({"a": answer})
    page = judgement_card(verdict, "", [])._repr_html_()
    assert "&lt;img" in page
    assert "<img" not in page
