"""RBF SVC: one distance matrix serves every gamma, and one kernel matrix every C."""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.svm import SVC
from sklearn.utils import check_array

from fairlib.evaluation._fast.shortcuts.shortcut import (
    Answers,
    Shortcut,
    is_dense,
    is_positive,
    tally,
)
from fairlib.evaluation.rows import Rows
from fairlib.evaluation.scoring.prediction import Prediction

MAX_PAIRS = 5_000_000  # distances and kernel values for so many pairs of rows take 80 MB
PAIRS_PER_FIT = 250_000  # computing this many kernel values costs about as much as an easy fit


def accepts(model: Any) -> bool:
    return (
        model.kernel == "rbf"
        and is_positive(model.C)
        and (model.gamma in ("scale", "auto") or is_positive(model.gamma))
        and getattr(model, "probability", False) in (False, "deprecated")
        and not model.break_ties
    )


def predict(models: list[Any], train: Rows, X_test: Any, method: str) -> Answers:
    if not is_dense(train.X) or train.weights is not None:
        return
    if len(train) * (len(train) + len(X_test)) > min(MAX_PAIRS, PAIRS_PER_FIT * len(models)):
        return
    X, X_test = (check_array(table, dtype=np.float64, order="C") for table in (train.X, X_test))
    # libsvm's own arithmetic, a dot product per pair, so that its solver takes the same steps.
    norms = np.vecdot(X, X)
    kernel = np.vecdot(X[:, None], X[None])
    kernel *= 2
    distances = np.add.outer(norms, norms)
    distances -= kernel
    test_distances = cdist(X_test, X, "sqeuclidean")

    gammas = np.array([_gamma(model, X) for model in models])
    validated = False
    for gamma in np.unique(gammas):
        _rbf(distances, gamma, out=kernel)
        test_kernel = _rbf(test_distances, gamma, out=np.empty_like(test_distances))
        for position in np.flatnonzero(gammas == gamma):
            model = copy(models[position])
            model.kernel = "precomputed"
            with config_context(assume_finite=True, skip_parameter_validation=validated):
                values = _answer(model.fit(kernel, train.y), test_kernel, method)
            validated = True
            if values is not None:
                yield int(position), Prediction(method, values, model.classes_)


def _gamma(model: Any, X: NDArray) -> float:
    if model.gamma == "scale":
        variance = X.var()
        return 1 / (X.shape[1] * variance) if variance else 1.0
    return 1 / X.shape[1] if model.gamma == "auto" else float(model.gamma)


def _rbf(distances: NDArray, gamma: float, out: NDArray) -> NDArray:
    return np.exp(np.multiply(distances, -gamma, out=out), out=out)


def _answer(model: Any, test_kernel: NDArray, method: str) -> NDArray | None:
    """The prediction, unless rounding could change a label or the order of two rows."""
    rounding = 1e-12 * (np.abs(model.dual_coef_).sum() + np.abs(model.intercept_).max())
    if len(model.classes_) > 2:
        return _one_against_one(model, test_kernel, rounding) if method == "predict" else None
    margins = test_kernel[:, model.support_] @ model.dual_coef_[0] + model.intercept_[0]
    if np.abs(margins).min() <= rounding:
        return None
    if method == "predict":
        return model.classes_[(margins > 0).astype(int)]
    return margins if np.all(np.diff(np.sort(margins)) > rounding) else None


def _one_against_one(model: Any, test_kernel: NDArray, rounding: float) -> NDArray | None:
    """Each pair of classes casts a vote, and the first class with the most is predicted."""
    model.decision_function_shape = "ovo"
    margins = model.decision_function(test_kernel)
    if np.abs(margins).min() <= rounding:
        return None
    winners = np.where(margins > 0, *np.triu_indices(len(model.classes_), 1))
    return model.classes_[tally(winners, len(model.classes_)).argmax(axis=1)]


SHORTCUT = Shortcut((SVC,), ("C", "gamma"), accepts, predict)
