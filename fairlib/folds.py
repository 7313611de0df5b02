"""Train/test splits that are drawn once and know their own design."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Split = tuple[NDArray[np.intp], NDArray[np.intp]]
Design = Literal["k-fold", "random splits", "forward blocks"]


@dataclass(frozen=True, eq=False, repr=False)
class Folds(Sequence[Split]):
    """A frozen sequence of (train, test) row positions; works as ``cv=`` in scikit-learn.

    Attributes
    ----------
    n_rows : int
        Rows in the table that the splits belong to.
    design : {"k-fold", "random splits", "forward blocks"}
        Decides which test of a difference is valid.
    k, repeats : int
        Splits in one repeat, and repeats. Only k-fold designs have more than one repeat.
    stratified : bool
        Whether every test set has the same class mix.
    groups : ndarray or None
        Each row's group number, when no split divides a group.
    """

    splits: tuple[Split, ...]
    n_rows: int
    design: Design
    k: int
    stratified: bool = False
    groups: NDArray[np.intp] | None = None

    def __post_init__(self) -> None:
        for train, test in self.splits:
            train.flags.writeable = test.flags.writeable = False

    def __len__(self) -> int:
        return len(self.splits)

    def __getitem__(self, index: Any) -> Any:
        return self.splits[index]

    def __iter__(self) -> Iterator[Split]:
        return iter(self.splits)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Folds)
            and (self.n_rows, len(self)) == (other.n_rows, len(other))
            and all(
                np.array_equal(ours[0], theirs[0]) and np.array_equal(ours[1], theirs[1])
                for ours, theirs in zip(self, other, strict=True)
            )
        )

    def __repr__(self) -> str:
        return f"Folds({self.describe()}, {self.n_rows} rows)"

    @property
    def repeats(self) -> int:
        return len(self) // self.k

    @property
    def grouped(self) -> bool:
        return self.groups is not None

    @property
    def test_train_ratio(self) -> float:
        """Mean test size over mean training size: the q of the corrected standard error."""
        return sum(len(test) for _, test in self) / sum(len(train) for train, _ in self)

    def describe(self) -> str:
        """The design as a phrase for a report."""
        kind = "stratified " * self.stratified + "grouped " * self.grouped
        if self.design == "k-fold":
            repeats = f"{self.repeats} repeats of " if self.repeats > 1 else ""
            return f"{repeats}{kind}{self.k}-fold cross-validation"
        design = self.design if self.k > 1 else self.design.removesuffix("s")
        return f"{self.k} {kind}{design}"


def stratified_folds(y: ArrayLike, k: int = 5, repeats: int = 5, seed: int = 0) -> Folds:
    """Repeated k-fold splits in which every fold has the same class mix.

    Each repeat shuffles the rows of each class and deals them out like cards.

    Parameters
    ----------
    y : array-like
        One class label per row.
    k, repeats, seed : int
        Folds in a repeat, number of repeats, and the seed of the shuffles.

    Examples
    --------
    >>> stratified_folds([0, 1] * 20, k=4, repeats=2)
    Folds(2 repeats of stratified 4-fold cross-validation, 40 rows)
    """
    classes = label_codes(y, "y")
    counts = np.bincount(classes)
    labels = np.asarray(y)
    if labels.dtype.kind == "f" and np.any(labels % 1):
        raise ValueError("y holds measurements, not classes: use shuffled_folds for regression.")
    _require_k(k, repeats, counts.max(), "rows in the largest class")
    rng = np.random.default_rng(seed)
    fold_of_row = np.empty((repeats, len(classes)), dtype=np.intp)
    for repeat in fold_of_row:
        for label, count in enumerate(counts):
            repeat[rng.permutation(np.flatnonzero(classes == label))] = np.arange(count) % k
    return _k_fold(fold_of_row, k, stratified=True)


def shuffled_folds(
    n_rows_or_y: int | ArrayLike, k: int = 5, repeats: int = 5, seed: int = 0
) -> Folds:
    """Repeated k-fold splits of shuffled rows, for regression.

    Parameters
    ----------
    n_rows_or_y : int or array-like
        The number of rows, or anything with one entry per row.
    k, repeats, seed : int
        Folds in a repeat, number of repeats, and the seed of the shuffles.

    Examples
    --------
    >>> shuffled_folds(100).test_train_ratio
    0.25
    """
    n_rows = count_rows(n_rows_or_y)
    _require_k(k, repeats, n_rows, "rows")
    rng = np.random.default_rng(seed)
    return _k_fold([rng.permutation(n_rows) % k for _ in range(repeats)], k)


def group_folds(groups: ArrayLike, k: int = 5, repeats: int = 5, seed: int = 0) -> Folds:
    """Repeated k-fold splits that keep each group's rows together.

    Each repeat shuffles the groups and gives each in turn to the fold with the fewest rows.
    With exactly k groups there is only one way to split, so there is one repeat.

    Parameters
    ----------
    groups : array-like
        The subject, site or other unit that each row belongs to.
    k, repeats, seed : int
        Folds in a repeat, number of repeats, and the seed of the shuffles.

    Examples
    --------
    >>> group_folds(list("aabbccddeeff"), k=3, repeats=2)
    Folds(2 repeats of grouped 3-fold cross-validation, 12 rows)
    """
    codes = label_codes(groups, "groups")
    sizes = np.bincount(codes)
    _require_k(k, repeats, len(sizes), "groups")
    rng = np.random.default_rng(seed)
    fold_of_group = np.empty((repeats, len(sizes)), dtype=np.intp)
    for repeat in fold_of_group:
        filled = np.zeros(k, dtype=np.intp)
        for group in rng.permutation(len(sizes)):
            repeat[group] = filled.argmin()
            filled[repeat[group]] += sizes[group]
    return _k_fold(fold_of_group[:, codes], k, groups=codes)


def forward_blocks(n_rows_or_y: int | ArrayLike, blocks: int = 5, gap: int = 0) -> Folds:
    """Splits for rows in time order: each block is tested on a model of its past.

    Parameters
    ----------
    n_rows_or_y : int or array-like
        The number of rows, or anything with one entry per row. Oldest row first.
    blocks : int
        Test blocks. One more stretch, at the start, is only ever trained on.
    gap : int
        Rows left out between the end of training and each block.

    Examples
    --------
    >>> forward_blocks(9, blocks=2, gap=1)[1]
    (array([0, 1, 2, 3, 4]), array([6, 7, 8]))
    """
    n_rows = count_rows(n_rows_or_y)
    _require_whole("blocks", blocks, 2)
    _require_whole("gap", gap, 0)
    size = n_rows // (blocks + 1)
    first = n_rows - blocks * size
    if size == 0 or first <= gap:
        raise ValueError(f"{n_rows} rows are too few for {blocks} blocks with a gap of {gap}.")
    splits = tuple(
        (np.arange(start - gap), np.arange(start, start + size))
        for start in range(first, n_rows, size)
    )
    return Folds(splits, n_rows, "forward blocks", blocks)


def count_rows(table: Any) -> int:
    """The number of rows of an array, frame, sparse matrix or list; a number counts as itself."""
    if isinstance(table, Integral):
        return int(table)
    return table.shape[0] if hasattr(table, "shape") else len(table)


def label_codes(labels: Any, what: str) -> NDArray[np.intp]:
    """Number the distinct labels 0, 1, ... in sorted order."""
    column = np.asarray(labels)
    if column.ndim == 0 or column.size == 0 or column.size != len(column):
        raise ValueError(f"{what} must hold one label per row, but has shape {column.shape}.")
    codes = pd.factorize(column.ravel(), sort=True)[0]
    if codes.min() < 0:
        raise ValueError(f"{what} has a missing value at row {codes.argmin()}.")
    return codes


def _k_fold(fold_of_row: Iterable[NDArray], k: int, **design: Any) -> Folds:
    repeats = list(fold_of_row)
    # Identical repeats would only pretend to be more evidence.
    if all(np.unique(repeats[0] * k + repeat).size == k for repeat in repeats):
        repeats = repeats[:1]
    splits = tuple(
        (np.flatnonzero(repeat != fold), np.flatnonzero(repeat == fold))
        for repeat in repeats
        for fold in range(k)
    )
    return Folds(splits, len(repeats[0]), "k-fold", k, **design)


def _require_k(k: int, repeats: int, available: int, units: str) -> None:
    _require_whole("k", k, 2)
    _require_whole("repeats", repeats, 1)
    if k > available:
        raise ValueError(f"k={k} would leave a fold empty: there are only {available} {units}.")


def _require_whole(name: str, value: int, least: int) -> None:
    if not isinstance(value, Integral) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
