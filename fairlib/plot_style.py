"""The colours, axes and legends that all of the library's pictures share."""

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442", "#000000"]
BLUE, ORANGE, GREEN, RED = PALETTE[:4]
GREY = "#666666"


def open_axes(ax: Axes | None, width: float, height: float) -> Axes:
    """The given axes, or new ones of this size in inches, without a top or right edge."""
    if ax is None:
        ax = plt.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend_above(ax: Axes, title: str | None = None) -> None:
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


def plain_text(text: str) -> str:
    """Keep matplotlib from reading a name with dollar signs as mathematics."""
    return str(text).replace("$", r"\$")
