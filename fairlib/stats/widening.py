"""The variance of a repeated k-fold score, with the part that unstable learners hide.

Each test row is in the training sets of the other folds. A learner that leans on single rows,
such as 1-NN, therefore ties the rows' results together, and the spread of the splits cannot show
that. The repeats can: such a learner treats the same row differently each time it is tested.

These rules were chosen by simulation and have no derivation. docs/error-rates.md measures them.

References
----------
Bayle, Bayle, Janson and Mackey (2020), "Cross-validation confidence intervals for test error",
    NeurIPS 33: for stable learners, the variance between rows is all there is.
"""

import numpy as np

from fairlib.stats.inputs import Floats

# The two terms overlap. Their full sum costs more power than the level of the test needs.
_DISCOUNT = 0.8


def variance_from_rows(influences: Floats, k: int) -> float:
    """0.8·(between + (k − 1)·within), from a table of influences: repeats by rows, or by groups.

    `between` is the variance between rows, and `within` that between one row's repeats.
    One repeat cannot show `within`, so it gets twice `between`, which 1-NN needs.
    """
    repeats, n_units = influences.shape
    between = n_units * influences.mean(axis=0).var(ddof=1)
    if repeats == 1:
        return float(2 * between)
    return float(_DISCOUNT * (between + (k - 1) * influences.var(axis=0, ddof=1).sum()))


def variance_from_splits(scores: Floats, k: int) -> float:
    """The same from the scores of two or more repeats alone. It is noisier, and not discounted."""
    by_repeat = scores.reshape(-1, k).mean(axis=1)
    return float(np.var(scores, ddof=1) / k + (k - 1) * by_repeat.var(ddof=1))
