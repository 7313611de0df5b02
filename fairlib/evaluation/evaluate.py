"""Score several models on the same splits."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from fairlib.evaluation.design import freeze, has_classes, require_every_class
from fairlib.evaluation.fitting import choice_of, fit, own_metric
from fairlib.evaluation.metric import Metric
from fairlib.evaluation.rows import Rows
from fairlib.evaluation.scores import Outcome, Scores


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
    models = {name: clone(model) for name, model in models.items()}
    rows = Rows.checked(X, y, sample_weight, groups)
    metric = own_metric(next(iter(models.values()))) if scoring is None else Metric.of(scoring)
    folds = freeze(folds, rows, any(map(is_classifier, models.values())))
    if rows.groups is None:
        rows = replace(rows, groups=folds.groups)
    if metric.needs_every_class and has_classes(rows):
        require_every_class(folds.splits, rows, metric.name)
    outcomes: dict[str, list[Outcome]] = {name: [] for name in models}
    for name, model in models.items():
        for split in folds:
            train, test = rows.split(model, *split)
            fitted = fit(model, train)
            outcomes[name].append(Outcome(*metric.score_model(fitted, test), *choice_of(fitted)))
    return Scores(folds, metric, models, rows, outcomes)
