"""Ridge regression: one product of the table with itself serves every penalty."""

from typing import Any

import numpy as np
from scipy import linalg
from sklearn.linear_model import Ridge
from sklearn.utils import check_array

from fairlib.evaluation._fast.shortcuts.shortcut import Answers, Shortcut, is_dense, is_positive
from fairlib.evaluation.models.fitting import fit
from fairlib.evaluation.rows import Rows
from fairlib.evaluation.scoring.prediction import Prediction


def accepts(model: Any) -> bool:
    return (
        is_positive(model.alpha)
        and model.solver in ("auto", "cholesky")
        and model.fit_intercept is True
        and model.positive is False
    )


def predict(models: list[Any], train: Rows, X_test: Any, method: str) -> Answers:
    if not is_dense(train.X) or train.weights is not None or np.ndim(train.y) != 1:
        return
    if len(train) < np.shape(train.X)[1]:
        return
    # One real fit checks the input, and shows whether the sums below round as scikit-learn's do.
    expected = fit(models[0], train.copy()).predict(X_test)
    yield 0, Prediction(method, expected)
    if expected.dtype != np.float64:
        return
    X, X_test = (check_array(table, dtype=np.float64) for table in (train.X, X_test))
    y = np.asarray(train.y, dtype=np.float64)
    centre, level = X.mean(axis=0), y.mean()
    X = X - centre
    gram, moments = X.T @ X, X.T @ (y - level)[:, None]
    for position, model in enumerate(models):
        penalised = gram + model.alpha * np.eye(len(gram))
        slopes = linalg.solve(penalised, moments, assume_a="pos").ravel()
        values = X_test @ slopes + (level - centre @ slopes)
        if position:
            yield position, Prediction(method, values)
        elif not np.array_equal(values, expected):
            return


SHORTCUT = Shortcut((Ridge,), ("alpha",), accepts, predict)
