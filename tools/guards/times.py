"""A lesson states the time that its page adds up to, and its core fits in one sitting."""

from collections.abc import Iterator

from tools.guards.lesson import GuardedLesson
from tools.study_time import LONGEST_CORE, TIME_LINE, minutes_by_part, time_line


def time_is_honest(lesson: GuardedLesson) -> Iterator[str]:
    if not any(lesson.cells("code")):  # the glossary is for looking things up
        return
    stated = TIME_LINE.search(lesson.master.cells[0].source)
    if not stated or stated[0] != time_line(lesson.master):
        yield "its first cell needs a current line that starts `**Time:**`; run `make notebooks`"
    if (core := minutes_by_part(lesson.master)["core"]) > LONGEST_CORE:
        yield f"its core takes {core} minutes; move some of it under `## Going deeper: ...`"
