"""How many test items it takes to find a gap."""

import math
from bisect import bisect_left

from scipy import special

from fairlib.evaluation.elsewhere.item_scores import ItemScores
from fairlib.evaluation.scores import Scores
from fairlib.stats.inputs import check_positive, check_share
from fairlib.stats.one_test_set import satterthwaite_df
from fairlib.stats.power import ALPHA, detectable_multiple


def items_needed(
    scores: Scores | None = None,
    a: str | None = None,
    b: str | None = None,
    *,
    gap: float,
    variance: float | None = None,
    power: float = 0.8,
) -> int:
    """Give the number of test items that finds a true gap with the stated power, at 5%.

    Parameters
    ----------
    scores, a, b : optional
        A pilot on one test set, and two of its models. The answer is for a test set with clusters
        like the pilot's, and for as many runs as the pilot has.
    gap : float
        The smallest gap that matters. Choose it before you look at the pilot's own gap.
    variance : float, optional
        In place of a pilot: the variance of one item's difference in score.
    power : float
        The chance of finding the gap.

    Raises
    ------
    ValueError
        If the runs vary so much that no number of items would do.

    References
    ----------
    Miller (2024), "Adding error bars to evals", arXiv 2411.00640.

    Examples
    --------
    >>> items_needed(variance=1 / 9, gap=0.03)
    969
    """
    if check_share(power, "power") <= ALPHA:
        raise ValueError(f"power must be above the false-alarm rate {ALPHA}, not {power}.")
    check_positive(gap, "gap")
    if isinstance(scores, ItemScores) and a is not None and b is not None and variance is None:
        pilot = scores.gap(a, b)
        if not pilot.has_error:
            raise ValueError(f"The pilot cannot size a study: {pilot.reason()}.")
        variance = (pilot.se**2 - pilot.run_variance) * len(scores.test_items)
        if pilot.run_variance:
            fewest = min(len(scores[name]) for name in (a, b) if len(scores[name]) > 1)
            return _beside_runs(variance, pilot.run_variance, fewest, gap, power)
    elif scores is not None or variance is None:
        raise TypeError(
            "Give either a pilot on one test set and two of its models, as in "
            'items_needed(scores, "old", "new", gap=0.02), or variance= and gap=.'
        )
    multiple = special.ndtri(1 - ALPHA / 2) + special.ndtri(power)
    return max(2, math.ceil(check_positive(variance, "variance") * (multiple / gap) ** 2))


def _beside_runs(variance: float, run_variance: float, runs: int, gap: float, power: float) -> int:
    """A few runs leave few degrees of freedom, so the normal formula would promise too much."""

    def detectable(n_items: int) -> float:
        df = satterthwaite_df(variance / n_items, n_items - 1, run_variance, runs - 1)
        return detectable_multiple(df + 1, power) * math.sqrt(variance / n_items + run_variance)

    # More items shrink the error, but also leave it resting on the runs' few degrees of freedom.
    sizes = [2**doublings for doublings in range(1, 31)]
    enough = next((size for size in sizes if detectable(size) <= gap), None)
    if enough is None:
        raise ValueError(
            "No number of items is enough: these runs hide any gap below "
            f"{min(map(detectable, sizes)):.3g}. Train more runs."
        )
    return bisect_left(range(enough), True, 2, key=lambda size: detectable(size) <= gap)
