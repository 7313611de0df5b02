"""One definition of an exercise, posed on the lesson's own givens or on drawn ones."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from fairlib.course.dice import Dice
from fairlib.course.exercises import Number, Redraw, Values
from fairlib.course.probing import Plain, plain

Pose = Callable[..., Values]


def drawn(
    draw: Callable[[Dice], dict[str, Any]], *, costly: bool = False, **givens: Any
) -> Callable[[Pose], Values]:
    """Turn a function from givens to a `Values` into an exercise that can be drawn again.

    Parameters
    ----------
    draw
        Makes a fresh value for each given. Students read its code, so it must give nothing away.
    costly
        Whether posing fits models. Such draws are too slow to vet, so every one must teach.
    **givens
        The lesson's own values.
    """

    def define(pose: Pose) -> Values:
        return replace(pose(**givens), givens=givens, redraw=Redraw(draw, pose, costly))

    return define


def posed(exercise: Values, givens: dict[str, Any]) -> Values:
    """The exercise on other givens."""
    assert exercise.redraw is not None
    return replace(exercise.redraw.pose(**givens), givens=givens, redraw=exercise.redraw)


def redrawn(exercise: Values, seed: str) -> Values:
    """The exercise on the givens that a seed draws. See `flaws` before a learner meets it."""
    assert exercise.redraw is not None
    return posed(exercise, exercise.redraw.draw(Dice(seed)))


def flaws(variant: Values, original: Values) -> Iterator[str]:
    """Each reason why a draw would not teach what the original does."""
    if not variant.teaches:
        yield "it misses its own condition"
        return
    if accepts_answers_of(variant, original):
        yield "the lesson's own answers pass"
    for name, answer in variant.answers.items():
        for mistake in answer.mistakes:
            slip = plain(mistake.answer)
            typed = _rounded(slip, answer.digits) if isinstance(answer, Number) else slip
            if answer.same(slip, answer.value) or answer.same(typed, answer.value):
                yield f"{mistake.id} gives the right {name}"
            elif answer.mistake_in(slip) is not mistake:
                yield f"{mistake.id} gives the same {name} as another mistake"


def accepts_answers_of(exercise: Values, other: Values) -> bool:
    """Whether the right answers to `other`, if copied, would be right for `exercise`."""
    return all(
        answer.same(plain(other.answers[name].value), answer.value)
        for name, answer in exercise.answers.items()
    )


def _rounded(value: Plain, digits: int) -> Plain:
    if isinstance(value, list):
        return [_rounded(item, digits) for item in value]
    return float(f"{value:.{digits}g}") if isinstance(value, float) else value
