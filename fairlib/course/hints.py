"""What the `lesson` object of any notebook can do, whether or not it can judge an answer."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypeVar

from IPython.display import display

from fairlib.course.cards import Card

Entry = TypeVar("Entry")


class GivesHints(ABC):
    def __init__(self) -> None:
        self._times_asked = Counter[str]()

    @abstractmethod
    def _hints(self, exercise_id: str) -> Sequence[str]: ...

    def hint(self, exercise_id: str) -> None:
        """Show one more hint than last time."""
        hints = self._hints(exercise_id)
        self._times_asked[exercise_id] += 1
        for number, hint in enumerate(hints[: self._times_asked[exercise_id]], 1):
            display(Card(f"Hint {number} of {len(hints)}.", hint))


def look_up(exercises: Mapping[str, Entry], exercise_id: str) -> Entry:
    if exercise_id not in exercises:
        known = ", ".join(exercises)
        raise LookupError(f"This notebook has no exercise {exercise_id!r}. It has: {known}.")
    return exercises[exercise_id]
