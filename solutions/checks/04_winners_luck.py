"""Checks for lesson 04."""

from functools import partial
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np
from scipy.stats import binom, norm
from sklearn.datasets import make_classification
from sklearn.model_selection import KFold

from fairlib.course.exercises import Choice, Function, Mistake, Number, Values
from fairlib.folds import shuffled_folds, stratified_folds
from fairlib.simulation import NearestMean, Neighbours, Sample, quick_scores

INNER = np.array([[68, 66, 73], [70, 75, 69], [74, 71, 70], [67, 69, 72]])
OUTER = np.array([[71, 69, 64], [72, 67, 68], [68, 62, 73], [66, 70, 65]])
NESTED = OUTER[range(len(OUTER)), INNER.argmax(axis=1)].mean()
PROMISED = INNER.max(axis=1).mean()

ROWS, CANDIDATES, INNER_K, OUTER_K = 600, 12, 4, 5
OUTER_TRAINING_ROWS = ROWS - ROWS // OUTER_K

TRUE_A, TRUE_B, SWING = 60, 64, 6
TRUTH = np.array([TRUE_A, TRUE_B], dtype=float)
OUTCOMES = TRUTH + np.array(list(product([-SWING, SWING], repeat=2)))

SEEDS, TEST_ROWS, SEED_ACCURACY = 100, 300, 0.75
SIGMA = np.sqrt(SEED_ACCURACY * (1 - SEED_ACCURACY) / TEST_ROWS)
LARGEST_NORMAL = norm.expect(lambda z: z * SEEDS * norm.cdf(z) ** (SEEDS - 1))

RECIPE = {
    "n_samples": 100,
    "n_features": 10,
    "n_informative": 3,
    "class_sep": 0.6,
    "random_state": 5,
}
NEIGHBOUR_COUNTS, AUDIT_INNER_K = list(range(1, 30, 2)), 4


def audit() -> tuple[float, float, float, float]:
    """The baseline's score, and the search's best, nested and cross-validated-again scores."""
    table = Sample(*make_classification(**RECIPE))
    folds = stratified_folds(table.y, repeats=1)
    candidates = [Neighbours(count) for count in NEIGHBOUR_COUNTS]

    def search(rows: np.ndarray) -> np.ndarray:
        splits = [(rows[a], rows[b]) for a, b in KFold(AUDIT_INNER_K).split(rows)]
        return np.array([quick_scores(model, table, splits).mean() for model in candidates])

    flat = search(np.arange(len(table.y)))
    nested = [quick_scores(candidates[search(a).argmax()], table, [(a, b)]) for a, b in folds]
    again = quick_scores(candidates[flat.argmax()], table, folds)
    return (
        quick_scores(NearestMean(), table, folds).mean(),
        flat.max(),
        float(np.mean(nested)),
        again.mean(),
    )


BASELINE_SCORE, CLAIMED_SCORE, AUDITED_SCORE, WINNER_AGAIN = audit()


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


def unequal_candidates(rng: np.random.Generator) -> list[dict[str, Any]]:
    """The best candidate stands first, so that ties go to it however the learner finds the top."""
    cases = []
    for count, rows in [(6, 10), (10, 25)]:
        best = rng.uniform(0.6, 0.7)
        accuracies = np.linspace(best, best - rng.uniform(0.2, 0.25), count).round(2)
        cases.append({"true_accuracies": accuracies, "rows": rows, "n_searches": 3000})
    return cases


def chances_of_winning(true_accuracies: np.ndarray, rows: int) -> np.ndarray:
    """The exact chance that each candidate (a line) wins with each number of hits (a column)."""
    hits, accuracy = np.arange(rows + 1), np.c_[true_accuracies]
    below, not_above = binom.cdf(hits - 1, rows, accuracy), binom.cdf(hits, rows, accuracy)
    unbeaten = [
        below[:at].prod(axis=0) * not_above[at + 1 :].prod(axis=0) for at in range(len(accuracy))
    ]
    return binom.pmf(hits, rows, accuracy) * unbeaten


def exact_luck(true_accuracies: np.ndarray, rows: int, n_searches: int, power: int = 1) -> float:
    lucks = np.arange(rows + 1) / rows - np.c_[true_accuracies]
    return np.sum(chances_of_winning(true_accuracies, rows) * lucks**power)


def within_monte_carlo_error(
    value: Any, true_accuracies: np.ndarray, rows: int, n_searches: int
) -> Mistake | None:
    luck, square = (exact_luck(true_accuracies, rows, n_searches, power) for power in (1, 2))
    # Five Monte Carlo errors, and room for an answer that is rounded to three decimals.
    reach = 5 * np.sqrt((square - luck**2) / n_searches) + 0.0005
    if abs(float(value) - luck) <= reach:
        return None
    top_score = chances_of_winning(true_accuracies, rows).sum(axis=0) @ np.arange(rows + 1) / rows
    slips = [
        Mistake(
            "against-the-best",
            top_score - true_accuracies.max(),
            "You subtract the true accuracy of the best candidate, but the best does not always "
            "win. Subtract that of each search's own winner.",
        ),
        Mistake(
            "against-the-average",
            top_score - true_accuracies.mean(),
            "You subtract the candidates' average true accuracy, which counts the winner's real "
            "skill as luck. Subtract the true accuracy of each search's own winner.",
        ),
        Mistake(
            "score-not-luck",
            top_score,
            "That is the winner's mean score. Its luck is that score minus its true accuracy.",
        ),
        Mistake(
            "no-selection",
            0.0,
            "Your luck averages zero, as it does for a candidate that is named in advance or "
            "scored afresh. Pick the winner by its drawn score, and use that same score.",
        ),
    ]
    nearest = min(slips, key=lambda slip: abs(float(value) - slip.answer))
    if abs(float(value) - nearest.answer) <= 1.5 * reach:
        return nearest
    return Mistake(
        "other",
        None,
        f"The exact answer is {luck:.3f}, and Monte Carlo error cannot explain the difference. "
        "Check that each search draws new hits, and that you divide the hits by `rows`.",
    )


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
            "You picked the degree by the test rows. Only the inner loop may choose.",
        ),
        (
            "index-as-degree",
            "index",
            "`argmin` gives a position in `degrees`. Look up the degree that stands there.",
        ),
        (
            "largest-error",
            "largest",
            "These are squared errors, so the best degree has the smallest.",
        ),
        (
            "inner-score-reported",
            "inner-score",
            "That is the winner's inner score, luck included. Score it on the outer test rows.",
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
        givens={"inner_table": INNER, "outer_table": OUTER},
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
            "In each line of the inner table, mark the largest of the three scores.",
            "Mark the same candidate's outer score. Average each set of four marks.",
        ],
        explanation="The outer scores had no part in the choice, so they carry none of its luck.",
    ),
    Values(
        "inside_the_loops",
        title="Inside the two loops",
        stars=1,
        givens={
            "table_rows": ROWS,
            "grid_size": CANDIDATES,
            "k_inner": INNER_K,
            "k_outer": OUTER_K,
        },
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
        givens={"true_a": TRUE_A, "true_b": TRUE_B, "swing": SWING},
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
        givens={"n_seeds": SEEDS, "test_rows": TEST_ROWS, "seed_accuracy": SEED_ACCURACY},
        answers={
            "luck_ceiling": Number(
                SIGMA * LARGEST_NORMAL,
                [
                    Mistake(
                        "sigma-only",
                        SIGMA,
                        "That is the noise of one score. How far out is the largest of them all?",
                    ),
                    Mistake(
                        "coin-variance",
                        np.sqrt(0.25 / TEST_ROWS) * LARGEST_NORMAL,
                        "You used an accuracy of one half for the noise. These networks do better.",
                    ),
                    Mistake(
                        "score-not-luck",
                        SEED_ACCURACY + SIGMA * LARGEST_NORMAL,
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
                        "An interval shows the noise, but leaves its centre too high.",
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
            "A seed is a candidate like any other. What are the n, M and true accuracy here?",
            "Multiply one score's standard deviation by the entry for M in the lesson's table. "
            "For each remedy, ask whether the rows behind the reported number made a choice.",
        ],
        explanation="Picking a seed is a search, and the test set was its inner loop. Real seeds "
        "share many mistakes, so they have less luck than independent candidates, but not none.",
    ),
    Function(
        "simulate_curse",
        title="Simulate the winner's curse",
        stars=2,
        name="average_luck",
        inputs=unequal_candidates,
        reference=exact_luck,
        accepts=within_monte_carlo_error,
        hints=[
            "Write one search first: draw every candidate's hits, and turn them into scores.",
            "`argmax` gives the winner's position. Use that position twice, once in the scores "
            "and once in `true_accuracies`. Then repeat, and average the differences.",
        ],
        explanation="In a simulation you know the truth, so you can subtract it and average. "
        "That is how any bias is measured. Try `average_luck(np.array([0.9, 0.6]), 100, 3000)`: "
        "a candidate that wins whatever its luck is not cursed.",
    ),
    Values(
        "audit_tuning",
        title="Audit a tuned model",
        stars=2,
        givens={
            "recipe": RECIPE,
            "neighbour_counts": NEIGHBOUR_COUNTS,
            "audit_k_inner": AUDIT_INNER_K,
            "claimed_score": CLAIMED_SCORE,
            "baseline_score": BASELINE_SCORE,
        },
        answers={
            "fair_gap": Number(
                AUDITED_SCORE - BASELINE_SCORE,
                [
                    Mistake(
                        "inner-score-reported",
                        CLAIMED_SCORE - BASELINE_SCORE,
                        "That is your colleague's gap, with the winner's luck still in it. "
                        "Put the search itself among the models of `fl.evaluate`.",
                    ),
                    Mistake(
                        "winner-scored-again",
                        WINNER_AGAIN - BASELINE_SCORE,
                        "You scored `best_estimator_`, which was chosen with the help of every "
                        "test row. Evaluate the search, so that each split chooses for itself.",
                    ),
                    Mistake(
                        "score-not-gap",
                        AUDITED_SCORE,
                        "That is the nested score. Subtract the baseline's score from it.",
                    ),
                ],
                tolerance=0.001,
            ),
            "fair_verdict": Choice(
                "undecided",
                ["better", "worse", "equivalent", "undecided"],
                [
                    Mistake(
                        "sign-as-verdict",
                        "better",
                        "A positive gap is not enough. Set it beside its standard error.",
                    ),
                    Mistake(
                        "undecided-as-equal",
                        "equivalent",
                        "Finding no difference does not show that there is none. "
                        "The table's `detectable` column says how large a gap must be to be found "
                        "reliably.",
                    ),
                ],
            ),
        },
        hints=[
            "Give `fl.evaluate` a dict with the baseline and the search, and `folds=new_folds`.",
            "Print `fl.compare(scores, baseline=...)`, with the name that you gave the baseline.",
        ],
        explanation="Most of the claimed lead is gone once the search is scored on rows that it "
        "never saw. What is left is small beside its standard error, so this table cannot say "
        "which procedure is better.",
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
            "For each degree, average `squared_error` over `train[a]`, `train[b]`, "
            "for `a, b` in `inner_cv.split(train)`. Keep the degree with the smallest average.",
        ],
        explanation="The test rows appear in one place only, after the degree has been chosen.",
    ),
]
