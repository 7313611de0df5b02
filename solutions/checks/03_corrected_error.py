"""Checks for lesson 03."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fairlib as fl
from fairlib.course.dice import Dice
from fairlib.course.draws import drawn
from fairlib.course.exercises import Choice, Function, Mistake, Number, Values

NAIVE = "This is the naive standard error: the 1/(k−1) term is missing."
DIVIDES_BY_J = "`np.std` divides by J; you need J−1. Pass `ddof=1`."


def factor(n_splits: float, q: float) -> float:
    return math.sqrt(1 / n_splits + q)


def corrected_error(s: float, n_splits: int, k: int) -> Number:
    """The corrected standard error for repeated k-fold, with the usual slips."""
    slips = [
        Mistake("naive-error", s * factor(n_splits, 0), NAIVE),
        Mistake(
            "one-over-k",
            s * factor(n_splits, 1 / k),
            "The second term is test rows over *training* rows: 1/(k−1), not 1/k.",
        ),
        Mistake(
            "splits-for-folds",
            s * factor(n_splits, 1 / (n_splits - 1)),
            "k is the number of folds in one repeat, not the number of splits.",
        ),
        Mistake(
            "folds-for-splits",
            s * factor(k, 1 / (k - 1)),
            "J counts all the splits: folds times repeats.",
        ),
        Mistake("no-root", s * factor(n_splits, 1 / (k - 1)) ** 2, "The square root is missing."),
    ]
    return Number(s * factor(n_splits, 1 / (k - 1)), slips)


def naive_error(s: float, n_splits: int, k: int) -> Number:
    slips = [
        Mistake("folds-for-splits", s / math.sqrt(k), "J counts all the splits of all repeats."),
        Mistake("no-root", s / n_splits, "Divide s by the *square root* of J."),
    ]
    return Number(s / math.sqrt(n_splits), slips)


def random_splits(rng: np.random.Generator) -> list[dict[str, Any]]:
    cases = []
    for n_rows, test_sizes in [(5, [1, 2, 2]), (40, [4, 9, 14, 7, 20]), (90, [18] * 12)]:
        orders = [rng.permutation(n_rows) for _ in test_sizes]
        splits = [
            (np.sort(order[size:]), np.sort(order[:size]))
            for order, size in zip(orders, test_sizes, strict=True)
        ]
        differences = (rng.permutation(len(splits)) + rng.random(len(splits)) / 2 - 1).round(2)
        cases.append({"differences": differences, "splits": splits})
    return cases


def error_with(ratio: Callable[..., float], ddof: int = 1) -> Callable[..., float]:
    """An answer to `error_from_splits` that takes q from the sizes by `ratio`."""

    def answer(differences: np.ndarray, splits: list[tuple[np.ndarray, np.ndarray]]) -> float:
        train, test = np.array([[len(rows) for rows in split] for split in splits]).T
        return np.std(differences, ddof=ddof) * factor(len(splits), ratio(train, test))

    return answer


def size_ratio(train: np.ndarray, test: np.ndarray) -> float:
    return test.mean() / train.mean()


def gaps_near_the_floor(rng: np.random.Generator) -> list[dict[str, Any]]:
    """Each gap is built to need a chosen number of repeats, well clear of a rounding edge."""
    cases = []
    designs: list[tuple[int, Any, int]] = [
        (5, rng.integers(2, 5), 1),
        (4, 0, 1),
        (10, rng.integers(5, 9), -1),
        (3, 1, 1),
    ]
    for k, repeats, sign in [*designs, (5, 0, -1), (2, rng.integers(150, 400), 1)]:
        s = round(rng.uniform(0.01, 0.05), 3)
        splits = k * (repeats - rng.uniform(0.6, 0.75))
        q = 1 / (k - 1)
        size = factor(splits, q) if repeats else rng.uniform(0.5, 0.9) * math.sqrt(q)
        cases.append({"gap": sign * 2 * s * size, "s": s, "k": k})
    return cases


def splits_needed(gap: float, s: float, k: int, corrected: bool = True) -> float:
    room = (gap / (2 * s)) ** 2 - corrected / (k - 1)
    return 1 / room if room > 0 else 0


def repeats_needed(gap: float, s: float, k: int) -> int:
    return math.ceil(splits_needed(gap, s, k) / k)


def repeats_to_pass(critical: Callable[[np.ndarray], Any]) -> Callable[..., int]:
    """An answer to `repeats_needed` that takes its critical value from the degrees of freedom."""

    def answer(gap: float, s: float, k: int) -> int:
        splits = k * np.arange(1, 1000)
        passes = abs(gap) > critical(splits - 1) * s * np.sqrt(1 / splits + 1 / (k - 1))
        return int(passes.argmax()) + 1 if passes.any() else 0

    return answer


def correlated_designs(rng: np.random.Generator) -> list[dict[str, Any]]:
    designs = [(int(rng.integers(3, 200)), round(rng.uniform(0.05, 0.45), 2)) for _ in range(3)]
    return [{"J": J, "rho": rho} for J, rho in [(10, 0.0), (25, 0.2), *designs]]


def accuracies_on_digits() -> tuple[float, float]:
    """The mean accuracies of logistic regression and 1-NN on threes against eights."""
    images, digits = load_digits(return_X_y=True)
    wanted = np.isin(digits, [3, 8])
    models = {
        "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
        "1-NN": make_pipeline(StandardScaler(), KNeighborsClassifier(1)),
    }
    scores = fl.evaluate(models, images[wanted], digits[wanted])
    return scores["logistic"].mean(), scores["1-NN"].mean()


def untrained_designs(rng: np.random.Generator) -> list[dict[str, Any]]:
    return [
        {
            "n_rows": k * int(rng.integers(100 // k, 140 // k)),
            "k": k,
            "repeats": repeats,
            "accuracy": round(rng.uniform(0.6, 0.75), 2),
            "n_sets": 600,
        }
        for k, repeats in [(3, 6), (5, 2)]
    ]


def untrained_rates(k: int, repeats: int, q: float, fresh_rows: bool = False) -> np.ndarray:
    """The naive and the corrected false-alarm rate, taking a fold's difference as normal.

    Repeats of the same rows share one mean, so s has only k − 1 degrees of freedom from each,
    and gap / s is Student's t over √(k · df / (J − 1)).
    """
    n_splits = k * repeats
    df = n_splits - 1 if fresh_rows else repeats * (k - 1)
    scale = math.sqrt(n_splits if fresh_rows else k * df / (n_splits - 1))
    return 2 * stats.t.sf(2 * scale * np.array([factor(n_splits, 0), factor(n_splits, q)]), df)


def judge_rates(rates: Any, k: int, repeats: int, n_sets: int, **_: Any) -> Mistake | None:
    naive, corrected = map(float, rates)

    def near(expected: np.ndarray) -> bool:
        # The last term allows for the normal approximation, which is off by under a point.
        reach = 4.5 * np.sqrt(expected * (1 - expected) / n_sets) + 0.01
        return bool(np.all(np.abs([naive, corrected] - expected) <= reach))

    right = untrained_rates(k, repeats, 1 / (k - 1))
    if near(right):
        return None
    if naive > 1:
        return Mistake("not-a-share", None, "Return fractions, not counts or percentages.")
    slips = [
        Mistake("swapped", right[::-1], "Return the naive rate first, then the corrected one."),
        Mistake(
            "fresh-rows-each-repeat",
            untrained_rates(k, repeats, 1 / (k - 1), fresh_rows=True),
            "Your repeats behave like new data. Draw each model's hits once for a data set, and "
            "let the repeats only reshuffle those rows.",
        ),
        Mistake(
            "one-sided",
            right / 2,
            "That is about half the false alarms. Either model can be named the winner, so use "
            "the size of the gap.",
        ),
        Mistake(
            "splits-for-folds",
            untrained_rates(k, repeats, 1 / (k * repeats - 1)),
            "The naive rate is right, but the correction is too weak. Its second term is "
            "1/(k−1), with k the folds of one repeat.",
        ),
    ]
    message = f"The rates should be near {right[0]:.2f} and {right[1]:.2f}. Check each step."
    return next((slip for slip in slips if near(slip.answer)), Mistake("other", None, message))


VERDICTS = ["better", "worse", "undecided"]
MANY_SPLITS = 100
COLLEAGUE_GAP, COLLEAGUE_S, COLLEAGUE_SPLITS = 0.011, 0.016, 50
COLLEAGUE_SE = COLLEAGUE_S * factor(COLLEAGUE_SPLITS, 1 / (COLLEAGUE_SPLITS - 1))
LOGISTIC_ON_DIGITS, NEIGHBOUR_ON_DIGITS = accuracies_on_digits()


def draw_differences(dice: Dice) -> dict[str, Any]:
    """A whole mean keeps the squares easy on paper."""
    first = [dice.integer(-4, 12) for _ in range(7)]
    last = dice.choice([value for value in range(-4, 13) if (sum(first) + value) % 8 == 0])
    return {"your_differences": np.array(dice.sample([*first, last]))}


@drawn(draw_differences, your_differences=np.array([7, 2, 8, -1, 5, 9, 4, 0]))
def corrected_steps(your_differences: np.ndarray) -> Values:
    gap, s = your_differences.mean(), your_differences.std(ddof=1)
    naive_ratio, ratio = gap / (s * factor(8, 0)), gap / (s * factor(8, 1 / 3))
    return Values(
        "corrected_steps",
        title="The same steps, on new numbers",
        stars=1,
        teaches=naive_ratio > 2.2 and ratio < 1.8,
        answers={
            "your_gap": Number(
                gap,
                [
                    Mistake(
                        "dropped-sign",
                        np.abs(your_differences).mean(),
                        "A loss counts as negative.",
                    )
                ],
            ),
            "your_s": Number(
                s,
                [
                    Mistake("divides-by-j", your_differences.std(), DIVIDES_BY_J),
                    Mistake("variance", s**2, "That is s². Take its square root."),
                ],
            ),
            "your_naive_se": naive_error(s, n_splits=8, k=4),
            "your_corrected_se": corrected_error(s, n_splits=8, k=4),
            "your_decided": Number(
                ratio > 2,
                [Mistake("naive-verdict", True, "Hold the gap against two *corrected* SEs.")],
            ),
        },
        hints=[
            "Two repeats of four folds: what is J, and what is k?",
            "For s, divide the squared distances by J−1. The naive standard error is s·√(1/J), "
            "and the corrected one has 1/(k−1) under the root too.",
        ],
        explanation=f"The gap is {naive_ratio:.1f} naive standard errors from zero, but only "
        f"{ratio:.1f} corrected ones, so it is undecided.",
    )


def draw_paper(dice: Dice) -> dict[str, Any]:
    return {"paper_gap": dice.uniform(0.003, 0.02, 4), "paper_s": dice.uniform(0.012, 0.045, 3)}


@drawn(draw_paper, paper_gap=0.006, paper_s=0.02)
def hundred_splits(paper_gap: float, paper_s: float) -> Values:
    naive_ratio = paper_gap / (paper_s * factor(100, 0))
    ratio = paper_gap / (paper_s * factor(100, 1 / 9))
    return Values(
        "hundred_splits",
        title="A hundred splits",
        stars=1,
        teaches=naive_ratio > 2.2 and ratio < 1.8,
        answers={
            "paper_naive_se": naive_error(paper_s, n_splits=100, k=10),
            "paper_corrected_se": corrected_error(paper_s, n_splits=100, k=10),
            "paper_ratio": Number(
                ratio,
                [
                    Mistake("naive-verdict", naive_ratio, "Divide by the *corrected* SE."),
                    Mistake(
                        "gap-over-s", paper_gap / paper_s, "Divide by the corrected SE, not by s."
                    ),
                ],
                tolerance=0.006,  # the SE may have been rounded to two digits first
            ),
        },
        hints=[
            "J and k are different numbers here.",
            "J is folds times repeats. The corrected standard error is s·√(1/J + 1/(k−1)).",
        ],
        explanation=f"The paper's gap is {naive_ratio:.1f} naive standard errors from zero, and "
        f"only {ratio:.1f} corrected ones.",
    )


EXERCISES = [
    corrected_steps,
    hundred_splits,
    Function(
        "error_from_splits",
        title="Any splits",
        stars=2,
        name="error_from_splits",
        inputs=random_splits,
        reference=error_with(size_ratio),
        bans=["fairlib"],
        mistakes=[
            Mistake(
                "naive-error",
                error_with(lambda train, test: 0),
                "This is the naive standard error: the term q is missing.",
            ),
            Mistake("divides-by-j", error_with(size_ratio, ddof=0), DIVIDES_BY_J),
            Mistake(
                "share-of-all-rows",
                error_with(lambda train, test: test.sum() / (train + test).sum()),
                "That uses ρ, test rows over all rows. q is test rows over *training* rows.",
            ),
            Mistake(
                "splits-for-folds",
                error_with(lambda train, test: 1 / (len(test) - 1)),
                "These splits are not the folds of one repeat. Take q from their sizes.",
            ),
            Mistake(
                "first-split-only",
                error_with(lambda train, test: test[0] / train[0]),
                "That takes the sizes of the first split alone. Average over all of them.",
            ),
            Mistake(
                "mean-of-ratios",
                error_with(lambda train, test: np.mean(test / train)),
                "Average the sizes first, and then divide.",
            ),
            Mistake(
                "upside-down",
                error_with(lambda train, test: 1 / size_ratio(train, test)),
                "q is upside down. Each pair is `(train, test)`, and q is test over train.",
            ),
        ],
        hints=[
            "Go back to step 4. What did 1/(k−1) stand for?",
            "q is the mean of `len(test)` over the mean of `len(train)`. It replaces 1/(k−1).",
        ],
        explanation="The correction needs only the sizes of the splits. 1/(k−1) is a special case.",
    ),
    Values(
        "error_floor",
        title="The floor",
        stars=2,
        givens={"many_splits": MANY_SPLITS},
        answers={
            "factor_at_100": corrected_error(1, n_splits=MANY_SPLITS, k=5),
            "factor_floor": Number(
                factor(math.inf, 1 / 4),
                [
                    Mistake("no-floor", 0, "Only 1/J fades. The other term stays."),
                    Mistake("no-root", 1 / 4, "The square root is missing."),
                ],
            ),
            "halves_the_error": Choice(
                "b",
                "abcd",
                [
                    *(
                        Mistake(
                            "repeats-cure-it",
                            picks,
                            "Compare the factor at J = 25 with the floor that you just found.",
                        )
                        for picks in ("a", "d", "ad", "ab", "bd", "abd", "abcd", "bcd")
                    ),
                    *(
                        Mistake(
                            "folds-cure-it",
                            picks,
                            "With twenty folds each test set is a quarter of the size. "
                            "What does that do to s?",
                        )
                        for picks in ("c", "bc")
                    ),
                ],
            ),
        },
        hints=[
            "SE/s is the square root in the boxed formula. Which of its terms depends on J?",
            "The standard error is s times that factor. For each option, ask what happens to both.",
        ],
        explanation=(
            "Repeats cannot take the factor below √(1/(k−1)). More folds shrink the factor, but "
            "smaller test sets raise s by about as much. Only new rows bring new evidence."
        ),
    ),
    Values(
        "splits_are_not_folds",
        title="Find the fault",
        stars=2,
        givens={
            "colleague_gap": COLLEAGUE_GAP,
            "colleague_s": COLLEAGUE_S,
            "colleague_says": {
                "splits": COLLEAGUE_SPLITS,
                "divisor": COLLEAGUE_SPLITS - 1,
                "se": COLLEAGUE_SE,
                "ratio": COLLEAGUE_GAP / COLLEAGUE_SE,
            },
        },
        answers={
            "colleague_fault": Choice(
                "b",
                "abcd",
                [
                    Mistake(
                        "folds-for-splits",
                        "a",
                        "Repeats do average out the luck of the dealing, so 1/J counts them all.",
                    ),
                    Mistake("divides-twice", "c", "The 1/J under the root does that already."),
                    Mistake(
                        "sees-no-fault", "d", "Does each split test on a fiftieth of the rows?"
                    ),
                ],
            ),
            "colleague_ratio": Number(
                COLLEAGUE_GAP / (COLLEAGUE_S * factor(COLLEAGUE_SPLITS, 1 / 4)),
                [
                    Mistake(
                        "naive-error",
                        COLLEAGUE_GAP / (COLLEAGUE_S * factor(COLLEAGUE_SPLITS, 0)),
                        NAIVE,
                    ),
                    Mistake(
                        "repeats-for-folds",
                        COLLEAGUE_GAP / (COLLEAGUE_S * factor(COLLEAGUE_SPLITS, 1 / 9)),
                        "Ten is the number of repeats. k is the number of folds in each.",
                    ),
                    Mistake(
                        "one-over-k",
                        COLLEAGUE_GAP / (COLLEAGUE_S * factor(COLLEAGUE_SPLITS, 1 / 5)),
                        "The second term is test rows over *training* rows: 1/(k−1), not 1/k.",
                    ),
                    Mistake(
                        "error-not-ratio",
                        COLLEAGUE_S * factor(COLLEAGUE_SPLITS, 1 / 4),
                        "That is the corrected standard error. Divide the gap by it.",
                    ),
                ],
                tolerance=0.015,
            ),
        },
        hints=[
            "What share of the rows does each of the colleague's splits test on?",
            "Work out J and k separately, and put each in its own place in the formula.",
        ],
        explanation=(
            "With J in place of k, the correction fades as repeats are added, which is just what "
            "it is there to prevent. The gap is undecided."
        ),
    ),
    Function(
        "repeats_needed",
        title="Is it worth running more repeats?",
        stars=3,
        name="repeats_needed",
        inputs=gaps_near_the_floor,
        reference=repeats_needed,
        mistakes=[
            Mistake(
                "naive-error",
                lambda gap, s, k: math.ceil(splits_needed(gap, s, k, corrected=False) / k),
                "That uses the naive standard error, by which enough repeats decide any gap.",
            ),
            Mistake(
                "splits-not-repeats",
                lambda gap, s, k: math.ceil(splits_needed(gap, s, k)),
                "That is the number of splits. Each repeat gives k of them.",
            ),
            Mistake(
                "rounds-down",
                lambda gap, s, k: int(splits_needed(gap, s, k) / k),
                "That is one repeat too few. Round up.",
            ),
            Mistake(
                "t-test-for-two",
                repeats_to_pass(lambda df: stats.t.ppf(0.975, df)),
                "That uses the t-test's critical value, which is above 2 with few splits and "
                "below 2 with very many. The task asks for the rule of two alone.",
            ),
            Mistake(
                "both-rules",
                repeats_to_pass(lambda df: np.maximum(2, stats.t.ppf(0.975, df))),
                "That asks the t-test to agree too, as a verdict does. The task asks for the "
                "rule of two alone.",
            ),
            Mistake(
                "normal-for-two",
                repeats_to_pass(lambda df: 1.96),
                "That uses 1.96 standard errors. The rule of two uses exactly 2.",
            ),
            Mistake(
                "gives-up-early",
                lambda gap, s, k: needed if (needed := repeats_needed(gap, s, k)) <= 100 else 0,
                "Your search stops too soon. Return 0 only when the floor rules the gap out.",
            ),
            Mistake(
                "dropped-sign",
                lambda gap, s, k: repeats_needed(max(gap, 0), s, k),
                "A gap below zero can be decided too. Use its size.",
            ),
        ],
        hints=[
            "First settle whether it can be done at all: think of exercise 3's floor.",
            "Square both sides of |gap| > 2·s·√(1/J + 1/(k−1)), and solve for J. "
            "Then turn splits into whole repeats.",
        ],
        explanation=(
            "Repeats help only a gap that falls just short of two standard errors. "
            "Below 2·s·√(1/(k−1)), no amount of computing will decide it."
        ),
    ),
    Function(
        "variance_ratio",
        title="How wrong is the naive variance?",
        stars=2,
        name="variance_ratio",
        inputs=correlated_designs,
        reference=lambda J, rho: 1 + J * rho / (1 - rho),
        mistakes=[
            Mistake(
                "s-estimates-sigma",
                lambda J, rho: 1 + (J - 1) * rho,
                "That takes s² to average σ². Step 2 shows that it averages less.",
            ),
            Mistake(
                "errors-not-variances",
                lambda J, rho: math.sqrt(1 + J * rho / (1 - rho)),
                "That is the ratio of the standard errors. Leave out the square root.",
            ),
            Mistake(
                "upside-down",
                lambda J, rho: 1 / (1 + J * rho / (1 - rho)),
                "That is naive over true. Turn it over.",
            ),
        ],
        hints=[
            "Step 1 gives the top of the fraction. Step 2, divided by J, gives the bottom.",
            "σ² cancels, so you may set it to 1.",
        ],
        explanation="The ratio is 1 + Jρ/(1−ρ): 1 at ρ = 0, and growing with every split you add.",
    ),
    Values(
        "threes_and_eights",
        title="Threes against eights",
        stars=2,
        answers={
            "neighbour_gap": Number(
                NEIGHBOUR_ON_DIGITS - LOGISTIC_ON_DIGITS,
                [
                    Mistake(
                        "baseline-minus-rival",
                        LOGISTIC_ON_DIGITS - NEIGHBOUR_ON_DIGITS,
                        "The gap is the rival's score minus the baseline's.",
                    ),
                    Mistake(
                        "mean-not-gap",
                        NEIGHBOUR_ON_DIGITS,
                        "That is the accuracy of 1-NN. Subtract the baseline's.",
                    ),
                ],
                tolerance=0.0002,
            ),
            "neighbour_verdict": Choice(
                "undecided",
                VERDICTS,
                [
                    Mistake(
                        "naive-verdict",
                        "worse",
                        "Its mean is lower, and the naive standard error would call that real. "
                        "What does `fl.compare` say?",
                    )
                ],
            ),
            "stump_verdict": Choice(
                "worse",
                VERDICTS,
                [
                    Mistake(
                        "baseline-minus-rival",
                        "better",
                        "The verdict says how the rival stands to the baseline.",
                    )
                ],
            ),
            "report_sentence": Choice(
                "d",
                "abcd",
                [
                    Mistake(
                        "naive-verdict",
                        "a",
                        "It scored lower on this sample, but equal models often differ as much.",
                    ),
                    Mistake(
                        "undecided-as-equal",
                        "c",
                        "Failing to show a gap does not show that there is none. The table's "
                        "`detectable` column says how large a gap must be to be found reliably.",
                    ),
                ],
            ),
        },
        hints=[
            "`fl.evaluate` takes the dictionary of models, the features and the labels.",
            'Give its result to `fl.compare` with `baseline="logistic"`, and print the table.',
        ],
        explanation="The stump is clearly worse. 1-NN trails by less than one standard error, so "
        "these images neither separate it from the baseline nor show that the two are equal.",
    ),
    Function(
        "false_alarm_rates",
        title="False alarms with no training at all",
        stars=3,
        name="false_alarm_rates",
        inputs=untrained_designs,
        reference=lambda n_rows, k, repeats, *_: untrained_rates(k, repeats, 1 / (k - 1)),
        accepts=judge_rates,
        hints=[
            "`rng.random(n_rows) < accuracy` draws one model's hits. Turn them into numbers, and "
            "subtract the two models' to get a difference for each row.",
            "`rng.permutation(by_row).reshape(k, -1).mean(axis=1)` gives the k differences of one "
            "repeat. Collect those of all the repeats before you take the mean and s.",
        ],
        explanation="No model was trained, and the naive rule still fails as soon as there are "
        "repeats. Testing the same rows again is enough to cause that, and the correction mends "
        "most of it.",
    ),
]
