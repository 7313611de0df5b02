"""Run a rebuilt notebook in a kernel, and judge what comes back outside it."""

import ast
import contextlib
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fairlib.authoring.assignment import Slot
from fairlib.course.cell_names import names_in, relied_on, statements
from fairlib.course.exercises import Exercise, Judgement
from fairlib.course.matching import as_number
from fairlib.course.probing import Request
from fairlib.grading.run.bans import hidden_banned_use
from fairlib.grading.run.rebuild import Rebuilt, RebuiltCell
from fairlib.grading.run.sandbox import limits
from fairlib.grading.run.sandbox.launcher import ForkServer
from fairlib.grading.run.sandbox.meter import Stopped
from fairlib.grading.run.sandbox.session import Session
from fairlib.grading.run.skipping import MISSED_SOMETHING, may_need_demonstrations


class CannotMark(Exception):
    """Something other than the student's work failed, so no mark would be fair."""


@dataclass(frozen=True)
class Mark:
    judgement: Judgement
    score: float = 0.0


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


@dataclass
class Marker:
    """Marks one submission. `files` lie beside the notebook; `secret` hides the test inputs."""

    rebuilt: Rebuilt
    files: Mapping[str, bytes]
    server: ForkServer
    timeout: float
    secret: str
    # Cells and tests that lost a kernel, with the cause. None gets to do so twice.
    _stopped: dict[RebuiltCell | Slot, str] = field(default_factory=dict)

    def mark(self) -> Findings:
        """Try without the lesson's demonstrations, and again with them if that could matter."""
        quick = self._attempt(demonstrations=False)
        if not self._skipping_may_have_cost(quick):
            return quick
        full = self._attempt(demonstrations=True)
        for test, mark in quick.marks.items():
            if mark.score > full.marks[test].score:
                full.marks[test] = mark
        return full

    def _skipping_may_have_cost(self, quick: Findings) -> bool:
        lost = {
            test: mark
            for test, mark in quick.marks.items()
            if mark.score < test.points
            and not (mark.judgement.state == "not tried" and self._is_blank(test))
        }
        errors = [output.error for output in quick.outputs.values()]
        errors += [mark.judgement.message for mark in lost.values()]
        suspect = any(map(MISSED_SOMETHING.search, errors)) or may_need_demonstrations(
            self.rebuilt, lost
        )
        return bool(lost and suspect and self.rebuilt.assignment.with_role("demonstration"))

    def _is_blank(self, test: Slot) -> bool:
        return test.answer is not None and self.rebuilt.cell_of(test.answer).untouched

    def _attempt(self, demonstrations: bool) -> Findings:
        found, second_looks = Findings(), self._second_looks()
        cells = [cell for cell in self.rebuilt.cells if cell.code]
        session = Session(self.server, self._modules(), self.files, self.timeout)
        with contextlib.closing(session):
            for cell in cells:
                if cell.slot and cell.role == "test":
                    found.marks[cell.slot] = self._mark(session, cell.slot, found)
                elif demonstrations or cell.role != "demonstration":
                    output = found.outputs[cell] = self._run(session, cell)
                    if (
                        cell is cells[0]
                        and cell.role == "setup"
                        and (output.error or output.stopped)
                    ):
                        cause = output.error or output.stopped
                        raise CannotMark(f"the lesson's own first cell failed: {cause}")
                    if not demonstrations and output.error.startswith("NameError"):
                        output.text += "(This cell may need lesson cells that were not run.)\n"
                for test in second_looks.get(cell, []):
                    if found.marks[test].score < test.points:
                        mark = self._mark(session, test, Findings())
                        if mark.score > found.marks[test].score:
                            found.marks[test] = mark
                            found.notes.append(f"{test.id}: marked on a cell below its check")
        for cell, output in found.outputs.items():
            if output.stopped:
                found.notes.append(f"{_describe(cell)} {output.stopped}")
            if len(output.text) > limits.OUTPUT_CHARACTERS:
                found.notes.append(f"the output of {_describe(cell)} was cut")
        return found

    def _second_looks(self) -> dict[RebuiltCell, list[Slot]]:
        """Students run cells in any order: an answer, or its helper, may stand below the check."""
        looks: dict[RebuiltCell, list[Slot]] = {}
        for test in self.rebuilt.assignment.with_role("test"):
            needs = test.answer.needs if test.answer else set()
            sources = set(relied_on(needs, self.rebuilt.students_code()))
            below = self.rebuilt.cells[self.rebuilt.cells.index(self.rebuilt.cell_of(test)) :]
            relevant = [cell for cell in below if cell.role == "own" and cell.source in sources]
            if relevant:
                looks.setdefault(relevant[-1], []).append(test)
        return looks

    def _modules(self) -> list[str]:
        """What the lesson's set-up imports. The fork server loads it once for the whole class."""
        modules: list[str] = []
        for slot in self.rebuilt.assignment.with_role("setup"):
            modules += names_in(slot.cell.source).imports.values()
            parts = statements(slot.cell.source)
            modules += [part.module or "" for part in parts if isinstance(part, ast.ImportFrom)]
        return modules

    def _run(self, session: Session, cell: RebuiltCell) -> Output:
        if cell not in self._stopped:
            try:
                lessons_own = cell.role in ("setup", "demonstration")
                return _as_output(
                    session.ask(
                        "run",
                        cell.source,
                        at_least=limits.LESSON_SECONDS * lessons_own,
                        replay=True,
                    )
                )
            except Stopped as cause:
                self._stopped[cell] = str(cause)
        return Output(stopped=self._stopped[cell])

    def _mark(self, session: Session, test: Slot, found: Findings) -> Mark:
        try:
            mark = Mark(Judgement("right"), test.points)
            if test in self._stopped:
                raise Stopped(self._stopped[test])
            if test.exercise:
                judgement = self._judge(session, test.exercise)
                mark = mark if judgement.state == "right" else Mark(judgement)
            if test.kernel_test and mark.judgement.state == "right":
                mark = _kernel_mark(
                    _as_output(session.ask("run", test.kernel_test, replay=True)), test.points
                )
        except Stopped as cause:
            self._stopped[test] = str(cause)
            found.notes.append(f"the answer to {test.id} {cause}")
            return Mark(Judgement("wrong", f"Your answer {cause}.", "stopped"))
        if mark.judgement.state == "right" or test.answer is None:
            return mark
        output = found.outputs.get(self.rebuilt.cell_of(test.answer), Output())
        if output.stopped:
            return Mark(Judgement("wrong", f"Your answer cell {output.stopped}.", "stopped"))
        if self._is_blank(test):
            return Mark(Judgement("not tried", "No answer was given."))
        if output.error and mark.judgement.state == "not tried":
            return Mark(Judgement("wrong", "Your answer cell ended with an error.", "error"))
        return mark

    def _judge(self, session: Session, exercise: Exercise) -> Judgement:
        # Feedback shows the inputs, so changed code gets new ones. The same code gets the same.
        code = self.rebuilt.students_code()
        key = repr((self.secret, exercise.id, code, sorted(self.files.items())))
        try:
            request = exercise.request(int(hashlib.sha256(key.encode()).hexdigest()[:8], 16))
            seen = session.ask("observe", request)
            if not _well_formed(seen, request):
                return Judgement("wrong", "The notebook interfered with the check.", "tampering")
            setup = [slot.cell.source for slot in self.rebuilt.assignment.with_role("setup")]
            modules = [v.decode(errors="replace") for k, v in self.files.items() if k[-3:] == ".py"]
            if ban := hidden_banned_use(exercise.needs, request.bans, setup, code + modules):
                seen = [{"banned": ban} for _ in seen]
            return exercise.judge(request, seen)
        except (Stopped, OSError):
            raise
        except Exception as error:
            raise CannotMark(f"the check of {exercise.id} failed: {error!r:.200}") from error


def _well_formed(seen: Any, request: Request) -> bool:
    kinds = {"blank", "value", "error"} | (set() if request.cases is None else {"banned"})
    expected = len(request.needs if request.cases is None else request.cases)
    return (
        isinstance(seen, list)
        and len(seen) == expected
        and all(isinstance(item, dict) and len(item) == 1 and set(item) <= kinds for item in seen)
    )


def _as_output(reply: Any) -> Output:
    match reply:
        case {"text": str(text), "pictures": list(shown), "error": str(error), "result": result}:
            room, pictures = limits.PICTURE_CHARACTERS, []
            for picture in (picture.strip() for picture in shown[:5] if isinstance(picture, str)):
                if len(picture) <= room and re.fullmatch(r"[A-Za-z0-9+/]+=*", picture):
                    pictures.append(picture)
                    room -= len(picture)
            text, error = text[: limits.OUTPUT_CHARACTERS + 1], error[:500]
            return Output(text, pictures, error, as_number(result))
    return Output(error="RuntimeError: the notebook interfered with its kernel")


def _kernel_mark(output: Output, points: float) -> Mark:
    """An ordinary nbgrader test passes if it ends without an error; a number is partial credit."""
    if output.error:
        # Only the kind of error is told: its message could give the hidden test away.
        kind = re.match(r"\w{0,40}", output.error)
        return Mark(Judgement("wrong", f"A test failed with `{kind and kind[0]}`.", "test-failed"))
    if output.result is not None and 0 <= output.result < points:
        return Mark(
            Judgement("wrong", "The tests give part of the marks.", "partial"), output.result
        )
    return Mark(Judgement("right"), points)


def _describe(cell: RebuiltCell) -> str:
    if cell.slot and cell.role == "answer":
        return f"the cell {cell.slot.id}"
    first_line = cell.source.strip().partition("\n")[0][:30]
    return f'the cell that starts "{first_line}"'
