"""A scorer, with what it takes to show its numbers and to compute them quickly."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics
from sklearn.metrics import get_scorer, get_scorer_names

from fairlib.evaluation._fast.direct_scores import direct_score
from fairlib.evaluation.prediction import Prediction, formula_of, method_asked
from fairlib.evaluation.rows import Rows

_MADE_SCORER = type(get_scorer("accuracy"))
_SPELLING = {"roc auc": "ROC AUC", "r2": "R²", "d2": "D²", "f1": "F1", "brier": "Brier"}
# Natural ranges of scikit-learn's metrics, by a pattern in the function's name. First match wins.
_RANGES = {
    "^d2_|^r2_|explained_variance|adjusted_mutual": (-inf, 1.0),
    "matthews|kappa|adjusted_rand|adjusted=True": (-1.0, 1.0),
    "normalize=False": (0.0, inf),
    "accuracy|precision|recall|^f1_|^fbeta|jaccard|roc_auc|zero_one|hamming": (0.0, 1.0),
    "^rand_|completeness|homogeneity|v_measure|fowlkes|normalized_mutual": (0.0, 1.0),
    "_error|_loss|_deviance|likelihood_ratio|^mutual_info": (0.0, inf),
}


@dataclass(frozen=True)
class Metric:
    """How models are scored. Scores keep scikit-learn's sign: more is always better.

    Attributes
    ----------
    name : str
        In natural words, such as "mean squared error".
    lower_is_better : bool
        Whether the natural value is the score with its sign turned.
    bounds : (float, float)
        The range of the score, in scikit-learn's sign.

    Examples
    --------
    >>> metric = Metric.of("neg_mean_squared_error")
    >>> metric.name, metric.natural(-3420.0)
    ('mean squared error', 3420.0)
    """

    name: str
    lower_is_better: bool
    bounds: tuple[float, float]
    scorer: Callable = field(repr=False, compare=False)
    formula: str = field(repr=False)  # tells metrics apart, options included

    @classmethod
    def of(cls, scoring: Any) -> "Metric":
        """The metric for a scorer's name, a `make_scorer` result or a function of (model, X, y)."""
        scorer = _scorer(scoring)
        if type(scorer) is not _MADE_SCORER:
            name = getattr(scorer, "__name__", "score").replace("<lambda>", "score")
            return cls(_words(name), False, (-inf, inf), scorer, repr(scorer))
        formula = formula_of(scorer)
        function = re.split(r"[,()]", formula)[0].replace("<lambda>", "score")
        lower = "greater_is_better=False" in formula
        known = isinstance(scoring, str) or hasattr(metrics, function)
        low, high = next(
            (span for pattern, span in _RANGES.items() if known and re.search(pattern, formula)),
            (-inf, inf),
        )
        name = scoring if isinstance(scoring, str) else function.removesuffix("_score")
        return cls(
            _words(name), lower, (-high, 0.0 - low) if lower else (low, high), scorer, formula
        )

    @classmethod
    def own(cls, owner: type) -> "Metric":
        """Whatever the `score` method of that class computes."""
        name = f"{owner.__name__}.score"
        return cls(name, False, (-inf, inf), _own_score, name)

    def natural(self, score: Any) -> Any:
        """A score, or an array of them, in the units that people quote."""
        return 0.0 - score if self.lower_is_better else score

    @property
    def from_predictions(self) -> bool:
        """Whether the score depends on the model through one prediction only."""
        return type(self.scorer) is _MADE_SCORER

    @property
    def inspects_model(self) -> bool:
        """Whether the scorer is a free function, which must be shown the caller's very model."""
        return not self.from_predictions and self.scorer is not _own_score

    @property
    def needs_every_class(self) -> bool:
        pattern = r"(roc_auc_score|(d2_)?log_loss(_score)?|top_k_accuracy_score),"
        return bool(re.match(pattern, self.formula)) and "labels=" not in self.formula

    def method(self, model: Any) -> str:
        """The name of the prediction method that the scorer calls on `model`."""
        if "response_method='predict'" in self.formula:
            return "predict"
        return method_asked(self.scorer, model)

    def score_model(self, model: Any, test: Rows) -> tuple[float, Prediction | None]:
        """A fitted model's score, and the prediction behind it if there is just one."""
        if not self.from_predictions:
            return self._call(model, test.X, test.y, test.weights), None
        prediction = Prediction.of(model, self.method(model), test.X)
        return self.score(prediction, test.y, test.weights), prediction

    def score(self, prediction: Prediction, y: Any, weights: NDArray | None) -> float:
        if weights is None and np.isfinite(score := direct_score(self.formula, prediction, y)):
            return score
        return self._call(prediction, None, y, weights)

    def _call(self, model: Any, X: Any, y: Any, weights: NDArray | None) -> float:
        data = (X,) if y is None else (X, y)
        try:
            options = {} if weights is None else {"sample_weight": weights}
            score = self.scorer(model, *data, **options)
        except TypeError as error:
            if weights is None or "sample_weight" not in str(error):
                raise
            raise ValueError(f"The scorer for {self.name} takes no sample_weight.") from error
        if np.size(score) != 1 or isinstance(score, dict):
            raise ValueError(f"A scorer must return one number, not {score!r}.")
        return float(np.asarray(score).item())


def _scorer(scoring: Any) -> Callable:
    if isinstance(scoring, str) and scoring not in get_scorer_names():
        close = get_close_matches(scoring, get_scorer_names(), n=1)
        advice = f"Did you mean {close[0]!r}?" if close else "See sklearn's get_scorer_names()."
        raise ValueError(f"There is no scorer named {scoring!r}. {advice}")
    if not (isinstance(scoring, str) or callable(scoring)):
        raise TypeError(f"scoring must be one scorer or its name, not {scoring!r}.")
    if inspect.isfunction(scoring) and scoring.__module__.startswith("sklearn.metrics."):
        raise TypeError(f"{scoring.__name__} is a metric, not a scorer: wrap it in make_scorer.")
    return get_scorer(scoring)


def _words(name: str) -> str:
    words = name.removeprefix("neg_").replace("_", " ").strip()
    for plain, spelt in _SPELLING.items():
        words = re.sub(rf"\b{plain}\b", spelt, words)
    return words


def _own_score(model: Any, *data: Any, **options: Any) -> float:
    return model.score(*data, **options)
