"""The corrected interval for the expected score of one procedure."""

import numpy as np

from fairlib.evaluation.correction import hidden_variance, overlap_ratio
from fairlib.evaluation.held_out import HeldOut
from fairlib.folds import label_codes
from fairlib.stats.intervals import Interval, corrected_error, t_interval


def corrected_interval(held_out: HeldOut, level: float = 0.95) -> Interval:
    """The corrected t interval, with the class shares' variance, cut to the metric's range."""
    values = held_out.scores
    ratio = overlap_ratio(held_out.folds)
    error = corrected_error(values.std(ddof=1), len(values), ratio, hidden_variance(held_out))
    low, high = t_interval(values.mean(), error, len(values) - 1, level)
    worst, best = held_out.metric.bounds
    if error <= 1e-13 * np.abs(values).max():
        # Equal scores on every split do not prove that other rows would score the same, so
        # allow for the largest share of different rows that the sample could have missed.
        unseen = best - worst
        if np.isfinite(unseen):
            unseen *= 1 - ((1 - level) / 2) ** (1 / _evidence(held_out))
        low, high = values.mean() - unseen, values.mean() + unseen
    return Interval(float(max(low, worst)), float(min(high, best)))


def _evidence(held_out: HeldOut) -> int:
    """The independent rows or groups tested; for metrics like recall, those of the rarest class."""
    folds = held_out.folds
    tested = np.unique(np.concatenate([test for _, test in folds]))
    units = tested if folds.groups is None else folds.groups[tested]
    if held_out.metric.name == "accuracy" or np.ndim(held_out.rows.y) != 1:
        return len(np.unique(units))
    classes = label_codes(held_out.rows.y, "y")[tested]
    return min(len(np.unique(units[classes == label])) for label in np.unique(classes))
