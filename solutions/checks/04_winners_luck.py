"""Checks for lesson 04."""

from functools import partial
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np
from scipy.stats import binom, norm
from sklearn.model_selection import KFold

from fairlib.course.exercises import Choice, Function, Mistake, Number, Values
from fairlib.folds import shuffled_folds

INNER = np.array([[68, 66, 73], [70, 75, 69], [74, 71, 70], [67, 69, 72]])
OUTER = np.array([[71, 69, 64], [72, 67, 68], [68, 62, 73], [66, 70, 65]])
NESTED = OUTER[range(len(OUTER)), INNER.argmax(axis=1)].mean()
PROMISED = INNER.max(axis=1).mean()

ROWS, CANDIDATES, INNER_K, OUTER_K = 600, 12, 4, 5
OUTER_TRAINING_ROWS = ROWS - ROWS // OUTER_K

TRUTH = np.array([60.0, 64.0])
OUTCOMES = TRUTH + np.array(list(product([-6, 6], repeat=2)))

SIGMA = np.sqrt(0.75 * 0.25 / 300)
LARGEST_OF_100 = norm.expect(lambda z: z * 100 * norm.cdf(z) ** 99)


def as_fraction(per_cent: float) -> Mistake:
    return Mistake("fraction", per_cent / 100, "That is a fraction. Give it in per cent.")


def guessing_contests(rng: np.random.Generator) -> list[dict[str, Any]]:
    return [
        {"candidates": int(rng.integers(*many)), "rows": rows, "right": int(rng.integers(*right))}
        for many, rows, right in [
            ((2, 4), 4, (3, 5)),
            ((5, 30), 20, (14, 17)),
            ((30, 90), 100, (60, 66)),
        ]
    ]


def error(x: np.ndarray, y: np.ndarray, degree: int, train: np.ndarray, test: np.ndarray) -> float:
    return np.mean((np.polyval(np.polyfit(x[train], y[train], degree), x[test]) - y[test]) ** 2)


def nested_errors(
    x: np.ndarray,
    y: np.ndarray,
    degrees: list[int],
    outer_splits: list[tuple[np.ndarray, np.ndarray]],
    inner_cv: KFold,
    slip: str = "",
) -> list[float]:
    errors = []
    for train, test in outer_splits:
        rows = {"all-rows": np.arange(len(x)), "positions": np.arange(len(train))}.get(slip, train)
        splits = [(rows[a], rows[b]) for a, b in inner_cv.split(rows)]
        inner = [fmean(error(x, y, degree, *split) for split in splits) for degree in degrees]
        outer = [error(x, y, degree, train, test) for degree in degrees]
        chooser = outer if slip == "test-rows" else inner
        best = np.argmax(chooser) if slip == "largest" else np.argmin(chooser)
        if slip == "index":
            outer[best] = error(x, y, int(best), train, test)
        errors.append(inner[best] if slip == "inner-score" else outer[best])
    return errors


LOOP_MISTAKES = [
    Mistake(name, partial(nested_errors, slip=slip), message)
    for name, slip, message in [
        (
            "chosen-on-all-rows",
            "all-rows",
            "Your inner loop splits the whole table, so the test rows help to choose the degree.",
        ),
        (
            "positions-as-rows",
            "positions",
            "The inner splits are positions within `train`, and you used them as row numbers. "
            "That lets test rows in. Use `train[a]`, not `a`.",
        ),
        (
            "chosen-on-test",
            "test-rows",
            "You picked the degree with the best test error. Only the inner loop may choose.",
        ),
        (
            "index-as-degree",
            "index",
            "`argmin` gives a position in `degrees`. Look up the degree that stands there.",
        ),
        ("largest-error", "largest", "These are errors, so the best degree has the smallest."),
        (
            "inner-score-reported",
            "inner-score",
            "That is the winner's inner error, luck included. Score it on the outer test rows.",
        ),
    ]
]


def noisy_curve(rng: np.random.Generator, rows: int, k: int, degrees: list[int]) -> dict[str, Any]:
    x = rng.uniform(-1, 1, rows)
    return {
        "x": x,
        "y": x + x**2 + rng.normal(size=rows),
        "degrees": degrees,
        "outer_splits": list(shuffled_folds(rows, k, repeats=1, seed=int(rng.integers(10**6)))),
        "inner_cv": KFold(k),
    }


def noisy_curves(rng: np.random.Generator) -> list[dict[str, Any]]:
    """A slip may pick the right degrees by chance, so redraw until each gives its own result."""
    answers = [nested_errors, *(mistake.answer for mistake in LOOP_MISTAKES)]
    while True:
        case = noisy_curve(rng, 36, 3, [1, 0, 3, 2])
        if len({tuple(answer(**case)) for answer in answers}) == len(answers):
            return [noisy_curve(rng, 12, 2, [0, 1]), case]


EXERCISES = [
    Values(
        "nested_by_hand",
        title="The same steps",
        stars=1,
        answers={
            "nested_score": Number(
                NESTED,
                [
                    Mistake(
                        "inner-score-reported",
                        PROMISED,
                        "That is the mean of the winners' inner scores. Use their outer scores.",
                    ),
                    Mistake(
                        "chosen-on-test",
                        OUTER.max(axis=1).mean(),
                        "You took the best outer score of each split. The inner scores choose.",
                    ),
                    Mistake(
                        "best-outer-mean",
                        OUTER.mean(axis=0).max(),
                        "That is the best candidate's outer mean. Choose anew in each split, "
                        "by the inner scores.",
                    ),
                    as_fraction(NESTED),
                ],
                tolerance=0.05,
            ),
            "overpromise": Number(
                PROMISED - NESTED,
                [Mistake("not-subtracted", PROMISED, "Now subtract the nested score.")],
            ),
        },
        hints=[
            "In each row of the table, mark the largest of the three inner scores.",
            "Mark the same candidate's outer score. Average each set of four marks.",
        ],
        explanation="The outer scores had no part in the choice, so they carry none of its luck.",
    ),
    Values(
        "inside_the_loops",
        title="Inside the two loops",
        stars=1,
        answers={
            "inner_training_rows": Number(
                OUTER_TRAINING_ROWS - OUTER_TRAINING_ROWS // INNER_K,
                [
                    Mistake(
                        "outer-only",
                        OUTER_TRAINING_ROWS,
                        "Those are the outer training rows. The inner loop splits them again.",
                    ),
                    Mistake(
                        "inner-sees-all",
                        ROWS - ROWS // INNER_K,
                        "The inner loop never gets the whole table, only the outer training rows.",
                    ),
                ],
            ),
            "fits": Number(
                OUTER_K * (CANDIDATES * INNER_K + 1),
                [
                    Mistake(
                        "no-refit",
                        OUTER_K * CANDIDATES * INNER_K,
                        "Those are the inner fits. Which model is scored on the outer test rows?",
                    ),
                    Mistake(
                        "one-search",
                        CANDIDATES * INNER_K + 1,
                        "That is one search. Every outer split runs its own.",
                    ),
                    Mistake(
                        "extra-refit",
                        OUTER_K * (CANDIDATES * INNER_K + 1) + 1,
                        "The outer scores need no fit on the whole table.",
                    ),
                    Mistake(
                        "all-refitted",
                        OUTER_K * CANDIDATES * (INNER_K + 1),
                        "Only the winner needs to be fitted on the outer training rows.",
                    ),
                ],
            ),
        },
        hints=[
            "Follow one outer split. How many rows does it hand to the search?",
            "The search fits every candidate on every inner split, and then fits its winner once.",
        ],
        explanation="Each loop holds out its own share of rows, and each outer split pays for "
        "a whole search and one refit.",
    ),
    Values(
        "promised_and_delivered",
        title="What is promised, what is delivered",
        stars=2,
        answers={
            "average_reported": Number(
                OUTCOMES.max(axis=1).mean(),
                [
                    Mistake(
                        "luck-averages-out",
                        TRUTH.max(),
                        "That is B's average score. When B is unlucky, you may report A's.",
                    ),
                    Mistake(
                        "always-lucky",
                        OUTCOMES.max(),
                        "That is the best case. Average over all four cases.",
                    ),
                    as_fraction(OUTCOMES.max(axis=1).mean()),
                ],
                tolerance=0.05,
            ),
            "average_true": Number(
                TRUTH[OUTCOMES.argmax(axis=1)].mean(),
                [
                    Mistake(
                        "best-always-wins",
                        TRUTH.max(),
                        "B does not always win. In which case do you keep A?",
                    ),
                    Mistake(
                        "choice-is-random",
                        TRUTH.mean(),
                        "The choice is better than a coin toss. Count how often B wins.",
                    ),
                    as_fraction(TRUTH[OUTCOMES.argmax(axis=1)].mean()),
                ],
                tolerance=0.05,
            ),
        },
        hints=[
            "There are four equally likely pairs of scores. Write them down.",
            "For each pair, note the higher score and the true accuracy of its owner. "
            "Average each list.",
        ],
        explanation="You report more than the best candidate can do, and get less than it can do. "
        "Choosing still beats picking at random; it is the reported number that misleads.",
    ),
    Function(
        "chance_of_winner",
        title="Could guessing have done it?",
        stars=2,
        name="chance_of_winner",
        inputs=guessing_contests,
        reference=lambda count, rows, right: 1 - binom.cdf(right - 1, rows, 0.5) ** count,
        mistakes=[
            Mistake(
                "one-candidate",
                lambda count, rows, right: binom.sf(right - 1, rows, 0.5),
                "That is the chance for one model named in advance. Any of them may win.",
            ),
            Mistake(
                "more-than",
                lambda count, rows, right: 1 - binom.cdf(right, rows, 0.5) ** count,
                "That is the chance of *more than* `right`. Exactly `right` counts too.",
            ),
            Mistake(
                "chances-added",
                lambda count, rows, right: count * binom.sf(right - 1, rows, 0.5),
                "Adding the chances overcounts the cases in which several models get there.",
            ),
            Mistake(
                "all-candidates",
                lambda count, rows, right: binom.sf(right - 1, rows, 0.5) ** count,
                "That is the chance that all of them get there. One is enough.",
            ),
        ],
        hints=[
            "Turn it round. What must be true of every model if the best one falls short?",
            "Falling short means at most `right - 1`. The models are independent, "
            "so their chances of falling short multiply.",
        ],
        explanation="The best falls short only if all do. So a score that would be remarkable "
        "for one model can be routine for the best of many.",
    ),
    Values(
        "best_seed",
        title="Find the fault",
        stars=2,
        answers={
            "luck_ceiling": Number(
                SIGMA * LARGEST_OF_100,
                [
                    Mistake(
                        "sigma-only",
                        SIGMA,
                        "That is the noise of one score. How far out is the largest of them all?",
                    ),
                    Mistake(
                        "coin-variance",
                        np.sqrt(0.25 / 300) * LARGEST_OF_100,
                        "You used an accuracy of one half for the noise. These networks do better.",
                    ),
                    Mistake(
                        "score-not-luck",
                        0.75 + SIGMA * LARGEST_OF_100,
                        "That is the reported score. The luck is its excess over the truth.",
                    ),
                ],
                tolerance=0.0008,
            ),
            "sound_remedies": Choice(
                ["a", "c", "e"],
                options="abcde",
                mistakes=[
                    Mistake(
                        "top-five",
                        ["a", "b", "c", "e"],
                        "The best five were picked on the test set too, luck and all.",
                    ),
                    Mistake(
                        "error-bar-cures-bias",
                        ["a", "c", "d", "e"],
                        "An error bar shows noise. It does not move a centre that is too high.",
                    ),
                    Mistake(
                        "mean-refused",
                        ["c", "e"],
                        "Both are sound, and so is one more: it makes no choice at all.",
                    ),
                ],
            ),
        },
        hints=[
            "A seed is a candidate like any other. What are the n, C and true accuracy here?",
            "Multiply one score's standard deviation by the entry for C in the lesson's table. "
            "For each remedy, ask whether the rows behind the reported number made a choice.",
        ],
        explanation="Picking a seed is a search, and the test set was its inner loop. Real seeds "
        "share many errors, so their luck is below this ceiling, but it is not zero.",
    ),
    Function(
        "nested_errors",
        title="Two loops for a curve",
        stars=3,
        name="nested_errors",
        inputs=noisy_curves,
        reference=nested_errors,
        mistakes=LOOP_MISTAKES,
        bans=["sklearn.model_selection.GridSearchCV", "fairlib"],
        hints=[
            "Write it for one outer split first: choose a degree using `train` alone, "
            "then call the helper once with `train` and `test`.",
            "For each degree, average the helper's error over `train[a]`, `train[b]`, "
            "for `a, b` in `inner_cv.split(train)`. Keep the degree with the smallest average.",
        ],
        explanation="The test rows appear in one place only, after the degree has been chosen.",
    ),
]
