"""What the run of a notebook yields, and how a kernel's untrusted replies are read into it."""

import re
from dataclasses import dataclass, field
from typing import Any

from fairlib.authoring.assignment import Slot
from fairlib.course.exercises import Judgement
from fairlib.course.matching import as_number
from fairlib.course.probing import Observation, Request
from fairlib.grading.run.rebuild import RebuiltCell
from fairlib.grading.run.sandbox import limits
from fairlib.grading.run.sandbox.passing_over import MAX_FAILURES, may_work_at_home

_SHELL_LINE = re.compile(r"get_ipython\(\)\.(?:system|getoutput)\(['\"](.*)['\"]\)")
_MAGIC = re.compile(r"get_ipython\(\)\.run_line_magic\('(.*?)', ['\"](.*)['\"]\)")


@dataclass(frozen=True)
class Mark:
    """Without a score, the check could not tell, and a person decides."""

    judgement: Judgement
    score: float | None = 0.0

    @property
    def rank(self) -> tuple[float, bool]:
        """Orders the marks of one exercise by how well they serve the student."""
        return self.score or 0, self.score is None


@dataclass(frozen=True)
class Failure:
    """A `line` that did not run, in the top `statement` of a cell. `cause` is its error.

    Without a line, a whole cell ended early. A failure is
    `excusable` if the same code may have worked on the student's machine.
    """

    line: str
    statement: str
    cause: str
    excusable: bool

    def __str__(self) -> str:
        if not self.line:
            return f"a cell that did not finish ({self.cause[:120]})"
        as_typed = _MAGIC.sub(r"%\1 \2", _SHELL_LINE.sub(r"!\1", self.line))
        line = "a line" if as_typed.startswith("raise SyntaxError") else f'"{as_typed[:60]}"'
        return f"{line} ({self.cause[:120]})"


@dataclass
class Output:
    """What a cell left behind, cut to size."""

    text: str = ""
    pictures: list[str] = field(default_factory=list)
    error: str = ""
    result: float | None = None
    stopped: str = ""
    failures: list[Failure] = field(default_factory=list)


@dataclass
class Findings:
    marks: dict[Slot, Mark] = field(default_factory=dict)
    outputs: dict[RebuiltCell, Output] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_output(reply: Any) -> Output:
    match reply:
        case {"text": str(text), "pictures": list(shown), "error": str(error), "result": result}:
            room, pictures = limits.PICTURE_CHARACTERS, []
            for picture in (picture.strip() for picture in shown[:5] if isinstance(picture, str)):
                if len(picture) <= room and re.fullmatch(r"[A-Za-z0-9+/]+=*", picture):
                    pictures.append(picture)
                    room -= len(picture)
            text, failures = text[: limits.OUTPUT_CHARACTERS + 1], read_failures(reply)
            return Output(text, pictures, error[:500], as_number(result), failures=failures)
    return Output(error="RuntimeError: the notebook interfered with its kernel")


def read_failures(reply: Any) -> list[Failure]:
    listed = reply.get("failures") if isinstance(reply, dict) else None
    failures = []
    for entry in listed[:MAX_FAILURES] if isinstance(listed, list) else []:
        match entry:
            case {"line": str(line), "statement": str(statement), "cause": str(cause)}:
                statement = statement[: limits.STATEMENT_CHARACTERS]
                failures.append(
                    Failure(line[:500], statement, cause[:500], may_work_at_home(cause))
                )
    return failures


def read_observations(reply: Any, request: Request) -> list[Observation] | None:
    """Return None for a reply that `observe` could not have made."""
    seen = reply.get("observations") if isinstance(reply, dict) else None
    kinds = {"blank", "value", "error"} | (set() if request.cases is None else {"banned"})
    expected = len(request.needs if request.cases is None else request.cases)
    well_formed = (
        isinstance(seen, list)
        and len(seen) == expected
        and all(isinstance(item, dict) and len(item) == 1 and set(item) <= kinds for item in seen)
    )
    return seen if well_formed else None
