"""The account of a design, and the sentences on errors that several designs share.

What is not from a paper is called our own.
"""

from typing import NamedTuple

WIDENED = (
    "Where the repeats showed a larger standard error, as they do for unstable learners, we used "
    "that one. This widening is fairlib's own rule, chosen by simulation, and no part of the "
    "published test."
)
T_INTERVALS = "Intervals are t intervals with these errors."


class Account(NamedTuple):
    """A design in words, for tables and reports.

    `title` names it in brief, `test` names its test, and `notes` are what a table's reader must
    be told. In a report, `design` completes "We compared the models on ...", `steps` are the
    further sentences of the methods, and `meaning` says what the estimates are estimates of.
    """

    title: str
    test: str
    notes: list[str]
    design: str
    steps: list[str]
    meaning: str


def corrected_test(n_splits: int, ratio: float, k_fold: bool) -> str:
    sources = "Nadeau and Bengio, 2003" + "; Bouckaert and Frank, 2004" * k_fold
    return (
        f"Gaps were tested with the corrected t-test ({sources}), which allows for the overlap "
        f"between splits by multiplying the variance of the {n_splits} paired differences by "
        f"1/{n_splits} + {ratio:.3g}, the second term being the ratio of test to training rows."
    )


def stretched_intervals(bounded: bool) -> str:
    """For one model's score: a `bounded` metric has two ends, and any other here is a loss."""
    wider = "a Wilson interval (Wilson, 1927)" if bounded else "the interval on the log scale"
    return f"The interval of a model's own score is stretched to take in {wider}."
