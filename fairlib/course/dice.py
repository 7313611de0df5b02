"""Random numbers that are the same on every machine, whatever its library versions.

A problem set's notebook holds a copy of `Dice`, so it may use only the standard library.
"""

import random
import statistics
from collections.abc import Iterable, Sequence
from typing import Any


class Dice:
    """Python promises that `Random.random` never changes its stream, and promises nothing of its
    other methods; nor does NumPy. So every roll is made from that one, and a float is rounded.

    Examples
    --------
    >>> dice = Dice("any text")
    >>> dice.integer(1, 6), dice.uniform(0, 1, digits=2), dice.normal(0, 1, digits=2)
    (6, 0.69, 0.02)
    >>> dice.choice("abc"), dice.sample(range(10), 3), dice.chance(0.5)
    ('c', [4, 8, 2], True)
    """

    def __init__(self, seed: str) -> None:
        self._roll = random.Random(seed).random

    def integer(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return low + int(self._roll() * (high - low + 1))

    def uniform(self, low: float, high: float, digits: int) -> float:
        return round(low + self._roll() * (high - low), digits) + 0.0

    def normal(self, mean: float, sd: float, digits: int) -> float:
        return round(mean + sd * statistics.NormalDist().inv_cdf(self._roll() or 0.5), digits) + 0.0

    def chance(self, probability: float) -> bool:
        return self._roll() < probability

    def choice(self, options: Sequence[Any]) -> Any:
        return options[self.integer(0, len(options) - 1)]

    def sample(self, items: Iterable[Any], size: int | None = None) -> list[Any]:
        """`size` of the items, or all of them, in a random order."""
        return sorted(items, key=lambda _: self._roll())[:size]
