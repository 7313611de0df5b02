"""Pictures of comparisons. Each takes ``ax=``, returns it, and puts alt text in its label."""

from collections.abc import Mapping
from itertools import combinations
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fairlib.evaluation.scores import Scores
from fairlib.report import decimals_of, metric_label
from fairlib.stats import Ranking
from fairlib.stats.display import decimals_for, number
from fairlib.stats.inputs import paired_gaps
from fairlib.stats.intervals import t_interval

if TYPE_CHECKING:
    from fairlib.comparison import Comparison

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442", "#000000"]
_BLUE, _ORANGE, _GREEN, _RED = PALETTE[:4]
_GREY = "#666666"


def paired_scores(
    scores: Mapping[str, ArrayLike], a: str, b: str, *, ax: Axes | None = None
) -> Axes:
    """Join two models' scores split by split, to show that a hard split is hard for both.

    Parameters
    ----------
    scores : Scores or dict of arrays
        In a dict, higher must be better.
    a, b : str
        The models on the left and on the right.
    ax : Axes, optional
        Where to draw; a new figure by default.

    Examples
    --------
    >>> ax = paired_scores({"old": [0.8, 0.7, 0.9], "new": [0.9, 0.8, 0.8]}, "old", "new")
    >>> "new wins 2, ties 0 and loses 1" in ax.get_label()
    True
    """
    signs = np.sign(np.round(paired_gaps(scores[a], scores[b]), 14))
    pairs, label = np.array([scores[a], scores[b]], dtype=float), "score"
    if isinstance(scores, Scores):
        pairs, label = scores.metric.natural(pairs), metric_label(scores.metric)
    ax = _axes(ax, 4.6, 4)
    # Small sideways shifts keep equal scores from hiding each other.
    x = np.array([[0], [1]]) + np.linspace(-0.06, 0.06, len(signs))
    counts = []
    outcomes = [(1, "wins", _BLUE, "-"), (0, "ties", _GREY, ":"), (-1, "loses", _RED, "--")]
    for sign, word, colour, dashes in outcomes:
        chosen = signs == sign
        counts.append(f"{word} {chosen.sum()}")
        style: dict[str, Any] = {"color": colour, "linestyle": dashes, "linewidth": 1.1}
        ax.plot(x[:, chosen], pairs[:, chosen], marker="o", markersize=3, alpha=0.75, **style)
        ax.plot([], [], label=counts[-1], **style)
    ax.plot([-0.14, 1.14], pairs.mean(axis=1), "D", color="black", label="mean")
    ax.set_xticks([0, 1], [_plain(a), _plain(b)])
    ax.set(xlim=(-0.25, 1.25), ylabel=_plain(label))
    bottom, top = ax.get_ylim()  # no ticks beside the legend, where they might pass 100%
    ax.set_yticks([tick for tick in ax.get_yticks() if bottom <= tick <= top])
    _legend_above(ax, title=_plain(f"{b} against {a}"))
    means = [number(mean, decimals_for(np.abs(pairs).max())) for mean in pairs.mean(axis=1)]
    ax.set_label(
        f"Lines join the {label} of {a} (mean {means[0]}) and {b} (mean {means[1]}) on each of "
        f"{len(signs)} splits. {b} {counts[0]}, {counts[1]} and {counts[2]}."
    )
    return ax


def gaps(table: "Comparison", *, naive: bool = True, ax: Axes | None = None) -> Axes:
    """Draw each gap of a comparison with its 95% interval and its verdict.

    The intervals are for one pair at a time. The verdicts include Holm's adjustment.

    Parameters
    ----------
    table : Comparison
        From `compare`; ``table.plot()`` calls this function.
    naive : bool
        Also draw the interval that treats the splits as independent.
    ax : Axes, optional
        Where to draw; a new figure by default.

    Examples
    --------
    >>> from fairlib import compare, evaluate
    >>> from fairlib.simulation import NearestMean, Neighbours, TwoClasses
    >>> data = TwoClasses().sample(100)
    >>> scores = evaluate({"mean": NearestMean(), "1-NN": Neighbours()}, data.X, data.y)
    >>> gaps(compare(scores, baseline="mean")).get_xlabel()
    'accuracy, minus that of mean'
    """
    metric, places, rows = table.scores.metric, decimals_of(table), table.rows
    ax = _axes(ax, 7, 1.5 + 0.55 * len(rows))
    corrected = bool(rows[0].difference.test_train_ratio)
    naive = naive and corrected
    solid: dict[str, Any] = {"color": _BLUE, "linewidth": 3, "solid_capstyle": "butt"}
    thin: dict[str, Any] = {
        "color": _ORANGE,
        "linewidth": 1.5,
        "marker": "|",
        "markeredgewidth": 1.5,
    }
    ax.axvline(0, color=_GREY, linewidth=1)
    ax.plot([], [], label="corrected " * corrected + "95% interval", **solid)
    if naive:
        ax.plot([], [], label="naive (too short)", **thin)
    if table.margin is not None:
        ax.axvspan(-table.margin, table.margin, color=_GREEN, alpha=0.15, lw=0, label="margin")
    names, told = [], []
    for height, row in enumerate(rows):
        d, gap = row.difference, metric.natural(row.difference.gap)
        names.append(f"{row.model} minus {row.against}" if table.baseline is None else row.model)
        told.append(f"{names[-1]}: {number(gap, places, signed=True)}")
        if d.sd:
            ends = sorted(map(metric.natural, d.confidence_interval()))
            ax.plot(ends, [height] * 2, **solid)
            told[-1] += f" ({' to '.join(number(end, places, signed=True) for end in ends)})"
            if naive:
                ax.plot(t_interval(gap, d.naive_se, d.df, 0.95), [height + 0.24] * 2, **thin)
        told[-1] += f", {row.verdict}"
        ax.plot(
            gap, height, "o", color="black", markerfacecolor="black" if row.decided else "white"
        )
        ax.text(1.02, height, row.verdict, va="center", transform=ax.get_yaxis_transform())
    ax.set_yticks(range(len(rows)), [_plain(name) for name in names])
    label = f"{metric_label(metric)}, minus that of {table.baseline}"
    label = f"gap in {metric_label(metric)}" if table.baseline is None else label
    ax.set(ylim=(len(rows) - 0.4, -0.5), xlabel=_plain(label))
    ax.locator_params(axis="x", nbins=6)
    _legend_above(ax)
    ax.set_label(
        f"Dots with {'corrected ' * corrected}95% intervals show the {label}. {'; '.join(told)}."
        + " A shorter, naive interval lies under each." * naive
    )
    return ax


def critical_difference_diagram(
    ranking: Ranking, *, test: str = "wilcoxon", ax: Axes | None = None
) -> Axes:
    """Place models by mean rank, and join with a bar those that cannot be told apart.

    Parameters
    ----------
    ranking : Ranking
        From `fairlib.stats.rank_models`.
    test : {"wilcoxon", "nemenyi"}
        What tells two models apart: Wilcoxon's test with Holm, or the critical difference.
    ax : Axes, optional
        Where to draw; a new figure by default.

    Examples
    --------
    >>> from fairlib.stats import rank_models
    >>> ranking = rank_models({"a": [3, 3, 2], "b": [2, 1, 3], "c": [1, 2, 1]})
    >>> critical_difference_diagram(ranking).get_label().endswith("a, b, c.")
    True
    """
    ranks = dict(sorted(ranking.mean_ranks.items(), key=lambda item: item[1]))
    names, reach = list(ranks), ranking.critical_difference
    if test == "wilcoxon":
        apart = {(pair.first, pair.second) for pair in ranking.pairs if pair.decided}
        rule = "Wilcoxon with Holm"
    elif test == "nemenyi":
        apart = {(a, b) for a, b in combinations(names, 2) if ranks[b] - ranks[a] > reach}
        rule = f"Nemenyi, critical difference {number(reach, 2)}"
    else:
        raise ValueError(f"test must be 'wilcoxon' or 'nemenyi', not {test!r}.")
    bars, count, left = _runs_without(apart, names), len(names), (len(names) + 1) // 2
    top = 0.6 * len(bars) + 1
    ax = _axes(ax, 7.5, 1.3 + 0.3 * (top + left))
    for depth, bar in enumerate(bars, start=1):
        ends = [ranks[bar[0]] - 0.01 * count, ranks[bar[-1]] + 0.01 * count]
        ax.plot(ends, [0.6 * depth] * 2, color=_BLUE, linewidth=4, zorder=3)
    for place, (name, rank) in enumerate(ranks.items()):
        on_left = place < left
        depth_of_label = top + (place if on_left else count - 1 - place)
        edge = 0.8 if on_left else count + 0.2
        ax.plot([rank, rank, edge], [0, depth_of_label, depth_of_label], color=_GREY, linewidth=1)
        text = _plain(f" {name} ({number(rank, 2)}) ")
        ax.text(edge, depth_of_label, text, ha="right" if on_left else "left", va="center")
    ax.set(xlim=(0.8, count + 0.2), ylim=(top + left - 0.5, 0), yticks=[])
    ax.set_xticks(range(1, count + 1, 1 + count // 16))
    ax.xaxis.tick_top()
    ax.spines[:].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.set_title(f"mean rank over {ranking.n_datasets} data sets (1 is best)", fontsize="medium")
    ax.set_xlabel(f"a bar joins models not told apart ({rule})")
    placed = ", ".join(f"{name} {number(rank, 2)}" for name, rank in ranks.items())
    joined = "; ".join(", ".join(bar) for bar in bars) or "none"
    ax.set_label(
        f"Mean ranks on a line: {placed}. Bars join models not told apart ({rule}): {joined}."
    )
    return ax


def _runs_without(apart: set[tuple[str, str]], names: list[str]) -> list[list[str]]:
    """The longest runs of neighbours in which no two models are told apart."""
    runs, reached = [], 0
    for start in range(len(names)):
        stop = start + 1
        while stop < len(names) and apart.isdisjoint((a, names[stop]) for a in names[start:stop]):
            stop += 1
        if stop > max(reached, start + 1):
            runs.append(names[start:stop])
            reached = stop
    return runs


def _axes(ax: Axes | None, width: float, height: float) -> Axes:
    if ax is None:
        ax = plt.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _legend_above(ax: Axes, title: str | None = None) -> None:
    """Put the legend inside the top of the axes, in room made for it."""
    bottom, top = ax.get_ylim()
    inches = ax.get_window_extent().height / ax.figure.dpi
    ax.set_ylim(bottom, top + (top - bottom) * (0.5 if title else 0.3) / inches)
    ax.legend(
        loc="upper center",
        ncols=4,
        title=title,
        fontsize="small",
        columnspacing=1,
        edgecolor="none",
        framealpha=1,
        borderaxespad=0,
    )


def _plain(text: str) -> str:
    """Keep matplotlib from reading a name with dollar signs as mathematics."""
    return str(text).replace("$", r"\$")
