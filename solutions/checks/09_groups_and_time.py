"""Checks for lesson 09."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats
from scipy.sparse.csgraph import connected_components

from fairlib.course.exercises import Choice, Function, Mistake, Number, Values

Split = tuple[np.ndarray, np.ndarray]

SPEAKERS, RECORDINGS, SIGMA, RHO = 36, 16, 0.3, 0.44
ROWS = SPEAKERS * RECORDINGS
EFFECT = 1 + (RECORDINGS - 1) * RHO

PAYMENTS, FRAUDS, FLAGGED, CAUGHT = 2400, 60, 165, 39
HONEST = PAYMENTS - FRAUDS
CLEARED = HONEST - (FLAGGED - CAUGHT)

CUTS = np.array([3.1, -0.6, 4.4, 0.9, 4.7])
BLOCK_T = stats.ttest_1samp(CUTS, 0).statistic


def leaky_splits(rng: np.random.Generator) -> list[dict[str, Any]]:
    # Unequal test sets and groups, so that every other way to average gives another share.
    cases = [
        {
            "groups": np.array([0, 0, 1, 1, 1, 2]),
            "splits": [
                (np.array([0, 5]), np.array([1, 2, 3, 4])),
                (np.array([1, 2, 3, 4, 5]), np.array([0])),
            ],
        },
        # Rows 1 and 5 are on neither side, as in the dropped stretch of a forward split.
        {"groups": np.array([0, 0, 1, 1, 2, 2]), "splits": [(np.array([0, 2]), np.array([3, 4]))]},
    ]
    for size in (15, 40, 90):
        rows = rng.permutation(size)
        tests = np.split(rows, [size // 5, size // 2])
        splits = [(np.setdiff1d(rows, test), np.sort(test)) for test in tests]
        cases.append({"groups": rng.integers(size // 2, size=size), "splits": splits})
    return cases


def leaks(groups: np.ndarray, splits: list[Split]) -> list[np.ndarray]:
    return [np.isin(groups[test], groups[train]) for train, test in splits]


def leaked_groups(groups: np.ndarray, splits: list[Split]) -> float:
    found = [np.isin(np.unique(groups[test]), groups[train]) for train, test in splits]
    return np.concatenate(found).mean()


def orders(rng: np.random.Generator) -> list[dict[str, Any]]:
    cases = []
    for days, extra, longest_wait in ((9, 0, 2), (20, 10, 5), (40, 40, 9)):
        day = rng.permutation(np.append(np.arange(days), rng.integers(days, size=extra)))
        start = days // 2 + int(rng.integers(2))
        wait = int(rng.integers(1, longest_wait + 1))
        cases.append({"day": day, "start": start, "stop": start + days // 4, "wait": wait})
    return cases


def sorted_positions(
    answer: Callable[..., Any], day: np.ndarray, start: int, stop: int, wait: int
) -> list[np.ndarray]:
    parts = [np.ravel(part) for part in answer(day, start, stop, wait)]
    return [np.flatnonzero(part) if part.dtype == bool else np.sort(part) for part in parts]


def split_by(known: Callable[..., np.ndarray], last_day: int = 0) -> Callable[..., Split]:
    def split(day: np.ndarray, start: int, stop: int, wait: int) -> Split:
        used = (day >= start) & (day <= stop + last_day)
        return np.flatnonzero(known(day, start, stop, wait)), np.flatnonzero(used)

    return split


def label_has_arrived(day: np.ndarray, start: int, stop: int, wait: int) -> np.ndarray:
    return day + wait < start


def scans(rng: np.random.Generator) -> list[dict[str, Any]]:
    cases = [{"patient": np.array([0, 0, 1, 1, 2]), "scanner": np.array([0, 2, 2, 3, 1])}]
    for size in (16, 40, 80):
        # A shuffled chain, cut in a few places: one pass over the rows does not join it up.
        position = np.arange(size) + 3 * np.cumsum(rng.random(size) < 0.15)
        position = rng.permutation(position)
        patient, scanner = (rng.permutation(2 * size + 1)[(position + i) // 2] for i in (0, 1))
        cases.append({"patient": patient, "scanner": scanner})
    return cases


def same(labels: np.ndarray) -> np.ndarray:
    return np.equal.outer(labels, labels)


def linked_rows(patient: np.ndarray, scanner: np.ndarray) -> np.ndarray:
    return connected_components(same(patient) | same(scanner))[1]


def judge_groups(value: Any, patient: np.ndarray, scanner: np.ndarray) -> Mistake | None:
    together = same(np.array(value).reshape(len(patient)))
    divided = [(same(column) & ~together).any() for column in (patient, scanner)]
    if all(divided):
        message = "A patient is divided, and so is a scanner. Sharing *either* joins two rows."
        return Mistake("both-divided", None, message)
    if any(divided):
        message = (
            f"A {'patient' if divided[0] else 'scanner'} has rows in two groups. "
            "Links form chains: joining two rows joins everything already joined to them."
        )
        return Mistake("chain-broken", None, message)
    if (together != same(linked_rows(patient, scanner))).any():
        message = "Nothing leaks, but rows with no chain between them share a group."
        return Mistake("too-few-groups", None, message)
    return None


EXERCISES = [
    Values(
        "recordings_worth",
        title="What are the recordings worth?",
        stars=1,
        answers={
            "design_effect": Number(
                EFFECT,
                [
                    Mistake(
                        "own-row-counted",
                        1 + RECORDINGS * RHO,
                        "A row is correlated with the m − 1 *other* rows of its group.",
                    ),
                    Mistake(
                        "groups-for-rows",
                        1 + (SPEAKERS - 1) * RHO,
                        "m is the number of rows in one group, not the number of groups.",
                    ),
                ],
            ),
            "rows_worth": Number(
                ROWS / EFFECT,
                [Mistake("groups-divided", SPEAKERS / EFFECT, "Divide all the rows by D.")],
            ),
            "se_of_mean": Number(
                SIGMA / np.sqrt(ROWS / EFFECT),
                [
                    Mistake(
                        "groups-ignored",
                        SIGMA / np.sqrt(ROWS),
                        "That treats the rows as independent. Use what they are worth.",
                    )
                ],
            ),
            "endless_worth": Number(
                SPEAKERS / RHO,
                [
                    Mistake(
                        "one-row-each",
                        SPEAKERS,
                        "That would hold for ρ = 1. Here further recordings still add a little.",
                    ),
                    Mistake("no-ceiling", np.inf, "D grows with m too, so the worth levels off."),
                ],
            ),
        },
        hints=[
            "G counts speakers, and m counts the recordings of one speaker.",
            "For the last step, divide the top and bottom of Gm / (1 + (m − 1)ρ) by m, "
            "and let m grow.",
        ],
        explanation="The worth of the rows can never pass G/ρ, and these recordings are nearly "
        "there. Only new speakers would help much.",
    ),
    Values(
        "fraud_metrics",
        title="A fraud detector",
        stars=1,
        answers={
            "detector_accuracy": Number(
                (CAUGHT + CLEARED) / PAYMENTS,
                [
                    Mistake(
                        "precision",
                        CAUGHT / FLAGGED,
                        "That is the precision. Accuracy counts the unflagged payments too.",
                    ),
                    Mistake(
                        "misses-forgotten",
                        1 - (FLAGGED - CAUGHT) / PAYMENTS,
                        "The frauds that were not flagged are mistakes too.",
                    ),
                ],
                tolerance=0.001,
            ),
            "never_accuracy": Number(HONEST / PAYMENTS, tolerance=0.001),
            "detector_balanced": Number(
                (CAUGHT / FRAUDS + CLEARED / HONEST) / 2,
                [
                    Mistake(
                        "one-recall",
                        CAUGHT / FRAUDS,
                        "That is the recall of the frauds. Average it with that of the others.",
                    ),
                    Mistake(
                        "precision-averaged",
                        (CAUGHT / FRAUDS + CAUGHT / FLAGGED) / 2,
                        "That averages a recall and a precision. Take the recall of each class.",
                    ),
                ],
                tolerance=0.001,
            ),
        },
        hints=[
            "Draw a two-by-two table: fraud or honest, flagged or not.",
            "Balanced accuracy averages the share of frauds flagged and the share of honest "
            "payments left alone.",
        ],
        explanation="By accuracy the detector loses to doing nothing. By balanced accuracy it is "
        "far above the one half that doing nothing gets. The costs decide which view is right.",
    ),
    Function(
        "leaked_share",
        title="Audit the splits",
        stars=2,
        name="leaked_share",
        inputs=leaky_splits,
        reference=lambda groups, splits: np.concatenate(leaks(groups, splits)).mean(),
        mistakes=[
            Mistake(
                "rows-not-groups",
                lambda groups, splits: 0.0,
                "No *row* is on both sides. Look up the rows' groups, and compare those.",
            ),
            Mistake(
                "mean-of-splits",
                lambda groups, splits: np.mean([leak.mean() for leak in leaks(groups, splits)]),
                "That averages one share per split. The splits differ in size: pool their rows.",
            ),
            Mistake(
                "unused-rows-trained-on",
                lambda groups, splits: np.concatenate(
                    [np.isin(groups[test], np.delete(groups, test)) for _, test in splits]
                ).mean(),
                "A row outside `test` need not be in `train`. Use the training rows given.",
            ),
            Mistake(
                "table-size",
                lambda groups, splits: np.concatenate(leaks(groups, splits)).sum() / len(groups),
                "Divide by the number of test rows in all splits, not by the size of the table.",
            ),
            Mistake("groups-counted", leaked_groups, "That counts groups. Count test rows."),
        ],
        hints=[
            "`groups[train]` gives the groups that one split trains on.",
            "`np.isin(a, b)` says for each entry of `a` whether it is in `b`.",
        ],
        explanation="Group folds give exactly zero. Run this on any splits that you are handed.",
    ),
    Function(
        "late_labels",
        title="Labels that arrive late",
        stars=2,
        name="honest_split",
        inputs=orders,
        probe=sorted_positions,
        reference=split_by(label_has_arrived),
        mistakes=[
            Mistake(
                "no-wait",
                split_by(lambda day, start, stop, wait: day < start),
                "The latest of those orders have no label yet when the model is fitted.",
            ),
            Mistake(
                "one-day-early",
                split_by(lambda day, start, stop, wait: day + wait <= start),
                "A label that arrives on the evening of `start` is too late for that morning.",
            ),
            Mistake(
                "future-trained-on",
                split_by(lambda day, start, stop, wait: (day + wait < start) | (day > stop)),
                "Orders placed after the test days did not exist when the model was fitted.",
            ),
            Mistake(
                "last-day-dropped",
                split_by(label_has_arrived, last_day=-1),
                "The model is still in use on day `stop`.",
            ),
        ],
        hints=[
            "Write each condition on the values of `day`, not on the row order.",
            "A row can be learnt from if its label arrives on a day before `start`. "
            "`np.flatnonzero` turns a condition into positions.",
        ],
        explanation="The wait sets the stretch to drop. It is measured in days, so with several "
        "rows a day you cannot just drop a fixed number of rows.",
    ),
    Values(
        "demand_fault",
        title="Find the fault",
        stars=2,
        answers={
            "demand_faults": Choice(
                ["b", "d"],
                list("abcd"),
                [
                    Mistake(
                        "inner-leak",
                        ["b", "c", "d"],
                        "The search sees training rows only, so no test year reaches it.",
                    ),
                    Mistake("inner-missed", ["d"], "What do shuffled inner folds reward?"),
                    Mistake("bar-missed", ["b"], "How many degrees of freedom are there?"),
                ],
            ),
            "demand_t": Number(
                BLOCK_T,
                [
                    Mistake(
                        "k-fold-correction",
                        CUTS.mean() / (CUTS.std(ddof=1) * np.sqrt(1 / 5 + 1 / 4)),
                        "That is the correction for k-fold. Forward blocks take the plain t.",
                    ),
                    Mistake(
                        "divisor",
                        CUTS.mean() / (CUTS.std() / np.sqrt(5)),
                        "`np.std` divides by J. Pass `ddof=1`.",
                    ),
                ],
            ),
            "demand_p": Number(
                2 * stats.t.sf(BLOCK_T, 4),
                [
                    Mistake("one-sided", stats.t.sf(BLOCK_T, 4), "That is one tail. Count both."),
                    Mistake(
                        "normal",
                        2 * stats.norm.sf(BLOCK_T),
                        "That uses the normal curve. Use Student's t with J − 1 degrees.",
                    ),
                ],
                tolerance=0.004,  # a t that was rounded to one decimal moves p this far
            ),
        },
        hints=[
            "Ask of each loop: which rows does it see, and which question does it answer?",
            "Divide the mean by s/√J. `stats.t.sf(t, df)` gives the area of one tail.",
        ],
        explanation="The outer design is sound, so the five numbers are honest. But they do not "
        "decide, and both models may have been tuned for the wrong job.",
    ),
    Function(
        "joint_groups",
        title="Two ways to leak",
        stars=3,
        name="joint_groups",
        inputs=scans,
        reference=linked_rows,
        accepts=judge_groups,
        hints=[
            "Ann used scanners 1 and 2, and Bo used 2 and 3. Which of their rows can be parted?",
            "Start with each row in a group of its own. For each patient, and then each scanner, "
            "merge all the groups that its rows belong to, whole.",
        ],
        explanation="The groups are the connected pieces of the network of patients and scanners. "
        "If it is all one piece, you must drop rows to test on new patients and scanners at once.",
    ),
]
