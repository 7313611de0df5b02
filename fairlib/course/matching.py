"""Decide whether a plain value is the expected one, whatever its style or rounding."""

import math
from decimal import Decimal

from fairlib.course.probing import Plain

_TRUTH_VALUES = {"true": True, "yes": True, "false": False, "no": False}


def matches(
    given: Plain, expected: Plain, relative: float = 1e-6, absolute: float = 1e-9, digits: int = 2
) -> bool:
    """Compare two plain values, element by element.

    An expected `int` is a count and must be met exactly. An expected `float` is met by a number
    within the tolerances, also with its decimals rounded to `digits` or more significant digits:
    work on paper rounds the steps, and then rounds the result again.
    """
    if isinstance(expected, list):
        return (
            isinstance(given, list)
            and len(given) == len(expected)
            and all(
                matches(*pair, relative, absolute, digits)
                for pair in zip(given, expected, strict=True)
            )
        )
    if isinstance(expected, dict):
        return (
            isinstance(given, dict)
            and given.keys() == expected.keys()
            and all(
                matches(given[key], expected[key], relative, absolute, digits) for key in expected
            )
        )
    if isinstance(given, list) and len(given) == 1:
        return matches(given[0], expected, relative, absolute, digits)
    if isinstance(expected, str):
        return isinstance(given, str) and given.strip().casefold() == expected.casefold()
    if expected is None:
        return given is None
    if isinstance(expected, bool) and isinstance(given, str):
        return _TRUTH_VALUES.get(given.strip().casefold()) is expected
    if isinstance(expected, int):
        return any(math.isclose(n, expected, rel_tol=0, abs_tol=1e-9) for n in _readings(given))
    leeway = max(relative * abs(expected), absolute)
    return any(
        math.isclose(number, expected, rel_tol=relative, abs_tol=absolute)
        or _is_rounding(number, expected, digits, leeway)
        for number in _readings(given)
    )


def distance(given: Plain, expected: Plain) -> float:
    """How far apart the numbers of two values that match are, in all."""
    if isinstance(expected, list):
        return sum(map(distance, given, expected))
    first, second = as_number(given), as_number(expected)
    return 0.0 if first is None or second is None else abs(first - second)


def as_number(value: Plain) -> float | None:
    """Return the finite number that a plain value stands for, or None.

    Examples
    --------
    >>> as_number("29/50"), as_number("−1.5"), as_number("66 %"), as_number("nan")
    (0.58, -1.5, 0.66, None)
    """
    return next(iter(_readings(value)), None)


def _readings(value: Plain) -> list[float]:
    """A task may ask for a share or for a percentage, and "66%" answers either."""
    scales = [1]
    try:
        if isinstance(value, str):
            text = "".join(value[:100].replace("−", "-").split())
            scales = [100, 1] if text.endswith("%") else [1]
            top, _, bottom = text.removesuffix("%").partition("/")
            value = Decimal(top) / Decimal(bottom or 1)
        numbers = [float(value / scale) for scale in scales]
    except (TypeError, ValueError, ArithmeticError):
        return []
    return [number for number in numbers if math.isfinite(number)]


def _is_rounding(given: float, expected: float, digits: int, leeway: float) -> bool:
    if expected == 0:
        return False
    # 0.007 may stand for 0.0070, so the zeros that were left off count as written.
    fewest = digits - 1 - math.floor(math.log10(abs(expected)))
    off = abs(given - expected) - leeway
    if off > 10.0 ** -max(fewest, 0):  # the usual case, and quick to tell
        return False
    written = -int(Decimal(repr(given)).normalize().as_tuple().exponent)
    return off <= 0.5000001 * 10.0 ** -max(written, fewest, 0)
