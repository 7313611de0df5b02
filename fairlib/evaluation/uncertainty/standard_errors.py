"""The error of one model's score, and of the gap between two, on any design.

Both start from the corrected t-test, which is all that ``test="corrected-t"`` uses. The default
never has a smaller error, and gives none where the data cannot support one.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fairlib.evaluation.scores import Test, is_default
from fairlib.evaluation.uncertainty.correction import LONG_BLOCK, hidden_variance, overlap_ratio
from fairlib.evaluation.uncertainty.held_out import HeldOut
from fairlib.folds import Folds
from fairlib.stats import Difference, Interval
from fairlib.stats.autocorrelation import doubt_about_blocks
from fairlib.stats.corrected_t import paired_difference
from fairlib.stats.inputs import Floats
from fairlib.stats.intervals import corrected_error, t_interval, unseen_share, wilson_interval
from fairlib.stats.widening import variance_from_rows, variance_from_splits

_CHANCE_AUC = 0.5


def is_widened(folds: Folds, test: Test) -> bool:
    """Whether the error allows for unstable learners, which takes repeats of k-fold."""
    return is_default(test) and folds.repeats > 1


def gap_between(a: HeldOut, b: HeldOut, test: Test, margin: float | None) -> Difference:
    """Model b minus model a, with its error."""
    folds, default = a.folds, is_default(test)
    plain = paired_difference(a.split_values, b.split_values, overlap_ratio(folds), margin)
    if not plain.sd and not (plain.gap and default):
        return plain
    hidden = hidden_variance(b, against=a)
    found = plain.with_class_shares(hidden)
    if not default:
        return found
    influences = (
        None if a.influences is None or b.influences is None else b.influences - a.influences
    )
    found = replace(found, n_units=_units_behind_error(a))
    if folds.design == "forward blocks" and _block_length(folds) < LONG_BLOCK:
        # On long blocks the test of a gap holds its level, even where one score's does not.
        found = replace(found, doubt=_doubt_about_series(influences, folds))
    if is_widened(folds, test) or not plain.sd:
        error = _error_from_rows(b.split_values - a.split_values, influences, hidden, folds)
        found = replace(found, least_se=error)
    if not plain.sd:
        # Without the rows' results, the splits are the only cases known to agree.
        cases = a.n_cases if influences is not None else min(a.n_cases, len(folds))
        found = found.allowing_for_unseen(cases)
    if (_doubt_about_pooling(a) or _doubt_about_pooling(b)) and not any(map(_beats_chance, (a, b))):
        found = replace(found, doubt="the gap may come from pooling alone")
    return found


def doubt_about_score(held_out: HeldOut, test: Test) -> str:
    """Say why one model's score has no error bar, or give empty text if it has one."""
    if not is_default(test):
        return ""
    if held_out.folds.design == "forward blocks":
        return _doubt_about_series(held_out.influences, held_out.folds)
    return _doubt_about_pooling(held_out)


def score_interval(held_out: HeldOut, level: float, test: Test) -> Interval:
    """The interval for one model's expected score, cut to the metric's range."""
    folds, values = held_out.folds, held_out.split_values
    ratio, (worst, best) = overlap_ratio(folds), held_out.metric.bounds
    if doubt_about_score(held_out, test):
        return Interval(worst, best)
    hidden, mean, df = hidden_variance(held_out), values.mean(), len(values) - 1
    error = corrected_error(values.std(ddof=1), len(values), ratio, hidden)
    if is_default(test):
        df = min(df, _units_behind_error(held_out) - 1)
    if is_widened(folds, test):
        error = max(error, _error_from_rows(values, held_out.influences, hidden, folds))
    low, high = t_interval(mean, error, df, level)
    if error <= 1e-13 * np.abs(values).max():
        # Equal scores on every split do not prove that other rows would score the same.
        reach = (best - worst) * unseen_share(held_out.n_cases, level)
        low, high = mean - reach, mean + reach
    elif is_widened(folds, test) and np.isfinite(best - worst):
        # A score that is near an end of its range by luck also has a small error by luck.
        skewed = wilson_interval(mean, (high - low) / 2, worst, best)
        low, high = min(low, skewed.low), max(high, skewed.high)
    return Interval(float(max(low, worst)), float(min(high, best)))


def _error_from_rows(
    values: Floats, influences: Floats | None, hidden: float, folds: Folds
) -> float:
    """The widened error. Without influences, `hidden` stands in for what they show of classes."""
    if influences is None:
        return (hidden + (variance_from_splits(values, folds.k) if folds.repeats > 1 else 0)) ** 0.5
    if folds.groups is not None:
        influences = np.array([np.bincount(folds.groups, repeat) for repeat in influences])
    return variance_from_rows(influences, folds.k) ** 0.5


def _units_behind_error(held_out: HeldOut) -> int:
    """How many independent units the error is estimated from, however many splits there are."""
    folds = held_out.folds
    if held_out.pooled:
        return max(held_out.n_cases, 2)
    groups = folds.groups if folds.design == "k-fold" else None
    return len(folds) if groups is None else len(np.unique(groups))


def _tested(folds: Folds) -> NDArray[np.intp]:
    return np.concatenate([test for _, test in folds])


def _times_tested(folds: Folds) -> NDArray[np.intp]:
    """The place in time of each test row of forward blocks, counted from the first of them."""
    tested, time = _tested(folds), folds.time
    return np.arange(len(tested)) if time is None else np.unique_inverse(time[tested])[1]


def _block_length(folds: Folds) -> float:
    return (_times_tested(folds).max() + 1) / len(folds)


def _doubt_about_series(influences: Floats | None, folds: Folds) -> str:
    if influences is None:
        return ""
    series = np.bincount(_times_tested(folds), influences[0, _tested(folds)])
    return doubt_about_blocks(series, len(folds))


def _doubt_about_pooling(held_out: HeldOut) -> str:
    """A model that learns only the class shares ranks each left-out class last, down to AUC 0."""
    if held_out.pooled and held_out.is_auc and held_out.split_values.mean() < _CHANCE_AUC - 1e-9:
        return (
            "its pooled AUC is below chance, a bias of test folds that lack a class, which also "
            "enlarges its gaps; use stratified folds"
        )
    return ""


def _beats_chance(held_out: HeldOut) -> bool:
    return score_interval(held_out, 0.95, "auto").low > _CHANCE_AUC
