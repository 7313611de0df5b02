"""Scores of cross-validation that was run elsewhere, of which only the design's sizes are known."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairlib.evaluation.scores import ByName, Scores, Test, is_default
from fairlib.evaluation.scores_file import attributes
from fairlib.evaluation.wording.account import T_INTERVALS, WIDENED, Account, corrected_test
from fairlib.stats import Difference, Interval
from fairlib.stats.corrected_t import paired_difference
from fairlib.stats.inputs import Floats
from fairlib.stats.intervals import corrected_error, t_interval
from fairlib.stats.widening import variance_from_splits


@dataclass(frozen=True, eq=False, repr=False)
class SplitScores(Scores):
    """Maps each model's name to one score per split.

    With `in_repeats`, the splits are ordered by repeat, and each repeat has its `k` folds.
    """

    _scores: ByName
    test_train_ratio: float
    k: int | None
    in_repeats: bool

    saved_as = "splits"

    def __getitem__(self, name: str) -> NDArray[np.float64]:
        return self._scores[name].copy()

    def __iter__(self) -> Iterator[str]:
        return iter(self._scores)

    def __len__(self) -> int:
        return len(self._scores)

    def interval(self, name: str, level: float = 0.95, *, test: Test = "auto") -> Interval:
        """The corrected t interval. It cannot allow for class shares that the folds fixed."""
        values = self[name]
        error = corrected_error(values.std(ddof=1), len(values), self.test_train_ratio)
        error = max(error, self._widened_error(values, test)) if np.ptp(values) else np.inf
        return t_interval(values.mean(), error, len(values) - 1, level)

    def gap(
        self, a: str, b: str, *, margin: float | None = None, test: Test = "auto"
    ) -> Difference:
        found = paired_difference(self[a], self[b], self.test_train_ratio, margin)
        error = self._widened_error(self[b] - self[a], test)
        return replace(found, least_se=error if found.sd else 0.0)

    def account(self, test: Test = "auto") -> Account:
        count = len(next(iter(self.values())))
        title = f"{count} splits of {self.k}-fold cross-validation"
        if self.k is None:
            title = (
                f"{count} random splits with {self.test_train_ratio:.3g} test rows a training row"
            )
        name = "corrected t-test" + ", widened for unstable learners" * self._widens(test)
        meaning = (
            "Each estimate is the expected score of the whole procedure at the training size of "
            "these splits, provided that the rows are independent and that any tuning stayed "
            "inside each training set. It is not the score of one fitted model."
        )
        steps = [
            "The scores were computed beforehand, and read from a table.",
            corrected_test(count, self.test_train_ratio, k_fold=self.k is not None),
            *[WIDENED] * self._widens(test),
            T_INTERVALS,
        ]
        return Account(title, name, [], f"{title}, the same for every model", steps, meaning)

    def record(self) -> dict[str, Any]:
        design = attributes(self, "test_train_ratio", "k", "in_repeats")
        return super().record() | {"design": design, "models": list(self.values())}

    @classmethod
    def _fields_from(cls, record: dict[str, Any]) -> dict[str, Any]:
        scores = ByName(zip(record["names"], record["models"], strict=True))
        return {"_scores": scores, **record["design"]}

    def _widens(self, test: Test) -> bool:
        return is_default(test) and self.in_repeats

    def _widened_error(self, values: Floats, test: Test) -> float:
        return variance_from_splits(values, self.k) ** 0.5 if self._widens(test) and self.k else 0.0
