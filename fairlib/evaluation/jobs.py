"""The unit of an evaluation: one model, fitted and scored on one outer split."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairlib.evaluation.models.fitting import Failure, Setting, choice_of, configured, fit
from fairlib.evaluation.rows import Rows
from fairlib.evaluation.scoring.metric import Metric
from fairlib.evaluation.scoring.prediction import Prediction
from fairlib.evaluation.seeds import global_seed
from fairlib.evaluation.uncertainty.held_out import Outcome
from fairlib.evaluation.undefined_scores import score_or_nan
from fairlib.folds import Split


@dataclass(frozen=True)
class Job:
    """If a search was tuned ahead of its job, `model` is the winner and `choice` its setting.

    `winner_from` is the search's estimator with this split's seeds, if it tunes with others.
    """

    name: str
    model: Any
    number: int
    split: Split
    lacks_a_class: bool
    winner_from: Any = None
    choice: Setting | None = None
    failures: list[Failure] = field(default_factory=list)


def run_job(rows: Rows, job: Job, metric: Metric) -> Outcome:
    """Fit on the job's training rows, and score on its test rows."""
    prediction: Prediction | None
    with blamed_on(job), global_seed(job.number):
        train, test = rows.split(job.model, *job.split)
        fitted = fit(job.model, train)
        if job.winner_from is not None:
            fitted.best_estimator_ = fit(configured(job.winner_from, fitted.best_params_), train)
        choice, failures = choice_of(fitted) if job.choice is None else (job.choice, job.failures)
        if job.lacks_a_class:
            score, prediction = np.nan, Prediction.of(fitted, metric.method(fitted), test.X)
        else:
            score, prediction = score_or_nan(metric, fitted, test)
    return Outcome(score, prediction, choice, failures)


@contextmanager
def blamed_on(job: Job) -> Iterator[None]:
    """Make any error name the job's model and split."""
    try:
        yield
    except Exception as error:
        reason = cause(error).removeprefix("ValueError: ")
        raise ValueError(f"Model {job.name!r} failed on split {job.number}: {reason}") from error


def cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
