"""Checks for lesson 14."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from fairlib.course.exercises import Choice, Function, Mistake, Number, Values

ITEMS_ONLY = "That counts only the items. Add the run term under the root."
RUNS_ONLY = "That counts only the runs. Add the item term under the root."
WRONG_WAY = "The gap is the rival's score minus the baseline's."


def gap_and_terms(a: np.ndarray, b: np.ndarray) -> tuple[float, float, float]:
    """The gap, the item term and the run term, from two grids of runs by items."""
    by_item = b.mean(axis=0) - a.mean(axis=0)
    run_term = sum(stats.sem(grid.mean(axis=1)) ** 2 for grid in (a, b))
    return by_item.mean(), stats.sem(by_item) ** 2, run_term


def hits_on_tumours(activation: str, seeds: list[int]) -> np.ndarray:
    tumours, benign = load_breast_cancer(return_X_y=True)
    past, present, past_diagnoses, diagnoses = train_test_split(
        tumours, 1 - benign, test_size=300, random_state=0
    )
    scaler, hits = StandardScaler().fit(past), []
    for seed in seeds:
        network = MLPClassifier(
            [4],
            activation=activation,
            learning_rate_init=0.01,
            batch_size=50,
            random_state=np.random.RandomState(seed),
        )
        for _ in range(2):
            network.partial_fit(scaler.transform(past), past_diagnoses, classes=[0, 1])
        hits.append(network.predict(scaler.transform(present)) == diagnoses)
    return np.array(hits)


def shuffled_logs(rng: np.random.Generator) -> list[dict[str, Any]]:
    """The methods differ on so many questions that `compare` does not widen its standard error."""
    cases = []
    for n_items, runs in [(300, {"base": 3, "tuned": 4}), (400, {"tuned": 2, "base": 5})]:
        lines = []
        for method, count in runs.items():
            accuracies = 0.5 + 0.1 * (method == "tuned") + 0.04 * rng.permutation(count)
            grid = rng.random((count, n_items)) < accuracies[:, None]
            lines += [(method, *place, hit) for place, hit in np.ndenumerate(grid)]
        log = pd.DataFrame(lines, columns=["method", "seed", "question", "correct"])
        cases.append({"log": log.sample(frac=1, random_state=rng, ignore_index=True)})
    return cases


def judge_log_with(items: int = 1, runs: int = 1, sign: int = 1) -> Callable[..., Any]:
    """An answer to `judge_log` that counts each term once or not at all."""

    def answer(log: pd.DataFrame) -> tuple[float, float]:
        table = log.pivot(index=["method", "seed"], columns="question", values="correct")
        grids = (table.loc[method].to_numpy(float) for method in ("base", "tuned"))
        gap, item_term, run_term = gap_and_terms(*grids)
        return sign * gap, math.sqrt(items * item_term + runs * run_term)

    return answer


def noisy_contests(rng: np.random.Generator) -> list[dict[str, Any]]:
    return [
        {
            "run_sd": round(run_sd + rng.uniform(0, 0.2), 2),
            "noise_sd": round(rng.uniform(1.3, 1.5), 2),
            "R": fewest + int(rng.integers(4)),
            "n_sets": 2000,
        }
        for run_sd, fewest in [(0.7, 5), (1.8, 15)]
    ]


def expected_maximum(count: int) -> float:
    """The mean of the largest of `count` standard normal values."""
    grid = np.linspace(-8, 8, 3201)
    return float((grid[1:] + grid[:-1]) / 2 @ np.diff(stats.norm.cdf(grid) ** count))


def exact_leads(run_sd: float, noise_sd: float, count: int) -> np.ndarray:
    """Of any test score, the quality is on average its share of the variance."""
    spread = math.hypot(run_sd, noise_sd)
    return expected_maximum(count) * spread * np.array([1, (run_sd / spread) ** 2])


def judge_leads(leads: Any, run_sd: float, noise_sd: float, R: int, n_sets: int) -> Mistake | None:
    tested, quality = map(float, leads)
    # Picking the best only narrows these spreads, so the reach is at least 4.5 Monte Carlo errors.
    reach = 4.5 * np.array([math.hypot(run_sd, noise_sd), run_sd]) / math.sqrt(n_sets)

    def near(expected: Any) -> bool:
        return bool(np.all(np.abs(np.subtract([tested, quality], expected)) <= reach))

    right = exact_leads(run_sd, noise_sd, R)
    if near(right):
        return None
    slips = [
        Mistake("swapped", right[::-1], "Return the test score first, then the true quality."),
        Mistake(
            "best-quality",
            [right[0], expected_maximum(R) * run_sd],
            "Your second number is the quality of the truly best run, which nobody can see. Take "
            "that of the run with the best *test score*.",
        ),
        Mistake(
            "unrelated-quality",
            [right[0], 0],
            "Your second number is the quality of an average run. Keep the qualities that went "
            "into the test scores, and take the picked run's.",
        ),
        Mistake(
            "shared-noise",
            [expected_maximum(R) * run_sd] * 2,
            "Your pick is always the truly best run. Give each run noise of its own, and pick by "
            "the test score.",
        ),
    ]
    message = f"The means should be near {right[0]:.2f} and {right[1]:.2f}. Check each step."
    return next((slip for slip in slips if near(slip.answer)), Mistake("other", None, message))


VERDICTS = ["better", "worse", "undecided"]

RUNS_OF_A, RUNS_OF_B = np.array([71, 74, 70, 73]), np.array([78, 73, 77])
ITEM_COUNT, ITEM_SPREAD = 600, 33
ITEM_TERM = ITEM_SPREAD**2 / ITEM_COUNT
RUN_TERM = stats.sem(RUNS_OF_A) ** 2 + stats.sem(RUNS_OF_B) ** 2
STEPS_GAP = RUNS_OF_B.mean() - RUNS_OF_A.mean()

VARIANCES, ITEMS_NOW, RUNS_NOW = np.array([0.04, 0.0001, 0.06]), 2000, 3
PARTS_NOW = VARIANCES / [ITEMS_NOW, RUNS_NOW, ITEMS_NOW * RUNS_NOW]
PLANS = {"a": (8000, 3), "b": (2000, 9), "c": (5000, 6)}
PLAN_VARIANCES = {plan: sum(VARIANCES / [n, R, n * R]) for plan, (n, R) in PLANS.items()}

COLLEAGUE_RUNS, COLLEAGUE_ITEMS, COLLEAGUE_GAP, STACKED_S = 5, 400, 0.018, 0.28
COLLEAGUE_S_ITEMS, COLLEAGUE_S_RUNS = 0.15, np.array([0.011, 0.015])
STACKED_SE = STACKED_S / math.sqrt(COLLEAGUE_RUNS * COLLEAGUE_ITEMS)
COLLEAGUE_ITEM_TERM = COLLEAGUE_S_ITEMS**2 / COLLEAGUE_ITEMS
COLLEAGUE_RUN_TERM = np.sum(COLLEAGUE_S_RUNS**2) / COLLEAGUE_RUNS

ALL_SEEDS = [0, 1, 2, 3, 4, 5]
TANH_GAP, TANH_ITEM_TERM, TANH_RUN_TERM = gap_and_terms(
    hits_on_tumours("relu", ALL_SEEDS), hits_on_tumours("tanh", ALL_SEEDS)
)

EXERCISES = [
    Values(
        "two_terms",
        title="The same steps, on new numbers",
        stars=1,
        givens={
            "runs_of_a": RUNS_OF_A,
            "runs_of_b": RUNS_OF_B,
            "item_count": ITEM_COUNT,
            "item_spread": ITEM_SPREAD,
        },
        answers={
            "your_gap": Number(STEPS_GAP, [Mistake("sign", -STEPS_GAP, "Take B minus A.")]),
            "your_item_term": Number(
                ITEM_TERM,
                [
                    Mistake(
                        "error-not-variance",
                        math.sqrt(ITEM_TERM),
                        "That is a standard error. The term is its square.",
                    )
                ],
            ),
            "your_run_term": Number(
                RUN_TERM,
                [
                    Mistake(
                        "divides-by-r",
                        sum(runs.var() / len(runs) for runs in (RUNS_OF_A, RUNS_OF_B)),
                        "`np.var` divides by R, and a sample variance by R−1. Pass `ddof=1`.",
                    ),
                    Mistake(
                        "one-run-not-mean",
                        RUNS_OF_A.var(ddof=1) + RUNS_OF_B.var(ddof=1),
                        "Divide each method's variance by its own number of runs.",
                    ),
                ],
            ),
            "your_se": Number(
                math.sqrt(ITEM_TERM + RUN_TERM),
                [
                    Mistake("items-only", math.sqrt(ITEM_TERM), ITEMS_ONLY),
                    Mistake(
                        "adds-errors",
                        math.sqrt(ITEM_TERM) + math.sqrt(RUN_TERM),
                        "Add the two terms first, and take one root.",
                    ),
                ],
            ),
            "your_decided": Number(
                False,
                [Mistake("items-only", True, "Use the standard error that has both terms.")],
            ),
        },
        hints=[
            "The two methods have different numbers of runs, so treat each on its own.",
            "A method's share of the run term is `runs.var(ddof=1) / len(runs)`.",
        ],
        explanation="The items alone would put the gap three standard errors from zero. With the "
        "runs counted it is under two, so it is undecided whatever the degrees of freedom.",
    ),
    Values(
        "spend_the_budget",
        title="Spend the budget",
        stars=2,
        givens={
            "item_variance": VARIANCES[0],
            "run_variance": VARIANCES[1],
            "noise_part": VARIANCES[2],
            "items_now": ITEMS_NOW,
            "runs_now": RUNS_NOW,
            "budget_plans": PLANS,
        },
        answers={
            "se_now": Number(
                math.sqrt(PARTS_NOW.sum()),
                [
                    Mistake("no-noise", math.sqrt(PARTS_NOW[:2].sum()), "The noise is missing."),
                    Mistake(
                        "noise-twice",
                        math.sqrt(PARTS_NOW @ [1, 1, 2]),
                        "The cautious estimate counts the noise twice, and the truth only once.",
                    ),
                    Mistake("no-root", PARTS_NOW.sum(), "That is the variance. Take its root."),
                ],
            ),
            "se_floor": Number(
                math.sqrt(PARTS_NOW[1]),
                [
                    Mistake(
                        "other-floor",
                        math.sqrt(PARTS_NOW[0]),
                        "That is what endless *runs* would leave. Which part has no n in it?",
                    ),
                    Mistake(
                        "noise-stays",
                        math.sqrt(PARTS_NOW[1:].sum()),
                        "The noise is divided by n too, so it fades as items are added.",
                    ),
                ],
            ),
            "best_plan": Choice(
                min(PLANS, key=PLAN_VARIANCES.__getitem__),
                list(PLANS),
                [
                    Mistake("all-on-items", "a", "Compare that plan with the floor you found."),
                    Mistake(
                        "all-on-runs",
                        "b",
                        "The runs' part is the largest at first, but does it stay so? Work out "
                        "all three plans.",
                    ),
                ],
            ),
        },
        hints=[
            "These are the true variances, so use the formula with three parts.",
            "Write that formula as a function of n and R, and call it for each plan.",
        ],
        explanation="The first extra runs are the best buy, but they soon leave the items' part "
        "the largest. When the two parts are of like size, it pays to buy some of each.",
    ),
    Values(
        "stacked_runs",
        title="Find the fault",
        stars=2,
        givens={
            "colleague_runs": COLLEAGUE_RUNS,
            "colleague_items": COLLEAGUE_ITEMS,
            "colleague_gap": COLLEAGUE_GAP,
            "colleague_s_items": COLLEAGUE_S_ITEMS,
            "colleague_s_runs": COLLEAGUE_S_RUNS,
            "colleague_says": {
                "count": COLLEAGUE_RUNS * COLLEAGUE_ITEMS,
                "s": STACKED_S,
                "se": STACKED_SE,
                "ratio": COLLEAGUE_GAP / STACKED_SE,
            },
        },
        answers={
            "colleague_fault": Choice(
                "b",
                "abcd",
                [
                    Mistake("best-run", "a", "That would add the winner's curse to the fault."),
                    Mistake(
                        "items-only",
                        "c",
                        "That gives the item term of a single pair of runs. Would it see a run "
                        "that is better on all the items?",
                    ),
                    Mistake(
                        "sees-no-fault",
                        "d",
                        "Which of the three kinds of luck is drawn afresh for every difference?",
                    ),
                ],
            ),
            "colleague_ratio": Number(
                COLLEAGUE_GAP / math.sqrt(COLLEAGUE_ITEM_TERM + COLLEAGUE_RUN_TERM),
                [
                    Mistake(
                        "items-only", COLLEAGUE_GAP / math.sqrt(COLLEAGUE_ITEM_TERM), ITEMS_ONLY
                    ),
                    Mistake("runs-only", COLLEAGUE_GAP / math.sqrt(COLLEAGUE_RUN_TERM), RUNS_ONLY),
                    Mistake(
                        "one-run-not-mean",
                        COLLEAGUE_GAP
                        / math.sqrt(COLLEAGUE_ITEM_TERM + COLLEAGUE_RUNS * COLLEAGUE_RUN_TERM),
                        "Divide each method's variance by its number of runs.",
                    ),
                ],
                tolerance=0.03,
            ),
        },
        hints=[
            "Dividing by the root of a count assumes that many independent values.",
            "The new figures are all that the boxed formula needs.",
        ],
        explanation="The colleague divided all three variances by nR, which is right only for the "
        "noise. With the item term and the run term, the gap is undecided.",
    ),
    Values(
        "better_activation",
        title="A better activation function?",
        stars=2,
        givens={"colleague_seed": ALL_SEEDS[-1], "all_seeds": ALL_SEEDS},
        answers={
            "one_run_verdict": Choice(
                "better",
                VERDICTS,
                [
                    Mistake("baseline-minus-rival", "worse", 'The baseline is `"relu"`.'),
                    Mistake(
                        "method-as-model",
                        "undecided",
                        "This verdict is about the colleague's two fitted models alone.",
                    ),
                ],
            ),
            "methods_gap": Number(
                TANH_GAP, [Mistake("baseline-minus-rival", -TANH_GAP, WRONG_WAY)], tolerance=0.001
            ),
            "methods_se": Number(
                math.sqrt(TANH_ITEM_TERM + TANH_RUN_TERM),
                [Mistake("items-only", math.sqrt(TANH_ITEM_TERM), ITEMS_ONLY)],
                tolerance=0.001,
            ),
            "methods_verdict": Choice(
                "undecided",
                VERDICTS,
                [
                    Mistake(
                        "items-only",
                        "better",
                        "The gap is large, but hold it against a standard error that counts the "
                        "runs.",
                    )
                ],
            ),
            "report_sentence": Choice(
                "d",
                "abcd",
                [
                    Mistake("model-as-method", "a", "It may be, but do these runs show it?"),
                    Mistake(
                        "undecided-as-equal",
                        "b",
                        "Failing to show a gap does not show that there is none.",
                    ),
                    Mistake("drops-runs", "c", "A failed run is part of what the method does."),
                ],
            ),
        },
        hints=[
            "For one run, a model's value in `fl.evaluate_predictions` is its array of labels.",
            "For several, it is `{seed: diagnose(activation, seed) for seed in all_seeds}`. "
            '`scores["relu"]` then shows the score of each run.',
        ],
        explanation="The colleague's seed gave relu its worst run, so their verdict is true of "
        "those two networks only. Relu may well be the less reliable method here, but it would "
        "take more runs to show that.",
    ),
    Function(
        "judge_log",
        title="From a log of results",
        stars=2,
        name="judge_log",
        inputs=shuffled_logs,
        reference=judge_log_with(),
        tolerance=5e-5,
        mistakes=[
            Mistake(
                "items-only",
                judge_log_with(runs=0),
                "That counts only the items. Without `run=`, `read_scores` takes the lines of one "
                "question for samples from a single model, and averages them.",
            ),
            Mistake("runs-only", judge_log_with(items=0), RUNS_ONLY),
            Mistake("baseline-minus-rival", judge_log_with(sign=-1), "Take tuned minus base."),
        ],
        hints=[
            "`fl.read_scores` needs to be told four of the columns.",
            '`scores.gap("base", "tuned")` has the fields `gap` and `se`.',
        ],
        explanation="Only you know that the seeds are training runs, so you have to say it. "
        "Without them the gap is the same, but its standard error is too small.",
    ),
    Function(
        "best_run_leads",
        title="How much of the best run's lead is real?",
        stars=3,
        name="best_run_leads",
        inputs=noisy_contests,
        reference=lambda run_sd, noise_sd, R, _: exact_leads(run_sd, noise_sd, R),
        accepts=judge_leads,
        hints=[
            "For one study, draw R qualities, and add R draws of noise to get the test scores.",
            "`argmax` of the test scores says which run is picked. Use it on both arrays.",
        ],
        explanation="With normal scores, the share of the lead that lasts is run_sd² / (run_sd² + "
        "noise_sd²) for any R. The smaller the test set, the more of the lead is noise.",
    ),
]
