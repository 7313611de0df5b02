"""Shared folds and corrected statistics for comparing models."""

from fairlib.evaluation import Metric, Scores, evaluate
from fairlib.folds import Folds, forward_blocks, group_folds, shuffled_folds, stratified_folds

__all__ = [
    "Folds",
    "Metric",
    "Scores",
    "evaluate",
    "forward_blocks",
    "group_folds",
    "shuffled_folds",
    "stratified_folds",
]
