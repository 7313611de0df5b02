"""Checks for lesson 11."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats
from sklearn.datasets import make_classification

from fairlib.course.exercises import Choice, Function, Mistake, Number, Values
from fairlib.folds import stratified_folds
from fairlib.simulation import NearestMean, Neighbours, Sample, quick_scores
from fairlib.stats import critical_difference, rank_models

BEST_IS_ONE = "The ranks are upside down. The best method on a data set gets rank 1."
SHARE_TIES = "Tied methods share the mean of the ranks that they cover."

ERROR_RATES = np.array([[12, 15, 11], [30, 34, 31], [8, 8, 5], [22, 27, 20], [41, 40, 38]])
ON_PAPER = rank_models(dict(zip("PQR", ERROR_RATES.T, strict=True)), lower_is_better=True)
PAPER_RANKS = np.array(list(ON_PAPER.mean_ranks.values()))
REVIEWED_RANKS = [1.33, 2.17, 2.83, 3.67]
REVIEWED_SETS, REVIEWED_FOLDS = 6, 10
REVIEWED_RESULTS = REVIEWED_SETS * REVIEWED_FOLDS
CLAIMED_CD = critical_difference(len(REVIEWED_RANKS), REVIEWED_RESULTS)
REVIEWED_CD = critical_difference(len(REVIEWED_RANKS), REVIEWED_SETS)
LEVEL, METHODS = 0.05, 5
MOST_RIVALS = 20

RECIPE = {"n_samples": 100, "n_features": 20, "n_informative": 3, "n_clusters_per_class": 1}
TABLES = 12


def split_scores(seed: int) -> np.ndarray:
    """One problem's accuracies, with a line for each split and a column for each method."""
    table = Sample(*make_classification(**RECIPE, random_state=seed))
    folds = stratified_folds(table.y, repeats=1)
    methods = (NearestMean(), Neighbours(1), Neighbours(15))
    return np.transpose([quick_scores(method, table, folds) for method in methods])


def mean_ranks(accuracies: np.ndarray) -> np.ndarray:
    return stats.rankdata(-accuracies.round(9), axis=1).mean(axis=0)


BY_SPLIT = np.array([split_scores(seed) for seed in range(TABLES)])
BENCHMARK_RANKS = mean_ranks(BY_SPLIT.mean(axis=1))


def fewest_datasets(n_tests: int, tails: int = 2) -> int:
    return next(n for n in itertools.count(1) if n_tests * tails / 2**n < LEVEL)


def pairs_apart(n_datasets: int) -> int:
    reach = critical_difference(len(REVIEWED_RANKS), n_datasets)
    return sum(b - a > reach for a, b in itertools.combinations(REVIEWED_RANKS, 2))


def mixed_metrics(rng: np.random.Generator) -> list[dict[str, Any]]:
    """Row 0 is a loss with a tie for first place; model 0 leads on all the others."""
    cases = []
    for n_datasets, n_models in [(2, 3), (5, 4), (8, 3)]:
        losses = np.array([rng.permutation(n_models) for _ in range(n_datasets)]) + 1
        losses[:, 0] = 0
        losses[0, 1] = 0
        is_loss = np.arange(n_datasets) % 3 == 0
        table = np.where(is_loss[:, None], 10 + losses, 0.9 - losses / 20).round(2)
        cases.append({"table": table, "is_loss": is_loss})
    return cases


def ranks_with(
    sign: Callable[[np.ndarray], np.ndarray] = lambda is_loss: np.where(is_loss, 1, -1),
    ties: str = "average",
) -> Callable[..., np.ndarray]:
    def answer(table: np.ndarray, is_loss: np.ndarray) -> np.ndarray:
        return stats.rankdata(table * np.c_[sign(is_loss)], ties, axis=1).mean(axis=0)

    return answer


def score_pairs(rng: np.random.Generator) -> list[dict[str, Any]]:
    """Each case has a zero, and two opposite gaps whose sizes differ only by float noise."""
    cases = []
    for extra in (1, 2, 12):
        gaps = rng.choice(np.arange(11, 90), extra, replace=False) / 1000
        gaps[1::3] *= -1
        base = rng.integers(500, 900, extra) / 1000
        a, b = np.r_[0.2, 0.8, 0.6, base], np.r_[0.3, 0.7, 0.6, base + gaps]
        cases.append({"a": a.round(3), "b": b.round(3)})
    return cases


def sums_with(decimals: int | None = 9, zeros: str = "split") -> Callable[..., tuple[float, float]]:
    def answer(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
        gaps = b - a if decimals is None else np.round(b - a, decimals)
        if zeros == "dropped":
            gaps = gaps[gaps != 0]
        ranks = stats.rankdata(np.abs(gaps))
        shared = ranks[gaps == 0].sum() / 2 if zeros == "split" else 0.0
        return ranks[gaps > 0].sum() + shared, ranks[gaps < 0].sum() + shared

    return answer


def lopsided_pairs(rng: np.random.Generator) -> list[dict[str, Any]]:
    cases = []
    for wins, losses in [(2, 1), (7, 3), (9, 1)]:
        signs = rng.permutation([1] * wins + [-1] * losses)
        b = rng.integers(60, 90, len(signs)) / 100
        cases.append({"a": (b + signs * rng.integers(2, 6, len(signs)) / 100).round(2), "b": b})
    return cases


def reverses_the_order(value: Any, a: np.ndarray, b: np.ndarray) -> Mistake | None:
    rivals = np.array(value, dtype=float)
    if rivals.ndim != 2 or len(rivals) != len(a) or not np.isfinite(rivals).all():
        return Mistake(
            "wrong-shape", None, "Return one row of scores per data set, and a column per rival."
        )
    if rivals.shape[1] > MOST_RIVALS:
        return Mistake("too-many-rivals", None, f"Use at most {MOST_RIVALS} rivals.")
    ranks = stats.rankdata(-np.c_[a, b, rivals], axis=1)
    lead = (ranks[:, 1] - ranks[:, 0]).sum()
    if lead < 0:
        return None
    if lead >= np.sign(a - b).sum():
        return Mistake(
            "lead-not-cut",
            None,
            "A's lead has not shrunk. Only a rival that lands between the two changes their "
            "distance, and it helps whichever is ahead on that data set.",
        )
    return Mistake("too-few-rivals", None, "A's lead has shrunk, but B is not ahead. Add rivals.")


EXERCISES = [
    Values(
        "ranks_by_hand",
        title="Five data sets",
        stars=1,
        givens={"error_rates": ERROR_RATES},
        answers={
            "turn_ranks": Number(
                PAPER_RANKS,
                [
                    Mistake("upside-down", 4 - PAPER_RANKS, BEST_IS_ONE),
                    Mistake(
                        "ties-not-shared",
                        stats.rankdata(ERROR_RATES, "min", axis=1).mean(axis=0),
                        SHARE_TIES,
                    ),
                    Mistake("sums", len(ERROR_RATES) * PAPER_RANKS, "Those are sums. Divide by N."),
                ],
            ),
            "turn_chi2": Number(
                ON_PAPER.chi2,
                [
                    Mistake(
                        "tie-corrected",
                        stats.friedmanchisquare(*ERROR_RATES.T).statistic,
                        "That is SciPy's value, which corrects for the tie. Use our formula.",
                    )
                ],
            ),
            "turn_f": Number(
                ON_PAPER.f,
                [Mistake("chi2-for-f", ON_PAPER.chi2, "That is chi-squared again. Convert it.")],
            ),
        },
        hints=[
            "These are error rates, so the smallest value in a row gets rank 1. Each row's ranks "
            "add up to 6.",
            "Here M = 3 and N = 5. Square each mean rank's distance from 2, and add them.",
        ],
        explanation="R has the best mean rank. The F form gives a p-value near 0.03, but trying "
        "every shuffle gives just over 0.05: five data sets are too few for the formula.",
    ),
    Values(
        "fewest_datasets",
        title="A benchmark too small to decide",
        stars=1,
        givens={"level": LEVEL, "n_methods": METHODS},
        answers={
            "fewest_for_one_pair": Number(
                fewest_datasets(1),
                [
                    Mistake(
                        "one-sided",
                        fewest_datasets(1, tails=1),
                        "A clean sweep by either method is as extreme, so count both.",
                    )
                ],
            ),
            "fewest_for_five_methods": Number(
                fewest_datasets(math.comb(METHODS, 2)),
                [
                    Mistake(
                        "models-not-pairs",
                        fewest_datasets(METHODS),
                        "Holm's first step multiplies by the number of pairs, not of methods.",
                    ),
                    Mistake(
                        "pairs-twice",
                        fewest_datasets(math.perm(METHODS, 2)),
                        "A two-sided test covers both orders of a pair, so count each pair once.",
                    ),
                    Mistake(
                        "unadjusted",
                        fewest_datasets(1),
                        "With five methods there is a family of tests. Adjust for it.",
                    ),
                ],
            ),
        },
        hints=[
            "If the methods are equal, each data set's sign is the toss of a fair coin.",
            "Of all the patterns of N signs, two are clean sweeps. That share is the p-value.",
        ],
        explanation="Below these sizes no result at all can be decided, however large the gaps. "
        "And these are best cases: one loss needs more data sets.",
    ),
    Values(
        "folds_as_datasets",
        title="Find the fault",
        stars=2,
        givens={
            "reviewed_ranks": REVIEWED_RANKS,
            "reviewed_sets": REVIEWED_SETS,
            "reviewed_folds": REVIEWED_FOLDS,
            "reviewed_results": REVIEWED_RESULTS,
            "claimed_cd": CLAIMED_CD,
        },
        answers={
            "review_fault": Choice(
                "b",
                list("abcd"),
                [
                    Mistake("wants-means", "a", "Means across data sets mix unlike scales."),
                    Mistake("wants-holm", "c", "Nemenyi's test already allows for all pairs."),
                    Mistake("sees-no-fault", "d", "How many independent problems were tried?"),
                ],
            ),
            "review_cd": Number(
                REVIEWED_CD,
                [
                    Mistake(
                        "folds-as-datasets",
                        CLAIMED_CD,
                        "That is the paper's own value. N counts data sets.",
                    ),
                    Mistake(
                        "one-pair-multiple",
                        1.96 * math.sqrt(4 * 5 / (6 * REVIEWED_SETS)),
                        "1.96 serves one pair. Use the lesson's multiplier for four methods.",
                    ),
                    Mistake(
                        "lessons-own-value",
                        critical_difference(4, 14),
                        "That is the value for Demšar's 14 data sets. Put in this paper's N.",
                    ),
                    Mistake(
                        "no-root",
                        CLAIMED_CD * REVIEWED_FOLDS,
                        "The distance goes with one over the square root of N.",
                    ),
                ],
            ),
            "review_pairs": Number(
                pairs_apart(REVIEWED_SETS),
                [
                    Mistake(
                        "folds-as-datasets",
                        pairs_apart(REVIEWED_RESULTS),
                        "Compare each pair's distance with your new critical difference.",
                    )
                ],
            ),
        },
        hints=[
            "Ten folds of one table tell you about how many problems?",
            "Put the right N into the critical difference, then try all six pairs against it.",
        ],
        explanation="Only the best and the worst can be told apart. More folds sharpen each "
        "cell of the table; they never add rows to it.",
    ),
    Values(
        "run_a_benchmark",
        title="Run a benchmark",
        stars=2,
        givens={"recipe": RECIPE, "n_tables": TABLES},
        answers={
            "benchmark_ranks": Number(
                BENCHMARK_RANKS,
                [
                    Mistake("upside-down", 4 - BENCHMARK_RANKS, BEST_IS_ONE),
                    Mistake(
                        "folds-as-datasets",
                        mean_ranks(np.concatenate(BY_SPLIT)),
                        "You ranked the methods on every split. Average each problem's splits "
                        "first, so that the table has one row for each problem.",
                    ),
                    Mistake(
                        "best-first",
                        np.sort(BENCHMARK_RANKS),
                        "The printed table puts the best first. Use the order of `methods`.",
                    ),
                    Mistake(
                        "scores-not-ranks",
                        BY_SPLIT.mean(axis=(0, 1)),
                        "Those are mean accuracies. Rank the methods within each problem first.",
                    ),
                ],
            ),
            "findings": Choice(
                ["a", "c"],
                list("abcde"),
                [
                    Mistake(
                        "rank-as-verdict",
                        list("abc"),
                        "A better mean rank is no verdict. See which pairs the test decides.",
                    ),
                    Mistake(
                        "undecided-as-equal",
                        list("acd"),
                        "The test cannot tell those two apart, which does not make them equal.",
                    ),
                    Mistake(
                        "beyond-the-benchmark",
                        list("ace"),
                        "All these problems come from one recipe, so they speak for no other kind.",
                    ),
                ],
            ),
        },
        hints=[
            "Loop over `problems`. For each, keep one number for each method: its mean accuracy.",
            "Put those means in a data frame with a column for each method, and print "
            "`fl.rank_models` of it. Its last lines name the pairs that differ.",
        ],
        explanation="1-NN is behind both of the others, which this benchmark cannot tell apart. "
        "Most features here are noise, so on problems of another kind the order may differ.",
    ),
    Function(
        "mixed_metric_ranks",
        title="Ranks across metrics",
        stars=2,
        name="mean_ranks_of",
        inputs=mixed_metrics,
        reference=ranks_with(),
        bans=["fairlib"],
        mistakes=[
            Mistake(
                "direction-ignored",
                ranks_with(sign=lambda is_loss: -np.ones(len(is_loss))),
                "You treat high as good on every row. Where `is_loss` is true, low is good.",
            ),
            Mistake("upside-down", ranks_with(lambda loss: np.where(loss, -1, 1)), BEST_IS_ONE),
            Mistake("ties-by-position", ranks_with(ties="ordinal"), SHARE_TIES),
            Mistake("ties-not-shared", ranks_with(ties="min"), SHARE_TIES),
        ],
        hints=[
            "Changing the sign of a row reverses its order.",
            "Make low mean good on every row. Then rank within rows, and average each column.",
        ],
        explanation="Ranks never compare a number from one data set with a number from another, "
        "so each may have the metric that suits it.",
    ),
    Function(
        "signed_rank_sums",
        title="Wilcoxon's sums",
        stars=2,
        name="signed_rank_sums",
        inputs=score_pairs,
        reference=sums_with(),
        bans=["fairlib", "scipy.stats.wilcoxon"],
        mistakes=[
            Mistake(
                "float-noise",
                sums_with(decimals=None),
                "In floating point, 0.3 − 0.2 and 0.8 − 0.7 differ a little, which breaks a "
                "true tie. Round the gaps before you rank them.",
            ),
            Mistake(
                "zeros-dropped",
                sums_with(zeros="dropped"),
                "A gap of zero is evidence that the two are alike. Rank it, and split its rank.",
            ),
            Mistake(
                "zeros-not-split",
                sums_with(zeros="unused"),
                "The ranks of zero gaps are missing. Give half to each sum.",
            ),
            Mistake(
                "sides-swapped",
                lambda a, b: sums_with()(b, a),
                "The sums are swapped. The first is for the data sets on which `b` is ahead.",
            ),
        ],
        hints=[
            "Rank the sizes of the gaps, whatever their signs. The smallest gets rank 1.",
            "Round the gaps first. Your two sums should add up to N(N+1)/2.",
        ],
        explanation="A win counts for more when it is large, but never for more than N. So one "
        "freak data set cannot carry the test.",
    ),
    Function(
        "rig_the_ranking",
        title="Rig a ranking",
        stars=3,
        givens={"most_rivals": MOST_RIVALS},
        name="rivals_for_b",
        inputs=lopsided_pairs,
        reference=lambda a, b: np.tile(np.c_[np.where(b > a, (a + b) / 2, 0)], MOST_RIVALS),
        accepts=reverses_the_order,
        hints=[
            "Where must a rival's score lie to push A and B further apart in rank?",
            "Put rivals between them where B wins, and out of the way where A wins. "
            "Then count how many it takes to outweigh A's wins.",
        ],
        explanation="Not one score of A or B changed. Wilcoxon's statistic for the pair reads "
        "only those scores, so no choice of rivals can turn it round.",
    ),
]
