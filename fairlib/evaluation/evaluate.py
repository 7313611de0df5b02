"""Score several models on the same splits."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sklearn.base import clone, is_classifier

from fairlib.evaluation._fast.runner import running
from fairlib.evaluation._fast.searches import InnerLoops
from fairlib.evaluation.design import freeze, require_scorable
from fairlib.evaluation.fitting import own_metric, require_reachable_searches
from fairlib.evaluation.jobs import Job, run_job
from fairlib.evaluation.metric import Metric
from fairlib.evaluation.repeated_warnings import collected, issue_once
from fairlib.evaluation.rows import Rows
from fairlib.evaluation.scores import Scores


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
        require_scorable(metric, folds.splits, rows)
        # Ordered by split, then model, so that the pace of the first jobs predicts the rest.
        jobs = [
            Job(name, model, number, split)
            for number, split in enumerate(folds)
            for name, model in models.items()
        ]
        inner = InnerLoops(jobs, rows, metric)
        with running(n_jobs, len(inner.tasks) + len(jobs), len(rows)) as runner:
            jobs = inner.tuned_jobs(runner.run(inner.tasks))
            outcomes = runner.run([(run_job, job, rows, metric) for job in jobs])
    issue_once(caught + runner.caught)
    by_name = {name: outcomes[at :: len(models)] for at, name in enumerate(models)}
    return Scores(folds, metric, models, rows, by_name)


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
