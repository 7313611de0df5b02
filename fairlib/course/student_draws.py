"""From a student's id to their givens, by code that a problem set freezes.

The notebook and the key hold the same text, which `frozen_code` writes, and both run it. So a
change to this file changes only the problem sets that are made after it.
"""

import hashlib
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from fairlib.course.dice import Dice
from fairlib.course.drawing_code import bare_code, dice_code, drawing_code


def plain_id(student: str) -> str:
    """One spelling for all the ways to type an id.

    Examples
    --------
    >>> plain_id(" Ada  L "), plain_id("0042")
    ('adal', '42')
    """
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", student).casefold())
    text = "".join(c for c in text if not c.isspace() and unicodedata.category(c) != "Cf")
    return (text.lstrip("0") or "0") if text.isdigit() else text


def numbered_dice(seed: str, exercise: str, number: int) -> Dice:
    return Dice(f"{seed} {exercise} {number}")


def students_dice(seed: str, exercise: str, pool: str, student: str) -> Dice:
    """`pool` is a hexadecimal number whose bits say which draws teach."""
    key = f"{seed} {exercise} {plain_id(student)}".encode(errors="replace")
    members = [at for at, bit in enumerate(reversed(f"{int(pool, 16):b}")) if bit == "1"]
    place = int(hashlib.sha256(key).hexdigest(), 16) % len(members)
    return numbered_dice(seed, exercise, members[place])


def frozen_code(
    seed: str, draws: Mapping[str, Callable[..., Any]], pools: Mapping[str, Iterable[int]]
) -> str:
    """Write the code of one problem set, given each exercise's draw and its draws that teach."""
    names = {exercise: f"draw_{number}" for number, exercise in enumerate(draws, 1)}
    masks = {exercise: sum(1 << at for at in pool) for exercise, pool in pools.items()}
    entries = (f"    {at!r}: ({names[at]}, '{mask:x}'),\n" for at, mask in masks.items())
    parts = [
        f"import hashlib\nimport unicodedata\n{dice_code()}",
        *map(bare_code, (plain_id, numbered_dice, students_dice)),
        *(drawing_code(draws[exercise], name) for exercise, name in names.items()),
        f"DRAWS = {{\n{''.join(entries)}}}",
        "def givens(exercise, student):\n"
        "    draw, pool = DRAWS[exercise]\n"
        f"    return draw(students_dice({seed!r}, exercise, pool, student))",
    ]
    return "\n\n".join(parts) + "\n"


class StudentDraws:
    """A problem set's frozen code, run where no name of a notebook can disturb it."""

    def __init__(self, code: str) -> None:
        names: dict[str, Any] = {}
        exec(code, names)
        self.exercises = set(names["DRAWS"])
        self.plain_id: Callable[[str], str] = names["plain_id"]
        self.givens: Callable[[str, str], dict[str, Any]] = names["givens"]
