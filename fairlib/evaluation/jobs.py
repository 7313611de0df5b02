"""The unit of an evaluation: one model, fitted and scored on one outer split."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairlib.evaluation.fitting import Failure, Setting, choice_of, fit
from fairlib.evaluation.metric import Metric
from fairlib.evaluation.rows import Rows
from fairlib.evaluation.scores import Outcome
from fairlib.folds import Split


@dataclass(frozen=True)
class Job:
    """If a search was tuned ahead of its job, `model` is the winner and `choice` its setting."""

    name: str
    model: Any
    number: int
    split: Split
    choice: Setting | None = None
    failures: list[Failure] = field(default_factory=list)


def run_job(job: Job, rows: Rows, metric: Metric) -> Outcome:
    """Fit on the job's training rows, and score on its test rows."""
    with blamed_on(job):
        train, test = rows.split(job.model, *job.split)
        fitted = fit(job.model, train)
        choice, failures = choice_of(fitted) if job.choice is None else (job.choice, job.failures)
        score, prediction = metric.score_model(fitted, test)
        if not np.isfinite(score):
            raise ValueError(f"{metric.name} is {score} on these {len(test)} test rows")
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
