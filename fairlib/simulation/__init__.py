"""Studies of bias, coverage and false alarms on populations with a known truth.

Write a function of one data set, and `study` runs it on many:

>>> from fairlib import difference, shuffled_folds
>>> def names_a_winner(data):
...     folds = shuffled_folds(data.y, k=5, repeats=2, seed=data.seed)
...     a = quick_scores(NearestMean(columns=[0]), data, folds)
...     b = quick_scores(NearestMean(columns=[1]), data, folds)
...     return difference(a, b, k=5).decided
>>> equal_columns = TwoClasses(signal=(1, 1))
>>> study(names_a_winner, equal_columns, n_rows=100, n_sets=100).rate().value < 0.15
True

On 100 rows, `quick_scores` with a tiny learner costs about a tenth of a millisecond a split.
"""

from fairlib.simulation.populations import LinearSignal, Population, Sample, Subjects, TwoClasses
from fairlib.simulation.scoring import quick_scores, row_scores, true_score
from fairlib.simulation.studies import Estimate, Study, study
from fairlib.simulation.tiny_models import LeastSquares, NearestMean, Neighbours

__all__ = [
    "Estimate",
    "LeastSquares",
    "LinearSignal",
    "NearestMean",
    "Neighbours",
    "Population",
    "Sample",
    "Study",
    "Subjects",
    "TwoClasses",
    "quick_scores",
    "row_scores",
    "study",
    "true_score",
]
