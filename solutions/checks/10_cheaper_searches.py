"""Checks for lesson 10."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.model_selection import KFold

from fairlib.course.exercises import Choice, Function, Mistake, Number, Values
from fairlib.folds import shuffled_folds
from fairlib.simulation import LeastSquares, LinearSignal, quick_scores

PLAN_REPEATS, PLAN_FOLDS, GRID_SIDES, FULL_INNER = 3, 4, [7, 4, 3], 5
CHEAP_DRAWS, CHEAP_INNER, ONE_GOOD_IN = 14, 3, 12
PLAN_SPLITS, GRID_SIZE = PLAN_REPEATS * PLAN_FOLDS, math.prod(GRID_SIDES)
ALL_MISS = (1 - 1 / ONE_GOOD_IN) ** CHEAP_DRAWS

STRATEGIES, COMPONENT_COUNTS, CLASSIFIER_SETTINGS = 2, 3, 7
PIPELINE_SPLITS, PIPELINE_INNER = 9, 4
PIPELINE_LOOPS = (PIPELINE_SPLITS, PIPELINE_INNER)
PIPELINES = STRATEGIES * COMPONENT_COUNTS * CLASSIFIER_SETTINGS

LONG_LIST, FLAT_FOLDS, SHORT_LIST, SHORT_INNER, SHORT_REPEATS, SHORT_FOLDS = 240, 5, 6, 3, 2, 5
SHORT_SPLITS = SHORT_REPEATS * SHORT_FOLDS

NIGHT_ROWS, NIGHT_COLUMNS, NIGHT_SLOPE, NIGHT_REPEATS, MARGIN = 300, 30, 0.2, 2, 0.1
FINE_PENALTIES, FINE_INNER = [2**power for power in range(10)], 5
COARSE_PENALTIES, COARSE_INNER = [3, 30, 300], 3


def nested_fits(splits: int, inner_folds: int, candidates: int) -> int:
    return splits * (inner_folds * candidates + 1)


def fit_count(splits: int, inner_folds: int, candidates: int, *mistakes: Mistake) -> Number:
    no_refit = Mistake(
        "refit-forgotten",
        splits * inner_folds * candidates,
        "Each outer split also fits its winner once more, on all its training rows.",
    )
    return Number(nested_fits(splits, inner_folds, candidates), [no_refit, *mistakes])


def hopes(rng: np.random.Generator) -> list[dict[str, Any]]:
    return [
        {"p": 0.5, "chance": 0.9},
        {"p": 0.5, "chance": 0.85},  # the nearest whole number is above, not below
        {"p": 0.5, "chance": 0.5},  # met exactly, with no rounding error by any route
        *(
            {"p": rng.uniform(top / 2, top), "chance": rng.uniform(0.8, 0.99)}
            for top in (0.2, 0.02)
        ),
    ]


def exact_draws(p: float, chance: float) -> float:
    return math.log(1 - chance) / math.log(1 - p)


def tournaments(rng: np.random.Generator) -> list[dict[str, Any]]:
    # Its overall best is a slow starter, and rounding down would drop a survivor.
    slow_starter = np.array([[0.1, 0.9, 0.8, 0.2, 0.5], [0.95, 0.6, 0.7, 0.3, 0.75]])
    return [
        {"table": slow_starter, "factor": 2},
        {"table": rng.random((2, 22)), "factor": 3},
        {"table": rng.random((3, 45)), "factor": 2},
    ]


def in_order(answer: Callable[..., Any], table: np.ndarray, factor: int) -> np.ndarray:
    return np.sort(np.ravel(list(answer(table, factor))))


def tournament(
    table: np.ndarray, factor: int, rounding: Callable[[float], int] = math.ceil
) -> list[int]:
    alive = list(range(table.shape[1]))
    for scores in table:
        alive = sorted(alive, key=lambda c: -scores[c])[: rounding(len(alive) / factor)]
    return alive


def grouped_searches(rng: np.random.Generator) -> list[dict[str, Any]]:
    # The row that is drawn twice decides the winner.
    cases = [
        {
            "table": np.array([[0.9, 0.5], [0.2, 0.8], [0.4, 0.7], [0.3, 0.6]]),
            "groups": np.array([0, 1, 2, 2]),
            "resamples": [np.array([0, 0, 1])],
        }
    ]
    for count in (5, 12):
        labels = rng.permutation(3 * count)[:count]
        groups = rng.permutation(np.repeat(labels, rng.integers(1, 6, count)))
        resamples = [rng.choice(rng.permutation(labels)[1:], count) for _ in range(count)]
        table = rng.random((len(groups), count))
        cases.append({"table": table, "groups": groups, "resamples": resamples})
    return cases


def bootstrap(
    choose_by: Callable[..., np.ndarray] = lambda times: times,
    score_by: Callable[..., np.ndarray] = lambda times: times == 0,
) -> Callable[..., float]:
    """Make a correction from two rules that turn each row's times drawn into its weight."""

    def correction(table: np.ndarray, groups: np.ndarray, resamples: list[np.ndarray]) -> float:
        scores = []
        for drawn in resamples:
            times = np.equal.outer(groups, drawn).sum(axis=1)
            winner = np.average(table, axis=0, weights=choose_by(times)).argmax()
            scores.append(np.average(table[:, winner], weights=score_by(times)))
        return float(np.mean(scores))

    return correction


def coarse_search_losses() -> tuple[float, float]:
    """The coarse search's mean squared error: its best inner one, and its nested one."""
    table = LinearSignal((NIGHT_SLOPE,) * NIGHT_COLUMNS).sample(NIGHT_ROWS)
    candidates = [LeastSquares(penalty=penalty) for penalty in COARSE_PENALTIES]

    def search(rows: np.ndarray) -> np.ndarray:
        splits = [(rows[a], rows[b]) for a, b in KFold(COARSE_INNER).split(rows)]
        return np.array([quick_scores(model, table, splits).mean() for model in candidates])

    folds = shuffled_folds(NIGHT_ROWS, repeats=NIGHT_REPEATS)
    nested = [quick_scores(candidates[search(a).argmax()], table, [(a, b)]) for a, b in folds]
    return -search(np.arange(NIGHT_ROWS)).max(), -float(np.mean(nested))


FLAT_MSE, NESTED_MSE = coarse_search_losses()
SHORTLIST_FITS = nested_fits(SHORT_SPLITS, SHORT_INNER, SHORT_LIST)
SPENT = FLAT_FOLDS * LONG_LIST + SHORTLIST_FITS

EXERCISES = [
    Values(
        "price_a_search",
        title="Price a search",
        stars=1,
        givens={
            "plan_repeats": PLAN_REPEATS,
            "plan_folds": PLAN_FOLDS,
            "grid_sides": GRID_SIDES,
            "full_inner": FULL_INNER,
            "cheap_draws": CHEAP_DRAWS,
            "cheap_inner": CHEAP_INNER,
            "one_good_in": ONE_GOOD_IN,
        },
        answers={
            "full_fits": fit_count(
                PLAN_SPLITS,
                FULL_INNER,
                GRID_SIZE,
                Mistake(
                    "grid-added",
                    nested_fits(PLAN_SPLITS, FULL_INNER, sum(GRID_SIDES)),
                    "A grid tries every combination, so its sizes multiply.",
                ),
                Mistake(
                    "repeats-forgotten",
                    nested_fits(PLAN_FOLDS, FULL_INNER, GRID_SIZE),
                    "J counts the outer splits of all repeats.",
                ),
            ),
            "cheap_fits": fit_count(PLAN_SPLITS, CHEAP_INNER, CHEAP_DRAWS),
            "chance_of_good": Number(
                1 - ALL_MISS,
                [Mistake("all-miss", ALL_MISS, "That is the chance that every draw misses.")],
            ),
        },
        hints=[
            "Find the number of outer splits, J, and of candidates, M, first. Each is a product.",
            "One search fits each candidate on each inner fold, and then its winner once. "
            "For the chance, start from all the draws missing.",
        ],
        explanation="The cheap plan costs a tenth as much, but good candidates are scarce here, "
        "so it misses them quite often. The outer loop would show what that costs.",
    ),
    Function(
        "draws_needed",
        title="How many draws?",
        stars=1,
        name="draws_needed",
        inputs=hopes,
        reference=lambda p, chance: math.ceil(exact_draws(p, chance)),
        mistakes=[
            Mistake(
                "rounded-down",
                lambda p, chance: math.floor(exact_draws(p, chance)),
                "That is one draw short of the chance asked for. Round up.",
            ),
            Mistake(
                "one-too-many",
                lambda p, chance: math.floor(exact_draws(p, chance)) + 1,
                "Meeting the chance exactly is enough: the task says *at least*.",
            ),
            Mistake(
                "rounded-to-nearest",
                lambda p, chance: round(exact_draws(p, chance)),
                "The nearest whole number can fall short of the chance. Round up.",
            ),
            Mistake("not-whole", exact_draws, "Draws come in whole numbers. Round up."),
            Mistake(
                "chances-added",
                lambda p, chance: math.ceil(chance / p),
                "Chances of a hit do not add up. Chances of a miss multiply.",
            ),
        ],
        hints=[
            "The chance that all draws miss must fall to `1 - chance` or below.",
            "Count up in a loop until it does, or take logarithms of both sides.",
        ],
        explanation="The answer depends on the share of good candidates, and not at all on how "
        "many candidates there are.",
    ),
    Values(
        "shared_fits",
        title="Share all you can",
        stars=2,
        givens={
            "strategies": STRATEGIES,
            "component_counts": COMPONENT_COUNTS,
            "classifier_settings": CLASSIFIER_SETTINGS,
            "pipeline_inner": PIPELINE_INNER,
            "pipeline_splits": PIPELINE_SPLITS,
        },
        answers={
            "imputer_fits": fit_count(
                *PIPELINE_LOOPS,
                STRATEGIES,
                Mistake(
                    "nothing-shared",
                    nested_fits(*PIPELINE_LOOPS, PIPELINES),
                    "That fits it for every candidate. Later settings cannot change the imputer.",
                ),
            ),
            "pca_fits": fit_count(
                *PIPELINE_LOOPS,
                STRATEGIES * COMPONENT_COUNTS,
                Mistake(
                    "earlier-step-ignored",
                    nested_fits(*PIPELINE_LOOPS, COMPONENT_COUNTS),
                    "Each imputing strategy hands the PCA a different table.",
                ),
            ),
            "classifier_fits": fit_count(
                *PIPELINE_LOOPS,
                PIPELINES,
                Mistake(
                    "last-step-shared",
                    nested_fits(*PIPELINE_LOOPS, CLASSIFIER_SETTINGS),
                    "Each choice in the earlier steps hands the classifier a different table.",
                ),
            ),
        },
        hints=[
            "For one inner split, draw the grid as a tree that branches at each step.",
            "A step has one fit for each node at its level. Use that count as M in the "
            "formula for the fits.",
        ],
        explanation="Sharing saves most on the early steps and nothing on the last, so it pays "
        "when preparing the data is the slow part.",
    ),
    Function(
        "halving_survivors",
        title="Run the tournament",
        stars=2,
        name="survivors",
        inputs=tournaments,
        probe=in_order,
        reference=tournament,
        mistakes=[
            Mistake(
                "losers-return",
                lambda table, factor: np.argsort(-table[-1])[: len(tournament(table, factor))],
                "A candidate that is out stays out, however well it would have done later.",
            ),
            Mistake(
                "rounded-down",
                lambda table, factor: tournament(table, factor, math.floor),
                "Round the number of survivors up, not down.",
            ),
            Mistake(
                "last-round-skipped",
                lambda table, factor: tournament(table[:-1], factor),
                "The last round ends with a cut too.",
            ),
            Mistake(
                "worst-kept",
                lambda table, factor: tournament(-table, factor),
                "That keeps the lowest scores. `np.argsort` puts the smallest first.",
            ),
        ],
        hints=[
            "Keep an array of the column numbers that are still in.",
            "`np.argsort` on their scores gives positions within that array, not column numbers. "
            "Use the positions to index the array.",
        ],
        explanation="Halving reads only a corner of the table. That is its saving, and also how "
        "it can lose a slow starter.",
    ),
    Values(
        "shortlist_fault",
        title="Find the fault",
        stars=2,
        givens={
            "long_list": LONG_LIST,
            "flat_folds": FLAT_FOLDS,
            "short_list": SHORT_LIST,
            "short_inner": SHORT_INNER,
            "short_repeats": SHORT_REPEATS,
            "short_folds": SHORT_FOLDS,
        },
        answers={
            "shortlist_faults": Choice(
                ["a", "d"],
                list("abcd"),
                [
                    Mistake(
                        "inner-folds-blamed",
                        ["a", "b", "d"],
                        "Few inner folds may pick a worse candidate, but cannot flatter its score.",
                    ),
                    Mistake(
                        "new-seed-new-rows",
                        ["c", "d"],
                        "A new seed deals the same rows again. They all shaped the shortlist.",
                    ),
                    Mistake("bootstrap-missed", ["a"], "Which method needs no outer loop?"),
                ],
            ),
            "fits_spent": Number(
                SPENT,
                [
                    Mistake("flat-forgotten", SHORTLIST_FITS, "Add the flat search's fits."),
                    Mistake(
                        "refit-forgotten",
                        SPENT - SHORT_SPLITS,
                        "Each outer split also refits its winner.",
                    ),
                ],
            ),
            "draws_afforded": Number(
                (SPENT // SHORT_SPLITS - 1) // SHORT_INNER,
                [
                    Mistake(
                        "outer-forgotten",
                        SPENT // SHORT_INNER,
                        "Every outer split runs its own search.",
                    )
                ],
            ),
        },
        hints=[
            "Which rows had a say in which candidates reached the nested run?",
            "Add the fits of the two stages. Then set the formula for the fits equal to that "
            "total, and solve it for M.",
        ],
        explanation="Making the shortlist is part of the search, and it saw every row. The same "
        "budget would have paid for a generous random search with an honest score.",
    ),
    Values(
        "cheap_enough",
        title="Is the cheap search good enough?",
        stars=2,
        givens={
            "agreed_margin": MARGIN,
            "night_rows": NIGHT_ROWS,
            "night_columns": NIGHT_COLUMNS,
            "night_slope": NIGHT_SLOPE,
            "night_repeats": NIGHT_REPEATS,
            "fine_penalties": FINE_PENALTIES,
            "fine_inner": FINE_INNER,
            "coarse_penalties": COARSE_PENALTIES,
            "coarse_inner": COARSE_INNER,
        },
        answers={
            "coarse_mse": Number(
                NESTED_MSE,
                [
                    Mistake(
                        "inner-score-reported",
                        FLAT_MSE,
                        "That is the search's own best score, from the rows that chose its "
                        "winner. Report the mean of its outer scores.",
                    ),
                    Mistake(
                        "sign-kept",
                        -NESTED_MSE,
                        "scikit-learn stores a loss with a minus sign. Take it off.",
                    ),
                ],
                tolerance=0.001,
                digits=4,
            ),
            "coarse_verdict": Choice(
                "equivalent",
                ["better", "worse", "equivalent", "undecided"],
                [
                    Mistake(
                        "margin-unused",
                        "undecided",
                        "That is all that a test of *no gap* can say. The team agreed on a "
                        "margin, so give it to `fl.compare` as `margin=`.",
                    ),
                    Mistake(
                        "sign-as-verdict",
                        "better",
                        "The sign of a gap is not enough. Set the gap beside its standard error "
                        "and the margin.",
                    ),
                ],
            ),
        },
        hints=[
            "Give `fl.evaluate` both searches, the table, `folds=night_folds` and the metric.",
            "Lesson 08 showed how to turn a largest gap that matters into a verdict: "
            '`fl.compare(scores, baseline="fine", margin=...)`.',
        ],
        explanation="The gap is shown to lie within the margin, which says more than "
        '"undecided". So on this table the coarse search does the job with a fifth of the fits.',
    ),
    Function(
        "grouped_bootstrap",
        title="The bootstrap, by group",
        stars=3,
        name="grouped_correction",
        inputs=grouped_searches,
        reference=bootstrap(),
        bans=["fairlib"],
        mistakes=[
            Mistake(
                "repeats-lost",
                bootstrap(choose_by=lambda times: times > 0),
                "A group that is drawn twice must count twice. `np.isin` counts it once.",
            ),
            Mistake(
                "scored-on-drawn",
                bootstrap(score_by=lambda times: times),
                "That scores the winner on the rows that picked it, so its luck stays in.",
            ),
            Mistake(
                "scored-on-all",
                bootstrap(score_by=np.ones_like),
                "All rows include those that picked the winner. Score it on the others only.",
            ),
            Mistake(
                "chosen-on-all",
                bootstrap(choose_by=np.ones_like),
                "That picks the winner on all rows. Pick it anew on each resample.",
            ),
        ],
        hints=[
            "For one resample, work out how many times each *row* is drawn.",
            "Use those counts as weights to choose the column. Score it where the count is zero.",
        ],
        explanation="Whole groups are left out, so the winner is scored on strangers. The search's "
        "own folds must have kept the groups whole too.",
    ),
]
