"""Vet an exercise's draws beforehand, so that the notebook needs no answer to avoid a bad one."""

from collections import Counter

from fairlib.course.draws import flaw_in, posed
from fairlib.course.exercises import Values
from fairlib.course.student_draws import numbered_dice

POOL_SIZE = 1000  # two students share an exercise's draw once in this many times
MOST_TRIES_FOR_EACH = 20


def vetted_pool(exercise: Values, exercise_id: str, seed: str) -> list[int]:
    """The numbers of the first draws that teach."""
    assert exercise.redraw is not None
    pool, reasons = [], Counter[str]()
    for number in range(POOL_SIZE * MOST_TRIES_FOR_EACH):
        try:
            givens = exercise.redraw.draw(numbered_dice(seed, exercise_id, number))
            flaw = flaw_in(posed(exercise, givens), exercise)
        except Exception as error:  # an instructor's checks file can raise anything
            raise ValueError(f"{exercise.id} fails on one of its draws: {error!r}") from error
        if flaw:
            reasons[flaw] += 1
        else:
            pool.append(number)
        if len(pool) == POOL_SIZE:
            return pool
    ((reason, _),) = reasons.most_common(1)
    raise ValueError(
        f"Fewer than 1 in {MOST_TRIES_FOR_EACH} draws of {exercise.id} teach. Most often, {reason}."
    )
