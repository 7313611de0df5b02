"""What a design adds to the error of its scores: overlapping splits, and fixed class shares."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from fairlib.columns import label_codes
from fairlib.evaluation.models.fitting import fit
from fairlib.evaluation.uncertainty.held_out import HeldOut
from fairlib.evaluation.uncertainty.predicted_rows import PredictedRows
from fairlib.folds import Folds, Split
from fairlib.stats import class_share_variance
from fairlib.stats.inputs import ONE_TEST_SET, Floats

LONG_BLOCK = 50
_NUDGE = 1e-3
_COPIES = 4
_known_effects: WeakKeyDictionary[HeldOut, Floats] = WeakKeyDictionary()


def overlap_ratio(folds: Folds) -> float:
    """Give the q of the corrected error (0 for forward blocks), or refuse the design."""
    if len(folds) < 2:
        raise ValueError(
            "One split cannot show how much a procedure's score varies. To compare procedures, "
            f"leave out folds=. {ONE_TEST_SET}"
        )
    tested = np.concatenate([test for _, test in folds])
    if folds.design == "forward blocks":
        if len(folds) > 10 and len(tested) < LONG_BLOCK * len(folds):
            raise ValueError(
                f"Neighbours among {len(folds)} short forward blocks are too alike for a t-test: "
                f"use at most 10 blocks, or blocks of at least {LONG_BLOCK} rows."
            )
        return 0.0
    ratio = folds.test_train_ratio
    if folds.design == "random splits":
        times = np.bincount(tested)
        shared = times @ (times - 1) / (len(tested) * (len(folds) - 1))
        by_chance = ratio / (1 + ratio)
        if shared > (1 + by_chance) / 2 or all(a.max() < b.min() for a, b in folds):
            raise ValueError(
                "These splits test the same rows again and again, which no test here allows for: "
                "use k-fold, random splits, or forward blocks that do not overlap."
            )
    return ratio


def hidden_variance(held_out: HeldOut, against: HeldOut | None = None) -> float:
    """Give the variance that stratifying hides, in one model's score or in a gap."""
    effects = class_effects(held_out)
    if effects is None:
        return 0.0
    if against is not None and (others := class_effects(against)) is not None:
        effects = effects - others
    if not np.isfinite(effects).all():
        raise ValueError(
            f"How {held_out.metric.name} depends on the class shares cannot be measured, and "
            "stratified folds hide that part of its error: evaluate on shuffled_folds."
        )
    classes = label_codes(held_out.rows.y, "y")
    variance = class_share_variance(effects, np.bincount(classes))
    if held_out.folds.groups is None:
        return variance
    # Whole groups enter a sample, so its class shares vary more than those of single rows.
    by_row = effects[classes] - effects[classes].mean()
    by_group = np.bincount(held_out.folds.groups, by_row) / len(classes)
    return max(variance, float(by_group @ by_group))


def class_effects(held_out: HeldOut) -> Floats | None:
    """How the score follows each class's share: its a_c, up to a constant (the delta method).

    It is None unless the folds fix those shares.
    """
    if held_out.model is None or not held_out.folds.stratified or held_out.rows.y is None:
        return held_out.saved_class_effects
    if held_out not in _known_effects:
        classes = label_codes(held_out.rows.y, "y")
        try:
            slopes = _slopes_by_weighting(held_out, classes)
        except ValueError:
            slopes = _slopes_by_copying(held_out, classes)
        _known_effects[held_out] = slopes.mean(axis=0) * len(classes) / np.bincount(classes)
    return _known_effects[held_out]


def _slopes_by_weighting(held_out: HeldOut, classes: NDArray) -> Floats:
    """Per test set and class, the change in score per relative change in the class's weight."""
    slopes = np.zeros((len(held_out.test_sets), classes.max() + 1))
    for number, rows in enumerate(held_out.test_sets):
        labels = classes[rows.positions]
        if held_out.linearised:
            influences = held_out.linearised[number].influences
            slopes[number] = np.bincount(labels, influences, slopes.shape[1])
            continue
        for label in np.unique(labels):
            nudge = _NUDGE * (labels == label)
            up, down = (rows.reweighted(rows.weights * (1 + d)) for d in (nudge, -nudge))
            slopes[number, label] = (up - down) / (2 * _NUDGE)
    if not slopes.any() and held_out.metric.bounds == (-np.inf, np.inf):
        raise ValueError("An unknown scorer may accept weights and ignore them.")
    return slopes


def _slopes_by_copying(held_out: HeldOut, classes: NDArray) -> Floats:
    """The same for a scorer that takes no weights, by repeating the test rows of each class."""
    slopes = []
    for test, score in _scorers_of_subsets(held_out):
        once, labels = np.arange(len(test)), np.unique(classes[test])
        copies = np.tile(once, _COPIES)
        plain, copied = score(once), score(copies)
        tilted = [score(np.append(copies, once[classes[test] == label])) for label in labels]
        # A total, such as a cost, grows with the copies; a mean does not.
        is_total = bool(np.isclose(copied, _COPIES * plain) and (plain or np.any(tilted)))
        rises = np.subtract(tilted, copied) * (1 if is_total else _COPIES + 0.5)
        slopes.append(np.bincount(labels, rises, classes.max() + 1))
    return np.array(slopes)


def _scorers_of_subsets(held_out: HeldOut) -> Iterator[tuple[NDArray, Callable[[NDArray], float]]]:
    """Yield a few test sets, each with a function that scores the rows at given places in it."""
    model, rows, folds = held_out.model, held_out.rows, held_out.folds
    # A whole repeat tests every row once; of random splits, a few are enough.
    count = folds.k if folds.design == "k-fold" else 5
    if held_out.metric.from_predictions:
        for predicted in held_out.test_sets[:count]:
            yield predicted.positions, partial(_kept_score_at, predicted)
        return
    for train, test in folds[:count]:
        # This scorer must be shown the model itself, and fitted models are not kept.
        fitted = fit(model, rows.split(model, train, test)[0])
        yield test, partial(_score_at, held_out, fitted, (train, test))


def _kept_score_at(predicted: PredictedRows, places: NDArray) -> float:
    return predicted.take(places).score


def _score_at(held_out: HeldOut, fitted: Any, split: Split, places: NDArray) -> float:
    _, test = held_out.rows.split(held_out.model, split[0], split[1][places])
    return held_out.metric.score_model(fitted, test)[0]
