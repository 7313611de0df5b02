"""Groups and times reach every estimator that has a `cv`, at any depth."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as ms
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import StackingClassifier, StackingRegressor, VotingRegressor
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LassoCV, LinearRegression, RidgeCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder

import fairlib as fl

rng = np.random.default_rng(0)
unit = rng.permutation(np.repeat(np.arange(24), 4))  # a subject or a day, in no order
X = np.column_stack([unit, unit]).astype(float)
numbers, labels = rng.normal(size=96), rng.permutation(np.arange(96) % 2)


class Spy(BaseEstimator):
    """Fails on a test row of a unit that it was trained on or, if `forward`, of an older one."""

    def __init__(self, forward=False):
        self.forward = forward

    def fit(self, X, y):
        self.seen_, self.classes_ = np.asarray(X)[:, 0], np.unique(y)
        return self

    def predict(self, X):
        asked = np.asarray(X)[:, 0]
        assert not np.isin(asked, self.seen_).any(), "a unit was divided"
        assert not self.forward or asked.min() > self.seen_.max() + 1, "no gap before the test"
        return np.full(len(asked), self.classes_[0])


class RegressorSpy(RegressorMixin, Spy):
    pass


class ClassifierSpy(ClassifierMixin, Spy):
    def predict_proba(self, X):
        return np.full((len(self.predict(X)), 2), 0.5)


def search(estimator, cv=2, grid=None):
    return ms.GridSearchCV(estimator, grid or {}, cv=cv, error_score="raise")


def stack(estimator):
    return StackingRegressor([("member", estimator)], LinearRegression(), cv=2)


def run(model, y=numbers, X=X, **options):
    options = options or {"folds": ms.GroupKFold(2), "groups": unit}
    return fl.evaluate({"m": model}, X, y, n_jobs=1, **options)


spy, classifier = RegressorSpy(), ClassifierSpy()
NESTED = {
    "stack": (StackingClassifier([("member", classifier)]), labels),
    "calibration": (CalibratedClassifierCV(classifier), labels),
    "selector": (
        make_pipeline(SequentialFeatureSelector(spy, n_features_to_select=1), spy),
        numbers,
    ),
    "wrapped search": (
        TransformedTargetRegressor(search(spy), transformer=StandardScaler()),
        numbers,
    ),
    "vote": (VotingRegressor([("member", search(spy))]), numbers),
    "search in a stack": (stack(make_pipeline(StandardScaler(), search(spy))), numbers),
    "stack in a search": (search(stack(spy)), numbers),
    "three deep": (search(stack(search(spy, ms.GroupKFold(2)))), numbers),
    "candidate": (
        search(make_pipeline(spy), grid={"regressorspy": [stack(spy)]}),
        numbers,
    ),
    "text labels": (search(CalibratedClassifierCV(classifier, cv=2)), np.array(["a", "b"])[labels]),
    "one against the rest": (search(OneVsRestClassifier(search(classifier))), np.arange(96) % 3),
    "two targets": (search(MultiOutputRegressor(search(spy))), rng.normal(size=(96, 2))),
}


@pytest.mark.parametrize("name", NESTED)
def test_no_inner_split_divides_a_group(name):
    scores = run(*NESTED[name])
    assert "The inner splits of 'm' keep groups whole." in scores.defaults
    assert b"fairlib" not in pickle.dumps(scores.refit("m"))


def test_the_spy_sees_the_leak_in_scikit_learn():
    with pytest.raises(AssertionError, match="a unit was divided"):
        stack(spy).fit(X, numbers)


def test_training_sets_with_equal_targets_still_keep_groups_whole():
    subject = np.repeat(np.arange(48), [1, 3, 2, 2] * 12)
    scores = run(search(stack(spy), cv=3), np.zeros(96), subject[:, None], groups=subject, folds=2)
    assert len(scores["m"]) == 10


@pytest.mark.parametrize("model", [LassoCV(), LassoCV(cv=ms.GroupKFold()), RidgeCV([0.1, 100])])
def test_a_cv_estimator_scores_as_scikit_learns_does_on_group_splits(model):
    table = np.random.default_rng(1).normal(size=(24, 30))[unit]
    y = np.random.default_rng(2).normal(size=24)[unit] + numbers / 9
    scores = run(model, y, table)
    for (train, test), score in zip(scores.folds, scores["m"], strict=True):
        inner = list(ms.GroupKFold().split(train, groups=unit[train]))
        theirs = type(model)(**model.get_params() | {"cv": inner}).fit(table[train], y[train])
        assert score == theirs.score(table[test], y[test])


def test_target_encoding_inside_a_search_cannot_read_a_subjects_own_targets():
    def require_no_leak(encoded):
        assert len(np.unique(encoded)) <= 5  # an unseen subject gets its fold's overall mean
        return encoded

    encode = make_column_transformer((TargetEncoder(), [0]))
    steps = make_pipeline(encode, FunctionTransformer(require_no_leak), LinearRegression())
    assert len(run(search(steps))["m"]) == 2


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (OneVsOneClassifier(search(classifier)), "groups cannot reach the inner loop of GridS"),
        (ms.GridSearchCV(CalibratedClassifierCV(cv=ms.KFold(2)), {}), "Calibrated.*ignores groups"),
        (search(CalibratedClassifierCV(), grid={"cv": [2, 3]}), "grid of its GridSearchCV sets"),
    ],
)
def test_what_cannot_be_arranged_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        run(model, np.arange(96) % 3)


def test_hospitals_outside_and_patients_inside():
    hospital = unit % 3
    scores = run(search(spy, cv=4), folds=fl.group_folds(hospital, k=3), groups=unit)
    np.testing.assert_array_equal(scores.folds.groups, hospital)
    assert len(run(search(spy, cv=None), groups=hospital)["m"]) == 3
    with pytest.raises(ValueError, match="inner loop.*4 groups.*hold 2.*groups=patient"):
        run(search(spy, cv=4), groups=hospital)


ahead = RegressorSpy(forward=True)
dated = pd.DataFrame(X, pd.Timestamp("2020") + pd.to_timedelta(unit, "D"))


@pytest.mark.parametrize(
    "model",
    [
        search(ahead, cv=None),
        search(ahead, cv=3),
        make_pipeline(FunctionTransformer(), search(ahead, cv=None)),
        search(stack(spy)),
        search(ahead, ms.TimeSeriesSplit(2, test_size=4, gap=4)),
        stack(spy),
    ],
)
@pytest.mark.parametrize("source", ["time", "index"])
def test_both_loops_go_forward_whatever_the_order_of_the_rows(model, source):
    time, table = (unit, X) if source == "time" else (None, dated)
    folds = fl.forward_blocks(96, blocks=2, gap=1, time=time)
    scores = run(model, X=table, folds=folds)
    assert all(unit[train].max() < unit[test].min() for train, test in scores.folds)
    scores.refit("m")


def test_a_time_series_split_outside_sends_a_missing_inner_loop_forward():
    scores = run(
        search(ahead, None), X=np.arange(96.0)[:, None], folds=ms.TimeSeriesSplit(2, gap=1)
    )
    assert scores.defaults == ("The inner splits of 'm' follow the order in time.",)


@pytest.mark.parametrize(
    "cv",
    [
        list(ms.KFold(3).split(X)),
        ms.KFold(3).split(X),
        fl.shuffled_folds(96),
        ms.PredefinedSplit(unit % 2),
    ],
    ids=type,
)
def test_fixed_positions_cannot_be_an_inner_loop(cv):
    with pytest.raises(ValueError, match="cannot index an outer training set"):
        run(make_pipeline(search(spy, cv)), folds=2)


@pytest.mark.parametrize("cv", [None, 5])
def test_inner_splits_of_a_table_sorted_by_its_target_are_shuffled(cv):
    table = np.sort(np.random.default_rng(0).uniform(0, 3, 96))[:, None]
    grid = {"n_neighbors": [1, 8]}
    scores = run(search(KNeighborsRegressor(), cv, grid), table[:, 0] + numbers / 3, table, folds=2)
    assert "ordered by their target" in scores.defaults[-1]
    assert scores["m"].mean() > 0.7 and scores.wins("m") == {"n_neighbors=8": 10}
