"""Write values into a check's message: short, readable, and never as markup."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fairlib.course.probing import plain

MAX_ITEMS = 8
MAX_CHARACTERS = 240


def quote(value: Any, text: bool = False) -> str:
    """Return a Markdown code span that shows `value`; with `text`, a string as it stands."""
    shown = " ".join((str(value) if text else _short(value)).replace("`", "'").split())
    if len(shown) > MAX_CHARACTERS:
        shown = shown[:MAX_CHARACTERS] + "…"
    return f"`{shown or ' '}`"


def quote_case(case: Mapping[str, Any]) -> str:
    """Show the inputs that a function was tried on."""
    shown = [quote(f"{name}={_short(value)}", text=True) for name, value in case.items()]
    return ", ".join(shown) or "no arguments"


def _short(value: Any) -> str:
    if len(getattr(value, "shape", ())) > 1 and np.size(value) > 3 * MAX_ITEMS:
        return f"<{' × '.join(map(str, value.shape))} table>"
    if hasattr(value, "__array__"):
        value = plain(value)
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, Mapping):
        return "{" + _listing([f"{key!r}: {_short(item)}" for key, item in value.items()]) + "}"
    if isinstance(value, list | tuple):
        return "[" + _listing([_short(item) for item in value]) + "]"
    return repr(value)


def _listing(items: list[str]) -> str:
    rest = [f"… ({len(items)} in all)"] if len(items) > MAX_ITEMS else []
    return ", ".join(items[:MAX_ITEMS] + rest)
