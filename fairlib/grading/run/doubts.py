"""A mark is lost only for a wrong answer. Where the check cannot tell, a person decides."""

import re
from itertools import takewhile

from fairlib.authoring.assignment import Slot
from fairlib.course.exercises import Judgement
from fairlib.course.quoting import quote
from fairlib.grading.run.failures import Failures
from fairlib.grading.run.findings import Mark
from fairlib.grading.run.rebuild import Rebuilt
from fairlib.grading.run.runnable import runnable

UNDECIDED = "undecided"  # in place of a misconception
_LESSON_CALL = re.compile(r"\blesson\.\w+\(.*\)")
_SETS_ANY_NAME = re.compile(r"import \*|_magic\('(run|load|store)'|\bexec\(")


class Undecided(Exception):
    """The check cannot tell whether an answer is right. The message says what to look at."""

    @property
    def mark(self) -> Mark:
        return Mark(Judgement("wrong", str(self), UNDECIDED), score=None)


def is_unanswered(test: Slot, rebuilt: Rebuilt) -> bool:
    if test.answer is None or not rebuilt.cell_of(test.answer).untouched:
        return False
    return not any(cell.also_answers(test.answer) for cell in rebuilt.cells)


def explain_loss(test: Slot, mark: Mark, rebuilt: Rebuilt, failures: Failures) -> Mark:
    """Give a lost mark its reason, or raise `Undecided` if the answer may not be at fault."""
    answer = rebuilt.cell_of(test.answer) if test.answer else None
    behind = failures.behind(test)
    nothing_seen = mark.judgement.state == "not tried"
    if answer and nothing_seen:
        # A line that failed to set the answer may not show which names it would have set.
        own = runnable(answer.source)
        behind += [f for f in failures if _SETS_ANY_NAME.search(f.statement)]
        behind += [f for f in failures if f.statement in own and f.cause.startswith("SyntaxError")]
    if excusable := next((failure for failure in behind if failure.excusable), None):
        raise Undecided(f"the answer rests on {excusable}")
    if answer is None:
        return mark
    if is_unanswered(test, rebuilt):
        if _has_work_beside(test, rebuilt):
            raise Undecided("the answer cell is blank, but a cell was added below it")
        return Mark(Judgement("not tried", "No answer was given."))
    if nothing_seen and behind:
        message = f"A line of your answer failed with {quote(behind[0].cause, text=True)}."
        return Mark(Judgement("wrong", message, "error"))
    if nothing_seen and mark.judgement.misconception is None and test.answer:
        names = ", ".join(sorted(test.answer.needs))
        raise Undecided(f"the answer cell was edited, but gives no result for {names}")
    return mark


def _has_work_beside(test: Slot, rebuilt: Rebuilt) -> bool:
    """Whether more than a call for a hint was added between the answer and its test."""
    above = reversed(rebuilt.cells[: rebuilt.cells.index(rebuilt.cell_of(test))])
    added = takewhile(lambda cell: cell.role == "own", above)
    return any(_LESSON_CALL.sub("", cell.source).strip() for cell in added)
