"""Vet an exercise's draws beforehand, so that the notebook needs no answer to avoid a bad one."""

from collections import Counter
from functools import partial

from joblib import Parallel, delayed

from fairlib.authoring.problem_sets.choosing import Chosen
from fairlib.course.draws import flaw_in, posed, redraw_of
from fairlib.course.folder import Course
from fairlib.course.student_draws import numbered_dice

# Two students share an exercise's draw once in this many times.
POOL_SIZE, COSTLY_POOL_SIZE = 1000, 100
MOST_TRIES_FOR_EACH = 20


def vetted_pool(course: Course, chosen: Chosen, seed: str) -> list[int]:
    """The numbers of the first draws that teach."""
    redraw = redraw_of(chosen.exercise)
    assert redraw is not None
    size, n_jobs = (COSTLY_POOL_SIZE, -1) if redraw.costly else (POOL_SIZE, 1)
    vet = partial(_flaw, course, chosen.lesson, chosen.source, chosen.id, seed)
    found: list[str | None] = []
    while missing := size - found.count(None):
        if len(found) >= size * MOST_TRIES_FOR_EACH:
            ((reason, _),) = Counter(filter(None, found)).most_common(1)
            raise ValueError(
                f"Fewer than 1 in {MOST_TRIES_FOR_EACH} draws of {chosen.source} teach. "
                f"Most often, {reason}."
            )
        numbers = range(len(found), len(found) + missing)
        found += Parallel(n_jobs)(map(delayed(vet), numbers))
    return [number for number, flaw in enumerate(found) if flaw is None]


def _flaw(
    course: Course, lesson: str, source: str, exercise_id: str, seed: str, number: int
) -> str | None:
    # A worker loads the checks file itself, since what is in it need not be picklable.
    exercise = course.exercises(lesson)[source]
    redraw = redraw_of(exercise)
    assert redraw is not None
    try:
        givens = redraw.draw(numbered_dice(seed, exercise_id, number))
        return flaw_in(posed(exercise, givens), exercise)
    except Exception as error:  # an instructor's checks file can raise anything
        raise ValueError(f"{exercise.id} fails on one of its draws: {error!r}") from error
