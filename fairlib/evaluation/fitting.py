"""The plain route: fit a model as scikit-learn would, with weights and groups passed on."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_selection import RFE, RFECV
from sklearn.linear_model import LinearRegression, LogisticRegressionCV, RANSACRegressor
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fairlib.evaluation.design import draw
from fairlib.evaluation.metric import Metric
from fairlib.evaluation.rows import Rows

Setting = dict[str, Any]
Failure = tuple[Setting, str]  # a candidate, and why it has no score

_ACCURACY = (ClassifierMixin, DummyClassifier, KNeighborsClassifier, RadiusNeighborsClassifier)
_SEARCH_PARTS = ("error_score", "estimator", "scoring", "cv", "refit")
_WEIGHT_ARGUMENTS = ("sample_weight", "fit_params", "params", "kwargs")
_named_metric = cache(Metric.of)


def is_search(model: Any) -> bool:
    """True for scikit-learn's searches and for other libraries' look-alikes."""
    return all(hasattr(model, name) for name in _SEARCH_PARTS)


def searches_in(model: Any) -> Iterator[Any]:
    """The searches that get the very rows that `model` gets: itself, or steps of a pipeline."""
    if isinstance(model, Pipeline):
        for _, step in model.steps:
            yield from searches_in(step)
    elif is_search(model):
        yield model


def require_reachable_searches(model: Any) -> None:
    """Refuse a search inside a wrapper, since the groups of its rows cannot be known."""
    reachable = {id(search) for search in searches_in(model)}
    for name, part in model.get_params(deep=True).items():
        if is_search(part) and id(part) not in reachable:
            raise ValueError(
                f"The groups cannot reach the search at {name!r} of {type(model).__name__}. "
                "Make the search the outermost object, or a step of a pipeline."
            )


def own_metric(model: Any) -> Metric:
    """The metric that `model.score` computes."""
    owner = next((kind for kind in type(model).__mro__ if "score" in vars(kind)), None)
    if owner is Pipeline:
        return own_metric(model.steps[-1][1])
    if is_search(model):
        return search_metric(model) or own_metric(model.estimator)
    if owner in (RFE, RFECV, RANSACRegressor) and getattr(model, "scoring", None) is None:
        return own_metric(LinearRegression() if model.estimator is None else model.estimator)
    if owner is LogisticRegressionCV:
        return Metric.of("accuracy" if model.scoring in (None, "warn") else model.scoring)
    if owner in _ACCURACY:
        return _named_metric("accuracy")
    if owner in (RegressorMixin, DummyRegressor):
        return _named_metric("r2")
    if owner is None and not hasattr(model, "score"):
        raise TypeError(f"{type(model).__name__} has no score method: pass scoring=.")
    return Metric.own(owner or type(model))


def search_metric(search: Any) -> Metric | None:
    """The metric that a search chooses by; None if it leaves that to its candidates."""
    scoring = search.scoring
    if isinstance(scoring, dict | list | tuple | set):
        if not isinstance(search.refit, str) or search.refit not in scoring:
            return Metric.own(type(search))
        scoring = scoring[search.refit] if isinstance(scoring, dict) else search.refit
    elif callable(scoring) and isinstance(search.refit, str):
        return Metric.own(type(search))
    return None if scoring is None else Metric.of(scoring)


def fit(model: Any, rows: Rows) -> Any:
    """A fitted clone of `model`."""
    model = clone(model)
    searches = list(searches_in(model))
    asked = [(search.cv, search.error_score) for search in searches]
    for search in searches:
        if rows.groups is not None:
            search.cv = list(draw(deepcopy(search.cv), rows, is_classifier(search)))
        if search.error_score != "raise":
            search.error_score = np.nan  # a made-up score such as 0 could win
    options = {} if rows.weights is None else {_weight_parameter(model): rows.weights}
    model.fit(*((rows.X,) if rows.y is None else (rows.X, rows.y)), **options)
    for search, (cv, error_score) in zip(searches, asked, strict=True):
        search.cv, search.error_score = cv, error_score
        if hasattr(search, "best_index_") and np.isnan(_inner_means(search)[search.best_index_]):
            raise ValueError("no candidate of the search has a score on every inner split")
    return model


def choice_of(fitted: Any) -> tuple[Setting | None, list[Failure]]:
    """The setting that a fitted model chose, if it holds a search, and the failed candidates."""
    searches = [search for search in searches_in(fitted) if hasattr(search, "best_params_")]
    choice = {name: value for search in searches for name, value in search.best_params_.items()}
    failures = [
        (search.cv_results_["params"][candidate], "a fit or a score failed")
        for search in searches
        for candidate in np.flatnonzero(np.isnan(_inner_means(search)))
    ]
    return (choice if searches else None), failures


def _inner_means(search: Any) -> Any:
    results = search.cv_results_
    key = "mean_test_score" if "mean_test_score" in results else f"mean_test_{search.refit}"
    return np.asarray(results.get(key, np.zeros(len(results["params"]))), dtype=float)


def _weight_parameter(model: Any) -> str:
    """The argument of `fit` that brings weights to the predictor. Readies a search for them."""
    if get_config()["enable_metadata_routing"]:
        return "sample_weight"
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    if is_search(model):
        if type(model.estimator) is Pipeline:
            model.estimator = WeightedPipeline(**model.estimator.get_params(deep=False))
        elif _weight_parameter(model.estimator) != "sample_weight":
            raise ValueError("weights reach a search over this pipeline only by metadata routing")
    elif not any(has_fit_parameter(model, name) for name in _WEIGHT_ARGUMENTS):
        raise ValueError(f"{type(model).__name__}.fit takes no sample_weight")
    return "sample_weight"


class WeightedPipeline(Pipeline):
    """A search weights its inner scores only if the weights are called plain `sample_weight`."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Pipeline:
        options = {} if sample_weight is None else {_weight_parameter(self): sample_weight}
        return super().fit(X, y, **options)
