"""From scores on shared folds to verdicts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING

import pandas as pd

from fairlib.evaluation.correction import hidden_variance, overlap_ratio
from fairlib.evaluation.scores import Scores
from fairlib.report import comparison_sheet, row_sheet, write_report
from fairlib.stats import Difference, holm
from fairlib.stats.corrected_t import paired_difference
from fairlib.stats.display import Displayed, Sheet
from fairlib.stats.verdict import Verdict, is_decided, verdict_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from fairlib.evaluation.metric import Metric

Key = str | tuple[str, str]


@dataclass(frozen=True, repr=False)
class Row(Displayed):
    """How ``model`` stands against another; a positive gap means that ``model`` is better.

    Attributes
    ----------
    difference : Difference
        The test of this pair alone.
    p_adjusted, equivalence_p_adjusted : float
        Its p-values after Holm's adjustment for the table; the second is None with no margin.
    """

    model: str
    against: str
    difference: Difference
    p_adjusted: float
    equivalence_p_adjusted: float | None
    metric: "Metric"

    @property
    def decided(self) -> bool:
        """Whether the gap passes the rule of two, and the t-test after Holm."""
        return is_decided(self.difference.t, self.p_adjusted)

    @property
    def verdict(self) -> Verdict:
        """Better, worse, undecided or, with a margin, equivalent."""
        return verdict_for(self.difference.t, self.p_adjusted, self.equivalence_p_adjusted)

    @property
    def reason(self) -> str:
        """What the verdict alone hides, or empty text."""
        reasons = [self.difference.reason(self.p_adjusted)]
        if self.verdict == "equivalent" and self.decided:
            reasons.append("the gap is real, but smaller than the margin")
        if self.verdict != "equivalent" and self.difference.verdict == "equivalent":
            reasons.append("within the margin alone, but not after Holm's adjustment")
        if self.difference.extra_variance:
            reasons.append("the error includes the uncertain class shares")
        return "; ".join(filter(None, reasons))

    def _sheet(self) -> Sheet:
        return row_sheet(self)


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Displayed, Mapping[Key, Row]):
    """The verdicts of `compare`.

    ``table[model]`` is a model's row against the baseline, and ``table[model, against]`` is any
    pair that was compared, in either order. ``table.rows`` holds them all.
    """

    scores: Scores
    baseline: str | None
    margin: float | None
    rows: tuple[Row, ...]

    def __getitem__(self, key: Key) -> Row:
        pair = key if isinstance(key, tuple) else (key, self.baseline)
        for row in self.rows:
            if pair == (row.model, row.against):
                return row
            if pair == (row.against, row.model):
                turned = replace(row.difference, gap=0.0 - row.difference.gap)
                return replace(row, model=row.against, against=row.model, difference=turned)
        raise KeyError(f"There is no row for {key!r}; the rows are {list(self)}.")

    def __iter__(self) -> Iterator[Key]:
        all_pairs = self.baseline is None
        return ((row.model, row.against) if all_pairs else row.model for row in self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def test(self) -> str:
        """The name of the test that fits the design."""
        folds = self.scores.folds
        if folds.design == "forward blocks":
            return "plain t-test on forward blocks (approximate)"
        return "corrected t-test" + " (approximate for groups)" * folds.grouped

    def to_frame(self) -> pd.DataFrame:
        """Give one row per comparison. A positive gap means "better", whatever the metric."""
        return pd.DataFrame(
            {
                "model": row.model,
                "against": row.against,
                "gap": row.difference.gap,
                "naive_se": row.difference.naive_se,
                "corrected_se": row.difference.corrected_se,
                **row.difference.confidence_interval()._asdict(),
                "t": row.difference.t,
                "p_value": row.difference.p_value,
                "p_adjusted": row.p_adjusted,
                "verdict": row.verdict,
                "smallest_detectable_gap": row.difference.smallest_detectable_gap,
            }
            for row in self.rows
        )

    def plot(self, *, naive: bool = True, ax: "Axes | None" = None) -> "Axes":
        """Draw each gap with its corrected interval and, unless ``naive=False``, the naive one."""
        from fairlib.plots import gaps  # only now is matplotlib loaded

        return gaps(self, naive=naive, ax=ax)

    def report(self) -> str:
        """Write the paragraph for a paper or a pull request, as plain text."""
        return write_report(self)

    def _sheet(self) -> Sheet:
        return comparison_sheet(self)


def compare(
    scores: Scores, baseline: str | None = None, *, margin: float | None = None
) -> Comparison:
    """Say which models are better than which, with the test that fits the folds.

    K-fold and random splits get the corrected t-test, and forward blocks a plain one.
    All p-values are adjusted by Holm's method.

    Parameters
    ----------
    scores : Scores
        From `evaluate`, with at least two models.
    baseline : str, optional
        The model that all others are compared with. Name it before you see any score;
        without it, all pairs are compared.
    margin : float, optional
        The largest gap that does not matter. Only with it can a verdict be "equivalent".

    Examples
    --------
    >>> from fairlib import evaluate
    >>> from fairlib.simulation import NearestMean, TwoClasses
    >>> data = TwoClasses(signal=(0.3, 2)).sample(200)
    >>> models = {"weak": NearestMean([0]), "strong": NearestMean([1])}
    >>> compare(evaluate(models, data.X, data.y), baseline="weak")["strong"].verdict
    'better'
    """
    if not isinstance(scores, Scores):
        raise TypeError(
            "compare needs the Scores of one evaluate call, so that all models shared their "
            "folds. For bare arrays of scores use difference(a, b, k=...)."
        )
    if len(scores) < 2:
        raise ValueError("A comparison needs two models; for one, use scores.interval(name).")
    if baseline is None:
        pairs = list(combinations(scores, 2))
    elif baseline in list(scores):
        pairs = [(baseline, name) for name in scores if name != baseline]
    else:
        raise ValueError(f"The baseline {baseline!r} is not among the models {list(scores)}.")
    ratio = overlap_ratio(scores.folds)
    tests = [_test_pair(scores, a, b, ratio, margin) for a, b in pairs]
    adjusted = holm([test.p_value for test in tests]).tolist()
    within = [test.equivalence_p for test in tests if test.equivalence_p is not None]
    within_adjusted = holm(within).tolist() if within else [None] * len(tests)
    columns = zip(pairs, tests, adjusted, within_adjusted, strict=True)
    rows = tuple(Row(b, a, test, p, p_in, scores.metric) for (a, b), test, p, p_in in columns)
    return Comparison(scores, baseline, margin, rows)


def _test_pair(scores: Scores, a: str, b: str, ratio: float, margin: float | None) -> Difference:
    plain = paired_difference(scores[a], scores[b], ratio, margin)
    if plain.sd:
        return plain.with_class_shares(hidden_variance(scores, b, against=a))
    return plain
