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

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import get_scorer

from fairlib.learners import LeastSquares, NearestMean, Neighbours
from fairlib.populations import LinearSignal, Population, Sample, Subjects, TwoClasses
from fairlib.stats.display import Displayed, Sheet, decimals_for, number
from fairlib.stats.inputs import Floats, as_numbers, check_count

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


@dataclass(frozen=True, repr=False)
class Estimate:
    """A figure from a study, with its Monte Carlo error (one standard error)."""

    value: float
    mc_error: float
    is_share: bool = False

    @classmethod
    def of_mean(cls, values: ArrayLike) -> "Estimate":
        """Average independent results."""
        numbers = as_numbers(values, "The study's result")
        return cls(float(numbers.mean()), float(numbers.std(ddof=1) / math.sqrt(len(numbers))))

    @classmethod
    def of_share(cls, events: ArrayLike) -> "Estimate":
        """Give the share of independent trials in which something happened."""
        numbers = as_numbers(events, "The study's result")
        if not np.isin(numbers, (0, 1)).all():
            raise ValueError("A rate needs True or False from each data set, such as p < 0.05.")
        share = float(numbers.mean())
        return cls(share, math.sqrt(share * (1 - share) / len(numbers)), is_share=True)

    def __float__(self) -> float:
        return float(self.value)

    def __format__(self, style: str) -> str:
        if style.endswith(("f", "g", "e", "%")):
            return f"{self.value:{style}} ± {format(self.mc_error, style.replace('+', ''))}"
        return format(repr(self), style)

    def __repr__(self) -> str:
        if self.is_share:
            return f"{number(100 * self.value, 1)}% ± {number(100 * self.mc_error, 1)}%"
        places = min(decimals_for(self.value), 4)
        return f"{number(self.value, places)} ± {number(self.mc_error, places)}"


@dataclass(frozen=True, repr=False, eq=False)
class Study(Displayed):
    """What a function returned for each data set.

    If it returned a dict, give each method the ``name`` to summarise; ``study[name]`` is the
    array of raw results. A lone result is stored under "result".
    """

    results: Mapping[str, Floats]

    def __getitem__(self, name: str | None) -> Floats:
        if name is None and len(self.results) == 1:
            return next(iter(self.results.values()))
        if name is None or name not in self.results:
            raise KeyError(f"Name one of the study's results: {list(self.results)}.")
        return self.results[name]

    def mean(self, name: str | None = None) -> Estimate:
        """Average a number."""
        return Estimate.of_mean(self[name])

    def bias(self, truth: float | Estimate, name: str | None = None) -> Estimate:
        """Give a number's mean minus the truth. The error of a measured truth is counted."""
        mean = self.mean(name)
        truth_error = truth.mc_error if isinstance(truth, Estimate) else 0
        return Estimate(mean.value - float(truth), math.hypot(mean.mc_error, truth_error))

    def coverage(self, truth: float | Estimate, name: str | None = None) -> Estimate:
        """Give the share of (low, high) intervals that hold the truth, taken as exact."""
        ends = self[name]
        if ends.shape[1:] != (2,) or not (ends[:, 0] <= ends[:, 1]).all():
            raise ValueError("Coverage needs a (low, high) pair from each data set.")
        return Estimate.of_share((ends[:, 0] <= float(truth)) & (float(truth) <= ends[:, 1]))

    def rate(self, name: str | None = None) -> Estimate:
        """Give the share of True: false alarms if the models are equal, and power if not."""
        return Estimate.of_share(self[name])

    def _sheet(self) -> Sheet:
        rows = [
            (str(name), repr(self.mean(name)))
            if values.ndim == 1 and np.isfinite(values).all()
            else (str(name), f"array of shape {values.shape}")
            for name, values in self.results.items()
        ]
        return Sheet("Mean over the data sets ± its Monte Carlo error", rows)


def study(
    measure: Callable[[Sample], Any],
    population: Population,
    *,
    n_rows: int,
    n_sets: int = 500,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Study:
    """Run a function on many fresh data sets from one population.

    Data set number i depends on ``seed`` and i alone. So ``n_jobs`` never changes a result,
    and a short study is the start of a long one.

    Parameters
    ----------
    measure : callable
        Takes a `Sample` (``.X``, ``.y``, ``.groups``, ``.seed``). Returns a number, a
        (low, high) pair or a bool, or a dict of them so that methods can share their fits.
        Anything random in it must draw on the sample's seed.
    population : Population
        Where the data sets come from.
    n_rows, n_sets : int
        The size of each data set, and their number.
    seed : int
        Another seed gives other data sets.
    n_jobs : int, optional
        Processes to use, as in joblib.

    Examples
    --------
    >>> shares = study(lambda data: data.y.mean(), TwoClasses(minority=0.2), n_rows=50)
    >>> bias = shares.bias(truth=0.2)
    >>> abs(bias.value) < 3 * bias.mc_error
    True
    """
    check_count(n_rows, "n_rows")
    seeds = np.random.SeedSequence(seed).generate_state(check_count(n_sets, "n_sets", at_least=2))

    def run(own_seed: int) -> Mapping[str, Any]:
        try:
            result = measure(population.sample(n_rows, own_seed))
        except Exception as error:
            error.add_note(f"To draw this data set again: population.sample({n_rows}, {own_seed})")
            raise
        if result is None:
            raise ValueError("The function under study returned None: is a return missing?")
        return result if isinstance(result, Mapping) else {"result": result}

    rows = Parallel(n_jobs)(delayed(run)(own_seed) for own_seed in seeds.tolist())
    if any(row.keys() != rows[0].keys() for row in rows):
        raise ValueError("The function under study must return the same names every time.")
    return Study({name: np.array([row[name] for row in rows], dtype=float) for name in rows[0]})


def true_score(
    model: BaseEstimator,
    population: Population,
    *,
    n_train: int,
    scoring: str | Callable[..., float] | None = None,
    n_test: int = 2000,
    n_sets: int = 400,
    seed: int = 1,
    n_jobs: int | None = None,
) -> Estimate:
    """Measure what cross-validation estimates: the expected score at one training size.

    Each of ``n_sets`` times, the model is fitted on fresh rows and scored on ``n_test`` more.
    Without ``scoring``, the score is accuracy or minus the mean squared error.
    The default seed differs from that of `study`, so that the two are independent.

    Examples
    --------
    >>> round(true_score(NearestMean(), TwoClasses(signal=(2,)), n_train=80).value, 2)
    0.84
    """
    scorer = get_scorer(scoring) if scoring else _mean_row_score

    def on_fresh_rows(train: Sample) -> float:
        test = population.sample(n_test, train.seed ^ 1)
        return scorer(clone(model).fit(train.X, train.y), test.X, test.y)

    sizes = {"n_rows": n_train, "n_sets": n_sets}
    return study(on_fresh_rows, population, seed=seed, n_jobs=n_jobs, **sizes).mean()


def quick_scores(
    model: BaseEstimator, data: Sample, folds: Iterable[tuple[NDArray, NDArray]]
) -> Floats:
    """Give each split's accuracy, or minus its mean squared error, with no checks at all.

    One clone is fitted again and again, so the model must not use ``warm_start``.

    Examples
    --------
    >>> data = TwoClasses().sample(20)
    >>> quick_scores(NearestMean(), data, [(np.arange(10), np.arange(10, 20))]).shape
    (1,)
    """
    fresh, X, y = clone(model), data.X, data.y
    return np.array(
        [_mean_row_score(fresh.fit(X[train], y[train]), X[test], y[test]) for train, test in folds]
    )


def row_scores(fitted: BaseEstimator, X: NDArray, y: NDArray) -> Floats:
    """Score each row: 1 for a hit and 0 for a miss or, in regression, minus its squared error.

    Examples
    --------
    >>> X, y = np.array([[0], [1], [5]]), np.array([0, 1, 1])
    >>> row_scores(NearestMean().fit(X, y), X, y).tolist()
    [1.0, 0.0, 1.0]
    """
    predicted = fitted.predict(X)
    return (
        (predicted == y).astype(float) if hasattr(fitted, "classes_") else -((predicted - y) ** 2)
    )


def _mean_row_score(fitted: BaseEstimator, X: NDArray, y: NDArray) -> float:
    return float(row_scores(fitted, X, y).sum() / len(y))
