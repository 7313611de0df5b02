"""Read a long table of scores: one row for each model and item, or for each model and split."""

import re
from collections.abc import Hashable, Sequence
from math import inf

import numpy as np
import pandas as pd

from fairlib.evaluation.elsewhere.item_scores import ItemScores
from fairlib.evaluation.elsewhere.items import Items
from fairlib.evaluation.elsewhere.long_table import Labels, LongTable
from fairlib.evaluation.elsewhere.prediction_inputs import checked_weights
from fairlib.evaluation.elsewhere.split_scores import SplitScores
from fairlib.evaluation.scores import ByName, Scores
from fairlib.evaluation.scoring.metric import Metric
from fairlib.stats.influence import of_mean
from fairlib.stats.inputs import Floats, size_ratio

Columns = Hashable | Sequence[Hashable]

_LOSS = re.compile(
    r"loss|error|wrong|deviance|perplexity|entropy|brier|latency|cost"
    r"|(?<![a-z])(err|r?mse|rmsle|s?mape|mae|mmce|[wc]er|nll|ppl)(?![a-z])"
)


def read_scores(
    frame: pd.DataFrame,
    *,
    model: Hashable,
    score: Hashable,
    item: Columns | None = None,
    group: Hashable | None = None,
    run: Columns | None = None,
    weight: Hashable | None = None,
    split: Columns | None = None,
    k: int | None = None,
    n_train: float | None = None,
    n_test: float | None = None,
    lower_is_better: bool | None = None,
) -> Scores:
    """Take scores that were made elsewhere, from a long data frame and the names of its columns.

    Give `item` for one test set, or `split` for cross-validation. Rows may be in any order, and
    none is ever dropped: every model needs a score for every item or split.

    Parameters
    ----------
    model, score : column
        A score is a number, a boolean, or text such as "0.5" or "True".
    item : column or list of columns
        Several rows for one model, run and item are samples of one answer, and are averaged.
    group, run, weight : column, optional
        An item's cluster, such as its passage; the training run; how much an item counts.
    split : column or list of columns
        For repeated k-fold, the repeat and then the fold.
    k, n_train, n_test : optional
        With `split`: the folds of one repeat, or else the sizes of random splits.
    lower_is_better : bool, optional
        It must be given if the score's name suggests a loss.

    Examples
    --------
    >>> frame = pd.DataFrame({"model": [*"aaabbb"], "id": [*"xyzzyx"], "ok": [1, 0, 0, 1, 1, 1]})
    >>> round(read_scores(frame, model="model", score="ok", item="id").gap("a", "b").gap, 3)
    0.667
    """
    if (item is None) == (split is None):
        raise TypeError("Give either item=, for one test set, or split=, for cross-validation.")
    wrong = {"group": group, "run": run, "weight": weight}
    if split is None:
        wrong = {"k": k, "n_train": n_train, "n_test": n_test}
    if given := [name for name, value in wrong.items() if value is not None]:
        raise TypeError(f"{given[0]}= does not go with {'item' if split is None else 'split'}=.")
    if isinstance(group, list | tuple) and len(group) > 1:
        raise TypeError(
            "group= takes one column, as combinations would make the clusters smaller than any of "
            "them. If one lies within the other, name the larger. If they cross, as passages and "
            "templates do, try each and report the wider interval."
        )
    table = LongTable(frame)
    models = table.labels(model, "model", sort=False)
    units = table.labels(split, "split") if item is None else table.labels(item, "item")
    values = table.numbers(score, models, units)
    metric = _metric(str(score), values, lower_is_better)
    values = metric.natural(values)
    if item is None:
        return _by_split(metric, values, models, units, k, size_ratio(k, n_train, n_test))
    weights, clusters = np.ones(len(units)), None
    if weight is not None:
        weights = checked_weights(units.shared(table.numbers(weight, models, units), weight))
    if group is not None:
        groups = table.labels(group, "cluster")
        clusters = units.shared(groups.codes, group)
        if len(groups) == 1:
            raise ValueError(
                f"All items are in {groups.name(0)}, and one cluster cannot show how much clusters "
                "differ. Test on more, or leave out group= for a verdict about this one."
            )
    runs = None if run is None else table.labels(run, "run", may_be_empty=True)
    return _by_item(metric, values, models, units, runs, Items(weights, clusters))


def _metric(name: str, values: Floats, lower_is_better: bool | None) -> Metric:
    if lower_is_better is None and _LOSS.search(name.lower()) and values.max() > 0:
        raise ValueError(
            f"{name!r} sounds like a loss. Say lower_is_better=True if it is, and False if not."
        )
    low, high = (0.0, 1.0) if ((values == 0) | (values == 1)).all() else (-inf, inf)
    if lower_is_better:
        low, high = -high, 0.0 if values.min() >= 0 else inf
    return Metric.named(name, bool(lower_is_better), (low, high))


def _by_item(
    metric: Metric, values: Floats, models: Labels, ids: Labels, runs: Labels | None, items: Items
) -> ItemScores:
    counts_hits = bool(np.isfinite(metric.bounds).all())
    measured, samples = ByName(), 1
    for model, rows in models.rows_of_each(np.arange(len(values))):
        linearised = []
        for run, of_run in runs.rows_of_each(rows) if runs else [(None, rows)]:
            what = f"Model {models.values[model]!r}"
            what += f", {runs.name(run)}," if runs and run is not None else ""
            counts = ids.counts(of_run, what)
            means = np.bincount(ids.codes[of_run], values[of_run]) / counts
            linearised.append(of_mean(means, items.weights))
            samples = max(samples, counts.max())
        hits = means == metric.bounds[1] if counts_hits and counts.max() == 1 else None
        measured[models.values[model]] = items.measured(linearised, hits)
    exact = all(model.hits is not None for model in measured.values())
    test = "McNemar's exact test" if exact else "paired t-test over items"
    averaged = (f"Up to {samples} samples of an answer were averaged.",) * int(samples > 1)
    return ItemScores(metric, items, measured, float(counts_hits), test, defaults=averaged)


def _by_split(
    metric: Metric, values: Floats, models: Labels, splits: Labels, k: int | None, ratio: float
) -> SplitScores:
    scores = ByName()
    for model, rows in models.rows_of_each(np.arange(len(values))):
        what = f"Model {models.values[model]!r}"
        if (counts := splits.counts(rows, what)).max() > 1:
            raise ValueError(
                f"{what} has {counts.max()} scores for {splits.name(counts.argmax())}. If the "
                'folds were repeated, name both columns, as in split=["repeat", "fold"].'
            )
        scores[models.values[model]] = np.bincount(splits.codes[rows], values[rows])
    if len(splits) < 2:
        raise ValueError("One split is one test set: pass its items' scores, with item=.")
    repeats = [split[:-1] for split in splits.values if isinstance(split, tuple)]
    sizes = set(pd.Series(repeats, dtype=object).value_counts())
    if k and (len(splits) % k or sizes - {k}):
        raise ValueError(
            f"These {len(splits)} splits are not whole repeats of k={k} folds. Check k, look for "
            'a missing fold, and name the repeat first, as in split=["repeat", "fold"].'
        )
    return SplitScores(metric, scores, ratio, k, in_repeats=bool(k and sizes and len(splits) > k))
