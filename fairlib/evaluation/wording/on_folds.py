"""An evaluation on folds in words: its design, its test, and what its estimates mean."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from fairlib.evaluation.wording.account import (
    T_INTERVALS,
    WIDENED,
    corrected_test,
    stretched_intervals,
)
from fairlib.folds import Folds

POOLED_NOTE = (
    "Some folds cannot be scored alone, so the predictions of each repeat are pooled and scored "
    "together. Errors come from the jackknife over folds."
)
# The defaults that a report's sentences on the design and on tuning have already told.
_TOLD = re.compile(r"^The folds are the default|^Tuning in |are the other \d+ outer folds")


def name_of_test(folds: Folds, widened: bool) -> str:
    if folds.design == "forward blocks":
        return "plain t-test on forward blocks (approximate)"
    name = "corrected t-test" + ", widened for unstable learners" * widened
    return name + " (approximate for groups)" * folds.grouped


def setup(folds: Folds, gap: int, tuning: str, defaults: Sequence[str]) -> Iterator[str]:
    """How the rows were split and the models tuned, with nothing said twice."""
    if folds.groups is not None:
        yield f"No split divided any of the {len(np.unique(folds.groups))} groups."
    if folds.design == "forward blocks":
        skipped = f", with a gap of {gap} before it" * bool(gap)
        yield f"Each block was predicted from earlier rows only{skipped}."
    if tuning:
        yield tuning
    yield from (sentence for sentence in defaults if not _TOLD.search(sentence))


def errors(folds: Folds, widened: bool, bounded: bool) -> list[str]:
    if folds.design == "forward blocks":
        return [
            f"Gaps were tested with a plain paired t-test over the {len(folds)} blocks, which "
            "takes them to be independent and is therefore approximate.",
            T_INTERVALS,
        ]
    sentences = [corrected_test(len(folds), folds.test_train_ratio, folds.design == "k-fold")]
    if folds.grouped:
        sentences.append("It was derived for independent rows, and is approximate for groups.")
    if widened:
        sentences.append(WIDENED)
    if folds.stratified:
        sentences.append(
            "Stratifying hides the sampling variance of the class shares, so fairlib adds it to "
            "the error of each score, and to that of a gap if it adds 2% or more."
        )
    return [*sentences, T_INTERVALS, *[stretched_intervals(True)] * (widened and bounded)]


def meaning(folds: Folds, tuned: bool) -> str:
    sizes = [len(train) for train, _ in folds]
    trained = f"about {np.mean(sizes):.0f} rows from the same population"
    if folds.design == "forward blocks":
        trained = f"{min(sizes)} to {max(sizes)} earlier rows of the same series"
    return (
        f"Each estimate is the expected score of the whole procedure{', tuning included,' * tuned} "
        f"when trained on {trained}. It is not the score of one fitted model, nor a promise for "
        "data of another kind, and the best of several estimates is flattered by being chosen."
    )
