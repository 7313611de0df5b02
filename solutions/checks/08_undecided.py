"""Checks for lesson 08."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

import fairlib as fl
from fairlib.comparison import PairVerdict
from fairlib.course.exercises import Choice, Function, Mistake, Number, Values
from fairlib.simulation import NearestMean, TwoClasses
from fairlib.stats import Difference, detectable_multiple

VERDICTS = ["better", "worse", "equivalent", "undecided"]
WRONG_LEVEL = "That uses the 95% interval. Two one-sided tests at 5% need the 90% one."
ONE_TAIL = "That is one tail. Either model could have won, so the test is two-sided."

TURN_REPEATS, TURN_FOLDS = 3, 4
ON_PAPER = Difference(
    gap=-0.7,
    sd=1.2,
    n_splits=TURN_REPEATS * TURN_FOLDS,
    test_train_ratio=1 / (TURN_FOLDS - 1),
    margin=2,
)
PILOT_ROWS, PILOT_SE, WANTED_GAP = 800, 0.012, 0.01
PILOT_DETECTABLE = detectable_multiple(25) * PILOT_SE
MEMO_GAP, MEMO_SE, AGREED_MARGIN, LATE_MARGIN = -0.014, 0.017, 0.01, 0.05
MEMO_POSTERIOR = stats.t(24, loc=MEMO_GAP, scale=MEMO_SE)

SENSOR_SIGNAL, SENSOR_ROWS, SENSOR_SEED, SENSOR_MARGIN = [1.6, 1.2, 0.6, 0.1], 900, 4, 0.015
SENSORS_USED = {
    "all": [0, 1, 2, 3],
    "without b": [0, 2, 3],
    "without c": [0, 1, 3],
    "without d": [0, 1, 2],
}


def sensor_rows() -> dict[str, PairVerdict]:
    """Each sensor's letter, with the verdict on the model that does without it."""
    data = TwoClasses(tuple(SENSOR_SIGNAL)).sample(SENSOR_ROWS, SENSOR_SEED)
    models = {name: NearestMean(used) for name, used in SENSORS_USED.items()}
    scores = fl.evaluate(models, data.X, data.y, folds=fl.stratified_folds(data.y), n_jobs=1)
    table = fl.compare(scores, baseline="all", margin=SENSOR_MARGIN)
    return {letter: table[f"without {letter}"] for letter in "bcd"}


SENSORS = sensor_rows()
WITHOUT_C = SENSORS["c"].difference


def sensors_found(*verdicts: str) -> list[str]:
    return [letter for letter, row in SENSORS.items() if row.verdict in verdicts]


def gaps_of_every_kind(rng: np.random.Generator) -> list[dict[str, Any]]:
    """In standard errors: a gap and a margin for each verdict and for each usual slip."""
    kinds = [(0.5, 4), (0.5, 1), (3, 1), (-3, 1), (2.6, 6), (-1, 2.88), (-1.5, 2.4), (1.3, 0.8)]
    designs = [(gap, margin, int(rng.choice([19, 24, 29]))) for gap, margin in kinds]
    # Student's critical values lie well above two with few splits, and below it with many.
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
    critical: Callable[[int], float] = lambda df: max(2, stats.t.ppf(0.975, df)),
    student: bool = True,
) -> Callable[..., str]:
    def answer(gap: float, se: float, df: int, margin: float) -> str:
        reach = stats.t.ppf((1 + level) / 2, df if student else np.inf) * se
        inside = (abs(gap) if two_sided else gap) + reach < margin
        decided = abs(gap) > critical(df) * se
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


N_STUDIES = 2000


def correlated_studies(rng: np.random.Generator) -> list[dict[str, Any]]:
    """Few splits expose a wrong critical value, and a negative gap exposes a lost tail."""
    cases = []
    for gap_in_sigmas, rho, k, repeats in [(1.4, 0.2, 4, 1), (-0.8, 0.1, 5, 4), (0.2, 0.6, 10, 2)]:
        sigma = int(rng.integers(1, 6)) / 100
        cases.append(
            {
                "true_gap": round(gap_in_sigmas * sigma, 3),
                "sigma": sigma,
                "rho": rho,
                "k": k,
                "repeats": repeats,
                "n_studies": N_STUDIES,
            }
        )
    return cases


def power_with(
    corrected: bool = True,
    shared_luck: bool = True,
    critical: Callable[[int], float] = lambda df: stats.t.ppf(0.975, df),
    signs: tuple[int, ...] = (1, -1),
) -> Callable[..., float]:
    """The exact value of a simulation, whose statistic is a multiple of a noncentral t."""

    def answer(
        true_gap: float, sigma: float, rho: float, k: int, repeats: int, n_studies: int
    ) -> float:
        n_splits, rho = k * repeats, rho * shared_luck
        true_se = sigma * np.sqrt(rho + (1 - rho) / n_splits)
        claimed_se = sigma * np.sqrt((1 - rho) * (1 / n_splits + corrected / (k - 1)))
        needed = critical(n_splits - 1) * claimed_se / true_se
        return sum(stats.nct.sf(needed, n_splits - 1, sign * true_gap / true_se) for sign in signs)

    return answer


EXERCISES = [
    Values(
        "margin_by_hand",
        title="Within two points?",
        stars=1,
        givens={
            "turn_repeats": TURN_REPEATS,
            "turn_folds": TURN_FOLDS,
            "turn_gap": ON_PAPER.gap,
            "turn_s": ON_PAPER.sd,
            "turn_margin": ON_PAPER.margin,
        },
        answers={
            "turn_se": Number(
                ON_PAPER.corrected_se,
                [
                    Mistake(
                        "naive-error",
                        ON_PAPER.naive_se,
                        "This is the naive standard error: the 1/(k−1) term is missing.",
                    ),
                    Mistake(
                        "k-for-k-minus-one",
                        ON_PAPER.sd * np.sqrt(1 / ON_PAPER.n_splits + 1 / TURN_FOLDS),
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
                        "A true gap right on the critical value is found only half of the time.",
                    )
                ],
                tolerance=0.02,  # forgives a standard error rounded to 0.77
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
                    Mistake(
                        "lead-is-verdict", "worse", "Is the gap two standard errors from zero?"
                    ),
                ],
            ),
        },
        hints=[
            "J is folds times repeats. The table above has a row for it.",
            "The interval is the gap plus and minus the 90% multiple of the corrected standard "
            "error. Compare each end with the margin.",
        ],
        explanation="The lower end just passes −2, so a loss that matters is not ruled out. "
        "Nor is a gap of zero.",
    ),
    Values(
        "rows_for_a_gap",
        title="How many rows?",
        stars=1,
        givens={"pilot_rows": PILOT_ROWS, "pilot_se": PILOT_SE, "wanted_gap": WANTED_GAP},
        answers={
            "pilot_detectable": Number(
                PILOT_DETECTABLE,
                [
                    Mistake(
                        "half-power",
                        2 * PILOT_SE,
                        "A true gap of two standard errors is found only half of the time.",
                    )
                ],
                tolerance=0.0011,  # forgives the lesson's "about three standard errors"
            ),
            "rows_needed": Number(
                PILOT_ROWS * (PILOT_DETECTABLE / WANTED_GAP) ** 2,
                [
                    Mistake(
                        "linear-in-rows",
                        PILOT_ROWS * PILOT_DETECTABLE / WANTED_GAP,
                        "A standard error falls with the root of the rows, so square the ratio.",
                    ),
                    Mistake(
                        "error-as-target",
                        PILOT_ROWS * (PILOT_SE / WANTED_GAP) ** 2,
                        "That brings the standard error down to the wanted gap. "
                        "It is the detectable gap that must get there.",
                    ),
                ],
                tolerance=700,
            ),
        },
        hints=[
            "The smallest detectable gap is a multiple of the standard error that depends on J.",
            "By what factor must that gap shrink? The rows grow by the square of that factor.",
        ],
        explanation="About twelve times the pilot. It is a rough plan: the models, and so the "
        "gap and its standard error, change as the rows grow.",
    ),
    Values(
        "no_loss_claimed",
        title="Find the fault",
        stars=2,
        givens={
            "memo_gap": MEMO_GAP,
            "memo_se": MEMO_SE,
            "memo_p": 2 * MEMO_POSTERIOR.sf(0),
            "memo_interval": MEMO_POSTERIOR.interval(0.9),
            "agreed_margin": AGREED_MARGIN,
            "late_margin": LATE_MARGIN,
        },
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
                MEMO_POSTERIOR.cdf(-AGREED_MARGIN),
                [
                    Mistake(
                        "any-loss",
                        MEMO_POSTERIOR.cdf(0),
                        "That is the chance of any loss at all. Cut at minus the margin.",
                    ),
                    Mistake(
                        "trusts-late-margin",
                        MEMO_POSTERIOR.cdf(-LATE_MARGIN),
                        "That uses the margin that was fitted afterwards. Use the agreed one.",
                    ),
                    Mistake(
                        "other-tail",
                        1 - MEMO_POSTERIOR.cdf(-AGREED_MARGIN),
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
                verdict_with(critical=lambda df: 2),
                "With few splits, two standard errors are not enough. The t-test must agree at 5%.",
            ),
            Mistake(
                "t-test-only",
                verdict_with(critical=lambda df: stats.t.ppf(0.975, df)),
                "With very many splits, the critical value drops below two. A gap must pass both.",
            ),
            Mistake(
                "normal-quantile",
                verdict_with(student=False),
                "1.645 is for a known standard error. Take the 90% interval from Student's t.",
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
            "The second also needs two standard errors. `abs(gap)` covers both ends at once.",
        ],
        explanation="Three of the four verdicts are findings. Undecided is what is left when "
        "neither question gets a yes.",
    ),
    Values(
        "sensor_to_remove",
        title="Which sensor can go?",
        stars=2,
        givens={
            "sensor_signal": SENSOR_SIGNAL,
            "sensor_rows": SENSOR_ROWS,
            "sensor_seed": SENSOR_SEED,
            "sensor_margin": SENSOR_MARGIN,
            "sensors_used": SENSORS_USED,
        },
        answers={
            "interval_without_c": Number(
                WITHOUT_C.confidence_interval(0.9),
                [
                    Mistake("wrong-level", WITHOUT_C.confidence_interval(0.95), WRONG_LEVEL),
                    Mistake(
                        "baseline-minus-model",
                        sorted(-end for end in WITHOUT_C.confidence_interval(0.9)),
                        'A gap is the model minus the baseline. Pass `baseline="all"`.',
                    ),
                ],
                tolerance=0.0006,
            ),
            "safe_to_remove": Choice(
                sensors_found("equivalent"),
                list(SENSORS),
                [
                    Mistake(
                        "absence-of-evidence",
                        sensors_found("equivalent", "undecided"),
                        "A gap that is not significant, or that lies inside the margin, has not "
                        "yet been shown to be small. Its whole 90% interval must fit.",
                    )
                ],
            ),
            "needs_more_rows": Choice(
                sensors_found("undecided"),
                list(SENSORS),
                [
                    Mistake(
                        "no-margin",
                        sensors_found("equivalent", "undecided"),
                        "Without a margin, `compare` can never say equivalent. Pass `margin=`.",
                    )
                ],
            ),
        },
        hints=[
            "`fl.compare` needs both the baseline and the margin.",
            '`table["without c"]` is one row. It has a `.verdict`, and its `.difference` has '
            "`.confidence_interval(level)`.",
        ],
        explanation="Neither c's gap nor d's is significant, and both lie inside the margin. But "
        "only d's interval does too, so removing c might still cost more than was agreed.",
    ),
    Function(
        "simulate_power",
        title="Simulate the power",
        stars=3,
        name="simulated_power",
        inputs=correlated_studies,
        reference=power_with(),
        tolerance=5 * np.sqrt(0.25 / N_STUDIES),  # five Monte Carlo errors of a share, at most
        mistakes=[
            Mistake(
                "naive-error",
                power_with(corrected=False),
                "That is the power of the naive test. Add 1/(k−1) under the root.",
            ),
            Mistake(
                "independent-differences",
                power_with(shared_luck=False),
                "Your differences are independent. Draw one piece of luck for each study, with "
                "the variance `rho * sigma**2`, and add it to all of that study's differences.",
            ),
            Mistake(
                "normal-quantile",
                power_with(critical=lambda df: 1.98),  # stands for both 1.96 and 2
                "With few splits, 1.96 or 2 is too low a critical value. Take it from Student's t "
                "with J−1 degrees of freedom.",
            ),
            Mistake(
                "one-sided",
                power_with(critical=lambda df: stats.t.ppf(0.95, df)),
                "That critical value leaves 5% in each tail. A two-sided test at 5% leaves 2.5%.",
            ),
            Mistake(
                "sign-kept",
                power_with(signs=(1,)),
                "You count only significant gaps above zero. Take the statistic's absolute value.",
            ),
            Mistake(
                "miss-rate",
                lambda *case: 1 - power_with()(*case),
                "That is the share of studies that miss the gap. Power is the share that find it.",
            ),
        ],
        hints=[
            "Build each difference from the true gap, a piece of luck that its whole study "
            "shares, and a piece of its own. The pieces' variances are `rho * sigma**2` and "
            "`(1 - rho) * sigma**2`.",
            "Make an array with a line for each study. Divide each line's mean by its corrected "
            "standard error, and compare the size of that with `stats.t.ppf(0.975, J - 1)`.",
        ],
        explanation="Any power can be found this way: build a world with a known gap, run the "
        "whole analysis many times, and count. With a true gap of zero the same code gives the "
        "false-alarm rate, which passes 5% once `rho` is above 1/k.",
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
            "Pull each edge of the band inwards by `stats.norm.ppf(0.95)` standard errors, and "
            "take the normal area between them. What if they cross?",
        ],
        explanation="With a margin under 1.645 standard errors, not even two equal procedures "
        "can be shown equivalent. Work this out before you collect the data.",
    ),
]
