"""Errors and tests for fitted models on one test set, whose items or clusters are the units.

Every metric is reduced to how far each unit moves the score, as in the jackknife. The squares of
those moves add up to the variance, and two models' moves are subtracted to pair them.

References
----------
McNemar (1947), "Note on the sampling error of the difference between correlated proportions or
    percentages", Psychometrika 12.
DeLong, DeLong and Clarke-Pearson (1988), "Comparing the areas under two or more correlated
    receiver operating characteristic curves", Biometrics 44.
Bell and McCaffrey (2002), "Bias reduction in standard errors for linear regression with
    multi-stage samples", Survey Methodology 28.
Satterthwaite (1946), "An approximate distribution of estimates of variance components",
    Biometrics Bulletin 2.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from fairlib.stats.corrected_t import Difference
from fairlib.stats.inputs import Floats, check_positive
from fairlib.stats.intervals import Interval, t_interval, unseen_share, wilson_interval
from fairlib.stats.power import ALPHA

# Counting d disagreements as 4 + 3d/4 changes nothing from here up.
MANY_DISAGREEMENTS = 16


@dataclass(frozen=True, eq=False)
class Measured:
    """One model on the test set.

    Attributes
    ----------
    runs : array
        The score of each training run.
    by_item, by_unit : array
        How far each item, and each independent unit, moves the mean of those scores.
    hits : array of bool, or None
        Which items were right, if that is all there is to the score.
    ratings : array, or None
        Each item's score, if it is on a scale that is more than right or wrong.
    """

    runs: Floats
    by_item: Floats
    by_unit: Floats
    hits: NDArray[np.bool_] | None = None
    ratings: Floats | None = None

    @property
    def run_variance(self) -> float:
        """The variance that the choice of runs gives their mean; zero for one fitted model."""
        return float(self.runs.var(ddof=1)) / len(self.runs) if len(self.runs) > 1 else 0.0


@dataclass(frozen=True, repr=False)
class ItemDifference(Difference):
    """A `Difference` on one test set. Its `n_splits` counts the items.

    `naive_se` treats items as independent and ignores the runs. `corrected_se` is the textbook
    error for the design, and `se` is larger only when the models disagree on few items.
    """

    item_variance: float = 0.0
    run_variance: float = 0.0
    exact_p: float | None = None

    @property
    def corrected_se(self) -> float:
        return math.sqrt(self.item_variance + self.run_variance)

    @property
    def is_corrected(self) -> bool:
        return not math.isclose(self.corrected_se, self.naive_se)

    @property
    def p_value(self) -> float:
        """McNemar's exact p-value where it applies, and otherwise the t-test's."""
        return super().p_value if self.exact_p is None else self.exact_p

    def reason(self, p_adjusted: float | None = None) -> str:
        if not (self.has_error or self.doubt or self.gap):
            return "no item tells the models apart"
        if self.exact_p is not None and self.passes_rule_of_two and self.exact_p >= ALPHA:
            return "over two standard errors, but McNemar's exact test does not agree"
        return super().reason(p_adjusted)

    @property
    def _names(self) -> tuple[str, str]:
        test = "Paired t-test" if self.exact_p is None else "McNemar's exact test"
        return test + " with the variance of the runs" * bool(self.run_variance), "items"


def moves_by_item(influences: Floats, shares: Floats) -> Floats:
    """For a mean their squares add up to s²/n, and for AUC to DeLong's variance.

    `shares` is each item's share of the weight that its part of the score is averaged over.
    """
    return influences / np.sqrt(np.maximum(1 - shares, 1e-12))


def moves_by_cluster(
    influences: Floats, shares: Floats, clusters: NDArray[np.intp], strata: NDArray[np.intp]
) -> Floats:
    """The change in the score when a cluster is left out (CR3): exact for a mean."""
    shape = (clusters.max() + 1, strata.max() + 1)
    cells = np.ravel_multi_index((clusters, strata), shape)
    total, share = (np.bincount(cells, each, math.prod(shape)) for each in (influences, shares))
    return (total / np.maximum(1 - share, 1e-12)).reshape(shape).sum(axis=1)


def rare_disagreement(a: Measured, b: Measured) -> float:
    """The typical size of a disagreement, if two models' ratings tie on all but a few items.

    Such ratings are as treacherous as a few disagreements on right and wrong. Others give 0.
    """
    if a.ratings is None or b.ratings is None:
        return 0.0
    sizes = (b.ratings - a.ratings)[~np.isclose(a.ratings, b.ratings, rtol=1e-12, atol=0)]
    rare = 0 < len(sizes) < min(MANY_DISAGREEMENTS, len(a.ratings))
    return math.sqrt(np.mean(sizes**2)) if rare else 0.0


def item_gap(a: Measured, b: Measured, step: float, margin: float | None) -> ItemDifference:
    """Test b minus a. `step` is how far one disagreement moves the gap; 0 for a smooth metric."""
    by_item, by_unit = b.by_item - a.by_item, b.by_unit - a.by_unit
    n_items, variance = len(by_item), float(by_unit @ by_unit)
    run_variance = a.run_variance + b.run_variance
    # A handful of disagreements says little about how many there could have been. Counting them
    # as 4 + 3/4 of their number keeps the interval's coverage.
    cautious = max(variance, 4 * step**2 + 0.75 * variance)
    return ItemDifference(
        gap=round(float(b.runs.mean() - a.runs.mean()), 15),
        sd=math.sqrt(n_items * float(by_item @ by_item)),
        n_splits=n_items,
        test_train_ratio=0.0,
        margin=margin if margin is None else check_positive(margin, "margin"),
        least_se=math.sqrt(cautious + run_variance),
        n_units=_degrees_of_freedom(cautious, len(by_unit), a, b) + 1,
        item_variance=variance,
        run_variance=run_variance,
        exact_p=None if a.hits is None or b.hits is None else mcnemar_p(a.hits, b.hits),
    )


def mcnemar_p(a: NDArray[np.bool_], b: NDArray[np.bool_]) -> float:
    """The exact two-sided p-value, from the items on which only one model is right.

    Examples
    --------
    >>> mcnemar_p(np.array([0, 0, 0, 0, 0, 0, 1], bool), np.ones(7, bool))
    0.03125
    """
    only_a, only_b = np.count_nonzero(a & ~b), np.count_nonzero(b & ~a)
    return min(1.0, 2 * float(special.bdtr(min(only_a, only_b), only_a + only_b, 0.5)))


def item_interval(
    model: Measured, bounds: tuple[float, float], n_cases: int, level: float
) -> Interval:
    """The interval for one score: Student's, stretched away from the nearer end of the range.

    A score that is near an end by luck also has a small error by luck. `n_cases` is the number of
    independent units that could have shown a failure.
    """
    (worst, best), score = bounds, float(model.runs.mean())
    variance = float(model.by_unit @ model.by_unit)
    df = _degrees_of_freedom(variance, len(model.by_unit), model)
    plain = t_interval(score, math.sqrt(variance + model.run_variance), df, level)
    ends = list(plain)
    if math.isfinite(best - worst):
        ends += wilson_interval(score, plain.half_width or 1e-12, worst, best) if variance else ()
        unseen = (best - worst) * unseen_share(n_cases, level)
        ends += [min(score, best - unseen), max(score, worst + unseen)]
    elif math.isfinite(best) and score < best:
        # A loss is skewed, so its interval is also taken on the scale of its logarithm.
        ends.append(best - (best - score) * math.exp(min(plain.half_width / (best - score), 50)))
    elif not plain.half_width:
        ends += bounds
    return Interval(float(max(min(ends), worst)), float(min(max(ends), best)))


def _degrees_of_freedom(item_variance: float, n_units: int, *models: Measured) -> int:
    """Satterthwaite's, with the runs' whole variance resting on the model that has fewest."""
    run_variance = sum(model.run_variance for model in models)
    if not run_variance:
        return n_units - 1
    fewest = min(len(model.runs) for model in models if len(model.runs) > 1)
    return satterthwaite_df(item_variance, n_units - 1, run_variance, fewest - 1)


def satterthwaite_df(first: float, first_df: int, second: float, second_df: int) -> int:
    """The degrees of freedom of the sum of two estimated variances, rounded down."""
    return max(1, int((first + second) ** 2 / (first**2 / first_df + second**2 / second_df)))
