"""The one rule that turns a test into a verdict."""

from typing import Literal

from fairlib.stats.power import ALPHA

Verdict = Literal["better", "worse", "equivalent", "undecided", "no verdict"]


def is_decided(t: float, p_value: float) -> bool:
    """A gap must be over two standard errors from zero, and the test must agree at 5%."""
    return abs(t) > 2 and p_value < ALPHA


def verdict_for(t: float, p_value: float, equivalence_p: float | None, doubt: str) -> Verdict:
    """Name the outcome. A gap shown to lie inside the margin is equivalent, even if real."""
    if doubt:
        return "no verdict"
    if equivalence_p is not None and equivalence_p < ALPHA:
        return "equivalent"
    if is_decided(t, p_value):
        return "better" if t > 0 else "worse"
    return "undecided"
