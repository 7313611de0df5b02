"""The items of one test set: their weights, their clusters, and how each moves a score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fairlib.stats.influence import Linearised
from fairlib.stats.inputs import Floats
from fairlib.stats.one_test_set import Measured, moves_by_cluster, moves_by_item


@dataclass(frozen=True, eq=False)
class Items:
    """`clusters` and `classes` are numbered from 0.

    `classes` is given only for a metric that averages within each class, as AUC and recall do.
    """

    weights: Floats
    clusters: NDArray[np.intp] | None = None
    classes: NDArray[np.intp] | None = None

    def __post_init__(self) -> None:
        if np.count_nonzero(self.weights) < 2:
            raise ValueError("A test set needs at least two items with a weight above zero.")

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def weighted(self) -> bool:
        return bool(np.ptp(self.weights))

    @property
    def units(self) -> NDArray[np.intp]:
        """The independent unit that each item belongs to."""
        return np.arange(len(self)) if self.clusters is None else self.clusters

    @cached_property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    @cached_property
    def n_cases(self) -> int:
        """The units that hold an item of the rarest class, or all if classes do not matter."""
        counted = self.weights > 0
        if self.clusters is None:
            return int(np.bincount(self._strata, counted).min())
        pairs = np.unique(self._strata[counted] * self.n_units + self.clusters[counted])
        return int(np.bincount(pairs // self.n_units).min())

    @cached_property
    def typical_share(self) -> float:
        """The share of a score that one typical item of the rarest class decides."""
        return float(np.bincount(self._strata, self._shares**2).max())

    def measured(
        self,
        runs: list[Linearised],
        hits: NDArray[np.bool_] | None = None,
        ratings: Floats | None = None,
    ) -> Measured:
        """Sum up one model's runs. `hits` is kept only where McNemar's test applies."""
        influences = np.mean([run.influences for run in runs], axis=0)
        by_unit = by_item = moves_by_item(influences, self._shares)
        if self.clusters is not None:
            by_unit = moves_by_cluster(influences, self._shares, self.clusters, self._strata)
        plain = len(runs) == 1 and self.clusters is None and not self.weighted
        scores = np.array([run.score for run in runs], dtype=float)
        return Measured(scores, by_item, by_unit, hits if plain else None, ratings)

    @cached_property
    def _strata(self) -> NDArray[np.intp]:
        return np.zeros(len(self), np.intp) if self.classes is None else self.classes

    @cached_property
    def _shares(self) -> Floats:
        return self.weights / np.bincount(self._strata, self.weights)[self._strata]
