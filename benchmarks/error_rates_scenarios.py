"""The pairs of models in the error-rate study, and how their true gap is set.

Model A reads some columns of a population. Model B reads others, blended with the population's
last columns, which are pure noise. The blend is a dial that sets B's true score.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import optimize
from sklearn.base import BaseEstimator

import fairlib as fl
from fairlib.simulation import (
    Estimate,
    LeastSquares,
    LinearSignal,
    NearestMean,
    Neighbours,
    Population,
    Sample,
    Subjects,
    TwoClasses,
    row_scores,
)
from fairlib.stats.inputs import Floats

N_SETS = 1000


@dataclass(frozen=True)
class Scenario:
    """Two learners on a population, and the gap at which power is measured on 100 rows.

    Two learners of one kind on equally good columns are equal by symmetry. Otherwise B starts
    out better, and is dialled down to A's true score.
    """

    population: Population
    a: BaseEstimator
    b: BaseEstimator
    gap: float | None = 0.15
    a_columns: tuple[int, ...] = (0, 1, 2)
    b_columns: tuple[int, ...] = (3, 4, 5)

    @property
    def in_time(self) -> bool:
        return isinstance(self.population, LinearSignal) and self.population.autocorrelation != 0

    def view(self, data: Sample, dial: float | None) -> tuple[BaseEstimator, Floats]:
        """Give a model and what it reads: A for None, else B with this much of its signal."""
        if dial is None:
            return self.a, data.X[:, self.a_columns]
        noise = data.X[:, -len(self.b_columns) :]
        return self.b, dial * data.X[:, self.b_columns] + math.sqrt(1 - dial**2) * noise


@dataclass(frozen=True)
class Truth:
    """At one training size: A's true score, and B's dials for no gap and for the fixed gap."""

    score: Estimate
    equal: float
    worse: float | None


def _columns(a: float, b: float | None = None, each: int = 3) -> tuple[float, ...]:
    return (a,) * each + (a if b is None else b,) * each + (0.0,) * each


def _series(autocorrelation: float) -> Scenario:
    population = LinearSignal(_columns(1.0), autocorrelation=autocorrelation)
    return Scenario(population, LeastSquares(), LeastSquares(), gap=2.0)


SCENARIOS = {
    "stable": Scenario(TwoClasses(_columns(0.8)), NearestMean(), NearestMean()),
    "no signal": Scenario(TwoClasses(_columns(0.0)), NearestMean(), NearestMean(), gap=None),
    "near-identical": Scenario(
        TwoClasses((1.4, 0.15, 0.15, 0, 0)), NearestMean(), NearestMean(), 0.06, (0, 1), (0, 2)
    ),
    "two learners": Scenario(TwoClasses(_columns(0.8, 1.0)), Neighbours(15), NearestMean()),
    "rare class": Scenario(
        TwoClasses(_columns(1.5), minority=0.1),
        NearestMean(balanced=False),
        NearestMean(balanced=False),
        gap=0.045,
    ),
    "dummy, weighted": Scenario(
        TwoClasses(_columns(0.0, 1.8), minority=0.15),
        NearestMean(columns=(), balanced=False),
        NearestMean(),
    ),
    "regression": Scenario(LinearSignal(_columns(1.0)), LeastSquares(), LeastSquares(), gap=2.0),
    "ridge, least squares": Scenario(
        LinearSignal(_columns(1.0, 1.2)), LeastSquares(penalty=30), LeastSquares(), gap=2.0
    ),
    "groups": Scenario(Subjects(_columns(0.8), rows_each=5), NearestMean(), NearestMean()),
    "time 0.7": _series(0.7),
    "time 0.9": _series(0.9),
    "1-NN": Scenario(TwoClasses(_columns(1.0)), Neighbours(1), Neighbours(1)),
    "1-NN, stable": Scenario(TwoClasses(_columns(1.0)), Neighbours(1), NearestMean()),
}


def blocks_ahead(data: Sample) -> fl.Folds:
    """Five forward blocks, each five rows after its training rows."""
    return fl.forward_blocks(data.y, blocks=5, gap=5)


def gap_at(scenario: Scenario, n_rows: int) -> float | None:
    """Ten times the rows find a gap a third of the size about as often."""
    return scenario.gap and scenario.gap / (3 if n_rows > 100 else 1)


def measure_truth(scenario: Scenario, sizes: Sequence[int], gap: float | None) -> Truth:
    """Set the dials on 2,000 fresh training sets of these sizes, each tested on 500 new rows."""
    draw = scenario.population.sample
    # The study's own seeds are below 2**32, so no data set is used for both.
    pairs = [(draw(sizes[i % len(sizes)], 2**32 + i), draw(500, 2**33 + i)) for i in range(2000)]

    @cache
    def true_score(dial: float | None) -> Estimate:
        means = []
        for train, test in pairs:
            model, X = scenario.view(train, dial)
            fitted = model.fit(X, train.y)
            means.append(row_scores(fitted, scenario.view(test, dial)[1], test.y).mean())
        return Estimate.of_mean(np.array(means))

    def dial_for(target: float) -> float:
        return optimize.brentq(lambda dial: true_score(dial).value - target, 0, 1, xtol=5e-4)

    score = true_score(None)
    equal = 1.0 if repr(scenario.a) == repr(scenario.b) else dial_for(score.value)
    return Truth(score, equal, None if gap is None else dial_for(score.value - gap))
