"""Decide whether a plain value is the expected one, whatever its style or rounding."""

import math
from decimal import Decimal

from fairlib.course.probing import Plain


def matches(
    given: Plain, expected: Plain, relative: float = 1e-6, absolute: float = 1e-9, digits: int = 2
) -> bool:
    """Compare two plain values, element by element.

    An expected `int` is a count and must be met exactly. An expected `float` may be met within
    the tolerances, or by rounding its decimals correctly, to `digits` or more significant digits.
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
    number = as_number(given)
    if number is None:
        return False
    if isinstance(expected, int):
        return math.isclose(number, expected, rel_tol=0, abs_tol=1e-9)
    close = math.isclose(number, expected, rel_tol=relative, abs_tol=absolute)
    return close or _is_rounding(number, expected, digits)


def as_number(value: Plain) -> float | None:
    """Return the finite number that a plain value stands for, or None."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _is_rounding(given: float, expected: float, digits: int) -> bool:
    if expected == 0:
        return False
    # 0.007 may stand for 0.0070, so the zeros that were left off count as written.
    fewest = digits - 1 - math.floor(math.log10(abs(expected)))
    written = -int(Decimal(repr(given)).normalize().as_tuple().exponent)
    return abs(given - expected) <= 0.5000001 * 10.0 ** -max(written, fewest, 0)
