"""Whether forward blocks are long enough to be treated as independent."""

import numpy as np
from numpy.typing import NDArray

# Chosen by simulation: with fewer, a 95% interval for one score covered 77 to 89%.
_LEAST_WORTH = 10
_BEYOND_CHANCE = 2.5


def doubt_about_blocks(series: NDArray, n_blocks: int) -> str:
    """Say why the blocks of this series give no error bar, or give empty text if they do.

    With a correlation r between neighbours, m values are worth m·(1 − r)/(1 + r) independent ones.
    """
    centred = series - series.mean()
    if not centred.any():
        return ""
    r = centred[1:] @ centred[:-1] / (centred @ centred)
    length = len(series) / n_blocks
    if r < _BEYOND_CHANCE / np.sqrt(len(series)) or length * (1 - r) / (1 + r) >= _LEAST_WORTH:
        return ""
    return (
        f"the series is too short for an error bar, with an autocorrelation of {r:.2f} in blocks "
        f"of {length:.0f} steps; use a longer series, or add lagged features"
    )
