"""Statistics on plain arrays: numbers in, frozen results out, one file per method.

The References in the docstrings are further reading. The formulas are tested against the figures
of other implementations, which docs/methods.md names.
"""

from fairlib.stats.bootstrap_correction import BiasCorrection, bootstrap_bias_correction
from fairlib.stats.class_share import class_share_variance
from fairlib.stats.corrected_t import Difference, block_difference, difference
from fairlib.stats.equivalence import BayesianReading
from fairlib.stats.five_by_two import FiveByTwo, five_by_two_f, five_by_two_t
from fairlib.stats.intervals import (
    Interval,
    corrected_t_interval,
    naive_bootstrap_interval,
    naive_interval,
)
from fairlib.stats.learning_curve import LearningCurve, fit_learning_curve
from fairlib.stats.multiplicity import holm
from fairlib.stats.power import detectable_multiple
from fairlib.stats.ranks import RankedPair, Ranking, critical_difference, rank_models
from fairlib.stats.split_half import SplitHalf, half_splits, split_half_test

__all__ = [
    "BayesianReading",
    "BiasCorrection",
    "Difference",
    "FiveByTwo",
    "Interval",
    "LearningCurve",
    "RankedPair",
    "Ranking",
    "SplitHalf",
    "block_difference",
    "bootstrap_bias_correction",
    "class_share_variance",
    "corrected_t_interval",
    "critical_difference",
    "detectable_multiple",
    "difference",
    "fit_learning_curve",
    "five_by_two_f",
    "five_by_two_t",
    "half_splits",
    "holm",
    "naive_bootstrap_interval",
    "naive_interval",
    "rank_models",
    "split_half_test",
]
