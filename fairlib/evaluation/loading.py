"""From a saved file back to Scores of the kind that wrote it."""

from os import PathLike

from fairlib.evaluation.elsewhere.item_scores import ItemScores
from fairlib.evaluation.elsewhere.split_scores import SplitScores
from fairlib.evaluation.fold_scores import FoldScores
from fairlib.evaluation.scores import Scores, joined
from fairlib.evaluation.scores_file import blamed_on_damage, read_record

_KINDS: tuple[type[Scores], ...] = FoldScores, ItemScores, SplitScores


def load_scores(path: str | PathLike[str]) -> Scores:
    """Read what ``scores.save(path)`` wrote. No code is imported or run on the file's behalf.

    The scores give the same tables, intervals, reports and plots, without the models, their
    metrics' functions or X. So they cannot `refit` or `rescore`.

    Raises
    ------
    ValueError
        If the file is damaged, is something else, or is in a newer format.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from fairlib import evaluate_predictions
    >>> with TemporaryDirectory() as folder:
    ...     evaluate_predictions({"a": [1, 1, 1, 0]}, [1, 0, 1, 0]).save(f"{folder}/study.fair")
    ...     load_scores(f"{folder}/study.fair").mean("a")
    0.75
    """
    record = read_record(path)
    with blamed_on_damage(path):
        kind = {kind.saved_as: kind for kind in _KINDS}[record["kind"]]
        by_metric = {name: kind.from_record(one) for name, one in record["metrics"].items()}
        return joined(by_metric).on(record["shown"])
