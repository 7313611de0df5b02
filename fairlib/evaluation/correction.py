"""What a design adds to the error of its scores: overlapping splits, and fixed class shares."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from fairlib.evaluation.fitting import fit
from fairlib.evaluation.held_out import HeldOut
from fairlib.evaluation.metric import Metric
from fairlib.folds import Folds, label_codes
from fairlib.stats import class_share_variance
from fairlib.stats.inputs import Floats

_NUDGE = 1e-3
_COPIES = 4
_ACCURACY = Metric.of("accuracy").formula
_known_effects: WeakKeyDictionary[HeldOut, Floats] = WeakKeyDictionary()


def overlap_ratio(folds: Folds) -> float:
    """Give the q of the corrected error (0 for forward blocks), or refuse the design."""
    if len(folds) < 2:
        raise ValueError("One split cannot show how much a score varies: use several folds.")
    tested = np.concatenate([test for _, test in folds])
    if folds.design == "forward blocks":
        if len(folds) > 10 and len(tested) < 50 * len(folds):
            raise ValueError(
                f"Neighbours among {len(folds)} short forward blocks are too alike for a t-test: "
                "use at most 10 blocks, or blocks of at least 50 rows."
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
    if not held_out.folds.stratified or held_out.rows.y is None:
        return 0.0
    classes = label_codes(held_out.rows.y, "y")
    counts = np.bincount(classes)
    effects = _class_effects(held_out, classes)
    if against is not None:
        effects = effects - _class_effects(against, classes)
    variance = class_share_variance(effects, counts)
    if held_out.folds.groups is None:
        return variance
    # Whole groups enter a sample, so its class shares vary more than those of single rows.
    by_row = effects[classes] - effects[classes].mean()
    by_group = np.bincount(held_out.folds.groups, by_row) / len(classes)
    return max(variance, float(by_group @ by_group))


def _class_effects(held_out: HeldOut, classes: NDArray) -> Floats:
    """How the score follows each class's share: its a_c, up to a constant (the delta method)."""
    if held_out not in _known_effects:
        try:
            slopes = _slopes_by_weighting(held_out, classes)
        except ValueError:
            slopes = _slopes_by_copying(held_out, classes)
        if not np.isfinite(slopes).all():
            raise ValueError(
                f"How {held_out.metric.name} depends on the class shares cannot be measured, and "
                "stratified folds hide that part of its error: evaluate on shuffled_folds."
            )
        _known_effects[held_out] = slopes.mean(axis=0) * len(classes) / np.bincount(classes)
    return _known_effects[held_out]


def _slopes_by_weighting(held_out: HeldOut, classes: NDArray) -> Floats:
    """Per split and class, the change in score per relative change in the class's weight."""
    slopes = np.zeros((len(held_out.folds), classes.max() + 1))
    y, outcomes, given = np.ravel(held_out.rows.y), held_out.outcomes, held_out.rows.weights
    for split, ((_, test), score) in enumerate(zip(held_out.folds, held_out.scores, strict=True)):
        weights = np.ones(len(test)) if given is None else given[test]
        prediction = outcomes[split].prediction
        if prediction and held_out.metric.formula == _ACCURACY:  # this has an exact, quick answer
            excess = weights * ((np.ravel(prediction.values) == y[test]) - score) / weights.sum()
            slopes[split] = np.bincount(classes[test], excess, minlength=slopes.shape[1])
            continue
        for label in np.unique(classes[test]):
            nudge = _NUDGE * (classes[test] == label)
            up, down = (held_out.rescore(split, weights * (1 + d)) for d in (nudge, -nudge))
            slopes[split, label] = (up - down) / (2 * _NUDGE)
    if not slopes.any() and held_out.metric.bounds == (-np.inf, np.inf):
        raise ValueError("An unknown scorer may accept weights and ignore them.")
    return slopes


def _slopes_by_copying(held_out: HeldOut, classes: NDArray) -> Floats:
    """The same for a scorer that takes no weights: refit a few splits, and repeat test rows."""
    model, rows = held_out.model, held_out.rows
    # A whole repeat tests every row once; of random splits, a few are enough.
    splits = held_out.folds[: held_out.folds.k if held_out.folds.design == "k-fold" else 5]
    slopes = np.zeros((len(splits), classes.max() + 1))
    for slope, (train, test) in zip(slopes, splits, strict=True):
        fitted = fit(model, rows.split(model, train, test)[0])
        labels, copies = np.unique(classes[test]), np.tile(test, _COPIES)
        tests = [test, copies, *(np.append(copies, test[classes[test] == c]) for c in labels)]
        once, copied, *tilted = (
            held_out.metric.score_model(fitted, rows.split(model, train, rows_of)[1])[0]
            for rows_of in tests
        )
        # A total, such as a cost, grows with the copies; a mean does not.
        is_total = bool(np.isclose(copied, _COPIES * once) and (once or np.any(tilted)))
        slope[labels] = np.subtract(tilted, copied) * (1 if is_total else _COPIES + 0.5)
    return slopes
