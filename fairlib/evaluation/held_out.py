"""What one model did on the test rows of every split: all that its error is computed from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fairlib.evaluation.fitting import Failure, Setting
from fairlib.evaluation.metric import Metric
from fairlib.evaluation.prediction import Prediction
from fairlib.evaluation.rows import Rows
from fairlib.folds import Folds
from fairlib.stats.inputs import Floats


@dataclass(frozen=True)
class Outcome:
    """One model on one outer split."""

    score: float
    prediction: Prediction | None
    choice: Setting | None
    failures: list[Failure]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One model's outcomes, one for each split of `folds`."""

    model: Any
    outcomes: list[Outcome]
    folds: Folds
    metric: Metric
    rows: Rows

    @property
    def scores(self) -> Floats:
        return np.array([outcome.score for outcome in self.outcomes])

    def rescore(self, split: int, weights: ArrayLike | None) -> float:
        """One split's score with `weights`, one per test row, in place of `sample_weight`."""
        prediction = self.outcomes[split].prediction
        if prediction is None:
            raise ValueError(
                f"{self.metric.name} is not computed from kept predictions, so it cannot be "
                "re-weighted. Use a scorer's name, or make_scorer."
            )
        truth = Rows(None, self.rows.y).take(self.folds[split][1]).y
        return self.metric.score(prediction, truth, None if weights is None else np.array(weights))
