"""Checks for lesson 03."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fairlib.course.exercises import Choice, Function, Mistake, Number, Values

NAIVE = "This is the naive error: the 1/(k−1) term is missing."
DIVIDES_BY_J = "`np.std` divides by J; you need J−1. Pass `ddof=1`."


def factor(n_splits: float, q: float) -> float:
    return math.sqrt(1 / n_splits + q)


def corrected_error(s: float, n_splits: int, k: int) -> Number:
    """The corrected error for repeated k-fold, with the usual slips."""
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


def gaps_near_the_bar(rng: np.random.Generator) -> list[dict[str, Any]]:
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
        bar = factor(splits, 1 / (k - 1)) if repeats else rng.uniform(0.5, 0.9) / math.sqrt(k - 1)
        cases.append({"gap": sign * 2 * s * bar, "s": s, "k": k})
    return cases


def splits_needed(gap: float, s: float, k: int, corrected: bool = True) -> float:
    room = (gap / (2 * s)) ** 2 - corrected / (k - 1)
    return 1 / room if room > 0 else 0


def repeats_needed(gap: float, s: float, k: int) -> int:
    return math.ceil(splits_needed(gap, s, k) / k)


def correlated_designs(rng: np.random.Generator) -> list[dict[str, Any]]:
    drawn = [(int(rng.integers(3, 200)), round(rng.uniform(0.05, 0.45), 2)) for _ in range(3)]
    return [{"J": J, "rho": rho} for J, rho in [(10, 0.0), (25, 0.2), *drawn]]


STEPS = np.array([7, 2, 8, -1, 5, 9, 4, 0])
STEPS_S = STEPS.std(ddof=1)

EXERCISES = [
    Values(
        "corrected_steps",
        title="The same steps, on new numbers",
        stars=1,
        answers={
            "your_gap": Number(
                STEPS.mean(),
                [Mistake("dropped-sign", np.abs(STEPS).mean(), "A loss counts as negative.")],
            ),
            "your_s": Number(
                STEPS_S,
                [
                    Mistake("divides-by-j", STEPS.std(), DIVIDES_BY_J),
                    Mistake("variance", STEPS_S**2, "That is s². Take its square root."),
                ],
            ),
            "your_naive_se": naive_error(STEPS_S, n_splits=8, k=4),
            "your_corrected_se": corrected_error(STEPS_S, n_splits=8, k=4),
            "your_decided": Number(
                STEPS.mean() > 2 * STEPS_S * factor(8, 1 / 3),
                [Mistake("naive-verdict", True, "Hold the gap against two *corrected* errors.")],
            ),
        },
        hints=[
            "Two repeats of four folds: what is J, and what is k?",
            "For s, divide the squared distances by J−1. The naive error is s·√(1/J), and the "
            "corrected one has 1/(k−1) under the root too.",
        ],
        explanation="The gap is over three naive errors from zero, but under two corrected ones.",
    ),
    Values(
        "hundred_splits",
        title="A hundred splits",
        stars=1,
        answers={
            "paper_naive_se": naive_error(0.02, n_splits=100, k=10),
            "paper_corrected_se": corrected_error(0.02, n_splits=100, k=10),
            "paper_ratio": Number(
                0.006 / (0.02 * factor(100, 1 / 9)),
                [
                    Mistake("naive-verdict", 0.006 / 0.002, "Divide by the *corrected* error."),
                    Mistake("gap-over-s", 0.006 / 0.02, "Divide by the corrected error, not by s."),
                ],
                tolerance=0.006,  # the error may have been rounded to two digits first
            ),
        },
        hints=[
            "J and k are different numbers here.",
            "J is folds times repeats. The corrected error is s·√(1/J + 1/(k−1)).",
        ],
        explanation="The paper's gap is three naive errors out, and not even one corrected error.",
    ),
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
                "This is the naive error: the term for the overlap, q, is missing.",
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
        answers={
            "factor_at_100": corrected_error(1, n_splits=100, k=5),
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
            "The error is s times that factor. For each option, ask what happens to both.",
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
                0.011 / (0.016 * factor(50, 1 / 4)),
                [
                    Mistake("naive-error", 0.011 / (0.016 * factor(50, 0)), NAIVE),
                    Mistake(
                        "repeats-for-folds",
                        0.011 / (0.016 * factor(50, 1 / 9)),
                        "Ten is the number of repeats. k is the number of folds in each.",
                    ),
                    Mistake(
                        "one-over-k",
                        0.011 / (0.016 * factor(50, 1 / 5)),
                        "The second term is test rows over *training* rows: 1/(k−1), not 1/k.",
                    ),
                    Mistake(
                        "error-not-ratio",
                        0.016 * factor(50, 1 / 4),
                        "That is the corrected error. Divide the gap by it.",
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
        inputs=gaps_near_the_bar,
        reference=repeats_needed,
        mistakes=[
            Mistake(
                "naive-error",
                lambda gap, s, k: math.ceil(splits_needed(gap, s, k, corrected=False) / k),
                "That uses the naive error, by which enough repeats decide any gap at all.",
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
            "Repeats help only a gap that lies just short of the bar. "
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
]
