"""What a scorer asked of a model, kept so that it can be scored again without the model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn.base import is_classifier
from sklearn.utils import Tags, TargetTags

METHODS = ("predict", "predict_proba", "predict_log_proba", "decision_function")


@dataclass(frozen=True, eq=False)
class Prediction:
    """Stands in for a fitted model: it has one method, which returns the kept values."""

    method: str
    values: Any
    classes_: Any = None

    @classmethod
    def of(cls, model: Any, method: str, X: Any) -> "Prediction":
        classes = model.classes_ if is_classifier(model) else None
        return cls(method, getattr(model, method)(X), classes)

    def __getattr__(self, name: str) -> Callable:
        if name not in METHODS or name != self.method:
            raise AttributeError(name)
        return _named(name, lambda X: self.values)

    def __sklearn_tags__(self) -> Tags:
        kind = "regressor" if self.classes_ is None else "classifier"
        return Tags(estimator_type=kind, target_tags=TargetTags(required=True))


def formula_of(scorer: Callable) -> str:
    """A made scorer's function, sign and options, of which its repr is the only public account."""
    return repr(scorer).removeprefix("make_scorer(")


def method_asked(scorer: Callable, model: Any) -> str:
    """The method that a scorer from `make_scorer` would call on `model`."""
    try:
        scorer(_Probe(model), None, None)
    except _Asked as asked:
        return asked.args[0]
    except AttributeError as error:
        raise AttributeError(str(error).replace("_Probe", type(model).__name__)) from None
    raise TypeError(f"{scorer} asks the model for no prediction")


class _Asked(Exception):
    pass


class _Probe:
    """Offers the methods of a model, and stops the scorer at the first that it calls."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def __getattr__(self, name: str) -> Callable:
        def stop(X: Any) -> None:
            raise _Asked(name)

        getattr(self.model, name)
        return _named(name, stop)

    def __sklearn_tags__(self) -> Tags:
        # As a regressor it needs no classes, so the model may still be unfitted.
        return Tags(estimator_type="regressor", target_tags=TargetTags(required=True))


def _named(name: str, function: Callable) -> Callable:
    function.__name__ = name  # scorers tell probabilities from labels by the method's name
    return function
