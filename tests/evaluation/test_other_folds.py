"""A search with no `cv` tunes on the other outer folds, and scores as scikit-learn does on them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import model_selection as ms
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.datasets import make_classification
from sklearn.ensemble import VotingRegressor
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LassoCV, Ridge
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

import fairlib as fl

X, y = make_classification(80, 5, random_state=0)
ROW_NUMBERS, noise = np.arange(40.0)[:, None], np.random.default_rng(0).normal(size=40)
FOUR = fl.shuffled_folds(40, k=4, repeats=1)
FITS = []


def inner_splits(folds, number):
    """The other folds of this split's repeat, as places among its training rows."""
    train, start = folds[number][0].tolist(), number - number % folds.k
    others = [set(folds[n][1]) for n in range(start, start + folds.k) if n != number]
    pairs = [(set(train) - fold, set(train) & fold) for fold in others]
    return [[[train.index(row) for row in sorted(side)] for side in pair] for pair in pairs]


def by_scikit_learn(search, X, y, folds, scoring, weights=None):
    X, scores, choices = pd.DataFrame(X), [], []
    for number, (train, test) in enumerate(folds):
        fit, score = (
            {} if weights is None else {"sample_weight": weights[s]} for s in (train, test)
        )
        model = clone(search).set_params(cv=inner_splits(folds, number), scoring=scoring)
        model.fit(X.iloc[train], y[train], **fit)
        scores.append(get_scorer(scoring)(model, X.iloc[test], y[test], **score))
        choices.append(model.best_params_)
    return scores, choices


@st.composite
def outer_designs(draw):
    """Folds of unequal sizes that each hold both classes, and the groups that they keep whole."""
    rng, k = np.random.default_rng(draw(st.integers(0, 999))), draw(st.sampled_from([4, 4, 5, 6]))
    groups = np.empty(80, dtype=int)
    groups[np.argsort(y, kind="stable")] = np.arange(80) % 20
    kind = draw(st.sampled_from(["ours", "splitter", "groups", "list"]))
    if kind == "ours":
        return fl.stratified_folds(y, k, repeats=2 if k == 4 else 1, seed=k), None
    if kind == "splitter":
        return ms.StratifiedKFold(k, shuffle=True, random_state=k), None
    if kind == "groups":
        return ms.GroupKFold(k), groups
    fold = np.r_[np.arange(k), rng.integers(0, k, 20 - k)][groups]
    sides = [(np.flatnonzero(fold != n), np.flatnonzero(fold == n)) for n in range(k)]
    return [tuple(map(rng.permutation, split)) for split in sides], None


WEIGHABLE = [
    ms.GridSearchCV(ExtraTreeClassifier(random_state=0), {"max_depth": [-1, 2, 4]}),
    ms.GridSearchCV(SVC(), {"C": [0.1, 3], "gamma": [0.5]}),
    ms.RandomizedSearchCV(
        GaussianNB(), {"var_smoothing": [0, 0.1, 1, 9]}, n_iter=2, random_state=0
    ),
]
UNWEIGHABLE = [
    # 50 neighbours fail on the smaller of the unequal training sets only.
    ms.GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 4, 50]}),
    ms.GridSearchCV(make_pipeline(StandardScaler(), GaussianNB()), {"standardscaler": [None]}),
]


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=20, deadline=None, derandomize=True)
@given(outer_designs(), st.sampled_from(WEIGHABLE + UNWEIGHABLE), st.data())
def test_scores_and_choices_are_scikit_learns_on_the_same_inner_splits(design, search, data):
    (folds, groups), scoring = design, data.draw(st.sampled_from(["accuracy", "roc_auc"]))
    weights = 1.0 + np.arange(80) % 7 if search in WEIGHABLE and data.draw(st.booleans()) else None
    options = {"folds": folds, "groups": groups, "scoring": scoring, "sample_weight": weights}
    ours = fl.evaluate({"m": search}, pd.DataFrame(X), y, n_jobs=1, **options)
    scores, choices = by_scikit_learn(search, X, y, ours.folds, scoring, weights)
    assert ours["m"].tolist() == scores and ours.choices["m"] == choices
    assert f"The inner folds of 'm' are the other {ours.folds.k - 1} outer folds." in ours.defaults


class Recorder(RegressorMixin, BaseEstimator):
    """Notes the rows and the seed of each fit. The first column must hold the row numbers."""

    def __init__(self, level=0, random_state=0):
        self.level, self.random_state = level, random_state

    def fit(self, X, y):
        self.rows_ = frozenset(X[:, 0].astype(int).tolist())
        FITS.append((self.rows_, self.random_state))
        return self

    def predict(self, X):
        assert self.rows_.isdisjoint(X[:, 0])
        return np.full(len(X), self.level)


class OtherSearch(ms.GridSearchCV):
    subsample = 1.0


class SubsamplingSearch(ms.GridSearchCV):
    subsample = 0.5


class Resampler(FunctionTransformer):
    def fit_resample(self, X, y):
        return X, y


def recording(kind=ms.GridSearchCV, **options):
    return kind(Recorder(), {"level": [0, 1]}, **options)


def run(model, folds=FOUR, **options):
    FITS.clear()
    return fl.evaluate({"m": model}, ROW_NUMBERS, noise, folds=folds, n_jobs=1, **options)


def leave_out_whole_folds(folds):
    """Whether every recorded fit has all of each outer fold, or none of it."""
    return all(len(rows & set(test)) in (0, len(test)) for rows, _ in FITS for _, test in folds)


@pytest.mark.parametrize(
    ("model", "takes_them"),
    [
        (recording(), True),
        (recording(refit=lambda results: 0), True),
        (recording(OtherSearch), True),
        (make_pipeline(FunctionTransformer(), Pipeline([("search", recording())])), True),
        (recording(cv=3), False),
        (recording(ms.HalvingGridSearchCV, return_train_score=False), False),
        (recording(SubsamplingSearch), False),
        (make_pipeline(Resampler(), recording()), False),
        (VotingRegressor([("member", recording())]), False),
    ],
)
def test_which_searches_take_the_other_folds(model, takes_them):
    said = "The inner folds of 'm' are the other 3 outer folds." in run(model).defaults
    assert said == leave_out_whole_folds(FOUR) == takes_them


@pytest.mark.parametrize(
    ("model", "folds"),
    [
        (recording(), fl.shuffled_folds(40, k=3, repeats=1)),
        (recording(), fl.shuffled_folds(40, k=11, repeats=1)),
        (recording(), ms.ShuffleSplit(4, test_size=0.25, random_state=0)),
        (LassoCV(alphas=3), FOUR),
    ],
)
def test_other_designs_and_other_inner_loops_keep_scikit_learns_default(model, folds):
    theirs = ms.cross_val_score(model, ROW_NUMBERS, noise, cv=folds)
    np.testing.assert_array_equal(run(model, folds)["m"], theirs)


def test_hospitals_outside_leave_the_inner_splits_to_the_patients():
    folds = fl.group_folds(np.arange(40) % 4, k=4)
    scores = run(recording(), folds, groups=np.arange(40) % 20)
    assert scores.defaults == ("The inner splits of 'm' keep groups whole.",)
    assert not leave_out_whole_folds(folds)


@pytest.mark.parametrize(
    ("n_rare", "scoring", "takes_them"),
    [
        (5, "roc_auc", True),
        (4, "roc_auc", False),
        (4, "f1", False),
        (3, None, True),
        (2, None, False),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_rare_class_gets_inner_folds_of_its_own(n_rare, scoring, takes_them):
    labels = np.arange(80) < n_rare
    search = ms.GridSearchCV(GaussianNB(), {})
    folds = fl.stratified_folds(labels, repeats=1)
    said = " ".join(fl.evaluate({"m": search}, X, labels, folds=folds, scoring=scoring).defaults)
    assert ("other 4 outer folds" if takes_them else "some outer folds lack a class") in said


def test_a_fold_of_one_row_is_no_inner_fold():
    scores = run(recording(), ms.PredefinedSplit(np.r_[3, np.arange(39) % 3]))
    assert "an outer fold has too few rows" in scores.defaults[0]


def test_the_shipped_model_is_the_search_as_written():
    search = ms.GridSearchCV(Ridge(), {"alpha": [1, 1e4]})
    shipped = run(search).refit("m")
    assert shipped.best_score_ == search.fit(ROW_NUMBERS, noise).best_score_
    assert b"fairlib" not in pickle.dumps(shipped)


def test_a_learning_curve_tunes_on_the_kept_rows_of_the_other_folds():
    FITS.clear()
    fl.extrapolate(recording(), ROW_NUMBERS, noise, folds=FOUR, fractions=(0.7, 0.8), n_jobs=1)
    assert {sum(not rows.isdisjoint(test) for _, test in FOUR) for rows, _ in FITS} == {2, 3}


def test_tuning_has_the_seed_of_the_repeat_and_the_winner_that_of_the_split():
    run(recording().set_params(estimator__random_state=None), fl.shuffled_folds(40, 4, repeats=2))
    assert {seed for rows, seed in FITS if len(rows) == 20} == {0, 4}
    assert [seed for rows, seed in FITS if len(rows) == 30] == list(range(8))


def test_an_unseeded_search_gives_the_same_when_left_to_scikit_learn():
    grid = {"extratreeregressor__max_depth": range(1, 9)}
    fast = ms.RandomizedSearchCV(make_pipeline(ExtraTreeRegressor()), grid, n_iter=3)
    plain = clone(fast).set_params(refit=lambda results: results["rank_test_score"].argmin())
    ours, theirs = (run(search, sample_weight=1 + noise**2) for search in (fast, plain))
    assert ours["m"].tolist() == theirs["m"].tolist() and ours.choices == theirs.choices
