"""Scores on one test set."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairlib.evaluation.elsewhere.items import Items
from fairlib.evaluation.scores import ByName, Scores, Test, is_default
from fairlib.evaluation.scores_file import attributes
from fairlib.evaluation.wording.account import T_INTERVALS, Account, stretched_intervals
from fairlib.stats import Interval
from fairlib.stats.one_test_set import (
    ItemDifference,
    Measured,
    item_gap,
    item_interval,
    rare_disagreement,
)

# The error-rate study starts at these numbers.
FEW_CLUSTERS, FEW_RUNS = 10, 3

_BY_INFLUENCE = "the paired differences between the items' contributions to the two scores"
_BY_ITEM = {
    "DeLong's test": "the variance of two correlated AUCs (DeLong et al., 1988)",
    "t-test with the jackknife over items": "the jackknife over items, or over blocks of them",
}
_BY_CLUSTER = (
    "the jackknife over whole clusters (CR3; Bell and McCaffrey, 2002), which is approximated if "
    "the metric is no mean over items"
)


@dataclass(frozen=True, eq=False, repr=False)
class ItemScores(Scores):
    """Maps each model's name to the scores of its training runs on one test set.

    `surprise` is how much of its share of the score an item carries when the models disagree on
    it: 1 for accuracy, and 0 for a smooth metric or for ratings, whose own differences show it.
    `paired_test` names the test for independent items and single runs.
    """

    test_items: Items
    _models: ByName
    surprise: float
    paired_test: str

    one_score_per = "run"
    saved_as = "items"

    def __getitem__(self, name: str) -> NDArray[np.float64]:
        return self._models[name].runs.copy()

    def __iter__(self) -> Iterator[str]:
        return iter(self._models)

    def __len__(self) -> int:
        return len(self._models)

    def interval(self, name: str, level: float = 0.95, *, test: Test = "auto") -> Interval:
        """The interval for a model's score on items like these, averaged over runs like its own."""
        model, bounds = self._models[name], self.metric.bounds
        if doubt := self.doubt(name, test):
            warnings.warn(f"{name!r} has no interval: {doubt}.", stacklevel=2)
            return Interval(*bounds)
        return item_interval(model, bounds, self.test_items.n_cases, level)

    def gap(
        self, a: str, b: str, *, margin: float | None = None, test: Test = "auto"
    ) -> ItemDifference:
        pair = self._models[a], self._models[b]
        step = (self.surprise or rare_disagreement(*pair)) * self.test_items.typical_share
        found = item_gap(*pair, step, margin)
        return replace(found, doubt=self.doubt(a, test))

    def doubt(self, name: str, test: Test = "auto") -> str:
        if not is_default(test):
            raise ValueError(
                "The corrected t-test is for splits. On one test set, leave out test=."
            )
        if self.test_items.n_cases > 1:
            return ""
        unit = "item" if self.test_items.clusters is None else "cluster"
        return f"one {unit} holds the whole of a class, so the score's error cannot be estimated"

    def account(self, test: Test = "auto") -> Account:
        items = self.test_items
        clusters = f" in {items.n_units} clusters" * (items.clusters is not None)
        title = f"one test set of {len(items)} {'weighted ' * items.weighted}items{clusters}"
        runs = {name: len(model.runs) for name, model in self._models.items()}
        several = {name: count for name, count in runs.items() if count > 1}
        notes = [_subject(runs)]
        if clusters and items.n_units < FEW_CLUSTERS:
            notes.append(f"With only {items.n_units} clusters the error bars are wide and rough.")
        if few := [str(name) for name, count in several.items() if count < FEW_RUNS]:
            notes.append(f"Two runs of {', '.join(few)} give only a wide, rough error bar.")
        over = ["clusters" if clusters else "items"] + ["runs"] * bool(several)
        name = f"t-test over {' and '.join(over)}" if clusters or several else self.paired_test
        meaning = (
            f"Each estimate is the expected score on new {' and '.join(over)} drawn as these were. "
            "It is no promise for data of another kind or for another training set, and the best "
            "of several estimates is flattered by being chosen."
        )
        chosen = [said for said in self.defaults if not said.startswith("The metric is")]
        steps = [*filter(None, [self.provenance.data]), *chosen, *notes]
        steps += self._errors(with_runs=bool(several))
        return Account(title, name, notes, f"{title}, the same for every model", steps, meaning)

    def record(self) -> dict[str, Any]:
        arrays = "runs", "by_item", "by_unit", "hits", "ratings"
        return super().record() | {
            "items": attributes(self.test_items, "weights", "clusters", "classes"),
            "models": [attributes(model, *arrays) for model in self._models.values()],
            "surprise": self.surprise,
            "paired_test": self.paired_test,
        }

    @classmethod
    def _fields_from(cls, record: dict[str, Any]) -> dict[str, Any]:
        models = (Measured(**arrays) for arrays in record["models"])
        return {
            "test_items": Items(**record["items"]),
            "_models": ByName(zip(record["names"], models, strict=True)),
            "surprise": record["surprise"],
            "paired_test": record["paired_test"],
        }

    def _errors(self, with_runs: bool) -> Iterator[str]:
        """How the errors and intervals are computed. The report adds McNemar's test."""
        clustered = self.test_items.clusters is not None
        source = _BY_CLUSTER if clustered else _BY_ITEM.get(self.paired_test, _BY_INFLUENCE)
        yield f"The standard error of a gap comes from {source}."
        if with_runs:
            yield (
                "The variance of each model's mean over its runs was added, with approximate "
                "degrees of freedom (Satterthwaite, 1946) that rest on the fewest runs. The runs "
                "of different models were taken as independent, and were not paired."
            )
        if self.surprise or any(model.ratings is not None for model in self._models.values()):
            yield (
                "Where two models disagreed on few items, the error was enlarged by fairlib's own "
                "rule, chosen by simulation."
            )
        if any(model.hits is None for model in self._models.values()):
            yield "The gap over its error was referred to Student's t."
        yield T_INTERVALS
        worst, best = self.metric.bounds
        if np.isfinite(best) and (np.isfinite(worst) or self.metric.lower_is_better):
            yield stretched_intervals(bounded=bool(np.isfinite(worst)))


def _subject(runs: dict[str, int]) -> str:
    """Say whether the verdicts are about fitted models or about the methods that made them."""
    single = [str(name) for name, count in runs.items() if count == 1]
    counts = ", ".join(f"{name} {count}" for name, count in runs.items() if count > 1)
    if not counts:
        return "The verdicts are about these fitted models, and not the methods that made them."
    about = f"The verdicts are about the methods, averaged over their runs ({counts})"
    return (
        about
        + f", except that {', '.join(single)} stands for one fitted model" * bool(single)
        + "."
    )
