"""Checks for lesson 13."""

import math
from typing import Any

import numpy as np
from scipy import stats
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fairlib.course.exercises import Choice, Function, Mistake, Number, Values


def mcnemar_answer(wins: int, losses: int) -> Number:
    """McNemar's exact p-value for more wins than losses, with the usual slips."""
    tosses = wins + losses
    p = 2 * stats.binom.cdf(losses, tosses, 0.5)
    slips = [
        Mistake("one-sided", p / 2, "That is one tail. Either model could have led, so double it."),
        Mistake(
            "one-split-only",
            2 * stats.binom.pmf(losses, tosses, 0.5),
            "That is the chance of exactly this split. Add the more uneven ones too.",
        ),
        Mistake(
            "own-split-left-out",
            2 * stats.binom.cdf(losses - 1, tosses, 0.5),
            "*At least* as uneven includes the split that was seen.",
        ),
    ]
    return Number(p, slips, tolerance=0.02 * p)


def accuracy_se(accuracy: float, n_items: int) -> float:
    return math.sqrt(accuracy * (1 - accuracy) / (n_items - 1))


def auc_gaps_on_tumours() -> tuple[float, float]:
    """The rival's lead in AUC, from the probabilities and from the labels."""
    tumours, benign = load_breast_cancer(return_X_y=True)
    past, present, past_malignant, malignant = train_test_split(
        tumours, 1 - benign, test_size=300, random_state=0
    )
    radius, rival = (
        make_pipeline(StandardScaler(), LogisticRegression())
        .fit(past[:, columns], past_malignant)
        .predict_proba(present[:, columns])[:, 1]
        for columns in ([0], [0, 1, 4])
    )
    return (
        roc_auc_score(malignant, rival) - roc_auc_score(malignant, radius),
        roc_auc_score(malignant, rival > 0.5) - roc_auc_score(malignant, radius > 0.5),
    )


def power_designs(rng: np.random.Generator) -> list[dict[str, Any]]:
    """Each model leads once, with a power near a half, where the slips move it most."""
    return [
        {
            "win_rate": win_rate,
            "loss_rate": loss_rate,
            "n_items": int(rng.integers(fewest, fewest + 20)),
            "n_sets": 2000,
        }
        for win_rate, loss_rate, fewest in [(0.11, 0.03, 80), (0.06, 0.14, 120)]
    ]


def exact_power(win_rate: float, loss_rate: float, n_items: int, tail: float = 0.025) -> float:
    """Add up the chances of all counts of wins and losses that leave under `tail` in one tail."""
    wins, losses = np.indices((n_items + 1, n_items + 1))
    disagreeing = win_rate + loss_rate
    chances = stats.binom.pmf(wins + losses, n_items, disagreeing) * stats.binom.pmf(
        wins, wins + losses, win_rate / disagreeing
    )
    significant = stats.binom.cdf(np.minimum(wins, losses), wins + losses, 0.5) < tail
    return float(chances[significant].sum())


def judge_power(
    power: Any, win_rate: float, loss_rate: float, n_items: int, n_sets: int
) -> Mistake | None:
    def near(expected: float) -> bool:
        reach = 4.5 * math.sqrt(expected * (1 - expected) / n_sets)
        return abs(float(power) - expected) <= max(reach, 0.005)

    right = exact_power(win_rate, loss_rate, n_items)
    if near(right):
        return None
    if float(power) > 1:
        return Mistake("not-a-share", None, "Return a fraction, not a count or a percentage.")
    slips = [
        Mistake(
            "one-sided",
            exact_power(win_rate, loss_rate, n_items, tail=0.05),
            "That is the power of a more lenient test. Use the exact binomial tail, and double "
            "it before you compare it with 0.05.",
        ),
        Mistake(
            "agreements-as-tosses",
            1.0,
            "Every test set came out significant. Only the disagreements are tosses of the coin, "
            "and their number must be drawn afresh for each test set.",
        ),
        Mistake(
            "one-direction",
            0.0,
            "Next to no test set came out significant. Either model may be ahead, so take the "
            "tail of the *smaller* of the two counts, drawn afresh for each test set.",
        ),
    ]
    other = Mistake("other", None, f"The power should be near {right:.2f}. Check each step.")
    return next((slip for slip in slips if near(slip.answer)), other)


VERDICTS = ["better", "worse", "undecided"]

BOTH_RIGHT, BOTH_WRONG, ONLY_OLD, ONLY_NEW = 58, 7, 3, 12
STEPS = np.repeat([1, -1, 0], [ONLY_NEW, ONLY_OLD, BOTH_RIGHT + BOTH_WRONG])
STEPS_SES = [
    accuracy_se((BOTH_RIGHT + alone) / len(STEPS), len(STEPS)) for alone in (ONLY_OLD, ONLY_NEW)
]

ON_POSITIVES, ON_NEGATIVES = np.array([0.9, 0.6, 0.4]), np.array([0.7, 0.4, 0.2, 0.1])
MARGINS = ON_POSITIVES[:, None] - ON_NEGATIVES
ON_TRUE_CLASS = np.concatenate([ON_POSITIVES, 1 - ON_NEGATIVES])
ON_POSITIVE_CLASS = np.concatenate([ON_POSITIVES, ON_NEGATIVES])
WRONG_CLASS = "For a negative item, the probability of the true class is one minus the given one."

BENCHMARK_ITEMS, DISAGREEING, GAIN = 500, 0.12, 0.015
QUESTIONS_NEEDED = 2.8**2 * DISAGREEING / GAIN**2
BENCHMARK_SE = math.sqrt(DISAGREEING / BENCHMARK_ITEMS)
HALF_POWER = "A true gap of 1.96 standard errors is found only half the time. Add 0.84 for 80%."

SCANS, SCANS_WON, SCANS_LOST, OLD_ACCURACY = 800, 23, 7, 0.85
NEW_ACCURACY = round(OLD_ACCURACY + (SCANS_WON - SCANS_LOST) / SCANS, 4)
OLD_SE, NEW_SE = accuracy_se(OLD_ACCURACY, SCANS), accuracy_se(NEW_ACCURACY, SCANS)

AUC_GAP, AUC_GAP_OF_LABELS = auc_gaps_on_tumours()

EXERCISES = [
    Values(
        "mcnemar_steps",
        title="The same steps, on new numbers",
        stars=1,
        givens={
            "both_right": BOTH_RIGHT,
            "both_wrong": BOTH_WRONG,
            "only_old": ONLY_OLD,
            "only_new": ONLY_NEW,
        },
        answers={
            "your_gap": Number(
                STEPS.mean(),
                [
                    Mistake(
                        "disagreements-only",
                        STEPS[STEPS != 0].mean(),
                        "The gap is a mean over all the items, those with a difference of 0 too.",
                    )
                ],
            ),
            "your_se": Number(
                stats.sem(STEPS),
                [
                    Mistake(
                        "unpaired",
                        math.hypot(*STEPS_SES),
                        "That treats the two accuracies as independent. Use the differences.",
                    ),
                    Mistake("s-not-se", STEPS.std(ddof=1), "That is s. Divide it by √n."),
                ],
                tolerance=0.001,  # dividing by n in place of n − 1 is no slip worth a mark here
            ),
            "your_p": mcnemar_answer(ONLY_NEW, ONLY_OLD),
            "your_decided": Number(
                True,
                [
                    Mistake(
                        "misses-the-gap",
                        False,
                        "Is the gap over two standard errors, and is p under 0.05?",
                    )
                ],
            ),
        },
        hints=[
            "n counts all four kinds of item. The tosses of the coin count only two of them.",
            "s² is (disagreements − n·gap²)/(n − 1). `stats.binom.cdf(x, tosses, 0.5)` is the "
            "chance of x heads or fewer.",
        ],
        explanation="The gap is over two standard errors from zero, and a fair coin would rarely "
        "split the disagreements so unevenly, so it is decided.",
    ),
    Values(
        "three_measures",
        title="Three measures by hand",
        stars=1,
        givens={"on_positives": ON_POSITIVES, "on_negatives": ON_NEGATIVES},
        answers={
            "hand_auc": Number(
                np.mean((MARGINS > 0) + 0.5 * (MARGINS == 0)),
                [
                    Mistake("tie-as-wrong", np.mean(MARGINS > 0), "A tied pair counts as half."),
                    Mistake("tie-as-right", np.mean(MARGINS >= 0), "A tie counts only as half."),
                    Mistake(
                        "auc-of-labels",
                        (np.mean(ON_POSITIVES > 0.5) + np.mean(ON_NEGATIVES < 0.5)) / 2,
                        "That is the AUC of the labels. Rank the probabilities themselves.",
                    ),
                ],
            ),
            "hand_brier": Number(
                np.mean((1 - ON_TRUE_CLASS) ** 2),
                [
                    Mistake("wrong-class", np.mean((1 - ON_POSITIVE_CLASS) ** 2), WRONG_CLASS),
                    Mistake("no-square", np.mean(1 - ON_TRUE_CLASS), "Square each distance."),
                ],
            ),
            "hand_log_loss": Number(
                -np.log(ON_TRUE_CLASS).mean(),
                [
                    Mistake("wrong-class", -np.log(ON_POSITIVE_CLASS).mean(), WRONG_CLASS),
                    Mistake(
                        "base-ten",
                        -np.log10(ON_TRUE_CLASS).mean(),
                        "Use the natural logarithm, `np.log`.",
                    ),
                ],
            ),
        },
        hints=[
            "For the AUC, list every pair of one positive and one negative item.",
            "For the other two, first write down the probability that each item's *true* class "
            "was given.",
        ],
        explanation="The AUC is a mean over pairs and uses only their order. The other two are "
        "means over items, and use the probabilities' values.",
    ),
    Values(
        "benchmark_size",
        title="Is the benchmark large enough?",
        stars=2,
        givens={
            "benchmark_items": BENCHMARK_ITEMS,
            "disagreeing": DISAGREEING,
            "gain_that_matters": GAIN,
        },
        answers={
            "questions_needed": Number(
                QUESTIONS_NEEDED,
                [
                    Mistake("half-power", QUESTIONS_NEEDED * (1.96 / 2.8) ** 2, HALF_POWER),
                    Mistake(
                        "variance-of-a-share",
                        QUESTIONS_NEEDED * (1 - DISAGREEING),
                        "That uses the variance of a value that is 0 or 1. A difference is −1, 0 "
                        "or 1, and its mean is close to zero.",
                    ),
                    Mistake(
                        "variance-squared",
                        QUESTIONS_NEEDED * DISAGREEING,
                        "The share of disagreements is already the variance. Do not square it.",
                    ),
                ],
                tolerance=25,
            ),
            "smallest_gap": Number(
                2.8 * BENCHMARK_SE,
                [
                    Mistake("half-power", 1.96 * BENCHMARK_SE, HALF_POWER),
                    Mistake(
                        "error-not-gap",
                        BENCHMARK_SE,
                        "That is the standard error. How many of those must a true gap be?",
                    ),
                ],
                tolerance=0.0005,
            ),
        },
        hints=[
            "The square of a difference is 1 where the models disagree, and 0 elsewhere. What "
            "does that make Var(d)?",
            "Use n = 2.8²·Var(d)/Δ² twice: once for n, and once solved for Δ.",
        ],
        explanation="The benchmark reliably finds only gaps about three times the one that "
        "matters, so an undecided result on it would say very little.",
    ),
    Values(
        "unpaired_fault",
        title="Find the fault",
        stars=2,
        givens={
            "scans": SCANS,
            "scans_in_dispute": SCANS_WON + SCANS_LOST,
            "old_accuracy": OLD_ACCURACY,
            "new_accuracy": NEW_ACCURACY,
            "colleague_says": {
                "old_se": OLD_SE,
                "new_se": NEW_SE,
                "se": math.hypot(OLD_SE, NEW_SE),
                "ratio": (NEW_ACCURACY - OLD_ACCURACY) / math.hypot(OLD_SE, NEW_SE),
            },
        },
        answers={
            "colleague_fault": Choice(
                "c",
                "abcd",
                [
                    Mistake("overlap", "a", "That is the overlap rule, which is harsher still."),
                    Mistake(
                        "disagreements-only",
                        "b",
                        "Each accuracy is a mean over all the scans, so its own standard error "
                        "is right. The fault lies in how the two are combined.",
                    ),
                    Mistake(
                        "unpaired",
                        "d",
                        "Each model gets over a hundred scans wrong. Could they disagree on so "
                        "few if their mistakes were unrelated?",
                    ),
                ],
            ),
            "scans_won": Number(
                SCANS_WON,
                [
                    Mistake(
                        "lead-as-wins",
                        SCANS_WON - SCANS_LOST,
                        "That is the wins minus the losses. You also know their sum.",
                    ),
                    Mistake("losses", SCANS_LOST, "Those are the scans that the old model wins."),
                ],
            ),
            "scans_p": mcnemar_answer(SCANS_WON, SCANS_LOST),
        },
        hints=[
            "Which term of the formula for the variance of a difference did the colleague drop?",
            "The disputed scans are wins plus losses, and the gap times n is wins minus losses.",
        ],
        explanation="The models make mostly the same mistakes, so the gap is far steadier than "
        "either accuracy. Paired, it is decided in favour of the new model.",
    ),
    Values(
        "two_more_measurements",
        title="Are two more measurements worth taking?",
        stars=2,
        answers={
            "accuracy_verdict": Choice(
                "undecided",
                VERDICTS,
                [
                    Mistake(
                        "lead-as-verdict",
                        "better",
                        "The rival's accuracy is higher, but what does McNemar's test say?",
                    )
                ],
            ),
            "auc_verdict": Choice(
                "better",
                VERDICTS,
                [
                    Mistake(
                        "auc-of-labels",
                        "undecided",
                        "Give the AUC the probabilities and not the labels, and judge the gap "
                        "and not the overlap of two intervals.",
                    ),
                    Mistake("baseline-minus-rival", "worse", 'The baseline is `"radius"`.'),
                ],
            ),
            "auc_gap": Number(
                AUC_GAP,
                [
                    Mistake(
                        "auc-of-labels",
                        AUC_GAP_OF_LABELS,
                        "That is the gap for the labels. The AUC needs the probabilities.",
                    ),
                    Mistake(
                        "baseline-minus-rival",
                        -AUC_GAP,
                        "The gap is the rival's score minus the baseline's.",
                    ),
                ],
                tolerance=0.0002,
            ),
            "report_sentence": Choice(
                "b",
                "abcd",
                [
                    Mistake(
                        "undecided-as-contradiction",
                        "a",
                        "An undecided gap contradicts nothing. Which measure fits the clinic's "
                        "purpose?",
                    ),
                    Mistake(
                        "undecided-as-equal",
                        "c",
                        "Failing to show a gap in accuracy does not show that there is none.",
                    ),
                    Mistake(
                        "model-as-method",
                        "d",
                        "Each model was fitted once. What is the verdict about?",
                    ),
                ],
            ),
        },
        hints=[
            "Accuracy needs labels: `(risk > 0.5).astype(int)` for each model's probabilities.",
            'Call `fl.evaluate_predictions` twice, once with `scoring="roc_auc"`, and give each '
            'result to `fl.compare` with `baseline="radius"`.',
        ],
        explanation="The clinic ranks its patients, so AUC is the measure to name in advance, and "
        "by it this rival is better. The labels differ on too few patients to decide accuracy.",
    ),
    Function(
        "mcnemar_power",
        title="The power of McNemar's test",
        stars=3,
        name="mcnemar_power",
        inputs=power_designs,
        reference=lambda win_rate, loss_rate, n_items, _: exact_power(win_rate, loss_rate, n_items),
        accepts=judge_power,
        hints=[
            "Each item is a win, a loss or an agreement. `rng.multinomial(n_items, shares)` "
            "counts the three kinds in one test set.",
            "The p-value is twice `stats.binom.cdf` of the smaller count, with wins plus losses "
            "as the number of tosses.",
        ],
        explanation="With a hundred items or so, even a true gap of eight points is missed about "
        "half the time. The same few lines will size a study of your own.",
    ),
]
