"""Score several models on the same splits."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.exceptions import FitFailedWarning

from fairlib.evaluation.design import draw, freeze, has_classes, require_every_class
from fairlib.evaluation.fitting import (
    choice_of,
    fit,
    own_metric,
    require_reachable_searches,
    search_metric,
)
from fairlib.evaluation.held_out import Outcome
from fairlib.evaluation.metric import Metric
from fairlib.evaluation.plan import Plan, configured, plan_for
from fairlib.evaluation.repeated_warnings import Caught, collected, issue_once
from fairlib.evaluation.rows import Rows
from fairlib.evaluation.runner import Task, running
from fairlib.evaluation.scores import Scores
from fairlib.evaluation.search import Result, cause, choose, score_candidates
from fairlib.folds import Folds, Split


def evaluate(
    models: Mapping[str, Any],
    X: Any,
    y: Any = None,
    *,
    folds: Any = None,
    scoring: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
) -> Scores:
    """Score every model on the same splits. For a search, this is nested cross-validation.

    Parameters
    ----------
    models : mapping of name to estimator
        They are cloned, never changed.
    X, y : array, data frame, sparse matrix or list
        Rows are taken by position.
    folds : Folds, splitter, list of (train, test) or int, optional
        Drawn once for all models. By default 5 repeats of 5 shuffled folds: by group if there are
        groups, otherwise stratified for classifiers.
    scoring : str or scorer, optional
        By default the models' own metric, which must be the same for all.
    groups : array-like, optional
        No split, outer or inner, divides a group.
    sample_weight : array-like, optional
        Reaches the predictor's fit and the score, in both loops.
    n_jobs : int, optional
        Worker processes. By default all cores, once the job proves long enough to repay them.

    Returns
    -------
    Scores

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [5, 90]})
    >>> scores = evaluate({"k-NN": search}, *load_iris(return_X_y=True), folds=5)
    >>> scores["k-NN"].round(2).tolist(), scores.wins("k-NN")
    ([0.97, 1.0, 0.93, 0.97, 1.0], {'n_neighbors=5': 5})
    """
    models = _cloned(models)
    rows = Rows.checked(X, y, sample_weight, groups)
    metric = _common_metric(models) if scoring is None else Metric.of(scoring)
    with collected() as caught:
        folds = freeze(folds, rows, any(map(is_classifier, models.values())))
        if rows.groups is None:
            rows = replace(rows, groups=folds.groups)
        if folds.grouped:
            for model in models.values():
                require_reachable_searches(model)
        _require_scorable(metric, folds.splits, rows)
        outcomes, from_fits = _run(_jobs(models, rows, folds, metric), rows, metric, n_jobs)
    issue_once(caught + from_fits)
    by_name = {name: outcomes[at :: len(models)] for at, name in enumerate(models)}
    return Scores(folds, metric, models, rows, by_name)


@dataclass(frozen=True)
class _Job:
    """One model on one outer split. A search on the fast route has a plan and inner splits."""

    label: str
    model: Any
    split: Split
    plan: Plan | None = None
    inner: tuple[Split, ...] = ()


def _cloned(models: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(models, Mapping) or not models:
        raise TypeError('models must map names to estimators, as in {"forest": model}.')
    for name, model in models.items():
        if isinstance(model, type) or not hasattr(model, "fit"):
            raise TypeError(f"Model {name!r} must be an instance of an estimator, not {model!r}.")
    return {name: clone(model) for name, model in models.items()}


def _common_metric(models: dict[str, Any]) -> Metric:
    metrics = {name: own_metric(model) for name, model in models.items()}
    if len({metric.formula for metric in metrics.values()}) > 1:
        listed = ", ".join(f"{name!r} by {metric.name}" for name, metric in metrics.items())
        raise ValueError(f"The models score themselves differently ({listed}): pass scoring=.")
    return next(iter(metrics.values()))


def _require_scorable(metric: Metric | None, splits: tuple[Split, ...], rows: Rows) -> None:
    if metric is not None and metric.needs_every_class and has_classes(rows):
        require_every_class(splits, rows, metric.name)


def _jobs(models: dict[str, Any], rows: Rows, folds: Folds, metric: Metric) -> list[_Job]:
    """Ordered by split, then model, so that the pace of the first jobs predicts the rest."""
    plans = {name: None if metric.inspects_model else plan_for(m) for name, m in models.items()}
    jobs = []
    for number, split in enumerate(folds):
        for name, model in models.items():
            label, plan = f"Model {name!r} failed on split {number}", plans[name]
            with _blamed_on(label):
                inner = _inner_splits(model, rows, split[0]) if plan else ()
            jobs.append(_Job(label, model, split, plan, inner))
    return jobs


def _inner_splits(search: Any, rows: Rows, train: np.ndarray) -> tuple[Split, ...]:
    """A search's splits of the outer training rows, as positions in the whole table."""
    known = rows.take(train)
    splits = draw(deepcopy(search.cv), known, is_classifier(search))
    _require_scorable(search_metric(search), splits, known)
    positions = train.astype(np.min_scalar_type(len(rows)))  # all jobs' splits are held at once
    return tuple((positions[a], positions[b]) for a, b in splits)


def _run(
    jobs: list[_Job], rows: Rows, metric: Metric, n_jobs: int | None
) -> tuple[list[Outcome], Caught]:
    """First all inner splits of all searches, then all outer fits."""
    inner: list[Task] = [(score_candidates, j.plan, rows, *s) for j in jobs for s in j.inner]
    with running(n_jobs, len(inner) + len(jobs), len(rows)) as runner:
        results = iter(runner.run(inner))
        outer: list[Task] = [
            (_outcome, replace(job, inner=()), list(islice(results, len(job.inner))), rows, metric)
            for job in jobs
        ]
        return runner.run(outer), runner.caught


def _outcome(job: _Job, inner: list[list[Result]], rows: Rows, metric: Metric) -> Outcome:
    with _blamed_on(job.label):
        train, test = rows.split(job.model, *job.split)
        if job.plan is None:
            fitted = fit(job.model, train)
            choice, failures = choice_of(fitted)
        else:
            choice, failures = choose(job.plan, inner, strict=job.model.error_score == "raise")
            fitted = fit(configured(job.model.estimator, choice), train)
            if failures:
                message = "Some candidates of a search failed: see the result's `failures`."
                warnings.warn(message, FitFailedWarning, stacklevel=1)
        score, prediction = metric.score_model(fitted, test)
        if not np.isfinite(score):
            raise ValueError(f"{metric.name} is {score} on these {len(test)} test rows")
    return Outcome(score, prediction, choice, failures)


@contextmanager
def _blamed_on(label: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ValueError(f"{label}: {cause(error).removeprefix('ValueError: ')}") from error
