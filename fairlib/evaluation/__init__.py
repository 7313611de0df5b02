"""Score every model on the same splits: models x folds -> Scores."""

from fairlib.evaluation.evaluate import evaluate
from fairlib.evaluation.metric import Metric
from fairlib.evaluation.scores import Scores

__all__ = ["Metric", "Scores", "evaluate"]
