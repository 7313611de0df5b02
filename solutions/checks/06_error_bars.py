"""Checks for lesson 06."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from fairlib.course.exercises import Choice, Function, Mistake, Number, Values

SIX = np.array([0.712, 0.768, 0.741, 0.695, 0.759, 0.735])
BY_REPEAT = np.array([[74, 82, 78, 70], [80, 72, 76, 78], [68, 80, 84, 74]]) / 100
TWELVE = BY_REPEAT.ravel()

ROW_VARIANCE = 0.88 * (1 - 0.88)
ONE_REPEAT, FOUR_REPEATS, WANTED = 0.036, 0.030, 0.029
LASTING_VARIANCE = (4 * FOUR_REPEATS**2 - ONE_REPEAT**2) / 3
REPEATS = math.ceil((ONE_REPEAT**2 - LASTING_VARIANCE) / (WANTED**2 - LASTING_VARIANCE))


def half_width(scores: NDArray, q: float, multiplier: float | None = None, ddof: int = 1) -> float:
    multiplier = multiplier or stats.t.ppf(0.975, len(scores) - 1)
    return multiplier * scores.std(ddof=ddof) * math.sqrt(1 / len(scores) + q)


def slips_in_correcting(scores: NDArray, k: int) -> list[Mistake]:
    q = 1 / (k - 1)
    return [
        Mistake("naive", half_width(scores, 0), "That is the naive half-width: q is missing."),
        Mistake(
            "splits-for-folds",
            half_width(scores, 1 / (len(scores) - 1)),
            "You used 1/(J − 1) for q. It depends on the folds in one repeat: 1/(K − 1).",
        ),
        Mistake(
            "test-share",
            half_width(scores, 1 / k),
            "q is test rows over *training* rows: 1/(K − 1), not 1/K.",
        ),
        Mistake(
            "divided-again",
            half_width(scores, q) / math.sqrt(k),
            "You divided the corrected variance by K. It is already the variance of the mean.",
        ),
        Mistake(
            "normal-multiplier",
            half_width(scores, q, multiplier=1.96),
            "With so few scores you need Student's t, not 1.96.",
        ),
        Mistake(
            "population-sd",
            half_width(scores, q, ddof=0),
            "`np.std` divides by J. You need J − 1: pass `ddof=1`.",
        ),
    ]


def predictions(rng: np.random.Generator) -> list[dict[str, Any]]:
    """Classes of unequal size; the commonest is mostly right and the others mostly wrong."""
    cases = []
    classes: list[tuple[list, list[int]]] = [
        ([0, 1], [9, 5]),
        (["healthy", "ill"], [40, 10]),
        ([1, 2, 5], [50, 20, 8]),
    ]
    for labels, counts in classes:
        y = np.repeat(labels, counts)
        predicted = y.copy()
        for place, label in enumerate(labels):
            rows = np.flatnonzero(y == label)
            right = len(rows) - rng.integers(1, 3) if place == 0 else rng.integers(1, 3)
            predicted[rows[right:]] = labels[place - 1]
        order = rng.permutation(len(y))
        cases.append({"y": y[order], "predicted": predicted[order]})
    return cases


def class_accuracies(y: NDArray, predicted: NDArray) -> NDArray:
    return np.array([np.mean(predicted[y == label] == label) for label in np.unique(y)])


def between_classes(y: NDArray, predicted: NDArray) -> float:
    counts = np.unique(y, return_counts=True)[1]
    gaps = class_accuracies(y, predicted) - np.mean(y == predicted)
    return np.average(gaps**2, weights=counts)


def correlated_designs(rng: np.random.Generator) -> list[dict[str, Any]]:
    cases = [{"J": n, "rho": round(rng.uniform(0.08, 0.35), 2)} for n in (3, 5, 25, 50)]
    return [*cases, {"J": 10, "rho": 0.0}]


def coverage(n_splits: int, too_short_by: float, multiplier: float | None = None) -> float:
    student = stats.t(n_splits - 1)
    return 2 * student.cdf((multiplier or student.ppf(0.975)) / too_short_by) - 1


def variance_ratio(n_splits: int, rho: float) -> float:
    return 1 + n_splits * rho / (1 - rho)


EXERCISES = [
    Values(
        "six_scores",
        title="Two repeats of three folds",
        stars=1,
        answers={
            "sd_of_six": Number(
                SIX.std(ddof=1),
                [Mistake("population-sd", SIX.std(), "`np.std` divides by J. Pass `ddof=1`.")],
            ),
            "naive_half_width": Number(
                half_width(SIX, 0),
                [
                    Mistake(
                        "error-not-half-width",
                        half_width(SIX, 0, multiplier=1),
                        "That is the standard error. Multiply it by t.",
                    )
                ],
                tolerance=0.0005,  # forgives an s rounded to two digits
            ),
            "corrected_half_width": Number(
                half_width(SIX, 1 / 2), slips_in_correcting(SIX, 3), tolerance=0.001
            ),
            "variance_ratio": Number(
                1 + len(SIX) / 2,
                [
                    Mistake(
                        "ratio-of-widths",
                        math.sqrt(1 + len(SIX) / 2),
                        "That is the ratio of the widths. Variances go with its square.",
                    )
                ],
                tolerance=0.15,  # forgives a ratio of rounded half-widths
            ),
        },
        hints=[
            "J counts all the scores. K counts the folds of one repeat. Here they differ.",
            "Each half-width is t times s times a square root: of 1/J, or of 1/J + 1/(K − 1).",
        ],
        explanation="The second repeat halves 1/J and leaves q alone, so the naive interval "
        "falls further behind.",
    ),
    Values(
        "rows_needed",
        title="How many rows?",
        stars=1,
        answers={
            "rows_needed": Number(
                ROW_VARIANCE * (1.96 / 0.015) ** 2,
                [
                    Mistake(
                        "one-error",
                        ROW_VARIANCE / 0.015**2,
                        "That makes one standard error 0.015. The half-width is 1.96 of them.",
                    ),
                    Mistake(
                        "two-errors",
                        ROW_VARIANCE * (2 / 0.015) ** 2,
                        "That uses two standard errors. The task asks for 1.96.",
                    ),
                    Mistake(
                        "full-width",
                        ROW_VARIANCE * (1.96 / 0.03) ** 2,
                        "You used the whole width of the interval. 0.015 is the half-width.",
                    ),
                ],
            ),
            "best_half_width": Number(
                1.96 * math.sqrt(ROW_VARIANCE / 500),
                [
                    Mistake(
                        "repeats-as-rows",
                        1.96 * math.sqrt(ROW_VARIANCE / (500 * 20)),
                        "Testing a row twenty times does not make it twenty rows.",
                    ),
                    Mistake(
                        "one-fold",
                        1.96 * math.sqrt(ROW_VARIANCE / 50),
                        "That is for one test fold. The mean score tests every row.",
                    ),
                    Mistake(
                        "error-not-half-width",
                        math.sqrt(ROW_VARIANCE / 500),
                        "That is the standard error. Multiply it by 1.96.",
                    ),
                ],
            ),
        },
        hints=[
            "Set 1.96 times the floor equal to the half-width, and solve for n.",
            "For the second part, ask how many different rows the client's plan tests.",
        ],
        explanation="Only rows enter the floor. It tells you before any fit whether a wish for "
        "precision can be met.",
    ),
    Values(
        "what_repeats_buy",
        title="What repeats can buy",
        stars=2,
        answers={
            "endless_sd": Number(
                math.sqrt(LASTING_VARIANCE),
                [
                    Mistake(
                        "variance-not-sd", LASTING_VARIANCE, "That is the variance. Take its root."
                    ),
                    Mistake(
                        "added-sds",
                        2 * FOUR_REPEATS - ONE_REPEAT,
                        "Standard deviations do not add. Work with variances.",
                    ),
                    Mistake(
                        "averages-away",
                        0,
                        "Repeats average out the dealing, but never the luck of the data set.",
                    ),
                    Mistake(
                        "dealing-part",
                        math.sqrt(ONE_REPEAT**2 - LASTING_VARIANCE),
                        "That is the part that repeats remove. Give the part that stays.",
                    ),
                ],
            ),
            "repeats_needed": Number(
                REPEATS,
                [
                    Mistake("rounded-down", REPEATS - 1, "That falls just short. Round up."),
                    *(
                        Mistake(
                            "rounded-early",
                            REPEATS + extra,
                            "Fewer will do. Did you round the first answer before using it?",
                        )
                        for extra in (1, 2)
                    ),
                ],
            ),
        },
        hints=[
            "The variance has a part between data sets and a part between dealings of one data "
            "set. Averaging R repeats divides only one of them by R.",
            "Write the variance as A + B/R. The two given figures, squared, make two equations.",
        ],
        explanation="The first few repeats buy nearly all that repeats can. What stays is the "
        "luck of having drawn these rows.",
    ),
    Values(
        "repeat_means",
        title="Find the fault",
        stars=2,
        answers={
            "cause": Choice(
                "b",
                list("abcd"),
                [
                    Mistake("inner-folds", "a", "The inner loop is part of the procedure."),
                    Mistake("small-df", "c", "Fewer degrees of freedom make t larger."),
                    Mistake("twice", "d", "It appears once. Look at what it is multiplied by."),
                ],
            ),
            "honest_half_width": Number(
                half_width(TWELVE, 1 / 3),
                [
                    *slips_in_correcting(TWELVE, 4),
                    Mistake(
                        "repeat-means",
                        half_width(BY_REPEAT.mean(axis=1), 1 / 3),
                        "That is the colleague's figure. Take s from the single scores.",
                    ),
                    Mistake(
                        "inner-folds",
                        half_width(TWELVE, 1 / 9),
                        "q comes from the outer folds, not the inner ones.",
                    ),
                ],
            ),
        },
        hints=[
            "Imagine a model that ignores its training rows. How would the three means differ?",
            "The corrected interval takes s, J and the degrees of freedom from all the outer "
            "scores, and K from one repeat.",
        ],
        explanation="Averaging a repeat wipes out the variation between test rows, which is the "
        "largest source and the one that the correction scales up.",
    ),
    Function(
        "hidden_variance",
        title="The hidden variance",
        stars=2,
        name="hidden_variance",
        inputs=predictions,
        reference=lambda y, predicted: between_classes(y, predicted) / len(y),
        mistakes=[
            Mistake(
                "per-row",
                between_classes,
                "That is the between-class variance of one row. Accuracy is a mean of n rows.",
            ),
            Mistake(
                "unweighted",
                lambda y, predicted: class_accuracies(y, predicted).var() / len(y),
                "You gave the classes equal weight. Weight each by its share of the rows.",
            ),
            Mistake(
                "whole-variance",
                lambda y, predicted: np.var(y == predicted) / len(y),
                "That includes the variance within classes, which the folds do show.",
            ),
            Mistake(
                "within-classes",
                lambda y, predicted: (
                    (np.var(y == predicted) - between_classes(y, predicted)) / len(y)
                ),
                "That is the part within classes, which the folds do show. Return the other part.",
            ),
            Mistake(
                "root",
                lambda y, predicted: math.sqrt(between_classes(y, predicted) / len(y)),
                "That is a standard error. Return the variance, which can be added to another.",
            ),
        ],
        bans=["fairlib"],
        hints=[
            "For each true label you need its share of the rows, and the accuracy on those rows.",
            "Square each class's distance from the overall accuracy, average with the shares as "
            "weights, and divide by the number of rows.",
        ],
        explanation="The term needs no new fit: the out-of-fold predictions hold all of it.",
    ),
    Function(
        "naive_coverage",
        title="Predict the collapse",
        stars=3,
        name="naive_coverage",
        inputs=correlated_designs,
        reference=lambda n, rho: coverage(n, math.sqrt(variance_ratio(n, rho))),
        mistakes=[
            Mistake(
                "no-root",
                lambda n, rho: coverage(n, variance_ratio(n, rho)),
                "You scaled t by a ratio of variances. Widths go with its square root.",
            ),
            Mistake(
                "s-taken-as-sigma",
                lambda n, rho: coverage(n, math.sqrt(1 + (n - 1) * rho)),
                "You allowed for the larger variance of the mean. Correlation also shrinks s.",
            ),
            Mistake(
                "normal-multiplier",
                lambda n, rho: coverage(n, math.sqrt(variance_ratio(n, rho)), multiplier=1.96),
                "The naive interval uses Student's t with J − 1 degrees of freedom, not 1.96.",
            ),
            Mistake(
                "one-tail",
                lambda n, rho: (1 + coverage(n, math.sqrt(variance_ratio(n, rho)))) / 2,
                "An interval can miss on either side. You counted one.",
            ),
        ],
        hints=[
            "The interval covers when the mean is within t times s over root J of the truth. "
            "Rewrite that as a bound on the quantity in the task.",
            "Sigma cancels. The bound is t divided by the square root of the true variance of "
            "the mean over the expected naive one.",
        ],
        explanation="For any positive correlation, the coverage falls towards zero as J grows.",
    ),
]
