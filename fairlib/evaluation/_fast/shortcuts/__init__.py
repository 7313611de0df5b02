"""Ways to answer for several candidates of a search with one fit.

To add one, write a file that defines a `Shortcut`, list it here, and give it a grid in
tests/evaluation/fast/test_shortcuts.py.
"""

from typing import Any

from fairlib.evaluation._fast.shortcuts import ensembles, histogram_boosting, neighbours, ridge, svc
from fairlib.evaluation._fast.shortcuts.shortcut import Shortcut

SHORTCUTS = [unit.SHORTCUT for unit in (neighbours, svc, ridge, ensembles, histogram_boosting)]


def shortcut_for(model: Any) -> Shortcut | None:
    # The type must match exactly, since a subclass may compute anything.
    return next((s for s in SHORTCUTS if type(model) in s.kinds and s.accepts(model)), None)
