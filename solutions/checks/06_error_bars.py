"""Checks for lesson 06."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

import fairlib as fl
from fairlib.course.dice import Dice
from fairlib.course.draws import drawn
from fairlib.course.exercises import Choice, Function, Mistake, Number, Values
from fairlib.simulation import NearestMean, TwoClasses
from fairlib.stats import corrected_t_interval, naive_interval

MULTIPLIER = 1.96


def half_width(scores: NDArray, q: float, multiplier: float | None = None, ddof: int = 1) -> float:
    multiplier = multiplier or special.stdtrit(len(scores) - 1, 0.975)
    return multiplier * scores.std(ddof=ddof) * math.sqrt(1 / len(scores) + q)


def slips_in_correcting(scores: NDArray, k: int) -> list[Mistake]:
    q = 1 / (k - 1)
    return [
        Mistake("naive", half_width(scores, 0), "That is the naive half-width: q is missing."),
        Mistake(
            "splits-for-folds",
            half_width(scores, 1 / (len(scores) - 1)),
            "You used 1/(J − 1) for q. It depends on the folds in one repeat: 1/(k − 1).",
        ),
        Mistake(
            "test-share",
            half_width(scores, 1 / k),
            "q is test rows over *training* rows: 1/(k − 1), not 1/k.",
        ),
        Mistake(
            "divided-again",
            half_width(scores, q) / math.sqrt(k),
            "You divided the corrected variance by k. It is already the variance of the mean.",
        ),
        Mistake(
            "normal-multiplier",
            half_width(scores, q, multiplier=1.96),
            "With so few scores you need Student's t, not 1.96.",
        ),
        Mistake(
            "df-from-folds",
            half_width(scores, q, multiplier=special.stdtrit(k - 1, 0.975)),
            "The degrees of freedom are J − 1, where J counts the scores of all the repeats.",
        ),
        Mistake(
            "error-not-half-width",
            half_width(scores, q, multiplier=1),
            "That is the standard error. Multiply it by the critical value.",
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


def tables_with_targets(rng: np.random.Generator) -> list[dict[str, Any]]:
    """Targets inside the interval on both sides of its centre, far below it and far above it."""
    cases = []
    model = NearestMean(balanced=False)
    for minority, half_widths in [(0.15, -0.4), (0.2, 0.4), (0.5, -2), (0.5, 2)]:
        data = TwoClasses((0.6, 0.6), minority).sample(160, int(rng.integers(2**31)))
        low, high = fl.evaluate({"model": model}, data.X, data.y).interval("model")
        target = round((low + high + half_widths * (high - low)) / 2, 3)
        cases.append({"model": model, "X": data.X, "y": data.y, "target": target})
    return cases


def by_both_ends(low: float, high: float, target: float) -> str:
    return "met" if low > target else "missed" if high < target else "open"


def target_judge(
    interval: Callable[[Any], Any] = lambda scores: scores.interval("model"),
    conclude: Callable[[float, float, float], str] = by_both_ends,
) -> Callable[..., tuple[float, float, str]]:
    """An answer to `judge_target`, from its interval and its way to a conclusion."""

    def answer(model: Any, X: NDArray, y: NDArray, target: float) -> tuple[float, float, str]:
        low, high = interval(fl.evaluate({"model": model}, X, y, scoring="accuracy"))
        return low, high, conclude(low, high, target)

    return answer


def designs_above_the_stand_in(rng: np.random.Generator) -> list[dict[str, Any]]:
    """Many splits tell the wrong correlations apart, and three show a missing Student's t."""
    return [
        {"k": k, "repeats": repeats, "rho": round(rng.uniform(0.3, 0.36), 2), "n_sets": 2000}
        for k, repeats in [(10, 3), (3, 1)]
    ]


def corrected_coverage(k: int, repeats: int, rho: float, multiplier: float | None = None) -> float:
    n_splits = k * repeats
    too_short_by = math.sqrt(variance_ratio(n_splits, rho) / variance_ratio(n_splits, 1 / k))
    return coverage(n_splits, too_short_by, multiplier)


def judge_coverage(share: Any, k: int, repeats: int, rho: float, n_sets: int) -> Mistake | None:
    def near(expected: float) -> bool:
        # The extra two teams matter only where nearly all intervals cover.
        reach = 4.5 * math.sqrt(expected * (1 - expected) / n_sets) + 2 / n_sets
        return abs(float(share) - expected) <= reach

    right = corrected_coverage(k, repeats, rho)
    if near(right):
        return None
    if float(share) > 1:
        return Mistake("not-a-share", None, "Return a fraction, not a count or a percentage.")
    slips = [
        Mistake(
            "naive",
            coverage(k * repeats, math.sqrt(variance_ratio(k * repeats, rho))),
            "That is the coverage of the naive interval. Add q = 1/(k − 1) under the root.",
        ),
        Mistake(
            "no-shared-luck",
            corrected_coverage(k, repeats, 0),
            "Nearly every interval covers. Do all of a team's scores share one draw of luck, and "
            "do you hold the interval against the true mean, and not the team's own?",
        ),
        Mistake(
            "variances-as-weights",
            corrected_coverage(k, repeats, rho**2 / (rho**2 + (1 - rho) ** 2)),
            "Your scores are less correlated than asked. The two pieces need the *variances* ρ "
            "and 1 − ρ, so multiply them by the square roots.",
        ),
        Mistake(
            "normal-multiplier",
            corrected_coverage(k, repeats, rho, multiplier=1.96),
            "With so few scores the interval needs Student's t, not 1.96.",
        ),
        Mistake("misses", 1 - right, "That is the share of intervals that miss the truth."),
    ]
    message = f"The coverage should be near {right:.2f}. Check each step."
    return next((slip for slip in slips if near(slip.answer)), Mistake("other", None, message))


SPREADS = [0.008, 0.011, 0.015, 0.02, 0.027, 0.036, 0.05, 0.065, 0.085]
SIX_CRITICAL = 2.571


def draw_six_scores(dice: Dice) -> dict[str, Any]:
    centre, spread = dice.uniform(0.62, 0.85, 2), dice.choice(SPREADS)
    scores = [dice.normal(centre, spread, 3) for _ in range(6)]
    return {"six_scores": scores, "six_critical": SIX_CRITICAL}


@drawn(
    draw_six_scores,
    six_scores=[0.712, 0.768, 0.741, 0.695, 0.759, 0.735],
    six_critical=SIX_CRITICAL,
)
def two_repeats(six_scores: list[float], **_: float) -> Values:
    scores = np.array(six_scores)
    return Values(
        "six_scores",
        title="Two repeats of three folds",
        stars=1,
        teaches=scores.max() < 0.98 and scores.std(ddof=1) < 0.1,
        answers={
            "sd_of_six": Number(
                scores.std(ddof=1),
                [Mistake("population-sd", scores.std(), "`np.std` divides by J. Pass `ddof=1`.")],
            ),
            "naive_half_width": Number(
                half_width(scores, 0),
                [
                    Mistake(
                        "error-not-half-width",
                        half_width(scores, 0, multiplier=1),
                        "That is the standard error. Multiply it by the critical value.",
                    ),
                    Mistake(
                        "normal-multiplier",
                        half_width(scores, 0, multiplier=1.96),
                        "With so few scores you need Student's t, not 1.96.",
                    ),
                ],
                tolerance=0.0005,  # forgives an s rounded to two digits
            ),
            "corrected_half_width": Number(
                half_width(scores, 1 / 2), slips_in_correcting(scores, 3), tolerance=0.001
            ),
            "variance_ratio": Number(
                1 + len(scores) / 2,
                [
                    Mistake(
                        "ratio-of-widths",
                        math.sqrt(1 + len(scores) / 2),
                        "That is the ratio of the widths. Variances go with its square.",
                    ),
                    Mistake(
                        "folds-for-splits",
                        1 + 3 / 2,
                        "J counts the scores of both repeats, and k the folds of one.",
                    ),
                ],
                tolerance=0.15,  # forgives a ratio of rounded half-widths
            ),
        },
        hints=[
            "J counts all the scores. k counts the folds of one repeat. Here they differ.",
            "Each half-width is the critical value times s times a square root: of 1/J, or of "
            "1/J + 1/(k − 1).",
        ],
        explanation="The second repeat halves 1/J and leaves q alone, so the naive interval "
        "falls further behind.",
    )


def draw_client(dice: Dice) -> dict[str, Any]:
    return {
        "expected_accuracy": dice.uniform(0.7, 0.95, 2),
        "wanted_half_width": dice.uniform(0.008, 0.025, 3),
        "multiplier": MULTIPLIER,
        "client_rows": 50 * dice.integer(4, 18),
        "client_repeats": dice.choice([5, 15, 20, 25, 30, 50]),
    }


@drawn(
    draw_client,
    expected_accuracy=0.88,
    wanted_half_width=0.015,
    multiplier=MULTIPLIER,
    client_rows=500,
    client_repeats=20,
)
def rows_needed(
    expected_accuracy: float,
    wanted_half_width: float,
    multiplier: float,
    client_rows: int,
    client_repeats: int,
) -> Values:
    row_variance = expected_accuracy * (1 - expected_accuracy)
    needed = row_variance * (multiplier / wanted_half_width) ** 2
    return Values(
        "rows_needed",
        title="How many rows?",
        stars=1,
        teaches=needed > 1.5 * client_rows,
        answers={
            "rows_needed": Number(
                float(math.ceil(needed)),  # an int would have to be met exactly
                [
                    Mistake(
                        "one-error",
                        row_variance / wanted_half_width**2,
                        f"The half-width is {multiplier} standard errors, and you used one.",
                    ),
                    Mistake(
                        "two-errors",
                        row_variance * (2 / wanted_half_width) ** 2,
                        f"That uses two standard errors. The task asks for {multiplier}.",
                    ),
                    Mistake(
                        "full-width",
                        row_variance * (multiplier / (2 * wanted_half_width)) ** 2,
                        f"That takes the whole width. {wanted_half_width} is the half-width.",
                    ),
                ],
                tolerance=4.5,  # forgives a few rows, and no more
            ),
            "best_half_width": Number(
                multiplier * math.sqrt(row_variance / client_rows),
                [
                    Mistake(
                        "repeats-as-rows",
                        multiplier * math.sqrt(row_variance / (client_rows * client_repeats)),
                        "Testing a row again does not make it a new row.",
                    ),
                    Mistake(
                        "one-fold",
                        multiplier * math.sqrt(row_variance / (client_rows / 10)),
                        "That is for one test fold. The mean score tests every row.",
                    ),
                    Mistake(
                        "error-not-half-width",
                        math.sqrt(row_variance / client_rows),
                        f"That is the standard error. Multiply it by {multiplier}.",
                    ),
                ],
            ),
        },
        hints=[
            f"The floor is √(μ(1 − μ)/n), for an accuracy μ and n rows. Set {multiplier} times "
            "that equal to the half-width, and solve for n.",
            "For the second part, ask how many different rows the client's plan tests.",
        ],
        explanation="Only rows enter the floor. It tells you before any fit whether a wish for "
        "precision can be met.",
    )


def draw_spreads(dice: Dice) -> dict[str, Any]:
    one = dice.uniform(0.025, 0.07, 3)
    four = round(one * dice.uniform(0.66, 0.86, 2), 3)
    wanted = round(four * dice.uniform(0.93, 0.98, 2), 3)
    return {"sd_one_repeat": one, "sd_four_repeats": four, "sd_wanted": wanted}


@drawn(draw_spreads, sd_one_repeat=0.036, sd_four_repeats=0.030, sd_wanted=0.029)
def what_repeats_buy(sd_one_repeat: float, sd_four_repeats: float, sd_wanted: float) -> Values:
    lasting = (4 * sd_four_repeats**2 - sd_one_repeat**2) / 3
    dealing, room = sd_one_repeat**2 - lasting, sd_wanted**2 - lasting
    exact = dealing / room if room > 0 else 0
    repeats = math.ceil(exact)
    return Values(
        "what_repeats_buy",
        title="What repeats can buy",
        stars=2,
        teaches=5 < exact < 30 and 0.15 < exact % 1 < 0.85,
        answers={
            "endless_sd": Number(
                math.sqrt(lasting),
                [
                    Mistake("variance-not-sd", lasting, "That is the variance. Take its root."),
                    Mistake(
                        "added-sds",
                        2 * sd_four_repeats - sd_one_repeat,
                        "Standard deviations do not add. Work with variances.",
                    ),
                    Mistake(
                        "averages-away",
                        0,
                        "Repeats average out the dealing, but never the luck of the data set.",
                    ),
                    Mistake(
                        "dealing-part",
                        math.sqrt(dealing),
                        "That is the part that repeats remove. Give the part that stays.",
                    ),
                ],
            ),
            "repeats_needed": Number(
                repeats,
                [
                    Mistake("rounded-down", repeats - 1, "That falls just short. Round up."),
                    *(
                        Mistake(
                            "rounded-early",
                            repeats + extra,
                            "Fewer will do. Did you round the first answer before using it?",
                        )
                        for extra in (1, 2)
                    ),
                ],
            ),
        },
        hints=[
            "The variance has a part between data sets and a part between dealings of one data "
            "set. Averaging r repeats divides only one of them by r.",
            "Write the variance as `lasting + dealing / r`. The two given figures, squared, make "
            "two equations for the two unknowns.",
        ],
        explanation="The first few repeats buy nearly all that repeats can. What stays is the "
        "luck of having drawn these rows.",
    )


def draw_repeats(dice: Dice) -> dict[str, Any]:
    centre, spread = dice.uniform(0.62, 0.82, 2), dice.choice(SPREADS)
    folds = np.array([[dice.normal(0, spread, 4) for _ in range(4)] for _ in range(3)])
    levels = np.array([[dice.normal(centre, spread / 10, 4)] for _ in range(3)])
    return {"by_repeat": (levels + folds - folds.mean(axis=1, keepdims=True)).round(3).tolist()}


@drawn(
    draw_repeats,
    by_repeat=[[0.74, 0.82, 0.78, 0.7], [0.8, 0.72, 0.76, 0.78], [0.68, 0.8, 0.84, 0.74]],
)
def repeat_means(by_repeat: list[list[float]]) -> Values:
    scores = np.ravel(by_repeat)
    honest, colleagues = half_width(scores, 1 / 3), half_width(np.mean(by_repeat, axis=1), 1 / 3)
    return Values(
        "repeat_means",
        title="Find the fault",
        stars=2,
        teaches=scores.max() < 0.98 and 0 < colleagues < 0.4 * honest,
        answers={
            "cause": Choice(
                "b",
                list("abcd"),
                [
                    Mistake("inner-folds", "a", "The inner loop is part of the procedure."),
                    Mistake("small-df", "c", "Few degrees of freedom make it larger."),
                    Mistake("twice", "d", "It appears once. Look at what it is multiplied by."),
                ],
            ),
            "honest_half_width": Number(
                honest,
                [
                    *slips_in_correcting(scores, 4),
                    Mistake(
                        "normal-multiplier-or-test-share",
                        float(f"{half_width(scores, 1 / 4):.2g}"),
                        "Two slips give about this: 1.96 in place of Student's t, and 1/k in "
                        "place of 1/(k − 1).",
                    ),
                    Mistake(
                        "repeat-means",
                        colleagues,
                        "That is the colleague's figure. Take s from the single scores.",
                    ),
                    Mistake(
                        "inner-folds",
                        half_width(scores, 1 / 9),
                        "q comes from the outer folds, not the inner ones.",
                    ),
                ],
            ),
        },
        hints=[
            "Imagine a model that ignores its training rows. How would the three means differ?",
            "The corrected interval takes s, J and the degrees of freedom from all the outer "
            "scores, and k from one repeat.",
        ],
        explanation="Averaging a repeat wipes out the variation between test rows, which is the "
        "largest source and the one that the correction scales up.",
    )


EXERCISES = [
    two_repeats,
    rows_needed,
    what_repeats_buy,
    repeat_means,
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
                "You scaled the critical value by a ratio of variances. Use its square root.",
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
            "The interval covers when the mean is within its half-width of the truth. "
            "Rewrite that as a bound on the quantity in the task.",
            "σ cancels. The bound is the critical value divided by the square root of a ratio: "
            "the true variance of the mean over the expected naive one.",
        ],
        explanation="For any positive correlation, the coverage falls towards zero as J grows.",
    ),
    Function(
        "judge_target",
        title="Has the model met its target?",
        stars=2,
        name="judge_target",
        inputs=tables_with_targets,
        reference=target_judge(),
        tolerance=0.0006,  # forgives ends rounded to three decimals
        mistakes=[
            Mistake(
                "naive",
                target_judge(lambda scores: naive_interval(scores["model"])),
                "That is the naive interval, which takes the splits to be independent.",
            ),
            Mistake(
                "no-class-shares",
                target_judge(lambda scores: corrected_t_interval(scores["model"], k=5)),
                "That is the corrected interval from the scores alone. The default folds are "
                "stratified, so it misses the variance of the class shares.",
            ),
            Mistake(
                "textbook-interval",
                target_judge(lambda scores: scores.interval("model", test="corrected-t")),
                "That is the textbook interval, which is too short for unstable learners. "
                "Leave out `test=`.",
            ),
            Mistake(
                "mean-decides",
                target_judge(
                    conclude=lambda low, high, target: (
                        "met" if low + high > 2 * target else "missed"
                    )
                ),
                "Your interval is right, but you judge by its centre. A target inside the "
                "interval could lie on either side of the truth.",
            ),
            Mistake(
                "unproven-as-missed",
                target_judge(
                    conclude=lambda low, high, target: "met" if low > target else "missed"
                ),
                "Failing to show that the target is met does not show that it is missed.",
            ),
        ],
        hints=[
            "`fl.evaluate` takes a dictionary of models, so give yours a name. Its result has a "
            "method that takes this name and returns the two ends.",
            "The data settle the question only if the whole interval lies on one side of the "
            "target.",
        ],
        explanation="An accuracy above the target is not enough: the whole interval has to clear "
        "it. With a rare class, the class shares can make up most of that interval.",
    ),
    Function(
        "simulated_coverage",
        title="When the stand-in is wrong",
        stars=3,
        name="simulated_coverage",
        inputs=designs_above_the_stand_in,
        reference=lambda k, repeats, rho, n_sets: corrected_coverage(k, repeats, rho),
        accepts=judge_coverage,
        hints=[
            "A score is √ρ times the team's shared luck plus √(1 − ρ) times its own luck. Draw "
            "the shared luck once for each team.",
            "The truth is 0, so an interval covers when the size of the team's mean is at most "
            "its half-width.",
        ],
        explanation="The corrected interval keeps its promise exactly when ρ = 1/k. Try your "
        "function on either side of that: it covers too often below, and too seldom above.",
    ),
]
