"""Checks for lesson 08."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from fairlib.course.exercises import Choice, Function, Mistake, Number, Values
from fairlib.stats import Difference, detectable_multiple

VERDICTS = ["better", "worse", "equivalent", "undecided"]
WRONG_LEVEL = "That uses the 95% interval. Two one-sided tests at 5% need the 90% one."
ONE_TAIL = "That is one tail. Either model could have won, so the test is two-sided."

ON_PAPER = Difference(gap=-0.7, sd=1.2, n_splits=12, test_train_ratio=1 / 3, margin=2)
MEMO_POSTERIOR = stats.t(24, loc=-0.014, scale=0.017)


def gaps_of_every_kind(rng: np.random.Generator) -> list[dict[str, Any]]:
    """In standard errors: a gap and a margin for each verdict and for each usual slip."""
    kinds = [(0.5, 4), (0.5, 1), (3, 1), (-3, 1), (2.6, 6), (-1, 2.88), (-1.5, 2.4), (1.3, 0.8)]
    designs = [(gap, margin, int(rng.choice([19, 24, 29]))) for gap, margin in kinds]
    # Student's bars lie well above the round ones with few splits, and below two with many.
    designs += [(2.4, 1, 4), (0.5, 2.4, 4), (-1.98, 1, 499)]
    cases = []
    for gap, margin, df in designs:
        se = round(rng.uniform(0.002, 0.02), 3)
        cases.append(
            {
                "gap": round(gap * se, 5),
                "se": se,
                "df": df,
                "margin": round(margin * se, 5),
            }
        )
    return cases


def verdict_with(
    level: float = 0.9,
    two_sided: bool = True,
    equivalence_first: bool = True,
    bar: Callable[[int], float] = lambda df: max(2, stats.t.ppf(0.975, df)),
    student: bool = True,
) -> Callable[..., str]:
    def answer(gap: float, se: float, df: int, margin: float) -> str:
        reach = stats.t.ppf((1 + level) / 2, df if student else np.inf) * se
        inside = (abs(gap) if two_sided else gap) + reach < margin
        decided = abs(gap) > bar(df) * se
        if inside and (equivalence_first or not decided):
            return "equivalent"
        if decided:
            return "better" if gap > 0 else "worse"
        return "undecided"

    return answer


def undecided_means_equal(gap: float, se: float, df: int, margin: float) -> str:
    return verdict_with()(gap, se, df, margin).replace("undecided", "equivalent")


def predictions(rng: np.random.Generator) -> list[dict[str, Any]]:
    """Three classes, so that two models can disagree and both be wrong."""
    cases = []
    for only_a, only_b, both_wrong, both_right in [
        (0, int(rng.integers(3, 5)), 2, 1),
        (int(rng.integers(8, 12)), int(rng.integers(2, 5)), 4, 20),
        (5, 5, 3, 10),
        (0, 0, 2, 4),
        (4, 0, 0, 5),  # `a` is never wrong, so a cross-table has only one row
    ]:
        shifts = [(0, 1)] * only_a + [(2, 0)] * only_b + [(1, 2)] * both_wrong
        a, b = rng.permutation(shifts + [(0, 0)] * both_right).T
        truth = rng.integers(3, size=len(a))
        cases.append({"truth": truth, "a": (truth + a) % 3, "b": (truth + b) % 3})
    return cases


def mcnemar_with(
    trials: Callable[..., Any] = lambda truth, a, b: (a == truth) != (b == truth),
    tails: int = 2,
    cap: float = 1.0,
) -> Callable[..., float]:
    def answer(truth: np.ndarray, a: np.ndarray, b: np.ndarray) -> float:
        fewer = min(np.sum((a == truth) & (b != truth)), np.sum((b == truth) & (a != truth)))
        return min(cap, tails * stats.binom.cdf(fewer, np.sum(trials(truth, a, b)), 0.5))

    return answer


def halvings(rng: np.random.Generator) -> list[dict[str, Any]]:
    """The largest gap in size is negative, is never the first, and turns up in both columns."""
    cases = []
    for column in (1, 0, 1):
        gaps = rng.choice(np.arange(1, 40), 10, replace=False) * rng.choice([-1, 1], 10)
        gaps[2 * rng.integers(1, 5) + column] = -rng.integers(45, 60)
        cases.append({"gaps": gaps.reshape(5, 2) / 1000})
    return cases


def smallest_p_with(
    pick: Callable[[np.ndarray], float] = lambda gaps: np.abs(gaps).max(),
    ddof: int = 1,
    df: int = 5,
) -> Callable[..., float]:
    def answer(gaps: np.ndarray) -> float:
        return 2 * stats.t.sf(abs(pick(gaps)) / np.sqrt(gaps.var(axis=1, ddof=ddof).mean()), df)

    return answer


def planned_studies(rng: np.random.Generator) -> list[dict[str, Any]]:
    cases = []
    for gap, margin in [(0, rng.uniform(2.2, 3)), (rng.uniform(0.5, 1), 3), (-1.5, 4), (0, 1.2)]:
        se = round(rng.uniform(0.002, 0.01), 3)
        cases.append({"true_gap": round(gap * se, 4), "se": se, "margin": round(margin * se, 4)})
    return cases


def chance_with(
    level: float = 0.9, floor: float = 0.0, centred: bool = False
) -> Callable[..., float]:
    def answer(true_gap: float, se: float, margin: float) -> float:
        room = margin - stats.norm.ppf((1 + level) / 2) * se
        low, high = stats.norm.cdf([-room, room], 0 if centred else true_gap, se)
        return max(high - low, floor)

    return answer


EXERCISES = [
    Values(
        "margin_by_hand",
        title="Within two points?",
        stars=1,
        answers={
            "turn_se": Number(
                ON_PAPER.corrected_se,
                [
                    Mistake(
                        "naive-error",
                        ON_PAPER.naive_se,
                        "This is the naive error: the 1/(k−1) term is missing.",
                    ),
                    Mistake(
                        "k-for-k-minus-one",
                        1.2 * np.sqrt(1 / 12 + 1 / 4),
                        "There are four folds this time. What is 1/(k−1)?",
                    ),
                ],
            ),
            "turn_interval": Number(
                ON_PAPER.confidence_interval(0.9),
                [Mistake("wrong-level", ON_PAPER.confidence_interval(0.95), WRONG_LEVEL)],
                tolerance=0.015,
            ),
            "turn_detectable": Number(
                ON_PAPER.smallest_detectable_gap,
                [
                    Mistake(
                        "half-power",
                        stats.t.ppf(0.975, ON_PAPER.df) * ON_PAPER.corrected_se,
                        "A true gap right on the bar is found only half of the time.",
                    )
                ],
                tolerance=0.02,  # forgives an error rounded to 0.77
            ),
            "turn_verdict": Choice(
                ON_PAPER.verdict,
                VERDICTS,
                [
                    Mistake(
                        "gap-inside-margin",
                        "equivalent",
                        "The gap is inside the margin. Are both ends of its interval?",
                    ),
                    Mistake("lead-is-verdict", "worse", "Is the gap two errors from zero?"),
                ],
            ),
        },
        hints=[
            "J is folds times repeats. The table above has a row for it.",
            "The interval is the gap plus and minus the 90% multiple of the corrected error. "
            "Compare each end with the margin.",
        ],
        explanation="The lower end just passes −2, so a loss that matters is not ruled out. "
        "Nor is a gap of zero.",
    ),
    Values(
        "rows_for_a_gap",
        title="How many rows?",
        stars=1,
        answers={
            "pilot_detectable": Number(
                detectable_multiple(25) * 0.012,
                [Mistake("half-power", 2 * 0.012, "Two errors are found only half of the time.")],
                tolerance=0.0011,  # forgives the lesson's "about three errors"
            ),
            "rows_needed": Number(
                800 * (detectable_multiple(25) * 0.012 / 0.01) ** 2,
                [
                    Mistake(
                        "linear-in-rows",
                        800 * detectable_multiple(25) * 0.012 / 0.01,
                        "The error falls with the square root of the rows, so square the ratio.",
                    ),
                    Mistake(
                        "error-as-target",
                        800 * (0.012 / 0.01) ** 2,
                        "That brings the error down to 0.01. The detectable gap must get there.",
                    ),
                ],
                tolerance=700,
            ),
        },
        hints=[
            "The smallest detectable gap is a multiple of the error. The multiple depends on J.",
            "By what factor must that gap shrink? The rows grow by the square of that factor.",
        ],
        explanation="About twelve times the pilot. It is a rough plan: the models, and so the "
        "gap and the error, change as the rows grow.",
    ),
    Values(
        "no_loss_claimed",
        title="Find the fault",
        stars=2,
        answers={
            "memo_faults": Choice(
                ["a", "c"],
                list("abcd"),
                [
                    Mistake(
                        "trusts-late-margin",
                        ["a"],
                        "That is one. Now look at when the second margin was chosen.",
                    ),
                    Mistake(
                        "absence-of-evidence",
                        ["c"],
                        "That is one. Now ask what a large p-value can show.",
                    ),
                    Mistake(
                        "wrong-level",
                        ["a", "b", "c"],
                        "One too many. Which interval goes with two one-sided tests at 5%?",
                    ),
                ],
            ),
            "chance_of_real_loss": Number(
                MEMO_POSTERIOR.cdf(-0.01),
                [
                    Mistake(
                        "any-loss",
                        MEMO_POSTERIOR.cdf(0),
                        "That is the chance of any loss at all. Cut at minus the margin.",
                    ),
                    Mistake(
                        "trusts-late-margin",
                        MEMO_POSTERIOR.cdf(-0.05),
                        "That uses the margin that was fitted afterwards. Use the agreed one.",
                    ),
                    Mistake(
                        "other-tail",
                        1 - MEMO_POSTERIOR.cdf(-0.01),
                        "That is the area above minus the margin. A loss lies below it.",
                    ),
                ],
                tolerance=0.003,
            ),
        },
        hints=[
            "Ask of each claim whether it could have come out otherwise with very little data.",
            "The posterior is `stats.t(df, loc=gap, scale=se)`. Find its area below minus the "
            "margin that was agreed in advance.",
        ],
        explanation="A loss that matters is more likely than not, on the very data that were "
        "said to show none.",
    ),
    Function(
        "four_verdicts",
        title="Four verdicts",
        stars=2,
        name="verdict_of",
        inputs=gaps_of_every_kind,
        reference=verdict_with(),
        bans=["fairlib"],
        mistakes=[
            Mistake("wrong-level", verdict_with(level=0.95), WRONG_LEVEL),
            Mistake(
                "gap-inside-margin",
                verdict_with(level=0),
                "The gap alone is inside the margin. Its whole 90% interval must be.",
            ),
            Mistake(
                "one-end",
                verdict_with(two_sided=False),
                "You checked the upper end only. The lower end must clear minus the margin.",
            ),
            Mistake(
                "real-before-small",
                verdict_with(equivalence_first=False),
                "A gap can be real and still too small to matter. Ask about the margin first.",
            ),
            Mistake(
                "two-errors-only",
                verdict_with(bar=lambda df: 2),
                "With few splits, two errors are not enough. The t-test must agree at 5%.",
            ),
            Mistake(
                "t-test-only",
                verdict_with(bar=lambda df: stats.t.ppf(0.975, df)),
                "With very many splits, Student's bar drops below two. A gap must pass both.",
            ),
            Mistake(
                "normal-quantile",
                verdict_with(student=False),
                "1.645 is for a known error. Take the 90% interval from Student's t.",
            ),
            Mistake(
                "absence-of-evidence",
                undecided_means_equal,
                "Failing to find a gap does not show that it is small.",
            ),
        ],
        hints=[
            "There are two separate questions: is it inside the margin, and is it clear of zero?",
            "`stats.t.ppf(0.95, df)` serves the first and `stats.t.ppf(0.975, df)` the second. "
            "The second also needs two errors. Working with `abs(gap)` covers both ends at once.",
        ],
        explanation="Three of the four verdicts are findings. Undecided is what is left when "
        "neither question gets a yes.",
    ),
    Function(
        "mcnemar_exact",
        title="McNemar with three classes",
        stars=2,
        name="mcnemar_p",
        inputs=predictions,
        reference=mcnemar_with(),
        mistakes=[
            Mistake(
                "any-disagreement",
                mcnemar_with(trials=lambda truth, a, b: a != b),
                "Two models can disagree and both be wrong. Such a row favours neither.",
            ),
            Mistake(
                "all-rows",
                mcnemar_with(trials=lambda truth, a, b: len(truth)),
                "Only the rows on which exactly one model is right count as tosses.",
            ),
            Mistake("one-sided", mcnemar_with(tails=1), ONE_TAIL),
            Mistake("no-cap", mcnemar_with(cap=2), "Doubling a tail can pass 1. Cap it there."),
        ],
        hints=[
            "First turn each model's predictions into right or wrong, row by row.",
            "Count the rows where only `a` is right and those where only `b` is. "
            "`stats.binomtest` refuses zero tosses, so handle that case first.",
        ],
        explanation="However large the test set, the evidence lies only in the rows that one "
        "model gets right and the other wrong.",
    ),
    Function(
        "first_split_luck",
        title="Which split came first?",
        stars=2,
        name="luckiest_p",
        inputs=halvings,
        reference=smallest_p_with(),
        mistakes=[
            Mistake(
                "first-gap",
                smallest_p_with(pick=lambda gaps: gaps[0, 0]),
                "That is the test in the order given. Let any of the ten gaps come first.",
            ),
            Mistake(
                "folds-not-swapped",
                smallest_p_with(pick=lambda gaps: np.abs(gaps[:, 0]).max()),
                "You reordered the repeats. The two folds of a repeat can change places too.",
            ),
            Mistake(
                "sign-kept",
                smallest_p_with(pick=np.max),
                "The test is two-sided: the luckiest gap is the largest in size, of either sign.",
            ),
            Mistake(
                "divides-by-two",
                smallest_p_with(ddof=0),
                "Your variances are half of what they should be. `np.var` needs `ddof=1`.",
            ),
            Mistake(
                "nine-df",
                smallest_p_with(df=9),
                "Each repeat gives one degree of freedom, so there are five.",
            ),
        ],
        hints=[
            "Does the denominator change if you reorder the repeats, or swap a repeat's folds?",
            "It does not. So find the gap that makes the numerator largest in size.",
        ],
        explanation="The same ten scores give up to ten different p-values, by order alone. "
        "The F-test uses all ten gaps, and has no such lottery.",
    ),
    Function(
        "equivalence_power",
        title="Could this study ever show equivalence?",
        stars=3,
        name="chance_of_equivalent",
        inputs=planned_studies,
        reference=chance_with(),
        tolerance=0.004,  # forgives 1.64 or 1.65 for the normal quantile
        mistakes=[
            Mistake("wrong-level", chance_with(level=0.95), WRONG_LEVEL),
            Mistake(
                "gap-inside-margin",
                chance_with(level=0),
                "That is the chance that the gap lands inside the margin. Its interval must fit.",
            ),
            Mistake(
                "negative-chance",
                chance_with(floor=-1),
                "When the interval is wider than the band, it never fits: the chance is 0.",
            ),
            Mistake(
                "true-gap-ignored",
                chance_with(centred=True),
                "The measured gap scatters around the true gap, which need not be zero.",
            ),
        ],
        hints=[
            "Between which two values must the measured gap land, for its interval to fit?",
            "Pull each edge of the band inwards by `stats.norm.ppf(0.95)` errors, and take the "
            "normal area between them. What if they cross?",
        ],
        explanation="With a margin under 1.645 errors, not even two equal procedures can be "
        "shown equivalent. Work this out before you collect the data.",
    ),
]
