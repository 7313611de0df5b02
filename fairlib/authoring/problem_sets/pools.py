"""Vet an exercise's draws beforehand, so that the notebook needs no answer to avoid a bad one."""

from collections import Counter

from joblib import Parallel, delayed

from fairlib.course.draws import flaw_in, posed
from fairlib.course.exercises import Values
from fairlib.course.student_draws import numbered_dice

# Two students share an exercise's draw once in this many times.
POOL_SIZE, COSTLY_POOL_SIZE = 1000, 100
MOST_TRIES_FOR_EACH = 20


def vetted_pool(exercise: Values, exercise_id: str, seed: str) -> list[int]:
    """The numbers of the first draws that teach."""
    assert exercise.redraw is not None
    size, n_jobs = (COSTLY_POOL_SIZE, -1) if exercise.redraw.costly else (POOL_SIZE, 1)
    found: list[str | None] = []
    while missing := size - found.count(None):
        if len(found) >= size * MOST_TRIES_FOR_EACH:
            ((reason, _),) = Counter(filter(None, found)).most_common(1)
            raise ValueError(
                f"Fewer than 1 in {MOST_TRIES_FOR_EACH} draws of {exercise.id} teach. "
                f"Most often, {reason}."
            )
        numbers = range(len(found), len(found) + missing)
        found += Parallel(n_jobs)(delayed(_flaw)(exercise, exercise_id, seed, n) for n in numbers)
    return [number for number, flaw in enumerate(found) if flaw is None]


def _flaw(exercise: Values, exercise_id: str, seed: str, number: int) -> str | None:
    assert exercise.redraw is not None
    try:
        givens = exercise.redraw.draw(numbered_dice(seed, exercise_id, number))
        return flaw_in(posed(exercise, givens), exercise)
    except Exception as error:  # an instructor's checks file can raise anything
        raise ValueError(f"{exercise.id} fails on one of its draws: {error!r}") from error
