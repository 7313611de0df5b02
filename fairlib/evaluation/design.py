"""Turn any splitter or list of splits into Folds, reading the design off the splits."""

from collections import Counter
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, PredefinedSplit, StratifiedGroupKFold, check_cv
from sklearn.utils.multiclass import type_of_target

from fairlib.evaluation.metric import Metric
from fairlib.evaluation.rows import Rows
from fairlib.folds import (
    Design,
    Folds,
    Split,
    group_folds,
    label_codes,
    shuffled_folds,
    stratified_folds,
)


def freeze(folds: Any, rows: Rows, classify: bool) -> Folds:
    """The outer splits for `rows`, drawn once."""
    stratify = classify and has_classes(rows)
    groups = None if rows.groups is None else label_codes(rows.groups, "groups")
    if folds is None:
        if groups is not None:
            return group_folds(groups, k=min(5, max(2, int(groups.max()) + 1)))
        return stratified_folds(rows.y) if stratify else shuffled_folds(len(rows))
    if isinstance(folds, Folds):
        if folds.n_rows != len(rows):
            raise ValueError(f"The folds are for {folds.n_rows} rows, but X has {len(rows)}.")
        _require_whole_groups(folds.splits, rows)
        return folds if groups is None else replace(folds, groups=groups)
    splits = draw(folds, rows, classify)
    _require_sound(splits)
    design, k = _read_design(splits, len(rows))
    stratified = (
        stratify
        and design != "forward blocks"
        and (isinstance(folds, StratifiedGroupKFold) or _same_class_mix(splits, rows))
    )
    return Folds(splits, len(rows), design, k, stratified, groups)


def draw(cv: Any, rows: Rows, classify: bool) -> tuple[Split, ...]:
    """The splits that scikit-learn makes of `cv`, except that groups are never divided."""
    if rows.groups is not None:
        if cv is None or isinstance(cv, Integral):
            by_group = StratifiedGroupKFold if classify and has_classes(rows) else GroupKFold
            cv = by_group(5 if cv is None else cv)
        elif _ignores_groups(cv):
            raise ValueError(
                f"{type(cv).__name__} ignores groups, so one group could be both trained and "
                "tested on. Use GroupKFold, StratifiedGroupKFold or a number of folds."
            )
    pairs = check_cv(cv, rows.y, classifier=classify).split(rows.X, rows.y, rows.groups)
    splits = tuple((_positions(a, len(rows)), _positions(b, len(rows))) for a, b in pairs)
    if not splits:
        raise ValueError("There are no splits. A generator of splits can be used only once.")
    _require_whole_groups(splits, rows)
    return splits


def has_classes(rows: Rows) -> bool:
    return rows.y is not None and type_of_target(rows.y, "y") in ("binary", "multiclass")


def require_scorable(metric: Metric | None, splits: tuple[Split, ...], rows: Rows) -> None:
    """Refuse splits in which a test set lacks a class that the metric needs."""
    if metric is None or not metric.needs_every_class or not has_classes(rows):
        return
    classes = label_codes(rows.y, "y")
    counts = _class_counts(splits, classes)
    if counts.all():
        return
    totals = np.bincount(classes)
    rarest = min(np.flatnonzero(~counts.all(axis=0)), key=lambda label: totals[label])
    label = np.ravel(rows.y).tolist()[np.argmax(classes == rarest)]
    total = totals[rarest]
    remedy = f"stratified folds with k={total} at most" if total > 1 else "more rows of it"
    raise ValueError(
        f"{metric.name} needs every class in every test fold, but split "
        f"{counts[:, rarest].argmin()} has no row of class {label!r}. That class has {total} "
        f"{'rows' if total > 1 else 'row'}: use {remedy}, or another metric."
    )


def _ignores_groups(cv: Any) -> bool:
    # Other people's splitters and fixed lists are judged by their splits alone.
    return (
        type(cv).__module__.startswith("sklearn.")
        and not isinstance(cv, PredefinedSplit)
        and not cv.get_metadata_routing().consumes("split", ["groups"])
    )


def _positions(index: Any, n_rows: int) -> NDArray[np.intp]:
    index = np.asarray(index)
    if index.ndim != 1 or not index.size or (index.dtype == bool and not index.any()):
        raise ValueError("Each split needs a non-empty list of training rows and of test rows.")
    try:
        return np.arange(n_rows)[index]
    except IndexError as error:
        raise ValueError(
            f"Splits must hold row positions from 0 to {n_rows - 1}, not labels: {error}."
        ) from None


def _require_whole_groups(splits: tuple[Split, ...], rows: Rows) -> None:
    if rows.groups is None:
        return
    codes = label_codes(rows.groups, "groups")
    for number, (train, test) in enumerate(splits):
        divided = test[np.isin(codes[test], codes[train])]
        if divided.size:
            raise ValueError(
                f"Split {number} has rows of group {rows.groups[divided[0]]} in both training "
                "and test. Split by group, with group_folds or GroupKFold."
            )


def _require_sound(splits: tuple[Split, ...]) -> None:
    for number, (train, test) in enumerate(splits):
        if (shared := np.isin(test, train)).any():
            raise ValueError(
                f"Training and test rows overlap in split {number}: "
                f"row {test[shared.argmax()]} is in both."
            )
    copies = Counter(hash((np.sort(a).tobytes(), np.sort(b).tobytes())) for a, b in splits)
    # A few chance repeats among random splits of a tiny table are harmless.
    if len(set(copies.values())) == 1 and len(copies) < len(splits):
        raise ValueError(
            f"The same splits are listed {len(splits) // len(copies)} times, which adds no "
            "evidence. Shuffle the rows anew for each repeat."
        )


def _read_design(splits: tuple[Split, ...], n_rows: int) -> tuple[Design, int]:
    if _runs_forward(splits, n_rows):
        return "forward blocks", len(splits)
    used = np.sort(np.concatenate(splits[0]))
    k = int(np.searchsorted(np.cumsum([len(test) for _, test in splits]), len(used))) + 1
    repeats = [[test for _, test in splits[at : at + k]] for at in range(0, len(splits), k)]
    covers = (np.array_equal(np.sort(np.concatenate(p)), used) for p in (*repeats, *splits))
    if len(splits) % k == 0 and all(covers):
        return "k-fold", k
    return "random splits", len(splits)


def _runs_forward(splits: tuple[Split, ...], n_rows: int) -> bool:
    if all(train.max() < test.min() for train, test in splits):
        tested = np.concatenate([test for _, test in splits])
        return len(np.unique(tested)) == len(tested)
    # The table need not be sorted by time: then each split trains on earlier test rows only.
    tested_in = np.full(n_rows, -1)
    for number, (_, test) in enumerate(splits):
        if tested_in[test].max() >= 0:
            return False
        tested_in[test] = number
    latest = np.array([tested_in[train].max() for train, _ in splits])
    return bool(latest.max() >= 0 and np.all(latest < np.arange(len(splits))))


def _class_counts(splits: tuple[Split, ...], classes: NDArray) -> NDArray:
    n_classes = classes.max() + 1
    return np.array([np.bincount(classes[test], minlength=n_classes) for _, test in splits])


def _same_class_mix(splits: tuple[Split, ...], rows: Rows) -> bool:
    counts = _class_counts(splits, label_codes(rows.y, "y"))
    several = len(splits) > 1 and counts.sum(axis=1).max() > 1  # leave-one-out has no mix
    return bool(several and np.ptp(counts, axis=0).max() <= 1)
