"""Checks for lesson 05."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom

from fairlib.course.exercises import Choice, Function, Mistake, Number, Values

SHARES = np.array([0.5, 0.4, 0.1])
AGREE = SHARES @ SHARES  # the chance that two rows have the same label
FEWEST_FOLDS = math.ceil(1 / (1 - 0.93))

ERRORS = (0.310, 0.230, 0.180)  # at 50, 100 and 200 rows
FIRST_DROP, SECOND_DROP = -np.diff(ERRORS)
ALPHA = math.log2(FIRST_DROP / SECOND_DROP)
LIMIT = ERRORS[2] - SECOND_DROP / (2**ALPHA - 1)


def paired_studies(rng: np.random.Generator) -> list[dict[str, Any]]:
    cases = []
    for seeds, sign in ((3, 1), (6, -1), (40, 1)):
        truths = rng.uniform(0.6, 0.85, seeds).round(3)
        misses = sign * rng.permutation(np.linspace(-0.02, rng.uniform(0.04, 0.1), seeds))
        cases.append({"estimates": (truths + misses).round(3), "truths": truths})
    return cases


def standard_error(values: NDArray, ddof: int = 1) -> float:
    return values.std(ddof=ddof) / math.sqrt(len(values))


def bias_with(error: Callable[[NDArray, NDArray], float]) -> Callable[..., tuple[float, float]]:
    return lambda estimates, truths: (np.mean(estimates - truths), error(estimates, truths))


def at_picks(table: NDArray, picks: NDArray) -> float:
    return table[np.arange(len(table)), picks].mean()


def error_tables(rng: np.random.Generator) -> list[dict[str, Any]]:
    cases = []
    for shape in ((2, 3), (3, 4), (5, 8), (10, 6)):
        inner, outer = rng.uniform(3, 9, (2, *shape)).round(2)
        # A clear winner in each split, and never the same one twice running.
        winners = (rng.integers(shape[1]) + np.arange(shape[0])) % shape[1]
        inner[np.arange(shape[0]), winners] = rng.uniform(1, 2.5, shape[0]).round(2)
        cases.append({"inner_errors": inner, "outer_errors": outer})
    return cases


def two_candidates(rng: np.random.Generator) -> list[dict[str, Any]]:
    cases = []
    for rows, sign in ((1, 1), (4, -1), (10, 1), (25, -1)):
        first = round(rng.uniform(0.55, 0.7), 2)
        second = round(first + sign * rng.uniform(0.1, 0.25), 2)
        cases.append({"p_first": first, "p_second": second, "rows": rows})
    return cases


def joint_chances(p_first: float, p_second: float, rows: int) -> NDArray:
    counts = np.arange(rows + 1)
    return np.outer(binom.pmf(counts, rows, p_first), binom.pmf(counts, rows, p_second))


def kept_score(p_first: float, p_second: float, rows: int, ties_to_first: float = 1.0) -> float:
    joint = joint_chances(p_first, p_second, rows)
    keeps_first = np.tril(joint, -1).sum() + ties_to_first * np.trace(joint)
    return keeps_first * p_first + (1 - keeps_first) * p_second


def winning_score(p_first: float, p_second: float, rows: int) -> float:
    shares = np.arange(rows + 1) / rows
    return np.sum(joint_chances(p_first, p_second, rows) * np.maximum.outer(shares, shares))


EXERCISES = [
    Values(
        "read_the_table",
        title="Three labels",
        stars=1,
        answers={
            "chance_of_zero": Number(
                1 - AGREE,
                [
                    Mistake("labels-agree", AGREE, "That is the chance that the labels agree."),
                    Mistake(
                        "one-order",
                        (1 - AGREE) / 2,
                        "Red then green and green then red are two data sets. Count both.",
                    ),
                    Mistake(
                        "equal-shares",
                        1 - 1 / len(SHARES),
                        "The nine data sets are not equally likely. Multiply the shares.",
                    ),
                ],
            ),
            "mean_nested": Number(
                AGREE,
                [
                    Mistake(
                        "best-candidate",
                        SHARES.max(),
                        "That is the best candidate's accuracy. One row often picks another.",
                    )
                ],
            ),
            "mean_flat": Number(
                AGREE + (1 - AGREE) / 2,
                [
                    Mistake(
                        "mean-candidate",
                        AGREE + (1 - AGREE) / len(SHARES),
                        "When the labels differ, the best candidate gets one of the *two* rows "
                        "right, however many candidates there are.",
                    )
                ],
            ),
        },
        hints=[
            "Each split keeps the colour of its training row. When is that right on the other row?",
            "Add up the chances of two reds, two greens and two blues. In every other data set "
            "both splits miss, while the best candidate gets one row of the two right.",
        ],
        explanation="The mean nested score is below the best candidate's accuracy, because the "
        "procedure often chooses badly. The mean flat score is above it, which no model can be.",
    ),
    Values(
        "promises",
        title="What the theorem promises",
        stars=1,
        answers={
            "promises": Choice(
                ["a", "c", "e"],
                list("abcde"),
                [
                    Mistake(
                        "best-candidate",
                        list("abce"),
                        "The search does not always find the best candidate, and the target "
                        "includes its wrong choices.",
                    ),
                    Mistake(
                        "always-pessimistic",
                        list("acde"),
                        "The pessimism holds on average at most. Many teams in the first figure "
                        "lie to the right of the diagonal.",
                    ),
                    Mistake(
                        "needs-good-search",
                        list("ce"),
                        "Where does the proof need the search to choose well?",
                    ),
                    Mistake(
                        "needs-all-folds",
                        list("ae"),
                        "Read step 3 again: how many folds has it used so far?",
                    ),
                    Mistake(
                        "grid-adds-bias",
                        list("ac"),
                        "A larger grid flatters the inner score. Does the proof count candidates?",
                    ),
                ],
            ),
            "fewest_folds": Number(
                FEWEST_FOLDS,
                [
                    Mistake(
                        "rounded-down",
                        FEWEST_FOLDS - 1,
                        "Work out (K − 1)/K for that K: it falls just short.",
                    ),
                    Mistake("not-whole", 1 / (1 - 0.93), "Folds come in whole numbers."),
                ],
            ),
        },
        hints=[
            "The proof assumes nothing about what the procedure does with its training rows.",
            "For each claim, ask what the target is, and whether the claim is about an average. "
            "For K, the test fold's share 1/K may be 7% at most.",
        ],
        explanation="A poor search is just another procedure, and it is scored without bias. "
        "One fold is unbiased too; more folds only cut the noise.",
    ),
    Function(
        "bias_and_error",
        title="A bias with its error",
        stars=2,
        name="bias_and_error",
        inputs=paired_studies,
        reference=bias_with(lambda a, b: standard_error(a - b)),
        mistakes=[
            Mistake(
                "unpaired",
                bias_with(lambda a, b: math.hypot(standard_error(a), standard_error(b))),
                "That treats the two arrays as independent. An easy population raises both, so "
                "subtract seed by seed first.",
            ),
            Mistake(
                "truth-taken-as-fixed",
                bias_with(lambda a, b: standard_error(a)),
                "That is the error of the mean estimate. Most of it comes from easy and hard "
                "populations, which cancel when you subtract each seed's truth.",
            ),
            Mistake(
                "sd-not-error",
                bias_with(lambda a, b: np.std(a - b, ddof=1)),
                "That is the spread of one seed's miss. The error of a mean shrinks with the "
                "square root of the number of seeds.",
            ),
            Mistake(
                "population-sd",
                bias_with(lambda a, b: standard_error(a - b, ddof=0)),
                "`np.std` divides by the number of seeds. Pass `ddof=1`.",
            ),
            Mistake(
                "size-only",
                lambda a, b: (abs(np.mean(a - b)), standard_error(a - b)),
                "Keep the sign: estimates that run too low have a negative bias.",
            ),
            Mistake(
                "sign",
                lambda a, b: (np.mean(b - a), standard_error(a - b)),
                "Bias is the estimate minus the truth, so that flattery is positive.",
            ),
        ],
        bans=["fairlib"],
        hints=[
            "Each estimate has its own truth. Make one number for each seed first.",
            "The seeds are independent, so the ordinary standard error of a mean is right here.",
        ],
        explanation="Pairing removes what the estimate and its truth share. Unlike folds, "
        "simulated data sets really are independent, so no correction is needed.",
    ),
    Function(
        "steadied_winner",
        title="Find the fault",
        stars=2,
        name="nested_error",
        inputs=error_tables,
        reference=lambda inner, outer: at_picks(outer, inner.argmin(axis=1)),
        mistakes=[
            Mistake(
                "pooled-choice",
                lambda inner, outer: outer[:, inner.mean(axis=0).argmin()].mean(),
                "The leak is still there. One split's test rows are training rows in every "
                "other split, so they shape those splits' inner errors.",
            ),
            Mistake(
                "chose-on-outer",
                lambda inner, outer: outer.min(axis=1).mean(),
                "Now the test rows choose the winner outright. Choose by the inner errors.",
            ),
            Mistake(
                "inner-best",
                lambda inner, outer: inner.min(axis=1).mean(),
                "Those are the errors that chose the winners. Report their outer errors.",
            ),
            Mistake(
                "every-split-every-winner",
                lambda inner, outer: outer[:, inner.argmin(axis=1)].mean(),
                "`outer_errors[:, winners]` scores every winner on every split. Take one entry "
                "from each line: that of its own winner.",
            ),
            Mistake(
                "first-winner",
                lambda inner, outer: outer[:, inner[0].argmin()].mean(),
                "The first split chose on rows that the other splits test. Let each split choose.",
            ),
            Mistake(
                "largest-error",
                lambda inner, outer: at_picks(outer, inner.argmax(axis=1)),
                "These are errors, so the smallest wins.",
            ),
        ],
        hints=[
            "Which rows were used to compute the inner errors of the second split?",
            "A split's winner may depend on that split's line of `inner_errors` and on nothing "
            "else.",
        ],
        explanation="Averaging the inner errors over the splits lets every row vote on the "
        "winner that it later tests. That breaks assumption 3.",
    ),
    Values(
        "power_law",
        title="Extrapolate on paper",
        stars=2,
        answers={
            "alpha": Number(
                ALPHA,
                [
                    Mistake(
                        "no-limit",
                        math.log2(ERRORS[first] / ERRORS[last]) / (last - first),
                        "That assumes that the error falls to zero. Subtract one error from "
                        "another to get rid of L.",
                    )
                    for first, last in ((0, 1), (1, 2), (0, 2))
                ]
                + [
                    Mistake(
                        "natural-log",
                        math.log(FIRST_DROP / SECOND_DROP),
                        "The sizes double, so you need the logarithm to base 2.",
                    ),
                    Mistake(
                        "ratio-not-exponent",
                        SECOND_DROP / FIRST_DROP,
                        "That is the factor by which a doubling shrinks the drop. It equals one "
                        "half to the power alpha.",
                    ),
                ],
            ),
            "limit": Number(
                LIMIT,
                [
                    Mistake(
                        "one-more-drop",
                        ERRORS[2] - SECOND_DROP,
                        "The error goes on falling with every doubling. Add up all the drops "
                        "that are still to come.",
                    )
                ],
                tolerance=0.001,
            ),
            "error_at_300": Number(
                LIMIT + (ERRORS[2] - LIMIT) * (200 / 300) ** ALPHA,
                [
                    Mistake(
                        "scaled-the-limit",
                        ERRORS[2] * (200 / 300) ** ALPHA,
                        "Only the part of the error above the limit shrinks.",
                    ),
                    Mistake(
                        "straight-line",
                        ERRORS[2] - SECOND_DROP,
                        "That continues in a straight line, but the curve flattens.",
                    ),
                ],
                tolerance=0.001,
            ),
        },
        hints=[
            "Write down the drop from 50 to 100 rows, and the drop from 100 to 200. Neither "
            "contains L.",
            "Each doubling divides the distance to the limit, and so the next drop, by 2 to the "
            "power alpha.",
            "Once you have the limit, scale the distance to it at 200 rows by 200/300 to the "
            "power alpha.",
        ],
        explanation="The exponent rests on a ratio of two small differences. Move one error by "
        "0.01 and solve again to see where extrapolation gets its variance.",
    ),
    Function(
        "procedure_score",
        title="The true score of a procedure",
        stars=3,
        name="procedure_score",
        inputs=two_candidates,
        reference=kept_score,
        mistakes=[
            Mistake(
                "best-candidate",
                lambda first, second, rows: max(first, second),
                "That is the better candidate's score, but the procedure sometimes keeps the "
                "worse one.",
            ),
            Mistake(
                "flat-score",
                winning_score,
                "That is the winner's expected score on the rows that chose it: the flat score. "
                "On new rows the winner scores its true accuracy.",
            ),
            Mistake(
                "ties-to-second",
                lambda first, second, rows: kept_score(first, second, rows, ties_to_first=0),
                "Your ties go to the second candidate. They belong to the first.",
            ),
            Mistake(
                "ties-shared",
                lambda first, second, rows: kept_score(first, second, rows, ties_to_first=0.5),
                "You share the ties. They all belong to the first candidate.",
            ),
        ],
        hints=[
            "The kept model's true accuracy is `p_first` or `p_second`. How likely is each?",
            "Add up the chances of all pairs of counts in which the first is at least the second.",
        ],
        explanation="The procedure scores less than its best candidate, because it sometimes "
        "chooses wrongly. Nested cross-validation counts that cost.",
    ),
]
