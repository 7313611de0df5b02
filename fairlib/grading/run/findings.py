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


@dataclass(frozen=True)
class Mark:
    """Without a score, the check could not tell, and a person decides."""

    judgement: Judgement
    score: float | None = 0.0

    @property
    def rank(self) -> tuple[float, bool]:
        """Orders the marks of one exercise by how well they serve the student."""
        return self.score or 0, self.score is None


@dataclass
class Output:
    """What a cell left behind, cut to size."""

    text: str = ""
    pictures: list[str] = field(default_factory=list)
    error: str = ""
    result: float | None = None
    stopped: str = ""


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
            text = text[: limits.OUTPUT_CHARACTERS + 1]
            return Output(text, pictures, error[:500], as_number(result))
    return Output(error="RuntimeError: the notebook interfered with its kernel")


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
