"""The corrected interval for the expected score of one procedure."""

import numpy as np

from fairlib.evaluation.correction import hidden_variance, overlap_ratio
from fairlib.evaluation.scores import Scores
from fairlib.folds import label_codes
from fairlib.stats.intervals import Interval, corrected_error, t_interval


def corrected_interval(scores: Scores, name: str, level: float = 0.95) -> Interval:
    """Give the interval for a procedure's expected score at the training size of the folds.

    It is the corrected t interval, plus the variance of the class shares on stratified folds,
    cut to the metric's range. Forward blocks get a plain t interval. It can be too short for
    very unstable learners, and is only approximate for groups and time.

    Parameters
    ----------
    scores : Scores
        From `evaluate`. On stratified folds, a scorer that takes no weights costs one more
        fit for each fold of one repeat.
    name : str
        The model.
    level : float
        The nominal coverage.

    Returns
    -------
    Interval
        (low, high), in scikit-learn's sign.

    Examples
    --------
    Every fold scores 0.9, yet another sample would have another share of zeros:

    >>> from sklearn.dummy import DummyClassifier
    >>> from fairlib import evaluate
    >>> scores = evaluate({"guess": DummyClassifier()}, [[0]] * 200, [0] * 180 + [1] * 20)
    >>> scores.interval("guess")
    Interval(low=0.8562, high=0.9438)
    """
    values = scores[name]
    ratio = overlap_ratio(scores.folds)
    error = corrected_error(values.std(ddof=1), len(values), ratio, hidden_variance(scores, name))
    low, high = t_interval(values.mean(), error, len(values) - 1, level)
    worst, best = scores.metric.bounds
    if error <= 1e-13 * np.abs(values).max():
        # No spread is not certainty: n rows without a surprise only bound the surprises.
        unseen = best - worst
        if np.isfinite(unseen):
            unseen *= 1 - ((1 - level) / 2) ** (1 / _evidence(scores))
        low, high = values.mean() - unseen, values.mean() + unseen
    return Interval(float(max(low, worst)), float(min(high, best)))


def _evidence(scores: Scores) -> int:
    """The independent rows or groups tested; for metrics like recall, those of the rarest class."""
    folds = scores.folds
    tested = np.unique(np.concatenate([test for _, test in folds]))
    units = tested if folds.groups is None else folds.groups[tested]
    if scores.metric.name == "accuracy" or np.ndim(scores.y) != 1:
        return len(np.unique(units))
    classes = label_codes(scores.y, "y")[tested]
    return min(len(np.unique(units[classes == label])) for label in np.unique(classes))
