"""Checks for lesson 16."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import stats
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import fairlib as fl
from fairlib.course.exercises import Choice, Function, Mistake, Number, Values
from fairlib.stats import holm

UNADJUSTED = "That takes every p-value below 0.05 as decided. Apply Holm's method first."
Win = tuple[str, str]  # the winner and the loser of a decided pair


def ranks_of(model: str, wins: Iterable[Win], n_models: int) -> list[int]:
    winners, losers = zip(*wins, strict=True)
    return [1 + losers.count(model), n_models - winners.count(model)]


def wins_on_paper(adjusted: Iterable[float]) -> list[Win]:
    return [(pair[0], pair[-1]) for pair, p in zip(PAIR_P, adjusted, strict=True) if p < 0.05]


def lowest_ratio(row: dict[str, float], disagree: float) -> float:
    gap = row["ours"] - row["baseline"]
    return gap / math.sqrt((disagree - gap**2) / row["items"])


def status(row: dict[str, float], slips: dict[str, tuple[str, str]]) -> Choice:
    """What a published row shows, whatever the models' disagreement."""
    least, most = row["ours"] - row["baseline"], 2 - row["ours"] - row["baseline"]
    options = ["undecided", "depends", "decided"]
    ends_past_two = sum(lowest_ratio(row, share) > 2 for share in (least, most))
    mistakes = [Mistake(name, pick, message) for pick, (name, message) in slips.items()]
    return Choice(options[ends_past_two], options, mistakes)


def odd_or_even() -> dict[str, Number | Choice]:
    images, digits = load_digits(return_X_y=True)
    seen, unseen, seen_odd, unseen_odd = train_test_split(
        images / 16, digits % 2, test_size=400, random_state=0
    )
    rivals = {
        "SVM": SVC(),
        "1-NN": KNeighborsClassifier(1),
        "25-NN": KNeighborsClassifier(25),
        "tree": DecisionTreeClassifier(random_state=0),
        "ridge": RidgeClassifier(),
        "naive Bayes": GaussianNB(),
    }
    guesses = {name: model.fit(seen, seen_odd).predict(unseen) for name, model in rivals.items()}
    scores = fl.evaluate_predictions(guesses, unseen_odd)
    board, table = sorted(scores, key=scores.mean, reverse=True), fl.compare(scores)
    pairs = [(upper, lower) for place, upper in enumerate(board) for lower in board[place + 1 :]]
    wins = [pair for pair in pairs if table[pair].decided]
    past_two = [pair for pair in pairs if table[pair].difference.passes_rule_of_two]
    unbeaten = [name for name in board if ranks_of(name, wins, len(board))[0] == 1]
    best, worst = ranks_of("tree", wins, len(board))
    return {
        "could_be_first": Choice(
            unbeaten,
            board,
            [
                Mistake(
                    "top-score-only",
                    board[:1],
                    "That model has the top score, but is it decided better than all the others?",
                ),
                *(
                    Mistake(
                        "neighbours-only",
                        board[:count],
                        "A model can be undecided against its neighbour and still lose to one "
                        "further up. Look at all of its pairs.",
                    )
                    for count in range(len(unbeaten) + 1, len(board))
                ),
            ],
        ),
        "tree_ranks": Number(
            [best, worst],
            [
                Mistake(
                    "place-as-rank",
                    [board.index("tree") + 1] * 2,
                    "That is its place on the board. Which of its pairs are undecided?",
                ),
                Mistake(
                    "unadjusted",
                    ranks_of("tree", past_two, len(board)),
                    "Two standard errors are not enough in a family of tests. Read the verdicts.",
                ),
                Mistake(
                    "counts-from-zero",
                    [best - 1, worst],
                    "The best rank is one more than the number of models decided better.",
                ),
            ],
        ),
    }


def items_for(variance: float, tests: float = 1, power: float = 0.8) -> float:
    multiple = stats.norm.isf(0.025 / tests) + stats.norm.ppf(power)
    return float(math.ceil(multiple**2 * variance / PLAN["gap"] ** 2))


def peeking_designs(rng: np.random.Generator) -> list[dict[str, Any]]:
    return [
        {"batch": int(rng.integers(80, 120)), "looks": looks, "n_studies": 1500}
        for looks in (4, 12)
    ]


def chance_of_crossing(looks: int) -> float:
    """The chance that a sum of standard normal batches ever lies two standard errors from zero.

    The density of the sums that have not yet crossed is carried from look to look on a grid.
    """
    grid = np.arange(-1500, 1501) / 100
    step = stats.norm.pdf(grid) / 100
    inside = (grid == 0).astype(float)
    for look in range(1, looks + 1):
        inside = np.convolve(inside, step, mode="same") * (np.abs(grid) < 2 * math.sqrt(look))
    return 1 - inside.sum()


def judge_peeking(rate: Any, looks: int, n_studies: int, **_: Any) -> Mistake | None:
    def near(expected: float) -> bool:
        # The last term allows for the standard error being estimated, which adds a few alarms.
        reach = 4.5 * math.sqrt(expected * (1 - expected) / n_studies) + 0.006
        return abs(float(rate) - expected) <= reach

    right, one_look = chance_of_crossing(looks), chance_of_crossing(1)
    if near(right):
        return None
    if rate > 1:
        return Mistake("not-a-share", None, "Return a fraction, not a count or a percentage.")
    slips = [
        Mistake(
            "too-few-chances",
            share,
            "That is too few. A study names a winner if *any* of its looks does, and a gap of "
            "either sign counts.",
        )
        for share in (one_look, right / 2)
    ]
    slips.append(
        Mistake(
            "fresh-items-each-look",
            1 - (1 - one_look) ** looks,
            "Your looks behave like separate studies. Each must keep the earlier batches.",
        )
    )
    message = f"The rate should be near {right:.2f}. Check each step."
    return next((slip for slip in slips if near(slip.answer)), Mistake("other", None, message))


PAIR_P = {
    "P over Q": 0.045,
    "P over R": 0.011,
    "P over S": 0.0002,
    "Q over R": 0.021,
    "Q over S": 0.007,
    "R over S": 0.019,
}
RAW_P = np.array(list(PAIR_P.values()))
BY_HOLM, BY_BONFERRONI = wins_on_paper(holm(RAW_P)), wins_on_paper(RAW_P * len(RAW_P))
WITHOUT_STOPPING = wins_on_paper(RAW_P * stats.rankdata(-RAW_P))
PUBLISHED: dict[str, dict[str, float]] = {
    "recipes": {"items": 800, "baseline": 0.835, "ours": 0.86},
    "contracts": {"items": 20000, "baseline": 0.942, "ours": 0.951},
    "riddles": {"items": 50, "baseline": 0.72, "ours": 0.76},
}
RECIPES = PUBLISHED["recipes"]
RECIPES_GAP = RECIPES["ours"] - RECIPES["baseline"]
PROMPTS_TRIED, BEST_PROMPT_P = 24, 0.013
PLAN = {"rivals": 4, "disagree": 0.14, "gap": 0.025}

EXERCISES = [
    Values(
        "rank_steps",
        title="The same steps, on new numbers",
        stars=1,
        givens={"pair_p_values": PAIR_P},
        answers={
            "pairs_decided": Number(
                len(BY_HOLM),
                [
                    Mistake("unadjusted", len(wins_on_paper(RAW_P)), UNADJUSTED),
                    Mistake(
                        "bonferroni",
                        len(BY_BONFERRONI),
                        "That multiplies every p-value by six. Holm's multiplier falls by one at "
                        "each step.",
                    ),
                    Mistake(
                        "does-not-stop",
                        len(WITHOUT_STOPPING),
                        "Once a product reaches 0.05, all the later pairs are undecided too.",
                    ),
                ],
            ),
            **{
                f"{model.lower()}_ranks": Number(
                    ranks_of(model, BY_HOLM, 4),
                    [
                        Mistake(
                            "place-as-rank",
                            ranks_of(model, wins_on_paper(RAW_P), 4),
                            "That is its place on the board. Count only the decided pairs.",
                        )
                    ],
                )
                for model in "QR"
            },
        },
        hints=[
            "Sort the six p-values upwards, and multiply them by 6, 5, 4 and so on.",
            "Write down the decided pairs. In how many does the model lose, and in how many "
            "does it win?",
        ],
        explanation="The fourth product is over 0.05, so only P over S, Q over S and P over R are "
        "decided, although all six p-values are below 0.05.",
    ),
    Values(
        "audit_table",
        title="Audit a table",
        stars=2,
        givens={"published": PUBLISHED},
        answers={
            "recipes_lowest_ratio": Number(
                lowest_ratio(RECIPES, 2 - RECIPES["ours"] - RECIPES["baseline"]),
                [
                    Mistake(
                        "least-disagreement",
                        lowest_ratio(RECIPES, RECIPES_GAP),
                        "That is the largest it could be. More disagreement means more noise.",
                    ),
                    Mistake(
                        "one-error-rate",
                        lowest_ratio(RECIPES, 1 - RECIPES["baseline"]),
                        "The models can disagree wherever *either* fails, so add both error rates.",
                    ),
                    Mistake(
                        "unpaired",
                        RECIPES_GAP
                        / math.sqrt(
                            sum(RECIPES[who] * (1 - RECIPES[who]) for who in ("ours", "baseline"))
                            / RECIPES["items"]
                        ),
                        "That takes the models to fail independently. They can disagree more "
                        "than that, by never failing on the same item.",
                    ),
                ],
            ),
            "recipes_status": status(
                RECIPES,
                {
                    "undecided": ("one-end-only", "Try the least disagreement too."),
                    "decided": ("one-end-only", "Is the smallest ratio over two?"),
                },
            ),
            "contracts_status": status(
                PUBLISHED["contracts"],
                {"undecided": ("size-of-gap", "The gap is small, but what is its standard error?")},
            ),
            "riddles_status": status(
                PUBLISHED["riddles"],
                {"decided": ("size-of-gap", "The gap is large, but how many items is it?")},
            ),
        },
        hints=[
            "The ratio is smallest when the standard error is largest. Which h gives that?",
            "For each benchmark, work out the ratio with h equal to the gap, and with h equal to "
            "the sum of the error rates. Are both, one or neither over two?",
        ],
        explanation="The smallest gap is the only one that the table establishes, and the largest "
        "is just two items. For Recipes you would have to ask for the single results.",
    ),
    Values(
        "best_of_many_prompts",
        title="Find the fault",
        stars=2,
        givens={"prompts_tried": PROMPTS_TRIED, "best_prompt_p": BEST_PROMPT_P},
        answers={
            "prompt_fault": Choice(
                "b",
                "abcd",
                [
                    Mistake("unpaired", "a", "Shared items are the reason to use a paired test."),
                    Mistake(
                        "only-training-overfits",
                        "c",
                        "A score on a sample of items has luck in it, trained or not.",
                    ),
                    Mistake("sees-no-fault", "d", "How was the prompt for that one test chosen?"),
                ],
            ),
            "corrected_p": Number(
                PROMPTS_TRIED * BEST_PROMPT_P,
                [
                    Mistake(
                        "divides-p",
                        BEST_PROMPT_P / PROMPTS_TRIED,
                        "It is the level that gets divided. The p-value gets multiplied.",
                    ),
                    Mistake(
                        "level-not-p",
                        0.05 / PROMPTS_TRIED,
                        "That is the level for each test. The task asks for the p-value.",
                    ),
                ],
            ),
            "fair_step": Choice(
                "f",
                "efg",
                [
                    Mistake(
                        "adjustment-cures-curse",
                        "e",
                        "The correction mends the p-value, but the gain still holds its luck.",
                    ),
                    Mistake(
                        "splits-after-choosing",
                        "g",
                        "The items in that half have already helped to choose the prompt.",
                    ),
                ],
            ),
        },
        hints=[
            "If another prompt had scored best, which test would your colleague have run?",
            "Each prompt had a chance to beat the current one, so each counts in the family.",
        ],
        explanation="The family holds every comparison that could have been reported. Correcting "
        "for it mends the test, but only new items take the luck out of the estimate.",
    ),
    Values(
        "odd_or_even",
        title="Odd or even",
        stars=2,
        answers=odd_or_even(),
        hints=[
            "Leave out `baseline=`, so that `fl.compare` judges all pairs.",
            '`table["tree", "SVM"].verdict` says how the tree stands to the SVM. A model could be '
            'first if none of its verdicts is `"worse"`.',
        ],
        explanation="The top score does not name the best model. These images leave two models "
        "at the top, and it would take more of them to say which is first.",
    ),
    Values(
        "size_a_study",
        title="Size a study",
        stars=2,
        givens={"study_plan": PLAN},
        answers={
            "items_for_one": Number(
                items_for(PLAN["disagree"]),
                [
                    Mistake(
                        "no-room-for-luck",
                        items_for(PLAN["disagree"], power=0.5),
                        "That finds the gap only half of the time. Add the 0.84 for power.",
                    ),
                    Mistake(
                        "variance-of-a-share",
                        items_for(PLAN["disagree"] * (1 - PLAN["disagree"])),
                        "A difference is 1, 0 or −1, so its variance is h less the squared gap.",
                    ),
                ],
                tolerance=15,
            ),
            "items_for_family": Number(
                items_for(PLAN["disagree"], PLAN["rivals"]),
                [
                    Mistake(
                        "all-pairs",
                        items_for(PLAN["disagree"], math.comb(int(PLAN["rivals"]) + 1, 2)),
                        "That allows for all pairs. Only those with the baseline are planned.",
                    ),
                    Mistake(
                        "items-times-tests",
                        items_for(PLAN["disagree"]) * PLAN["rivals"],
                        "The comparisons share their items. Only the critical value changes.",
                    ),
                    Mistake(
                        "one-sided",
                        items_for(PLAN["disagree"], PLAN["rivals"] / 2),
                        "Divide the level of each test between its two tails.",
                    ),
                ],
                tolerance=20,
            ),
        },
        hints=[
            "The pitfall gives Var(d) from the share of disagreements and the gap.",
            "Count the comparisons, m. The critical value is `stats.norm.ppf(1 - 0.05 / m / 2)`.",
        ],
        explanation="Four comparisons need only about two fifths more items than one does, "
        "because the critical value grows slowly.",
    ),
    Function(
        "peeking_rate",
        title="Just a few more items",
        stars=3,
        name="peeking_rate",
        inputs=peeking_designs,
        reference=lambda batch, looks, n_studies: chance_of_crossing(looks),
        accepts=judge_peeking,
        hints=[
            "Draw all `looks * batch` differences of a study at once. Each look then takes a "
            "longer slice from the start.",
            "The standard error of a slice is its standard deviation over the root of its length. "
            "Count a study once if any of its looks passes.",
        ],
        explanation="Each look is one more chance of a false alarm, so a dozen looks raise about "
        "four times as many as one. This is called optional stopping, and fixing the size in "
        "advance prevents it.",
    ),
]
