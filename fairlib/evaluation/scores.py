"""The result of `evaluate`: one score per model and split, and what lies behind each."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from fairlib.evaluation.fitting import Failure, Setting, fit
from fairlib.evaluation.metric import Metric
from fairlib.evaluation.prediction import Prediction
from fairlib.evaluation.rows import Rows
from fairlib.folds import Folds


@dataclass(frozen=True)
class Outcome:
    """One model on one outer split."""

    score: float
    prediction: Prediction | None
    choice: Setting | None
    failures: list[Failure]


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Mapping[str, NDArray[np.float64]]):
    """Maps each model's name to its scores, one per split, in scikit-learn's sign.

    Attributes
    ----------
    folds : Folds
        The splits that all models shared.
    metric : Metric
        What the scores measure.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from fairlib import evaluate
    >>> evaluate({"guess": DummyClassifier()}, [[0]] * 40, [0, 0, 0, 1] * 10)
    accuracy, 5 repeats of stratified 5-fold cross-validation, 40 rows
             mean      sd
    guess  0.7500  0.0000
    """

    folds: Folds
    metric: Metric
    _models: dict[str, Any]
    _rows: Rows
    _outcomes: dict[str, list[Outcome]]

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __getitem__(self, name: str) -> NDArray[np.float64]:
        return np.array([outcome.score for outcome in self._outcomes_of(name)])

    def __iter__(self) -> Iterator[str]:
        return iter(self._outcomes)

    def __len__(self) -> int:
        return len(self._outcomes)

    @property
    def y(self) -> Any:
        """The targets as an array, or None if there were none."""
        y = self._rows.y
        return y if y is None or hasattr(y, "tocsr") else np.asarray(y)

    @property
    def sample_weight(self) -> NDArray | None:
        return self._rows.weights

    @property
    def predictions(self) -> dict[str, list[Any]]:
        """Per model and split, what the scorer asked of the model; None for a free function."""
        return _ByName(
            (name, [o.prediction.values if o.prediction else None for o in outcomes])
            for name, outcomes in self._outcomes.items()
        )

    @property
    def choices(self) -> dict[str, list[Setting]]:
        """For each search among the models, the setting that it chose in each outer split."""
        return _ByName(
            (name, [dict(outcome.choice or {}) for outcome in outcomes])
            for name, outcomes in self._outcomes.items()
            if outcomes[0].choice is not None
        )

    @property
    def failures(self) -> dict[str, dict[str, str]]:
        """For each model, the settings that failed in some inner split, each with a cause."""
        return _ByName(
            (name, {describe(setting): why for o in outcomes for setting, why in o.failures})
            for name, outcomes in self._outcomes.items()
        )

    def wins(self, name: str) -> dict[str, int]:
        """How many outer splits each setting of a search won, the commonest first."""
        return dict(Counter(map(describe, self.choices[name])).most_common())

    def to_frame(self) -> pd.DataFrame:
        """One row per split and one column per model, in scikit-learn's sign."""
        return pd.DataFrame(dict(self)).rename_axis("split")

    def interval(self, name: str, level: float = 0.95) -> tuple[float, float]:
        """The corrected confidence interval for one procedure's expected score."""
        from fairlib.evaluation.interval import corrected_interval  # it imports this module

        return corrected_interval(self, name, level)

    def refit(self, name: str) -> Any:
        """The model to ship: a fresh clone, search included, fitted on all rows."""
        self._outcomes_of(name)
        return fit(self._models[name], self._rows.copy())

    def rescore(self, name: str, split: int, weights: ArrayLike | None) -> float:
        """One split's score with `weights`, one per test row, in place of `sample_weight`."""
        prediction = self._outcomes_of(name)[split].prediction
        if prediction is None:
            raise ValueError(
                f"{self.metric.name} is not computed from kept predictions, so it cannot be "
                "re-weighted. Use a scorer's name, or make_scorer."
            )
        truth = Rows(None, self._rows.y).take(self.folds[split][1]).y
        return self.metric.score(prediction, truth, None if weights is None else np.array(weights))

    def __repr__(self) -> str:
        table = self._summary().to_string()
        notes = [f"{title}:\n  " + "\n  ".join(lines) for title, lines in self._notes()]
        return "\n".join([self._heading(), table, *notes])

    def _repr_html_(self) -> str:
        notes = [
            f"<p>{escape(title)}:</p><ul>{''.join(f'<li>{escape(x)}</li>' for x in lines)}</ul>"
            for title, lines in self._notes()
        ]
        table = self._summary().to_html(border=0)
        return "\n".join([f"<p>{escape(self._heading())}</p>", table, *notes])

    def _outcomes_of(self, name: str) -> list[Outcome]:
        return _ByName(self._outcomes)[name]

    def _heading(self) -> str:
        direction = ", lower is better" * self.metric.lower_is_better
        return f"{self.metric.name}{direction}, {self.folds.describe()}, {self.folds.n_rows} rows"

    def _summary(self) -> pd.DataFrame:
        natural = self.metric.natural(self.to_frame())
        summary = pd.DataFrame({"mean": natural.mean(), "sd": natural.std()})
        return summary.dropna(axis="columns").map(_figure)

    def _notes(self) -> Iterator[tuple[str, Iterable[str]]]:
        for name in self.choices:
            wins = [f"{n} of {len(self.folds)}: {text}" for text, n in self.wins(name).items()]
            yield f"Settings chosen for {name}", wins
            if failed := self.failures[name]:
                lines = [f"{setting} ({why})" for setting, why in failed.items()]
                yield f"Settings of {name} that failed, and could not win where they did", lines


def describe(setting: Setting) -> str:
    """A setting in words that are the same on every run."""
    parts = (f"{name}={_value(value)}" for name, value in sorted(setting.items()))
    return ", ".join(parts) or "the defaults"


def _value(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:.6g}"
    return " ".join(str(getattr(value, "__name__", value)).split())


def _figure(value: float) -> str:
    # Four decimals would show a real but tiny error as zero.
    return f"{value:.3e}" if 1e-14 < abs(value) < 1e-4 else f"{round(value, 4) + 0.0:.4f}"


class _ByName(dict):
    def __missing__(self, name: str) -> Any:
        known = ", ".join(map(repr, self)) or "none"
        raise KeyError(f"There is no entry for a model named {name!r}; there are: {known}.")
