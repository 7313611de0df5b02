"""k-NN: one query for the largest k holds the neighbours for every smaller k."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from fairlib.evaluation.prediction import Prediction
from fairlib.evaluation.rows import Rows
from fairlib.evaluation.shortcuts.interface import Answers, Shortcut, doubles, is_count, is_dense


def accepts(model: Any) -> bool:
    return (
        is_count(model.n_neighbors)
        and model.weights in ("uniform", "distance")
        and model.metric in ("minkowski", "euclidean", "manhattan", "chebyshev")
        and model.metric_params is None
    )


def predict(models: list[Any], train: Rows, X_test: Any, method: str) -> Answers:
    y = np.asarray(train.y)
    if not is_dense(train.X) or y.ndim != 1 or train.weights is not None:
        return
    widest = clone(models[0])
    # One neighbour more than needed shows whether the last place is tied.
    widest.n_neighbors = min(max(model.n_neighbors for model in models) + 1, len(y))
    distances, neighbours = widest.fit(train.X, train.y).kneighbors(X_test)
    clear_after = _clear_gaps(distances, train.X, X_test)
    classes = getattr(widest, "classes_", None)
    targets = (y if classes is None else np.searchsorted(classes, y))[neighbours]
    # From half the rows on, scikit-learn changes algorithm, and distances change in the last bit.
    can_weigh = widest.n_neighbors < len(y) // 2 and distances.all()

    for position, model in enumerate(models):
        k, weighted = model.n_neighbors, model.weights == "distance"
        if k >= len(y) or (weighted and not can_weigh):
            continue
        # Counting votes needs only the right set of neighbours; a sum of floats needs their order.
        first_gap = 0 if weighted or classes is None else k - 1
        if not clear_after[first_gap:k].all():
            continue
        weights = 1 / distances[:, :k] if weighted else None
        if classes is None:
            values = _average(targets[:, :k], weights)
        else:
            values = _vote(targets[:, :k], weights, classes, method)
        if values is not None:
            yield position, Prediction(method, values, classes)


def _clear_gaps(distances: NDArray, X_train: Any, X_test: Any) -> NDArray[np.bool_]:
    """For each rank, whether the next neighbour is farther beyond rounding, for all test rows."""
    squares = distances**2
    largest_norm = max(np.vecdot(X, X).max() for X in map(doubles, (X_train, X_test)))
    single = np.asarray(X_train[:1]).dtype in (np.float32, np.float16)
    rounding = 8 * (np.shape(X_test)[1] + 4) * np.finfo(np.float32 if single else float).eps
    return np.all(np.diff(squares) > rounding * (largest_norm + squares[:, 1:]), axis=0)


def _average(targets: NDArray, weights: NDArray | None) -> NDArray:
    if weights is None:
        return np.ascontiguousarray(targets).mean(axis=1)
    return ((targets * weights).sum(axis=1) / weights.sum(axis=1)).astype(float)


def _vote(labels: NDArray, weights: NDArray | None, classes: NDArray, method: str) -> Any:
    n_rows, n_classes = len(labels), len(classes)
    cells = (labels + n_classes * np.arange(n_rows)[:, None]).ravel()
    votes = np.bincount(cells, None if weights is None else weights.ravel(), n_rows * n_classes)
    votes = votes.reshape(n_rows, n_classes)
    if method == "predict_proba":
        return votes / votes.sum(axis=1, keepdims=True)
    if weights is not None:
        leaders = votes >= votes.max(axis=1, keepdims=True) * (1 - 1e-9)
        if leaders.sum() > n_rows:
            return None  # rounding would pick the winner
    return classes[votes.argmax(axis=1)]


SHORTCUT = Shortcut(
    (KNeighborsClassifier, KNeighborsRegressor), ("n_neighbors", "weights"), accepts, predict
)
