"""Shared folds and corrected statistics for comparing models."""

from fairlib.comparison import Comparison, compare
from fairlib.evaluation import Metric, Scores, evaluate
from fairlib.evaluation.extrapolation import extrapolate
from fairlib.folds import Folds, forward_blocks, group_folds, shuffled_folds, stratified_folds
from fairlib.stats import (
    Difference,
    Interval,
    bootstrap_bias_correction,
    difference,
    holm,
    rank_models,
)

__all__ = [
    "Comparison",
    "Difference",
    "Folds",
    "Interval",
    "Metric",
    "Scores",
    "bootstrap_bias_correction",
    "compare",
    "difference",
    "evaluate",
    "extrapolate",
    "forward_blocks",
    "group_folds",
    "holm",
    "rank_models",
    "shuffled_folds",
    "stratified_folds",
]
