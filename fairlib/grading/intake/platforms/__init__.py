"""The learning platforms. Each has a module for the names in its downloads and for its sheet."""

from fairlib.grading.intake.platforms import blackboard, canvas, moodle
from fairlib.grading.intake.platforms.protocol import Entries, Label, Platform

# The most distinctive come first: Canvas's pattern would also fit many of the others' names.
BY_NAMES: tuple[Platform, ...] = (moodle, blackboard, canvas)
# Moodle's export of a course has no mark of its own, so it takes what the others leave.
BY_SHEET: tuple[Platform, ...] = (blackboard, canvas, moodle)


def entry_name(parts: tuple[str, ...]) -> str:
    """The name at the top of a path, as the platforms read it: a folder's ends in a slash."""
    top = next((part for part in parts if part != ".."), "unnamed")
    return f"{top}/" if len(parts) > 1 and not top.casefold().endswith(".zip") else top


def read_names(entries: Entries) -> dict[str, Label]:
    """Label those of the entries that any platform named."""
    labels: dict[str, Label] = {}
    for platform in BY_NAMES:
        labels |= platform.read_names({n: read for n, read in entries.items() if n not in labels})
    return labels
