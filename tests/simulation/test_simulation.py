import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

import fairlib as fl
from fairlib import simulation as sim
from fairlib.stats import naive_interval

CLASSES, LINE = sim.TwoClasses((1, 0.5, 0)), sim.LinearSignal((1, 0.5, 0))


@pytest.mark.parametrize(
    ("ours", "theirs", "population", "scoring"),
    [
        (sim.NearestMean(), NearestCentroid(), CLASSES, "accuracy"),
        (sim.Neighbours(1), KNeighborsClassifier(1), CLASSES, "accuracy"),
        (sim.Neighbours(6), KNeighborsClassifier(6), CLASSES, "accuracy"),
        (sim.LeastSquares(penalty=7), Ridge(7), LINE, "neg_mean_squared_error"),
    ],
)
def test_tiny_learners_match_scikit_learns(ours, theirs, population, scoring):
    data, folds = population.sample(80), fl.shuffled_folds(80, repeats=1)
    scores = fl.evaluate({"a": ours, "b": theirs}, data.X, data.y, folds=folds, scoring=scoring)
    assert scores["a"] == approx(scores["b"])
    assert sim.quick_scores(ours, data, folds) == approx(scores["b"])


def test_true_scores_match_theory():
    found = sim.true_score(sim.NearestMean([0]), CLASSES, n_train=2000, n_sets=100)
    assert found.value == approx(norm.cdf(0.5), abs=3 * found.mc_error)
    found = sim.true_score(sim.LeastSquares(), LINE, n_train=20)
    assert found.value == approx(-(1 + 1 / 20) * 18 / 15, abs=3 * found.mc_error)


def test_populations_have_the_dependence_that_they_promise():
    series = sim.LinearSignal(autocorrelation=0.7).sample(50_000)
    assert np.corrcoef(series.y[1:], series.y[:-1])[0, 1] == approx(0.7, abs=0.02)
    assert series.X.std(axis=0) == approx(1, abs=0.03)
    people = sim.Subjects((0,), rows_each=2, shared=0.6).sample(50_000)
    assert np.corrcoef(people.X[::2, 0], people.X[1::2, 0])[0, 1] == approx(0.6, abs=0.02)
    assert (people.y[::2] == people.y[1::2]).all()


def test_results_depend_on_the_seed_alone():
    def first_values(**options):
        return sim.study(lambda data: data.X[0, 0], CLASSES, n_rows=5, **options)["result"].tolist()

    long = first_values(n_sets=20)
    assert long == first_values(n_sets=20, n_jobs=2)
    assert long[:3] == first_values(n_sets=3)
    assert len({*long, *first_values(n_sets=20, seed=1)}) == 40


def test_an_exact_interval_gets_its_nominal_rates_and_monte_carlo_errors():
    def measure(data):
        low, high = naive_interval(data.X[:, 0])
        return {"mean": data.X[:, 0].mean(), "interval": (low, high), "alarm": not low < 0 < high}

    found = sim.study(measure, LINE, n_rows=16, n_sets=2000)
    coverage, bias = found.coverage(0, "interval"), found.bias(sim.Estimate(1, 0.01), "mean")
    assert coverage.value == approx(0.95, abs=0.015)
    assert coverage.mc_error == approx(np.sqrt(0.95 * 0.05 / 2000), rel=0.15)
    assert found.rate("alarm").value == approx(1 - coverage.value)
    assert bias.value == approx(-1, abs=0.02)
    assert bias.mc_error == approx(np.hypot(0.25 / np.sqrt(2000), 0.01), rel=0.03)
    assert f"{sim.Estimate(0.0123, 0.002):+.3f}" == "+0.012 ± 0.002"


@pytest.mark.parametrize(
    ("measure", "ask", "cause"),
    [
        (lambda data: None, sim.Study.mean, "return missing"),
        (lambda data: np.nan, sim.Study.mean, "finite"),
        (lambda data: 0.03, sim.Study.rate, "True or False"),
        (lambda data: 0.5, lambda found: found.coverage(0), "low, high"),
        (lambda data: {data.seed: 1}, sim.Study.mean, "same names"),
        (lambda data: {"a": 1, "b": 2}, sim.Study.mean, "Name one"),
        (lambda data: int("x"), sim.Study.mean, "To draw this data set again"),
    ],
)
def test_mistakes_name_their_cause(measure, ask, cause):
    with pytest.raises((ValueError, KeyError), match=cause):
        ask(sim.study(measure, CLASSES, n_rows=5, n_sets=3))
