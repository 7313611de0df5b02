"""Score several models on the same splits."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import is_classifier

from fairlib.evaluation._fast.direct_scores import with_direct_score
from fairlib.evaluation._fast.runner import running
from fairlib.evaluation._fast.searches import FastSearches
from fairlib.evaluation.designs.outer_folds import outer_folds
from fairlib.evaluation.fold_scores import FoldScores
from fairlib.evaluation.jobs import Job, run_job
from fairlib.evaluation.models.prepared import prepare
from fairlib.evaluation.repeated_warnings import collected, issue_once
from fairlib.evaluation.rows import Rows
from fairlib.evaluation.scoring.metric import Metric
from fairlib.evaluation.scoring.own_metric import common_metric
from fairlib.evaluation.scoring.scorer_checks import require_sound_scorer
from fairlib.evaluation.uncertainty.held_out import HeldOut
from fairlib.evaluation.undefined_scores import lacking_a_class, settled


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
) -> FoldScores:
    """Score every model on the same splits. For a search, this is nested cross-validation.

    Parameters
    ----------
    models : mapping of name to estimator
        They are cloned, never changed. In 4-fold to 10-fold cross-validation, a search with no
        `cv` tunes on the other outer folds, which halves its fits.
    X, y : array, data frame, sparse matrix or list
        Rows are taken by position.
    folds : Folds, splitter, list of (train, test) or int, optional
        Drawn once for all models. By default 5 repeats of 5 shuffled folds, which keep groups
        and copies of a row whole, and are stratified for classifiers. A number sets their k.
    scoring : str or scorer, optional
        By default the models' own metric, which must be the same for all. A search that has no
        scoring of its own tunes on this one.
    groups : array-like, optional
        No split, outer or inner, divides a group.
    sample_weight : array-like, optional
        Reaches the predictor's fit and the score, in both loops.
    n_jobs : int, optional
        Worker processes. By default all cores, once the job proves long enough to repay them.

    Returns
    -------
    Scores
        Its `defaults` say what was chosen where the call left something out.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [5, 75]})
    >>> scores = evaluate({"k-NN": search}, *load_iris(return_X_y=True), folds=3)
    >>> scores.wins("k-NN")
    {'n_neighbors=5': 15}
    >>> scores.defaults
    ('The folds are the default: 5 repeats of stratified 3-fold cross-validation.',)
    """
    _require_estimators(models)
    rows = Rows.checked(X, y, sample_weight, groups)
    asked = None if scoring is None else Metric.of(scoring)
    classify = any(map(is_classifier, models.values()))
    with collected() as caught:
        folds, rows, of_folds = outer_folds(folds, rows, classify)
        prepared, of_models = prepare(models, rows, folds, scoring)
        metric = with_direct_score(asked or common_metric(models))
        require_sound_scorer(metric, rows, classify)
        lacking = lacking_a_class(folds, rows, metric)
        # Ordered by split, then model, so that the pace of the first jobs predicts the rest.
        jobs = [
            Job(name, model.by_split[n], n, split, lacking[n], model.winner_from[n])
            for n, split in enumerate(folds)
            for name, model in prepared.items()
        ]
        searches = FastSearches(jobs, rows, metric)
        with running(n_jobs, len(searches.tasks) + len(jobs), rows) as runner:
            jobs = searches.tuned_jobs(runner.run(searches.tasks))
            finished = runner.run([(run_job, job, metric) for job in jobs])
        to_ship = {name: model.to_ship for name, model in prepared.items()}
        outcomes = {}
        for place, (name, model) in enumerate(to_ship.items()):
            held_out = HeldOut(model, finished[place :: len(models)], folds, metric, rows)
            outcomes[name] = settled(name, held_out, lacking)
    issue_once(caught + runner.caught)
    return FoldScores(folds, metric, to_ship, rows, outcomes, defaults=(*of_folds, *of_models))


def _require_estimators(models: Mapping[str, Any]) -> None:
    if not isinstance(models, Mapping) or not models:
        raise TypeError('models must map names to estimators, as in {"forest": model}.')
    for name, model in models.items():
        if isinstance(model, type) or not hasattr(model, "fit"):
            raise TypeError(f"Model {name!r} must be an instance of an estimator, not {model!r}.")
